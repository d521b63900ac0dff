//! The shape of a repository: what most depends on, what loops, and what belongs together.

mod baseline;
mod clusters;
mod cycles;
mod drift;
mod questions;

use std::cmp::Reverse;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

pub use baseline::Baseline;
pub use clusters::Cluster;
pub use cycles::Cycle;
pub use drift::{Difference, Drift, Shift};

use crate::{Basis, Edge, Graph, Kind, Node, Summary, Timing};

const VERSION: u32 = 1;
const HUBS: usize = 10;

/// What to know of a repository before changing it. It is drawn from production code and resolved
/// edges alone. Its JSON has a `schema_version`, and is read back as a [`Baseline`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    schema_version: u32,
    /// The whole graph in figures.
    pub summary: Summary,
    /// The ten symbols and the ten files that most files depend on, each kind in that order.
    pub hubs: Vec<Hub>,
    /// The largest first.
    pub cycles: Vec<Cycle>,
    /// The largest first.
    pub clusters: Vec<Cluster>,
    /// To ask before a change.
    pub questions: Vec<String>,
}

/// A symbol or a file that many files depend on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Hub {
    /// Its node's.
    pub id: String,
    /// Its node's.
    pub kind: Kind,
    /// How many other production files use it, or anything in it, directly.
    pub dependents: usize,
    /// How many files have tests that do.
    pub tests: usize,
}

impl Graph {
    /// Finds its hubs, import cycles and clusters.
    pub fn report(&self) -> Report {
        let (hubs, cycles, clusters) = (self.hubs(), cycles::find(self), clusters::find(self));
        let questions = questions::ask(&hubs, &cycles, &clusters);
        Report {
            schema_version: VERSION,
            summary: self.summary(),
            hubs,
            cycles,
            clusters,
            questions,
        }
    }

    fn hubs(&self) -> Vec<Hub> {
        let best = |is_file: bool| {
            let tops = self.nodes().filter(|node| match node.kind() {
                Kind::File => is_file,
                kind => {
                    !is_file
                        && kind.is_symbol()
                        && node.owner().is_none_or(|it| it.kind() == Kind::Namespace)
                }
            });
            let mut hubs: Vec<Hub> =
                tops.filter(|it| !it.is_test_only()).filter_map(Hub::of).collect();
            hubs.sort_by_key(|hub| Reverse(hub.dependents));
            hubs.into_iter().take(HUBS)
        };
        best(false).chain(best(true)).collect()
    }
}

impl Hub {
    fn of(node: Node) -> Option<Self> {
        let (mut dependents, mut tests) = (FxHashSet::default(), FxHashSet::default());
        for edge in node.with_contents().into_iter().flat_map(Node::incoming) {
            let user = edge.from().file();
            if is_structural(edge) && user != node.file() {
                dependents.insert(user.index);
            } else if edge.is_dependency() && edge.from().is_test_only() {
                tests.insert(user.index);
            }
        }
        (dependents.len() > 1).then(|| Self {
            id: node.id().to_owned(),
            kind: node.kind(),
            dependents: dependents.len(),
            tests: tests.len(),
        })
    }
}

/// Whether an edge is a known dependency of production code on the repository.
fn is_structural(edge: Edge) -> bool {
    edge.is_dependency()
        && edge.basis() == Basis::Resolved
        && !edge.from().is_test_only()
        && edge.to().kind() != Kind::Module
        && edge.timing().is_none_or(Timing::runs)
}
