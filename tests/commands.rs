//! `forge init`, `status`, `log` and `demo`.

use crate::scratch::{Ran, Scratch, holds, text};

#[test]
fn init_finds_the_check_and_the_agents_and_never_overwrites() {
    let s = Scratch::new();
    let init = || {
        Ran::from(s.forge_command("init").env("PATH", s.root.join("bin")).output().unwrap())
            .exits(0)
    };
    s.executable("../bin/codex", "#!/bin/sh\ntouch \"$SCRATCH/started\"").sh("rm forge.toml");
    s.write("package.json", r#"{"scripts": {"test": "vitest"}}"#).write("package-lock.json", "{}");
    init();
    holds(
        &s.read("forge.toml"),
        &[
            "kind = \"codex\"",
            "command = \"npm test\"",
            "setup = \"npm ci\"",
            "# The project check",
        ],
    );
    s.simple("1-01", "a", "").forge("run --dry-run").exits(0).says(&["npm test"]);
    assert!(!s.exists("../started"));

    s.write("forge.toml", "# mine\n");
    init().says(&["left as it is"]);
    assert_eq!(s.read("forge.toml"), "# mine\n");
}

#[test]
fn status_works_before_any_run() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .forge("status")
        .exits(0)
        .says(&["Phase 1: not started", "`forge run 1` starts"]);
    assert_eq!(s.states(), "1-01:pending:0");
    s.forge("log 1-01").exits(1).says(&["0 attempts"]);
}

#[test]
fn log_shows_an_attempts_prompt_output_diff_and_verify_result() {
    let s = Scratch::new();
    s.task(
        "1-01",
        "<verify>grep 2 a</verify>",
        "echo $FORGE_ATTEMPT > a; printf 'said\\033]0;title\\a'; echo warned >&2",
    )
    .commit();
    s.forge("run").exits(0);
    let first = s.forge("log 1-01 --attempt 1").exits(0).says(&[
        "attempt 1 of 2",
        "Do 1-01",
        "said\nwarned",
        "+1",
        "[exited 1]",
        "RETRY",
    ]);
    assert!(!first.stdout.contains('\x1b'));
    s.forge("log 1-01").exits(0).says(&["+2", "[exited 0]", "landed as"]);
    s.sh("rm a; \"$FORGE\" log 1-01 --only diff | git apply; git diff --quiet");
}

#[test]
fn the_demo_shows_parallel_tasks_a_retry_a_split_and_a_prune() {
    let s = Scratch::new();
    s.write("../home/.gitconfig", "[commit]\ngpgsign = true\n");
    let ran = s.forge("demo ../demo --json").exits(0).says(&[
        "The agent is a script",
        "  retry  ",
        "  split  ",
        "  pruned  ",
    ]);
    let states: Vec<_> = ran.json()["tasks"]
        .as_array()
        .unwrap()
        .iter()
        .map(|task| text(&task["status"]).to_owned())
        .collect();
    assert_eq!(states, ["landed", "landed", "decomposed", "landed", "landed", "landed", "pruned"]);
    let before_any_landing = ran.stderr.split("  landed  ").next().unwrap();
    assert!(before_any_landing.matches("  started  ").count() >= 4);
    assert_eq!(s.sh("cd ../demo; bash wordstats.sh sample.txt"), "words: 14\nlines: 3\ntop: the");
    s.forge("demo ../demo").exits(1).says(&["is not empty"]);
}

#[test]
fn completions_work_under_a_second_name() {
    let offered = Scratch::new().sh(r#"ln -s "$FORGE" ../bin/forge-agents; eval "$(forge-agents completions bash)"
        COMP_WORDS=(forge-agents plan sh) COMP_CWORD=2
        $(complete -p forge-agents | grep -o '_forge[^ ]*') forge-agents sh plan; echo "${COMPREPLY[@]}""#);
    assert_eq!(offered, "show");
}
