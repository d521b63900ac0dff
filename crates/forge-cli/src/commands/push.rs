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
    let remote = options.remote.name.clone();
    let (phase, faults) = project.share(phase, options)?;
    context.console.diagnostics(&faults);
    let pushed = Pushed { phase: &phase, remote: &remote, warnings: &faults };
    context
        .console
        .result(&pushed, || format!("{remote} has phase {phase} as this clone has it."))?;
    Ok(Exit::Success)
}
