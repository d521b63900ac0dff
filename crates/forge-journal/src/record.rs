//! One line of the journal, and of `AUDIT.jsonl`.

use forge_core::text::sha256;
use forge_core::{PhaseId, TaskId};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Event, RunEvent, TaskEvent};

/// The version of the record format that this crate reads and writes.
pub(crate) const FORMAT_VERSION: u32 = 1;

const HASH_KEY: &str = r#","hash":""#;

/// An event, with when and where it happened.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Record {
    /// Its place in the journal, from 1.
    pub seq: u64,
    /// Its name, which it keeps when it is brought to another clone's journal.
    pub id: String,
    /// When it was first written.
    pub timestamp: Timestamp,
    /// The process that wrote it.
    pub session_id: String,
    /// The phase.
    pub phase: PhaseId,
    /// What happened.
    pub event: Event,
    /// The hash of the record before it, or empty for the first.
    pub previous_hash: String,
    /// The SHA-256 of its line as it would be without this, its last key.
    pub hash: String,
    /// The record as one line of JSON, without a line end.
    pub line: String,
}

/// The end of a chain of records.
#[derive(Clone, Debug, Default)]
pub(crate) struct Chain {
    pub records: u64,
    pub hash: String,
}

/// A record without its hash.
#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
struct Written<'a> {
    /// The version of this format.
    #[cfg_attr(feature = "schema", schemars(extend("const" = FORMAT_VERSION)))]
    schema_version: u32,
    /// Its place in the journal, from 1.
    seq: u64,
    /// Its name, which it keeps in another clone's journal.
    id: &'a str,
    /// When it was first written.
    #[cfg_attr(feature = "schema", schemars(with = "String", extend("format" = "date-time")))]
    timestamp: Timestamp,
    /// The process that wrote it.
    session_id: &'a str,
    phase: &'a PhaseId,
    #[serde(flatten)]
    happening: Happening<'a>,
    /// The hash of the record before it, or empty for the first.
    #[serde(rename = "previousHash")]
    previous_hash: &'a str,
}

#[derive(Serialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(untagged)]
enum Happening<'a> {
    Run {
        plan: (),
        #[serde(flatten)]
        event: &'a RunEvent,
    },
    Task {
        plan: &'a TaskId,
        #[serde(flatten)]
        event: &'a TaskEvent,
    },
}

#[derive(Deserialize)]
struct Version {
    schema_version: u32,
}

#[derive(Deserialize)]
struct Header {
    schema_version: u32,
    seq: u64,
    id: String,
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

impl Chain {
    /// The chain of so many records, on the word of its last line.
    pub(crate) fn at(records: u64, last: &[u8]) -> Self {
        let last = String::from_utf8_lossy(last);
        let (_, stated) = last.rsplit_once(HASH_KEY).unwrap_or_default();
        Self { records, hash: stated.trim_end_matches(['"', '}', '\n']).to_owned() }
    }

    /// Makes `record` the next of this chain.
    pub(crate) fn link(&mut self, mut record: Record) -> serde_json::Result<Record> {
        (record.seq, record.previous_hash) = (self.records + 1, self.hash.clone());
        (record.line, record.hash) = record.encode()?;
        debug_assert!(Record::decode(&record.line).is_ok(), "it must read back: {}", record.line);
        *self = Self { records: record.seq, hash: record.hash.clone() };
        Ok(record)
    }

    /// Reads the next record of this chain.
    pub(crate) fn follow(&mut self, line: &str) -> Result<Record, Unreadable> {
        let record = Record::decode(line)?;
        if record.seq != self.records + 1 || record.previous_hash != self.hash {
            return Err(Unreadable::Damaged("it does not follow the record before it".to_owned()));
        }
        *self = Self { records: record.seq, hash: record.hash.clone() };
        Ok(record)
    }
}

impl Record {
    /// The JSON Schema of a [line](Self::line).
    #[cfg(feature = "schema")]
    pub fn schema() -> serde_json::Value {
        /// One line of Forge's journal, as it is also appended to `.planning/AUDIT.jsonl`.
        #[derive(schemars::JsonSchema)]
        #[schemars(title = "Forge event")]
        #[expect(dead_code, reason = "a line gets its hash as text")]
        struct Line<'a> {
            #[serde(flatten)]
            written: Written<'a>,
            /// The SHA-256 of the line as it would be without this, its last key.
            hash: String,
        }
        schemars::schema_for!(Line).to_value()
    }

    /// A record that is not yet linked into a chain.
    pub(crate) fn new(session_id: &str, seq: u64, phase: &PhaseId, event: Event) -> Self {
        Self {
            seq,
            id: format!("{session_id}-{seq}"),
            timestamp: Timestamp::now(),
            session_id: session_id.to_owned(),
            phase: phase.clone(),
            event,
            previous_hash: String::new(),
            hash: String::new(),
            line: String::new(),
        }
    }

    fn encode(&self) -> serde_json::Result<(String, String)> {
        let happening = match &self.event {
            Event::Run(event) => Happening::Run { plan: (), event },
            Event::Task(plan, event) => Happening::Task { plan, event },
        };
        let mut line = serde_json::to_string(&Written {
            schema_version: FORMAT_VERSION,
            seq: self.seq,
            id: &self.id,
            timestamp: self.timestamp,
            session_id: &self.session_id,
            phase: &self.phase,
            happening,
            previous_hash: &self.previous_hash,
        })?;
        let hash = sha256(&line);
        line.pop();
        Ok((format!("{line}{HASH_KEY}{hash}\"}}"), hash))
    }

    pub(crate) fn decode(line: &str) -> Result<Self, Unreadable> {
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
        let Header { seq, id, timestamp, session_id, phase, plan, previous_hash, .. } = header;
        let event = match plan {
            Some(id) => Event::Task(id, serde_json::from_str(line).map_err(damaged)?),
            None => Event::Run(serde_json::from_str(line).map_err(damaged)?),
        };
        let line = line.to_owned();
        Ok(Self { seq, id, timestamp, session_id, phase, event, previous_hash, hash, line })
    }
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    /// Whether all that `old` says is in `new`.
    fn keeps(new: &Value, old: &Value) -> bool {
        match (new, old) {
            (Value::Object(_), Value::Object(old)) => {
                old.iter().all(|(key, it)| keeps(&new[key], it))
            }
            (Value::Array(new), Value::Array(old)) => {
                new.len() == old.len() && new.iter().zip(old).all(|(a, b)| keeps(a, b))
            }
            _ => new == old,
        }
    }

    #[test]
    fn a_record_with_any_byte_changed_is_refused() {
        let mut rng = fastrand::Rng::with_seed(1);
        for line in
            include_str!("../../../tests/samples/v1/events.jsonl").lines().cycle().take(1000)
        {
            let (mut bytes, at) = (line.as_bytes().to_vec(), rng.usize(..line.len()));
            bytes[at] ^= rng.u8(1..);
            assert!(Record::decode(&String::from_utf8_lossy(&bytes)).is_err(), "{at} of {line}");
        }
    }

    #[test]
    fn each_event_of_version_1_is_read_whole() {
        for line in include_str!("../../../tests/samples/v1/events.jsonl").lines() {
            let Ok(record) = Record::decode(line) else { panic!("{line}") };
            let [mut old, new] = [line, &record.encode().unwrap().0]
                .map(|it| serde_json::from_str::<Value>(it).unwrap());
            old["hash"] = new["hash"].clone();
            assert!(keeps(&new, &old), "{line}");
        }
    }
}
