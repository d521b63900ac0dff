//! Agents that work outside a run: they plan, object, suggest checks, or review a range of commits.

mod critique;
mod phases;
mod plan;
mod range;
mod suggest;

use std::path::{Path, PathBuf};

use forge_agent::{Cancel, Report, Role};
use forge_core::{Diagnostic, ObjectId, PhaseId, Usage};
use forge_journal::{Event, RunEvent};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

pub use self::plan::{Goal, Planning};
pub use self::range::{RangeReview, ReviewRequest};
use crate::answers::{TRIES, unanswered};
use crate::order::{Outage, Terms};
use crate::prompt::ask_for_answer;
use crate::recorder::Recorder;
use crate::site::{self, Site};
use crate::work::Tether;
use crate::work::desk::{self, Desk};
use crate::{Error, Options, Project, Result, Seat, answers, confinement, preflight};

/// What an agent outside a run is given, and how it is heard of.
#[non_exhaustive]
pub struct Sitting<'a> {
    /// The settings. Their agents, limits, budget and sandbox apply as in a run.
    pub options: Options,
    /// What stops the agent.
    pub cancel: Cancel,
    /// Hears each warning, and a sentence as each agent starts.
    pub tell: Box<dyn FnMut(&str) + 'a>,
}

/// It holds the run lock, since it uses the worktrees and the journal.
struct Studio<'a> {
    project: Project,
    site: Site,
    recorder: Recorder,
    /// The commit that agents get a copy of.
    commit: ObjectId,
    /// Whether what they spend is that of the site's phase.
    is_for_phase: bool,
    usage: Usage,
    asked: u32,
    tell: Box<dyn FnMut(&str) + 'a>,
}

impl Sitting<'_> {
    /// One that nothing stops and nobody hears of.
    pub fn new(options: Options) -> Self {
        Self { options, cancel: Cancel::default(), tell: Box::new(|_| ()) }
    }
}

impl<'a> Studio<'a> {
    /// `project` is locked by `recorder`. For a phase nothing is built, so no setup runs.
    fn open(
        project: Project,
        recorder: Recorder,
        phase: Option<PhaseId>,
        seat: Seat,
        sitting: Sitting<'a>,
    ) -> Result<Self> {
        let Sitting { mut options, cancel, mut tell } = sitting;
        if let Some(fault) = preflight::agent_in(seat, &options, project.root()) {
            return Err(fault.into());
        }
        let sandbox = match confinement::find(&options.sandbox) {
            Err(fault) if fault.is_error() => return Err(fault.into()),
            found => found.inspect_err(|warning| tell(&warning.to_string())).unwrap_or_default(),
        };
        site::pool(&project.repo, &options)?.discard_broken(&project.repo)?;
        let (commit, is_for_phase) = (project.head()?, phase.is_some());
        options.setup.take_if(|_| is_for_phase);
        let site = Site::new(
            &project,
            options,
            phase.unwrap_or_else(|| PhaseId::after(None)),
            sandbox,
            cancel,
        )?;
        Ok(Self {
            project,
            site,
            recorder,
            commit,
            is_for_phase,
            usage: Usage::default(),
            asked: 0,
            tell,
        })
    }

    /// Asks for an answer that fits its schema and that `accept` takes, which is told whether it is
    /// the last try.
    fn answer<T: JsonSchema + DeserializeOwned, R>(
        &mut self,
        seat: Seat,
        role: Role,
        prompt: impl Fn(&Site, &Path) -> Result<String>,
        accept: impl Fn(&Self, T, bool) -> Result<R, String>,
    ) -> Result<R> {
        let prompt = |site: &Site, worktree: &Path, fault: Option<&str>| {
            let mut text = prompt(site, worktree)?;
            ask_for_answer(&mut text, role, fault);
            Ok(text)
        };
        self.insist(seat, role, prompt, |studio, report, is_last| {
            accept(studio, answers::read(report, &studio.site.redactor)?, is_last)
        })
    }

    /// Asks until `accept` takes a report or the tries are used. `prompt` gets the last one's errors.
    fn insist<R>(
        &mut self,
        seat: Seat,
        role: Role,
        prompt: impl Fn(&Site, &Path, Option<&str>) -> Result<String>,
        accept: impl Fn(&Self, &Report, bool) -> Result<R, String>,
    ) -> Result<R> {
        let mut fault = None;
        for number in 1..=TRIES {
            let report =
                self.ask(seat, role, |site, worktree| prompt(site, worktree, fault.as_deref()))?;
            match accept(self, &report, number == TRIES) {
                Ok(answer) => return Ok(answer),
                Err(errors) => fault = Some(errors),
            }
        }
        let message = format!("{}:\n{}", unanswered(role.name()), fault.unwrap_or_default());
        let hint = format!(
            "{} has what it said; try again, or give the role a stronger model",
            self.logs(role).display()
        );
        Err(Diagnostic::error(message).hint(hint).into())
    }

    /// Runs one fresh agent in a copy that is then thrown away.
    fn ask(
        &mut self,
        seat: Seat,
        role: Role,
        prompt: impl Fn(&Site, &Path) -> Result<String>,
    ) -> Result<Report> {
        self.asked += 1;
        let (site, logs) = (&self.site, self.logs(role));
        let spent = self
            .recorder
            .state(&site.phase)
            .filter(|_| self.is_for_phase)
            .map_or(self.usage, |it| it.usage);
        if let Some(spent) = site.options.run_budget.reached_by(&spent) {
            let hint = "raise it under [budget] in forge.toml";
            return Err(Diagnostic::error(format!("the budget is spent: {spent}"))
                .hint(hint)
                .into());
        }
        if self.asked == 1 {
            let _ = std::fs::remove_dir_all(site.store.role_logs(role.name()));
        }
        let worker = site.options.worker(seat);
        let model = worker.model.as_ref().map(|model| format!(", {model}")).unwrap_or_default();
        (self.tell)(&format!("Asking the {} agent ({}{model})", role.name(), worker.agent));
        let terms =
            Terms { allowance: site.options.run_budget.usd_left(&spent), ..Terms::default() };
        let tether = Tether { cancel: &site.work, on_usage: &|_| (), on_stacked: &|_| () };
        let desk = Desk::prepare(site, seat, &self.commit, logs, &terms, tether)?;
        let report = desk.ask(None, self.asked, role, &prompt(site, desk.bench.path())?)?;
        drop(desk);
        self.usage.add(&report.usage);
        self.record(RunEvent::Consulted {
            role: role.name().to_owned(),
            worker,
            usage: report.usage,
        })?;
        match desk::outage(&report) {
            Some(Outage::Lasting(fault)) => Err(fault.into()),
            Some(Outage::Passing { reason, .. }) => {
                Err(Diagnostic::error(reason).hint("run the command again later").into())
            }
            None if desk::interruption(&report).is_some() => Err(Error::Interrupted),
            None => Ok(report),
        }
    }

    fn record(&mut self, event: RunEvent) -> Result<()> {
        let event = self.is_for_phase.then_some(Event::Run(event));
        self.recorder.record(&self.site.phase, event, |_, _| ())
    }

    fn logs(&self, role: Role) -> PathBuf {
        self.site.store.role_logs(role.name()).join(self.asked.to_string())
    }
}
