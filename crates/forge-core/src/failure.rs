//! Why an attempt at a task did not land.

use std::fmt;

use serde::{Deserialize, Serialize};

/// A failed attempt: its kind, a sentence, and the output that shows it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong.
    pub kind: FailureKind,
    /// One sentence for a person.
    #[serde(default)]
    pub message: String,
    /// What the failing command printed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output: String,
}

/// The ways in which an attempt fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum FailureKind {
    /// The task's own verify failed.
    Verify,
    /// The project check failed.
    ProjectCheck,
    /// The change broke another task's verify.
    BrokeOtherTask,
    /// The agent changed nothing.
    NoChange,
    /// The agent ended with an error.
    Agent,
    /// The task did not fit in the model's context.
    ContextOverflow,
    /// The agent or a check ran out of time.
    Timeout,
    /// The task's agents have spent its budget of tokens or money.
    OverBudget,
    /// The change conflicts with work that landed first.
    MergeConflict,
    /// The repository's `pre-commit` hook refused the change.
    CommitHook,
    /// The worktree could not be set up with the change in it.
    Setup,
    /// The work is in a nested repository or a submodule, where a commit cannot hold it.
    NestedRepository,
    /// A check passed, but edited tracked files as it ran.
    CheckEditedTree,
    /// The change touches authentication, payment, cryptography or personal data.
    #[serde(rename = "tier3_change")]
    Tier3Change,
    /// The change holds a secret.
    Secret,
    /// A scanner reported a critical finding.
    CriticalFinding,
    /// It adds personal data that has no retention policy.
    Retention,
    /// The audit of its dependencies failed.
    Audit,
    /// It deletes, skips or weakens a test that it was not asked to.
    Tampering,
    /// It changes files outside its plan, and gives no reason.
    Scope,
    /// Repeated runs of the tests do not agree.
    Unstable,
    /// A person sent it back.
    Rejected,
    /// Rework did not meet a review's findings.
    Review,
}

impl FailureKind {
    /// Whether it stops the whole run, and not only its task.
    pub fn stops_the_run(self) -> bool {
        matches!(self, Self::Secret | Self::CriticalFinding | Self::Retention | Self::Audit)
    }
}

impl Failure {
    /// A failure with no output.
    pub fn new(kind: FailureKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), output: String::new() }
    }

    /// Adds the output that shows the failure.
    pub fn with_output(self, output: impl Into<String>) -> Self {
        Self { output: output.into(), ..self }
    }

    /// The kind, the message and the output together.
    pub fn in_full(&self) -> String {
        format!("{self}\n{}", self.output).trim_end().to_owned()
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.kind, self.message)
    }
}

impl fmt::Display for FailureKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Verify => "verify failed",
            Self::ProjectCheck => "project check failed",
            Self::BrokeOtherTask => "broke another task",
            Self::NoChange => "no change",
            Self::Agent => "agent error",
            Self::ContextOverflow => "context overflow",
            Self::Timeout => "timeout",
            Self::OverBudget => "over budget",
            Self::MergeConflict => "merge conflict",
            Self::CommitHook => "commit hook failed",
            Self::Setup => "setup failed",
            Self::NestedRepository => "nested repository",
            Self::CheckEditedTree => "check edited the tree",
            Self::Tier3Change => "Tier 3 change",
            Self::Secret => "secret",
            Self::CriticalFinding => "critical finding",
            Self::Retention => "missing retention policy",
            Self::Audit => "failed dependency audit",
            Self::Tampering => "weakened tests",
            Self::Scope => "out of scope",
            Self::Unstable => "unstable tests",
            Self::Rejected => "rejected",
            Self::Review => "stopped in review",
        })
    }
}
