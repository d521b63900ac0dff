//! Exit codes, and the error that carries one.

use std::process::ExitCode;

use forge_core::Diagnostic;
use forge_journal::Outcome;

pub(crate) type Result<T, E = Failed> = std::result::Result<T, E>;

/// Every status that `forge` exits with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    Success,
    Error,
    Usage,
    Gate,
    NeedsPerson,
    Timeout,
    CtrlC,
    /// Of `forge gate` and `forge telemetry check`.
    Finding,
    /// Of `forge gate`.
    CannotJudge,
    /// Of `forge graph` and `forge memory`: a name is ambiguous or unknown.
    NoSuchName,
    /// Of `forge telemetry`: the log cannot be used, or a report is refused.
    Withheld,
}

/// A command that could not go on.
#[derive(Debug)]
pub(crate) struct Failed {
    pub diagnostics: Vec<Diagnostic>,
    pub exit: Exit,
}

impl Failed {
    /// The one cause, for a caller that has room for no more.
    pub(crate) fn first(error: impl Into<Self>) -> Diagnostic {
        let mut all = error.into().diagnostics.into_iter();
        all.find(Diagnostic::is_error).unwrap_or_else(|| Diagnostic::error("it failed"))
    }
}

impl From<Outcome> for Exit {
    fn from(outcome: Outcome) -> Self {
        match outcome {
            Outcome::Completed | Outcome::Paused => Self::Success,
            Outcome::Escalated | Outcome::Undelivered | Outcome::OverBudget => Self::NeedsPerson,
            Outcome::Timeout => Self::Timeout,
            Outcome::GateFailed => Self::Gate,
            _ => Self::Error,
        }
    }
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Error | Exit::Finding => 1,
            Exit::Usage | Exit::CannotJudge | Exit::Withheld => 2,
            Exit::Gate | Exit::NoSuchName => 3,
            Exit::NeedsPerson => 10,
            Exit::Timeout => 124,
            Exit::CtrlC => 130,
        })
    }
}

impl From<Vec<Diagnostic>> for Failed {
    fn from(diagnostics: Vec<Diagnostic>) -> Self {
        Self { diagnostics, exit: Exit::Error }
    }
}

impl From<Diagnostic> for Failed {
    fn from(diagnostic: Diagnostic) -> Self {
        vec![diagnostic].into()
    }
}

impl From<forge_exec::Error> for Failed {
    fn from(error: forge_exec::Error) -> Self {
        error.diagnostics().into()
    }
}

impl From<forge_journal::Error> for Failed {
    fn from(error: forge_journal::Error) -> Self {
        forge_exec::Error::from(error).into()
    }
}

impl From<forge_git::Error> for Failed {
    fn from(error: forge_git::Error) -> Self {
        forge_exec::Error::from(error).into()
    }
}
