//! Decides what happens next. It does no I/O, reads no clock and starts no thread.
//!
//! Each decision follows from the phase's state and from which orders are out, never from the
//! event that came last. A resumed run is therefore a replayed state with no orders out.

mod board;
mod limits;
mod orders;
mod queue;
mod repair;
mod review;
mod schedule;
#[cfg(test)]
mod simulation;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;
use std::time::Duration;

use forge_core::{Budget, Catalog, Dag, DagError, Diagnostic, ObjectId, TaskId, Usage};
use forge_journal::{
    Advice, Event, Outcome, Pause, PhaseState, RunBranch, RunEvent, Stage, Task, TaskEvent, Worker,
};
use jiff::Timestamp;

use self::board::{Board, Facts};
use self::limits::Recall;
use self::queue::Queue;
use crate::order::{Answer, Job, Order};
use crate::project::add_halves;
use crate::{ReviewOptions, Schedule, Seat, reconcile};

pub(crate) struct Coordinator {
    state: PhaseState,
    catalog: Catalog,
    dag: Arc<Dag>,
    board: Board,
    queue: Queue,
    policy: Policy,
    /// The orders that are out.
    jobs: BTreeSet<Job>,
    /// Whether the one on the branch runs the project's commands.
    branch_is_checking: bool,
    /// The tasks that an agent has worked on in this run.
    started: BTreeSet<TaskId>,
    /// What each agent that is running has spent so far.
    live: BTreeMap<TaskId, Usage>,
    /// The agents that were told to stop, and why.
    recalled: BTreeMap<TaskId, Recall>,
    /// How many of each task's agents in a row have spent something and then met an outage.
    wasted: BTreeMap<TaskId, u32>,
    now: Timestamp,
    halt: Halt,
    /// How the run is to end if nothing graver happens, and why.
    ending: Option<(Outcome, String)>,
    errors: Vec<Diagnostic>,
    delivery: Delivery,
    /// Whether the last look at the repository has been ordered.
    inspected: bool,
    outputs: Vec<Output>,
}

#[derive(Clone)]
pub(crate) struct Policy {
    pub jobs: usize,
    pub verify_jobs: usize,
    /// Whether there is a project check.
    pub has_check: bool,
    pub schedule: Schedule,
    pub keep_going: bool,
    pub retry_budget: u32,
    /// False when a person's fix is all that the run is for.
    pub use_agents: bool,
    pub context_tokens: HashMap<TaskId, u64>,
    pub deadline: Timestamp,
    pub backoff: Duration,
    pub run_budget: Budget,
    pub task_budget: Budget,
    pub review: ReviewOptions,
    pub workers: BTreeMap<Seat, Worker>,
}

pub(crate) enum Input {
    Answer(Job, Answer),
    /// An agent is running, and has spent this much.
    Usage(TaskId, Usage),
    /// This task's checks are starting, and the tip will be this if they pass.
    Stacked(TaskId, ObjectId),
    /// Something that happened outside the run, such as steering.
    News(Event),
    Stop(Stop),
}

/// A reason from outside to end the run. All but a signal leave it time to deliver.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Stop {
    Signal,
    Deadline,
    Pause(Pause),
    Error(Diagnostic),
}

/// To be carried out in order: an event is on disk before any order after it goes out.
pub(crate) enum Output {
    Record(Event),
    Dispatch(Order),
    /// Stop this agent or check.
    Recall(Job),
}

/// How much of the run has been given up. Each step includes those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Halt {
    Nothing,
    Agents,
    Landings,
    Delivery,
    Interrupted,
}

/// The steps of delivery that this run has behind it. A resumed run takes them all again.
#[derive(Clone, PartialEq, Eq)]
enum Delivery {
    NotStarted,
    /// The gates passed on this commit in a fresh worktree.
    Gated(ObjectId),
    Summarized,
}

impl Coordinator {
    pub(crate) fn new(
        state: PhaseState,
        catalog: Catalog,
        policy: Policy,
    ) -> Result<Self, DagError> {
        let mut coordinator = Self {
            dag: Arc::new(catalog.dag(&state.id)?),
            board: Board::default(),
            queue: Queue::default(),
            branch_is_checking: false,
            // Without a person, the run branch cannot be brought in line with the user's.
            halt: if state.escalation.is_some() { Halt::Delivery } else { Halt::Nothing },
            state,
            catalog,
            policy,
            jobs: BTreeSet::new(),
            started: BTreeSet::new(),
            live: BTreeMap::new(),
            recalled: BTreeMap::new(),
            wasted: BTreeMap::new(),
            now: Timestamp::MIN,
            ending: None,
            errors: Vec::new(),
            delivery: Delivery::NotStarted,
            inspected: false,
            outputs: Vec::new(),
        };
        coordinator.narrow();
        Ok(coordinator)
    }

    /// Takes in what has happened. Nothing follows from it until [`act`](Self::act).
    pub(crate) fn hear(&mut self, input: Input, now: Timestamp) {
        self.now = now;
        match input {
            Input::Answer(job, answer) => self.take_answer(&job, answer),
            Input::Usage(id, usage) => drop(self.live.insert(id, usage)),
            Input::Stacked(id, top) => self.queue.stacked(&id, top),
            Input::News(event) => self.record(event),
            Input::Stop(stop) => self.take_stop(stop),
        }
    }

    pub(crate) fn act(&mut self, now: Timestamp) -> Vec<Output> {
        self.now = now;
        self.keep_budgets();
        if self.halt < Halt::Delivery && !self.inspected {
            self.advance();
        }
        self.trim_queue();
        if self.is_idle() && !self.has_stopped() {
            // With a move pending, the next run finds out where the ref is as it makes that move.
            let branch = self.state.branch.as_ref().filter(|_| self.state.pending_move().is_none());
            match branch
                .and_then(RunBranch::staying_put)
                .filter(|_| !self.inspected && !self.started.is_empty())
            {
                Some(staying_put) => {
                    self.inspected = true;
                    self.dispatch(Order::Inspect(staying_put));
                }
                None => self.stop(),
            }
        }
        std::mem::take(&mut self.outputs)
    }

    pub(crate) fn has_stopped(&self) -> bool {
        self.state.outcome.is_some()
    }

    pub(crate) fn forgo_delivery(&mut self) {
        self.halt = self.halt.max(Halt::Delivery);
    }

    pub(crate) fn live_usage(&self) -> &BTreeMap<TaskId, Usage> {
        &self.live
    }

    /// Whether any task waits for a person's approval or answer.
    pub(crate) fn awaits_mail(&self) -> bool {
        self.busy().any(|task| matches!(task.stage, Stage::Waiting(_) | Stage::Asking))
    }

    /// The tasks that are neither pending nor settled.
    fn busy(&self) -> impl Iterator<Item = &Task> {
        self.board.busy.iter().filter_map(|id| self.state.tasks.get(id))
    }

    fn facts(&self) -> Facts<'_> {
        Facts { state: &self.state, dag: &self.dag, started: &self.started }
    }

    /// The tasks that have an agent.
    fn agents(&self) -> impl Iterator<Item = &TaskId> {
        self.jobs.iter().filter_map(|job| match job {
            Job::Agent(id) => Some(id),
            Job::Check(_) | Job::Branch => None,
        })
    }

    fn worker(&self, seat: Seat) -> Worker {
        self.policy.workers.get(&seat).cloned().unwrap_or_default()
    }

    fn is_idle(&self) -> bool {
        self.jobs.is_empty() && self.wakes_at().is_none()
    }

    fn take_answer(&mut self, job: &Job, mut answer: Answer) {
        self.jobs.remove(job);
        match job {
            Job::Agent(id) => self.settle_agent(id, &mut answer),
            Job::Check(id) => {
                self.record(Event::Task(id.clone(), TaskEvent::CheckEnded));
                return self.queue.answered(id, answer);
            }
            Job::Branch => self.branch_is_checking = false,
        }
        self.accept(job, answer);
    }

    fn accept(&mut self, job: &Job, answer: Answer) {
        answer.events.into_iter().for_each(|event| self.record(event));
        answer.outage.into_iter().for_each(|outage| self.take_outage(outage));
        if !answer.errors.is_empty() {
            // What has landed is still worth delivering, unless delivering is what failed.
            self.halt = self.halt.max(match job {
                Job::Agent(_) => Halt::Agents,
                Job::Check(_) => Halt::Landings,
                Job::Branch
                    if self.halt < Halt::Landings && self.state.pending_move().is_none() =>
                {
                    Halt::Landings
                }
                Job::Branch => Halt::Delivery,
            });
        }
        answer.errors.into_iter().for_each(|error| self.note_error(error));
    }

    fn settle_agent(&mut self, id: &TaskId, answer: &mut Answer) {
        let (had_started, why) = (self.live.remove(id).is_some(), self.recalled.remove(id));
        // If an agent's files could not be pinned, the next run finds them as it does after a kill.
        if let Some(task) =
            self.state.tasks.get(id).filter(|_| answer.events.is_empty() && !had_started)
        {
            let error = answer.errors.first();
            let reason = error.map_or("the run was interrupted", |error| &error.message).to_owned();
            let (attempt, usage) = (task.attempt_number(), Usage::default());
            let ending = match task.stage {
                Stage::Working => {
                    Some(TaskEvent::AttemptAbandoned { attempt, reason, usage, candidate: None })
                }
                _ => task.review.asking.map(|_| TaskEvent::ConsultationEnded {
                    usage,
                    advice: Advice::CutOff { reason },
                }),
            };
            answer.events.extend(ending.map(|ending| Event::Task(id.clone(), ending)));
        }
        why.into_iter().for_each(|why| why.explain(id, &mut answer.events));
        self.count_waste(id, answer);
        answer.events.extend(answer.events.first().and_then(|event| self.unmetered(event)));
    }

    fn note_error(&mut self, error: Diagnostic) {
        if !self.errors.contains(&error) {
            self.errors.push(error);
        }
    }

    fn advance(&mut self) {
        // A prune can free a task whose budget is spent as well.
        loop {
            self.advance_reviews();
            self.repair_failures();
            while let Some(event) = reconcile::next_stranded(&self.state, &self.board.doomed) {
                self.record(event);
            }
            if !self.fail_spent_tasks() && !self.settle_first() {
                break;
            }
        }
        if !self.jobs.contains(&Job::Branch)
            && let Some(order) = self.next_for_branch()
        {
            self.dispatch(order);
        }
        self.extend_queue();
        self.start_tasks();
        if self.is_idle()
            && let Some(order) = self.next_for_delivery()
        {
            self.dispatch(order);
        }
    }

    fn next_for_branch(&self) -> Option<Order> {
        if let Some(pending) = self.state.pending_move() {
            return Some(Order::Move(pending));
        }
        if self.halt >= Halt::Landings
            || self.state.gate_failure.is_some()
            || !self.has_room_to_check()
        {
            return None;
        }
        if self.gates_are_due() {
            return self.gates_order(false).map(Order::Gates);
        }
        self.trial_order().map(Order::Trial)
    }

    fn next_for_delivery(&mut self) -> Option<Order> {
        let branch = self.state.branch.as_ref()?;
        if !self.state.owes_delivery()
            || self.state.gate_failure.is_some()
            || self.state.delivery_refused.is_some()
        {
            return None;
        }
        match &self.delivery {
            Delivery::Summarized => self.delivery_order().map(Order::Deliver),
            gated if *gated == Delivery::Gated(branch.tip.clone()) || !branch.holds_work() => {
                self.delivery = Delivery::Summarized;
                self.delivery_order().map(Order::Summarize)
            }
            _ => self.gates_order(true).map(Order::Gates),
        }
    }

    fn stop(&mut self) {
        let is_gated = matches!(self.ending, Some((Outcome::GateFailed, _)));
        if let Some(request) = self.request_for_rulings().filter(|_| self.halt < Halt::Delivery) {
            self.record(Event::Run(RunEvent::Escalated(request)));
        }
        let state = &self.state;
        let count =
            |is: fn(&Stage) -> bool| state.tasks.values().filter(|task| is(&task.stage)).count();
        let outcome = match () {
            () if state.is_finished() && self.errors.is_empty() => {
                let tasks_pruned = count(|stage| matches!(stage, Stage::Pruned(_)));
                return self.record(Event::Run(RunEvent::Completed {
                    tasks_completed: count(Stage::is_done),
                    tasks_pruned,
                }));
            }
            () if self.halt == Halt::Interrupted => Outcome::Paused,
            () if state.gate_failure.is_some() || is_gated => Outcome::GateFailed,
            () if !self.errors.is_empty() => Outcome::Error,
            () if state.delivery_refused.is_some() => Outcome::Undelivered,
            () if state.escalation.is_some() || self.has_escalated() => Outcome::Escalated,
            () => self.ending.as_ref().map_or(Outcome::Paused, |(outcome, _)| *outcome),
        };
        let reason = self.ending.take().map(|(_, reason)| reason);
        let errors = std::mem::take(&mut self.errors);
        self.record(Event::Run(RunEvent::Stopped { outcome, reason, errors }));
    }

    fn record(&mut self, event: Event) {
        let task = if let Event::Task(id, _) = &event { Some(id) } else { None };
        let stage = |state: &PhaseState| state.stage(task?).map(std::mem::discriminant);
        let is_idle = |stage: &Stage| stage.is_settled() || stage.needs_person();
        let was_idle = task.and_then(|id| self.state.stage(id)).is_some_and(is_idle);
        let before = stage(&self.state);
        self.state.apply(&event);
        if let Some(id) = task.filter(|_| !was_idle || stage(&self.state) != before) {
            let facts = Facts { state: &self.state, dag: &self.dag, started: &self.started };
            self.board.update(id, was_idle, facts);
        }
        self.outputs.push(Output::Record(event.clone()));
        match event {
            Event::Task(id, TaskEvent::Decomposed { plans, .. }) => {
                add_halves(&mut self.catalog, &id, &plans);
                self.replan();
            }
            Event::Task(_, TaskEvent::Pruned(_)) => self.narrow(),
            // A ruling may come as the run is winding up, or in the midst of delivery.
            Event::Task(
                _,
                TaskEvent::Approved(_) | TaskEvent::Rejected { .. } | TaskEvent::Answered(_),
            ) => self.inspected = false,
            Event::Task(_, TaskEvent::Landed { .. } | TaskEvent::Unchanged { .. }) => {
                self.delivery = Delivery::NotStarted
            }
            Event::Run(RunEvent::BranchRewound { .. }) => {
                self.delivery = Delivery::NotStarted;
                self.narrow();
            }
            Event::Run(RunEvent::WaveGatesPassed { commit, fresh: true, .. }) => {
                self.delivery = Delivery::Gated(commit)
            }
            _ => {}
        }
    }

    fn replan(&mut self) {
        match self.catalog.dag(&self.state.id) {
            Ok(dag) => self.dag = Arc::new(dag),
            Err(error) => {
                self.errors.push(
                    Diagnostic::error(error.to_string()).hint("`forge plan check` shows where"),
                );
                self.halt = self.halt.max(Halt::Landings);
            }
        }
        let phase = self.catalog.phase(&self.state.id);
        if let Some(event) =
            phase.and_then(|phase| reconcile::plans_read(&self.state, &self.catalog, phase))
        {
            self.record(event);
        }
        self.narrow();
    }

    fn narrow(&mut self) {
        let is_unfinished = |id: &TaskId| !self.state.stage(id).is_some_and(Stage::is_settled);
        Arc::make_mut(&mut self.dag).narrow(is_unfinished);
        self.board = Board::new(self.facts());
    }

    fn dispatch(&mut self, order: Order) {
        self.jobs.insert(order.job());
        self.branch_is_checking |= matches!(order, Order::Gates(_) | Order::Trial(_));
        self.outputs.push(Output::Dispatch(order));
    }
}
