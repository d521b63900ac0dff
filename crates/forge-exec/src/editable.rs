//! Python packages that are installed from the checkout, as by `pip install -e`.
//!
//! Python would import those from the checkout, and a check in a worktree would test the wrong tree.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde::Deserialize;

/// Their source folders, from the top of a tree.
pub(crate) struct Editables(Vec<PathBuf>);

/// `direct_url.json`, which an installer leaves beside a package that came from a folder.
#[derive(Deserialize)]
struct Origin {
    url: String,
}

impl Editables {
    /// Looks in the environments on `PATH`, and in the user's own.
    pub(crate) fn find(root: &Path, home: Option<&Path>) -> Self {
        let path = env::var_os("PATH").unwrap_or_default();
        let prefixes = env::split_paths(&path).filter_map(|bin| Some(bin.parent()?.to_owned()));
        let prefixes = prefixes.chain(home.map(|home| home.join(".local")));
        let pythons =
            prefixes.flat_map(|it| entries(it.join("lib"), |name| name.starts_with("python")));
        let sites =
            pythons.flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.join(name)));
        let packages = sites.flat_map(|it| entries(it, |name| name.ends_with(".dist-info")));
        let mut folders = Vec::from_iter(packages.filter_map(|package| {
            let origin: Origin =
                serde_json::from_slice(&std::fs::read(package.join("direct_url.json")).ok()?)
                    .ok()?;
            let path = percent_encoding::percent_decode_str(origin.url.strip_prefix("file://")?);
            let project = Path::new(&*path.decode_utf8_lossy()).canonicalize().ok()?;
            let source = Some(project.join("src")).filter(|it| it.is_dir()).unwrap_or(project);
            Some(source.strip_prefix(root).ok()?.to_owned())
        }));
        folders.sort();
        folders.dedup();
        Self(folders)
    }

    /// The variable that has Python import them from `worktree`, if there are any.
    pub(crate) fn variable(&self, worktree: &Path) -> Option<(&'static str, OsString)> {
        let inherited = env::var_os("PYTHONPATH").filter(|it| !it.is_empty());
        let folders = self
            .0
            .iter()
            .map(|it| worktree.join(it))
            .chain(inherited.iter().flat_map(env::split_paths));
        Some(("PYTHONPATH", env::join_paths(folders).ok().filter(|_| !self.0.is_empty())?))
    }
}

fn entries(folder: PathBuf, is_wanted: fn(&str) -> bool) -> impl Iterator<Item = PathBuf> {
    let all = folder.read_dir().into_iter().flatten().flatten();
    all.filter(move |it| it.file_name().to_str().is_some_and(is_wanted)).map(|it| it.path())
}
