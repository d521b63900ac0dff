//! Runs a phase of two tasks with `forge-exec`. One fails its verify at first, and is retried.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use std::fs;

use forge_agent::{Agent, Cancel, Kind};
use forge_exec::{Options, Project, Request, Run, SandboxMode, Update, Validity};
use forge_git::Repo;
use forge_journal::{Event, TaskEvent};

const PLANS: [(&str, &str); 2] = [
    (
        "PLAN-1-01.md",
        "<task><action>Add a greeting</action><files>hello.txt</files>
        <verify>grep -qx hello hello.txt</verify></task>",
    ),
    (
        "PLAN-1-02.md",
        "<task><action>Shout it</action><context>hello.txt</context><files>loud.txt</files>
        <verify>grep -qx HELLO loud.txt</verify></task>",
    ),
];

/// Stands in for a model. `Kind::Claude` and the other CLIs need no script.
const AGENT: &str = "case $FORGE_TASK/$FORGE_ATTEMPT in
    1-01/1) echo helo > hello.txt ;;
    1-01/*) echo hello > hello.txt ;;
    *) tr a-z A-Z < hello.txt > loud.txt ;;
esac";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let (checkout, worktrees) = (tempfile::tempdir()?, tempfile::tempdir()?);
    let folder = checkout.path().join(".planning/phases/1");
    fs::create_dir_all(&folder)?;
    PLANS.iter().try_for_each(|(name, text)| fs::write(folder.join(name), text))?;
    Repo::create(checkout.path(), "Ada", "ada@example.com", "Plan the greeting")?;

    let mut options = Options::new(worktrees.path().to_owned());
    options.agent = Some(Agent::new(Kind::Command, vec!["sh".into(), "-c".into(), AGENT.into()]));
    options.sandbox.mode = SandboxMode::Off;

    let project = Project::open(checkout.path())?;
    let run = Run::prepare(project, options, Request::default(), Cancel::default())?;
    let finished = run.execute(|update, _state| {
        let Update::Record(record) = update else { return };
        let Event::Task(id, event) = &record.event else { return };
        match event {
            TaskEvent::AttemptStarted { attempt, .. } => println!("{id}: attempt {attempt}"),
            TaskEvent::Failed { failure, .. } => println!("{id}: {failure}"),
            TaskEvent::Landed { commit, .. } => println!("{id}: landed as {}", commit.short()),
            _ => {}
        }
    })?;
    println!("{}", finished.status.tally());

    // The verdict is worked out again from the journal and from git.
    let completion = Project::open(checkout.path())?.complete(&finished.status.phase, true)?;
    match completion.verdict {
        Validity::Valid => Ok(()),
        _ => Err(format!("the phase is not complete: {:?}", completion.errors).into()),
    }
}
