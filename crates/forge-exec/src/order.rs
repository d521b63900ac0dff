//! What the coordinator asks of workers, and how they answer. An order holds all that its worker
//! needs to know of the run's state.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use forge_core::doubt::Decided;
use forge_core::{
    Check, Dag, Decision, Diagnostic, Failure, FailureKind, ObjectId, Plan, Script, TaskId,
};
use forge_journal::{
    Approval, Candidate, Event, Guidance, Judge, Move, Review, Rewind, RunBranch, Subject, Task,
    Trial,
};
use jiff::Timestamp;

use crate::Seat;

#[derive(Debug)]
pub(crate) enum Order {
    Attempt(AttemptOrder),
    Split(SplitOrder),
    Consult(Box<ConsultOrder>),
    /// Run the tests that were written for a task's findings.
    Trial(TrialOrder),
    Check(Box<CheckOrder>),
    Move(Move),
    Gates(GatesOrder),
    /// Commit the summaries and split plans that are owed.
    Summarize(DeliveryOrder),
    Deliver(DeliveryOrder),
    /// Before stopping: undo and report what agents did to the repository that they share.
    Inspect(Move),
}

/// What an order occupies while it is carried out.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Job {
    /// An agent, for this task.
    Agent(TaskId),
    /// A place among the checks, for this task's tree.
    Check(TaskId),
    /// The run branch, which takes one order at a time.
    Branch,
}

#[derive(Debug, Default)]
pub(crate) struct Answer {
    pub events: Vec<Event>,
    /// What kept the order from being carried out in full.
    pub errors: Vec<Diagnostic>,
    pub outage: Option<Outage>,
}

/// Trouble that no task caused, and that every agent would meet.
#[derive(Clone, Debug)]
pub(crate) enum Outage {
    /// It will pass, at `reset` if the service said when.
    Passing { reason: String, reset: Option<Timestamp> },
    /// It needs a person.
    Lasting(Diagnostic),
}

/// What every agent is given, whatever its role.
#[derive(Debug, Default)]
pub(crate) struct Terms {
    pub guidance: Vec<Guidance>,
    /// The dollars that it may spend.
    pub allowance: Option<f64>,
}

#[derive(Debug)]
pub(crate) struct AttemptOrder {
    pub plan: Arc<Plan>,
    pub number: u32,
    pub seat: Seat,
    pub base: ObjectId,
    /// Set if it is to go on from a reviewed tree.
    pub rework: Option<Box<Rework>>,
    /// What the planner and earlier attempts were unsure of, and what became of that.
    pub decisions: Vec<Decided>,
    /// How the last attempt failed, and its tree.
    pub failure: Option<Failure>,
    pub failed_tree: Option<Candidate>,
    /// What an agent that was cut off had written.
    pub unfinished: Option<Candidate>,
    pub terms: Terms,
    pub must_pass: Vec<Duty>,
    pub dependencies: Vec<Summarized>,
}

#[derive(Debug)]
pub(crate) struct Rework {
    pub review: Review,
    /// The latest tree on the attempt's base.
    pub from: Candidate,
}

#[derive(Debug)]
pub(crate) struct ConsultOrder {
    pub plan: Arc<Plan>,
    pub judge: Judge,
    /// Which of the task's consultations this is, from 1.
    pub number: u32,
    pub attempt: u32,
    pub review: Review,
    pub subject: Subject,
    /// The planner's decisions and a person's answers. The author's assumptions are its reasoning.
    pub decisions: Vec<Decided>,
    pub terms: Terms,
}

#[derive(Debug)]
pub(crate) struct TrialOrder {
    pub plan: Arc<Plan>,
    pub attempt: u32,
    pub commit: ObjectId,
    pub trials: Vec<Trial>,
}

#[derive(Debug)]
pub(crate) struct SplitOrder {
    pub plan: Arc<Plan>,
    /// The attempt that failed, or 0.
    pub attempt: u32,
    pub base: ObjectId,
    pub failure: Option<Failure>,
    pub decision: Decision,
    /// What was wrong with the form of the last answer.
    pub fault: Option<String>,
    /// Which of the task's splits this is, from 1.
    pub number: u32,
    pub terms: Terms,
}

#[derive(Debug)]
pub(crate) struct CheckOrder {
    pub plan: Arc<Plan>,
    pub attempt: u32,
    pub candidate: Candidate,
    pub by_person: bool,
    /// Whether a person asked for the task to be done again, so that its work may be there.
    pub is_redo: bool,
    /// Whether a review has sent an earlier tree of the task to rework.
    pub was_faulted: bool,
    pub review: Review,
    pub approval: Option<Approval>,
    /// The user's commit that the phase first built on.
    pub origin: Option<ObjectId>,
    /// The run branch's, or what it will be once the tasks ahead in the queue have landed.
    pub tip: ObjectId,
    /// The latest project check of a task that has landed.
    pub last_check: Option<Check>,
    pub must_pass: Vec<Duty>,
}

#[derive(Debug)]
pub(crate) struct GatesOrder {
    pub branch: RunBranch,
    pub fresh: bool,
    /// The floor, then each landing above it.
    pub points: Vec<Point>,
    pub verifies: Vec<Rerun>,
    /// A task may make the verify of one that it depends on obsolete.
    pub dag: Arc<Dag>,
    /// The tasks beneath the floor, where no commit can be told from the next.
    pub adopted: BTreeSet<TaskId>,
    /// The way back to the base, if the floor is a merge that can be undone.
    pub undo_merge: Option<Rewind>,
}

/// A commit that the wave gates can blame.
#[derive(Debug)]
pub(crate) struct Point {
    pub commit: ObjectId,
    /// The task that landed here. The floor has none.
    pub task: Option<TaskId>,
    pub last_check: Option<Check>,
}

/// A landed task's verify command, to be run again.
#[derive(Debug)]
pub(crate) struct Rerun {
    pub duty: Duty,
    /// The first point that holds the task's work.
    pub since: usize,
}

/// One verify command of a plan.
#[derive(Clone, Debug)]
pub(crate) struct Duty {
    pub plan: Arc<Plan>,
    pub script: Script,
}

#[derive(Debug)]
pub(crate) struct DeliveryOrder {
    pub tip: ObjectId,
    pub target: Option<String>,
    pub folder: PathBuf,
    pub owed: Vec<Summarized>,
}

/// A task with a summary: at `path`, or to be written from what the journal has of it.
#[derive(Debug)]
pub(crate) struct Summarized {
    pub id: TaskId,
    pub path: PathBuf,
    pub task: Option<Task>,
}

impl Duty {
    /// The failure of this command, as the fault of the task that broke it.
    pub(crate) fn broken(&self, failure: Failure) -> Failure {
        let message =
            format!("the verify of {} no longer passes: {}", self.plan.id, failure.message);
        Failure::new(FailureKind::BrokeOtherTask, message).with_output(failure.output)
    }
}

impl Outage {
    pub(crate) fn reason(&self) -> &str {
        match self {
            Self::Passing { reason, .. } => reason,
            Self::Lasting(fault) => &fault.message,
        }
    }
}

impl Order {
    pub(crate) fn job(&self) -> Job {
        match self {
            Self::Attempt(AttemptOrder { plan, .. }) | Self::Split(SplitOrder { plan, .. }) => {
                Job::Agent(plan.id.clone())
            }
            Self::Consult(order) => Job::Agent(order.plan.id.clone()),
            Self::Check(order) => Job::Check(order.plan.id.clone()),
            _ => Job::Branch,
        }
    }
}

impl From<Vec<Event>> for Answer {
    fn from(events: Vec<Event>) -> Self {
        Self { events, ..Self::default() }
    }
}
