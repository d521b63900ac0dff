//! Takes each review to its next step: another agent, a round of rework, its end, or the breaker.

use forge_core::review::Fate;
use forge_core::text::{count, list};
use forge_core::{Decision, Failure, FailureKind, Repair, TaskId};
use forge_journal::{Event, Judge, Review, ReviewEnding, Stage, Stoppage, Task, TaskEvent};
use forge_repair::breaker::{self, Round, Trip};

use super::Coordinator;
use crate::answers::review::docket;
use crate::answers::{TRIES, unanswered};
use crate::order::{Job, Order};
use crate::{ReviewWhen, Seat};

enum Due {
    Ask(Judge),
    Rework,
    End(ReviewEnding),
    Stop(Stoppage),
    /// The breaker has tripped.
    Escalate,
}

impl Coordinator {
    pub(super) fn advance_reviews(&mut self) {
        let in_review = self
            .busy()
            .map(|task| (&task.info.id, task))
            .filter(|(_, task)| task.stage == Stage::Reviewing || fails_in_review(task));
        let idle = in_review.filter(|(id, task)| {
            task.review.asking.is_none() && !self.jobs.contains(&Job::Agent((*id).clone()))
        });
        let due: Vec<_> =
            idle.filter_map(|(id, task)| Some((id.clone(), self.due(task)?))).collect();
        due.into_iter().for_each(|(id, due)| self.carry_out(&id, due));
    }

    /// `None` while tests are to run, which takes its turn on the branch.
    fn due(&self, task: &Task) -> Option<Due> {
        let (review, rules) = (&task.review, self.policy.review);
        let before = review.outset.as_ref().map_or_else(Round::default, |outset| {
            let round = Round::reviewed(outset.findings.clone());
            outset.failure.iter().fold(round, Round::with_failure)
        });
        let budget_spent =
            self.policy.use_agents && self.task_budget_reached(&task.info.id).is_some();
        let has = |judge| !docket(review, judge).is_empty();
        let ask = |judge| match &review.faults[..] {
            [.., last] if review.faults.len() >= TRIES => Due::End(ReviewEnding::Unanswered {
                errors: format!("{}: {last}", unanswered(judge)),
            }),
            _ if budget_spent => Due::Stop(Stoppage::Budget),
            _ => Due::Ask(judge),
        };
        if review.is_tripped {
            return Some(Due::Escalate);
        }
        // A change that has passed is not stopped for the sake of a suggestion.
        let is_optional = review.judgements.is_some()
            && review.unsettled().all(|it| it.fate == Fate::Accepted && !it.is_grave());
        if is_optional && (budget_spent || task.stage == Stage::Failed && review.is_reworking) {
            return Some(Due::End(ReviewEnding::Passed));
        }
        if let Some(failure) = task.failure.as_ref().filter(|_| task.stage == Stage::Failed) {
            let mut now = Round::default();
            match failure.kind {
                FailureKind::NoChange => now.changed_nothing = true,
                FailureKind::OverBudget => now.budget_spent = true,
                _ => now = now.with_failure(failure),
            }
            now.budget_spent |= budget_spent;
            let spent = (review.rounds >= rules.rounds).then_some(Stoppage::Rounds);
            return Some(
                breaker::check(&before, &now)
                    .map(stoppage)
                    .or(spent)
                    .map_or(Due::Rework, Due::Stop),
            );
        }
        Some(match breaker::check(&before, &Round::reviewed(review.grave())) {
            _ if rules.when == ReviewWhen::Never => Due::End(ReviewEnding::Dropped),
            _ if review.judgements.is_none() => ask(Judge::Review),
            Some(trip) => Due::Stop(stoppage(trip)),
            None if has(Judge::Triage) => ask(Judge::Triage),
            None if !review.trials.is_empty() => return None,
            None if review.with(Fate::Escalated).next().is_some() => Due::Stop(Stoppage::Ruling),
            None if !has(Judge::Ruling) => Due::End(ReviewEnding::Passed),
            None if review.rounds >= rules.rounds => ask(Judge::Ruling),
            None if rules.reproduce && has(Judge::Reproduce) => ask(Judge::Reproduce),
            None if budget_spent => Due::Stop(Stoppage::Budget),
            None => Due::Rework,
        })
    }

    fn carry_out(&mut self, id: &TaskId, due: Due) {
        let Some(task) = self.state.tasks.get(id) else { return };
        let event = match due {
            Due::Ask(judge) => return self.consult(id, judge),
            Due::Rework => {
                let findings = task.review.with(Fate::Accepted).map(|it| it.id.clone()).collect();
                TaskEvent::ReworkOrdered { round: task.review.rounds + 1, findings }
            }
            Due::End(ending) => TaskEvent::ReviewEnded(ending),
            Due::Stop(cause) => {
                let failure = stopped(cause, &task.review, task.failure.as_ref());
                self.record(Event::Task(id.clone(), TaskEvent::BreakerTripped { cause, failure }));
                return self.carry_out(id, Due::Escalate);
            }
            Due::Escalate => {
                let Some(failure) = &task.failure else { return };
                let decision =
                    Decision { repair: Repair::Escalate, reason: failure.message.clone() };
                TaskEvent::Escalated(self.escalation(id, failure, &decision))
            }
        };
        // It has its place among the jobs, though its attempt may have been another run's.
        self.started.insert(id.clone());
        self.record(Event::Task(id.clone(), event));
    }

    fn consult(&mut self, id: &TaskId, judge: Judge) {
        let may_start = self.may_start_agent() && self.agents().count() < self.policy.jobs;
        let Some(order) = self.consult_order(id, judge).filter(|_| may_start) else { return };
        let worker = self.worker(Seat::of(judge));
        self.started.insert(id.clone());
        self.record(Event::Task(id.clone(), TaskEvent::ConsultationStarted { judge, worker }));
        self.dispatch(Order::Consult(Box::new(order)));
    }
}

/// Whether a task's failure is for its review, and not for the repair tree. What needs a new start
/// or a person is not.
pub(super) fn fails_in_review(task: &Task) -> bool {
    use FailureKind::{ContextOverflow, MergeConflict, OverBudget, Review};
    let is_open = task.stage == Stage::Failed && task.review.is_open();
    task.failure.as_ref().filter(|_| is_open).is_some_and(|failure| match failure.kind {
        OverBudget | Review => true,
        MergeConflict | ContextOverflow => false,
        kind => task.review.is_reworking && !kind.stops_the_run(),
    })
}

fn stoppage(trip: Trip) -> Stoppage {
    match trip {
        Trip::NoChange => Stoppage::NoChange,
        Trip::SameFinding(_) => Stoppage::SameFinding,
        Trip::SameError => Stoppage::SameError,
        _ => Stoppage::Budget,
    }
}

fn stopped(cause: Stoppage, review: &Review, last: Option<&Failure>) -> Failure {
    let rounds = count(review.rounds as usize, "round");
    let earlier = review.outset.iter().flat_map(|outset| &outset.findings);
    let persisting =
        review.with(Fate::Accepted).filter(|it| earlier.clone().any(|old| *old == it.fingerprint));
    let message = match cause {
        Stoppage::NoChange => format!("round {} of rework changed nothing", review.rounds),
        Stoppage::SameFinding => {
            format!("two reviews running found {}", list(persisting.map(|it| &it.id)))
        }
        Stoppage::SameError => "two rounds of rework running failed in the same way".to_owned(),
        Stoppage::Rounds => format!("after {rounds} of rework it fails its checks"),
        Stoppage::Ruling => format!(
            "after {rounds} of rework, a person must see {}",
            list(review.with(Fate::Escalated).map(|it| &it.id))
        ),
        _ => "its budget is spent".to_owned(),
    };
    let open = review.unsettled();
    let lines: Vec<String> =
        open.map(ToString::to_string).chain(last.map(Failure::in_full)).collect();
    let kind =
        if cause == Stoppage::Budget { FailureKind::OverBudget } else { FailureKind::Review };
    Failure::new(kind, message).with_output(lines.join("\n"))
}
