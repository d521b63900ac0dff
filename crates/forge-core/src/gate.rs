//! What the gates of a run had to say.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Finding;

/// One gate's word on a tree that it did not stop.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct GateReport {
    /// The gate.
    pub gate: Gate,
    /// In a word.
    pub status: GateStatus,
    /// Why, where that needs saying.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub note: String,
    /// What a person should look at.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

/// The gates.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Gate {
    /// No credential is added.
    Secrets,
    /// Each changed file has a reason.
    Scope,
    /// No test is weakened.
    Tamper,
    /// Each test that passed still does.
    Tests,
    /// Repeated runs agree.
    Stability,
    /// A risky change has a person's approval.
    Tier,
    /// Shortcuts are on record.
    Debt,
    /// A scanner finds nothing critical.
    Scanner,
    /// The project check and the tasks' verify commands pass together.
    Checks,
    /// New personal data has a retention policy.
    Retention,
    /// Changed dependencies pass their audit.
    Audit,
    /// Rework leaves alone what triage rejected.
    Rework,
    /// A reviewer has nothing against it.
    Review,
}

/// How a gate that did not fail ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum GateStatus {
    /// It found nothing wrong.
    Passed,
    /// It found something for a person to review, which stops nothing.
    Reported,
    /// It found something, and a person let it through.
    Approved,
    /// It is not configured, or does not apply.
    NotRun,
    /// It was asked for, and had nothing to judge by.
    Unverifiable,
}

impl GateReport {
    /// The report of a gate that ran: passed, or reported if it has findings.
    pub fn of(gate: Gate, findings: Vec<Finding>) -> Self {
        let status = if findings.is_empty() { GateStatus::Passed } else { GateStatus::Reported };
        Self { gate, status, note: String::new(), findings }
    }

    /// A report with a reason and no findings.
    pub fn because(gate: Gate, status: GateStatus, note: impl Into<String>) -> Self {
        Self { gate, status, note: note.into(), findings: Vec::new() }
    }
}

impl fmt::Display for GateReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.gate, self.status)?;
        if self.note.is_empty() { Ok(()) } else { write!(f, " ({})", self.note) }
    }
}

impl fmt::Display for Gate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Secrets => "secrets",
            Self::Scope => "scope",
            Self::Tamper => "tamper",
            Self::Tests => "tests",
            Self::Stability => "stability",
            Self::Tier => "tier",
            Self::Debt => "debt",
            Self::Scanner => "scanner",
            Self::Checks => "checks",
            Self::Retention => "retention",
            Self::Audit => "audit",
            Self::Rework => "rework",
            Self::Review => "review",
        })
    }
}

impl fmt::Display for GateStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Passed => "passed",
            Self::Reported => "reported",
            Self::Approved => "approved",
            Self::NotRun => "not run",
            Self::Unverifiable => "unverifiable",
        })
    }
}
