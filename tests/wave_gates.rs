//! Tasks that break each other after they have landed.

use crate::scratch::{Scratch, holds};

const KEEPS_A: &str = "<files>a</files><verify>grep -q one a</verify>";

#[test]
fn the_task_that_breaks_anothers_verify_is_repaired_and_the_innocent_land_again_without_an_agent() {
    let s = Scratch::new();
    s.task("1-01", KEEPS_A, "echo one > a").simple("1-02", "b", "").simple("1-03", "c", "");
    s.script("1-02", "touch b; [ $FORGE_ATTEMPT = 3 ] || echo two > a");
    s.commit().forge("run -j 1 --retry-budget 2").exits(0);

    assert_eq!(s.repairs(), ["1-02:RETRY:broke another task", "1-02:RETRY:broke another task"]);
    assert_eq!(s.states(), "1-01:landed:1 1-02:landed:3 1-03:landed:1");
    assert_eq!((s.landed("main").as_str(), s.read("a").as_str()), ("1-01 1-03 1-02", "one\n"));
    // The second attempt was held to the check that it broke, and never landed.
    assert_eq!(s.events("branch_rewound").len(), 1);
    holds(&s.prompt("1-02", 2), &["the verify of 1-01 no longer passes", "grep -q one a"]);
}

#[test]
fn the_gates_run_between_waves_and_what_built_on_the_culprit_waits_for_its_repair() {
    let s = Scratch::new();
    s.task("1-01", KEEPS_A, "echo one > a")
        .simple("1-02", "b", "")
        .simple("1-03", "c", "02")
        .simple("1-04", "d", "01");
    s.script("1-02", "touch b; [ $FORGE_ATTEMPT = 2 ] || echo two > a");
    s.commit().forge("run -j 1 --schedule waves").exits(0);
    assert_eq!(
        s.calls(),
        [
            "1-01 implement 1",
            "1-02 implement 1",
            "1-02 implement 2",
            "1-03 implement 1",
            "1-04 implement 1"
        ]
    );
}

#[test]
fn a_verify_made_obsolete_by_a_dependent_is_reported_and_not_failed() {
    let s = Scratch::new();
    s.task("1-01", KEEPS_A, "echo one > a").task(
        "1-02",
        "<dependencies>01</dependencies><verify>test -f b</verify>",
        "mv a b",
    );
    s.commit().forge("run").exits(0);
    assert_eq!((s.landed("main").as_str(), s.repairs().len()), ("1-01 1-02", 0));
    holds(
        &s.written("AUTONOMOUS-REPORT"),
        &["Obsolete: `grep -q one a` no longer passes since 1-02"],
    );
}

#[test]
fn a_pass_that_leaned_on_stale_build_output_fails_in_the_fresh_worktree() {
    let s = Scratch::new();
    s.write(".gitignore", "out\n")
        .check("if [ -f main.txt ]; then cp main.txt out; fi; test -f out");
    s.task("1-01", "", "rm main.txt").simple("1-02", "b", "").commit();
    s.forge("run -j 1").exits(0).says(&["in a fresh worktree"]);
    assert_eq!(s.states(), "1-01:pruned:2 1-02:landed:1");
    assert!(s.exists("main.txt"));
}

#[test]
fn a_failure_that_no_task_caused_stops_the_run_and_delivers_nothing() {
    let s = Scratch::new();
    s.check("test ! -f $SCRATCH/outage").simple("1-01", "a", "");
    s.executable(".git/hooks/post-commit", "#!/bin/sh\ntouch \"$SCRATCH/outage\"").commit();
    s.sh("rm ../outage");
    s.forge("run").exits(3).says(&["was not delivered"]);
    assert_eq!((s.landed("main").as_str(), s.landed("forge/1").as_str()), ("", "1-01"));

    s.sh("rm ../outage");
    s.forge("run").exits(0);
    assert_eq!((s.landed("main").as_str(), s.calls().len()), ("1-01", 1));
}

#[test]
fn a_failure_that_does_not_repeat_is_reported_and_blamed_on_nobody() {
    let s = Scratch::new();
    let flaky = "<verify>echo x >> $SCRATCH/runs; test $(wc -l < $SCRATCH/runs) != 2</verify>";
    s.task("1-01", flaky, "touch a").simple("1-02", "b", "").commit();
    s.forge("run -j 1 --retry-budget 0").exits(0).says(&["a check is flaky"]);
    assert_eq!(s.landed("main"), "1-01 1-02");
}

#[test]
fn an_unchanged_task_also_faces_the_fresh_worktree() {
    let s = Scratch::new();
    let script = "[ $FORGE_ATTEMPT != 1 ] || echo 'touch out; exit 1' > build.sh";
    s.write(".gitignore", "out\n").task(
        "1-01",
        "<verify>if [ -f build.sh ]; then bash build.sh; fi; test -f out</verify>",
        script,
    );
    s.commit().forge("run").exits(0);
    assert_eq!(s.states(), "1-01:pruned:2");
}
