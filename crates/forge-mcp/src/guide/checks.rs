//! Runs a step's check. An agent's word is not evidence.

use std::process::Command;

use forge_agent::{Owner, Supervision};
use forge_core::text::{abridge, printable};
use forge_core::{Diagnostic, Script};

use super::Guide;
use crate::session::Checked;
use crate::workflow::{Builtin, Check};
use crate::{Query, Result, query};

const OUTPUT_LIMIT: usize = 6 << 10;

/// A check that fails is the error.
pub(super) fn run(guide: &Guide, check: &Check) -> Result<Checked> {
    let failure = match check {
        Check::Run(script) => command(guide, script)?,
        Check::Builtin(Builtin::Plans) => ask(guide, Query::PlanCheck(query::Phase::default())),
        Check::Builtin(Builtin::Secrets) => ask(guide, Query::Gate(query::Gate::secrets())),
        Check::Builtin(Builtin::Project) => {
            return Ok(Checked::NotRun("there is no project check that counts".to_owned()));
        }
    };
    let masked = |text: &str| printable(&guide.redactor.redact(text));
    let name = masked(&check.to_string());
    let Some(output) = failure else { return Ok(Checked::Passed(name)) };
    let output = abridge(&masked(&output), OUTPUT_LIMIT);
    Err(Diagnostic::error(format!("{name} failed, so the step is not done\n{output}"))
        .hint("put that right and call `update_state` again with the same token; if it cannot be, tell the user and call `stop_run`"))
}

fn command(guide: &Guide, script: &Script) -> Result<Option<String>> {
    let root = guide.workplace.root();
    let mut bash = Command::new("bash");
    bash.arg("-c").arg(script.to_bash()).current_dir(root).env("PWD", root);
    let owner = Owner::new(root.join("workflow").as_os_str().as_encoded_bytes());
    let ran = Supervision::new(guide.host.terms()?.timeout, &owner, guide.cancel).run(bash);
    let ran = ran.map_err(|error| {
        Diagnostic::error(format!("cannot run bash: {error}")).hint("install it")
    })?;
    Ok((!ran.exit.is_success()).then(|| format!("{}\n[it {}]", ran.output.trim_end(), ran.exit)))
}

fn ask(guide: &Guide, query: Query) -> Option<String> {
    match guide.host.answer(query) {
        Ok(answer) => (answer["ok"] != true).then(|| answer.to_string()),
        Err(faults) => Some(faults.iter().map(|fault| format!("{fault}\n")).collect()),
    }
}
