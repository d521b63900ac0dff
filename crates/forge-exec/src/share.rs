//! Passes a run from one clone to another, by a bundle or through a remote.

mod bundle;
mod package;
mod pusher;
mod remote;

use std::collections::BTreeMap;

use forge_core::{Catalog, Diagnostic, ObjectId, PhaseId, TaskId};
use forge_git::Worktree;
use forge_journal::{Event, History, PhaseState, RunEvent, Stage, Standing};

pub(crate) use bundle::{remove_bundle, write_bundle};
pub(crate) use pusher::{Pusher, Setback};

use self::package::Package;
use crate::marks::Marks;
use crate::project::add_halves;
use crate::recorder::Recorder;
use crate::{Error, Project, Result, bench, site};

/// What other clones know, and this one's journal does not have yet.
#[derive(Debug, Default)]
pub(crate) struct Elsewhere {
    arrivals: BTreeMap<PhaseId, Arrival>,
    /// The phases of which the remote has a run.
    shared: Vec<PhaseId>,
    /// The phases that have gone different ways here and on the remote.
    conflicts: Vec<PhaseId>,
    /// Why the remote could not be read.
    unreachable: Option<Diagnostic>,
}

#[derive(Debug)]
struct Arrival {
    package: Package,
    /// The bundle or the remote, in words.
    source: String,
    /// Where the run branch is there. `None` says that a person has deleted it.
    branch: Option<ObjectId>,
    /// Whether a person has asked for it, whatever this clone has done since.
    is_demanded: bool,
}

impl Project {
    /// The phase named, or else the one last run, provided that it has a run to pack or to push.
    fn phase_with_run(&self, named: Option<&PhaseId>, verb: &str) -> Result<PhaseId> {
        let state = named.or(self.ledger.latest()).and_then(|phase| self.ledger.phase(phase));
        state.filter(|state| state.started).map(|state| state.id.clone()).ok_or_else(|| {
            let fault = Diagnostic::error(format!("there is no run to {verb}"));
            fault.hint("`forge status` shows which phase was run here").into()
        })
    }

    /// Takes the arrival for the truth about its phase, if it should be, and says whether it is.
    /// The journal gets it only with the lock.
    fn welcome(&mut self, arrival: Arrival, notes: &mut Vec<Diagnostic>) -> Result<bool> {
        let phase = arrival.package.phase().clone();
        let standing = History::read(&self.store, &phase)?.standing(&arrival.package.history);
        if !arrival.is_wanted(standing) {
            self.elsewhere.conflicts.extend((standing == Standing::Conflicts).then_some(phase));
            return Ok(false);
        }
        if matches!(standing, Standing::Overtaken | Standing::Conflicts | Standing::Prevails) {
            let message = format!(
                "what this clone has done with phase {phase} is set aside for the run in {}",
                arrival.source
            );
            notes.push(
                Diagnostic::warning(message)
                    .hint("its records stay in the journal, and its trees under refs/forge/"),
            );
        }
        let mut state = arrival.package.history.state().clone();
        state.apply(&self.picked_up(&arrival)?);
        let mut ledger = self.ledger.clone();
        ledger.assume(state);
        self.adopt(ledger);
        self.elsewhere.conflicts.retain(|other| *other != phase);
        self.elsewhere.arrivals.insert(phase, arrival);
        Ok(true)
    }

    /// Writes the arrivals to the refs and then to the journal, so that a kill between loses nothing.
    pub(crate) fn take_in(&mut self, recorder: &mut Recorder) -> Result<()> {
        for (phase, arrival) in std::mem::take(&mut self.elsewhere.arrivals) {
            let (ours, theirs) = (History::read(&self.store, &phase)?, &arrival.package.history);
            let standing = ours.standing(theirs);
            if !arrival.is_wanted(standing) {
                continue;
            }
            if standing != Standing::Behind || !ours.state().started {
                self.set_aside_attempts(theirs.state(), recorder.journal.session_id())?;
            }
            let branch = self.run_branch(&phase);
            self.repo.remove_stale_locks(&branch)?;
            arrival.package.restore_pins(&self.repo)?;
            if let Some(tip) = self.arriving_tip(&arrival)? {
                site::ensure_not_checked_out(&self.repo, &branch)?;
                let found = self.repo.resolve(&branch.reference())?;
                if let Some(ours) = found.as_ref().filter(|found| **found != tip)
                    && !self.repo.is_ancestor(ours, &tip)?
                {
                    self.repo.pin(&format!("strays/{}", ours.short()), ours)?;
                }
                self.repo.swap(&branch, found.as_ref(), Some(&tip))?;
            }
            let sequel = self.picked_up(&arrival)?;
            recorder.journal.take_over(&ours, theirs, &arrival.source, sequel, |_, _| ())?;
            recorder.rebuild()?;
        }
        Ok(())
    }

    /// Attempts are found by task and number, so this clone's must not pass for those that arrive.
    fn set_aside_attempts(&self, arriving: &PhaseState, session: &str) -> Result<()> {
        for logs in
            arriving.tasks.keys().map(|id| self.store.task_logs(id)).filter(|logs| logs.exists())
        {
            let aside = logs.with_file_name(format!("set-aside-{session}"));
            let moved = || std::fs::rename(&logs, aside.join(logs.file_name().unwrap_or_default()));
            std::fs::create_dir_all(&aside).and_then(|()| moved()).map_err(Error::file(&logs))?;
        }
        let is_occupied = |worktree: &Worktree| {
            bench::is_disposable(worktree)
                && bench::occupant(worktree).is_some_and(|found| *found.task.phase() == arriving.id)
        };
        Ok(Worktree::all(&self.repo)
            .into_iter()
            .filter(is_occupied)
            .try_for_each(Worktree::remove)?)
    }

    /// The journal's tip, or a person's commits on top of it.
    fn arriving_tip(&self, arrival: &Arrival) -> Result<Option<ObjectId>> {
        let Some(tip) = arrival.package.tip() else { return Ok(None) };
        Ok(Some(match &arrival.branch {
            Some(there) if self.repo.is_ancestor(tip, there)? => there.clone(),
            _ => tip.clone(),
        }))
    }

    /// What was delivered to the other checkout is not delivered here, unless this one has it too.
    fn picked_up(&self, arrival: &Arrival) -> Result<Event> {
        let state = arrival.package.history.state();
        let (mut undelivered, mut base) = (Vec::new(), None);
        if let Some((branch, head)) = state.branch.as_ref().zip(self.repo.head()?)
            && arrival.branch.is_some()
            && !self.repo.is_ancestor(&branch.base, &head)?
        {
            undelivered = self.lacking(state, &head)?;
            base = self.repo.merge_base(&branch.base, &head)?.filter(|_| !undelivered.is_empty());
            undelivered.retain(|_| base.is_some());
        }
        let (source, found) = (arrival.source.clone(), arrival.package.tip().cloned());
        Ok(Event::Run(RunEvent::PickedUp { source, undelivered, base, found }))
    }

    fn lacking(&self, state: &PhaseState, head: &ObjectId) -> Result<Vec<TaskId>> {
        let mut catalog = Catalog::load(self.root());
        let split = state.tasks.values().filter(|task| task.stage == Stage::Decomposed);
        let split: Vec<_> = split
            .filter(|task| task.split.iter().any(|half| !self.root().join(&half.path).exists()))
            .collect();
        split.iter().for_each(|task| add_halves(&mut catalog, &task.info.id, &task.split));
        let missing = Marks::read(self)?.missing_from(&self.repo, &catalog, state, head)?;
        Ok(missing.into_iter().chain(split.iter().map(|task| task.info.id.clone())).collect())
    }
}

impl Arrival {
    fn is_wanted(&self, standing: Standing) -> bool {
        match standing {
            Standing::Current => false,
            Standing::Behind | Standing::Yields | Standing::Overtaken => true,
            Standing::Prevails | Standing::Conflicts => self.is_demanded,
        }
    }
}
