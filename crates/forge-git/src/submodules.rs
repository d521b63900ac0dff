//! Submodules in a worktree, cloned from the user's checkout so that no network is needed.

use std::path::{Path, PathBuf};

use crate::command::{self, Git};
use crate::{Result, Worktree};

impl Worktree {
    /// The paths that `.gitmodules` declares.
    pub fn submodules(&self) -> Result<Vec<PathBuf>> {
        Ok(declared(self.path())?.into_iter().map(|(_, path)| path).collect())
    }

    /// Checks every submodule out, clean, at the commit that the index names.
    pub fn update_submodules(&self) -> Result<()> {
        update(self.path(), self.repo.root())
    }
}

fn update(folder: &Path, checkout: &Path) -> Result<()> {
    for (name, path) in declared(folder)? {
        let git = || Git::new(folder).env("GIT_LITERAL_PATHSPECS", "1");
        // A declaration can outlive its submodule, and its path is then only text.
        let is_linked = git()
            .args(["ls-files", "--stage", "--"])
            .arg(&path)
            .bytes()
            .is_ok_and(|e| e.starts_with(b"160000"));
        if !is_linked {
            continue;
        }
        let (inner, source) = (folder.join(&path), checkout.join(&path));
        let update = ["submodule", "--quiet", "update", "--force", "--checkout"];
        let from_checkout = || {
            let git = git()
                .config(&format!("submodule.{name}.url"), &source)
                .config(&format!("submodule.{name}.active"), "true");
            git.config("protocol.file.allow", "always").args(update).arg("--").arg(&path).run()
        };
        if !source.join(".git").exists() || from_checkout().is_err() {
            if inner.join(".git").exists() {
                git().args(["submodule", "--quiet", "sync", "--"]).arg(&path).run()?;
            }
            git().may_prompt().args(update).args(["--init", "--"]).arg(&path).run()?;
        }
        Git::new(&inner).args(["clean", "-ffdq"]).run()?;
        self::update(&inner, &source)?;
    }
    Ok(())
}

/// The name and path of each submodule of the working tree at `folder`.
fn declared(folder: &Path) -> Result<Vec<(String, PathBuf)>> {
    if !folder.join(".gitmodules").is_file() {
        return Ok(Vec::new());
    }
    let args = ["config", "-z", "--file", ".gitmodules", "--get-regexp", r"^submodule\..*\.path$"];
    let listing = Git::new(folder).args(args).ask()?.unwrap_or_default();
    let entries = command::fields(&listing).filter_map(|entry| {
        let (key, path) = std::str::from_utf8(entry).ok()?.split_once('\n')?;
        Some((key.strip_prefix("submodule.")?.strip_suffix(".path")?.to_owned(), path.into()))
    });
    Ok(entries.collect())
}
