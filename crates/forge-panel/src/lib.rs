//! A run in the browser, live or as one static file.
//!
//! A [`Panel`] follows a repository's journal. It writes a phase as [one HTML file](Panel::html), or
//! a [`Server`] serves it on the loopback address. What the journal cannot tell, and whatever a
//! person changes there, is up to a [`Host`].
//!
//! ```
//! use forge_journal::{Event, Journal, RunEvent, RunLock, Store};
//! use forge_panel::{JournalOnly, Panel};
//! use forge_redact::Redactor;
//!
//! let checkout = tempfile::tempdir()?;
//! let store = Store::new(&checkout.path().join(".git"));
//! let notice = Event::Run(RunEvent::Notice { message: "<b>hello</b>".into() });
//! Journal::open(&store, RunLock::acquire(&store)?)?.append(&"3".parse()?, [notice], |_, _| ())?;
//!
//! let panel = Panel::new(checkout.path(), store, Redactor::default(), JournalOnly);
//! assert!(panel.html(None).unwrap().contains(r"\u003cb>hello"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chronicle;
mod consent;
mod dossier;
mod host;
mod map;
mod overview;
mod page;
mod panel;
mod server;

pub use host::{Change, Host, JournalOnly};
pub use panel::Panel;
pub use server::Server;

type Result<T, E = forge_core::Diagnostic> = std::result::Result<T, E>;
