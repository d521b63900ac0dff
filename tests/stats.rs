//! `forge stats`.

use serde_json::json;

use crate::scratch::Scratch;

#[test]
fn runs_are_summed_by_agent_and_model() {
    let s = Scratch::new();
    s.forge("stats").exits(0).says(&["No run"]);
    let with_model = |model| {
        s.settings(&format!(
            "agent.command = ['{}/agent']\nagent.model = '{model}'",
            s.root.display()
        ))
    };
    let spend = r#"echo '{"input_tokens": 10, "cost_usd": 0.25}' > "$FORGE_RESULT_FILE""#;
    s.simple("1-01", "a", "").script("1-01", &format!("touch a; {spend}"));
    s.simple("1-02", "b", "")
        .script("1-02", &format!("[ $FORGE_ATTEMPT = 1 ] || touch b; {spend}"));
    s.simple("2-01", "c", "");
    with_model("small").commit().forge("run 1").exits(0);
    with_model("large").commit().forge("run 2").exits(0);

    let stats = s.forge("stats --json").exits(0).json();
    let figures = |it: &serde_json::Value| {
        let counts = ["model", "runs", "tasks", "done", "first_try_rate", "attempts", "unpriced"]
            .map(|key| &it[key]);
        json!([counts, it["repairs"]["retry"], it["usage"]["cost_usd"]])
    };
    assert_eq!(figures(&stats["groups"][0]), json!([["large", 1, 1, 1, 1.0, 1, 1], 0, null]));
    assert_eq!(figures(&stats["groups"][1]), json!([["small", 1, 2, 2, 0.5, 3, 0], 1, 0.75]));
    assert!(
        stats["total"]["run_seconds"].as_f64() > Some(0.0)
            && stats["total"]["agent_seconds"].as_f64() > Some(0.0)
    );
    s.forge("stats").exits(0).says(&[
        "First try",
        "50%",
        "$0.75",
        "67%",
        "No cost is known for 1 agent call",
    ]);
    s.forge("stats --since 2999-01-01").exits(0).says(&["No run"]);
}

#[test]
fn a_task_is_done_by_the_model_that_finished_it() {
    let s = Scratch::new();
    let with_model = |model| {
        let agent = format!("agent.command = ['{}/agent']", s.root.display());
        s.settings(&format!("{agent}\nagent.model = '{model}'\nrun.retry_budget = 0"))
    };
    s.simple("1-01", "a", "")
        .simple("1-02", "b", "01")
        .script("1-01", "[ $FORGE_ATTEMPT = 1 ] || touch a");
    with_model("a").commit().forge("run").exits(10);
    with_model("b").commit().forge("run").exits(0);
    let counts = |args: &str| {
        let stats = s.forge(&format!("stats --json {args}")).exits(0).json();
        let groups = stats["groups"].as_array().unwrap().iter();
        json!(
            groups.map(|it| ["tasks", "done", "first_try"].map(|key| &it[key])).collect::<Vec<_>>()
        )
    };
    assert_eq!(counts(""), json!([[1, 0, 0], [1, 2, 1]]));
    let second = s.events("auto_mode_started").remove(1);
    assert_eq!(
        counts(&format!("--since {}", second["timestamp"].as_str().unwrap())),
        json!([[1, 2, 1]])
    );
}
