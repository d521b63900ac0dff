//! A change as whole files before and after, and what a gate finds in one.

use std::borrow::Cow;
use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::ObjectId;

/// One path that a change touches. A rename is two of these: a deletion and an addition.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct FileChange {
    /// The path from the top of the repository.
    pub path: PathBuf,
    /// Its content before, or `None` if it is new.
    pub before: Option<Vec<u8>>,
    /// Its content after, or `None` if it is deleted.
    pub after: Option<Vec<u8>>,
}

/// Something that a gate has found. It never holds a secret's value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Finding {
    /// The rule's name, in kebab case.
    pub rule: String,
    /// What was found, in a sentence with no full stop.
    pub message: String,
    /// The file, if it is about one.
    pub file: Option<String>,
    /// The line, from 1: in the file as it is after the change or, if it is deleted, as it was.
    pub line: Option<usize>,
    /// The commit that brought it, where a range of them was judged.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<ObjectId>,
}

impl FileChange {
    /// The change of `path` from one content to another.
    pub fn new(path: impl Into<PathBuf>, before: Option<Vec<u8>>, after: Option<Vec<u8>>) -> Self {
        Self { path: path.into(), before, after }
    }

    /// The content before as [text](as_text), which is empty for a new file.
    pub fn text_before(&self) -> Cow<'_, str> {
        as_text(self.before.as_deref().unwrap_or_default())
    }

    /// The content after as [text](as_text), which is empty for a deleted file.
    pub fn text_after(&self) -> Cow<'_, str> {
        as_text(self.after.as_deref().unwrap_or_default())
    }

    /// A finding in this file.
    pub fn finding(&self, rule: &str, line: Option<usize>, message: impl Into<String>) -> Finding {
        Finding::new(rule, message).at(self.path.to_string_lossy(), line)
    }
}

/// Any bytes as text with `\n` line ends, so that no encoding keeps a file from being judged.
pub fn as_text(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if !text.contains(['\r', '\u{feff}']) => text.into(),
        _ => crate::text::decode(bytes)
            .unwrap_or_else(|_| crate::text::normalize(&String::from_utf8_lossy(bytes)))
            .into(),
    }
}

impl Finding {
    /// A finding that is about no one file.
    pub fn new(rule: &str, message: impl Into<String>) -> Self {
        Self {
            rule: rule.to_owned(),
            message: message.into(),
            file: None,
            line: None,
            commit: None,
        }
    }

    /// The same, about this place.
    pub fn at(self, file: impl Into<String>, line: Option<usize>) -> Self {
        Self { file: Some(file.into()), line, ..self }
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        write!(f, "{} [{}]", self.message, self.rule)?;
        self.commit.iter().try_for_each(|commit| write!(f, " in {}", commit.short()))
    }
}
