//! Checks landed tasks against each other, and finds the one to blame.

use forge_core::{Failure, FailureKind, ObjectId, TaskId};
use forge_journal::{Event, Obligation, RunEvent, TaskEvent};

use crate::Result;
use crate::bench::{Bench, Log, Slot};
use crate::error::{Tried, verdict};
use crate::order::{GatesOrder, Point, Rerun};
use crate::site::Site;

pub(super) fn run(site: &Site, order: &GatesOrder) -> Result<Vec<Event>> {
    let mut gates = Gates { site, order, log: Log(site.store.gates_log(&order.tip)), bench: None };
    let events = gates.judge();
    drop(gates);
    if order.fresh {
        site.pool.discard(&site.repo, &Slot::Fresh)?;
    }
    events
}

/// What the gates can run.
#[derive(Clone, Copy)]
enum Gate<'a> {
    /// Setup, then the project check if there is one.
    Project,
    Verify(&'a Rerun),
}

struct Gates<'a> {
    site: &'a Site,
    order: &'a GatesOrder,
    log: Log,
    /// The bench, the commit that it is at, and the task whose commands last ran on it.
    bench: Option<(Bench<'a>, ObjectId, Option<&'a TaskId>)>,
}

impl<'a> Gates<'a> {
    fn judge(&mut self) -> Result<Vec<Event>> {
        let order = self.order;
        let last = order.points.len() - 1;
        // The newest landing was checked on this very commit, which only a fresh worktree can add to.
        let is_proven = |since: usize| {
            !order.fresh && last > 0 && since == last && order.points[last].commit == order.tip
        };
        let project = (!is_proven(last)).then_some(Gate::Project);
        let verifies =
            order.verifies.iter().filter(|rerun| !is_proven(rerun.since)).map(Gate::Verify);

        let mut events = Vec::new();
        for gate in project.into_iter().chain(verifies) {
            let Err(failure) = verdict(self.probe(gate, &order.tip, &order.points[last]))? else {
                continue;
            };
            let (index, failure) = self.first_bad(gate, failure)?;
            match (gate, &order.points[index].landing) {
                (Gate::Verify(rerun), Some((culprit, _))) if rerun.dependents.contains(culprit) => {
                    let obsolete = TaskEvent::VerifyObsolete {
                        command: rerun.duty.script.clone(),
                        by: culprit.clone(),
                    };
                    events.push(Event::Task(rerun.duty.plan.id.clone(), obsolete));
                }
                _ => {
                    events.extend(self.blame(gate, index, failure)?);
                    return Ok(events);
                }
            }
        }
        events.push(Event::Run(RunEvent::WaveGatesPassed {
            commit: order.tip.clone(),
            fresh: order.fresh,
        }));
        Ok(events)
    }

    /// Bisects for the first point at which `gate` fails, given that it fails at the last.
    fn first_bad(&mut self, gate: Gate<'a>, mut failure: Failure) -> Result<(usize, Failure)> {
        let points = &self.order.points;
        let mut good_below = match gate {
            Gate::Project => 0,
            Gate::Verify(rerun) => rerun.since,
        };
        let mut bad = points.len() - 1;
        while good_below < bad {
            let middle = good_below.midpoint(bad);
            match verdict(self.probe(gate, &points[middle].commit, &points[middle]))? {
                Ok(()) => good_below = middle + 1,
                Err(found) => (bad, failure) = (middle, found),
            }
        }
        Ok((bad, failure))
    }

    fn probe(&mut self, gate: Gate<'a>, commit: &ObjectId, point: &Point) -> Tried<()> {
        let (site, log) = (self.site, &self.log);
        let owner = match gate {
            Gate::Project => None,
            Gate::Verify(rerun) => Some(&rerun.duty.plan.id),
        };
        // As when it landed, a plan's command sees what its earlier ones built and nothing else.
        let (mut bench, continues) = match self.bench.take() {
            Some((bench, at, last_owner)) if at == *commit => {
                (bench, owner.is_some() && owner == last_owner)
            }
            _ => {
                log.append(&format!("# At {}", commit.short()))?;
                (
                    Bench::open(
                        site,
                        if self.order.fresh { &Slot::Fresh } else { &Slot::Check },
                        commit,
                    )?,
                    false,
                )
            }
        };
        if !continues {
            bench.furnish(commit, commit, log)?;
        }
        let outcome = match gate {
            Gate::Project => match site.project_check(&[commit])? {
                Some(script) => bench
                    .check_project(script, site.known_failures(point.last_check.as_ref()), log)
                    .map(drop),
                None => Ok(()),
            },
            Gate::Verify(Rerun { duty, .. }) => {
                let earlier =
                    duty.plan.commands().into_iter().take_while(|script| **script != duty.script);
                for script in earlier.filter(|_| !continues) {
                    verdict(bench.verify(&duty.plan, script, log)).map(drop)?;
                }
                bench.verify(&duty.plan, &duty.script, log).map(drop)
            }
        };
        self.bench = Some((bench, commit.clone(), owner));
        outcome
    }

    fn blame(&mut self, gate: Gate, index: usize, failure: Failure) -> Result<Vec<Event>> {
        let order = self.order;
        let landing = order.points[index].landing.as_ref();
        let culprit = landing.map(|(task, _)| task.clone());
        let victim = match gate {
            Gate::Verify(Rerun { duty, .. }) if culprit.as_ref() != Some(&duty.plan.id) => {
                Some(duty)
            }
            _ => None,
        };
        let failure = match victim {
            Some(duty) => {
                let message =
                    format!("the verify of {} no longer passes: {}", duty.plan.id, failure.message);
                Failure { kind: FailureKind::BrokeOtherTask, message, ..failure }
            }
            None if order.fresh => {
                // Something left in the reused worktree may have made this pass before.
                self.site.pool.discard(&self.site.repo, &Slot::Check)?;
                Failure { message: format!("in a fresh worktree, {}", failure.message), ..failure }
            }
            None => failure,
        };
        let mut events = vec![Event::Run(RunEvent::WaveGatesFailed {
            commit: order.tip.clone(),
            culprit,
            failure: failure.clone(),
        })];
        if let Some((culprit, parent)) = landing {
            let requeued = order.points[index..]
                .iter()
                .filter_map(|point| Some(point.landing.as_ref()?.0.clone()))
                .collect();
            events.push(Event::Run(RunEvent::BranchRewound {
                to: parent.clone(),
                requeued,
                reason: format!("{culprit} fails the wave gates"),
            }));
            let must_pass = victim.map(|duty| Obligation {
                task: duty.plan.id.clone(),
                command: duty.script.clone(),
            });
            events.push(Event::Task(culprit.clone(), TaskEvent::Failed { failure, must_pass }));
        } else if let Some((base, tasks)) = &order.replay {
            // Landing each tree again on the user's commit shows which of them no longer fits.
            let reason = "the landed work fails together with your new commits".to_owned();
            events.push(Event::Run(RunEvent::BranchRewound {
                to: base.clone(),
                requeued: tasks.clone(),
                reason,
            }));
        }
        Ok(events)
    }
}
