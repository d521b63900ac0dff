//! Where Forge keeps its own files: `forge/` in the common git directory.

use std::path::{Path, PathBuf};

use forge_core::TaskId;

/// The paths of a repository's journal, locks and logs.
#[derive(Clone, Debug)]
pub struct Store(PathBuf);

/// The files that Forge adds to an attempt's logs, beside those of the agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LogFile {
    /// What the attempt changed, as a patch.
    Diff,
    /// Each hook and check that ran on its tree, with the output.
    Verify,
    /// The output of the worktree's setup command.
    Setup,
    /// How it ended, for the next run in case this one is killed before that is in the journal.
    Ending,
}

impl Store {
    /// The store of the repository whose common git directory is `git_dir`.
    pub fn new(git_dir: &Path) -> Self {
        Self(git_dir.join("forge"))
    }

    /// The folder itself.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// The code graph. A linked checkout keeps its own, in the store of its own git directory.
    pub fn graph(&self) -> PathBuf {
        self.0.join("graph")
    }

    /// The operational memory, which all checkouts share.
    pub fn memory(&self) -> PathBuf {
        self.0.join("memory.jsonl")
    }

    /// The journal.
    pub fn journal(&self) -> PathBuf {
        self.0.join("journal.jsonl")
    }

    /// The file that names the checkout of the latest run. A repository may have several.
    #[doc(hidden)]
    pub fn checkout_note(&self) -> PathBuf {
        self.0.join("checkout")
    }

    /// The folder with the logs of one attempt.
    pub fn attempt_logs(&self, task: &TaskId, attempt: u32) -> PathBuf {
        self.task_logs(task).join(attempt.to_string())
    }

    /// One file of an attempt's logs.
    pub fn attempt_log(&self, task: &TaskId, attempt: u32, file: LogFile) -> PathBuf {
        self.attempt_logs(task, attempt).join(match file {
            LogFile::Diff => "change.patch",
            LogFile::Verify => "verify.log",
            LogFile::Setup => "setup.log",
            LogFile::Ending => "ending.json",
        })
    }

    /// The folder with the logs of an agent that was asked for a split, counted from 1.
    #[doc(hidden)]
    pub fn split_logs(&self, task: &TaskId, number: u32) -> PathBuf {
        self.task_logs(task).join(format!("split-{number}"))
    }

    /// The folder with the logs of an agent of a task's reviews, counted from 1.
    #[doc(hidden)]
    pub fn consultation_logs(&self, task: &TaskId, number: u32) -> PathBuf {
        self.task_logs(task).join(format!("review-{number}"))
    }

    /// The folder with the logs of the latest agents in a role that is for no one task.
    #[doc(hidden)]
    pub fn role_logs(&self, role: &str) -> PathBuf {
        self.0.join("logs").join(role)
    }

    /// The output of the latest check on the user's commit.
    #[doc(hidden)]
    pub fn base_log(&self) -> PathBuf {
        self.0.join("logs/base.log")
    }

    /// The output of the wave gates on one commit.
    #[doc(hidden)]
    pub fn gates_log(&self, commit: &forge_core::ObjectId) -> PathBuf {
        self.gates_logs().join(format!("{}.log", commit.short()))
    }

    /// The folder with the output of the wave gates.
    #[doc(hidden)]
    pub fn gates_logs(&self) -> PathBuf {
        self.0.join("logs/gates")
    }

    /// The folder in which other processes leave requests for the active run.
    #[doc(hidden)]
    pub fn inbox(&self) -> PathBuf {
        self.0.join("inbox")
    }

    /// The JUnit report of each tree that the active run has checked.
    #[doc(hidden)]
    pub fn reports(&self) -> PathBuf {
        self.0.join("reports")
    }

    /// Where an unfinished headless run leaves its resume package.
    #[doc(hidden)]
    pub fn bundle(&self) -> PathBuf {
        self.0.join("resume.bundle")
    }

    /// Where a view is copied to before it is rebuilt.
    pub(crate) fn damaged(&self) -> PathBuf {
        self.0.join("damaged")
    }

    /// The folder with all logs of one task.
    #[doc(hidden)]
    pub fn task_logs(&self, task: &TaskId) -> PathBuf {
        self.0.join("logs").join(task.to_string())
    }
}
