//! Splits a task: the agent proposes, Forge validates, and a fixed rule is the fallback.

use forge_agent::{Report, Role};
use forge_core::{Failure, PathError, Plan, Repair};
use forge_journal::{Event, RepairOutcome, SplitPlan, Stage, Task, TaskEvent};
use forge_repair::split::{self, Part, Proposal};

use super::Tether;
use super::desk::{self, Desk};
use crate::answers::planning::{Half, Halves};
use crate::order::{Answer, SplitOrder};
use crate::site::Site;
use crate::{Result, Seat, answers, prompt};

/// What a split is for.
struct Occasion<'a> {
    plan: &'a Plan,
    attempt: u32,
    failure: Option<&'a Failure>,
    reason: &'a str,
    /// Whether an answer has been malformed before.
    is_last_try: bool,
}

pub(super) fn split(site: &Site, order: &SplitOrder, tether: Tether) -> Result<Answer> {
    let (plan, attempt) = (&order.plan, order.attempt);
    let logs = site.store.split_logs(&plan.id, order.number);
    let desk = Desk::prepare(site, Seat::Split, &order.base, logs, &order.terms, tether)?;
    let prompt = prompt::split(site, order, desk.bench.path(), is_checked_anyway(site));
    let report = desk.ask(Some(&plan.id), attempt.max(1), Role::Split, &prompt)?;
    let occasion = Occasion {
        plan,
        attempt,
        failure: order.failure.as_ref(),
        reason: &order.decision.reason,
        is_last_try: order.fault.is_some(),
    };
    let events = conclude(site, &occasion, &report).into_iter();
    let events: Vec<_> = events.map(|event| Event::Task(plan.id.clone(), event)).collect();
    Ok(Answer { outage: desk::outage(&report), ..events.into() })
}

/// What came of a split that its run did not live to record. The agent must be dead.
pub(crate) fn recover_split(
    site: &Site,
    task: &Task,
    plan: Option<&Plan>,
) -> Result<Vec<TaskEvent>> {
    let Some(reason) = &task.splitting else { return Ok(Vec::new()) };
    let report =
        desk::recover(site, Seat::Split, &site.store.split_logs(&task.info.id, task.splits_asked))?;
    let is_wanted = matches!(task.stage, Stage::Pending | Stage::Failed);
    Ok(match plan.filter(|plan| is_wanted && plan.fingerprint() == task.info.fingerprint) {
        Some(plan) => {
            let (attempt, failure) = (task.attempt_number(), task.failure.as_ref());
            conclude(
                site,
                &Occasion {
                    plan,
                    attempt,
                    failure,
                    reason,
                    is_last_try: task.split_fault.is_some(),
                },
                &report,
            )
        }
        None => unused(&report, "the task has changed since"),
    })
}

fn is_checked_anyway(site: &Site) -> bool {
    site.options.check_that_counts().is_some() || site.options.allow_unverified
}

fn unused(report: &Report, why: &str) -> Vec<TaskEvent> {
    vec![TaskEvent::SplitProposed {
        usage: report.usage,
        rejected: Some(why.to_owned()),
        malformed: false,
    }]
}

fn conclude(site: &Site, occasion: &Occasion, report: &Report) -> Vec<TaskEvent> {
    let (&Occasion { plan, attempt, failure, reason, is_last_try }, checked_anyway) =
        (occasion, is_checked_anyway(site));
    if let Some(why) = desk::interruption(report) {
        return unused(report, &why);
    }
    let proposal = answers::read(report, &site.redactor).and_then(proposal);
    if let Some(errors) = proposal.as_ref().err().filter(|_| !is_last_try) {
        return vec![TaskEvent::SplitProposed {
            usage: report.usage,
            rejected: Some(errors.clone()),
            malformed: true,
        }];
    }
    let proposed = proposal.and_then(|proposal| {
        split::from_proposal(plan, &proposal, checked_anyway).map_err(|error| error.to_string())
    });
    let ended = TaskEvent::SplitProposed {
        usage: report.usage,
        rejected: proposed.as_ref().err().cloned(),
        malformed: false,
    };
    let halves = proposed.or_else(|_| split::deterministic(plan, checked_anyway));

    let decomposed_into: Vec<_> = halves.iter().flatten().map(|half| half.id.clone()).collect();
    let mut events = vec![TaskEvent::Repair {
        repair_type: Repair::Decompose,
        attempt_number: attempt,
        original_error: failure.map_or_else(|| reason.to_owned(), Failure::in_full),
        repair_outcome: if halves.is_ok() {
            RepairOutcome::Decomposed
        } else {
            RepairOutcome::SplitRefused
        },
        decomposed_into: decomposed_into.clone(),
        reason: halves
            .as_ref()
            .map_or_else(|invalid| format!("{reason}, but {invalid}"), |_| reason.to_owned()),
    }];
    if let Ok(halves) = halves {
        let plans = halves.map(|half| SplitPlan { path: half.path, text: half.text }).into();
        events.push(TaskEvent::Decomposed { decomposed_into, plans });
    }
    // Until this is on disk, the next run reads the answer again and does not ask a new agent.
    events.push(ended);
    events
}

fn proposal(Halves { first, second }: Halves) -> Result<Proposal, String> {
    let part = |Half { name, action, files, verify }| {
        let files =
            files.iter().map(|file: &String| file.parse()).collect::<Result<_, PathError>>();
        files.map(|files| Part::new(name, action, files, verify)).map_err(|error| error.to_string())
    };
    Ok(Proposal::new(part(first)?, part(second)?))
}
