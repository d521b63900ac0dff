//! A graph from its JSON export.

use rustc_hash::FxHashMap;
use serde::Deserialize;

use crate::graph::{Data, EdgeRecord, NodeRecord};
use crate::{Basis, EdgeKind, Error, Graph, Kind, Place, Timing, saved};

/// More symbols than any graph nests.
const DEEPEST: usize = 1_000;

#[derive(Deserialize)]
struct Exported {
    nodes: Vec<Place>,
    edges: Vec<ExportedEdge>,
}

#[derive(Deserialize)]
struct ExportedEdge {
    from: String,
    to: String,
    kind: EdgeKind,
    basis: Basis,
    timing: Option<Timing>,
    line: Option<u32>,
}

impl Graph {
    /// Reads the JSON of an [`Export`](crate::Export), to compare a newer graph with. It has the
    /// nodes and edges, and nothing of what the graph said of itself.
    pub fn from_json(text: &str) -> Result<Self, Error> {
        parse(text).map_err(Error::Export)
    }
}

pub(crate) fn parse(text: &str) -> Result<Graph, String> {
    let exported: Exported = saved::parse(text, super::VERSION)?;
    let numbers: FxHashMap<&str, u32> =
        exported.nodes.iter().map(|node| &*node.id).zip(0..).collect();
    let number =
        |id: &str| numbers.get(id).copied().ok_or_else(|| format!("it has no node `{id}`"));
    let mut data = Data::default();
    for (index, node) in (0..).zip(&exported.nodes) {
        let (start, name) = (data.text.len(), node.id.rfind(&node.name).unwrap_or_default());
        data.text.push_str(&node.id);
        let file = node.path.as_deref().map_or(Ok(index), number)?;
        let whole_file = 0..=if node.kind == Kind::File { u32::MAX } else { 0 };
        let (first_line, last_line) = node.span.clone().unwrap_or(whole_file).into_inner();
        data.nodes.push(NodeRecord {
            kind: node.kind,
            id: start as u32..data.text.len() as u32,
            name: (start + name) as u32..(start + name + node.name.len()) as u32,
            file,
            parent: file,
            first_line,
            last_line,
            is_test_only: node.test,
            is_test: false,
        });
    }
    for ExportedEdge { from, to, kind, basis, timing, line } in &exported.edges {
        let (from, to, line) = (number(from)?, number(to)?, line.unwrap_or_default());
        if *kind == EdgeKind::Contains && data.nodes[from as usize].kind.is_symbol() {
            let mut owners = std::iter::successors(Some(from), |node| {
                Some(data.nodes[*node as usize].parent).filter(|parent| parent != node)
            });
            if owners.by_ref().take(DEEPEST).any(|owner| owner == to) || owners.next().is_some() {
                return Err("a symbol contains itself".to_owned());
            }
            data.nodes[to as usize].parent = from;
        }
        data.edges.push(EdgeRecord { from, to, kind: *kind, basis: *basis, timing: *timing, line });
    }
    data.edges.sort_unstable();
    Graph::new(data).map_err(|error| match error {
        Error::Invalid(fault) => fault,
        other => other.to_string(),
    })
}
