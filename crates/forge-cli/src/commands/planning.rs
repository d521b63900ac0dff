//! `forge plan new`, `critique` and `import`.

use std::path::Path;

use forge_core::PhaseId;
use forge_core::doubt::Decided;
use forge_core::text::count;
use forge_exec::{Goal, Planning, Project};

use super::{Context, input, plan};
use crate::args::Limits;
use crate::args::plan::NewArgs;
use crate::console::{BOLD, paint, plain};
use crate::exit::{Exit, Result};
use crate::interrupt::Interrupt;
use crate::settings;

pub(crate) fn new(context: &Context, args: &NewArgs) -> Result<Exit> {
    let mut goal = Goal::default();
    goal.text = args
        .from
        .as_ref()
        .map(|file| input::text(context, file))
        .transpose()?
        .or_else(|| args.goal.clone());
    goal.phase = args.phase.clone();
    let (project, interrupt) = (context.project()?, Interrupt::watch()?);
    let sitting =
        context.sitting(settings::options(project.root(), &Limits::default())?, &interrupt);
    let planning = project.plan(goal, sitting).map_err(|error| interrupt.explain(error))?;
    let (text, phase) = (render(&context.project()?, &planning), &planning.phase);
    if planning.tasks.is_empty() {
        return context.console.result(&planning, || text).map(|()| Exit::NeedsPerson);
    }
    let next = format!(
        "Read and edit them as you like. `forge plan critique {phase}` looks for faults, and `forge run {phase}` runs them."
    );
    context.console.result(&planning, || format!("{text}\n{next}")).map(|()| Exit::Success)
}

/// The decisions come first, since the plans rest on them.
pub(super) fn render(project: &Project, planning: &Planning) -> String {
    let Planning { phase, folder, ambiguity, decisions, tasks, usage, .. } = planning;
    let mut text = ambiguity
        .map(|it| format!("Ambiguity: {it} of 5. Planning: {usage}.\n"))
        .unwrap_or_default();
    if !decisions.is_empty() {
        text += &format!("{}\n", paint(BOLD, "Decisions"));
        text.extend(decisions.iter().map(|it| plain(format!("  {}  {it}\n", it.id))));
    }
    if tasks.is_empty() {
        let steps: String = decisions
            .iter()
            .filter(|it| it.waits())
            .map(Decided::advice)
            .map(|it| plain(format!("  - {it}\n")))
            .collect();
        return format!(
            "{text}\nPhase {phase} is not planned yet:\n{steps}  - `forge plan new --phase {phase}` then plans it, and `forge run {phase}` runs it too"
        );
    }
    let waves = plan::waves(project.catalog(), phase).unwrap_or_default();
    format!(
        "{text}\n{}\n\n{} in {}.",
        waves.trim_end(),
        count(tasks.len(), "plan"),
        plain(folder.display())
    )
}

pub(crate) fn critique(context: &Context, phase: Option<PhaseId>) -> Result<Exit> {
    let (project, interrupt) = (context.project()?, Interrupt::watch()?);
    let phase = phase.map_or_else(|| project.first_unfinished(), Ok)?;
    let sitting =
        context.sitting(settings::options(project.root(), &Limits::default())?, &interrupt);
    let critique = project.critique(&phase, sitting).map_err(|error| interrupt.explain(error))?;
    let text = || plain(format!("{}\nWritten: {}", critique.render(), critique.file.display()));
    context.console.result(&critique, text).map(|()| Exit::Success)
}

pub(crate) fn import(
    context: &Context,
    file: &Path,
    phase: Option<PhaseId>,
    tag: Option<&str>,
) -> Result<Exit> {
    let imported = context.project()?.import(&input::text(context, file)?, phase, tag)?;
    context.console.diagnostics(&imported.warnings);
    context.console.result(&imported, || {
        let (tasks, done, phase) = (count(imported.tasks.len(), "plan"), imported.done.len(), &imported.phase);
        plain(format!(
            "Wrote {tasks} to {}, of which {done} done already.\n`forge plan show {phase}` shows their order. None has a verify \
             command: `forge plan suggest-checks {phase}` suggests some for those that say how they are tested.",
            imported.folder.display()
        ))
    })?;
    Ok(Exit::Success)
}
