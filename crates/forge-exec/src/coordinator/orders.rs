//! Gathers from the state what each kind of order needs.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use forge_core::doubt::Decided;
use forge_core::{Check, CheckOrigin, Decision, ObjectId, TaskId};
use forge_journal::{
    Adoption, Candidate, Done, Judge, Landing, Obligation, Review, Stage, Subject, Task,
};

use super::Coordinator;
use crate::Seat;
use crate::order::{
    AttemptOrder, CheckOrder, ConsultOrder, DeliveryOrder, Duty, GatesOrder, Point, Rerun, Rework,
    SplitOrder, Summarized, Terms, TrialOrder,
};

impl Coordinator {
    pub(super) fn attempt_order(&self, id: &TaskId) -> Option<AttemptOrder> {
        let task = self.state.tasks.get(id)?;
        // Whoever builds on a split task needs to hear of both its halves.
        let dependencies = task.info.dependencies.iter().flat_map(|other| {
            let whole = self.catalog.plan(other).and_then(|plan| plan.decomposed_from.as_ref());
            let halves =
                whole.and_then(|whole| Some(self.catalog.phase(whole.phase())?.halves(whole)));
            halves.map_or_else(|| vec![other], |halves| halves.filter(|half| *half != id).collect())
        });
        let subject = task.review.subject.as_ref().filter(|_| task.review.is_reworking);
        let rework = subject.map(|Subject { parent, commit, .. }| {
            let latest =
                task.unfinished.iter().chain(&task.candidate).find(|it| it.base == *parent);
            let from =
                latest.cloned().unwrap_or_else(|| Candidate::new(parent.clone(), commit.clone()));
            let mut from = from;
            from.scope = task.candidate.as_ref().map(|it| it.scope.clone()).unwrap_or_default();
            Box::new(Rework { review: task.review.clone(), from })
        });
        let seat = match () {
            () if rework.is_some() => Seat::Rework,
            () if task.retries > 0 || task.failure.is_some() => Seat::Retry,
            () => Seat::Implement,
        };
        let is_standing =
            |it: &&Decided| it.answer.is_some() || rework.is_some() || task.unfinished.is_some();
        Some(AttemptOrder {
            seat,
            decisions: self
                .state
                .decisions
                .iter()
                .chain(task.decisions.iter().filter(is_standing))
                .cloned()
                .collect(),
            plan: Arc::clone(self.catalog.plan(id)?),
            number: task.attempt_number() + 1,
            base: subject.map_or(&self.state.branch.as_ref()?.tip, |it| &it.parent).clone(),
            failure: task.failure.clone(),
            failed_tree: task
                .candidate
                .clone()
                .filter(|_| task.failure.is_some() && rework.is_none()),
            unfinished: task.unfinished.clone().filter(|_| rework.is_none()),
            rework,
            terms: self.terms(id),
            must_pass: self.duties(id),
            dependencies: dependencies.filter_map(|other| self.summarized(other)).collect(),
        })
    }

    pub(super) fn split_order(&self, id: &TaskId, decision: Decision) -> Option<SplitOrder> {
        let task = self.state.tasks.get(id)?;
        Some(SplitOrder {
            plan: Arc::clone(self.catalog.plan(id)?),
            attempt: task.attempt_number(),
            base: self.state.branch.as_ref()?.tip.clone(),
            failure: task.failure.clone(),
            decision,
            fault: task.split_fault.clone(),
            number: task.splits_asked + 1,
            terms: self.terms(id),
        })
    }

    pub(super) fn consult_order(&self, id: &TaskId, judge: Judge) -> Option<ConsultOrder> {
        let task = self.state.tasks.get(id)?;
        // A judge holds the change against what its author was told.
        let told =
            self.state.steering.iter().filter(|it| !it.cancelled && it.applied_to.contains(id));
        let answered = task.decisions.iter().filter(|it| it.answer.is_some());
        Some(ConsultOrder {
            plan: Arc::clone(self.catalog.plan(id)?),
            judge,
            number: task.consultations + 1,
            attempt: task.attempt_number(),
            review: task.review.clone(),
            subject: task.review.subject.clone()?,
            decisions: self.state.decisions.iter().chain(answered).cloned().collect(),
            terms: Terms {
                guidance: told.map(|it| it.guidance.clone()).collect(),
                allowance: self.allowance(id),
            },
        })
    }

    pub(super) fn trial_order(&self) -> Option<TrialOrder> {
        let is_due =
            |task: &&Task| task.stage == Stage::Reviewing && !task.review.trials.is_empty();
        let task = self.busy().find(is_due)?;
        Some(TrialOrder {
            plan: Arc::clone(self.catalog.plan(&task.info.id)?),
            attempt: task.attempt_number(),
            commit: task.review.subject.as_ref()?.commit.clone(),
            trials: task.review.trials.clone(),
        })
    }

    pub(super) fn check_order(&self, id: &TaskId, tip: &ObjectId) -> Option<CheckOrder> {
        let task = self.state.tasks.get(id)?;
        Some(CheckOrder {
            plan: Arc::clone(self.catalog.plan(id)?),
            attempt: task.attempt_number(),
            candidate: task.candidate.clone()?,
            by_person: task.fixed_by_person,
            is_redo: task.disowned,
            was_faulted: task.attempts.iter().any(|it| it.rework.is_some() && !it.superseded),
            review: if task.fixed_by_person { Review::default() } else { task.review.clone() },
            approval: task.approval.clone(),
            origin: self.state.origin.clone(),
            tip: tip.clone(),
            last_check: self.last_check(),
            must_pass: self.duties(id),
        })
    }

    /// Between waves, the verifies that are new since the gates last passed; before delivery, all.
    pub(super) fn gates_order(&self, fresh: bool) -> Option<GatesOrder> {
        let branch = self.state.branch.as_ref()?;
        let rewind = branch.rewind_all().filter(|all| all.to != *branch.floor());
        let floor = Point { commit: branch.floor().clone(), task: None, last_check: None };
        let (mut points, mut last_check) = (vec![floor], None);
        for landing in branch.above_floor() {
            last_check = self.project_check(landing).cloned().or(last_check);
            let (commit, task) = (landing.commit.clone(), Some(landing.task.clone()));
            points.push(Point { commit, task, last_check: last_check.clone() });
        }
        let places: HashMap<&TaskId, usize> =
            branch.above_floor().map(|landing| &landing.task).zip(1..).collect();
        let landed = branch
            .landings()
            .filter(|landing| fresh || !landing.gated)
            .map(|landing| &landing.task);
        let has_foreign_work =
            branch.holds_foreign_work() && (fresh || branch.is_floor_unchecked());
        let foreign =
            branch.holds_foreign_work().then_some(&self.state.tasks).into_iter().flatten();
        let adopted: BTreeSet<TaskId> = foreign
            .filter(|(_, task)| is_adopted_undelivered(task))
            .map(|(id, _)| id.clone())
            .collect();

        let mut verifies = Vec::new();
        for id in landed.chain(adopted.iter().filter(|_| has_foreign_work)) {
            let since = places.get(id).copied().unwrap_or(0);
            verifies.extend(self.live_duties(id).into_iter().map(|duty| Rerun { duty, since }));
        }
        let (branch, dag) = (branch.clone(), Arc::clone(&self.dag));
        Some(GatesOrder { branch, fresh, points, verifies, dag, adopted, undo_merge: rewind })
    }

    pub(super) fn delivery_order(&self) -> Option<DeliveryOrder> {
        let branch = self.state.branch.as_ref()?;
        let owed = self
            .state
            .tasks
            .iter()
            .filter(|(_, task)| task.owes_files)
            .filter_map(|(id, _)| self.summarized(id));
        Some(DeliveryOrder {
            tip: branch.tip.clone(),
            target: branch.target.clone(),
            folder: self.state.folder.clone(),
            owed: owed.collect(),
        })
    }

    fn terms(&self, id: &TaskId) -> Terms {
        let guidance = self.state.guidance_for(id).into_iter().cloned().collect();
        Terms { guidance, allowance: self.allowance(id) }
    }

    fn summarized(&self, id: &TaskId) -> Option<Summarized> {
        Some(Summarized {
            id: id.clone(),
            path: self.catalog.plan(id)?.summary_path(),
            task: self.state.tasks.get(id).cloned(),
        })
    }

    /// The project check of the latest landing that had one.
    pub(super) fn last_check(&self) -> Option<Check> {
        let branch = self.state.branch.as_ref().filter(|_| self.policy.has_check)?;
        branch.above_floor().rev().find_map(|landing| self.project_check(landing)).cloned()
    }

    fn project_check(&self, landing: &Landing) -> Option<&Check> {
        let task = self.policy.has_check.then(|| self.state.tasks.get(&landing.task))??;
        task.evidence()?.checks.iter().find(|check| check.origin == CheckOrigin::Project)
    }

    /// The verify commands of a task that still have to hold.
    fn live_duties(&self, id: &TaskId) -> Vec<Duty> {
        let task = self.state.tasks.get(id).filter(|task| matches!(task.stage, Stage::Done(_)));
        let (Some(task), Some(plan)) = (task, self.catalog.plan(id)) else { return Vec::new() };
        // A command is only obsolete for as long as the task that made it so is there.
        let is_obsolete = |script| {
            task.obsolete
                .iter()
                .any(|(old, by)| old == script && self.state.stage(by).is_some_and(Stage::is_done))
        };
        let scripts = plan.commands().into_iter().filter(|script| !is_obsolete(*script));
        scripts.map(|script| Duty { plan: Arc::clone(plan), script: script.clone() }).collect()
    }

    /// The commands of other tasks that `id`, or the task that it is a half of, once broke.
    pub(super) fn obligations(&self, id: &TaskId) -> impl Iterator<Item = &Obligation> {
        let whole = self.catalog.plan(id).and_then(|plan| plan.decomposed_from.as_ref());
        let tasks = [Some(id), whole].map(|id| self.state.tasks.get(id?));
        tasks.into_iter().flatten().flat_map(|task| &task.must_pass)
    }

    /// Those of them that still have to hold.
    fn duties(&self, id: &TaskId) -> Vec<Duty> {
        self.obligations(id)
            .filter_map(|owed| {
                self.live_duties(&owed.task).into_iter().find(|duty| duty.script == owed.command)
            })
            .collect()
    }
}

fn is_adopted_undelivered(task: &Task) -> bool {
    matches!(task.stage, Stage::Done(Done::Adopted(Adoption::Trailer { delivered: false, .. })))
}
