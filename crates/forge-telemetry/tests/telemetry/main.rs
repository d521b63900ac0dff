//! The library through its own API.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod files;
mod ids;
mod log;
mod report;
mod shapes;

use forge_redact::Redactor;
use forge_telemetry::Log;
use serde_json::{Value, json};
use tempfile::TempDir;

fn log_of(text: impl AsRef<[u8]>) -> (TempDir, Log) {
    let folder = tempfile::tempdir().unwrap();
    let log = Log::new(folder.path().join("log"), Redactor::default());
    std::fs::write(log.path(), text).unwrap();
    (folder, log)
}

/// An event of a day in January 2030, about skills.
fn line(day: u32, consulted: &[&str], applied: &[&str]) -> Value {
    json!({
        "schema_version": 1, "ts": format!("2030-01-{day:02}T00:00:00Z"), "task_id": "1-01",
        "boundary_kind": "task", "consulted": {"skills": consulted}, "applied": {"skills": applied},
    })
}

fn lines(events: impl IntoIterator<Item = Value>) -> String {
    events.into_iter().map(|event| format!("{event}\n")).collect()
}
