//! What an agent was given for one piece of work, and what it used.

use std::str::FromStr;

use forge_redact::Redactor;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Artefact, Field, Flaw, Id};

/// One line of the log.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// When.
    pub ts: Timestamp,
    /// The task.
    pub task_id: Id,
    /// What has ended.
    pub boundary: Boundary,
    /// What was consulted and applied.
    pub engagement: Engagement,
    /// About how many tokens the consulted artefacts took.
    pub tokens_estimate: Option<u64>,
}

/// The piece of work that an [`Event`] sums up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Boundary {
    /// A whole task.
    #[default]
    Task,
    /// One step of it.
    PhaseStep,
    /// One call of a tool.
    ToolCall,
}

/// The artefacts that were consulted, each once, and those of them that were applied.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Engagement(Vec<(Artefact, Depth)>);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Depth {
    Consulted,
    Applied,
}

impl Event {
    /// An event of this second, with nothing consulted.
    pub fn new(task_id: Id, boundary: Boundary) -> Self {
        let now = Timestamp::now();
        let ts = Timestamp::from_second(now.as_second()).unwrap_or(now);
        Self { ts, task_id, boundary, engagement: Engagement::default(), tokens_estimate: None }
    }

    pub(crate) fn screen(&self, redactor: &Redactor) -> Result<(), Flaw> {
        self.task_id.screen(redactor).map_err(|why| Flaw::Id(Field::TaskId, why))?;
        self.engagement.consulted().try_for_each(|artefact| screen(artefact, redactor))
    }
}

pub(crate) fn screen(artefact: &Artefact, redactor: &Redactor) -> Result<(), Flaw> {
    artefact.id.screen(redactor).map_err(|why| Flaw::Id(Field::Artefact(artefact.kind), why))
}

impl Engagement {
    /// Notes that an artefact was in front of the agent.
    pub fn consult(&mut self, artefact: Artefact) {
        self.note(artefact, Depth::Consulted);
    }

    /// Notes that it shaped the work, and so was consulted too.
    pub fn apply(&mut self, artefact: Artefact) {
        self.note(artefact, Depth::Applied);
    }

    /// Adds all that `other` has.
    pub fn merge(&mut self, other: Self) {
        other.0.into_iter().for_each(|(artefact, depth)| self.note(artefact, depth));
    }

    /// In order.
    pub fn consulted(&self) -> impl Iterator<Item = &Artefact> {
        self.0.iter().map(|(artefact, _)| artefact)
    }

    /// In order.
    pub fn applied(&self) -> impl Iterator<Item = &Artefact> {
        self.0.iter().filter(|(_, depth)| *depth == Depth::Applied).map(|(artefact, _)| artefact)
    }

    pub(crate) fn all(&self) -> &[(Artefact, Depth)] {
        &self.0
    }

    pub(crate) fn note(&mut self, artefact: Artefact, depth: Depth) {
        match self.0.binary_search_by(|(known, _)| known.cmp(&artefact)) {
            Ok(at) => self.0[at].1 = self.0[at].1.max(depth),
            Err(at) => self.0.insert(at, (artefact, depth)),
        }
    }
}

impl FromStr for Boundary {
    type Err = Flaw;

    fn from_str(text: &str) -> Result<Self, Flaw> {
        match text {
            "task" => Ok(Self::Task),
            "phase-step" => Ok(Self::PhaseStep),
            "tool-call" => Ok(Self::ToolCall),
            _ => Err(Flaw::Boundary),
        }
    }
}
