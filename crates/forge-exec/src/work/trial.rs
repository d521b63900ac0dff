//! Runs the tests that were written for findings, to see each fail.

use forge_agent::Exit;
use forge_core::review::Fate;
use forge_git::Author;
use forge_journal::{Disposal, Event, LogFile, TaskEvent, Trial};

use super::rework::with_tests;
use crate::Result;
use crate::bench::{Bench, Log, Slot};
use crate::error::verdict;
use crate::order::TrialOrder;
use crate::site::Site;

/// The shell's own statuses, for a command that it could not start.
const NOT_STARTED: [i32; 2] = [126, 127];

pub(super) fn run(site: &Site, order: &TrialOrder) -> Result<Vec<Event>> {
    let log = Log(site.store.attempt_log(&order.plan.id, order.attempt, LogFile::Verify));
    let mut bench = Bench::open(site, &Slot::Check, &order.commit)?;
    let (mut red, mut verdicts) = (Vec::new(), Vec::new());
    for Trial { finding, test } in &order.trials {
        log.append(&format!("# The test for {finding}, which should fail"))?;
        let tree = with_tests(site, &order.commit, [test])?;
        let commit = site.repo.commit(&tree, &[&order.commit], finding, Author::Forge)?;
        let why = match verdict(bench.furnish(&commit, &commit, &log))? {
            Err(failure) => failure.message,
            Ok(()) => match bench.run_script(&test.command, &log)?.exit {
                Exit::Code(0) => "its test passes".to_owned(),
                exit @ Exit::Code(code) if NOT_STARTED.contains(&code) => {
                    format!("its test did not run: it {exit}")
                }
                // A crash or a hang may be the very fault.
                _ => {
                    red.push(finding.clone());
                    continue;
                }
            },
        };
        let reason = format!("it was not reproduced: {why}");
        verdicts.push(Disposal { finding: finding.clone(), fate: Fate::Deferred, reason });
    }
    Ok(vec![Event::Task(order.plan.id.clone(), TaskEvent::TestsTried { red, verdicts })])
}
