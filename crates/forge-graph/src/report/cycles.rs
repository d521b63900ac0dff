//! Files that import one another.

use std::cmp::Reverse;
use std::collections::VecDeque;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::is_structural;
use crate::{EdgeKind, Graph, Timing};

/// From how many of a cycle's files the shortest loop is looked for.
const MOST_STARTS: usize = 256;

/// Files of which each imports every other, perhaps indirectly. A type-only import makes none.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Cycle {
    /// In order.
    pub files: Vec<String>,
    /// A short loop among them. Each imports the next, and the last imports the first.
    pub example: Vec<String>,
    /// Whether that loop closes as the files load, with no import inside a function.
    pub at_load: bool,
}

/// Its nodes have the numbers of the graph's.
type Imports = DiGraph<(), ()>;

pub(super) fn find(graph: &Graph) -> Vec<Cycle> {
    let up_to = |latest: Timing| {
        let edges = graph.edges().filter(|it| it.timing().is_some_and(|timing| timing <= latest));
        let edges = edges.filter(|edge| edge.kind() == EdgeKind::Imports && is_structural(*edge));
        Imports::from_edges(edges.map(|edge| (edge.from().index, edge.to().index)))
    };
    let (all, at_load) = (up_to(Timing::Deferred), up_to(Timing::Load));
    let mut loops_at_load = tangles(&at_load).concat();
    loops_at_load.sort_unstable();
    let ids = |files: &[NodeIndex]| {
        files.iter().map(|file| graph.at(file.index() as u32).id().to_owned()).collect()
    };
    let cycles = tangles(&all).into_iter().map(|files| {
        let early: Vec<_> =
            files.iter().copied().filter(|it| loops_at_load.binary_search(it).is_ok()).collect();
        let (imports, among) = if early.is_empty() { (&all, &files) } else { (&at_load, &early) };
        let loops = among
            .iter()
            .take(MOST_STARTS)
            .filter_map(|start| shortest_loop(imports, among, *start));
        let example = loops.min_by_key(Vec::len).unwrap_or_default();
        Cycle { files: ids(&files), example: ids(&example), at_load: !early.is_empty() }
    });
    let mut cycles: Vec<Cycle> = cycles.collect();
    cycles.sort_by(|a, b| {
        (Reverse(a.files.len()), &a.files).cmp(&(Reverse(b.files.len()), &b.files))
    });
    cycles
}

fn tangles(imports: &Imports) -> Vec<Vec<NodeIndex>> {
    let mut all = kosaraju_scc(imports);
    all.retain(|files| files.len() > 1);
    all.iter_mut().for_each(|files| files.sort_unstable());
    all
}

fn shortest_loop(
    imports: &Imports,
    among: &[NodeIndex],
    start: NodeIndex,
) -> Option<Vec<NodeIndex>> {
    let (mut came_from, mut queue) = (FxHashMap::default(), VecDeque::from([start]));
    while let Some(file) = queue.pop_front() {
        for next in imports.neighbors(file).filter(|next| among.binary_search(next).is_ok()) {
            if next == start {
                let mut files: Vec<_> =
                    std::iter::successors(Some(file), |it| came_from.get(it).copied()).collect();
                files.reverse();
                return Some(files);
            }
            came_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                file
            });
        }
    }
    None
}
