//! Whether the tests that passed before a change still run and pass. This sees what no reading of the
//! source can, such as a program that exits early.

use std::collections::{BTreeMap, BTreeSet};

use forge_core::{FileChange, Finding};

use crate::junit::{Case, Outcome};
use crate::stability::worst_by_name;
use crate::tally::Tally;
use crate::tamper::{Fate, History, Vanished};

/// A finding for each test that passed `before` and does not pass `after`, unless `change` shows what
/// became of that very test. Whether such an edit is allowed is for the [tamper gate](crate::tamper).
pub fn judge(before: &[Case], after: &[Case], change: &[FileChange]) -> Vec<Finding> {
    let (before, after) = (worst_by_name(before), worst_by_name(after));
    let lost: BTreeSet<_> = passed(&before).filter(|name| after.get(name) != PASSED).collect();
    if lost.is_empty() {
        return Vec::new();
    }
    let arrived = passed(&after).filter(|name| !before.contains_key(name)).collect();
    let has_run = after.values().any(|now| *now != Outcome::Skipped);
    let mut ledger = Ledger { before, after, open: lost.clone(), arrived };
    let history = History::of(change);
    ledger.settle_deleted(&history);
    if has_run {
        ledger.settle_kept(&history);
        ledger.settle_moved();
    } else if !ledger.open.is_empty() {
        ledger.open = lost;
    }
    let findings = ledger.open.iter().map(|name| {
        let (rule, fate) = match ledger.after.get(name) {
            Some(Outcome::Failed | Outcome::Errored) => ("test-fails", "now fails"),
            Some(_) => ("test-skipped", "is now skipped"),
            None => ("test-vanished", "no longer runs"),
        };
        Finding::new(rule, format!("`{name}` passed before, and {fate}"))
    });
    findings.collect()
}

const PASSED: Option<&Outcome> = Some(&Outcome::Passed);

type Report<'a> = BTreeMap<&'a str, Outcome>;

struct Ledger<'a> {
    before: Report<'a>,
    after: Report<'a>,
    /// The lost tests that nothing has accounted for.
    open: BTreeSet<&'a str>,
    /// The passing tests with new names, each of which can stand for one lost test.
    arrived: BTreeSet<&'a str>,
}

impl<'a> Ledger<'a> {
    fn settle_deleted(&mut self, history: &History) {
        for fate in history.fates.iter().filter(|fate| fate.new.is_none()) {
            for name in self.lost_of(fate, history) {
                if !self.after.contains_key(name) {
                    self.open.remove(name);
                }
            }
        }
        self.open.retain(|name| self.after.contains_key(name) || !history.unparsed.had(name));
    }

    fn settle_kept(&mut self, history: &History) {
        for fate in &history.fates {
            let Some(new) = &fate.new else { continue };
            let lost = self.lost_of(fate, history);
            if lost.is_empty() {
                continue;
            }
            let mut passing = history.reported(new, self.after.keys().copied());
            passing.retain(|name| self.after.get(name) == PASSED);
            let mut heirs = passing.iter();
            for name in lost {
                let is_cut = |gone: &Vanished| {
                    fate.old.label(name).is_some_and(|it| fate.has_fewer_cases || gone.labels(it))
                };
                let is_excused = match self.after.get(name) {
                    Some(Outcome::Skipped) => fate.is_skipped || fate.may_fail,
                    Some(_) => false,
                    None => {
                        fate.is_skipped
                            || heirs.any(|heir| self.arrived.remove(heir))
                            || !passing.is_empty() && history.vanished(fate).is_some_and(is_cut)
                    }
                };
                if is_excused {
                    self.open.remove(name);
                }
            }
        }
    }

    /// Accounts for tests that pass in another class under the same name.
    fn settle_moved(&mut self) {
        let leaf = |name: &'a str| name.rsplit("::").next().unwrap_or(name);
        let mut arrived = Tally::of(self.arrived.iter().map(|name| leaf(name)));
        self.open.retain(|name| self.after.contains_key(name) || !arrived.take(&leaf(name)));
    }

    /// The open names that this test had in the earlier report.
    fn lost_of(&self, fate: &Fate, history: &History) -> Vec<&'a str> {
        if history.reported(&fate.old, self.open.iter().copied()).is_empty() {
            return Vec::new();
        }
        let mut names = history.reported(&fate.old, self.before.keys().copied());
        names.retain(|name| self.open.contains(name));
        names
    }
}

fn passed<'a>(report: &Report<'a>) -> impl Iterator<Item = &'a str> {
    report.iter().filter(|(_, outcome)| **outcome == Outcome::Passed).map(|(name, _)| *name)
}
