//! Turns `--staged`, `--range` and `--uncommitted` into a change.

use std::env;
use std::path::Path;

use forge_core::{Diagnostic, FileChange, ObjectId};
use forge_git::Repo;

use super::input;
use crate::args::gate::ChangeArgs;
use crate::exit::Result;

/// The commits of `A...B`.
pub(super) struct Range {
    pub target: ObjectId,
    /// Where the two parted.
    pub base: ObjectId,
    pub tip: ObjectId,
}

pub(super) fn repo(folder: &Path) -> Result<Repo> {
    Repo::discover(folder).map_err(|error| {
        let fault =
            Diagnostic::error(format!("{} is not in a git checkout\n{error}", folder.display()));
        fault.hint("run this in your repository, or pass -C DIR").into()
    })
}

pub(super) fn read(repo: &Repo, args: &ChangeArgs) -> Result<Vec<FileChange>> {
    if let Some(text) = &args.range {
        return Range::parse(repo, text)?.change(repo);
    }
    if !args.uncommitted {
        return staged(repo);
    }
    let change = repo.uncommitted_change(input::LIMIT + 1)?;
    // A gate must not pass what it has read only a part of.
    for file in &change {
        let path = repo.root().join(&file.path);
        let length = file.after.as_ref().map_or(0, Vec::len) as u64;
        let is_cut = path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() > length);
        if is_cut || length > input::LIMIT {
            let why = std::io::Error::other("it is over 256 MiB, or may not be read");
            return Err(input::unreadable(&file.path, &why).into());
        }
    }
    Ok(change)
}

pub(super) fn staged(repo: &Repo) -> Result<Vec<FileChange>> {
    // `git commit -a` and `git commit FILE` commit from an index of their own, and tell the hook so.
    let index = env::var_os("GIT_INDEX_FILE").and_then(|file| Path::new(&file).canonicalize().ok());
    let is_here = env::current_dir().is_ok_and(|folder| folder.starts_with(repo.root()));
    Ok(repo
        .staged(index.as_deref().filter(|index| is_here || index.starts_with(repo.common_dir())))?)
}

pub(super) fn commit(repo: &Repo, revision: &str) -> Result<ObjectId> {
    repo.resolve(revision)?.ok_or_else(|| {
        let fault = Diagnostic::error(format!("`{revision}` names no commit here"));
        fault.hint("check its spelling; in CI, fetch the base branch and its history first").into()
    })
}

impl Range {
    /// `A..B` means the same as `A...B`, and with no B it is HEAD.
    pub(super) fn parse(repo: &Repo, text: &str) -> Result<Self> {
        // A variable that CI left empty must not make a range with nothing in it.
        let sides = text
            .split_once("...")
            .or_else(|| text.split_once(".."))
            .filter(|(from, _)| !from.is_empty());
        let Some((from, to)) = sides else {
            return Err(Diagnostic::error(format!("`{text}` is no range"))
                .hint("write it as A...B, such as origin/main...HEAD")
                .into());
        };
        let (target, tip) =
            (commit(repo, from)?, commit(repo, if to.is_empty() { "HEAD" } else { to })?);
        let base = repo.merge_base(&target, &tip)?.ok_or_else(|| {
            Diagnostic::error(format!("the two sides of `{text}` have no commit in common here"))
                .hint("in a shallow clone, `git fetch --unshallow` first")
        })?;
        Ok(Self { target, base, tip })
    }

    pub(super) fn change(&self, repo: &Repo) -> Result<Vec<FileChange>> {
        Ok(repo.change(&self.base, &self.tip)?)
    }
}
