//! Timeouts, budgets, and trouble with the model's service.

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::agents::stand_in;
use crate::scratch::{Ran, Scratch, holds, text};

const HANG: &str = "exec tail -f /dev/null";

fn result(value: &Value) -> String {
    format!("echo '{value}' > \"$FORGE_RESULT_FILE\"")
}

fn moment(value: &Value) -> Timestamp {
    text(value).parse().unwrap()
}

#[test]
fn when_time_runs_out_the_agents_stop_and_no_retry_is_used() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").script("1-01", HANG).commit();
    s.forge("run --timeout 1s").exits(124).says(&["out of time", "--timeout 8h"]);
    let state: Value = serde_json::from_str(&s.read(".planning/auto-state.json")).unwrap();
    assert_eq!((&state["status"], s.repairs().len()), (&json!("timeout"), 0));
    holds(&s.written("AUTONOMOUS-REPORT"), &["the run's time ran out", "`forge run 1` carries on"]);
    s.script("1-01", "touch a").forge("run --retry-budget 0").exits(0);
}

#[test]
fn the_deadline_comes_from_a_flag_then_the_environment_then_the_file() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").settings("run.timeout = '3h'").commit();
    let briefing = |flags: &str, minutes: &str| {
        let mut command = s.forge_command(&format!("run --dry-run {flags}"));
        Ran::from(
            command
                .env("AUTO_MODE_DEFAULT_TIMEOUT_MINUTES", minutes)
                .env("TZ", "UTC")
                .output()
                .unwrap(),
        )
    };
    briefing("", "").exits(0).says(&["3h for the run"]);
    briefing("", "45").exits(0).says(&["45m for the run"]);
    briefing("--timeout 8h", "45").exits(0).says(&["8h for the run"]);
    briefing("--until 07:00", "45").exits(0).says(&["07:00"]);
    briefing("", "soon").exits(1).says(&["AUTO_MODE_DEFAULT_TIMEOUT_MINUTES", "number of minutes"]);
    briefing("--timeout 8", "").exits(2).says(&["with its unit"]);
}

#[test]
fn a_silent_agent_is_stopped_and_one_that_has_given_its_result_is_believed() {
    let s = Scratch::new();
    s.settings("run.silence_timeout = '1s'").simple("1-01", "a", "").script("1-01", HANG).commit();
    s.forge("run --retry-budget 0").exits(0).says(&["printed nothing for 1s"]);
    assert_eq!(s.repairs(), ["1-01:PRUNE:timeout"]);

    let done = json!({"type": "result", "result": "Fin", "total_cost_usd": 0.5});
    let s = stand_in("claude", &format!("touch a; echo '{done}'; {HANG}"));
    s.sh("echo \"run.silence_timeout = '3s'\" >> forge.toml");
    s.commit().forge("run --retry-budget 0").exits(0).says(&["1 landed", "$0.50"]);
}

#[test]
fn a_rate_limit_holds_back_every_worker_and_uses_no_retry() {
    let s = Scratch::new();
    s.settings("run.backoff = '10ms'");
    let limited = format!("{}; exit 75", result(&json!({"retry_after_seconds": 1})));
    s.simple("1-01", "a", "").script(
        "1-01",
        &format!("case $FORGE_ATTEMPT in 1) {limited};; 2) exit 75;; esac; touch a"),
    );
    s.simple("1-02", "b", "").script("1-02", "await attempt_abandoned 1-01; touch b");
    s.simple("1-03", "c", "02").commit().forge("run --retry-budget 0").exits(0).says(&["waiting"]);
    assert_eq!(
        (s.states().as_str(), s.repairs().len()),
        ("1-01:landed:3 1-02:landed:1 1-03:landed:1", 0)
    );
    let until = moment(&s.events("rate_limited")[0]["until"]);
    assert!(
        s.events("attempt_started")[2..].iter().all(|start| moment(&start["timestamp"]) >= until)
    );
}

#[test]
fn a_reset_past_the_deadline_stops_the_run_and_delivers_what_has_landed() {
    let s = Scratch::new();
    let limited = format!("{}; exit 75", result(&json!({"retry_after_seconds": 3600})));
    s.simple("1-01", "a", "").simple("1-02", "b", "01").script("1-02", &limited).commit();
    s.forge("run").exits(124).says(&["when agents could start again"]);
    assert_eq!(s.landed("main"), "1-01");
    s.script("1-02", "touch b").forge("run --retry-budget 0").exits(0);
}

#[test]
fn a_bad_key_or_no_credit_stops_the_run_and_fails_no_task() {
    for (status, said, message) in
        [(401, "Invalid key", "not signed in"), (400, "Credit balance is too low", "no credit")]
    {
        let refused =
            json!({"type": "result", "is_error": true, "api_error_status": status, "result": said});
        let s = stand_in("claude", &format!("echo '{refused}'; exit 1"));
        s.forge("run").exits(1).says(&[message, "no retry was used"]);
        assert_eq!((s.states().as_str(), s.repairs().len()), ("1-01:pending:1", 0));
    }
}

#[test]
fn a_context_overflow_is_split_and_not_retried() {
    let overflow = json!({"type": "result", "is_error": true, "api_error_status": 400, "result": "Prompt is too long"});
    let s = stand_in(
        "claude",
        &format!(
            "case $FORGE_TASK in *a) touch a;; *b) touch b;; *) echo '{overflow}'; exit 1;; esac"
        ),
    );
    s.sh("echo \"verify.command = 'test -f main.txt'\" >> forge.toml");
    s.task("1-01", "<files>a, b</files><verify>test -f a -a -f b</verify>", "")
        .commit()
        .forge("run")
        .exits(0);
    assert_eq!(
        (s.repairs(), s.landed("main").as_str()),
        (vec!["1-01:DECOMPOSE:context overflow".to_owned()], "1-01a 1-01b")
    );
}

#[test]
fn the_runs_budget_counts_earlier_runs_and_prices_an_agent_that_reports_no_cost() {
    let s = Scratch::new();
    s.sh("echo 'agent.prices = { input = 2, cached = 1, output = 10 }' >> forge.toml");
    let spend = result(
        &json!({"input_tokens": 300_000, "cached_tokens": 100_000, "output_tokens": 50_000}),
    );
    for (id, file, dependency) in [("1-01", "a", ""), ("1-02", "b", "01"), ("1-03", "c", "02")] {
        s.simple(id, file, dependency).script(id, &format!("touch {file}; {spend}"));
    }
    s.commit().forge("run --budget-usd 1.50").exits(10).says(&["$2.00 of $1.50", "--budget-usd"]);
    assert_eq!(s.landed("main"), "1-01 1-02");
    s.forge("run --budget-tokens 700k").exits(10).says(&["700000 of 700000 tokens"]);
    assert_eq!(s.calls().len(), 2);
    s.forge("run --budget-usd 3").exits(0).says(&["$3.00"]);
}

#[test]
fn an_agent_is_stopped_as_it_reaches_the_tasks_budget_and_is_not_retried() {
    let said = json!({"type": "assistant", "message": {"id": "m", "usage": {"input_tokens": 900, "output_tokens": 200}}});
    let s = stand_in("claude", &format!("touch half; echo '{said}'; {HANG}"));
    s.sh("echo \"budget.task_tokens = '1k'\" >> forge.toml");
    s.simple("1-02", "b", "01")
        .commit()
        .forge("run")
        .exits(10)
        .says(&["1100 of 1000 tokens", "--redo 1-01"]);
    assert_eq!((s.calls().len(), s.repairs()), (1, vec!["1-01:ESCALATE:over budget".to_owned()]));
    s.sh("git cat-file -e refs/forge/1-01/attempt-1:half");
}

#[test]
fn an_unknown_cost_is_never_shown_as_zero() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").commit();
    let ran = s.forge("run --budget-usd 5").exits(0).says(&["cost unknown", "reported no cost"]);
    assert_eq!(ran.lines("result")[0]["usage"]["cost_usd"], Value::Null);
    s.simple("1-02", "b", "")
        .script("1-02", &format!("touch b; {}", result(&json!({"cost_usd": 1}))));
    s.forge("run").exits(0).says(&["$1.00 plus the unknown cost of 1 attempt"]);
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "takes long, so `.ci/run` asks for it"]
fn a_gigabyte_of_output_leaves_forge_under_100_mb() {
    let flood = "head -c 400M /dev/zero; yes $(printf %01000d 0) | head -c 400M; head -c 224M /dev/zero >&2; touch a";
    let s = stand_in("claude", flood);
    let measure = r#"grep VmHWM /proc/$(grep -oP 'process \K\d+' "$REPO/.git/forge/run.lock")/status > "$SCRATCH/peak""#;
    s.task("1-01", &format!("<verify>test -f a && {measure}</verify>"), "")
        .commit()
        .forge("run")
        .exits(0);
    let kilobytes: u64 = s.read("../peak").split_whitespace().nth(1).unwrap().parse().unwrap();
    println!("peak memory: {kilobytes} kB");
    assert!(kilobytes < 100_000);
    assert!(s.sh("du -sm .git/forge/logs | cut -f1").parse::<u64>().unwrap() < 100);
}

#[test]
fn a_task_stopped_for_its_budget_does_not_start_again_when_the_final_cost_is_lower() {
    let said =
        json!({"type": "assistant", "message": {"id": "m", "usage": {"input_tokens": 2_000_000}}});
    let cost = json!({"type": "result", "is_error": true, "total_cost_usd": 0.6});
    let s = stand_in(
        "claude",
        &format!(
            "end() {{ echo '{cost}'; exit; }}; trap end INT; echo '{said}'; tail -f /dev/null & wait"
        ),
    );
    s.sh("printf 'budget.task_usd = 5\\nagent.prices = { input = 3, output = 15 }' >> forge.toml");
    s.commit()
        .forge("run")
        .exits(0)
        .says(&["$6.00 of $5.00, by its agent's running count", "$0.60"]);
    assert_eq!(s.calls().len(), 1);
}

#[test]
fn a_task_that_keeps_costing_money_and_meeting_an_outage_stops_the_run() {
    let s = Scratch::new();
    let limited = format!(
        "{}; exit 75",
        result(&json!({"input_tokens": 5.0, "cost_usd": "0.5", "summary": 1}))
    );
    s.settings("run.backoff = '1ms'").simple("1-01", "a", "").script("1-01", &limited).commit();
    s.forge("run").exits(1).says(&["5 paid attempts at 1-01", "25 tokens, $2.50"]);
    assert_eq!((s.states().as_str(), s.repairs().len()), ("1-01:pending:5", 0));
}
