//! One line for each event of a run that a person would want to see.

use std::time::Instant;

use forge_core::Strength;
use forge_core::text::{count, headline, list};
use forge_exec::Update;
use forge_journal::{
    Advice, Event, PhaseState, Record, Reopening, RepairOutcome, RunEvent, Stage, Sync, TaskEvent,
};

use super::Reporter;
use crate::console::{BOLD, Console, DIM, GREEN, RED, YELLOW, paint, plain};
use crate::units::clock;

pub(super) struct Lines {
    console: Console,
    started: Instant,
}

type Line = (anstyle::Style, &'static str, String);

impl Lines {
    pub(super) fn new(console: Console) -> Self {
        Self { console, started: Instant::now() }
    }

    /// The columns that open the line, and its text.
    pub(super) fn line(&self, record: &Record, state: &PhaseState) -> Option<(String, String)> {
        let (subject, (style, word, text)) = match &record.event {
            Event::Run(event) => (String::new(), run_line(event)?),
            Event::Task(id, event) => (id.to_string(), task_line(event, state.tasks.get(id)?)?),
        };
        let seconds = self.started.elapsed().as_secs();
        let clock = paint(DIM, format!("{:>3}:{:02}", seconds / 60, seconds % 60));
        let width = state.id.to_string().len() + 4;
        let (subject, word) =
            (paint(BOLD, format!("{subject:width$}")), paint(style, format!("{word:9}")));
        Some((format!("{clock}  {subject}  {word}  "), plain(headline(&text, 240))))
    }
}

impl Reporter for Lines {
    fn show(&mut self, update: Update, state: &PhaseState) {
        if let Update::Record(record) = update
            && let Some((columns, text)) = self.line(record, state)
        {
            self.console.note(columns + &text);
        }
    }
}

fn run_line(event: &RunEvent) -> Option<Line> {
    Some(match event {
        RunEvent::BranchSynced { how: Sync::Merged, branch, .. } => {
            (DIM, "merged", format!("your new commits into {branch}"))
        }
        RunEvent::BranchRewound { requeued, reason, .. } => {
            (YELLOW, "rewound", format!("{} taken off the run branch: {reason}", list(requeued)))
        }
        RunEvent::WaveGatesPassed { commit, fresh, commands: 1.., .. } => (
            GREEN,
            "gates",
            format!(
                "passed on {}{}",
                commit.short(),
                if *fresh { " in a fresh worktree" } else { "" }
            ),
        ),
        RunEvent::WaveGatesFailed { failure, .. } => (RED, "gates", failure.to_string()),
        RunEvent::Delivered { commit, .. } => {
            (GREEN, "delivered", format!("your branch is at {}", commit.short()))
        }
        RunEvent::DeliveryRefused { reason } => (RED, "not sent", reason.clone()),
        RunEvent::Escalated(escalation) => (RED, "needs you", escalation.trigger.clone()),
        RunEvent::RateLimited { until, reason } => {
            (YELLOW, "waiting", format!("until {}: {reason}", clock(*until)))
        }
        RunEvent::SteeringReceived(guidance) => (
            YELLOW,
            "steering",
            format!("{} {}: {}", guidance.id, guidance.reach(), guidance.instruction),
        ),
        RunEvent::SteeringCancelled { steering_id } => {
            (YELLOW, "steering", format!("{steering_id} is cancelled"))
        }
        RunEvent::Notice { message } => (YELLOW, "notice", message.clone()),
        _ => return None,
    })
}

fn task_line(event: &TaskEvent, task: &forge_journal::Task) -> Option<Line> {
    Some(match event {
        TaskEvent::Reopened { why: Reopening::PlanChanged } => {
            (YELLOW, "reopened", "its plan has changed".to_owned())
        }
        TaskEvent::Reopened { why: Reopening::NewTry } => {
            (YELLOW, "reopened", "it was escalated, and gets a new try".to_owned())
        }
        TaskEvent::Reopened { why: Reopening::WorkMissing } => {
            (YELLOW, "reopened", "this branch does not have its work".to_owned())
        }
        TaskEvent::AttemptStarted { .. } if task.review.is_reworking => return None,
        TaskEvent::AttemptFinished { decisions, .. } if task.stage == Stage::Asking => {
            (YELLOW, "asking", decisions.iter().find(|it| it.waits())?.advice())
        }
        TaskEvent::AttemptFinished { decisions, failure: None, .. } if !decisions.is_empty() => (
            DIM,
            "assumed",
            decisions.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
        ),
        TaskEvent::Answered(reply) => {
            (GREEN, "answered", format!("{}, by {}", reply.decision_id, reply.by))
        }
        TaskEvent::ReviewRequested(subject) => (DIM, "review", format!("since {}", subject.why)),
        TaskEvent::ConsultationEnded { advice, .. } => return advice_line(advice),
        TaskEvent::TestsTried { red, verdicts } => {
            let red = red.iter().map(|id| format!("{id} has a red test"));
            (
                DIM,
                "tested",
                list(
                    red.chain(
                        verdicts.iter().map(|it| format!("{} is not reproduced", it.finding)),
                    ),
                ),
            )
        }
        TaskEvent::ReworkOrdered { round, findings } => {
            (YELLOW, "rework", format!("round {round}, for {}", list(findings)))
        }
        TaskEvent::AttemptStarted { attempt: 1, .. } => (DIM, "started", task.info.name.clone()),
        TaskEvent::AttemptStarted { attempt, .. } => {
            (DIM, "started", format!("{} (attempt {attempt})", task.info.name))
        }
        TaskEvent::AttemptFinished { failure: Some(failure), .. }
        | TaskEvent::Failed { failure, .. } => (RED, "failed", failure.to_string()),
        TaskEvent::SteeringApplied { steering_id, instruction } => {
            (DIM, "steered", format!("{steering_id}: {instruction}"))
        }
        TaskEvent::ApprovalRequested(hold) => (
            YELLOW,
            "waiting",
            format!("for `forge approve {}`: {}", task.info.id, hold.reasons.first()?),
        ),
        TaskEvent::Approved(approval) => (GREEN, "approved", format!("by {}", approval.by)),
        TaskEvent::Rejected { by, why } => (YELLOW, "rejected", format!("by {by}: {why}")),
        TaskEvent::AttemptAbandoned { reason, .. } => (YELLOW, "cut off", reason.clone()),
        TaskEvent::Landed { commit } => {
            let strength = task.evidence()?.strength();
            (
                if strength == Strength::Verified { GREEN } else { YELLOW },
                "landed",
                format!("{}, {strength}", commit.short()),
            )
        }
        TaskEvent::Unchanged { .. } if task.fixed_by_person => {
            (GREEN, "resolved", "its checks pass on your commits".to_owned())
        }
        TaskEvent::Unchanged { .. } => {
            (YELLOW, "unchanged", "it adds nothing, and its checks pass".to_owned())
        }
        TaskEvent::VerifyObsolete { command, by } => (
            YELLOW,
            "obsolete",
            format!("{by}, which depends on it, outdates its verify `{command}`"),
        ),
        TaskEvent::Repair { repair_outcome: RepairOutcome::Retrying, reason, .. } => {
            (YELLOW, "retry", reason.clone())
        }
        TaskEvent::Repair { repair_outcome: RepairOutcome::SplitRefused, reason, .. } => {
            (YELLOW, "not split", reason.clone())
        }
        TaskEvent::Repair {
            repair_outcome: RepairOutcome::Decomposed,
            decomposed_into,
            reason,
            ..
        } => (YELLOW, "split", format!("into {}: {reason}", list(decomposed_into))),
        TaskEvent::Pruned(deferral) => (YELLOW, "pruned", deferral.reason.clone()),
        TaskEvent::Escalated(escalation) => (RED, "escalated", escalation.trigger.clone()),
        _ => return None,
    })
}

fn advice_line(advice: &Advice) -> Option<Line> {
    Some(match advice {
        Advice::Reviewed { findings, .. } => match findings.iter().min_by_key(|it| it.severity) {
            Some(gravest) => {
                (YELLOW, "reviewed", format!("{}: {gravest}", count(findings.len(), "finding")))
            }
            None => (GREEN, "reviewed", "no finding".to_owned()),
        },
        Advice::Sorted { verdicts } => {
            (DIM, "sorted", list(verdicts.iter().map(|it| format!("{} {}", it.finding, it.fate))))
        }
        Advice::Malformed { errors } => (YELLOW, "malformed", errors.clone()),
        Advice::CutOff { reason } => (YELLOW, "cut off", reason.clone()),
        _ => return None,
    })
}
