//! Build output and installed packages, which count as ignored even where no `.gitignore` says so.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use forge_git::{Change, ChangeKind, Worktree};

use crate::Result;

const FOLDERS: &[&str] = &["node_modules", "__pycache__"];

/// Cargo, pytest, ruff and others tag their caches, and a Python environment has a settings file.
const TAGS: &[&str] = &["CACHEDIR.TAG", "pyvenv.cfg"];

/// Replaces the new files of each such folder by one ignored entry, unless a file `is_wanted` or
/// the project tracks something in that folder.
pub(super) fn fold(
    worktree: &Worktree,
    changes: Vec<Change>,
    is_wanted: impl Fn(&Path) -> bool,
) -> Result<Vec<Change>> {
    let mut verdicts: HashMap<PathBuf, bool> = HashMap::new();
    let mut kept = Vec::new();
    'changes: for change in changes {
        if matches!(change.kind, ChangeKind::Untracked | ChangeKind::NestedRepository) {
            let above: Vec<&Path> = change.path.ancestors().skip(1).collect();
            for folder in above.into_iter().rev().skip(1) {
                if !verdicts.contains_key(folder) {
                    let is_output =
                        looks_like_output(worktree, folder) && !worktree.tracks(folder)?;
                    verdicts.insert(folder.to_owned(), is_output);
                    kept.extend(
                        is_output.then(|| Change::new(folder.to_owned(), ChangeKind::Ignored)),
                    );
                }
                // A plan that lists `src/` does not thereby ask for `src/__pycache__`.
                let is_asked_for =
                    || is_wanted(&change.path) && !is_wanted(folder.parent().unwrap_or(folder));
                if verdicts[folder] && !is_asked_for() {
                    continue 'changes;
                }
            }
        }
        kept.push(change);
    }
    Ok(kept)
}

fn looks_like_output(worktree: &Worktree, folder: &Path) -> bool {
    FOLDERS.iter().any(|name| folder.ends_with(name))
        || TAGS.iter().any(|tag| worktree.path().join(folder).join(tag).is_file())
}
