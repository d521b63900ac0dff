//! A deterministic graph of a repository's files and symbols, and what a change touches.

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

mod error;
mod facts;
mod graph;
mod index;
mod language;
mod link;
mod snapshot;
mod workers;

pub use error::Error;
pub use graph::{
    Basis, Edge, EdgeKind, Fault, Graph, Kind, Node, Problem, Summary, Timing, Unresolved,
};
pub use index::{Build, Index};
pub use snapshot::Snapshot;

/// A source file of more bytes is a node with no symbols, and is named as a [`Problem`].
pub const SIZE_LIMIT: u64 = 2 << 20;
