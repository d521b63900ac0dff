//! The files under `.planning/` that show the journal to people and to other tools.

mod deferred;
mod escalation;
mod files;
mod report;
pub mod summary;

use std::path::{Path, PathBuf};

use forge_core::PLANNING_DIR;

pub use files::write_atomically;

use crate::{Error, Event, PhaseState, Record, RunEvent, TaskEvent};

/// The name of the audit log in `.planning/`.
pub const AUDIT_FILE: &str = "AUDIT.jsonl";

/// The name of the list of pruned tasks in a phase's folder.
pub const DEFERRED_FILE: &str = "DEFERRED-ITEMS.md";

/// Brings the views in the checkout at `root` up to date with a record that was just written.
///
/// Returns the escalation or the report that this wrote, if any, as a path from `root`.
pub fn update(
    root: &Path,
    record: &Record,
    line: &str,
    state: &PhaseState,
) -> Result<Option<PathBuf>, Error> {
    files::append_line(&root.join(PLANNING_DIR).join(AUDIT_FILE), line)?;
    let (name, text) = match &record.event {
        Event::Run(RunEvent::Escalated(escalation)) => {
            ("ESCALATION", escalation::render(state, None, escalation))
        }
        Event::Task(id, TaskEvent::Escalated(escalation)) => {
            ("ESCALATION", escalation::render(state, Some(id), escalation))
        }
        Event::Run(RunEvent::Completed { .. } | RunEvent::Stopped { .. }) => {
            deferred::update(root, state)?;
            ("AUTONOMOUS-REPORT", report::render(state))
        }
        Event::Task(_, TaskEvent::Pruned(_) | TaskEvent::Reopened { .. }) => {
            return deferred::update(root, state).map(|()| None);
        }
        _ => return Ok(None),
    };
    let stem = format!("{name}-{}", record.timestamp.strftime("%Y%m%dT%H%M%SZ"));
    let mut path = state.folder.join(format!("{stem}.md"));
    if root.join(&path).exists() {
        path = state.folder.join(format!("{stem}_{}.md", record.seq));
    }
    let header = format!(
        "---\nschema_version: 1\nphase: \"{}\"\nsession_id: {}\nwritten: {:.0}\n---\n\n",
        state.id, record.session_id, record.timestamp
    );
    write_atomically(&root.join(&path), &(header + &text))?;
    Ok(Some(path))
}

/// The items as a Markdown list, each on one line.
fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items
        .into_iter()
        .map(|item| format!("- {}\n", item.split_whitespace().collect::<Vec<_>>().join(" ")))
        .collect()
}

/// A section, or nothing where it would be empty.
fn section(title: &str, body: &str) -> String {
    if body.trim().is_empty() {
        String::new()
    } else {
        format!("\n## {title}\n\n{}\n", body.trim_end())
    }
}
