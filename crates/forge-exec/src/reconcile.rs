//! Brings the journal's idea of a phase in line with the plans, trailers and summaries that exist.
//!
//! Each function applies its events to the state that it is given and returns them, so the same
//! code previews a run and starts one.

use std::collections::HashMap;
use std::path::PathBuf;

use forge_core::{Catalog, ObjectId, Phase, Plan, TaskId, Usage, text};
use forge_journal::views::summary;
use forge_journal::{
    Adoption, Deferral, Event, PhaseState, Reopening, RunEvent, Stage, Task, TaskEvent, TaskInfo,
};

use crate::{Project, Request, Result};

/// The trailer that ties a commit to its task.
pub(crate) const TASK_TRAILER: &str = "Forge-Task";

/// What says, outside the journal, that tasks are done.
pub(crate) struct Marks {
    root: PathBuf,
    trailers: HashMap<TaskId, ObjectId>,
}

impl Marks {
    pub(crate) fn read(project: &Project) -> Result<Self> {
        let mut marks = Self { root: project.root().to_owned(), trailers: HashMap::new() };
        project.repo.head()?.map_or(Ok(()), |head| marks.add(project, &head, None))?;
        Ok(marks)
    }

    /// Adds the trailers of the commits that `tip` has and `other` lacks.
    pub(crate) fn add(
        &mut self,
        project: &Project,
        tip: &ObjectId,
        other: Option<&ObjectId>,
    ) -> Result<()> {
        for (commit, values) in project.repo.trailers(TASK_TRAILER, tip, other)?.into_iter().rev() {
            self.trailers
                .extend(values.iter().filter_map(|id| Some((id.parse().ok()?, commit.clone()))));
        }
        Ok(())
    }

    pub(crate) fn has_trailer(&self, id: &TaskId) -> bool {
        self.trailers.contains_key(id)
    }

    fn adoption(&self, plan: &Plan, task: &Task) -> Option<Adoption> {
        if let Some(commit) = self.trailers.get(&plan.id) {
            return Some(Adoption::Trailer(commit.clone()));
        }
        // Once an agent has tried, the journal knows better than any summary.
        let path = Some(plan.summary_path()).filter(|_| task.attempts.is_empty())?;
        let summary = text::decode(&std::fs::read(self.root.join(&path)).ok()?).ok()?;
        summary::says_done(&summary).then_some(Adoption::Summary(path))
    }
}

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
    changes.for_each_task(|task| {
        let plan =
            catalog.plan(&task.info.id).filter(|plan| phase.halves(&plan.id).next().is_none())?;
        let is_untouched = task.stage == Stage::Pending && task.attempts.is_empty();
        (plan.fingerprint() != task.info.fingerprint && !is_untouched)
            .then_some(TaskEvent::Reopened { why: Reopening::PlanChanged })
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
    let mut events = changes.events;
    events.extend(unblock(state));
    events
}

/// Readies the tasks for a new run: those cut off, those escalated, and those to be done again.
pub(crate) fn for_run(state: &mut PhaseState, request: &Request) -> Vec<Event> {
    let halves = |id| state.tasks.get(id).into_iter().flat_map(|task| task.info.halves.clone());
    let redo: Vec<TaskId> =
        request.redo.iter().flat_map(|id| halves(id).chain([id.clone()])).collect();
    let mut changes = Changes { state, events: Vec::new() };
    changes.for_each_task(|task| {
        (task.stage == Stage::Working).then(|| TaskEvent::AttemptAbandoned {
            attempt: task.attempt_number(),
            reason: "the run was killed".to_owned(),
            usage: Usage::default(),
            candidate: None,
        })
    });
    changes.for_each_task(|task| match task.stage {
        Stage::Decomposed => None,
        _ if redo.contains(&task.info.id) => Some(TaskEvent::Reopened { why: Reopening::Redo }),
        Stage::Escalated(_) if request.resolve.is_none() => {
            Some(TaskEvent::Reopened { why: Reopening::NewTry })
        }
        _ => None,
    });
    let mut events = changes.events;
    events.extend(unblock(state));
    events
}

/// The event that records the phase's plans, unless the state already has them as they are.
pub(crate) fn plans_read(state: &PhaseState, catalog: &Catalog, phase: &Phase) -> Option<Event> {
    let dag = catalog.dag(phase.id()).ok();
    let tasks = phase.plans().map(|plan| TaskInfo {
        id: plan.id.clone(),
        name: plan.name.clone(),
        file: plan.location.file.clone(),
        fingerprint: plan.fingerprint(),
        dependencies: catalog.dependencies(plan),
        wave: dag.as_ref().and_then(|dag| dag.wave_of(&plan.id)),
        halves: phase.halves(&plan.id).cloned().collect(),
    });
    let tasks: Vec<TaskInfo> = tasks.collect();
    let is_known =
        state.folder == phase.folder() && state.tasks.values().map(|task| &task.info).eq(&tasks);
    (!is_known)
        .then(|| Event::Run(RunEvent::PlansRead { folder: phase.folder().to_owned(), tasks }))
}

/// Defers one task that can no longer run because a task that it depends on is deferred.
pub(crate) fn next_stranded(state: &PhaseState) -> Option<Event> {
    let waiting =
        state.tasks.values().filter(|task| matches!(task.stage, Stage::Pending | Stage::Queued));
    waiting.into_iter().find_map(|task| {
        let pruned = task
            .info
            .dependencies
            .iter()
            .find(|id| matches!(state.stage(id), Some(Stage::Pruned(_))))?;
        let deferral = Deferral {
            reason: format!("it depends on {pruned}, which is deferred"),
            blocked_by: Some(pruned.clone()),
        };
        Some(Event::Task(task.info.id.clone(), TaskEvent::Pruned(deferral)))
    })
}

/// Reopens the tasks that were deferred along with one that no longer is.
pub(crate) fn unblock(state: &mut PhaseState) -> Vec<Event> {
    let mut changes = Changes { state, events: Vec::new() };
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
            return changes.events;
        }
    }
}
