//! `opencode run --format json`, which has no final event and reports usage step by step.

use forge_core::Usage;
use serde::Deserialize;

use super::{Line, Transcript};
use crate::{Trouble, TroubleKind, reset};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Event {
    StepStart,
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
    reason: Option<String>,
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
    #[serde(default)]
    response_headers: Headers,
}

#[derive(Default, Deserialize)]
struct Headers {
    #[serde(rename = "retry-after")]
    retry_after: Option<String>,
}

/// Between steps OpenCode is calling the model, and it waits out a rate limit without a word.
pub(super) fn no_answer() -> Trouble {
    Trouble::new(TroubleKind::Unavailable, "it had no answer from the model")
}

impl Line for Event {
    fn apply(self, transcript: &mut Transcript) {
        match self {
            Self::StepStart => transcript.go_on(),
            Self::Text { part } => transcript.text = part.text,
            Self::StepFinish { part: Step { tokens, cost, reason } } => {
                // A step that finishes shows that an earlier error was overcome.
                transcript.conclude(None);
                if reason.as_deref() != Some("stop") {
                    (transcript.is_concluded, transcript.stall) = (false, Some(no_answer()));
                }
                transcript.usage.add(&Usage::new(
                    Some(
                        tokens
                            .input
                            .saturating_add(tokens.cache.read)
                            .saturating_add(tokens.cache.write),
                    ),
                    Some(tokens.cache.read),
                    Some(tokens.output.saturating_add(tokens.reasoning)), // It says 0 for a model whose prices it does not know.
                    cost.filter(|cost| *cost > 0.0),
                ));
            }
            Self::Error { error: Error { name, data } } => {
                let mut trouble = Trouble::classify(
                    data.status_code,
                    data.message.unwrap_or_else(|| name.clone()),
                );
                if name == "ContextOverflowError" {
                    trouble.kind = TroubleKind::ContextOverflow;
                }
                let seconds = data.response_headers.retry_after.and_then(|text| text.parse().ok());
                trouble.reset = seconds.and_then(reset::after).or(trouble.reset);
                transcript.conclude(Some(trouble));
            }
        }
    }
}
