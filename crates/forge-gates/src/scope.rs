//! Whether each file of a change has a reason to be in it.

mod format_only;
mod paths;

use std::collections::{BTreeSet, HashSet};

use forge_core::{FileChange, Finding};
use serde::{Deserialize, Serialize};

pub use format_only::{FormatOnly, format_only, format_only_in_patch};
pub use paths::listed_files;
pub(crate) use paths::tidy;

use crate::{Document, Unreadable};

/// The JSON Schema of a [`Record`].
const SCHEMA: &str = include_str!("../schemas/scope-check.json");

/// An author's account of a change.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Record {
    /// Why each file changed.
    pub files: Vec<Reason>,
    /// What was left undone.
    #[serde(default, rename = "notDone")]
    pub not_done: Vec<NotDone>,
}

/// Why one file changed.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Reason {
    /// The file, from the top of the repository.
    pub path: String,
    /// Why. One that is blank is none.
    pub reason: Option<String>,
}

/// Something that a change leaves undone.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct NotDone {
    /// What.
    pub what: String,
    /// Why.
    pub why: String,
}

/// How a change stands to its record.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Verdict {
    /// Whether every changed file has a reason.
    pub ok: bool,
    /// How many have.
    pub justified: usize,
    /// Those that have none.
    pub unjustified: Vec<String>,
    /// The files that the record names and the change leaves alone. They fail nothing.
    pub unlisted: Vec<String>,
    /// How many things the record says were left undone.
    pub not_done: usize,
}

impl Verdict {
    /// One for each file that is `unjustified`, and then for each that is `unlisted`.
    pub fn findings(&self) -> Vec<Finding> {
        let lists = [
            ("unjustified", &self.unjustified, "it changed, and the record gives no reason"),
            ("unlisted", &self.unlisted, "it is in the record, and did not change"),
        ];
        let findings = lists.into_iter().flat_map(|(rule, files, message)| {
            files.iter().map(move |file| Finding::new(rule, message).at(file, None))
        });
        findings.collect()
    }
}

impl Record {
    /// Reads a record, and names every way in which it departs from its schema.
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        let refuse = |why: String| Document::ScopeRecord.refuse(why);
        let read = |text| Document::ScopeRecord.json(text);
        let record = read(text)?;
        let validator =
            jsonschema::validator_for(&read(SCHEMA)?).map_err(|error| refuse(error.to_string()))?;
        let faults = validator.iter_errors(&record).take(10).map(|fault| {
            match fault.instance_path().as_str() {
                "" => fault.masked().to_string(),
                place => format!("at {place}, {}", fault.masked()),
            }
        });
        match faults.collect::<Vec<_>>().join("; ") {
            faults if faults.is_empty() => {
                Self::deserialize(&record).map_err(|error| refuse(error.to_string()))
            }
            faults => Err(refuse(faults)),
        }
    }

    /// The reason that it gives for a file.
    pub fn reason_for(&self, file: &str) -> Option<&str> {
        self.reasons().find(|(path, _)| *path == tidy(file)).map(|(_, reason)| reason)
    }

    fn reasons(&self) -> impl Iterator<Item = (String, &str)> {
        let given = self
            .files
            .iter()
            .filter_map(|file| Some((tidy(&file.path), file.reason.as_deref()?.trim())));
        given.filter(|(_, reason)| !reason.is_empty())
    }
}

/// Holds the `changed` files against `record`.
pub fn judge(record: &Record, changed: impl IntoIterator<Item = impl AsRef<str>>) -> Verdict {
    let changed: BTreeSet<String> = changed.into_iter().map(|file| tidy(file.as_ref())).collect();
    let explained: BTreeSet<String> = record.reasons().map(|(path, _)| path).collect();
    let named: BTreeSet<String> = record.files.iter().map(|file| tidy(&file.path)).collect();
    let unjustified: Vec<String> = changed.difference(&explained).cloned().collect();
    Verdict {
        ok: unjustified.is_empty(),
        justified: changed.len() - unjustified.len(),
        unjustified,
        unlisted: named.difference(&changed).cloned().collect(),
        not_done: record.not_done.len(),
    }
}

/// The files of `change` that need a reason. One that has only moved needs it under its new name.
pub fn changed_files(change: &[FileChange]) -> Vec<String> {
    let arrived: HashSet<_> =
        change.iter().filter(|file| file.before.is_none()).map(|file| &file.after).collect();
    let is_moved = |file: &FileChange| {
        file.after.is_none()
            && file.before.as_ref().is_some_and(|bytes| !bytes.is_empty())
            && arrived.contains(&file.before)
    };
    let kept = change.iter().filter(|file| !is_moved(file));
    kept.map(|file| file.path.to_string_lossy().into_owned()).collect()
}
