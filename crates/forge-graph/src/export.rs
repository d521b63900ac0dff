//! A graph, or a part of one, for other tools.

pub(crate) mod read;

use std::collections::BTreeMap;
use std::fmt::Write;

use serde::Serialize;

use crate::{Basis, Edge, EdgeKind, Graph, Kind, Node};

const VERSION: u32 = 1;

/// Some nodes of a graph and the edges between them. It serializes as
/// `{schema_version, nodes, edges}`.
#[derive(Clone, Debug, Serialize)]
pub struct Export<'g> {
    schema_version: u32,
    nodes: Vec<Node<'g>>,
    edges: Vec<Edge<'g>>,
}

impl Graph {
    /// The nodes that `is_wanted`, and the edges between them.
    pub fn export(&self, is_wanted: impl Fn(Node) -> bool) -> Export<'_> {
        let wanted: Vec<bool> = self.nodes().map(is_wanted).collect();
        let has = |node: Node| wanted[node.index as usize];
        Export {
            schema_version: VERSION,
            nodes: self.nodes().filter(|node| has(*node)).collect(),
            edges: self.edges().filter(|edge| has(edge.from()) && has(edge.to())).collect(),
        }
    }
}

impl Export<'_> {
    /// For Graphviz. A match by name is dashed.
    pub fn dot(&self) -> String {
        let quoted = |text: &str| {
            format!(
                "\"{}\"",
                text.replace('\\', "\\\\").replace('"', "\\\"").replace(char::is_control, " ")
            )
        };
        let mut text = String::from("digraph code {\n  rankdir=LR;\n");
        for node in &self.nodes {
            let shape = match node.kind() {
                Kind::File => "box",
                Kind::Module => "component",
                _ => "ellipse",
            };
            let label = quoted(&node.full_name().replace('&', "&amp;"));
            let _ = writeln!(text, "  {} [label={label}, shape={shape}];", quoted(node.id()));
        }
        for edge in &self.edges {
            let style = match (edge.basis(), edge.kind()) {
                (Basis::Name, _) => ", style=dashed",
                (_, EdgeKind::Contains) => ", color=gray",
                _ => "",
            };
            let (from, to) = (quoted(edge.from().id()), quoted(edge.to().id()));
            let _ = writeln!(text, "  {from} -> {to} [label={}{style}];", edge.kind());
        }
        text + "}\n"
    }

    /// A Mermaid flowchart. A match by name is dotted.
    pub fn mermaid(&self) -> String {
        let numbers: BTreeMap<u32, usize> =
            self.nodes.iter().map(|node| node.index).zip(0..).collect();
        let number = |node: Node| numbers.get(&node.index).copied().unwrap_or_default();
        let mut text = String::from("flowchart LR\n");
        for node in &self.nodes {
            let (open, close) = match node.kind() {
                Kind::File => ("[", "]"),
                Kind::Module => ("[[", "]]"),
                _ => ("(", ")"),
            };
            let _ = write!(text, "  n{}{open}\"", number(*node));
            for character in node.full_name().chars() {
                match character.is_alphanumeric() || "./-@ ".contains(character) {
                    true => text.push(character),
                    false => drop(write!(text, "#{};", u32::from(character))),
                }
            }
            let _ = writeln!(text, "\"{close}");
        }
        for edge in &self.edges {
            let arrow = if edge.basis() == Basis::Name { "-.->" } else { "-->" };
            let (from, to) = (number(edge.from()), number(edge.to()));
            let _ = writeln!(text, "  n{from} {arrow}|{}| n{to}", edge.kind());
        }
        text
    }
}
