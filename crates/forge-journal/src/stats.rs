//! How each agent and model has fared, over all the runs in a journal.

use std::collections::{BTreeMap, HashSet};

use forge_core::{PhaseId, TaskId, Usage};
use jiff::Timestamp;
use serde::Serialize;

use crate::{Error, Event, Ledger, Record, Reopening, RepairOutcome, RunEvent, Store, TaskEvent};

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
    /// The time from each attempt's start to its agent's end, where one run saw both.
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
    /// Splits.
    pub split: u64,
    /// Deferrals.
    pub prune: u64,
    /// Calls for a person.
    pub escalate: u64,
}

/// An agent and its model.
type Worker = (String, Option<String>);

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
        for ((agent, model), own) in count.figures {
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
        if let Event::Run(RunEvent::Started { agent, model, .. }) = &record.event {
            let (worker, counts) =
                ((agent.clone(), model.clone()), self.since.is_none_or(|since| now >= since));
            let run = Run { worker, counts, session_id: session_id.clone(), last_record: now };
            self.runs.insert(record.phase.clone(), run);
        }
        let Some(run) = self.runs.get_mut(&record.phase) else { return };
        // A task's earlier failures matter though they are not counted.
        let mut uncounted = Figures::default();
        let figures = match run.counts {
            true => self.figures.entry(run.worker.clone()).or_default(),
            false => &mut uncounted,
        };
        figures.runs += u64::from(matches!(record.event, Event::Run(RunEvent::Started { .. })));
        if run.session_id == *session_id {
            figures.run_seconds += seconds(std::mem::replace(&mut run.last_record, now), now);
        }
        let Event::Task(id, event) = &record.event else { return };
        let life = self.lives.entry(id.clone()).or_default();
        if let Some(usage) = event.usage() {
            figures.usage.add(usage);
            figures.unpriced += u64::from(usage.cost_usd.is_none());
            let started = life.started.take().filter(|(_, session)| session == session_id);
            figures.agent_seconds += started.map_or(0.0, |(start, _)| seconds(start, now));
        }
        match event {
            TaskEvent::AttemptStarted { .. } => {
                figures.attempts += 1;
                (life.started, life.has_persons_fix) = (Some((now, session_id.clone())), false);
            }
            TaskEvent::AttemptFinished { failure, .. } => {
                life.last = run.counts.then(|| run.worker.clone());
                life.first.get_or_insert_with(|| life.last.clone());
                life.has_failed |= failure.is_some();
            }
            TaskEvent::Failed { .. } | TaskEvent::Rejected { .. } => {
                (life.has_failed, life.is_done) = (true, false)
            }
            TaskEvent::Landed { .. } | TaskEvent::Unchanged { .. } => life.is_done = true,
            TaskEvent::FixSubmitted { .. } => life.has_persons_fix = true,
            TaskEvent::Reopened { why: Reopening::NewTry | Reopening::Unblocked } => {}
            TaskEvent::Reopened { .. } => self.ended.push(std::mem::take(life)),
            TaskEvent::Repair { repair_outcome, .. } => match repair_outcome {
                RepairOutcome::Retrying => figures.repairs.retry += 1,
                RepairOutcome::Decomposed => figures.repairs.split += 1,
                RepairOutcome::Pruned => figures.repairs.prune += 1,
                RepairOutcome::Escalated => figures.repairs.escalate += 1,
                RepairOutcome::SplitRefused => {}
            },
            _ => {}
        }
    }
}

impl Figures {
    fn add(&mut self, other: &Self) {
        let to_milliseconds = |seconds: f64| (seconds * 1e3).round() / 1e3;
        self.runs += other.runs;
        self.tasks += other.tasks;
        self.done += other.done;
        self.first_try += other.first_try;
        self.first_try_rate = (self.tasks > 0).then(|| self.first_try as f64 / self.tasks as f64);
        self.attempts += other.attempts;
        self.repairs.retry += other.repairs.retry;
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
