//! What events carry.

use std::collections::BTreeMap;
use std::path::PathBuf;

use forge_core::{Evidence, Finding, Fingerprint, ObjectId, Script, TaskId};
use serde::{Deserialize, Serialize};

/// What the journal keeps of a plan.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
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

impl TaskInfo {
    /// That task.
    pub fn new(
        id: TaskId,
        name: String,
        file: PathBuf,
        fingerprint: Fingerprint,
        dependencies: Vec<TaskId>,
        wave: Option<usize>,
        halves: Vec<TaskId>,
    ) -> Self {
        Self { id, name, file, fingerprint, dependencies, wave, halves }
    }
}

/// A tree that may land, pinned under `refs/forge/`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Candidate {
    /// The commit that the work started from.
    pub base: ObjectId,
    /// A commit of the tree, whose parent is `base`.
    pub commit: ObjectId,
    /// Some of the ignored paths that the agent created, which are not in the tree.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub ignored: Vec<String>,
    /// The files that it changes outside the plan, with the agent's reasons, and what that left undone.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scope: Vec<Finding>,
    /// After rework, each rejected finding whose lines it edits, with the accepted one that needs that.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub needed: BTreeMap<String, String>,
}

impl Candidate {
    /// A tree of which nothing more is known.
    pub fn new(base: ObjectId, commit: ObjectId) -> Self {
        Self { base, commit, ignored: Vec::new(), scope: Vec::new(), needed: BTreeMap::new() }
    }
}

/// An agent and its model.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Worker {
    /// The kind of agent.
    pub agent: String,
    /// The model, if the settings name one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl Worker {
    /// That agent, with that model.
    pub fn new(agent: String, model: Option<String>) -> Self {
        Self { agent, model }
    }
}

/// A person's answer to a decision that waited for one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Reply {
    /// The decision's id.
    pub decision_id: String,
    /// Who gave it, as `Name <address>`.
    pub by: String,
    /// What they said.
    pub answer: String,
}

impl Reply {
    /// An answer to that decision.
    pub fn new(decision_id: String, by: String, answer: String) -> Self {
        Self { decision_id, by, answer }
    }
}

/// Something that an agent found out, and that memory keeps if its task lands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Learning {
    /// In a sentence or two.
    pub text: String,
    /// The files that it is about.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files: Vec<String>,
}

impl Learning {
    /// A text about some files.
    pub fn new(text: String, files: Vec<String>) -> Self {
        Self { text, files }
    }
}

/// A change that has passed its checks, and waits for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Hold {
    /// The tip that it was checked on.
    pub parent: ObjectId,
    /// The commit that was checked, which is `parent` if it changes nothing.
    pub commit: ObjectId,
    /// A hash of what it removes and adds.
    pub digest: String,
    /// Why it waits.
    pub reasons: Vec<Finding>,
    /// What was checked.
    pub evidence: Evidence,
}

/// A person's leave for one change to land.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Approval {
    /// The [digest](Hold::digest) of that change.
    pub digest: String,
    /// Who gave it, as `Name <address>`.
    pub by: String,
}

impl Approval {
    /// Leave for the change with that digest.
    pub fn new(digest: String, by: String) -> Self {
        Self { digest, by }
    }
}

/// One verify command of another task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Obligation {
    /// That task.
    pub task: TaskId,
    /// The command.
    pub command: Script,
}

/// A plan file that Forge wrote.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct SplitPlan {
    /// Its path from the repository's root.
    pub path: PathBuf,
    /// Its text.
    pub text: String,
}

/// Why a task was left out.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Deferral {
    /// The reason.
    pub reason: String,
    /// The deferred task that it depends on, where that is the reason.
    pub blocked_by: Option<TaskId>,
}

impl Deferral {
    /// A deferral for that reason.
    pub fn new(reason: String, blocked_by: Option<TaskId>) -> Self {
        Self { reason, blocked_by }
    }
}

/// A request for a person.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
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

impl Escalation {
    /// A request with these words.
    pub fn new(
        trigger: String,
        last_completed_task: Option<TaskId>,
        error: String,
        action_needed: Vec<String>,
        resume_command: String,
    ) -> Self {
        Self { trigger, last_completed_task, error, action_needed, resume_command }
    }
}

/// A worktree in which a person is fixing a task.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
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
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "source", rename_all = "snake_case")]
#[non_exhaustive]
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
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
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
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
    /// A gate stopped it.
    GateFailed,
    /// Time ran out, or a rate limit would have outlasted it.
    Timeout,
    /// The run's budget is spent.
    OverBudget,
    /// Something other than a task went wrong.
    Error,
}

impl Hold {
    /// The hold on `commit`.
    pub fn new(
        parent: ObjectId,
        commit: ObjectId,
        digest: String,
        reasons: Vec<Finding>,
        evidence: Evidence,
    ) -> Self {
        Self { parent, commit, digest, reasons, evidence }
    }

    /// What a person can do about the hold on `task`.
    #[doc(hidden)]
    pub fn advice(task: &TaskId) -> String {
        format!(
            "{task} waits for you: `forge approve {task}` shows its diff and asks; `forge reject {task} --why TEXT` sends it back"
        )
    }
}

impl Taken {
    /// The worktree at `path`.
    pub fn new(
        path: PathBuf,
        base: ObjectId,
        tree: ObjectId,
        conflicts: Vec<PathBuf>,
        head: ObjectId,
    ) -> Self {
        Self { path, base, tree, conflicts, head }
    }

    /// What a person can do about this tree of `task`, which holds a secret.
    #[doc(hidden)]
    pub fn advice_on_secret(&self, task: &TaskId) -> String {
        format!(
            "{task} wrote a secret, and its files are kept in {}. If it is real, revoke it and remove it there; if not, \
             commit an allowlist for it in .gitleaks.toml. Then run `forge resolve {task}`",
            self.path.display()
        )
    }
}
