//! Writing and reading.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use forge_redact::Redactor;
use forge_telemetry::{Boundary, Error, Event, Flaw, Log};
use serde_json::{Value, json};

use crate::{line, lines, log_of, shapes};

fn event(task: &str) -> Event {
    Event::new(task.parse().unwrap(), Boundary::PhaseStep)
}

#[test]
fn an_event_is_one_line_with_each_id_once_and_whatever_is_applied_consulted() {
    let (_folder, log) = log_of("");
    let mut event = event("3-05");
    (event.ts, event.tokens_estimate) = ("2030-01-02T03:04:05Z".parse().unwrap(), Some(7));
    for name in ["rules:b", "skills:z", "skills:a", "skills:z"] {
        event.engagement.consult(name.parse().unwrap());
    }
    event.engagement.apply("personas:p".parse().unwrap());
    log.append(&event).unwrap();
    assert_eq!(
        std::fs::read_to_string(log.path()).unwrap(),
        concat!(
            r#"{"schema_version":1,"ts":"2030-01-02T03:04:05Z","task_id":"3-05","boundary_kind":"phase-step","#,
            r#""consulted":{"skills":["a","z"],"rules":["b"],"personas":["p"]},"applied":{"personas":["p"]},"#,
            "\"tokens_estimate\":7}\n"
        )
    );
    let mut read = Vec::new();
    log.read(|_, event| read.push(event)).unwrap();
    assert_eq!(read, [Ok(event)]);
}

#[test]
fn no_refused_shape_is_read_from_any_field_or_echoed() {
    let texts = shapes::refused(4, 50);
    let events = texts.iter().flat_map(|text| {
        let with = |key: &str, value: Value| {
            let mut event = line(1, &["a"], &[]);
            event[key] = value;
            event
        };
        [
            line(1, &[text], &[]),
            line(1, &["a"], &[text]),
            with("task_id", json!(text)),
            with("ts", json!(format!("2030-01-01T00:00:00Z[{text}]"))),
            with("boundary_kind", json!(text)),
            with("consulted", json!({text: ["a"]})),
            with("tokens_estimate", json!(text)),
            with(text, json!(1)),
        ]
    });
    let (_folder, log) = log_of(lines(events));
    let mut seen = 0;
    log.read(|number, event| {
        let (text, flaw) = (&texts[(number as usize - 1) / 8], event.unwrap_err());
        assert!(text.is_empty() || !format!("{flaw} {flaw:?}").contains(text));
        seen += 1;
    })
    .unwrap();
    assert_eq!(seen, texts.len() * 8);
}

#[test]
fn a_bad_line_is_named_and_costs_no_other() {
    let good = line(2, &["a", "a"], &["a"]);
    let (long, unconsulted) = ("x".repeat(200_000), line(1, &[], &["a"]));
    let text =
        format!("\u{feff}{good}\r\n\n{long}\n{{\"schema_version\":2}}\n{unconsulted}\n[]\n{{\"ts");
    let (_folder, log) = log_of(text);
    log.append(&event("after")).unwrap();
    let audit = log.audit().unwrap();
    let flaws: Vec<_> = audit.flaws.iter().map(|it| (it.line, it.flaw)).collect();
    assert_eq!(
        flaws,
        [
            (3, Flaw::TooLong),
            (4, Flaw::Version),
            (5, Flaw::NotConsulted),
            (6, Flaw::Shape),
            (7, Flaw::Syntax)
        ]
    );
    assert_eq!((audit.events, audit.bad_lines), (2, 5));
}

#[test]
fn a_secret_that_only_the_redactor_knows_is_not_written_and_fails_the_audit() {
    let (_folder, plain) = log_of("");
    let redactor =
        Redactor::default().with_variables([("DB_PASSWORD".into(), "plum-tree-river".into())]);
    let guarded = Log::new(plain.path(), redactor);
    assert!(matches!(guarded.append(&event("plum-tree-river")), Err(Error::Event(_))));
    plain.append(&event("plum-tree-river")).unwrap();
    assert_eq!((plain.audit().unwrap().bad_lines, guarded.audit().unwrap().bad_lines), (0, 1));
}

/// Each writer is this test again, in a process of its own.
#[test]
fn sixteen_writers_leave_every_line_whole() {
    if let (Some(path), Ok(writer)) = (std::env::var_os("LOG"), std::env::var("LOG_WRITER")) {
        std::io::read_to_string(std::io::stdin()).unwrap();
        let log = Log::new(path, Redactor::default());
        return (0..500).for_each(|nth| log.append(&event(&format!("w{writer}-{nth}"))).unwrap());
    }
    let (_folder, log) = log_of("");
    let start = |writer: u32| {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command.args(["--exact", "log::sixteen_writers_leave_every_line_whole"]).env_clear();
        command.env("LOG", log.path()).env("LOG_WRITER", writer.to_string());
        command.stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap()
    };
    let mut writers: Vec<_> = (0..16).map(start).collect();
    writers.iter_mut().for_each(|writer| drop(writer.stdin.take()));
    assert_eq!(log.audit().unwrap().bad_lines, 0, "a reader sees no half line");
    writers.iter_mut().for_each(|writer| assert!(writer.wait().unwrap().success()));

    let mut tasks = BTreeSet::new();
    log.read(|_, event| assert!(tasks.insert(event.unwrap().task_id))).unwrap();
    assert_eq!(tasks.len(), 8_000);
    assert_eq!(std::fs::read_to_string(log.path()).unwrap().lines().count(), 8_000);
}
