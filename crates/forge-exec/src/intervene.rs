//! The ways in which a person steps in: take a failed tree, submit a fix, skip a task.

use std::path::{Path, PathBuf};

use forge_agent::Cancel;
use forge_core::text::list;
use forge_core::{Diagnostic, Failure, ObjectId, PLANNING_DIR, Plan, TaskId};
use forge_gates::secrets::RULES_FILE;
use forge_git::Worktree;
use forge_journal::{
    Candidate, Deferral, Event, Hold, LogFile, PhaseState, Stage, Taken, Task, TaskEvent,
};
use serde::Serialize;

use crate::bench::{Bench, Log, Slot};
use crate::error::verdict;
use crate::marks::Marks;
use crate::reconcile;
use crate::recorder::Recorder;
use crate::site::Site;
use crate::{Options, Project, Result, baseline, confinement, work};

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

/// What came of deferring a task.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Skipped {
    /// The task, followed by those of its phase that are deferred with it.
    pub deferred: Vec<TaskId>,
    /// What this holds up in other phases.
    #[serde(skip)]
    pub warnings: Vec<Diagnostic>,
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
        if let Some(candidate) =
            task.unfinished.iter().chain(&task.candidate).find(|tree| self.repo.has(&tree.commit))
        {
            let merge = self.repo.put_on(&base, &candidate.base, &candidate.commit)?;
            (tree, opened.conflicts) = (merge.tree, merge.conflicts);
        }
        let sandbox = confinement::find(&options.sandbox)
            .or_else(|fault| if fault.is_error() { Err(fault) } else { Ok(None) })?;
        let mut site = Site::new(&self, options, id.phase().clone(), sandbox, Cancel::default())?;
        baseline::find_awaited(&mut site, self.phase(id.phase())?, &head)?;
        let mut bench = Bench::open(&site, &Slot::Person(id.clone()), &base)?;
        let log = Log(self.store.attempt_log(id, task.attempt_number(), LogFile::Setup));
        opened.setup_failure = verdict(bench.furnish(&base, &tree, &log))?.err();
        opened.path = bench.path().to_owned();
        let taken = Taken::new(opened.path.clone(), base, tree, opened.conflicts.clone(), head);
        recorder.record(
            id.phase(),
            [Event::Task(id.clone(), TaskEvent::Taken(taken))],
            |_, _| (),
        )?;
        Ok(opened)
    }

    /// Defers a task, and those of its phase that depend on it.
    pub fn skip(mut self, id: &TaskId, why: Option<&str>) -> Result<Skipped> {
        let (mut recorder, mut state) = self.step_in(id)?;
        self.open_task(&state, id)?;
        let reason = why.map_or_else(
            || "a person skipped it".to_owned(),
            |why| format!("a person skipped it: {why}"),
        );
        let mut next =
            Some(Event::Task(id.clone(), TaskEvent::Pruned(Deferral::new(reason, None))));
        let mut deferred = Vec::new();
        while let Some(event) = next {
            state.apply(&event);
            if let Event::Task(id, _) = &event {
                deferred.push(id.clone());
            }
            recorder.record(id.phase(), [event], |_, _| ())?;
            next = reconcile::next_stranded(&state, &state.tasks.keys().cloned().collect());
        }
        let dependents = self.catalog.original_dependents(id).into_iter();
        let elsewhere = list(dependents.filter(|other| other.phase() != id.phase()));
        let warning = (!elsewhere.is_empty()).then(|| {
            Diagnostic::warning(format!(
                "in other phases, {elsewhere} cannot run until {id} is done"
            ))
            .hint("resolve it later, or take it out of their dependencies")
        });
        Ok(Skipped { deferred, warnings: Vec::from_iter(warning) })
    }

    /// Takes the lock, and brings the journal up to date with the plans of the task's phase.
    fn step_in(&mut self, id: &TaskId) -> Result<(Recorder, PhaseState)> {
        let mut recorder = self.lock()?;
        let mut state = self.recorded_state(id.phase());
        if state.pending_move().is_some_and(|pending| pending.task.is_some()) {
            let fault = Diagnostic::error("the last run stopped in the middle of a landing");
            return Err(fault
                .hint(format!("`forge run {}` finishes that first", id.phase()))
                .into());
        }
        let (phase, marks) = (self.phase(id.phase())?, Marks::read(self)?);
        let events = reconcile::with_plans(&mut state, &self.catalog, phase, &marks);
        recorder.record(id.phase(), events, |_, _| ())?;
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
    let task = state.tasks.get(&plan.id).ok_or_else(|| project.no_such_task(&plan.id))?;
    let tip = state.branch.as_ref().map_or(head, |branch| &branch.tip);
    let taken = task.taken.as_ref().filter(|taken| project.holds(taken));
    if taken.is_none() && matches!(task.stage, Stage::Waiting(_)) {
        let fault =
            Diagnostic::error(format!("{} needs no fix: it has passed its checks", plan.id));
        return Err(fault.hint(Hold::advice(&plan.id)).into());
    }
    let tree = match taken {
        Some(taken) => taken_tree(site, plan, taken, head)?,
        None => task.candidate.clone().filter(|_| task.stage == Stage::Queued),
    };
    // With no verify of its own, nothing but a change can show that a failed task was seen to.
    if let Some(failed) =
        task.candidate.as_ref().filter(|_| tree.is_none() && plan.commands().is_empty())
        && site
            .repo
            .changed_paths(&failed.base, head)?
            .iter()
            .all(|path| path.starts_with(PLANNING_DIR))
    {
        let fault = Diagnostic::error(format!("nothing has changed since {} failed", plan.id));
        return Err(fault
            .hint(format!("`forge take {}` opens its tree; or commit a fix of your own", plan.id))
            .into());
    }
    let candidate = tree.unwrap_or_else(|| Candidate::new(tip.clone(), tip.clone()));
    Ok(Event::Task(plan.id.clone(), TaskEvent::FixSubmitted { candidate }))
}

/// The taken tree, unless the person left it alone and committed their own version of its files.
fn taken_tree(
    site: &Site,
    plan: &Plan,
    taken: &Taken,
    head: &ObjectId,
) -> Result<Option<Candidate>> {
    let refuse = |message| {
        Diagnostic::error(message).hint(format!("put that right in {}", taken.path.display()))
    };
    let captured =
        work::capture(site, &mut Bench::reopen(site, &taken.path)?, plan, &taken.base, "fix")?;
    if let Some(failure) = captured.failure {
        let fault = refuse(failure.to_string());
        return Err(if captured.leak.is_some() {
            fault.hint(taken.advice_on_secret(&plan.id))
        } else {
            fault
        }
        .into());
    }
    let tree = site.repo.tree_of(&captured.candidate.commit)?;
    let (in_tree, committed) =
        (site.repo.changed_paths(&taken.base, &tree)?, site.repo.changed_paths(&taken.head, head)?);
    // An allowlist is committed so that the tree can land as it is.
    let is_the_tasks = |path: &PathBuf| {
        (in_tree.contains(path) || plan.lists(path)) && path != Path::new(RULES_FILE)
    };
    if tree == taken.tree && (in_tree.is_empty() || committed.iter().any(is_the_tasks)) {
        return Ok(None);
    }
    for path in &taken.conflicts {
        let content = site.repo.read(&tree, path)?.unwrap_or_default();
        if content.split(|&byte| byte == b'\n').any(|line| line.starts_with(b"<<<<<<< ")) {
            return Err(refuse(format!("{} still holds conflict markers", path.display())).into());
        }
    }
    Ok(Some(captured.candidate))
}
