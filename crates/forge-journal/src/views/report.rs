//! `AUTONOMOUS-REPORT-<time>.md`: what a person finds when a run has stopped.

use forge_core::markdown::{code, escaped, fenced};
use forge_core::{Gate, GateStatus, Usage};

use super::{bullets, review, section, summary};
use crate::{PhaseState, Status, Task, TaskView};

pub(super) fn render(state: &PhaseState) -> String {
    let status = Status::of(state, false);
    let rows: String = status.tasks.iter().map(row).collect();
    let errors = state
        .errors
        .iter()
        .map(ToString::to_string)
        .chain(state.gate_failure.iter().map(|f| f.in_full()));
    let evidence = state.tasks.values().filter(|task| task.evidence().is_some());
    let evidence: String = evidence
        .map(|task| {
            format!(
                "### {}\n\n{}\n{}\n",
                task.info.id,
                summary::evidence(task),
                review::receipt(task)
            )
        })
        .collect();
    let delivery = match &state.branch {
        Some(branch) if !status.delivered => {
            format!("The landed work is on {} and has not been delivered.", code(&branch.name))
        }
        Some(branch) => {
            format!("All that landed is on {}.", code(branch.target.as_deref().unwrap_or("HEAD")))
        }
        None => String::new(),
    };
    let sandbox = if state.sandboxed { "a" } else { "no" };
    let lead = format!("{}. {delivery} The run had {sandbox} sandbox.", status.tally());
    let header = "| Task | Name | Status | Attempts | Commit | Detail |\n|---|---|---|---|---|---|";
    let by_task = bullets(state.tasks.values().filter_map(spend));
    [
        format!("# Phase {}: {}\n\n{lead}\n", state.id, status.status),
        section("Why it stopped", &bullets(status.reason)),
        section("What to do next", &bullets(status.next_steps)),
        section("Errors", &errors.map(|error| fenced(&error) + "\n\n").collect::<String>()),
        section("Notices", &bullets(state.notices.iter().cloned())),
        section("Tasks", &format!("{header}\n{rows}")),
        section("Questions", &decisions(state, true)),
        section("Assumptions", &decisions(state, false)),
        section("Checklist", &bullets(state.tasks.values().flat_map(review::checklist))),
        section(
            "Follow-ups",
            &bullets(state.tasks.values().flat_map(|task| review::findings(task, true))),
        ),
        section(
            "To review",
            &bullets(
                state.tasks.values().flat_map(|task| {
                    remarks(task, |gate| !matches!(gate, Gate::Debt | Gate::Review))
                }),
            ),
        ),
        section(
            "Shortcuts",
            &bullets(
                state.tasks.values().flat_map(|task| remarks(task, |gate| gate == Gate::Debt)),
            ),
        ),
        section(
            "Review findings",
            &bullets(state.tasks.values().flat_map(|task| review::findings(task, false))),
        ),
        section("Wave gates", &bullets(state.wave_gates.iter().map(ToString::to_string))),
        section("Evidence", &evidence),
        section("Repairs", &bullets(state.tasks.values().flat_map(repairs))),
        section("Steering", &bullets(state.steering.iter().map(ToString::to_string))),
        section("Spend", &format!("{}.\n\n{by_task}", state.spend())),
    ]
    .concat()
}

/// Those that were put to a person, or the others.
fn decisions(state: &PhaseState, were_asked: bool) -> String {
    let wanted =
        state.all_decisions().filter(|(_, it)| (it.waits() || it.answer.is_some()) == were_asked);
    bullets(wanted.map(|(task, it)| {
        let by = task.map_or_else(|| "the planner".to_owned(), ToString::to_string);
        format!("{}, by {by}: {}", it.id, code(&it.to_string()))
    }))
}

fn row(task: &TaskView) -> String {
    let commit = task.commit.as_ref().map_or("", |commit| commit.short());
    format!(
        "| {} | {} | {} | {} | {commit} | {} |\n",
        task.id,
        escaped(&task.name),
        task.status,
        task.attempts,
        escaped(&task.detail)
    )
}

/// What those gates reported of a task that landed.
fn remarks(task: &Task, is_wanted: fn(Gate) -> bool) -> impl Iterator<Item = String> {
    let gates = task.evidence().into_iter().flat_map(|evidence| &evidence.gates);
    let findings = gates
        .filter(move |gate| gate.status == GateStatus::Reported && is_wanted(gate.gate))
        .flat_map(|gate| &gate.findings);
    findings.map(|finding| format!("{}: {}", task.info.id, code(&finding.to_string())))
}

fn repairs(task: &Task) -> impl Iterator<Item = String> {
    (1..).zip(&task.attempts).filter_map(|(number, attempt)| {
        let (decision, failure) = (attempt.repair.as_ref()?, attempt.failure.as_ref()?);
        Some(format!(
            "{}, attempt {number}: {failure}. {}: {}.",
            task.info.id, decision.repair, decision.reason
        ))
    })
}

fn spend(task: &Task) -> Option<String> {
    (task.spent != Usage::default()).then(|| format!("{}: {}", task.info.id, task.spent))
}
