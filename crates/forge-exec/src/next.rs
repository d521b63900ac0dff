//! The one thing to do now. Nothing is written.

use forge_core::{Diagnostic, PhaseId};
use forge_journal::{RunLock, Stage, TaskStatus};
use serde::Serialize;

use crate::{Error, Options, Project, Request, Result, Seat};

/// The one thing to do now.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Next {
    /// What sort of thing.
    pub action: Action,
    /// The command, or a sentence where it takes more than one.
    pub next: String,
    /// Why.
    pub reason: String,
    /// The phase that it concerns.
    pub phase: Option<PhaseId>,
}

/// The sorts of thing to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Write the settings.
    Init,
    /// Plan a goal.
    Plan,
    /// Confirm suggested checks.
    Confirm,
    /// Put right what stands in a run's way.
    Fix,
    /// Start a run, or carry on with one.
    Run,
    /// Let the active run work.
    Wait,
    /// Answer a question.
    Answer,
    /// Approve or reject a change.
    Approve,
    /// See to a task that was escalated.
    Resolve,
    /// Make good what keeps a phase from being complete.
    Complete,
    /// Nothing: all is complete.
    Done,
}

impl Project {
    /// What only a person can do comes first, then what stops a run, then the run, then completion.
    #[doc(hidden)]
    pub fn next(&self, options: &Options) -> Result<Next> {
        let is_live = RunLock::holder(&self.store).is_some();
        if let Some(question) = self.questions().into_iter().next() {
            let command = format!("forge answer {} TEXT", question.decision.id);
            return Ok(Next::new(
                Action::Answer,
                command,
                question.decision.to_string(),
                Some(&question.phase),
            ));
        }
        let has_settings = options
            .gates
            .settings_file
            .as_ref()
            .is_some_and(|file| self.root().join(file).exists());
        if options.agent_for(Seat::Implement).is_none() && !has_settings {
            return Ok(Next::new(Action::Init, "forge init", "there are no settings yet", None));
        }
        let Ok(phase) = self.current_phase() else {
            return Ok(Next::new(
                Action::Plan,
                "forge plan new \"GOAL\"",
                "there are no plans yet",
                None,
            ));
        };
        let next = |action, command: String, reason: String| {
            Ok(Next::new(action, command, reason, Some(&phase)))
        };
        if !is_live && self.unplanned(Some(&phase)).is_some() {
            return next(
                Action::Run,
                format!("forge run {phase}"),
                format!("phase {phase} has a description, and is planned as it starts"),
            );
        }
        let status = self.status(Some(&phase))?;
        let stage = |id| self.ledger.phase(&phase).and_then(|state| state.stage(id));
        for task in &status.tasks {
            let (id, detail) = (&task.id, &task.detail);
            match (task.status, stage(id)) {
                (TaskStatus::Waiting, Some(Stage::Waiting(_))) => {
                    return next(
                        Action::Approve,
                        format!("forge approve {id}"),
                        format!("{id} waits {detail}"),
                    );
                }
                (TaskStatus::Escalated, _) if !is_live => {
                    return next(
                        Action::Resolve,
                        format!("forge take {id}"),
                        format!("{id} needs you: {detail}"),
                    );
                }
                _ => {}
            }
        }
        if is_live {
            return next(
                Action::Wait,
                "forge status".to_owned(),
                format!("a run is at work: {}", status.tally()),
            );
        }
        let preflight =
            self.preflight(options, &Request { phase: Some(phase.clone()), ..Request::default() });
        if self.phase(&phase)?.unconfirmed().next().is_some()
            && !preflight.as_ref().is_ok_and(|it| it.finished)
        {
            return next(
                Action::Confirm,
                format!("forge plan confirm-checks {phase}"),
                "suggested checks do not run until you confirm them".to_owned(),
            );
        }
        match preflight {
            Err(Error::Refused(faults)) => {
                let fault = faults
                    .into_iter()
                    .find(Diagnostic::is_error)
                    .unwrap_or_else(|| Diagnostic::error("a run cannot start"));
                next(
                    Action::Fix,
                    fault.hint.unwrap_or_else(|| format!("forge doctor {phase}")),
                    fault.message,
                )
            }
            Err(error) => Err(error),
            Ok(preflight) if !preflight.finished => match &status.next_steps[..] {
                [first, _, ..] if status.status == forge_journal::RunStatus::Escalated => {
                    next(Action::Fix, first.clone(), format!("phase {phase} {}", status.status))
                }
                _ => next(
                    Action::Run,
                    format!("forge run {phase}"),
                    format!("phase {phase} has work left: {}", status.tally()),
                ),
            },
            Ok(_) => match self.complete(&phase, false)?.errors.into_iter().next() {
                Some(gap) => {
                    next(Action::Complete, gap.next, format!("{}: {}", gap.code, gap.message))
                }
                None => next(
                    Action::Done,
                    "forge plan new \"GOAL\"".to_owned(),
                    format!("phase {phase} is complete, and no other has work left"),
                ),
            },
        }
    }
}

impl Next {
    fn new(
        action: Action,
        next: impl Into<String>,
        reason: impl Into<String>,
        phase: Option<&PhaseId>,
    ) -> Self {
        Self { action, next: next.into(), reason: reason.into(), phase: phase.cloned() }
    }
}
