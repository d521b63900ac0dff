//! Answers a client before a tool call and when its agent stops. Hooks guide; they are no boundary.

mod shell;
mod write;

use std::path::{Path, PathBuf};

use forge_core::text::list;
use forge_core::{Diagnostic, as_text};
use forge_gates::secrets::{self, RULES_FILE};
use forge_redact::Rules;
use serde::Deserialize;
use serde_json::Value;

use self::write::Write;
use crate::session::{Event, Session};
use crate::{Client, Result, Workplace};

#[derive(Deserialize)]
struct Call {
    hook_event_name: String,
    cwd: Option<PathBuf>,
    #[serde(default)]
    workspace_roots: Vec<PathBuf>,
    tool_name: Option<String>,
    #[serde(default)]
    tool_input: Value,
    /// Whether the agent is stopping after a hook kept it working.
    stop_hook_active: Option<bool>,
    /// How Cursor's agent stopped.
    status: Option<String>,
}

impl Client {
    /// What a hook prints for this input. With nothing, the client goes on as it would have.
    ///
    /// `folder` is used if the input names none.
    pub fn hook(self, input: &str, folder: &Path) -> Result<Option<Value>> {
        let call: Call = serde_json::from_str(input).map_err(|error| {
            Diagnostic::error(format!("the hook's input cannot be read: {error}")).hint(format!(
                "{self} gives it on standard input; `forge install {self}` sets that up"
            ))
        })?;
        let named = call.cwd.iter().chain(&call.workspace_roots).find(|it| it.is_absolute());
        let folder = named.map_or(folder, PathBuf::as_path);
        let (workplace, events) = (Workplace::find(folder), self.events());
        Ok(match &*call.hook_event_name {
            name if name == events.before_tool => {
                before_tool(&workplace, folder, &call)?.map(|reason| self.deny(&reason))
            }
            name if name == events.stop => {
                on_stop(&workplace, &call)?.map(|reason| self.keep_working(&reason))
            }
            _ => None,
        })
    }
}

fn before_tool(workplace: &Workplace, folder: &Path, call: &Call) -> Result<Option<String>> {
    let tool = call.tool_name.as_deref().unwrap_or_default();
    let Some(write) = Write::of(tool, &call.tool_input) else { return Ok(None) };
    let write = write.placed(folder);
    let deny = |workplace: &Workplace, session: &Session, reason| {
        let (step, tool) = (session.step().id.clone(), forge_core::text::headline(tool, 80));
        // The write is denied whether or not that can be noted.
        let _ = workplace.update(|_, log| {
            log.push(session.entry(Event::WriteDenied { step, tool }));
            Ok(())
        });
        Ok(Some(reason))
    };
    let found = secrets::judge(&rules(workplace.root()), &write.within(workplace.root()), None);
    if !found.is_empty() {
        let found = list(found.iter().take(3).map(|it| format!("{} ({})", it.message, it.rule)));
        let reason = format!(
            "Forge denied this write, which holds a secret: {found}. Read it from the environment, which is for the user to \
             set, and build one for a test at run time. If it is no secret, the user can allow it in {RULES_FILE}."
        );
        let session = workplace.state().ok().and_then(|state| state.active);
        return session.map_or(Ok(Some(reason.clone())), |it| deny(workplace, &it, reason));
    }
    // A lock is on a checkout's files, wherever the agent stands.
    for workplace in write.places().flat_map(Workplace::around) {
        if let Some(session) = workplace.state()?.active
            && let Some(reason) = lock(&session)
        {
            return deny(&workplace, &session, reason);
        }
    }
    Ok(None)
}

fn lock(session: &Session) -> Option<String> {
    let place = session.place();
    match &session.asking {
        Some(asking) => Some(format!(
            "Forge denied this write: {place} waits for the user. Ask them this, and call `update_state` with their answer.\n{}",
            asking.question
        )),
        None => session.step().write_lock.then(|| {
            format!(
                "Forge denied this write: {place} only reads. Finish it with `update_state`, or end the workflow with `stop_run`. \
                 `get_workflow_state` has its instructions."
            )
        }),
    }
}

/// An agent that stops to put a question does as it should.
fn on_stop(workplace: &Workplace, call: &Call) -> Result<Option<String>> {
    let is_due = |session: &Session| !session.is_reminded && session.asking.is_none();
    let is_own_choice = call.status.as_deref().is_none_or(|status| status == "completed");
    if call.stop_hook_active == Some(true)
        || !is_own_choice
        || !workplace.state()?.active.iter().any(is_due)
    {
        return Ok(None);
    }
    workplace.update(|state, _| {
        Ok(state.active.as_mut().filter(|it| is_due(it)).map(|session| {
            session.is_reminded = true;
            format!(
                "Forge: {} is not finished. Go on with `get_workflow_state` and `update_state`, or end it with `stop_run`. \
                 If you are waiting for the user, just stop again.",
                session.place()
            )
        }))
    })
}

/// Rules that cannot be read are for `forge gate secrets` to report.
fn rules(root: &Path) -> Rules {
    let config =
        forge_core::file::bytes(&root.join(RULES_FILE), Rules::MOST_CONFIG_BYTES as u64).ok();
    let own = secrets::rules(config.as_deref().map(as_text).as_deref(), Path::new(RULES_FILE));
    own.unwrap_or_else(|_| Rules::builtin())
}
