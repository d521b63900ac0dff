//! Which tasks may start, which may land, and when the wave gates are due.

use forge_core::{Decision, TaskId};
use forge_journal::{Event, Stage, Task, TaskEvent};

use super::{Coordinator, Halt};
use crate::order::{Job, Order, Terms};
use crate::{Schedule, Seat};

impl Coordinator {
    pub(super) fn start_tasks(&mut self) {
        let Some(branch) = &self.state.branch else { return };
        // No agent starts on a tip that is about to be replaced, or on a merge that is not checked.
        let is_settling = branch.at.as_ref() != Some(&branch.tip)
            || branch.is_floor_unchecked()
            || self.state.gate_failure.is_some();
        if is_settling || !self.may_start_agent() {
            return;
        }
        let last_wave = match self.policy.schedule {
            Schedule::Waves if self.gates_are_due() => return,
            Schedule::Waves => self.board.open_wave(),
            Schedule::Ready => None,
        };
        let stop_new = self.has_escalated() && !self.policy.keep_going;
        let ready = self
            .board
            .ready()
            .take_while(|id| !stop_new || self.started.contains(*id))
            .filter(|id| last_wave.is_none_or(|last| self.dag.wave_of(id) <= Some(last)))
            .filter(|id| !self.clashes_with_an_agent(id))
            .take(self.policy.jobs.saturating_sub(self.under_way()));
        for id in ready.cloned().collect::<Vec<_>>() {
            if !self.clashes_with_an_agent(&id) {
                self.start(&id);
            }
        }
    }

    /// Whether a wave has ended that the gates have not seen. After the last, delivery runs them.
    pub(super) fn gates_are_due(&self) -> bool {
        let (Some(branch), Some(open)) = (&self.state.branch, self.board.open_wave()) else {
            return false;
        };
        branch.is_floor_unchecked()
            || branch.ungated().any(|landing| self.dag.wave_of(&landing.task) < Some(open))
    }

    pub(super) fn has_escalated(&self) -> bool {
        self.busy().any(|task| matches!(task.stage, Stage::Escalated(_)))
    }

    pub(super) fn may_use_agents(&self) -> bool {
        self.policy.use_agents && self.halt < Halt::Agents
    }

    pub(super) fn may_start_agent(&self) -> bool {
        self.may_use_agents() && self.wakes_at().is_none()
    }

    pub(super) fn start_split(&mut self, id: &TaskId, decision: Decision) {
        let Some(order) = self.split_order(id, decision) else { return };
        let reason = order.decision.reason.clone();
        let worker = self.worker(Seat::Split);
        self.record(Event::Task(id.clone(), TaskEvent::SplitStarted { reason, worker }));
        self.record_steering(id, &order.terms);
        self.dispatch(Order::Split(order));
    }

    fn record_steering(&mut self, id: &TaskId, terms: &Terms) {
        for guidance in &terms.guidance {
            let (steering_id, instruction) = (guidance.id.clone(), guidance.instruction.clone());
            self.record(Event::Task(
                id.clone(),
                TaskEvent::SteeringApplied { steering_id, instruction },
            ));
        }
    }

    fn start(&mut self, id: &TaskId) {
        self.started.insert(id.clone());
        if let Some(decision) = self.split_before_start(id) {
            self.start_split(id, decision);
        } else if let Some(order) = self.attempt_order(id) {
            self.record(Event::Task(
                id.clone(),
                TaskEvent::AttemptStarted {
                    attempt: order.number,
                    base: order.base.clone(),
                    worker: self.worker(order.seat),
                },
            ));
            self.record_steering(id, &order.terms);
            self.dispatch(Order::Attempt(order));
        }
    }

    /// A person's fix waits for its dependencies, but not for its turn at a file.
    pub(super) fn may_land(&self, id: &TaskId) -> bool {
        match self.state.tasks.get(id) {
            Some(task) if task.fixed_by_person => task
                .info
                .dependencies
                .iter()
                .filter_map(|other| self.state.stage(other))
                .all(Stage::is_done),
            _ => self.facts().is_unblocked(id),
        }
    }

    /// A task holds its place among the jobs until it lands, so the next one builds on it.
    fn under_way(&self) -> usize {
        let is_under_way = |task: &&Task| match task.stage {
            Stage::Queued => self.may_land(&task.info.id),
            Stage::Reviewing => !self.jobs.contains(&Job::Agent(task.info.id.clone())),
            Stage::Landing { .. } => true,
            _ => false,
        };
        self.agents().count() + self.busy().filter(is_under_way).count()
    }

    /// It may be being split. After a rewind, a task behind it may already be at work on its files.
    fn clashes_with_an_agent(&self, id: &TaskId) -> bool {
        let mut working = self.agents().filter_map(|other| self.dag.node(other));
        self.dag.node(id).is_some_and(|node| {
            working.any(|other| other.id == *id || node.clashes_with(other).is_some())
        })
    }
}
