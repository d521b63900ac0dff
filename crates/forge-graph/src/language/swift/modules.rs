//! Which target an import names, and who sees what a target declares.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::RULES;
use super::targets::{Claim, Manifests};
use crate::Kind;
use crate::facts::{Binds, Import, Role, Seen, Visibility};
use crate::language::{Entity, FileId, Files, Modules, Scope, SymbolId, paths};

pub(super) struct Layout<'a> {
    files: &'a Files<'a>,
    standard: FxHashSet<&'static str>,
    /// The files of each module.
    packages: Vec<Vec<FileId>>,
    modules: Vec<Module<'a>>,
    by_name: FxHashMap<String, Vec<u32>>,
    homes: FxHashMap<FileId, u32>,
    roles: FxHashMap<FileId, Role>,
    /// Each file with the modules that it imports `@testable`.
    testable: FxHashSet<(FileId, u32)>,
    /// The public names of each module that another one exports.
    exported_names: FxHashMap<(u32, &'a str), SymbolId>,
}

#[derive(Default)]
struct Module<'a> {
    /// The folder of its manifest.
    root: &'a str,
    /// The folders of the packages that it can import from, if its manifest tells.
    packages: Option<BTreeSet<String>>,
    /// The modules that it imports, through any number of others, and itself.
    reached: BTreeSet<u32>,
    /// The same for `@_exported` imports, without itself.
    exported: BTreeSet<u32>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let manifests = Manifests::new(files);
        let mut layout = Self {
            files,
            standard: include_str!("standard.txt").split_whitespace().collect(),
            packages: Vec::new(),
            modules: Vec::new(),
            by_name: FxHashMap::default(),
            homes: FxHashMap::default(),
            roles: FxHashMap::default(),
            testable: FxHashSet::default(),
            exported_names: FxHashMap::default(),
        };
        let mut targets = BTreeMap::<_, (bool, Vec<_>)>::new();
        for (id, file) in files.sources(RULES.family) {
            let (target, claim) = manifests.target(file.path);
            match file.facts.role {
                Role::Production if target.is_test => layout.roles.insert(id, Role::Support),
                Role::Support if !target.is_test && claim == Claim::Package => {
                    layout.roles.insert(id, Role::Production)
                }
                _ => None,
            };
            let (is_packaged, members) = targets.entry(target).or_default();
            *is_packaged |= claim == Claim::Package;
            members.push(id);
        }
        for (index, (target, (is_packaged, members))) in (0..).zip(targets) {
            for name in manifests.names(&target) {
                layout.by_name.entry(name).or_default().push(index);
            }
            let packages = is_packaged.then(|| dependencies(&manifests, target.root)).flatten();
            layout.modules.push(Module { root: target.root, packages, ..Module::default() });
            layout.homes.extend(members.iter().map(|file| (*file, index)));
            layout.packages.push(members);
        }
        layout.follow_imports();
        layout
    }

    fn follow_imports(&mut self) {
        let mut imported = vec![BTreeSet::new(); self.modules.len()];
        let mut exported = imported.clone();
        for (home, members) in self.packages.iter().enumerate() {
            for &file in members {
                for import in &self.files[file].facts.imports {
                    let Some(module) = self.imported(file, import) else { continue };
                    imported[home].insert(module);
                    if import.timing.is_none() {
                        self.testable.insert((file, module));
                    } else if import.seen == Seen::Both {
                        exported[home].insert(module);
                    }
                }
            }
        }
        for (index, module) in (0..).zip(&mut self.modules) {
            module.reached = closure(index, &imported);
            module.exported = closure(index, &exported);
            module.exported.remove(&index);
        }
        for &module in exported.iter().flatten().collect::<BTreeSet<_>>() {
            for &file in &self.packages[module as usize] {
                for (index, symbol) in (0..).zip(&self.files[file].facts.symbols) {
                    let is_named = symbol.parent.is_none() && symbol.kind != Kind::Extension;
                    if is_named && symbol.visibility == Visibility::Public {
                        let key = (module, symbol.name.as_str());
                        self.exported_names.entry(key).or_insert(SymbolId { file, index });
                    }
                }
            }
        }
    }

    fn imported(&self, from: FileId, import: &Import) -> Option<u32> {
        self.named(from, import.specifier.as_deref()?)
    }

    /// Of the modules of one name, the nearest that a file's own can depend on.
    fn named(&self, from: FileId, name: &str) -> Option<u32> {
        let all = self.by_name.get(name).filter(|_| !self.standard.contains(name))?;
        let user = &self.modules[self.home(from)? as usize];
        let root = |module: &u32| self.modules[*module as usize].root;
        let usable =
            all.iter().filter(|it| user.packages.as_ref().is_none_or(|all| all.contains(root(it))));
        usable.copied().max_by_key(|module| {
            let first =
                self.packages[*module as usize].first().map_or("", |it| self.files[*it].path);
            let shared = paths::shared_depth(self.files[from].path, first);
            (root(module) == user.root, shared, Reverse(root(module).len()))
        })
    }

    /// A name that a module passes on from another.
    fn passed_on(&self, module: u32, name: &str) -> Option<Entity> {
        let mut sources = self.modules[module as usize].exported.iter();
        sources
            .find_map(|source| self.exported_names.get(&(*source, name)))
            .copied()
            .map(Entity::Symbol)
    }
}

impl Modules for Layout<'_> {
    fn locate(&self, from: FileId, import: &Import) -> Option<Entity> {
        Some(self.imported(from, import).map_or(Entity::External, Entity::Package))
    }

    fn external_name(&self, import: &Import) -> String {
        import.specifier.as_deref().unwrap_or_default().to_owned()
    }

    fn offer(&self, name: &str) -> Option<Entity> {
        let all = self.by_name.get(name).filter(|_| !self.standard.contains(name))?;
        all.iter()
            .copied()
            .min_by_key(|it| self.modules[*it as usize].root.len())
            .map(Entity::Package)
    }

    fn packages(&self) -> &[Vec<FileId>] {
        &self.packages
    }

    fn home(&self, file: FileId) -> Option<u32> {
        self.homes.get(&file).copied()
    }

    /// What an imported module passes on, or else a module's own name, as in `Shop.Cart`.
    fn ambient(&self, scope: Scope, name: &str) -> Option<Entity> {
        let imports =
            self.files[scope.file].facts.imports.iter().filter(|it| it.binds == Binds::All);
        let imported = imports.filter_map(|import| self.imported(scope.file, import));
        let mut visible = self.home(scope.file).into_iter().chain(imported);
        let mut sources = visible.clone().filter(|_| !self.exported_names.is_empty());
        sources.find_map(|module| self.passed_on(module, name)).or_else(|| {
            let named = self.named(scope.file, name)?;
            visible.find(|module| *module == named).map(Entity::Package)
        })
    }

    fn may_use(&self, user: FileId, declarer: FileId, visibility: Visibility) -> bool {
        let Some((from, to)) = self.home(user).zip(self.home(declarer)) else { return false };
        match visibility {
            Visibility::File => false,
            Visibility::Package => from == to || self.testable.contains(&(user, to)),
            Visibility::Public => self.modules[from as usize].reached.contains(&to),
        }
    }

    fn role(&self, file: FileId) -> Option<Role> {
        self.roles.get(&file).copied()
    }
}

/// A package's folder and those that it depends on by path, unless a manifest computes them.
fn dependencies(manifests: &Manifests, root: &str) -> Option<BTreeSet<String>> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![root.to_owned()]);
    while let Some(folder) = pending.pop() {
        let Some(package) = manifests.packages.get(folder.as_str()) else { continue };
        if package.is_computed {
            return None;
        }
        if found.insert(folder.clone()) {
            pending.extend(package.dependencies.iter().filter_map(|it| paths::join(&folder, it)));
        }
    }
    Some(found)
}

fn closure(start: u32, edges: &[BTreeSet<u32>]) -> BTreeSet<u32> {
    let (mut found, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(module) = pending.pop() {
        if found.insert(module) {
            pending.extend(&edges[module as usize]);
        }
    }
    found
}
