//! Verdicts on a change, given as its files before and after, and on reports. Nothing here runs a
//! process or reads a file.
//!
//! | Of a change | Of reports |
//! |---|---|
//! | [`secrets`], [`tamper`], [`tier`], [`scope`], [`rework`], [`retention`], [`debt`], [`approval`] | [`junit`], [`stability`], [`regression`], [`sarif`], [`delta`] |
//!
//! ```
//! use forge_core::FileChange;
//!
//! let before = "def test_limit():\n    assert allowed(10)\n";
//! let after = format!("@pytest.mark.skip\n{before}");
//! let change = [FileChange::new("test_limit.py", Some(before.into()), Some(after.into()))];
//! assert_eq!(forge_gates::tamper::judge(&change)[0].rule, "skip-added");
//! ```

/// Compiles a literal pattern on first use.
macro_rules! regex {
    ($pattern:expr) => {{
        #[allow(clippy::expect_used, reason = "the pattern is a literal that the tests compile")]
        static REGEX: std::sync::LazyLock<regex::Regex> =
            std::sync::LazyLock::new(|| regex::Regex::new($pattern).expect("valid pattern"));
        &*REGEX
    }};
}

pub mod approval;
pub mod debt;
pub mod delta;
mod diff;
mod document;
mod fresh;
pub mod junit;
pub mod regression;
pub mod retention;
pub mod rework;
mod role;
pub mod sarif;
pub mod scope;
pub mod secrets;
mod source;
pub mod stability;
mod tally;
pub mod tamper;
pub mod tier;
mod words;

pub use document::{Document, Unreadable};
