//! `ESCALATION-<time>.md`: why a person is needed, and what they can do.

use forge_core::TaskId;
use forge_core::markdown::fenced;

use super::{bullets, section};
use crate::{Escalation, PhaseState};

pub(super) fn render(state: &PhaseState, task: Option<&TaskId>, escalation: &Escalation) -> String {
    let named = |id: &TaskId| {
        state
            .tasks
            .get(id)
            .map_or_else(|| id.to_string(), |task| format!("{id} ({})", task.info.name))
    };
    let subject = task.map_or_else(|| format!("phase {}", state.id), named);
    let last = escalation.last_completed_task.as_ref().map_or_else(|| "None.".to_owned(), named);
    [
        format!("# Escalation: {subject} needs a person\n"),
        section("Trigger", &escalation.trigger),
        section("Last completed task", &last),
        section("Error", &fenced(&escalation.error)),
        section("Action needed", &bullets(escalation.action_needed.iter().cloned())),
        section("Resume command", &fenced(&escalation.resume_command)),
    ]
    .concat()
}
