//! What an agent's work cost, and what it may cost.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Tokens and money, as far as the agent reported them. Unknown is `None`, never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
#[non_exhaustive]
pub struct Usage {
    /// Tokens read, cached ones included.
    pub input_tokens: Option<u64>,
    /// The part of the input that was read from a cache.
    pub cached_tokens: Option<u64>,
    /// Tokens written, reasoning included.
    pub output_tokens: Option<u64>,
    /// The cost in US dollars.
    pub cost_usd: Option<f64>,
}

/// The most that may be spent. `None` is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Budget {
    /// Tokens read and written.
    pub tokens: Option<u64>,
    /// US dollars.
    pub usd: Option<f64>,
}

impl Budget {
    /// A limit on either, or on both.
    pub fn new(tokens: Option<u64>, usd: Option<f64>) -> Self {
        Self { tokens, usd }
    }

    /// The limit that `usage` has reached, if any, as in `$5.20 of $5.00`.
    pub fn reached_by(&self, usage: &Usage) -> Option<String> {
        let tokens = usage.tokens().zip(self.tokens).filter(|(spent, limit)| spent >= limit);
        let usd = usage.cost_usd.zip(self.usd).filter(|(spent, limit)| spent >= limit);
        usd.map(|(spent, limit)| format!("{} of {}", dollars(spent), dollars(limit)))
            .or_else(|| tokens.map(|(spent, limit)| format!("{spent} of {limit} tokens")))
    }

    /// The dollars that are left after `usage`.
    pub fn usd_left(&self, usage: &Usage) -> Option<f64> {
        self.usd.map(|limit| limit - usage.cost_usd.unwrap_or(0.0))
    }

    /// Whether it sets any limit.
    pub fn is_set(&self) -> bool {
        *self != Self::default()
    }
}

impl Usage {
    /// As much as is known of each.
    pub fn new(
        input_tokens: Option<u64>,
        cached_tokens: Option<u64>,
        output_tokens: Option<u64>,
        cost_usd: Option<f64>,
    ) -> Self {
        Self { input_tokens, cached_tokens, output_tokens, cost_usd }
    }

    /// Tokens read and written.
    pub fn tokens(&self) -> Option<u64> {
        either(self.input_tokens, self.output_tokens, u64::saturating_add)
    }

    /// Adds what is known of `other`.
    pub fn add(&mut self, other: &Self) {
        self.input_tokens = either(self.input_tokens, other.input_tokens, u64::saturating_add);
        self.cached_tokens = either(self.cached_tokens, other.cached_tokens, u64::saturating_add);
        self.output_tokens = either(self.output_tokens, other.output_tokens, u64::saturating_add);
        self.cost_usd = either(self.cost_usd, other.cost_usd, |a, b| a + b);
    }
}

fn either<T>(a: Option<T>, b: Option<T>, add: impl Fn(T, T) -> T) -> Option<T> {
    a.into_iter().chain(b).reduce(add)
}

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.tokens() {
            Some(tokens) => write!(f, "{tokens} tokens, ")?,
            None => f.write_str("tokens unknown, ")?,
        }
        f.write_str(&self.cost_usd.map_or_else(|| "cost unknown".to_owned(), dollars))
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let tokens = self.tokens.map(|tokens| format!("{tokens} tokens"));
        let limits: Vec<String> = tokens.into_iter().chain(self.usd.map(dollars)).collect();
        f.write_str(&if limits.is_empty() { "no limit".to_owned() } else { limits.join(" or ") })
    }
}

fn dollars(amount: f64) -> String {
    if amount < 0.1 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}
