//! What an agent says of its own run.

use forge_core::Usage;
use serde::{Deserialize, Serialize};

use crate::{Exit, Trouble};

/// The end of one agent process.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// How the process ended.
    pub exit: Exit,
    /// Its final words.
    pub text: String,
    /// What it cost.
    pub usage: Usage,
    /// The error that it ended on, if any.
    pub trouble: Option<Trouble>,
    /// The result file, if it wrote one.
    pub(crate) result: Option<String>,
}

impl Report {
    /// The text of its result file, if it wrote one.
    pub fn result_file(&self) -> Option<&str> {
        self.result.as_deref()
    }
}
