//! Small repositories written in one string, and the graph in words.

#![allow(dead_code, reason = "each set of features uses some")]

use forge_core::FileChange;
use forge_graph::{Basis, Edge, EdgeKind, Graph, Snapshot};

/// The files of a text in which a line `--- path` starts each. All lines lose that line's indent.
pub(crate) fn files(text: &str) -> Vec<(String, String)> {
    let (mut files, mut indent) = (Vec::<(String, String)>::new(), 0);
    for line in text.trim_end().lines() {
        if let Some(path) = line.trim_start().strip_prefix("--- ") {
            indent = line.len() - line.trim_start().len();
            files.push((path.to_owned(), String::new()));
        } else if let Some((_, content)) = files.last_mut() {
            content.extend([line.get(indent..).unwrap_or_default(), "\n"]);
        }
    }
    files
}

pub(crate) fn snapshot(text: &str) -> Snapshot {
    let added =
        files(text).into_iter().map(|(path, text)| FileChange::new(path, None, Some(text.into())));
    let mut snapshot = Snapshot::default();
    snapshot.apply(&added.collect::<Vec<_>>()).unwrap();
    snapshot
}

/// The graph of files that all parse.
#[track_caller]
pub(crate) fn graph(text: &str) -> Graph {
    let graph = snapshot(text).graph().unwrap();
    assert_eq!(graph.problems(), []);
    graph
}

/// What was not read in full, in words.
pub(crate) fn problems(graph: &Graph) -> Vec<String> {
    graph.problems().iter().map(ToString::to_string).collect()
}

/// What a file imports, in order.
#[track_caller]
pub(crate) fn imports(graph: &Graph, file: &str) -> Vec<String> {
    targets(graph, file, EdgeKind::Imports)
}

/// What a node refers to, in order, with `?` after a match by name.
#[track_caller]
pub(crate) fn references(graph: &Graph, id: &str) -> Vec<String> {
    targets(graph, id, EdgeKind::References)
}

#[track_caller]
pub(crate) fn implements(graph: &Graph, id: &str) -> Vec<String> {
    targets(graph, id, EdgeKind::Implements)
}

/// Each symbol of a file, as `kind Type.name first-last`.
pub(crate) fn symbols(graph: &Graph, file: &str) -> Vec<String> {
    let symbols = graph.nodes().filter(|node| node.path() == Some(file)).filter_map(|node| {
        let (span, name) = (node.span()?, node.id().split_once('#')?.1);
        Some(format!("{} {name} {}-{}", node.kind(), span.start(), span.end()))
    });
    symbols.collect()
}

#[track_caller]
fn targets(graph: &Graph, id: &str, kind: EdgeKind) -> Vec<String> {
    let Some(node) = graph.node(id) else {
        panic!("no {id} among {:#?}", graph.nodes().collect::<Vec<_>>())
    };
    let mark = |edge: Edge| if edge.basis() == Basis::Name { "?" } else { "" };
    let edges = node.outgoing().filter(|edge| edge.kind() == kind);
    edges.map(|edge| format!("{}{}", edge.to().id(), mark(edge))).collect()
}
