//! `forge take` and `forge skip`.

use forge_core::Diagnostic;
use forge_core::text::list;

use super::Context;
use crate::console::plain;
use crate::exit::{Exit, Result};
use crate::settings;

pub(crate) fn take(context: &Context, id: &str) -> Result<Exit> {
    let (project, console) = (context.shared_project()?, context.console);
    let (id, options) = (project.task_id(id, None)?, settings::from_file(project.root())?);
    let opened = project.take(&id, options)?;
    if let Some(failure) = &opened.failure {
        console.note(plain(format!("{id} last failed with: {failure}")));
    }
    if !opened.conflicts.is_empty() {
        console.note(plain(format!(
            "These files hold conflict markers: {}",
            list(opened.conflicts.iter().map(|path| path.display()))
        )));
    }
    if let Some(failure) = &opened.setup_failure {
        console.diagnostics(&[Diagnostic::warning(failure.in_full())]);
    }
    console.note(format!("Edit the files in this worktree, then run `forge resolve {id}`. There is no need to commit."));
    console.result(&opened, || opened.path.display().to_string())?;
    Ok(Exit::Success)
}

pub(crate) fn skip(context: &Context, id: &str, why: Option<&str>) -> Result<Exit> {
    let project = context.shared_project()?;
    let id = project.task_id(id, None)?;
    context.warn_if_shared(&project, id.phase(), "`forge push` sends it");
    let skipped = project.skip(&id, why)?;
    context.console.diagnostics(&skipped.warnings);
    context.console.result(&skipped, || {
        let others = list(skipped.deferred.iter().skip(1));
        let others = if others.is_empty() { others } else { format!(", and with it what depends on it: {others}") };
        format!("Deferred {id}{others}.\n`forge run {}` carries on without it; `forge run --redo {id}` brings it back.", id.phase())
    })?;
    Ok(Exit::Success)
}
