//! Finding and masking secrets in text.
//!
//! [`Rules`] scans a file and says where its secrets are, never what they are. [`Redactor`] masks the
//! same secrets, and the values of secret variables, in a text or a stream. Neither reads a file, the
//! environment or the network: the caller hands in everything.
//!
//! ```
//! use forge_redact::{Origin, Redactor, Rules};
//!
//! let body: String = std::iter::repeat_with(fastrand::alphanumeric).take(36).collect();
//! let text = format!("pushing with ghp_{body}");
//! let rules = Rules::builtin();
//! let found = rules.scan(Origin::new("notes.txt".as_ref(), None), text.as_bytes());
//! assert_eq!(found[0].rule, "github-pat");
//! assert_eq!(Redactor::new(&rules).redact(&text), "pushing with [REDACTED]");
//! ```

mod assignment;
mod builtin;
mod config;
mod custom;
mod go_regex;
mod hit;
mod known;
mod looks;
mod masking;
mod name;
mod operator;
mod private_key;
mod providers;
mod redactor;
mod rules;
mod shape;
mod spans;
mod url;
mod variables;
mod view;
mod word;

pub use config::ConfigError;
pub use masking::Masking;
pub use redactor::Redactor;
pub use rules::{Origin, Rules, Secret};
pub use word::is_secret_shaped;

/// What stands in the place of a secret.
pub const MASK: &str = "[REDACTED]";
