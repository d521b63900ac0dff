//! Every branch of the repair tree.

use serde_json::json;

use crate::scratch::{Ran, Scratch, holds, text};

const WIDE: &str = "<files>api/a, ui/b</files><verify>test -f api/a && test -f ui/b</verify>";

#[test]
fn a_retry_starts_clean_with_the_failure_and_the_failed_diff() {
    let s = Scratch::new();
    let script = r#"if [ $FORGE_ATTEMPT = 1 ]; then echo wrong > a; echo junk > junk; echo x >> README.md; exit; fi
        test -z "$(git status --porcelain -- . ':!.pipeline')"
        git apply --include=a "$(grep -o '/[^ ]*\.patch' "$FORGE_PROMPT_FILE")"
        echo right >> a"#;
    s.task(
        "1-01",
        "<verify>grep -q right a || { echo \"saw $(cat a)\"; exit 1; }</verify>",
        script,
    )
    .commit();
    s.forge("run").exits(0);

    assert_eq!((s.states().as_str(), s.read("a").as_str()), ("1-01:landed:2", "wrong\nright\n"));
    assert!(!s.exists("junk") && !s.exists(".pipeline"));
    holds(&s.prompt("1-01", 2), &["saw wrong"]);
    let repair = &s.events("node_repair")[0];
    assert_eq!(
        (&repair["repair_type"], &repair["attempt_number"], &repair["repair_outcome"]),
        (&json!("RETRY"), &json!(1), &json!("retrying"))
    );
    assert_eq!(s.sh("git show refs/forge/1-01/attempt-1:junk"), "junk");
}

#[test]
fn the_retry_budget_comes_from_the_flag_then_the_environment_then_the_file() {
    for (flag, variable, attempts) in [("", "", 3), ("", "0", 1), ("--retry-budget 3", "0", 4)] {
        let s = Scratch::new();
        s.simple("1-01", "a", "")
            .script("1-01", "touch other")
            .settings("run.retry_budget = 2")
            .commit();
        Ran::from(
            s.forge_command(&format!("run {flag}"))
                .env("AUTO_NODE_REPAIR_BUDGET", variable)
                .output()
                .unwrap(),
        )
        .exits(0);
        assert_eq!(s.states(), format!("1-01:pruned:{attempts}"));
    }
}

#[test]
fn two_tasks_that_conflict_both_land_after_a_retry() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").script("1-01", "touch a; echo one >> main.txt");
    s.simple("1-02", "b", "")
        .script("1-02", "await task_landed 1-01; touch b; echo two >> main.txt");
    s.commit().forge("run").exits(0);
    assert_eq!(s.repairs(), ["1-02:RETRY:merge conflict"]);
    assert_eq!(s.read("main.txt"), "code\none\ntwo\n");
}

#[test]
fn an_agent_or_a_verify_that_hangs_is_a_timeout() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .script("1-01", "touch a; tail -f /dev/null")
        .settings("run.task_timeout = '200ms'");
    s.commit().forge("run --retry-budget 0").exits(0);
    s.task("2-01", "<verify>sleep 600</verify>", "touch b").settings("verify.timeout = '200ms'");
    s.commit().forge("run --retry-budget 0").exits(0);
    assert_eq!(s.repairs(), ["1-01:PRUNE:timeout", "2-01:PRUNE:timeout"]);
    assert_eq!(s.landed("main"), "");
}

#[test]
fn the_agents_split_is_used_and_dependents_wait_for_the_second_half() {
    let s = Scratch::new();
    s.simple("1-04", "base", "")
        .task("1-05", &format!("<dependencies>04</dependencies>{WIDE}"), "touch other")
        .simple("1-06", "c", "05");
    let proposal = json!({
        "first": {"name": "The API", "action": "api", "files": ["api/a"], "verify": "test -f api/a"},
        "second": {"name": "The UI", "action": "ui", "files": ["ui/b"]},
    });
    s.script("1-05.split", &format!("touch left-by-split; echo 'Here {{it}} is: {proposal}'"));
    s.script("1-05a", "mkdir api; touch api/a").script("1-05b", "mkdir ui; touch ui/b").commit();
    let original = s.read(".planning/phases/1/PLAN-1-05.md");
    s.forge("run").exits(0);

    assert_eq!(s.landed("main"), "1-04 1-05a 1-05b 1-06");
    assert_eq!(s.repairs(), ["1-05:RETRY:verify failed", "1-05:DECOMPOSE:verify failed"]);
    assert_eq!(s.events("node_repair")[1]["decomposed_into"], json!(["1-05a", "1-05b"]));
    assert_eq!(s.events("node_decomposed").len(), 1);
    holds(
        &s.sh("git show main:.planning/phases/1/PLAN-1-05a.md"),
        &["The API", "<decomposed_from>1-05<", "<dependencies>1-04<"],
    );
    holds(
        &s.sh("git show main:.planning/phases/1/PLAN-1-05b.md"),
        &["<dependencies>1-05a<", "test -f api/a && test -f ui/b"],
    );
    assert_eq!(s.read(".planning/phases/1/PLAN-1-05.md"), original);
    assert!(!s.exists("left-by-split"));
}

#[test]
fn an_invalid_proposal_falls_back_and_a_half_is_never_split_again() {
    let s = Scratch::new();
    s.task("1-01", "<files>api/a, db/c, ui/b</files><verify>test -f ui/b</verify>", "touch other")
        .check("test ! -f other");
    let greedy = json!({"first": {"name": "a", "action": "a", "files": ["ci/x"]}, "second": {"name": "b", "action": "b"}});
    s.script("1-01.split", &format!("echo '{greedy}' > \"$FORGE_RESULT_FILE\""))
        .script("1-01a", "touch other");
    s.commit().forge("run --retry-budget 0").exits(0);

    holds(text(&s.events("split_proposed")[0]["rejected"]), &["ci/x is not a file of the task"]);
    holds(&s.read(".planning/phases/1/PLAN-1-01a.md"), &["<files>api/a, db/c<"]);
    assert_eq!(s.states(), "1-01:decomposed:1 1-01a:pruned:1 1-01b:pruned:0");
}

#[test]
fn a_half_that_fails_is_escalated_where_a_plan_needs_the_whole() {
    let s = Scratch::new();
    s.task("1-01", WIDE, "touch other").simple("1-02", "c", "01").check("test -f README.md");
    s.script("1-01a", "mkdir api; touch api/a").commit().forge("run --retry-budget 0").exits(10);
    assert_eq!(s.states(), "1-01:decomposed:1 1-01a:landed:1 1-01b:escalated:1 1-02:pending:0");

    s.script("1-01b", "mkdir ui; touch ui/b").forge("run").exits(0);
    assert_eq!(s.landed("main"), "1-01a 1-01b 1-02");
}

#[test]
fn a_task_is_not_split_where_nothing_could_check_its_first_half() {
    let s = Scratch::new();
    s.task("1-01", WIDE, "touch other")
        .commit()
        .forge("run --retry-budget 0")
        .exits(0)
        .says(&["not split"]);
    assert_eq!(s.states(), "1-01:pruned:1");
}

#[test]
fn an_oversized_task_is_split_before_its_first_attempt() {
    let s = Scratch::new();
    s.write("api/a", &"word ".repeat(30_000))
        .write("ui/b", &"word ".repeat(30_000))
        .check("test -f README.md");
    s.task("1-01", WIDE, "")
        .script("1-01a", "echo a >> api/a")
        .script("1-01b", "echo b >> ui/b")
        .commit();
    s.forge("run --dry-run").exits(0).says(&["too large: split first"]);
    s.forge("run").exits(0);
    assert_eq!(s.roles(), "split split implement implement");
    assert_eq!(s.landed("main"), "1-01a 1-01b");
}

#[test]
fn a_task_that_nothing_needs_is_pruned_and_the_rest_lands() {
    let s = Scratch::new();
    s.task("1-01", "<verify>cat missing.txt</verify>", "touch other").simple("1-02", "b", "");
    s.write(".planning/phases/1/DEFERRED-ITEMS.md", "My own note\n").commit().forge("run").exits(0);

    assert_eq!(s.states(), "1-01:pruned:2 1-02:landed:1");
    holds(
        &s.written("DEFERRED"),
        &[
            "My own note",
            "## 1-01",
            "Reason:",
            "missing.txt: No such file",
            "When to retry",
            "Manual steps",
        ],
    );
    assert_eq!(s.events("node_pruned").len(), 1);
    s.forge("run --strict").exits(10);
    assert_eq!(s.calls().len(), 3);
}

#[test]
fn an_escalation_starts_no_new_task_and_lets_running_ones_finish() {
    let s = Scratch::new();
    s.task("1-01", "<verify>cat missing.txt</verify>", "touch other")
        .simple("2-01", "later", "1-01");
    s.simple("1-02", "b", "")
        .script("1-02", "await auto_mode_escalated 1-01; touch b")
        .simple("1-03", "c", "");
    s.commit().forge("run -j 2").exits(10);

    assert_eq!(s.states(), "1-01:escalated:2 1-02:landed:1 1-03:pending:0");
    assert_eq!(s.landed("main"), "1-02");
    let sections = [
        "## Trigger",
        "2-01 depends on it",
        "## Last completed task",
        "missing.txt: No such file",
        "## Action needed",
        "forge run 1",
    ];
    holds(&s.written("ESCALATION"), &sections);
    assert_eq!(s.forge("status --json").json()["status"], "escalated");
}

#[test]
fn keep_going_carries_on_with_what_an_escalation_does_not_block() {
    for (flag, setting) in [("--keep-going", ""), ("--schedule waves", "run.keep_going = true")] {
        let s = Scratch::new();
        s.simple("1-01", "a", "").script("1-01", "touch other").simple("1-02", "b", "01");
        s.simple("1-03", "c", "").simple("1-04", "d", "03").settings(setting).commit();
        s.forge(&format!("run -j 1 {flag}")).exits(10);
        assert_eq!(s.states(), "1-01:escalated:2 1-02:pending:0 1-03:landed:1 1-04:landed:1");
    }
}

#[test]
fn repair_decide_answers_in_json_and_never_retries_what_needs_a_person() {
    let s = Scratch::new();
    for (input, decision) in [
        (json!({"failure": {"kind": "secret"}}), "ESCALATE"),
        (json!({"failure": {"kind": "tier3_change"}}), "ESCALATE"),
        (json!({"failure": {"kind": "critical_finding"}}), "ESCALATE"),
        (json!({"failure": {"kind": "verify"}}), "RETRY"),
        (
            json!({"failure": {"kind": "verify"}, "retry_budget": 0, "task": {"inner_tasks": 2}}),
            "DECOMPOSE",
        ),
        (json!({"failure": {"kind": "verify"}, "history": {"retries": 1}}), "PRUNE"),
    ] {
        let answer = s.sh(&format!("echo '{input}' | \"$FORGE\" repair decide"));
        holds(&answer, &[&format!("\"decision\": \"{decision}\""), "\"reason\""]);
    }
    s.write("in.json", r#"{"failure": {"kind": "verify"}, "retries": 1}"#)
        .forge("repair decide in.json")
        .exits(1)
        .says(&["unknown field `retries`"]);
}

#[test]
fn editing_a_split_plan_retires_its_halves_and_redo_runs_the_last() {
    let s = Scratch::new();
    s.task("1-01", WIDE, "touch other").check("test -f README.md");
    s.script("1-01a", "mkdir api; touch api/a").script("1-01b", "mkdir -p ui; echo b >> ui/b");
    s.commit().forge("run --retry-budget 0").exits(0);
    s.forge("run --redo 1-01").exits(0);
    assert_eq!(s.states(), "1-01:decomposed:1 1-01a:landed:1 1-01b:landed:2");

    let edited = "<files>api/a, ui/z</files><verify>test -f ui/z</verify>";
    s.task("1-01", edited, "touch other")
        .script("1-01a", "echo a >> api/a")
        .script("1-01b", "touch ui/z");
    s.forge("run --retry-budget 0").exits(0).says(&["edited after it was split"]);
    assert!(s.exists("ui/z"));
    holds(&s.read(".planning/phases/1/PLAN-1-01b.md"), &["test -f ui/z"]);
    s.forge("run").exits(0).says(&["nothing left to run"]);
}
