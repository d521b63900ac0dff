//! `forge answer`.

use forge_core::Diagnostic;
use forge_exec::Question;
use serde_json::json;

use super::Context;
use crate::args::Limits;
use crate::console::{BOLD, paint, plain};
use crate::exit::{Exit, Result};
use crate::settings;

pub(crate) fn answer(
    context: &Context,
    id: Option<&str>,
    text: Option<&str>,
    push: bool,
) -> Result<Exit> {
    let limits = Limits { push, ..Limits::default() };
    let project = context.shared_project_under(&limits)?;
    let question = id.map(|id| project.question(id)).transpose()?;
    let (Some(question), Some(text)) = (&question, text) else {
        let open = question.map_or_else(|| project.questions(), |only| vec![only]);
        let text = || {
            if open.is_empty() {
                "No question is open.".to_owned()
            } else {
                open.iter().map(render).collect()
            }
        };
        return context.console.result(&json!({"questions": open}), text).map(|()| Exit::Success);
    };
    let (options, phase) = (settings::options(project.root(), &limits)?, &question.phase);
    if !options.remote.push {
        context.warn_if_shared(&project, phase, "`forge push` sends it");
    }
    let ruled = project.answer(question, text, options)?;
    context.console.diagnostics(&ruled.errors);
    let who =
        if ruled.is_live { "The active run".to_owned() } else { format!("`forge run {phase}`") };
    let whom = if question.task.is_some() { "an agent, and uses no retry" } else { "the planner" };
    let result = json!({"id": question.decision.id, "phase": phase, "task": question.task, "by": ruled.by, "is_live": ruled.is_live});
    context.console.result(&result, || {
        format!("{} is answered. {who} gives your answer to {whom}.", question.decision.id)
    })?;
    Ok(if ruled.errors.iter().any(Diagnostic::is_error) { Exit::Error } else { Exit::Success })
}

fn render(Question { phase, task, decision, .. }: &Question) -> String {
    let asker =
        task.as_ref().map_or_else(|| format!("the planner of phase {phase}"), ToString::to_string);
    let default = decision
        .doubt
        .default
        .as_ref()
        .map(|it| format!("  It suggests: {it}\n"))
        .unwrap_or_default();
    format!(
        "{}, from {asker}\n{}",
        paint(BOLD, &decision.id),
        plain(format!("  {decision}\n{default}  forge answer {} TEXT\n", decision.id))
    )
}
