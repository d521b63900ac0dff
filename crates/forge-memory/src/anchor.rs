//! A file that an entry is about, as it was when the entry was made.

use std::io::Read;
use std::path::{Component, Path, PathBuf};

use forge_core::text::sha256;
use serde::{Deserialize, Serialize};

use crate::Stale;

/// A change beyond this much of a file goes unseen.
const MOST_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Anchor {
    pub path: PathBuf,
    /// Without one, only the file's removal shows.
    pub digest: Option<String>,
}

impl Anchor {
    /// `None` for a path that leads out of the repository.
    pub(crate) fn new(path: &Path, content: &[u8]) -> Option<Self> {
        Some(Self { path: inside(path)?, digest: Some(digest(content)) })
    }

    pub(crate) fn staleness(&self, checkout: &Path) -> Option<Stale> {
        match read(checkout, &self.path) {
            None => Some(Stale::FileGone),
            Some(content) => self
                .digest
                .as_ref()
                .filter(|old| **old != digest(&content))
                .map(|_| Stale::FileChanged),
        }
    }
}

/// As much of a file as its digest covers.
pub(crate) fn read(root: &Path, path: &Path) -> Option<Vec<u8>> {
    read_start(root, path, MOST_BYTES)
}

/// The start of a regular file below `root`. A link that leads out of it is not followed.
pub(crate) fn read_start(root: &Path, path: &Path, most: u64) -> Option<Vec<u8>> {
    let real = root.join(inside(path)?).canonicalize().ok()?;
    (real.starts_with(root.canonicalize().ok()?) && real.is_file()).then_some(())?;
    let mut content = Vec::new();
    std::fs::File::open(real).ok()?.take(most).read_to_end(&mut content).ok()?;
    Some(content)
}

fn inside(path: &Path) -> Option<PathBuf> {
    let parts = path.components().filter(|part| *part != Component::CurDir);
    let is_plain = path.to_str().is_some_and(|text| !text.contains(char::is_control));
    (is_plain && parts.clone().all(|part| matches!(part, Component::Normal(_))))
        .then(|| parts.collect())
}

/// The same whatever line ends a checkout has.
fn digest(content: &[u8]) -> String {
    let bytes = content.iter().take(MOST_BYTES as usize).filter(|byte| **byte != b'\r');
    sha256(bytes.copied().collect::<Vec<_>>())[..12].to_owned()
}
