//! The code graph of a checkout, now and at any commit.

use forge_core::{Diagnostic, FileChange, ObjectId};
use forge_git::Repo;
use forge_graph::{Index, SIZE_LIMIT, Snapshot};
use forge_journal::Store;

use crate::{Error, Result};

/// Joins a checkout's stored graph to its history.
#[derive(Clone, Debug)]
pub struct CodeGraph {
    repo: Repo,
    index: Index,
}

impl CodeGraph {
    /// Each checkout has a store of its own, which goes when the checkout does.
    pub fn of(repo: &Repo) -> Self {
        let index = Index::new(repo.root(), Store::new(repo.git_dir()).graph());
        Self { repo: repo.clone(), index }
    }

    /// The repository.
    pub fn repo(&self) -> &Repo {
        &self.repo
    }

    /// The graph of the files as they are now.
    pub fn index(&self) -> &Index {
        &self.index
    }

    /// The files of a commit. Only those that differ from the checkout's are parsed.
    pub fn at(&self, commit: &ObjectId) -> Result<Snapshot> {
        let mut snapshot = self.index.snapshot()?;
        snapshot.revert(&self.uncommitted()?)?;
        if let Some(head) = self.repo.head()?.filter(|head| head != commit) {
            snapshot.apply(&self.repo.change(&head, commit)?)?;
        }
        Ok(snapshot)
    }

    /// The change from HEAD to the checkout's files, new ones included. A file is read only far
    /// enough to tell that it is too large for the graph.
    pub fn uncommitted(&self) -> Result<Vec<FileChange>> {
        Ok(self.repo.uncommitted_change(SIZE_LIMIT + 1)?)
    }
}

impl From<forge_graph::Error> for Error {
    fn from(error: forge_graph::Error) -> Self {
        let hint = match error {
            forge_graph::Error::Invalid(_) => {
                "this is a defect in Forge, so please report it; the stored graph is left as it was"
            }
            forge_graph::Error::Export(_) => "write one with `forge graph export`",
            forge_graph::Error::Threads(_) => "raise the limits on processes and virtual memory",
            _ => "check the path, its permissions and the disk's free space",
        };
        Diagnostic::error(error.to_string()).hint(hint).into()
    }
}
