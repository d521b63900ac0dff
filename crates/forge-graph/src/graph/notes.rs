//! What a graph says of itself: how much it holds, and what it lacks.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Basis, EdgeKind, Graph, Kind};
use crate::SIZE_LIMIT;

/// A file or folder that was not read, or not in full.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Problem {
    /// From the top of the repository.
    pub path: String,
    /// Why.
    pub fault: Fault,
}

/// Why a file was not read, or not in full.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fault {
    /// It does not parse. What the parser could make of it is in the graph.
    #[non_exhaustive]
    Syntax {
        /// Of the first error.
        line: u32,
    },
    /// It is JavaScript with Flow's types. What could be read as TypeScript is in the graph.
    Flow,
    /// It is over [`SIZE_LIMIT`].
    TooLarge,
    /// It is nested more deeply than any program that a person wrote.
    TooDeep,
    /// The parser gave up on it.
    TooHard,
    /// It is not text.
    Binary,
    /// Its name is not UTF-8.
    Name,
    /// It is a symbolic link, to a source file or a folder.
    Link,
    /// It is a folder of installed packages that git does not ignore.
    Installed,
    /// It is a folder that holds another worktree.
    Checkout,
    /// The system would not read it, for this reason.
    Unreadable(String),
    /// A defect in this library stopped the reading.
    Internal,
}

/// An import that names a file of the repository which is not there.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Unresolved {
    /// The importing file.
    pub path: String,
    /// From 1.
    pub line: u32,
    /// What it asks for.
    pub specifier: String,
}

/// How much a graph holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Summary {
    /// File nodes.
    pub files: usize,
    /// Symbols.
    pub symbols: usize,
    /// External modules.
    pub modules: usize,
    /// Edges of each kind.
    pub edges: BTreeMap<EdgeKind, usize>,
    /// The edges, of any kind, that were matched by name.
    pub matched_by_name: usize,
    /// Source files, by language.
    pub languages: BTreeMap<String, usize>,
    /// The files that are in no language of the graph, by extension.
    pub unread: BTreeMap<String, usize>,
}

impl Graph {
    /// Counts what it holds.
    pub fn summary(&self) -> Summary {
        let mut summary = Summary {
            languages: self.data.languages.iter().cloned().collect(),
            unread: self.data.unread.iter().cloned().collect(),
            ..Summary::default()
        };
        for node in &self.data.nodes {
            match node.kind {
                Kind::File => summary.files += 1,
                Kind::Module => summary.modules += 1,
                _ => summary.symbols += 1,
            }
        }
        for edge in &self.data.edges {
            *summary.edges.entry(edge.kind).or_default() += 1;
            summary.matched_by_name += usize::from(edge.basis == Basis::Name);
        }
        summary
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Syntax { line } => write!(f, "does not parse at line {line}"),
            Self::Flow => f.write_str("is written in Flow, which is read only in part"),
            Self::TooLarge => write!(f, "is over {} MiB", SIZE_LIMIT >> 20),
            Self::TooDeep => f.write_str("is nested too deeply"),
            Self::TooHard => f.write_str("is more than the parser can make sense of"),
            Self::Binary => f.write_str("is not text"),
            Self::Name => f.write_str("has a name that is not UTF-8"),
            Self::Link => f.write_str("is a symbolic link"),
            Self::Installed => f.write_str("holds installed packages"),
            Self::Checkout => f.write_str("is another worktree"),
            Self::Unreadable(reason) => write!(f, "cannot be read: {reason}"),
            Self::Internal => f.write_str("met a defect in Forge; please report it"),
        }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.path, self.fault)
    }
}
