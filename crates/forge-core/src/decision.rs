//! What to do about a failed task.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A repair, with the reason for choosing it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    /// What to do.
    #[serde(rename = "decision")]
    pub repair: Repair,
    /// Why, in a sentence.
    pub reason: String,
}

/// The four repairs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Repair {
    /// Try again from a clean tree.
    Retry,
    /// Split the task in two.
    Decompose,
    /// Defer the task and carry on.
    Prune,
    /// Ask a person.
    Escalate,
}

impl fmt::Display for Repair {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Retry => "RETRY",
            Self::Decompose => "DECOMPOSE",
            Self::Prune => "PRUNE",
            Self::Escalate => "ESCALATE",
        })
    }
}
