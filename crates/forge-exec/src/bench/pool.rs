//! Which worktree is for what.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use forge_core::{ObjectId, TaskId};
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

/// The folder that holds a repository's worktrees, and which of them are in use.
pub(crate) struct Pool {
    folder: PathBuf,
    leased: Mutex<BTreeSet<String>>,
    /// Those opened so far, each of which remembers how it was left.
    opened: Mutex<HashMap<PathBuf, Worktree>>,
}

pub(super) struct Lease<'a> {
    pool: &'a Pool,
    name: String,
}

impl Pool {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, leased: Mutex::default(), opened: Mutex::default() }
    }

    /// Removes the worktrees of a slot, none of which may be in use.
    pub(crate) fn discard(&self, repo: &Repo, slot: &Slot) -> Result<()> {
        let is_its = |found: &Worktree| {
            let name = found.path().strip_prefix(&self.folder).ok().and_then(Path::to_str);
            let kind = slot.name();
            name.and_then(|name| name.strip_prefix(&kind))
                .is_some_and(|rest| rest.is_empty() || slot.is_numbered() && rest.starts_with('-'))
        };
        Ok(Worktree::all(repo).into_iter().filter(is_its).try_for_each(Worktree::remove)?)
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
        let kind = slot.name();
        if !slot.is_numbered() {
            return (self.folder.join(kind), None);
        }
        // The lowest free number is the likeliest to have warm build output.
        let mut leased = self.leased();
        let name = (1..).map(|number| format!("{kind}-{number}")).find(|it| !leased.contains(it));
        let name = name.unwrap_or_default();
        leased.insert(name.clone());
        (self.folder.join(&name), Some(Lease { pool: self, name }))
    }

    pub(super) fn open(&self, repo: &Repo, path: &Path, commit: &ObjectId) -> Result<Worktree> {
        let opened = || self.opened.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(known) = opened().get(path).filter(|known| known.is_whole()) {
            return Ok(known.clone());
        }
        let worktree = Worktree::open(repo, path, commit)?;
        opened().insert(path.to_owned(), worktree.clone());
        Ok(worktree)
    }

    fn leased(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.leased.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Slot {
    fn name(&self) -> String {
        match self {
            Self::Agent => "agent".to_owned(),
            Self::Judge => "judge".to_owned(),
            Self::Check => "check".to_owned(),
            Self::Fresh => "fresh".to_owned(),
            Self::Person(task) => format!("take-{task}"),
        }
    }

    /// Whether it has as many worktrees as are needed at once.
    fn is_numbered(&self) -> bool {
        matches!(self, Self::Agent | Self::Judge | Self::Check)
    }
}

impl Drop for Lease<'_> {
    fn drop(&mut self) {
        self.pool.leased().remove(&self.name);
    }
}
