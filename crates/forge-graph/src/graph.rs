//! The graph itself: nodes, edges and what could not be read.

mod list;
mod node;
mod notes;
mod validate;
mod words;

use std::ops::{Range, RangeInclusive};

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

pub use node::{Edge, Node, Place};
pub use notes::{Fault, Problem, Summary, Unresolved};
pub use words::{Basis, EdgeKind, Kind, Timing};

use crate::Error;

/// The files, symbols and external modules of a repository, and how they depend on one another.
///
/// The same files always give the same graph, in the same order.
#[derive(Debug)]
pub struct Graph {
    pub(crate) data: Data,
    /// Where each node's edges start in `data.edges`.
    outgoing: Vec<u32>,
    /// Indices into `data.edges`, by target, and where each node's start.
    reversed: Vec<u32>,
    incoming: Vec<u32>,
}

/// A graph as it is stored.
#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Data {
    /// Of the paths and contents that it was made from.
    pub digest: u128,
    /// The ids of all nodes, end to end.
    pub text: String,
    /// Each file, in the order of the paths, followed by its symbols. Modules come last.
    #[serde(deserialize_with = "list::read")]
    pub nodes: Vec<NodeRecord>,
    /// Sorted, with at most one of a kind between two nodes.
    #[serde(deserialize_with = "list::read")]
    pub edges: Vec<EdgeRecord>,
    /// What a change spreads along, though no code says so: a test's `conftest.py`, or the exports
    /// of a module that is passed around whole. By target.
    pub implied: Vec<EdgeRecord>,
    pub problems: Vec<Problem>,
    pub unresolved: Vec<Unresolved>,
    /// How many files there are of each language.
    pub languages: Vec<(String, usize)>,
    /// How many files of each extension no language reads.
    pub unread: Vec<(String, usize)>,
    /// Types with a supertype that is not in the repository, and its name.
    pub foreign_supertypes: Vec<(u32, String)>,
    /// For each member's name, in order, how many files use it where its type cannot be told.
    pub unplaced: Vec<(String, u32)>,
    /// In the order of their files.
    pub regions: Vec<Region>,
}

/// Lines that are in no symbol, and are not code that runs as their file loads.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Region {
    pub file: u32,
    pub lines: RangeInclusive<u32>,
    /// The type that they add to. With none, they are imports.
    pub extends: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct NodeRecord {
    pub kind: Kind,
    /// In `Data::text`.
    pub id: Range<u32>,
    pub name: Range<u32>,
    /// The node of its file. A file's and a module's is its own.
    pub file: u32,
    /// What contains it, or itself.
    pub parent: u32,
    pub first_line: u32,
    pub last_line: u32,
    pub is_test_only: bool,
    pub is_test: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct EdgeRecord {
    pub from: u32,
    pub to: u32,
    pub kind: EdgeKind,
    pub basis: Basis,
    pub timing: Option<Timing>,
    /// In the file of `from`, or 0.
    pub line: u32,
}

impl Graph {
    pub(crate) fn new(data: Data) -> Result<Self, Error> {
        validate::check(&data).map_err(Error::Invalid)?;
        let starts = |end: fn(&EdgeRecord) -> u32| {
            let mut starts = vec![0; data.nodes.len() + 1];
            data.edges.iter().for_each(|edge| starts[end(edge) as usize + 1] += 1);
            (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
            starts
        };
        let (outgoing, incoming) = (starts(|edge| edge.from), starts(|edge| edge.to));
        let (mut free, mut reversed) = (incoming.clone(), vec![0; data.edges.len()]);
        for (index, edge) in (0..).zip(&data.edges) {
            let slot = &mut free[edge.to as usize];
            reversed[*slot as usize] = index;
            *slot += 1;
        }
        Ok(Self { data, outgoing, reversed, incoming })
    }

    /// Every node: each file followed by its symbols, and then the external modules.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> {
        (0..self.data.nodes.len() as u32).map(|index| self.at(index))
    }

    /// The nodes of the files, in the order of their paths.
    pub fn files(&self) -> impl Iterator<Item = Node<'_>> {
        self.nodes().filter(|node| node.kind() == Kind::File)
    }

    /// Every edge, in the order of the nodes.
    pub fn edges(&self) -> impl ExactSizeIterator<Item = Edge<'_>> {
        self.data.edges.iter().map(|record| Edge { graph: self, record })
    }

    /// The node with exactly this id. It looks through all nodes.
    pub fn node(&self, id: &str) -> Option<Node<'_>> {
        self.nodes().find(|node| node.id() == id)
    }

    /// The files that were not read, or not in full.
    pub fn problems(&self) -> &[Problem] {
        &self.data.problems
    }

    /// The imports that name a file of the repository which is not there.
    pub fn unresolved(&self) -> &[Unresolved] {
        &self.data.unresolved
    }

    pub(crate) fn at(&self, index: u32) -> Node<'_> {
        Node { graph: self, index }
    }

    /// The same node if it is of this graph, and otherwise the one with its id.
    pub(crate) fn own(&self, node: Node) -> Option<Node<'_>> {
        if std::ptr::eq(self, node.graph) {
            Some(self.at(node.index))
        } else {
            self.node(node.id())
        }
    }

    /// For each node, the one with its id in another graph.
    pub(crate) fn twins_in<'o>(&self, other: &'o Graph) -> Vec<Option<Node<'o>>> {
        let ids: FxHashMap<&str, Node> = other.nodes().map(|node| (node.id(), node)).collect();
        self.nodes().map(|node| ids.get(node.id()).copied()).collect()
    }
}

impl PartialEq for Graph {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

impl Eq for Graph {}
