//! What the checkout itself says about which tasks are done: trailers and summaries.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use forge_core::{ObjectId, Plan, TaskId, text};
use forge_journal::views::summary;
use forge_journal::{Adoption, Done, PhaseState, Stage, Task};

use crate::{Project, Result};

/// The trailer that ties a commit to its task.
pub(crate) const TASK_TRAILER: &str = "Forge-Task";

/// The trailer on Forge's commits that belong to no task.
pub(crate) const PHASE_TRAILER: &str = "Forge-Phase";

#[derive(Default)]
pub(crate) struct Marks {
    root: PathBuf,
    trailers: HashMap<TaskId, ObjectId>,
    /// The trailers that only the run branch has.
    undelivered: HashMap<TaskId, ObjectId>,
    /// Tasks that the journal has as delivered, and whose work this checkout lacks.
    missing: HashSet<TaskId>,
}

/// What a landed change would do to the checkout's commit.
#[derive(PartialEq, Eq)]
enum Fit {
    AddsNothing,
    Adds,
    Conflicts,
}

impl Marks {
    pub(crate) fn read(project: &Project) -> Result<Self> {
        let mut marks = Self { root: project.root().to_owned(), ..Self::default() };
        if let Some(head) = project.repo.head()? {
            marks.trailers = trailers(project, &head, None)?;
            for state in project.ledger.phases() {
                marks.missing.extend(marks.missing_from(project, state, &head)?);
            }
        }
        Ok(marks)
    }

    /// Adds the trailers of the commits that `tip` has and `head` lacks.
    pub(crate) fn add_undelivered(
        &mut self,
        project: &Project,
        tip: &ObjectId,
        head: &ObjectId,
    ) -> Result<()> {
        trailers(project, tip, Some(head)).map(|found| self.undelivered = found)
    }

    pub(crate) fn has_trailer(&self, id: &TaskId) -> bool {
        self.trailers.contains_key(id)
    }

    /// What says that a task which the journal has as open is done.
    pub(crate) fn adoption(&self, plan: &Plan, task: &Task) -> Option<Adoption> {
        for (trailers, delivered) in [(&self.trailers, true), (&self.undelivered, false)] {
            if let Some(commit) = trailers.get(&plan.id) {
                return Some(Adoption::Trailer { commit: commit.clone(), delivered });
            }
        }
        // Once an agent has tried, the journal knows better than any summary.
        let path = Some(plan.summary_path()).filter(|_| task.attempts.is_empty())?;
        self.says_done(&path).then_some(Adoption::Summary { path })
    }

    /// Whether a task that the journal has as done is not so here, as after a reset or on another branch.
    pub(crate) fn lacks(&self, task: &Task) -> bool {
        match &task.stage {
            Stage::Done(Done::Landed(..)) => self.missing.contains(&task.info.id),
            Stage::Done(Done::Adopted(Adoption::Trailer { delivered: true, .. })) => {
                !self.has_trailer(&task.info.id)
            }
            Stage::Done(Done::Adopted(Adoption::Summary { path })) => !self.says_done(path),
            _ => false,
        }
    }

    fn says_done(&self, summary: &PathBuf) -> bool {
        let text =
            std::fs::read(self.root.join(summary)).ok().and_then(|bytes| text::decode(&bytes).ok());
        text.is_some_and(|text| summary::says_done(&text))
    }

    /// A squash loses the commits and their trailers, but keeps the summaries and the changes.
    fn missing_from(
        &self,
        project: &Project,
        state: &PhaseState,
        head: &ObjectId,
    ) -> Result<Vec<TaskId>> {
        let repo = &project.repo;
        let mut fits = Vec::new();
        for (id, task) in
            state.tasks.iter().filter(|(id, task)| !task.owes_files && !self.has_trailer(id))
        {
            let (Stage::Done(Done::Landed(commit, _)), Some(plan)) =
                (&task.stage, project.catalog.plan(id))
            else {
                continue;
            };
            let Some(parent) = repo.resolve(&format!("{commit}^"))? else { continue };
            if repo.is_ancestor(commit, head)? || repo.read(head, &plan.summary_path())?.is_some() {
                continue;
            }
            let merge = repo.put_on(head, &parent, commit)?;
            fits.push(match () {
                () if !merge.conflicts.is_empty() => (id, Fit::Conflicts),
                () if merge.tree == repo.tree_of(head)? => (id, Fit::AddsNothing),
                () => (id, Fit::Adds),
            });
        }
        // A conflict alone may only mean that the work was edited since.
        let any_missing = fits.iter().any(|(_, fit)| *fit == Fit::Adds);
        let missing = fits.into_iter().filter(|(_, fit)| any_missing && *fit != Fit::AddsNothing);
        Ok(missing.map(|(id, _)| id.clone()).collect())
    }
}

/// The newest commit of each task, among those that `tip` has and `other` lacks.
pub(crate) fn trailers(
    project: &Project,
    tip: &ObjectId,
    other: Option<&ObjectId>,
) -> Result<HashMap<TaskId, ObjectId>> {
    let mut found = HashMap::new();
    for (commit, values) in project.repo.trailers(TASK_TRAILER, tip, other)?.into_iter().rev() {
        found.extend(values.iter().filter_map(|id| Some((id.parse().ok()?, commit.clone()))));
    }
    Ok(found)
}
