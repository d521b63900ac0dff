//! Removes what runs leave behind and no longer need.

use std::path::PathBuf;

use forge_git::{Branch, Worktree};
use serde::Serialize;

use crate::{Project, Result, bench};

/// What [`Project::clean`] removed, and what it left.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Cleaned {
    /// The worktrees removed.
    pub worktrees: Vec<PathBuf>,
    /// The run branches removed.
    pub branches: Vec<String>,
    /// The worktrees in which a person is still fixing a task.
    pub kept: Vec<PathBuf>,
}

impl Project {
    /// Removes Forge's worktrees, and the run branches that the user's branch already holds.
    ///
    /// The journal, the logs, the pinned trees and undelivered branches stay. So does a tree from
    /// [`take`](Self::take) whose edits have not landed, unless `force` is set.
    pub fn clean(mut self, force: bool) -> Result<Cleaned> {
        let _recorder = self.lock()?;
        let mut cleaned = Cleaned::default();
        let tasks = || self.ledger.phases().flat_map(|state| state.tasks.values());
        for worktree in Worktree::all(&self.repo).into_iter().filter(bench::is_ours) {
            let path = worktree.path().to_owned();
            if !force
                && tasks().any(|task| task.taken.as_ref().is_some_and(|taken| taken.path == path))
            {
                cleaned.kept.push(path);
            } else {
                worktree.remove()?;
                // This fails, as it should, while the folder holds anything.
                let _ = path.parent().map(std::fs::remove_dir);
                cleaned.worktrees.push(path);
            }
        }
        cleaned.worktrees.sort();

        let head = self.head()?;
        for branch in self
            .ledger
            .phases()
            .filter_map(|state| state.branch.as_ref())
            .map(|branch| Branch::new(&branch.name))
        {
            if let Some(commit) = self.repo.resolve(&branch.reference())?
                && self.repo.is_ancestor(&commit, &head)?
                && self.repo.checkouts_of(&branch)?.is_empty()
            {
                self.repo.swap(&branch, Some(&commit), None)?;
                cleaned.branches.push(branch.to_string());
            }
        }
        Ok(cleaned)
    }
}
