//! What a run tells its caller as it goes.

use std::collections::{BTreeMap, BTreeSet};

use forge_core::{TaskId, Usage};
use forge_journal::Record;

/// Something to show.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Update<'a> {
    /// A record is on disk.
    Record(&'a Record),
    /// What is going on between records. It follows each group of them, in a large phase once a
    /// second at most, and comes with each [`pulse`](crate::Options::pulse).
    Activity(&'a Activity),
}

/// What a run's workers are doing.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Activity {
    /// What each running agent has spent, as far as it has said.
    pub agents: BTreeMap<TaskId, Usage>,
    /// The tasks whose trees are being checked.
    pub checking: BTreeSet<TaskId>,
    /// What is being done with the run branch.
    pub branch: Option<BranchWork>,
}

/// Work on the run branch that may take a while.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum BranchWork {
    /// The wave gates are running.
    Gates,
    /// The last checks and the delivery are under way.
    Delivering,
}
