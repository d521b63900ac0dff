//! The one change that Forge makes to the user's checkout.

use std::fs::File;
use std::io::{Read, Seek};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use forge_core::ObjectId;

use crate::{Branch, Error, Repo, Result, command};

/// A killed `git merge` leaves a stale lock or a truncated file, so a shell that outlives Forge
/// runs it. The shell holds the caller's lock as its standard input until git is done; git gets
/// none, so no daemon that it starts can keep the lock.
const SCRIPT: &str = r#"trap '' HUP INT TERM
expected=$1; shift
[ "$(git symbolic-ref --quiet HEAD </dev/null)" = "$expected" ] || exit 90
git "$@" </dev/null
exit $?"#;

/// Why the checkout was left as it is.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// Something else is checked out now.
    #[error("the checkout is no longer on the branch that the run started from")]
    OtherBranch,
    /// The branch is not an ancestor of the commit.
    #[error("your branch has new commits")]
    Diverged,
    /// Another git process holds, or held, the index.
    #[error("{} exists, so another git process may be at work; Forge removes no lock but its own", .0.display())]
    Locked(PathBuf),
    /// Git refused, most often to keep a file that would be overwritten.
    #[error("git refused to fast-forward: {0}")]
    Git(String),
}

impl Repo {
    /// Fast-forwards the checkout to `commit`, if `branch` is still the one checked out.
    ///
    /// No file that git does not track is overwritten, nothing is stashed, and the branch's
    /// `mergeOptions` do not apply. The update finishes even if this process is killed, and `lock`
    /// stays locked until it has.
    pub fn fast_forward(
        &self,
        branch: Option<&Branch>,
        commit: &ObjectId,
        lock: File,
    ) -> Result<Result<(), Refusal>> {
        if self.current_branch()?.as_ref() != branch {
            return Ok(Err(Refusal::OtherBranch));
        }
        if let Some(head) = self.head()? {
            if self.is_ancestor(commit, &head)? {
                return Ok(Ok(()));
            } else if !self.is_ancestor(&head, commit)? {
                return Ok(Err(Refusal::Diverged));
            }
        }
        // An editor's `git status` holds the index for a moment at a time.
        for _ in (0..20).take_while(|_| self.index_lock().is_some()) {
            std::thread::sleep(Duration::from_millis(50));
        }
        if let Some(lock) = self.index_lock() {
            return Ok(Err(Refusal::Locked(lock)));
        }
        self.merge_detached(branch, commit, lock).map_err(Error::Spawn)
    }

    fn merge_detached(
        &self,
        branch: Option<&Branch>,
        commit: &ObjectId,
        lock: File,
    ) -> std::io::Result<Result<(), Refusal>> {
        // A pipe would break, and take git with it, when Forge dies.
        let mut output = tempfile::tempfile()?;
        let mut shell = Command::new("sh");
        command::prepare(&mut shell);
        shell
            .args(["-c", SCRIPT, "forge-deliver"])
            .arg(branch.map(Branch::reference).unwrap_or_default());
        let name = branch.map_or_else(|| "HEAD".to_owned(), Branch::to_string);
        shell
            .args(command::SETTINGS)
            .arg(format!("--config-env=branch.{name}.mergeOptions=FORGE_NO_OPTIONS"));
        shell.args([
            "merge",
            "--quiet",
            "--ff-only",
            "--no-overwrite-ignore",
            "--no-autostash",
            "--no-verify-signatures",
        ]);
        shell.arg(commit.as_str()).env("FORGE_NO_OPTIONS", "").env("GIT_REFLOG_ACTION", "forge");
        shell.current_dir(self.root()).process_group(0);
        let status =
            shell.stdin(lock).stdout(output.try_clone()?).stderr(output.try_clone()?).status()?;
        let mut said = Vec::new();
        output.rewind().and_then(|()| output.read_to_end(&mut said))?;
        Ok(match status.code() {
            Some(0) => Ok(()),
            Some(90) => Err(Refusal::OtherBranch),
            _ => Err(Refusal::Git(command::line(&said))),
        })
    }
}
