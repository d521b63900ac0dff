//! A phase at a glance.

use std::collections::VecDeque;

use forge_core::{Budget, Diagnostic, GateReport, ObjectId, PhaseId, Strength, TaskId, Usage};
use forge_journal::{
    Escalation, PhaseState, RunStatus, Stage, Status, Steer, Task, TaskStatus, TaskView, Wait,
};
use jiff::Timestamp;
use serde::Serialize;

use crate::Panel;
use crate::chronicle::{Entry, Span};
use crate::panel::Scene;

#[derive(Serialize)]
pub(crate) struct Overview<'a> {
    repository: String,
    phase: &'a PhaseId,
    phases: &'a [PhaseId],
    as_of: Timestamp,
    status: RunStatus,
    /// The same in words.
    standing: String,
    reason: Option<String>,
    delivered: bool,
    branch: Option<String>,
    needs: Vec<Need<'a>>,
    next_steps: Vec<String>,
    errors: &'a [Diagnostic],
    notices: &'a [String],
    wait: Option<Wait>,
    timeout_at: Option<Timestamp>,
    usage: Usage,
    unpriced: usize,
    budget: Budget,
    tasks: Vec<Row<'a>>,
    length: u64,
    resumed: &'a [u64],
    critical_path: Vec<&'a TaskId>,
    activity: &'a VecDeque<Entry>,
    steering: Vec<String>,
    wave_gates: &'a [GateReport],
}

#[derive(Serialize)]
struct Row<'a> {
    id: TaskId,
    name: String,
    status: TaskStatus,
    detail: String,
    attempts: u32,
    commit: Option<ObjectId>,
    strength: Option<Strength>,
    wave: Option<usize>,
    dependencies: &'a [TaskId],
    halves: &'a [TaskId],
    spans: &'a [Span],
}

/// Something that only a person can move on.
#[derive(Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Need<'a> {
    Approval {
        task: &'a TaskId,
        reasons: Vec<String>,
    },
    Question {
        task: Option<&'a TaskId>,
        id: &'a str,
        question: &'a str,
        default: Option<&'a str>,
    },
    Escalation {
        task: Option<&'a TaskId>,
        trigger: &'a str,
        failure: Option<String>,
        steps: &'a [String],
    },
}

impl<'a> Overview<'a> {
    pub(crate) fn of(panel: &Panel, scene: &'a Scene) -> Self {
        let Scene { state, chronicle, phases, run } = scene;
        let status = Status::of(state, run.is_some());
        let row = |(view, task): (TaskView, &'a Task)| Row {
            spans: chronicle.spans.get(&view.id).map_or(&[], Vec::as_slice),
            dependencies: &task.info.dependencies,
            halves: &task.info.halves,
            id: view.id,
            name: view.name,
            status: view.status,
            detail: view.detail,
            attempts: view.attempts,
            commit: view.commit,
            strength: view.strength,
            wave: view.wave,
        };
        let was_killed = state.started && state.outcome.is_none() && run.is_none();
        let killed = "the last run was killed, so the time since its last event is not counted";
        Self {
            repository: panel.root.file_name().unwrap_or_default().to_string_lossy().into_owned(),
            phase: &state.id,
            phases,
            as_of: Timestamp::now(),
            status: status.status,
            standing: if was_killed { "cut off".to_owned() } else { status.status.to_string() },
            reason: status.reason.or(was_killed.then(|| killed.to_owned())),
            delivered: status.delivered,
            branch: status.branch,
            needs: needs(state),
            next_steps: status.next_steps,
            errors: &state.errors,
            notices: &state.notices,
            wait: status.wait.filter(|wait| wait.until > Timestamp::now()),
            timeout_at: state.timeline.timeout_at.filter(|_| run.is_some()),
            usage: state.usage,
            unpriced: state.unpriced,
            budget: state.budget,
            tasks: status.tasks.into_iter().zip(state.tasks.values()).map(row).collect(),
            length: chronicle.length(run.is_some()),
            resumed: &chronicle.resumed,
            critical_path: chronicle.critical_path(state),
            activity: &chronicle.activity,
            steering: state.steering.iter().map(Steer::to_string).collect(),
            wave_gates: &state.wave_gates,
        }
    }
}

fn needs(state: &PhaseState) -> Vec<Need<'_>> {
    let approvals = state.tasks.iter().filter_map(|(task, it)| match &it.stage {
        Stage::Waiting(hold) => Some(Need::Approval {
            task,
            reasons: hold.reasons.iter().map(ToString::to_string).collect(),
        }),
        _ => None,
    });
    let questions = state.open_questions().map(|(task, it)| Need::Question {
        task,
        id: &it.id,
        question: &it.doubt.question,
        default: it.doubt.default.as_deref(),
    });
    let escalations = state.tasks.values().filter_map(|task| match &task.stage {
        Stage::Escalated(it) => Some(escalation(it, Some(task))),
        _ => None,
    });
    let mut needs = Vec::from_iter(approvals.chain(questions).chain(escalations));
    // With any of those, the run's own escalation only repeats them.
    let of_run = state.escalation.as_ref().filter(|_| needs.is_empty());
    needs.extend(of_run.map(|it| escalation(it, None)));
    needs
}

fn escalation<'a>(escalation: &'a Escalation, task: Option<&'a Task>) -> Need<'a> {
    Need::Escalation {
        task: task.map(|task| &task.info.id),
        trigger: &escalation.trigger,
        failure: task.and_then(|task| task.failure.as_ref()).map(ToString::to_string),
        steps: &escalation.action_needed,
    }
}
