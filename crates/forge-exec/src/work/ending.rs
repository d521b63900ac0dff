//! How an attempt ended: worked out as its agent exits or after a kill, and noted on disk.

use std::path::{Path, PathBuf};

use forge_agent::{Exit, Report, TroubleKind};
use forge_core::doubt::{Decided, Doubt};
use forge_core::text::{abridge, headline, printable};
use forge_core::{Failure, FailureKind, Format, Plan, TaskId};
use forge_git::{ChangeKind, Worktree};
use forge_journal::views::write_atomically;
use forge_journal::{Event, LogFile, Taken, TaskEvent};
use serde::{Deserialize, Serialize};

use super::account::Account;
use super::capture::{Captured, capture_attempt};
use super::takeaways::Takeaways;
use super::{desk, quarantine};
use crate::bench::{self, Bench, Occupant};
use crate::order::{Answer, Outage};
use crate::site::Site;
use crate::{Error, Result, Seat, disk};

/// The folder, among an attempt's logs, for those of the agent that explains its files.
pub(super) const ACCOUNT_LOGS: &str = "scope";
const WORDS_LIMIT: usize = 8 << 10;

/// How an attempt ended, with its tree pinned.
#[derive(Serialize, Deserialize)]
pub(crate) struct Attempted {
    schema_version: u32,
    /// That it finished, or that it was abandoned.
    pub event: TaskEvent,
    /// Its worktree, if that holds a secret and is kept for the user.
    kept: Option<Taken>,
    /// Whether a second agent is to explain its files, whose cost is not in `event` yet.
    pub owes_account: bool,
    #[serde(default)]
    seat: Seat,
    #[serde(skip)]
    pub outage: Option<Outage>,
}

impl Attempted {
    pub(super) fn into_answer(mut self, task: &TaskId) -> Answer {
        let outage = self.outage.take();
        Answer {
            outage,
            ..self.events().map(|event| Event::Task(task.clone(), event)).collect::<Vec<_>>().into()
        }
    }

    fn events(self) -> impl Iterator<Item = TaskEvent> {
        // In this order, a record that is cut off leaves the attempt open for the next run to read again.
        self.kept.map(TaskEvent::Taken).into_iter().chain([self.event])
    }

    pub(super) fn save(&self, site: &Site, task: &TaskId, attempt: u32) -> Result<()> {
        let file = site.store.attempt_log(task, attempt, LogFile::Ending);
        let json = serde_json::to_string(self).map_err(|error| Error::file(&file)(error.into()))?;
        Ok(write_atomically(&file, &json)?)
    }
}

/// How an attempt ended that its run did not live to record, if any trace of it is left.
///
/// The agent must be dead, and this must come before any agent's worktree is reused.
pub(crate) fn recover_attempt(site: &Site, plan: &Plan, number: u32) -> Result<Vec<TaskEvent>> {
    let saved = std::fs::read(site.store.attempt_log(&plan.id, number, LogFile::Ending));
    let logs = site.store.attempt_logs(&plan.id, number);
    if let Ok(Ok(mut attempted @ Attempted { schema_version: 1, .. })) =
        saved.map(|json| serde_json::from_slice(&json))
    {
        if let (TaskEvent::AttemptFinished { usage, .. }, true) =
            (&mut attempted.event, attempted.owes_account)
        {
            usage.add(&desk::recover(site, attempted.seat, &logs.join(ACCOUNT_LOGS))?.usage);
        }
        return Ok(attempted.events().collect());
    }
    let worktrees = Worktree::all(&site.repo).into_iter().filter(Worktree::is_whole);
    let mut occupied =
        worktrees.filter_map(|worktree| Some((bench::occupant(&worktree)?, worktree)));
    let found =
        occupied.find(|(occupant, _)| (&occupant.task, occupant.attempt) == (&plan.id, number));
    let Some((occupant, worktree)) = found else { return Ok(Vec::new()) };
    let report = desk::recover(site, occupant.seat, &logs)?;
    worktree.forget_git_state(&occupant.base)?;
    let mut bench = Bench::reopen(site, worktree.path())?;
    bench.forget_setup()?;
    let captured = capture_attempt(site, &mut bench, plan, &occupant.base, number)?;
    Ok(conclude(site, &mut bench, plan, &occupant, &report, captured, |_| false)?
        .events()
        .collect())
}

/// Notes the ending on disk before the worktree can pass to another agent.
pub(super) fn conclude(
    site: &Site,
    bench: &mut Bench,
    plan: &Plan,
    occupant: &Occupant,
    report: &Report,
    captured: Captured,
    is_new: impl Fn(&Path) -> bool,
) -> Result<Attempted> {
    let (attempt, usage) = (occupant.attempt, report.usage);
    let full = report.trouble.as_ref().and_then(|trouble| disk::fullness(site, &trouble.message));
    let outage = full.map(Outage::Lasting).or_else(|| desk::outage(report));
    let kept = captured
        .leak
        .map(|(tree, _)| quarantine::set_apart(site, bench, occupant, tree))
        .transpose()?;
    let (is_empty, mut owes_account) = (captured.changed.is_empty(), false);
    // A secret stops the run however the attempt ended.
    let event = if kept.is_none() && (outage.is_some() || report.exit == Exit::Cancelled) {
        let reason = outage.as_ref().map_or("the run was stopped", Outage::reason).to_owned();
        let candidate = (!is_empty).then_some(captured.candidate);
        TaskEvent::AttemptAbandoned { attempt, reason, usage, candidate }
    } else {
        let ignored = captured.changes.iter().filter(|change| change.kind == ChangeKind::Ignored);
        let ignored = ignored.map(|change| &change.path).filter(|path| is_new(path));
        let ignored = ignored.take(10).map(|path| path.to_string_lossy().into_owned()).collect();
        let takeaways =
            Takeaways::of(report, &site.store.attempt_logs(&plan.id, attempt), &site.redactor);
        let refused = takeaways.refusal.map(|why| Failure::new(FailureKind::Agent, why));
        let failure = agent_failure(report, plan, is_empty).filter(|_| kept.is_none());
        let failure = failure.or(captured.failure).or(refused);
        let account = Account::of(site, plan, &captured.changed, bench.path(), &occupant.scope);
        let decide = |doubt: &Doubt| doubt.clone().decide(&plan.id.to_string(), site.options.mode);
        let decisions: Vec<_> = takeaways.doubts.iter().map(decide).collect();
        owes_account = failure.is_none()
            && !account.unexplained().is_empty()
            && !decisions.iter().any(Decided::waits);
        if let Some(why) = &takeaways.fault {
            site.notices.give(format!(
                "the result file of {}, attempt {attempt}, is not JSON and was not read: {why}",
                plan.id
            ));
        }
        site.meter.iter().for_each(|it| it.attempt_ended(plan, &site.library, &takeaways.applied));
        let mut candidate = captured.candidate;
        (candidate.ignored, candidate.scope, candidate.needed) =
            (ignored, account.findings, takeaways.needed);
        TaskEvent::AttemptFinished {
            attempt,
            words: site.redactor.redact(&words(&takeaways.words, plan, bench.path())).into_owned(),
            learnings: if site.learner.is_listening() { takeaways.learnings } else { Vec::new() },
            decisions,
            usage,
            candidate,
            failure: failure.map(|failure| site.explain(failure)),
        }
    };
    let attempted =
        Attempted { schema_version: 1, event, kept, owes_account, seat: occupant.seat, outage };
    attempted.save(site, &plan.id, attempt).map(|()| attempted)
}

/// The agent's exit status is no evidence. After an error or a silence its tree is still checked,
/// provided that the task has a verify of its own: the project check alone would pass half-finished
/// work.
fn agent_failure(report: &Report, plan: &Plan, is_empty: bool) -> Option<Failure> {
    if let Exit::TimedOut(_) = report.exit {
        return Some(Failure::new(FailureKind::Timeout, format!("the agent {}", report.exit)));
    }
    let trouble = report.trouble.as_ref()?;
    let kind = match (report.exit, trouble.kind) {
        // It said itself that it did not get to the end.
        (_, TroubleKind::ContextOverflow) => FailureKind::ContextOverflow,
        _ if !is_empty && !plan.commands().is_empty() => return None,
        (Exit::Silent(_), _) => FailureKind::Timeout,
        _ => FailureKind::Agent,
    };
    let said = printable(&trouble.message);
    let output = abridge(&format!("{said}\n{}", printable(&report.text)), WORDS_LIMIT);
    Some(Failure::new(kind, headline(&said, 200)).with_output(output.trim()))
}

pub(super) fn summary_paths(plan: &Plan) -> [PathBuf; 2] {
    [Format::Forge, Format::Gsd]
        .map(|format| plan.location.file.with_file_name(format.summary_name(&plan.id)))
}

/// The agent's final words, and the summary that it wrote.
fn words(said: &str, plan: &Plan, worktree: &Path) -> String {
    let written = summary_paths(plan).map(|path| worktree.join(path));
    let written = written
        .iter()
        .filter(|path| path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()));
    let written =
        written.filter_map(|path| forge_agent::read_output(path, 2 * WORDS_LIMIT as u64).ok());
    let parts: Vec<String> =
        std::iter::once(abridge(&printable(said), WORDS_LIMIT)).chain(written).collect();
    parts.join("\n\n").trim().to_owned()
}
