//! Supervised processes, and one adapter for each agent CLI.
//!
//! [`supervise`] runs any command with a time limit and leaves none of its processes behind.
//! [`Agent`] starts Claude Code, Codex, Gemini CLI, OpenCode or a program of your own on a prompt,
//! and reports its final text, tokens and cost. A [`Report`] is the agent's word, never evidence.
//!
//! ```
//! use std::time::Duration;
//! use forge_agent::{Agent, Cancel, Kind, Owner, Request, Role};
//!
//! let folder = tempfile::tempdir()?;
//! let agent = Agent::new(Kind::Command, vec!["tr".into(), "a-z".into(), "A-Z".into()]);
//! let request = Request {
//!     task: &"1-01".parse()?,
//!     attempt: 1,
//!     role: Role::Implement,
//!     prompt: "say hello",
//!     worktree: folder.path(),
//!     logs: folder.path(),
//!     timeout: Duration::from_secs(60),
//!     unset: &[],
//!     owner: &Owner::new("example"),
//! };
//! assert_eq!(agent.run(&request, &Cancel::default())?.text, "SAY HELLO");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod agent;
mod owner;
mod process;
mod report;
mod stream;

pub use agent::{Agent, Kind, Request, Role, find_program};
pub use owner::Owner;
pub use process::{Cancel, Exit, read_output, supervise};
pub use report::{Report, Trouble, TroubleKind};

/// The names of the files that [`Agent::run`] writes in a request's log folder.
pub mod files {
    /// The prompt.
    pub const PROMPT: &str = "prompt.md";
    /// The agent's standard output.
    pub const OUTPUT: &str = "agent.out";
    /// The agent's standard error.
    pub const ERRORS: &str = "agent.err";
    /// The JSON result that the agent may write.
    pub const RESULT: &str = "result.json";
}
