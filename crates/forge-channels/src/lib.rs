//! Tells a team of a run: notifications to chat or a webhook, and a report on a pull request or in Jira.
//!
//! A [`Notifier`] is shown each record of a run, and posts those that matter from threads of its
//! own. A [`Report`] is drawn from a phase's state, and [`GitHub`] and [`Jira`] publish it. Text from
//! plans and agents is never markup, and nothing that fails the secret scan is sent.
//!
//! ```
//! use forge_channels::Report;
//! use forge_journal::PhaseState;
//! use forge_redact::Redactor;
//!
//! let state = PhaseState::new("3".parse()?);
//! let report = Report::of(&state, false, "Thanks, @everyone", &Redactor::default()).unwrap();
//! assert!(report.markdown().contains("Thanks, `@everyone`"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod credential;
mod github;
mod http;
mod jira;
mod notify;
mod publication;
mod report;

pub use github::{GitHub, GitHubOptions};
pub use jira::{Jira, JiraOptions};
pub use notify::{Notifier, Occasion, Service, Webhook};
pub use publication::{Effect, Publication, Terms};
pub use report::Report;

type Result<T, E = forge_core::Diagnostic> = std::result::Result<T, E>;
