//! Whole runs from a seed, with no I/O: random plans, outcomes, interleavings, spend, outages,
//! steering, stops and crashes. `FORGE_SIMULATION_SEEDS` says how many.

mod judges;
mod referee;
mod workers;

use std::path::Path;

use fastrand::Rng;
use forge_core::{AuthorRoots, Plan};
use forge_journal::{Approval, Guidance, Reply, Scope, Sync};

use self::referee::Referee;
use self::workers::Workers;
use super::*;
use crate::Request;
use crate::order::Outage;

const FILES: &[&str] = &["a/1", "a/2", "a/", "b/1", "b/2", "c/1", "d/1", "e/1"];
const STEP_LIMIT: usize = 5000;

#[test]
fn every_run_keeps_the_invariants_and_ends() {
    let seeds = std::env::var("FORGE_SIMULATION_SEEDS").map_or(500, |count| count.parse().unwrap());
    let mut endings: BTreeMap<String, usize> = BTreeMap::new();
    for ending in (0..seeds).flat_map(|seed| World::new(seed).live()) {
        *endings
            .entry(ending.map_or("Crash".into(), |outcome| format!("{outcome:?}")))
            .or_default() += 1;
    }
    println!("{seeds} seeds; the runs ended in {endings:?}");
    let seen: Vec<&str> = endings.keys().map(String::as_str).collect();
    assert_eq!(
        seen,
        [
            "Completed",
            "Crash",
            "Error",
            "Escalated",
            "GateFailed",
            "OverBudget",
            "Paused",
            "Timeout"
        ]
    );
}

struct World {
    rng: Rng,
    plans: Catalog,
    policy: Policy,
    now: Timestamp,
    /// The replay of the records that reached the disk.
    journal: PhaseState,
    /// The orders that are out.
    orders: Vec<Order>,
    workers: Workers,
    referee: Referee,
    /// How many more crashes, stops, outages and tight deadlines there may be.
    mishaps: u8,
}

impl World {
    fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let count = rng.usize(1..10);
        let plans = (1..=count).flat_map(|n| {
            let dependencies = forge_core::text::list((n + 1..=count).filter(|_| rng.u8(..5) == 0));
            let mut some = |most| (0..rng.usize(..=most)).map(|_| FILES[rng.usize(..FILES.len())]).collect::<Vec<_>>().join(", ");
            let (files, context) = (some(2), some(1));
            let text = format!("<task><action>x</action><dependencies>{dependencies}</dependencies><files>{files}</files><context>@{context}</context><verify>test -f x</verify></task>");
            Plan::parse(Path::new(&format!("1/PLAN-1-{n}.md")), &text, &AuthorRoots::default()).0
        });
        let plans = Catalog::from_plans(plans.collect::<Vec<_>>());
        let mut budget = |most: u64| {
            Budget::new(
                (rng.u8(..6) == 0).then(|| rng.u64(1..most)),
                (rng.u8(..6) == 0).then(|| workers::price(rng.u64(1..most))),
            )
        };
        let (run_budget, task_budget) = (budget(2000), budget(500));
        let policy = Policy {
            jobs: rng.usize(1..7),
            verify_jobs: rng.usize(1..5),
            has_check: true,
            schedule: if rng.bool() { Schedule::Ready } else { Schedule::Waves },
            keep_going: rng.bool(),
            retry_budget: rng.u32(..3),
            use_agents: true,
            context_tokens: HashMap::from([("1-1".parse().unwrap(), rng.u64(..80_000))]),
            deadline: Timestamp::MAX,
            backoff: Duration::from_secs(rng.u64(1..100)),
            run_budget,
            task_budget,
            review: ReviewOptions {
                rounds: rng.u32(..4),
                reproduce: rng.bool(),
                ..ReviewOptions::default()
            },
            workers: BTreeMap::new(),
        };
        Self {
            plans,
            policy,
            now: Timestamp::UNIX_EPOCH,
            journal: PhaseState::new("1".parse().unwrap()),
            orders: Vec::new(),
            workers: Workers::new(rng.fork()),
            referee: Referee::new(seed),
            mishaps: rng.u8(..8),
            rng,
        }
    }

    /// Runs the phase again and again until it is complete or needs a person. `None` is a crash.
    fn live(mut self) -> Vec<Option<Outcome>> {
        let base = self.workers.commit();
        self.sync(base.clone(), base, Sync::Fresh);
        let mut endings = Vec::new();
        while !matches!(
            endings.last(),
            Some(Some(Outcome::Completed | Outcome::Escalated | Outcome::GateFailed))
        ) {
            self.referee.require(endings.len() < 30, "the phase does not end");
            let ending = self.run();
            if ending == Some(Outcome::OverBudget) {
                let Budget { tokens, usd, .. } = self.policy.run_budget;
                self.policy.run_budget = Budget::new(tokens.map(|n| n * 4), usd.map(|n| n * 4.0));
            }
            endings.push(ending);
        }
        endings
    }

    fn run(&mut self) -> Option<Outcome> {
        let mut coordinator = self.start()?;
        for _ in 0..STEP_LIMIT {
            for output in coordinator.act(self.now) {
                if self.mishap(40) {
                    return None;
                }
                match output {
                    Output::Record(event) => self.record(&event),
                    Output::Recall(job) => self.referee.recall(job),
                    Output::Dispatch(order) => {
                        self.referee.dispatch(
                            &order,
                            &self.orders,
                            &self.journal,
                            &coordinator.dag,
                            &self.policy,
                        );
                        self.orders.push(order);
                    }
                }
            }
            let is_current = coordinator.board == Board::new(coordinator.facts());
            self.referee.require(is_current, "the board is out of date");
            self.referee.turn_ends(&self.orders, &self.journal, &self.policy);
            if let Some(outcome) = self.journal.outcome {
                self.referee.run_ends(outcome, &self.orders, &self.journal);
                return Some(outcome);
            }
            let wake = coordinator.wakes_at();
            self.referee.require(wake.is_some() || !self.orders.is_empty(), "it waits for nothing");
            self.now = wake
                .filter(|_| self.orders.is_empty())
                .unwrap_or(self.now + Duration::from_secs(self.rng.u64(..30)));
            for input in self.inputs() {
                self.referee.hear(&input, self.now);
                coordinator.hear(input, self.now);
            }
        }
        self.referee.require(false, "the run does not end");
        None
    }

    /// As a run starts: salvages, then perhaps merges the user's commits or redoes a task.
    fn start(&mut self) -> Option<Coordinator> {
        self.orders.clear();
        self.workers.stacked.clear();
        for event in self.workers.salvage(&self.journal) {
            if self.mishap(10) {
                return None;
            }
            self.record(&event);
        }
        if self.journal.branch.as_ref().unwrap().holds_work() && self.rng.u8(..3) == 0 {
            let (base, tip) = (self.workers.commit(), self.workers.commit());
            self.sync(base, tip, Sync::Merged);
        }
        let is_tight = self.mishap(4);
        self.policy.deadline =
            self.now + Duration::from_secs(if is_tight { self.rng.u64(1..600) } else { 1 << 30 });
        self.record(&Event::Run(RunEvent::Started {
            agent: String::new(),
            model: None,
            jobs: self.policy.jobs,
            retry_budget: self.policy.retry_budget,
            base_check: String::new(),
            sandboxed: false,
            timeout_at: Some(self.policy.deadline),
            run_budget: self.policy.run_budget,
            task_budget: self.policy.task_budget,
        }));
        let mut catalog = self.plans.clone();
        self.journal
            .tasks
            .values()
            .for_each(|task| add_halves(&mut catalog, &task.info.id, &task.split));
        let plans_read =
            reconcile::plans_read(&self.journal, &catalog, catalog.phases().next().unwrap());
        plans_read.iter().for_each(|event| self.record(event));

        // Redoing a task beneath dependents that stay landed is the user's own risk.
        let tasks = &self.journal.tasks;
        let is_leaf = |id: &&TaskId| {
            tasks[*id].info.halves.is_empty()
                && !tasks.values().any(|task| task.info.dependencies.contains(id))
        };
        let redo =
            tasks.keys().filter(is_leaf).filter(|_| self.rng.u8(..6) == 0).cloned().collect();
        let request = Request { redo, ..Request::default() };
        reconcile::for_run(&mut self.journal.clone(), &request)
            .iter()
            .for_each(|event| self.record(event));
        Some(Coordinator::new(self.journal.clone(), catalog, self.policy.clone()).unwrap())
    }

    fn sync(&mut self, base: ObjectId, tip: ObjectId, how: Sync) {
        let found = self.journal.branch.as_ref().and_then(|branch| branch.at.clone());
        let (branch, target) = ("forge/1".into(), None);
        self.record(&Event::Run(RunEvent::BranchSynced { branch, target, base, found, tip, how }));
    }

    /// What is heard in one turn: news from outside, then what some of the workers have to say.
    fn inputs(&mut self) -> Vec<Input> {
        let mut inputs = Vec::from_iter(self.stop().map(Input::Stop));
        if self.rng.u8(..25) == 0 {
            inputs.push(Input::News(Event::Run(self.steering())));
        }
        let waiting =
            self.journal.tasks.values().find(|task| matches!(task.stage, Stage::Waiting(_)));
        if let Some(task) = waiting.filter(|_| self.rng.u8(..4) == 0) {
            let (by, text) = (String::new(), String::new());
            let ruling = if self.rng.u8(..4) == 0 {
                TaskEvent::Rejected { by, why: text }
            } else {
                TaskEvent::Approved(Approval::new(text, by))
            };
            inputs.push(Input::News(Event::Task(task.info.id.clone(), ruling)));
        }
        if let Some((Some(id), question)) =
            self.journal.open_questions().next().filter(|_| self.rng.u8(..4) == 0)
        {
            let reply = Reply::new(question.id.clone(), String::new(), String::new());
            inputs.push(Input::News(Event::Task(id.clone(), TaskEvent::Answered(reply))));
        }
        for _ in 0..self.rng.usize(1..3).min(self.orders.len()) {
            let index = self.rng.usize(..self.orders.len());
            if let Job::Agent(id) = self.orders[index].job() {
                inputs.push(Input::Usage(id.clone(), self.workers.spend(&id)));
                if self.rng.bool() {
                    continue;
                }
            }
            if let Order::Check(order) = &self.orders[index]
                && let Some(top) = self.workers.stack(order)
            {
                inputs.push(Input::Stacked(order.plan.id.clone(), top));
                continue;
            }
            let order = self.orders.swap_remove(index);
            let outage =
                (matches!(order.job(), Job::Agent(_)) && self.mishap(10)).then(|| self.outage());
            let is_cut_off =
                outage.is_some() || self.referee.has_recalled(&order.job()) && self.rng.u8(..4) > 0;
            let events = self.workers.carry_out(&order, is_cut_off);
            inputs.push(Input::Answer(order.job(), Answer { outage, ..events.into() }));
        }
        inputs
    }

    fn stop(&mut self) -> Option<Stop> {
        if self.now >= self.policy.deadline {
            return Some(Stop::Deadline);
        }
        let error = Stop::Error(Diagnostic::error("simulated"));
        let stops = [Stop::Signal, Stop::Pause(Pause::Now), Stop::Pause(Pause::AfterTasks), error];
        self.mishap(40).then(|| self.rng.choice(stops)).flatten()
    }

    fn outage(&mut self) -> Outage {
        let reset = self.rng.bool().then(|| self.now + Duration::from_secs(self.rng.u64(..900)));
        match self.rng.u8(..6) {
            0 => Outage::Lasting(Diagnostic::error("simulated")),
            _ => Outage::Passing { reason: String::new(), reset },
        }
    }

    fn steering(&mut self) -> RunEvent {
        let id = self.rng.u8(..4).to_string();
        let task = self.rng.choice(self.journal.tasks.keys()).filter(|_| self.rng.bool()).cloned();
        let scope = if task.is_some() { Scope::CurrentTask } else { Scope::Global };
        match self.rng.u8(..4) {
            0 => RunEvent::SteeringCancelled { steering_id: id },
            _ => RunEvent::SteeringReceived(Guidance::new(id, String::new(), scope, task)),
        }
    }

    /// True once in `odds` times, while mishaps are left.
    fn mishap(&mut self, odds: u8) -> bool {
        let happens = self.mishaps > 0 && self.rng.u8(..odds) == 0;
        self.mishaps -= u8::from(happens);
        happens
    }

    fn record(&mut self, event: &Event) {
        self.referee.record(event, &self.journal, &self.policy, self.now);
        self.workers.recorded(event);
        self.journal.apply(event);
    }
}
