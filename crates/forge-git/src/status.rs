//! How a working tree differs from what git has recorded.

use std::path::PathBuf;

use crate::Result;
use crate::command::{self, Git};

/// A path that differs.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Change {
    /// The path from the top of the working tree.
    pub path: PathBuf,
    /// How it differs.
    pub kind: ChangeKind,
}

/// The ways in which a path differs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ChangeKind {
    /// A tracked file was edited, or a submodule is at another commit.
    Modified,
    /// A tracked file is gone.
    Deleted,
    /// A file that is neither tracked nor ignored.
    Untracked,
    /// An ignored file or folder.
    Ignored,
    /// An untracked folder that is a repository of its own. Git would record none of its files.
    NestedRepository,
    /// A submodule with edits or new files inside it.
    DirtySubmodule,
}

impl Change {
    /// A path that differs in this way.
    pub fn new(path: PathBuf, kind: ChangeKind) -> Self {
        Self { path, kind }
    }

    /// Whether the path is one that git tracks.
    pub fn is_tracked(&self) -> bool {
        matches!(self.kind, ChangeKind::Modified | ChangeKind::Deleted | ChangeKind::DirtySubmodule)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    /// Tracked files against HEAD.
    Tracked,
    /// All files against the index.
    Everything,
}

pub(crate) fn read(git: Git, scope: Scope, paths: &[PathBuf]) -> Result<Vec<Change>> {
    let options: &[&str] = match scope {
        Scope::Tracked => &["--untracked-files=no", "--ignore-submodules=untracked"],
        Scope::Everything => {
            &["--untracked-files=all", "--ignored=matching", "--ignore-submodules=none"]
        }
    };
    let output = git
        .args(["status", "--porcelain=v2", "-z", "--no-renames"])
        .args(options)
        .arg("--")
        .args(paths)
        .bytes()?;
    Ok(command::fields(&output).filter_map(|entry| change(entry, scope)).collect())
}

fn change(entry: &[u8], scope: Scope) -> Option<Change> {
    let (kind, fields_before_path) = match entry {
        [b'!', ..] => (ChangeKind::Ignored, 1),
        [b'?', .., b'/'] => (ChangeKind::NestedRepository, 1),
        [b'?', ..] => (ChangeKind::Untracked, 1),
        [b'u', ..] => (ChangeKind::Modified, 10),
        [b'1', _, _, b'.', ..] if scope == Scope::Everything => return None,
        [b'1', _, _, b'D', ..] => (ChangeKind::Deleted, 8),
        [b'1', _, _, _, _, b'S', _, edits, new, ..] if (*edits, *new) != (b'.', b'.') => {
            (ChangeKind::DirtySubmodule, 8)
        }
        [b'1', ..] => (ChangeKind::Modified, 8),
        _ => return None,
    };
    let path =
        entry.splitn(fields_before_path + 1, |&byte| byte == b' ').nth(fields_before_path)?;
    Some(Change { path: command::path(path.strip_suffix(b"/").unwrap_or(path)), kind })
}
