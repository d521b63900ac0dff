//! An external backend, as a shell script.

use forge_memory::{Memory, Outcome, Presence, Query, Source, Status};

use crate::{Folder, bodies};

const HEALTHY: &str = r#"echo '{"contract_version": 1, "status": "ok"}'"#;

fn with_backend(folder: &Folder, health: &str, retrieve: &str) -> Memory {
    let script = format!(
        "printf '%s|' \"$@\" >> calls\nif [ $1 = health ]; then\n{health}\nelse\n{retrieve}\nfi"
    );
    folder.write("backend", script);
    folder.add("The broker is slow.");
    folder.with(|options| options.backend = vec!["/bin/sh".into(), "backend".into()])
}

#[test]
fn a_present_backend_is_probed_once_and_used_beside_the_files() {
    let folder = Folder::new();
    let answer = r#"echo '{"contract_version": 1, "status": "ok", "entries":
        [{"id": "x1", "type": "tip", "source": "repo", "confidence": 0.8, "body": "Queues\\nback up."}]}'"#;
    let memory = with_backend(&folder, HEALTHY, answer);
    let found = memory.retrieve(&Query::new("--broker $(id)"));
    assert_eq!(
        (bodies(&found), found.status),
        (vec!["The broker is slow.", "Queues back up."], Status::Ok)
    );
    assert_eq!((found.entries[1].source, found.entries[1].confidence), (Source::Operational, 0.8));
    assert!(memory.notes(&Query::new("broker"), 500).text.contains("- [x1] Queues back up."));
    assert_eq!(
        folder.read("calls"),
        "health|retrieve|broker $(id)|--limit|10|retrieve|broker|--limit|10|"
    );
}

#[test]
fn the_files_stand_in_for_a_backend_that_is_absent_or_misconfigured() {
    for (health, reason) in [
        ("exit 3", "exits 3 and prints no JSON"),
        ("echo '{}'", "answers with no contract_version or status"),
        (r#"echo '{"contract_version": 2, "status": "ok"}'"#, "speaks contract version 2"),
        (
            r#"echo '{"contract_version": 1, "status": "error", "errors": ["no database"]}'"#,
            "reports an error: no database",
        ),
        ("tail -f /dev/null", "does not answer in 2s"),
    ] {
        let folder = Folder::new();
        let found = with_backend(&folder, health, HEALTHY).retrieve(&Query::new("broker"));
        assert_eq!(found.backend, Some(Presence::Misconfigured(reason.into())));
        assert_eq!((bodies(&found), found.status), (vec!["The broker is slow."], Status::Ok));
        assert_eq!(folder.read("calls"), "health|");
    }
    let absent = Folder::new().with(|options| options.backend = vec!["./nowhere".into()]);
    assert_eq!(absent.presence(), Some(&Presence::Absent));
}

#[test]
fn a_backend_that_fails_to_retrieve_makes_the_answer_partial() {
    let folder = Folder::new();
    let found = with_backend(&folder, HEALTHY, "exit 1").retrieve(&Query::new("broker"));
    assert_eq!((bodies(&found), found.status), (vec!["The broker is slow."], Status::Partial));
    assert_eq!(found.errors[0].message, "the memory backend exits 1 and prints no JSON");
}

#[test]
fn a_backend_cannot_bring_back_what_was_corrected() {
    let folder = Folder::new();
    let answer = r#"echo '{"contract_version": 1, "status": "ok", "entries":
        [{"id": "x1", "type": "tip", "confidence": 0.8, "body": "the broker is slow"}]}'"#;
    let (memory, query) = (with_backend(&folder, HEALTHY, answer), Query::new("broker"));
    let own = memory.search(&query).entries.remove(0).id;
    memory.feedback(own.as_str(), Outcome::Corrected).unwrap();
    assert_eq!(memory.retrieve(&query).entries, []);
}
