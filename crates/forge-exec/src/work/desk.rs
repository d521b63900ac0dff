//! A worktree laid out for an agent, and the asking of that agent.

use std::path::{Path, PathBuf};

use forge_agent::{Agent, Exit, Report, Request, Role, TroubleKind};
use forge_core::text::{headline, printable};
use forge_core::{Diagnostic, ObjectId, TaskId};
use forge_git::REPOSITORY_VARIABLES;

use super::capture::SCRATCH_DIR;
use crate::bench::{Bench, Log, Slot, clear};
use crate::error::verdict;
use crate::site::Site;
use crate::{Error, Result};

pub(super) struct Desk<'a> {
    site: &'a Site,
    agent: &'a Agent,
    base: &'a ObjectId,
    logs: PathBuf,
    pub bench: Bench<'a>,
}

impl<'a> Desk<'a> {
    /// An agent's worktree at `base`, with the uncommitted planning files in it for reading.
    pub(super) fn prepare(site: &'a Site, base: &'a ObjectId, logs: PathBuf) -> Result<Self> {
        let agent = site.options.agent.as_ref();
        let agent =
            agent.ok_or_else(|| Diagnostic::error("no agent is set").hint("run `forge init`"))?;
        let mut bench = Bench::open(site, &Slot::Agent, base)?;
        clear(bench.path(), Path::new(SCRATCH_DIR))?;
        let log = Log(logs.join("setup.log"));
        // This commit was set up when it was checked, so the task is not to blame.
        verdict(bench.furnish(base, base, &log))?.map_err(|failure| {
            Diagnostic::error(format!("a worktree could not be set up: {}", failure.message))
                .hint(format!("see {}, put that right and run again", log.0.display()))
        })?;
        bench.copy_in(&site.uncommitted_planning)?;
        Ok(Self { site, agent, base, logs, bench })
    }

    /// Runs the agent, then undoes whatever it did with git here. Its files stay.
    pub(super) fn ask(
        &self,
        task: &TaskId,
        attempt: u32,
        role: Role,
        prompt: &str,
    ) -> Result<Report> {
        let repo = &self.site.repo;
        let branches = repo.branches()?;
        let request = Request {
            task,
            attempt,
            role,
            prompt,
            worktree: self.bench.path(),
            logs: &self.logs,
            timeout: self.site.options.task_timeout,
            unset: REPOSITORY_VARIABLES,
            owner: &self.site.owner,
        };
        let report = self
            .agent
            .run(&request, &self.site.cancel)
            .map_err(Error::file(self.agent.program()))?;
        // A branch that did not exist before and is checked out here can only be the agent's.
        let checked_out = self.bench.worktree.forget_git_state(self.base)?;
        if let Some(branch) = checked_out.filter(|branch| !branches.contains(branch))
            && let Some(commit) = repo.resolve(&branch.reference())?
        {
            repo.swap(&branch, Some(&commit), None)?;
        }
        Ok(report)
    }

    /// Trouble that no task caused and no retry would cure.
    pub(super) fn outage(&self, report: &Report) -> Option<Diagnostic> {
        let trouble = report.trouble.as_ref().filter(|_| matches!(report.exit, Exit::Code(_)))?;
        let remedy = match trouble.kind {
            TroubleKind::Unavailable => "wait for the limit to pass",
            TroubleKind::Unauthorized => "sign the agent in or give it a valid key",
            TroubleKind::NoCredit => "add credit",
            _ => return None,
        };
        let said = headline(&printable(&trouble.message), 300);
        let fault =
            Diagnostic::error(format!("the agent ({}) {}: {said}", self.agent.kind, trouble.kind));
        Some(fault.hint(format!("{remedy}, then run again; no retry was used")))
    }
}
