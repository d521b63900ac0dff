//! `forge graph find`, `implements` and `path`.

use forge_core::Diagnostic;
use forge_core::text::{count, list};
use forge_graph::{Chain, Direction, Kind};
use serde::Serialize;
use serde_json::json;

use super::listing::{doubt, located};
use super::{Listing, Subject};
use crate::exit::{Exit, Failed, Result};

pub(super) fn find(
    subject: &Subject,
    wanted: &str,
    kind: Option<Kind>,
    mut text: Listing,
) -> Result<()> {
    let graph = subject.graph()?;
    let (found, others): (Vec<_>, Vec<_>) = graph
        .find(wanted)?
        .into_iter()
        .partition(|node| kind.is_none_or(|kind| node.kind() == kind));
    if let Some(kind) = kind.filter(|_| found.is_empty()) {
        let kinds: std::collections::BTreeSet<_> = others.iter().map(|node| node.kind()).collect();
        let fault = Diagnostic::error(format!("no {kind} has `{wanted}` in its name"))
            .hint(format!("these kinds do: {}", list(kinds)));
        return Err(Failed { diagnostics: vec![fault], exit: Exit::NoSuchName });
    }
    subject.console.result(&json!({"matches": found}), || {
        text.list(count(found.len(), "name"), &found, |node| located(&(*node).into(), None));
        text.finish()
    })
}

pub(super) fn implements(subject: &Subject, name: &str, mut text: Listing) -> Result<()> {
    let found = subject.graph()?.implementers(name)?;
    subject.console.result(&json!({"implementers": found}), || {
        for level in found.chunk_by(|a, b| a.distance == b.distance) {
            let title =
                format!("Distance {}: {}", level[0].distance, count(level.len(), "implementer"));
            text.list(title, level, |it| {
                format!("{}{}", located(&it.place, None), doubt(it.basis))
            });
        }
        if found.is_empty() {
            text.line(format_args!("Nothing in the graph implements {name}."));
        }
        text.finish()
    })
}

pub(super) fn path(subject: &Subject, from: &str, to: &str, is_undirected: bool) -> Result<()> {
    #[derive(Serialize)]
    struct Found<'a> {
        found: bool,
        nodes: &'a [forge_graph::Node<'a>],
        edges: &'a [forge_graph::Edge<'a>],
    }
    let graph = subject.graph()?;
    let (start, goal) = (subject.select(&graph, from)?, subject.select(&graph, to)?);
    let direction = if is_undirected { Direction::Either } else { Direction::Forward };
    let chain = graph.path(&start, &goal, direction);
    let (nodes, edges) = chain.as_ref().map_or((&[][..], &[][..]), |it| (&it.nodes, &it.edges));
    subject.console.result(&Found { found: chain.is_some(), nodes, edges }, || {
        let mut text = Listing::new(true);
        match &chain {
            Some(chain) => render(chain, &mut text),
            None if is_undirected => text.line(format_args!("No chain joins {from} and {to}.")),
            None => {
                text.line(format_args!("No chain leads from {from} to {to}."));
                match graph.path(&goal, &start, direction) {
                    Some(_) => text.line("One leads the other way: swap the two to see it."),
                    None => text.line("With --undirected, edges are followed both ways."),
                }
            }
        }
        text.finish()
    })
}

fn render(chain: &Chain, text: &mut Listing) {
    chain.nodes.iter().take(1).for_each(|start| text.line(start.id()));
    for (edge, node) in chain.edges.iter().zip(&chain.nodes[1..]) {
        let arrow = match edge.to() == *node {
            true => format!("--{}-->", edge.kind()),
            false => format!("<--{}--", edge.kind()),
        };
        let place = edge.from().path().zip(edge.line());
        let at = place.map(|(path, line)| format!("  ({path}:{line})")).unwrap_or_default();
        text.line(format_args!("  {arrow} {}{at}{}", node.id(), doubt(edge.basis())));
    }
}
