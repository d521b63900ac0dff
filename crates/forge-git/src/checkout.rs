//! The user's checkout, read-only.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use forge_core::ObjectId;

use crate::command::{self, Conduct, Git};
use crate::objects::Trees;
use crate::worktree::exact_pattern;
use crate::{Branch, Change, Error, Result, status};

/// The oldest git that can merge without a working tree.
pub const MINIMUM_VERSION: Version = Version(2, 38);

/// Git's major and minor version.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Version(pub u32, pub u32);

/// A repository, seen from one of its checkouts.
#[derive(Clone, Debug)]
pub struct Repo {
    root: PathBuf,
    pub(crate) git_dir: PathBuf,
    common_dir: PathBuf,
    /// The author and committer variables, once they are fixed.
    pub(crate) identity: Vec<(String, String)>,
    /// Whether commits are signed, once that is fixed.
    pub(crate) signs: Option<bool>,
    pub(crate) conduct: Conduct,
    pub(crate) trees: Trees,
}

impl Repo {
    /// Opens the checkout that `folder` lies in.
    pub fn discover(folder: &Path) -> Result<Self> {
        std::fs::read_dir(folder).map_err(Error::file(folder))?;
        let args = [
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
        ];
        let output = Git::new(folder).args(args).bytes()?;
        let mut paths = output.split(|&byte| byte == b'\n').map(command::path);
        let mut next = || paths.next().unwrap_or_default();
        Ok(Self {
            root: next(),
            git_dir: next(),
            common_dir: next(),
            identity: Vec::new(),
            signs: None,
            conduct: Conduct::default(),
            trees: Trees::default(),
        })
    }

    /// Makes `folder` a repository that takes no identity, hook or filter from the user's settings,
    /// and commits all that it holds.
    pub fn create(folder: &Path, name: &str, email: &str, message: &str) -> Result<Self> {
        Git::new(folder).args(["init", "--quiet", "--template=", "--initial-branch=main"]).run()?;
        let settings = [
            ("user.name", name),
            ("user.email", email),
            ("commit.gpgsign", "false"),
            ("core.hooksPath", ".git/hooks"),
            ("core.excludesFile", "/dev/null"),
            ("core.autocrlf", "false"),
        ];
        for (key, value) in settings {
            Git::new(folder).args(["config", key, value]).run()?;
        }
        Git::new(folder).args(["add", "--all", "--force"]).run()?;
        Git::new(folder).args(["commit", "--quiet", "--message", message]).run()?;
        Self::discover(folder)
    }

    /// Sets a variable for each later git process, by which one that outlives the caller can be
    /// found. The fast-forward is left out, and so is whatever may start a key agent.
    pub fn brand_processes(&mut self, variable: &str, value: &str) {
        self.conduct.brand = Some((variable.to_owned(), value.to_owned()));
    }

    /// Makes signing and fetching fail where they would ask for a passphrase on the terminal.
    pub fn forbid_prompts(&mut self) {
        self.conduct.is_unattended = true;
    }

    /// The top of the checkout.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// The git directory of this checkout alone.
    pub fn git_dir(&self) -> &Path {
        &self.git_dir
    }

    /// The git directory that all checkouts of the repository share.
    pub fn common_dir(&self) -> &Path {
        &self.common_dir
    }

    /// The version of the `git` program.
    pub fn version(&self) -> Result<Version> {
        let text = self.git().arg("version").text()?;
        let mut numbers = text.split([' ', '.']).filter_map(|part| part.parse().ok());
        Ok(Version(numbers.next().unwrap_or(0), numbers.next().unwrap_or(0)))
    }

    /// Who commits will be by, or `None` if git has not been told.
    pub fn identity(&self) -> Result<Option<String>> {
        let both = self.person("AUTHOR")?.zip(self.person("COMMITTER")?);
        Ok(both.map(|((name, email), _)| format!("{name} <{email}>")))
    }

    /// Keeps today's identity and signing for all later commits, whatever happens to git's settings.
    pub fn fix_identity(&mut self) -> Result<()> {
        self.signs = Some(self.signs()?);
        for role in ["AUTHOR", "COMMITTER"] {
            if let Some((name, email)) = self.person(role)? {
                self.identity.extend([
                    (format!("GIT_{role}_NAME"), name),
                    (format!("GIT_{role}_EMAIL"), email),
                ]);
            }
        }
        Ok(())
    }

    fn person(&self, role: &str) -> Result<Option<(String, String)>> {
        let mut git = self
            .git()
            .config("user.useConfigOnly", "true")
            .args(["var", &format!("GIT_{role}_IDENT")]);
        let ident = command::line(&git.output()?.stdout);
        let parts =
            ident.split_once(" <").and_then(|(name, rest)| Some((name, rest.split_once('>')?.0)));
        Ok(parts.map(|(name, email)| (name.to_owned(), email.to_owned())))
    }

    /// The repository's own settings, as keys and values. Every worktree can write to them.
    pub fn settings(&self) -> Result<BTreeSet<(String, String)>> {
        let listing = self.git().args(["config", "-z", "--local", "--list"]).bytes()?;
        let pairs = command::fields(&listing).map(String::from_utf8_lossy).map(|pair| {
            let (key, value) = pair.split_once('\n').unwrap_or((&pair, ""));
            (key.to_owned(), value.to_owned())
        });
        Ok(pairs.collect())
    }

    /// The name of the merge, rebase or the like that the checkout is in the middle of.
    pub fn unfinished_operation(&self) -> Option<&'static str> {
        let marks = [
            ("MERGE_HEAD", "merge"),
            ("rebase-merge", "rebase"),
            ("rebase-apply", "rebase"),
            ("CHERRY_PICK_HEAD", "cherry-pick"),
            ("REVERT_HEAD", "revert"),
            ("BISECT_LOG", "bisect"),
        ];
        marks.into_iter().find(|(mark, _)| self.git_dir.join(mark).exists()).map(|(_, name)| name)
    }

    /// The files that git neither tracks nor ignores.
    pub fn new_files(&self) -> Result<Vec<PathBuf>> {
        self.git().args(["ls-files", "-z", "--others", "--exclude-standard"]).paths()
    }

    /// Has this clone ignore a file, by a line in `info/exclude`, unless it does already.
    pub fn ignore(&self, path: &Path) -> Result<()> {
        let (file, line) =
            (self.common_dir().join("info/exclude"), format!("{}\n", exact_pattern(path)));
        let append = || {
            fs::create_dir_all(file.parent().unwrap_or(&file))?;
            let (mut file, mut text) =
                (File::options().read(true).append(true).create(true).open(&file)?, Vec::new());
            file.lock().and_then(|()| file.read_to_end(&mut text))?;
            if text.split_inclusive(|byte| *byte == b'\n').any(|known| known == line.as_bytes()) {
                return Ok(());
            }
            let gap = if text.last().is_some_and(|last| *last != b'\n') { "\n" } else { "" };
            file.write_all(format!("{gap}{line}").as_bytes())
        };
        append().map_err(Error::file(&file))
    }

    /// The files that git tracks though a `.gitignore` matches them.
    pub fn tracked_but_ignored(&self) -> Result<Vec<PathBuf>> {
        let args =
            ["ls-files", "-z", "--cached", "--ignored", "--exclude-per-directory=.gitignore"];
        self.git().args(args).paths()
    }

    /// The commit that is checked out, or `None` before the first.
    pub fn head(&self) -> Result<Option<ObjectId>> {
        self.resolve("HEAD")
    }

    /// The branch that is checked out, or `None` if HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<Branch>> {
        Branch::of_head(self.git())
    }

    /// Tracked files that differ from HEAD, staged or not.
    pub fn uncommitted(&self) -> Result<Vec<Change>> {
        status::read(self.git(), status::Scope::Tracked, &[])
    }

    /// Files at or below `path` that git does not track, ignored ones included.
    pub fn untracked(&self, path: &Path) -> Result<Vec<PathBuf>> {
        self.git()
            .env("GIT_LITERAL_PATHSPECS", "1")
            .args(["ls-files", "-z", "--others", "--"])
            .arg(path)
            .paths()
    }

    /// Ignored files that also match a pattern in the file `patterns`, written like `.gitignore`.
    pub fn ignored_matching(&self, patterns: &Path) -> Result<Vec<PathBuf>> {
        let matching = self
            .git()
            .args(["ls-files", "-z", "--others", "--ignored", "--exclude-from"])
            .arg(patterns)
            .paths()?;
        self.ignored_among(&matching)
    }

    /// Those of `paths` that git ignores.
    pub fn ignored_among(&self, paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
        let ignored = self
            .git()
            .args(["check-ignore", "-z", "--stdin"])
            .input(command::joined(paths))
            .ask()?;
        Ok(command::fields(&ignored.unwrap_or_default()).map(command::path).collect())
    }

    /// The folder in the checkout or its git directory from which git takes hooks.
    pub fn hooks_dir(&self) -> Result<PathBuf> {
        // Forge's own calls switch hooks off, and that setting comes last in this list.
        let settings = self
            .git()
            .args(["config", "-z", "--type=path", "--get-all", "core.hooksPath"])
            .paths()?;
        Ok(settings
            .iter()
            .rev()
            .nth(1)
            .map_or_else(|| self.common_dir.join("hooks"), |path| self.root.join(path)))
    }

    /// The lock that a git process holds on the checkout's index, if there is one.
    pub fn index_lock(&self) -> Option<PathBuf> {
        Some(self.git_dir.join("index.lock")).filter(|lock| lock.exists())
    }

    pub(crate) fn git(&self) -> Git {
        Git::new(&self.root)
            .with(&self.conduct)
            .env("GIT_DIR", &self.git_dir)
            .env("GIT_WORK_TREE", &self.root)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0, self.1)
    }
}
