//! Short learnings about a repository: kept, searched, rated and retired.
//!
//! A [`Memory`] has two sources. *Operational* entries are in a log of this clone's, and *repository*
//! entries are Markdown files that a team commits and that shadow them. An external program may
//! add a third. Every call reads the files anew, so any number of processes can share them.
//!
//! ```
//! use forge_memory::{Draft, Memory, Options, Outcome, Query};
//!
//! let folder = tempfile::tempdir()?;
//! let memory = Memory::new(folder.path(), folder.path().join("memory.jsonl"), Options::default());
//! let added = memory.add(Draft::new("The limiter tests need REDIS_URL to be set."))?;
//!
//! let task = Query::new("Add a burst size to the limiter");
//! assert_eq!(memory.notes(&task, 500).entries[0].id, added.id);
//!
//! memory.feedback(added.id.as_str(), Outcome::Corrected)?;
//! assert!(memory.notes(&task, 500).entries.is_empty());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod anchor;
mod backend;
mod committed;
mod entry;
mod envelope;
mod error;
mod log;
mod memory;
mod rank;
mod repeat;
mod slug;
mod standing;
mod words;

pub use backend::Presence;
pub use entry::{Draft, Entry, Origin, Source, Stale};
pub use envelope::{Envelope, Fault, Slice, Status};
pub use error::Error;
pub use memory::{Added, Happening, Memory, Moment, Notes, Options, Query};
pub use slug::Slug;
pub use standing::{Feedback, Outcome};
