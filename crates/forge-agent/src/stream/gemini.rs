//! Gemini CLI's `stream-json`, in which the final text arrives in pieces.

use forge_core::Usage;
use serde::Deserialize;

use super::{LINE_LIMIT, Line, Transcript};
use crate::Trouble;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Event {
    Message { role: Speaker, content: String },
    ToolUse,
    Result { error: Option<Error>, stats: Option<Stats> },
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Speaker {
    Assistant,
}

#[derive(Deserialize)]
pub(super) struct Error {
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Stats {
    /// Thinking is counted here and not in `output_tokens`.
    total_tokens: u64,
    input_tokens: u64,
    output_tokens: u64,
    cached: u64,
}

impl Line for Event {
    fn apply(self, transcript: &mut Transcript) {
        match self {
            Self::Message { role: Speaker::Assistant, content } => {
                if transcript.text.len() < LINE_LIMIT {
                    transcript.text.push_str(&content);
                }
            }
            // What it said before a tool call was not its last word.
            Self::ToolUse => transcript.text.clear(),
            Self::Result { error, stats } => {
                transcript.conclude(error.map(|error| Trouble::classify(None, error.message)));
                transcript.usage = stats.map_or_else(Usage::default, |stats| {
                    Usage::new(
                        Some(stats.input_tokens),
                        Some(stats.cached),
                        Some(
                            stats
                                .output_tokens
                                .max(stats.total_tokens.saturating_sub(stats.input_tokens)),
                        ),
                        None,
                    )
                });
            }
        }
    }
}
