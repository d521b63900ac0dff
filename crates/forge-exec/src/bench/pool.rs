//! Which worktree is for what.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use forge_core::TaskId;
use forge_git::{Repo, Worktree};

use crate::Result;

/// What a worktree is used for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Slot {
    /// Any agent. These are reused, and keep their ignored build output.
    Agent,
    /// Any agent that plans or judges. No author works here, and nothing is kept of what one does.
    Judge,
    /// Hooks and checks. No agent ever runs here, so no file that one left can make a check pass.
    Check,
    /// The last check before delivery, made anew each time.
    Fresh,
    /// A person fixing this task.
    Person(TaskId),
}

/// The folder that holds a repository's worktrees, and which of the agents' are in use.
pub(crate) struct Pool {
    folder: PathBuf,
    leased: Mutex<BTreeSet<String>>,
}

pub(super) struct Lease<'a> {
    pool: &'a Pool,
    name: String,
}

impl Pool {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, leased: Mutex::default() }
    }

    /// Removes the worktree of a slot, if there is one.
    pub(crate) fn discard(&self, repo: &Repo, slot: &Slot) -> Result<()> {
        Ok(Worktree::find(repo, &self.take(slot).0).map_or(Ok(()), Worktree::remove)?)
    }

    /// Removes the worktrees that a kill left half made or half removed, other than people's.
    pub(crate) fn discard_broken(&self, repo: &Repo) -> Result<()> {
        let is_broken = |found: &Worktree| {
            found.path().starts_with(&self.folder) && !found.is_whole() && !super::is_persons(found)
        };
        Ok(Worktree::all(repo).into_iter().filter(is_broken).try_for_each(Worktree::remove)?)
    }

    pub(crate) fn folder(&self) -> &Path {
        &self.folder
    }

    pub(super) fn take(&self, slot: &Slot) -> (PathBuf, Option<Lease<'_>>) {
        let (name, lease) = match slot {
            Slot::Check => ("check".to_owned(), None),
            Slot::Fresh => ("fresh".to_owned(), None),
            Slot::Person(task) => (format!("take-{task}"), None),
            Slot::Agent | Slot::Judge => {
                // The lowest free number is the likeliest to have warm build output.
                let (kind, mut leased) =
                    (if *slot == Slot::Agent { "agent" } else { "judge" }, self.leased());
                let name = (1..)
                    .map(|number| format!("{kind}-{number}"))
                    .find(|name| !leased.contains(name));
                let name = name.unwrap_or_default();
                leased.insert(name.clone());
                (name.clone(), Some(Lease { pool: self, name }))
            }
        };
        (self.folder.join(name), lease)
    }

    fn leased(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.leased.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.pool.leased().remove(&self.name);
    }
}
