//! What the panel asks of the program that embeds it.

use std::net::SocketAddrV4;

use forge_core::{Diagnostic, ObjectId, PhaseId, TaskId};
use forge_graph::Graph;
use forge_journal::{Hold, Pause, PhaseState};
use serde::Serialize;

use crate::Result;

/// Knows git and the plans, and carries out a person's changes. By default it does none of that.
pub trait Host: Send + Sync + 'static {
    /// A phase that no process is running, brought up to date with its plans: by default the one
    /// last run. With `None`, the journal's word stands.
    fn state(&self, _phase: Option<&PhaseId>) -> Result<Option<PhaseState>> {
        Ok(None)
    }

    /// The patch from one commit to another, with every file in it.
    fn diff(&self, _from: &ObjectId, _to: &ObjectId) -> Result<String> {
        Err(unsupported())
    }

    /// The code graph at a commit, or of the checkout.
    fn graph(&self, _commit: Option<&ObjectId>) -> Result<Graph> {
        Err(unsupported())
    }

    /// Who asks for `change` from the socket at `client`, provided that they may.
    fn admit(&self, _change: &Change, _client: SocketAddrV4) -> Result<String> {
        Err(unsupported())
    }

    /// Makes a change that was confirmed, and returns any warnings.
    fn carry_out(&self, _change: &Change) -> Result<Vec<Diagnostic>> {
        Err(unsupported())
    }
}

/// A host for a panel that shows what is in the journal and its logs, and changes nothing.
#[derive(Clone, Copy, Debug)]
pub struct JournalOnly;

impl Host for JournalOnly {}

/// What a person does to a run.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "change", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Change {
    /// Approves a change that waits, or sends it back.
    Ruling {
        /// Its task.
        task: TaskId,
        /// What was shown. The ruling is for nothing else.
        #[serde(skip)]
        hold: Box<Hold>,
        /// Why it is sent back, if it is.
        rejection: Option<String>,
    },
    /// Answers an open question.
    Answer {
        /// Its id.
        question: String,
        /// The answer.
        text: String,
    },
    /// Gives guidance to the agents of a phase.
    Steer {
        /// That phase.
        #[serde(skip)]
        phase: PhaseId,
        /// The one task that it is for, if any.
        task: Option<TaskId>,
        /// The guidance.
        text: String,
    },
    /// Pauses the active run.
    Pause {
        /// When.
        pause: Pause,
        /// That run, as its lock describes it.
        run: String,
    },
}

fn unsupported() -> Diagnostic {
    Diagnostic::error("this panel has only the journal to go on")
}
