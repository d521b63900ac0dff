//! One attempt: a fresh agent in a clean worktree, and the tree that it leaves.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use forge_agent::{Exit, Report, Role, TroubleKind};
use forge_core::text::{abridge, headline, printable};
use forge_core::{Diagnostic, Failure, FailureKind, Format, Plan, Usage};
use forge_git::ChangeKind;
use forge_journal::{Candidate, Event, TaskEvent};

use super::capture::{SCRATCH_DIR, capture_attempt};
use super::delivery;
use super::desk::Desk;
use crate::bench::{Bench, Occupant, clear, write_inside};
use crate::order::{Answer, AttemptOrder};
use crate::site::Site;
use crate::{Result, prompt};

const WORDS_LIMIT: usize = 8 << 10;

/// Runs an attempt from a commit, and gives back a tree and a result.
pub(crate) trait Attempts: Sync {
    fn attempt(&self, order: &AttemptOrder) -> Result<Attempted>;
}

/// The pinned tree of an attempt, and how its agent ended.
pub(crate) struct Attempted {
    pub candidate: Candidate,
    pub words: String,
    pub usage: Usage,
    pub ending: Ending,
}

pub(crate) enum Ending {
    /// The tree is to be checked.
    Finished,
    Failed(Failure),
    Interrupted,
    /// The model's service refused, through no fault of the task.
    Outage(Diagnostic),
}

/// Attempts in worktrees on this machine.
pub(crate) struct LocalAttempts<'a>(pub &'a Site);

impl Attempts for LocalAttempts<'_> {
    fn attempt(&self, order: &AttemptOrder) -> Result<Attempted> {
        let (site, plan) = (self.0, &order.plan);
        let mut desk =
            Desk::prepare(site, &order.base, site.store.attempt_logs(&plan.id, order.number))?;
        let worktree = desk.bench.path().to_owned();
        summary_paths(plan).iter().try_for_each(|path| clear(&worktree, path))?;
        let there_before: HashSet<PathBuf> =
            desk.bench.changes(|_| false)?.into_iter().map(|change| change.path).collect();

        let mut summaries = Vec::new();
        for dependency in &order.dependencies {
            summaries.push((dependency, delivery::summary_for_prompt(site, dependency)?));
        }
        let patch = failed_patch(site, order, &desk.bench)?;
        let prompt = prompt::implement(site, order, &worktree, &summaries, patch.as_deref())?;
        desk.bench.occupy(Occupant {
            task: plan.id.clone(),
            attempt: order.number,
            base: order.base.clone(),
        })?;
        let report = desk.ask(&plan.id, order.number, Role::Implement, &prompt)?;

        let captured = capture_attempt(site, &mut desk.bench, plan, &order.base, order.number)?;
        let ignored = captured.changes.iter().filter(|change| change.kind == ChangeKind::Ignored);
        let ignored =
            ignored.map(|change| &change.path).filter(|path| !there_before.contains(*path));
        let ignored = ignored.take(10).map(|path| path.to_string_lossy().into_owned()).collect();
        let candidate = Candidate { ignored, ..captured.candidate };

        let ending = match desk.outage(&report) {
            _ if report.exit == Exit::Cancelled => Ending::Interrupted,
            Some(outage) => Ending::Outage(outage),
            None => agent_failure(&report, plan, captured.is_empty)
                .or(captured.failure)
                .map_or(Ending::Finished, Ending::Failed),
        };
        Ok(Attempted {
            candidate,
            words: words(&report, plan, &worktree),
            usage: report.usage,
            ending,
        })
    }
}

impl Attempted {
    pub(super) fn into_answer(self, order: &AttemptOrder) -> Answer {
        let (Self { candidate, words, usage, ending }, attempt) = (self, order.number);
        let abandoned = |reason: &str| TaskEvent::AttemptAbandoned {
            attempt,
            reason: reason.to_owned(),
            usage,
            candidate: Some(candidate.clone()),
        };
        let finished = |failure| TaskEvent::AttemptFinished {
            attempt,
            words,
            usage,
            candidate: candidate.clone(),
            failure,
        };
        let (event, errors) = match ending {
            Ending::Finished => (finished(None), Vec::new()),
            Ending::Failed(failure) => (finished(Some(failure)), Vec::new()),
            Ending::Interrupted => (abandoned("the run was interrupted"), Vec::new()),
            Ending::Outage(outage) => (abandoned(&outage.message), vec![outage]),
        };
        Answer { events: vec![Event::Task(order.plan.id.clone(), event)], errors }
    }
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
    let said = printable(&trouble.message);
    let output = abridge(&format!("{said}\n{}", printable(&report.text)), WORDS_LIMIT);
    Some(Failure::new(kind, headline(&said, 200)).with_output(output.trim()))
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
