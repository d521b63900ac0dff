//! The circuit breaker: when another round of rework would be money thrown away.
//!
//! ```
//! use forge_repair::breaker::{Round, Trip, check};
//!
//! let first = Round::reviewed(["null-check".to_owned()]);
//! assert_eq!(check(&first, &Round::reviewed(["naming".to_owned()])), None);
//! assert!(matches!(check(&first, &first), Some(Trip::SameFinding(_))));
//! ```

use std::collections::BTreeSet;

use forge_core::Failure;

use crate::signature;

/// How many rounds of rework a task gets unless settings say otherwise.
pub const DEFAULT_ROUNDS: u32 = 3;

/// How one round ended.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Round {
    /// The fingerprints of its open findings that are blocking or important.
    pub findings: BTreeSet<String>,
    /// Its failing tests and its error lines, without what differs from run to run.
    pub errors: BTreeSet<String>,
    /// Whether its rework left the tree as it was.
    pub changed_nothing: bool,
    /// Whether nothing is left to pay another agent with.
    pub budget_spent: bool,
}

/// Why rework stops.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Trip {
    /// A round changed nothing.
    NoChange,
    /// Two rounds running have the findings with these fingerprints.
    SameFinding(Vec<String>),
    /// Two rounds running failed to build or test in the same way.
    SameError,
    /// The budget is spent.
    Budget,
}

impl Round {
    /// A round that ended in a review with these findings.
    pub fn reviewed(findings: impl IntoIterator<Item = String>) -> Self {
        Self { findings: findings.into_iter().collect(), ..Self::default() }
    }

    /// The same round, with the output of a build or a test that failed.
    pub fn with_output(self, output: &str) -> Self {
        let known = signature::of_output(output, 1, "");
        Self { errors: known.tests.into_keys().chain(known.errors.into_keys()).collect(), ..self }
    }

    /// The same round, with a failed check. Two commands that print the same have not failed alike.
    pub fn with_failure(self, failure: &Failure) -> Self {
        let mut round = self.with_output(&failure.output);
        round.errors.extend(Self::default().with_output(&failure.message).errors);
        round.errors.insert(failure.kind.to_string());
        round
    }
}

/// Whether rework must stop after `now`, which followed `before`.
pub fn check(before: &Round, now: &Round) -> Option<Trip> {
    let persisting: Vec<String> = before.findings.intersection(&now.findings).cloned().collect();
    match () {
        () if now.changed_nothing => Some(Trip::NoChange),
        () if !persisting.is_empty() => Some(Trip::SameFinding(persisting)),
        () if !now.errors.is_empty() && now.errors == before.errors => Some(Trip::SameError),
        () => now.budget_spent.then_some(Trip::Budget),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_is_the_same_wherever_it_has_moved_and_fewer_errors_are_progress() {
        let round = |output| Round::default().with_output(output);
        let two = round("a.c:3:9: error: no `x`\nb.c:1:1: error: no `y`\nFinished in 2.1s");
        let moved = round("a.c:14:2: error: no `x`\nb.c:7:1: error: no `y`\nFinished in 0.4s");
        assert_eq!(check(&two, &moved), Some(Trip::SameError));
        assert_eq!(check(&two, &round("b.c:1:1: error: no `y`")), None);
        assert_eq!(check(&Round::default(), &Round::default()), None);
    }
}
