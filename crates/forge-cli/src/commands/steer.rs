//! `forge steer`.

use forge_core::text::{headline, list};
use forge_core::{Diagnostic, PhaseId, TaskId};
use forge_exec::Project;
use forge_journal::{Guidance, Scope, SteeringQueue, TaskStatus};
use serde::Serialize;

use super::Context;
use crate::args::SteerArgs;
use crate::console::plain;
use crate::exit::{Exit, Failed, Result};

/// Guidance that is in force.
#[derive(Serialize)]
struct Standing {
    #[serde(flatten)]
    guidance: Guidance,
    phase: Option<PhaseId>,
    applied_to: Vec<TaskId>,
}

/// The result: what was listed, added or cancelled.
#[derive(Serialize)]
struct Steering<'a> {
    steering: &'a [Standing],
}

pub(crate) fn steer(context: &Context, args: &SteerArgs) -> Result<Exit> {
    let project = context.shared_project()?;
    let (text, phase) = text_and_phase(&project, args)?;
    let task =
        args.task.as_ref().map(|id| project.task_id(id, project.current_phase().ok().as_ref()));
    let task = task.transpose()?;
    let (items, lead) = match (text, &args.cancel) {
        (Some(text), None) => {
            let text = project.redactor().redact(text).into_owned();
            let id =
                SteeringQueue::add(&project.steering_root(), &text, phase.as_ref(), task.as_ref())?;
            context.console.diagnostics(&Vec::from_iter(lateness(
                &project,
                phase.as_ref(),
                task.as_ref(),
            )));
            if let Ok(current) = project.current_phase() {
                let remedy = format!(
                    "commit and push {} to reach those runs",
                    SteeringQueue::file().display()
                );
                context.warn_if_shared(&project, &current, &remedy);
            }
            let mut items = standing(context, &project);
            items.retain(|item| item.guidance.id == id);
            (items, "Queued for each agent that starts from now on:")
        }
        (Some(_), Some(_)) => {
            return Err(usage(
                "--cancel takes no guidance",
                "give it an id, or nothing to cancel all",
            ));
        }
        (None, cancel) => {
            let mut items = standing(context, &project);
            items.retain(|item| {
                (phase.is_none() || item.phase == phase)
                    && (task.is_none() || item.guidance.task == task)
            });
            match cancel {
                Some(id) => (withdraw(&project, items, id.as_deref())?, "Cancelled:"),
                None => (items, "In force:"),
            }
        }
    };
    context.console.result(&Steering { steering: &items }, || match &items[..] {
        [] => "No such guidance is in force. `forge steer \"text\"` adds some.".to_owned(),
        items => items.iter().fold(lead.to_owned(), |text, item| text + "\n  " + &item.row()),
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

/// The queue's guidance, and that which a run has brought along from another clone.
fn standing(context: &Context, project: &Project) -> Vec<Standing> {
    let queue = SteeringQueue::read(&project.steering_root()).redacted(&project.redactor());
    context.console.diagnostics(&queue.faults);
    context.console.diagnostics(&queue.strays(project.catalog()));
    let heard = || {
        project
            .ledger()
            .phases()
            .flat_map(|state| state.steering.iter().map(move |steer| (state, steer)))
    };
    let brought = heard().filter(|(state, steer)| {
        !state.is_finished() && !steer.cancelled && !queue.is_cancelled(&steer.guidance.id)
    });
    let brought = brought.map(|(state, steer)| {
        (&steer.guidance, Some(&state.id).filter(|_| steer.guidance.scope != Scope::Global))
    });
    let mut items: Vec<Standing> = Vec::new();
    for (guidance, phase) in queue.standing().chain(brought) {
        if items.iter().all(|item| item.guidance.id != guidance.id) {
            let uses = || heard().filter(|(_, steer)| steer.guidance == *guidance);
            let applied_to = uses().flat_map(|(_, steer)| steer.applied_to.clone()).collect();
            let taker = uses()
                .map(|(state, _)| &state.id)
                .next()
                .filter(|_| guidance.scope != Scope::Global);
            let phase = phase.or(taker);
            items.push(Standing { guidance: guidance.clone(), phase: phase.cloned(), applied_to });
        }
    }
    items
}

fn withdraw(
    project: &Project,
    mut items: Vec<Standing>,
    id: Option<&str>,
) -> Result<Vec<Standing>> {
    items.retain(|item| id.is_none_or(|id| item.guidance.id == id));
    if let Some(id) = id.filter(|_| items.is_empty()) {
        let fault = Diagnostic::error(format!("no guidance with the id {id} is in force"));
        return Err(fault.hint("`forge steer` lists the ids").into());
    }
    for item in &items {
        SteeringQueue::cancel(&project.steering_root(), &item.guidance.id)?;
    }
    Ok(items)
}

/// A warning, where the guidance comes after the agent that it is for.
pub(super) fn lateness(
    project: &Project,
    phase: Option<&PhaseId>,
    task: Option<&TaskId>,
) -> Option<Diagnostic> {
    let status = project.status(Some(task.map(TaskId::phase).or(phase)?)).ok()?;
    let Some(id) = task else {
        let is_over = status.status == forge_journal::RunStatus::Completed;
        return is_over.then(|| {
            Diagnostic::warning(format!("phase {} is complete", status.phase))
                .hint("the guidance applies if one of its tasks is done again")
        });
    };
    let (message, hint) = match status.tasks.iter().find(|view| view.id == *id)?.status {
        TaskStatus::Running => (
            format!("{id} is under way, and gets this only if it needs another attempt"),
            "`forge pause` and then `forge run` start its agent again".to_owned(),
        ),
        ended @ (TaskStatus::Landed | TaskStatus::Unchanged | TaskStatus::Pruned) => (
            format!("{id} has ended ({ended})"),
            format!("`forge run --redo {id}` does it again, with the guidance"),
        ),
        _ => return None,
    };
    Some(Diagnostic::warning(message).hint(hint))
}

fn usage(message: &str, hint: &str) -> Failed {
    Failed { diagnostics: vec![Diagnostic::error(message).hint(hint)], exit: Exit::Usage }
}

impl Standing {
    fn row(&self) -> String {
        let reach = match (&self.phase, self.guidance.scope) {
            (Some(phase), Scope::CurrentPhase) => format!("for phase {phase}"),
            _ => self.guidance.reach(),
        };
        let fate = match &self.applied_to[..] {
            [] => String::new(),
            tasks => format!("; applied to {}", list(tasks)),
        };
        plain(format!(
            "{} ({reach}{fate}): {}",
            self.guidance.id,
            headline(&self.guidance.instruction, 200)
        ))
    }
}
