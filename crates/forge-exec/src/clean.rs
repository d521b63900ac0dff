//! Removes what runs leave behind and no longer need.

use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use forge_core::PhaseId;
use forge_git::{Branch, Worktree};
use forge_journal::{Stage, Task};
use serde::Serialize;

use crate::marks::Marks;
use crate::{Project, Result, bench};

/// What [`Project::clean`] removed, and what it left.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Cleaned {
    /// The worktrees removed.
    pub worktrees: Vec<PathBuf>,
    /// The run branches removed.
    pub branches: Vec<String>,
    /// The worktrees that hold a person's fix, or what a killed run's agent wrote.
    pub kept: Vec<PathBuf>,
}

/// What [`Project::prune_logs`] removed, and what it left.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Pruned {
    /// The logs removed: a folder for each attempt, and a file for each run of the wave gates.
    pub logs: Vec<PathBuf>,
    /// Their size.
    pub bytes: u64,
    /// The phases that can be resumed, whose logs all stay.
    pub kept_phases: Vec<PhaseId>,
}

impl Project {
    /// Removes the logs of finished phases that were last written more than `age` ago.
    #[doc(hidden)]
    pub fn prune_logs(mut self, age: Duration) -> Result<Pruned> {
        let _recorder = self.lock()?;
        let (mut pruned, mut folders, marks) = (Pruned::default(), Vec::new(), Marks::read(&self)?);
        for recorded in self.ledger.phases() {
            let current =
                self.catalog.phase(&recorded.id).map(|phase| self.current_state(phase, &marks));
            if current.as_ref().unwrap_or(recorded).is_finished() {
                folders.extend(recorded.tasks.keys().map(|id| self.store.task_logs(id)));
            } else {
                pruned.kept_phases.push(recorded.id.clone());
            }
        }
        // These are named by commit, and not by phase.
        folders.extend(pruned.kept_phases.is_empty().then(|| self.store.gates_logs()));
        for folder in folders {
            for path in folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
            {
                let (written, bytes) = measure(&path);
                if written.elapsed().is_ok_and(|elapsed| elapsed >= age) {
                    bench::clear(&folder, path.strip_prefix(&folder).unwrap_or(&path))?;
                    pruned.bytes += bytes;
                    pruned.logs.push(path);
                }
            }
            // This fails, as it should, while the folder holds anything.
            let _ = std::fs::remove_dir(folder);
        }
        pruned.logs.sort();
        Ok(pruned)
    }

    /// Removes Forge's worktrees, and the run branches that the user's branch already holds.
    ///
    /// The journal, the logs, the pinned trees and undelivered branches stay. So does a tree from
    /// [`take`](Self::take) whose edits have not landed, or one that a killed run left, unless `force` is set.
    pub fn clean(mut self, force: bool) -> Result<Cleaned> {
        let _recorder = self.lock()?;
        let mut cleaned = Cleaned::default();
        let tasks = || self.ledger.phases().flat_map(|state| state.tasks.values());
        for worktree in Worktree::all(&self.repo).into_iter().filter(bench::is_ours) {
            let path = worktree.path().to_owned();
            let occupant = bench::occupant(&worktree).map(|found| (found.task, found.attempt));
            let needs = |task: &Task| {
                task.taken.as_ref().is_some_and(|taken| taken.path == path)
                    || task.stage == Stage::Working
                        && occupant == Some((task.info.id.clone(), task.attempt_number()))
            };
            if !force && tasks().any(needs) {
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

/// When the files at or below `path` were last written, and their size.
fn measure(path: &Path) -> (SystemTime, u64) {
    let files =
        walkdir::WalkDir::new(path).into_iter().filter_map(|entry| entry.ok()?.metadata().ok());
    files.filter(|found| found.is_file()).fold(
        (SystemTime::UNIX_EPOCH, 0),
        |(newest, size), file| {
            (file.modified().map_or(newest, |time| time.max(newest)), size + file.len())
        },
    )
}
