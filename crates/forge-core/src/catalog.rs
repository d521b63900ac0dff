//! Every phase of a repository, with its plans linked and checked.

mod check;
mod load;
mod roots;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::{
    Dag, DagError, Dependency, Diagnostic, Node, PhaseId, Plan, Suggestion, Suggestions, TaskId,
};

/// The folder that holds plans and everything written about them.
pub const PLANNING_DIR: &str = ".planning";

/// The folder that holds one folder for each phase.
pub const PHASES_DIR: &str = ".planning/phases";

/// The file that is in a phase's folder while its plans are being written, and lists them.
#[doc(hidden)]
pub const UNFINISHED_MARKER: &str = "UNFINISHED.txt";

/// The plans of a repository.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    phases: BTreeMap<PhaseId, Phase>,
    /// Faults that belong to no phase.
    faults: Vec<Diagnostic>,
}

/// The plans of one phase.
#[derive(Clone, Debug)]
pub struct Phase {
    id: PhaseId,
    folder: PathBuf,
    plans: BTreeMap<TaskId, Arc<Plan>>,
    /// The halves of each task that was split.
    halves: BTreeMap<TaskId, BTreeSet<TaskId>>,
    suggestions: Suggestions,
    /// Without plans, the file that says what it is for.
    description: Option<PathBuf>,
    faults: Vec<Diagnostic>,
}

impl Catalog {
    /// Reads every plan under `.planning/phases/` of the checkout at `root`.
    ///
    /// This never fails: whatever cannot be read is a fault that [`check`](Self::check) reports.
    pub fn load(root: &Path) -> Self {
        load::catalog(root, |_| true)
    }

    /// The same for one phase, and those that its plans name as dependencies.
    pub fn load_phase(root: &Path, id: &PhaseId) -> Self {
        let mut catalog = load::catalog(root, |it| it == id);
        let dependencies = catalog.phases().flat_map(Phase::plans).flat_map(|it| &it.dependencies);
        let others: BTreeSet<_> =
            dependencies.map(|it| it.id.phase()).filter(|it| *it != id).cloned().collect();
        if !others.is_empty() {
            catalog.phases.extend(load::catalog(root, |it| others.contains(it)).phases);
        }
        catalog
    }

    /// Links plans that are already read. Of two with one id, the first is kept.
    pub fn from_plans(plans: impl IntoIterator<Item = Plan>) -> Self {
        let mut catalog = Self::default();
        plans.into_iter().for_each(|plan| catalog.insert(plan));
        catalog.phases.values_mut().for_each(Phase::infer_dependencies);
        catalog
    }

    /// Adds a plan, such as the half of a task that was just split.
    pub fn insert(&mut self, plan: Plan) {
        let folder = plan.location.file.parent().unwrap_or(Path::new(""));
        let id = plan.id.phase();
        self.phases
            .entry(id.clone())
            .or_insert_with(|| Phase::new(id.clone(), folder))
            .insert(plan);
    }

    /// Every phase, in order.
    pub fn phases(&self) -> impl Iterator<Item = &Phase> {
        self.phases.values()
    }

    /// The phase with this number.
    pub fn phase(&self, id: &PhaseId) -> Option<&Phase> {
        self.phases.get(id)
    }

    /// The phase with this number, or an error that names those there are.
    pub fn require(&self, id: &PhaseId) -> Result<&Phase, Diagnostic> {
        let has_content = |phase: &&Phase| !phase.plans.is_empty() || !phase.faults.is_empty();
        self.phase(id).filter(has_content).ok_or_else(|| {
            let known = crate::text::list(self.phases().filter(has_content).map(Phase::id));
            let hint = match known.as_str() {
                _ if self.phase(id).is_some_and(|phase| phase.description().is_some()) => {
                    format!("`forge plan new --phase {id}` plans it from its description")
                }
                "" => format!("write one as {PHASES_DIR}/{id}/PLAN-{id}-01.md"),
                _ => format!("the phases with plans are {known}"),
            };
            Diagnostic::error(format!("there are no plans for phase {id}")).hint(hint)
        })
    }

    /// The error for a command that needs plans and finds none.
    #[doc(hidden)]
    pub fn no_plans() -> Diagnostic {
        Diagnostic::error(format!("there are no plans in {PHASES_DIR}/")).hint(format!(
            "run `forge plan new \"GOAL\"`, or write one as {PHASES_DIR}/1/PLAN-1-01.md: <task><action>what to do</action></task>"
        ))
    }

    /// The plan with this id, in any phase.
    pub fn plan(&self, id: &TaskId) -> Option<&Arc<Plan>> {
        self.phase(id.phase())?.plans.get(id)
    }

    /// Every fault of one phase, or of all, by file and line.
    pub fn check(&self, phase: Option<&PhaseId>) -> Vec<Diagnostic> {
        check::faults(self, phase)
    }

    /// The tasks, in any phase, that `plan` must wait for. A split task stands for its last half.
    pub fn dependencies(&self, plan: &Plan) -> Vec<TaskId> {
        let resolved = plan.dependencies.iter().map(|dependency| {
            let halves =
                self.phase(dependency.id.phase()).and_then(|p| p.halves.get(&dependency.id));
            let last_half =
                halves.filter(|halves| !halves.contains(&plan.id)).and_then(BTreeSet::last);
            let id = last_half.unwrap_or(&dependency.id);
            self.plan(id).map_or(id, |plan| &plan.id).clone()
        });
        crate::plan::distinct(resolved)
    }

    /// The plans, in any phase, that depend on `id` or on the task that `id` is a half of.
    ///
    /// One half's need for the other does not count, since no author wrote it.
    pub fn original_dependents(&self, id: &TaskId) -> Vec<TaskId> {
        let original =
            |plan: &Plan| plan.decomposed_from.clone().unwrap_or_else(|| plan.id.clone());
        let whole = self.plan(id).map_or_else(|| id.clone(), |plan| original(plan));
        let plans = self.phases().flat_map(Phase::plans);
        let dependents =
            plans.filter(|plan| plan.dependencies.iter().any(|d| d.id == whole || d.id == *id));
        crate::plan::distinct(dependents.map(|plan| original(plan)).filter(|other| *other != whole))
    }

    /// The wave DAG of a phase's [tasks](Phase::tasks), without dependencies on other phases.
    pub fn dag(&self, phase: &PhaseId) -> Result<Dag, DagError> {
        let tasks = self.phase(phase).into_iter().flat_map(Phase::tasks);
        let nodes = tasks.map(|plan| {
            let mut node = self.node(plan);
            node.dependencies.retain(|id| id.phase() == phase);
            node
        });
        Dag::new(nodes.collect())
    }

    fn node(&self, plan: &Plan) -> Node {
        Node { dependencies: self.dependencies(plan), ..plan.node() }
    }
}

impl Phase {
    fn new(id: PhaseId, folder: &Path) -> Self {
        Self {
            id,
            folder: folder.to_owned(),
            plans: BTreeMap::new(),
            halves: BTreeMap::new(),
            suggestions: Suggestions::default(),
            description: None,
            faults: vec![],
        }
    }

    /// The phase's number.
    pub fn id(&self) -> &PhaseId {
        &self.id
    }

    /// The phase's folder, from the repository's root.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Every plan in order of id, those that were split included.
    pub fn plans(&self) -> impl Iterator<Item = &Arc<Plan>> {
        self.plans.values()
    }

    /// The plans that run: all but those that were split.
    pub fn tasks(&self) -> impl Iterator<Item = &Arc<Plan>> {
        self.plans().filter(|plan| !self.halves.contains_key(&plan.id))
    }

    /// The tasks that `id` was split into, if it was.
    pub fn halves(&self, id: &TaskId) -> impl Iterator<Item = &TaskId> {
        self.halves.get(id).into_iter().flatten()
    }

    /// The file that says what the phase is for, if it has yet to be planned.
    pub fn description(&self) -> Option<&Path> {
        self.description.as_deref().filter(|_| self.plans.is_empty())
    }

    /// The suggested commands that fit its plans, and that nobody has confirmed.
    pub fn unconfirmed(&self) -> impl Iterator<Item = &Suggestion> {
        let fits = |it: &Suggestion| self.plans.get(&it.plan).is_some_and(|plan| it.fits(plan));
        self.suggestions.checks.iter().filter(move |it| !it.confirmed && fits(it))
    }

    fn insert(&mut self, mut plan: Plan) {
        self.suggestions.lend(&mut plan);
        if let Some(first) = self.plans.get(&plan.id) {
            let fault = Diagnostic::error(format!(
                "duplicate id: {} is also the id of {}",
                plan.id, first.location
            ))
            .hint("renumber one of them; leading zeros do not tell ids apart");
            self.faults.push(fault.at(&plan.location.file, plan.location.line));
            return;
        }
        let whole = plan.decomposed_from.as_ref().and_then(|whole| self.plans.get(whole));
        if let Some(whole) = whole
            .filter(|whole| plan.split_of.as_ref().is_some_and(|hash| *hash != whole.fingerprint()))
        {
            let message = format!(
                "plan {} was edited after it was split, so this half no longer runs",
                whole.id
            );
            let fault = Diagnostic::warning(message)
                .hint("delete it, or undo the edit and change the halves instead");
            self.faults.push(fault.at(&plan.location.file, plan.location.line));
            return;
        }
        if let Some(whole) = plan.decomposed_from.as_ref().filter(|whole| **whole != plan.id) {
            self.halves.entry(whole.clone()).or_default().insert(plan.id.clone());
        }
        self.plans.insert(plan.id.clone(), Arc::new(plan));
    }

    /// GSD runs wave after wave, so a later wave that names no dependency needs the earlier ones.
    fn infer_dependencies(&mut self) {
        let is_loose = |plan: &Plan| {
            plan.declared_wave > Some(1)
                && plan.decomposed_from.is_none()
                && !plan.dependencies.iter().any(|d| *d.id.phase() == self.id)
        };
        let loose: Vec<Arc<Plan>> = self.plans().filter(|plan| is_loose(plan)).cloned().collect();
        for plan in loose {
            let needs_it = self.all_dependents(&plan.id);
            let earlier = self.plans().filter(|other| {
                other.declared_wave.is_some_and(|wave| Some(wave) < plan.declared_wave)
                    && other.decomposed_from.is_none()
                    && !needs_it.contains(&other.id)
            });
            let inferred: Vec<_> =
                earlier.map(|other| Dependency { id: other.id.clone(), line: None }).collect();
            if let Some(plan) = self.plans.get_mut(&plan.id) {
                Arc::make_mut(plan).dependencies.extend(inferred);
            }
        }
    }

    fn all_dependents(&self, id: &TaskId) -> BTreeSet<TaskId> {
        let mut found = BTreeSet::from([id.clone()]);
        loop {
            let before = found.len();
            for plan in self.plans() {
                if plan.dependencies.iter().any(|dependency| found.contains(&dependency.id)) {
                    found.insert(plan.id.clone());
                }
            }
            if found.len() == before {
                return found;
            }
        }
    }
}
