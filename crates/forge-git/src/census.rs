//! Tells which of a worktree's files and folders were touched, without starting git.
//!
//! No process can set a change time. A folder's moves whenever an entry comes or goes, so the
//! tracked files and the folders that are not ignored cover all that git would report.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::num::NonZeroUsize;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime};

use forge_core::ObjectId;
use rustix::fs::{AtFlags, FileType, statat};

/// A larger tree is left to git, since each worktree's census stays in memory.
const MOST_ENTRIES: usize = 100_000;
/// Fewer entries are not worth a thread.
const PER_THREAD: usize = 2_000;
/// How many milliseconds the file system's clock gets to move on.
const PATIENCE: usize = 20;
const ROOT: &str = ".";

/// A worktree's files as they were when they last matched `tree`.
#[derive(Debug)]
pub(crate) struct Census {
    pub tree: ObjectId,
    /// The paths that were left as they were, and are not watched.
    pub kept: Vec<PathBuf>,
    root: File,
    entries: BTreeMap<Box<[u8]>, Entry>,
}

/// The paths that were touched.
#[derive(Default)]
pub(crate) struct Touched {
    pub files: Vec<PathBuf>,
    pub folders: Vec<PathBuf>,
    /// What is in those folders and not in the census.
    pub strangers: Vec<PathBuf>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Entry {
    is_folder: bool,
    /// `None` for a folder that has yet to be looked into.
    stamp: Option<Stamp>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    changed: (i64, i64),
    inode: u64,
}

impl Census {
    /// Of the worktree at `root`, which has just been reset to `tree` and so holds `files`.
    pub(crate) fn take(root: &Path, tree: &ObjectId, files: &[PathBuf]) -> Option<Self> {
        // What happens inside a submodule leaves no mark outside it.
        if files.len() > MOST_ENTRIES || files.iter().any(|file| file == Path::new(".gitmodules")) {
            return None;
        }
        let (tree, root) = (tree.clone(), File::open(root).ok()?);
        let mut census = Self { tree, root, kept: Vec::new(), entries: BTreeMap::new() };
        census.note(Path::new(ROOT));
        census.accept(files);
        Some(census)
    }

    /// Takes these files, and the folders above them, to be in order as they are now.
    pub(crate) fn accept(&mut self, files: &[PathBuf]) {
        self.accept_files(files);
        self.accept_folders_of(files);
    }

    /// The same for the folders alone.
    pub(crate) fn accept_folders_of(&mut self, files: &[PathBuf]) {
        let mut folders: Vec<&Path> = files.iter().flat_map(|file| folders_of(file)).collect();
        folders.sort_unstable_by_key(|folder| folder.as_os_str());
        folders.dedup();
        folders.into_iter().for_each(|folder| self.note(folder));
    }

    /// The same for the files alone.
    pub(crate) fn accept_files(&mut self, files: &[PathBuf]) {
        for file in files {
            self.note(file);
            // Whatever else a new folder holds is unknown.
            let unknown = Entry { is_folder: true, stamp: None };
            self.entries.entry(key(file)).and_modify(|it| _ = it.stamp.take_if(|_| it.is_folder));
            for folder in folders_of(file) {
                let entry = self.entries.entry(key(folder)).or_insert(unknown);
                *entry = if entry.is_folder { *entry } else { unknown };
            }
        }
    }

    /// The same for all that was touched.
    pub(crate) fn accept_touched(&mut self, touched: &Touched) {
        touched.files.iter().chain(&touched.folders).for_each(|path| self.note(path));
    }

    /// Waits for the file system's clock to pass every stamp, since an edit within the same tick
    /// would not show. Where the ticks are long there is no census.
    pub(crate) fn sealed(self, root: &Path) -> Option<Self> {
        let latest = self.entries.values().filter_map(|it| Some(it.stamp?.changed)).max();
        let probe = File::open(root.join(".git")).ok()?;
        for _ in 0..PATIENCE {
            let now = probe.set_modified(SystemTime::now()).and_then(|()| probe.metadata()).ok()?;
            if Some((now.ctime(), now.ctime_nsec())) > latest {
                return Some(self);
            }
            thread::sleep(Duration::from_millis(1));
        }
        None
    }

    /// `None` if `root` is no longer the folder that was counted, or a link has taken a folder's place.
    pub(crate) fn touched(&self, root: &Path) -> Option<Touched> {
        let (there, counted) = (root.symlink_metadata().ok()?, self.root.metadata().ok()?);
        if (there.dev(), there.ino()) != (counted.dev(), counted.ino()) {
            return None;
        }
        let entries: Vec<_> = self.entries.iter().map(|(path, entry)| (&**path, entry)).collect();
        let cores = thread::available_parallelism().map_or(1, NonZeroUsize::get);
        let differing = |part: &[(&[u8], &Entry)]| -> Vec<(PathBuf, bool)> {
            let differing = part.iter().filter(|(path, entry)| self.look(path) != Some(**entry));
            differing.map(|(path, entry)| (crate::command::path(path), entry.is_folder)).collect()
        };
        let found = thread::scope(|scope| {
            let mut parts = entries.chunks(entries.len().div_ceil(cores).max(PER_THREAD));
            let own = parts.next().unwrap_or_default();
            let others: Vec<_> = parts.map(|part| scope.spawn(|| differing(part))).collect();
            let own = Some(differing(own));
            others.into_iter().map(|it| it.join().ok()).chain([own]).collect::<Option<Vec<_>>>()
        });
        let mut touched = Touched::default();
        for (path, is_folder) in found?.into_iter().flatten() {
            if is_folder { &mut touched.folders } else { &mut touched.files }.push(path);
        }
        for folder in &touched.folders {
            let Some(entry) = self.look(&key(folder)) else { continue };
            let inside = entry.is_folder.then(|| fs::read_dir(root.join(folder)).ok())??;
            for found in inside {
                let path =
                    folder.strip_prefix(ROOT).unwrap_or(folder).join(found.ok()?.file_name());
                if !self.entries.contains_key(&key(&path)) && path != Path::new(".git") {
                    touched.strangers.push(path);
                }
            }
        }
        Some(touched)
    }

    fn note(&mut self, path: &Path) {
        let path = key(path);
        match self.look(&path) {
            None => self.entries.remove(&path),
            Some(entry) => self.entries.insert(path, entry),
        };
    }

    #[allow(clippy::unnecessary_cast, reason = "the fields' types vary with the platform")]
    fn look(&self, path: &[u8]) -> Option<Entry> {
        let found = statat(&self.root, path, AtFlags::SYMLINK_NOFOLLOW).ok()?;
        let changed = (found.st_ctime as i64, found.st_ctime_nsec as i64);
        let stamp = Some(Stamp { changed, inode: found.st_ino as u64 });
        Some(Entry { is_folder: FileType::from_raw_mode(found.st_mode).is_dir(), stamp })
    }
}

impl Touched {
    pub(crate) fn is_empty(&self) -> bool {
        self.files.is_empty() && self.folders.is_empty()
    }
}

fn folders_of(file: &Path) -> impl Iterator<Item = &Path> {
    file.ancestors().skip(1).map(|up| if up == Path::new("") { Path::new(ROOT) } else { up })
}

fn key(path: &Path) -> Box<[u8]> {
    path.as_os_str().as_encoded_bytes().into()
}
