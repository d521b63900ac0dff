//! `forge init`.

use std::fs::File;
use std::io::{ErrorKind, Write};

use forge_agent::Kind;
use forge_core::Diagnostic;
use forge_core::text::list;
use forge_exec::Detected;
use serde::Serialize;

use super::Context;
use crate::exit::{Exit, Result};
use crate::settings::FILE;

#[derive(Serialize)]
struct Initialised<'a> {
    /// False where there was a settings file already, which is left as it is.
    written: bool,
    #[serde(flatten)]
    detected: &'a Detected,
}

pub(crate) fn init(context: &Context) -> Result<Exit> {
    let project = context.project()?;
    let detected = Detected::in_checkout(project.root());
    let written = match File::create_new(project.root().join(FILE))
        .and_then(|mut file| file.write_all(render(&detected).as_bytes()))
    {
        Ok(()) => true,
        Err(error) if error.kind() == ErrorKind::AlreadyExists => false,
        Err(error) => {
            return Err(Diagnostic::error(format!("cannot write {FILE}: {error}"))
                .hint("check the folder's permissions")
                .into());
        }
    };
    context.console.result(&Initialised { written, detected: &detected }, || {
        let headline = if written { format!("Wrote {FILE}.") } else { format!("{FILE} exists, and was left as it is. Found here:") };
        let agent = match &detected.agents[..] {
            [] => format!("none of {} is on PATH; install one, or name your own program under [agent]", list(Kind::CLIS)),
            [only] => only.to_string(),
            [first, others @ ..] => format!("{first} (also installed: {})", list(others)),
        };
        let check = detected.check.as_deref().unwrap_or("none found; set `command` under [verify] to what tests the project");
        let setup = detected.setup.as_ref().map(|setup| format!("  setup  {setup}\n")).unwrap_or_default();
        let plans = if project.catalog().phases().next().is_none() { "`forge plan new \"GOAL\"` writes plans, or write one as .planning/phases/1/PLAN-1-01.md.\nThen " } else { "" };
        format!("{headline}\n  agent  {agent}\n  check  {check}\n{setup}\nNext: {plans}`forge doctor` says whether a run can start.")
    })?;
    Ok(Exit::Success)
}

fn render(detected: &Detected) -> String {
    // What was not found is shown as an example, switched off.
    let line = |key: &str, value: Option<&str>, example: &str| match value {
        Some(value) => format!("{key} = \"{value}\""),
        None => format!("# {key} = \"{example}\""),
    };
    let kind = line("kind", detected.agents.first().map(|kind| kind.name()), "claude");
    let check = line("command", detected.check.as_deref(), "make test");
    let setup = line("setup", detected.setup.as_deref(), "npm ci");
    format!(
        "[agent]\n\
         # claude, codex, gemini, opencode, or command with `command = [\"./my-agent\"]`.\n\
         {kind}\n\n\
         [verify]\n\
         # The project check. Every commit must pass it before it lands.\n\
         {check}\n\n\
         [worktree]\n\
         # Runs in each worktree, and again when a lockfile changes.\n\
         # List ignored files that a worktree needs, such as .env, in .worktreeinclude.\n\
         {setup}\n\n\
         [run]\n\
         # jobs = 4\n\
         # retry_budget = 1\n\
         # keep_going = false\n\
         # timeout = \"2h\"\n\n\
         [budget]\n\
         # Codex and Gemini report no cost: give them [agent.prices], or use run_tokens and task_tokens.\n\
         # run_usd = 50\n\
         # task_usd = 5\n"
    )
}
