//! Which package an import path names, as the `go` command would find it.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::constraint::Constraint;
use super::manifest::Manifest;
use super::{RULES, is_test_file};
use crate::facts::{Import, Visibility};
use crate::language::{Entity, FileId, Files, Modules, paths};

pub(super) struct Layout<'a> {
    files: &'a Files<'a>,
    standard: FxHashSet<&'static str>,
    /// By the folder of their `go.mod`.
    modules: BTreeMap<&'a str, Module<'a>>,
    packages: Vec<Vec<FileId>>,
    homes: FxHashMap<FileId, u32>,
    /// The package that an import of each folder gives.
    importable: FxHashMap<&'a str, u32>,
    constraints: FxHashMap<FileId, Constraint<'a>>,
}

struct Module<'a> {
    path: &'a str,
    /// The modules that its code can import from, itself included, longest path first.
    providers: Vec<Provider<'a>>,
    /// The folder whose `vendor` it is built with: its workspace's, or its own.
    root: &'a str,
}

struct Provider<'a> {
    path: &'a str,
    /// `None` for a module that is downloaded, or lies outside the repository.
    folder: Option<String>,
}

/// The files of a folder make up one package for each name that they declare.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Clause<'a> {
    folder: &'a str,
    name: &'a str,
    is_ignored: bool,
}

impl<'a> Layout<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let (mut clauses, mut constraints) = (BTreeMap::<_, Vec<_>>::new(), FxHashMap::default());
        for (id, file) in files.sources(RULES.family) {
            let constraint = Constraint::of(file.path, file.manifest.unwrap_or_default());
            let is_ignored = paths::name(file.path).starts_with(['_', '.'])
                || constraint.as_ref().is_some_and(Constraint::is_ignored);
            let (folder, name) = (paths::folder(file.path), file.facts.package.as_str());
            clauses.entry(Clause { folder, name, is_ignored }).or_default().push(id);
            constraints.extend(constraint.map(|constraint| (id, constraint)));
        }
        let mut ranked: Vec<_> =
            (0..).zip(&clauses).filter(|(_, (it, _))| !it.is_ignored).collect();
        ranked.sort_by_key(|(_, (clause, members))| {
            let built = members.iter().filter(|id| !is_test_file(files[**id].path)).count();
            let is_external_test = built == 0 && clause.name.ends_with("_test");
            (!is_external_test, !clause.name.is_empty(), clause.name != "main", built)
        });
        // The best of a folder comes last, and stays.
        let importable = ranked.iter().map(|(index, (it, _))| (it.folder, *index)).collect();
        let mut packages: Vec<Vec<FileId>> = clauses.into_values().collect();
        join_unread(files, &importable, &mut packages);
        let homes = (0..).zip(&packages).flat_map(|(at, all)| all.iter().map(move |id| (*id, at)));
        Self {
            files,
            standard: include_str!("standard.txt").split_whitespace().collect(),
            modules: modules(files),
            homes: homes.collect(),
            packages,
            importable,
            constraints,
        }
    }

    /// The module that a folder belongs to. A vendored one is built as part of its user.
    fn module_of(&self, folder: &str) -> Option<(&'a str, &Module<'a>)> {
        let folders = std::iter::once(folder).chain(paths::ancestors(folder));
        let found = folders.filter_map(|folder| self.modules.get_key_value(folder));
        found
            .map(|(folder, module)| (*folder, module))
            .find(|(folder, _)| !self.is_vendored(folder))
    }

    fn is_vendored(&self, folder: &str) -> bool {
        paths::ancestors(folder)
            .any(|it| paths::name(it) == "vendor" && self.modules.contains_key(paths::folder(it)))
    }

    fn package(&self, base: &str, relative: &str) -> Option<Entity> {
        self.importable.get(paths::join(base, relative)?.as_str()).copied().map(Entity::Package)
    }

    /// A package of the module in `base`. A folder of a module nested in that is none of its own.
    fn provided(&self, base: &str, relative: &str) -> Option<Entity> {
        let folder = paths::join(base, relative)?;
        let is_nested = self.module_of(&folder).is_some_and(|(own, _)| own.len() > base.len());
        self.package(&folder, "").filter(|_| !is_nested)
    }

    fn in_module(&self, module: &Module, path: &str) -> Option<Entity> {
        let providers = module.providers.iter();
        let mut providers = providers.filter_map(|it| Some((&it.folder, below(it.path, path)?)));
        let local = providers.clone().find_map(|(base, rest)| self.provided(base.as_ref()?, rest));
        let is_missing = providers.next().is_some_and(|(folder, _)| folder.is_some());
        local
            .or_else(|| self.package(module.root, &format!("vendor/{path}")))
            .or((!is_missing).then_some(Entity::External))
    }

    /// Without a `go.mod`, a package is in a `vendor` folder or below a `GOPATH`'s `src`.
    fn in_gopath(&self, from: &str, path: &str) -> Option<Entity> {
        let vendored = format!("vendor/{path}");
        paths::ancestors(from).find_map(|folder| {
            let in_src = || self.package(folder, path).filter(|_| paths::name(folder) == "src");
            self.package(folder, &vendored).or_else(in_src)
        })
    }
}

impl Modules for Layout<'_> {
    fn locate(&self, from: FileId, import: &Import) -> Option<Entity> {
        let (path, from) = (import.specifier.as_deref()?, self.files[from].path);
        if matches!(path.split('/').next(), Some("." | "..")) {
            return self.package(paths::folder(from), path);
        }
        match self.module_of(paths::folder(from)) {
            // The standard library's own packages have no prefix.
            Some((folder, module)) if module.path == "std" => {
                self.provided(folder, path).or_else(|| self.in_module(module, path))
            }
            _ if self.standard.contains(path) => Some(Entity::External),
            Some((_, module)) => self.in_module(module, path),
            None => self.in_gopath(from, path).or(Some(Entity::External)),
        }
    }

    fn external_name(&self, import: &Import) -> String {
        import.specifier.as_deref().unwrap_or_default().to_owned()
    }

    fn offer(&self, name: &str) -> Option<Entity> {
        let is_private = |path: &str| path.split('/').any(|it| matches!(it, "testdata" | "vendor"));
        let mut modules = self.modules.iter().filter(|(folder, _)| !is_private(folder));
        let found = modules.find_map(|(folder, it)| self.provided(folder, below(it.path, name)?));
        found.filter(|_| !self.standard.contains(name))
    }

    fn packages(&self) -> &[Vec<FileId>] {
        &self.packages
    }

    fn home(&self, file: FileId) -> Option<u32> {
        self.homes.get(&file).copied()
    }

    /// A folder's tests are one program, with all of their package in it.
    fn loaded_before(&self, file: FileId) -> Vec<FileId> {
        let path = self.files[file].path;
        if !is_test_file(path) {
            return Vec::new();
        }
        let packages =
            self.home(file).into_iter().chain(self.importable.get(paths::folder(path)).copied());
        let all = packages.flat_map(|package| &self.packages[package as usize]).copied();
        all.filter(|other| self.may_use(file, *other, Visibility::Public)).collect()
    }

    fn may_use(&self, user: FileId, declarer: FileId, visibility: Visibility) -> bool {
        let (from, to) = (self.files[user].path, self.files[declarer].path);
        let share_a_build = || {
            let both = self.constraints.get(&user).zip(self.constraints.get(&declarer));
            both.is_none_or(|(one, other)| one.meets(other))
        };
        (visibility == Visibility::Public || self.home(user) == self.home(declarer))
            && (!is_test_file(to) || is_test_file(from) && paths::folder(from) == paths::folder(to))
            && share_a_build()
    }
}

/// Puts the files whose package clause could not be read in the package of their folder.
fn join_unread(files: &Files, importable: &FxHashMap<&str, u32>, packages: &mut [Vec<FileId>]) {
    for index in 0..packages.len() {
        let first = packages[index].first().map(|id| &files[*id]);
        let unread = first.filter(|file| file.facts.package.is_empty());
        if let Some(&home) = unread.and_then(|file| importable.get(paths::folder(file.path))) {
            let members = std::mem::take(&mut packages[index]);
            packages[home as usize].extend(members);
        }
    }
}

fn modules<'a>(files: &'a Files<'a>) -> BTreeMap<&'a str, Module<'a>> {
    let read = |name: &str| -> BTreeMap<&'a str, Manifest<'a>> {
        let named = files.manifests().filter(|(path, _)| paths::name(path) == name);
        let parse = |(path, text)| Some((paths::folder(path), Manifest::parse(text).ok()?));
        named.filter_map(parse).collect()
    };
    let (manifests, workspaces) = (read("go.mod"), read("go.work"));
    let module = |(&folder, manifest): (&&'a str, &Manifest<'a>)| {
        let mut folders = std::iter::once(folder).chain(paths::ancestors(folder));
        let workspace = folders.find_map(|folder| workspaces.get_key_value(folder));
        let used = workspace.iter().flat_map(|(root, workspace)| {
            let folders = workspace.uses.iter().filter_map(|it| paths::join(root, it));
            folders.filter_map(|folder| manifests.get_key_value(folder.as_str()))
        });
        let mut members: Vec<_> = used.map(|(folder, manifest)| (*folder, manifest)).collect();
        let workspace = workspace.filter(|_| members.iter().any(|(member, _)| *member == folder));
        if workspace.is_none() {
            members = vec![(folder, manifest)];
        }
        let workspace = workspace.map(|(root, workspace)| (*root, workspace));
        let module = Module {
            path: manifest.module.unwrap_or_default(),
            providers: providers(workspace, &members),
            root: workspace.map_or(folder, |(root, _)| root),
        };
        (folder, module)
    };
    manifests.iter().map(module).collect()
}

/// Of one path, a module being built comes first, then a replacement, and then a requirement.
fn providers<'a>(
    workspace: Option<(&str, &Manifest<'a>)>,
    members: &[(&str, &Manifest<'a>)],
) -> Vec<Provider<'a>> {
    let own = members.iter().filter_map(|(folder, manifest)| {
        Some(Provider { path: manifest.module?, folder: Some((*folder).to_owned()) })
    });
    let replaced = workspace.iter().chain(members).flat_map(|(base, manifest)| {
        manifest.replaces.iter().map(|(path, to)| Provider { path, folder: paths::join(base, to) })
    });
    let required = members.iter().flat_map(|(_, manifest)| &manifest.requires);
    let required = required.map(|path| Provider { path, folder: None });
    let mut all: Vec<_> = own.chain(replaced).chain(required).collect();
    all.sort_by_key(|provider| (Reverse(provider.path.len()), provider.path));
    all.dedup_by_key(|provider| provider.path);
    all
}

/// What follows a module's path in an import path.
fn below<'p>(module: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(module)?;
    if rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
}
