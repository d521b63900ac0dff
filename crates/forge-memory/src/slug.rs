//! The id or the type of an entry.

use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use forge_core::text::sha256;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Error;

/// A short name that is safe as a file's name, an argument and a word in a prompt.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Slug(CompactString);

impl Slug {
    /// The type of an entry that states none.
    pub const LEARNING: Self = Self(CompactString::const_new("learning"));
    /// The type of a failure that a retry fixed.
    pub const FIX: Self = Self(CompactString::const_new("fix"));

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The same text has the same id in every clone, so a committed copy shadows it.
    pub(crate) fn of_body(body: &str) -> Self {
        Self(sha256(body)[..12].into())
    }
}

impl FromStr for Slug {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let is_plain = text.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c));
        let fits = is_plain && text.len() <= 80 && text.starts_with(char::is_alphanumeric);
        fits.then(|| Self(text.into())).ok_or(Error::Slug)
    }
}

impl<'de> Deserialize<'de> for Slug {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        CompactString::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}

impl fmt::Display for Slug {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.0)
    }
}
