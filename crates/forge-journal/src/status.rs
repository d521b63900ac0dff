//! A phase at a glance, as `forge status` shows it.

use std::fmt;

use forge_core::doubt::Decided;
use forge_core::review::Concern;
use forge_core::text::{count, list};
use forge_core::{
    Evidence, Failure, Gate, GateReport, GateStatus, ObjectId, PhaseId, Strength, TaskId, Usage,
};
use serde::Serialize;

use crate::{Adoption, Done, Outcome, PhaseState, Stage, Steer, Task, Wait, next_steps};

/// Where a phase stands, and what to do next.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Status {
    /// The phase's state in a word.
    pub status: RunStatus,
    /// The phase's number.
    pub phase: PhaseId,
    /// Its tasks, in order of id.
    pub tasks: Vec<TaskView>,
    /// How the last run ended.
    pub outcome: Option<Outcome>,
    /// The signal, limit or request that stopped it.
    pub reason: Option<String>,
    /// The wait for the model's service that a live run is in, or was in last.
    pub wait: Option<Wait>,
    /// The run branch.
    pub branch: Option<String>,
    /// Whether the user's branch holds all that has landed.
    pub delivered: bool,
    /// What the phase's agents have cost.
    pub usage: Usage,
    /// How many of them ended with no known cost, which `usage` therefore lacks.
    pub unpriced_attempts: usize,
    /// The same in words, with the budget.
    pub spend: String,
    /// The guidance for this phase.
    pub steering: Vec<Steer>,
    /// What its planner and its agents were unsure of.
    pub decisions: Vec<DecisionView>,
    /// What the wave gates said when they last passed.
    pub wave_gates: Vec<GateReport>,
    /// What a person can do next.
    pub next_steps: Vec<String>,
}

/// One decision of a [`Status`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DecisionView {
    /// The task that it came up in, or `None` for the planner's.
    pub task: Option<TaskId>,
    /// The decision.
    #[serde(flatten)]
    pub decision: Decided,
}

/// A phase's state in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunStatus {
    /// It has not been run.
    NotStarted,
    /// A run is at work on it.
    Running,
    /// Running again carries on.
    Paused,
    /// Time ran out. Running again carries on.
    Timeout,
    /// A person is needed.
    Escalated,
    /// Every task has ended and the work is delivered.
    Completed,
}

/// One task of a [`Status`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TaskView {
    /// Its id.
    pub id: TaskId,
    /// Its state in a word.
    pub status: TaskStatus,
    /// How many times an agent was started on it.
    pub attempts: u32,
    /// The commit that holds its work.
    pub commit: Option<ObjectId>,
    /// Its name.
    pub name: String,
    /// Its wave, unless it was split.
    pub wave: Option<usize>,
    /// Its state in a sentence.
    pub detail: String,
    /// How far its evidence can be trusted, if Forge saw it done.
    pub strength: Option<Strength>,
    /// What was checked, if Forge saw it done.
    pub evidence: Option<Evidence>,
    /// Its latest failure.
    pub failure: Option<Failure>,
    /// What its review found, and what became of that.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Concern>,
}

/// A task's state in a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TaskStatus {
    /// It has yet to run, or to run again.
    Pending,
    /// An agent or a check is at work on it.
    Running,
    /// It waits for a person's approval or answer.
    Waiting,
    /// Its work is in a commit.
    Landed,
    /// Its verify passed with no change.
    Unchanged,
    /// It was split in two.
    Decomposed,
    /// It was deferred.
    Pruned,
    /// It needs a person.
    Escalated,
}

impl Status {
    /// The status of a phase. `live` says that a process is running it now.
    pub fn of(state: &PhaseState, live: bool) -> Self {
        let live = live && state.started && state.outcome.is_none();
        let tasks: Vec<TaskView> =
            state.tasks.values().map(|task| TaskView::of(task, live)).collect();
        let status = RunStatus::of(state, live);
        Self {
            status,
            phase: state.id.clone(),
            next_steps: if live { Vec::new() } else { next_steps::of(state) },
            tasks,
            outcome: state.outcome,
            branch: state.branch.as_ref().map(|branch| branch.name.clone()),
            delivered: state.branch.as_ref().is_none_or(|branch| branch.tip == branch.base),
            usage: state.usage,
            reason: state.stop_reason.clone().filter(|_| status != RunStatus::Completed),
            wait: state.wait.clone().filter(|_| live),
            unpriced_attempts: state.unpriced,
            spend: state.spend(),
            steering: state.steering.clone(),
            decisions: state
                .all_decisions()
                .map(|(task, it)| DecisionView { task: task.cloned(), decision: it.clone() })
                .collect(),
            wave_gates: state.wave_gates.clone(),
        }
    }

    /// Whether every task, or each of its halves, landed with all its checks passing.
    pub fn is_all_verified(&self) -> bool {
        let mut whole = self.tasks.iter().filter(|task| task.status != TaskStatus::Decomposed);
        whole.all(|task| {
            task.status == TaskStatus::Landed && task.strength == Some(Strength::Verified)
        })
    }

    /// The number of tasks in each state: `3 landed, 1 pruned`.
    pub fn tally(&self) -> String {
        use TaskStatus::{
            Decomposed, Escalated, Landed, Pending, Pruned, Running, Unchanged, Waiting,
        };
        let counts = [Landed, Unchanged, Decomposed, Pruned, Escalated, Waiting, Running, Pending]
            .into_iter()
            .filter_map(|status| {
                let count = self.tasks.iter().filter(|task| task.status == status).count();
                (count > 0).then(|| format!("{count} {status}"))
            });
        if self.tasks.is_empty() { "no task yet".to_owned() } else { list(counts) }
    }
}

impl RunStatus {
    pub(crate) fn of(state: &PhaseState, live: bool) -> Self {
        let needs_person = state.tasks.values().any(|task| task.stage.needs_person())
            || state.escalation.is_some()
            || state.gate_failure.is_some()
            || state.delivery_refused.is_some()
            || state.outcome == Some(Outcome::OverBudget);
        match () {
            () if live && state.started && state.outcome.is_none() => Self::Running,
            () if state.open_questions().next().is_some() => Self::Escalated,
            () if state.tasks.is_empty() && !state.started => Self::NotStarted,
            () if state.is_finished() => Self::Completed,
            () if needs_person => Self::Escalated,
            // It was completed in another clone, and only this checkout lacks the work.
            () if state.outcome == Some(Outcome::Completed)
                && state.tasks.values().all(|task| task.stage.is_settled()) =>
            {
                Self::Completed
            }
            () if state.outcome == Some(Outcome::Timeout) => Self::Timeout,
            () if state.started => Self::Paused,
            () => Self::NotStarted,
        }
    }
}

impl TaskView {
    pub(crate) fn of(task: &Task, live: bool) -> Self {
        let busy = if live { TaskStatus::Running } else { TaskStatus::Pending };
        let failure = task.failure.as_ref().map(Failure::to_string).unwrap_or_default();
        let (status, detail) = match &task.stage {
            Stage::Pending => match task.attempts.last().and_then(|last| last.abandoned.as_ref()) {
                Some(why) => (TaskStatus::Pending, format!("cut off: {why}")),
                None if task.review.is_reworking => {
                    (TaskStatus::Pending, format!("due for rework, round {}", task.review.rounds))
                }
                None => (TaskStatus::Pending, failure),
            },
            Stage::Working if live => (busy, format!("attempt {}", task.attempt_number())),
            Stage::Working => (busy, "its agent was cut off".to_owned()),
            Stage::Queued | Stage::Landing { .. } => {
                let state = task
                    .approval
                    .as_ref()
                    .map_or("saved".to_owned(), |approval| format!("approved by {},", approval.by));
                (busy, format!("its work is {state} and has yet to land"))
            }
            Stage::Waiting(hold) => {
                let why = hold.reasons.first().map(|reason| format!(": {reason}"));
                (TaskStatus::Waiting, format!("for approval{}", why.unwrap_or_default()))
            }
            Stage::Asking => {
                let asked = task.decisions.iter().filter(|it| it.waits());
                (TaskStatus::Waiting, format!("for an answer to {}", list(asked.map(|it| &it.id))))
            }
            Stage::Reviewing => (busy, "it has passed its checks, and is in review".to_owned()),
            Stage::Failed => (busy, failure),
            Stage::Done(Done::Landed(_, evidence)) => {
                let by = if task.fixed_by_person { ", fixed by a person" } else { "" };
                let rest = match evidence.not_checked.len() {
                    0 => String::new(),
                    number => format!(", with {} not checked", count(number, "item")),
                };
                let remarks: String = evidence.gates.iter().filter_map(remark).collect();
                let left = task
                    .review
                    .follow_ups()
                    .filter(|it| it.is_grave())
                    .map(|it| format!(", with {} finding {} {}", it.severity, it.id, it.fate));
                let left: String = left.collect();
                (TaskStatus::Landed, format!("{}{rest}{by}{remarks}{left}", evidence.strength()))
            }
            Stage::Done(Done::Unchanged(_)) => (
                TaskStatus::Unchanged,
                "the agent changed nothing that was not there, and its checks pass".to_owned(),
            ),
            Stage::Done(Done::Adopted(adoption)) => {
                let source = if matches!(adoption, Adoption::Trailer { .. }) {
                    "a commit's trailer"
                } else {
                    "its summary"
                };
                (TaskStatus::Landed, format!("done according to {source}; not checked here"))
            }
            Stage::Decomposed => {
                (TaskStatus::Decomposed, format!("split into {}", list(&task.info.halves)))
            }
            Stage::Pruned(deferral) if failure.is_empty() => {
                (TaskStatus::Pruned, deferral.reason.clone())
            }
            Stage::Pruned(_) => (TaskStatus::Pruned, failure),
            Stage::Escalated(_) => (TaskStatus::Escalated, failure),
        };
        Self {
            id: task.info.id.clone(),
            status,
            attempts: task.attempt_number(),
            commit: task.commit().cloned(),
            name: task.info.name.clone(),
            wave: task.info.wave,
            detail,
            strength: task.evidence().map(Evidence::strength),
            evidence: task.evidence().cloned(),
            failure: task.failure.clone(),
            findings: task.review.findings.clone(),
        }
    }
}

fn remark(report: &GateReport) -> Option<String> {
    Some(match (report.gate, report.status) {
        (Gate::Review, GateStatus::Unverifiable) => ", its review unfinished".to_owned(),
        (Gate::Review, _) => ", reviewed".to_owned(),
        (_, GateStatus::Passed | GateStatus::NotRun) => return None,
        (Gate::Rework, _) => ", part of its rework reverted".to_owned(),
        (gate, status) => format!(", {gate} {status}"),
    })
}

impl fmt::Display for RunStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::NotStarted => "not started",
            Self::Running => "running",
            Self::Paused => "paused",
            Self::Timeout => "out of time",
            Self::Escalated => "needs a person",
            Self::Completed => "completed",
        })
    }
}

impl fmt::Display for TaskStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Pending => "pending",
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Landed => "landed",
            Self::Unchanged => "unchanged",
            Self::Decomposed => "decomposed",
            Self::Pruned => "pruned",
            Self::Escalated => "escalated",
        })
    }
}
