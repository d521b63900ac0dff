//! A worktree made ready for work: at the right tree, set up, with the user's ignored files.

mod build_output;
mod checks;
mod commands;
mod copy;
mod pool;
mod results;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use forge_agent::{Cancel, Sandbox};
use forge_core::text::{headline, sha256};
use forge_core::{FailureKind, Finding, ObjectId, Script, TaskId};
use forge_git::{Change, ChangeKind, Repo, Worktree};
use forge_journal::views::write_atomically;
use serde::{Deserialize, Serialize};

pub(crate) use commands::Log;
pub(crate) use copy::{clear, write_inside};
pub(crate) use pool::{Pool, Slot};
pub(crate) use results::{Outcome, Results};

use crate::error::Tried;
use crate::manifest::{Manifests, names_dependencies};
use crate::site::Site;
use crate::{Error, Result, Seat};

/// Above this many untracked files, a setup command's output is remembered by folder.
const MAX_GENERATED_FILES: usize = 100;

pub(crate) struct Bench<'a> {
    site: &'a Site,
    pub worktree: Worktree,
    notes: Notes,
    /// The HEAD and tree that the files are known to match, if nothing has run since.
    clean_at: Option<(ObjectId, ObjectId)>,
    /// Names the tree and the commands that have run on it, if nothing else has.
    sequel: Option<String>,
    /// What is known of commands already.
    pub results: &'a Results,
    /// Whether they are to run all the same.
    pub repeats: bool,
    /// Whether an earlier run or task has used it.
    pub is_reused: bool,
    /// What stops its commands.
    pub cancel: &'a Cancel,
    _lease: Option<pool::Lease<'a>>,
}

/// What Forge remembers of a worktree between runs. Losing it only makes setup run again.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Notes {
    version: u32,
    checkout: PathBuf,
    /// Whether a person works here, rather than an agent or a check.
    persons: bool,
    /// The hash of the setup command and of the files that it last ran on.
    setup: Option<String>,
    /// What setup made that git does not ignore. It is neither cleaned away nor committed.
    generated: Vec<PathBuf>,
    /// The attempt whose files are here, until the worktree is next reset.
    occupant: Option<Occupant>,
}

/// An attempt at work in a worktree.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Occupant {
    pub task: TaskId,
    pub attempt: u32,
    pub base: ObjectId,
    #[serde(default)]
    pub seat: Seat,
    /// What earlier rounds have said of the files outside the plan.
    #[serde(default)]
    pub scope: Vec<Finding>,
}

impl Notes {
    fn of(worktree: &Worktree) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(worktree.notes_file()).ok()?).ok()
    }
}

/// The user's checkout, if `repo` was opened from one of Forge's worktrees.
pub(crate) fn checkout_served_by(repo: &Repo) -> Option<PathBuf> {
    Notes::of(&Worktree::find(repo, repo.root())?).map(|notes| notes.checkout)
}

pub(crate) fn occupant(worktree: &Worktree) -> Option<Occupant> {
    Notes::of(worktree)?.occupant
}

/// Whether Forge made the worktree.
pub(crate) fn is_ours(worktree: &Worktree) -> bool {
    Notes::of(worktree).is_some()
}

/// Whether the worktree is Forge's and holds no person's work.
pub(crate) fn is_disposable(worktree: &Worktree) -> bool {
    Notes::of(worktree).is_some_and(|notes| !notes.persons)
}

fn is_persons(worktree: &Worktree) -> bool {
    Notes::of(worktree).is_some_and(|notes| notes.persons)
}

impl<'a> Bench<'a> {
    pub(crate) fn open(site: &'a Site, slot: &Slot, commit: &ObjectId) -> Result<Self> {
        let (path, lease) = site.pool.take(slot);
        if *slot == Slot::Fresh {
            site.pool.discard(&site.repo, slot)?;
        }
        let worktree = site.pool.open(&site.repo, &path, commit)?;
        let mut bench = Self::on(site, worktree, lease);
        if *slot == Slot::Fresh {
            // A run that is out of time, or was asked to pause, still delivers.
            bench.cancel = &site.cancel;
        }
        if bench.notes.checkout != site.repo.root() {
            (bench.notes.checkout, bench.notes.persons) =
                (site.repo.root().to_owned(), matches!(slot, Slot::Person(_)));
            bench.save_notes()?;
        }
        Ok(bench)
    }

    /// A worktree exactly as it was left.
    pub(crate) fn reopen(site: &'a Site, path: &Path) -> Result<Self> {
        let worktree = Worktree::find(&site.repo, path)
            .ok_or_else(|| Error::file(path)(std::io::ErrorKind::NotFound.into()))?;
        Ok(Self::on(site, worktree, None))
    }

    fn on(site: &'a Site, worktree: Worktree, lease: Option<pool::Lease<'a>>) -> Self {
        let notes = Notes::of(&worktree);
        let (is_reused, notes) = (notes.is_some(), notes.unwrap_or_default());
        Self {
            site,
            worktree,
            notes,
            clean_at: None,
            sequel: None,
            results: &site.results,
            repeats: false,
            is_reused,
            cancel: &site.work,
            _lease: lease,
        }
    }

    pub(crate) fn is_persons(&self) -> bool {
        self.notes.persons
    }

    pub(crate) fn path(&self) -> &Path {
        self.worktree.path()
    }

    /// What confines a command here: it may write to these files, and use git on a stand-in.
    pub(crate) fn sandbox(&self) -> Result<Option<Sandbox>> {
        let Some(sandbox) = &self.site.sandbox else { return Ok(None) };
        let stand_in = self.worktree.stand_in()?;
        let sandbox =
            sandbox.clone().writing(self.path()).reading(stand_in.replaces.join("modules"));
        Ok(Some(sandbox.replacing(stand_in.replaces, stand_in.git_dir).with_tmp(stand_in.scratch)))
    }

    /// The git directory that commands here use, and the path at which they see it.
    pub(crate) fn git_dir(&self) -> Result<(PathBuf, PathBuf)> {
        let real = self.worktree.git_dir().to_owned();
        let stand_in = self.site.sandbox.as_ref().map(|_| self.worktree.stand_in()).transpose()?;
        Ok((stand_in.map_or_else(|| real.clone(), |stand_in| stand_in.git_dir), real))
    }

    /// Makes HEAD `head` and the files `tree`, and runs setup if its inputs have changed.
    pub(crate) fn furnish(&mut self, head: &ObjectId, tree: &ObjectId, log: &Log) -> Tried<()> {
        let wanted = Some((head.clone(), tree.clone()));
        if self.clean_at == wanted {
            return Ok(());
        }
        self.check_out(head, tree)?;
        if let Some(setup) = &self.site.options.setup {
            self.set_up(setup, head, tree, log)?;
        }
        self.clean_at = wanted;
        Ok(())
    }

    /// How the files differ from the tree, without what Forge itself has put here.
    ///
    /// A generated file that `is_wanted` counts as a change all the same.
    pub(crate) fn changes(&self, is_wanted: impl Fn(&Path) -> bool) -> Result<Vec<Change>> {
        let is_furniture = |path: &Path| {
            self.site.includes.iter().any(|included| path == included)
                || self.notes.generated.iter().any(|generated| path.starts_with(generated))
                    && !is_wanted(path)
        };
        let mut changes = self.worktree.changes()?;
        changes.retain(|change| change.is_tracked() || !is_furniture(&change.path));
        build_output::fold(&self.worktree, changes, is_wanted)
    }

    /// Notes that something other than setup may have changed what is installed here.
    pub(crate) fn forget_setup(&mut self) -> Result<()> {
        self.notes.setup.take().map_or(Ok(()), |_| self.save_notes())
    }

    /// Notes whose files these are about to be, in case the run is killed before they are pinned.
    pub(crate) fn occupy(&mut self, occupant: Occupant) -> Result<()> {
        self.notes.occupant = Some(occupant);
        self.save_notes()
    }

    /// Makes the worktree a person's, under this name, so that no agent is given it again.
    pub(crate) fn hand_over(&mut self, name: &str) -> Result<()> {
        if !self.path().ends_with(name) {
            let free = (1..)
                .map(|copy| if copy == 1 { name.to_owned() } else { format!("{name}.{copy}") })
                .find(|name| !self.path().with_file_name(name).exists());
            self.worktree.rename(&free.unwrap_or_default())?;
        }
        self.notes.persons = true;
        self.save_notes()
    }

    pub(crate) fn copy_in(&self, paths: &[PathBuf]) -> Result<()> {
        paths
            .iter()
            .try_for_each(|path| copy::copy_inside(self.site.repo.root(), self.path(), path))
    }

    fn check_out(&mut self, head: &ObjectId, tree: &ObjectId) -> Tried<()> {
        (self.clean_at, self.sequel) = (None, None);
        self.notes.occupant.take().map_or(Ok(()), |_| self.save_notes())?;
        self.worktree.reset(head, tree, &self.notes.generated)?;
        if self.site.options.submodules {
            self.worktree.update_submodules().map_err(|error| {
                forge_core::Failure::new(FailureKind::Setup, "a submodule cannot be checked out")
                    .with_output(error.to_string())
            })?;
        }
        Ok(self.copy_in(&self.site.includes)?)
    }

    fn set_up(&mut self, setup: &Script, head: &ObjectId, tree: &ObjectId, log: &Log) -> Tried<()> {
        let files = self.site.repo.files(tree)?;
        if !self.site.baseline.setup_awaits.missing_from(&files).is_empty() {
            return Ok(());
        }
        let scripts = Manifests::of(setup).names();
        let inputs = files.iter().filter(|(path, _)| {
            names_dependencies(path) || scripts.iter().any(|name| path.ends_with(name))
        });
        let inputs: String =
            inputs.map(|(path, content)| format!("{} {content}\n", path.display())).collect();
        let stamp = Some(sha256(format!("{setup}\n{inputs}")));
        if self.notes.setup == stamp {
            return Ok(());
        }
        self.forget_setup()?;
        let ran = self.run_script(setup, log)?;
        ran.require_success(
            FailureKind::Setup,
            &format!("the setup command `{}`", headline(setup.as_str(), 60)),
        )?;
        let changes = self.worktree.changes()?;
        let is_new = |change: &&Change| {
            matches!(change.kind, ChangeKind::Untracked | ChangeKind::NestedRepository)
        };
        self.notes.generated = by_folder(
            changes.iter().filter(is_new).map(|change| change.path.as_path()).collect(),
            &files,
        );
        self.notes.setup = stamp;
        self.save_notes()?;
        if changes.iter().any(Change::is_tracked) {
            self.check_out(head, tree)?;
        }
        Ok(())
    }

    fn save_notes(&mut self) -> Result<()> {
        self.notes.version = 1;
        let path = self.worktree.notes_file();
        let json =
            serde_json::to_string(&self.notes).map_err(|error| Error::file(&path)(error.into()))?;
        Ok(write_atomically(&path, &json)?)
    }
}

/// The paths themselves or, if they are many, their topmost folders that hold nothing tracked.
fn by_folder(paths: Vec<&Path>, tracked: &[(PathBuf, ObjectId)]) -> Vec<PathBuf> {
    if paths.len() <= MAX_GENERATED_FILES {
        return paths.into_iter().map(Path::to_owned).collect();
    }
    let used: BTreeSet<&Path> =
        tracked.iter().flat_map(|(path, _)| path.ancestors()).chain([Path::new("")]).collect();
    let tops: BTreeSet<&Path> = paths
        .iter()
        .filter_map(|path| path.ancestors().take_while(|above| !used.contains(above)).last())
        .collect();
    tops.into_iter().map(Path::to_owned).collect()
}
