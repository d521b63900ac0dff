//! A guided workflow, as its file has it.

mod catalog;
mod faults;

use std::fmt;

use forge_core::{ModelTier, Script};
use serde::{Deserialize, Serialize};

pub use self::catalog::{Catalog, Listed};

/// An option's `next` that ends the workflow as complete, and one that ends it early.
pub(crate) const FINISH: &str = "finish";
pub(crate) const STOP: &str = "stop";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Workflow {
    #[serde(default = "first_version")]
    pub schema_version: u32,
    pub name: String,
    pub description: String,
    /// Phrases by which a request is matched to it, and words that make the match likelier.
    #[serde(default)]
    pub triggers: Vec<String>,
    #[serde(default)]
    pub context: Vec<String>,
    pub follow_up: Option<String>,
    #[serde(rename = "step")]
    pub steps: Vec<Step>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Step {
    pub id: String,
    pub title: String,
    pub instructions: String,
    pub tools: Vec<Category>,
    #[serde(default)]
    pub tier: ModelTier,
    #[serde(default)]
    pub reviewer: bool,
    #[serde(default)]
    pub write_lock: bool,
    pub check: Option<Check>,
    pub question: Option<Question>,
}

/// A sort of tool.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Category {
    Read,
    Write,
    Shell,
    Web,
    Agent,
    Forge,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Check {
    Run(Script),
    Builtin(Builtin),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Builtin {
    /// A proposal puts the command in its place, if there is one.
    Project,
    Plans,
    Secrets,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Question {
    pub text: String,
    pub options: Vec<Choice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Choice {
    pub label: String,
    /// A step's id, [`FINISH`] or [`STOP`]. The default is the step after.
    pub next: Option<String>,
}

impl Question {
    /// Only an option's number or its whole label is an answer.
    pub(crate) fn choice(&self, answer: &str) -> Option<&Choice> {
        let answer = answer.trim().to_lowercase();
        let named = self.options.iter().find(|it| it.label.trim().to_lowercase() == answer);
        named.or_else(|| self.options.get(answer.parse::<usize>().ok()?.checked_sub(1)?))
    }
}

impl fmt::Display for Question {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)?;
        (1..).zip(&self.options).try_for_each(|(number, it)| write!(f, "\n{number}. {}", it.label))
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Run(script) => f.write_str(&forge_core::markdown::code(script.as_str())),
            Self::Builtin(Builtin::Project) => f.write_str("the project check"),
            Self::Builtin(Builtin::Plans) => f.write_str("the check of the plans"),
            Self::Builtin(Builtin::Secrets) => f.write_str("the secrets gate"),
        }
    }
}

fn first_version() -> u32 {
    1
}
