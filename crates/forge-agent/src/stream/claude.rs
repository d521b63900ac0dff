//! Claude Code's `stream-json`. Its `subtype` says `success` even on an API error.

use std::collections::BTreeMap;

use forge_core::Usage;
use jiff::Timestamp;
use serde::Deserialize;

use super::{Line, Transcript};
use crate::{Trouble, TroubleKind};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Event {
    Assistant {
        message: Message,
    },
    System {
        subtype: String,
        error_status: Option<u64>,
    },
    #[serde(rename = "rate_limit_event")]
    Limit {
        rate_limit_info: Limit,
    },
    Result {
        #[serde(default)]
        is_error: bool,
        api_error_status: Option<u64>,
        result: Option<String>,
        #[serde(default)]
        errors: Vec<String>,
        total_cost_usd: Option<f64>,
        usage: Option<Tokens>,
        /// Unlike `usage`, this counts subagents and a turn that was cut off.
        #[serde(default, rename = "modelUsage")]
        by_model: BTreeMap<String, Tokens>,
    },
}

/// It is printed once for each of its parts, with the output not yet counted in full.
#[derive(Deserialize)]
pub(super) struct Message {
    id: String,
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Limit {
    status: String,
    resets_at: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    /// Without the two cache counts.
    #[serde(alias = "inputTokens")]
    input_tokens: u64,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: u64,
    #[serde(alias = "cacheReadInputTokens")]
    cache_read_input_tokens: u64,
    #[serde(alias = "outputTokens")]
    output_tokens: u64,
}

impl Line for Event {
    fn apply(self, transcript: &mut Transcript) {
        match self {
            Self::Assistant { message: Message { id, usage } } => {
                transcript.go_on();
                if let Some(tokens) = usage.filter(|_| id != transcript.counted) {
                    transcript.usage.add(&tokens.usage());
                    transcript.counted = id;
                }
            }
            Self::System { subtype, error_status } if subtype == "api_retry" => {
                transcript.retry(match error_status {
                    Some(status) => Trouble::classify(error_status, format!("HTTP {status}")),
                    None => Trouble::new(TroubleKind::Unavailable, "it cannot reach the model"),
                });
            }
            Self::System { .. } => {}
            Self::Limit { rate_limit_info: Limit { status, resets_at } } => {
                let second = resets_at.filter(|_| status == "rejected");
                transcript.reset = second.and_then(|second| Timestamp::from_second(second).ok());
            }
            Self::Result {
                is_error,
                api_error_status,
                result,
                errors,
                total_cost_usd,
                usage,
                by_model,
            } => {
                let mut all = Usage::default();
                by_model.values().for_each(|tokens| all.add(&tokens.usage()));
                let counts =
                    [transcript.usage, all].into_iter().chain(usage.map(|tokens| tokens.usage()));
                transcript.usage = counts.max_by_key(Usage::tokens).unwrap_or_default();
                transcript.usage.cost_usd = total_cost_usd;
                transcript.text = result.unwrap_or_else(|| errors.join("\n"));
                let trouble =
                    is_error.then(|| Trouble::classify(api_error_status, &transcript.text));
                transcript.conclude(trouble);
            }
        }
    }
}

impl Tokens {
    fn usage(&self) -> Usage {
        let cache = self.cache_creation_input_tokens.saturating_add(self.cache_read_input_tokens);
        Usage::new(
            Some(self.input_tokens.saturating_add(cache)),
            Some(self.cache_read_input_tokens),
            Some(self.output_tokens),
            None,
        )
    }
}
