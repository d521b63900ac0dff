//! The wave DAG: tasks ordered by their dependencies and by the files they own.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap, HashMap, VecDeque};

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};

use crate::ownership::Ownership;
use crate::{PathPattern, TaskId};

/// What the DAG needs to know of a task.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Node {
    /// The task's id.
    pub id: TaskId,
    /// The tasks whose work it builds on.
    pub dependencies: Vec<TaskId>,
    /// The wave its author gave it, which decides who gets a shared file first.
    pub declared_wave: Option<u32>,
    /// What it writes.
    pub writes: Vec<PathPattern>,
    /// What it lists as context.
    pub reads: Vec<PathPattern>,
}

/// Tasks in the order they may run.
///
/// A task waits for its dependencies, and for each task ahead of it that it
/// [clashes](Node::clashes_with) with. "Ahead" is by dependency, then declared wave, then id, so
/// sharing a file never makes a cycle.
#[derive(Clone, Debug)]
pub struct Dag {
    /// Every task comes after all that it waits for.
    nodes: Vec<Node>,
    index: HashMap<TaskId, usize>,
    waits_for: Vec<Vec<usize>>,
    wave: Vec<usize>,
    remaining: Vec<usize>,
}

/// Why tasks cannot be ordered.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DagError {
    /// Two tasks have one id.
    #[error("there are two tasks with the id {0}")]
    Duplicate(TaskId),
    /// A dependency names no task.
    #[error("{task} depends on {dependency}, which does not exist")]
    Unknown {
        /// The task that names it.
        task: TaskId,
        /// The missing task.
        dependency: TaskId,
    },
    /// Each task depends on the next, and the last is the first again.
    #[error("dependency cycle: {}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join(" -> "))]
    Cycle(Vec<TaskId>),
}

impl Node {
    /// A task with no dependencies and no files.
    pub fn new(id: TaskId) -> Self {
        Self { id, dependencies: vec![], declared_wave: None, writes: vec![], reads: vec![] }
    }

    /// A path that one of the two tasks writes and the other writes or reads.
    pub fn clashes_with<'a>(&'a self, other: &'a Self) -> Option<&'a PathPattern> {
        let one_way = |a: &'a Self, b: &Self| {
            a.writes.iter().find(|path| b.writes.iter().chain(&b.reads).any(|p| p.overlaps(path)))
        };
        one_way(self, other).or_else(|| one_way(other, self))
    }
}

impl Dag {
    /// Orders `nodes`, or names the first reason why that cannot be done.
    pub fn new(nodes: Vec<Node>) -> Result<Self, DagError> {
        let nodes = sorted(nodes)?;
        let index = nodes.iter().enumerate().map(|(i, node)| (node.id.clone(), i)).collect();
        let mut dag = Self { nodes, index, waits_for: vec![], wave: vec![], remaining: vec![] };
        dag.narrow(|_| true);
        for waits_for in &dag.waits_for {
            dag.wave.push(waits_for.iter().map(|&ahead| dag.wave[ahead] + 1).max().unwrap_or(0));
        }
        Ok(dag)
    }

    /// Lets only `unfinished` tasks own files and lengthen paths. The order and the waves stay.
    pub fn narrow(&mut self, unfinished: impl Fn(&TaskId) -> bool) {
        let mut ownership = Ownership::default();
        self.waits_for.clear();
        for (i, node) in self.nodes.iter().enumerate() {
            let mut ahead = if unfinished(&node.id) { ownership.claim(i, node) } else { vec![] };
            ahead.extend(node.dependencies.iter().filter_map(|id| self.index.get(id)));
            ahead.sort_unstable();
            ahead.dedup();
            self.waits_for.push(ahead);
        }
        self.remaining = vec![0; self.nodes.len()];
        for i in (0..self.nodes.len()).rev() {
            self.remaining[i] += usize::from(unfinished(&self.nodes[i].id));
            for &ahead in &self.waits_for[i] {
                self.remaining[ahead] = self.remaining[ahead].max(self.remaining[i]);
            }
        }
    }

    /// Every task, each after all that it waits for.
    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    /// The task with this id.
    pub fn node(&self, id: &TaskId) -> Option<&Node> {
        self.index.get(id).map(|&i| &self.nodes[i])
    }

    /// The tasks that may run together, wave by wave.
    pub fn waves(&self) -> Vec<Vec<TaskId>> {
        let mut waves = vec![Vec::new(); self.wave.iter().max().map_or(0, |last| last + 1)];
        for (node, &wave) in self.nodes.iter().zip(&self.wave) {
            waves[wave].push(node.id.clone());
        }
        waves.iter_mut().for_each(|wave| wave.sort());
        waves
    }

    /// The wave of a task, from 1.
    pub fn wave_of(&self, id: &TaskId) -> Option<usize> {
        self.index.get(id).map(|&i| self.wave[i] + 1)
    }

    /// The tasks that `id` directly waits for, as dependencies or as owners of its files.
    pub fn waits_for(&self, id: &TaskId) -> impl Iterator<Item = &Node> {
        let ahead = self.index.get(id).into_iter().flat_map(|&i| &self.waits_for[i]);
        ahead.map(|&i| &self.nodes[i])
    }

    /// How many tasks lie on the longest path that starts at `id`.
    pub fn remaining_path(&self, id: &TaskId) -> usize {
        self.index.get(id).map_or(0, |&i| self.remaining[i])
    }

    /// A longest chain of tasks that must run one after another.
    pub fn critical_path(&self) -> Vec<TaskId> {
        let latest = |i: &usize| (self.wave[*i], Reverse(*i));
        let last = (0..self.nodes.len()).max_by_key(latest);
        let chain =
            std::iter::successors(last, |&i| self.waits_for[i].iter().copied().max_by_key(latest));
        let mut path: Vec<TaskId> = chain.map(|i| self.nodes[i].id.clone()).collect();
        path.reverse();
        path
    }

    /// Every task that depends on `id`, directly or through others.
    pub fn dependents(&self, id: &TaskId) -> BTreeSet<TaskId> {
        let mut found = BTreeSet::new();
        for node in self.index.get(id).map_or(&[][..], |&i| &self.nodes[i..]) {
            if node.dependencies.iter().any(|other| other == id || found.contains(other)) {
                found.insert(node.id.clone());
            }
        }
        found
    }
}

fn sorted(nodes: Vec<Node>) -> Result<Vec<Node>, DagError> {
    let mut index = HashMap::new();
    for (i, node) in nodes.iter().enumerate() {
        if index.insert(&node.id, i).is_some() {
            return Err(DagError::Duplicate(node.id.clone()));
        }
    }
    let mut dependents = vec![Vec::new(); nodes.len()];
    for (i, node) in nodes.iter().enumerate() {
        for dependency in &node.dependencies {
            let unknown =
                || DagError::Unknown { task: node.id.clone(), dependency: dependency.clone() };
            dependents[*index.get(dependency).ok_or_else(unknown)?].push(i);
        }
    }
    let mut unmet: Vec<usize> = nodes.iter().map(|node| node.dependencies.len()).collect();
    let mut depth = vec![1; nodes.len()];
    let key =
        |i: usize, depth: u32| Reverse((nodes[i].declared_wave.unwrap_or(depth), &nodes[i].id, i));
    let mut ready: BinaryHeap<_> =
        (0..nodes.len()).filter(|&i| unmet[i] == 0).map(|i| key(i, 1)).collect();
    let mut rank = HashMap::new();
    while let Some(Reverse((_, id, i))) = ready.pop() {
        rank.insert(id.clone(), rank.len());
        for &next in &dependents[i] {
            unmet[next] -= 1;
            depth[next] = depth[next].max(depth[i] + 1);
            if unmet[next] == 0 {
                ready.push(key(next, depth[next]));
            }
        }
    }
    if rank.len() < nodes.len() {
        return Err(DagError::Cycle(cycles(&nodes).into_iter().next().unwrap_or_default()));
    }
    let mut nodes = nodes;
    nodes.sort_by_cached_key(|node| rank.get(&node.id).copied());
    Ok(nodes)
}

/// One shortest cycle for each knot of tasks that depend on each other.
pub(crate) fn cycles(nodes: &[Node]) -> Vec<Vec<TaskId>> {
    let mut graph = DiGraph::<&TaskId, ()>::new();
    let index: HashMap<_, _> =
        nodes.iter().map(|node| (&node.id, graph.add_node(&node.id))).collect();
    for node in nodes {
        for &to in node.dependencies.iter().filter_map(|id| index.get(id)) {
            graph.add_edge(index[&node.id], to, ());
        }
    }
    let mut found: Vec<_> =
        kosaraju_scc(&graph).iter().filter_map(|knot| cycle(&graph, knot)).collect();
    found.sort();
    found
}

fn cycle(graph: &DiGraph<&TaskId, ()>, knot: &[NodeIndex]) -> Option<Vec<TaskId>> {
    let start = *knot.iter().min_by_key(|&&node| graph[node])?;
    let knot: BTreeSet<_> = knot.iter().collect();
    let mut reached_from = HashMap::new();
    let mut queue = VecDeque::from([start]);
    while let Some(at) = queue.pop_front() {
        for next in graph.neighbors(at).filter(|next| knot.contains(next)) {
            if next == start {
                let back = std::iter::successors(Some(at), |node| reached_from.get(node).copied());
                let mut path: Vec<_> =
                    std::iter::once(start).chain(back).map(|n| graph[n].clone()).collect();
                path.reverse();
                return Some(path);
            }
            reached_from.entry(next).or_insert_with(|| {
                queue.push_back(next);
                at
            });
        }
    }
    None
}
