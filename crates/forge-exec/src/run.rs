//! A run from pre-flight to its last words.

mod drive;
mod watch;

use std::path::PathBuf;

use forge_agent::Cancel;
use forge_core::{Diagnostic, Failure};
use forge_journal::{Event, Outcome, PhaseState, RunEvent, Stage, Status, TaskEvent, Worker};
use jiff::Timestamp;

use self::drive::Driver;
use self::watch::Watch;
use crate::coordinator::{Coordinator, Policy};
use crate::marks::Marks;
use crate::meter::Meter;
use crate::project::add_halves;
use crate::recorder::Recorder;
use crate::share::{self, Pusher};
use crate::site::{self, Site};
use crate::sync::Checkout;
use crate::{
    BaseCheck, Error, Options, Preflight, Project, Request, Result, Seat, Update, baseline,
    intervene, preflight, rebuild, reconcile, salvage, sync,
};

type Observer<'a> = &'a mut dyn FnMut(Update, &PhaseState);

/// A run that has passed pre-flight and holds the repository's run lock. Its time is running.
pub struct Run {
    project: Project,
    request: Request,
    preflight: Preflight,
    recorder: Recorder,
    site: Site,
    checkout: Checkout,
    deadline: Timestamp,
    watch: Watch,
    base_is_checked: bool,
}

/// How a run ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finished {
    /// In a word.
    pub outcome: Outcome,
    /// Where the phase stands now.
    pub status: Status,
    /// What went wrong, other than tasks.
    pub errors: Vec<Diagnostic>,
    /// The escalations and the report that the run wrote, from the repository's root.
    pub files: Vec<PathBuf>,
    /// The resume package, if the run was headless and is unfinished.
    pub bundle: Option<PathBuf>,
    /// Why the fix that the run was asked to resolve did not pass.
    pub rejected_fix: Option<Failure>,
}

impl Run {
    /// Takes the run lock and goes through pre-flight, short of running the project check.
    ///
    /// `cancel` stops the run as a signal should: at once, and without delivering.
    pub fn prepare(
        mut project: Project,
        options: Options,
        request: Request,
        cancel: Cancel,
    ) -> Result<Self> {
        let deadline = options.deadline.moment(Timestamp::now());
        let recorder = project.lock()?;
        site::pool(&project.repo, &options)?.discard_broken(&project.repo)?;
        let preflight = preflight::inspect(&project, &options, &request, Vec::new())?;
        let checkout = Checkout::of(&project)?;
        let (phase, sandbox) = (preflight.phase.clone(), preflight.sandbox.clone());
        let site = Site::new(&project, options, phase, sandbox, cancel.child())?;
        let watch = Watch::start(&site, recorder.journal.lock(), deadline);
        let base_is_checked = false;
        Ok(Self {
            project,
            request,
            preflight,
            recorder,
            site,
            checkout,
            deadline,
            watch,
            base_is_checked,
        })
    }

    /// What pre-flight found.
    pub fn preflight(&self) -> &Preflight {
        &self.preflight
    }

    /// Runs setup and the project check on the user's commit, and returns the result with any
    /// warnings. [`execute`](Self::execute) does this itself if it has not been done.
    ///
    /// After [`Error::Interrupted`], `execute` starts nothing and records why the run stopped.
    pub fn check_base(&mut self) -> Result<(BaseCheck, Vec<Diagnostic>)> {
        let phase = self.project.phase(&self.preflight.phase)?;
        let warnings = baseline::measure(&mut self.site, phase, &self.checkout.commit)?;
        self.base_is_checked = true;
        Ok((self.site.baseline.check.clone(), warnings))
    }

    /// Runs the phase until it stops. `observe` is told what happens, with the phase's state.
    pub fn execute(mut self, mut observe: impl FnMut(Update, &PhaseState)) -> Result<Finished> {
        let phase = self.preflight.phase.clone();
        let rebuilt = rebuild::notices(&self.project.rebuild(&self.recorder)?);
        let mut pusher =
            self.site.options.remote.push.then(|| Pusher::new(&self.site)).transpose()?;
        let state = if self.preflight.finished {
            let notices = self.recorder.state(&phase).map(|_| rebuilt);
            self.record(notices.unwrap_or_default(), &mut observe)?;
            self.project.current_state(self.project.phase(&phase)?, &Marks::read(&self.project)?)
        } else {
            let checked = if self.base_is_checked { Ok(()) } else { self.check_base().map(drop) };
            match checked {
                Ok(()) | Err(Error::Interrupted) => {}
                Err(error) => return Err(error),
            }
            let events = self.opening(rebuilt)?;
            self.record(events, &mut observe)?;
            if let Err(error) = self.drive(pusher.as_mut(), &mut observe) {
                // The journal takes no more, but what it has must not go with this machine.
                let faults = error.diagnostics().into_iter().chain(self.hand_over(pusher, false).1);
                return Err(Error::Refused(faults.collect()));
            }
            // Those of a killed run go too.
            let _ = std::fs::remove_dir_all(self.site.store.reports());
            // Whatever was deleted while the run was going.
            self.recorder.rebuild()?;
            self.state()
        };
        let mut finished = self.finished(&state);
        let (bundle, mut faults) = self.hand_over(pusher, finished.outcome == Outcome::Completed);
        faults.retain(|fault| !finished.errors.contains(fault));
        if faults.iter().any(Diagnostic::is_error)
            && matches!(finished.outcome, Outcome::Completed | Outcome::Paused)
        {
            finished.outcome = Outcome::Error;
        }
        finished.bundle = bundle;
        finished.errors.extend(faults);
        Ok(finished)
    }

    /// The events that open the run. None is journaled until all are known.
    fn opening(&mut self, rebuilt: Vec<Event>) -> Result<Vec<Event>> {
        let (project, site, options) = (&mut self.project, &self.site, &self.site.options);
        let mut state = project.recorded_state(&site.phase);
        let salvaged = salvage::events(project, site, &state, self.recorder.survivors)?;
        for event in &salvaged {
            state.apply(event);
            if let Event::Task(id, TaskEvent::Decomposed { plans, .. }) = event {
                add_halves(&mut project.catalog, id, plans);
            }
        }
        let Worker { agent, model, .. } = options.worker(Seat::Implement);
        let started = Event::Run(RunEvent::Started {
            agent,
            model,
            jobs: options.jobs.get(),
            retry_budget: options.retry_budget,
            base_check: if self.base_is_checked {
                site.baseline.check.to_string()
            } else {
                "not run".to_owned()
            },
            sandboxed: site.sandbox.is_some(),
            timeout_at: Some(self.deadline),
            run_budget: options.run_budget,
            task_budget: options.task_budget,
        });
        let synced = sync::events(project, &state, &self.checkout)?;
        [&started].into_iter().chain(&synced).for_each(|event| state.apply(event));
        let mut events: Vec<Event> =
            [started].into_iter().chain(rebuilt).chain(salvaged).chain(synced).collect();

        let mut marks = Marks::read(project)?;
        if let Some(branch) = state.branch.as_ref().filter(|branch| branch.holds_foreign_work()) {
            marks.add_undelivered(project, &branch.tip, &self.checkout.commit)?;
        }
        events.extend(reconcile::with_plans(
            &mut state,
            &project.catalog,
            project.phase(&site.phase)?,
            &marks,
        ));
        events.extend(reconcile::for_run(&mut state, &self.request));
        events.extend(reconcile::for_mode(&mut state, options.mode));
        let resolved = self.request.resolve.as_ref().and_then(|id| project.catalog.plan(id));
        if let Some(plan) = resolved.filter(|_| state.escalation.is_none()) {
            events.push(intervene::submit_fix(project, site, &state, plan, &self.checkout.commit)?);
        }
        Ok(events)
    }

    fn drive(&mut self, pusher: Option<&mut Pusher>, observe: Observer) -> Result<()> {
        let options = &self.site.options;
        let policy = Policy {
            jobs: options.jobs.get(),
            verify_jobs: options.check_jobs(),
            has_check: options.check.is_some(),
            schedule: options.schedule,
            keep_going: options.keep_going,
            retry_budget: options.retry_budget,
            use_agents: self.request.resolve.is_none(),
            context_tokens: std::mem::take(&mut self.preflight.context_tokens),
            deadline: self.deadline,
            backoff: options.backoff,
            run_budget: options.run_budget,
            task_budget: options.task_budget,
            review: options.review,
            workers: options.seats().map(|seat| (seat, options.worker(seat))).collect(),
        };
        let mut coordinator = Coordinator::new(self.state(), self.project.catalog.clone(), policy)
            .map_err(|error| {
                Diagnostic::error(error.to_string()).hint("`forge plan check` shows where")
            })?;
        if !self.base_is_checked {
            // The gates could not tell a new failure from an old one.
            coordinator.forgo_delivery();
        }
        let (site, watch, recorder) = (&self.site, &self.watch, &mut self.recorder);
        Driver { site, watch, recorder, pusher, coordinator, observe }.drive()
    }

    fn finished(&mut self, state: &PhaseState) -> Finished {
        let fixed = self.request.resolve.as_ref().and_then(|id| state.tasks.get(id));
        let rejected = fixed.filter(|task| task.fixed_by_person && task.stage != Stage::Queued);
        Finished {
            rejected_fix: rejected.and_then(|task| task.failure.clone()),
            outcome: match state.outcome {
                _ if self.preflight.finished => Outcome::Completed,
                // Other tasks may need a person, but this run was for one.
                Some(Outcome::Escalated) if fixed.is_some_and(|task| task.stage.is_done()) => {
                    Outcome::Paused
                }
                outcome => outcome.unwrap_or(Outcome::Paused),
            },
            status: Status::of(state, false),
            errors: if self.preflight.finished { Vec::new() } else { state.errors.clone() },
            files: std::mem::take(&mut self.recorder.written),
            bundle: None,
        }
    }

    /// Leaves what another clone needs to carry on, and the last telemetry. Returns the bundle, and what went wrong.
    fn hand_over(
        &self,
        pusher: Option<Pusher>,
        is_complete: bool,
    ) -> (Option<PathBuf>, Vec<Diagnostic>) {
        let (site, mut faults) = (&self.site, Vec::new());
        if is_complete {
            share::remove_bundle(&site.store, &site.phase);
        }
        let bundle =
            (site.options.headless && !is_complete).then(|| site.store.bundle()).filter(|file| {
                let written = share::write_bundle(&site.repo, &site.store, &site.phase, file);
                written.map_err(|error| faults.extend(error.diagnostics())).is_ok()
            });
        faults.extend(pusher.into_iter().flat_map(|mut pusher| pusher.push_last(site)));
        faults.extend(site.meter.as_ref().and_then(Meter::finish));
        (bundle, faults)
    }

    fn record(&mut self, events: impl IntoIterator<Item = Event>, observe: Observer) -> Result<()> {
        self.recorder.record(&self.site.phase, events, |record, state| {
            observe(Update::Record(record), state)
        })
    }

    fn state(&self) -> PhaseState {
        let phase = &self.site.phase;
        self.recorder.state(phase).cloned().unwrap_or_else(|| PhaseState::new(phase.clone()))
    }
}
