//! The answers of the agents that work on plans. The doc comments on their fields are what the
//! agents read in the schemas.

use std::fmt;

use forge_core::doubt::Doubt;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The tasks for a goal.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "plan")]
pub(crate) struct Planned {
    /// How much the goal leaves open: 1 if nothing, and 5 if it could mean quite different things.
    #[schemars(range(min = 1, max = 5))]
    pub ambiguity: f64,
    /// What is left open, and what you chose. Above an ambiguity of 3.5 there must be some.
    #[serde(default)]
    #[schemars(length(max = 20))]
    pub decisions: Vec<Doubt>,
    /// They are numbered from 1, in this order. There are none only if a decision has a reason code.
    #[schemars(length(max = 99))]
    pub tasks: Vec<PlannedTask>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct PlannedTask {
    /// One line, which becomes the commit's subject.
    #[schemars(regex(pattern = r"\S"))]
    pub name: String,
    /// All that an agent needs, which sees neither the goal nor the other tasks.
    #[schemars(regex(pattern = r"\S"))]
    pub action: String,
    /// Each file that it creates, edits or deletes, from the top of the repository.
    #[schemars(length(min = 1))]
    pub files: Vec<String>,
    /// The numbers of the tasks that must land first.
    #[serde(default)]
    pub dependencies: Vec<u32>,
    /// Existing files that its agent should read.
    #[serde(default)]
    pub context: Vec<String>,
    /// A shell command that fails until the task is done, and ends by itself.
    #[schemars(regex(pattern = r"\S"))]
    pub verify: String,
    /// When it is done, in a sentence.
    #[serde(default)]
    pub done: String,
}

/// Objections to the plans of a phase.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "critique")]
pub(crate) struct Critiqued {
    /// The gravest first. It may be empty.
    #[schemars(length(max = 50))]
    pub objections: Vec<Objected>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Objected {
    pub lens: Lens,
    /// The task that it is about, as in `3-05`, unless it is about them all.
    pub plan: Option<String>,
    /// What is wrong, and what to do instead.
    #[schemars(regex(pattern = r"\S"))]
    pub claim: String,
    /// What shows it.
    #[schemars(length(min = 1, max = 5))]
    pub evidence: Vec<Quote>,
}

/// A way of looking at plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Lens {
    /// They do more than the goal asks, or less.
    Scope,
    /// They cannot work as they are written.
    Feasibility,
    /// They open a hole.
    Security,
    /// Something simpler, or something that is there already, would do.
    CheaperAlternative,
    /// There is an input that no test exercises.
    UntestedInput,
    /// They leave a decision to the implementer.
    OpenDecision,
}

/// Words from a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Quote {
    /// A plan or any other file, from the top of the repository.
    pub file: String,
    /// Words that stand in it, exactly.
    #[schemars(regex(pattern = r"\S"))]
    pub quote: String,
    /// The line on which Forge found them.
    #[serde(default, skip_deserializing)]
    pub line: usize,
}

/// Commands for criteria in prose.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "checks")]
pub(crate) struct Suggested {
    /// One for each criterion that was given.
    pub checks: Vec<SuggestedCheck>,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct SuggestedCheck {
    /// The criterion, as in `3-05/C1`.
    pub id: String,
    /// A shell command that fails unless it holds, and ends by itself. Null if none can tell.
    pub command: Option<String>,
}

/// Two halves of a task.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "split")]
pub(crate) struct Halves {
    /// The half that runs first.
    pub first: Half,
    /// The half that builds on it.
    pub second: Half,
}

#[derive(Deserialize, JsonSchema)]
pub(crate) struct Half {
    /// One line.
    pub name: String,
    /// What to do.
    pub action: String,
    /// What it writes.
    #[serde(default)]
    pub files: Vec<String>,
    /// For the first half, a shell command that fails until it is done.
    pub verify: Option<String>,
}

impl fmt::Display for Lens {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Scope => "scope",
            Self::Feasibility => "feasibility",
            Self::Security => "security",
            Self::CheaperAlternative => "a cheaper alternative",
            Self::UntestedInput => "an untested input",
            Self::OpenDecision => "an open decision",
        })
    }
}
