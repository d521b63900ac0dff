//! What an unsure agent records, and when a task waits for it.

use serde_json::json;

use crate::scratch::{Scratch, holds, text};

const ASKS: &str = r#"if grep -q Answered; then echo done > a; else echo begun > a
    $FORGE decide 'May I drop the table?' --reason destructive-action-required; fi"#;

#[test]
fn an_assumption_and_another_workflow_s_demand_are_recorded_and_work_goes_on() {
    let s = Scratch::new();
    let decisions = json!({"decisions": [
        {"question": "Which port?", "default": "8080", "reason_codes": ["I_WOULD_LIKE_TO_KNOW"], "source": "USER_REQUIREMENT"},
        {"question": "Is the design approved?", "default": "Yes", "source": "EXTERNAL_WORKFLOW_POLICY"},
    ]});
    s.simple("1-01", "a", "")
        .script("1-01", &format!("touch a; echo '{decisions}'"))
        .commit()
        .forge("run")
        .exits(0);
    let report = s.written("AUTONOMOUS-REPORT");
    holds(
        &report,
        &[
            "## Assumptions",
            "Which port? Assumed: 8080",
            "WORKFLOW_CONFLICT: E_EXTERNAL_WORKFLOW_APPROVAL_CONFLICT",
        ],
    );
    assert!(!report.contains("## Questions"));
    s.forge("answer").exits(0).says(&["No question is open"]);

    s.forge("run --redo 1-01 --interactive").exits(10).says(&["Is the design approved?"]);
    assert_eq!(s.forge("answer --json").json()["questions"][0]["outcome"], "INTERACTIVE_APPROVAL");
    s.forge("run").exits(0).says(&["by Forge"]);
}

#[test]
fn forge_decide_tells_an_agent_what_the_run_will_do() {
    let s = Scratch::new();
    let script = r#"$FORGE decide Agreed? --source EXTERNAL_WORKFLOW_POLICY >> $SCRATCH/told
        echo '{"decisions": [{"question": "Agreed?", "default": "Yes"}]}'; touch a"#;
    s.simple("1-01", "a", "").script("1-01", &script.replacen("told", "told || true", 1));
    s.commit().forge("run --interactive").exits(10);
    s.forge("answer 1-01 Yes").exits(0);
    s.forge("run --interactive").exits(0);
    holds(&s.read("../told"), &["Stop here", "Answered: Yes", "Go on as the answer says"]);
    let misspelt = r#"! echo '{"question": "Drop?", "reason_code": "X"}' | $FORGE decide 2>&1"#;
    holds(&s.sh(misspelt), &["`reason_code` is none of"]);
}

#[test]
fn a_blocking_question_waits_for_its_answer_and_uses_no_retry() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .script("1-01", ASKS)
        .simple("1-02", "b", "")
        .simple("1-03", "c", "01");
    s.settings("run.retry_budget = 0")
        .commit()
        .forge("run")
        .exits(10)
        .says(&["forge answer D-", "May I drop the table?"]);
    s.forge("run").exits(10);
    assert_eq!(s.states(), "1-01:waiting:1 1-02:landed:1 1-03:pending:0");
    s.forge("complete").exits(1).says(&["E_QUESTION_OPEN", "BLOCKED"]);
    let question = s.forge("answer --json").json()["questions"][0].clone();
    assert_eq!(
        json!([question["classification"], question["source"]]),
        json!(["BLOCKING", "FORGELOOP_BLOCKING_DECISION"])
    );
    let id = text(&question["id"]);
    assert_eq!(s.forge("next --json").json()["next"], format!("forge answer {id} TEXT"));
    s.forge("answer D-000000 Yes").exits(1).says(&[id]);

    s.forge(&format!("answer {id} Archive-it-first")).exits(0);
    s.forge("run").exits(0);
    holds(
        &s.prompt("1-01", 2),
        &["May I drop the table? Answered: Archive-it-first", "unfinished.patch"],
    );
    assert_eq!((s.read("a"), s.repairs()), ("done\n".into(), vec![]));
    holds(text(&s.events("decision_answered")[0]["by"]), &["Tess"]);
}

#[test]
fn a_live_run_takes_an_answer_but_not_from_an_agent() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").script("1-01", ASKS).simple("1-02", "b", "");
    let other = "await attempt_finished 1-01; ! $FORGE answer 1-01 Yes 2> $SCRATCH/refusal; announce asked; await task_landed 1-01; touch b";
    let mut run = s.script("1-02", other).commit().start();
    s.await_news("asked");
    s.forge("answer 1-01 No").exits(0).says(&["The active run"]);
    assert!(run.wait().unwrap().success());
    holds(&s.read("../refusal"), &["an agent or a check cannot"]);
    holds(&s.prompt("1-01", 2), &["Answered: No"]);
}

#[test]
fn only_a_reason_code_blocks_an_autonomous_run() {
    let s = Scratch::new();
    let external = "--source EXTERNAL_WORKFLOW_POLICY";
    for (args, code, expected) in [
        ("--source USER_REQUIREMENT", 0, ["NON_BLOCKING", "ASSUMPTION", "USER_REQUIREMENT"]),
        (
            "--source FORGELOOP_BLOCKING_DECISION",
            0,
            ["NON_BLOCKING", "ASSUMPTION", "MODEL_PREFERENCE"],
        ),
        ("--interactive", 0, ["NON_BLOCKING", "ASSUMPTION", "MODEL_PREFERENCE"]),
        (external, 0, ["NON_BLOCKING", "WORKFLOW_CONFLICT", "EXTERNAL_WORKFLOW_POLICY"]),
        (
            &format!("{external} --interactive"),
            10,
            ["NON_BLOCKING", "INTERACTIVE_APPROVAL", "EXTERNAL_WORKFLOW_POLICY"],
        ),
        (
            &format!("{external} --reason SENSITIVE_VALUE_REQUIRED"),
            10,
            ["BLOCKING", "QUESTION", "FORGELOOP_BLOCKING_DECISION"],
        ),
    ] {
        let decided =
            s.forge(&format!("decide Which? --default A --json {args}")).exits(code).json();
        assert_eq!(
            ["classification", "outcome", "source"].map(|key| text(&decided[key])),
            expected,
            "{args}"
        );
        assert_eq!(
            decided["conflict_codes"].as_array().map(Vec::len),
            (expected[1] == "WORKFLOW_CONFLICT").then_some(3)
        );
    }
    s.forge("decide Which? --reason BORED").exits(2).says(&["DESTRUCTIVE_ACTION_REQUIRED"]);
    holds(
        &s.sh(r#"echo '{"question": "Which?", "default": "A"}' | $FORGE decide"#),
        &["NON_BLOCKING: Which? Assumed: A"],
    );
}

#[test]
fn a_file_too_large_to_read_fails_the_attempt_since_it_may_hold_a_question() {
    let s = Scratch::new();
    let script = "touch a; case $FORGE_ATTEMPT in
        1) yes | head -c 262145 > $FORGE_DECISIONS_FILE ;;
        2) yes | head -c 1048577 > $FORGE_RESULT_FILE ;; esac";
    s.simple("1-01", "a", "")
        .script("1-01", script)
        .commit()
        .forge("run --retry-budget 2")
        .exits(0);
    holds(&s.prompt("1-01", 2), &["the decisions file has 262145 bytes", "the limit is 262144"]);
    holds(&s.prompt("1-01", 3), &["the result file has 1048577 bytes", "the limit is 1048576"]);
}
