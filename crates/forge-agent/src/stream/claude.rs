//! Claude Code's `stream-json`. Its `subtype` says `success` even on an API error.

use forge_core::Usage;
use serde::Deserialize;

use super::{Line, Transcript};
use crate::Trouble;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(super) enum Event {
    Result {
        #[serde(default)]
        is_error: bool,
        api_error_status: Option<u64>,
        result: Option<String>,
        #[serde(default)]
        errors: Vec<String>,
        total_cost_usd: Option<f64>,
        usage: Option<Tokens>,
    },
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Tokens {
    /// Without the two cache counts.
    input_tokens: u64,
    cache_creation_input_tokens: u64,
    cache_read_input_tokens: u64,
    output_tokens: u64,
}

impl Line for Event {
    fn apply(self, transcript: &mut Transcript) {
        let Self::Result { is_error, api_error_status, result, errors, total_cost_usd, usage } =
            self;
        let input = |t: &Tokens| {
            t.input_tokens
                .saturating_add(t.cache_creation_input_tokens)
                .saturating_add(t.cache_read_input_tokens)
        };
        transcript.usage = Usage {
            input_tokens: usage.as_ref().map(input),
            cached_tokens: usage.as_ref().map(|tokens| tokens.cache_read_input_tokens),
            output_tokens: usage.as_ref().map(|tokens| tokens.output_tokens),
            cost_usd: total_cost_usd,
        };
        transcript.text = result.unwrap_or_else(|| errors.join("\n"));
        transcript.trouble =
            is_error.then(|| Trouble::classify(api_error_status, &transcript.text));
    }
}
