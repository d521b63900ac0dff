//! `opencode run --format json`, which has no final event and reports usage step by step.

use forge_core::Usage;
use serde::Deserialize;

use super::{Line, Transcript};
use crate::{Trouble, TroubleKind};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Event {
    Text { part: Text },
    StepFinish { part: Step },
    Error { error: Error },
}

#[derive(Deserialize)]
pub(super) struct Text {
    text: String,
}

#[derive(Deserialize)]
pub(super) struct Step {
    tokens: Tokens,
    cost: Option<f64>,
}

/// Each count leaves out the others.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: u64,
    output: u64,
    reasoning: u64,
    cache: Cache,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Cache {
    read: u64,
    write: u64,
}

#[derive(Deserialize)]
pub(super) struct Error {
    name: String,
    #[serde(default)]
    data: Details,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Details {
    message: Option<String>,
    status_code: Option<u64>,
}

impl Line for Event {
    fn apply(self, transcript: &mut Transcript) {
        match self {
            Self::Text { part } => transcript.text = part.text,
            Self::StepFinish { part: Step { tokens, cost } } => {
                // A step that finishes shows that an earlier error was overcome.
                transcript.trouble = None;
                transcript.usage.add(&Usage {
                    input_tokens: Some(
                        tokens
                            .input
                            .saturating_add(tokens.cache.read)
                            .saturating_add(tokens.cache.write),
                    ),
                    cached_tokens: Some(tokens.cache.read),
                    output_tokens: Some(tokens.output.saturating_add(tokens.reasoning)),
                    cost_usd: cost,
                });
            }
            Self::Error { error: Error { name, data } } => {
                let mut trouble = Trouble::classify(
                    data.status_code,
                    data.message.unwrap_or_else(|| name.clone()),
                );
                if name == "ContextOverflowError" {
                    trouble.kind = TroubleKind::ContextOverflow;
                }
                transcript.trouble = Some(trouble);
            }
        }
    }
}
