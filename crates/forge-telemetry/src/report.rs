//! Ranks the artefacts of a log by how often they were applied.

mod render;

use std::cmp::Reverse;
use std::collections::BTreeSet;

use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::Serialize;

pub use render::Format;

use crate::event::Depth;
use crate::{Artefact, Error, Event, Flaw, Log};

/// How much of the log one thread takes at a time.
const PART_BYTES: u64 = 1 << 20;

/// What a [`Report`] covers.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReportOptions {
    /// Earlier events are not counted.
    pub since: Option<Timestamp>,
    /// The most rows of each bucket. The last bucket keeps its lowest.
    pub top: Option<usize>,
    /// The artefacts that exist, to find those that no event names.
    pub existing: BTreeSet<Artefact>,
}

/// What was used, and what was not. [`render`](Self::render) is the way to show it.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The start of the period.
    pub since: Option<Timestamp>,
    /// How many events lie in it.
    pub events: u64,
    /// How many lines of the whole log were skipped as invalid.
    pub skipped: u64,
    /// How many artefacts were consulted in the period, before [`ReportOptions::top`].
    pub artefacts: usize,
    /// The most applied first, and of those the most consulted.
    pub ranked: Vec<Row>,
    /// Those that exist, and were consulted only before the period.
    pub idle: Vec<Idle>,
    /// Those that exist, and that no event names.
    pub never_consulted: Vec<Artefact>,
}

/// One artefact's use.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// Which.
    #[serde(flatten)]
    pub artefact: Artefact,
    /// In how many events it was consulted.
    pub consulted: u64,
    /// In how many it was applied.
    pub applied: u64,
    /// `applied` over `consulted`.
    pub ratio: f64,
    /// The time of the latest.
    pub last_seen: Timestamp,
    /// Its place in the ranking.
    pub bucket: Bucket,
    /// Whether another bucket has a row with the same figures, so that only its name put it here.
    pub tied: bool,
}

/// An artefact that has fallen out of use.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Idle {
    /// Which.
    #[serde(flatten)]
    pub artefact: Artefact,
    /// When it was last consulted.
    pub last_seen: Timestamp,
}

/// A part of the ranking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Bucket {
    /// The top fifth, or the first of fewer than five, if it was ever applied.
    Essential,
    /// The rest.
    Useful,
    /// The bottom fifth, where there are five or more.
    RetirementCandidate,
}

/// What some lines add up to.
#[derive(Default)]
struct Count {
    events: u64,
    skipped: u64,
    tallies: FxHashMap<Artefact, Tally>,
}

#[derive(Clone, Copy)]
struct Tally {
    consulted: u64,
    applied: u64,
    last_seen: Timestamp,
}

impl Log {
    /// Reads the log once, in memory that grows with the number of artefacts and not of events.
    pub fn report(&self, options: &ReportOptions) -> Result<Report, Error> {
        let length = self.length()?;
        let parts = (0..length.div_ceil(PART_BYTES)).into_par_iter().map(|nth| {
            let (part, mut count) =
                (nth * PART_BYTES..length.min((nth + 1) * PART_BYTES), Count::default());
            self.read_part(part, |_, event| count.take(event, options.since)).map(|()| count)
        });
        let Count { events, skipped, tallies } =
            parts.try_reduce(Count::default, |a, b| Ok(a.merge(b)))?;
        let mut report = Report { since: options.since, events, skipped, ..Report::default() };
        for artefact in options.existing.iter().cloned() {
            match tallies.get(&artefact) {
                None => report.never_consulted.push(artefact),
                Some(&Tally { consulted: 0, last_seen, .. }) => {
                    report.idle.push(Idle { artefact, last_seen });
                }
                Some(_) => {}
            }
        }
        let ranked = rank(tallies);
        report.artefacts = ranked.len();
        for rows in ranked.chunk_by(|a, b| a.bucket == b.bucket) {
            let kept = options.top.map_or(rows.len(), |top| top.min(rows.len()));
            let first =
                if rows[0].bucket == Bucket::RetirementCandidate { rows.len() - kept } else { 0 };
            report.ranked.extend_from_slice(&rows[first..first + kept]);
        }
        Ok(report)
    }
}

impl Count {
    fn take(&mut self, event: Result<Event, Flaw>, since: Option<Timestamp>) {
        let Ok(event) = event else { return self.skipped += 1 };
        let consulted = u64::from(since.is_none_or(|since| event.ts >= since));
        self.events += consulted;
        for (artefact, depth) in event.engagement.all() {
            let applied = if *depth == Depth::Applied { consulted } else { 0 };
            self.add(artefact.clone(), Tally { consulted, applied, last_seen: event.ts });
        }
    }

    fn merge(mut self, other: Self) -> Self {
        other.tallies.into_iter().for_each(|(artefact, tally)| self.add(artefact, tally));
        Self { events: self.events + other.events, skipped: self.skipped + other.skipped, ..self }
    }

    fn add(&mut self, artefact: Artefact, more: Tally) {
        let sum = |tally: &mut Tally| {
            tally.consulted += more.consulted;
            tally.applied += more.applied;
            tally.last_seen = tally.last_seen.max(more.last_seen);
        };
        self.tallies.entry(artefact).and_modify(sum).or_insert(more);
    }
}

fn rank(tallies: FxHashMap<Artefact, Tally>) -> Vec<Row> {
    let mut all: Vec<_> = tallies.into_iter().filter(|(_, tally)| tally.consulted > 0).collect();
    let order = |tally: &Tally| Reverse((tally.applied, tally.consulted));
    all.sort_by(|a, b| (order(&a.1), &a.0).cmp(&(order(&b.1), &b.0)));
    let (count, fifth) = (all.len(), all.len() / 5);
    let row = |(place, (artefact, Tally { consulted, applied, last_seen })): (usize, _)| {
        let bucket = match place {
            _ if place < fifth.max(1) && applied > 0 => Bucket::Essential,
            _ if place >= count - fifth => Bucket::RetirementCandidate,
            _ => Bucket::Useful,
        };
        let ratio = applied as f64 / consulted as f64;
        Row { artefact, consulted, applied, ratio, last_seen, bucket, tied: false }
    };
    let mut rows: Vec<Row> = all.into_iter().enumerate().map(row).collect();
    for equals in rows.chunk_by_mut(|a, b| (a.applied, a.consulted) == (b.applied, b.consulted)) {
        let tied = equals.iter().any(|it| it.bucket != equals[0].bucket);
        equals.iter_mut().for_each(|it| it.tied = tied);
    }
    rows
}
