//! Runs a phase: plans in, verified commits out.
//!
//! A pure coordinator decides what happens next, workers on plain threads do it, and each event is
//! in the journal before anything that follows from it starts. `ARCHITECTURE.md` has the map.
//!
//! ```no_run
//! use forge_agent::{Agent, Cancel, Kind};
//! use forge_core::Script;
//! use forge_exec::{Options, Project, Request, Run, Update};
//!
//! let mut options = Options::new("/var/tmp/worktrees".into());
//! options.agent = Some(Agent::new(Kind::Claude, Vec::new()));
//! options.check = Some(Script::new("cargo test"));
//!
//! let project = Project::open(".".as_ref())?;
//! let run = Run::prepare(project, options, Request::default(), Cancel::default())?;
//! let finished = run.execute(|update, _state| {
//!     if let Update::Record(record) = update {
//!         eprintln!("{}", record.line);
//!     }
//! })?;
//! println!("{}", finished.status.tally());
//! # Ok::<(), forge_exec::Error>(())
//! ```

mod answers;
mod approval;
mod atlas;
mod baseline;
mod bench;
mod cast;
mod clean;
mod code_graph;
mod completion;
mod confinement;
mod coordinator;
mod deciding;
mod detect;
mod disk;
mod error;
mod history;
mod home;
mod intervene;
mod inventory;
mod learning;
mod manifest;
mod marks;
mod meter;
mod next;
mod notices;
mod options;
mod order;
mod preflight;
mod project;
mod prompt;
mod questions;
mod rebuild;
mod reconcile;
mod recorder;
mod run;
mod salvage;
mod secrecy;
mod share;
mod site;
mod studio;
mod sync;
mod update;
mod work;

pub use answers::planning::{Lens, Quote};
pub use answers::{ANSWERING_ROLES, answer_schema};
pub use approval::{Proposal, Ruled};
pub use baseline::BaseCheck;
pub use cast::{Cast, Seat};
pub use clean::{Cleaned, Pruned};
pub use code_graph::CodeGraph;
pub use completion::{Completion, Gap, GapCode, TaskReceipt, Validity};
pub use deciding::decide_in_task;
pub use detect::Detected;
pub use error::Error;
pub use history::AttemptLog;
pub use home::Home;
pub use intervene::Opened;
pub use inventory::Inventory;
pub use next::{Action, Next};
pub use options::{
    Deadline, GateOptions, Granularity, GraphOptions, MemoryOptions, Options, Remote, Request,
    ReviewOptions, ReviewWhen, SandboxMode, SandboxOptions, Scanner, Schedule, TelemetryOptions,
};
pub use preflight::{LikelyWait, Preflight};
pub use project::Project;
pub use questions::Question;
pub use run::{Finished, Run};
pub use studio::{
    Critique, Goal, Importing, Objection, Planning, RangeReview, ReviewRequest, Sitting,
};
pub use update::{Activity, BranchWork, Update};

type Result<T, E = Error> = std::result::Result<T, E>;
