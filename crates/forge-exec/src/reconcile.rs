//! Brings the journal's idea of a phase in line with the plans, trailers and summaries that exist.
//!
//! Each function applies its events to the state that it is given and returns them, so the same
//! code previews a run and starts one.

use std::collections::BTreeSet;

use forge_core::doubt::{self, Decided, Mode};
use forge_core::{Catalog, Phase, TaskId, Usage};
use forge_journal::{
    Deferral, Event, Landing, PhaseState, Reopening, Reply, ReviewEnding, RunBranch, RunEvent,
    Stage, Task, TaskEvent, TaskInfo,
};

use crate::Request;
use crate::marks::Marks;

/// Collects events, applying each as it comes.
struct Changes<'a> {
    state: &'a mut PhaseState,
    events: Vec<Event>,
}

impl Changes<'_> {
    fn push(&mut self, event: Event) {
        self.state.apply(&event);
        self.events.push(event);
    }

    /// Takes undelivered landings that no longer stand off the run branch, so that doing a task
    /// again does not land it twice.
    fn withdraw(&mut self, is_void: impl Fn(&Task) -> bool) {
        let Some(branch) = &self.state.branch else { return };
        let void = branch
            .landings()
            .filter(|landing| self.state.tasks.get(&landing.task).is_some_and(&is_void));
        let mut events = Vec::new();
        for Landing { task, commit, .. } in void {
            if let Some(rewind) = branch.rewind_past(task) {
                events
                    .push(rewind.event(format!("{task} is to be done again, or its plan is gone")));
                break;
            }
            let message = format!(
                "the earlier commit of {task}, {}, lies beneath your own on {} and is delivered with them; its verify no longer runs",
                commit.short(),
                branch.name
            );
            events.push(Event::Run(RunEvent::Notice { message }));
        }
        events.into_iter().for_each(|event| self.push(event));
    }

    fn for_each_task(&mut self, change: impl Fn(&Task) -> Option<TaskEvent>) -> bool {
        let events: Vec<Event> = self
            .state
            .tasks
            .iter()
            .filter_map(|(id, task)| Some(Event::Task(id.clone(), change(task)?)))
            .collect();
        let any = !events.is_empty();
        events.into_iter().for_each(|event| self.push(event));
        any
    }
}

/// Takes in new, removed and edited plans, and work that was done elsewhere.
pub(crate) fn with_plans(
    state: &mut PhaseState,
    catalog: &Catalog,
    phase: &Phase,
    marks: &Marks,
) -> Vec<Event> {
    let mut changes = Changes { state, events: Vec::new() };
    let running = |task: &Task| {
        catalog.plan(&task.info.id).filter(|plan| phase.halves(&plan.id).next().is_none())
    };
    changes.withdraw(|task| {
        running(task).is_none_or(|plan| plan.fingerprint() != task.info.fingerprint)
    });
    let has_foreign_work = changes.state.branch.as_ref().is_some_and(RunBranch::holds_foreign_work);
    changes.for_each_task(|task| {
        let is_untouched = task.stage == Stage::Pending && task.attempts.is_empty();
        let is_edited = running(task)?.fingerprint() != task.info.fingerprint;
        if is_edited && !is_untouched {
            return Some(TaskEvent::Reopened { why: Reopening::PlanChanged });
        }
        marks
            .lacks(task, has_foreign_work)
            .then_some(TaskEvent::Reopened { why: Reopening::WorkMissing })
    });
    if let Some(event) = plans_read(changes.state, catalog, phase) {
        changes.push(event);
    }
    changes.for_each_task(|task| {
        let is_open = !task.disowned
            && matches!(task.stage, Stage::Pending | Stage::Pruned(_) | Stage::Escalated(_));
        let plan = catalog.plan(&task.info.id).filter(|_| is_open)?;
        marks.adoption(plan, task).map(TaskEvent::Adopted)
    });
    unblock(&mut changes);
    changes.events
}

/// Readies the tasks for a new run: those cut off, those escalated, and those to be done again.
pub(crate) fn for_run(state: &mut PhaseState, request: &Request) -> Vec<Event> {
    let redo: Vec<TaskId> = request.redo.iter().flat_map(|id| standing_for(state, id)).collect();
    let mut changes = Changes { state, events: Vec::new() };
    changes.for_each_task(|task| {
        (task.stage == Stage::Working).then(|| TaskEvent::AttemptAbandoned {
            attempt: task.attempt_number(),
            reason: "the run was stopped".to_owned(),
            usage: Usage::default(),
            candidate: None,
        })
    });
    changes.withdraw(|task| redo.contains(&task.info.id));
    changes.for_each_task(|task| match task.stage {
        Stage::Decomposed => None,
        _ if redo.contains(&task.info.id) => Some(TaskEvent::Reopened { why: Reopening::Redo }),
        Stage::Escalated(_) if request.resolve.is_none() => {
            Some(TaskEvent::Reopened { why: Reopening::NewTry })
        }
        // The reviewer may have been mended or replaced.
        Stage::Waiting(_)
            if request.resolve.is_none()
                && matches!(task.review.ending, Some(ReviewEnding::Unanswered { .. })) =>
        {
            task.review.subject.clone().map(TaskEvent::ReviewRequested)
        }
        _ => None,
    });
    unblock(&mut changes);
    changes.events
}

/// Closes the approvals that an interactive run left open, which may not stop an autonomous one.
pub(crate) fn for_mode(state: &mut PhaseState, mode: Mode) -> Vec<Event> {
    let approvals = state.open_questions().filter(|(_, it)| {
        mode == Mode::Autonomous && it.outcome == doubt::Outcome::InteractiveApproval
    });
    let close = |(task, it): (Option<&TaskId>, &Decided)| {
        let answer = "Nobody is asked in an autonomous run, so the default stands.".to_owned();
        let reply = Reply::new(it.id.clone(), "Forge".to_owned(), answer);
        match task {
            Some(id) => Event::Task(id.clone(), TaskEvent::Answered(reply)),
            None => Event::Run(RunEvent::Answered(reply)),
        }
    };
    let events: Vec<Event> = approvals.map(close).collect();
    events.iter().for_each(|event| state.apply(event));
    events
}

/// What to redo for `id`. Of a split task that is its last half, which answers for the whole, and
/// any half that is not done.
fn standing_for(state: &PhaseState, id: &TaskId) -> Vec<TaskId> {
    let halves = state.tasks.get(id).map_or(&[][..], |task| &task.info.halves);
    let open = halves.iter().filter(|half| !state.stage(half).is_some_and(Stage::is_done));
    open.chain(halves.last().or(Some(id))).cloned().collect()
}

/// The event that records the phase's plans, unless the state already has them as they are.
pub(crate) fn plans_read(state: &PhaseState, catalog: &Catalog, phase: &Phase) -> Option<Event> {
    let dag = catalog.dag(phase.id()).ok();
    let tasks = phase.plans().map(|plan| {
        TaskInfo::new(
            plan.id.clone(),
            plan.name.clone(),
            plan.location.file.clone(),
            plan.fingerprint(),
            catalog.dependencies(plan),
            dag.as_ref().and_then(|dag| dag.wave_of(&plan.id)),
            phase.halves(&plan.id).cloned().collect(),
        )
    });
    let tasks: Vec<TaskInfo> = tasks.collect();
    let is_known =
        state.folder == phase.folder() && state.tasks.values().map(|task| &task.info).eq(&tasks);
    (!is_known)
        .then(|| Event::Run(RunEvent::PlansRead { folder: phase.folder().to_owned(), tasks }))
}

/// Defers one task that can no longer run because a task that it depends on is deferred.
pub(crate) fn next_stranded(state: &PhaseState, among: &BTreeSet<TaskId>) -> Option<Event> {
    let mut waiting =
        among.iter().filter_map(|id| state.tasks.get(id)).filter(|task| match task.stage {
            Stage::Reviewing => task.review.asking.is_none(),
            _ => {
                matches!(
                    task.stage,
                    Stage::Pending | Stage::Queued | Stage::Waiting(_) | Stage::Asking
                )
            }
        });
    waiting.find_map(|task| {
        let pruned = task
            .info
            .dependencies
            .iter()
            .find(|id| matches!(state.stage(id), Some(Stage::Pruned(_))))?;
        let deferral = Deferral::new(
            format!("it depends on {pruned}, which is deferred"),
            Some(pruned.clone()),
        );
        Some(Event::Task(task.info.id.clone(), TaskEvent::Pruned(deferral)))
    })
}

/// Reopens the tasks that were deferred along with one that no longer is.
fn unblock(changes: &mut Changes) {
    loop {
        let is_pruned = |(id, task): (&TaskId, &Task)| {
            matches!(task.stage, Stage::Pruned(_)).then(|| id.clone())
        };
        let pruned: Vec<TaskId> = changes.state.tasks.iter().filter_map(is_pruned).collect();
        let reopened = changes.for_each_task(|task| {
            let is_stranded =
                matches!(&task.stage, Stage::Pruned(Deferral { blocked_by: Some(_), .. }));
            let is_free = !task.info.dependencies.iter().any(|id| pruned.contains(id));
            (is_stranded && is_free).then_some(TaskEvent::Reopened { why: Reopening::Unblocked })
        });
        if !reopened {
            return;
        }
    }
}
