//! The JSON files that outlive a build of this library, each of which names its format's version.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use forge_core::text::decode;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::Error;

/// Gives `parse` the text of a file of at most `limit` bytes, however an editor or a shell saved it.
pub(crate) fn read<T>(
    path: &Path,
    limit: u64,
    parse: impl FnOnce(&str) -> Result<T, String>,
) -> Result<T, Error> {
    let invalid = |reason: String| io::Error::new(ErrorKind::InvalidData, reason);
    let read = || {
        let (file, mut bytes) = (File::open(path)?, Vec::new());
        // A pipe has no length until it has been read.
        if file.metadata()?.len() > limit
            || file.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit
        {
            return Err(invalid(format!("it is over {} MiB", limit >> 20)));
        }
        parse(&decode(&bytes).map_err(|error| invalid(error.to_string()))?).map_err(invalid)
    };
    read().map_err(Error::reading(path))
}

/// The version is read first, as the rest of another one's file may have any shape.
pub(crate) fn parse<T: DeserializeOwned>(text: &str, version: u32) -> Result<T, String> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object")]
    struct Versioned {
        schema_version: u32,
    }
    let Versioned { schema_version } = serde_json::from_str(text).map_err(|it| it.to_string())?;
    if schema_version != version {
        return Err(format!(
            "it has format version {schema_version}, and this Forge reads version {version}"
        ));
    }
    serde_json::from_str(text).map_err(|error| error.to_string())
}
