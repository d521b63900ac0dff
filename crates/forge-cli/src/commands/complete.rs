//! `forge complete`.

use forge_core::text::headline;
use forge_core::{Basis, PhaseId};
use forge_exec::{Completion, Gap, Project, Validity};
use serde_json::json;

use super::Context;
use crate::console::{BOLD, DIM, GREEN, RED, YELLOW, paint, plain};
use crate::exit::{Exit, Result};

pub(crate) fn complete(context: &Context, phase: Option<&PhaseId>, strict: bool) -> Result<Exit> {
    let project = match Project::open(&context.folder) {
        Err(error) if let Some(gap) = Gap::of_error(&error) => {
            let gaps = [gap];
            let result = json!({"verdict": Validity::Rejected, "phase": phase, "errors": gaps, "receipts": []});
            return context.console.result(&result, || rejected(&gaps)).map(|()| Exit::Error);
        }
        opened => opened?,
    };
    let completion = project.complete(&project.phase_in_hand(phase)?, strict)?;
    context.console.result(&completion, || render(&completion))?;
    Ok(if completion.verdict == Validity::Valid { Exit::Success } else { Exit::Error })
}

fn render(Completion { phase, errors, receipts, .. }: &Completion) -> String {
    let mut text = String::new();
    for receipt in receipts {
        let tree = receipt
            .tree
            .as_ref()
            .map(|tree| format!("  tree {}", tree.short()))
            .unwrap_or_default();
        text += &format!("{}{tree}\n", paint(BOLD, &receipt.task));
        for proof in &receipt.criteria {
            let style = if proof.holds() {
                GREEN
            } else if proof.status == Basis::Blocked {
                RED
            } else {
                YELLOW
            };
            let note = if proof.checklist { "  (for you to check)" } else { "" };
            text += &format!(
                "  {}  {}{note}\n",
                paint(style, format!("{:12}", proof.status)),
                plain(headline(&proof.criterion.text, 100))
            );
            if proof.evidence != "it passed" {
                text +=
                    &format!("{:16}{}\n", "", paint(DIM, plain(headline(&proof.evidence, 200))));
            }
        }
    }
    let open = receipts.iter().flat_map(|it| &it.criteria).filter(|it| !it.holds()).count();
    let rest =
        if open == 0 { String::new() } else { format!(" Of its criteria, {open} not verified.") };
    let valid = || format!("{}: phase {phase} is complete.{rest}", paint(GREEN, "VALID"));
    format!("{text}\n{}", if errors.is_empty() { valid() } else { rejected(errors) })
}

fn rejected(gaps: &[Gap]) -> String {
    let lines: String = gaps
        .iter()
        .map(|it| format!("  {}: {}\n    next: {}\n", it.code, it.message, it.next))
        .collect();
    format!("{}\n{}", paint(RED, "REJECTED"), plain(lines))
}
