//! The answer to a retrieval, which is also what an external backend speaks.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Entry, Presence, Source};

pub(crate) const CONTRACT_VERSION: u32 = 1;

/// What a retrieval found, and what it could not look through.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Envelope {
    /// Always 1.
    pub contract_version: u32,
    /// `ok` if every slice is, and `error` if none could be read.
    pub status: Status,
    /// The best first. A shadowed entry comes after the one that shadows it.
    pub entries: Vec<Entry>,
    /// How each source fared.
    pub slices: BTreeMap<Source, Slice>,
    /// What went wrong.
    pub errors: Vec<Fault>,
    /// What the probe of the external backend found, if one is set.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Presence>,
}

/// How much could be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// All.
    Ok,
    /// Some.
    Partial,
    /// Nothing.
    Error,
}

/// One source's part in a retrieval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Slice {
    /// How much of it could be read.
    pub status: Status,
    /// How many of the entries are from it.
    pub count: usize,
}

/// Something that could not be read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Fault {
    /// In which source.
    pub source: Source,
    /// What and why, in a sentence.
    pub message: String,
}

impl Fault {
    pub(crate) fn new(source: Source, message: impl Into<String>) -> Self {
        Self { source, message: message.into() }
    }
}

impl Envelope {
    /// `read` are the sources of which any entry could be read.
    pub(crate) fn new(entries: Vec<Entry>, errors: Vec<Fault>, read: &[Source]) -> Self {
        let slice = |source| {
            let status = match errors.iter().any(|fault| fault.source == source) {
                false => Status::Ok,
                true if read.contains(&source) => Status::Partial,
                true => Status::Error,
            };
            (
                source,
                Slice { status, count: entries.iter().filter(|it| it.source == source).count() },
            )
        };
        let slices = [Source::Repo, Source::Operational].map(slice).into();
        let status = match (errors.is_empty(), read.is_empty()) {
            (true, _) => Status::Ok,
            (false, false) => Status::Partial,
            (false, true) => Status::Error,
        };
        Self { contract_version: CONTRACT_VERSION, status, entries, slices, errors, backend: None }
    }
}
