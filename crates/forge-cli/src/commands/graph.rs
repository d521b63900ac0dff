//! `forge graph`: the code graph and its queries.

mod build;
mod impact;
mod links;
mod listing;
mod lookup;
mod report;
mod subject;

use forge_core::Diagnostic;
use forge_graph::Node;

use self::listing::Listing;
use self::subject::Subject;
use super::Context;
use crate::args::graph::{ExportFormat, GraphArgs, GraphCommand};
use crate::exit::{Exit, Failed, Result};

pub(crate) fn graph(context: &Context, args: &GraphArgs) -> Result<Exit> {
    let (subject, text) = (Subject::at(&context.folder, context.console), Listing::new(args.all));
    match &args.command {
        GraphCommand::Build { full } => build::build(&subject, *full, text),
        GraphCommand::Impact(args) => impact::impact(&subject, args, text),
        GraphCommand::Find { text: wanted, kind } => lookup::find(&subject, wanted, *kind, text),
        GraphCommand::Implements { name } => lookup::implements(&subject, name, text),
        GraphCommand::Path { from, to, undirected } => {
            lookup::path(&subject, from, to, *undirected)
        }
        GraphCommand::Report { diff: None } => report::report(&subject, text),
        GraphCommand::Report { diff: Some(older) } => report::diff(&subject, older, text),
        GraphCommand::Links(command) => links::links(&subject, command, text),
        GraphCommand::Export { format, files, under } => export(&subject, *format, *files, under),
    }
    .map(|()| Exit::Success)
}

fn export(
    subject: &Subject,
    format: ExportFormat,
    only_files: bool,
    under: &[String],
) -> Result<()> {
    if subject.console.is_json() && !matches!(format, ExportFormat::Json) {
        let fault =
            Diagnostic::error("--json asks for another format than --format").hint("leave one out");
        return Err(Failed { diagnostics: vec![fault], exit: Exit::Usage });
    }
    let graph = subject.graph()?;
    let files = subject.select_all(&graph, under)?;
    let paths: std::collections::BTreeSet<_> = files.into_iter().filter_map(Node::path).collect();
    let export = graph.export(|node| {
        !(only_files && node.kind().is_symbol())
            && (under.is_empty() || node.path().is_some_and(|path| paths.contains(path)))
    });
    match format {
        ExportFormat::Json => subject.console.print_json(&export),
        ExportFormat::Dot => subject.console.print_line(export.dot().trim_end()),
        ExportFormat::Mermaid => subject.console.print_line(export.mermaid().trim_end()),
    }
}
