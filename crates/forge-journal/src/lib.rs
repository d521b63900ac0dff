//! A run's events, their log, and the views of it.
//!
//! The [`Journal`] is the truth about a repository's runs, and has one writer. Replaying it gives
//! a [`Ledger`] with a [`PhaseState`] for each phase. Everything else, from [`Status`] to the files
//! under `.planning/`, is derived from those.
//!
//! ```
//! use forge_journal::{Event, Journal, Ledger, RunEvent, RunLock, Store};
//!
//! let git_dir = tempfile::tempdir()?;
//! let store = Store::new(git_dir.path());
//! let phase = "3".parse()?;
//!
//! let mut journal = Journal::open(&store, RunLock::acquire(&store)?)?;
//! let notice = Event::Run(RunEvent::Notice { message: "hello".into() });
//! journal.append(&phase, [notice], |record, _state| println!("{}", record.line))?;
//!
//! let ledger = Ledger::read(&store)?;
//! assert_eq!(ledger.phase(&phase).map(|state| state.notices.len()), Some(1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod audit;
mod caption;
mod error;
mod event;
mod excerpt;
mod history;
mod inbox;
mod lock;
mod log;
mod next_steps;
mod progress;
mod record;
mod state;
mod stats;
mod status;
mod steering;
mod store;
#[doc(hidden)]
pub mod views;

pub use caption::{Caption, Tone};
pub use error::Error;
pub use event::{
    Adoption, Advice, Approval, Candidate, Deferral, Disposal, Escalation, Event, Hold, Judge,
    Learning, Obligation, Outcome, Reopening, RepairOutcome, Reply, ReviewEnding, RunEvent,
    SplitPlan, Stoppage, Subject, Sync, Taken, TaskEvent, TaskInfo, Trial, Worker,
};
pub use inbox::Pause;
pub use lock::RunLock;
pub use log::{Journal, Ledger};
pub use progress::Progress;
pub use record::Record;
pub use state::{
    Attempt, Done, Landing, Outset, PhaseState, Review, RunBranch, Stage, Task, Timeline, Wait,
};
pub use stats::{Figures, Group, Repairs, Stats};
pub use status::{DecisionView, RunStatus, Status, TaskStatus, TaskView};
pub use steering::{Guidance, Scope, Steer, SteeringQueue};
pub use store::{LogFile, Store};

// For Forge's own crates.
#[doc(hidden)]
pub use self::{
    caption::clock, history::History, history::Standing, inbox::Ruling, state::Move, state::Rewind,
};
