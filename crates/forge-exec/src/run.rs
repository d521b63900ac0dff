//! Drives a run: feeds the coordinator, journals what it decides, and hands its orders to threads.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::mpsc;
use std::thread;

use forge_agent::Cancel;
use forge_core::{Diagnostic, Failure};
use forge_journal::{Event, Outcome, PhaseState, Record, RunEvent, Stage, Status};

use crate::coordinator::{Coordinator, Input, Output, Policy};
use crate::marks::Marks;
use crate::order::{Answer, Order};
use crate::project::Recorder;
use crate::reconcile;
use crate::site::Site;
use crate::sync::Checkout;
use crate::work::{self, Crew, LocalAttempts};
use crate::{
    BaseCheck, Error, Options, Preflight, Project, Request, Result, baseline, intervene, preflight,
    salvage, sync,
};

/// A run that has passed pre-flight and holds the repository's run lock.
pub struct Run {
    project: Project,
    request: Request,
    preflight: Preflight,
    recorder: Recorder,
    site: Site,
    checkout: Checkout,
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
    /// Why the fix that the run was asked to resolve did not pass.
    pub rejected_fix: Option<Failure>,
}

impl Run {
    /// Takes the run lock and goes through pre-flight, short of running the project check.
    pub fn prepare(
        mut project: Project,
        options: Options,
        request: Request,
        cancel: Cancel,
    ) -> Result<Self> {
        let recorder = project.lock()?;
        let preflight = preflight::inspect(&project, &options, &request, Vec::new())?;
        let checkout = Checkout::of(&project)?;
        let site = Site::new(&project, options, preflight.phase.clone(), cancel)?;
        Ok(Self { project, request, preflight, recorder, site, checkout, base_is_checked: false })
    }

    /// What pre-flight found.
    pub fn preflight(&self) -> &Preflight {
        &self.preflight
    }

    /// Runs setup and the project check on the user's commit, and returns the result with any
    /// warnings. [`execute`](Self::execute) does this itself if it has not been done.
    pub fn check_base(&mut self) -> Result<(BaseCheck, Vec<Diagnostic>)> {
        let warnings = baseline::measure(
            &mut self.site,
            self.project.phase(&self.preflight.phase)?,
            &self.checkout.commit,
        )?;
        self.base_is_checked = true;
        Ok((self.site.baseline.check.clone(), warnings))
    }

    /// Runs the phase until it stops. `observe` sees each record once it is on disk.
    pub fn execute(mut self, mut observe: impl FnMut(&Record, &PhaseState)) -> Result<Finished> {
        let phase = self.preflight.phase.clone();
        if self.preflight.finished {
            let state = self
                .project
                .current_state(self.project.phase(&phase)?, &Marks::read(&self.project)?);
            return Ok(Finished {
                outcome: Outcome::Completed,
                status: Status::of(&state, false),
                errors: Vec::new(),
                files: Vec::new(),
                rejected_fix: None,
            });
        }
        if !self.base_is_checked {
            self.check_base()?;
        }
        let state = self.start(&mut observe)?;
        let options = &self.site.options;
        let policy = Policy {
            jobs: options.jobs.get(),
            schedule: options.schedule,
            keep_going: options.keep_going,
            retry_budget: options.retry_budget,
            use_agents: self.request.resolve.is_none(),
            context_tokens: std::mem::take(&mut self.preflight.context_tokens),
        };
        let coordinator = Coordinator::new(state, self.project.catalog.clone(), policy);
        let coordinator = coordinator.map_err(|error| {
            Diagnostic::error(error.to_string()).hint("`forge plan check` shows where")
        })?;
        self.drive(coordinator, &mut observe)?;
        let state = self
            .recorder
            .journal
            .ledger()
            .phase(&phase)
            .cloned()
            .unwrap_or_else(|| PhaseState::new(phase));
        let fixed = self.request.resolve.as_ref().and_then(|id| state.tasks.get(id));
        let rejected = fixed.filter(|task| task.fixed_by_person && task.stage != Stage::Queued);
        Ok(Finished {
            rejected_fix: rejected.and_then(|task| task.failure.clone()),
            outcome: match state.outcome {
                // Other tasks may need a person, but this run was for one.
                Some(Outcome::Escalated) if fixed.is_some_and(|task| task.stage.is_done()) => {
                    Outcome::Paused
                }
                outcome => outcome.unwrap_or(Outcome::Paused),
            },
            status: Status::of(&state, false),
            errors: state.errors,
            files: self.recorder.written,
        })
    }

    /// Works out the events that open the run, and journals them only once all are known.
    fn start(&mut self, observe: &mut impl FnMut(&Record, &PhaseState)) -> Result<PhaseState> {
        let (project, site) = (&self.project, &self.site);
        let mut state = project.recorded_state(&site.phase);
        project.repo.remove_stale_locks(&site.branch)?;
        // A move that was journaled and not confirmed is finished first, so nothing lands twice.
        if let Some(pending) = state.pending_move() {
            for event in work::move_branch(site, &pending)? {
                state.apply(&event);
                self.recorder.record(&site.phase, event, observe)?;
            }
        }
        let mut events = vec![Event::Run(RunEvent::Started {
            agent: site
                .options
                .agent
                .as_ref()
                .map(|agent| agent.kind.to_string())
                .unwrap_or_default(),
            jobs: site.options.jobs.get(),
            retry_budget: site.options.retry_budget,
            base_check: site.baseline.check.to_string(),
        })];
        if self.recorder.survivors > 0 {
            let message = format!(
                "a killed run had left processes running; {} were stopped",
                self.recorder.survivors
            );
            events.push(Event::Run(RunEvent::Notice { message }));
        }
        events.extend(salvage::cut_off_attempts(site, &project.catalog, &state)?);
        events.extend(sync::events(project, &state, &self.checkout)?);
        events.iter().for_each(|event| state.apply(event));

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
        if let Some(plan) = self
            .request
            .resolve
            .as_ref()
            .and_then(|id| project.catalog.plan(id))
            .filter(|_| state.escalation.is_none())
        {
            let submitted =
                intervene::submit_fix(project, site, &state, plan, &self.checkout.commit)?;
            state.apply(&submitted);
            events.push(submitted);
        }
        events
            .into_iter()
            .try_for_each(|event| self.recorder.record(&site.phase, event, observe))?;
        Ok(state)
    }

    fn drive(
        &mut self,
        mut coordinator: Coordinator,
        observe: &mut impl FnMut(&Record, &PhaseState),
    ) -> Result<()> {
        let (site, lock) = (&self.site, self.recorder.journal.lock());
        let crew = &Crew { site, lock: &lock, attempts: &LocalAttempts(site) };
        let (sender, answers) = mpsc::channel();
        thread::scope(|scope| {
            let mut outputs = coordinator.handle(if site.cancel.is_cancelled() {
                Input::Interrupt
            } else {
                Input::Start
            });
            loop {
                for output in outputs {
                    match output {
                        // Work that cannot be recorded must not go on.
                        Output::Record(event) => self
                            .recorder
                            .record(&site.phase, event, observe)
                            .inspect_err(|_| site.cancel.cancel())?,
                        Output::Dispatch(order) => {
                            let sender = sender.clone();
                            scope.spawn(move || {
                                drop(sender.send((order.job(), carry_out(crew, &order))))
                            });
                        }
                    }
                }
                if coordinator.has_stopped() {
                    return Ok(());
                }
                let (job, answer) = answers.recv().map_err(|_| Error::Interrupted)?;
                // A cancelled worker answers at once, so nothing else has to wake this loop.
                outputs = if site.cancel.is_cancelled() {
                    coordinator.handle(Input::Interrupt)
                } else {
                    Vec::new()
                };
                outputs.extend(coordinator.handle(Input::Answer(job, answer)));
            }
        })
    }
}

/// Every order gets an answer, or the coordinator would wait for ever.
fn carry_out(crew: &Crew, order: &Order) -> Answer {
    let errors = match catch_unwind(AssertUnwindSafe(|| crew.carry_out(order))) {
        Ok(Ok(answer)) => return answer,
        Ok(Err(Error::Interrupted)) => Vec::new(),
        Ok(Err(error)) => error.diagnostics(),
        Err(_) => vec![
            Diagnostic::error("a worker panicked")
                .hint("this is a bug in Forge; running again carries on from the journal"),
        ],
    };
    Answer { events: Vec::new(), errors }
}
