//! Which changes are reviewed, what a judge sees, and what its answer can and cannot do.

use serde_json::{Value, json};

use crate::scratch::{Scratch, holds, signal, text};

/// One task that writes ten numbered lines to `a`, with a command and a criterion in prose.
pub(crate) fn reviewed(s: &Scratch) -> &Scratch {
    let fields = "<files>a</files><verify><automated>! grep BROKEN a</automated><manual>The lines are numbered.</manual></verify>";
    s.task("1-01", fields, "seq 10 > a; echo MY-REASONING")
}

pub(crate) fn review(findings: &[Value]) -> Value {
    json!({"criteria": [{"id": "C2", "verdict": "met", "evidence": "a:1"}], "findings": findings})
}

pub(crate) fn finding(severity: &str, line: u32, issue: &str) -> Value {
    json!({"severity": severity, "file": "a", "line": line, "issue": issue})
}

pub(crate) fn reasoned(ids: &str) -> Vec<Value> {
    ids.split_whitespace().map(|id| json!({"id": id, "reason": "I looked"})).collect()
}

pub(crate) fn triage(accepted: &str, rejected: &str, deferred: &str) -> Value {
    json!({"accepted": reasoned(accepted), "rejected": reasoned(rejected), "deferred": reasoned(deferred)})
}

/// Each criterion of the first task as `id:status`.
pub(crate) fn receipt(s: &Scratch) -> String {
    let all = s.forge("complete --json").json();
    let proofs = all["receipts"][0]["criteria"].as_array().unwrap().iter();
    proofs
        .map(|it| format!("{}:{}", text(&it["id"]), text(&it["status"])))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn a_reviewer_sees_the_change_and_its_evidence_in_a_copy_but_not_the_author_s_words() {
    let s = Scratch::new();
    let record = json!({"files": [{"path": "b.py", "reason": "A helper"}], "notDone": [{"what": "Paging", "why": "Later"}]});
    let script = format!(
        "seq 10 > a; echo '# shortcut: ten only, when there are more' > b.py; echo MY-REASONING | tee notes.log
        mkdir -p .pipeline; echo '{record}' > .pipeline/scope-check.json"
    );
    reviewed(&s).script("1-01", &script).write(".gitignore", "*.log\n").simple("1-02", "c", "01");
    let judge = format!(
        "cat > $SCRATCH/seen; ls -A >> $SCRATCH/seen; echo VANDAL > a; echo '{}'",
        review(&[])
    );
    s.script("1-01.review", &judge).commit().forge("run").exits(0).says(&["no finding"]);

    let seen = s.read("../seen");
    holds(
        &seen,
        &[
            "+10\n",
            "C2: The lines are numbered.",
            "A helper",
            "Paging",
            "ten only",
            "tamper: passed",
            "Its impact",
        ],
    );
    assert!(!seen.contains("MY-REASONING") && !seen.contains("notes.log"), "{seen}");
    assert!(!s.read("a").contains("VANDAL"));
    assert_eq!(
        (s.roles(), receipt(&s)),
        ("implement review implement".into(), "C1:OBSERVED C2:INFERRED".into())
    );
    holds(
        &s.read(".planning/phases/1/SUMMARY-1-01.md"),
        &["| C2 | `The lines are numbered.` | INFERRED | a:1 |"],
    );
}

#[test]
fn settings_and_the_change_decide_what_is_reviewed() {
    let (prose, command) = ("<verify>It looks right.</verify>", "<verify>test -f a</verify>");
    let skip = "printf '@pytest.mark.skip\\ndef test_a():\\n    assert a()\\n' > test_a.py";
    for (when, verify, script, is_reviewed) in [
        ("prose", command, "", false),
        ("prose", "<verify>test -f a || true</verify>", "", true),
        ("prose", command, skip, true),
        ("always", command, "", true),
        ("never", prose, "", false),
    ] {
        let s = Scratch::new();
        s.write("test_a.py", "def test_a():\n    assert a()\n");
        s.settings(&format!("review.when = '{when}'\nverify.command = 'test -f main.txt'"));
        s.task(
            "1-01",
            &format!("<files>a, test_a.py</files>{verify}"),
            &format!("touch a; {script}"),
        );
        s.commit().forge("run").exits(if is_reviewed { 10 } else { 0 });
        assert_eq!(s.roles().contains("review"), is_reviewed, "{when} {verify} {script}");
    }
}

#[test]
fn a_malformed_answer_gets_one_more_try_and_is_never_approval() {
    let s = Scratch::new();
    let answers = [
        json!({"criteria": [], "findings": [{"severity": "meh", "issue": "x"}]}),
        json!("LGTM"),
        json!({"criteria": [], "findings": []}),
        review(&[]),
    ];
    reviewed(&s)
        .answers("1-01.review", &answers)
        .commit()
        .forge("run")
        .exits(10)
        .says(&["twice gave no answer"]);
    holds(
        &s.read("../1-01.review.2"),
        &["could not be used", "/findings/0/severity", "is not one of"],
    );
    assert_eq!((s.states(), s.landed("main")), ("1-01:waiting:1".into(), String::new()));

    // The next run asks again, and no author.
    s.forge("run").exits(0);
    holds(&s.read("../1-01.review.4"), &["C2 is missing"]);
    assert_eq!(s.roles(), "implement review review review review");
}

#[test]
fn a_person_can_land_what_nobody_reviewed_and_its_receipt_says_so() {
    let s = Scratch::new();
    reviewed(&s).commit().forge("run").exits(10);
    s.forge("approve 1-01 --yes").exits(0);
    s.forge("run").exits(0);
    assert_eq!(receipt(&s), "C1:OBSERVED C2:BLOCKED");
    s.forge("complete").exits(1).says(&["E_EVIDENCE_BLOCKED"]);
}

#[test]
fn a_finding_that_nobody_triaged_is_shown_for_approval_and_is_no_completion() {
    let s = Scratch::new();
    reviewed(&s).answers("1-01.review", &[review(&[finding("blocking", 1, "It leaks")])]);
    s.commit().forge("run").exits(10);
    s.forge("approve 1-01 --yes").exits(0).says(&["It leaks"]);
    s.forge("run").exits(0);
    s.forge("complete").exits(1).says(&["E_EVIDENCE_BLOCKED", "It leaks"]);
}

#[test]
fn an_answer_that_may_hide_a_finding_is_malformed() {
    let (clean, faulty) = (review(&[]), review(&[finding("blocking", 1, "It leaks")]));
    let mut misfiled = clean.clone();
    misfiled["issues"] = faulty["findings"].clone();
    for script in [
        format!("echo 'It says {clean}, which is false.'"),
        format!("echo '{misfiled}'"),
        format!("echo '{clean}' > $FORGE_RESULT_FILE; echo '{faulty}'"),
    ] {
        let s = Scratch::new();
        reviewed(&s).script("1-01.review", &script).commit().forge("run").exits(10);
        assert_eq!(s.roles(), "implement review review", "{script}");
    }
}

#[test]
fn what_nobody_can_judge_goes_on_the_checklist_and_causes_no_rework() {
    let s = Scratch::new();
    let verify = "<verify>- Drag and drop feels smooth.\n- Cards keep their order.</verify>";
    let answer = json!({
        "criteria": [{"id": "C1", "verdict": "cannot_judge", "evidence": "It is a feeling"}, {"id": "C2", "verdict": "met", "evidence": "a:1"}],
        "findings": [{"severity": "blocking", "issue": "It may stutter", "criterion": "C1"}],
    });
    s.check("test -f main.txt").task("1-01", verify, "touch a").answers("1-01.review", &[answer]);
    s.commit().forge("run").exits(0);
    assert_eq!(
        (s.roles(), receipt(&s)),
        ("implement review".into(), "C1:NOT_VERIFIED C2:INFERRED project:OBSERVED".into())
    );
    holds(
        &s.written("AUTONOMOUS-REPORT"),
        &["## Checklist\n\n- [ ] 1-01: `Drag and drop feels smooth.`"],
    );
    s.forge("complete").exits(0).says(&["VALID", "for you to check"]);
    s.forge("complete --strict").exits(1).says(&["E_EVIDENCE_MISSING"]);
}

#[test]
fn each_role_has_the_agent_and_the_model_of_its_tier() {
    let s = Scratch::new();
    let agent = s.root.join("agent");
    s.executable(
        "../other",
        &format!("#!/bin/sh\nFORGE_MODEL=other-$FORGE_MODEL exec {}", agent.display()),
    );
    s.settings(&format!(
        "agent.command = ['{}']\nagent.model = 'usual'\ntiers.capable.model = 'strong'
        tiers.fast = {{ command = ['../other'], model = 'quick' }}\nroles.review = 'fast'",
        agent.display()
    ));
    let note = "echo $FORGE_ROLE:$FORGE_MODEL >> $SCRATCH/models";
    reviewed(&s).script(
        "1-01",
        &format!("{note}; [ $FORGE_ATTEMPT = 1 ] && echo BROKEN > a || echo fine > a"),
    );
    s.script("1-01.review", &format!("{note}; echo '{}'", review(&[])))
        .commit()
        .forge("run")
        .exits(0);
    assert_eq!(s.read("../models"), "implement:usual\nimplement:strong\nreview:other-quick\n");
    let stats = s.forge("stats --json").exits(0).json();
    let figures = stats["groups"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["model"], it["attempts"], it["done"]]));
    assert_eq!(
        Value::from_iter(figures),
        json!([["quick", 0, 0], ["strong", 1, 1], ["usual", 1, 0]])
    );

    s.settings("tiers.capable.kind = 'codex'").simple("1-02", "b", "").commit();
    s.forge("run").exits(1).says(&["`codex` was not found", "[tiers.capable]"]);
}

#[test]
fn a_reviewer_that_ended_under_a_killed_run_is_not_asked_again() {
    let s = Scratch::new();
    let judge =
        format!("announce judging; await_news killed; echo '{}' > $FORGE_RESULT_FILE", review(&[]));
    reviewed(&s).script("1-01.review", &judge).commit();
    let mut run = s.start();
    s.await_news("judging");
    signal(&run, rustix::process::Signal::KILL);
    run.wait().unwrap();
    s.announce("killed");
    s.sh("read -r < <(timeout 120 tail -F .git/forge/logs/1-01/review-1/outbox/succeeded 2>/dev/null); kill $!");
    s.forge("run").exits(0);
    assert_eq!(
        (s.roles(), receipt(&s)),
        ("implement review".into(), "C1:OBSERVED C2:INFERRED".into())
    );
}

#[test]
fn a_range_is_reviewed_alone_and_two_rounds_are_compared() {
    let s = Scratch::new();
    s.write("a", "one\n").write(".planning/phases/1/SUMMARY-1-01.md", "MY-REASONING").commit();
    let first = json!({"criteria": [], "findings": [finding("blocking", 1, "No check of x on line 1."), finding("suggestion", 1, "Rename it")]});
    let mut reworded = finding("blocking", 7, "x is still unchecked");
    reworded["same_as"] = json!("F1");
    s.answers(".review", &[first, json!({"criteria": [], "findings": [reworded]}), json!("no")]);
    s.answers(".triage", &[triage("F1", "F2", "")]);
    s.write("../1.json", &s.forge("review --range HEAD~1...HEAD --json").exits(1).stdout);
    s.write(
        "../2.json",
        &s.forge("review --range HEAD~1...HEAD --previous ../1.json --json").exits(1).stdout,
    );
    assert!(!s.read("../.review.1").contains("MY-REASONING"));
    s.forge("gate delta ../1.json ../2.json").exits(3).says(&["0 new, 1 persisting, 0 resolved"]);
    s.forge("gate scope --rejected ../1.json --rework-base HEAD").exits(0);
    s.forge("review --range HEAD~1...HEAD").exits(2).says(&["twice gave no answer"]);
    assert_eq!(s.sh("git status --porcelain"), "");

    let delta = |before: Value, now: Value| {
        s.write("../1.json", &before.to_string())
            .write("../2.json", &now.to_string())
            .forge("gate delta ../1.json ../2.json --json")
    };
    let old = json!([
        finding("important", 3, "No check of x on line 3."),
        finding("blocking", 9, "A leak")
    ]);
    let moved = delta(
        old.clone(),
        json!([
            finding("important", 30, "no check of `x` on line 30"),
            finding("suggestion", 2, "New")
        ]),
    )
    .exits(3)
    .json();
    assert_eq!(
        ["new", "persisting", "resolved"].map(|key| moved[key].as_array().unwrap().len()),
        [1, 1, 1]
    );
    delta(old.clone(), json!([finding("blocking", 3, "Another")])).exits(1);
    delta(old.clone(), json!({"findings": []})).exits(0);
    delta(
        json!({"build_error": "a.c:3:1: error: no x"}),
        json!({"build_error": "a.c:9:4: error: no x"}),
    )
    .exits(3);
    delta(old, json!({"verdict": "fine"})).exits(2);
}
