//! Follows the journal, and gives each view the phase as it stands.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use forge_core::{AuthorRoots, Catalog, Diagnostic, PhaseId, Plan, TaskId};
use forge_journal::{Ledger, PhaseState, RunLock, SteeringQueue, Store, Task};
use forge_redact::Redactor;
use serde::Serialize;
use serde_json::{Value, json};

use crate::chronicle::Chronicle;
use crate::dossier::Dossier;
use crate::map::{Map, Maps};
use crate::overview::Overview;
use crate::{Host, Result, page};

/// How much of each log goes into a static file.
const FILED_LOG: u64 = 32 << 10;

/// The runs of one checkout.
pub struct Panel {
    pub(crate) root: PathBuf,
    pub(crate) store: Store,
    pub(crate) redactor: Redactor,
    pub(crate) host: Box<dyn Host>,
    pub(crate) maps: Maps,
    followed: Mutex<Followed>,
}

#[derive(Default)]
struct Followed {
    ledger: Ledger,
    chronicles: BTreeMap<PhaseId, Chronicle>,
}

/// One phase at one moment.
pub(crate) struct Scene {
    pub state: PhaseState,
    /// The process that is running it, if one is.
    pub run: Option<String>,
    pub chronicle: Chronicle,
    /// All that have been run, and this one.
    pub phases: Vec<PhaseId>,
}

impl Panel {
    /// The panel of the checkout at `root`. All that it shows passes `redactor`.
    pub fn new(root: &Path, store: Store, redactor: Redactor, host: impl Host) -> Self {
        let (root, host) = (root.to_owned(), Box::new(host));
        Self { root, store, redactor, host, maps: Maps::default(), followed: Mutex::default() }
    }

    /// A phase, by default the one last run, as a page that needs no server and loads nothing.
    pub fn html(&self, phase: Option<&PhaseId>) -> Result<String> {
        let scene = self.scene(phase)?;
        let (catalog, map) = (self.catalog(&scene), self.maps.of(self, &scene.state));
        let (mut dossiers, mut reaches) = (BTreeMap::new(), BTreeMap::new());
        for (id, task) in &scene.state.tasks {
            let plan = scene.plan(&catalog, task);
            let numbers = task.attempt_number().min(1)..=task.attempt_number();
            let each = numbers.map(|it| Dossier::of(self, task, plan.as_ref(), it, FILED_LOG));
            dossiers.insert(id, Vec::from_iter(each));
            reaches.extend(map.as_ref().ok().map(|map| (id, map.reach(task, plan.as_ref()))));
        }
        let map =
            map.as_deref().map(Map::outline).map_or_else(|it| json!({"error": it}), |it| json!(it));
        let overview = Overview::of(self, &scene);
        let all =
            json!({"overview": overview, "dossiers": dossiers, "map": map, "reaches": reaches});
        Ok(page::filed(&self.shown(&all)))
    }

    pub(crate) fn scene(&self, phase: Option<&PhaseId>) -> Result<Scene> {
        let run = RunLock::holder(&self.store);
        let followed = self.caught_up()?;
        let latest = followed.ledger.latest();
        let recorded = phase.or(latest).and_then(|id| followed.ledger.phase(id));
        let is_running =
            |it: &PhaseState| Some(&it.id) == latest && it.started && it.outcome.is_none();
        let run = run.filter(|_| recorded.is_some_and(is_running));
        let current = if run.is_some() { None } else { self.host.state(phase)? };
        let state = current.or_else(|| recorded.cloned()).ok_or_else(|| {
            Diagnostic::error("there is no run to show").hint("`forge run` starts one")
        })?;
        let chronicle = followed.chronicles.get(&state.id).cloned().unwrap_or_default();
        let mut phases = Vec::from_iter(followed.chronicles.keys().chain([&state.id]).cloned());
        phases.sort();
        phases.dedup();
        Ok(Scene { state, run, chronicle, phases })
    }

    fn caught_up(&self) -> Result<MutexGuard<'_, Followed>> {
        let mut followed = self.followed.lock().unwrap_or_else(PoisonError::into_inner);
        if followed.catch_up(&self.store).is_err() {
            *followed = Followed::default();
            followed.catch_up(&self.store).map_err(|error| error.diagnostic())?;
        }
        Ok(followed)
    }

    /// Differs whenever there may be something new to show.
    pub(crate) fn revision(&self) -> String {
        let length = |path: PathBuf| path.metadata().map_or(0, |file| file.len());
        let (journal, steering) = (self.store.journal(), self.root.join(SteeringQueue::file()));
        format!(
            "{} {} {}",
            length(journal),
            length(steering),
            RunLock::holder(&self.store).is_some()
        )
    }

    pub(crate) fn catalog(&self, scene: &Scene) -> Catalog {
        Catalog::load_phase(&self.root, &scene.state.id)
    }

    /// The one way by which anything reaches a page.
    pub(crate) fn shown(&self, view: &impl Serialize) -> Value {
        let mut json = json!(view);
        self.redactor.redact_json(&mut json);
        json
    }
}

impl Followed {
    fn catch_up(&mut self, store: &Store) -> Result<(), forge_journal::Error> {
        self.ledger.catch_up(store, |record, state| {
            self.chronicles.entry(record.phase.clone()).or_default().note(record, state);
        })
    }
}

impl Scene {
    /// An id from a request is only ever compared with those of the journal.
    pub(crate) fn task(&self, id: &str) -> Result<&Task> {
        id.parse::<TaskId>().ok().and_then(|id| self.state.tasks.get(&id)).ok_or_else(|| {
            Diagnostic::error(format!("phase {} has no such task", self.state.id))
                .hint("reload the page")
        })
    }

    /// The plan of a half is only in the journal until it is delivered.
    pub(crate) fn plan(&self, catalog: &Catalog, task: &Task) -> Option<Plan> {
        catalog.plan(&task.info.id).map(|plan| Plan::clone(plan)).or_else(|| {
            let mut halves = self.state.tasks.values().flat_map(|whole| &whole.split);
            let half = halves.find(|half| half.path == task.info.file)?;
            Plan::parse(&half.path, &half.text, &AuthorRoots::default()).0.pop()
        })
    }
}
