//! Forge inside an editor: an MCP server, guided workflows, hooks and their installer.
//!
//! A [`Workplace`] is a checkout with its workflows and the state of the one under way. The server
//! moves that state, and the hooks read it. Questions about runs, the graph, the gates and memory
//! go to a [`Host`], so this crate knows nothing of how a run is carried out.
//!
//! ```
//! use forge_mcp::{SuggestOptions, Workplace};
//!
//! # let folder = tempfile::tempdir()?;
//! let workplace = Workplace::find(folder.path());
//! let request = "Please fix the error in src/login.rs";
//! let suggestion = workplace.suggest(request, &SuggestOptions::default())?;
//! assert_eq!(suggestion.matches[0].workflow, "fix-bug");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod guide;
mod hook;
mod host;
mod install;
mod page;
mod server;
mod session;
mod suggest;
mod tools;
mod workflow;
mod workplace;

pub use client::Client;
pub use guide::Standing;
pub use host::{Host, Query, Terms, query};
pub use install::{Edit, Effect, Installation};
pub use server::serve;
pub use suggest::{Match, Silence, SuggestOptions, Suggestion};
pub use workflow::{Catalog, Listed};
pub use workplace::Workplace;

type Result<T, E = forge_core::Diagnostic> = std::result::Result<T, E>;
