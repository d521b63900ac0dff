//! Trees and commits, made and read without a working tree.

use std::collections::HashMap;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use forge_core::ObjectId;

use crate::{Error, Repo, Result, command};

/// Whose commit it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Author {
    /// The user's, signed if their settings ask for it.
    User,
    /// Forge's own record of a tree, which never reaches a branch.
    Forge,
}

/// The result of a merge.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Merge {
    /// The merged tree, with conflict markers in any file that conflicts.
    pub tree: ObjectId,
    /// The files that conflict.
    pub conflicts: Vec<PathBuf>,
}

/// The trees of the commits seen so far, which saves a process each time that one is asked for.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trees(Arc<Mutex<HashMap<ObjectId, ObjectId>>>);

impl Trees {
    fn known(&self) -> MutexGuard<'_, HashMap<ObjectId, ObjectId>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Repo {
    /// Whether the repository holds this object.
    pub fn has(&self, object: &ObjectId) -> bool {
        self.git().args(["cat-file", "-e", object.as_str()]).run().is_ok()
    }

    /// The tree of a commit.
    pub fn tree_of(&self, commit: &ObjectId) -> Result<ObjectId> {
        if let Some(tree) = self.trees.known().get(commit) {
            return Ok(tree.clone());
        }
        let name = format!("{commit}^{{tree}}");
        let tree = self.git().args(["rev-parse", "--verify", &name]).object()?;
        self.trees.known().insert(commit.clone(), tree.clone());
        Ok(tree)
    }

    /// Writes a commit. No ref moves.
    pub fn commit(
        &self,
        tree: &ObjectId,
        parents: &[&ObjectId],
        message: &str,
        author: Author,
    ) -> Result<ObjectId> {
        let mut git = self
            .git()
            .args(["commit-tree", tree.as_str()])
            .input(format!("{}\n", message.trim_end()));
        git = git.args(parents.iter().flat_map(|parent| ["-p", parent.as_str()]));
        git = self.identity.iter().fold(git, |git, (name, value)| git.env(name, value));
        if author == Author::Forge {
            for role in ["AUTHOR", "COMMITTER"] {
                git = git
                    .env(&format!("GIT_{role}_NAME"), "Forge")
                    .env(&format!("GIT_{role}_EMAIL"), "forge@localhost");
            }
        } else if self.signs()? {
            // Unlike `git commit`, `commit-tree` does not read this setting.
            git = git.arg("-S").may_prompt();
        }
        let commit = git.object()?;
        self.trees.known().extend([(commit.clone(), tree.clone()), (tree.clone(), tree.clone())]);
        Ok(commit)
    }

    pub(crate) fn signs(&self) -> Result<bool> {
        let setting = || self.git().args(["config", "--type=bool", "commit.gpgsign"]).ask();
        self.signs.map_or_else(|| Ok(setting()?.is_some_and(|on| on == b"true\n")), Ok)
    }

    /// Merges two commits from their common ancestor.
    pub fn merge(&self, ours: &ObjectId, theirs: &ObjectId) -> Result<Merge> {
        let args = [
            "merge-tree",
            "--write-tree",
            "-z",
            "--name-only",
            "--no-messages",
            ours.as_str(),
            theirs.as_str(),
        ];
        let mut git = self.git().args(args);
        let output = git.output()?;
        let mut fields = command::fields(&output.stdout);
        match (output.status.code(), fields.next()) {
            (Some(code @ (0 | 1)), Some(tree)) => {
                let mut conflicts: Vec<PathBuf> = fields.map(command::path).collect();
                // Some conflicts, such as a folder renamed two ways, belong to no one file.
                conflicts.extend((code == 1 && conflicts.is_empty()).then(|| ".".into()));
                Ok(Merge { tree: command::object(tree)?, conflicts })
            }
            _ => Err(git.failure(&output)),
        }
    }

    /// Puts what `change` did to its parent `base` on top of `tip`, like a cherry-pick.
    pub fn put_on(&self, tip: &ObjectId, base: &ObjectId, change: &ObjectId) -> Result<Merge> {
        if tip == base {
            return Ok(Merge { tree: self.tree_of(change)?, conflicts: Vec::new() });
        }
        // After a rewind `base` is no ancestor of `tip`, and git 2.38 cannot be told the merge base.
        let ours = self.commit(&self.tree_of(tip)?, &[base], "the tip", Author::Forge)?;
        self.merge(&ours, change)
    }

    /// The change between two commits or trees, as a patch that `git apply` takes.
    pub fn patch(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<u8>> {
        self.git()
            .args([
                "diff-tree",
                "-r",
                "-p",
                "--binary",
                "--no-ext-diff",
                from.as_str(),
                to.as_str(),
            ])
            .bytes()
    }

    /// The same for a person to read, `without` some paths. Only its content makes a file binary,
    /// and no attribute.
    pub fn patch_to_read(
        &self,
        from: &ObjectId,
        to: &ObjectId,
        without: &[&Path],
    ) -> Result<String> {
        let binary = self.change(from, to)?.into_iter().filter(|file| {
            [&file.before, &file.after]
                .into_iter()
                .flatten()
                .any(|bytes| bytes.contains(&0) && str::from_utf8(bytes).is_err())
        });
        let binary: Vec<PathBuf> = binary.map(|file| file.path).collect();
        let excluded = binary
            .iter()
            .map(PathBuf::as_path)
            .chain(without.iter().copied())
            .map(|path| [":(exclude,literal)".as_ref(), path.as_os_str()].join(OsStr::new("")));
        let options =
            ["-r", "-p", "--text", "--no-ext-diff", "--no-textconv", "--ignore-submodules=none"];
        let text = self
            .git()
            .arg("diff-tree")
            .args(options)
            .args([from.as_str(), to.as_str(), "--"])
            .args(excluded)
            .bytes()?;
        let notes =
            binary.iter().map(|path| format!("diff: the binary file {} changes\n", path.display()));
        Ok(String::from_utf8_lossy(&text).into_owned() + &notes.collect::<String>())
    }

    /// The paths that differ between two commits or trees.
    pub fn changed_paths(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<PathBuf>> {
        let is_same = |trees: MutexGuard<HashMap<_, _>>| {
            trees.get(from).unwrap_or(from) == trees.get(to).unwrap_or(to)
        };
        if is_same(self.trees.known()) {
            return Ok(Vec::new());
        }
        let args = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--ignore-submodules=none",
            from.as_str(),
            to.as_str(),
        ];
        self.git().args(args).paths()
    }

    /// The paths that a commit with one parent changes.
    pub fn files_changed_by(&self, commit: &ObjectId) -> Result<Vec<PathBuf>> {
        let args = ["diff-tree", "-r", "-z", "--name-only", "--no-commit-id", commit.as_str()];
        self.git().args(args).paths()
    }

    /// Every file of a commit or tree, with the name of its content.
    pub fn files(&self, tree: &ObjectId) -> Result<Vec<(PathBuf, ObjectId)>> {
        let listing = self.listing(tree)?;
        let files = command::fields(&listing).filter_map(|entry| {
            let (header, path) = entry.split_at(entry.iter().position(|&byte| byte == b'\t')?);
            let content = command::object(header.rsplit(|&byte| byte == b' ').next()?).ok()?;
            Some((command::path(&path[1..]), content))
        });
        Ok(files.collect())
    }

    fn listing(&self, tree: &ObjectId) -> Result<Vec<u8>> {
        self.git().args(["ls-tree", "-r", "-z", "--full-tree", tree.as_str()]).bytes()
    }

    /// The content of a file in a commit or tree, or `None` if there is no such file.
    pub fn read(&self, tree: &ObjectId, path: &Path) -> Result<Option<Vec<u8>>> {
        self.cat_file("blob", tree, path)
    }

    /// The same as a checkout would write it, with its line ends, encoding and filters.
    pub fn read_as_checked_out(&self, tree: &ObjectId, path: &Path) -> Result<Option<Vec<u8>>> {
        self.cat_file("--filters", tree, path)
    }

    fn cat_file(&self, how: &str, tree: &ObjectId, path: &Path) -> Result<Option<Vec<u8>>> {
        let mut name = std::ffi::OsString::from(format!("{tree}:"));
        name.push(path);
        let output = self.git().args(["cat-file", how]).arg(name).output()?;
        Ok(output.status.success().then_some(output.stdout))
    }

    /// The tree of `commit`, or else the empty tree, with these files added or replaced. One
    /// that was executable stays so.
    pub fn with_files(
        &self,
        commit: Option<&ObjectId>,
        files: &[(PathBuf, String)],
    ) -> Result<ObjectId> {
        let scratch = tempfile::tempdir().map_err(Error::file(&std::env::temp_dir()))?;
        let contents: Vec<PathBuf> =
            (0..files.len()).map(|n| scratch.path().join(n.to_string())).collect();
        for (path, (_, text)) in contents.iter().zip(files) {
            std::fs::write(path, text).map_err(Error::file(path))?;
        }
        let names: String = contents.iter().map(|path| format!("{}\n", path.display())).collect();
        let blobs = self
            .git()
            .args(["hash-object", "-w", "--no-filters", "--stdin-paths"])
            .input(names)
            .text()?;
        let listing = commit.map(|commit| self.listing(commit)).transpose()?.unwrap_or_default();
        let executables: Vec<_> =
            command::fields(&listing).filter(|entry| entry.starts_with(b"100755")).collect();
        let entries = blobs.lines().zip(files).flat_map(|(blob, (path, _))| {
            let name = [b"\t", path.as_os_str().as_bytes()].concat();
            let mode = if executables.iter().any(|it| it.ends_with(&name)) {
                b"100755 "
            } else {
                b"100644 "
            };
            [mode, blob.as_bytes(), &name, b"\0"].concat()
        });
        let git = || {
            let git = self
                .git()
                .config("core.splitIndex", "false")
                .config("core.sparseCheckout", "false");
            git.env("GIT_INDEX_FILE", scratch.path().join("index"))
        };
        if let Some(commit) = commit {
            git().args(["read-tree", commit.as_str()]).run()?;
        }
        git()
            .args(["update-index", "-z", "--index-info"])
            .input(entries.collect::<Vec<u8>>())
            .run()?;
        git().arg("write-tree").object()
    }
}
