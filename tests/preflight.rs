//! Nothing is spent until everything is in order.

use crate::scratch::Scratch;

#[test]
fn an_input_past_its_limit_is_refused_by_name() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").commit();
    for (file, size, command, code, words) in [
        (".planning/steering-queue.jsonl", "1025K", "steer", 0, "larger than 1 MiB"),
        (".planning/steering-queue.jsonl", "1M", "steer More", 1, "remove the lines"),
        (".planning/phases/1/PLAN-1-02.md", "8G", "plan check", 1, "larger than 1 MiB"),
        ("tasks.md", "8G", "plan import tasks.md", 1, "over 16 MiB"),
        ("forge.toml", "8G", "doctor", 1, "larger than 256 KiB"),
    ] {
        s.sh(&format!("truncate -s {size} {file}"));
        s.forge(command).exits(code).says(&[file, words]);
        s.sh(&format!("rm {file}"));
    }
    s.write("forge.toml", &format!("a = {}", "[".repeat(50_000)))
        .forge("doctor")
        .exits(1)
        .says(&["forge.toml:1"]);
}

#[test]
fn every_obstacle_is_named_at_once_and_no_agent_starts() {
    let s = Scratch::new();
    s.simple("1-01", "a", "09").settings("agent.command = ['./missing']").commit();
    s.write("main.txt", "edited").sh("git config --unset user.email");
    for command in ["run", "doctor", "run --dry-run"] {
        s.forge(command).exits(1).says(&[
            "no identity",
            "depends on 1-09",
            "uncommitted changes: main.txt",
            "`./missing` was not found",
        ]);
    }
    assert_eq!(s.forge("doctor --json").json()["errors"].as_array().unwrap().len(), 4);
    assert!(s.calls().is_empty() && !s.exists(".planning/AUDIT.jsonl"));
}

#[test]
fn uncommitted_plans_settings_and_untracked_files_are_no_obstacle() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .commit()
        .simple("1-01", "b", "")
        .settings("run.jobs = 2")
        .write("notes.txt", "");
    s.forge("run").exits(0).says(&["2 jobs"]);
    assert!(s.exists("b"));
}

#[test]
fn bad_settings_are_named_with_their_line() {
    let s = Scratch::new();
    s.simple("1-01", "a", "");
    for (settings, message) in [
        ("[verify]\ncomand = 'x'", "unknown key `comand`"),
        ("[agent]\nkind = 'clod'", "expected one of `claude`"),
        ("[run]\njobs = 0", "nonzero"),
        ("[run]\ntask_timeout = 30", "such as \"90s\""),
    ] {
        s.write("forge.toml", settings).forge("run").exits(1).says(&[message, "--> forge.toml:2"]);
    }
    s.write("forge.toml", "").forge("run").exits(1).says(&["no agent is set", "forge init"]);
    s.settings("worktree.root = 'inside'").forge("run").exits(1).says(&["inside the checkout"]);
}

#[test]
fn a_project_check_that_cannot_start_is_not_taken_for_a_known_failure() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .check("./chekc.sh")
        .commit()
        .forge("run")
        .exits(1)
        .says(&["./chekc.sh", "exited 127"]);
    assert!(s.calls().is_empty());
}

#[test]
fn a_dry_run_changes_nothing_and_doctor_starts_no_agent() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").simple("1-02", "b", "01").check("touch $SCRATCH/checked").commit();
    let files = s.sh("find .. -type f | sort");
    assert_eq!(
        s.forge("run --dry-run --json").exits(0).json()["waves"],
        serde_json::json!([["1-01"], ["1-02"]])
    );
    assert_eq!(s.sh("find .. -type f | sort"), files);
    s.forge("doctor").exits(0).says(&["4 jobs", "retry budget 1", "the check passes", "Ready"]);
    assert!(s.exists("../checked") && s.calls().is_empty());
}

#[test]
fn a_journal_from_a_newer_forge_is_refused_and_left_whole() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .commit()
        .write(".git/forge/journal.jsonl", "{\"schema_version\":9}\n");
    s.forge("run").exits(1).says(&["format version 9"]);
    assert_eq!(s.read(".git/forge/journal.jsonl"), "{\"schema_version\":9}\n");
}

#[test]
fn a_missing_repository_phase_or_commit_is_explained() {
    let s = Scratch::new();
    s.forge("-C ../home run").exits(1).says(&["not in a git checkout"]);
    s.forge("run").exits(1).says(&["there are no plans"]);
    s.simple("1-01", "a", "")
        .forge("run 7")
        .exits(1)
        .says(&["no plans for phase 7", "phases with plans are 1"]);
    s.forge("run seven").exits(2);
    s.sh("git switch -q --orphan fresh");
    s.forge("run").exits(1).says(&["no commit to build on"]);
}

#[test]
fn trouble_that_would_show_only_at_delivery_is_named_first() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").simple("1-02", "package.json", "").commit().write("a", "mine");
    s.forge("doctor")
        .exits(0)
        .says(&["cannot be delivered: a", "nothing installs its dependencies"]);
    s.sh("git rev-parse HEAD > .git/MERGE_HEAD");
    assert_eq!(s.forge("run --json").exits(1).says(&["middle of a merge"]).json()["ok"], false);
}
