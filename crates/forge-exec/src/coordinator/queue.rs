//! The landing queue. Each tree is checked on top of those ahead of it, without waiting for them.
//!
//! A verdict counts only once its task is first and the tip is the commit that it was checked on.
//! Until then it is not journaled, so a killed run loses checks and nothing else.

use std::collections::VecDeque;

use forge_core::{Check, ObjectId, TaskId};
use forge_journal::{Event, Hold, Stage, Subject, TaskEvent};
use forge_repair::signature;

use super::{Coordinator, Halt, Output};
use crate::order::{Answer, Job, Order};

#[derive(Default)]
pub(super) struct Queue(VecDeque<Place>);

struct Place {
    task: TaskId,
    /// What its tree was put on.
    parent: ObjectId,
    /// The tip that it would leave, once that is known.
    top: Option<ObjectId>,
    /// The project check that its own was held against.
    last_check: Option<Check>,
    verdict: Option<Answer>,
}

impl Queue {
    pub(super) fn stacked(&mut self, id: &TaskId, top: ObjectId) {
        self.place(id).into_iter().for_each(|place| place.top = Some(top.clone()));
    }

    /// The answer of a check that has lost its place is dropped.
    pub(super) fn answered(&mut self, id: &TaskId, answer: Answer) {
        let Some(place) = self.place(id) else { return };
        place.top = Some(match answer.events.first() {
            Some(Event::Task(_, TaskEvent::LandingStarted { commit, .. })) => commit.clone(),
            _ => place.parent.clone(),
        });
        place.verdict = Some(answer);
    }

    fn place(&mut self, id: &TaskId) -> Option<&mut Place> {
        self.0.iter_mut().find(|place| place.task == *id)
    }

    fn holds(&self, id: &TaskId) -> bool {
        self.0.iter().any(|place| place.task == *id)
    }
}

impl Coordinator {
    /// Records the first task's verdict if it counts now, and says whether anything changed.
    pub(super) fn settle_first(&mut self) -> bool {
        self.trim_queue();
        let is_free = !self.jobs.contains(&Job::Branch)
            && self.state.pending_move().is_none()
            && !self.gates_are_due();
        let first = self.queue.0.pop_front_if(|place| is_free && place.verdict.is_some());
        let Some(Place { task, last_check, verdict: Some(answer), .. }) = first else {
            return false;
        };
        // Otherwise it is judged again, on the output that it has already.
        if !brings_back_a_failure(&answer, last_check.as_ref(), self.last_check().as_ref()) {
            self.accept(&Job::Check(task), answer);
        }
        true
    }

    /// Starts as many checks as there is room for. Each needs the commit of the one before it.
    pub(super) fn extend_queue(&mut self) {
        let top = self.queue.0.back().map_or_else(|| self.next_tip(), |last| last.top.clone());
        let Some(parent) = top.filter(|_| self.may_check() && self.has_room_to_check()) else {
            return;
        };
        let may_join = |id: &&TaskId| {
            self.may_queue(id) && !self.queue.holds(id) && !self.jobs.contains(&Job::Check((*id).clone()))
                // A verify that it must keep passing counts only once its own task has landed.
                && self.obligations(id).all(|owed| !self.is_about_to_land(&owed.task))
        };
        let next =
            self.board.busy.iter().filter(may_join).min_by_key(|id| self.board.rank(id, &self.dag));
        let Some(order) = next.and_then(|id| self.check_order(id, &parent)) else { return };
        let (task, last_check) = (order.plan.id.clone(), order.last_check.clone());
        self.record(Event::Task(task.clone(), TaskEvent::CheckStarted { parent: parent.clone() }));
        self.queue.0.push_back(Place { task, parent, top: None, last_check, verdict: None });
        self.dispatch(Order::Check(Box::new(order)));
    }

    /// Whether `verify_jobs` allows one more order that runs the project's commands.
    pub(super) fn has_room_to_check(&self) -> bool {
        let checks = self.jobs.iter().filter(|job| matches!(job, Job::Check(_))).count();
        checks + usize::from(self.branch_is_checking) < self.policy.verify_jobs
    }

    /// Drops each place that no longer follows from those ahead of it, and stops its check.
    pub(super) fn trim_queue(&mut self) {
        let mut expected = self.next_tip().filter(|_| self.may_check());
        for place in std::mem::take(&mut self.queue.0) {
            if expected.as_ref() == Some(&place.parent) && self.may_queue(&place.task) {
                expected.clone_from(&place.top);
                self.queue.0.push_back(place);
            } else if place.verdict.is_none() {
                self.outputs.push(Output::Recall(Job::Check(place.task)));
            }
        }
    }

    fn may_check(&self) -> bool {
        self.halt < Halt::Landings && self.state.gate_failure.is_none()
    }

    fn may_queue(&self, id: &TaskId) -> bool {
        self.state.stage(id) == Some(&Stage::Queued) && self.may_land(id)
    }

    fn is_about_to_land(&self, id: &TaskId) -> bool {
        self.queue.holds(id) || matches!(self.state.stage(id), Some(Stage::Landing { .. }))
    }

    /// The tip once any move that is under way has been made.
    fn next_tip(&self) -> Option<ObjectId> {
        let moving = self.state.pending_move().map(|pending| pending.to);
        moving.or_else(|| Some(self.state.branch.as_ref()?.tip.clone()))
    }
}

/// Whether a check passed only because of a known failure that a task ahead of it has since fixed.
fn brings_back_a_failure(answer: &Answer, then: Option<&Check>, now: Option<&Check>) -> bool {
    use TaskEvent::{ApprovalRequested, LandingStarted, ReviewRequested, Unchanged};
    let Some(now) = now.filter(|now| Some(*now) != then) else { return false };
    let Some(Event::Task(
        _,
        LandingStarted { evidence, .. }
        | Unchanged { evidence }
        | ApprovalRequested(Hold { evidence, .. })
        | ReviewRequested(Subject { evidence, .. }),
    )) = answer.events.first()
    else {
        return false;
    };
    evidence.checks.iter().filter_map(|check| check.known_failures.as_ref()).any(|failures| {
        let known = now.known_failures.as_ref();
        known.is_none_or(|known| !signature::new_failures(known, failures).is_empty())
    })
}
