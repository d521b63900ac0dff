//! How a run is to go, and what it is to do.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use forge_agent::Agent;
use forge_core::{PathPattern, PhaseId, Script, TaskId};
use serde::{Deserialize, Serialize};

/// A run's settings. They are fixed when it starts, so nothing that an agent edits can change them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Who writes the code.
    pub agent: Option<Agent>,
    /// How many tasks may be under way at once.
    pub jobs: NonZeroUsize,
    /// When a task may start.
    pub schedule: Schedule,
    /// Whether to go on, after an escalation, with the tasks that it does not block.
    pub keep_going: bool,
    /// How many retries each task gets.
    pub retry_budget: u32,
    /// Whether a task may land with neither a verify command nor a project check.
    pub allow_unverified: bool,
    /// How long an agent may work on one attempt.
    pub task_timeout: Duration,
    /// How long one check, hook or setup command may take.
    pub verify_timeout: Duration,
    /// The project check, which every tree must pass.
    pub check: Option<Script>,
    /// The JUnit report that the project check writes.
    pub junit: Option<PathPattern>,
    /// The command that installs dependencies in a worktree.
    pub setup: Option<Script>,
    /// Whether worktrees get their submodules checked out.
    pub submodules: bool,
    /// The folder, outside the repository, below which worktrees are kept.
    pub worktrees: PathBuf,
    /// A commit's subject, with `{id}`, `{name}` and `{name_lower}` filled in.
    pub commit_subject: String,
}

/// When a task may start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    /// As soon as it is ready, longest remaining path first.
    #[default]
    Ready,
    /// When the whole wave before it has ended and passed the wave gates.
    Waves,
}

/// What one run is asked to do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Request {
    /// The phase. By default, that of the tasks named below, or else the first unfinished one.
    pub phase: Option<PhaseId>,
    /// Tasks to do again, however they ended.
    pub redo: Vec<TaskId>,
    /// Check and land a person's fix for this task, and start no agent.
    pub resolve: Option<TaskId>,
}

impl Options {
    /// The project check, unless it cannot fail or never exits.
    pub(crate) fn check_that_counts(&self) -> Option<&Script> {
        self.check.as_ref().filter(|check| check.flaw().is_none())
    }

    /// The defaults, with no agent and no project check.
    pub fn new(worktrees: PathBuf) -> Self {
        Self {
            agent: None,
            jobs: NonZeroUsize::MIN.saturating_add(3),
            schedule: Schedule::default(),
            keep_going: false,
            retry_budget: forge_repair::DEFAULT_RETRY_BUDGET,
            allow_unverified: false,
            task_timeout: Duration::from_mins(30),
            verify_timeout: Duration::from_mins(15),
            check: None,
            junit: None,
            setup: None,
            submodules: true,
            worktrees,
            commit_subject: "feat({id}): {name}".to_owned(),
        }
    }
}
