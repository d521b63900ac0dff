//! Verdicts on reports. Nothing here runs a process or reads a file.
//!
//! ```
//! use forge_gates::junit::{self, Outcome};
//!
//! let report = r#"<testsuite><testcase classname="limit" name="burst"><failure/></testcase></testsuite>"#;
//! let cases = junit::read(report)?;
//! assert_eq!((cases[0].name.as_str(), cases[0].outcome), ("limit::burst", Outcome::Failed));
//! # Ok::<(), junit::Unreadable>(())
//! ```

pub mod junit;
