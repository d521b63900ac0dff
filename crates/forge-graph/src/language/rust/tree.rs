//! The crates of a repository, and the place of each file in their trees of modules.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use super::cargo::{self, Package, Target};
use crate::Timing;
use crate::facts::{Binds, Import, Role};
use crate::language::{FileId, Files, Scope, paths};

pub(super) struct Tree<'a> {
    files: &'a Files<'a>,
    places: FxHashMap<FileId, Place<'a>>,
    /// The file that each `mod` item and `include!` names, by its specifier.
    located: FxHashMap<(FileId, &'a str), FileId>,
}

pub(super) struct Place<'a> {
    /// The crates that compile the file. The first gives its paths their meaning.
    pub crates: SmallVec<[Crate; 1]>,
    /// Where the first crate declares it, and how.
    pub parent: Option<(Scope, &'a Import)>,
    pub is_for_tests: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Crate {
    pub root: FileId,
    pub target: Target,
    /// An index into the packages.
    pub package: Option<usize>,
}

/// Where the files of a file's modules are.
#[derive(Clone, Copy)]
enum Children {
    Beside,
    /// In a folder with the file's name.
    Below,
    /// No `mod` leads to the file, so it may be a root or a module.
    Either,
}

impl<'a> Tree<'a> {
    pub(super) fn new(files: &'a Files<'a>, packages: &[Package]) -> Self {
        let mut tree = Self { files, places: FxHashMap::default(), located: FxHashMap::default() };
        let mut crates = Vec::new();
        for (index, package) in packages.iter().enumerate() {
            let targets = package.targets.iter();
            crates.extend(targets.map(|&(target, root)| Crate {
                root,
                target,
                package: Some(index),
            }));
        }
        crates.sort_by_key(|it| it.target);
        crates.into_iter().for_each(|it| tree.grow(it, Children::Beside));
        tree.adopt_strays(packages);
        tree
    }

    pub(super) fn place(&self, file: FileId) -> Option<&Place<'a>> {
        self.places.get(&file)
    }

    pub(super) fn crate_of(&self, file: FileId) -> Option<Crate> {
        self.place(file)?.crates.first().copied()
    }

    pub(super) fn locate(&self, from: FileId, import: &Import) -> Option<FileId> {
        self.located.get(&(from, import.specifier.as_deref()?)).copied()
    }

    /// The innermost module that is, or holds, a scope.
    pub(super) fn module(&self, scope: Scope) -> Scope {
        let symbols = &self.files[scope.file].facts.symbols;
        let mut around = std::iter::successors(scope.symbol, |at| symbols[*at as usize].parent);
        Scope {
            symbol: around.find(|at| symbols[*at as usize].kind == crate::Kind::Namespace),
            ..scope
        }
    }

    /// The module that holds a module.
    pub(super) fn above(&self, module: Scope) -> Option<Scope> {
        Some(self.module(match module.symbol {
            Some(at) => Scope {
                symbol: self.files[module.file].facts.symbols[at as usize].parent,
                ..module
            },
            None => self.place(module.file)?.parent?.0,
        }))
    }

    /// The module that a `mod` item of `module` gives this name.
    pub(super) fn child(&self, module: Scope, name: &str) -> Option<FileId> {
        let mut all = declarations(self.files, module.file).filter(|(_, import)| {
            import.scope == module.symbol
                && import.timing != Some(Timing::Test)
                && matches!(&import.binds, Binds::Name(bound) if bound == name)
        });
        all.find_map(|(_, import)| self.locate(module.file, import))
    }

    /// Gives a place to the files that no target reaches, first to those that no other declares.
    fn adopt_strays(&mut self, packages: &[Package]) {
        let files = self.files;
        let mut strays: Vec<FileId> = files.sources("rust").map(|(id, _)| id).collect();
        strays.retain(|file| !self.places.contains_key(file));
        let declared = strays.iter().flat_map(|&file| {
            declarations(files, file)
                .filter_map(move |(it, _)| find(files, file, Children::Either, it))
        });
        let declared: FxHashSet<FileId> = declared.map(|(file, _)| file).collect();
        let target = |file: FileId, package: Option<usize>| {
            let inside = &files[file].path[package.map_or(0, |it| packages[it].folder.len())..];
            if paths::is_under(inside, &["tests", "benches"]) {
                Target::Test
            } else {
                Target::Binary
            }
        };
        strays.sort_by_key(|file| (declared.contains(file), target(*file, None)));
        for file in strays {
            if !self.places.contains_key(&file) {
                let package = paths::ancestors(files[file].path)
                    .find_map(|it| cargo::in_folder(packages, it));
                self.grow(
                    Crate { root: file, target: target(file, package), package },
                    Children::Either,
                );
            }
        }
    }

    fn grow(&mut self, owner: Crate, children: Children) {
        let files = self.files;
        let mut pending = vec![(owner.root, None, children, owner.target == Target::Test)];
        while let Some((file, parent, children, is_for_tests)) = pending.pop() {
            let is_for_tests = is_for_tests || files[file].facts.role != Role::Production;
            let place = self.places.entry(file).or_insert(Place {
                crates: SmallVec::new(),
                parent,
                is_for_tests,
            });
            if place.crates.last() != Some(&owner) {
                place.crates.push(owner);
            } else if is_for_tests || !place.is_for_tests {
                continue;
            }
            place.is_for_tests &= is_for_tests;
            for (specifier, import) in declarations(files, file).rev() {
                let Some((child, below)) = find(files, file, children, specifier) else { continue };
                self.located.entry((file, specifier)).or_insert(child);
                if child != file
                    && import.binds != Binds::Nothing
                    && files[child].family() == Some("rust")
                {
                    let parent = (Scope { file, symbol: import.scope }, import);
                    pending.push((
                        child,
                        Some(parent),
                        below,
                        is_for_tests || import.timing == Some(Timing::Test),
                    ));
                }
            }
        }
    }
}

fn declarations<'a>(
    files: &'a Files,
    file: FileId,
) -> impl DoubleEndedIterator<Item = (&'a str, &'a Import)> {
    files[file].facts.imports.iter().filter_map(|it| Some((it.specifier.as_deref()?, it)))
}

/// A specifier that starts with `./` is relative to the file, and any other to its module. One with
/// an extension comes from `#[path]` or `include!`.
fn find(
    files: &Files,
    from: FileId,
    children: Children,
    specifier: &str,
) -> Option<(FileId, Children)> {
    let path = files[from].path;
    let in_folder = |folder: &str| {
        let at = |suffix: &str| files.find(&(paths::join(folder, specifier)? + suffix));
        if paths::name(specifier).contains('.') {
            return Some((at("")?, Children::Beside));
        }
        at(".rs")
            .map(|it| (it, Children::Below))
            .or_else(|| Some((at("/mod.rs")?, Children::Beside)))
    };
    let (beside, below) = (paths::folder(path), path.strip_suffix(".rs").unwrap_or(path));
    match children {
        _ if specifier.starts_with("./") => in_folder(beside),
        Children::Beside => in_folder(beside),
        Children::Below => in_folder(below),
        Children::Either => in_folder(below).or_else(|| in_folder(beside)),
    }
}
