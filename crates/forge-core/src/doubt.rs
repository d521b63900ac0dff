//! What an unsure agent does instead of asking, and when a run must stop for it.
//!
//! ```
//! use forge_core::doubt::{Doubt, Ground, Mode};
//!
//! let mut doubt = Doubt::new("Which port?");
//! doubt.default = Some("8080".into());
//! assert!(!doubt.clone().decide("3-05", Mode::Autonomous).waits());
//!
//! doubt.reason_codes = vec![Ground::ExternalAuthorityRequired];
//! assert!(doubt.decide("3-05", Mode::Autonomous).waits());
//! ```

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::sha256;

/// Something that an agent is unsure of.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Doubt {
    /// The question, in a sentence.
    #[cfg_attr(feature = "schema", schemars(regex(pattern = r"\S")))]
    pub question: String,
    /// The reversible choice that is made if nobody is asked.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub default: Option<String>,
    /// Why only a person may decide. With none, the default stands and work goes on.
    #[serde(default)]
    pub reason_codes: Vec<Ground>,
    /// Who wants it asked.
    #[serde(default)]
    pub source: Source,
}

/// The only grounds on which a decision blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Ground {
    /// It takes a real fact about the business, which cannot be made up.
    RealBusinessFactRequired,
    /// It takes a credential or personal data.
    SensitiveValueRequired,
    /// It takes the leave of someone outside the run.
    ExternalAuthorityRequired,
    /// It cannot be undone.
    IrreversibleDecisionRequired,
    /// It makes a legal, medical or financial claim.
    RegulatedClaimRequired,
    /// It destroys data or resources.
    DestructiveActionRequired,
}

/// Who wants a question asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Source {
    /// The user's own request leaves it open.
    UserRequirement,
    /// It has a reason code.
    ForgeloopBlockingDecision,
    /// Another workflow, such as a skill, demands an approval.
    ExternalWorkflowPolicy,
    /// The agent would like to know.
    #[default]
    ModelPreference,
}

/// Whether a person is there to be asked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mode {
    /// Nobody is.
    #[default]
    Autonomous,
    /// Somebody has said that they are.
    Interactive,
}

/// A doubt, with what follows from it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Decided {
    /// `D-` and a hash of the question and of what it was asked for.
    pub id: String,
    /// The doubt. One that blocks has one of the two sources that may stop a run.
    #[serde(flatten)]
    pub doubt: Doubt,
    /// Whether it has a ground.
    pub classification: Classification,
    /// What happens.
    pub outcome: Outcome,
    /// How another workflow's demand conflicts with an autonomous run.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub conflict_codes: Vec<Conflict>,
    /// What a person said.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
}

/// Whether a doubt has a ground for stopping work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum Classification {
    /// It has.
    Blocking,
    /// It has none.
    NonBlocking,
}

/// What a doubt leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Outcome {
    /// Work waits for an answer.
    Question,
    /// The default stands, and work goes on.
    Assumption,
    /// The same, though another workflow wanted an approval.
    WorkflowConflict,
    /// Work waits for the approval that another workflow wants.
    InteractiveApproval,
}

/// The ways in which another workflow's demand conflicts with an autonomous run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub enum Conflict {
    /// It wants an approval that the run does not.
    #[serde(rename = "E_EXTERNAL_WORKFLOW_APPROVAL_CONFLICT")]
    Approval,
    /// It would stop work over a choice that does not block.
    #[serde(rename = "E_EXTERNAL_WORKFLOW_BLOCKS_NON_BLOCKING")]
    BlocksNonBlocking,
    /// It needs a person where there is none.
    #[serde(rename = "E_EXTERNAL_WORKFLOW_REQUIRES_USER_GATE")]
    RequiresUserGate,
}

impl Doubt {
    /// A question of the agent's own, with no default and no ground.
    pub fn new(question: impl Into<String>) -> Self {
        Self {
            question: question.into(),
            default: None,
            reason_codes: Vec::new(),
            source: Source::default(),
        }
    }

    /// Only a ground blocks, whoever raises it. `subject` is the task or the phase, so that the same
    /// question about it always has the same id.
    pub fn decide(mut self, subject: &str, mode: Mode) -> Decided {
        let blocks = !self.reason_codes.is_empty();
        self.source = match self.source {
            Source::ExternalWorkflowPolicy | Source::ModelPreference if blocks => {
                Source::ForgeloopBlockingDecision
            }
            Source::ForgeloopBlockingDecision if !blocks => Source::ModelPreference,
            source => source,
        };
        let outcome = match (self.source, mode) {
            _ if blocks => Outcome::Question,
            (Source::ExternalWorkflowPolicy, Mode::Autonomous) => Outcome::WorkflowConflict,
            (Source::ExternalWorkflowPolicy, Mode::Interactive) => Outcome::InteractiveApproval,
            _ => Outcome::Assumption,
        };
        let conflicts =
            [Conflict::Approval, Conflict::BlocksNonBlocking, Conflict::RequiresUserGate];
        let words: String =
            self.question.to_lowercase().chars().filter(|c| c.is_alphanumeric()).collect();
        Decided {
            id: format!("D-{}", &sha256(format!("{subject}\0{words}"))[..6]),
            doubt: self,
            classification: if blocks {
                Classification::Blocking
            } else {
                Classification::NonBlocking
            },
            outcome,
            conflict_codes: if outcome == Outcome::WorkflowConflict {
                conflicts.into()
            } else {
                Vec::new()
            },
            answer: None,
        }
    }
}

impl Decided {
    /// Whether work waits for an answer to it.
    pub fn waits(&self) -> bool {
        self.answer.is_none()
            && matches!(self.outcome, Outcome::Question | Outcome::InteractiveApproval)
    }

    /// How to answer it.
    pub fn advice(&self) -> String {
        format!("`forge answer {} TEXT` answers: {}", self.id, self.doubt.question)
    }
}

impl fmt::Display for Decided {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Doubt { question, default, reason_codes, .. } = &self.doubt;
        write!(f, "{question} ")?;
        match &self.answer {
            Some(answer) => write!(f, "Answered: {answer}"),
            None if self.waits() && reason_codes.is_empty() => {
                write!(f, "Open, as {}.", spelled(&self.outcome))
            }
            None if self.waits() => write!(f, "Open, as {}.", spelled(reason_codes)),
            None => {
                write!(f, "Assumed: {}", default.as_deref().unwrap_or("(no default was given)"))
            }
        }?;
        if self.conflict_codes.is_empty() {
            return Ok(());
        }
        write!(f, " ({}: {})", spelled(&self.outcome), spelled(&self.conflict_codes))
    }
}

/// A code, or a list of them, as JSON has it.
fn spelled(codes: &impl Serialize) -> String {
    serde_json::to_string(codes).unwrap_or_default().replace(['"', '[', ']'], "").replace(',', ", ")
}
