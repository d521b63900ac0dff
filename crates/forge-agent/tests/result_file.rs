//! What a `command` agent writes to its result file.
#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

use std::path::{Path, PathBuf};
use std::time::Duration;

use forge_agent::{Agent, Cancel, Kind, Owner, Report, Request, Supervision};

/// Runs an agent whose result is what `script` prints.
fn run(script: &str, worktree: &Path, logs: &Path) -> (Agent, Report) {
    let script = format!(r#"{script} > "$FORGE_RESULT_FILE""#);
    let agent = Agent::new(Kind::Command, vec!["sh".into(), "-c".into(), script]);
    let (owner, cancel) = (Owner::new(logs.as_os_str().as_encoded_bytes()), Cancel::default());
    let supervision = Supervision::new(Duration::from_secs(60), &owner, &cancel);
    let report = agent.run(&Request::new("", worktree, logs), &supervision, |_| ()).unwrap();
    (agent, report)
}

#[test]
fn neither_a_byte_order_mark_nor_a_key_of_the_wrong_type_costs_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let script = r#"printf '\357\273\277{"summary": 1, "text": "Done",\r\n"input_tokens": "7", "output_tokens": "inf", "cost_usd": 0.5}'"#;
    let Report { text, usage, .. } = run(script, folder.path(), folder.path()).1;
    assert_eq!((text.as_str(), usage.cost_usd), ("Done", Some(0.5)));
    assert_eq!((usage.input_tokens, usage.output_tokens), (Some(7), None));
}

#[test]
fn one_past_the_limit_is_refused_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    let of_size = |size| run(&format!("yes | head -c {size}"), folder.path(), folder.path());
    assert!(of_size(1 << 20).1.result_file().unwrap().is_some());
    let (agent, report) = of_size((1 << 20) + 1);
    for report in [report, agent.recover(folder.path()).unwrap()] {
        assert!(report.result_file().unwrap_err().contains("the limit is 1048576"));
    }
    assert!(!folder.path().join("outbox/result.json").exists());
}

#[test]
fn it_is_found_in_logs_that_are_given_by_a_relative_path() {
    let folder = tempfile::tempdir().unwrap();
    let up: PathBuf = std::env::current_dir().unwrap().iter().skip(1).map(|_| "..").collect();
    let (logs, deep) =
        (up.join(folder.path().strip_prefix("/").unwrap()), folder.path().join("a/".repeat(30)));
    std::fs::create_dir_all(&deep).unwrap();
    assert_eq!(run(r#"echo '{"summary": "Done"}'"#, &deep, &logs).1.text, "Done");
}
