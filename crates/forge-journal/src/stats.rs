//! How each agent and model has fared, over all the runs in a journal.

use std::collections::{BTreeMap, HashSet};

use forge_core::{PhaseId, TaskId, Usage};
use jiff::Timestamp;
use serde::Serialize;

use crate::{
    Error, Event, Ledger, Record, Reopening, RepairOutcome, RunEvent, Store, TaskEvent, Worker,
};

/// The figures of a repository's runs.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// For each agent and model, in order.
    pub groups: Vec<Group>,
    /// For them all.
    pub total: Figures,
}

/// The figures of one agent with one model.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Group {
    /// The kind of agent.
    pub agent: String,
    /// The model, if the settings named one.
    pub model: Option<String>,
    /// How it fared.
    #[serde(flatten)]
    pub figures: Figures,
}

/// What some runs came to.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// Runs.
    pub runs: u64,
    /// Tasks whose first attempt was this agent's, and has failed or landed. One that is done afresh
    /// counts again.
    pub tasks: u64,
    /// Tasks that this agent has finished, at whichever try.
    pub done: u64,
    /// Tasks that were done with no failure.
    pub first_try: u64,
    /// Their share of `tasks`.
    pub first_try_rate: Option<f64>,
    /// Attempts, with those that were cut off.
    pub attempts: u64,
    /// What the repair tree decided.
    pub repairs: Repairs,
    /// The time from each agent's start to its end, where one run saw both.
    pub agent_seconds: f64,
    /// The time from each run's start to its last record.
    pub run_seconds: f64,
    /// What the agents reported.
    pub usage: Usage,
    /// How many agents ended with no cost reported, which `usage` therefore lacks.
    pub unpriced: u64,
}

/// How often each repair was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Repairs {
    /// Retries.
    pub retry: u64,
    /// Rounds of rework after a review.
    pub rework: u64,
    /// Splits.
    pub split: u64,
    /// Deferrals.
    pub prune: u64,
    /// Calls for a person.
    pub escalate: u64,
}

/// The latest run of a phase.
struct Run {
    worker: Worker,
    /// Whether it lies in the period.
    counts: bool,
    session_id: String,
    last_record: Timestamp,
}

/// A task, from one fresh start to the next.
#[derive(Default)]
struct Life {
    /// Of the first attempt that came to an end, and of the last, if they lie in the period.
    first: Option<Option<Worker>>,
    last: Option<Worker>,
    /// The agent at work or last at work, in any role, and the last that wrote code.
    busy: Option<Worker>,
    author: Option<Worker>,
    /// The start of the attempt under way, and its run.
    started: Option<(Timestamp, String)>,
    has_failed: bool,
    is_done: bool,
    has_persons_fix: bool,
}

#[derive(Default)]
struct Count {
    since: Option<Timestamp>,
    /// A history that was set aside and taken in again has its records twice.
    seen: HashSet<String>,
    runs: BTreeMap<PhaseId, Run>,
    lives: BTreeMap<TaskId, Life>,
    ended: Vec<Life>,
    figures: BTreeMap<Worker, Figures>,
}

impl Stats {
    /// Of the runs that started at `since` or later. This works while a run is writing.
    pub fn read(store: &Store, since: Option<Timestamp>) -> Result<Self, Error> {
        let mut count = Count { since, ..Count::default() };
        Ledger::replay(store, |record, _| count.take(record))?;
        for life in count.ended.iter().chain(count.lives.values()) {
            let is_agents = life.is_done && !life.has_persons_fix;
            let first = life.first.iter().flatten().next().and_then(|it| count.figures.get_mut(it));
            if let Some(figures) = first.filter(|_| life.has_failed || life.is_done) {
                figures.tasks += 1;
                figures.first_try += u64::from(is_agents && !life.has_failed);
            }
            if let Some(figures) = life.last.as_ref().and_then(|it| count.figures.get_mut(it)) {
                figures.done += u64::from(is_agents);
            }
        }
        let mut stats = Self::default();
        for (Worker { agent, model }, own) in count.figures {
            let mut figures = Figures::default();
            [&mut figures, &mut stats.total].into_iter().for_each(|sum| sum.add(&own));
            stats.groups.push(Group { agent, model, figures });
        }
        Ok(stats)
    }
}

impl Count {
    fn take(&mut self, record: &Record) {
        if !self.seen.insert(record.id.clone()) {
            return;
        }
        let (now, session_id) = (record.timestamp, &record.session_id);
        let is_recent = self.since.is_none_or(|since| now >= since);
        match &record.event {
            Event::Run(RunEvent::Started { agent, model, .. }) => {
                let worker = Worker { agent: agent.clone(), model: model.clone() };
                self.credit(is_recent.then_some(&worker), |figures| figures.runs += 1);
                let run = Run {
                    worker,
                    counts: is_recent,
                    session_id: session_id.clone(),
                    last_record: now,
                };
                self.runs.insert(record.phase.clone(), run);
            }
            Event::Run(RunEvent::Consulted { worker, usage, .. }) => {
                self.credit(is_recent.then_some(worker), |figures| figures.pay(usage))
            }
            _ => {}
        }
        let Some(run) = self.runs.get_mut(&record.phase) else { return };
        let counts = run.counts;
        if run.session_id == *session_id {
            let (worker, length) =
                (run.worker.clone(), seconds(std::mem::replace(&mut run.last_record, now), now));
            self.credit(counts.then_some(&worker), |figures| figures.run_seconds += length);
        }
        if let Event::Task(id, event) = &record.event {
            let mut life = self.lives.remove(id).unwrap_or_default();
            self.follow(&mut life, event, record, counts);
            self.lives.insert(id.clone(), life);
        }
    }

    /// A task's earlier failures matter even where their run does not count.
    fn follow(&mut self, life: &mut Life, event: &TaskEvent, record: &Record, counts: bool) {
        let now = record.timestamp;
        if let TaskEvent::AttemptStarted { worker, .. }
        | TaskEvent::SplitStarted { worker, .. }
        | TaskEvent::ConsultationStarted { worker, .. } = event
        {
            (life.busy, life.started) =
                (Some(worker.clone()), Some((now, record.session_id.clone())));
        }
        if let Some(usage) = event.usage() {
            let started = life.started.take().filter(|(_, session)| *session == record.session_id);
            self.credit(life.busy.as_ref().filter(|_| counts), |figures| {
                figures.pay(usage);
                figures.agent_seconds += started.map_or(0.0, |(start, _)| seconds(start, now));
            });
        }
        let author = life.author.clone().or_else(|| life.busy.clone()).filter(|_| counts);
        match event {
            TaskEvent::AttemptStarted { worker, .. } => {
                self.credit(counts.then_some(worker), |figures| figures.attempts += 1);
                (life.author, life.has_persons_fix) = (Some(worker.clone()), false);
            }
            TaskEvent::AttemptFinished { failure, .. } => {
                life.first.get_or_insert_with(|| author.clone());
                (life.last, life.has_failed) = (author, life.has_failed || failure.is_some());
            }
            TaskEvent::Failed { .. } | TaskEvent::Rejected { .. } => {
                (life.has_failed, life.is_done) = (true, false)
            }
            TaskEvent::ReworkOrdered { .. } => {
                life.has_failed = true;
                self.credit(author.as_ref(), |figures| figures.repairs.rework += 1);
            }
            TaskEvent::BreakerTripped { .. } => {
                self.credit(author.as_ref(), |figures| figures.repairs.escalate += 1)
            }
            TaskEvent::Landed { .. } | TaskEvent::Unchanged { .. } => life.is_done = true,
            TaskEvent::FixSubmitted { .. } => life.has_persons_fix = true,
            TaskEvent::Reopened { why: Reopening::NewTry | Reopening::Unblocked } => {}
            TaskEvent::Reopened { .. } => self.ended.push(std::mem::take(life)),
            TaskEvent::Repair { repair_outcome, .. } => {
                self.credit(author.as_ref(), |figures| match repair_outcome {
                    RepairOutcome::Retrying => figures.repairs.retry += 1,
                    RepairOutcome::Decomposed => figures.repairs.split += 1,
                    RepairOutcome::Pruned => figures.repairs.prune += 1,
                    RepairOutcome::Escalated => figures.repairs.escalate += 1,
                    RepairOutcome::SplitRefused => {}
                })
            }
            _ => {}
        }
    }

    fn credit(&mut self, worker: Option<&Worker>, change: impl FnOnce(&mut Figures)) {
        worker.map(|worker| self.figures.entry(worker.clone()).or_default()).map(change);
    }
}

impl Figures {
    fn pay(&mut self, usage: &Usage) {
        self.usage.add(usage);
        self.unpriced += u64::from(usage.cost_usd.is_none());
    }

    fn add(&mut self, other: &Self) {
        let to_milliseconds = |seconds: f64| (seconds * 1e3).round() / 1e3;
        self.runs += other.runs;
        self.tasks += other.tasks;
        self.done += other.done;
        self.first_try += other.first_try;
        self.first_try_rate = (self.tasks > 0).then(|| self.first_try as f64 / self.tasks as f64);
        self.attempts += other.attempts;
        self.repairs.retry += other.repairs.retry;
        self.repairs.rework += other.repairs.rework;
        self.repairs.split += other.repairs.split;
        self.repairs.prune += other.repairs.prune;
        self.repairs.escalate += other.repairs.escalate;
        self.agent_seconds = to_milliseconds(self.agent_seconds + other.agent_seconds);
        self.run_seconds = to_milliseconds(self.run_seconds + other.run_seconds);
        self.usage.add(&other.usage);
        self.unpriced += other.unpriced;
    }
}

/// A clock may be set back.
fn seconds(from: Timestamp, to: Timestamp) -> f64 {
    to.duration_since(from).as_secs_f64().max(0.0)
}
