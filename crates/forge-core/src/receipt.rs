//! What ties each criterion of a task to its evidence, and that to a tree.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Criterion, ObjectId};

/// The evidence for each criterion of one task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Receipt {
    /// The tree that was checked, which is the one that lands.
    pub tree: ObjectId,
    /// In the plan's order, with the project check last.
    pub criteria: Vec<Proof>,
}

/// What is known of one criterion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Proof {
    /// Which.
    #[serde(flatten)]
    pub criterion: Criterion,
    /// How it is known.
    pub status: Basis,
    /// What showed it, or why nothing did.
    pub evidence: String,
    /// The tree that it was shown on. A reviewer may have seen the change on an earlier tip.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tree: Option<ObjectId>,
    /// Whether only a person can tell.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub checklist: bool,
}

/// How a criterion is known to hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Basis {
    /// Forge ran a command.
    Observed,
    /// A reviewer judged it.
    Inferred,
    /// Nothing checked it.
    NotVerified,
    /// It was to be checked, and could not be.
    Blocked,
}

impl Receipt {
    /// The receipt for `tree`.
    pub fn new(tree: ObjectId, criteria: Vec<Proof>) -> Self {
        Self { tree, criteria }
    }
}

impl Proof {
    /// A proof that names no tree, and is on no checklist.
    pub fn new(criterion: Criterion, status: Basis, evidence: impl Into<String>) -> Self {
        Self { criterion, status, evidence: evidence.into(), tree: None, checklist: false }
    }

    /// Whether a command or a reviewer found that it holds.
    pub fn holds(&self) -> bool {
        matches!(self.status, Basis::Observed | Basis::Inferred)
    }
}

impl fmt::Display for Basis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Observed => "OBSERVED",
            Self::Inferred => "INFERRED",
            Self::NotVerified => "NOT_VERIFIED",
            Self::Blocked => "BLOCKED",
        })
    }
}
