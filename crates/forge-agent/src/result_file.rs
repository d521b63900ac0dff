//! What a `command` agent says of its run in its result file. The doc comments on the fields are
//! published in the schemas.

use forge_core::Usage;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

// One key of the wrong type must not cost the others.
#[derive(Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default)]
pub(crate) struct ResultFile {
    /// The final text, in the place of standard output.
    #[serde(deserialize_with = "text")]
    pub summary: Option<String>,
    /// The same, where there is no `summary`.
    #[serde(deserialize_with = "text")]
    pub text: Option<String>,
    /// The tokens of input, cached ones included.
    #[serde(deserialize_with = "count")]
    input_tokens: Option<u64>,
    /// Those of them that were read from a cache.
    #[serde(deserialize_with = "count")]
    cached_tokens: Option<u64>,
    /// The tokens of output.
    #[serde(deserialize_with = "count")]
    output_tokens: Option<u64>,
    /// The cost in US dollars.
    #[serde(deserialize_with = "number")]
    #[cfg_attr(feature = "schema", schemars(range(min = 0)))]
    cost_usd: Option<f64>,
    /// With exit status 75, how long the rate limit will last.
    #[serde(deserialize_with = "number")]
    #[cfg_attr(feature = "schema", schemars(range(min = 0)))]
    pub retry_after_seconds: Option<f64>,
}

impl ResultFile {
    pub(crate) fn parse(text: &str) -> Option<Self> {
        Self::deserialize(serde_json::from_str::<Map<String, Value>>(text).ok()?).ok()
    }

    pub(crate) fn usage(&self) -> Usage {
        let Self { input_tokens, cached_tokens, output_tokens, cost_usd, .. } = *self;
        Usage::new(input_tokens, cached_tokens, output_tokens, cost_usd)
    }
}

/// The JSON Schema of what a [`Kind::Command`](crate::Kind::Command) agent may say of its run in
/// its result file: its final text, its tokens and its cost.
#[cfg(feature = "schema")]
pub fn result_schema() -> Value {
    schemars::schema_for!(ResultFile).to_value()
}

fn text<'de, D: Deserializer<'de>>(given: D) -> Result<Option<String>, D::Error> {
    Ok(Value::deserialize(given)?.as_str().map(str::to_owned))
}

fn number<'de, D: Deserializer<'de>>(given: D) -> Result<Option<f64>, D::Error> {
    let value = Value::deserialize(given)?;
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    Ok(number.filter(|number| number.is_finite() && *number >= 0.0))
}

fn count<'de, D: Deserializer<'de>>(given: D) -> Result<Option<u64>, D::Error> {
    Ok(number(given)?.map(|number| number as u64))
}
