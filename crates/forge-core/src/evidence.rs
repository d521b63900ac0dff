//! What Forge saw for itself about a tree.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{GateReport, Receipt, TaskId};

/// The checks that ran on a task's tree, and what was left unchecked.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Evidence {
    /// The commands that Forge ran and accepted.
    pub checks: Vec<Check>,
    /// What the plan asked for and Forge did not check, each with the reason.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_checked: Vec<String>,
    /// What the gates said of the change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub gates: Vec<GateReport>,
    /// What depends on the change, if it touches code that the graph reads. It is no check.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reach: Option<Reach>,
    /// What shows each of the plan's criteria.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub receipt: Option<Box<Receipt>>,
}

/// What the code graph says of a change.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Reach {
    /// How far it goes.
    Known(Extent),
    /// Why there is no graph.
    Unknown(String),
}

/// How much depends on a change.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Extent {
    /// The symbols that it adds, changes or removes.
    pub symbols: usize,
    /// The other files that depend on it, however indirectly.
    pub files: usize,
    /// Those of them that do so directly.
    pub direct: usize,
    /// The first few of them.
    pub nearest: Vec<String>,
    /// The files whose tests it changes or reaches.
    pub tests: usize,
    /// The first few of them.
    pub nearest_tests: Vec<String>,
    /// The changed files that the graph does not read, or not in full.
    pub unread: usize,
}

/// A command that Forge ran and accepted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Check {
    /// Whose command it is.
    pub origin: CheckOrigin,
    /// The command as it was written.
    pub command: String,
    /// Set where the command failed, but only in ways that it failed before the change.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known_failures: Option<KnownFailures>,
}

impl Check {
    /// That command, as it fared.
    pub fn new(
        origin: CheckOrigin,
        command: String,
        known_failures: Option<KnownFailures>,
    ) -> Self {
        Self { origin, command, known_failures }
    }
}

/// Where a check's command comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CheckOrigin {
    /// The project check.
    Project,
    /// A task's verify.
    Task(TaskId),
}

/// The ways in which a command fails, each with how often it does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct KnownFailures {
    /// Failing tests by name.
    pub tests: BTreeMap<String, u32>,
    /// Error lines, without what differs from run to run.
    pub errors: BTreeMap<String, u32>,
    /// The failures that the command counted itself, in lines such as `3 failed`.
    pub total: u32,
    /// Its exit status.
    pub exit_code: i32,
    /// Whether it gave up before it had tested anything.
    pub tested_nothing: bool,
}

/// How far evidence can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Strength {
    /// No check ran.
    Unverified,
    /// The project check fails, though with no failure that it did not have before.
    Weaker,
    /// Every check that ran passed.
    Verified,
}

impl Evidence {
    /// What was and was not checked, before any gate has spoken.
    pub fn new(checks: Vec<Check>, not_checked: Vec<String>) -> Self {
        Self { checks, not_checked, ..Self::default() }
    }

    /// The same, with what the gates said.
    pub fn with_gates(self, gates: Vec<GateReport>) -> Self {
        Self { gates, ..self }
    }

    /// The same, with what the code graph said.
    pub fn with_reach(self, reach: Option<Reach>) -> Self {
        Self { reach, ..self }
    }

    /// How far this evidence can be trusted.
    pub fn strength(&self) -> Strength {
        if self.checks.is_empty() {
            Strength::Unverified
        } else if self.checks.iter().any(|check| check.known_failures.is_some()) {
            Strength::Weaker
        } else {
            Strength::Verified
        }
    }
}

impl KnownFailures {
    /// Whether a change that breaks something would make the command fail differently.
    pub fn is_telling(&self) -> bool {
        !self.is_empty() && !self.tested_nothing
    }

    /// Whether no failure could be named.
    pub fn is_empty(&self) -> bool {
        self.tests.is_empty() && self.errors.is_empty()
    }
}

impl fmt::Display for CheckOrigin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Project => f.write_str("the project check"),
            Self::Task(id) => write!(f, "the verify of {id}"),
        }
    }
}

impl fmt::Display for Strength {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unverified => "unverified",
            Self::Weaker => "weaker evidence: no new failures",
            Self::Verified => "verified",
        })
    }
}
