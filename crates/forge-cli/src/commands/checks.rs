//! `forge plan suggest-checks` and `confirm-checks`.

use forge_core::text::{count, headline, visible};
use forge_core::{Diagnostic, PhaseId, Suggestion};
use forge_exec::Project;
use serde_json::json;

use super::Context;
use crate::args::Limits;
use crate::console::{BOLD, paint, plain};
use crate::exit::{Exit, Result};
use crate::interrupt::Interrupt;
use crate::settings;

pub(crate) fn suggest(context: &Context, phase: Option<PhaseId>) -> Result<Exit> {
    let (project, interrupt) = (context.project()?, Interrupt::watch()?);
    let phase = phase.map_or_else(|| project.first_unfinished(), Ok)?;
    let sitting =
        context.sitting(settings::options(project.root(), &Limits::default())?, &interrupt);
    let left = project.suggest_checks(&phase, sitting).map_err(|error| interrupt.explain(error))?;
    let open = unconfirmed(&context.project()?, &phase)?;
    let left_over: Vec<_> =
        left.iter().map(|(plan, it)| json!({"plan": plan, "criterion": it.text})).collect();
    context.console.result(
        &json!({"phase": phase, "unconfirmed": open, "no_command": left_over}),
        || {
            let left = left.iter().map(|(plan, it)| {
                plain(format!("{plan}  {}\n  No command can tell.\n", headline(&it.text, 200)))
            });
            let last = match open.len() {
                0 => "There is nothing to confirm.".to_owned(),
                number => format!(
                    "{} will not run until you confirm: `forge plan confirm-checks {phase}`.",
                    count(number, "command")
                ),
            };
            open.iter().map(render).chain(left).chain([last]).collect()
        },
    )?;
    Ok(Exit::Success)
}

pub(crate) fn confirm(context: &Context, phase: Option<PhaseId>, yes: bool) -> Result<Exit> {
    let (project, console) = (context.project()?, context.console);
    let phase = phase.map_or_else(|| project.first_unfinished(), Ok)?;
    let (open, mut confirmed) = (unconfirmed(&project, &phase)?, Vec::new());
    let no_terminal = || {
        Diagnostic::error("nothing is confirmed: there is no terminal to ask at")
            .hint("read the commands, then pass --yes")
    };
    for suggestion in &open {
        console.note(render(suggestion).trim_end());
        if yes
            || console
                .confirms("Run this for that criterion from now on?")
                .ok_or_else(no_terminal)?
        {
            confirmed.push(suggestion.clone());
        }
    }
    if !confirmed.is_empty() {
        project.confirm_checks(&phase, &confirmed)?;
    }
    let (confirmed, left) = (confirmed.len(), open.len() - confirmed.len());
    let text =
        || format!("Confirmed {}, and left {left} unconfirmed.", count(confirmed, "command"));
    console
        .result(&json!({"phase": phase, "confirmed": confirmed, "unconfirmed": left}), text)
        .map(|()| Exit::Success)
}

fn unconfirmed(project: &Project, phase: &PhaseId) -> Result<Vec<Suggestion>> {
    Ok(project.catalog().require(phase)?.unconfirmed().cloned().collect())
}

/// The command is shown whole, with nothing in it hidden.
fn render(suggestion: &Suggestion) -> String {
    let lines: String = suggestion
        .command
        .as_str()
        .split('\n')
        .map(|line| format!("  $ {}\n", visible(line)))
        .collect();
    format!(
        "{}  {}\n{lines}",
        paint(BOLD, &suggestion.plan),
        plain(headline(&suggestion.criterion, 200))
    )
}
