//! Each event that a person would want to see, in words.

use forge_core::Strength;
use forge_core::text::{count, headline, list, printable};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::Serialize;

use self::Tone::{Bad, Good, Notable, Plain};
use crate::{
    Advice, Event, PhaseState, Reopening, RepairOutcome, RunEvent, Stage, Sync, Task, TaskEvent,
};

/// An event as the terminal and the browser tell it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Caption {
    /// How to take it.
    pub tone: Tone,
    /// What happened, in a word or two.
    pub word: &'static str,
    /// The rest, on one short line.
    pub text: String,
}

/// How to take an event.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Tone {
    /// It is routine.
    Plain,
    /// Something was achieved.
    Good,
    /// It is worth a look.
    Notable,
    /// Something failed.
    Bad,
}

type Line = (Tone, &'static str, String);

impl Caption {
    /// The caption of `event`, which has led to `state`. Bookkeeping has none.
    pub fn of(event: &Event, state: &PhaseState) -> Option<Self> {
        let (tone, word, text) = match event {
            Event::Run(event) => run_line(event)?,
            Event::Task(id, event) => task_line(event, state.tasks.get(id)?)?,
        };
        Some(Self { tone, word, text: headline(&printable(&text), 240) })
    }
}

/// A moment on the local clock, with its date if that is not today's.
pub fn clock(moment: Timestamp) -> String {
    let local = |moment: Timestamp| moment.to_zoned_datetime(TimeZone::system());
    let is_today = local(moment).date() == local(Timestamp::now()).date();
    local(moment).strftime(if is_today { "%H:%M:%S %Z" } else { "%F %H:%M %Z" }).to_string()
}

fn run_line(event: &RunEvent) -> Option<Line> {
    Some(match event {
        RunEvent::BranchSynced { how: Sync::Merged, branch, .. } => {
            (Plain, "merged", format!("your new commits into {branch}"))
        }
        RunEvent::BranchRewound { requeued, reason, .. } => {
            (Notable, "rewound", format!("{} taken off the run branch: {reason}", list(requeued)))
        }
        RunEvent::WaveGatesPassed { commit, fresh, commands: 1.., .. } => (
            Good,
            "gates",
            format!(
                "passed on {}{}",
                commit.short(),
                if *fresh { " in a fresh worktree" } else { "" }
            ),
        ),
        RunEvent::WaveGatesFailed { failure, .. } => (Bad, "gates", failure.to_string()),
        RunEvent::Delivered { commit, .. } => {
            (Good, "delivered", format!("your branch is at {}", commit.short()))
        }
        RunEvent::DeliveryRefused { reason } => (Bad, "not sent", reason.clone()),
        RunEvent::Escalated(escalation) => (Bad, "needs you", escalation.trigger.clone()),
        RunEvent::RateLimited { until, reason } => {
            (Notable, "waiting", format!("until {}: {reason}", clock(*until)))
        }
        RunEvent::SteeringReceived(guidance) => (
            Notable,
            "steering",
            format!("{} {}: {}", guidance.id, guidance.reach(), guidance.instruction),
        ),
        RunEvent::SteeringCancelled { steering_id } => {
            (Notable, "steering", format!("{steering_id} is cancelled"))
        }
        RunEvent::Notice { message } => (Notable, "notice", message.clone()),
        _ => return None,
    })
}

fn task_line(event: &TaskEvent, task: &Task) -> Option<Line> {
    Some(match event {
        TaskEvent::Reopened { why: Reopening::PlanChanged } => {
            (Notable, "reopened", "its plan has changed".to_owned())
        }
        TaskEvent::Reopened { why: Reopening::NewTry } => {
            (Notable, "reopened", "it was escalated, and gets a new try".to_owned())
        }
        TaskEvent::Reopened { why: Reopening::WorkMissing } => {
            (Notable, "reopened", "this branch does not have its work".to_owned())
        }
        TaskEvent::AttemptStarted { .. } if task.review.is_reworking => return None,
        TaskEvent::AttemptFinished { decisions, .. } if task.stage == Stage::Asking => {
            (Notable, "asking", decisions.iter().find(|it| it.waits())?.advice())
        }
        TaskEvent::AttemptFinished { decisions, failure: None, .. } if !decisions.is_empty() => (
            Plain,
            "assumed",
            decisions.iter().map(ToString::to_string).collect::<Vec<_>>().join("; "),
        ),
        TaskEvent::Answered(reply) => {
            (Good, "answered", format!("{}, by {}", reply.decision_id, reply.by))
        }
        TaskEvent::ReviewRequested(subject) => (Plain, "review", format!("since {}", subject.why)),
        TaskEvent::ConsultationEnded { advice, .. } => return advice_line(advice),
        TaskEvent::TestsTried { red, verdicts } => {
            let red = red.iter().map(|id| format!("{id} has a red test"));
            (
                Plain,
                "tested",
                list(
                    red.chain(
                        verdicts.iter().map(|it| format!("{} is not reproduced", it.finding)),
                    ),
                ),
            )
        }
        TaskEvent::ReworkOrdered { round, findings } => {
            (Notable, "rework", format!("round {round}, for {}", list(findings)))
        }
        TaskEvent::AttemptStarted { attempt: 1, .. } => (Plain, "started", task.info.name.clone()),
        TaskEvent::AttemptStarted { attempt, .. } => {
            (Plain, "started", format!("{} (attempt {attempt})", task.info.name))
        }
        TaskEvent::AttemptFinished { failure: Some(failure), .. }
        | TaskEvent::Failed { failure, .. } => (Bad, "failed", failure.to_string()),
        TaskEvent::SteeringApplied { steering_id, instruction } => {
            (Plain, "steered", format!("{steering_id}: {instruction}"))
        }
        TaskEvent::ApprovalRequested(hold) => (
            Notable,
            "waiting",
            format!("for `forge approve {}`: {}", task.info.id, hold.reasons.first()?),
        ),
        TaskEvent::Approved(approval) => (Good, "approved", format!("by {}", approval.by)),
        TaskEvent::Rejected { by, why } => (Notable, "rejected", format!("by {by}: {why}")),
        TaskEvent::AttemptAbandoned { reason, .. } => (Notable, "cut off", reason.clone()),
        TaskEvent::Landed { commit } => {
            let strength = task.evidence()?.strength();
            (
                if strength == Strength::Verified { Good } else { Notable },
                "landed",
                format!("{}, {strength}", commit.short()),
            )
        }
        TaskEvent::Unchanged { .. } if task.fixed_by_person => {
            (Good, "resolved", "its checks pass on your commits".to_owned())
        }
        TaskEvent::Unchanged { .. } => {
            (Notable, "unchanged", "it adds nothing, and its checks pass".to_owned())
        }
        TaskEvent::VerifyObsolete { command, by } => (
            Notable,
            "obsolete",
            format!("{by}, which depends on it, outdates its verify `{command}`"),
        ),
        TaskEvent::Repair { repair_outcome: RepairOutcome::Retrying, reason, .. } => {
            (Notable, "retry", reason.clone())
        }
        TaskEvent::Repair { repair_outcome: RepairOutcome::SplitRefused, reason, .. } => {
            (Notable, "not split", reason.clone())
        }
        TaskEvent::Repair {
            repair_outcome: RepairOutcome::Decomposed,
            decomposed_into,
            reason,
            ..
        } => (Notable, "split", format!("into {}: {reason}", list(decomposed_into))),
        TaskEvent::Pruned(deferral) => (Notable, "pruned", deferral.reason.clone()),
        TaskEvent::Escalated(escalation) => (Bad, "escalated", escalation.trigger.clone()),
        _ => return None,
    })
}

fn advice_line(advice: &Advice) -> Option<Line> {
    Some(match advice {
        Advice::Reviewed { findings, .. } => match findings.iter().min_by_key(|it| it.severity) {
            Some(gravest) => {
                (Notable, "reviewed", format!("{}: {gravest}", count(findings.len(), "finding")))
            }
            None => (Good, "reviewed", "no finding".to_owned()),
        },
        Advice::Sorted { verdicts } => {
            (Plain, "sorted", list(verdicts.iter().map(|it| format!("{} {}", it.finding, it.fate))))
        }
        Advice::Malformed { errors } => (Notable, "malformed", errors.clone()),
        Advice::CutOff { reason } => (Notable, "cut off", reason.clone()),
        _ => return None,
    })
}
