//! Which skills, rules, commands, guidelines and personas agents really use.
//!
//! An [`Event`] holds nothing but a time, a count and [`Id`]s, and an `Id` cannot be a path, an
//! address, a hash or a secret. A [`Log`] is a local file of events, and a [`Report`] ranks what it
//! names. Nothing here uses the network, and no error holds a value that was refused.
//!
//! ```
//! use forge_redact::Redactor;
//! use forge_telemetry::{Boundary, Event, Id, Log, ReportOptions};
//!
//! let folder = tempfile::tempdir()?;
//! let log = Log::new(folder.path().join("events.jsonl"), Redactor::default());
//!
//! let mut event = Event::new("3-05".parse()?, Boundary::Task);
//! event.engagement.consult("skills:sql".parse()?);
//! event.engagement.apply("personas:tester".parse()?);
//! log.append(&event)?;
//!
//! let report = log.report(&ReportOptions::default())?;
//! assert_eq!(report.ranked[0].artefact.to_string(), "personas:tester");
//! assert!("src/main.rs".parse::<Id>().is_err());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod artefact;
mod error;
mod event;
mod id;
mod line;
mod log;
mod report;
#[cfg(test)]
mod smuggling;

pub use artefact::{Artefact, Kind};
pub use error::Error;
pub use event::{Boundary, Engagement, Event};
pub use id::{Id, Refusal};
pub use line::{Field, Flaw};
pub use log::{Audit, BadLine, DEFAULT_FILE, Log};
pub use report::{Bucket, Format, Idle, Report, ReportOptions, Row};
