//! Repositories that import one another. Only their list is stored, so the links are never stale.

mod links;

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use links::{Link, links};

use crate::{Error, Index, saved};

const FILE: &str = "projects.json";
const VERSION: u32 = 1;
const LARGEST_FILE: u64 = 1 << 20;

/// The folders of some projects, each with a name of its own.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Projects(BTreeMap<String, PathBuf>);

#[derive(Serialize, Deserialize)]
struct Stored {
    schema_version: u32,
    projects: BTreeMap<String, PathBuf>,
}

impl Projects {
    /// Adds a folder that exists. Without a name, it goes by the folder's.
    pub fn add(&mut self, name: Option<&str>, folder: &Path) -> Result<(), Error> {
        let real = open(folder)?;
        let name = match name.filter(|name| !name.is_empty()) {
            Some(name) => name.to_owned(),
            None => real.file_name().unwrap_or_default().to_string_lossy().into_owned(),
        };
        match self.0.iter().find(|(other, known)| **other == name || **known == real) {
            Some((other, _)) => Err(Error::SameProject { path: real, other: other.clone() }),
            None => {
                self.0.insert(name, real);
                Ok(())
            }
        }
    }

    /// Each one's folder, by name.
    pub fn folders(&self) -> &BTreeMap<String, PathBuf> {
        &self.0
    }

    /// The name of the project that is called `given`, or else is at that path from the folder `from`.
    pub fn select(&self, from: &Path, given: &Path) -> Option<&str> {
        let folder = from.join(given).canonicalize().ok();
        let named = self.0.iter().find(|(name, _)| Path::new(name) == given);
        let found = named.or_else(|| self.0.iter().find(|(_, it)| Some(*it) == folder.as_ref()));
        found.map(|(name, _)| name.as_str())
    }

    /// The [`links()`] between them as their files are now. `index_of` says where a folder's graph
    /// is stored.
    pub fn links(&self, index_of: impl Fn(&Path) -> Index) -> Result<Vec<Link>, Error> {
        let snapshots = self.0.values().map(|folder| index_of(&open(folder)?).snapshot());
        let snapshots = snapshots.collect::<Result<Vec<_>, _>>()?;
        links(&self.0.keys().map(String::as_str).zip(&snapshots).collect::<Vec<_>>())
    }

    /// The list that was saved in the store of `index`, if one was.
    ///
    /// It is the one thing there that is no cache, so one that is damaged, over 1 MiB or of another
    /// version is an error.
    pub fn load(index: &Index) -> Result<Option<Self>, Error> {
        let parse = |text: &str| saved::parse::<Stored>(text, VERSION);
        match saved::read(&index.store().join(FILE), LARGEST_FILE, parse) {
            Err(Error::Read { source, .. }) if source.kind() == ErrorKind::NotFound => Ok(None),
            read => Ok(Some(Self(read?.projects))),
        }
    }

    /// Replaces the list in the store of `index`.
    pub fn save(&self, index: &Index) -> Result<(), Error> {
        let stored = Stored { schema_version: VERSION, projects: self.0.clone() };
        let json = serde_json::to_vec_pretty(&stored).map_err(Into::into);
        index.keep(FILE, &json.map_err(Error::writing(&index.store().join(FILE)))?)
    }
}

/// The real path of a project's folder.
fn open(folder: &Path) -> Result<PathBuf, Error> {
    let real = folder.read_dir().and_then(|_| folder.canonicalize());
    real.map_err(|source| Error::NoProject { path: folder.to_owned(), source })
}
