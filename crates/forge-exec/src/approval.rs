//! A person's ruling on a change that waits for one.

use std::net::SocketAddrV4;

use forge_core::{Diagnostic, PhaseId, TaskId};
use forge_journal::{Event, Hold, PhaseState, Reply, Ruling, Stage, Store};
use serde::Serialize;

use crate::{Error, Options, Project, Result};

/// A change that waits for a person, as they are to see it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Proposal {
    /// The task.
    pub id: TaskId,
    /// Its name.
    pub name: String,
    /// Why it waits, and what was checked.
    #[serde(flatten)]
    pub hold: Hold,
    /// The change, as a patch in which no attribute can hide a file.
    pub diff: String,
}

/// What became of a ruling or an answer.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Ruled {
    /// Who gave it.
    pub by: String,
    /// Whether a run is active, which takes it from the inbox. Otherwise it is in the journal.
    pub is_live: bool,
    /// What went wrong in pushing it.
    pub errors: Vec<Diagnostic>,
}

impl Project {
    /// The change of a task that waits.
    pub fn proposal(&self, id: &TaskId) -> Result<Proposal> {
        let task = self.ledger.phase(id.phase()).and_then(|state| state.tasks.get(id));
        let Some((task, Stage::Waiting(hold))) = task.map(|task| (task, &task.stage)) else {
            let hint = match task.and_then(|task| task.approval.as_ref()) {
                Some(approval) => format!(
                    "{} has approved it; `forge run --redo {id}` does it anew instead",
                    approval.by
                ),
                None => format!("`forge status {}` says where it stands", id.phase()),
            };
            return Err(Diagnostic::error(format!("{id} is not waiting for approval"))
                .hint(hint)
                .into());
        };
        if self.catalog.plan(id).is_none_or(|plan| plan.fingerprint() != task.info.fingerprint) {
            let fault = Diagnostic::error(format!(
                "the plan of {id} has changed since this change was made"
            ));
            return Err(fault
                .hint(format!("`forge run {}` does the task again", id.phase()))
                .into());
        }
        let diff = self.repo.patch_to_read(&hold.parent, &hold.commit, &[])?;
        Ok(Proposal { id: id.clone(), name: task.info.name.clone(), hold: hold.clone(), diff })
    }

    /// Who is ruling, by git's identity, provided that they may.
    #[doc(hidden)]
    pub fn approver(&self, options: &Options) -> Result<String> {
        if self.owner().has_started_this_process() {
            let fault = Diagnostic::error("an agent or a check cannot approve, reject or answer");
            return Err(fault.hint("a person runs this, from outside the run").into());
        }
        let hint = "set user.name and user.email with `git config`";
        let by = self
            .repo
            .identity()?
            .ok_or_else(|| Diagnostic::error("git does not know who you are").hint(hint))?;
        if !options.gates.may_approve(&by) {
            let fault = Diagnostic::error(format!("{by} is not among the approvers"));
            return Err(fault
                .hint("ask one of those under `approvers` in the [gates] of forge.toml")
                .into());
        }
        Ok(by)
    }

    /// Whether the client end of a local TCP connection is held by an agent or a check. Only Linux
    /// can tell.
    #[doc(hidden)]
    pub fn is_agents(&self, client: SocketAddrV4) -> bool {
        self.owner().holds_socket(client)
    }

    /// Approves just what `proposal` shows or, given a `rejection`, sends it back to an agent.
    pub fn rule(
        self,
        proposal: &Proposal,
        rejection: Option<String>,
        options: Options,
    ) -> Result<Ruled> {
        let (id, by) = (&proposal.id, self.approver(&options)?);
        let rejection = rejection.map(|why| self.redactor().redact(&why).into_owned());
        Ruling::new(&proposal.hold, by.clone(), rejection).send(&self.store, id)?;
        self.take_mail(id.phase(), by, options, |project| {
            match project.recorded_state(id.phase()).stage(id) {
                Some(Stage::Waiting(now)) if *now != proposal.hold => {
                    Ruling::discard(&project.store, id);
                    let fault = Diagnostic::error(format!(
                        "the change of {id} is no longer the one that was shown"
                    ));
                    Err(fault.hint("run the command again").into())
                }
                _ => Ok(()),
            }
        })
    }

    /// Journals what is in the inbox, if it still `holds`. A run that is active does that itself.
    pub(crate) fn take_mail(
        mut self,
        phase: &PhaseId,
        by: String,
        options: Options,
        holds: impl FnOnce(&Self) -> Result<()>,
    ) -> Result<Ruled> {
        let mut recorder = match self.lock() {
            Err(Error::Journal(forge_journal::Error::Locked(_))) => {
                return Ok(Ruled { by, is_live: true, errors: Vec::new() });
            }
            other => other?,
        };
        holds(&self)?;
        let state = self.recorded_state(phase);
        recorder.record(phase, mail(&self.store, &state, &options), |_, _| ())?;
        let errors = if options.remote.push && state.started {
            self.push(phase, options)?
        } else {
            Vec::new()
        };
        Ok(Ruled { by, is_live: false, errors })
    }
}

/// The rulings and the answers in the inbox that a phase waits for, from those who may give them.
pub(crate) fn mail(store: &Store, state: &PhaseState, options: &Options) -> Vec<Event> {
    let rulings = Ruling::received(store, state, |it| options.gates.may_approve(&it.by));
    [rulings, Reply::received(store, state, |it| options.gates.may_approve(&it.by))].concat()
}
