//! What is asked of a channel, and what came of it.

use std::fmt;

use forge_core::{Diagnostic, ObjectId};
use serde::Serialize;

/// How to publish.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Terms<'a> {
    /// The pull request or the issue as a person names it. Without one, the branches say.
    pub target: Option<&'a str>,
    /// The branches that hold the work, the likeliest first.
    pub branches: &'a [String],
    /// Keep what was published before, and add to it.
    pub append: bool,
    /// Mark a draft pull request as ready for review.
    pub ready: bool,
    /// Read, and write nothing.
    pub dry_run: bool,
    /// Puts a question to a person, and says whether they agreed.
    pub confirm: &'a dyn Fn(&str) -> bool,
}

/// What a channel did or, in a dry run, would do.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Publication {
    /// In a word.
    pub effect: Effect,
    /// The pull request or the comment, in words.
    pub target: String,
    /// Where to see it, once it exists.
    pub url: Option<String>,
    /// The commit at the head of the pull request.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub head: Option<ObjectId>,
    /// What went wrong once the report was there.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Diagnostic>,
}

/// What became of a report.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// It is in a new pull request or comment.
    Created,
    /// It is in one that was there.
    Updated,
    /// It was there already.
    Unchanged,
}

impl<'a> Terms<'a> {
    /// Terms under which an earlier report is replaced, and nothing is confirmed.
    pub fn new(branches: &'a [String]) -> Self {
        Self {
            target: None,
            branches,
            append: false,
            ready: false,
            dry_run: false,
            confirm: &|_| false,
        }
    }
}

impl fmt::Display for Effect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Created => "created",
            Self::Updated => "updated",
            Self::Unchanged => "unchanged",
        })
    }
}
