//! Whole runs from a seed: random plans, outcomes, interleavings and crashes, with no I/O.

use std::path::Path;

use fastrand::Rng;
use forge_core::{AuthorRoots, Evidence, Failure, FailureKind, Plan, Repair};
use forge_journal::{Candidate, RepairOutcome, SplitPlan, Sync};

use super::*;
use crate::Request;
use crate::order::{GatesOrder, SplitOrder};

const FILES: &[&str] = &["a/1", "a/2", "a/", "b/1", "b/2", "c/1", "d/1", "e/1"];

#[test]
fn every_run_keeps_the_invariants_and_ends() {
    let seeds = std::env::var("FORGE_SIMULATION_SEEDS").map_or(300, |count| count.parse().unwrap());
    let outcomes: Vec<Outcome> = (0..seeds).map(|seed| World::new(seed).run()).collect();
    assert!(outcomes.contains(&Outcome::Completed) && outcomes.contains(&Outcome::Escalated));
}

struct World {
    seed: u64,
    rng: Rng,
    plans: Catalog,
    policy: Policy,
    /// The replay of the records that reached the disk.
    journal: PhaseState,
    /// The orders that are out.
    orders: Vec<Order>,
    /// The commits that the fresh gates have passed, and the summary commits on top of them.
    deliverable: BTreeSet<ObjectId>,
    /// The tasks in each commit's undelivered history.
    history: HashMap<ObjectId, BTreeSet<TaskId>>,
    commits: u64,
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
        let policy = Policy {
            jobs: rng.usize(1..5),
            schedule: if rng.bool() { Schedule::Ready } else { Schedule::Waves },
            keep_going: rng.bool(),
            retry_budget: rng.u32(..3),
            use_agents: true,
            context_tokens: HashMap::from([("1-1".parse().unwrap(), rng.u64(..80_000))]),
        };
        let journal = PhaseState::new("1".parse().unwrap());
        Self {
            seed,
            rng,
            plans,
            policy,
            journal,
            orders: Vec::new(),
            deliverable: BTreeSet::new(),
            history: HashMap::new(),
            commits: 0,
        }
    }

    fn run(mut self) -> Outcome {
        let base = self.commit();
        let synced = RunEvent::BranchSynced {
            branch: "forge/1".into(),
            target: None,
            base: base.clone(),
            found: None,
            tip: base,
            how: Sync::Fresh,
        };
        self.journal.apply(&Event::Run(synced));
        let mut crashes = self.rng.u8(..4);
        loop {
            if let Some(outcome) = self.session(crashes > 0) {
                self.check_end(outcome);
                return outcome;
            }
            crashes -= 1;
        }
    }

    /// Returns `None` if the session crashed.
    fn session(&mut self, may_crash: bool) -> Option<Outcome> {
        let mut catalog = self.plans.clone();
        self.journal
            .tasks
            .values()
            .for_each(|task| add_halves(&mut catalog, &task.info.id, &task.split));
        let request = self.between_sessions();
        let started = RunEvent::Started {
            agent: String::new(),
            jobs: 0,
            retry_budget: 0,
            base_check: String::new(),
        };
        self.journal.apply(&Event::Run(started));
        let plans_read =
            reconcile::plans_read(&self.journal, &catalog, catalog.phases().next().unwrap());
        plans_read.iter().for_each(|event| self.journal.apply(event));
        reconcile::for_run(&mut self.journal, &request);
        self.orders.clear();

        let mut coordinator =
            Coordinator::new(self.journal.clone(), catalog, self.policy.clone()).unwrap();
        let mut input = Input::Start;
        for _ in 0..2000 {
            for output in coordinator.handle(input) {
                if may_crash && self.rng.u8(..30) == 0 {
                    return None;
                }
                match output {
                    Output::Record(event) => self.record(&event),
                    Output::Dispatch(order) => self.dispatch(order, &coordinator.dag),
                }
            }
            if let Some(outcome) = self.journal.outcome {
                assert!(self.orders.is_empty(), "seed {}: stopped with orders out", self.seed);
                return Some(outcome);
            }
            let order = self.orders.swap_remove(self.rng.usize(..self.orders.len()));
            input = Input::Answer(order.job(), self.carry_out(&order).into());
        }
        panic!("seed {}: the run does not end", self.seed);
    }

    /// As a run starts: finishes a pending move, then perhaps merges the user's commits or redoes a task.
    fn between_sessions(&mut self) -> Request {
        if let Some(pending) = self.journal.pending_move() {
            self.carry_out(&Order::Move(pending)).iter().for_each(|event| self.record(event));
        }
        let branch = self.journal.branch.clone().unwrap();
        if branch.holds_work() && self.rng.u8(..3) == 0 {
            let (base, tip) = (self.commit(), self.commit());
            self.inherit(&tip);
            let (found, how) = (branch.at, Sync::Merged);
            self.journal.apply(&Event::Run(RunEvent::BranchSynced {
                branch: branch.name,
                target: None,
                base,
                found,
                tip,
                how,
            }));
        }
        // Redoing a task beneath dependents that stay landed is the user's own risk.
        let tasks = &self.journal.tasks;
        let is_leaf = |id: &&TaskId| {
            tasks[*id].info.halves.is_empty()
                && !tasks.values().any(|task| task.info.dependencies.contains(id))
        };
        let redo =
            tasks.keys().filter(is_leaf).filter(|_| self.rng.u8(..4) == 0).cloned().collect();
        Request { redo, ..Request::default() }
    }

    /// Notes that `commit` is made on top of the tip.
    fn inherit(&mut self, commit: &ObjectId) {
        let history = self.history.get(&self.journal.branch.as_ref().unwrap().tip).cloned();
        self.history.insert(commit.clone(), history.unwrap_or_default());
    }

    fn record(&mut self, event: &Event) {
        let seed = self.seed;
        if let Event::Task(
            id,
            TaskEvent::AttemptStarted { .. } | TaskEvent::LandingStarted { .. },
        ) = event
        {
            let mut dependencies = self.journal.tasks[id].info.dependencies.iter();
            assert!(
                dependencies.all(|other| self.journal.tasks[other].stage.is_done()),
                "seed {seed}: {id} is ahead of a dependency"
            );
        }
        if let Event::Run(RunEvent::SummariesCommitted { commit }) = event {
            self.inherit(commit);
        }
        if let Event::Run(RunEvent::Delivered { commit }) = event {
            self.history.remove(commit);
        }
        self.journal.apply(event);
        let branch = self.journal.branch.as_ref().unwrap();
        if let Event::Task(id, TaskEvent::LandingStarted { parent, commit, .. }) = event {
            assert_eq!(*parent, branch.tip, "seed {seed}: {id} was checked on another tip");
            let mut history = self.history.get(parent).cloned().unwrap_or_default();
            assert!(
                history.insert(id.clone()),
                "seed {seed}: {id} is in the branch's history twice"
            );
            self.history.insert(commit.clone(), history);
        }
        assert!(
            self.journal.tasks.values().all(|task| task.retries <= self.policy.retry_budget),
            "seed {seed}: over budget"
        );
    }

    fn dispatch(&mut self, order: Order, dag: &Dag) {
        let seed = self.seed;
        assert!(
            self.orders.iter().all(|out| out.job() != order.job()),
            "seed {seed}: two orders for one job"
        );
        if let Order::Attempt(new) = &order {
            let node = dag.node(&new.plan.id).unwrap();
            let clashes = |out: &Order| matches!(out, Order::Attempt(old) if dag.node(&old.plan.id).unwrap().clashes_with(node).is_some());
            assert!(!self.orders.iter().any(clashes), "seed {seed}: two owners of a file");
        }
        if let Order::Deliver(order) = &order {
            let is_empty = order.tip == self.journal.branch.as_ref().unwrap().base;
            assert!(
                is_empty || self.deliverable.contains(&order.tip),
                "seed {seed}: delivered unchecked"
            );
        }
        self.orders.push(order);
        assert!(
            self.orders.iter().filter(|out| out.job() != Job::Branch).count() <= self.policy.jobs,
            "seed {seed}: too many jobs"
        );
    }

    fn check_end(&self, outcome: Outcome) {
        let (seed, tasks) = (self.seed, &self.journal.tasks);
        assert!(!self.journal.owes_delivery(), "seed {seed}: stopped without delivering");
        let escalated = tasks.values().any(|task| matches!(task.stage, Stage::Escalated(_)));
        assert_eq!(
            outcome,
            if escalated { Outcome::Escalated } else { Outcome::Completed },
            "seed {seed}"
        );
        for task in tasks.values().filter(|task| task.stage.is_done()) {
            assert!(
                task.info.dependencies.iter().all(|other| tasks[other].stage.is_done()),
                "seed {seed}: landed on nothing"
            );
        }
    }

    fn carry_out(&mut self, order: &Order) -> Vec<Event> {
        match order {
            Order::Attempt(order) => {
                let candidate = Candidate {
                    base: order.base.clone(),
                    commit: self.commit(),
                    ignored: Vec::new(),
                };
                let failure = (self.rng.u8(..8) == 0).then(failure);
                let finished = TaskEvent::AttemptFinished {
                    attempt: order.number,
                    words: String::new(),
                    usage: Usage::default(),
                    candidate,
                    failure,
                };
                vec![Event::Task(order.plan.id.clone(), finished)]
            }
            Order::Split(order) => split(order),
            Order::Check(order) => {
                let event = match self.rng.u8(..10) {
                    0 | 1 => TaskEvent::Failed { failure: failure(), must_pass: None },
                    2 => TaskEvent::Unchanged { evidence: Evidence::default() },
                    _ => TaskEvent::LandingStarted {
                        parent: order.tip.clone(),
                        commit: self.commit(),
                        evidence: Evidence::default(),
                    },
                };
                vec![Event::Task(order.plan.id.clone(), event)]
            }
            Order::Move(pending) => vec![match &pending.task {
                Some(id) => {
                    Event::Task(id.clone(), TaskEvent::Landed { commit: pending.to.clone() })
                }
                None => Event::Run(RunEvent::BranchMoved { to: pending.to.clone() }),
            }],
            Order::Gates(order) => self.gates(order),
            Order::Inspect(_) => Vec::new(),
            Order::Summarize(order) => {
                let commit = self.commit();
                if self.deliverable.contains(&order.tip)
                    || !self.journal.branch.as_ref().unwrap().holds_work()
                {
                    self.deliverable.insert(commit.clone());
                }
                vec![Event::Run(RunEvent::SummariesCommitted { commit })]
            }
            Order::Deliver(order) => {
                vec![Event::Run(RunEvent::Delivered { commit: order.tip.clone() })]
            }
        }
    }

    fn gates(&mut self, order: &GatesOrder) -> Vec<Event> {
        let (commit, fresh) = (order.branch.tip.clone(), order.fresh);
        let blamed = order.points[self.rng.usize(..order.points.len())].task.clone();
        let rewind =
            blamed.as_ref().map_or(order.undo_merge.clone(), |task| order.branch.rewind_past(task));
        let Some(rewind) = rewind.filter(|_| self.rng.u8(..3) == 0) else {
            self.deliverable.extend(fresh.then(|| commit.clone()));
            return vec![Event::Run(RunEvent::WaveGatesPassed { commit, fresh, commands: 1 })];
        };
        let failed =
            RunEvent::WaveGatesFailed { commit, culprit: blamed.clone(), failure: failure() };
        let charged = blamed.map(|task| {
            Event::Task(task, TaskEvent::Failed { failure: failure(), must_pass: None })
        });
        [Event::Run(failed), rewind.event(String::new())].into_iter().chain(charged).collect()
    }

    fn commit(&mut self) -> ObjectId {
        self.commits += 1;
        format!("{:040x}", self.commits).parse().unwrap()
    }
}

fn failure() -> Failure {
    Failure::new(FailureKind::Verify, "simulated")
}

fn split(order: &SplitOrder) -> Vec<Event> {
    let halves = forge_repair::split::deterministic(&order.plan, true).ok();
    let repair = TaskEvent::Repair {
        repair_type: Repair::Decompose,
        attempt_number: order.attempt,
        original_error: String::new(),
        repair_outcome: if halves.is_some() {
            RepairOutcome::Decomposed
        } else {
            RepairOutcome::SplitRefused
        },
        decomposed_into: Vec::new(),
        reason: String::new(),
    };
    let plans = halves
        .map(|halves| halves.map(|half| SplitPlan { path: half.path, text: half.text }).into());
    let decomposed =
        plans.map(|plans| TaskEvent::Decomposed { decomposed_into: Vec::new(), plans });
    [repair]
        .into_iter()
        .chain(decomposed)
        .map(|event| Event::Task(order.plan.id.clone(), event))
        .collect()
}
