//! Which tasks may start, which may land, and when the wave gates are due.

use std::cmp::Reverse;
use std::collections::HashSet;

use forge_core::{Decision, Node, TaskId};
use forge_journal::{Event, Stage, TaskEvent};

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
            Schedule::Waves => self.open_wave(),
            Schedule::Ready => None,
        };
        let stop_new = self.has_escalated() && !self.policy.keep_going;
        let mut ready: Vec<TaskId> = self
            .nodes_at(&Stage::Pending)
            .filter(|node| {
                !self.jobs.contains(&Job::Agent(node.id.clone())) && self.is_unblocked(&node.id)
            })
            .filter(|node| last_wave.is_none_or(|last| self.dag.wave_of(&node.id) <= Some(last)))
            .filter(|node| !stop_new || self.started.contains(&node.id))
            .map(|node| node.id.clone())
            .collect();
        ready.sort_by_key(|id| (!self.started.contains(id), Reverse(self.dag.remaining_path(id))));
        let mut under_way = self.under_way();
        for id in ready {
            if under_way >= self.policy.jobs {
                break;
            }
            if !self.clashes_with_an_agent(&id) {
                self.start(&id);
                under_way += 1;
            }
        }
    }

    /// The waiting tree that the most work waits for in turn.
    pub(super) fn next_to_land(&self) -> Option<&TaskId> {
        let waiting =
            self.nodes_at(&Stage::Queued).map(|node| &node.id).filter(|id| self.may_land(id));
        waiting.min_by_key(|id| Reverse(self.dag.remaining_path(id)))
    }

    /// Whether a wave has ended that the gates have not seen. After the last, delivery runs them.
    pub(super) fn gates_are_due(&self) -> bool {
        let (Some(branch), Some(open)) = (&self.state.branch, self.open_wave()) else {
            return false;
        };
        branch.is_floor_unchecked()
            || branch
                .landings()
                .any(|landing| !landing.gated && self.dag.wave_of(&landing.task) < Some(open))
    }

    pub(super) fn has_escalated(&self) -> bool {
        self.state.tasks.values().any(|task| matches!(task.stage, Stage::Escalated(_)))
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

    pub(super) fn nodes_at<'a>(&'a self, stage: &'a Stage) -> impl Iterator<Item = &'a Node> {
        self.dag.nodes().iter().filter(move |node| self.state.stage(&node.id) == Some(stage))
    }

    /// Whether its dependencies have landed, and no unfinished task ahead of it owns one of its files.
    pub(super) fn is_unblocked(&self, id: &TaskId) -> bool {
        self.dag
            .waits_for(id)
            .all(|ahead| self.state.stage(&ahead.id).is_some_and(Stage::is_settled))
    }

    /// A person's fix waits for its dependencies, but not for its turn at a file.
    fn may_land(&self, id: &TaskId) -> bool {
        match self.state.tasks.get(id) {
            Some(task) if task.fixed_by_person => task
                .info
                .dependencies
                .iter()
                .filter_map(|other| self.state.stage(other))
                .all(Stage::is_done),
            _ => self.is_unblocked(id),
        }
    }

    /// A task holds its place among the jobs until it lands, so the next one builds on it.
    fn under_way(&self) -> usize {
        let is_under_way = |(id, task): &(&TaskId, &forge_journal::Task)| match task.stage {
            Stage::Queued => self.may_land(id),
            Stage::Reviewing => !self.jobs.contains(&Job::Agent((*id).clone())),
            Stage::Landing { .. } => true,
            _ => false,
        };
        self.agents().count() + self.state.tasks.iter().filter(is_under_way).count()
    }

    /// After a rewind, a task behind this one may already be at work on its files.
    fn clashes_with_an_agent(&self, id: &TaskId) -> bool {
        let mut working = self.agents().filter_map(|other| self.dag.node(other));
        self.dag
            .node(id)
            .is_some_and(|node| working.any(|other| node.clashes_with(other).is_some()))
    }

    /// The first wave with a task that can still land in this run.
    fn open_wave(&self) -> Option<usize> {
        let mut blocked: HashSet<&TaskId> = HashSet::new();
        let mut first: Option<usize> = None;
        for Node { id, .. } in self.dag.nodes() {
            let Some(stage) = self.state.stage(id).filter(|stage| !stage.is_settled()) else {
                continue;
            };
            if stage.needs_person()
                || self.dag.waits_for(id).any(|ahead| blocked.contains(&ahead.id))
            {
                blocked.insert(id);
            } else {
                first = first.into_iter().chain(self.dag.wave_of(id)).min();
            }
        }
        first
    }
}
