//! The tasks that are under way.

use std::fmt;

use forge_core::TaskId;
use forge_exec::Activity;
use forge_journal::{PhaseState, Stage};
use jiff::Timestamp;
use serde::Serialize;

#[derive(Serialize)]
pub(super) struct Running<'a> {
    pub id: &'a TaskId,
    pub name: &'a str,
    pub attempt: u32,
    pub stage: Step,
    /// Unknown for a tree that an earlier run left waiting.
    pub elapsed_ms: Option<u64>,
    pub tokens: Option<u64>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Step {
    Agent,
    Splitting,
    Queued,
    Checking,
    Review,
    Landing,
}

pub(super) fn running<'a>(
    state: &'a PhaseState,
    activity: &Activity,
    now: Timestamp,
) -> Vec<Running<'a>> {
    let tasks = state.tasks.iter().filter_map(|(id, task)| {
        let stage = match &task.stage {
            _ if task.splitting.is_some() => Step::Splitting,
            Stage::Working => Step::Agent,
            Stage::Queued if activity.checking.contains(id) => Step::Checking,
            Stage::Queued => Step::Queued,
            Stage::Reviewing => Step::Review,
            Stage::Landing { .. } => Step::Landing,
            _ => return None,
        };
        let elapsed = state.timeline.attempts.get(id).map(|start| now.duration_since(*start));
        let usage = activity.agents.get(id).or(task.attempts.last().map(|last| &last.usage));
        Some(Running {
            id,
            name: &task.info.name,
            attempt: task.attempt_number(),
            stage,
            elapsed_ms: elapsed.and_then(|time| time.as_millis().try_into().ok()),
            tokens: usage.and_then(|usage| usage.tokens()),
        })
    });
    tasks.collect()
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Agent => "agent",
            Self::Splitting => "splitting",
            Self::Queued => "queued",
            Self::Checking => "checking",
            Self::Review => "review",
            Self::Landing => "landing",
        })
    }
}
