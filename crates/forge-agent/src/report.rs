//! What an agent says of its own run.

use forge_core::Usage;
use serde::de::DeserializeOwned;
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

    /// The JSON that the agent was asked for, from its result file or from its final words.
    pub fn answer<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        let text = self.result.as_deref().unwrap_or(&self.text);
        // Models wrap JSON in a fence or a sentence, and may use braces in that sentence too.
        let mut candidates = text
            .match_indices('{')
            .take(32)
            .map(|(at, _)| T::deserialize(&mut serde_json::Deserializer::from_str(&text[at..])));
        match candidates.next() {
            Some(Err(first)) => candidates.find_map(Result::ok).ok_or(first),
            Some(Ok(answer)) => Ok(answer),
            None => Err(serde::de::Error::custom("the answer holds no JSON object")),
        }
    }
}
