//! The invariants. The referee keeps its own books, from what the coordinator hears and says.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use forge_core::doubt::Decided;
use forge_core::review::{Concern, Fate};
use forge_core::{Budget, Dag, ObjectId, TaskId};
use forge_journal::{
    Event, Outcome, Pause, PhaseState, Reopening, ReviewEnding, RunEvent, Stage, Sync, TaskEvent,
};
use jiff::Timestamp;

use super::workers::price;
use crate::coordinator::{Input, Policy, Stop};
use crate::order::{Job, Order, Outage};

#[derive(Default)]
pub(super) struct Referee {
    seed: u64,
    /// The commits that the fresh gates have passed, and the summary commits on top of them.
    deliverable: BTreeSet<ObjectId>,
    /// The tasks in each commit's undelivered history.
    history: HashMap<ObjectId, BTreeSet<TaskId>>,
    /// The tokens of all agents, and of each task's since it was last redone.
    total: u64,
    by_task: BTreeMap<TaskId, u64>,
    /// The part of them that each task's latest agent has spent.
    latest: BTreeMap<TaskId, u64>,
    /// The tasks whose agent has run to its end, until the repair tree or a person asks for another.
    finished: BTreeSet<TaskId>,
    /// Each item of guidance in force, and the task that it is for.
    guidance: BTreeMap<String, Option<TaskId>>,
    run: RunBooks,
}

/// What a new run starts afresh.
#[derive(Default)]
struct RunBooks {
    recalled: BTreeSet<Job>,
    stops: Vec<Stop>,
    has_lasting_outage: bool,
    has_met_gate: bool,
    outages: usize,
    /// No agent may start before this.
    quiet_until: Timestamp,
}

impl Referee {
    pub(super) fn new(seed: u64) -> Self {
        Self { seed, ..Self::default() }
    }

    #[track_caller]
    pub(super) fn require(&self, holds: bool, breach: &str) {
        assert!(holds, "seed {}: {breach}", self.seed);
    }

    pub(super) fn recall(&mut self, job: Job) {
        self.run.recalled.insert(job);
    }

    pub(super) fn has_recalled(&self, job: &Job) -> bool {
        self.run.recalled.contains(job)
    }

    pub(super) fn hear(&mut self, input: &Input, now: Timestamp) {
        match input {
            Input::Stop(stop) => self.run.stops.push(stop.clone()),
            Input::Usage(id, usage) => {
                let tokens = usage.tokens().unwrap();
                let more = tokens - self.latest.insert(id.clone(), tokens).unwrap_or(0);
                self.total += more;
                *self.by_task.entry(id.clone()).or_default() += more;
            }
            Input::Answer(job @ Job::Agent(id), answer) => {
                self.run.recalled.remove(job);
                if let Some(Event::Task(_, TaskEvent::AttemptFinished { .. })) =
                    answer.events.first()
                {
                    self.finished.insert(id.clone());
                }
                self.run.outages += usize::from(answer.outage.is_some());
                match &answer.outage {
                    Some(Outage::Passing { reset, .. }) => {
                        let soonest = now + std::time::Duration::from_secs(1);
                        self.run.quiet_until =
                            self.run.quiet_until.max(reset.unwrap_or(now)).max(soonest);
                    }
                    Some(Outage::Lasting(_)) => self.run.has_lasting_outage = true,
                    None => {}
                }
            }
            Input::Answer(job, _) => _ = self.run.recalled.remove(job),
            Input::Stacked(..) | Input::News(_) => {}
        }
    }

    /// `journal` does not have the event yet.
    pub(super) fn record(
        &mut self,
        event: &Event,
        journal: &PhaseState,
        policy: &Policy,
        now: Timestamp,
    ) {
        match event {
            Event::Run(event) => self.record_for_run(event, journal),
            Event::Task(id, event) => self.record_for_task(id, event, journal, policy, now),
        }
    }

    fn record_for_run(&mut self, event: &RunEvent, journal: &PhaseState) {
        let branch = journal.branch.as_ref();
        let inherited =
            branch.and_then(|branch| self.history.get(&branch.tip)).cloned().unwrap_or_default();
        match event {
            RunEvent::Started { .. } => self.run = RunBooks::default(),
            RunEvent::BranchSynced { tip, how: Sync::Merged, .. } => {
                _ = self.history.insert(tip.clone(), inherited)
            }
            RunEvent::WaveGatesPassed { commit, fresh: true, .. } => {
                _ = self.deliverable.insert(commit.clone())
            }
            RunEvent::SummariesCommitted { commit } => {
                self.history.insert(commit.clone(), inherited);
                if branch.is_some_and(|branch| {
                    self.deliverable.contains(&branch.tip) || !branch.holds_work()
                }) {
                    self.deliverable.insert(commit.clone());
                }
            }
            RunEvent::Delivered { commit, .. } => _ = self.history.remove(commit),
            RunEvent::SteeringReceived(new) => {
                _ = self.guidance.insert(new.id.clone(), new.task.clone())
            }
            RunEvent::SteeringCancelled { steering_id } => _ = self.guidance.remove(steering_id),
            _ => {}
        }
    }

    fn record_for_task(
        &mut self,
        id: &TaskId,
        event: &TaskEvent,
        journal: &PhaseState,
        policy: &Policy,
        now: Timestamp,
    ) {
        if matches!(event, TaskEvent::AttemptStarted { .. } | TaskEvent::LandingStarted { .. }) {
            let mut dependencies = journal.tasks[id].info.dependencies.iter();
            self.require(
                dependencies.all(|other| journal.tasks[other].stage.is_done()),
                "a task is ahead of a dependency",
            );
        }
        // A new run puts an unanswered review to its judge again. That is no new verdict of a check.
        let review = &journal.tasks[id].review;
        let is_asked_again = matches!(review.ending, Some(ReviewEnding::Unanswered { .. }))
            && matches!(event, TaskEvent::ReviewRequested(it) if review.subject.as_ref() == Some(it));
        if let Some(parent) = checked_on(event).filter(|_| !is_asked_again) {
            self.require(
                parent == journal.branch.as_ref().unwrap().tip.as_str()
                    && journal.pending_move().is_none(),
                "a verdict counts that was reached on another tip",
            );
        }
        match event {
            TaskEvent::AttemptStarted { .. }
            | TaskEvent::SplitStarted { .. }
            | TaskEvent::ConsultationStarted { .. } => {
                self.require(
                    !journal.tasks[id].decisions.iter().any(Decided::waits),
                    "an agent starts on an open question",
                );
                let is_attempt = matches!(event, TaskEvent::AttemptStarted { .. });
                self.require(
                    !is_attempt || !self.finished.contains(id),
                    "a finished attempt is done again",
                );
                self.require(
                    !self.is_spent(id, journal, policy),
                    "an agent starts on a spent budget",
                );
                self.require(now >= self.run.quiet_until, "an agent starts during a back-off");
                self.require(
                    self.run.stops.is_empty()
                        && !self.run.has_lasting_outage
                        && !self.run.has_met_gate,
                    "an agent starts after a stop",
                );
                self.latest.remove(id);
            }
            TaskEvent::LandingStarted { parent, commit, .. } => {
                self.require(
                    journal.tasks[id].stage == Stage::Queued,
                    "a task lands that was not queued",
                );
                let is_clear = |it: &Concern| {
                    !matches!(it.fate, Fate::Open | Fate::Accepted | Fate::Escalated)
                };
                let has_passed = review.ending == Some(ReviewEnding::Passed);
                self.require(
                    !review.is_open() && (!has_passed || review.findings.iter().all(is_clear)),
                    "a task lands with its review open",
                );
                let mut history = self.history.get(parent).cloned().unwrap_or_default();
                self.require(history.insert(id.clone()), "a task is in the branch's history twice");
                self.history.insert(commit.clone(), history);
            }
            TaskEvent::Repair { .. } => {
                self.run.has_met_gate |= journal.tasks[id]
                    .failure
                    .as_ref()
                    .is_some_and(|failure| failure.kind.stops_the_run());
                self.require(
                    journal.tasks[id].failure.is_some() || !self.finished.contains(id),
                    "a repair with no failure",
                );
                self.finished.remove(id);
            }
            TaskEvent::ReworkOrdered { round, .. } => {
                self.require(*round <= policy.review.rounds, "too many rounds of rework");
                self.finished.remove(id);
            }
            TaskEvent::Rejected { .. } | TaskEvent::Answered(_) => _ = self.finished.remove(id),
            TaskEvent::Reopened { why } => {
                self.finished.remove(id);
                if *why == Reopening::Redo {
                    self.by_task.remove(id);
                }
            }
            _ => {}
        }
    }

    pub(super) fn dispatch(
        &self,
        order: &Order,
        out: &[Order],
        journal: &PhaseState,
        dag: &Dag,
        policy: &Policy,
    ) {
        self.require(out.iter().all(|other| other.job() != order.job()), "two orders for one job");
        let agents = out.iter().chain([order]).filter(|order| matches!(order.job(), Job::Agent(_)));
        let is_check =
            |it: &&Order| matches!(it, Order::Check(_) | Order::Gates(_) | Order::Trial(_));
        let checks = out.iter().chain([order]).filter(is_check);
        self.require(checks.count() <= policy.verify_jobs, "too many checks");
        self.require(agents.count() <= policy.jobs, "too many jobs");
        match order {
            Order::Attempt(new) => {
                let id = &new.plan.id;
                let clashes = |other: &Order| matches!(other, Order::Attempt(old) if dag.node(&old.plan.id).unwrap().clashes_with(dag.node(id).unwrap()).is_some());
                self.require(!out.iter().any(clashes), "two owners of a file");
                let whole = new.plan.decomposed_from.as_ref();
                let meant = self.guidance.iter().filter(|(_, task)| {
                    task.as_ref().is_none_or(|task| task == id || Some(task) == whole)
                });
                let given: BTreeSet<_> =
                    new.terms.guidance.iter().map(|guidance| &guidance.id).collect();
                self.require(
                    given == meant.map(|(name, _)| name).collect(),
                    "a prompt has the wrong guidance",
                );
            }
            Order::Deliver(order) => {
                let is_empty = order.tip == journal.branch.as_ref().unwrap().base;
                self.require(
                    is_empty || self.deliverable.contains(&order.tip),
                    "delivered unchecked",
                );
            }
            _ => {}
        }
    }

    pub(super) fn turn_ends(&self, out: &[Order], journal: &PhaseState, policy: &Policy) {
        self.require(
            journal.tasks.values().all(|task| task.retries <= policy.retry_budget),
            "too many retries",
        );
        let must_stop = self.run.has_lasting_outage
            || self.run.stops.iter().any(|stop| *stop != Stop::Pause(Pause::AfterTasks));
        for order in out {
            if let Job::Agent(id) = order.job() {
                let is_due = must_stop || self.is_spent(&id, journal, policy);
                self.require(
                    !is_due || self.has_recalled(&order.job()),
                    "an agent is left at work past a limit",
                );
            }
        }
    }

    pub(super) fn run_ends(&self, outcome: Outcome, out: &[Order], journal: &PhaseState) {
        let (tasks, stops) = (&journal.tasks, &self.run.stops);
        self.require(out.is_empty(), "stopped with orders out");
        let is_abrupt = stops.iter().any(|stop| matches!(stop, Stop::Signal | Stop::Error(_)));
        self.require(is_abrupt || !journal.owes_delivery(), "stopped without delivering");
        self.require(
            journal.usage.tokens().unwrap_or(0) == self.total,
            "spend was lost or counted twice",
        );
        let has_escalated = tasks.values().any(|task| task.stage.needs_person());
        let has_cause = match outcome {
            Outcome::Completed => tasks.values().all(|task| task.stage.is_settled()),
            Outcome::GateFailed => self.run.has_met_gate,
            Outcome::Escalated => has_escalated && !self.run.has_met_gate,
            Outcome::Paused => {
                stops.iter().any(|stop| matches!(stop, Stop::Signal | Stop::Pause(_)))
            }
            Outcome::Timeout => {
                !has_escalated && (stops.contains(&Stop::Deadline) || self.run.outages > 0)
            }
            Outcome::OverBudget => reaches(self.total, journal.budget),
            Outcome::Error => is_abrupt || self.run.has_lasting_outage || self.run.outages >= 5,
            _ => false,
        };
        self.require(has_cause, &format!("ended as {outcome:?} without cause"));
        for task in tasks.values().filter(|task| task.stage.is_done()) {
            let mut dependencies = task.info.dependencies.iter();
            self.require(
                is_abrupt || dependencies.all(|other| tasks[other].stage.is_done()),
                "landed on nothing",
            );
        }
    }

    fn is_spent(&self, id: &TaskId, journal: &PhaseState, policy: &Policy) -> bool {
        let family = journal.family(id).filter_map(|member| self.by_task.get(member));
        reaches(self.total, policy.run_budget) || reaches(family.sum(), policy.task_budget)
    }
}

/// The commit that a check's tree was put on. The simulated workers put it into every verdict.
fn checked_on(event: &TaskEvent) -> Option<&str> {
    match event {
        TaskEvent::LandingStarted { parent, .. } => Some(parent.as_str()),
        TaskEvent::ApprovalRequested(hold) => Some(hold.parent.as_str()),
        TaskEvent::ReviewRequested(subject) => Some(subject.parent.as_str()),
        TaskEvent::Unchanged { evidence } => evidence.not_checked.first().map(String::as_str),
        TaskEvent::Failed { failure, .. } => Some(&*failure.output).filter(|it| !it.is_empty()),
        _ => None,
    }
}

fn reaches(tokens: u64, budget: Budget) -> bool {
    budget.tokens.is_some_and(|most| tokens >= most)
        || budget.usd.is_some_and(|most| price(tokens) >= most)
}
