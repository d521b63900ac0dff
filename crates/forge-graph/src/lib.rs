//! A deterministic graph of a repository's files and symbols, and what a change touches.
//!
//! Each file is read by itself into facts, and all facts are then linked. An [`Index`] does that for
//! a folder, and stores the facts so that only changed files are parsed again. A [`Snapshot`] does
//! it for files in memory. Both give a [`Graph`], whose methods are the queries. Each language is a
//! cargo feature.
//!
//! ```
//! # #[cfg(feature = "python")] {
//! use forge_core::FileChange;
//! use forge_graph::{ImpactOptions, Snapshot};
//!
//! let file = |path: &str, text: &str| FileChange::new(path, None, Some(text.into()));
//! let mut snapshot = Snapshot::default();
//! snapshot.apply(&[
//!     file("tax.py", "def rate(): return 0.2"),
//!     file("test_tax.py", "import tax\ndef test_rate(): assert tax.rate()"),
//! ])?;
//! let graph = snapshot.graph()?;
//! let impact = graph.impact(&graph.select("rate")?, ImpactOptions::default());
//! assert_eq!(impact.dependents[0].place.id, "test_tax.py#test_rate");
//! assert_eq!(impact.tests[0].path, "test_tax.py");
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![cfg_attr(
    not(all(
        feature = "go",
        feature = "java",
        feature = "kotlin",
        feature = "python",
        feature = "rust",
        feature = "swift",
        feature = "typescript"
    )),
    allow(dead_code, unused_imports, reason = "no one language needs all that they share")
)]

mod confirm;
mod error;
mod export;
mod facts;
mod graph;
mod index;
mod language;
mod link;
mod projects;
mod query;
mod report;
mod saved;
mod snapshot;
mod workers;

pub use confirm::Confirmer;
pub use error::Error;
pub use export::Export;
pub use graph::{
    Basis, Edge, EdgeKind, Fault, Graph, Kind, Node, Place, Problem, Summary, Timing, Unresolved,
};
pub use index::{Build, Index};
pub use projects::{Link, Projects, links};
pub use query::{
    Chain, Dependent, Direction, Impact, ImpactOptions, Implementer, Test, Unlisted, Unmatched,
    Unplaced,
};
pub use report::{Baseline, Cluster, Cycle, Difference, Drift, Hub, Report, Shift};
pub use snapshot::Snapshot;

/// A source file of more bytes is a node with no symbols, and is named as a [`Problem`].
pub const SIZE_LIMIT: u64 = 2 << 20;

/// Whether the graph depends on the content of a file at this path: it is source code or a manifest.
pub fn reads(path: &std::path::Path) -> bool {
    path.to_str().is_some_and(snapshot::is_wanted)
}
