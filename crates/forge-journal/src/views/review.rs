//! What summaries and reports say of a task's receipt, its review and its decisions.

use forge_core::Proof;
use forge_core::markdown::{code, escaped};
use forge_core::review::{Concern, Fate};

use crate::Task;

/// Each criterion with its evidence, as a table.
pub(super) fn receipt(task: &Task) -> String {
    let Some(receipt) = task.evidence().and_then(|it| it.receipt.as_ref()) else {
        return String::new();
    };
    let row = |Proof { criterion, status, evidence, tree, .. }: &Proof| {
        let (text, tree) =
            (code(&criterion.text).replace('|', r"\|"), tree.as_ref().map_or("", |it| it.short()));
        format!("| {} | {text} | {status} | {} | {tree} |\n", criterion.id, escaped(evidence))
    };
    let rows: String = receipt.criteria.iter().map(row).collect();
    let header = "| | Criterion | Status | Evidence | Tree |\n|---|---|---|---|---|";
    if rows.is_empty() {
        rows
    } else {
        format!("For the tree {}.\n\n{header}\n{rows}", receipt.tree)
    }
}

/// What only a person can tell.
pub(super) fn checklist(task: &Task) -> impl Iterator<Item = String> {
    let proofs =
        task.evidence().and_then(|it| it.receipt.as_ref()).into_iter().flat_map(|it| &it.criteria);
    proofs
        .filter(|it| it.checklist)
        .map(|it| format!("[ ] {}: {}", task.info.id, code(&it.criterion.text)))
}

/// The findings that are left for later, or the others.
pub(super) fn findings(task: &Task, are_follow_ups: bool) -> impl Iterator<Item = String> {
    let is_wanted =
        move |it: &&Concern| matches!(it.fate, Fate::Parked | Fate::Deferred) == are_follow_ups;
    task.review.findings.iter().filter(is_wanted).map(|it| finding(task, it))
}

pub(super) fn finding(task: &Task, concern: &Concern) -> String {
    let Concern { reason, fate, test, .. } = concern;
    let why =
        (!reason.is_empty() && *fate != Fate::Fixed).then(|| format!(", as {}", code(reason)));
    let test = test.as_ref().map(|test| format!(", with the test {}", code(test.command.as_str())));
    let notes: String = why.into_iter().chain(test).collect();
    format!("{}: {}: {fate}{notes}", task.info.id, code(&concern.to_string()))
}
