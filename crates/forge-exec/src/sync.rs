//! Brings the run branch in line with the user's branch when a run starts.

use forge_core::text::list;
use forge_core::{Diagnostic, ObjectId, PhaseId};
use forge_git::{Author, Branch};
use forge_journal::{Escalation, Event, Landing, PhaseState, RunBranch, RunEvent, Sync};

use crate::marks::{self, PHASE_TRAILER, TASK_TRAILER};
use crate::{Error, Project, Result, site};

/// What the user had checked out when the run started. The work is delivered there or nowhere.
pub(crate) struct Checkout {
    pub branch: Option<Branch>,
    pub commit: ObjectId,
}

/// The commit that holds work which the user does not have.
enum Work<'a> {
    None,
    /// The journal's own tip.
    Recorded(&'a RunBranch),
    /// A run branch that the journal cannot account for in full.
    Found(ObjectId),
}

impl Checkout {
    pub(crate) fn of(project: &Project) -> Result<Self> {
        let branch = project.repo.current_branch()?;
        let commit =
            branch.as_ref().map(|branch| project.repo.resolve(&branch.reference())).transpose()?;
        Ok(Self { branch, commit: commit.flatten().map_or_else(|| project.head(), Ok)? })
    }

    fn name(&self) -> String {
        self.branch.as_ref().map_or_else(|| "HEAD".to_owned(), Branch::to_string)
    }
}

/// A run that stops in good order first undoes what its agents did to the run branch. After a kill,
/// commits there that the journal does not know may be theirs, and are set aside.
pub(crate) fn was_killed(state: &PhaseState) -> bool {
    state.branch.is_some() && state.outcome.is_none()
}

/// A reason that the run branch cannot be used.
pub(crate) fn obstacle(project: &Project, phase: &PhaseId) -> Result<Option<Diagnostic>> {
    let Ok(checkout) = Checkout::of(project) else { return Ok(None) };
    let state = project.recorded_state(phase);
    let syncing = Syncing::new(project, &state, &checkout)?;
    if project.repo.resolve("refs/heads/forge")?.is_some() {
        let fault = Diagnostic::error(format!(
            "a branch named `forge` keeps git from creating {}",
            syncing.branch
        ));
        return Ok(Some(fault.hint("rename it: `git branch -m forge NEW-NAME`")));
    }
    match site::ensure_not_checked_out(&project.repo, &syncing.branch)
        .and_then(|()| syncing.undelivered())
    {
        Err(Error::Refused(faults)) => Ok(faults.into_iter().next()),
        other => other.map(|_| None),
    }
}

/// The events that put the run branch on top of the user's commit, or that ask for a person.
pub(crate) fn events(
    project: &Project,
    state: &PhaseState,
    checkout: &Checkout,
) -> Result<Vec<Event>> {
    let syncing = Syncing::new(project, state, checkout)?;
    let events = match syncing.undelivered()? {
        Work::None => vec![syncing.synced(&checkout.commit, Sync::Fresh)],
        Work::Recorded(branch) => match syncing.replay(branch)? {
            Some(events) => events,
            None if branch.base == checkout.commit => {
                vec![syncing.synced(&branch.tip, Sync::Continued)]
            }
            None => vec![syncing.join(&branch.tip, Sync::Merged)?],
        },
        Work::Found(tip) => vec![syncing.join(&tip, Sync::Adopted)?],
    };
    Ok(events.into_iter().map(Event::Run).collect())
}

struct Syncing<'a> {
    project: &'a Project,
    state: &'a PhaseState,
    checkout: &'a Checkout,
    branch: Branch,
    /// Where the ref is now.
    found: Option<ObjectId>,
}

impl<'a> Syncing<'a> {
    fn new(project: &'a Project, state: &'a PhaseState, checkout: &'a Checkout) -> Result<Self> {
        let branch = project.run_branch(&state.id);
        Ok(Self {
            found: project.repo.resolve(&branch.reference())?,
            project,
            state,
            checkout,
            branch,
        })
    }

    fn undelivered(&self) -> Result<Work<'a>> {
        let (recorded, branch) = (self.state.branch.as_ref(), &self.branch);
        let pending = self.state.pending_move().map(|pending| pending.to);
        let is_expected =
            recorded.is_some_and(|recorded| self.found == recorded.at || self.found == pending);
        if let Some(found) = self.found.as_ref().filter(|_| !is_expected && !was_killed(self.state))
            && !self.user_has(found)?
        {
            if self.may_adopt(found)? {
                return Ok(Work::Found(found.clone()));
            }
            let fault = Diagnostic::error(format!(
                "the branch {branch} holds commits that Forge did not land"
            ));
            return Err(fault
                .hint(format!(
                    "rename it with `git branch -m {branch} NEW-NAME`; Forge then restores its own"
                ))
                .into());
        }
        let Some(recorded) = recorded.filter(|recorded| recorded.holds_work()) else {
            return Ok(Work::None);
        };
        if recorded.base != self.checkout.commit && self.user_has(&recorded.tip)? {
            return Ok(Work::None);
        }
        if let Some(target) =
            recorded.target.as_ref().map(Branch::new).filter(|_| recorded.tip != recorded.base)
            && self.checkout.branch.as_ref() != Some(&target)
            && self.project.repo.resolve(&target.reference())?.is_some()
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
        Ok(Work::Recorded(recorded))
    }

    /// Whether the unexpected commits on the run branch are a person's, or an earlier Forge's.
    fn may_adopt(&self, found: &ObjectId) -> Result<bool> {
        let (repo, head) = (&self.project.repo, &self.checkout.commit);
        let Some(recorded) = &self.state.branch else {
            let tasks = repo.trailers(TASK_TRAILER, found, Some(head))?;
            let others = repo.trailers(PHASE_TRAILER, found, Some(head))?;
            return Ok(tasks
                .iter()
                .zip(&others)
                .all(|((_, task), (_, other))| !task.is_empty() || !other.is_empty()));
        };
        let was_rebased_on_request =
            self.state.escalation.is_some() && repo.is_ancestor(head, found)?;
        let newest =
            recorded.landings().next_back().map_or(&recorded.base, |landing| &landing.commit);
        Ok(was_rebased_on_request || repo.is_ancestor(newest, found)?)
    }

    /// Lands the trees again on the user's commit, where a merge would bring back commits that they
    /// have dropped, or a second copy of those that they have taken.
    fn replay(&self, branch: &RunBranch) -> Result<Option<Vec<RunEvent>>> {
        let head = &self.checkout.commit;
        let marked = marks::trailers(self.project, head, Some(&branch.base))?;
        let mut requeued = Vec::new();
        for Landing { task, parent, commit, .. } in branch.landings() {
            let repo = &self.project.repo;
            if !marked.contains_key(task)
                || !marks::holds(repo, head, marked.get(task), parent, commit)?
            {
                requeued.push(task.clone());
            }
        }
        let took_some = requeued.len() < branch.landings().count();
        let is_called_for = if branch.holds_foreign_work() {
            // Deleting or resetting the branch is how a person withdraws their own commits from it.
            self.found != branch.at && self.found.as_ref() != Some(&branch.tip)
        } else {
            took_some || !self.user_has(&branch.base)?
        };
        let reason = "your branch or the run branch was rewritten".to_owned();
        let rewound = (!requeued.is_empty()).then(|| RunEvent::BranchRewound {
            to: head.clone(),
            requeued,
            reason,
        });
        Ok(is_called_for
            .then(|| rewound.into_iter().chain([self.synced(head, Sync::Fresh)]).collect()))
    }

    /// Merges the user's commits with `tip`.
    fn join(&self, tip: &ObjectId, how: Sync) -> Result<RunEvent> {
        let (repo, head) = (&self.project.repo, &self.checkout.commit);
        let (yours, branch) = (self.checkout.name(), &self.branch);
        if let Some(RunBranch { base, .. }) = &self.state.branch
            && !self.user_has(base)?
            && repo.is_ancestor(base, tip)?
        {
            return Ok(self.escalate(
                format!("{branch} builds on commits that {yours} no longer has, and delivering it would bring them back."),
                format!("{} is not on {yours}", base.short()),
                format!("run `git rebase --onto {yours} {} {branch}`, then switch back to {yours}", base.short()),
            ));
        }
        if repo.is_ancestor(head, tip)? {
            return Ok(self.synced(tip, Sync::Adopted));
        }
        let merge = repo.merge(head, tip)?;
        if !merge.conflicts.is_empty() {
            return Ok(self.escalate(
                format!("Your new commits on {yours} conflict with the undelivered work on {branch}."),
                format!("merge conflict in {}", list(merge.conflicts.iter().map(|path| path.display()))),
                format!("{yours} conflicts with {branch}: run `git merge {branch}`, resolve the conflicts and commit"),
            ));
        }
        // The user has squashed all of it.
        if merge.tree == repo.tree_of(head)? {
            return Ok(self.synced(head, Sync::Fresh));
        }
        let message = format!("Merge {yours} into {branch}\n\n{PHASE_TRAILER}: {}", self.state.id);
        Ok(self.synced(&repo.commit(&merge.tree, &[head, tip], &message, Author::User)?, how))
    }

    fn user_has(&self, commit: &ObjectId) -> Result<bool> {
        Ok(self.project.repo.is_ancestor(commit, &self.checkout.commit)?)
    }

    fn synced(&self, tip: &ObjectId, how: Sync) -> RunEvent {
        RunEvent::BranchSynced {
            branch: self.branch.to_string(),
            target: self.checkout.branch.as_ref().map(Branch::to_string),
            base: self.checkout.commit.clone(),
            found: self.found.clone(),
            tip: tip.clone(),
            how,
        }
    }

    fn escalate(&self, trigger: String, error: String, action: String) -> RunEvent {
        RunEvent::Escalated(Escalation::new(
            trigger,
            self.state.last_completed.clone(),
            error,
            vec![action],
            format!("forge run {}", self.state.id),
        ))
    }
}
