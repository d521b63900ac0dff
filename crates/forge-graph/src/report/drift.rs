//! What has changed between two graphs, or two reports.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::{Cluster, Cycle, Report};
use crate::{Edge, Graph, Node, Summary};

/// The nodes and dependencies that one graph has and another lacks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Difference<'g> {
    /// Of the newer graph.
    pub added_nodes: Vec<Node<'g>>,
    /// Of the older graph.
    pub removed_nodes: Vec<Node<'g>>,
    /// Of the newer graph, without `contains`.
    pub added_edges: Vec<Edge<'g>>,
    /// Of the older graph, without `contains`.
    pub removed_edges: Vec<Edge<'g>>,
}

/// How a report differs from an older one.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Drift {
    /// The figures that differ: `files`, `symbols`, `modules` and each kind of edge.
    pub counts: Vec<Shift<usize>>,
    /// The number of dependents of each hub that is new, gone or has another.
    pub hubs: Vec<Shift<usize>>,
    /// Each cycle that is new, gone or different, paired by the files that they share.
    pub cycles: Vec<Shift<Cycle>>,
    /// The same for clusters whose files differ.
    pub clusters: Vec<Shift<Cluster>>,
}

/// Something, as it was and as it is.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Shift<T> {
    /// Its name or id. A cycle goes by its first file.
    pub name: String,
    /// `None` if it is new.
    pub before: Option<T>,
    /// `None` if it is gone.
    pub after: Option<T>,
}

impl Graph {
    /// What has come and gone since `older`.
    pub fn since<'g>(&'g self, older: &'g Graph) -> Difference<'g> {
        let ((added_nodes, added_edges), (removed_nodes, removed_edges)) =
            (self.beyond(older), older.beyond(self));
        Difference { added_nodes, removed_nodes, added_edges, removed_edges }
    }

    fn beyond(&self, other: &Graph) -> (Vec<Node<'_>>, Vec<Edge<'_>>) {
        let twins = self.twins_in(other);
        let twin = |node: Node| twins[node.index as usize];
        let is_shared = |edge: &Edge| {
            twin(edge.from())
                .zip(twin(edge.to()))
                .is_some_and(|(from, to)| from.has_edge(to, edge.kind()))
        };
        let edges = self.edges().filter(|edge| edge.is_dependency() && !is_shared(edge));
        (self.nodes().filter(|node| twin(*node).is_none()).collect(), edges.collect())
    }
}

impl Report {
    /// How it differs from `older`.
    pub fn since(&self, older: &Report) -> Drift {
        let hubs =
            |report: &Report| report.hubs.iter().map(|it| (it.id.clone(), it.dependents)).collect();
        let mut cycles = paired(&older.cycles, &self.cycles, |it| {
            (it.files.first().map_or("", |it| it), &it.files)
        });
        cycles.retain(|shift| {
            let essence = |it: &Option<Cycle>| it.clone().map(|it| (it.files, it.at_load));
            essence(&shift.before) != essence(&shift.after)
        });
        let mut clusters = paired(&older.clusters, &self.clusters, |it| (&it.name, &it.files));
        clusters.retain(|it| {
            it.before.as_ref().map(|it| &it.files) != it.after.as_ref().map(|it| &it.files)
        });
        Drift {
            counts: by_name(counts(&older.summary), counts(&self.summary)),
            hubs: by_name(hubs(older), hubs(self)),
            cycles,
            clusters,
        }
    }
}

fn counts(summary: &Summary) -> BTreeMap<String, usize> {
    let nodes =
        [("files", summary.files), ("symbols", summary.symbols), ("modules", summary.modules)];
    let edges = summary.edges.iter().map(|(kind, count)| (kind.to_string(), *count));
    nodes.into_iter().map(|(name, count)| (name.to_owned(), count)).chain(edges).collect()
}

fn by_name(before: BTreeMap<String, usize>, after: BTreeMap<String, usize>) -> Vec<Shift<usize>> {
    let names: BTreeSet<_> = before.keys().chain(after.keys()).collect();
    let all = names.into_iter().map(|name| Shift {
        name: name.clone(),
        before: before.get(name).copied(),
        after: after.get(name).copied(),
    });
    all.filter(|shift| shift.before != shift.after).collect()
}

/// Each newer set of files, with the older one not yet taken that shares most of them.
fn paired<T: Clone>(older: &[T], newer: &[T], parts: fn(&T) -> (&str, &[String])) -> Vec<Shift<T>> {
    let homes = older
        .iter()
        .enumerate()
        .flat_map(|(at, it)| parts(it).1.iter().map(move |file| (file, at)));
    let homes: BTreeMap<_, _> = homes.collect();
    let mut left: Vec<Option<&T>> = older.iter().map(Some).collect();
    let mut shifts = Vec::new();
    for now in newer {
        let mut shared = BTreeMap::<usize, usize>::new();
        for at in
            parts(now).1.iter().filter_map(|file| homes.get(file)).filter(|at| left[**at].is_some())
        {
            *shared.entry(*at).or_default() += 1;
        }
        let before =
            shared.into_iter().max_by_key(|(_, files)| *files).and_then(|(at, _)| left[at].take());
        shifts.push(Shift {
            name: parts(now).0.to_owned(),
            before: before.cloned(),
            after: Some(now.clone()),
        });
    }
    let gone = left.into_iter().flatten();
    shifts.extend(gone.map(|it| Shift {
        name: parts(it).0.to_owned(),
        before: Some(it.clone()),
        after: None,
    }));
    shifts
}
