//! A checkout with its plans and its journal.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use forge_agent::Owner;
use forge_core::text::list;
use forge_core::{Catalog, Diagnostic, ObjectId, Phase, PhaseId, Plan, TaskId};
use forge_git::{Branch, Repo};
use forge_journal::views::Views;
use forge_journal::{
    Journal, Ledger, PhaseState, RunLock, SplitPlan, Status, SteeringQueue, Store,
};

use crate::marks::Marks;
use crate::recorder::Recorder;
use crate::share::Elsewhere;
use crate::{Error, Result, bench, reconcile};

/// A checkout, its plans, and what earlier runs did with them.
#[derive(Debug)]
pub struct Project {
    pub(crate) repo: Repo,
    pub(crate) store: Store,
    pub(crate) catalog: Catalog,
    pub(crate) ledger: Ledger,
    pub(crate) elsewhere: Elsewhere,
}

impl Project {
    /// Reads the project that `folder` lies in. From one of Forge's worktrees, that is the
    /// checkout which the worktree serves.
    pub fn open(folder: &Path) -> Result<Self> {
        let repo = discover(folder)?;
        let ledger = Ledger::read(&Store::new(repo.common_dir()))?;
        Ok(Self::new(Catalog::load(repo.root()), repo, ledger))
    }

    /// Reads only as much as the [`status`](Self::status) of `phase` needs, which in a project of
    /// many phases is far quicker. The others may seem not to exist.
    #[doc(hidden)]
    pub fn open_for_status(folder: &Path, phase: Option<&PhaseId>) -> Result<Self> {
        let repo = discover(folder)?;
        let ledger = Ledger::excerpt(&Store::new(repo.common_dir()), phase)?;
        let Some(id) = phase.or(ledger.latest()).cloned() else { return Self::open(folder) };
        let project = Self::new(Catalog::load_phase(repo.root(), &id), repo, ledger);
        let Some(state) = project.ledger.phase(&id) else { return Self::open(folder) };
        // Guidance that seems to wait may have gone to another phase.
        let queue = SteeringQueue::read(&project.steering_root());
        let is_enough = state.is_finished() || queue.news_for(state, &project.ledger).is_empty();
        if is_enough { Ok(project) } else { Self::open(folder) }
    }

    fn new(catalog: Catalog, repo: Repo, ledger: Ledger) -> Self {
        let (store, catalog) = (Store::new(repo.common_dir()), with_halves(catalog, &ledger));
        Self { repo, store, catalog, ledger, elsewhere: Elsewhere::default() }
    }

    /// The top of the checkout.
    pub fn root(&self) -> &Path {
        self.repo.root()
    }

    /// The name of the checkout's folder.
    #[doc(hidden)]
    pub fn name(&self) -> String {
        self.root().file_name().unwrap_or_default().to_string_lossy().into_owned()
    }

    /// Its repository.
    #[doc(hidden)]
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// Where its journal, locks and logs are.
    #[doc(hidden)]
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The plans, with the halves of split tasks whether or not their files are delivered yet.
    pub fn catalog(&self) -> &Catalog {
        &self.catalog
    }

    /// The first phase with anything left to do, or else the last phase.
    pub fn first_unfinished(&self) -> Result<PhaseId> {
        self.first_unfinished_by(&Marks::read(self)?)
    }

    pub(crate) fn first_unfinished_by(&self, marks: &Marks) -> Result<PhaseId> {
        let mut last = None;
        for phase in self.catalog.phases() {
            let is_empty = phase.plans().next().is_none();
            if !self.current_state(phase, marks).is_finished()
                || phase.description().is_some()
                || is_empty && self.catalog.check(Some(phase.id())).iter().any(Diagnostic::is_error)
            {
                return Ok(phase.id().clone());
            }
            last = if is_empty { last } else { Some(phase.id().clone()) };
        }
        last.ok_or_else(|| {
            Error::Refused(
                self.catalog.check(None).into_iter().chain([Catalog::no_plans()]).collect(),
            )
        })
    }

    /// Where a phase stands: by default the one last run, or else the first unfinished one.
    pub fn status(&self, phase: Option<&PhaseId>) -> Result<Status> {
        self.state(phase).map(|(state, live)| Status::of(&state, live))
    }

    /// All that its status is drawn from, and whether a process is running it.
    #[doc(hidden)]
    pub fn state(&self, phase: Option<&PhaseId>) -> Result<(PhaseState, bool)> {
        let id = self.phase_in_hand(phase)?;
        let live = self.ledger.latest() == Some(&id) && RunLock::holder(&self.store).is_some();
        let mut state = match self.ledger.phase(&id) {
            Some(state) if live || self.catalog.require(&id).is_err() => state.clone(),
            _ => {
                let phase = self.phase(&id)?;
                self.current_state(phase, &Marks::of_phase(self, phase)?)
            }
        };
        self.add_steering(&mut state);
        Ok((state, live))
    }

    /// The phase that new work would go to: the one that is running, or else the first unfinished one.
    #[doc(hidden)]
    pub fn current_phase(&self) -> Result<PhaseId> {
        let running = self.ledger.latest().filter(|_| RunLock::holder(&self.store).is_some());
        running.cloned().map_or_else(|| self.first_unfinished(), Ok)
    }

    /// The checkout whose steering queue counts: that of the active run, or else this one.
    pub(crate) fn steering_root(&self) -> PathBuf {
        let noted = RunLock::holder(&self.store)
            .and_then(|_| std::fs::read(self.store.checkout_note()).ok());
        noted
            .map(|bytes| PathBuf::from(OsString::from_vec(bytes)))
            .filter(|root| root.is_dir())
            .unwrap_or_else(|| self.root().to_owned())
    }

    /// Adds the guidance that waits in the queue for a phase with work left.
    pub(crate) fn add_steering(&self, state: &mut PhaseState) {
        let queue = SteeringQueue::read(&self.steering_root());
        if !state.is_finished() && !queue.news_for(state, &self.ledger).is_empty() {
            let news = queue.redacted(&self.redactor()).news_for(state, &self.ledger);
            news.iter().for_each(|event| state.apply(event));
        }
    }

    /// Reads a task's id as a person types it: in full, or as a plan number of the phase in hand.
    #[doc(hidden)]
    pub fn task_id(&self, text: &str, phase: Option<&PhaseId>) -> Result<TaskId> {
        let id = match text.parse::<TaskId>() {
            Ok(id) => id,
            Err(_) => {
                let phase = self.phase_in_hand(phase)?;
                let hint = "`forge status` lists the tasks";
                TaskId::parse_in(text, &phase)
                    .map_err(|error| Diagnostic::error(error.to_string()).hint(hint))?
            }
        };
        let known = self.catalog.plan(&id).map(|plan| &plan.id);
        let known = known.or_else(|| Some(&self.ledger.phase(id.phase())?.tasks.get(&id)?.info.id));
        known.cloned().ok_or_else(|| self.no_such_task(&id))
    }

    /// The phase named, or else the one last run, or else the first unfinished one.
    #[doc(hidden)]
    pub fn phase_in_hand(&self, named: Option<&PhaseId>) -> Result<PhaseId> {
        named.or(self.ledger.latest()).cloned().map_or_else(|| self.first_unfinished(), Ok)
    }

    pub(crate) fn no_such_task(&self, id: &TaskId) -> Error {
        match self.phase(id.phase()) {
            Ok(phase) => {
                let hint = format!(
                    "phase {} has {}",
                    phase.id(),
                    list(phase.plans().map(|plan| &plan.id))
                );
                Diagnostic::error(format!("there is no task {id}")).hint(hint).into()
            }
            Err(error) => error,
        }
    }

    pub(crate) fn phase(&self, id: &PhaseId) -> Result<&Phase> {
        self.catalog.require(id).map_err(Error::from)
    }

    pub(crate) fn head(&self) -> Result<ObjectId> {
        let hint = "make one; `git commit --allow-empty -m Start` is enough";
        self.repo.head()?.ok_or_else(|| {
            Diagnostic::error("the repository has no commit to build on").hint(hint).into()
        })
    }

    pub(crate) fn recorded_state(&self, phase: &PhaseId) -> PhaseState {
        self.ledger.phase(phase).cloned().unwrap_or_else(|| PhaseState::new(phase.clone()))
    }

    /// The journal's state, brought up to date with the plans as they are now. Nothing is written.
    pub(crate) fn current_state(&self, phase: &Phase, marks: &Marks) -> PhaseState {
        let mut state = self.recorded_state(phase.id());
        reconcile::with_plans(&mut state, &self.catalog, phase, marks);
        state
    }

    pub(crate) fn owner(&self) -> Owner {
        Owner::new(self.store.folder().as_os_str().as_encoded_bytes())
    }

    pub(crate) fn run_branch(&self, phase: &PhaseId) -> Branch {
        let recorded = self.ledger.phase(phase).and_then(|state| state.branch.as_ref());
        Branch::new(recorded.map_or_else(|| format!("forge/{phase}"), |branch| branch.name.clone()))
    }

    /// Becomes the journal's writer, reads again whatever another writer may have changed, and
    /// takes in what was found in other clones.
    pub(crate) fn lock(&mut self) -> Result<Recorder> {
        let journal = Journal::open(&self.store, RunLock::acquire(&self.store)?)?;
        let note = self.store.checkout_note();
        std::fs::write(&note, self.root().as_os_str().as_encoded_bytes())
            .map_err(Error::file(&note))?;
        // With the lock free, whatever a run has started and is still alive has lost its run.
        let owner = self.owner();
        let survivors = owner.stop_survivors();
        let (variable, value) = owner.brand();
        self.repo.brand_processes(variable, value);
        let mut recorder = Recorder::new(
            journal,
            Views::new(self.root(), &self.store),
            self.redactor(),
            survivors,
        );
        self.take_in(&mut recorder)?;
        self.adopt(recorder.journal.ledger().clone());
        Ok(recorder)
    }

    pub(crate) fn adopt(&mut self, ledger: Ledger) {
        self.catalog = with_halves(Catalog::load(self.root()), &ledger);
        self.ledger = ledger;
    }
}

fn discover(folder: &Path) -> Result<Repo> {
    let repo = Repo::discover(folder).map_err(|error| match error {
        forge_git::Error::Failed { message, .. } => {
            let fault = Diagnostic::error(format!(
                "{} is not in a git checkout that git will open\n{message}",
                folder.display()
            ));
            fault
                .hint("run Forge in your repository or pass -C DIR; `forge demo` needs none")
                .into()
        }
        other => Error::from(other),
    })?;
    Ok(bench::checkout_served_by(&repo).map_or(Ok(repo), |checkout| Repo::discover(&checkout))?)
}

fn with_halves(mut catalog: Catalog, ledger: &Ledger) -> Catalog {
    let tasks = ledger.phases().flat_map(|state| state.tasks.values());
    // Once the halves are delivered, their files say whether the split still stands.
    for task in tasks.filter(|task| task.owes_files) {
        add_halves(&mut catalog, &task.info.id, &task.split);
    }
    catalog
}

/// Adds those halves of `whole` that the catalog has no file for, unless `whole` was edited since.
pub(crate) fn add_halves(catalog: &mut Catalog, whole: &TaskId, halves: &[SplitPlan]) {
    let roots = catalog.plan(whole).map(|plan| plan.author_roots.clone()).unwrap_or_default();
    for plan in halves.iter().flat_map(|half| Plan::parse(&half.path, &half.text, &roots).0) {
        if catalog.plan(&plan.id).is_none() {
            catalog.insert(plan);
        }
    }
}
