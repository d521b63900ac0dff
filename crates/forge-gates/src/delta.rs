//! How the findings of one round of review differ from those of the last.

use forge_core::review::{Gravity, fingerprint};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Unreadable;
use crate::rework::line;
use crate::scope::tidy;

/// What one round of review and rework came to.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Review {
    /// Its open findings.
    pub findings: Vec<Entry>,
    /// What its build printed, if that failed.
    pub build_error: Option<String>,
}

/// One finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Entry {
    /// What it is known by. Unless it is given, it follows from the file and the words.
    #[serde(default)]
    pub fingerprint: String,
    /// How much it matters.
    pub severity: Gravity,
    /// Its file.
    pub file: Option<String>,
    /// Its line.
    #[serde(default, deserialize_with = "line")]
    pub line: Option<usize>,
    /// What is wrong.
    #[serde(alias = "message")]
    pub issue: String,
    #[serde(default, skip_serializing)]
    fate: Option<String>,
}

/// The findings of two rounds, sorted.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Delta {
    /// Those that only the later has.
    pub new: Vec<Entry>,
    /// Those that both have, as the later has them.
    pub persisting: Vec<Entry>,
    /// Those that only the earlier has.
    pub resolved: Vec<Entry>,
}

impl Review {
    /// Reads a list of findings, `{findings, build_error}`, or a triage's `{accepted}`. A finding
    /// whose `fate` is neither open nor accepted is passed over.
    pub fn parse(text: &str) -> Result<Self, Unreadable> {
        let refuse = |why: &dyn ToString| Unreadable::new("a review", why.to_string());
        let value: Value = serde_json::from_str(text).map_err(|error| refuse(&error))?;
        let list =
            [&value, &value["findings"], &value["accepted"]].into_iter().find(|it| it.is_array());
        let build_error = value["build_error"].as_str().map(str::to_owned);
        let mut findings = match list {
            Some(list) => Vec::<Entry>::deserialize(list).map_err(|error| refuse(&error))?,
            None if build_error.is_some() => Vec::new(),
            None => return Err(refuse(&"it has no list of `findings`")),
        };
        findings
            .retain(|it| it.fate.as_deref().is_none_or(|fate| matches!(fate, "open" | "accepted")));
        for entry in findings.iter_mut().filter(|entry| entry.fingerprint.is_empty()) {
            entry.fingerprint =
                fingerprint(entry.file.as_deref().map(tidy).as_deref(), &entry.issue);
        }
        Ok(Self { findings, build_error })
    }

    /// How this round differs from the one `before`.
    pub fn since(&self, before: &Self) -> Delta {
        let is_in = |review: &Self, entry: &Entry| {
            review.findings.iter().any(|it| it.fingerprint == entry.fingerprint)
        };
        let (persisting, new) = self.findings.iter().cloned().partition(|it| is_in(before, it));
        let resolved = before.findings.iter().filter(|it| !is_in(self, it)).cloned().collect();
        Delta { new, persisting, resolved }
    }
}
