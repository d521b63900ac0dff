//! Writes into a worktree without following a link that an agent may have left there.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::{Error, Result};

/// Copies `path` from the checkout, unless the worktree has it already or the checkout no longer does.
pub(super) fn copy_inside(checkout: &Path, worktree: &Path, path: &Path) -> Result<()> {
    let source = checkout.join(path);
    let copy = || -> io::Result<()> {
        // A link is copied as the file that it names, which may lie beside the checkout.
        let Some(original) = source.metadata().ok().filter(|metadata| metadata.is_file()) else {
            return Ok(());
        };
        let target = make_room(worktree, path)?;
        let is_same = |copy: fs::Metadata| {
            copy.is_file()
                && copy.len() == original.len()
                && copy.modified().ok() == original.modified().ok()
        };
        if target.symlink_metadata().is_ok_and(is_same) {
            return Ok(());
        }
        remove(&target)?;
        fs::copy(&source, &target)?;
        File::open(&target)?.set_modified(original.modified()?)
    };
    copy().map_err(Error::file(&source))
}

pub(crate) fn write_inside(worktree: &Path, path: &Path, content: &[u8]) -> Result<()> {
    let write = || {
        let target = make_room(worktree, path)?;
        remove(&target).and_then(|()| fs::write(&target, content))
    };
    write().map_err(Error::file(worktree.join(path)))
}

/// Removes `path` from the worktree, if it really lies there.
pub(crate) fn clear(worktree: &Path, path: &Path) -> Result<()> {
    let is_folder = |above: &Path| {
        worktree.join(above).symlink_metadata().is_ok_and(|metadata| metadata.is_dir())
    };
    if !path.ancestors().skip(1).all(is_folder) {
        return Ok(());
    }
    remove(&worktree.join(path)).map_err(Error::file(worktree.join(path)))
}

/// Makes every folder above `path` a real one.
fn make_room(worktree: &Path, path: &Path) -> io::Result<PathBuf> {
    let mut folder = worktree.to_owned();
    for part in path.parent().into_iter().flatten() {
        folder.push(part);
        if !folder.symlink_metadata().is_ok_and(|metadata| metadata.is_dir()) {
            remove(&folder).and_then(|()| fs::create_dir(&folder))?;
        }
    }
    Ok(worktree.join(path))
}

fn remove(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    }
}
