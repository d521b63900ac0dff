//! The few git operations that Forge needs, typed, over the `git` program (2.38 or later).
//!
//! [`Repo`] reads the user's checkout and writes objects and refs. The only thing it ever does to
//! the checkout itself is [`Repo::fast_forward`]. [`Worktree`] is a place that Forge owns, and
//! trusts nothing that a process may have left in it.
//!
//! No call runs a hook or starts garbage collection, and every ref update is synced to disk.
//!
//! ```no_run
//! use forge_git::{Repo, Worktree};
//!
//! let repo = Repo::discover(".".as_ref())?;
//! let head = repo.head()?.ok_or("no commit yet")?;
//! let worktree = Worktree::open(&repo, "/tmp/scratch".as_ref(), &head)?;
//! worktree.reset(&head, &head, &[])?;
//! std::fs::write(worktree.path().join("new.txt"), "hello")?;
//! let tree = worktree.record(&worktree.changes()?)?;
//! assert_ne!(tree, repo.tree_of(&head)?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod blobs;
mod census;
mod checkout;
mod command;
mod fast_forward;
mod objects;
mod refs;
mod stand_in;
mod status;
mod submodules;
mod transport;
mod worktree;

pub use checkout::{MINIMUM_VERSION, Repo, Version};
pub use command::{Error, REPOSITORY_VARIABLES};
pub use fast_forward::Refusal;
pub use objects::{Author, Merge};
pub use refs::Branch;
pub use stand_in::StandIn;
pub use status::{Change, ChangeKind};
pub use transport::Update;
pub use worktree::Worktree;

type Result<T, E = Error> = std::result::Result<T, E>;
