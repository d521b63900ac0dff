//! What a person can do about a phase that is not running.

use forge_core::FailureKind;

use crate::views::DEFERRED_FILE;
use crate::{Hold, Outcome, PhaseState, Stage, Task};

pub(crate) fn of(state: &PhaseState) -> Vec<String> {
    let mut steps: Vec<String> =
        state.errors.iter().filter_map(|error| error.hint.clone()).collect();
    steps.extend(state.escalation.iter().flat_map(|escalation| escalation.action_needed.clone()));
    let questions = state.open_questions().map(|(_, question)| question.advice());
    let for_tasks = questions.chain(state.tasks.values().filter_map(for_task));
    let for_tasks: Vec<String> = for_tasks.filter(|step| !steps.contains(step)).collect();
    steps.extend(for_tasks);
    steps.extend(for_branch(state));
    steps.extend(for_deferred(state));
    if state.tasks.is_empty() && !state.started {
        steps.push(format!("`forge run {}` plans the phase and runs it", state.id));
    }
    if !state.is_finished() && state.delivery_refused.is_none() {
        let effect = match state.outcome {
            Some(Outcome::OverBudget) => {
                "carries on once the budget is higher: pass --budget-usd or --budget-tokens, or edit [budget] in forge.toml"
            }
            Some(Outcome::Timeout) => {
                "carries on; `--timeout 8h` or `--until 07:00` gives it longer"
            }
            Some(Outcome::Completed)
                if state.tasks.values().all(|task| task.stage.is_settled()) =>
            {
                "checks it here and delivers it"
            }
            _ if state.started => "carries on",
            _ => "starts the phase",
        };
        steps.push(format!("`forge run {}` {effect}", state.id));
    }
    steps
}

fn for_task(task: &Task) -> Option<String> {
    let id = &task.info.id;
    let holds_secret =
        task.failure.as_ref().is_some_and(|failure| failure.kind == FailureKind::Secret);
    match (&task.stage, &task.taken) {
        (Stage::Pruned(_), Some(taken)) if holds_secret => Some(format!(
            "{id} wrote a secret into {}: revoke it if it is real, and remove that worktree with `forge clean --force`",
            taken.path.display()
        )),
        (Stage::Waiting(_), _) => Some(Hold::advice(id)),
        (Stage::Escalated(_), Some(taken)) if holds_secret => Some(taken.advice_on_secret(id)),
        (Stage::Escalated(_), _)
            if task
                .failure
                .as_ref()
                .is_some_and(|failure| failure.kind == FailureKind::OverBudget) =>
        {
            Some(format!(
                "{id} has spent its budget: raise it under [budget] in forge.toml, or give it a new one \
                 with `forge run --redo {id}`; `forge log {id}` shows how far it got"
            ))
        }
        (Stage::Escalated(_), _) => Some(format!(
            "{id} needs you: `forge log {id}` shows why; fix it with `forge take {id}` and \
             `forge resolve {id}`, or defer it with `forge skip {id}`"
        )),
        (Stage::Done(_), Some(taken)) if !task.fixed_by_person => Some(format!(
            "an agent has done {id}, so any edits of yours in {} were not used",
            taken.path.display()
        )),
        _ => None,
    }
}

fn for_branch(state: &PhaseState) -> Vec<String> {
    let undelivered = state.branch.as_ref().filter(|branch| branch.tip != branch.base);
    let Some(branch) = undelivered.filter(|_| state.escalation.is_none()) else {
        return Vec::new();
    };
    let (name, phase) = (&branch.name, &state.id);
    match (&state.delivery_refused, &state.gate_failure) {
        (Some(reason), _) => vec![
            format!("the checked work is on {name}, not delivered: {reason}"),
            format!(
                "`forge run {phase}` tries again, merging and checking any new commits; \
                 or take it with `git merge {name}`"
            ),
        ],
        (None, Some(failure)) => vec![format!(
            "the work on {name} was not delivered ({failure}); fix that on your branch or on {name}"
        )],
        (None, None) => vec![format!("{name} holds work that is not delivered yet")],
    }
}

fn for_deferred(state: &PhaseState) -> Option<String> {
    let is_cause = |task: &&Task| matches!(&task.stage, Stage::Pruned(deferral) if deferral.blocked_by.is_none());
    let first = &state.tasks.values().find(is_cause)?.info.id;
    let file = state.folder.join(DEFERRED_FILE);
    let is_all = state.is_finished() && !state.tasks.values().any(|task| task.stage.is_done());
    let lead = if is_all { "nothing landed: " } else { "" };
    Some(format!(
        "{lead}{} says what was left out; `forge run --redo {first}` tries it again",
        file.display()
    ))
}
