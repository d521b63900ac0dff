//! Where a folder's memory and telemetry are kept.

use std::path::{Path, PathBuf};

use forge_git::Repo;
use forge_journal::Store;
use forge_memory::Memory;
use forge_redact::{Redactor, Rules};
use forge_telemetry::Log;

use crate::inventory::Inventory;
use crate::prompt::Library;
use crate::{MemoryOptions, Result, TelemetryOptions, bench, secrecy};

/// A checkout or, outside git, a plain folder. Unlike a [`Project`](crate::Project), it reads no
/// plan and no journal.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
    repo: Option<Repo>,
}

impl Home {
    /// That of `folder`. For one of Forge's worktrees, it is the checkout which the worktree serves.
    pub fn of(folder: &Path) -> Self {
        let served =
            |repo| bench::checkout_served_by(&repo).map_or(Ok(repo), |it| Repo::discover(&it));
        Repo::discover(folder)
            .and_then(served)
            .map_or_else(|_| Self { root: folder.to_owned(), repo: None }, Self::from)
    }

    /// Its top.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What masks secrets here.
    pub fn redactor(&self) -> Redactor {
        self.repo
            .as_ref()
            .map_or_else(|| secrecy::redactor(&Rules::builtin(), &self.root, &[]), secrecy::of_repo)
    }

    /// Its memory.
    pub fn memory(&self, options: &MemoryOptions, redactor: Redactor) -> Memory {
        self.memory_with(options, redactor, forge_memory::Options::default())
    }

    pub(crate) fn memory_with(
        &self,
        given: &MemoryOptions,
        redactor: Redactor,
        mut options: forge_memory::Options,
    ) -> Memory {
        let log = match &self.repo {
            Some(repo) => Store::new(repo.common_dir()).memory(),
            None => self.root.join(".forge/memory.jsonl"),
        };
        (options.write, options.stale_after) = (given.write, given.stale_after);
        (options.backend, options.redactor) = (given.backend.clone(), redactor);
        Memory::new(&self.root, log, options)
    }

    /// Its telemetry log, whether or not that is enabled.
    pub fn telemetry(&self, options: &TelemetryOptions, redactor: Redactor) -> Log {
        Log::new(self.root.join(&options.log), redactor)
    }

    /// Keeps a file below its top out of git, in this clone.
    pub fn ignore(&self, file: &Path) -> Result<()> {
        match (&self.repo, self.inside(file)) {
            (Some(repo), Some(path)) => Ok(repo.ignore(&path)?),
            _ => Ok(()),
        }
    }

    /// Whether HEAD has a file.
    pub fn has_committed(&self, file: &Path) -> Result<bool> {
        let (Some(repo), Some(path)) = (&self.repo, self.inside(file)) else { return Ok(false) };
        Ok(repo.head()?.map(|head| repo.read(&head, &path)).transpose()?.flatten().is_some())
    }

    /// The skills, rules, commands, guidelines and personas that it has.
    pub fn inventory(&self) -> Inventory {
        Inventory::of(&self.root, &Library::load(&self.root))
    }

    fn inside(&self, file: &Path) -> Option<PathBuf> {
        let path: PathBuf = file.strip_prefix(&self.root).ok()?.components().collect();
        (!path.starts_with("..")).then_some(path)
    }
}

impl From<Repo> for Home {
    fn from(repo: Repo) -> Self {
        Self { root: repo.root().to_owned(), repo: Some(repo) }
    }
}
