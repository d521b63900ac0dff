//! Which file a Python import names: relative imports, source roots and submodules.

use rustc_hash::{FxHashMap, FxHashSet};

use super::RULES;
use super::manifest::{Manifest, is_manifest};
use crate::facts::{Binds, Import, Role, Visibility};
use crate::language::{Entity, FileId, Files, Modules, Scope, SymbolId, paths};

/// The top-level modules of the standard library, in any supported version.
const STANDARD: &str = include_str!("standard.txt");

pub(super) struct Layout<'a> {
    files: &'a Files<'a>,
    /// By path, with no extension. A package is its folder.
    modules: FxHashMap<&'a str, Entity>,
    /// The folder of each namespace package.
    namespaces: Vec<&'a str>,
    /// The source roots of each folder that holds a project.
    projects: FxHashMap<&'a str, Vec<String>>,
    /// Those of all projects that are not a test's, in order.
    shared_roots: Vec<String>,
    standard: FxHashSet<&'static str>,
    /// What the manifests say comes from outside.
    dependencies: FxHashSet<String>,
}

impl<'a> Layout<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let mut layout = Self {
            files,
            modules: FxHashMap::default(),
            namespaces: Vec::new(),
            projects: FxHashMap::default(),
            shared_roots: Vec::new(),
            standard: STANDARD.split_whitespace().collect(),
            dependencies: FxHashSet::default(),
        };
        layout.find_modules();
        layout.find_projects();
        layout
    }

    /// A package wins over a module of its name, a module over its stub, and all over a bare folder.
    fn find_modules(&mut self) {
        let mut sources: Vec<_> =
            self.files.sources(RULES.family).map(|(id, file)| (id, file.path)).collect();
        sources.sort_by_key(|(_, path)| (!is_package(path), path.ends_with('i')));
        for (id, path) in &sources {
            let stem = path.rsplit_once('.').map_or(*path, |(stem, _)| stem);
            let key = if is_package(path) { paths::folder(path) } else { stem };
            self.modules.entry(key).or_insert(Entity::File(*id));
        }
        for folder in sources.iter().flat_map(|(_, path)| paths::ancestors(path)) {
            self.modules.entry(folder).or_insert_with(|| {
                self.namespaces.push(folder);
                Entity::Package(self.namespaces.len() as u32 - 1)
            });
        }
    }

    fn find_projects(&mut self) {
        let markers = self.files.iter().map(|(_, file)| file.path).filter(|path| {
            matches!(paths::name(path), "setup.py" | "manage.py")
                || is_manifest(path) && paths::name(paths::folder(path)) != "requirements"
        });
        let mut folders: Vec<&str> =
            markers.map(paths::folder).filter(|it| !self.is_regular(it)).chain([""]).collect();
        folders.sort_unstable();
        folders.dedup();
        let mut own = Vec::new();
        for (path, text) in self.files.manifests().filter(|(path, _)| is_manifest(path)) {
            let (manifest, folder) =
                (Manifest::parse(path, text).unwrap_or_default(), paths::folder(path));
            self.projects
                .entry(folder)
                .or_default()
                .extend(manifest.roots.iter().filter_map(|root| paths::join(folder, root)));
            self.dependencies.extend(manifest.dependencies);
            own.extend(manifest.name);
        }
        self.dependencies.retain(|name| !own.contains(name));
        for folder in folders {
            let source = paths::join(folder, "src").filter(|it| self.modules.contains_key(&**it));
            let roots = self.projects.entry(folder).or_default();
            roots.extend([folder.to_owned()].into_iter().chain(source));
            let is_tests = |root: &&String| {
                root.split('/')
                    .any(|part| matches!(part, "test" | "tests" | "fixtures" | "testdata"))
            };
            self.shared_roots.extend(roots.iter().filter(|root| !is_tests(root)).cloned());
        }
        self.shared_roots.sort_unstable();
        self.shared_roots.dedup();
    }

    /// Whether a folder has an `__init__.py`.
    fn is_regular(&self, folder: &str) -> bool {
        matches!(self.modules.get(folder), Some(Entity::File(id)) if is_package(self.files[*id].path))
    }

    fn below(&self, folder: &str, dotted: &str) -> Option<Entity> {
        self.modules.get(&*paths::join(folder, &dotted.replace('.', "/"))?).copied()
    }

    fn absolute(&self, from: FileId, dotted: &str) -> Option<Entity> {
        let (file, top) = (&self.files[from], dotted.split('.').next()?);
        if self.standard.contains(top) {
            return Some(Entity::External);
        }
        let package =
            paths::ancestors(file.path).filter(|it| !it.is_empty() && self.is_regular(it)).last();
        if let Some(package) = package.filter(|package| paths::name(package) == top) {
            return self.below(paths::folder(package), dotted).or_else(|| self.shared(dotted));
        }
        if self.dependencies.contains(&top.to_lowercase()) {
            return Some(Entity::External);
        }
        // A script finds the modules beside it. A file with a relative import is no script.
        let is_script = !file
            .facts
            .imports
            .iter()
            .any(|it| it.specifier.as_ref().is_some_and(|it| it.starts_with('.')));
        let beside = package.map(paths::folder).or(is_script.then(|| paths::folder(file.path)));
        let projects =
            paths::ancestors(file.path).filter_map(|folder| self.projects.get(folder)).flatten();
        // Test runners put the folder of the tests on the path.
        let is_test = file.facts.role != Role::Production;
        let of_runner = paths::ancestors(file.path).filter(|it| is_test && !self.is_regular(it));
        let mut is_missing = false;
        for root in projects.map(String::as_str).chain(beside).chain(of_runner) {
            match (self.below(root, top), self.below(root, dotted)) {
                (_, Some(Entity::File(id))) if id == from => {}
                (Some(Entity::File(id)), _) if !is_test && self.is_tests_own(root, id) => {}
                (_, Some(found)) => return Some(found),
                (Some(Entity::File(id)), None) => {
                    is_missing |= id != from && is_package(self.files[id].path)
                }
                _ => {}
            }
        }
        self.shared(dotted).or((!is_missing).then_some(Entity::External))
    }

    /// Whether a module can be found only because a test runner's path holds its root.
    fn is_tests_own(&self, root: &str, module: FileId) -> bool {
        self.files[module].facts.role != Role::Production
            && !self.shared_roots.iter().any(|it| it == root)
    }

    /// A package of another project of the repository, if just one has it.
    fn shared(&self, dotted: &str) -> Option<Entity> {
        let top = dotted.split('.').next()?;
        let mut found = self.shared_roots.iter().filter_map(|root| {
            let found = self.below(root, dotted)?;
            let is_in_package = dotted != top
                || matches!(found, Entity::File(id) if is_package(self.files[id].path));
            (is_in_package && !matches!(top, "test" | "tests")).then_some(found)
        });
        found.next().filter(|_| found.next().is_none())
    }

    fn folder_of(&self, module: Entity) -> Option<&'a str> {
        match module {
            Entity::File(id) => {
                Some(self.files[id].path).filter(|path| is_package(path)).map(paths::folder)
            }
            Entity::Package(index) => self.namespaces.get(index as usize).copied(),
            Entity::Symbol(_) | Entity::External => None,
        }
    }
}

impl Modules for Layout<'_> {
    fn locate(&self, from: FileId, import: &Import) -> Option<Entity> {
        let specifier = import.specifier.as_deref()?;
        let dotted = specifier.trim_start_matches('.');
        match specifier.len() - dotted.len() {
            // A bare folder of this name is no reason to doubt that the module is someone else's.
            0 => self.absolute(from, dotted).map(|found| match found {
                Entity::Package(_)
                    if import.timing.is_some()
                        && import.path.names().next().is_none()
                        && !dotted.contains('.') =>
                {
                    Entity::External
                }
                found => found,
            }),
            dots => {
                let found =
                    self.below(paths::ancestors(self.files[from].path).nth(dots - 1)?, dotted)?;
                let is_missing = |name| {
                    matches!(found, Entity::Package(_)) && self.submodule(found, name).is_none()
                };
                (!import.path.names().next().is_some_and(is_missing)).then_some(found)
            }
        }
    }

    fn external_name(&self, import: &Import) -> String {
        import
            .specifier
            .as_deref()
            .and_then(|it| it.split('.').find(|part| !part.is_empty()))
            .unwrap_or(".")
            .to_owned()
    }

    fn offer(&self, name: &str) -> Option<Entity> {
        let top = name.split('.').next().filter(|top| !self.standard.contains(top))?;
        let is_own = |root: &&String| {
            self.files.find(&paths::join(root, &format!("{top}.py")).unwrap_or_default()).is_some()
        };
        let lone =
            || self.projects.get("")?.iter().find(is_own).and_then(|root| self.below(root, name));
        self.shared(name).or_else(lone).filter(|_| !self.dependencies.contains(&top.to_lowercase()))
    }

    fn submodule(&self, module: Entity, name: &str) -> Option<Entity> {
        self.below(self.folder_of(module)?, name)
    }

    /// The reader gives a test's parameters this way, and pytest fills them from `conftest.py`.
    fn ambient(&self, scope: Scope, name: &str) -> Option<Entity> {
        let file =
            Some(&self.files[scope.file]).filter(|file| file.facts.role != Role::Production)?;
        paths::ancestors(file.path).find_map(|folder| {
            let file = self.files.find(&paths::join(folder, "conftest.py")?)?;
            // A fixture may give itself another name.
            let aliases = self.files[file].facts.imports.iter().filter(|it| it.specifier.is_none());
            let mut aliases =
                aliases.filter(|it| matches!(&it.binds, Binds::Name(alias) if alias == name));
            let name = aliases.find_map(|it| it.path.names().next()).unwrap_or(name);
            let index =
                self.files[file].facts.symbols.iter().position(|it| {
                    it.parent.is_none() && it.kind.is_function() && it.name == name
                })?;
            Some(Entity::Symbol(SymbolId { file, index: index as u32 }))
        })
    }

    /// The nearest package around it and, for a test, the nearest `conftest.py`.
    fn loaded_before(&self, id: FileId) -> Vec<FileId> {
        let file = &self.files[id];
        let nearest = |name| {
            let mut all = paths::ancestors(file.path)
                .filter_map(|folder| self.files.find(&paths::join(folder, name)?));
            all.find(|found| *found != id)
        };
        let setup = (file.facts.role != Role::Production).then(|| nearest("conftest.py")).flatten();
        nearest("__init__.py").into_iter().chain(setup).collect()
    }

    /// An underscore keeps a name from nobody.
    fn may_use(&self, _: FileId, _: FileId, _: Visibility) -> bool {
        true
    }
}

fn is_package(path: &str) -> bool {
    matches!(paths::name(path), "__init__.py" | "__init__.pyi")
}
