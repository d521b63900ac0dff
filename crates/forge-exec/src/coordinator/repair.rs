//! Takes each failure to the repair tree, and carries out its decision.

use forge_core::text::list;
use forge_core::{Decision, Failure, FailureKind, Repair, TaskId};
use forge_journal::{Deferral, Escalation, Event, Hold, RepairOutcome, Stage, Task, TaskEvent};
use forge_repair::{History, Situation, TaskShape, decide, decide_before_start};

use super::Coordinator;
use super::review::fails_in_review;
use crate::order::Job;

impl Coordinator {
    pub(super) fn repair_failures(&mut self) {
        let failed = self.busy().map(|task| (&task.info.id, task)).filter(|(id, task)| {
            task.stage == Stage::Failed
                && !fails_in_review(task)
                && !self.jobs.contains(&Job::Agent((*id).clone()))
        });
        let decisions: Vec<_> = failed
            .filter_map(|(id, task)| Some((id.clone(), task.attempt_number(), self.decide(task)?)))
            .collect();
        for (id, attempt_number, (failure, decision)) in decisions {
            if failure.kind.stops_the_run() {
                self.stop_at_gate(&id, &failure);
            }
            let (repair_outcome, sequel) = match decision.repair {
                Repair::Retry => (RepairOutcome::Retrying, None),
                Repair::Prune => (
                    RepairOutcome::Pruned,
                    Some(TaskEvent::Pruned(Deferral::new(decision.reason.clone(), None))),
                ),
                Repair::Escalate => (
                    RepairOutcome::Escalated,
                    Some(TaskEvent::Escalated(self.escalation(&id, &failure, &decision))),
                ),
                Repair::Decompose => {
                    // The worker records this repair, once it knows the halves.
                    if self.may_start_agent() && self.agents().count() < self.policy.jobs {
                        self.start_split(&id, decision);
                    }
                    continue;
                }
            };
            let repair = TaskEvent::Repair {
                repair_type: decision.repair,
                attempt_number,
                original_error: failure.in_full(),
                repair_outcome,
                decomposed_into: Vec::new(),
                reason: decision.reason,
            };
            [repair]
                .into_iter()
                .chain(sequel)
                .for_each(|event| self.record(Event::Task(id.clone(), event)));
        }
    }

    pub(super) fn split_before_start(&self, id: &TaskId) -> Option<Decision> {
        let task = self
            .state
            .tasks
            .get(id)
            .filter(|task| task.failure.is_none() && !task.review.is_reworking)?;
        decide_before_start(*self.policy.context_tokens.get(id)?, &self.history(task))
    }

    fn decide(&self, task: &Task) -> Option<(Failure, Decision)> {
        let id = &task.info.id;
        let mut situation = Situation::new(task.failure.clone()?);
        situation.history = self.history(task);
        situation.task =
            TaskShape::of(self.catalog.plan(id)?, self.catalog.original_dependents(id));
        situation.retry_budget = self.policy.retry_budget;
        let decision = decide(&situation);
        Some((situation.failure, decision))
    }

    fn history(&self, task: &Task) -> History {
        let is_half =
            self.catalog.plan(&task.info.id).is_some_and(|plan| plan.decomposed_from.is_some());
        let ids_are_taken =
            task.info.id.halves().iter().any(|half| self.catalog.plan(half).is_some());
        let mut history =
            History::new(task.retries, is_half || ids_are_taken || task.split_refused);
        history.budget_spent = self.task_budget_reached(&task.info.id).is_some();
        history
    }

    /// The request with which a run ends while tasks wait for approval or for an answer.
    pub(super) fn request_for_rulings(&self) -> Option<Escalation> {
        let held = self.state.tasks.iter().filter_map(|(id, task)| match &task.stage {
            Stage::Waiting(hold) => Some((id, hold)),
            _ => None,
        });
        let held: Vec<_> = held.collect();
        let reasons = held.iter().flat_map(|(id, hold)| {
            hold.reasons.iter().map(move |reason| format!("{id}: {reason}\n"))
        });
        let questions: Vec<_> =
            self.state.open_questions().filter_map(|(id, it)| Some((id?, it))).collect();
        let asked = questions.iter().map(|(id, question)| format!("{id}: {question}\n"));
        let mut askers: Vec<_> = questions.iter().map(|(id, _)| id).collect();
        askers.dedup();
        let triggers = [
            (!held.is_empty()).then(|| {
                format!(
                    "Checked, and waiting for approval: {}.",
                    list(held.iter().map(|(id, _)| id))
                )
            }),
            (!askers.is_empty()).then(|| format!("Waiting for an answer: {}.", list(askers))),
        ];
        let advice = held.iter().map(|(id, _)| Hold::advice(id));
        let trigger = triggers.into_iter().flatten().reduce(|one, other| format!("{one} {other}"));
        trigger.map(|trigger| {
            Escalation::new(
                trigger,
                self.state.last_completed.clone(),
                reasons.chain(asked).collect(),
                advice.chain(questions.iter().map(|(_, it)| it.advice())).collect(),
                format!("forge run {}", self.state.id),
            )
        })
    }

    pub(super) fn escalation(
        &self,
        id: &TaskId,
        failure: &Failure,
        decision: &Decision,
    ) -> Escalation {
        let kept = self
            .state
            .tasks
            .get(id)
            .and_then(|task| task.taken.as_ref())
            .filter(|_| failure.kind == FailureKind::Secret);
        let by_hand = format!(
            "To fix it yourself, `forge take {id}` opens the failed tree and `forge resolve {id}` checks and lands your fix."
        );
        let remedy = match failure.kind {
            FailureKind::OverBudget => "raise the task's budget under [budget] in forge.toml",
            _ => "improve the plan if need be",
        };
        Escalation::new(
            format!("{id} failed ({}): {}.", failure.kind, decision.reason),
            self.state.last_completed.clone(),
            failure.in_full(),
            vec![
                format!(
                    "`forge log {id}` shows the prompt, the agent's output, the diff and the checks."
                ),
                kept.map_or(by_hand, |kept| kept.advice_on_secret(id)),
                format!(
                    "To let the agent try again, {remedy} and run `forge run {}`.",
                    self.state.id
                ),
                format!(
                    "To go on without it, `forge skip {id}` defers it along with the tasks that depend on it."
                ),
            ],
            format!("forge run {}", self.state.id),
        )
    }
}
