//! Runs an agent, and stops a command at its time limit, using `forge-agent` alone.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use std::process::Command;
use std::time::Duration;

use forge_agent::{Agent, Cancel, Exit, Kind, Owner, Prices, Request, Supervision};

/// Stands in for a model. `Kind::Claude` and the other CLIs need no script.
const AGENT: &str = r#"tr a-z A-Z > greeting.txt
echo '{"summary": "Wrote it.", "input_tokens": 9000, "output_tokens": 500}' > "$FORGE_RESULT_FILE""#;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (worktree, logs) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let (owner, cancel) = (Owner::new("example"), Cancel::default());

    let mut agent = Agent::new(Kind::Command, vec!["sh".into(), "-c".into(), AGENT.into()]);
    agent.prices = Some(Prices::new(3.0, 15.0));
    let request = Request::new("say hello", worktree.path(), logs.path());
    let supervision = Supervision::new(Duration::from_secs(60), &owner, &cancel);
    let report = agent.run(&request, &supervision, |_usage| ())?;
    println!("the agent {}, spent {}, and said: {}", report.exit, report.usage, report.text);
    // A report is the agent's word. The files are the evidence.
    println!("greeting.txt: {}", std::fs::read_to_string(worktree.path().join("greeting.txt"))?);

    let mut stuck = Command::new("sleep");
    stuck.arg("60");
    let ran = Supervision::new(Duration::from_millis(100), &owner, &cancel).run(stuck)?;
    println!("`sleep 60` {}", ran.exit);
    match ran.exit {
        Exit::TimedOut(_) => Ok(()),
        _ => Err("the command was not stopped".into()),
    }
}
