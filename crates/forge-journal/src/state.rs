//! A phase as its events leave it.

mod branch;
mod review;
mod task;
mod timeline;

use std::collections::BTreeMap;
use std::path::PathBuf;

use forge_core::doubt::Decided;
use forge_core::text::count;
use forge_core::{Budget, Diagnostic, Failure, GateReport, ObjectId, PhaseId, TaskId, Usage};
use jiff::Timestamp;
use serde::Serialize;

pub use branch::{Landing, Move, Rewind, RunBranch};
pub use review::{Outset, Review};
pub use task::{Attempt, Done, Stage, Task};
pub use timeline::Timeline;

use crate::{Escalation, Event, Guidance, Outcome, RunEvent, Scope, Steer, TaskEvent, TaskInfo};

/// Everything that the journal knows of one phase.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PhaseState {
    /// The phase's number.
    pub id: PhaseId,
    /// Its folder, from the repository's root.
    pub folder: PathBuf,
    /// Its tasks.
    pub tasks: BTreeMap<TaskId, Task>,
    /// Its run branch, once a run has started.
    pub branch: Option<RunBranch>,
    /// The user's commit that its first run built on.
    pub origin: Option<ObjectId>,
    /// What the wave gates said when they last passed.
    pub wave_gates: Vec<GateReport>,
    /// The task that landed last.
    pub last_completed: Option<TaskId>,
    /// What all its agents have cost.
    pub usage: Usage,
    /// How many of them ended with no known cost, so that `usage` falls short of the truth.
    pub unpriced: usize,
    /// What they may cost, as the last run had it.
    pub budget: Budget,
    /// The last run's latest wait for the model's service.
    pub wait: Option<Wait>,
    /// What its planner was unsure of.
    pub decisions: Vec<Decided>,
    /// The guidance that it has received, oldest first.
    pub steering: Vec<Steer>,
    /// When things happened. Only a state that is replayed from records has this.
    pub timeline: Timeline,
    /// Whether a run has started.
    pub started: bool,
    /// Whether the last run had a sandbox.
    pub sandboxed: bool,
    /// How the last run ended, or `None` if it is running or was killed.
    pub outcome: Option<Outcome>,
    /// The signal, limit or request that stopped the last run.
    pub stop_reason: Option<String>,
    /// The errors that stopped the last run.
    pub errors: Vec<Diagnostic>,
    /// What the last run wanted a person to know.
    pub notices: Vec<String>,
    /// The last run's escalation, if it had one that belongs to no task.
    pub escalation: Option<Escalation>,
    /// The last failure of the wave gates that no task caused, until it is overcome.
    pub gate_failure: Option<Failure>,
    /// Why the last run did not deliver.
    pub delivery_refused: Option<String>,
    /// The tasks whose plans are gone. They may come back, as on a change of branch.
    retired: BTreeMap<TaskId, Task>,
    /// The task whose landing started last.
    landing: Option<TaskId>,
    pub(crate) counts: Counts,
}

/// A time in which no agent starts.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Wait {
    /// When it ends.
    pub until: Timestamp,
    /// What the service said.
    pub reason: String,
    /// How many waits have followed one another, this one included.
    pub streak: u32,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub repairs: usize,
    pub escalations: usize,
    pub gate_failures: usize,
}

impl PhaseState {
    /// A phase to which nothing has happened.
    pub fn new(id: PhaseId) -> Self {
        Self {
            id,
            folder: PathBuf::new(),
            tasks: BTreeMap::new(),
            branch: None,
            origin: None,
            wave_gates: Vec::new(),
            last_completed: None,
            usage: Usage::default(),
            unpriced: 0,
            budget: Budget::default(),
            wait: None,
            decisions: Vec::new(),
            steering: Vec::new(),
            timeline: Timeline::default(),
            stop_reason: None,
            counts: Counts::default(),
            started: false,
            sandboxed: false,
            outcome: None,
            errors: Vec::new(),
            notices: Vec::new(),
            escalation: None,
            gate_failure: None,
            delivery_refused: None,
            retired: BTreeMap::new(),
            landing: None,
        }
    }

    /// Takes in one event.
    pub fn apply(&mut self, event: &Event) {
        self.counts.add(event);
        match event {
            Event::Run(event) => self.apply_to_run(event),
            Event::Task(id, event) => self.apply_to_task(id, event),
        }
    }

    /// Where a task stands.
    pub fn stage(&self, id: &TaskId) -> Option<&Stage> {
        self.tasks.get(id).map(|task| &task.stage)
    }

    /// The move of the run branch that was decided on and not yet confirmed.
    #[doc(hidden)]
    pub fn pending_move(&self) -> Option<Move> {
        let branch = self.branch.as_ref()?;
        let landing = self.landing.as_ref().and_then(|id| match self.stage(id)? {
            Stage::Landing { commit, .. } => Some((id.clone(), commit.clone())),
            _ => None,
        });
        let (task, to) =
            landing.map_or((None, branch.tip.clone()), |(id, commit)| (Some(id), commit));
        (branch.at.as_ref() != Some(&to)).then(|| Move { from: branch.at.clone(), to, task })
    }

    /// Whether any commit, summary or split plan has yet to reach the user's checkout.
    #[doc(hidden)]
    pub fn owes_delivery(&self) -> bool {
        self.branch.as_ref().is_some_and(RunBranch::holds_work)
            || self.tasks.values().any(|task| task.owes_files)
    }

    /// Whether every task has ended and nothing is left to deliver.
    pub fn is_finished(&self) -> bool {
        !self.owes_delivery() && self.tasks.values().all(|task| task.stage.is_settled())
    }

    /// The task that `id` is a half of, or else itself, followed by that task's halves.
    pub fn family<'a>(&'a self, id: &'a TaskId) -> impl Iterator<Item = &'a TaskId> {
        // A task sorts just before its two halves.
        let mut before = self.tasks.range::<TaskId, _>(..id).rev().take(2).map(|(_, task)| task);
        let whole = before.find(|task| task.info.halves.contains(id));
        let whole = whole.or_else(|| self.tasks.get(id)).into_iter();
        whole.flat_map(|task| [&task.info.id].into_iter().chain(&task.info.halves))
    }

    /// The guidance for an agent that starts on `id` now.
    #[doc(hidden)]
    pub fn guidance_for(&self, id: &TaskId) -> Vec<&Guidance> {
        let is_meant = |steer: &&Steer| {
            let task = steer.guidance.task.as_ref().or(steer.applied_to.first());
            let covers = |task: &TaskId| {
                task == id || self.tasks.get(task).is_some_and(|t| t.info.halves.contains(id))
            };
            !steer.cancelled
                && (steer.guidance.scope != Scope::CurrentTask || task.is_none_or(covers))
        };
        self.steering.iter().filter(is_meant).map(|steer| &steer.guidance).collect()
    }

    /// What its planner and its agents were unsure of, each with its task.
    pub fn all_decisions(&self) -> impl Iterator<Item = (Option<&TaskId>, &Decided)> {
        let of_tasks = self
            .tasks
            .iter()
            .flat_map(|(id, task)| task.decisions.iter().map(move |it| (Some(id), it)));
        self.decisions.iter().map(|it| (None, it)).chain(of_tasks)
    }

    /// Those of them that hold up work.
    pub fn open_questions(&self) -> impl Iterator<Item = (Option<&TaskId>, &Decided)> {
        let is_held = |id: &TaskId| self.stage(id) == Some(&Stage::Asking);
        self.all_decisions()
            .filter(move |(task, it)| it.waits() && task.map_or(self.tasks.is_empty(), is_held))
    }

    /// What the phase's agents have cost, in words.
    pub fn spend(&self) -> String {
        self.spend_with([])
    }

    /// The same, with what the agents at work have spent so far.
    #[doc(hidden)]
    pub fn spend_with<'a>(&self, live: impl IntoIterator<Item = &'a Usage>) -> String {
        let mut usage = self.usage;
        live.into_iter().for_each(|part| usage.add(part));
        let mut text = usage.to_string();
        if self.unpriced > 0 && usage.cost_usd.is_some() {
            text += &format!(" plus the unknown cost of {}", count(self.unpriced, "attempt"));
        }
        if self.budget.is_set() {
            text += &format!(" (budget: {})", self.budget);
        }
        text
    }

    fn steer(&mut self, id: &str) -> Option<&mut Steer> {
        self.steering.iter_mut().find(|steer| steer.guidance.id == id)
    }

    fn apply_to_run(&mut self, event: &RunEvent) {
        match event {
            RunEvent::RateLimited { until, reason } => {
                let streak = self.wait.as_ref().map_or(0, |wait| wait.streak).saturating_add(1);
                self.wait = Some(Wait { until: *until, reason: reason.clone(), streak });
            }
            RunEvent::SteeringReceived(guidance) => {
                self.steering.retain(|steer| steer.guidance.id != guidance.id);
                self.steering.push(Steer::new(guidance.clone()));
            }
            RunEvent::SteeringCancelled { steering_id } => {
                self.steer(steering_id).into_iter().for_each(|steer| steer.cancelled = true)
            }
            RunEvent::PickedUp { undelivered, base, found, .. } => {
                for (id, task) in &mut self.tasks {
                    task.taken = None;
                    task.owes_files |= undelivered.contains(id);
                }
                self.branch
                    .iter_mut()
                    .for_each(|b| b.pick_up(undelivered, base.as_ref(), found.clone()));
            }
            RunEvent::Superseded { .. } => *self = Self::new(self.id.clone()),
            RunEvent::Started { run_budget, sandboxed, .. } => {
                (self.started, self.budget, self.sandboxed) = (true, *run_budget, *sandboxed);
                (self.wait, self.stop_reason) = (None, None);
                (self.outcome, self.escalation, self.gate_failure, self.delivery_refused) =
                    (None, None, None, None);
                self.errors.clear();
                self.notices.clear();
            }
            RunEvent::Consulted { usage, .. } => self.pay(usage),
            RunEvent::Planned { decisions, .. } => {
                self.decisions.retain(|it| it.answer.is_some());
                task::note_decisions(&mut self.decisions, decisions);
            }
            RunEvent::Answered(reply) => task::note_reply(&mut self.decisions, reply),
            RunEvent::PlansRead { folder, tasks } => {
                self.folder.clone_from(folder);
                self.replace_plans(tasks);
            }
            RunEvent::BranchSynced { branch, target, base, found, tip, how } => {
                self.origin.get_or_insert_with(|| base.clone());
                let branch =
                    self.branch.get_or_insert_with(|| RunBranch::new(branch.clone(), base.clone()));
                (branch.target, branch.base, branch.at) =
                    (target.clone(), base.clone(), found.clone());
                branch.sync(tip, *how);
            }
            RunEvent::BranchRewound { to, requeued, .. } => {
                self.gate_failure = None;
                self.branch.iter_mut().for_each(|branch| branch.rewind(to, requeued));
                self.last_completed = self
                    .branch
                    .as_ref()
                    .and_then(|b| b.landings().next_back())
                    .map(|l| l.task.clone());
                requeued
                    .iter()
                    .for_each(|id| self.tasks.get_mut(id).into_iter().for_each(Task::requeue));
            }
            RunEvent::BranchMoved { to } => {
                self.branch.iter_mut().for_each(|branch| branch.at = Some(to.clone()))
            }
            RunEvent::WaveGatesPassed { gates, .. } => {
                self.wave_gates.clone_from(gates);
                self.branch.iter_mut().for_each(|branch| branch.set_gated(true))
            }
            RunEvent::WaveGatesFailed { culprit, failure, .. } => {
                self.gate_failure = culprit.is_none().then(|| failure.clone());
            }
            RunEvent::SummariesCommitted { commit } => {
                self.branch.iter_mut().for_each(|b| b.tip = commit.clone())
            }
            RunEvent::Delivered { commit, summaries } => {
                for (id, hash) in summaries {
                    self.tasks
                        .get_mut(id)
                        .into_iter()
                        .for_each(|task| task.delivered = Some((commit.clone(), hash.clone())));
                }
                self.branch.iter_mut().for_each(|branch| branch.deliver(commit));
                self.tasks.values_mut().for_each(Task::mark_delivered);
            }
            RunEvent::DeliveryRefused { reason } => self.delivery_refused = Some(reason.clone()),
            RunEvent::Escalated(escalation) => self.escalation = Some(escalation.clone()),
            RunEvent::Notice { message } => self.notices.push(message.clone()),
            RunEvent::Completed { .. } => self.outcome = Some(Outcome::Completed),
            RunEvent::Stopped { outcome, reason, errors } => {
                (self.outcome, self.stop_reason) = (Some(*outcome), reason.clone());
                self.errors.clone_from(errors);
            }
        }
    }

    fn pay(&mut self, usage: &Usage) {
        self.usage.add(usage);
        self.unpriced += usize::from(usage.cost_usd.is_none());
    }

    fn apply_to_task(&mut self, id: &TaskId, event: &TaskEvent) {
        event.usage().into_iter().for_each(|usage| self.pay(usage));
        match event {
            // The wait itself stands, since this agent may have started before it.
            TaskEvent::AttemptFinished { .. } => {
                self.wait.iter_mut().for_each(|wait| wait.streak = 0)
            }
            TaskEvent::LandingStarted { .. } => self.landing = Some(id.clone()),
            // The request for a ruling that a run ended with is out of date.
            TaskEvent::Approved(_) | TaskEvent::Rejected { .. } | TaskEvent::Answered(_) => {
                self.escalation = None
            }
            TaskEvent::SteeringApplied { steering_id, .. } => {
                let steer = self.steer(steering_id).filter(|steer| !steer.applied_to.contains(id));
                steer.into_iter().for_each(|steer| steer.applied_to.push(id.clone()));
            }
            _ => {}
        }
        let Some(task) = self.tasks.get_mut(id) else { return };
        let tip = self.branch.as_ref().map(|branch| &branch.tip);
        task.apply(event, tip);
        if let TaskEvent::Decomposed { decomposed_into, .. } = event {
            // A half of an earlier split keeps its landed work, but not its failures.
            let earlier = self.retired.iter_mut().filter(|(id, _)| decomposed_into.contains(id));
            earlier
                .filter(|(_, half)| !half.stage.is_done())
                .for_each(|(_, half)| half.start_afresh());
        }
        let Some(branch) = &mut self.branch else { return };
        match event {
            TaskEvent::Landed { commit } => branch.land(id, commit),
            TaskEvent::Unchanged { .. } => branch.land(id, &branch.tip.clone()),
            TaskEvent::Reopened { .. } => return branch.forget(id),
            _ => return,
        }
        self.last_completed = Some(id.clone());
    }

    fn replace_plans(&mut self, plans: &[TaskInfo]) {
        let mut before = std::mem::take(&mut self.tasks);
        for info in plans {
            let returning = self.retired.remove(&info.id).map(|mut task| {
                if task.info.fingerprint != info.fingerprint {
                    task.start_afresh();
                }
                task
            });
            let known = before.remove(&info.id).or(returning);
            let mut task = known.unwrap_or_else(|| Task::new(info.clone()));
            task.describe(info.clone());
            self.tasks.insert(info.id.clone(), task);
        }
        if let Some(branch) = &mut self.branch {
            let split = plans.iter().filter(|info| !info.halves.is_empty()).map(|info| &info.id);
            before.keys().chain(split).for_each(|gone| branch.forget(gone));
        }
        self.retired.append(&mut before);
    }
}

impl Counts {
    fn add(&mut self, event: &Event) {
        match event {
            Event::Task(_, TaskEvent::Repair { .. }) => self.repairs += 1,
            Event::Task(_, TaskEvent::Escalated(_)) | Event::Run(RunEvent::Escalated(_)) => {
                self.escalations += 1
            }
            Event::Run(RunEvent::WaveGatesFailed { .. }) => self.gate_failures += 1,
            Event::Task(_, TaskEvent::AttemptFinished { failure: Some(failure), .. })
                if failure.kind.stops_the_run() =>
            {
                self.gate_failures += 1
            }
            _ => {}
        }
    }
}
