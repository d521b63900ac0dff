//! How a run is to go, and what it is to do.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use forge_agent::Agent;
use forge_core::doubt::Mode;
use forge_core::{Budget, PathPattern, PhaseId, Script, TaskId};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Cast;

/// A run's settings. They are fixed when it starts, so nothing that an agent edits can change them.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Who plays each role that `cast` gives to no other.
    pub agent: Option<Agent>,
    /// Which roles other agents and models play.
    pub cast: Cast,
    /// Which changes are reviewed, and how.
    pub review: ReviewOptions,
    /// Whether another workflow's demand for approval may hold up a task.
    pub mode: Mode,
    /// How many tasks may be under way at once.
    pub jobs: NonZeroUsize,
    /// How many trees may be checked at once. The default is half the cores, and at least two.
    pub verify_jobs: Option<NonZeroUsize>,
    /// How often a run in which nothing happens reports its [`Activity`](crate::Activity).
    pub pulse: Duration,
    /// When a task may start.
    pub schedule: Schedule,
    /// Whether to go on, after an escalation, with the tasks that it does not block.
    pub keep_going: bool,
    /// How many retries each task gets.
    pub retry_budget: u32,
    /// Whether a task may land with neither a verify command nor a project check.
    pub allow_unverified: bool,
    /// When the run is out of time.
    pub deadline: Deadline,
    /// How long an agent may work on one attempt.
    pub task_timeout: Duration,
    /// How long an agent may print nothing.
    pub silence_timeout: Duration,
    /// The first wait after a rate limit that states no reset. Each further one is twice as long.
    pub backoff: Duration,
    /// What the phase's agents may spend, over all its runs.
    pub run_budget: Budget,
    /// What the agents of one task and its halves may spend.
    pub task_budget: Budget,
    /// What confines agents, hooks, setup and checks.
    pub sandbox: SandboxOptions,
    /// Where runs are shared with other clones.
    pub remote: Remote,
    /// Whether nobody is there: git asks for no passphrase, and an unfinished run leaves a bundle.
    pub headless: bool,
    /// How long one check, hook or setup command may take.
    pub verify_timeout: Duration,
    /// The project check, which every tree must pass.
    pub check: Option<Script>,
    /// The JUnit report that the project check writes.
    pub junit: Option<PathPattern>,
    /// How many times the project check runs on each tree, so that flaky tests show.
    pub repeat: NonZeroUsize,
    /// What the gates ask for, beyond what they always do.
    pub gates: GateOptions,
    /// What the code graph adds to prompts and summaries.
    pub graph: GraphOptions,
    /// What a run remembers and is reminded of.
    pub memory: MemoryOptions,
    /// Whether and where a run records which guidance its agents use.
    pub telemetry: TelemetryOptions,
    /// The command that installs dependencies in a worktree.
    pub setup: Option<Script>,
    /// Whether worktrees get their submodules checked out.
    pub submodules: bool,
    /// The folder, outside the repository, below which worktrees are kept.
    pub worktrees: PathBuf,
    /// A commit's subject, with `{id}`, `{name}` and `{name_lower}` filled in.
    pub commit_subject: String,
}

/// What the gates ask for, beyond what they always do.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GateOptions {
    /// Whether a file outside the plan that nothing explains fails the attempt.
    pub scope_blocks: bool,
    /// Whether a Tier 2 change waits for approval, as a Tier 3 change always does.
    pub approve_tier_2: bool,
    /// The e-mail addresses of those who may approve. With none, anyone may.
    pub approvers: Vec<String>,
    /// The file that these options were read from. A change to it is reported or, if any of
    /// the others is set, waits for approval.
    pub settings_file: Option<PathBuf>,
    /// The scanner whose critical findings stop a run.
    pub scanner: Option<Scanner>,
    /// The document that must mention each new personal-data field.
    pub retention: Option<PathPattern>,
    /// The command that audits the dependencies once a manifest has changed.
    pub audit: Option<Script>,
}

/// A command that writes a SARIF report.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scanner {
    /// The command.
    pub command: Script,
    /// Where it writes the report.
    pub report: PathPattern,
}

impl Scanner {
    /// A command, and where it writes its report.
    pub fn new(command: Script, report: PathPattern) -> Self {
        Self { command, report }
    }
}

impl GateOptions {
    /// Whether the person `Name <address>` may approve.
    pub(crate) fn may_approve(&self, person: &str) -> bool {
        let address = person.rsplit('<').next().unwrap_or_default().trim_end_matches('>');
        self.approvers.is_empty()
            || self.approvers.iter().any(|allowed| allowed.trim().eq_ignore_ascii_case(address))
    }
}

/// Which changes are reviewed, and how.
#[derive(Clone, Copy, Debug, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReviewOptions {
    /// Which.
    pub when: ReviewWhen,
    /// How many rounds of rework a task gets before its open findings are ruled on.
    pub rounds: u32,
    /// Whether a blocking or important finding goes to rework only with a test that Forge saw fail.
    pub reproduce: bool,
}

/// Which changes are reviewed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReviewWhen {
    /// Those with a verify that no command checks, or with changed tests to look at.
    #[default]
    Prose,
    /// All that an agent makes.
    Always,
    /// None.
    Never,
}

impl Default for ReviewOptions {
    fn default() -> Self {
        Self {
            when: ReviewWhen::default(),
            rounds: forge_repair::breaker::DEFAULT_ROUNDS,
            reproduce: false,
        }
    }
}

/// What the code graph adds to prompts and summaries.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct GraphOptions {
    /// Whether a run builds it at all.
    pub enabled: bool,
    /// About how many tokens the map in a prompt may take.
    pub map_tokens: usize,
}

impl Default for GraphOptions {
    fn default() -> Self {
        Self { enabled: true, map_tokens: 1_000 }
    }
}

/// What a run remembers and is reminded of.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MemoryOptions {
    /// Whether anything may be added, rated or forgotten.
    pub write: bool,
    /// The age at which an entry that has not been useful since is stale.
    pub stale_after: Duration,
    /// The external backend's program and first arguments, if there is one.
    pub backend: Vec<String>,
    /// About how many tokens the notes in a prompt may take.
    pub prompt_tokens: usize,
}

impl Default for MemoryOptions {
    fn default() -> Self {
        let forge_memory::Options { write, stale_after, backend, .. } = Default::default();
        Self { write, stale_after, backend, prompt_tokens: 600 }
    }
}

/// Whether and where a run records which guidance its agents use.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TelemetryOptions {
    /// Whether anything is recorded.
    pub enabled: bool,
    /// The log, from the top of the checkout.
    pub log: PathBuf,
    /// What one event covers.
    pub granularity: Granularity,
}

/// What one event of a run's telemetry covers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Granularity {
    /// All the attempts at a task.
    #[default]
    Task,
    /// One attempt.
    #[serde(alias = "step")]
    PhaseStep,
}

impl Default for TelemetryOptions {
    fn default() -> Self {
        Self {
            enabled: false,
            log: forge_telemetry::DEFAULT_FILE.into(),
            granularity: Granularity::Task,
        }
    }
}

/// When a run is out of time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Deadline {
    /// This long after it starts.
    After(Duration),
    /// At this moment.
    At(Timestamp),
}

/// Whether and how commands are confined.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct SandboxOptions {
    /// When they are confined.
    pub mode: SandboxMode,
    /// The home folder whose package caches and agent state may be written.
    pub home: Option<PathBuf>,
    /// Further folders and files that may be written.
    pub writable: Vec<PathBuf>,
}

/// Whether commands are confined.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SandboxMode {
    /// Where bubblewrap works, and with a warning where it does not.
    #[default]
    Auto,
    /// Always; nothing runs without bubblewrap.
    Required,
    /// Never.
    Off,
}

/// The git remote through which runs pass between clones.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Remote {
    /// Its name.
    pub name: String,
    /// Whether a run pushes its branch and its records there as tasks land.
    pub push: bool,
}

impl Default for Remote {
    fn default() -> Self {
        Self { name: "origin".to_owned(), push: false }
    }
}

impl Deadline {
    /// The moment, for a run that starts at `start`.
    #[doc(hidden)]
    pub fn moment(self, start: Timestamp) -> Timestamp {
        match self {
            Self::After(length) => start.checked_add(length).unwrap_or(Timestamp::MAX),
            Self::At(moment) => moment,
        }
    }
}

/// When a task may start.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
    /// How many trees are checked at once, at most.
    #[doc(hidden)]
    pub fn check_jobs(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, NonZeroUsize::get);
        self.verify_jobs
            .map_or_else(|| (cores() / 2).max(2), NonZeroUsize::get)
            .min(self.jobs.get())
    }

    /// The project check, unless it cannot fail or never exits.
    pub(crate) fn check_that_counts(&self) -> Option<&Script> {
        self.check.as_ref().filter(|check| check.flaw().is_none())
    }

    /// The defaults, with no agent and no project check.
    pub fn new(worktrees: PathBuf) -> Self {
        Self {
            agent: None,
            cast: Cast::default(),
            review: ReviewOptions::default(),
            mode: Mode::default(),
            jobs: NonZeroUsize::MIN.saturating_add(3),
            verify_jobs: None,
            pulse: Duration::from_secs(10),
            schedule: Schedule::default(),
            keep_going: false,
            retry_budget: forge_repair::DEFAULT_RETRY_BUDGET,
            allow_unverified: false,
            deadline: Deadline::After(Duration::from_mins(120)),
            task_timeout: Duration::from_mins(30),
            silence_timeout: Duration::from_mins(15),
            backoff: Duration::from_secs(5),
            run_budget: Budget::default(),
            task_budget: Budget::default(),
            sandbox: SandboxOptions::default(),
            remote: Remote::default(),
            headless: false,
            verify_timeout: Duration::from_mins(15),
            check: None,
            junit: None,
            repeat: NonZeroUsize::MIN,
            gates: GateOptions::default(),
            graph: GraphOptions::default(),
            memory: MemoryOptions::default(),
            telemetry: TelemetryOptions::default(),
            setup: None,
            submodules: true,
            worktrees,
            commit_subject: "feat({id}): {name}".to_owned(),
        }
    }
}
