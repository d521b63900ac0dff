//! A worktree laid out for an agent, and the asking of that agent.

use std::path::{Path, PathBuf};

use forge_agent::{Agent, Exit, Kind, Report, Request, Role, Supervision, TroubleKind};
use forge_core::text::{headline, one_line, printable};
use forge_core::{Diagnostic, ObjectId, PLANNING_DIR, TaskId, Usage};
use forge_git::REPOSITORY_VARIABLES;
use forge_journal::views::{AUDIT_FILE, DEFERRED_FILE, HANDOFF_FILE};
use walkdir::{DirEntry, WalkDir};

use super::Tether;
use super::capture::SCRATCH_DIR;
use crate::bench::{Bench, Log, Slot, clear};
use crate::error::verdict;
use crate::order::{Outage, Terms};
use crate::site::Site;
use crate::{Error, Result, Seat};

/// The planning files that may quote the author of a change have one of these in their names.
const QUOTING: [&str; 6] =
    ["SUMMARY", "ESCALATION-", "AUTONOMOUS-REPORT-", DEFERRED_FILE, HANDOFF_FILE, AUDIT_FILE];

pub(crate) struct Desk<'a> {
    site: &'a Site,
    agent: &'a Agent,
    base: &'a ObjectId,
    logs: PathBuf,
    terms: &'a Terms,
    tether: Tether<'a>,
    /// What earlier agents at this desk have spent.
    spent: Usage,
    /// The branches and tags that there were before the first.
    pub refs: Vec<(String, ObjectId)>,
    pub bench: Bench<'a>,
}

impl<'a> Desk<'a> {
    /// An agent's worktree at `base`, with the uncommitted planning files in it for reading.
    pub(crate) fn prepare(
        site: &'a Site,
        seat: Seat,
        base: &'a ObjectId,
        logs: PathBuf,
        terms: &'a Terms,
        tether: Tether<'a>,
    ) -> Result<Self> {
        // Under an earlier journal, another agent may have had this number.
        let _ = std::fs::remove_dir_all(&logs);
        let agent = site.options.agent_for(seat);
        let agent =
            agent.ok_or_else(|| Diagnostic::error("no agent is set").hint("run `forge init`"))?;
        let mut bench =
            Bench::open(site, if seat.judges() { &Slot::Judge } else { &Slot::Agent }, base)?;
        clear(bench.path(), Path::new(SCRATCH_DIR))?;
        let log = Log(logs.join("setup.log"));
        // This commit was set up when it was checked, so the task is not to blame.
        verdict(bench.furnish(base, base, &log))?.map_err(|failure| {
            Diagnostic::error(format!("a worktree could not be set up: {}", failure.message))
                .hint(format!("see {}, put that right and run again", log.0.display()))
        })?;
        bench.copy_in(&site.uncommitted_planning)?;
        if matches!(seat, Seat::Review | Seat::Triage) {
            hide_authors_words(bench.path())?;
        }
        let refs = site.repo.branches_and_tags()?;
        Ok(Self { site, agent, base, logs, terms, tether, spent: Usage::default(), refs, bench })
    }

    /// Lays out `tree` as a change that is not committed.
    pub(crate) fn lay_out(&mut self, tree: &ObjectId) -> Result<()> {
        // It may be just this that the agent is to put right.
        let _ = verdict(self.bench.furnish(self.base, tree, &Log(self.logs.join("setup.log"))))?;
        self.bench.copy_in(&self.site.uncommitted_planning)
    }

    /// Readies the desk, as it was left, for one more agent.
    pub(crate) fn pass_on(&mut self, logs: PathBuf, spent: Usage) {
        (self.logs, self.spent) = (logs, spent);
    }

    /// Runs the agent, then undoes whatever it did with git here. Its files stay.
    pub(crate) fn ask(
        &self,
        task: Option<&TaskId>,
        attempt: u32,
        role: Role,
        prompt: &str,
    ) -> Result<Report> {
        let repo = &self.site.repo;
        let mut request = Request::new(prompt, self.bench.path(), &self.logs);
        (request.task, request.attempt) = (task, attempt);
        (request.role, request.unset) = (role, REPOSITORY_VARIABLES);
        request.set.extend(self.site.editables.variable(self.bench.path()));
        (request.silence, request.allowance) = (
            self.site.options.silence_timeout,
            self.terms.allowance.map(|most| most - self.spent.cost_usd.unwrap_or(0.0)),
        );
        if request.allowance.is_some_and(|left| left <= 0.0) {
            return Err(Error::Interrupted);
        }
        let sandbox =
            self.bench.sandbox()?.map(|sandbox| self.site.for_agent(self.agent.kind, sandbox));
        let Tether { cancel, on_usage, .. } = self.tether;
        let on_usage = |mut usage: Usage| {
            usage.add(&self.spent);
            on_usage(usage);
        };
        let mut supervision =
            Supervision::new(self.site.options.task_timeout, &self.site.owner, cancel);
        supervision.sandbox = sandbox.as_ref();
        on_usage(Usage::default());
        let report =
            self.agent.run(&request, &supervision, on_usage).map_err(Error::file(&self.logs))?;
        on_usage(report.usage);
        // A branch that did not exist before and is checked out here can only be the agent's.
        let checked_out = self.bench.worktree.forget_git_state(self.base)?;
        if let Some(branch) = checked_out
            .filter(|branch| self.refs.iter().all(|(name, _)| *name != branch.reference()))
            && let Some(commit) = repo.resolve(&branch.reference())?
        {
            repo.swap(&branch, Some(&commit), None)?;
        }
        Ok(report)
    }
}

fn hide_authors_words(worktree: &Path) -> Result<()> {
    let found = WalkDir::new(worktree.join(PLANNING_DIR)).follow_root_links(false);
    let quotes = |file: &DirEntry| {
        let name = file.file_name().to_string_lossy();
        !file.file_type().is_dir() && QUOTING.iter().any(|part| name.contains(part))
    };
    let mut files = found.into_iter().flatten().filter(quotes);
    files.try_for_each(|it| std::fs::remove_file(it.path()).map_err(Error::file(it.path())))
}

/// What the agent of a killed run had come to.
pub(crate) fn recover(site: &Site, seat: Seat, logs: &Path) -> Result<Report> {
    let unset = || Agent::new(Kind::Command, Vec::new());
    site.options
        .agent_for(seat)
        .cloned()
        .unwrap_or_else(unset)
        .recover(logs)
        .map_err(Error::file(logs))
}

/// Trouble that no task caused and no retry would cure.
pub(crate) fn outage(report: &Report) -> Option<Outage> {
    let trouble = report.trouble.as_ref()?;
    let said = one_line(&printable(&trouble.message));
    let said = said.strip_prefix("the agent ").map_or(said.clone(), |rest| format!("it {rest}"));
    let reason = format!("the agent {}: {}", trouble.kind, headline(&said, 300));
    let remedy = match trouble.kind {
        TroubleKind::Unavailable => return Some(Outage::Passing { reason, reset: trouble.reset }),
        TroubleKind::Unauthorized => "sign the agent in or give it a valid key",
        TroubleKind::UnknownModel => "correct `model` in forge.toml or in the agent's own settings",
        TroubleKind::NoCredit => "add credit",
        _ => return None,
    };
    let hint = format!("{remedy}, then run again; no retry was used");
    Some(Outage::Lasting(Diagnostic::error(reason).hint(hint)))
}

/// Why an agent's work must be done again through no fault of its own, if it must.
pub(crate) fn interruption(report: &Report) -> Option<String> {
    let cut_off = (report.exit == Exit::Cancelled).then(|| "the agent was cut off".to_owned());
    outage(report).map(|outage| outage.reason().to_owned()).or(cut_off)
}
