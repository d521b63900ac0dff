//! Task plans, the wave DAG, file ownership, and the words Forge's crates share.
//!
//! [`Catalog`] reads every plan under `.planning/phases/` and reports all their faults at once.
//! [`Dag`] orders tasks into waves so that no two tasks of a wave touch the same file. It takes
//! plain [`Node`]s, so it works without plan files:
//!
//! ```
//! use forge_core::{Dag, Node};
//!
//! let task = |id: &str, file: &str| -> Result<Node, Box<dyn std::error::Error>> {
//!     let mut node = Node::new(id.parse()?);
//!     node.writes.push(file.parse()?);
//!     Ok(node)
//! };
//! let dag = Dag::new(vec![
//!     task("1-01", "src/api/")?,
//!     task("1-02", "docs/api.md")?,
//!     task("1-03", "src/api/limit.rs")?,
//! ])?;
//! assert_eq!(dag.waves().len(), 2);
//! assert_eq!(dag.waves()[1][0].to_string(), "1-03");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`doubt`] says when an unsure agent may stop a run, [`review`] holds what a reviewer finds, and
//! [`import`] reads other tools' task lists. Only [`Catalog::load`] and [`Suggestions::read`] touch the file system.

/// Compiles a literal pattern on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        #[allow(clippy::expect_used, reason = "the pattern is a literal that the tests compile")]
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("valid pattern"));
        &*REGEX
    }};
}

/// Stores a type as the text that its `Display` writes and its `FromStr` reads.
macro_rules! serde_as_text {
    ($name:ty) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        #[cfg(feature = "schema")]
        impl schemars::JsonSchema for $name {
            fn schema_name() -> std::borrow::Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
                String::json_schema(generator)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

mod author_root;
mod catalog;
mod change;
mod criterion;
mod dag;
mod decision;
mod diagnostic;
pub mod doubt;
mod evidence;
mod failure;
#[doc(hidden)]
pub mod file;
mod front_matter;
mod gate;
mod id;
pub mod import;
#[doc(hidden)]
pub mod markdown;
mod ownership;
mod path;
mod plan;
mod receipt;
pub mod review;
mod suggestion;
#[doc(hidden)]
pub mod text;
mod tier;
mod usage;
mod verify;

pub use author_root::AuthorRoots;
pub use catalog::{Catalog, PHASES_DIR, PLANNING_DIR, Phase, UNFINISHED_MARKER};
#[doc(hidden)]
pub use change::as_text;
pub use change::{FileChange, Finding};
pub use criterion::{Criterion, CriterionKind};
pub use dag::{Dag, DagError, Node};
pub use decision::{Decision, Repair};
pub use diagnostic::{Diagnostic, Location, Severity};
pub use evidence::{Check, CheckOrigin, Evidence, Extent, KnownFailures, Reach, Strength};
pub use failure::{Failure, FailureKind};
#[doc(hidden)]
pub use front_matter::FrontMatter;
pub use gate::{Gate, GateReport, GateStatus};
pub use id::{IdError, ObjectId, PhaseId, TaskId};
pub use path::{PathError, PathPattern};
pub use plan::{Dependency, Draft, Fingerprint, Format, Plan, Reference, Step};
pub use receipt::{Basis, Proof, Receipt};
pub use suggestion::{Suggestion, Suggestions};
pub use tier::ModelTier;
pub use usage::{Budget, Usage};
pub use verify::{Flaw, Script, Verify};
