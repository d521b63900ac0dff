//! The tasks that matter now, kept up to date so that no turn has to look at all of them.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap, HashSet};

use forge_core::{Dag, TaskId};
use forge_journal::{PhaseState, Stage};

#[derive(Debug, Default, PartialEq)]
pub(super) struct Board {
    /// Those that need an attempt and wait for no other, the most urgent first.
    ready: BTreeSet<(Urgency, TaskId)>,
    /// Those that are neither pending nor settled.
    pub busy: BTreeSet<TaskId>,
    /// Those that depend on a deferred task and are not settled.
    pub doomed: BTreeSet<TaskId>,
    /// Those that can still land without a person, by wave.
    open: BTreeSet<(usize, TaskId)>,
    /// Each task's place in the DAG, and those that wait for it.
    links: HashMap<TaskId, (usize, Vec<TaskId>)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Urgency {
    /// What this run has started goes on first.
    is_new: bool,
    remaining_path: Reverse<usize>,
    place: usize,
}

/// What a board follows from.
#[derive(Clone, Copy)]
pub(super) struct Facts<'a> {
    pub state: &'a PhaseState,
    pub dag: &'a Dag,
    pub started: &'a BTreeSet<TaskId>,
}

impl Facts<'_> {
    /// Whether its dependencies have landed, and no unfinished task ahead of it owns one of its files.
    pub(super) fn is_unblocked(self, id: &TaskId) -> bool {
        self.dag.waits_for(id).all(|it| self.state.stage(&it.id).is_some_and(Stage::is_settled))
    }
}

impl Board {
    pub(super) fn new(facts: Facts) -> Self {
        let (Facts { state, dag, .. }, mut board) = (facts, Self::default());
        let mut held: HashSet<&TaskId> = HashSet::new();
        for (place, id) in dag.nodes().iter().map(|node| &node.id).enumerate() {
            board.links.insert(id.clone(), (place, Vec::new()));
            for ahead in dag.waits_for(id) {
                board.links.entry(ahead.id.clone()).or_default().1.push(id.clone());
            }
            let Some(stage) = state.stage(id).filter(|stage| !stage.is_settled()) else { continue };
            if stage.needs_person() || dag.waits_for(id).any(|ahead| held.contains(&ahead.id)) {
                held.insert(id);
            } else {
                board.open.extend(dag.wave_of(id).map(|wave| (wave, id.clone())));
            }
        }
        for (id, task) in &state.tasks {
            board.file(id, facts);
            let is_pruned = |id| matches!(state.stage(id), Some(Stage::Pruned(_)));
            if !task.stage.is_settled() && task.info.dependencies.iter().any(is_pruned) {
                board.doomed.insert(id.clone());
            }
        }
        board
    }

    /// Takes in that the stage of `id` may have changed. `was_idle` says that it was settled or
    /// needed a person.
    pub(super) fn update(&mut self, id: &TaskId, was_idle: bool, facts: Facts) {
        let Some(stage) = facts.state.stage(id) else { return };
        let key = (facts.dag.wave_of(id).unwrap_or_default(), id.clone());
        // These are rare, and may hold up or free any task behind it.
        if was_idle || stage.needs_person() || stage.is_settled() && !self.open.remove(&key) {
            return *self = Self::new(facts);
        }
        self.file(id, facts);
        if stage.is_settled() {
            self.doomed.remove(id);
            let followers = self.links.get(id).map(|(_, followers)| followers.clone());
            followers.iter().flatten().for_each(|follower| self.file(follower, facts));
        }
    }

    pub(super) fn ready(&self) -> impl Iterator<Item = &TaskId> {
        self.ready.iter().map(|(_, id)| id)
    }

    /// The first wave with a task that can still land in this run.
    pub(super) fn open_wave(&self) -> Option<usize> {
        self.open.first().map(|(wave, _)| *wave)
    }

    /// Lower is more urgent.
    pub(super) fn rank(&self, id: &TaskId, dag: &Dag) -> Option<(Reverse<usize>, usize)> {
        Some((Reverse(dag.remaining_path(id)), self.links.get(id)?.0))
    }

    fn file(&mut self, id: &TaskId, facts: Facts) {
        let Some(stage) = facts.state.stage(id) else { return };
        if *stage == Stage::Pending || stage.is_settled() {
            self.busy.remove(id);
        } else {
            self.busy.insert(id.clone());
        }
        let Some((remaining_path, place)) = self.rank(id, facts.dag) else { return };
        let entry = |is_new| (Urgency { is_new, remaining_path, place }, id.clone());
        self.ready.remove(&entry(true));
        self.ready.remove(&entry(false));
        if *stage == Stage::Pending && facts.is_unblocked(id) {
            self.ready.insert(entry(!facts.started.contains(id)));
        }
    }
}
