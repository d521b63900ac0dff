//! Checks landed tasks against each other, and finds the one to blame.

mod policies;

use forge_core::text::count;
use forge_core::{Failure, GateReport, GateStatus, ObjectId};
use forge_journal::{Event, Obligation, RunEvent, TaskEvent};

use self::policies::{Policies, Policy};
use crate::Result;
use crate::bench::{Bench, Log, Results, Slot};
use crate::error::{Tried, verdict};
use crate::order::{GatesOrder, Point, Rerun};
use crate::site::Site;

pub(super) fn run(site: &Site, order: &GatesOrder) -> Result<Vec<Event>> {
    let log = Log(site.store.gates_log(&order.branch.tip));
    // The last check takes nothing from the reused worktrees, not even their word.
    let own = Results::default();
    let results = if order.fresh { &own } else { &site.results };
    let policies = Policies::new(site, order);
    let events =
        Gates { site, order, log, policies, results, station: None, commands: 0, is_weaker: false }
            .judge();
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
    Policy(Policy),
}

struct Gates<'a> {
    site: &'a Site,
    order: &'a GatesOrder,
    log: Log,
    policies: Policies<'a>,
    results: &'a Results,
    station: Option<Station<'a>>,
    commands: usize,
    /// Whether the project check has failed, in the ways that it did before.
    is_weaker: bool,
}

/// The bench as the last probe that passed left it.
struct Station<'a> {
    bench: Bench<'a>,
    commit: ObjectId,
}

impl<'a> Gates<'a> {
    fn judge(mut self) -> Result<Vec<Event>> {
        let (order, tip) = (self.order, &self.order.branch.tip);
        let last = order.points.len() - 1;
        // The newest landing was checked on this very commit, which only a fresh worktree can add to.
        let is_proven = |since: usize| {
            !order.fresh && last > 0 && since == last && order.points[last].commit == *tip
        };
        let project = (!is_proven(last)).then_some(Gate::Project);
        let verifies = order.verifies.iter().filter(|rerun| !is_proven(rerun.since));

        let mut reports = Vec::new();
        let mut policy = |policy| {
            reports.push(self.policies.outlook(policy, tip)?);
            Ok(reports
                .last()
                .filter(|report| report.status != GateStatus::NotRun)
                .map(|_| Gate::Policy(policy)))
        };
        let scanner: Result<_> = policy(Policy::Scanner);
        let rest: Result<Vec<_>> =
            [Policy::Secrets, Policy::Retention, Policy::Audit].into_iter().map(policy).collect();
        let checks = project.into_iter().chain(verifies.map(Gate::Verify));

        let mut events = Vec::new();
        for gate in scanner?.into_iter().chain(checks).chain(rest?.into_iter().flatten()) {
            let mut probe = |repeats| verdict(self.probe(gate, tip, &order.points[last], repeats));
            let Err(first) = probe(false)? else { continue };
            // Bisecting after a failure that does not repeat would blame whoever landed last.
            let Err(failure) = probe(true)? else {
                let message = format!(
                    "a check is flaky: on {}, {}, and then passed",
                    tip.short(),
                    first.message
                );
                events.push(Event::Run(RunEvent::Notice { message }));
                continue;
            };
            let (point, failure) = self.first_bad(gate, failure)?;
            match obsolescence(order, gate, point) {
                Some(obsolete) => events.push(obsolete),
                None => {
                    events.extend(self.blame(gate, point, failure)?);
                    return Ok(events);
                }
            }
        }
        let (status, note) = match self.commands {
            0 if order.fresh => (GateStatus::NotRun, "there is no command".to_owned()),
            0 => (GateStatus::Passed, "as the last task landed".to_owned()),
            commands if self.is_weaker => (
                GateStatus::Passed,
                format!(
                    "{}; the project check fails, but in no new way",
                    count(commands, "command")
                ),
            ),
            commands => (GateStatus::Passed, count(commands, "command")),
        };
        reports.insert(1, GateReport::because(forge_core::Gate::Checks, status, note));
        let passed = RunEvent::WaveGatesPassed {
            gates: reports,
            commit: tip.clone(),
            fresh: order.fresh,
            commands: self.commands,
        };
        events.push(Event::Run(passed));
        Ok(events)
    }

    /// Bisects for the first point at which `gate` fails, given that it fails at the last. No earlier
    /// pass counts, since what has changed may be outside the tree.
    fn first_bad(&mut self, gate: Gate<'a>, mut failure: Failure) -> Result<(&'a Point, Failure)> {
        let since = match gate {
            Gate::Project | Gate::Policy(_) => 0,
            Gate::Verify(rerun) => rerun.since,
        };
        // A task that changed nothing shares its commit with the point before it, and is no suspect.
        let mut suspects: Vec<&Point> = self.order.points[since..].iter().collect();
        suspects.dedup_by_key(|point| &point.commit);
        let (mut good_below, mut bad) = (0, suspects.len() - 1);
        while good_below < bad {
            let middle = good_below.midpoint(bad);
            match verdict(self.probe(gate, &suspects[middle].commit, suspects[middle], true))? {
                Ok(()) => good_below = middle + 1,
                Err(found) => (bad, failure) = (middle, found),
            }
        }
        Ok((suspects[bad], failure))
    }

    fn probe(&mut self, gate: Gate, commit: &ObjectId, point: &Point, repeats: bool) -> Tried<()> {
        let (site, log, results) = (self.site, &self.log, self.results);
        let slot = if self.order.fresh { Slot::Fresh } else { Slot::Check };
        let open = || {
            let mut bench = Bench::open(site, &slot, commit)?;
            (bench.results, bench.repeats) = (results, repeats);
            Ok(bench)
        };
        if let Gate::Policy(policy) = gate {
            self.station = None;
            return self.policies.probe(policy, commit, open, log);
        }
        let mut bench = match self.station.take().filter(|station| station.commit == *commit) {
            Some(station) => station.bench,
            None => log.append(&format!("# At {}", commit.short())).and_then(|()| open())?,
        };
        match gate {
            Gate::Verify(rerun) => {
                self.commands += 1;
                bench.uphold(commit, &rerun.duty, log)?;
            }
            _ if let Some(script) = site.project_check(&[commit])? => {
                self.commands += 1;
                let known = site.known_failures(point.last_check.as_ref());
                self.is_weaker |=
                    bench.check_project(commit, script, known, log)?.known_failures.is_some();
            }
            _ => bench.furnish(commit, commit, log)?,
        }
        bench.repeats = false;
        self.station = Some(Station { bench, commit: commit.clone() });
        Ok(())
    }

    fn blame(&self, gate: Gate, point: &Point, failure: Failure) -> Result<Vec<Event>> {
        let (order, culprit) = (self.order, point.task.as_ref());
        let victim = match gate {
            Gate::Verify(Rerun { duty, .. }) if culprit != Some(&duty.plan.id) => Some(duty),
            _ => None,
        };
        let failure = match victim {
            Some(duty) => duty.broken(failure),
            None if order.fresh && !matches!(gate, Gate::Policy(_)) => {
                // Something left in a reused worktree may have made this pass before.
                self.site.pool.discard(&self.site.repo, &Slot::Check)?;
                self.site.results.forget();
                Failure::new(failure.kind, format!("in a fresh worktree, {}", failure.message))
                    .with_output(failure.output)
            }
            None => failure,
        };
        let commit = order.branch.tip.clone();
        let failed = RunEvent::WaveGatesFailed {
            commit,
            culprit: culprit.cloned(),
            failure: failure.clone(),
        };
        let mut events = vec![Event::Run(failed)];
        match culprit {
            Some(culprit) => {
                let reason = format!("{culprit} fails the wave gates");
                events.extend(order.branch.rewind_past(culprit).map(|rewind| rewind.event(reason)));
                let must_pass = victim.map(|duty| Obligation {
                    task: duty.plan.id.clone(),
                    command: duty.script.clone(),
                });
                events.push(Event::Task(culprit.clone(), TaskEvent::Failed { failure, must_pass }));
            }
            // Landing each tree again on the user's commit shows which of them no longer fits.
            None => events.extend(order.undo_merge.clone().map(|rewind| {
                rewind.event("the landed work fails together with your new commits".to_owned())
            })),
        }
        Ok(events)
    }
}

/// The report that a verify no longer applies, if a task that depends on its own is what broke it.
fn obsolescence(order: &GatesOrder, gate: Gate, point: &Point) -> Option<Event> {
    let Gate::Verify(rerun) = gate else { return None };
    let dependents = order.dag.dependents(&rerun.duty.plan.id);
    let successor = dependents.iter().find(|id| order.adopted.contains(*id));
    let by = point.task.as_ref().or(successor).filter(|by| dependents.contains(*by))?;
    let obsolete = TaskEvent::VerifyObsolete { command: rerun.duty.script.clone(), by: by.clone() };
    Some(Event::Task(rerun.duty.plan.id.clone(), obsolete))
}
