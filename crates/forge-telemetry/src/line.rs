//! An event as one line of JSON. Serde's errors quote their input, so none leaves this file.

use std::collections::BTreeMap;
use std::fmt;

use compact_str::CompactString;
use jiff::Timestamp;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde::{Deserialize, Serialize, Serializer};

use crate::event::Depth;
use crate::{Artefact, Boundary, Engagement, Event, Id, Kind, Refusal};

const VERSION: u64 = 1;
/// A reader holds one line at a time.
pub(crate) const MOST_BYTES: usize = 64 << 10;

/// Why a line or an argument is no part of an event. It never holds the value.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Flaw {
    /// It is over 64 KiB.
    #[error("it is over {} KiB", MOST_BYTES >> 10)]
    TooLong,
    /// It is in another encoding.
    #[error("it is not UTF-8 text")]
    Encoding,
    /// It is not JSON.
    #[error("it is not whole JSON")]
    Syntax,
    /// It has other fields than an event.
    #[error("a field is missing, unknown or of the wrong type")]
    Shape,
    /// It is of another version of the format.
    #[error("its schema_version is not {VERSION}")]
    Version,
    /// Its time cannot be read.
    #[error("its ts is not a time such as 2030-01-31T07:00:00Z")]
    Time,
    /// It names no [`Boundary`].
    #[error("the boundary is not task, phase-step or tool-call")]
    Boundary,
    /// It names no [`Kind`].
    #[error("a kind is not skills, rules, commands, guidelines or personas")]
    Kind,
    /// A text in it is no id.
    #[error("{0} {1}")]
    Id(Field, Refusal),
    /// Something is applied that is not consulted.
    #[error("something is applied that was not consulted")]
    NotConsulted,
}

/// Where an id is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Field {
    /// It is the task's.
    TaskId,
    /// It is that of an artefact of this kind.
    Artefact(Kind),
}

#[derive(Serialize)]
struct Written<'e> {
    schema_version: u64,
    ts: Timestamp,
    task_id: &'e Id,
    boundary_kind: Boundary,
    consulted: BTreeMap<Kind, Vec<&'e Id>>,
    applied: BTreeMap<Kind, Vec<&'e Id>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tokens_estimate: Option<u64>,
}

/// Any other field could hold any text.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Read {
    schema_version: u64,
    ts: CompactString,
    task_id: CompactString,
    boundary_kind: CompactString,
    consulted: Listed,
    applied: Listed,
    tokens_estimate: Option<u64>,
}

#[derive(Deserialize)]
struct Versioned {
    schema_version: u64,
}

/// `{kind: [id]}`, or the first thing that is wrong with it.
struct Listed(Result<Vec<Artefact>, Flaw>);

impl Event {
    /// With its line end.
    pub(crate) fn encode(&self) -> Result<String, Flaw> {
        let written = Written {
            schema_version: VERSION,
            ts: self.ts,
            task_id: &self.task_id,
            boundary_kind: self.boundary,
            consulted: by_kind(self.engagement.consulted()),
            applied: by_kind(self.engagement.applied()),
            tokens_estimate: self.tokens_estimate,
        };
        let line = serde_json::to_string(&written).map_err(|_| Flaw::Shape)? + "\n";
        if line.len() > MOST_BYTES { Err(Flaw::TooLong) } else { Ok(line) }
    }

    pub(crate) fn decode(line: &[u8]) -> Result<Self, Flaw> {
        let line = str::from_utf8(line).map_err(|_| Flaw::Encoding)?;
        let read: Read = serde_json::from_str(line).map_err(|error| {
            match serde_json::from_str::<Versioned>(line) {
                Ok(other) if other.schema_version != VERSION => Flaw::Version,
                // ASCII in UTF-16 is valid UTF-8.
                _ if line.contains('\0') => Flaw::Encoding,
                _ if error.is_data() => Flaw::Shape,
                _ => Flaw::Syntax,
            }
        })?;
        if read.schema_version != VERSION {
            return Err(Flaw::Version);
        }
        let mut engagement = Engagement::default();
        read.consulted.0?.into_iter().for_each(|it| engagement.note(it, Depth::Consulted));
        let consulted = engagement.all().len();
        read.applied.0?.into_iter().for_each(|it| engagement.note(it, Depth::Applied));
        if engagement.all().len() > consulted {
            return Err(Flaw::NotConsulted);
        }
        // What may follow a time in brackets is free text.
        let ts = read.ts.parse().ok().filter(|_| !read.ts.ends_with(']'));
        Ok(Self {
            ts: ts.ok_or(Flaw::Time)?,
            task_id: read.task_id.parse().map_err(|why| Flaw::Id(Field::TaskId, why))?,
            boundary: read.boundary_kind.parse()?,
            engagement,
            tokens_estimate: read.tokens_estimate,
        })
    }
}

fn by_kind<'e>(artefacts: impl Iterator<Item = &'e Artefact>) -> BTreeMap<Kind, Vec<&'e Id>> {
    let mut all = BTreeMap::<_, Vec<_>>::new();
    artefacts.for_each(|artefact| all.entry(artefact.kind).or_default().push(&artefact.id));
    all
}

impl<'de> Deserialize<'de> for Listed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Ok(Vec::new())))
    }
}

impl<'de> Visitor<'de> for Listed {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("lists of ids by kind")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((kind, ids)) = map.next_entry::<CompactString, Vec<CompactString>>()? {
            self.0 = self.0.and_then(|mut all| {
                let kind = kind.parse()?;
                for id in ids {
                    let id = id.parse().map_err(|why| Flaw::Id(Field::Artefact(kind), why))?;
                    all.push(Artefact { kind, id });
                }
                Ok(all)
            });
        }
        Ok(self)
    }
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::TaskId => f.write_str("the task's id"),
            Self::Artefact(kind) => write!(f, "an id under {kind}"),
        }
    }
}

impl Serialize for Flaw {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let code = match self {
            Self::TooLong => "too_long",
            Self::Encoding => "encoding",
            Self::Syntax => "syntax",
            Self::Shape => "shape",
            Self::Version => "version",
            Self::Time => "time",
            Self::Boundary => "boundary",
            Self::Kind => "kind",
            Self::Id(..) => "id",
            Self::NotConsulted => "not_consulted",
        };
        serializer.collect_map([("code", code), ("message", &self.to_string())])
    }
}
