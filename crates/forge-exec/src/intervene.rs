//! The ways in which a person steps in: take a failed tree, submit a fix, skip a task.

use std::path::PathBuf;

use forge_agent::Cancel;
use forge_core::text::list;
use forge_core::{Diagnostic, Failure, ObjectId, PLANNING_DIR, Plan, TaskId};
use forge_git::Worktree;
use forge_journal::{
    Candidate, Deferral, Event, LogFile, PhaseState, Stage, Taken, Task, TaskEvent,
};
use serde::Serialize;

use crate::bench::{Bench, Log, Slot};
use crate::error::verdict;
use crate::project::Recorder;
use crate::reconcile::{self, Marks};
use crate::site::Site;
use crate::{Options, Project, Result, baseline, work};

/// A worktree that holds a task's failed tree, for a person to fix.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Opened {
    /// Where it is.
    pub path: PathBuf,
    /// How the task last failed.
    pub failure: Option<Failure>,
    /// The files that hold conflict markers.
    pub conflicts: Vec<PathBuf>,
    /// Why setup failed there, if it did.
    pub setup_failure: Option<Failure>,
}

impl Project {
    /// Opens the last tree of a task on top of the newest work. A tree that is open already is
    /// left as it is.
    pub fn take(mut self, id: &TaskId, options: Options) -> Result<Opened> {
        let (mut recorder, state) = self.step_in(id)?;
        let task = self.open_task(&state, id)?;
        let mut opened = Opened {
            path: PathBuf::new(),
            failure: task.failure.clone(),
            conflicts: Vec::new(),
            setup_failure: None,
        };
        if let Some(taken) = task.taken.as_ref().filter(|taken| self.holds(taken)) {
            return Ok(Opened { path: taken.path.clone(), ..opened });
        }
        let head = self.head()?;
        let base = match &state.branch {
            Some(branch)
                if branch.tip != branch.base && !self.repo.is_ancestor(&branch.tip, &head)? =>
            {
                branch.tip.clone()
            }
            _ => head.clone(),
        };
        let mut tree = self.repo.tree_of(&base)?;
        if let Some(candidate) = &task.candidate {
            let merge = self.repo.put_on(&base, &candidate.base, &candidate.commit)?;
            (tree, opened.conflicts) = (merge.tree, merge.conflicts);
        }
        let mut site = Site::new(&self, options, id.phase().clone(), Cancel::default())?;
        baseline::find_awaited(&mut site, self.phase(id.phase())?, &head)?;
        let mut bench = Bench::open(&site, &Slot::Person(id.clone()), &base)?;
        let log = Log(self.store.attempt_log(id, task.attempt_number(), LogFile::Setup));
        opened.setup_failure = verdict(bench.furnish(&base, &tree, &log))?.err();
        opened.path = bench.path().to_owned();
        let taken = Taken { path: opened.path.clone(), base, tree, head };
        recorder.record(
            id.phase(),
            Event::Task(id.clone(), TaskEvent::Taken(taken)),
            &mut |_, _| (),
        )?;
        Ok(opened)
    }

    /// Defers a task. Returns it, followed by the tasks that depend on it and are deferred with it.
    pub fn skip(mut self, id: &TaskId, why: Option<&str>) -> Result<Vec<TaskId>> {
        let (mut recorder, mut state) = self.step_in(id)?;
        self.open_task(&state, id)?;
        let reason = why.map_or_else(
            || "a person skipped it".to_owned(),
            |why| format!("a person skipped it: {why}"),
        );
        let mut next =
            Some(Event::Task(id.clone(), TaskEvent::Pruned(Deferral { reason, blocked_by: None })));
        let mut deferred = Vec::new();
        while let Some(event) = next {
            state.apply(&event);
            if let Event::Task(id, _) = &event {
                deferred.push(id.clone());
            }
            recorder.record(id.phase(), event, &mut |_, _| ())?;
            next = reconcile::next_stranded(&state);
        }
        Ok(deferred)
    }

    /// Takes the lock, and brings the journal up to date with the plans of the task's phase.
    fn step_in(&mut self, id: &TaskId) -> Result<(Recorder, PhaseState)> {
        let mut recorder = self.lock()?;
        let mut state = self.recorded_state(id.phase());
        if state.pending_move().is_some() {
            let fault =
                Diagnostic::error("the last run stopped in the middle of moving its branch");
            return Err(fault
                .hint(format!("`forge run {}` finishes that first", id.phase()))
                .into());
        }
        for event in reconcile::with_plans(
            &mut state,
            &self.catalog,
            self.phase(id.phase())?,
            &Marks::read(self)?,
        ) {
            recorder.record(id.phase(), event, &mut |_, _| ())?;
        }
        Ok((recorder, state))
    }

    fn open_task<'a>(&self, state: &'a PhaseState, id: &TaskId) -> Result<&'a Task> {
        let task = state.tasks.get(id).ok_or_else(|| self.no_such_task(id))?;
        closed(task).map_or(Ok(task), |fault| Err(fault.into()))
    }

    fn holds(&self, taken: &Taken) -> bool {
        taken.path.is_dir() && Worktree::find(&self.repo, &taken.path).is_some()
    }
}

/// Why a person cannot step in on this task.
pub(crate) fn closed(task: &Task) -> Option<Diagnostic> {
    let id = &task.info.id;
    match task.stage {
        Stage::Done(_) => Some(
            Diagnostic::error(format!("{id} is done already"))
                .hint(format!("`forge run --redo {id}` does it again")),
        ),
        Stage::Decomposed => Some(
            Diagnostic::error(format!("{id} was split"))
                .hint(format!("name one of its halves: {}", list(&task.info.halves))),
        ),
        _ => None,
    }
}

/// Pins a person's fix: the tree that they took, or else the commits that they made themselves.
pub(crate) fn submit_fix(
    project: &Project,
    site: &Site,
    state: &PhaseState,
    plan: &Plan,
    head: &ObjectId,
) -> Result<Event> {
    let tip = state.branch.as_ref().map_or(head, |branch| &branch.tip);
    let mut candidate = Candidate { base: tip.clone(), commit: tip.clone(), ignored: Vec::new() };
    if let Some(taken) = state
        .tasks
        .get(&plan.id)
        .and_then(|task| task.taken.as_ref())
        .filter(|taken| project.holds(taken))
    {
        let mut bench = Bench::reopen(site, &taken.path)?;
        let captured = work::capture(site, &mut bench, plan, &taken.base, "fix")?;
        if let Some(failure) = captured.failure {
            return Err(Diagnostic::error(failure.message)
                .hint(format!("put that right in {}", taken.path.display()))
                .into());
        }
        let is_untouched = site.repo.tree_of(&captured.candidate.commit)? == taken.tree;
        let is_code =
            |path: &PathBuf| !path.starts_with(PLANNING_DIR) && !path.ends_with("forge.toml");
        if !(is_untouched && site.repo.changed_paths(&taken.head, head)?.iter().any(is_code)) {
            candidate = captured.candidate;
        }
    }
    Ok(Event::Task(plan.id.clone(), TaskEvent::FixSubmitted { candidate }))
}
