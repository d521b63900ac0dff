//! What the checkout itself says about which tasks are done: trailers and summaries.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use forge_core::{Catalog, ObjectId, Phase, Plan, TaskId, text};
use forge_git::Repo;
use forge_journal::views::summary;
use forge_journal::{Adoption, Done, PhaseState, Stage, Task};

use crate::{Project, Result};

/// The trailer that ties a commit to its task.
pub(crate) const TASK_TRAILER: &str = "Forge-Task";

/// The trailer on Forge's commits that belong to no task.
pub(crate) const PHASE_TRAILER: &str = "Forge-Phase";

/// How many of a landing's files are looked for in the user's history.
const FILES_TO_TRACE: usize = 3;

#[derive(Default)]
pub(crate) struct Marks {
    root: PathBuf,
    trailers: HashMap<TaskId, ObjectId>,
    /// Their commits.
    marked: HashSet<ObjectId>,
    /// The trailers that only the run branch has.
    undelivered: HashMap<TaskId, ObjectId>,
    /// Tasks that the journal has as delivered, and whose work this checkout lacks.
    missing: HashSet<TaskId>,
}

impl Marks {
    pub(crate) fn read(project: &Project) -> Result<Self> {
        Self::since(project, None, project.ledger.phases())
    }

    /// Those that bear on one phase. If the journal knows all its tasks and took none on a
    /// trailer's word, the history before its first run has nothing to add.
    pub(crate) fn of_phase(project: &Project, phase: &Phase) -> Result<Self> {
        let state = project.ledger.phase(phase.id());
        let is_known = |plan: &Plan| {
            let stage = state.and_then(|state| state.stage(&plan.id));
            stage.is_some_and(|it| {
                !matches!(it, Stage::Done(Done::Adopted(Adoption::Trailer { .. })))
            })
        };
        let origin = state.and_then(|state| state.origin.as_ref());
        let origin =
            origin.filter(|it| phase.plans().all(|it| is_known(it)) && project.repo.has(it));
        Self::since(project, origin, state)
    }

    fn since<'a>(
        project: &Project,
        origin: Option<&ObjectId>,
        states: impl IntoIterator<Item = &'a PhaseState>,
    ) -> Result<Self> {
        let Project { repo, catalog, .. } = project;
        let mut marks = Self { root: project.root().to_owned(), ..Self::default() };
        if let Some(head) = repo.head()? {
            marks.trailers = trailers(project, &head, origin)?;
            marks.marked = marks.trailers.values().cloned().collect();
            for state in states {
                marks.missing.extend(marks.missing_from(repo, catalog, state, &head)?);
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
    pub(crate) fn lacks(&self, task: &Task, has_foreign_work: bool) -> bool {
        match &task.stage {
            Stage::Done(Done::Adopted(Adoption::Trailer { delivered, .. })) => {
                !self.has_trailer(&task.info.id) && (*delivered || !has_foreign_work)
            }
            Stage::Done(Done::Adopted(Adoption::Summary { path })) => !self.says_done(path),
            Stage::Done(_) => self.missing.contains(&task.info.id),
            _ => false,
        }
    }

    fn says_done(&self, summary: &Path) -> bool {
        let text =
            std::fs::read(self.root.join(summary)).ok().and_then(|bytes| text::decode(&bytes).ok());
        text.is_some_and(|text| summary::says_done(&text))
    }

    /// A squash loses the commits and their trailers, but keeps the summaries and the files.
    pub(crate) fn missing_from(
        &self,
        repo: &Repo,
        catalog: &Catalog,
        state: &PhaseState,
        head: &ObjectId,
    ) -> Result<Vec<TaskId>> {
        let delivered = || state.tasks.iter().filter(|(_, task)| !task.owes_files);
        let mut missing = Vec::new();
        for (id, task) in delivered() {
            let (Stage::Done(Done::Landed(commit, _)), Some(plan)) =
                (&task.stage, catalog.plan(id))
            else {
                continue;
            };
            if self.marked.contains(commit) {
                continue;
            }
            let Some(parent) = repo.resolve(&format!("{commit}^"))? else { continue };
            let summary = repo.read(head, &plan.summary_path())?.unwrap_or_default();
            if String::from_utf8_lossy(&summary).contains(commit.as_str())
                || repo.is_ancestor(commit, head)?
            {
                continue;
            }
            let is_held = holds(repo, head, self.trailers.get(id), &parent, commit)?;
            // Only the last task to write a file leaves its version in a squash, so one speaks for all.
            if !self.has_trailer(id) && was_squashed(repo, head, &parent, commit)? {
                return Ok(Vec::new());
            }
            missing.extend((!is_held).then(|| id.clone()));
        }
        // A task that needed no change may have needed none only because of the others.
        let unchanged = delivered().filter(|(_, task)| {
            !missing.is_empty() && matches!(task.stage, Stage::Done(Done::Unchanged(_)))
        });
        Ok(unchanged.map(|(id, _)| id).chain(&missing).cloned().collect())
    }
}

/// Whether the history of `head` has a file exactly as `commit` wrote it.
fn was_squashed(
    repo: &Repo,
    head: &ObjectId,
    parent: &ObjectId,
    commit: &ObjectId,
) -> Result<bool> {
    let changed = repo.changed_paths(parent, commit)?;
    let written = repo.files(commit)?.into_iter().filter(|(path, _)| changed.contains(path));
    for (path, content) in written.take(FILES_TO_TRACE) {
        if repo.ever_held(&path, &content, head, parent)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether `head` has the change of `commit`, given its newest commit with that task's trailer.
///
/// The trailer alone is not enough, since it may be that of an earlier landing of the task.
pub(crate) fn holds(
    repo: &Repo,
    head: &ObjectId,
    marked: Option<&ObjectId>,
    parent: &ObjectId,
    commit: &ObjectId,
) -> Result<bool> {
    let merge = repo.put_on(head, parent, commit)?;
    if merge.conflicts.is_empty() && merge.tree == repo.tree_of(head)? {
        return Ok(true);
    }
    let Some(marked) = marked else { return Ok(false) };
    Ok(repo.is_copy(marked, commit)? && !repo.is_ancestor(marked, parent)?)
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
