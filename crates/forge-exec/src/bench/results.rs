//! What a run has learnt from its commands, so that none runs twice on one tree.
//!
//! It lasts for one run: between runs, tools and services may have changed.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, RwLock};

use forge_core::text::sha256;
use forge_core::{Finding, KnownFailures, ObjectId};

use super::commands::Ran;

#[derive(Default)]
pub(crate) struct Results {
    pub commands: Memo<Arc<Outcome>>,
    /// The scanner's critical findings.
    pub scans: Memo<Vec<Finding>>,
    /// The tree that `pre-commit` made of a tree that it passed.
    pub hooks: Memo<ObjectId>,
    /// The commits whose checks are under way.
    pending: Mutex<HashSet<ObjectId>>,
    ended: Condvar,
    /// Held while a check runs.
    machine: RwLock<()>,
}

/// What came of one command on one tree.
pub(crate) struct Outcome {
    /// With the output of a failure only, and that abridged.
    pub ran: Ran,
    /// The tracked files that it edited.
    pub edits: Vec<PathBuf>,
    /// How it failed, if it is the project check.
    pub failures: KnownFailures,
    /// A copy of the JUnit report that it wrote as the project check.
    pub report: Option<PathBuf>,
}

/// Values that take long to work out.
pub(crate) struct Memo<V>(Mutex<HashMap<String, Arc<Mutex<Option<V>>>>>);

/// Says that a commit is being checked, until it is dropped.
pub(crate) struct Pending<'a>(&'a Results, ObjectId);

impl Results {
    pub(crate) fn forget(&self) {
        lock(&self.commands.0).clear();
        lock(&self.scans.0).clear();
        lock(&self.hooks.0).clear();
    }

    pub(crate) fn beside_others<T>(&self, check: impl FnOnce() -> T) -> T {
        let _shared = self.machine.read();
        check()
    }

    pub(crate) fn alone<T>(&self, check: impl FnOnce() -> T) -> T {
        let _own = self.machine.write();
        check()
    }

    pub(crate) fn expect(&self, commit: &ObjectId) -> Pending<'_> {
        lock(&self.pending).insert(commit.clone());
        Pending(self, commit.clone())
    }

    /// Returns once no check of `commit` is under way.
    pub(crate) fn wait_for(&self, commit: &ObjectId) {
        drop(self.ended.wait_while(lock(&self.pending), |pending| pending.contains(commit)));
    }
}

impl<V> Memo<V> {
    /// Lets `work` read and set the value for `key`. Another thread that wants it waits meanwhile.
    pub(crate) fn with<T>(&self, key: &[&str], work: impl FnOnce(&mut Option<V>) -> T) -> T {
        let slot = Arc::clone(lock(&self.0).entry(sha256(key.join("\0"))).or_default());
        work(&mut lock(&slot))
    }
}

impl<V> Default for Memo<V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl Drop for Pending<'_> {
    fn drop(&mut self) {
        lock(&self.0.pending).remove(&self.1);
        self.0.ended.notify_all();
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
