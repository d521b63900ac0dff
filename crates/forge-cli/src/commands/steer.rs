//! `forge steer`.

use forge_core::text::{headline, list};
use forge_core::{Diagnostic, PhaseId};
use forge_exec::{InForce, Project};
use forge_journal::{Scope, SteeringQueue};
use serde_json::json;

use super::Context;
use crate::args::SteerArgs;
use crate::console::plain;
use crate::exit::{Exit, Failed, Result};

pub(crate) fn steer(context: &Context, args: &SteerArgs) -> Result<Exit> {
    let project = context.shared_project()?;
    let (text, phase) = text_and_phase(&project, args)?;
    let task =
        args.task.as_ref().map(|id| project.task_id(id, project.current_phase().ok().as_ref()));
    let task = task.transpose()?;
    let (phase, task) = (phase.as_ref(), task.as_ref());
    let (steering, lead) = match (text, &args.cancel) {
        (Some(text), None) => {
            let steering = project.steer(text, phase, task)?;
            if let Ok(current) = project.current_phase() {
                let remedy = format!(
                    "commit and push {} to reach those runs",
                    SteeringQueue::file().display()
                );
                context.warn_if_shared(&project, &current, &remedy);
            }
            (steering, "Queued for each agent that starts from now on:")
        }
        (Some(_), Some(_)) => {
            return Err(usage(
                "--cancel takes no guidance",
                "give it an id, or nothing to cancel all",
            ));
        }
        (None, Some(id)) => (project.cancel_steering(id.as_deref(), phase, task)?, "Cancelled:"),
        (None, None) => (project.steering(phase, task), "In force:"),
    };
    context.console.diagnostics(&steering.warnings);
    context.console.result(&json!({"steering": steering.items}), || match &steering.items[..] {
        [] => "No such guidance is in force. `forge steer \"text\"` adds some.".to_owned(),
        items => items.iter().fold(lead.to_owned(), |text, item| text + "\n  " + &row(item)),
    })?;
    Ok(Exit::Success)
}

/// `--phase` may stand without a value, so what follows it may be the guidance.
fn text_and_phase<'a>(
    project: &Project,
    args: &'a SteerArgs,
) -> Result<(Option<&'a str>, Option<PhaseId>)> {
    let text = args.text.as_deref();
    let Some(value) = &args.phase else { return Ok((text, None)) };
    match value.as_deref().map(|value| (value, value.parse::<PhaseId>())) {
        Some((_, Ok(phase))) => Ok((text, Some(project.catalog().require(&phase)?.id().clone()))),
        Some((_, Err(error))) if text.is_some() => {
            Err(usage(&error.to_string(), "put the guidance in quotes"))
        }
        Some((value, Err(_))) => Ok((Some(value), Some(project.current_phase()?))),
        None => Ok((text, Some(project.current_phase()?))),
    }
}

fn usage(message: &str, hint: &str) -> Failed {
    Failed { diagnostics: vec![Diagnostic::error(message).hint(hint)], exit: Exit::Usage }
}

fn row(item: &InForce) -> String {
    let reach = match (&item.phase, item.guidance.scope) {
        (Some(phase), Scope::CurrentPhase) => format!("for phase {phase}"),
        _ => item.guidance.reach(),
    };
    let fate = match &item.applied_to[..] {
        [] => String::new(),
        tasks => format!("; applied to {}", list(tasks)),
    };
    plain(format!(
        "{} ({reach}{fate}): {}",
        item.guidance.id,
        headline(&item.guidance.instruction, 200)
    ))
}
