//! What a report says.

use forge_core::text::{count, headline, list, one_line, printable};
use forge_core::{Basis, Gate, GateStatus};
use forge_journal::{PhaseState, Stage, Status, Task, TaskStatus, TaskView};

use super::{Section, Span};

const NAMED_FILES: usize = 5;

/// A title has no markup to keep a word from being a mention, and may become a commit's subject.
pub(super) fn title(state: &PhaseState) -> String {
    let mut names = state.tasks.values().filter(|it| it.stage.is_done()).map(|it| &it.info.name);
    let first = names.next().map_or(String::new(), |name| format!(": {}", headline(name, 100)));
    let rest = Some(names.count())
        .filter(|it| *it > 0)
        .map(|it| format!(", and {}", count(it, "more task")));
    let title = format!("Phase {}{first}{}", state.id, rest.unwrap_or_default());
    let words = title.split_whitespace().map(|word| match super::markdown::is_live(word) {
        true => word.replace(|c: char| !c.is_alphanumeric(), " "),
        false => word.replace('`', ""),
    });
    one_line(&Vec::from_iter(words).join(" "))
}

pub(super) fn lead(state: &PhaseState, status: &Status) -> String {
    let stopped = status.reason.as_ref().map(|why| format!(" Stopped: {}.", brief(why)));
    let gates =
        state.gate_failure.as_ref().map(|it| format!(" The wave gates failed: {}.", brief(it)));
    let place = status
        .branch
        .as_ref()
        .filter(|_| !status.delivered)
        .map(|it| format!(" The work is on {it}, not delivered."));
    let remarks: String = [stopped, gates, place].into_iter().flatten().collect();
    format!("{}.{remarks} Spend: {}.", status.tally(), status.spend)
}

pub(super) fn sections(state: &PhaseState, status: &Status) -> Vec<Section> {
    let tasks = || state.tasks.values();
    let done = || tasks().filter(|task| task.stage.is_done());
    let is_open = |view: &&TaskView| {
        matches!(
            view.status,
            TaskStatus::Pending | TaskStatus::Running | TaskStatus::Waiting | TaskStatus::Escalated
        )
    };
    let open = status.tasks.iter().filter(is_open).map(|it| {
        row(
            &it.id,
            [format!("{}: {}", brief(&it.name), it.status), it.detail.clone()]
                .join(", ")
                .trim_end_matches(", ")
                .to_owned(),
        )
    });
    let decisions = state.all_decisions().filter(|(_, it)| !it.waits());
    let decisions =
        decisions.map(|(task, it)| row(task.map_or("planner".to_owned(), ToString::to_string), it));
    let gates = state.wave_gates.iter().filter(|it| it.status != GateStatus::NotRun);
    let gates = Some(list(gates)).filter(|it| !it.is_empty()).map(|it| row("wave gates", it));
    let all = [
        ("What changed", Vec::from_iter(done().map(change))),
        ("Not done", open.collect()),
        ("Evidence", done().map(evidence).chain(gates).collect()),
        ("Not verified", done().flat_map(unverified).collect()),
        (
            "To review",
            done()
                .flat_map(|it| findings(it, |gate| !matches!(gate, Gate::Debt | Gate::Review)))
                .collect(),
        ),
        ("Assumptions and answers", decisions.collect()),
        ("Deferred", tasks().flat_map(deferred).collect()),
        ("Shortcuts", done().flat_map(|it| findings(it, |gate| gate == Gate::Debt)).collect()),
    ];
    let filled = all.into_iter().filter(|(_, items)| !items.is_empty());
    filled.map(|(title, items)| Section { title, items, left_out: 0 }).collect()
}

fn change(task: &Task) -> Vec<Span> {
    let mut spans = row(&task.info.id, &task.info.name);
    let Some(commit) = task.commit() else {
        return [spans, vec![text(" (no commit of its own)")]].concat();
    };
    spans.extend([text(", in "), Span::Code(commit.short().to_owned())]);
    for (at, file) in task.files.iter().take(NAMED_FILES).enumerate() {
        spans.extend([text(if at == 0 { ": " } else { ", " }), Span::Code(brief(file))]);
    }
    spans.extend((task.files.len() > NAMED_FILES).then(|| text(" and more")));
    spans
}

fn evidence(task: &Task) -> Vec<Span> {
    let Some(evidence) = task.evidence() else {
        return row(&task.info.id, "done earlier, and not checked here");
    };
    let mut spans = row(&task.info.id, evidence.strength());
    for (at, check) in evidence.checks.iter().enumerate() {
        spans.extend([
            text(if at == 0 { ", by " } else { ", " }),
            Span::Code(brief(&check.command)),
        ]);
        spans.extend(
            check.known_failures.is_some().then(|| text(" (which fails, as it did before)")),
        );
    }
    let proofs = evidence.receipt.iter().flat_map(|it| &it.criteria);
    let inferred = proofs.filter(|it| it.status == Basis::Inferred).count();
    spans.extend(
        (inferred > 0)
            .then(|| text(format!("; {inferred} of its criteria judged by a model, not run"))),
    );
    spans.extend(task.approval.as_ref().map(|it| {
        // A pull request may be public, and the address is not.
        text(format!("; approved by {}", brief(it.by.split(" <").next().unwrap_or_default())))
    }));
    spans
}

fn unverified(task: &Task) -> impl Iterator<Item = Vec<Span>> {
    let proofs =
        task.evidence().and_then(|it| it.receipt.as_ref()).into_iter().flat_map(|it| &it.criteria);
    proofs
        .filter(|it| !it.holds())
        .map(|it| row(&task.info.id, format!("{} ({})", brief(&it.criterion.text), it.evidence)))
}

fn findings(task: &Task, is_wanted: fn(Gate) -> bool) -> impl Iterator<Item = Vec<Span>> {
    let gates = task.evidence().into_iter().flat_map(|it| &it.gates);
    let gates = gates.filter(move |it| it.status == GateStatus::Reported && is_wanted(it.gate));
    gates.flat_map(|it| &it.findings).map(|it| row(&task.info.id, it))
}

fn deferred(task: &Task) -> Vec<Vec<Span>> {
    let id = &task.info.id;
    match &task.stage {
        Stage::Pruned(deferral) => {
            vec![row(id, format!("{}: {}", brief(&task.info.name), deferral.reason))]
        }
        Stage::Done(_) => {
            task.review.follow_ups().map(|it| row(id, format!("{it} ({})", it.fate))).collect()
        }
        _ => Vec::new(),
    }
}

fn row(subject: impl ToString, said: impl ToString) -> Vec<Span> {
    vec![Span::Strong(subject.to_string()), text(format!(" {}", brief(said)))]
}

fn text(text: impl Into<String>) -> Span {
    Span::Text(text.into())
}

/// It is cut between words, so that no part of a secret is left for the scan to miss.
fn brief(said: impl ToString) -> String {
    headline(&one_line(&printable(&said.to_string())), 500)
}
