//! `forge telemetry`, and what a run records.

#[path = "../crates/forge-telemetry/tests/telemetry/shapes.rs"]
mod shapes;

use serde_json::{Value, json};

use crate::scratch::{Ran, Scratch, holds};

const LOG: &str = ".agent-engagement.jsonl";
const ON: &str = "telemetry.enabled = true";

fn events(s: &Scratch) -> Vec<Value> {
    let event = |line| {
        let it: Value = serde_json::from_str(line).unwrap();
        json!([it["task_id"], it["boundary_kind"], it["consulted"], it["applied"]])
    };
    s.read(LOG).lines().map(event).collect()
}

/// One task, whose two attempts each apply something else.
fn guided(settings: &str) -> Scratch {
    let s = Scratch::new();
    s.write("AGENTS.md", "Rules.")
        .write(".forge/skills/sql/SKILL.md", "---\ntriggers: ['*.sql']\n---\nSQL.");
    s.write(".forge/skills/Next.js.md", "Art.").write(".claude/commands/git/sync.md", "Sync.");
    let script = r#"if [ $FORGE_ATTEMPT = 1 ]; then touch a.sql; echo '{"applied": ["skills:sql", "skills:invented"]}'
        else echo 1 > a.sql; echo '{"applied": {"commands": ["git:sync", "src/a.sql"]}}' > "$FORGE_RESULT_FILE"; fi"#;
    s.task(
        "1-01",
        "<persona>DBA</persona><files>a.sql</files><verify>test -s a.sql</verify>",
        script,
    );
    s.settings(settings).commit();
    s
}

#[test]
fn when_it_is_off_nothing_is_said_asked_or_written() {
    let s = guided("");
    for args in ["--task-id a --applied skills:a", "--task-id a/b --json", "--what"] {
        let ran = s.forge(&format!("telemetry record {args}")).exits(0);
        assert_eq!(ran.stdout + &ran.stderr, "");
    }
    s.forge("run").exits(0);
    assert!(!s.exists(LOG) && !s.prompt("1-01", 1).contains("applied"));
    s.forge("telemetry status").exits(0).says(&["is off", "0 events"]);
}

#[test]
fn a_run_records_each_task_outside_git_and_the_report_names_what_was_never_used() {
    let s = guided(ON);
    s.forge("run").exits(0);
    holds(&s.prompt("1-01", 1), &["Given above: rules:agents, personas:dba, skills:sql."]);
    let consulted = json!({"skills": ["sql"], "rules": ["agents"], "commands": ["git:sync"], "personas": ["dba"]});
    assert_eq!(
        events(&s),
        [json!(["1-01", "task", consulted, {"skills": ["sql"], "commands": ["git:sync"]}])]
    );
    assert!(!s.sh("git status --porcelain").contains(LOG));
    assert!(!s.read(".git/forge/journal.jsonl").contains("git:sync"));
    s.forge("telemetry report").exits(0).says(&[
        "| `skills:sql` (tied) | 1 | 1 | 1.00 |",
        "## Never consulted\n\n- `skills:next-js`",
    ]);
    assert_eq!(
        s.forge("telemetry report --json --top 1").exits(0).json()["ranked"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

#[test]
fn or_each_step() {
    let s = guided(&format!("{ON}\ntelemetry.granularity = 'phase-step'"));
    s.forge("run").exits(0);
    let steps: Vec<_> = events(&s).into_iter().map(|it| json!([it[1], it[3]])).collect();
    assert_eq!(
        steps,
        [
            json!(["phase-step", {"skills": ["sql"]}]),
            json!(["phase-step", {"commands": ["git:sync"]}])
        ]
    );
}

#[test]
fn a_log_that_is_locked_or_unwritable_costs_a_run_nothing() {
    let s = guided(ON);
    let held = std::fs::File::create(s.repo.join(LOG)).unwrap();
    held.lock().unwrap();
    s.forge("run").exits(0).says(&["some telemetry was not recorded: the log is locked"]);

    let s = guided(&format!("{ON}\ntelemetry.log = 'main.txt/log'"));
    s.forge("run").exits(0).says(&["some telemetry was not recorded: cannot use"]);
    s.forge("telemetry record --task-id a").exits(2).says(&["cannot use the telemetry log"]);
}

#[test]
fn record_and_check_say_by_their_exit_codes_how_it_went() {
    let s = Scratch::new();
    s.settings(ON)
        .forge(
            "telemetry record --task-id X --boundary task --consulted skills:a --applied skills:a",
        )
        .exits(0);
    assert_eq!(events(&s), [json!(["X", "task", {"skills": ["a"]}, {"skills": ["a"]}])]);
    for wrong in [
        "",
        "--task-id X --boundary day",
        "--task-id X --applied hats:a",
        "--task-id X --tokens-estimate -1",
    ] {
        s.forge(&format!("telemetry record {wrong}")).exits(1);
    }
    s.forge(&format!("telemetry check {LOG}")).exits(0).says(&["1 event"]);
    s.write("other", "{\n")
        .forge("telemetry check other")
        .exits(1)
        .says(&["line 1: it is not whole JSON"]);
    s.forge("telemetry check missing").exits(2);
    s.sh(&format!("git add -f {LOG} && git commit -qm oops"));
    s.forge("telemetry status").exits(0).says(&["the telemetry log is committed"]);
}

#[test]
fn no_refused_shape_gets_through_a_command_or_is_echoed() {
    let (s, texts) = (Scratch::new(), shapes::refused(5, 2));
    let is_silent =
        |ran: Ran, text: &str| text.is_empty() || !(ran.stdout + &ran.stderr).contains(text);
    s.settings(ON);
    for text in &texts {
        let listed = format!("skills:{text}");
        for args in [
            &["--task-id", text][..],
            &["--task-id=a", "--applied", &listed],
            &["--task-id=a", text],
        ] {
            let ran = Ran::from(s.forge_command("telemetry record").args(args).output().unwrap());
            assert!(is_silent(ran.exits(1), text), "{text:?}");
        }
    }
    assert!(!s.exists(LOG));

    let line = |text| {
        let ids = json!({"skills": [text]});
        let event = json!({"schema_version": 1, "ts": "2030-01-01T00:00:00Z", "task_id": "a", "boundary_kind": "task", "consulted": ids, "applied": ids});
        format!("{event}\n")
    };
    s.write(LOG, &texts.iter().map(line).collect::<String>());
    assert_eq!(
        s.forge("telemetry report --since all --json").exits(0).json()["skipped"],
        texts.len()
    );
    for command in ["report --since all", "status", "check", "check --json"] {
        let ran = s.forge(&format!("telemetry {command}"));
        let said = ran.stdout + &ran.stderr;
        assert!(texts.iter().all(|text| text.is_empty() || !said.contains(text)), "{said}");
    }
}

#[test]
fn nothing_is_printed_of_a_report_that_would_show_a_secret() {
    let s = Scratch::new();
    s.settings(ON)
        .forge("telemetry record --task-id a --applied skills:sql --applied rules:plum-tree-river")
        .exits(0);
    let knowing = |args| {
        Ran::from(s.forge_command(args).env("DB_PASSWORD", "plum-tree-river").output().unwrap())
    };
    let refused =
        knowing("telemetry report").exits(2).says(&["an id under rules looks like a secret"]);
    assert!(refused.stdout.is_empty() && !refused.stderr.contains("plum"));
    knowing("telemetry check").exits(1).says(&["line 1"]);

    // No id has the colon, so only the command's own look at the whole text can find this one.
    s.write(".gitleaks.toml", "[[rules]]\nid = 'ours'\nregex = 'skills:sql'\n").commit();
    assert_eq!(s.forge("telemetry report").exits(2).stdout, "");
}

#[test]
fn a_misused_command_repeats_no_secret() {
    let (s, token) = (Scratch::new(), crate::scratch::token(9));
    for (args, code) in [("record --json=", 1), ("report --top ", 2), ("check ", 2)] {
        let ran = s.forge(&format!("telemetry {args}{token}")).exits(code);
        assert!(ran.stderr.starts_with("error") && !ran.stderr.contains(&token), "{}", ran.stderr);
    }
    let ran = s.settings("typo = 1").forge("telemetry record --task-id a").exits(0);
    assert_eq!(ran.stderr + &ran.stdout, "");
}
