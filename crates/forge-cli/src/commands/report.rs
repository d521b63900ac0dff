//! `forge report`.

use std::path::Path;

use forge_channels::Report;
use forge_core::{Diagnostic, PhaseId};
use serde_json::json;

use super::{Context, ui};
use crate::console::plain;
use crate::exit::{Exit, Result};

pub(crate) fn report(
    context: &Context,
    phase: Option<&PhaseId>,
    html: bool,
    output: Option<&Path>,
) -> Result<Exit> {
    let (project, console) = (context.project()?, context.console);
    let (state, live) = project.state(phase)?;
    let (text, format, output) =
        match html || output.and_then(Path::extension).is_some_and(|it| it == "html") {
            true => (
                ui::panel(&project).html(Some(&state.id))?,
                "html",
                output.or(Some("forge-report.html".as_ref())),
            ),
            false => (
                plain(Report::of(&state, live, "", &project.redactor())?.markdown()),
                "markdown",
                output,
            ),
        };
    let Some(file) = output.filter(|it| *it != Path::new("-")) else {
        return console
            .result(&json!({"phase": state.id, format: text}), || text.clone())
            .map(|()| Exit::Success);
    };
    let path = context.folder.join(file);
    path.parent()
        .map_or(Ok(()), std::fs::create_dir_all)
        .and_then(|()| std::fs::write(&path, text))
        .map_err(|error| {
            Diagnostic::error(format!("cannot write {}: {error}", file.display()))
                .hint("name another file with --output")
        })?;
    console.result(&json!({"phase": state.id, "file": path.to_string_lossy()}), || {
        plain(format!("Wrote {}", file.display()))
    })?;
    Ok(Exit::Success)
}
