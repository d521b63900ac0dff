//! What the events of a review carry.

use std::fmt;

use forge_core::review::{Concern, Fate, Judgement, RedTest};
use forge_core::{Criterion, Evidence, ObjectId};
use serde::{Deserialize, Serialize};

/// A change that has passed its checks, and is put before a reviewer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Subject {
    /// The tip that it was checked on.
    pub parent: ObjectId,
    /// The commit that was checked, which is `parent` if it changes nothing.
    pub commit: ObjectId,
    /// Why it is reviewed.
    pub why: String,
    /// The criteria that no command checks.
    pub criteria: Vec<Criterion>,
    /// What was checked.
    pub evidence: Evidence,
}

impl Subject {
    /// The change that `commit` makes.
    pub fn new(
        parent: ObjectId,
        commit: ObjectId,
        why: String,
        criteria: Vec<Criterion>,
        evidence: Evidence,
    ) -> Self {
        Self { parent, commit, why, criteria, evidence }
    }
}

/// The agents of a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Judge {
    /// It judges the criteria, and finds faults.
    Review,
    /// It accepts, rejects or defers each finding.
    Triage,
    /// It writes a failing test for each accepted one.
    Reproduce,
    /// It parks or escalates those that outlast the rounds.
    Ruling,
}

/// What came of asking a [`Judge`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Advice {
    /// It reviewed the change.
    Reviewed {
        /// Its word on each criterion.
        criteria: Vec<Judgement>,
        /// All that it found. A finding of an earlier round has its id and its fate.
        findings: Vec<Concern>,
    },
    /// It said what is to become of findings.
    Sorted {
        /// One for each.
        verdicts: Vec<Disposal>,
    },
    /// It wrote tests, which have yet to run.
    Tests {
        /// Those tests.
        trials: Vec<Trial>,
        /// The findings for which it has none.
        verdicts: Vec<Disposal>,
    },
    /// Its answer cannot be used.
    Malformed {
        /// What is wrong with it.
        errors: String,
    },
    /// It was stopped through no fault of its own.
    CutOff {
        /// Why.
        reason: String,
    },
}

/// What is to become of one finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Disposal {
    /// Its id.
    pub finding: String,
    /// Its fate.
    pub fate: Fate,
    /// Why.
    pub reason: String,
}

/// A test for one finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Trial {
    /// The finding's id.
    pub finding: String,
    /// The test.
    pub test: RedTest,
}

/// How a review ended, other than by the circuit breaker.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "ending", rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReviewEnding {
    /// No finding is left to act on.
    Passed,
    /// An agent twice gave no answer that could be used, so only a person can let the change land.
    Unanswered {
        /// Which, and what was wrong.
        errors: String,
    },
    /// Review has been turned off since it started.
    Dropped,
}

/// Why rework stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Stoppage {
    /// A round changed nothing.
    NoChange,
    /// A blocking or important finding stood for two rounds running.
    SameFinding,
    /// Two rounds running failed their checks in the same way.
    SameError,
    /// The task's budget is spent.
    Budget,
    /// The last round failed its checks.
    Rounds,
    /// A finding that outlasted the rounds was escalated.
    Ruling,
}

impl fmt::Display for Judge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Review => "review",
            Self::Triage => "triage",
            Self::Reproduce => "reproduce",
            Self::Ruling => "ruling",
        })
    }
}
