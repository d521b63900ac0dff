//! One learning: as it is proposed, as it is stored, and as it is shown.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use forge_core::TaskId;
use forge_core::text::printable;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::anchor::Anchor;
use crate::{Feedback, Slug};

pub(crate) const MOST_CHARACTERS: usize = 600;

/// What is to be remembered.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Draft {
    /// The learning, in 600 characters at most. It is kept on one line.
    pub body: String,
    /// Its type.
    pub kind: Slug,
    /// Who says so.
    pub origin: Origin,
    /// The task in which it was learned.
    pub task: Option<TaskId>,
    /// Further words by which it is found, such as that task's name and files.
    pub about: String,
    /// The files whose change makes it stale, each with its content now.
    pub files: Vec<(PathBuf, Vec<u8>)>,
    /// When it was learned.
    pub created: Timestamp,
    /// Whether to add it though it nearly repeats an entry. An operational entry with its very text
    /// gets its date and files, and keeps its feedback.
    pub force: bool,
}

/// A learning, with what has become of it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Entry {
    /// A hash of its text or, in the repository, the name of its file.
    pub id: Slug,
    /// Its type.
    #[serde(rename = "type")]
    pub kind: Slug,
    /// Where it is kept.
    pub source: Source,
    /// From 0 to 1, by its origin, its feedback and whether it is stale.
    pub confidence: f64,
    /// The learning.
    pub body: String,
    /// The repository entry that is used in its place.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub shadowed_by: Option<Slug>,
    /// Why it may be out of date.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stale: Option<Stale>,
    /// Whether its feedback keeps it out of prompts.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub dropped: bool,
    /// Who said so.
    pub origin: Origin,
    /// When.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub created: Option<Timestamp>,
    /// In which task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub task: Option<String>,
    /// The files that it is about.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<PathBuf>,
    /// How it has been rated.
    pub feedback: Feedback,
}

/// Where an entry is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Source {
    /// In a file of the repository.
    Repo,
    /// In this clone's log, or by the backend.
    Operational,
}

/// Who an entry comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Origin {
    /// Someone added it.
    Person,
    /// An agent returned it.
    Agent,
    /// It was drawn from a failure that a retry fixed.
    Retry,
    /// The external backend has it.
    Backend,
}

/// Why an entry may be out of date.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stale {
    /// It was neither made nor found useful lately.
    Old,
    /// A file that it is about has changed.
    FileChanged,
    /// Such a file is not there.
    FileGone,
}

/// An entry as its source has it. It borrows from the log, of which most is never shown.
#[derive(Clone, Debug)]
pub(crate) struct Stored<'t> {
    pub id: Slug,
    /// The hash of its text. Feedback goes by this, so a file that is rewritten starts afresh.
    pub text_id: Slug,
    pub kind: Slug,
    pub source: Source,
    pub origin: Origin,
    pub created: Option<Timestamp>,
    pub body: Cow<'t, str>,
    pub about: Cow<'t, str>,
    pub task: Option<Cow<'t, str>>,
    pub anchors: Vec<Anchor>,
}

impl Draft {
    /// A person's learning, of now.
    pub fn new(body: impl Into<String>) -> Self {
        Self {
            body: body.into(),
            kind: Slug::LEARNING,
            origin: Origin::Person,
            task: None,
            about: String::new(),
            files: Vec::new(),
            created: Timestamp::now(),
            force: false,
        }
    }
}

/// With no line of its own, a text cannot pass for a heading or another entry.
pub(crate) fn one_line(text: &str) -> String {
    forge_core::text::one_line(&printable(text))
}

impl fmt::Display for Stale {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Old => "it is old",
            Self::FileChanged => "its file has changed",
            Self::FileGone => "its file is gone",
        })
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Repo => "repo",
            Self::Operational => "operational",
        })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::Person => "a person",
            Self::Agent => "an agent",
            Self::Retry => "a retry",
            Self::Backend => "the backend",
        })
    }
}
