//! Brings the run branch in line with the user's branch when a run starts.

use forge_core::text::list;
use forge_core::{Diagnostic, ObjectId};
use forge_git::{Author, Branch};
use forge_journal::{Escalation, Event, PhaseState, RunEvent, Sync};

use crate::reconcile::TASK_TRAILER;
use crate::site::{self, PHASE_TRAILER};
use crate::{Error, Project, Result};

/// The commit that holds work which the user does not have.
enum Work {
    None,
    /// The journal's own tip.
    Recorded(ObjectId),
    /// A run branch that the journal cannot account for in full.
    Found(ObjectId),
}

/// A reason that the run branch cannot be used.
pub(crate) fn obstacle(project: &Project, state: &PhaseState) -> Result<Option<Diagnostic>> {
    let Some(head) = project.repo.head()? else { return Ok(None) };
    let branch = project.run_branch(&state.id);
    if project.repo.resolve("refs/heads/forge")?.is_some() {
        let fault =
            Diagnostic::error(format!("a branch named `forge` keeps git from creating {branch}"));
        return Ok(Some(fault.hint("rename it: `git branch -m forge NEW-NAME`")));
    }
    let found = site::ensure_not_checked_out(&project.repo, &branch)
        .and_then(|()| undelivered(project, state, &head, &branch));
    match found {
        Err(Error::Refused(faults)) => Ok(faults.into_iter().next()),
        other => other.map(|_| None),
    }
}

/// The events that put the run branch on top of the user's commit, or that ask for a person.
pub(crate) fn events(project: &Project, state: &PhaseState, head: &ObjectId) -> Result<Vec<Event>> {
    let (repo, branch) = (&project.repo, project.run_branch(&state.id));
    let target = repo.current_branch()?.map(|branch| branch.to_string());
    let found = repo.resolve(&branch.reference())?;
    let synced = |tip: &ObjectId, how| {
        let (branch, target, found) = (branch.to_string(), target.clone(), found.clone());
        Event::Run(RunEvent::BranchSynced {
            branch,
            target,
            base: head.clone(),
            found,
            tip: tip.clone(),
            how,
        })
    };
    let (tip, recorded) = match undelivered(project, state, head, &branch)? {
        Work::None => return Ok(vec![synced(head, Sync::Fresh)]),
        Work::Recorded(tip) => (tip, state.branch.as_ref()),
        Work::Found(tip) => (tip, None),
    };
    if let Some(recorded) = recorded {
        if recorded.base == *head {
            return Ok(vec![synced(&tip, Sync::Continued)]);
        }
        // A merge would bring back the commits that the user has amended or dropped.
        if recorded.replayable && !repo.is_ancestor(&recorded.base, head)? {
            let requeued = recorded.landings.iter().map(|landing| landing.task.clone()).collect();
            let reason = "your branch was rewritten since the work landed".to_owned();
            return Ok(vec![
                Event::Run(RunEvent::BranchRewound { to: head.clone(), requeued, reason }),
                synced(head, Sync::Fresh),
            ]);
        }
    }
    if repo.is_ancestor(head, &tip)? {
        return Ok(vec![synced(&tip, Sync::Adopted)]);
    }
    let merge = repo.merge(head, &tip)?;
    let yours = target.as_deref().unwrap_or("HEAD");
    if !merge.conflicts.is_empty() {
        return Ok(vec![Event::Run(RunEvent::Escalated(Escalation {
            trigger: format!(
                "Your new commits on {yours} conflict with the undelivered work on {branch}."
            ),
            last_completed_task: state.last_completed.clone(),
            error: format!(
                "merge conflict in {}",
                list(merge.conflicts.iter().map(|path| path.display()))
            ),
            action_needed: vec![format!(
                "{yours} conflicts with {branch}: run `git merge {branch}`, resolve the conflicts and commit"
            )],
            resume_command: format!("forge run {}", state.id),
        }))]);
    }
    // The user has squashed or cherry-picked all of it.
    if merge.tree == repo.tree_of(head)? {
        return Ok(vec![synced(head, Sync::Fresh)]);
    }
    let message = format!("Merge {yours} into {branch}\n\n{PHASE_TRAILER}: {}", state.id);
    let commit = repo.commit(&merge.tree, &[head, &tip], &message, Author::User)?;
    Ok(vec![synced(&commit, if recorded.is_some() { Sync::Merged } else { Sync::Adopted })])
}

fn undelivered(
    project: &Project,
    state: &PhaseState,
    head: &ObjectId,
    branch: &Branch,
) -> Result<Work> {
    let repo = &project.repo;
    let is_new = |commit: &ObjectId| repo.is_ancestor(commit, head).map(|merged| !merged);
    let recorded = state.branch.as_ref();
    let found = repo.resolve(&branch.reference())?;
    let expected = recorded
        .is_some_and(|r| found == r.at || found == state.pending_move().map(|pending| pending.to));
    if let Some(found) = found.filter(|_| !expected)
        && is_new(&found)?
    {
        let accepted = match recorded {
            Some(recorded) => repo.is_ancestor(&recorded.tip, &found)?,
            None => {
                let (tasks, others) = (
                    repo.trailers(TASK_TRAILER, &found, Some(head))?,
                    repo.trailers(PHASE_TRAILER, &found, Some(head))?,
                );
                tasks
                    .iter()
                    .zip(&others)
                    .all(|((_, task), (_, other))| !task.is_empty() || !other.is_empty())
            }
        };
        // After a kill, the commits may be an agent's.
        if accepted && (recorded.is_none() || state.outcome.is_some()) {
            return Ok(Work::Found(found));
        }
        let fault =
            Diagnostic::error(format!("the branch {branch} holds commits that Forge did not land"));
        return Err(fault
            .hint(format!(
                "rename it with `git branch -m {branch} NEW-NAME`; Forge then restores its own"
            ))
            .into());
    }
    let Some(recorded) = recorded.filter(|recorded| recorded.tip != recorded.base) else {
        return Ok(Work::None);
    };
    if !is_new(&recorded.tip)? {
        return Ok(Work::None);
    }
    if let Some(target) = recorded.target.as_ref().map(Branch::new)
        && repo.current_branch()?.as_ref() != Some(&target)
        && repo.resolve(&target.reference())?.is_some()
    {
        let fault = Diagnostic::error(format!(
            "{branch} holds undelivered work for {target}, which is not checked out"
        ));
        return Err(fault
            .hint(format!(
                "`git switch {target}` first, or take the work here with `git merge {branch}`"
            ))
            .into());
    }
    Ok(Work::Recorded(recorded.tip.clone()))
}
