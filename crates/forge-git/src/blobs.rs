//! Changes read as whole blobs. No diff text is involved, so no attribute, driver or setting can
//! alter what is seen.

use std::collections::{BTreeSet, HashMap};
use std::fs::File;
use std::io::{self, BufRead, Read};
use std::path::{Path, PathBuf};

use forge_core::{FileChange, ObjectId};

use crate::command::{self, Git};
use crate::{Error, Repo, Result};

const RAW: &[&str] =
    &["-r", "--raw", "-z", "--no-abbrev", "--no-renames", "--ignore-submodules=none"];
/// A larger file is an error, so that no gate passes what it has not read.
const BLOB_LIMIT: u64 = 256 << 20;
/// How many commits' blobs are held at once.
const BATCH: usize = 32;

/// One path of git's raw output.
struct Entry {
    path: PathBuf,
    /// One for each parent that has the path.
    before: Vec<Side>,
    after: Option<Side>,
}

enum Side {
    Blob(ObjectId),
    Submodule(ObjectId),
}

type Blobs = HashMap<ObjectId, Vec<u8>>;

impl Repo {
    /// The change from one commit or tree to another. A submodule's content is the name of its commit.
    pub fn change(&self, from: &ObjectId, to: &ObjectId) -> Result<Vec<FileChange>> {
        let git = self.plain().arg("diff-tree").args(RAW).args([from.as_str(), to.as_str()]);
        self.load(&git.bytes()?)
    }

    /// The change that a commit would make now. A commit hook is told which `index` that is made from.
    pub fn staged(&self, index: Option<&Path>) -> Result<Vec<FileChange>> {
        let since = |base: &str| {
            let git =
                index.into_iter().fold(self.plain(), |git, index| git.env("GIT_INDEX_FILE", index));
            git.args(["diff-index", "--cached", "--ita-invisible-in-index"])
                .args(RAW)
                .args([base, "--"])
                .bytes()
        };
        let raw = since("HEAD").or_else(|error| match self.head()? {
            Some(_) => Err(error),
            None => since(&self.git().args(["hash-object", "-t", "tree", "/dev/null"]).text()?),
        });
        let mut change = self.load(&raw?)?;
        // What a merge takes unchanged from the other side is not this commit's doing.
        if self.git_dir.join("MERGE_HEAD").exists() {
            let entries =
                parse(&since("MERGE_HEAD")?)?.into_iter().flat_map(|(_, entries)| entries);
            let own: BTreeSet<PathBuf> = entries.map(|entry| entry.path).collect();
            change.retain(|file| own.contains(&file.path));
        }
        Ok(change)
    }

    /// The change from HEAD to the checkout's files, new ones included. Of each, `limit` bytes are
    /// read at most, and none of one that cannot be read.
    pub fn uncommitted_change(&self, limit: u64) -> Result<Vec<FileChange>> {
        let (head, tracked) = (self.head()?, self.uncommitted()?);
        let mut paths: Vec<(PathBuf, bool)> =
            tracked.into_iter().map(|it| (it.path, true)).collect();
        paths.extend(self.new_files()?.into_iter().map(|path| (path, false)));
        paths.sort_by(|a, b| a.0.cmp(&b.0));
        paths.dedup_by(|a, b| a.0 == b.0);
        let mut change = Vec::new();
        for (path, is_tracked) in paths {
            let file = self.root().join(&path);
            let kind = file.symlink_metadata().map(|found| found.file_type()).ok();
            let mut after = kind.map(|_| Vec::new());
            if let Some(content) = after.as_mut().filter(|_| kind.is_some_and(|it| it.is_file())) {
                let _ = File::open(&file).and_then(|it| it.take(limit).read_to_end(content));
            }
            let before = head.as_ref().filter(|_| is_tracked).map(|head| self.read(head, &path));
            change.push(FileChange::new(path, before.transpose()?.flatten(), after));
        }
        Ok(change)
    }

    /// Shows `each` the change of every commit of `tip` that `other` lacks, oldest first.
    ///
    /// A merge changes the files that differ from all its parents, and their content before is that
    /// of all parents together.
    pub fn each_commit(
        &self,
        other: &ObjectId,
        tip: &ObjectId,
        mut each: impl FnMut(&ObjectId, &[FileChange]),
    ) -> Result<()> {
        let args =
            ["rev-list", "--reverse", "--topo-order", tip.as_str(), &format!("^{other}"), "--"];
        let commits = self.plain().args(args).bytes()?;
        let raw = self
            .plain()
            .args(["diff-tree", "--stdin", "--root", "-c"])
            .args(RAW)
            .input(commits)
            .bytes()?;
        for batch in parse(&raw)?.chunks(BATCH) {
            let blobs = self.blobs(batch.iter().flat_map(|(_, entries)| entries))?;
            for (commit, entries) in batch {
                commit.iter().for_each(|commit| each(commit, &fill(entries, &blobs)));
            }
        }
        Ok(())
    }

    /// Git, blind to `refs/replace`, by which one object can pass for another.
    fn plain(&self) -> Git {
        self.git().env("GIT_NO_REPLACE_OBJECTS", "1")
    }

    fn load(&self, raw: &[u8]) -> Result<Vec<FileChange>> {
        let entries: Vec<Entry> =
            parse(raw)?.into_iter().flat_map(|(_, entries)| entries).collect();
        Ok(fill(&entries, &self.blobs(entries.iter())?))
    }

    fn blobs<'a>(&self, entries: impl Iterator<Item = &'a Entry>) -> Result<Blobs> {
        let sides = entries.flat_map(|entry| entry.before.iter().chain(&entry.after));
        let wanted: BTreeSet<&ObjectId> = sides
            .filter_map(|side| match side {
                Side::Blob(id) => Some(id),
                Side::Submodule(_) => None,
            })
            .collect();
        if wanted.is_empty() {
            return Ok(Blobs::new());
        }
        let names: String = wanted.iter().map(|id| format!("{id}\n")).collect();
        let git = self.plain().args(["cat-file", "--batch", "--buffer"]).input(names);
        git.stream(|output| {
            wanted.into_iter().map(|id| Ok((id.clone(), next_blob(output)?))).collect()
        })
    }
}

fn next_blob(output: &mut dyn BufRead) -> io::Result<Vec<u8>> {
    let mut header = String::new();
    output.read_line(&mut header)?;
    let size = header.trim_end().rsplit_once(" blob ").and_then(|(_, size)| size.parse().ok());
    let size: u64 = size
        .ok_or_else(|| io::Error::other(format!("a blob cannot be read: {}", header.trim_end())))?;
    if size > BLOB_LIMIT {
        return Err(io::Error::new(
            io::ErrorKind::FileTooLarge,
            format!("a file is over 256 MiB, which is too large to judge: {}", header.trim_end()),
        ));
    }
    let mut bytes = vec![0; size as usize];
    output.read_exact(&mut bytes)?;
    output.take(1).read_exact(&mut [0]).map(|()| bytes)
}

fn fill(entries: &[Entry], blobs: &Blobs) -> Vec<FileChange> {
    let content = |side: &Side| match side {
        Side::Blob(id) => blobs.get(id).cloned().unwrap_or_default(),
        Side::Submodule(id) => format!("Subproject commit {id}\n").into_bytes(),
    };
    let changes = entries.iter().map(|Entry { path, before, after }| {
        let before = before.iter().map(content).reduce(|all, next| [all, next].join(&b'\n'));
        FileChange::new(path, before, after.as_ref().map(content))
    });
    changes.collect()
}

/// Raw output is `:<modes> <ids> <status>` and a path, in turn, with a colon for each parent. With
/// `--stdin`, a commit's name comes before its paths.
fn parse(raw: &[u8]) -> Result<Vec<(Option<ObjectId>, Vec<Entry>)>> {
    let (mut groups, mut fields) = (vec![(None, Vec::new())], command::fields(raw));
    while let Some(field) = fields.next() {
        let header = String::from_utf8_lossy(field);
        if !header.starts_with(':') {
            groups.push((Some(command::object(field)?), Vec::new()));
            continue;
        }
        let path = command::path(fields.next().unwrap_or_default());
        let words: Vec<&str> = header.trim_start_matches(':').split(' ').collect();
        if words.last() == Some(&"U") {
            let message = format!("{} has a conflict that is not resolved", path.display());
            return Err(Error::Failed { command: "diff-index".to_owned(), message });
        }
        let (modes, ids) = words.split_at(words.len() / 2);
        let sides = modes.iter().zip(ids).map(|(mode, id)| match *mode {
            "000000" => Ok(None),
            "160000" => command::object(id.as_bytes()).map(|id| Some(Side::Submodule(id))),
            _ => command::object(id.as_bytes()).map(|id| Some(Side::Blob(id))),
        });
        let mut sides = sides.collect::<Result<Vec<_>>>()?;
        let after = sides.pop().flatten();
        let entry = Entry { path, before: sides.into_iter().flatten().collect(), after };
        if let Some((_, entries)) = groups.last_mut() {
            entries.push(entry);
        }
    }
    Ok(groups)
}
