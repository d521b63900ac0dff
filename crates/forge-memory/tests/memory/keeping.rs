//! Adding, rating and forgetting.

use forge_memory::Outcome::{Corrected, DeadEnd, Useful};
use forge_memory::{Error, Happening, Origin, Query, Stale, Status};

use crate::{Folder, bodies, draft};

const LONG: &str = "When the integration suite hangs on the shared runner, restart the local broker, wait 5 seconds for \
    its socket, and do not use the cached fixtures from an earlier branch of the payments service";

#[test]
fn a_near_repeat_is_not_added_unless_a_number_or_a_negation_differs() {
    for (old, new, is_repeat) in [
        ("When", "WHEN", true),
        ("service", "service!", true),
        ("local broker", "broker", true),
        ("do not", "don't", true),
        ("5", "6", false),
        ("wait 5", "wait", false),
        ("do not", "do", false),
        ("restart", "never restart", false),
        (
            "restart the local broker, wait 5 seconds for its socket, and do not use",
            "do not restart the local broker, wait 5 seconds for its socket, and use",
            false,
        ),
        ("integration suite hangs on the shared runner", "nightly export fails in staging", false),
    ] {
        let folder = Folder::new();
        let id = folder.add(LONG);
        let added = folder.memory().add(draft(&LONG.replace(old, new))).unwrap();
        assert_eq!((added.added, added.id == id), (!is_repeat, is_repeat), "{new}");
    }
}

#[test]
fn feedback_drops_what_is_corrected_or_mostly_a_dead_end() {
    for (outcomes, is_dropped) in [
        (&[Useful, Useful, Corrected][..], true),
        (&[DeadEnd], false),
        (&[DeadEnd, DeadEnd], true),
        (&[DeadEnd, DeadEnd, Useful], true),
        (&[DeadEnd, DeadEnd, Useful, Useful], false),
    ] {
        let folder = Folder::new();
        let (id, memory, query) =
            (folder.add("Restart the broker."), folder.memory(), Query::new("broker"));
        outcomes.iter().for_each(|outcome| drop(memory.feedback(id.as_str(), *outcome).unwrap()));
        assert_eq!(memory.notes(&query, 500).text.is_empty(), is_dropped, "{outcomes:?}");
        assert_eq!(memory.retrieve(&query).entries.is_empty(), is_dropped);
        assert_eq!(memory.search(&query).entries[0].dropped, is_dropped);
    }
}

#[test]
fn an_agent_cannot_bring_back_what_was_corrected_but_a_person_can_reword_it() {
    let folder = Folder::new();
    folder.memory().feedback(folder.add(LONG).as_str(), Corrected).unwrap();
    let mut reworded = draft(&LONG.replace("local", "remote"));
    reworded.origin = Origin::Agent;
    assert!(!folder.memory().add(reworded.clone()).unwrap().added);
    reworded.origin = Origin::Person;
    assert!(folder.memory().add(reworded).unwrap().added);
}

#[test]
fn strength_starts_at_the_second_use_and_fades() {
    let folder = Folder::new();
    let (id, other) = (folder.add("The broker is slow."), folder.add("The broker is loud."));
    let first = |days| folder.on(days).search(&Query::new("broker")).entries.remove(0).id;
    assert_eq!(folder.memory().feedback(id.as_str(), Useful).unwrap().feedback.strength, 0.0);
    assert_eq!(first(0), other);
    folder.memory().feedback(id.as_str(), Useful).unwrap();
    let strength = |days| folder.on(days).show(id.as_str()).unwrap().feedback.strength;
    assert_eq!([0, 30, 60].map(strength), [2.0, 1.0, 0.5]);
    assert_eq!(first(0), id);
}

#[test]
fn an_entry_is_stale_when_it_is_old_or_its_file_has_changed() {
    let folder = Folder::new();
    folder.write("a.rs", "one\n");
    let mut about_file = draft("The parser is generated.");
    about_file.files = vec![folder.memory().file("a.rs".as_ref()).unwrap()];
    let id = folder.memory().add(about_file).unwrap().id;
    let stale = |days| folder.on(days).show(id.as_str()).unwrap().stale;
    assert_eq!([stale(90), stale(91)], [None, Some(Stale::Old)]);
    folder.on(80).feedback(id.as_str(), Useful).unwrap();
    folder.write("a.rs", "one\r\n");
    assert_eq!(stale(91), None);
    folder.write("a.rs", "two\n");
    assert!(
        folder
            .memory()
            .notes(&Query::new("parser"), 500)
            .text
            .contains("(stale: its file has changed)")
    );
    std::fs::remove_file(folder.0.path().join("a.rs")).unwrap();
    assert_eq!(stale(0), Some(Stale::FileGone));
    assert!(matches!(folder.memory().file("../a.rs".as_ref()), Err(Error::NoFile(_))));
}

#[test]
fn a_secret_is_masked_on_its_way_in_and_out() {
    let mut rng = fastrand::Rng::with_seed(1);
    let token: String =
        "ghp_".chars().chain(std::iter::repeat_with(|| rng.alphanumeric()).take(36)).collect();
    let folder = Folder::new();
    let mut leaky = draft(&format!("Push with {token}"));
    leaky.about.clone_from(&token);
    folder.memory().add(leaky).unwrap();
    assert!(!folder.read("log.jsonl").contains(&token));
    folder.write(".forge/memory/pull.md", format!("Pull with {token}"));
    folder.write(
        &format!(".forge/memory/{token}.md"),
        format!("---\ncreated: 2030-01-31\nfiles: [{token}]\n---\nA"),
    );
    folder.write(&format!(".forge/memory/empty-{token}.md"), "");
    folder.add(&format!("The key is sk-{}", &token[4..]));
    let (all, timeline) =
        (folder.memory().search(&Query::new("")), folder.memory().timeline(None, 9));
    assert!(!format!("{all:?} {timeline:?}").contains(&token[4..]));
    assert_eq!(bodies(&folder.memory().search(&Query::new("pull"))), ["Pull with [REDACTED]"]);
}

#[test]
fn to_forget_erases_one_entry_and_keeps_even_the_lines_that_cannot_be_read() {
    let folder = Folder::new();
    let (gone, kept) = (folder.add("First thing."), folder.add("Second matter."));
    folder.write("log.jsonl", folder.read("log.jsonl") + "{\"schema_version\":2}\n{\"torn");
    let memory = folder.memory();
    for id in [&gone, &kept] {
        memory.feedback(&id.as_str()[..6], Useful).unwrap();
    }
    assert_eq!(memory.forget(gone.as_str()).unwrap().body, "First thing.");

    let log = folder.read("log.jsonl");
    assert!(
        !log.contains(gone.as_str())
            && log.contains("\"schema_version\":2")
            && log.contains("torn")
    );
    assert!(matches!(memory.show(gone.as_str()), Err(Error::Unknown)));
    let happenings: Vec<_> =
        memory.timeline(None, 9).unwrap().iter().map(|it| it.happening).collect();
    assert_eq!(happenings, [Happening::Added, Happening::Feedback(Useful)]);
    assert_eq!(memory.search(&Query::new("")).status, Status::Partial);
}

#[test]
fn with_writing_off_nothing_is_written() {
    let folder = Folder::new();
    let memory = folder.with(|options| options.write = false);
    let errors = [
        memory.add(draft("a")).err(),
        memory.add_to_repository(draft("a")).err(),
        memory.feedback("a", Useful).err(),
        memory.forget("a").err(),
    ];
    assert!(errors.iter().all(|error| matches!(error, Some(Error::ReadOnly))));
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 0);
}

#[test]
fn writers_at_once_lose_nothing_and_repeat_nothing() {
    let folder = &Folder::new();
    std::thread::scope(|scope| {
        for writer in 0..8 {
            scope.spawn(move || {
                let passing = folder.add(&format!("Passing thought {writer}"));
                folder.memory().add(draft("All say this.")).unwrap();
                folder.add(&format!("Own fact {writer}"));
                folder.memory().forget(passing.as_str()).unwrap();
            });
        }
    });
    assert_eq!(folder.read("log.jsonl").lines().count(), 9);
}

#[test]
fn opposites_in_the_same_words_are_no_repeats() {
    let long = "run the linter on the generated protobuf files in the vendor folder from the hook";
    for (old, new, is_repeat) in [
        (&*format!("Cannot {long}"), &*format!("Can {long}"), false),
        (&format!("Can't {long}"), &format!("Cannot {long}"), true),
        (&format!("{long} with -v"), &format!("{long} with -V"), false),
        ("Do not use npm, use pnpm.", "Do not use pnpm, use npm.", false),
        ("Use pnpm instead of npm.", "Use npm instead of pnpm.", false),
        ("Set offset to -1.", "Set offset to 1.", false),
        ("Needs node >= 18", "Needs node < 18", false),
        ("It is C++.", "It is C#.", false),
        ("Run migrations before seeding.", "Run seeding before migrations.", false),
        ("Run migrations before seeding.", "Before seeding, run migrations", true),
    ] {
        let folder = Folder::new();
        folder.add(old);
        assert_eq!(folder.memory().add(draft(new)).unwrap().added, !is_repeat, "{new}");
    }
}

#[test]
fn a_correction_covers_a_text_wherever_it_is_until_that_is_rewritten() {
    let folder = Folder::new();
    let (memory, query) = (folder.memory(), Query::new("broker"));
    folder.add(&LONG.replace("local ", ""));
    let own = folder.add("The broker is loud.");
    folder.write(".forge/memory/hangs.md", LONG);
    folder.write(".forge/memory/loud.md", "The broker is loud.");
    for id in ["hangs", own.as_str()] {
        memory.feedback(id, Corrected).unwrap();
    }
    memory.forget(own.as_str()).unwrap();
    assert_eq!(memory.notes(&query, 500).text, "");
    folder.write(".forge/memory/loud.md", "The broker is quiet.");
    assert_eq!(bodies(&memory.retrieve(&query)), ["The broker is quiet."]);
}

#[test]
fn a_forced_entry_renews_the_one_with_its_text() {
    let folder = Folder::new();
    let id = folder.add("The broker is slow.");
    folder.memory().feedback(id.as_str(), DeadEnd).unwrap();
    let mut again = draft("The broker is slow.");
    (again.created, again.force) = (crate::day(100), true);
    assert!(folder.memory().add(again).unwrap().added);
    let found = folder.on(100).search(&Query::new("")).entries;
    assert_eq!((found.len(), found[0].stale, found[0].feedback.dead_end), (1, None, 1));
}
