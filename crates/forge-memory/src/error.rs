//! Why memory could not do as it was asked.

use std::io;
use std::path::{Path, PathBuf};

use forge_core::text::list;

use crate::Slug;
use crate::entry::MOST_CHARACTERS;

/// Why memory could not do as it was asked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// [`Options::write`](crate::Options::write) is off.
    #[error("writing to memory is turned off")]
    ReadOnly,
    /// Another writer has kept the log locked for longer than [`Options::patience`](crate::Options::patience).
    #[error("another process has the memory locked")]
    Busy,
    /// The text has no word in it.
    #[error("the entry has no words")]
    Empty,
    /// The text has so many characters, which is over 600.
    #[error("the entry has {0} characters, and may have {MOST_CHARACTERS}")]
    TooLong(usize),
    /// A text is no [`Slug`].
    #[error("an id or a type is 1 to 80 letters, digits, dashes, underscores or dots")]
    Slug,
    /// An entry is said to be about something that is not a file of the repository.
    #[error("{} is not a file of the repository", .0.display())]
    NoFile(PathBuf),
    /// No entry's id is, or starts with, the text.
    #[error("no entry has that id")]
    Unknown,
    /// The ids of several start with it. These are the first.
    #[error("that is the start of several ids: {}", list(.0))]
    Ambiguous(Vec<Slug>),
    /// The entry is this file of the repository, which only its owners remove.
    #[error("that entry is the file {}", .0.display())]
    Committed(PathBuf),
    /// A file cannot be read or written.
    #[error("cannot use {}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// Which.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }
}
