//! The stored format: as version 1 wrote it, as people save it, and mangled.

use forge_redact::Redactor;
use forge_telemetry::{Boundary, Event, Flaw, Format, ReportOptions};

use crate::log_of;

const SAMPLE: &str = include_str!("../samples/v1/events.jsonl");

fn read(bytes: impl AsRef<[u8]>) -> Vec<Result<Event, Flaw>> {
    let ((_folder, log), mut events) = (log_of(bytes), Vec::new());
    log.read(|_, event| events.push(event)).unwrap();
    events
}

/// The events that the sample was written from.
fn sampled() -> Vec<Event> {
    let event = |task: &str, boundary, ts: &str| {
        let mut event = Event::new(task.parse().unwrap(), boundary);
        event.ts = ts.parse().unwrap();
        event
    };
    let mut full = event("3-05", Boundary::Task, "2030-01-31T07:00:00Z");
    full.tokens_estimate = Some(412);
    for name in ["rules:agents", "commands:git:sync", "guidelines:テスト"] {
        full.engagement.consult(name.parse().unwrap());
    }
    for name in ["skills:sql", "personas:tester"] {
        full.engagement.apply(name.parse().unwrap());
    }
    let step = event("06.1-01", Boundary::PhaseStep, "2030-02-01T08:30:15Z");
    vec![full, step, event("PROJ-17", Boundary::ToolCall, "2030-02-02T23:59:59Z")]
}

#[test]
fn the_sample_of_version_1_opens_whole() {
    assert_eq!(read(SAMPLE), Vec::from_iter(sampled().into_iter().map(Ok)));
}

#[test]
fn a_log_that_windows_saved_is_read_or_its_encoding_is_named() {
    let saved = format!("\u{feff}{}", SAMPLE.replace('\n', "\r\n"));
    assert_eq!(read(&saved), read(SAMPLE));
    let wide = read(Vec::from_iter(saved.encode_utf16().flat_map(u16::to_le_bytes)));
    assert!(!wide.is_empty() && wide.iter().all(|line| *line == Err(Flaw::Encoding)), "{wide:?}");
}

#[test]
fn no_mangled_line_makes_a_reader_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    let deep = format!("\"x\":{}", "[".repeat(1_000));
    let pieces = ["", "\"", "{", "}", "[", ",", "\n", "@", ".", "\\", "é", "\0", "-", "9", &deep];
    let mut text = Vec::new();
    for _ in 0..1_000 {
        let mut bytes = SAMPLE.as_bytes().to_vec();
        for _ in 0..rng.usize(1..5) {
            let start = rng.usize(..=bytes.len());
            let end = bytes.len().min(start + rng.usize(..4));
            bytes.splice(start..end, pieces[rng.usize(..pieces.len())].bytes());
        }
        text.extend(bytes);
    }
    let (_folder, log) = log_of(text);
    let (audit, report) = (log.audit().unwrap(), log.report(&ReportOptions::default()).unwrap());
    assert_eq!((report.events, report.skipped), (audit.events, audit.bad_lines));
    report.render(Format::Markdown, &Redactor::default()).unwrap();
}
