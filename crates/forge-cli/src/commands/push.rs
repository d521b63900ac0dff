//! `forge push`.

use forge_core::{Diagnostic, PhaseId};
use serde::Serialize;

use super::Context;
use crate::args::Limits;
use crate::exit::{Exit, Result};
use crate::settings;

#[derive(Serialize)]
struct Pushed<'a> {
    phase: &'a PhaseId,
    remote: &'a str,
    warnings: &'a [Diagnostic],
}

pub(crate) fn push(context: &Context, phase: Option<&PhaseId>) -> Result<Exit> {
    let limits = Limits { push: true, ..Limits::default() };
    let project = context.shared_project_under(&limits)?;
    let options = settings::options(project.root(), &limits)?;
    let state = phase.or(project.ledger().latest()).and_then(|phase| project.ledger().phase(phase));
    let Some(phase) = state.filter(|state| state.started).map(|state| state.id.clone()) else {
        return Err(Diagnostic::error("there is no run to push")
            .hint("`forge status` shows which phase was run")
            .into());
    };
    let remote = options.remote.name.clone();
    let faults = project.share(&phase, options)?;
    if faults.iter().any(Diagnostic::is_error) {
        return Err(faults.into());
    }
    context.console.diagnostics(&faults);
    let pushed = Pushed { phase: &phase, remote: &remote, warnings: &faults };
    context
        .console
        .result(&pushed, || format!("{remote} has phase {phase} as this clone has it."))?;
    Ok(Exit::Success)
}
