//! One attempt: a fresh agent in a clean worktree, and the tree that it leaves.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use forge_agent::{Exit, Report, Request, Role, TroubleKind};
use forge_core::text::{abridge, headline, printable};
use forge_core::{Diagnostic, Failure, FailureKind, Format, ObjectId, Plan};
use forge_git::{ChangeKind, REPOSITORY_VARIABLES};
use forge_journal::{Event, LogFile, TaskEvent};

use super::capture::{SCRATCH_DIR, capture};
use super::delivery;
use crate::bench::{Bench, Log, Slot, clear, write_inside};
use crate::error::verdict;
use crate::order::{Answer, AttemptOrder};
use crate::site::Site;
use crate::{Error, Result, prompt};

const WORDS_LIMIT: usize = 8 << 10;

/// Runs an attempt from a commit, and gives back a pinned tree and the agent's result.
pub(crate) trait Attempts: Sync {
    fn attempt(&self, order: &AttemptOrder) -> Result<Answer>;
}

/// Attempts in worktrees on this machine.
pub(crate) struct LocalAttempts<'a>(pub &'a Site);

impl Attempts for LocalAttempts<'_> {
    fn attempt(&self, order: &AttemptOrder) -> Result<Answer> {
        let (site, plan) = (self.0, &order.plan);
        let log = Log(site.store.attempt_log(&plan.id, order.number, LogFile::Setup));
        let mut bench = bench_for_agent(site, &order.base, &log)?;
        summary_paths(plan).iter().try_for_each(|path| clear(bench.path(), path))?;
        let ignored_before: HashSet<PathBuf> =
            bench.changes(|_| false)?.into_iter().map(|change| change.path).collect();

        let summaries = order
            .dependencies
            .iter()
            .map(|dependency| Ok((dependency, delivery::summary_for_prompt(site, dependency)?)));
        let summaries = summaries.collect::<Result<Vec<_>>>()?;
        let patch = failed_patch(site, order, &bench)?;
        let prompt = prompt::implement(site, order, bench.path(), &summaries, patch.as_deref())?;
        let logs = site.store.attempt_logs(&plan.id, order.number);
        let report =
            ask(site, &bench, plan, order.number, Role::Implement, &prompt, &logs, &order.base)?;

        let words = words(&report, plan, bench.path());
        let mut captured =
            capture(site, &mut bench, plan, &order.base, &format!("attempt-{}", order.number))?;
        let ignored = captured.changes.iter().filter(|change| {
            change.kind == ChangeKind::Ignored && !ignored_before.contains(&change.path)
        });
        captured.candidate.ignored =
            ignored.take(10).map(|change| change.path.to_string_lossy().into_owned()).collect();
        let diff = site.store.attempt_log(&plan.id, order.number, LogFile::Diff);
        std::fs::write(&diff, site.repo.patch(&order.base, &captured.candidate.commit)?)
            .map_err(Error::file(&diff))?;

        let (attempt, usage, candidate) = (order.number, report.usage, captured.candidate);
        let outage = outage(site, &report);
        let event = if report.exit == Exit::Cancelled || outage.is_some() {
            let reason = outage
                .as_ref()
                .map_or("the run was interrupted", |error| &error.message)
                .to_owned();
            TaskEvent::AttemptAbandoned { attempt, reason, usage, candidate: Some(candidate) }
        } else {
            let failure = agent_failure(&report, plan, captured.is_empty).or(captured.failure);
            TaskEvent::AttemptFinished { attempt, words, usage, candidate, failure }
        };
        Ok(Answer {
            events: vec![Event::Task(plan.id.clone(), event)],
            errors: outage.into_iter().collect(),
        })
    }
}

/// An agent's worktree at `base`, with the uncommitted planning files in it for reading.
pub(super) fn bench_for_agent<'a>(site: &'a Site, base: &ObjectId, log: &Log) -> Result<Bench<'a>> {
    let mut bench = Bench::open(site, &Slot::Agent, base)?;
    clear(bench.path(), Path::new(SCRATCH_DIR))?;
    // This commit was set up when it was checked, so the task is not to blame.
    verdict(bench.furnish(base, base, log))?.map_err(|failure| {
        Diagnostic::error(format!("a worktree could not be set up: {}", failure.message))
            .hint(format!("see {}, put that right and run again", log.0.display()))
    })?;
    bench.copy_in(&site.uncommitted_planning)?;
    Ok(bench)
}

/// Runs the agent, then undoes whatever it did with git. Its files stay.
#[allow(clippy::too_many_arguments, reason = "these are the fields of the agent's request")]
pub(super) fn ask(
    site: &Site,
    bench: &Bench,
    plan: &Plan,
    attempt: u32,
    role: Role,
    prompt: &str,
    logs: &Path,
    base: &ObjectId,
) -> Result<Report> {
    let agent = site
        .options
        .agent
        .as_ref()
        .ok_or_else(|| Diagnostic::error("no agent is set").hint("run `forge init`"))?;
    let branches = site.repo.branches()?;
    let (worktree, timeout) = (bench.path(), site.options.task_timeout);
    let request = Request {
        task: &plan.id,
        attempt,
        role,
        prompt,
        worktree,
        logs,
        timeout,
        unset: REPOSITORY_VARIABLES,
    };
    let report = agent.run(&request, &site.cancel).map_err(Error::file(agent.program()))?;
    // A branch that did not exist before and is checked out here can only be the agent's.
    if let Some(branch) =
        bench.worktree.forget_git_state(base)?.filter(|branch| !branches.contains(branch))
        && let Some(commit) = site.repo.resolve(&branch.reference())?
    {
        site.repo.swap(&branch, Some(&commit), None)?;
    }
    Ok(report)
}

/// Trouble that no task caused and no retry would cure.
pub(super) fn outage(site: &Site, report: &Report) -> Option<Diagnostic> {
    let trouble = report.trouble.as_ref().filter(|_| matches!(report.exit, Exit::Code(_)))?;
    let hint = match trouble.kind {
        TroubleKind::Unavailable => "run again when the limit has passed; no retry was used",
        TroubleKind::Unauthorized => {
            "sign the agent in or give it a valid key, then run again; no retry was used"
        }
        TroubleKind::NoCredit => "add credit, then run again; no retry was used",
        _ => return None,
    };
    let agent = site.options.agent.as_ref().map(|agent| agent.kind)?;
    Some(
        Diagnostic::error(format!(
            "the agent ({agent}) {}: {}",
            trouble.kind,
            headline(&printable(&trouble.message), 300)
        ))
        .hint(hint),
    )
}

/// The agent's exit status is no evidence. After an error its tree is still checked, provided that
/// the task has a verify of its own: the project check alone would pass half-finished work.
fn agent_failure(report: &Report, plan: &Plan, is_empty: bool) -> Option<Failure> {
    if let Exit::TimedOut(_) = report.exit {
        return Some(Failure::new(FailureKind::Timeout, format!("the agent {}", report.exit)));
    }
    let trouble = report.trouble.as_ref().filter(|_| is_empty || plan.commands().is_empty())?;
    let kind = if trouble.kind == TroubleKind::ContextOverflow {
        FailureKind::ContextOverflow
    } else {
        FailureKind::Agent
    };
    let message = if report.exit.is_success() {
        format!("the agent {}", trouble.kind)
    } else {
        format!("the agent {}", report.exit)
    };
    Some(Failure::new(kind, message).with_output(
        abridge(&printable(&format!("{}\n{}", trouble.message, report.text)), WORDS_LIMIT).trim(),
    ))
}

/// Puts the last attempt's diff where every agent CLI may read it.
fn failed_patch(site: &Site, order: &AttemptOrder, bench: &Bench) -> Result<Option<PathBuf>> {
    let Some(failed) = &order.failed_tree else { return Ok(None) };
    let patch = site.repo.patch(&failed.base, &failed.commit)?;
    let path = Path::new(SCRATCH_DIR).join("failed-attempt.patch");
    if !patch.is_empty() {
        write_inside(bench.path(), &path, &patch)?;
    }
    Ok((!patch.is_empty()).then(|| bench.path().join(path)))
}

fn summary_paths(plan: &Plan) -> [PathBuf; 2] {
    [Format::Forge, Format::Gsd]
        .map(|format| plan.location.file.with_file_name(format.summary_name(&plan.id)))
}

/// The agent's final words, and the summary that it wrote.
fn words(report: &Report, plan: &Plan, worktree: &Path) -> String {
    let written = summary_paths(plan).map(|path| worktree.join(path));
    let written = written
        .iter()
        .filter(|path| path.symlink_metadata().is_ok_and(|metadata| metadata.is_file()));
    let written =
        written.filter_map(|path| forge_agent::read_output(path, 2 * WORDS_LIMIT as u64).ok());
    let parts: Vec<String> =
        std::iter::once(abridge(&printable(&report.text), WORDS_LIMIT)).chain(written).collect();
    parts.join("\n\n").trim().to_owned()
}
