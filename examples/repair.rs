//! Follows a task that always fails down the repair tree, using `forge-repair` alone.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use forge_core::{Failure, FailureKind, Repair};
use forge_repair::{Situation, decide, signature};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // Only what did not fail before is the task's fault.
    let before = signature::of_output("test dates ... FAILED", 101, "");
    let now = signature::of_output("test dates ... FAILED\ntest search ... FAILED", 101, "");
    let broken = signature::new_failures(&before, &now).join(", ");
    println!("newly failing: {broken}");

    let mut situation = Situation::new(Failure::new(FailureKind::Verify, broken));
    situation.task.files = vec!["api/search.rs".parse()?, "ui/search.ts".parse()?];
    situation.task.dependents = vec!["1-04".parse()?];
    loop {
        let decision = decide(&situation);
        println!("{}: {}", decision.repair, decision.reason);
        match decision.repair {
            Repair::Retry => situation.history.retries += 1,
            Repair::Decompose => situation.history.split_before = true,
            Repair::Escalate => return Ok(()),
            _ => return Err("a task that another needs was dropped".into()),
        }
    }
}
