//! What makes a run wait or end early: budgets, rate limits, its deadline, and people.

use std::time::Duration;

use forge_core::{Diagnostic, Failure, FailureKind, TaskId, Usage};
use forge_journal::{Advice, Event, Outcome, Pause, RunEvent, Stage, TaskEvent};
use jiff::Timestamp;

use super::{Coordinator, Halt, Output, Stop};
use crate::order::{Answer, Job, Outage};

const LONGEST_BACKOFF: Duration = Duration::from_mins(15);

/// After this many paid attempts at one task have met an outage, waiting is no cure.
const MOST_WASTED: u32 = 5;

/// Why an agent was told to stop.
#[derive(Clone)]
pub(super) enum Recall {
    Run(String),
    /// Its task had spent this.
    TaskBudget(String),
}

impl Recall {
    /// Puts the reason into the answer of an agent that was indeed cut off.
    pub(super) fn explain(self, id: &TaskId, events: &mut Vec<Event>) {
        let why = match &self {
            Self::Run(why) => why.clone(),
            Self::TaskBudget(spent) => format!("the task's budget is spent: {spent}"),
        };
        match &mut events[..] {
            [Event::Task(_, TaskEvent::AttemptAbandoned { reason, .. })] => *reason = why,
            [Event::Task(_, TaskEvent::SplitProposed { rejected, malformed: false, .. })] => {
                *rejected = Some(why)
            }
            [
                Event::Task(
                    _,
                    TaskEvent::ConsultationEnded { advice: Advice::CutOff { reason }, .. },
                ),
            ] => *reason = why,
            _ => return,
        }
        // The final count may be lower than the running one, and another agent would only be stopped again.
        if let Self::TaskBudget(spent) = self {
            events.push(over_budget(id, &format!("{spent}, by its agent's running count")));
        }
    }
}

impl Coordinator {
    /// The end of the wait for the model's service, while there is one and it holds anything up.
    pub(crate) fn wakes_at(&self) -> Option<Timestamp> {
        let until = self.state.wait.as_ref()?.until;
        let wants_agent = || {
            self.state
                .tasks
                .values()
                .any(|task| matches!(task.stage, Stage::Pending | Stage::Failed | Stage::Reviewing))
        };
        (until > self.now && self.may_use_agents() && wants_agent()).then_some(until)
    }

    pub(super) fn take_stop(&mut self, stop: Stop) {
        let paused = "`forge pause` stopped the run";
        match stop {
            Stop::Signal => {
                self.ending = None;
                self.end(Halt::Interrupted, Outcome::Paused, "a signal stopped the run");
            }
            Stop::Deadline => self.end(Halt::Landings, Outcome::Timeout, "the run's time ran out"),
            Stop::Pause(Pause::AfterTasks) => {
                let message = "pausing once the tasks under way have ended".to_owned();
                self.record(Event::Run(RunEvent::Notice { message }));
                self.wind_down(Outcome::Paused, paused);
            }
            Stop::Pause(_) => self.end(Halt::Landings, Outcome::Paused, paused),
            Stop::Error(fault) => {
                self.halt = self.halt.max(Halt::Delivery);
                self.recall_all(&fault.message);
                self.note_error(fault);
            }
        }
    }

    pub(super) fn take_outage(&mut self, outage: Outage) {
        let (reason, reset) = match outage {
            Outage::Passing { reason, reset } => (reason, reset),
            Outage::Lasting(fault) => {
                self.halt = self.halt.max(Halt::Agents);
                self.recall_all(&fault.message);
                return self.note_error(fault);
            }
        };
        let wait = self.state.wait.as_ref();
        // Agents that were at work together hit the same limit, which counts once.
        if wait.is_some_and(|wait| wait.until > self.now && reset <= Some(wait.until)) {
            return;
        }
        let factor = 2u32.saturating_pow(wait.map_or(0, |wait| wait.streak));
        let longest = LONGEST_BACKOFF.max(self.policy.backoff);
        let backoff = self.policy.backoff.saturating_mul(factor).min(longest);
        let until =
            self.now.checked_add(backoff).unwrap_or(Timestamp::MAX).max(reset.unwrap_or(self.now));
        if until >= self.policy.deadline {
            let why = format!(
                "time would run out before {until:.0}, when agents could start again; {reason}"
            );
            self.wind_down(Outcome::Timeout, &why);
        } else if self.may_use_agents() {
            self.record(Event::Run(RunEvent::RateLimited { until, reason }));
        }
    }

    /// Ends the run where one task keeps costing money and being cut off, which no retry budget bounds.
    pub(super) fn count_waste(&mut self, id: &TaskId, answer: &mut Answer) {
        let Some(Outage::Passing { reason, .. }) = &answer.outage else {
            self.wasted.remove(id);
            return;
        };
        let is_paid = |event: &Event| matches!(event, Event::Task(_, event) if event.usage().is_some_and(|usage| usage.tokens() > Some(0) || usage.cost_usd > Some(0.0)));
        let wasted = self.wasted.entry(id.clone()).or_default();
        *wasted += u32::from(answer.events.iter().any(is_paid));
        if *wasted >= MOST_WASTED {
            let fault = Diagnostic::error(format!(
                "{MOST_WASTED} paid attempts at {id} in a row were cut off; {reason}"
            ));
            answer.errors.push(fault.hint(format!("`forge log {id}` shows the last; run again later, or with fewer jobs; no retry was used")));
        }
    }

    /// Stops the agents that have reached a budget, counting what those at work have spent so far.
    pub(super) fn keep_budgets(&mut self) {
        if let Some(spent) =
            self.policy.run_budget.reached_by(&self.run_spend()).filter(|_| self.policy.use_agents)
        {
            let source = if self.live.is_empty() { "" } else { ", by the agents' running count" };
            self.end(
                Halt::Agents,
                Outcome::OverBudget,
                &format!("the run's budget is spent: {spent}{source}"),
            );
        }
        let over = self.agents().filter_map(|id| Some((id.clone(), self.task_budget_reached(id)?)));
        for (id, spent) in over.collect::<Vec<_>>() {
            self.recall(id, Recall::TaskBudget(spent));
        }
    }

    /// Fails each task that is due an agent and has nothing left to pay one with, and says
    /// whether there was any.
    pub(super) fn fail_spent_tasks(&mut self) -> bool {
        if !self.policy.task_budget.is_set() || !self.may_use_agents() {
            return false;
        }
        let due = self.board.ready().filter(|id| !self.jobs.contains(&Job::Agent((*id).clone())));
        let spent = due.filter_map(|id| Some((id.clone(), self.task_budget_reached(id)?)));
        let spent: Vec<_> = spent.collect();
        spent.iter().for_each(|(id, spent)| self.record(over_budget(id, spent)));
        !spent.is_empty()
    }

    pub(super) fn task_budget_reached(&self, id: &TaskId) -> Option<String> {
        self.policy.task_budget.reached_by(&self.task_spend(id))
    }

    /// The dollars that an agent which starts on `id` may spend.
    pub(super) fn allowance(&self, id: &TaskId) -> Option<f64> {
        let run = self.policy.run_budget.usd_left(&self.run_spend());
        run.into_iter()
            .chain(self.policy.task_budget.usd_left(&self.task_spend(id)))
            .reduce(f64::min)
    }

    /// The notice, given once, that an agent has ended without saying what a budget needs to know.
    pub(super) fn unmetered(&self, event: &Event) -> Option<Event> {
        let Event::Task(
            _,
            TaskEvent::AttemptFinished { usage, .. }
            | TaskEvent::AttemptAbandoned { usage, candidate: Some(_), .. },
        ) = event
        else {
            return None;
        };
        let (run, task) = (self.policy.run_budget, self.policy.task_budget);
        let message = if run.usd.or(task.usd).is_some() && usage.cost_usd.is_none() {
            "an agent reported no cost, and the budget in dollars counts only what is known; see [agent.prices]"
        } else if run.tokens.or(task.tokens).is_some() && usage.tokens().is_none() {
            "an agent reported no tokens, and the budget in tokens counts only what is known"
        } else {
            return None;
        };
        let is_new = !self.state.notices.iter().any(|notice| notice == message);
        is_new.then(|| Event::Run(RunEvent::Notice { message: message.to_owned() }))
    }

    fn run_spend(&self) -> Usage {
        sum(self.live.values().chain([&self.state.usage]))
    }

    fn task_spend(&self, id: &TaskId) -> Usage {
        let spent = |id| {
            self.state.tasks.get(id).map(|task| &task.spent).into_iter().chain(self.live.get(id))
        };
        sum(self.state.family(id).flat_map(spent))
    }

    /// Starts no more agents, and lets those at work finish.
    fn wind_down(&mut self, outcome: Outcome, why: &str) {
        self.halt = self.halt.max(Halt::Agents);
        self.ending.get_or_insert_with(|| (outcome, why.to_owned()));
    }

    /// What passed the gate is still delivered, and nothing else starts or lands.
    pub(super) fn stop_at_gate(&mut self, id: &TaskId, failure: &Failure) {
        self.ending.take_if(|(outcome, _)| *outcome != Outcome::GateFailed);
        self.end(
            Halt::Landings,
            Outcome::GateFailed,
            &format!("a gate stopped the run at {id} ({})", failure.kind),
        );
    }

    fn end(&mut self, halt: Halt, outcome: Outcome, why: &str) {
        self.wind_down(outcome, why);
        self.halt = self.halt.max(halt);
        self.recall_all(why);
    }

    fn recall_all(&mut self, why: &str) {
        for id in self.agents().cloned().collect::<Vec<_>>() {
            self.recall(id, Recall::Run(why.to_owned()));
        }
    }

    fn recall(&mut self, id: TaskId, why: Recall) {
        if !self.recalled.contains_key(&id) {
            self.recalled.insert(id.clone(), why);
            self.outputs.push(Output::Recall(Job::Agent(id)));
        }
    }
}

fn over_budget(id: &TaskId, spent: &str) -> Event {
    let failure = Failure::new(FailureKind::OverBudget, format!("it has spent {spent}"));
    Event::Task(id.clone(), TaskEvent::Failed { failure, must_pass: None })
}

fn sum<'a>(parts: impl Iterator<Item = &'a Usage>) -> Usage {
    let mut total = Usage::default();
    parts.for_each(|part| total.add(part));
    total
}
