//! Workers that answer at random, and remember what a crash would leave on disk.

use std::collections::BTreeMap;

use fastrand::Rng;
use forge_core::doubt::{Decided, Doubt, Ground, Mode};
use forge_core::{Evidence, Failure, FailureKind, ObjectId, Repair, TaskId, Usage};
use forge_journal::{
    Advice, Candidate, Event, Hold, PhaseState, RepairOutcome, RunEvent, SplitPlan, Stage, Subject,
    TaskEvent,
};

use super::judges;
use crate::order::{CheckOrder, GatesOrder, Order, SplitOrder};

pub(super) struct Workers {
    rng: Rng,
    commits: u64,
    /// The tokens of each agent whose end is not in the journal.
    spent: BTreeMap<TaskId, u64>,
    /// The ends of attempts that are not in the journal.
    endings: BTreeMap<TaskId, TaskEvent>,
    /// The commit of each check that is past making it.
    pub stacked: BTreeMap<TaskId, ObjectId>,
}

impl Workers {
    pub(super) fn new(rng: Rng) -> Self {
        Self {
            rng,
            commits: 0,
            spent: BTreeMap::new(),
            endings: BTreeMap::new(),
            stacked: BTreeMap::new(),
        }
    }

    /// Lets an agent work a little, and returns all that it has spent.
    pub(super) fn spend(&mut self, id: &TaskId) -> Usage {
        *self.spent.entry(id.clone()).or_default() += self.rng.u64(..100);
        self.usage(id)
    }

    /// Takes a check as far as its commit, if it is not there yet and does not fail before.
    pub(super) fn stack(&mut self, order: &CheckOrder) -> Option<ObjectId> {
        if self.stacked.contains_key(&order.plan.id) || self.rng.u8(..10) == 0 {
            return None;
        }
        let commit = self.commit();
        self.stacked.insert(order.plan.id.clone(), commit.clone());
        // What it says here may turn out wrong either way.
        Some(if self.rng.u8(..6) == 0 { order.tip.clone() } else { commit })
    }

    pub(super) fn recorded(&mut self, event: &Event) {
        if let Event::Task(id, event) = event
            && event.usage().is_some()
        {
            self.spent.remove(id);
            self.endings.remove(id);
        }
    }

    /// What a run finds of the one before it.
    pub(super) fn salvage(&mut self, journal: &PhaseState) -> Vec<Event> {
        let pending = journal.pending_move().map(Order::Move);
        let mut events = pending.map_or_else(Vec::new, |order| self.carry_out(&order, false));
        for (id, task) in journal.tasks.iter().filter(|(_, task)| task.stage == Stage::Working) {
            let cut_off =
                self.spent.contains_key(id).then(|| self.cut_off(id, task.attempt_number()));
            events.extend(
                self.endings.get(id).cloned().or(cut_off).map(|end| Event::Task(id.clone(), end)),
            );
        }
        for id in
            journal.tasks.values().filter(|task| task.splitting.is_some()).map(|task| &task.info.id)
        {
            let ended = TaskEvent::SplitProposed {
                usage: self.usage(id),
                rejected: None,
                malformed: false,
            };
            events.push(Event::Task(id.clone(), ended));
        }
        for (id, _) in journal.tasks.iter().filter(|(_, task)| task.review.asking.is_some()) {
            let ended = self.endings.get(id).cloned().unwrap_or_else(|| self.dismissed(id));
            events.push(Event::Task(id.clone(), ended));
        }
        events
    }

    pub(super) fn carry_out(&mut self, order: &Order, is_cut_off: bool) -> Vec<Event> {
        match order {
            Order::Attempt(order) => {
                let id = &order.plan.id;
                let finished = TaskEvent::AttemptFinished {
                    attempt: order.number,
                    words: String::new(),
                    learnings: Vec::new(),
                    decisions: Vec::from_iter(
                        (self.rng.u8(..12) == 0).then(|| question(order.number)),
                    ),
                    usage: self.usage(id),
                    candidate: Candidate::new(order.base.clone(), self.commit()),
                    failure: (self.rng.u8(..8) == 0).then(failure),
                };
                let ending = if is_cut_off { self.cut_off(id, order.number) } else { finished };
                self.endings.insert(id.clone(), ending.clone());
                vec![Event::Task(id.clone(), ending)]
            }
            Order::Split(order) => {
                let ended = TaskEvent::SplitProposed {
                    usage: self.usage(&order.plan.id),
                    rejected: None,
                    malformed: false,
                };
                let sequel = if is_cut_off { Vec::new() } else { split(order) };
                sequel.into_iter().chain([Event::Task(order.plan.id.clone(), ended)]).collect()
            }
            Order::Consult(order) => {
                let (id, advice) = (&order.plan.id, judges::advise(&mut self.rng, order));
                let ended = TaskEvent::ConsultationEnded { usage: self.usage(id), advice };
                let ending = if is_cut_off { self.dismissed(id) } else { ended };
                self.endings.insert(id.clone(), ending.clone());
                vec![Event::Task(id.clone(), ending)]
            }
            Order::Trial(order) => {
                vec![Event::Task(order.plan.id.clone(), judges::try_tests(&mut self.rng, order))]
            }
            Order::Check(order) => {
                let commit = self.stacked.remove(&order.plan.id).unwrap_or_else(|| self.commit());
                if is_cut_off {
                    return Vec::new();
                }
                let needs_review = order.review.ending.is_none()
                    && (order.review.is_reworking || self.rng.u8(..3) == 0);
                let event = match self.rng.u8(..10) {
                    0 | 1 => TaskEvent::Failed {
                        failure: failure().with_output(order.tip.as_str()),
                        must_pass: None,
                    },
                    _ if needs_review => TaskEvent::ReviewRequested(Subject::new(
                        order.tip.clone(),
                        commit,
                        String::new(),
                        Vec::new(),
                        Evidence::default(),
                    )),
                    3 if order.approval.is_none() => TaskEvent::ApprovalRequested(Hold::new(
                        order.tip.clone(),
                        commit,
                        String::new(),
                        Vec::new(),
                        Evidence::default(),
                    )),
                    4 if self.rng.u8(..8) == 0 => TaskEvent::Failed {
                        failure: Failure::new(FailureKind::Secret, ""),
                        must_pass: None,
                    },
                    2 => TaskEvent::Unchanged {
                        evidence: Evidence::new(Vec::new(), vec![order.tip.to_string()]),
                    },
                    _ => TaskEvent::LandingStarted {
                        parent: order.tip.clone(),
                        commit,
                        evidence: Evidence::default(),
                        files: Vec::new(),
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
            Order::Summarize(_) => {
                vec![Event::Run(RunEvent::SummariesCommitted { commit: self.commit() })]
            }
            Order::Deliver(order) => {
                vec![Event::Run(RunEvent::Delivered {
                    commit: order.tip.clone(),
                    summaries: BTreeMap::new(),
                })]
            }
        }
    }

    fn cut_off(&self, id: &TaskId, attempt: u32) -> TaskEvent {
        TaskEvent::AttemptAbandoned {
            attempt,
            reason: String::new(),
            usage: self.usage(id),
            candidate: None,
        }
    }

    fn dismissed(&self, id: &TaskId) -> TaskEvent {
        TaskEvent::ConsultationEnded {
            usage: self.usage(id),
            advice: Advice::CutOff { reason: String::new() },
        }
    }

    fn usage(&self, id: &TaskId) -> Usage {
        let tokens = self.spent.get(id).copied();
        Usage::new(None, None, tokens, tokens.map(price))
    }

    fn gates(&mut self, order: &GatesOrder) -> Vec<Event> {
        let (commit, fresh) = (order.branch.tip.clone(), order.fresh);
        let blamed = order.points[self.rng.usize(..order.points.len())].task.clone();
        let rewind =
            blamed.as_ref().map_or(order.undo_merge.clone(), |task| order.branch.rewind_past(task));
        let Some(rewind) = rewind.filter(|_| self.rng.u8(..3) == 0) else {
            return vec![Event::Run(RunEvent::WaveGatesPassed {
                commit,
                fresh,
                commands: 1,
                gates: Vec::new(),
            })];
        };
        let failed =
            RunEvent::WaveGatesFailed { commit, culprit: blamed.clone(), failure: failure() };
        let charged = blamed.map(|task| {
            Event::Task(task, TaskEvent::Failed { failure: failure(), must_pass: None })
        });
        [Event::Run(failed), rewind.event(String::new())].into_iter().chain(charged).collect()
    }

    pub(super) fn commit(&mut self) -> ObjectId {
        self.commits += 1;
        format!("{:040x}", self.commits).parse().unwrap()
    }
}

fn question(attempt: u32) -> Decided {
    let mut doubt = Doubt::new(attempt.to_string());
    doubt.reason_codes.push(Ground::DestructiveActionRequired);
    doubt.decide("", Mode::Autonomous)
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

/// A power of two, so that sums of money are exact.
pub(super) fn price(tokens: u64) -> f64 {
    tokens as f64 / 64.0
}
