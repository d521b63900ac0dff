//! Guidance that a person gives to the agents of a run.

mod queue;

use std::fmt;

use forge_core::TaskId;
use forge_core::text::list;
use serde::{Deserialize, Serialize};

pub use queue::SteeringQueue;

/// An instruction for every later prompt in its scope.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Guidance {
    /// Its name in the queue.
    #[serde(rename = "steering_id")]
    pub id: String,
    /// Its text.
    pub instruction: String,
    /// How far it reaches.
    pub scope: Scope,
    /// The task that it is for. With that scope and no task, it is for the next to start.
    pub task: Option<TaskId>,
}

/// How far guidance reaches.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Scope {
    /// Every task of every phase.
    Global,
    /// Every task of one phase.
    CurrentPhase,
    /// One task, with its retries and its halves.
    CurrentTask,
}

impl Guidance {
    /// Guidance that is not in a queue.
    pub fn new(id: String, instruction: String, scope: Scope, task: Option<TaskId>) -> Self {
        Self { id, instruction, scope, task }
    }

    /// Whom it is for, in words.
    pub fn reach(&self) -> String {
        match (self.scope, &self.task) {
            (Scope::Global, _) => "for every task".to_owned(),
            (Scope::CurrentPhase, _) => "for this phase".to_owned(),
            (Scope::CurrentTask, Some(task)) => format!("for {task}"),
            (Scope::CurrentTask, None) => "for the next task".to_owned(),
        }
    }
}

/// Guidance, and what became of it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Steer {
    /// The guidance as it was received.
    #[serde(flatten)]
    pub guidance: Guidance,
    /// The tasks whose prompts have held it.
    pub applied_to: Vec<TaskId>,
    /// Whether it was withdrawn.
    pub cancelled: bool,
}

impl Steer {
    pub(crate) fn new(guidance: Guidance) -> Self {
        Self { guidance, applied_to: Vec::new(), cancelled: false }
    }
}

impl fmt::Display for Steer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fate = match &self.applied_to[..] {
            [] => "not applied".to_owned(),
            tasks => format!("applied to {}", list(tasks)),
        };
        let Guidance { id, instruction, .. } = &self.guidance;
        let cancelled = if self.cancelled { ", cancelled" } else { "" };
        write!(f, "{id} ({}; {fate}{cancelled}): {instruction}", self.guidance.reach())
    }
}
