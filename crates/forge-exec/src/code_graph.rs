//! The code graph of a checkout, now and at any commit.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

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
        let (head, tracked) = (self.repo.head()?, self.repo.uncommitted()?);
        let mut paths: Vec<(PathBuf, bool)> =
            tracked.into_iter().map(|it| (it.path, true)).collect();
        paths.extend(self.repo.new_files()?.into_iter().map(|path| (path, false)));
        paths.sort_by(|a, b| a.0.cmp(&b.0));
        paths.dedup_by(|a, b| a.0 == b.0);
        let mut change = Vec::new();
        for (path, is_tracked) in paths {
            let file = self.repo.root().join(&path);
            let kind = file.symlink_metadata().map(|found| found.file_type()).ok();
            let mut after = kind.map(|_| Vec::new());
            if let Some(content) = after.as_mut().filter(|_| kind.is_some_and(|it| it.is_file())) {
                // The graph names a file that it cannot read.
                let _ =
                    File::open(&file).and_then(|it| it.take(SIZE_LIMIT + 1).read_to_end(content));
            }
            let before =
                head.as_ref().filter(|_| is_tracked).map(|head| self.repo.read(head, &path));
            change.push(FileChange::new(path, before.transpose()?.flatten(), after));
        }
        Ok(change)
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
