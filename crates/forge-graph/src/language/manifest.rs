//! What the readers of manifests share.

use forge_core::text::line_at;

use crate::Fault;

pub(super) fn toml(text: &str) -> Result<toml::Table, Fault> {
    text.parse().map_err(|error: toml::de::Error| Fault::Syntax {
        line: line_at(text, error.span().map_or(0, |span| span.start)) as u32,
    })
}

/// The value under these keys, one inside the other.
pub(super) fn get<'t>(table: &'t toml::Table, keys: &[&str]) -> Option<&'t toml::Value> {
    let (first, rest) = keys.split_first()?;
    rest.iter().try_fold(table.get(*first)?, |value, key| value.get(key))
}
