//! What to do about a failed task: retry, split, prune or escalate.
//!
//! Everything here is a pure function. [`decide`] walks the repair tree, [`split`] turns one plan
//! into two, [`signature`] tells a new failure from one that was there before, and [`breaker`] says
//! when rework is getting nowhere.
//!
//! ```
//! use forge_core::{Failure, FailureKind, Repair};
//! use forge_repair::{Situation, decide};
//!
//! let mut situation = Situation::new(Failure::new(FailureKind::Verify, "`cargo test` exited 101"));
//! assert_eq!(decide(&situation).repair, Repair::Retry);
//!
//! situation.history.retries = 1;
//! situation.task.dependents = vec!["3-06".parse()?];
//! assert_eq!(decide(&situation).repair, Repair::Escalate);
//! # Ok::<(), forge_core::IdError>(())
//! ```

mod area;
pub mod breaker;
pub mod signature;
pub mod split;
mod tree;

pub use tree::{DEFAULT_RETRY_BUDGET, History, Situation, TaskShape, decide, decide_before_start};
