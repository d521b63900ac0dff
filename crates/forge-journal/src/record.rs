//! One line of the journal, and of `AUDIT.jsonl`.

use forge_core::text::sha256;
use forge_core::{PhaseId, TaskId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Event, RunEvent, TaskEvent};

/// The version of the record format that this crate reads and writes.
pub const FORMAT_VERSION: u32 = 1;

const HASH_KEY: &str = r#","hash":""#;

/// An event, with when and where it happened.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// Its place in the journal, from 1.
    pub seq: u64,
    /// When it was written.
    pub timestamp: Timestamp,
    /// The process that wrote it.
    pub session_id: String,
    /// The phase.
    pub phase: PhaseId,
    /// What happened.
    pub event: Event,
    /// The hash of the record before it, or empty for the first.
    pub previous_hash: String,
}

#[derive(Serialize)]
struct Written<'a> {
    schema_version: u32,
    seq: u64,
    id: String,
    timestamp: Timestamp,
    session_id: &'a str,
    phase: &'a PhaseId,
    plan: Option<&'a TaskId>,
    #[serde(flatten)]
    run: Option<&'a RunEvent>,
    #[serde(flatten)]
    task: Option<&'a TaskEvent>,
    #[serde(rename = "previousHash")]
    previous_hash: &'a str,
}

#[derive(Deserialize)]
struct Version {
    schema_version: u32,
}

#[derive(Deserialize)]
struct Header {
    schema_version: u32,
    seq: u64,
    timestamp: Timestamp,
    session_id: String,
    phase: PhaseId,
    plan: Option<TaskId>,
    #[serde(rename = "previousHash")]
    previous_hash: String,
}

pub(crate) enum Unreadable {
    Version(u32),
    Damaged(String),
}

impl Record {
    /// The record as one line of JSON without a line end, and its hash.
    ///
    /// The hash is the last key, and is the SHA-256 of the line as it would be without that key.
    pub(crate) fn encode(&self) -> serde_json::Result<(String, String)> {
        let (plan, run, task) = match &self.event {
            Event::Run(event) => (None, Some(event), None),
            Event::Task(id, event) => (Some(id), None, Some(event)),
        };
        let mut line = serde_json::to_string(&Written {
            schema_version: FORMAT_VERSION,
            seq: self.seq,
            id: format!("{}-{}", self.session_id, self.seq),
            timestamp: self.timestamp,
            session_id: &self.session_id,
            phase: &self.phase,
            plan,
            run,
            task,
            previous_hash: &self.previous_hash,
        })?;
        let hash = sha256(&line);
        line.pop();
        Ok((format!("{line}{HASH_KEY}{hash}\"}}"), hash))
    }

    pub(crate) fn decode(line: &str) -> Result<(Self, String), Unreadable> {
        let damaged = |error: serde_json::Error| Unreadable::Damaged(error.to_string());
        let header: Header = match serde_json::from_str::<Header>(line) {
            Ok(header) if header.schema_version == FORMAT_VERSION => header,
            Ok(header) => return Err(Unreadable::Version(header.schema_version)),
            Err(error) => {
                let version =
                    serde_json::from_str::<Version>(line).map(|found| found.schema_version);
                return Err(version
                    .ok()
                    .filter(|v| *v != FORMAT_VERSION)
                    .map_or_else(|| damaged(error), Unreadable::Version));
            }
        };
        let (body, stated) = line.rsplit_once(HASH_KEY).unwrap_or_default();
        let hash = sha256(format!("{body}}}"));
        if stated.strip_suffix("\"}") != Some(&hash) {
            return Err(Unreadable::Damaged("its hash does not match its content".to_owned()));
        }
        let Header { seq, timestamp, session_id, phase, plan, previous_hash, .. } = header;
        let event = match plan {
            Some(id) => Event::Task(id, serde_json::from_str(line).map_err(damaged)?),
            None => Event::Run(serde_json::from_str(line).map_err(damaged)?),
        };
        Ok((Self { seq, timestamp, session_id, phase, event, previous_hash }, hash))
    }
}
