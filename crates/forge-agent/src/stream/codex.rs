//! `codex exec --json`. Its `error` events can be harmless; only `turn.failed` is final.

use forge_core::Usage;
use serde::Deserialize;

use super::{Line, Transcript};
use crate::Trouble;

#[derive(Deserialize)]
#[serde(tag = "type")]
pub(super) enum Event {
    #[serde(rename = "item.started")]
    Started,
    #[serde(rename = "error")]
    Retry { message: String },
    #[serde(rename = "item.completed")]
    Item { item: Item },
    #[serde(rename = "turn.completed")]
    Completed { usage: Tokens },
    #[serde(rename = "turn.failed")]
    Failed { error: Error },
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Item {
    AgentMessage {
        text: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct Tokens {
    input_tokens: Option<u64>,
    cached_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct Error {
    message: String,
}

impl Line for Event {
    fn apply(self, transcript: &mut Transcript) {
        match self {
            Self::Started | Self::Item { item: Item::Other } => transcript.go_on(),
            Self::Retry { message } => transcript.retry(Trouble::classify(None, message)),
            Self::Item { item: Item::AgentMessage { text } } => {
                transcript.go_on();
                transcript.text = text;
            }
            Self::Completed { usage } => {
                transcript.usage.add(&Usage::new(
                    usage.input_tokens,
                    usage.cached_input_tokens,
                    usage.output_tokens,
                    None,
                ));
                transcript.conclude(None);
            }
            Self::Failed { error } => {
                transcript.conclude(Some(Trouble::classify(None, error.message)))
            }
        }
    }
}
