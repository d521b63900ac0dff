//! `forge graph report`.

use forge_core::Diagnostic;
use forge_core::text::count;
use forge_graph::{Baseline, Cluster, Cycle, Difference, Drift, Edge, EdgeKind, Kind, Node, Shift};
use serde::Serialize;

use super::build::figures;
use super::{Listing, Subject};
use crate::exit::Result;

const OLDER: &str =
    "give a revision, or a file written by `forge graph export` or `forge graph report --json`";

#[derive(Serialize)]
struct Changes<'a> {
    #[serde(flatten)]
    drift: &'a Drift,
    /// A saved report does not hold the nodes and edges.
    #[serde(flatten)]
    difference: &'a Option<Difference<'a>>,
}

pub(super) fn report(subject: &Subject, mut text: Listing) -> Result<()> {
    let report = subject.graph()?.report();
    subject.console.result(&report, || {
        text.line(figures(&report.summary));
        for hubs in report.hubs.chunk_by(|a, b| a.kind.is_symbol() == b.kind.is_symbol()) {
            let title = if hubs[0].kind.is_symbol() { "Hubs: symbols" } else { "Hubs: files" };
            text.list(title, hubs, |hub| {
                format!(
                    "{}  used by {}, and by {}",
                    hub.id,
                    count(hub.dependents, "file"),
                    count(hub.tests, "test file")
                )
            });
        }
        text.list(format_args!("Import cycles: {}", report.cycles.len()), &report.cycles, cycle);
        if report.cycles.is_empty() {
            text.remark("No import cycles.");
        }
        let named = |it: &Cluster| format!("{}  {}", it.name, cluster(it));
        text.list(format_args!("Clusters: {}", report.clusters.len()), &report.clusters, named);
        text.list("Before a change", &report.questions, String::clone);
        text.finish()
    })
}

pub(super) fn diff(subject: &Subject, older: &str, text: Listing) -> Result<()> {
    let file = subject.folder.join(older);
    let old = if file.exists() && !file.is_dir() {
        Baseline::read(&file).map_err(|error| Diagnostic::error(error.to_string()).hint(OLDER))?
    } else {
        let code = subject.checkout(&format!("there is no file {older} either; {OLDER}"))?;
        let unknown =
            || Diagnostic::error(format!("`{older}` is no file and no revision here")).hint(OLDER);
        Baseline::from(code.at(&code.repo().resolve(older)?.ok_or_else(unknown)?)?.graph()?)
    };
    let graph = subject.graph()?;
    let (drift, difference) =
        (graph.report().since(&old.report), old.graph.as_ref().map(|it| graph.since(it)));
    let changes = Changes { drift: &drift, difference: &difference };
    subject.console.result(&changes, || {
        Some(render(&changes, text))
            .filter(|text| !text.is_empty())
            .unwrap_or_else(|| format!("Nothing has changed since {older}."))
    })
}

fn render(Changes { drift, difference }: &Changes, mut text: Listing) -> String {
    let number = |it: &Shift<usize>| {
        format!("{}  {} -> {}", it.name, it.before.unwrap_or(0), it.after.unwrap_or(0))
    };
    text.list("Counts", &drift.counts, number);
    text.list("Import cycles", &drift.cycles, |it| shift(it, cycle));
    text.list("Hubs", &drift.hubs, |it| {
        format!("{}  {}", it.name, shift(it, |files| format!("used by {}", count(*files, "file"))))
    });
    text.list("Clusters", &drift.clusters, |it| format!("{}  {}", it.name, shift(it, cluster)));
    if let Some(difference) = difference {
        let nodes = |title: &str, is_wanted: fn(Kind) -> bool, text: &mut Listing| {
            let all = signed(&difference.added_nodes, &difference.removed_nodes, |it| {
                is_wanted(it.kind())
            });
            text.list(title, &all, |(sign, node): &(char, Node)| format!("{sign} {}", node.id()));
        };
        nodes("Files", |kind| kind == Kind::File, &mut text);
        nodes("External modules", |kind| kind == Kind::Module, &mut text);
        nodes("Symbols", Kind::is_symbol, &mut text);
        for (title, kind) in [
            ("Imports", EdgeKind::Imports),
            ("Implements", EdgeKind::Implements),
            ("References", EdgeKind::References),
        ] {
            let all =
                signed(&difference.added_edges, &difference.removed_edges, |it| it.kind() == kind);
            text.list(title, &all, |(sign, edge): &(char, Edge)| {
                format!("{sign} {} -> {}", edge.from().id(), edge.to().id())
            });
        }
    }
    text.finish()
}

fn signed<T: Copy>(added: &[T], removed: &[T], is_wanted: impl Fn(T) -> bool) -> Vec<(char, T)> {
    let all = added.iter().map(|it| ('+', *it)).chain(removed.iter().map(|it| ('-', *it)));
    all.filter(|(_, it)| is_wanted(*it)).collect()
}

fn shift<T>(shift: &Shift<T>, describe: impl Fn(&T) -> String) -> String {
    match (shift.before.as_ref().map(&describe), shift.after.as_ref().map(&describe)) {
        (Some(before), Some(after)) => format!("now: {after}; was: {before}"),
        (Some(before), None) => format!("gone: {before}"),
        (None, after) => format!("new: {}", after.unwrap_or_default()),
    }
}

fn cycle(cycle: &Cycle) -> String {
    let files: Vec<&str> =
        cycle.example.iter().chain(cycle.example.first()).map(String::as_str).collect();
    let when = if cycle.at_load { "" } else { ", only through imports in functions" };
    let such_as = if cycle.example.len() < cycle.files.len() { ", such as" } else { ":" };
    format!("{}{when}{such_as} {}", count(cycle.files.len(), "file"), files.join(" -> "))
}

fn cluster(cluster: &Cluster) -> String {
    format!("{}, cohesion {:.2}", count(cluster.files.len(), "file"), cluster.cohesion)
}
