//! The files under `.planning/` that show the journal to people and to other tools.

mod deferred;
mod escalation;
pub(crate) mod files;
mod handoff;
mod report;
mod review;
pub mod summary;

use std::path::{Path, PathBuf};

use forge_core::PLANNING_DIR;
use forge_core::text::one_line;
use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Map, Value};

pub use files::write_atomically;

use crate::{
    Error, Event, Ledger, PhaseState, Progress, Record, RunEvent, Store, TaskEvent, audit,
};

/// The name of the audit log in `.planning/`.
pub const AUDIT_FILE: &str = "AUDIT.jsonl";

/// The name of the list of pruned tasks in a phase's folder.
pub const DEFERRED_FILE: &str = "DEFERRED-ITEMS.md";

/// The name of the file in `.planning/` that holds a [`Progress`].
pub const STATE_FILE: &str = "auto-state.json";

/// The name of the file in `.planning/` that says where to resume.
pub const HANDOFF_FILE: &str = "HANDOFF.json";

/// The views in one checkout. Only the holder of the run lock may write them.
#[derive(Clone, Debug)]
pub struct Views {
    root: PathBuf,
    store: Store,
}

/// What [`Views::rebuild`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Rebuilt {
    /// The views that were missing or damaged, from the root.
    pub files: Vec<PathBuf>,
    /// How many records the audit log has that belong in the journal, and are not there.
    pub lost_records: usize,
}

impl Views {
    /// The views of `store` in the checkout at `root`.
    pub fn new(root: &Path, store: &Store) -> Self {
        Self { root: root.to_owned(), store: store.clone() }
    }

    /// Shows a record that was just written, given the state that it led to.
    ///
    /// Returns the escalation or the report that this wrote, if any, as a path from the root.
    pub fn show(&self, record: &Record, state: &PhaseState) -> Result<Option<PathBuf>, Error> {
        let audit = self.planning(AUDIT_FILE);
        files::lock(&audit)
            .and_then(|file| files::append_lines(&file, &format!("{}\n", record.line)))
            .map_err(Error::file(&audit))?;
        if let Event::Run(RunEvent::Completed { .. } | RunEvent::Stopped { .. })
        | Event::Task(_, TaskEvent::Pruned(_) | TaskEvent::Reopened { .. }) = record.event
        {
            deferred::update(&self.root, state)?;
        }
        let Some((path, text)) = document(record, state) else { return Ok(None) };
        write_atomically(&self.root.join(&path), &text).map(|()| Some(path))
    }

    /// Rewrites `auto-state.json` and `HANDOFF.json`. `live` says that the caller is the phase's run.
    pub fn show_state(&self, state: &PhaseState, live: bool) -> Result<(), Error> {
        self.write_state(state, live).map(drop)
    }

    /// Rebuilds each view that is missing or damaged.
    ///
    /// Of escalations and reports, only those of each phase's last run come back, and one that a
    /// person has edited stays.
    pub fn rebuild(&self, ledger: &Ledger) -> Result<Rebuilt, Error> {
        let mut documents = Vec::new();
        let mut rebuilt = audit::mend(&self.root, &self.store, |record, state| {
            let since = ledger.phase(&record.phase).map_or(0, |last| last.timeline.first_seq);
            documents.extend((record.seq >= since).then(|| document(record, state)).flatten());
        })?;
        // A phase's folder may be gone on purpose, or belong to another branch.
        let is_here = |path: &Path| path.parent().is_some_and(|up| self.root.join(up).is_dir());
        for (path, text) in documents.into_iter().filter(|(path, _)| is_here(path)) {
            let found = files::read(&self.root.join(&path))?;
            let is_cut = found.len() < text.len() && text.as_bytes().starts_with(&found);
            if is_cut || !String::from_utf8_lossy(&found).contains("\nsession_id: ") {
                files::set_aside(&self.store, &path, &found)?;
                write_atomically(&self.root.join(&path), &text)?;
                rebuilt.files.push(path);
            }
        }
        for state in ledger.phases().filter(|state| state.started) {
            let path = state.folder.join(DEFERRED_FILE);
            if is_here(&path) && deferred::update(&self.root, state)? {
                rebuilt.files.push(path);
            }
        }
        if let Some(state) = ledger.latest().and_then(|id| ledger.phase(id)) {
            rebuilt.files.extend(self.write_state(state, false)?);
        }
        Ok(rebuilt)
    }

    /// Returns those of the two files that were missing or unreadable.
    fn write_state(&self, state: &PhaseState, live: bool) -> Result<Vec<PathBuf>, Error> {
        if !state.started {
            return Ok(Vec::new());
        }
        let progress = Progress::of(state, live.then(Timestamp::now));
        let lost = [
            self.merge(STATE_FILE, &progress)?,
            self.merge(HANDOFF_FILE, &handoff::Handoff::of(state, live))?,
        ];
        Ok(lost.into_iter().flatten().collect())
    }

    /// Sets Forge's keys in a JSON file, and keeps those of other tools.
    fn merge(&self, name: &str, ours: &impl Serialize) -> Result<Option<PathBuf>, Error> {
        let path = self.planning(name);
        let old = files::read(&path)?;
        let text = forge_core::text::decode(&old).unwrap_or_default();
        let found = serde_json::from_str::<Map<String, Value>>(&text).ok();
        if found.is_none() {
            files::set_aside(&self.store, &path, &old)?;
        }
        let mut keys = found.clone().unwrap_or_default();
        if let Ok(Value::Object(ours)) = serde_json::to_value(ours) {
            keys.extend(ours);
        }
        if found.as_ref() != Some(&keys) {
            files::write_unsynced(&path, format!("{:#}\n", Value::Object(keys)).as_bytes())?;
        }
        Ok(found.is_none().then(|| Path::new(PLANNING_DIR).join(name)))
    }

    fn planning(&self, name: &str) -> PathBuf {
        self.root.join(PLANNING_DIR).join(name)
    }
}

/// The escalation or the report that a record calls for: its path from the root, and its text.
fn document(record: &Record, state: &PhaseState) -> Option<(PathBuf, String)> {
    let (name, text) = match &record.event {
        Event::Run(RunEvent::Escalated(escalation)) => {
            ("ESCALATION", escalation::render(state, None, escalation))
        }
        Event::Task(id, TaskEvent::Escalated(escalation)) => {
            ("ESCALATION", escalation::render(state, Some(id), escalation))
        }
        Event::Run(RunEvent::Completed { .. } | RunEvent::Stopped { .. }) => {
            ("AUTONOMOUS-REPORT", report::render(state))
        }
        _ => return None,
    };
    let time = record.timestamp.strftime("%Y%m%dT%H%M%SZ");
    let suffix =
        if state.timeline.shares_second { format!("_{}", record.seq) } else { String::new() };
    let header = format!(
        "---\nschema_version: 1\nphase: \"{}\"\nsession_id: {}\nwritten: {:.0}\n---\n\n",
        state.id, record.session_id, record.timestamp
    );
    Some((state.folder.join(format!("{name}-{time}{suffix}.md")), header + &text))
}

/// The items as a Markdown list, each on one line.
fn bullets(items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().map(|item| format!("- {}\n", one_line(&item))).collect()
}

/// A section, or nothing where it would be empty.
fn section(title: &str, body: &str) -> String {
    if body.trim().is_empty() {
        String::new()
    } else {
        format!("\n## {title}\n\n{}\n", body.trim_end())
    }
}
