//! Runs a phase: plans in, verified commits out.
//!
//! A pure coordinator decides what happens next, workers on plain threads do it, and each event is
//! in the journal before anything that follows from it starts. `ARCHITECTURE.md` has the map.
//!
//! ```
//! use forge_agent::{Agent, Cancel, Kind};
//! use forge_exec::{Options, Project, Request, Run, SandboxMode};
//!
//! let (checkout, worktrees) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! let plans = checkout.path().join(".planning/phases/1");
//! let plan = "<task><action>Add a file</action><verify>test -f hello.txt</verify></task>";
//! std::fs::create_dir_all(&plans)?;
//! std::fs::write(plans.join("PLAN-1-01.md"), plan)?;
//! forge_git::Repo::create(checkout.path(), "Ada", "ada@example.com", "Plan")?;
//!
//! let mut options = Options::new(worktrees.path().to_owned());
//! options.agent = Some(Agent::new(Kind::Command, vec!["touch".into(), "hello.txt".into()]));
//! options.sandbox.mode = SandboxMode::Off;
//!
//! let project = Project::open(checkout.path())?;
//! let run = Run::prepare(project, options, Request::default(), Cancel::default())?;
//! let finished = run.execute(|_update, _state| ())?;
//! assert!(finished.status.is_all_verified() && checkout.path().join("hello.txt").exists());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Run a phase, or resume one | [`Options`], [`Request`], [`Run`] |
//! | See where it stands | [`Project::preflight`], [`Project::status`], [`Project::complete`] |
//! | Give what it waits for | [`Project::rule`], [`Project::answer`], [`Project::take`], [`Project::skip`] |
//! | Guide its agents | [`Project::steer`] |
//! | Carry it on in another clone | [`Project::bundle`], [`Project::open_bundle`], [`Project::consult`] |
//!
//! Items that these pages do not show serve the `forge` command, and may change in any release.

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
mod editable;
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
mod steering;
mod studio;
mod sync;
mod update;
mod work;

pub use answers::answer_schema;
pub use approval::{Proposal, Ruled};
pub use baseline::BaseCheck;
pub use cast::{Cast, Seat};
pub use clean::Cleaned;
pub use completion::{Completion, Gap, GapCode, TaskReceipt, Validity};
pub use error::Error;
pub use intervene::{Opened, Skipped};
pub use options::{
    Deadline, GateOptions, Granularity, GraphOptions, MemoryOptions, Options, Remote, Request,
    ReviewOptions, ReviewWhen, SandboxMode, SandboxOptions, Scanner, Schedule, TelemetryOptions,
};
pub use preflight::{LikelyWait, Preflight};
pub use project::Project;
pub use questions::Question;
pub use run::{Finished, Run};
pub use steering::{InForce, Steering};
pub use update::{Activity, BranchWork, Update};

// For the `forge` command alone.
#[doc(hidden)]
pub use self::{
    answers::ANSWERING_ROLES,
    code_graph::CodeGraph,
    deciding::decide_in_task,
    detect::Detected,
    home::Home,
    studio::{Goal, Planning, RangeReview, ReviewRequest, Sitting},
};

type Result<T, E = Error> = std::result::Result<T, E>;
