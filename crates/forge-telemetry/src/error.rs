//! Why the log cannot be used, or something may not be written or shown.

use std::io;
use std::path::PathBuf;

use crate::Flaw;

/// Why an event was not recorded, or a report not made. It never holds an id.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The event may not be written.
    #[error("the event is refused: {0}")]
    Event(Flaw),
    /// The report may not be shown.
    #[error("the report is refused: {0}")]
    Report(Flaw),
    /// Each of the report's ids is harmless, but its text as a whole holds a secret.
    #[error("the report is refused: it would show a secret")]
    Secret,
    /// The log cannot be read or written.
    #[error("cannot use the telemetry log {}: {source}", path.display())]
    #[non_exhaustive]
    File {
        /// The log.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
}
