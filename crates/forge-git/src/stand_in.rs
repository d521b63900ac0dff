//! A throwaway git directory for a worktree whose processes may not write to the repository.

use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use forge_core::ObjectId;

use crate::worktree::copy_index;
use crate::{Error, Result, Worktree, command};

const FOLDER: &str = "forge-stand-in";
/// Forge's own refs are left out, and a long run has many.
const SHOWN: &[&str] =
    &["refs/heads/", "refs/notes/", "refs/remotes/", "refs/replace/", "refs/stash", "refs/tags/"];

/// A repository of its own with the worktree's HEAD and index and a copy of the refs, which reads
/// the real one's objects and settings.
///
/// Mounted in the place of the worktree's git directory, it lets a process commit, stash and change
/// settings, and none of that reaches the repository. It lasts until the worktree is next reset.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StandIn {
    /// Where it is.
    pub git_dir: PathBuf,
    /// The worktree's git directory, which it stands in for.
    pub replaces: PathBuf,
    /// An empty folder that lasts as long.
    pub scratch: PathBuf,
}

impl Worktree {
    /// The stand-in for this worktree's git directory, made if there is none.
    pub fn stand_in(&self) -> Result<StandIn> {
        let folder = self.git_dir.join(FOLDER);
        let (git_dir, scratch) = (self.stand_in_dir(), folder.join("tmp"));
        if !scratch.exists() {
            let format = "--format=%(objectname) %(refname)";
            let refs = self.git().args(["for-each-ref", format]).args(SHOWN).text()?;
            let head = self.head()?;
            let make = || self.fill(&git_dir, &head, &refs).and_then(|()| fs::create_dir(&scratch));
            make().map_err(Error::file(&folder))?;
        }
        Ok(StandIn { git_dir, replaces: self.git_dir.clone(), scratch })
    }

    pub(crate) fn stand_in_dir(&self) -> PathBuf {
        self.git_dir.join(FOLDER).join("git")
    }

    fn head(&self) -> Result<ObjectId> {
        // With reftables the file is only a placeholder.
        let written = fs::read(self.git_dir.join("HEAD")).unwrap_or_default();
        command::object(&written).or_else(|_| self.git().args(["rev-parse", "HEAD"]).object())
    }

    fn fill(&self, git_dir: &Path, head: &ObjectId, refs: &str) -> std::io::Result<()> {
        let real = self.repo.common_dir();
        for folder in ["objects/info", "refs/heads", "info", "hooks"] {
            fs::create_dir_all(git_dir.join(folder))?;
        }
        let shown: String = refs.lines().map(|line| format!("{line}\n")).collect();
        fs::write(git_dir.join("HEAD"), format!("{head}\n"))?;
        fs::write(git_dir.join("packed-refs"), shown)?;
        fs::write(git_dir.join("objects/info/alternates"), quoted(&real.join("objects")))?;
        // Git takes the format and the place of the files from this file alone, not from an include.
        let format = if head.as_str().len() == 64 { "sha256" } else { "sha1" };
        let own = format!(
            "[core]\nrepositoryformatversion = 1\nbare = false\nsparseCheckout = false\n\
             [extensions]\nobjectFormat = {format}\n"
        );
        let config = [b"[include]\npath = ", &*quoted(&real.join("config")), own.as_bytes()];
        fs::write(git_dir.join("config"), config.concat())?;
        for file in ["shallow", "info/exclude", "info/attributes"] {
            if real.join(file).is_file() {
                fs::copy(real.join(file), git_dir.join(file))?;
            }
        }
        copy_index(&self.git_dir.join("index"), &git_dir.join("index"))
    }
}

/// A line with the path in the quotes that both git's settings and its alternates file read.
fn quoted(path: &Path) -> Vec<u8> {
    let escaped = path.as_os_str().as_bytes().iter().flat_map(|&byte| match byte {
        b'"' | b'\\' => vec![b'\\', byte],
        b'\n' => br"\n".to_vec(),
        _ => vec![byte],
    });
    [b'"'].into_iter().chain(escaped).chain(*b"\"\n").collect()
}
