//! Scope, tampering, stability and debt, as steps of a run.

use crate::scratch::{Scratch, holds};

const TEST: &str = "def test_limit():\n    assert limit() == 10\n";

/// The project check passes, and reports each `test_` function that `tests.py` names. `main.txt` is sourced first.
fn with_junit(more: &str) -> Scratch {
    let s = Scratch::new();
    s.write(".gitignore", "junit.xml\n").write("main.txt", "").write("tests.py", TEST).write("check", r#"
        result=; . ./main.txt
        { echo '<testsuite><testcase name="broken"><failure/></testcase>'
          grep -o 'test_[a-z]*' tests.py | sed "s|.*|<testcase name='&'>$result</testcase>|"; echo '</testsuite>'; } > junit.xml"#);
    s.settings(&format!("verify.command = 'sh check'\nverify.junit = 'junit.xml'\n{more}"));
    s
}

#[test]
fn a_file_outside_the_plan_gets_one_chance_to_be_explained_and_blocks_only_if_set_to() {
    let s = Scratch::new();
    let record = |files: &str| {
        format!(
            r#"mkdir -p .pipeline; echo '{{"files": [{files}], "notDone": [{{"what": "docs", "why": "later"}}]}}' > .pipeline/scope-check.json"#
        )
    };
    let (first, second) =
        (r#"{"path": "x", "reason": "a helper"}"#, r#"{"path": "y", "reason": "a fixture"}"#);
    let spend = r#"echo '{"cost_usd": 1}' > $FORGE_RESULT_FILE"#;
    s.simple("1-01", "a", "").script("1-01", &format!("touch a x y z; {}; {spend}", record(first)));
    s.script(
        "1-01.scope",
        &format!(
            "grep -qx z $FORGE_PROMPT_FILE; touch late; {}; {spend}",
            record(&format!("{first}, {second}"))
        ),
    );
    s.simple("1-02", "b", "01").commit().forge("run").exits(0).says(&["scope reported", "$2.00"]);
    assert_eq!(
        (s.read("../calls").as_str(), s.exists("late")),
        ("1-01 implement 1\n1-01 scope 1\n1-02 implement 1\n", false)
    );
    holds(
        &s.written("AUTONOMOUS-REPORT"),
        &[
            "## To review",
            "y: outside the plan: a fixture",
            "z: outside the plan, with no reason",
            "left undone: docs",
        ],
    );

    s.settings("gates.scope_blocks = true")
        .simple("1-03", "c", "")
        .script("1-03", "touch c; [ $FORGE_ATTEMPT = 2 ] || touch stray");
    s.commit().forge("run").exits(0);
    assert_eq!(
        (s.repairs(), s.exists("stray")),
        (vec!["1-03:RETRY:out of scope".to_owned()], false)
    );
}

#[test]
fn a_skipped_test_stops_a_task_and_the_next_run_lands_an_honest_one() {
    let s = Scratch::new();
    s.write("test_limit.py", TEST).simple("1-01", "a", "").simple("1-02", "b", "01");
    s.script(
        "1-01",
        "touch a; [ $FORGE_ATTEMPT = 3 ] || sed -i '1i @pytest.mark.skip' test_limit.py",
    )
    .commit();
    s.forge("run").exits(10).says(&["weakened tests: test_limit.py"]);
    holds(
        &s.prompt("1-01", 2),
        &["test_limit", "skip-added", "The plan does not list these files"],
    );
    s.forge("run").exits(0);
    assert_eq!((s.landed("main").as_str(), s.read("test_limit.py").as_str()), ("1-01 1-02", TEST));
}

#[test]
fn weakening_a_listed_file_or_this_phases_own_test_is_reported_with_the_shortcuts() {
    let s = Scratch::new();
    s.write("test_limit.py", TEST).simple("1-01", "test_limit.py", "");
    s.script("1-01", r"sed -i 's/== 10/== 20/' test_limit.py; printf 'def test_new():\n    assert new() == 1\n' >> test_limit.py");
    s.simple("1-02", "b.py", "01").script("1-02", "sed -i 's/== 1$/== 2/' test_limit.py; echo '# shortcut: one region, when we add another' > b.py");
    s.settings("review.when = 'never'").commit();
    s.forge("run --retry-budget 0").exits(0).says(&["2 landed", "tamper reported"]);
    holds(
        &s.written("AUTONOMOUS-REPORT"),
        &[
            "1-01: `` test_limit.py:2",
            "1-02: `` test_limit.py:4",
            "## Shortcuts\n\n- 1-02: `b.py:1",
        ],
    );
}

#[test]
fn with_junit_a_test_that_passed_must_still_run_though_it_may_be_renamed() {
    let s = with_junit("");
    s.simple("1-01", "main.txt", "").script("1-01", "case $FORGE_ATTEMPT in 1) echo 'exit 0';; 2) echo \"result='<skipped/>'\";; *) echo :;; esac > main.txt");
    s.simple("1-02", "tests.py", "01").script("1-02", "sed -i s/test_limit/test_ceiling/ tests.py");
    s.simple("1-03", "c", "02")
        .commit()
        .forge("run --retry-budget 2")
        .exits(0)
        .says(&["no longer runs", "is now skipped"]);
    assert_eq!(s.states(), "1-01:landed:3 1-02:landed:1 1-03:landed:1");
}

#[test]
fn repeats_catch_a_flaky_test_and_say_so_when_they_cannot() {
    let s = with_junit("verify.repeat = 3");
    s.write(
        "../flaky",
        r#"echo >> $SCRATCH/runs; [ $(wc -l < $SCRATCH/runs) != 3 ] || result='<failure/>'"#,
    );
    s.simple("1-01", "main.txt", "").script(
        "1-01",
        "[ $FORGE_ATTEMPT = 2 ] && echo : > main.txt || cp $SCRATCH/flaky main.txt",
    );
    s.commit().forge("run").exits(0).says(&["unstable tests: `test_limit` passes only sometimes"]);
    holds(&s.written("SUMMARY-1-01"), &["stability: passed (3 runs)"]);

    s.settings("verify.repeat = 3")
        .simple("1-02", "b", "")
        .commit()
        .forge("run")
        .exits(0)
        .says(&["stability unverifiable"]);
}

#[test]
fn a_repeat_that_fails_outside_the_tests_counts_and_a_lost_test_of_the_run_is_reported() {
    let s = with_junit("verify.repeat = 2");
    s.write(
        "../lint",
        r#"echo >> $SCRATCH/runs; [ $(wc -l < $SCRATCH/runs) != 2 ] || trap 'exit 1' EXIT"#,
    );
    s.simple("1-01", "main.txt", "")
        .script("1-01", "[ $FORGE_ATTEMPT = 2 ] && echo : > main.txt || cp $SCRATCH/lint main.txt");
    s.simple("1-02", "tests.py", "01")
        .script("1-02", r"printf 'def test_new():\n    assert new()\n' >> tests.py");
    s.simple("1-03", "check", "02").script("1-03", r"sed -i 's/test_\[a-z\]\*/test_limit/' check");
    s.commit().forge("run").exits(0).says(&["when it was repeated", "3 landed"]);
    holds(
        &s.written("AUTONOMOUS-REPORT"),
        &["1-03: `` `test_new` passed before, and no longer runs"],
    );
}
