//! Lists the files of a folder that git does not ignore.

use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::{Arc, mpsc};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ignore::{DirEntry, WalkBuilder, WalkState};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::snapshot::{holds_packages, is_wanted};
use crate::{Error, Fault, Problem};

pub(super) struct Listing {
    /// In order.
    pub files: Vec<Listed>,
    pub skipped: Vec<Problem>,
    /// When the listing began, since the epoch.
    began: Duration,
}

pub(super) struct Listed {
    pub path: Arc<str>,
    /// Only a file that a language needs has one.
    pub stamp: Option<Stamp>,
}

/// While this stays the same, so does a file's content.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Stamp {
    inode: u64,
    size: u64,
    modified: (i64, i64),
    /// No program can set this one back.
    changed: (i64, i64),
}

enum Found {
    File(Listed),
    Skipped(Problem),
}

/// The user's own ignore file is not read, so that the graph depends on the repository alone.
pub(super) fn list(root: &Path, store: &Path) -> Result<Listing, Error> {
    root.read_dir().map_err(Error::reading(root))?;
    let began = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let (sender, receiver) = mpsc::channel();
    let is_store =
        |entry: &DirEntry| entry.file_type().is_some_and(|it| it.is_dir()) && entry.path() == store;
    let mut walk = WalkBuilder::new(root);
    walk.standard_filters(false).git_ignore(true).git_exclude(true).require_git(false);
    walk.build_parallel().run(|| {
        let sender = sender.clone();
        Box::new(move |entry| {
            let (found, state) = match entry {
                Ok(entry) if entry.depth() == 0 => (None, WalkState::Continue),
                Ok(entry) if entry.file_name() == ".git" => {
                    (other_checkout(root, &entry), WalkState::Skip)
                }
                Ok(entry) if is_store(&entry) => (None, WalkState::Skip),
                Ok(entry) => match judge(root, &entry) {
                    found @ Some(Found::Skipped(_)) => (found, WalkState::Skip),
                    found => (found, WalkState::Continue),
                },
                Err(error) => (unreadable(root, &error), WalkState::Continue),
            };
            found.into_iter().for_each(|found| drop(sender.send(found)));
            state
        })
    });
    drop(sender);
    let mut listing = Listing { files: Vec::new(), skipped: Vec::new(), began };
    for found in receiver {
        match found {
            Found::File(file) => listing.files.push(file),
            Found::Skipped(problem) => listing.skipped.push(problem),
        }
    }
    let checkouts: Vec<_> = listing
        .skipped
        .iter()
        .filter(|it| it.fault == Fault::Checkout)
        .map(|it| format!("{}/", it.path))
        .collect();
    let is_outside = |path: &str| !checkouts.iter().any(|checkout| path.starts_with(checkout));
    listing.files.retain(|file| is_outside(&file.path));
    listing.skipped.retain(|problem| is_outside(&problem.path));
    listing.files.par_sort_unstable_by(|a, b| a.path.cmp(&b.path));
    listing.skipped.sort_unstable();
    Ok(listing)
}

impl Listing {
    /// A file can change twice within one tick of its file system's clock, and keep its stamp.
    pub(super) fn has_settled(&self, stamp: Stamp) -> bool {
        let (seconds, nanoseconds) = stamp.changed;
        let tick = Duration::from_millis(if nanoseconds == 0 { 2_000 } else { 50 });
        Duration::new(seconds.max(0) as u64, nanoseconds as u32) + tick < self.began
    }
}

fn judge(root: &Path, entry: &DirEntry) -> Option<Found> {
    let kind = entry.file_type()?;
    // By bytes, because to compare components takes a tenth of the whole walk.
    let below = entry.path().as_os_str().as_bytes().strip_prefix(root.as_os_str().as_bytes())?;
    let relative = OsStr::from_bytes(below.strip_prefix(b"/").unwrap_or(below));
    let skip = |fault| {
        Some(Found::Skipped(Problem { path: relative.to_string_lossy().into_owned(), fault }))
    };
    let Some(path) = relative.to_str() else { return skip(Fault::Name) };
    if kind.is_dir() {
        return if holds_packages(entry.file_name()) { skip(Fault::Installed) } else { None };
    }
    let is_wanted = is_wanted(path);
    if kind.is_symlink() && (is_wanted || entry.path().is_dir()) {
        return skip(Fault::Link);
    }
    let stamp = match is_wanted.then(|| entry.metadata()).transpose() {
        Ok(Some(_)) if !kind.is_file() => return skip(Fault::Binary),
        Ok(metadata) => metadata.as_ref().map(stamp),
        // It is gone already.
        Err(_) => return None,
    };
    Some(Found::File(Listed { path: path.into(), stamp }))
}

/// The folder of a `.git` file, if that makes it a linked worktree. A submodule is read.
fn other_checkout(root: &Path, entry: &DirEntry) -> Option<Found> {
    let folder = entry.path().parent()?.strip_prefix(root).ok()?;
    let is_file = entry.depth() > 1 && entry.file_type()?.is_file();
    let link = is_file.then(|| std::fs::read_to_string(entry.path()).ok())??;
    let path = folder.to_string_lossy().into_owned();
    (link.trim_end().rsplit('/').nth(1) == Some("worktrees"))
        .then_some(Found::Skipped(Problem { path, fault: Fault::Checkout }))
}

fn stamp(metadata: &Metadata) -> Stamp {
    Stamp {
        inode: metadata.ino(),
        size: metadata.size(),
        modified: (metadata.mtime(), metadata.mtime_nsec()),
        changed: (metadata.ctime(), metadata.ctime_nsec()),
    }
}

fn unreadable(root: &Path, error: &ignore::Error) -> Option<Found> {
    match error {
        ignore::Error::WithDepth { err, .. } => unreadable(root, err),
        ignore::Error::WithPath { path, err } => Some(Found::Skipped(Problem {
            path: path.strip_prefix(root).ok()?.to_string_lossy().into_owned(),
            fault: Fault::Unreadable(err.io_error()?.kind().to_string()),
        })),
        _ => None,
    }
}
