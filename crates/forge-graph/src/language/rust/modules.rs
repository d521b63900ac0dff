//! What the start of a path means: `crate`, `self`, `super` or the name of another crate.

use super::cargo::{self, Dependency, Package, Section, Target};
use super::imports::GLOBAL;
use super::macro_scope::MacroScope;
use super::standard;
use super::tree::{Crate, Tree};
use crate::facts::Usage;
use crate::facts::{Binds, Import, Role, Visibility};
use crate::language::{Entity, FileId, Files, Modules, Passage, Scope, SymbolId};
use crate::{Kind, Timing};

pub(super) struct Layout<'a> {
    files: &'a Files<'a>,
    packages: Vec<Package<'a>>,
    /// By package, those that it depends on however indirectly, and itself. Each list is in order.
    reach: Vec<Vec<usize>>,
    tree: Tree<'a>,
    macros: MacroScope<'a>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let packages = cargo::packages(files);
        let tree = Tree::new(files, &packages);
        let reach = (0..packages.len()).map(|start| reach(&packages, start)).collect();
        Self { macros: MacroScope::new(files, &tree), files, packages, reach, tree }
    }

    /// A crate that the code in `scope` can name.
    fn extern_crate(&self, scope: Scope, owner: Crate, name: &str) -> Option<Entity> {
        let package = owner.package.map(|index| &self.packages[index]);
        // A registry's library may spell its name otherwise, as `md-5` does.
        let letters = |name| str::bytes(name).filter(|letter| *letter != b'_');
        let dependencies = package.iter().flat_map(|package| &package.dependencies);
        let named = dependencies.filter(|it| {
            it.name == name || it.package.is_none() && letters(&it.name).eq(letters(name))
        });
        let own = package.filter(|it| {
            it.name == name && !matches!(owner.target, Target::Library | Target::BuildScript)
        });
        let usable = || named.clone().find(|it| self.is_usable(scope, owner, it));
        let library =
            own.and_then(Package::library).or_else(|| self.packages[usable()?.package?].library());
        let is_external =
            || standard::CRATES.contains(&name) || named.clone().any(|it| it.package.is_none());
        library.map(Entity::File).or_else(|| is_external().then_some(Entity::External))
    }

    fn is_usable(&self, scope: Scope, owner: Crate, dependency: &Dependency) -> bool {
        let facts = self.files[scope.file].facts;
        let is_for_tests = || {
            self.tree.place(scope.file).is_some_and(|place| place.is_for_tests)
                || scope
                    .symbol
                    .is_some_and(|at| facts.symbols[at as usize].role != Role::Production)
                || facts.imports.iter().any(|it| {
                    (it.scope, it.timing) == (scope.symbol, Some(Timing::Test))
                        && first_name(it) == dependency.name
                })
        };
        match (dependency.section, owner.target) {
            (section, Target::BuildScript) => section == Section::Build,
            (Section::Build, _) => false,
            (Section::Normal, _) | (Section::Development, Target::Example) => true,
            (Section::Development, _) => is_for_tests(),
        }
    }

    /// The `extern crate` items of a crate's root hold in all its modules.
    fn declared_crate(&self, scope: Scope, owner: Crate, name: &str) -> Option<Entity> {
        let imports = self.files[owner.root].facts.imports.iter();
        let mut named = imports
            .filter(|it| it.scope.is_none() && binds(it, name) && it.path.names().count() == 1);
        named.find_map(|import| match import.path.names().next()? {
            "crate" => Some(Entity::File(owner.root)),
            first => self
                .extern_crate(scope, owner, first.strip_prefix(GLOBAL)?)
                .or(Some(Entity::External)),
        })
    }

    /// In the edition of 2015, the path of a `use` and one with `::` in front start at the root.
    fn at_root(&self, scope: Scope, owner: Crate, name: &str, is_global: bool) -> Option<Entity> {
        let mut imports = self.files[scope.file].facts.imports.iter();
        if !self.packages[owner.package?].is_2015
            || !is_global
                && !imports.any(|it| {
                    it.scope == scope.symbol && it.binds != Binds::Nothing && first_name(it) == name
                })
        {
            return None;
        }
        let mut symbols = (0..).zip(&self.files[owner.root].facts.symbols);
        self.tree.child(Scope::top(owner.root), name).map(Entity::File).or_else(|| {
            let (index, _) = symbols.find(|(_, it)| {
                it.parent.is_none() && it.name == name && it.kind != Kind::Extension
            })?;
            Some(Entity::Symbol(SymbolId { file: owner.root, index }))
        })
    }

    /// With no manifest to list the crates, a path's start that nothing declares is taken for one.
    fn unlisted_crate(&self, scope: Scope, owner: Crate, name: &str) -> Option<Entity> {
        let mut imports = self.files[scope.file].facts.imports.iter();
        let is_crate = owner.package.is_none()
            && name.starts_with(char::is_lowercase)
            && !imports.any(|it| binds(it, name) && first_name(it) != name);
        is_crate.then_some(Entity::External)
    }

    fn is_inside(&self, file: FileId, ancestor: FileId) -> bool {
        let parent = |file: &FileId| Some(self.tree.place(*file)?.parent?.0.file);
        std::iter::successors(Some(file), parent).any(|it| it == ancestor)
    }
}

impl Modules for Layout<'_> {
    fn locate(&self, from: FileId, import: &Import) -> Option<Entity> {
        self.tree.locate(from, import).map(Entity::File)
    }

    fn external_name(&self, import: &Import) -> String {
        first_name(import).to_owned()
    }

    fn offer(&self, name: &str) -> Option<Entity> {
        let named = self.packages.iter().filter(|it| it.name == name.trim_start_matches(GLOBAL));
        named.min_by_key(|it| it.folder.len())?.library().map(Entity::File)
    }

    fn submodule(&self, module: Entity, name: &str) -> Option<Entity> {
        let module = match module {
            Entity::File(file) => Scope::top(file),
            Entity::Symbol(id) if self.tree.module(id.inside()) == id.inside() => id.inside(),
            _ => return None,
        };
        if name == "super" {
            return self.tree.above(module).map(entity);
        }
        let exported = self.macros.exported(module, name).first();
        exported
            .map(|id| Entity::Symbol(*id))
            .or_else(|| self.tree.child(module, name).map(Entity::File))
    }

    fn ambient(&self, scope: Scope, name: &str) -> Option<Entity> {
        let owner = self.tree.crate_of(scope.file)?;
        match name {
            "crate" => Some(Entity::File(owner.root)),
            "self" => Some(entity(self.tree.module(scope))),
            "super" => self.tree.above(self.tree.module(scope)).map(entity),
            _ => {
                let (is_global, name) = (name.starts_with(GLOBAL), name.trim_start_matches(GLOBAL));
                self.extern_crate(scope, owner, name)
                    .or_else(|| self.declared_crate(scope, owner, name))
                    .or_else(|| self.at_root(scope, owner, name, is_global))
                    .or_else(|| self.unlisted_crate(scope, owner, name))
            }
        }
    }

    fn ambient_macros(&self, scope: Scope, name: &str) -> Vec<SymbolId> {
        self.macros.find(&self.tree, scope, name, |start| match self.ambient(scope, start)? {
            Entity::File(root) => Some(root),
            _ => None,
        })
    }

    fn suits(&self, entity: Entity, usage: Usage) -> bool {
        let kind = match entity {
            _ if usage == Usage::Any => return true,
            Entity::External => return true,
            Entity::File(_) | Entity::Package(_) => Kind::Namespace,
            Entity::Symbol(id) => self.files[id.file].facts.symbols[id.index as usize].kind,
        };
        match kind {
            Kind::Macro => usage == Usage::Expanded,
            Kind::Function | Kind::Method => usage.is_call(),
            Kind::Namespace | Kind::Field => usage == Usage::Named,
            _ => usage != Usage::Expanded,
        }
    }

    fn passage(&self, holder: Option<&str>, member: &str) -> Passage {
        standard::passage(holder, member)
    }

    fn may_use(&self, user: FileId, declarer: FileId, visibility: Visibility) -> bool {
        let (Some(from), Some(to)) = (self.tree.place(user), self.tree.place(declarer)) else {
            return false;
        };
        let shares_crate = || from.crates.iter().any(|it| to.crates.contains(it));
        let is_linked = || {
            let (Some(from), Some(to)) = (from.crates.first(), to.crates.first()) else {
                return false;
            };
            let packages = from.package.zip(to.package);
            to.target == Target::Library
                && packages.is_some_and(|(from, to)| self.reach[from].binary_search(&to).is_ok())
        };
        match visibility {
            Visibility::File => self.is_inside(user, declarer),
            Visibility::Package => shares_crate(),
            Visibility::Public => shares_crate() || is_linked(),
        }
    }

    fn role(&self, file: FileId) -> Option<Role> {
        self.tree.place(file)?.is_for_tests.then_some(Role::Support)
    }
}

fn reach(packages: &[Package], start: usize) -> Vec<usize> {
    let (mut found, mut pending) = (std::collections::BTreeSet::from([start]), vec![start]);
    while let Some(package) = pending.pop() {
        let dependencies = packages[package].dependencies.iter();
        let passed_on = dependencies.filter(|it| package == start || it.section == Section::Normal);
        pending.extend(passed_on.filter_map(|it| it.package).filter(|it| found.insert(*it)));
    }
    found.into_iter().collect()
}

fn entity(module: Scope) -> Entity {
    module.id().map_or(Entity::File(module.file), Entity::Symbol)
}

fn first_name(import: &Import) -> &str {
    import.path.names().next().unwrap_or_default().trim_start_matches(GLOBAL)
}

fn binds(import: &Import, name: &str) -> bool {
    matches!(&import.binds, Binds::Name(bound) if bound == name)
}
