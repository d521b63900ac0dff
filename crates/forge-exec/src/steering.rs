//! A person's guidance for the agents that start from now on.

use forge_core::{Diagnostic, PhaseId, TaskId};
use forge_journal::{Guidance, RunStatus, Scope, SteeringQueue, TaskStatus};
use serde::Serialize;

use crate::{Project, Result};

/// The guidance that was listed, added or cancelled.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Steering {
    /// Each piece of it.
    pub items: Vec<InForce>,
    /// Lines of the queue that cannot be used, and guidance that comes too late.
    pub warnings: Vec<Diagnostic>,
}

/// One piece of guidance, and how far it has come.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct InForce {
    /// The guidance.
    #[serde(flatten)]
    pub guidance: Guidance,
    /// The phase that it is for, or that has taken it.
    pub phase: Option<PhaseId>,
    /// The tasks whose agents were given it.
    pub applied_to: Vec<TaskId>,
}

impl Project {
    /// Queues guidance for a task, for a phase, or with neither for all. A run may be active.
    /// Secrets in it are masked.
    pub fn steer(
        &self,
        text: &str,
        phase: Option<&PhaseId>,
        task: Option<&TaskId>,
    ) -> Result<Steering> {
        let text = self.redactor().redact(text).into_owned();
        let id = SteeringQueue::add(&self.steering_root(), &text, phase, task)?;
        let mut steering = self.steering(None, None);
        steering.items.retain(|item| item.guidance.id == id);
        steering.warnings.extend(self.lateness(phase, task));
        Ok(steering)
    }

    /// The guidance in force, or just that for a phase or a task: the queue's, and that which a run
    /// has brought along from another clone.
    pub fn steering(&self, phase: Option<&PhaseId>, task: Option<&TaskId>) -> Steering {
        let queue = SteeringQueue::read(&self.steering_root()).redacted(&self.redactor());
        let heard = || {
            self.ledger
                .phases()
                .flat_map(|state| state.steering.iter().map(move |steer| (state, steer)))
        };
        let brought = heard().filter(|(state, steer)| {
            !state.is_finished() && !steer.cancelled && !queue.is_cancelled(&steer.guidance.id)
        });
        let brought = brought.map(|(state, steer)| {
            (&steer.guidance, Some(&state.id).filter(|_| steer.guidance.scope != Scope::Global))
        });
        let mut items: Vec<InForce> = Vec::new();
        for (guidance, named) in queue.standing().chain(brought) {
            if items.iter().all(|item| item.guidance.id != guidance.id) {
                let uses = || heard().filter(|(_, steer)| steer.guidance == *guidance);
                let applied_to = uses().flat_map(|(_, steer)| steer.applied_to.clone()).collect();
                let taker = uses().map(|(state, _)| &state.id).next();
                let phase = named.or(taker.filter(|_| guidance.scope != Scope::Global)).cloned();
                items.push(InForce { guidance: guidance.clone(), phase, applied_to });
            }
        }
        items.retain(|item| {
            (phase.is_none() || item.phase.as_ref() == phase)
                && (task.is_none() || item.guidance.task.as_ref() == task)
        });
        let strays = queue.strays(&self.catalog);
        Steering { items, warnings: [queue.faults, strays].concat() }
    }

    /// Cancels what [`steering`](Self::steering) lists: the piece with this `id`, or else all of it.
    pub fn cancel_steering(
        &self,
        id: Option<&str>,
        phase: Option<&PhaseId>,
        task: Option<&TaskId>,
    ) -> Result<Steering> {
        let mut steering = self.steering(phase, task);
        steering.items.retain(|item| id.is_none_or(|id| item.guidance.id == id));
        if let Some(id) = id.filter(|_| steering.items.is_empty()) {
            let fault = Diagnostic::error(format!("no guidance with the id {id} is in force"));
            return Err(fault.hint("`forge steer` lists the ids").into());
        }
        for item in &steering.items {
            SteeringQueue::cancel(&self.steering_root(), &item.guidance.id)?;
        }
        Ok(steering)
    }

    /// A warning, where guidance comes after the agent that it is for.
    fn lateness(&self, phase: Option<&PhaseId>, task: Option<&TaskId>) -> Option<Diagnostic> {
        let status = self.status(Some(task.map(TaskId::phase).or(phase)?)).ok()?;
        let Some(id) = task else {
            let is_over = status.status == RunStatus::Completed;
            return is_over.then(|| {
                Diagnostic::warning(format!("phase {} is complete", status.phase))
                    .hint("the guidance applies if one of its tasks is done again")
            });
        };
        let (message, hint) = match status.tasks.iter().find(|view| view.id == *id)?.status {
            TaskStatus::Running => (
                format!("{id} is under way, and gets this only if it needs another attempt"),
                "`forge pause` and then `forge run` start its agent again".to_owned(),
            ),
            ended @ (TaskStatus::Landed | TaskStatus::Unchanged | TaskStatus::Pruned) => (
                format!("{id} has ended ({ended})"),
                format!("`forge run --redo {id}` does it again, with the guidance"),
            ),
            _ => return None,
        };
        Some(Diagnostic::warning(message).hint(hint))
    }
}
