//! The loop of a run: feeds the coordinator, journals what it decides, and hands its orders to threads.

use std::collections::{BTreeMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc::{self, Sender};
use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use forge_agent::Cancel;
use forge_core::{Diagnostic, ObjectId};
use forge_journal::{Event, PhaseState, RunEvent, SteeringQueue, TaskEvent};
use jiff::Timestamp;

use super::watch::Watch;
use crate::coordinator::{Coordinator, Input, Output, Stop};
use crate::order::{Answer, Job, Order};
use crate::recorder::Recorder;
use crate::share::{Pusher, Setback};
use crate::site::Site;
use crate::work::{Crew, LocalAttempts, Tether};
use crate::{Activity, BranchWork, Error, Result, Update, approval, disk};

/// `auto-state.json` is written this often at least, so that its times do not stand still.
const REFRESH: Duration = Duration::from_secs(10);

pub(super) struct Driver<'a> {
    pub site: &'a Site,
    pub watch: &'a Watch,
    pub recorder: &'a mut Recorder,
    pub pusher: Option<&'a mut Pusher>,
    pub coordinator: Coordinator,
    pub observe: &'a mut dyn FnMut(Update, &PhaseState),
}

/// What the loop keeps between its turns.
#[derive(Default)]
struct Standing {
    cancels: BTreeMap<Job, Cancel>,
    activity: Activity,
    stop: Option<Stop>,
    /// The notices that the loop itself has given.
    noticed: HashSet<String>,
}

impl Driver<'_> {
    pub(super) fn drive(mut self) -> Result<()> {
        let (site, lock) = (self.site, self.recorder.journal.lock());
        let crew = &Crew { site, lock: &lock, attempts: &LocalAttempts(site) };
        // Work that cannot be recorded must not go on.
        thread::scope(|scope| self.turn(scope, crew).inspect_err(|_| site.cancel.cancel()))
    }

    fn turn<'s>(&mut self, scope: &'s Scope<'s, '_>, crew: &'s Crew) -> Result<()> {
        // `None` only wakes the loop.
        let (sender, inputs) = mpsc::channel();
        let (mut standing, mut heard, mut refreshed) =
            (Standing::default(), Vec::new(), Instant::now());
        let bell = sender.clone();
        let bell = move || drop(bell.send(None));
        self.watch.ring(bell.clone());
        let _listening = self.site.cancel.listen(bell);
        // The first push shows, before any agent is paid, that pushing works.
        if let Some(Setback::Passing(fault) | Setback::Overtaken(fault)) = self.push() {
            heard.push(Input::Stop(Stop::Error(fault)));
        }
        loop {
            let now = Timestamp::now();
            let outside = self.outside_news(&mut standing);
            for input in outside.into_iter().chain(heard.drain(..)) {
                if let Input::Answer(job, _) = &input {
                    standing.cancels.remove(job);
                    standing.activity.branch.take_if(|_| *job == Job::Branch);
                    standing.activity.checking.retain(|id| *job != Job::Check(id.clone()));
                }
                self.coordinator.hear(input, now);
            }
            let (mut events, mut orders) = (Vec::new(), Vec::new());
            for output in self.coordinator.act(now) {
                match output {
                    Output::Record(event) => events.push(event),
                    Output::Dispatch(order) => orders.push(order),
                    Output::Recall(job) => {
                        standing.cancels.get(&job).into_iter().for_each(Cancel::cancel)
                    }
                }
            }
            let must_push = events.iter().any(is_worth_pushing);
            let (site, observe) = (self.site, &mut self.observe);
            self.recorder.record(&self.site.phase, events, |record, state| {
                observe(Update::Record(record), state);
                take_stock(site, &record.event, state);
            })?;
            if self.coordinator.has_stopped() {
                return Ok(());
            }
            match must_push.then(|| self.push()).flatten() {
                Some(Setback::Overtaken(fault)) => heard.push(Input::Stop(Stop::Error(fault))),
                Some(Setback::Passing(fault)) => heard.extend(standing.notice(fault.message)),
                None => {}
            }
            for order in orders {
                let cancel = self.site.work.child();
                standing.cancels.insert(order.job(), cancel.clone());
                standing.activity.branch = branch_work(&order).or(standing.activity.branch.take());
                if let Job::Check(id) = order.job() {
                    standing.activity.checking.insert(id);
                }
                let sender = sender.clone();
                scope.spawn(move || carry_out(crew, &order, &cancel, &sender));
            }
            standing.activity.agents.clone_from(self.coordinator.live_usage());
            if refreshed.elapsed() >= REFRESH || self.recorder.is_overdue() {
                refreshed = Instant::now();
                self.recorder.show_state(&self.site.phase)?;
            }
            self.show(&standing);

            if heard.is_empty() {
                let first = inputs.recv_timeout(self.patience());
                heard.extend(first.into_iter().chain(inputs.try_iter()).flatten());
            }
        }
    }

    /// How long the loop may sleep if no worker answers and no bell rings.
    fn patience(&self) -> Duration {
        let wake = self.coordinator.wakes_at().map(|wake| wake.duration_since(Timestamp::now()));
        let wake = wake.map(|left| Duration::try_from(left).unwrap_or_default());
        let due = wake.into_iter().chain(self.recorder.due_in());
        due.fold(self.site.options.pulse.min(REFRESH), Duration::min)
    }

    /// Signals, the deadline, a pause and mail. They are heard before the answers that they explain.
    fn outside_news(&self, standing: &mut Standing) -> Vec<Input> {
        let stop = self.stop();
        let is_new = std::mem::replace(&mut standing.stop, stop.clone()) != stop;
        let (news, faults) = self.mail();
        let mut inputs = Vec::from_iter(stop.filter(|_| is_new).map(Input::Stop));
        inputs.extend(faults.into_iter().filter_map(|fault| standing.notice(fault.message)));
        inputs.extend(self.site.notices.take().into_iter().filter_map(|it| standing.notice(it)));
        inputs.extend(news.into_iter().map(Input::News));
        inputs
    }

    fn stop(&self) -> Option<Stop> {
        self.site.cancel.is_cancelled().then_some(Stop::Signal).or_else(|| self.watch.stop())
    }

    /// The guidance, the rulings and the answers that the journal does not have yet.
    fn mail(&self) -> (Vec<Event>, Vec<Diagnostic>) {
        let Site { repo, redactor, store, options, phase, .. } = self.site;
        let queue = SteeringQueue::read(repo.root()).redacted(redactor);
        let Some(state) = self.recorder.state(phase) else { return (Vec::new(), queue.faults) };
        let news = queue.news_for(state, self.recorder.journal.ledger());
        let letters = self.coordinator.awaits_mail().then(|| approval::mail(store, state, options));
        ([news, letters.unwrap_or_default()].concat(), queue.faults)
    }

    fn show(&mut self, standing: &Standing) {
        // An observer may look at every task, so it keeps pace with the state files.
        let is_current = self.recorder.due_in().is_none();
        if let Some(state) = self.recorder.state(&self.site.phase).filter(|_| is_current) {
            (self.observe)(Update::Activity(&standing.activity), state);
        }
    }

    /// Nothing builds on a landing before it is on the remote, or the push has failed.
    fn push(&mut self) -> Option<Setback> {
        let setback = self.pusher.as_mut()?.push(self.site, &self.site.work).err();
        // The last push, as the run stops, makes up for one that was cut short.
        setback.filter(|_| !self.site.work.is_cancelled())
    }
}

impl Standing {
    fn notice(&mut self, message: String) -> Option<Input> {
        self.noticed
            .insert(message.clone())
            .then_some(Input::News(Event::Run(RunEvent::Notice { message })))
    }
}

/// Tells memory and telemetry of a task's end, before any task that waits for it starts.
fn take_stock(site: &Site, event: &Event, state: &PhaseState) {
    let Event::Task(id, event) = event else { return };
    let Some(task) = state.tasks.get(id) else { return };
    if matches!(event, TaskEvent::Landed { .. } | TaskEvent::Unchanged { .. })
        && let Some(commit) = task.commit().or(state.branch.as_ref().map(|branch| &branch.tip))
    {
        site.learner.keep(&site.repo, task, commit);
    }
    if let Some(meter) = site.meter.as_ref().filter(|_| task.stage.is_settled()) {
        meter.task_ended(id);
    }
}

fn is_worth_pushing(event: &Event) -> bool {
    use TaskEvent::{ApprovalRequested, Escalated, Landed, Repair, Unchanged};
    matches!(
        event,
        Event::Task(
            _,
            Landed { .. } | Unchanged { .. } | Repair { .. } | Escalated(_) | ApprovalRequested(_)
        )
    )
}

fn branch_work(order: &Order) -> Option<BranchWork> {
    match order {
        Order::Gates(order) if !order.fresh => Some(BranchWork::Gates),
        Order::Gates(_) | Order::Summarize(_) | Order::Deliver(_) => Some(BranchWork::Delivering),
        _ => None,
    }
}

/// Every order gets an answer, or the coordinator would wait for ever.
fn carry_out(crew: &Crew, order: &Order, cancel: &Cancel, sender: &Sender<Option<Input>>) {
    let on_usage = |usage| {
        if let Job::Agent(id) = order.job() {
            let _ = sender.send(Some(Input::Usage(id, usage)));
        }
    };
    let on_stacked = |top: &ObjectId| {
        if let Job::Check(id) = order.job() {
            let _ = sender.send(Some(Input::Stacked(id, top.clone())));
        }
    };
    let failed = |errors| Answer { errors, ..Answer::default() };
    let tether = Tether { cancel, on_usage: &on_usage, on_stacked: &on_stacked };
    let answer = match catch_unwind(AssertUnwindSafe(|| crew.carry_out(order, tether))) {
        Ok(Ok(answer)) => answer,
        Ok(Err(Error::Interrupted)) => failed(Vec::new()),
        Ok(Err(error)) => failed(
            disk::fullness(crew.site, "").map_or_else(|| error.diagnostics(), |full| vec![full]),
        ),
        Err(_) => failed(vec![
            Diagnostic::error("a worker panicked")
                .hint("this is a bug in Forge; running again carries on from the journal"),
        ]),
    };
    // What the coordinator knows goes into prompts, summaries and plans.
    let events =
        answer.events.into_iter().map(|event| event.redacted(&crew.site.redactor)).collect();
    let _ = sender.send(Some(Input::Answer(order.job(), Answer { events, ..answer })));
}
