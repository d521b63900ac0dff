//! Saves what the agents of a killed run had written.

use forge_core::{Catalog, Usage};
use forge_git::Worktree;
use forge_journal::{Event, PhaseState, Stage, TaskEvent};

use crate::bench::{self, Bench};
use crate::site::Site;
use crate::{Result, work};

/// Pins the files of each attempt that was cut off, and gives that attempt up.
///
/// The agents must be dead, and this must come before any of their worktrees is reused.
pub(crate) fn cut_off_attempts(
    site: &Site,
    catalog: &Catalog,
    state: &PhaseState,
) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    for worktree in Worktree::all(&site.repo).into_iter().filter(|found| found.path().is_dir()) {
        let Some(occupant) = bench::occupant(&worktree) else { continue };
        let task = state.tasks.get(&occupant.task);
        let is_cut_off = task.is_some_and(|task| {
            task.stage == Stage::Working && task.attempt_number() == occupant.attempt
        });
        let Some(plan) = catalog.plan(&occupant.task).filter(|_| is_cut_off) else { continue };

        worktree.forget_git_state(&occupant.base)?;
        let mut bench = Bench::reopen(site, worktree.path())?;
        let captured =
            work::capture_attempt(site, &mut bench, plan, &occupant.base, occupant.attempt)?;
        let abandoned = TaskEvent::AttemptAbandoned {
            attempt: occupant.attempt,
            reason: format!(
                "the run was killed; `forge log {} --attempt {}` shows how far it got",
                plan.id, occupant.attempt
            ),
            usage: Usage::default(),
            candidate: Some(captured.candidate),
        };
        events.push(Event::Task(occupant.task, abandoned));
    }
    Ok(events)
}
