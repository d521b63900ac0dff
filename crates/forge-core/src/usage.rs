//! What an agent's work cost.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Tokens and money, as far as the agent reported them. Unknown is `None`, never zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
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

impl Usage {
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
        match self.cost_usd {
            Some(cost) if cost < 0.1 => write!(f, "${cost:.4}"),
            Some(cost) => write!(f, "${cost:.2}"),
            None => f.write_str("cost unknown"),
        }
    }
}
