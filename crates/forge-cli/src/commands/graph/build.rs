//! `forge graph build`.

use std::collections::BTreeMap;

use forge_core::text::{count, list};
use forge_graph::{Problem, Summary, Unresolved};
use serde::Serialize;

use super::{Listing, Subject};
use crate::exit::Result;

const MOST_EXTENSIONS: usize = 8;

#[derive(Serialize)]
struct Built<'a> {
    #[serde(flatten)]
    summary: &'a Summary,
    parsed: usize,
    problems: Vec<Explained<'a>>,
    unresolved: &'a [Unresolved],
}

#[derive(Serialize)]
struct Explained<'a> {
    #[serde(flatten)]
    problem: &'a Problem,
    message: String,
}

pub(super) fn build(subject: &Subject, is_full: bool, mut text: Listing) -> Result<()> {
    let build = std::thread::scope(|scope| {
        scope.spawn(|| subject.mention_ignored());
        if is_full { subject.index.rebuild() } else { subject.index.build() }
    })?;
    build.unsaved.map_or(Ok(()), Err)?;
    let (graph, summary) = (&build.graph, &build.graph.summary());
    let problems =
        graph.problems().iter().map(|it| Explained { problem: it, message: it.to_string() });
    let (problems, unresolved) = (problems.collect(), graph.unresolved());
    subject.console.result(&Built { summary, parsed: build.parsed, problems, unresolved }, || {
        let work = match build.was_fresh {
            true => "It was up to date.".to_owned(),
            false => format!("Parsed {}.", count(build.parsed, "file")),
        };
        text.line(format_args!("{}. {work}", figures(summary)));
        text.line(format_args!(
            "Languages: {}",
            tally(&summary.languages, usize::MAX, str::to_owned)
        ));
        let extension =
            |it: &str| if it.is_empty() { "no extension".to_owned() } else { format!(".{it}") };
        text.line(format_args!(
            "In no language of the graph: {}",
            tally(&summary.unread, MOST_EXTENSIONS, extension)
        ));
        let title = format!("Not read in full: {}", count(graph.problems().len(), "path"));
        text.list(title, graph.problems(), Problem::to_string);
        let title = format!("Imports of files that are not there: {}", unresolved.len());
        text.list(title, unresolved, |it| format!("{}:{}  {}", it.path, it.line, it.specifier));
        text.finish()
    })
}

pub(super) fn figures(summary: &Summary) -> String {
    format!(
        "{}, {} and {}, with {} ({} matched by name)",
        count(summary.files, "file"),
        count(summary.symbols, "symbol"),
        count(summary.modules, "external module"),
        count(summary.edges.values().sum(), "edge"),
        summary.matched_by_name,
    )
}

/// The most frequent first.
fn tally(files: &BTreeMap<String, usize>, most: usize, label: fn(&str) -> String) -> String {
    let mut all: Vec<_> = files.iter().collect();
    all.sort_by_key(|(_, files)| std::cmp::Reverse(**files));
    let others: usize = all.iter().skip(most).map(|(_, files)| **files).sum();
    let named = all.iter().take(most).map(|(name, files)| format!("{} {files}", label(name)));
    let text = list(named.chain((others > 0).then(|| format!("others {others}"))));
    if text.is_empty() { "none".to_owned() } else { text }
}
