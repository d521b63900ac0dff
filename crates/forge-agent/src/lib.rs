//! Supervised processes, and one adapter for each agent CLI.
//!
//! [`Supervision`] runs any command with a time limit, in a [`Sandbox`] if you wish, and leaves none
//! of its processes behind.
//! [`Agent`] starts Claude Code, Codex, Gemini CLI, OpenCode or a program of your own on a prompt,
//! and reports its final text, tokens and cost. A [`Report`] is the agent's word, never evidence.
//!
//! ```
//! use std::time::Duration;
//! use forge_agent::{Agent, Cancel, Kind, Owner, Request, Supervision};
//!
//! let folder = tempfile::tempdir()?;
//! let agent = Agent::new(Kind::Command, vec!["tr".into(), "a-z".into(), "A-Z".into()]);
//! let (owner, cancel) = (Owner::new("example"), Cancel::default());
//! let request = Request::new("say hello", folder.path(), folder.path());
//! let supervision = Supervision::new(Duration::from_secs(60), &owner, &cancel);
//! assert_eq!(agent.run(&request, &supervision, |_usage| ())?.text, "SAY HELLO");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod cancel;
mod output;
mod owner;
mod prices;
mod process;
mod recording;
mod report;
mod reset;
mod result_file;
mod sandbox;
mod stream;
mod trouble;

pub use agent::{Agent, Kind, Request, Role, find_program};
pub use cancel::{Cancel, Listening};
pub use output::{read_output, read_written};
pub use owner::Owner;
pub use prices::Prices;
pub use process::{Exit, Ran, Supervision};
pub use report::Report;
#[cfg(feature = "schema")]
pub use result_file::result_schema;
pub use sandbox::Sandbox;
pub use trouble::{Trouble, TroubleKind};

/// The names of the files that [`Agent::run`] writes in a request's log folder.
pub mod files {
    /// The prompt.
    pub const PROMPT: &str = "prompt.md";
    /// The agent's standard output.
    pub const OUTPUT: &str = "agent.out";
    /// The agent's standard error.
    pub const ERRORS: &str = "agent.err";
    /// The JSON result that the agent may write.
    pub(crate) const RESULT: &str = "outbox/result.json";
    /// The decisions that it records as it works, one JSON object on each line.
    pub const DECISIONS: &str = "outbox/decisions.jsonl";
    /// The only folder of the logs that a sandboxed agent can write to.
    pub(crate) const OUTBOX: &str = "outbox";
    pub(crate) const SUCCEEDED: &str = "outbox/succeeded";
    pub(crate) const REPORT: &str = "report.json";
}
