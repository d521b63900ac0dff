//! A repository's files as they were read, in memory.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use forge_core::{FileChange, as_text};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3, xxh3_128};

use crate::facts::{Facts, Outline};
use crate::language::{self, File, Files};
use crate::link::Linker;
use crate::{Error, Fault, Graph, Problem, SIZE_LIMIT, workers};

/// What has been read from each file of a repository, from which its [`Graph`] follows.
///
/// It reads no file itself, and a clone is cheap.
#[derive(Clone, Debug, Default)]
pub struct Snapshot {
    /// `None` is a file that no language needs to read.
    pub(crate) files: BTreeMap<Arc<str>, Option<Arc<Reading>>>,
    /// What was passed over, and is no file of the snapshot.
    pub(crate) skipped: Vec<Problem>,
}

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Reading {
    /// Of the file's content.
    pub hash: u128,
    pub facts: Facts,
    pub manifest: Option<String>,
    pub fault: Option<Fault>,
}

impl Snapshot {
    /// Puts each file of a change in its state after it. Only those files are parsed.
    pub fn apply(&mut self, change: &[FileChange]) -> Result<(), Error> {
        self.set(change.iter().map(|file| (file, file.after.as_deref())).collect())
    }

    /// The same with their state before it.
    pub fn revert(&mut self, change: &[FileChange]) -> Result<(), Error> {
        self.set(change.iter().map(|file| (file, file.before.as_deref())).collect())
    }

    /// Links the files, and validates the result.
    pub fn graph(&self) -> Result<Graph, Error> {
        let mut data = self.linked(|linker, _| linker.assemble())?;
        let faults = self.files.iter().filter_map(|(path, reading)| {
            Some(Problem { path: path.to_string(), fault: reading.as_ref()?.fault.clone()? })
        });
        data.problems = faults.chain(self.skipped.iter().cloned()).collect();
        data.problems.sort();
        let hashes =
            self.files.iter().map(|(path, reading)| (&**path, reading.as_ref().map(|it| it.hash)));
        data.digest = digest(hashes, &self.skipped);
        Graph::new(data)
    }

    /// Gives these files a new content, or deletes them.
    fn set(&mut self, contents: Vec<(&FileChange, Option<&[u8]>)>) -> Result<(), Error> {
        let read = |(file, content): (&FileChange, Option<&[u8]>)| {
            let path: Arc<str> = file.path.to_str()?.into();
            let is_at = |skipped: &Problem| file.path.starts_with(&skipped.path);
            if self.skipped.iter().any(is_at) || file.path.iter().any(holds_packages) {
                return None;
            }
            let known = self.files.get(&path).cloned().flatten();
            let reading = content.map(|bytes| {
                let same = known.filter(|known| known.hash == xxh3_128(bytes));
                same.or_else(|| is_wanted(&path).then(|| Arc::new(Reading::of(&path, bytes))))
            });
            Some((path, reading))
        };
        let readings: Vec<_> =
            workers::run(|| contents.into_par_iter().filter_map(read).collect())?;
        for (path, reading) in readings {
            match reading {
                Some(reading) => self.files.insert(path, reading),
                None => self.files.remove(&path),
            };
        }
        Ok(())
    }

    pub(crate) fn linked<T: Send>(
        &self,
        work: impl FnOnce(&Linker, &Files) -> T + Send,
    ) -> Result<T, Error> {
        let nothing = Reading::default();
        let files = self.files.iter().map(|(path, reading)| {
            let reading = reading.as_deref().unwrap_or(&nothing);
            File {
                path,
                language: language::of(path),
                facts: &reading.facts,
                manifest: reading.manifest.as_deref(),
            }
        });
        let files = Files::new(files.collect());
        workers::run(|| work(&Linker::new(&files), &files))
    }
}

impl Reading {
    /// In place of the hash of a file that could not be read, and perhaps can be next time.
    pub(crate) const UNREADABLE: u128 = 1;

    /// To be called on a worker, whose stack is made for it.
    pub(crate) fn of(path: &str, bytes: &[u8]) -> Self {
        if bytes.len() as u64 > SIZE_LIMIT {
            return Self::refused(path, Fault::TooLarge);
        }
        let read = catch_unwind(AssertUnwindSafe(|| Self::parse(path, &as_text(bytes))));
        Self {
            hash: xxh3_128(bytes),
            ..read.unwrap_or_else(|_| Self::refused(path, Fault::Internal))
        }
    }

    /// A source file is still a node, so that the imports of it hold.
    pub(crate) fn refused(path: &str, fault: Fault) -> Self {
        let source = language::of(path);
        let facts =
            Facts { role: source.map(|it| it.role(path)).unwrap_or_default(), ..Facts::default() };
        let hash = match fault {
            Fault::Unreadable(_) => Self::UNREADABLE,
            _ => xxh3_128(fault.to_string().as_bytes()),
        };
        // A large file of data is no manifest, whatever its name.
        let fault = Some(fault).filter(|fault| source.is_some() || *fault != Fault::TooLarge);
        Self { hash, facts, manifest: None, fault }
    }

    fn parse(path: &str, text: &str) -> Self {
        let mut reading = Self::default();
        if let Some(language) = language::of(path) {
            // A program may have the odd NUL in a string. A video named `.ts` has many.
            if memchr::memchr_iter(0, text.as_bytes()).nth(16).is_some() {
                return Self::refused(path, Fault::Binary);
            }
            let mut outline = Outline::new(text, language.role(path));
            language.read(path, text, &mut outline);
            (reading.facts, reading.fault) = outline.finish();
        }
        match language::of_manifest(path).map(|language| language.check_manifest(path, text)) {
            Some(Ok(true)) => reading.manifest = Some(text.to_owned()),
            Some(Err(fault)) => reading.fault = Some(fault),
            Some(Ok(false)) | None => {}
        }
        reading
    }
}

/// Whether a folder of this name is where packages are installed.
pub(crate) fn holds_packages(name: &OsStr) -> bool {
    name == "node_modules" || name == "site-packages"
}

/// Whether any language needs a file's content.
pub(crate) fn is_wanted(path: &str) -> bool {
    language::of(path).or_else(|| language::of_manifest(path)).is_some()
}

/// Of all that a graph is made from. The files come in the order of their paths.
pub(crate) fn digest<'a>(
    files: impl Iterator<Item = (&'a str, Option<u128>)>,
    skipped: &[Problem],
) -> u128 {
    let mut hasher = Xxh3::new();
    for (path, hash) in files {
        hasher.update(path.as_bytes());
        hasher.update(&[0]);
        hasher.update(&hash.unwrap_or_default().to_le_bytes());
    }
    skipped.iter().for_each(|problem| hasher.update(format!("{problem}\0").as_bytes()));
    hasher.digest128()
}
