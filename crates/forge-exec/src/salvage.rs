//! Takes up where a killed run left off.

use forge_journal::{Event, PhaseState, RunEvent, Stage};

use crate::site::Site;
use crate::{Project, Result, sync, work};

/// The events that the killed run did not live to record. Its processes must be dead.
///
/// Each step can be taken again, so a kill in the midst of this loses nothing either.
pub(crate) fn events(
    project: &Project,
    site: &Site,
    state: &PhaseState,
    survivors: usize,
) -> Result<Vec<Event>> {
    let message =
        format!("a killed run had left processes running, and {survivors} had to be stopped");
    let mut events =
        Vec::from_iter((survivors > 0).then_some(Event::Run(RunEvent::Notice { message })));
    project.repo.remove_stale_locks(&site.branch)?;
    // A move that was journaled and not confirmed is finished first, so nothing lands twice.
    if let Some(pending) = state.pending_move() {
        events.extend(work::move_branch(site, &pending)?);
    } else if let Some(back) = state.branch.as_ref().and_then(|branch| branch.staying_put())
        && sync::was_killed(state)
        && let Some(found) = project.repo.resolve(&site.branch.reference())?
        && !project.repo.is_ancestor(&found, &project.head()?)?
    {
        events.extend(work::restore_branch(site, &back)?);
    }
    for (id, task) in state.tasks.iter().filter(|(_, task)| task.stage == Stage::Working) {
        if let Some(plan) = project.catalog.plan(id) {
            let ending = work::recover_attempt(site, plan, task.attempt_number())?;
            events.extend(ending.into_iter().map(|ending| Event::Task(id.clone(), ending)));
        }
    }
    // Another phase's agents may have been cut off too, in worktrees that this run will reuse.
    let others = project.ledger.phases().filter(|other| other.id != state.id);
    for task in
        others.flat_map(|other| other.tasks.values()).filter(|task| task.stage == Stage::Working)
    {
        if let Some(plan) = project.catalog.plan(&task.info.id) {
            work::recover_attempt(site, plan, task.attempt_number())?;
        }
    }
    for (id, task) in &state.tasks {
        let sequel = work::recover_split(site, task, project.catalog.plan(id).map(AsRef::as_ref))?;
        let sequel = sequel.into_iter().chain(work::recover_consultation(site, task)?);
        events.extend(sequel.map(|event| Event::Task(id.clone(), event)));
    }
    Ok(events)
}
