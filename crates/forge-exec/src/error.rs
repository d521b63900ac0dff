//! What stops a command, as opposed to what fails a task.

use std::io;
use std::path::{Path, PathBuf};

use forge_core::{Diagnostic, Failure};

use crate::disk;

/// Why a command could not go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Things that the user must put right first.
    #[error("{}", .0.iter().map(ToString::to_string).collect::<Vec<_>>().join("\n"))]
    Refused(Vec<Diagnostic>),
    /// Git failed.
    #[error(transparent)]
    Git(#[from] forge_git::Error),
    /// The journal or a view of it could not be read or written.
    #[error(transparent)]
    Journal(#[from] forge_journal::Error),
    /// A file could not be read or written, or a program could not be started.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// The file or the program.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
    /// The run was cancelled.
    #[error("interrupted")]
    Interrupted,
}

impl Error {
    /// The causes, each with its next step.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        let error = Diagnostic::error(self.to_string());
        vec![match self {
            Self::Refused(faults) => return faults.clone(),
            _ if disk::is_blamed_in(&error.message) => error.hint(disk::HINT),
            Self::Journal(error) => error.diagnostic(),
            Self::Git(forge_git::Error::Spawn(_)) => error.hint("install git and put it on PATH"),
            Self::Git(_) => error.hint("put right what git reports, then run the command again"),
            Self::File { .. } => error.hint("check the path, its permissions and the disk's free space, then run the command again"),
            Self::Interrupted => error.hint("run the command again"),
        }]
    }

    pub(crate) fn file(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.as_ref().to_owned(), source }
    }
}

impl From<Diagnostic> for Error {
    fn from(fault: Diagnostic) -> Self {
        Self::Refused(vec![fault])
    }
}

/// Why a tree got no further: it is at fault, or something else is.
pub(crate) enum Setback {
    Failed(Failure),
    Error(Error),
}

pub(crate) type Tried<T> = Result<T, Setback>;

impl From<Failure> for Setback {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl<E: Into<Error>> From<E> for Setback {
    fn from(error: E) -> Self {
        Self::Error(error.into())
    }
}

/// Separates the tree's failure, which is an outcome, from an error, which is passed on.
pub(crate) fn verdict<T>(tried: Tried<T>) -> Result<Result<T, Failure>, Error> {
    match tried {
        Ok(value) => Ok(Ok(value)),
        Err(Setback::Failed(failure)) => Ok(Err(failure)),
        Err(Setback::Error(error)) => Err(error),
    }
}
