//! How the findings of one round of review differ from those of the last.

use std::collections::HashSet;

use forge_core::Finding;
use forge_core::review::{Gravity, fingerprint};
use serde::{Deserialize, Serialize};

use crate::rework::line;
use crate::scope::tidy;
use crate::{Document, Unreadable};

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
        let value = Document::Review.json(text)?;
        let list = [&value, &value["findings"], &value["accepted"]]
            .into_iter()
            .find_map(|it| it.as_array());
        let build_error = value["build_error"].as_str().map(str::to_owned);
        let read = |(number, entry)| {
            Entry::deserialize(entry)
                .map_err(|error| Document::Review.refuse(format!("in finding {number}, {error}")))
        };
        let mut findings = match list {
            Some(list) => (1_usize..).zip(list).map(read).collect::<Result<_, _>>()?,
            None if build_error.is_some() => Vec::new(),
            None => return Err(Document::Review.refuse("it has no list of `findings`")),
        };
        findings
            .retain(|it| it.fate.as_deref().is_none_or(|fate| matches!(fate, "open" | "accepted")));
        for entry in findings.iter_mut().filter(|entry| entry.fingerprint.is_empty()) {
            entry.fingerprint =
                fingerprint(entry.file.as_deref().map(tidy).as_deref(), &entry.issue);
        }
        Ok(Self { findings, build_error })
    }

    /// The fingerprints of its blocking and important findings.
    pub fn grave(&self) -> impl Iterator<Item = &str> {
        let grave = self.findings.iter().filter(|it| it.severity != Gravity::Suggestion);
        grave.map(|it| it.fingerprint.as_str())
    }

    /// Whether it builds, and has nothing but suggestions.
    pub fn passes(&self) -> bool {
        self.build_error.is_none() && self.grave().next().is_none()
    }

    /// How this round differs from the one `before`.
    pub fn since(&self, before: &Self) -> Delta {
        let [had, has] = [before, self]
            .map(|review| review.findings.iter().map(|it| &it.fingerprint).collect::<HashSet<_>>());
        let (persisting, new) =
            self.findings.iter().cloned().partition(|it| had.contains(&it.fingerprint));
        let resolved = before.findings.iter().filter(|it| !has.contains(&it.fingerprint));
        Delta { new, persisting, resolved: resolved.cloned().collect() }
    }
}

impl Delta {
    /// Each entry, as a finding of the rule `new`, `persisting` or `resolved`.
    pub fn findings(&self) -> Vec<Finding> {
        let lists =
            [("new", &self.new), ("persisting", &self.persisting), ("resolved", &self.resolved)];
        let findings = lists.into_iter().flat_map(|(rule, list)| {
            list.iter().map(move |it| {
                let finding = Finding::new(rule, format!("{}: {}", it.severity, it.issue));
                it.file.iter().fold(finding, |finding, file| finding.at(file, it.line))
            })
        });
        findings.collect()
    }
}
