//! Everything that can happen in a run.

mod fields;
mod redact;
mod review;

use std::collections::BTreeMap;
use std::path::PathBuf;

use forge_core::doubt::Decided;
use forge_core::{
    Budget, Diagnostic, Evidence, Failure, GateReport, ObjectId, Repair, Script, TaskId, Usage,
};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

pub use fields::{
    Adoption, Approval, Candidate, Deferral, Escalation, Hold, Learning, Obligation, Outcome,
    Reopening, RepairOutcome, Reply, SplitPlan, Sync, Taken, TaskInfo, Worker,
};
pub use review::{Advice, Disposal, Judge, ReviewEnding, Stoppage, Subject, Trial};

use crate::Guidance;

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
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(tag = "event", rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunEvent {
    /// A run passed pre-flight.
    #[serde(rename = "auto_mode_started")]
    Started {
        /// The kind of agent.
        agent: String,
        /// Its model, if one is set.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        model: Option<String>,
        /// How many tasks may run at once.
        jobs: usize,
        /// How many retries each task gets.
        retry_budget: u32,
        /// How the project check fared on the user's commit.
        base_check: String,
        /// Whether agents and checks run in a sandbox.
        sandboxed: bool,
        /// When it runs out of time.
        #[cfg_attr(feature = "schema", schemars(with = "Option<String>"))]
        timeout_at: Option<Timestamp>,
        /// What the phase's agents may spend together.
        run_budget: Budget,
        /// What those of one task may spend.
        task_budget: Budget,
    },
    /// The model's service refused, and no agent starts for a time.
    RateLimited {
        /// When agents may start again.
        #[cfg_attr(feature = "schema", schemars(with = "String"))]
        until: Timestamp,
        /// What the service said.
        reason: String,
    },
    /// Guidance was read from the steering queue, or was found edited there.
    SteeringReceived(Guidance),
    /// Guidance was withdrawn.
    SteeringCancelled {
        /// Its id.
        steering_id: String,
    },
    /// The records before this one were brought here from another clone.
    PickedUp {
        /// The bundle or the remote.
        source: String,
        /// The tasks that were delivered to that clone's checkout, and that this one lacks.
        undelivered: Vec<TaskId>,
        /// The commit that this checkout shares with them, if there are any.
        base: Option<ObjectId>,
        /// Where the run branch is here.
        found: Option<ObjectId>,
    },
    /// What is known of the phase is set aside for the history of another clone, which follows.
    Superseded {
        /// The bundle or the remote.
        source: String,
    },
    /// An agent has ended that worked on the phase's plans, and on no one task.
    #[serde(rename = "planning_agent_ended")]
    Consulted {
        /// What it was asked for: `plan`, `critique` or `checks`.
        role: String,
        /// Who it was.
        worker: Worker,
        /// What it cost.
        usage: Usage,
    },
    /// The planner's answer was taken.
    #[serde(rename = "phase_planned")]
    Planned {
        /// How ambiguous it found the goal, from 1 to 5.
        ambiguity: f64,
        /// What it was unsure of.
        decisions: Vec<Decided>,
        /// The tasks that it wrote. There are none while a decision waits.
        tasks: Vec<TaskId>,
    },
    /// A person answered the planner.
    #[serde(rename = "decision_answered")]
    Answered(Reply),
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
        /// What each gate said.
        gates: Vec<GateReport>,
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
        /// The SHA-256 of each summary that came with it.
        #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
        summaries: BTreeMap<TaskId, String>,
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
        /// The signal, limit or request that stopped it.
        reason: Option<String>,
        /// The errors that stopped it.
        errors: Vec<Diagnostic>,
    },
}

/// Something that happened to a task.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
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
        /// Who it is.
        #[serde(default)]
        worker: Worker,
    },
    /// Guidance is in the prompt of the agent that is starting.
    SteeringApplied {
        /// Its id.
        steering_id: String,
        /// Its text.
        instruction: String,
    },
    /// The agent ended and its tree is pinned.
    AttemptFinished {
        /// The attempt's number.
        attempt: u32,
        /// What the agent said, and the summary that it wrote.
        words: String,
        /// What it would have later tasks know.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        learnings: Vec<Learning>,
        /// What it was unsure of. While any of that waits for an answer, the tree is not checked.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        decisions: Vec<Decided>,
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
        /// What it had written, if anything.
        candidate: Option<Candidate>,
    },
    /// Its tree is being checked. The verdict may count only later, or never.
    CheckStarted {
        /// The commit that it is put on.
        parent: ObjectId,
    },
    /// That check has ended, or was stopped.
    CheckEnded,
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
        /// The first of the files that it changes.
        files: Vec<String>,
    },
    /// A person answered its agent.
    #[serde(rename = "decision_answered")]
    Answered(Reply),
    /// Its commit passed every check, and is to be reviewed.
    ReviewRequested(Subject),
    /// An agent of its review is starting.
    ConsultationStarted {
        /// What it is asked for.
        judge: Judge,
        /// Who it is.
        worker: Worker,
    },
    /// That agent has ended.
    ConsultationEnded {
        /// What it cost.
        usage: Usage,
        /// What came of it.
        advice: Advice,
    },
    /// Forge has run the tests that were written for its findings.
    TestsTried {
        /// The findings whose test failed, as it should.
        red: Vec<String>,
        /// The others.
        verdicts: Vec<Disposal>,
    },
    /// Its next attempt is to act on the accepted findings. It uses no retry.
    ReworkOrdered {
        /// The round, from 1.
        round: u32,
        /// Those findings.
        findings: Vec<String>,
    },
    /// Its review is over, and it goes back to be landed.
    ReviewEnded(ReviewEnding),
    /// Its rework is getting nowhere.
    BreakerTripped {
        /// How.
        cause: Stoppage,
        /// The same in words, with what is still open.
        failure: Failure,
    },
    /// Its commit passed every check, and may not land without a person's approval.
    ApprovalRequested(Hold),
    /// A person approved that change.
    #[serde(rename = "task_approved")]
    Approved(Approval),
    /// A person sent that change back. It uses no retry.
    #[serde(rename = "task_rejected")]
    Rejected {
        /// Who.
        by: String,
        /// Why.
        why: String,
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
    /// An agent is being asked to propose a split.
    SplitStarted {
        /// Why the repair tree wants one.
        reason: String,
        /// Who it is.
        #[serde(default)]
        worker: Worker,
    },
    /// That agent has ended, and whatever follows from its answer is recorded.
    SplitProposed {
        /// What that cost.
        usage: Usage,
        /// Why the proposal was not used, if it was not.
        rejected: Option<String>,
        /// Whether that was for its form, so that the next agent is told of it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        malformed: bool,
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

impl TaskEvent {
    /// What was spent, if this is the end of an agent.
    pub fn usage(&self) -> Option<&Usage> {
        match self {
            Self::AttemptFinished { usage, .. }
            | Self::AttemptAbandoned { usage, .. }
            | Self::ConsultationEnded { usage, .. }
            | Self::SplitProposed { usage, .. } => Some(usage),
            _ => None,
        }
    }
}
