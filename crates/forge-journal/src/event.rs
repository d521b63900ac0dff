//! Everything that can happen in a run.

use std::path::PathBuf;

use forge_core::{
    Diagnostic, Evidence, Failure, Fingerprint, ObjectId, Repair, Script, TaskId, Usage,
};
use serde::{Deserialize, Serialize};

/// Something that happened to a run or to one of its tasks.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// It concerns the whole phase.
    Run(RunEvent),
    /// It concerns one task.
    Task(TaskId, TaskEvent),
}

/// Something that happened to a phase.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunEvent {
    /// A run passed pre-flight.
    #[serde(rename = "auto_mode_started")]
    Started {
        /// The kind of agent.
        agent: String,
        /// How many tasks may run at once.
        jobs: usize,
        /// How many retries each task gets.
        retry_budget: u32,
        /// How the project check fared on the user's commit.
        base_check: String,
    },
    /// The phase's plans were read, and differ from those last recorded.
    PlansRead {
        /// The phase's folder.
        folder: PathBuf,
        /// Every plan.
        tasks: Vec<TaskInfo>,
    },
    /// The run branch was brought in line with the user's branch.
    BranchSynced {
        /// The run branch.
        branch: String,
        /// The user's branch, or `None` for a detached HEAD.
        target: Option<String>,
        /// The user's commit.
        base: ObjectId,
        /// Where the run branch was.
        found: Option<ObjectId>,
        /// Where it is to be.
        tip: ObjectId,
        /// How that commit came about.
        how: Sync,
    },
    /// Landings were taken off the undelivered run branch, to be checked again.
    BranchRewound {
        /// Where the branch is to be.
        to: ObjectId,
        /// The tasks taken off, in the order that they had landed.
        requeued: Vec<TaskId>,
        /// Why.
        reason: String,
    },
    /// The run branch is now where the journal says.
    BranchMoved {
        /// Its commit.
        to: ObjectId,
    },
    /// The wave gates passed.
    WaveGatesPassed {
        /// The commit that they ran on.
        commit: ObjectId,
        /// Whether they ran in a fresh worktree, as they do before delivery.
        fresh: bool,
        /// How many commands they ran.
        commands: usize,
    },
    /// The wave gates failed.
    WaveGatesFailed {
        /// The commit that they ran on.
        commit: ObjectId,
        /// The task that caused it, if one did.
        culprit: Option<TaskId>,
        /// What failed.
        failure: Failure,
    },
    /// Summaries and split plans were put in a commit for the run branch.
    SummariesCommitted {
        /// That commit.
        commit: ObjectId,
    },
    /// The user's branch now holds everything that landed.
    Delivered {
        /// The commit that it was fast-forwarded to.
        commit: ObjectId,
    },
    /// The work stays on the run branch.
    DeliveryRefused {
        /// Why.
        reason: String,
    },
    /// The run needs a person, through no one task.
    #[serde(rename = "auto_mode_escalated")]
    Escalated(Escalation),
    /// Something that a person should know.
    Notice {
        /// What it is.
        message: String,
    },
    /// Every task has ended and the work is delivered.
    #[serde(rename = "auto_mode_completed")]
    Completed {
        /// Tasks that are done.
        tasks_completed: usize,
        /// Tasks that were deferred.
        tasks_pruned: usize,
    },
    /// The run ended before the phase was complete.
    #[serde(rename = "auto_mode_stopped")]
    Stopped {
        /// How it ended.
        outcome: Outcome,
        /// The errors that stopped it.
        errors: Vec<Diagnostic>,
    },
}

/// Something that happened to a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum TaskEvent {
    /// It was done before this journal knew of it.
    #[serde(rename = "task_adopted")]
    Adopted(Adoption),
    /// It is to be done again.
    #[serde(rename = "task_reopened")]
    Reopened {
        /// Why.
        why: Reopening,
    },
    /// An agent is starting on it.
    AttemptStarted {
        /// The attempt's number, from 1.
        attempt: u32,
        /// The commit that it starts from.
        base: ObjectId,
    },
    /// The agent ended and its tree is pinned.
    AttemptFinished {
        /// The attempt's number.
        attempt: u32,
        /// What the agent said, and the summary that it wrote.
        words: String,
        /// What it cost.
        usage: Usage,
        /// The tree.
        candidate: Candidate,
        /// Why the tree is not worth checking, if it is not.
        failure: Option<Failure>,
    },
    /// The attempt was cut off through no fault of the task. It uses no retry.
    AttemptAbandoned {
        /// The attempt's number.
        attempt: u32,
        /// Why.
        reason: String,
        /// What it cost.
        usage: Usage,
        /// What it had written.
        candidate: Option<Candidate>,
    },
    /// Its tree failed a check.
    #[serde(rename = "task_failed")]
    Failed {
        /// How.
        failure: Failure,
        /// Another task's verify that it broke, and must pass from now on.
        must_pass: Option<Obligation>,
    },
    /// Its commit passed every check, and the run branch is about to move.
    LandingStarted {
        /// The tip that it was checked on.
        parent: ObjectId,
        /// The commit.
        commit: ObjectId,
        /// What was checked.
        evidence: Evidence,
    },
    /// Its commit is on the run branch.
    #[serde(rename = "task_landed")]
    Landed {
        /// The commit.
        commit: ObjectId,
    },
    /// Its checks pass on the tip as it is, and it has nothing to add.
    #[serde(rename = "task_unchanged")]
    Unchanged {
        /// What was checked.
        evidence: Evidence,
    },
    /// A task that depends on it changed what one of its verify commands checks.
    VerifyObsolete {
        /// The command.
        command: Script,
        /// That task.
        by: TaskId,
    },
    /// The repair tree decided.
    #[serde(rename = "node_repair")]
    Repair {
        /// The repair.
        repair_type: Repair,
        /// The attempt that failed, or 0 for a split before the first.
        attempt_number: u32,
        /// The failure.
        original_error: String,
        /// What came of the repair.
        repair_outcome: RepairOutcome,
        /// The halves, after a split.
        decomposed_into: Vec<TaskId>,
        /// Why this repair.
        reason: String,
    },
    /// It was split in two.
    #[serde(rename = "node_decomposed")]
    Decomposed {
        /// The halves.
        decomposed_into: Vec<TaskId>,
        /// Their plan files.
        plans: Vec<SplitPlan>,
    },
    /// An agent was asked to propose a split.
    SplitProposed {
        /// What that cost.
        usage: Usage,
        /// Why the proposal was not used, if it was not.
        rejected: Option<String>,
    },
    /// It was deferred.
    #[serde(rename = "node_pruned")]
    Pruned(Deferral),
    /// It needs a person.
    #[serde(rename = "auto_mode_escalated")]
    Escalated(Escalation),
    /// A person opened its failed tree.
    #[serde(rename = "task_taken")]
    Taken(Taken),
    /// A person's fix is to be checked.
    FixSubmitted {
        /// The fix.
        candidate: Candidate,
    },
}

/// What the journal keeps of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TaskInfo {
    /// The task's id.
    pub id: TaskId,
    /// Its name.
    pub name: String,
    /// Its plan file.
    pub file: PathBuf,
    /// The hash of its content.
    pub fingerprint: Fingerprint,
    /// The tasks that it waits for.
    pub dependencies: Vec<TaskId>,
    /// Its wave, unless it was split.
    pub wave: Option<usize>,
    /// Its halves, if it was split.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub halves: Vec<TaskId>,
}

/// A tree that may land, pinned under `refs/forge/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Candidate {
    /// The commit that the work started from.
    pub base: ObjectId,
    /// A commit of the tree, whose parent is `base`.
    pub commit: ObjectId,
    /// Some of the ignored paths that the agent created, which are not in the tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
}

/// One verify command of another task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Obligation {
    /// That task.
    pub task: TaskId,
    /// The command.
    pub command: Script,
}

/// A plan file that Forge wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SplitPlan {
    /// Its path from the repository's root.
    pub path: PathBuf,
    /// Its text.
    pub text: String,
}

/// Why a task was left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Deferral {
    /// The reason.
    pub reason: String,
    /// The deferred task that it depends on, where that is the reason.
    pub blocked_by: Option<TaskId>,
}

/// A request for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Escalation {
    /// What led to it.
    pub trigger: String,
    /// The task that landed last.
    pub last_completed_task: Option<TaskId>,
    /// The error, with its output.
    pub error: String,
    /// What a person can do, one way in each item.
    pub action_needed: Vec<String>,
    /// The command that carries on.
    pub resume_command: String,
}

/// A worktree in which a person is fixing a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Taken {
    /// Where it is.
    pub path: PathBuf,
    /// The commit that it is based on.
    pub base: ObjectId,
    /// The tree that it was opened with.
    pub tree: ObjectId,
    /// The files that were opened with conflict markers.
    pub conflicts: Vec<PathBuf>,
    /// The user's commit at that time.
    pub head: ObjectId,
}

/// What says that a task is done, where the journal does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "source", rename_all = "snake_case")]
pub enum Adoption {
    /// A commit has its `Forge-Task` trailer.
    Trailer {
        /// That commit.
        commit: ObjectId,
        /// Whether the user's branch held it, rather than only the run branch.
        delivered: bool,
    },
    /// Its summary does not say failed, partial or paused.
    Summary {
        /// That file.
        path: PathBuf,
    },
}

/// Why a task is to be done again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reopening {
    /// It was escalated and the phase was run again. Its spent retries stay spent.
    NewTry,
    /// A person asked for it.
    Redo,
    /// Its plan asks for something else now.
    PlanChanged,
    /// It was done, and the checkout does not have the work.
    WorkMissing,
    /// The task that it was deferred with is no longer deferred.
    Unblocked,
}

/// How a run branch's tip came about when a run started.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sync {
    /// Nothing was undelivered, so it is the user's commit.
    Fresh,
    /// It is where the last run left it.
    Continued,
    /// The user's new commits were merged in.
    Merged,
    /// It holds commits that the journal cannot replay, such as a person's.
    Adopted,
}

/// What came of a repair.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum RepairOutcome {
    /// The task waits for its next attempt.
    Retrying,
    /// It was split.
    Decomposed,
    /// No valid split was found, so the next rule applies.
    SplitRefused,
    /// It was deferred.
    Pruned,
    /// It needs a person.
    Escalated,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// Every task has ended and the work is delivered.
    Completed,
    /// It was interrupted, or had only one task to see to.
    Paused,
    /// A person is needed.
    Escalated,
    /// The work could not be delivered, and is on the run branch.
    Undelivered,
    /// The wave gates fail and no task is at fault.
    GateFailed,
    /// Something other than a task went wrong.
    Error,
}
