//! The few git operations that Forge needs, typed, over the `git` program (2.38 or later).
//!
//! [`Repo`] reads the user's checkout and writes objects and refs. The only thing it ever does to
//! the checkout itself is [`Repo::fast_forward`]. [`Worktree`] is a place that Forge owns, and
//! trusts nothing that a process may have left in it.
//!
//! No call runs a hook or starts garbage collection, and every ref update is synced to disk.
//!
//! ```
//! use forge_git::{Repo, Worktree};
//!
//! let (checkout, scratch) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! std::fs::write(checkout.path().join("README.md"), "A project")?;
//! let repo = Repo::create(checkout.path(), "Ada", "ada@example.com", "Start")?;
//! let head = repo.head()?.ok_or("no commit yet")?;
//!
//! let worktree = Worktree::open(&repo, &scratch.path().join("work"), &head)?;
//! worktree.reset(&head, &head, &[])?;
//! std::fs::write(worktree.path().join("new.txt"), "hello")?;
//! let tree = worktree.record(&worktree.changes()?)?;
//! assert_eq!(repo.changed_paths(&head, &tree)?, [std::path::Path::new("new.txt")]);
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
