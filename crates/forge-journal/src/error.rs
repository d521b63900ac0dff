//! Why the journal or a view cannot be used.

use std::io;
use std::path::{Path, PathBuf};

use forge_core::Diagnostic;

use crate::record::FORMAT_VERSION;

/// Why the journal or a view cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another process holds the run lock.
    #[error("another run is active in this repository ({0})")]
    Locked(String),
    /// A record is of a format that this version does not know.
    #[error(
        "line {line} of the journal has format version {found}, and this Forge reads version {FORMAT_VERSION}"
    )]
    Version {
        /// The record's version.
        found: u32,
        /// Its line.
        line: u64,
    },
    /// The journal was removed or written to under its writer.
    #[error("{} was removed or changed while this run was writing it", .0.display())]
    Disturbed(PathBuf),
    /// A whole record is not what was written.
    #[error("the journal is damaged at line {line} of {}: {reason}", path.display())]
    Damaged {
        /// The journal.
        path: PathBuf,
        /// The record's line.
        line: u64,
        /// What is wrong with it.
        reason: String,
    },
    /// Guidance cannot be queued.
    #[error("the guidance is refused: {0}")]
    Guidance(String),
    /// The file system refused.
    #[error("{}: {source}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    /// The error with the next step.
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(self.to_string()).hint(match self {
            Self::Locked(_) => {
                "wait for it, or stop it with `forge pause`; `forge status` shows how far it is"
            }
            Self::Guidance(_) => {
                "give a few sentences, as in `forge steer \"Use Redis for sessions\"`"
            }
            Self::Version { .. } => {
                "use the newer Forge that wrote it or, if there is none, restore the file"
            }
            Self::Disturbed(_) => {
                "leave that folder alone during a run; running again carries on from what is there"
            }
            Self::Damaged { .. } => {
                "restore the file, or move it aside: trailers and summaries then say what is done"
            }
            Self::File { .. } => {
                "check the disk's free space and the file's permissions, then run again"
            }
        })
    }
}
