//! A linked worktree that Forge owns.
//!
//! Whatever runs in it may commit, switch branch, start a rebase, mark files as unchanged or
//! replace the `.git` file. So Forge names the git directory itself and keeps an index of its own;
//! the index that other processes see is only ever a copy.

use std::fs::{self, File};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use forge_core::ObjectId;

use crate::census::{Census, Touched};
use crate::command::{self, Git};
use crate::{Branch, Change, ChangeKind, Error, Repo, Result, status};

const OWN_INDEX: &str = "forge-index";

/// A change to one of these can alter what git makes of any other file.
const RULES: &[&str] = &[".gitignore", ".gitattributes", ".gitmodules", ".git"];
/// With more paths than this, git is asked to look at everything.
const MOST_PATHS: usize = 100;

/// What the git directory of a worktree needs. All else is a lock, a log or half an operation.
const ESSENTIAL: &[&str] =
    &["HEAD", "commondir", "gitdir", "modules", "reftable", OWN_INDEX, "forge-notes"];

/// Git fails on a worktree that another git is just registering, so such calls take turns.
pub(crate) fn lock_registry() -> MutexGuard<'static, ()> {
    static REGISTRY: Mutex<()> = Mutex::new(());
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A worktree with a detached HEAD.
///
/// It and its clones remember how the last reset left the files, so the next redoes only what differs.
#[derive(Clone, Debug)]
pub struct Worktree {
    pub(crate) repo: Repo,
    path: PathBuf,
    pub(crate) git_dir: PathBuf,
    census: Arc<Mutex<Option<Census>>>,
}

impl Worktree {
    /// The worktree of `repo` at `path`, if one is registered there.
    pub fn find(repo: &Repo, path: &Path) -> Option<Self> {
        let real = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
        Self::all(repo).into_iter().find(|found| found.path == real)
    }

    /// Every linked worktree of `repo`, whoever made it.
    pub fn all(repo: &Repo) -> Vec<Self> {
        let registered =
            fs::read_dir(repo.common_dir().join("worktrees")).into_iter().flatten().flatten();
        let worktrees = registered.filter_map(|entry| {
            let link = fs::read(entry.path().join("gitdir")).ok()?;
            let path = command::path(link.trim_ascii_end()).parent()?.to_owned();
            Some(Self { repo: repo.clone(), path, git_dir: entry.path(), census: Arc::default() })
        });
        worktrees.collect()
    }

    /// Reuses the worktree at `path`, or registers one at `commit`. Anything else at `path` is
    /// deleted. Call [`reset`](Self::reset) before use.
    pub fn open(repo: &Repo, path: &Path, commit: &ObjectId) -> Result<Self> {
        // Git would take a relative path from the top of the checkout.
        let path = &std::path::absolute(path).map_err(Error::file(path))?;
        let parent = path.parent().unwrap_or(path);
        fs::create_dir_all(parent).map_err(Error::file(parent))?;
        match Self::find(repo, path) {
            Some(found) if found.is_whole() => {
                return Ok(found);
            }
            Some(broken) => broken.remove()?,
            None => remove(path)?,
        }
        let _registry = lock_registry();
        let git = repo
            .git()
            .config("worktree.useRelativePaths", "false")
            .config("core.sparseCheckout", "false");
        git.args(["worktree", "add", "--quiet", "--detach", "--no-checkout"])
            .arg(path)
            .arg(commit.as_str())
            .run()?;
        Self::find(repo, path)
            .ok_or_else(|| Error::file(path)(io::Error::other("git did not register the worktree")))
    }

    /// Whether its folder is there and has been [reset](Self::reset) at least once. One that was
    /// being registered when git was killed can make every git command in the repository fail.
    pub fn is_whole(&self) -> bool {
        self.path.is_dir() && self.git_dir.join(OWN_INDEX).exists()
    }

    /// The top of the worktree.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Its git directory.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// A file for the owner's notes, which lives as long as the worktree and out of its tree.
    pub fn notes_file(&self) -> PathBuf {
        self.git_dir.join("forge-notes")
    }

    /// Makes HEAD `head`, and the files and the index `tree`. Of what is not in `tree`, only
    /// ignored files and `keep` stay.
    pub fn reset(&self, head: &ObjectId, tree: &ObjectId, keep: &[PathBuf]) -> Result<()> {
        self.repair(head)?;
        let mut census = self.census();
        *census = census.take().and_then(|census| self.advance(census, tree, keep));
        if census.is_none() {
            let check_out = || self.git().args(["read-tree", "--reset", "-u", tree.as_str()]).run();
            check_out().and_then(|()| self.clean(keep).run())?;
            let files = self.git().args(["ls-files", "-z"]).paths()?;
            // Git takes files to be in place that it finds through a link, which cleaning removes.
            if files.iter().any(|file| self.path.join(file).symlink_metadata().is_err()) {
                check_out()?;
            }
            *census =
                Census::take(&self.path, tree, &files).and_then(|it| self.complete(it, &[], keep));
        }
        self.share_index()
    }

    /// Whether nothing but the inside of ignored folders can have changed since the last reset.
    /// This is far cheaper than [`changes`](Self::changes), and says no where it cannot tell.
    pub fn is_untouched(&self) -> bool {
        let touched = self.census().as_ref().and_then(|census| census.touched(&self.path));
        touched.is_some_and(|touched| touched.is_empty())
    }

    /// Undoes every git operation done here since [`reset`](Self::reset), and leaves the files.
    ///
    /// Commits made here are then reachable from neither HEAD, the index nor a reflog. Returns the
    /// branch that was checked out, if one was.
    pub fn forget_git_state(&self, head: &ObjectId) -> Result<Option<Branch>> {
        let branch = Branch::of_head(self.git()).unwrap_or_default();
        self.repair(head)?;
        self.share_index()?;
        Ok(branch)
    }

    /// Undoes [`record`](Self::record), so that no index names what it wrote. The files stay.
    pub fn unrecord(&self, tree: &ObjectId) -> Result<()> {
        self.census().take();
        self.git().args(["read-tree", tree.as_str()]).run()?;
        self.share_index()
    }

    /// Gives its folder another name. Unlike `git worktree move`, this allows submodules.
    pub fn rename(&mut self, name: &str) -> Result<()> {
        let path = self.path.with_file_name(name);
        let (next, file) = (self.git_dir.join("gitdir.next"), self.git_dir.join("gitdir"));
        let _registry = lock_registry();
        fs::write(&next, [path.join(".git").as_os_str().as_bytes(), b"\n"].concat())
            .and_then(|()| fs::rename(&self.path, &path))
            .and_then(|()| fs::rename(&next, &file))
            .map_err(Error::file(&path))?;
        (self.path, self.census) = (path, Arc::default());
        Ok(())
    }

    /// How the files differ from the tree last reset to or recorded. Ignored files that were there
    /// at the reset may be left out.
    pub fn changes(&self) -> Result<Vec<Change>> {
        let suspects = self.census().as_ref().and_then(|census| {
            let Touched { files, strangers, .. } = census.touched(&self.path)?;
            Some([files, strangers, census.kept.clone()].concat())
        });
        match suspects.filter(|paths| paths.len() <= MOST_PATHS && !has_rules(paths)) {
            Some(paths) if paths.is_empty() => Ok(Vec::new()),
            paths => self.status(&paths.unwrap_or_default()),
        }
    }

    /// Whether the tree last reset to has any file at or below `path`.
    pub fn tracks(&self, path: &Path) -> Result<bool> {
        let git = self.git().env("GIT_LITERAL_PATHSPECS", "1").args(["ls-files", "-z", "--"]);
        Ok(!git.arg(path).bytes()?.is_empty())
    }

    /// Writes the last tree with `changes` applied to it, and returns the new tree.
    pub fn record(&self, changes: &[Change]) -> Result<ObjectId> {
        let mut census = self.census().take();
        let (gone, present): (Vec<_>, Vec<_>) =
            changes.iter().partition(|c| c.kind == ChangeKind::Deleted);
        for (changes, how) in
            [(gone, &["--force-remove"][..]), (present, &["--add", "--replace", "--remove"])]
        {
            if !changes.is_empty() {
                let paths = command::joined(changes.iter().map(|change| &change.path));
                self.git()
                    .arg("update-index")
                    .args(how)
                    .args(["-z", "--stdin"])
                    .input(paths)
                    .run()?;
            }
        }
        let tree = self.git().arg("write-tree").object()?;
        let paths: Vec<PathBuf> = changes.iter().map(|change| change.path.clone()).collect();
        if let Some(census) = &mut census {
            census.tree = tree.clone();
            census.accept_files(&paths);
        }
        *self.census() = census.filter(|_| !has_rules(&paths));
        Ok(tree)
    }

    /// The new files that other processes see as staged, such as those that a hook has added.
    pub fn staged_paths(&self) -> Result<Vec<PathBuf>> {
        let seen = Some(self.stand_in_dir()).filter(|folder| folder.exists());
        let git =
            self.git().env("GIT_INDEX_FILE", seen.as_ref().unwrap_or(&self.git_dir).join("index"));
        git.args(["diff-index", "--cached", "-z", "--name-only", "--diff-filter=A", "HEAD"]).paths()
    }

    /// The command that runs the hook `name` from the folder `hooks` here, if there is such a hook.
    pub fn hook(&self, hooks: &Path, name: &str) -> Option<std::process::Command> {
        hooks.join(name).is_file().then(|| {
            let mut command = std::process::Command::new("git");
            command::prepare(&mut command);
            command.current_dir(&self.path).env("FORGE_HOOKS", hooks).env("GIT_EDITOR", ":");
            command.env("GIT_INDEX_FILE", self.git_dir.join("index"));
            command.args([
                "--config-env=core.hooksPath=FORGE_HOOKS",
                "hook",
                "run",
                "--ignore-missing",
                name,
                "--",
            ]);
            command
        })
    }

    /// Deletes the worktree and its registration.
    ///
    /// `git worktree prune` is not used, since it would also drop the user's unmounted worktrees.
    pub fn remove(self) -> Result<()> {
        // In this order, what a kill leaves is never taken for whole, and then not seen by git.
        remove(&self.git_dir.join(OWN_INDEX))?;
        remove(&self.path)?;
        let _registry = lock_registry();
        remove(&self.git_dir.join("gitdir"))?;
        remove(&self.git_dir)
    }

    pub(crate) fn git(&self) -> Git {
        let off = [
            "core.sparseCheckout",
            "core.splitIndex",
            "core.ignoreStat",
            "core.untrackedCache",
            "core.logAllRefUpdates",
        ];
        off.iter()
            .fold(Git::new(&self.path).with(&self.repo.conduct), |git, key| {
                git.config(key, "false")
            })
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.path)
            .env("GIT_INDEX_FILE", self.git_dir.join(OWN_INDEX))
    }

    /// Resets only what was touched and what the trees differ in, if that can be done.
    fn advance(&self, mut census: Census, tree: &ObjectId, keep: &[PathBuf]) -> Option<Census> {
        let touched = census.touched(&self.path)?;
        let changed = self.repo.changed_paths(&census.tree, tree).ok()?;
        let has_new_rules = [&changed, &touched.files, &touched.strangers].map(|it| has_rules(it));
        if has_new_rules.contains(&true)
            || touched.strangers.len() > MOST_PATHS
            || census.kept != keep
        {
            return None;
        }
        if !changed.is_empty() || !touched.files.is_empty() {
            // Unlike `--reset`, a merge looks only at the files that it replaces.
            let how = if touched.files.is_empty() { "-m" } else { "--reset" };
            self.git().args(["read-tree", how, "-u", tree.as_str()]).run().ok()?;
        }
        if !touched.strangers.is_empty() {
            let git = self.clean(keep).env("GIT_LITERAL_PATHSPECS", "1");
            git.arg("--").args(&touched.strangers).run().ok()?;
        }
        census.tree = tree.clone();
        census.accept_touched(&touched);
        // Restoring a file replaces it, which touches its folder.
        census.accept(&[changed, touched.files].concat());
        // Removing the last of its files removes a folder, which touches the one above it.
        census.accept_folders_of(&touched.strangers);
        let left = touched.strangers.into_iter().filter(|path| self.path.join(path).is_dir());
        match &left.collect::<Vec<_>>()[..] {
            [] => census.sealed(&self.path),
            left => self.complete(census, left, keep),
        }
    }

    /// Adds the untracked folders, `among` these or else anywhere, that outlive a cleaning because
    /// of something in them.
    fn complete(&self, mut census: Census, among: &[PathBuf], keep: &[PathBuf]) -> Option<Census> {
        let left = self.status(among).ok()?.into_iter().map(|change| change.path);
        let left = left.filter(|path| !keep.iter().any(|kept| path.starts_with(kept)));
        let left: Vec<_> = left.chain(keep.to_owned()).collect();
        census.kept = keep.to_owned();
        // An edit to a file of rules that ignores itself can bring any other to light.
        let rules = left.iter().filter(|path| has_rules(std::slice::from_ref(path)));
        census.accept_files(&rules.cloned().collect::<Vec<_>>());
        census.accept_folders_of(&left);
        census.sealed(&self.path)
    }

    /// Of these paths, or with none of all.
    fn status(&self, paths: &[PathBuf]) -> Result<Vec<Change>> {
        status::read(self.git().env("GIT_LITERAL_PATHSPECS", "1"), status::Scope::Everything, paths)
    }

    fn clean(&self, keep: &[PathBuf]) -> Git {
        let keep = keep.iter().flat_map(|path| ["--exclude".to_owned(), exact_pattern(path)]);
        self.git().args(["clean", "-ffdq"]).args(keep)
    }

    fn census(&self) -> MutexGuard<'_, Option<Census>> {
        self.census.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn repair(&self, head: &ObjectId) -> Result<()> {
        for entry in fs::read_dir(&self.git_dir).map_err(Error::file(&self.git_dir))?.flatten() {
            if !ESSENTIAL.iter().any(|name| entry.file_name() == *name) {
                remove(&entry.path())?;
            }
        }
        fs::create_dir_all(&self.path).map_err(Error::file(&self.path))?;
        let link = self.path.join(".git");
        let target = [b"gitdir: ", self.git_dir.as_os_str().as_bytes(), b"\n"].concat();
        // Writing it anew would touch the top folder.
        let is_plain = |found: fs::Metadata| found.is_file() && found.len() == target.len() as u64;
        if !link.symlink_metadata().is_ok_and(is_plain)
            || fs::read(&link).ok() != Some(target.clone())
        {
            remove(&link)?;
            fs::write(&link, target).map_err(Error::file(&link))?;
        }
        if self.git_dir.join("reftable").exists() {
            self.git().args(["update-ref", "--no-deref", "HEAD", head.as_str()]).run()?;
            return self.git().args(["reflog", "expire", "--expire=all", "HEAD"]).run().or(Ok(()));
        }
        // Other git processes read every worktree's HEAD, so it must never be seen half written.
        let (next, file) = (self.git_dir.join("HEAD.next"), self.git_dir.join("HEAD"));
        fs::write(&next, format!("{head}\n"))
            .and_then(|()| fs::rename(&next, &file))
            .map_err(Error::file(&file))
    }

    fn share_index(&self) -> Result<()> {
        let (from, to) = (self.git_dir.join(OWN_INDEX), self.git_dir.join("index"));
        // Git replaces an index and never edits one, so a link does for a copy.
        fs::hard_link(&from, &to).or_else(|_| copy_index(&from, &to)).map_err(Error::file(&to))
    }
}

fn has_rules(paths: &[PathBuf]) -> bool {
    paths.iter().any(|path| RULES.iter().any(|name| path.ends_with(name)))
}

/// Git rereads files that are no older than the index. With a later time on the copy, an edit made
/// in the same second as the checkout could go unseen.
pub(crate) fn copy_index(from: &Path, to: &Path) -> io::Result<()> {
    // Half an index in any worktree makes the user's `git gc` and `git fsck` fail.
    let next = to.with_extension("next");
    fs::copy(from, &next)?;
    File::options().write(true).open(&next)?.set_modified(from.metadata()?.modified()?)?;
    fs::rename(next, to)
}

/// The ignore pattern that matches `path` and nothing else.
pub(crate) fn exact_pattern(path: &Path) -> String {
    let escaped = path.to_string_lossy().chars().fold(String::new(), |mut pattern, c| {
        pattern.extend("\\*?[ ".contains(c).then_some('\\').into_iter().chain([c]));
        pattern
    });
    format!("/{escaped}")
}

/// Removes a file, a link or a whole folder, if it is there.
pub(crate) fn remove(path: &Path) -> Result<()> {
    let removed = match path.symlink_metadata() {
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path)
            .or_else(|_| unlock(path).and_then(|()| fs::remove_dir_all(path))),
        Ok(_) => fs::remove_file(path),
        Err(_) => Ok(()),
    };
    removed.map_err(Error::file(path))
}

/// Tests and package managers leave folders that not even their owner may write to.
fn unlock(folder: &Path) -> io::Result<()> {
    fs::set_permissions(folder, fs::Permissions::from_mode(0o700))?;
    let entries = fs::read_dir(folder)?.flatten();
    let mut folders = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
    folders.try_for_each(|entry| unlock(&entry.path()))
}
