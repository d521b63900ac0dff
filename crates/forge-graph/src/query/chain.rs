//! The shortest chain of edges between two nodes.

use serde::Serialize;

use crate::{Basis, Edge, Graph, Kind, Node};

/// Nodes, and the edge between each and the next.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Chain<'g> {
    /// From the start to the goal, or to something that the goal contains.
    pub nodes: Vec<Node<'g>>,
    /// Each keeps its own direction, which may be against the chain's.
    pub edges: Vec<Edge<'g>>,
}

/// Which way a chain may follow an edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Direction {
    /// From what depends or contains, to the other end. Only files import modules, so on the way
    /// to one a symbol also leads to what contains it.
    Forward,
    /// Both.
    Either,
}

impl Graph {
    /// The shortest chain from any of `from` to any of `to`. Of several, one with the fewest matches
    /// by name. A module may be either end, and is never in between.
    pub fn path(&self, from: &[Node], to: &[Node], direction: Direction) -> Option<Chain<'_>> {
        let own = |nodes: &[Node]| nodes.iter().filter_map(|it| self.own(*it)).collect::<Vec<_>>();
        let (from, to) = (own(from), own(to));
        let mut is_goal = vec![false; self.nodes().len()];
        to.iter()
            .flat_map(|it| it.with_contents())
            .for_each(|it| is_goal[it.index as usize] = true);
        let is_to_module = to.iter().any(|node| node.kind() == Kind::Module);

        let mut came: Vec<Option<Option<Edge>>> = vec![None; self.nodes().len()];
        from.iter().for_each(|node| came[node.index as usize] = Some(None));
        let mut level: Vec<(u32, Node)> = from.iter().map(|node| (0, *node)).collect();
        while !level.is_empty() {
            let reached = level.iter().filter(|(_, node)| is_goal[node.index as usize]);
            if let Some((_, end)) =
                reached.min_by_key(|(guesses, node)| (*guesses, !to.contains(node)))
            {
                return Some(trace(*end, &came));
            }
            let mut steps = Vec::new();
            for (guesses, node) in level.drain(..) {
                if node.kind() == Kind::Module && !from.contains(&node) {
                    continue;
                }
                let is_open = |edge: &Edge| {
                    direction == Direction::Either || is_to_module && !edge.is_dependency()
                };
                let edges = node.outgoing().chain(node.incoming().filter(is_open));
                steps.extend(edges.map(|edge| {
                    (guesses + u32::from(edge.basis() == Basis::Name), other_end(edge, node), edge)
                }));
            }
            steps.sort_by_key(|(guesses, ..)| *guesses);
            for (guesses, node, edge) in steps {
                if came[node.index as usize].is_none() {
                    came[node.index as usize] = Some(Some(edge));
                    level.push((guesses, node));
                }
            }
        }
        None
    }
}

fn trace<'g>(mut node: Node<'g>, came: &[Option<Option<Edge<'g>>>]) -> Chain<'g> {
    let mut chain = Chain { nodes: vec![node], edges: Vec::new() };
    while let Some(edge) = came[node.index as usize].flatten() {
        node = other_end(edge, node);
        chain.nodes.push(node);
        chain.edges.push(edge);
    }
    chain.nodes.reverse();
    chain.edges.reverse();
    chain
}

fn other_end<'g>(edge: Edge<'g>, node: Node<'g>) -> Node<'g> {
    if edge.from() == node { edge.to() } else { edge.from() }
}
