//! Why there is no graph.

use std::io;
use std::path::{Path, PathBuf};

/// Why a graph could not be built or stored. A source file that cannot be read is no error, but a
/// [`Problem`](crate::Problem).
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The repository, or a file that was saved from it, cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason, or what is wrong with the content.
        source: io::Error,
    },
    /// The store cannot be written.
    #[error("cannot write {}: {source}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file or folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// The folder of one of the [`Projects`](crate::Projects) is not there.
    #[error("cannot open the project {}: {source}", path.display())]
    #[non_exhaustive]
    NoProject {
        /// The folder.
        path: PathBuf,
        /// The system's reason.
        source: io::Error,
    },
    /// Two of the [`Projects`](crate::Projects) would have one name or one folder.
    #[error("{} has the name or the folder of {other}", path.display())]
    #[non_exhaustive]
    SameProject {
        /// The folder of the second.
        path: PathBuf,
        /// The name of the first.
        other: String,
    },
    /// The new graph breaks a rule that all must keep. It is a defect in this library.
    #[error("the new graph is not valid: {0}")]
    Invalid(String),
    /// A text is not the JSON export of a graph.
    #[error("it is no graph that was exported as JSON: {0}")]
    Export(String),
    /// The system would not start a thread.
    #[error("cannot start the threads that build the graph: {0}")]
    Threads(String),
}

impl Error {
    pub(crate) fn reading(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Read { path: path.to_owned(), source }
    }

    pub(crate) fn writing(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::Write { path: path.to_owned(), source }
    }
}
