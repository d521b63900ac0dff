//! The tiers by which settings and workflows ask for a model.

use std::fmt;

use serde::{Deserialize, Serialize};

/// How strong a model is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum ModelTier {
    /// Cheap and quick.
    Fast,
    /// For most work.
    #[default]
    Balanced,
    /// The strongest.
    Capable,
}

impl fmt::Display for ModelTier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
