//! How each task of a phase spent its time, and what happened last.
//!
//! Times are milliseconds on the phase's own clock, which stands still between runs.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use forge_core::TaskId;
use forge_journal::{Caption, Event, PhaseState, Record, RunEvent, Stage, Task, TaskEvent};
use jiff::Timestamp;
use serde::Serialize;

const KEPT_ENTRIES: usize = 500;

#[derive(Clone, Default)]
pub(crate) struct Chronicle {
    pub spans: BTreeMap<TaskId, Vec<Span>>,
    /// The oldest first.
    pub activity: VecDeque<Entry>,
    /// When each run after the first started.
    pub resumed: Vec<u64>,
    clock: u64,
    /// The time of the last record, while a run goes on.
    ticked: Option<Timestamp>,
    checking: BTreeSet<TaskId>,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub(crate) struct Span {
    kind: Occupation,
    attempt: u32,
    start: u64,
    /// It has none while it lasts.
    end: Option<u64>,
    /// Whether it ended in a failure.
    failed: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Occupation {
    Agent,
    Verify,
    Review,
    /// It waits for its turn to be checked or to land.
    Queue,
    /// It waits for a person.
    Person,
}

#[derive(Clone, Serialize)]
pub(crate) struct Entry {
    seq: u64,
    timestamp: Timestamp,
    clock: u64,
    task: Option<TaskId>,
    #[serde(flatten)]
    caption: Caption,
}

impl Chronicle {
    /// Takes in `record`, which has led to `state`.
    pub(crate) fn note(&mut self, record: &Record, state: &PhaseState) {
        match &record.event {
            Event::Run(RunEvent::Superseded { .. }) => *self = Self::default(),
            Event::Run(RunEvent::Started { .. }) => {
                self.resumed.extend(Some(self.clock).filter(|it| *it > 0));
                self.ticked = Some(record.timestamp);
                self.checking.clear();
            }
            _ if self.ticked.is_some() && record.session_id == state.timeline.session_id => {
                self.clock = self.clock_at(record.timestamp);
                self.ticked =
                    self.ticked.max(Some(record.timestamp)).filter(|_| state.outcome.is_none());
            }
            _ => {}
        }
        let task = match &record.event {
            Event::Task(id, event) => {
                match event {
                    TaskEvent::CheckStarted { .. } => drop(self.checking.insert(id.clone())),
                    TaskEvent::CheckEnded => drop(self.checking.remove(id)),
                    _ => {}
                }
                state.tasks.get(id).into_iter().for_each(|task| self.follow(task));
                Some(id.clone())
            }
            Event::Run(
                RunEvent::Started { .. }
                | RunEvent::PlansRead { .. }
                | RunEvent::BranchRewound { .. },
            ) => {
                state.tasks.values().for_each(|task| self.follow(task));
                None
            }
            Event::Run(_) => None,
        };
        if let Some(caption) = Caption::of(&record.event, state) {
            let Record { seq, timestamp, .. } = *record;
            self.activity.push_back(Entry { seq, timestamp, clock: self.clock, task, caption });
            self.activity.drain(..self.activity.len().saturating_sub(KEPT_ENTRIES));
        }
    }

    /// How long the phase has been run for.
    pub(crate) fn length(&self, is_live: bool) -> u64 {
        if is_live { self.clock_at(Timestamp::now()) } else { self.clock }
    }

    fn clock_at(&self, now: Timestamp) -> u64 {
        let since = self.ticked.map_or(0, |then| now.as_millisecond() - then.as_millisecond());
        self.clock + u64::try_from(since).unwrap_or(0)
    }

    fn follow(&mut self, task: &Task) {
        let (id, attempt) = (&task.info.id, task.attempt_number());
        let now = match task.stage {
            _ if task.splitting.is_some() => Some(Occupation::Agent),
            Stage::Working => Some(Occupation::Agent),
            Stage::Queued if self.checking.contains(id) => Some(Occupation::Verify),
            Stage::Queued | Stage::Landing { .. } => Some(Occupation::Queue),
            Stage::Reviewing => Some(Occupation::Review),
            _ => task.stage.needs_person().then_some(Occupation::Person),
        };
        let spans = self.spans.entry(id.clone()).or_default();
        if let Some(open) = spans.last_mut().filter(|it| it.end.is_none()) {
            if (Some(open.kind), open.attempt) == (now, attempt) {
                return;
            }
            open.end = Some(self.clock);
        }
        // Events that are written together make no span, unless it is work that took no time.
        spans.pop_if(|it| it.kind == Occupation::Queue && it.end == Some(it.start));
        if let Some(last) = spans.iter_mut().rfind(|it| it.kind != Occupation::Queue) {
            last.failed |= task.stage == Stage::Failed;
        }
        spans.extend(now.map(|kind| Span {
            kind,
            attempt,
            start: self.clock,
            end: None,
            failed: false,
        }));
    }

    /// The task that worked last, and before each the one among its dependencies that did. Of
    /// those that are still at work, the one that started first counts.
    pub(crate) fn critical_path<'a>(&self, state: &'a PhaseState) -> Vec<&'a TaskId> {
        let last_of = |ids: Vec<&'a TaskId>| {
            let end = |id| {
                let span = self.spans.get(id)?.last()?;
                let open = if span.kind == Occupation::Person {
                    span.start
                } else {
                    u64::MAX - span.start
                };
                Some((span.end.unwrap_or(open), id))
            };
            ids.into_iter().filter_map(end).max().map(|(_, id)| id)
        };
        let mut path: Vec<&TaskId> = Vec::new();
        let mut next = last_of(state.tasks.keys().collect());
        while let Some(task) = next.and_then(|id| state.tasks.get(id)) {
            path.push(&task.info.id);
            // A half also comes after the task that was split.
            let whole = state.family(&task.info.id).take(1);
            next = last_of(
                task.info
                    .dependencies
                    .iter()
                    .chain(whole)
                    .filter(|it| !path.contains(it))
                    .collect(),
            );
        }
        path.reverse();
        path
    }
}
