//! Rework after a review: its gate, its red tests, the circuit breaker and the rulings.

use serde_json::{Value, json};

use crate::review::{finding, reasoned, receipt, review, reviewed, triage};
use crate::scratch::{Scratch, holds, text};

/// A task whose first review has one finding, which triage accepts.
fn faulted<'s>(s: &'s Scratch, rework: &str, later: &[Value]) -> &'s Scratch {
    let reviews = [&[review(&[finding("blocking", 2, "Two is wrong")])], later].concat();
    reviewed(s).answers("1-01.review", &reviews).script("1-01.rework", rework);
    s.answers("1-01.triage", &["F1", "F2", "F3", "F4"].map(|id| triage(id, "", "")))
}

fn trips(s: &Scratch) -> String {
    s.events("breaker_tripped").iter().map(|it| text(&it["cause"])).collect::<Vec<_>>().join(" ")
}

/// Each round finds something else, the last of it with this severity.
fn endless<'s>(s: &'s Scratch, severity: &str, ruling: Value) -> &'s Scratch {
    let later = [("important", "B"), ("important", "C"), (severity, "D")]
        .map(|(severity, issue)| review(&[finding(severity, 1, issue)]));
    faulted(s, "echo $FORGE_ATTEMPT >> a", &later).answers("1-01.ruling", &[ruling])
}

#[test]
fn an_accepted_finding_is_fixed_and_an_edit_to_rejected_lines_is_reverted() {
    let s = Scratch::new();
    let found = [
        finding("blocking", 1, "One is wrong"),
        finding("important", 5, "Five is odd"),
        finding("important", 10, "Ten is big"),
        finding("suggestion", 1, "Add colour"),
    ];
    reviewed(&s).answers("1-01.review", &[review(&found), review(&[])]);
    s.answers("1-01.triage", &[triage("", "F2 F3", "F1 F4"), triage("F1", "F2 F3", "F4")]);
    s.script(
        "1-01.rework",
        r#"sed -i 's/^1$/one/; s/^5$/five/; s/^10$/ten/' a; echo '{"needed": {"F3": "F1"}}'"#,
    );
    s.commit().forge("run").exits(0);

    assert_eq!(s.read("a").replace('\n', " "), "one 2 3 4 5 6 7 8 9 ten ");
    assert_eq!(
        (s.roles(), s.landed("main"), s.repairs()),
        ("implement review triage triage rework review".into(), "1-01".into(), vec![])
    );
    holds(&s.read("../1-01.triage.2"), &["F1 is blocking, so it is accepted or rejected"]);
    let prompt = s.prompt("1-01", 2);
    assert!(prompt.contains("One is wrong") && !prompt.contains("Add colour"));
    let summary = s.read(".planning/phases/1/SUMMARY-1-01.md");
    holds(
        &summary,
        &[
            "One is wrong`: fixed",
            "lines of F2, which was rejected, is reverted",
            "## Follow-ups",
            "Add colour`: deferred",
            "MY-REASONING",
        ],
    );
    s.forge("complete").exits(0);
}

#[test]
fn a_criterion_that_is_not_met_is_reworked() {
    let s = Scratch::new();
    let unmet = json!({"criteria": [{"id": "C2", "verdict": "unmet", "evidence": "No dots"}], "findings": []});
    faulted(&s, "sed -i 's/$/./' a", &[])
        .answers("1-01.review", &[unmet, review(&[])])
        .commit()
        .forge("run")
        .exits(0);
    holds(
        &s.prompt("1-01", 2),
        &["F1 (blocking) C2 is not met (The lines are numbered.): No dots"],
    );
    assert_eq!(receipt(&s), "C1:OBSERVED C2:INFERRED");
}

#[test]
fn the_breaker_trips_on_a_round_that_changed_nothing_and_the_next_run_goes_on_from_there() {
    let s = Scratch::new();
    faulted(&s, "", &[review(&[])])
        .commit()
        .forge("run")
        .exits(10)
        .says(&["round 1 of rework changed nothing"]);
    assert_eq!(
        (trips(&s), s.states(), s.landed("main")),
        ("no_change".into(), "1-01:escalated:2".into(), String::new())
    );
    holds(&s.written("ESCALATION"), &["Two is wrong", "forge take 1-01"]);
    s.script("1-01.rework", "echo more >> a").forge("run").exits(0);
    assert_eq!(s.roles(), "implement review triage rework rework review");
}

#[test]
fn the_breaker_trips_on_the_same_finding_though_its_line_has_moved() {
    let s = Scratch::new();
    faulted(&s, "sed -i '1i zero' a", &[review(&[finding("important", 3, "two is wrong!")])]);
    s.commit().forge("run").exits(10).says(&["two reviews running found F1"]);
    assert_eq!(
        (trips(&s), s.roles()),
        ("same_finding".into(), "implement review triage rework review".into())
    );

    // A person's fix starts from the reworked tree, and is not reviewed.
    s.sh(r#"cd "$($FORGE take 1-01)"; grep -q zero a; echo mine >> a"#);
    s.forge("resolve 1-01").exits(0);
    assert_eq!(receipt(&s), "C1:OBSERVED C2:NOT_VERIFIED");
}

#[test]
fn the_breaker_trips_on_the_same_build_error_and_not_on_another() {
    let s = Scratch::new();
    faulted(
        &s,
        "echo $FORGE_ATTEMPT >> a; echo \"a.c:$FORGE_ATTEMPT:1: error: BROKEN x\" > errors",
        &[],
    );
    s.check("! grep error errors")
        .commit()
        .forge("run")
        .exits(10)
        .says(&["failed in the same way"]);
    assert_eq!(
        (trips(&s), s.roles()),
        ("same_error".into(), "implement review triage rework rework".into())
    );
    holds(&s.prompt("1-01", 3), &["The last round failed", "a.c:2:1: error"]);

    let s = Scratch::new();
    faulted(&s, "names=(. . x y z); echo \"error: BROKEN ${names[$FORGE_ATTEMPT]}\" > a", &[])
        .commit()
        .forge("run")
        .exits(10);
    assert_eq!((trips(&s), s.states()), ("rounds".into(), "1-01:escalated:4".into()));
}

#[test]
fn the_breaker_trips_on_the_budget_and_a_higher_one_carries_on() {
    let s = Scratch::new();
    let mut costly = triage("F1", "", "");
    costly["cost_usd"] = json!(2);
    faulted(&s, "echo more >> a", &[review(&[])])
        .script("1-01.triage", &format!("echo '{costly}' > $FORGE_RESULT_FILE"));
    s.settings("budget.task_usd = 1")
        .commit()
        .forge("run")
        .exits(10)
        .says(&["its budget is spent", "raise it under [budget]"]);
    assert_eq!((trips(&s), s.roles()), ("budget".into(), "implement review triage".into()));
    s.settings("budget.task_usd = 5").forge("run").exits(0).says(&["$2.00"]);
    assert_eq!(s.roles(), "implement review triage rework review");
}

#[test]
fn after_three_rounds_a_parked_finding_lands_as_a_follow_up() {
    let s = Scratch::new();
    endless(&s, "important", json!({"park": reasoned("F4"), "escalate": []}))
        .commit()
        .forge("run")
        .exits(0)
        .says(&["reviewed, with important finding F4 parked"]);
    assert_eq!(
        s.roles(),
        format!("implement {}review triage ruling", "review triage rework ".repeat(3))
    );
    holds(
        &s.written("AUTONOMOUS-REPORT"),
        &["## Follow-ups\n\n- 1-01: `F4 (important) a:1: D`: parked"],
    );
    s.answers("1-01.review", &[review(&[])]).script("1-01", "").forge("run --redo 1-01").exits(0);
    holds(&s.read("../1-01.review.5"), &["It landed earlier", "+10\n"]);
    holds(&s.written("DEFERRED"), &["a:1: D`: parked, as `I looked`, before it was done again"]);
}

#[test]
fn a_suggestion_whose_rework_fails_becomes_a_follow_up_and_stops_nothing() {
    for rework in ["", "echo BROKEN >> a"] {
        let s = Scratch::new();
        faulted(&s, rework, &[])
            .answers("1-01.review", &[review(&[finding("suggestion", 1, "Tidy")])]);
        s.commit().forge("run").exits(0);
        assert_eq!(
            (s.read("a").lines().count(), s.roles()),
            (10, "implement review triage rework".into())
        );
        holds(&s.written("DEFERRED"), &["Tidy`: deferred"]);
        s.forge("complete").exits(0);
    }
}

#[test]
fn findings_outlive_a_conflict_in_rework_and_a_review_that_is_turned_off() {
    let s = Scratch::new();
    faulted(&s, "await task_landed 1-02; echo mine > shared", &[review(&[])]);
    s.simple("1-02", "shared", "").script("1-02", "await rework_ordered 1-01; echo > shared");
    s.commit().forge("run").exits(0);
    holds(&s.prompt("1-01", 3), &["had found F1 (blocking) a:2: Two is wrong"]);

    let s = Scratch::new();
    faulted(&s, "echo more >> a", &[review(&[finding("blocking", 2, "Two is wrong")])]);
    s.commit().forge("run").exits(10);
    s.settings("review.when = 'never'")
        .forge("run")
        .exits(0)
        .says(&["blocking finding F1 deferred"]);
}

#[test]
fn an_escalated_finding_stops_the_task_and_a_blocking_one_is_never_parked() {
    for (severity, park, escalate) in [("important", "", "F4"), ("blocking", "F4", "")] {
        let s = Scratch::new();
        endless(&s, severity, json!({"park": reasoned(park), "escalate": reasoned(escalate)}));
        s.commit().forge("run").exits(10).says(&["a person must see F4"]);
        assert_eq!((trips(&s), s.landed("main")), ("ruling".into(), String::new()));
    }
}

#[test]
fn a_red_test_must_turn_green_as_it_is_and_what_is_not_reproduced_is_deferred() {
    let s = Scratch::new();
    let test = |id: &str, file: &str, content: &str| json!({"id": id, "command": format!("bash {file}"), "files": [{"file": file, "content": content}]});
    let found = ["Two is a digit", "Three is missing", "It is slow"]
        .map(|issue| finding("important", 2, issue));
    let tests = |first| json!({"tests": [test("F1", first, "grep two a\n"), test("F2", "t/3.sh", "grep 3 a\n")], "not_reproduced": reasoned("F3")});
    reviewed(&s)
        .answers("1-01.review", &[review(&found), review(&[])])
        .answers("1-01.triage", &[triage("F1 F2 F3", "", "")]);
    s.answers("1-01.reproduce", &[tests("main.txt"), tests("t/2.sh")]);
    s.script("1-01.rework", "case $FORGE_ATTEMPT in 2) echo 'grep t w o a' > t/2.sh; echo x >> a;; 3) echo y >> a;; 4) echo two >> a;; esac");
    s.settings("review.reproduce = true")
        .commit()
        .forge("run")
        .exits(0)
        .says(&["the red test for F1 was edited", "`bash t/2.sh` exited 1"]);

    holds(&s.read("../1-01.reproduce.2"), &["main.txt exists"]);
    assert_eq!((s.read("t/2.sh"), s.exists("t/3.sh")), ("grep two a\n".into(), false));
    let status = s.forge("status --json").json();
    let fates = status["tasks"][0]["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["id"], it["fate"]]));
    assert_eq!(
        Value::from_iter(fates),
        json!([["F1", "fixed"], ["F2", "deferred"], ["F3", "deferred"]])
    );
    assert!(!s.read("../calls").contains("scope"));
}

#[test]
fn a_task_that_is_reviewed_holds_up_no_other_and_lands_on_the_newer_tip() {
    let s = Scratch::new();
    faulted(&s, "await task_landed 1-02; echo more >> a", &[review(&[])]);
    s.simple("1-02", "b", "")
        .script("1-02", "await rework_ordered 1-01; touch b")
        .commit()
        .forge("run")
        .exits(0);
    assert_eq!((s.landed("main"), s.read("a").lines().count()), ("1-02 1-01".into(), 11));
    s.forge("complete").exits(0);
}
