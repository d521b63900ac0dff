//! The code graph's clusters and cycles, and the files that a task reaches.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use forge_core::{ObjectId, Plan};
use forge_graph::{Basis, Cycle, Graph, ImpactOptions, Node};
use forge_journal::{PhaseState, Task};
use serde::Serialize;

use crate::{Panel, Result};

const NAMED_USES: usize = 3;

/// Keeps the map that was last asked for.
#[derive(Default)]
pub(crate) struct Maps(Mutex<Option<Arc<Map>>>);

pub(crate) struct Map {
    graph: Graph,
    outline: Outline,
    places: HashMap<String, usize>,
}

/// Files are named by their place in `files`.
#[derive(Serialize)]
pub(crate) struct Outline {
    commit: Option<ObjectId>,
    files: Vec<String>,
    groups: Vec<Group>,
    cycles: Vec<Cycle>,
}

#[derive(Serialize)]
struct Group {
    name: String,
    files: Vec<usize>,
    /// Only a cluster has one.
    cohesion: Option<f64>,
    /// The clusters that it depends on most.
    uses: Vec<String>,
}

#[derive(Default, Serialize)]
pub(crate) struct Reach {
    /// Whether `changed` is what its plan lists, since it has no commit yet.
    planned: bool,
    changed: Vec<usize>,
    direct: Vec<usize>,
    indirect: Vec<usize>,
}

impl Maps {
    /// At the tip of the run branch or, before there is one, of the checkout.
    pub(crate) fn of(&self, panel: &Panel, state: &PhaseState) -> Result<Arc<Map>> {
        let commit = state.branch.as_ref().map(|branch| &branch.tip);
        let mut kept = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        match kept.as_ref().filter(|map| commit.is_some() && map.outline.commit.as_ref() == commit)
        {
            Some(map) => Ok(Arc::clone(map)),
            None => Ok(Arc::clone(kept.insert(Map::new(panel.host.graph(commit)?, commit).into()))),
        }
    }
}

impl Map {
    fn new(graph: Graph, commit: Option<&ObjectId>) -> Self {
        let (report, nodes) = (graph.report(), Vec::from_iter(graph.files()));
        let places: HashMap<String, usize> =
            nodes.iter().map(|it| it.id().to_owned()).zip(0..).collect();
        let mut homes = vec![None; nodes.len()];
        let mut groups = Vec::new();
        for cluster in report.clusters {
            let files =
                Vec::from_iter(cluster.files.iter().filter_map(|it| places.get(it).copied()));
            files.iter().for_each(|file| homes[*file] = Some(groups.len()));
            groups.push(Group {
                name: cluster.name,
                files,
                cohesion: Some(cluster.cohesion),
                uses: Vec::new(),
            });
        }
        let home = |node: Node| homes[*places.get(node.path()?)?];
        let mut weights = BTreeMap::<(usize, usize), usize>::new();
        for edge in
            graph.edges().filter(|it| it.basis() == Basis::Resolved && !it.from().is_test_only())
        {
            if let Some(pair) =
                home(edge.from()).zip(home(edge.to())).filter(|(from, to)| from != to)
            {
                *weights.entry(pair).or_default() += 1;
            }
        }
        let mut weights = Vec::from_iter(weights);
        weights.sort_by_key(|(_, weight)| Reverse(*weight));
        for ((from, to), _) in weights {
            let name = (groups[from].uses.len() < NAMED_USES).then(|| groups[to].name.clone());
            groups[from].uses.extend(name);
        }
        for (name, is_test) in [("In no cluster", false), ("Tests", true)] {
            let rest = (0..nodes.len())
                .filter(|it| homes[*it].is_none() && nodes[*it].is_test_only() == is_test);
            groups.push(Group {
                name: name.to_owned(),
                files: rest.collect(),
                cohesion: None,
                uses: Vec::new(),
            });
        }
        groups.retain(|group| !group.files.is_empty());
        let files = nodes.iter().map(|it| it.id().to_owned()).collect();
        Self {
            outline: Outline { commit: commit.cloned(), files, groups, cycles: report.cycles },
            places,
            graph,
        }
    }

    pub(crate) fn outline(&self) -> &Outline {
        &self.outline
    }

    /// What depends on anything in the files that `task` changes.
    pub(crate) fn reach(&self, task: &Task, plan: Option<&Plan>) -> Reach {
        let planned = task.files.is_empty();
        let is_changed = |node: &Node| match plan.filter(|_| planned) {
            Some(plan) => plan.lists(Path::new(node.id())),
            None => task.files.iter().any(|file| file == node.id()),
        };
        let (changed, nodes): (Vec<usize>, Vec<Node>) =
            self.graph.files().enumerate().filter(|(_, it)| is_changed(it)).unzip();
        let mut reach = Reach { planned, changed, ..Reach::default() };
        for (file, distance) in self.graph.impact(&nodes, ImpactOptions::default()).files() {
            let place = self.places.get(file).filter(|it| reach.changed.binary_search(it).is_err());
            if distance == 1 { &mut reach.direct } else { &mut reach.indirect }.extend(place);
        }
        reach
    }
}
