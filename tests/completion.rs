//! `forge complete` and `forge next`.

use crate::scratch::{Scratch, text};

fn finished() -> Scratch {
    let s = Scratch::new();
    s.simple("1-01", "a", "").simple("1-02", "b", "01").commit().forge("run").exits(0);
    s.forge("complete").exits(0).says(&["VALID", "OBSERVED"]);
    s
}

/// Each gap as `code:task`.
fn gaps(s: &Scratch) -> String {
    let verdict = s.forge("complete --json").exits(1).json();
    assert_eq!(verdict["verdict"], "REJECTED");
    let gaps = verdict["errors"]
        .as_array()
        .unwrap()
        .iter()
        .inspect(|it| assert_ne!(text(&it["next"]), ""));
    gaps.map(|it| format!("{}:{}", text(&it["code"]), it["task"].as_str().unwrap_or_default()))
        .collect::<Vec<_>>()
        .join(" ")
}

#[test]
fn each_piece_that_is_missing_or_stale_is_rejected_with_its_code() {
    let s = finished();
    let (tip, folder) = (s.sh("git rev-parse HEAD"), ".planning/phases/1");
    s.sh("cp .planning/AUDIT.jsonl .git/forge/journal.jsonl ..");
    for (damage, expected) in [
        (
            format!("sed -i 's/attempts: 1/attempts: 0/' {folder}/SUMMARY-1-01.md"),
            "E_SUMMARY_EDITED:1-01",
        ),
        (
            format!("echo 'All is well.' >> {folder}/SUMMARY-1-02.md; git commit -qam Edit"),
            "E_SUMMARY_EDITED:1-02",
        ),
        (format!("rm {folder}/SUMMARY-1-01.md"), "E_SUMMARY_MISSING:1-01"),
        (format!("sed -i s/Do/Redo/ {folder}/PLAN-1-02.md"), "E_PLAN_STALE:1-02"),
        (format!("cp {folder}/PLAN-1-0{{1,3}}.md"), "E_TASK_UNFINISHED:1-03"),
        (
            format!("cp {folder}/PLAN-1-0{{1,3}}.md; echo Done > {folder}/SUMMARY-1-03.md"),
            "E_RECEIPT_MISSING:1-03",
        ),
        ("echo edit >> a".to_owned(), "E_EVIDENCE_STALE:1-01"),
        ("echo edit >> b; git commit -qam Edit".to_owned(), "E_EVIDENCE_STALE:1-02"),
        (
            "echo edit >> b; git commit -qam Edit -m 'Forge-Task: 1-02'".to_owned(),
            "E_EVIDENCE_STALE:1-02",
        ),
        (
            "git replace HEAD~1 $(git commit-tree -p HEAD~2 -m Other HEAD^{tree})".to_owned(),
            "E_TREE_MISMATCH:1-02",
        ),
        ("git reset -q --hard HEAD~2".to_owned(), "E_COMMIT_MISSING:1-01 E_COMMIT_MISSING:1-02"),
        ("sed -i /landing_started/d .planning/AUDIT.jsonl".to_owned(), "E_AUDIT_MISMATCH:"),
        ("sed -i s/OBSERVED/INFERRED/ .git/forge/journal.jsonl".to_owned(), "E_JOURNAL_DAMAGED:"),
    ] {
        s.sh(&damage);
        assert_eq!(gaps(&s), expected, "{damage}");
        s.sh(&format!("rm -rf .git/refs/replace; git reset -q --hard {tip}; rm -f {folder}/*-1-03.md; cp ../AUDIT.jsonl .planning; cp ../journal.jsonl .git/forge"));
    }
    s.sh(&format!("sed -i 's/$/\\r/' {folder}/SUMMARY-1-01.md; echo other >> main.txt"));
    s.forge("complete").exits(0);
}

#[test]
fn the_next_steps_mend_what_is_stale_or_out_of_order() {
    let s = finished();
    s.sh("echo edit >> b; echo edit >> .planning/phases/1/SUMMARY-1-02.md; git commit -qam Edit");
    s.forge("run --redo 1-01").exits(0);
    assert_eq!(gaps(&s), "E_OUT_OF_ORDER:1-02 E_EVIDENCE_STALE:1-02 E_SUMMARY_EDITED:1-02");
    s.script("1-02", "")
        .sh(&text(&s.forge("next --json").json()["next"]).replace("forge", "$FORGE"));
    s.forge("complete").exits(0);

    // What a later task does to its files does not outdate it.
    s.simple("2-01", "a", "").commit().forge("run").exits(0);
    s.forge("complete 1").exits(0);
}

#[test]
fn a_verify_that_nothing_checked_or_a_task_that_was_left_out_is_no_completion() {
    let s = Scratch::new();
    s.settings("review.when = 'never'\nverify.command = 'test -f main.txt'");
    s.task("1-01", "<verify>It looks right.</verify>", "touch a").task(
        "1-02",
        "<verify>test -f b</verify>",
        "",
    );
    s.commit().forge("run").exits(0);
    assert_eq!(gaps(&s), "E_EVIDENCE_MISSING:1-01 E_TASK_DEFERRED:1-02");
}

#[test]
fn a_run_at_work_and_work_that_is_not_delivered_are_no_completion() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").script("1-01", "announce working; await_news go; touch a");
    let mut run = s.commit().start();
    s.await_news("working");
    assert_eq!(gaps(&s), "E_RUN_ACTIVE: E_TASK_UNFINISHED:1-01");
    s.sh("git commit -q --allow-empty -m Mine; echo go >> ../news");
    run.wait().unwrap();
    assert_eq!(gaps(&s), "E_NOT_DELIVERED:1-01");
}

#[test]
fn next_says_one_thing_and_writes_nothing() {
    let s = Scratch::new();
    let next = || {
        let files = || s.sh("find . -type f -not -path ./.git/index -printf '%p %T@\\n' | sort");
        let (before, next) = (files(), s.forge("next --json").exits(0).json());
        assert_eq!(files(), before);
        format!("{}: {}", text(&next["action"]), text(&next["next"]))
    };
    s.sh("git rm -q forge.toml");
    assert_eq!(next(), "init: forge init");
    s.settings("").commit();
    assert_eq!(next(), r#"plan: forge plan new "GOAL""#);
    s.simple("1-01", "a", "")
        .simple("1-02", "b", "01")
        .script("1-01", "")
        .write("main.txt", "dirty");
    assert!(next().starts_with("fix: commit or stash"));
    s.commit();
    assert_eq!(next(), "run: forge run 1");
    s.forge("run").exits(10);
    assert_eq!(next(), "resolve: forge take 1-01");
    s.script("1-01", "touch a").forge("run").exits(0);
    assert!(next().starts_with("done"));
}
