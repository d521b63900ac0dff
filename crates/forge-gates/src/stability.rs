//! Whether repeated runs of the same tests agree.

use std::collections::{BTreeMap, BTreeSet};

use forge_core::Finding;
use serde::Serialize;

use crate::junit::{Case, Outcome};

/// What repeated runs show together.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether every run is there, and no test fails in any.
    pub ok: bool,
    /// How many runs there should be.
    pub expected: usize,
    /// How many there are.
    pub runs: usize,
    /// The numbers of those that have no report or ran no test.
    pub missing: Vec<usize>,
    /// The tests that pass in one run, and not in another, or that needed a retry.
    pub flaky: Vec<String>,
    /// The tests that fail and never pass.
    pub failing: Vec<String>,
}

impl Verdict {
    /// Each reason that it is not ok.
    pub fn findings(&self) -> Vec<Finding> {
        let missing = self.missing.iter().map(|run| {
            Finding::new(
                "missing-run",
                format!("run {run} has no report that is whole, or ran no test"),
            )
        });
        let flaky = self
            .flaky
            .iter()
            .map(|name| Finding::new("flaky", format!("`{name}` passes only sometimes")));
        let failing = self
            .failing
            .iter()
            .map(|name| Finding::new("test-fails", format!("`{name}` never passes")));
        missing.chain(flaky).chain(failing).collect()
    }
}

/// Judges the cases of each run, numbered from 1. A run with no report has none.
pub fn judge(runs: &[Vec<Case>]) -> Verdict {
    let is_there = |cases: &&Vec<Case>| cases.iter().any(|case| case.outcome != Outcome::Skipped);
    let missing: Vec<usize> =
        (1..).zip(runs).filter(|(_, cases)| !is_there(cases)).map(|(number, _)| number).collect();
    let worst: Vec<_> = runs.iter().filter(is_there).map(|cases| worst_by_name(cases)).collect();
    let names: BTreeSet<&str> = worst.iter().flat_map(|run| run.keys().copied()).collect();
    let retried: BTreeSet<&str> =
        runs.iter().flatten().filter(|case| case.was_retried).map(|case| &*case.name).collect();
    let (mut flaky, mut failing) = (Vec::new(), Vec::new());
    for name in names {
        let outcomes = || worst.iter().map(|run| run.get(name).copied());
        let (passes, fails) = (
            outcomes().any(|found| found == Some(Outcome::Passed)),
            outcomes().any(|found| found >= Some(Outcome::Failed)),
        );
        if passes
            && (outcomes().any(|found| found != Some(Outcome::Passed)) || retried.contains(name))
        {
            flaky.push(name.to_owned());
        } else if fails {
            failing.push(name.to_owned());
        }
    }
    let ok = !worst.is_empty() && missing.is_empty() && flaky.is_empty() && failing.is_empty();
    Verdict { ok, expected: runs.len(), runs: worst.len(), missing, flaky, failing }
}

/// Judges runs that are known by their numbers, of which there should be `expected`. They count
/// from 0 if there is such a run, and else from 1. Any beyond those expected are judged too.
pub fn judge_numbered(mut runs: BTreeMap<usize, Vec<Case>>, expected: u16) -> Verdict {
    let (first, expected) = (usize::from(!runs.contains_key(&0)), usize::from(expected));
    (first..first + expected).for_each(|number| _ = runs.entry(number).or_default());
    let (numbers, runs): (Vec<_>, Vec<_>) = runs.into_iter().unzip();
    let verdict = judge(&runs);
    let missing = verdict.missing.iter().map(|place| numbers[place - 1]).collect();
    Verdict { expected, missing, ..verdict }
}

/// Several cases may share a name.
pub(crate) fn worst_by_name(cases: &[Case]) -> BTreeMap<&str, Outcome> {
    let mut worst = BTreeMap::new();
    for case in cases {
        let outcome = worst.entry(case.name.as_str()).or_insert(case.outcome);
        *outcome = case.outcome.max(*outcome);
    }
    worst
}
