//! Runs a step's check. An agent's word is not evidence.

use std::process::Command;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, SystemTime};

use forge_agent::{Owner, Supervision};
use forge_core::text::{abridge, printable};
use forge_core::{Catalog, Diagnostic, Script};

use super::Guide;
use crate::session::{Checked, Session};
use crate::workflow::{Builtin, Check};
use crate::{Query, Result, query};

const POLLING: Duration = Duration::from_secs(1);
const OUTPUT_LIMIT: usize = 6 << 10;

/// A check that fails is the error.
pub(super) fn run(guide: &Guide, session: &Session, check: &Check) -> Result<Checked> {
    let failure = match check {
        Check::Run(script) => command(guide, session, script)?,
        Check::Builtin(Builtin::Plans) if !has_new_plan(guide, session) => {
            Some("no plan has been written since the workflow was proposed".to_owned())
        }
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

fn has_new_plan(guide: &Guide, session: &Session) -> bool {
    let root = guide.workplace.root();
    // A file system's clock may lag by a tick.
    let since = SystemTime::UNIX_EPOCH
        + session
            .proposed_at
            .as_duration()
            .unsigned_abs()
            .saturating_sub(Duration::from_millis(20));
    Catalog::load(root).phases().flat_map(|phase| phase.plans()).any(|plan| {
        root.join(&plan.location.file)
            .metadata()
            .and_then(|it| it.modified())
            .is_ok_and(|it| it >= since)
    })
}

/// It is stopped if the workflow moves on or ends meanwhile, as another server can make it.
fn command(guide: &Guide, session: &Session, script: &Script) -> Result<Option<String>> {
    let root = guide.workplace.root();
    let mut bash = Command::new("bash");
    bash.arg("-c").arg(script.to_bash()).current_dir(root).env("PWD", root);
    let owner = Owner::new(root.join("workflow").as_os_str().as_encoded_bytes());
    let supervision = Supervision::new(guide.host.terms()?.timeout, &owner, guide.cancel);
    let (running, ended) = mpsc::channel::<()>();
    let ran = thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(POLLING) == Err(RecvTimeoutError::Timeout) {
                if guide.workplace.state().is_ok_and(|mut it| it.holder(&session.token).is_err()) {
                    guide.cancel.cancel();
                }
            }
        });
        (supervision.run(bash), drop(running)).0
    });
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
