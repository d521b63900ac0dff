//! The repository as a language sees it: every path, and what was read from each.

use std::ops::Index;

use rustc_hash::FxHashMap;

use super::Language;
use crate::facts::Facts;

/// A file's place among all paths, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct FileId(pub u32);

pub(crate) struct Files<'a> {
    all: Vec<File<'a>>,
    by_path: FxHashMap<&'a str, FileId>,
}

pub(crate) struct File<'a> {
    /// From the top of the repository, with `/` between its parts.
    pub path: &'a str,
    pub language: Option<&'static dyn Language>,
    /// Empty unless it is a source file.
    pub facts: &'a Facts,
    /// Its text, if it is a manifest.
    pub manifest: Option<&'a str>,
}

impl<'a> Files<'a> {
    pub(crate) fn new(all: Vec<File<'a>>) -> Self {
        let by_path = all.iter().zip(0..).map(|(file, id)| (file.path, FileId(id))).collect();
        Self { all, by_path }
    }

    pub(crate) fn len(&self) -> usize {
        self.all.len()
    }

    pub(crate) fn find(&self, path: &str) -> Option<FileId> {
        self.by_path.get(path).copied()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (FileId, &File<'a>)> {
        (0..).map(FileId).zip(&self.all)
    }

    /// The source files of one family of languages.
    pub(crate) fn sources(&self, family: &str) -> impl Iterator<Item = (FileId, &File<'a>)> {
        self.iter().filter(move |(_, file)| file.family() == Some(family))
    }

    /// The path and text of every language's manifests.
    pub(crate) fn manifests(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.all.iter().filter_map(|file| Some((file.path, file.manifest?)))
    }
}

impl File<'_> {
    pub(crate) fn family(&self) -> Option<&'static str> {
        Some(self.language?.rules().family)
    }
}

impl<'a> Index<FileId> for Files<'a> {
    type Output = File<'a>;

    fn index(&self, id: FileId) -> &File<'a> {
        &self.all[id.0 as usize]
    }
}

/// Paths from the top of the repository, which is the empty path.
pub(crate) mod paths {
    pub(crate) fn folder(path: &str) -> &str {
        path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub(crate) fn name(path: &str) -> &str {
        path.rsplit_once('/').map_or(path, |(_, name)| name)
    }

    pub(crate) fn extension(path: &str) -> &str {
        name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
    }

    /// The folders that hold `path`, innermost first.
    pub(crate) fn ancestors(path: &str) -> impl Iterator<Item = &str> {
        std::iter::successors(Some(folder(path)), |at| (!at.is_empty()).then(|| folder(at)))
    }

    /// `relative` as seen from `folder`, or `None` if it leaves the repository.
    pub(crate) fn join(folder: &str, relative: &str) -> Option<String> {
        let mut path = String::with_capacity(folder.len() + relative.len() + 8);
        path.push_str(folder);
        for part in relative.split('/').filter(|part| !matches!(*part, "" | ".")) {
            match part {
                ".." if path.is_empty() => return None,
                ".." => path.truncate(self::folder(&path).len()),
                _ if path.is_empty() => path.push_str(part),
                _ => path.extend(["/", part]),
            }
        }
        (!relative.starts_with('/')).then_some(path)
    }

    /// What is left of `path` below `folder`, if it is that or lies in it.
    pub(crate) fn below<'p>(path: &'p str, folder: &str) -> Option<&'p str> {
        let rest = path.strip_prefix(folder)?;
        if folder.is_empty() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// How many folders two paths have in common, from the top.
    pub(crate) fn shared_depth(one: &str, other: &str) -> usize {
        folder(one).split('/').zip(folder(other).split('/')).take_while(|(a, b)| a == b).count()
    }

    /// Whether any folder that holds `path` has one of these names.
    pub(crate) fn is_under(path: &str, names: &[&str]) -> bool {
        folder(path).split('/').any(|part| names.contains(&part))
    }
}
