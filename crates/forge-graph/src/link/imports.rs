//! Where each import leads.

use rayon::prelude::*;

use super::names::Query;
use super::{Entities, Family, Linker, include, symbols_of};
use crate::Timing;
use crate::facts::{Binds, Import, Usage};
use crate::language::{Entity, FileId, Scope};

/// Each round follows at least one more re-export.
const ROUNDS: usize = 64;

#[derive(Clone, Default, PartialEq)]
pub(super) struct Target {
    /// The last module that the import names. `None` if it is missing, or if the import names none.
    pub module: Option<Entity>,
    /// What the whole path stands for.
    pub entities: Entities,
    /// Where the specifier alone leads.
    located: Option<Entity>,
}

impl<'a> Linker<'a> {
    pub(super) fn resolve_imports(&mut self) {
        let locate = |file: FileId, import: &Import| {
            let family = self.family(file).filter(|_| import.specifier.is_some());
            Target {
                located: family.and_then(|it| it.modules.locate(file, import)),
                ..Target::default()
            }
        };
        let all = (0..self.files.len() as u32).into_par_iter().map(FileId);
        self.targets =
            all.map(|file| self.imports(file).map(|(_, it)| locate(file, it)).collect()).collect();
        self.bind_package_names();

        let all = self
            .files
            .iter()
            .flat_map(|(file, _)| self.imports(file).map(move |(index, _)| (file, index)));
        let all: Vec<(FileId, u32)> = all.collect();
        let mut pending = all.clone();
        for _ in 0..ROUNDS {
            let found: Vec<Target> =
                pending.par_iter().map(|(file, index)| self.resolve(*file, *index)).collect();
            let (before, mut found) = (pending.len(), found.into_iter());
            pending.retain(|(file, index)| {
                let target = &mut self.targets[file.0 as usize][*index as usize];
                *target = found.next().unwrap_or_default();
                target.entities.is_empty()
            });
            if pending.len() == before {
                break;
            }
        }
        self.settle(&all);
        self.promote();
    }

    /// An import may have been followed before all that binds its names was.
    fn settle(&mut self, all: &[(FileId, u32)]) {
        for _ in 0..ROUNDS {
            let found =
                all.par_iter().map(|&(file, index)| (file, index, self.resolve(file, index)));
            let changed: Vec<_> =
                found.filter(|(file, index, new)| new != self.target(*file, *index)).collect();
            if changed.is_empty() {
                break;
            }
            for (file, index, target) in changed {
                self.targets[file.0 as usize][index as usize] = target;
            }
        }
    }

    pub(super) fn imports(
        &self,
        file: FileId,
    ) -> impl Iterator<Item = (u32, &'a Import)> + use<'a> {
        (0..).zip(&self.files[file].facts.imports)
    }

    pub(super) fn target(&self, file: FileId, import: u32) -> &Target {
        &self.targets[file.0 as usize][import as usize]
    }

    /// When an import takes effect, if it makes an edge.
    pub(super) fn timing(&self, file: FileId, import: &Import) -> Option<Timing> {
        let is_for_tests = self.is_test_only(Scope { file, symbol: import.scope })
            && !self.is_test_only(Scope::top(file));
        import.timing.map(|timing| if is_for_tests { Timing::Test } else { timing })
    }

    /// The imports that lead out of the repository, with the family of their language.
    pub(crate) fn external_imports(
        &self,
    ) -> impl Iterator<Item = (FileId, &'static str, &'a Import)> {
        self.files.iter().flat_map(move |(id, file)| {
            let external = self.imports(id).filter(move |(index, import)| {
                import.timing.is_some() && self.target(id, *index).module == Some(Entity::External)
            });
            external.filter_map(move |(_, import)| Some((id, file.family()?, import)))
        })
    }

    /// The file, and perhaps the symbol, that another repository's import finds in this one.
    pub(crate) fn offer(&self, family: &str, import: &Import) -> Option<(FileId, Option<u32>)> {
        let family = self.families.iter().find(|it| it.rules.family == family)?;
        let mut names = import.path.names();
        let start = family.modules.offer(import.specifier.as_deref().or_else(|| names.next())?)?;
        let inside = |module| match module {
            Entity::File(file) => Some(file),
            Entity::Package(package) => {
                let mut files = family.modules.packages().get(package as usize)?.iter().copied();
                files.find(|file| !self.is_test_only(Scope::top(*file)))
            }
            Entity::Symbol(id) => Some(id.file),
            Entity::External => None,
        };
        let (module, _) = self.descend(family, start, names.clone());
        let query = Query::new("", Scope::top(inside(module)?));
        let target = self.walk(family, start, names, query);
        let found = match symbols_of(&target.entities).next() {
            Some(id) => id.inside(),
            None => Scope::top(inside(target.module?)?),
        };
        (!self.is_test_only(found)).then_some((found.file, found.symbol))
    }

    fn bind_package_names(&mut self) {
        for (file, _) in self.files.iter() {
            for (index, import) in self.imports(file) {
                let Binds::PackageName(fallback) = &import.binds else { continue };
                let declared = match (self.target(file, index).located, self.family(file)) {
                    (Some(Entity::Package(package)), Some(family)) => {
                        let first = family
                            .modules
                            .packages()
                            .get(package as usize)
                            .and_then(|all| all.first());
                        first.map(|first| &self.files[*first].facts.package)
                    }
                    _ => None,
                };
                self.tables[file.0 as usize].bind(
                    import.scope,
                    declared.unwrap_or(fallback),
                    index,
                );
            }
        }
    }

    fn resolve(&self, file: FileId, index: u32) -> Target {
        let (import, located) =
            (&self.files[file].facts.imports[index as usize], self.target(file, index).located);
        let query =
            Query { import: Some(index), ..Query::new("", Scope { file, symbol: import.scope }) };
        let target = match (self.family(file), &import.specifier, located) {
            (Some(family), Some(_), Some(start)) => {
                let walk = |start| self.walk(family, start, import.path.names(), query);
                let mut target = walk(start);
                if let Entity::File(start) = start {
                    for other in family.modules.alternatives(file, import, start) {
                        include(&mut target.entities, walk(Entity::File(other)).entities);
                    }
                }
                target
            }
            (Some(family), None, _) => self.walk_from_scope(family, import, query),
            _ => Target::default(),
        };
        Target { located, ..target }
    }

    /// A path below a located module.
    fn walk<'n>(
        &self,
        family: &Family,
        start: Entity,
        names: impl Iterator<Item = &'n str> + Clone,
        query: Query,
    ) -> Target {
        let mut entities = Entities::from_slice(&[start]);
        let mut first_symbol = None;
        for name in names.clone() {
            entities = self.members(family, &entities, Query { name, ..query });
            first_symbol = first_symbol.or(symbols_of(&entities).next());
        }
        let module = match self.descend(family, start, names) {
            // A package has no file of its own, and its name may go on outside the repository.
            (Entity::Package(_), false) => {
                first_symbol.map_or(Entity::External, |id| Entity::File(id.file))
            }
            (module, _) => module,
        };
        if module == Entity::External {
            entities = Entities::from_slice(&[module]);
        }
        Target { module: Some(module), entities, located: None }
    }

    /// The deepest submodule along a path, and whether that is the whole path.
    fn descend<'n>(
        &self,
        family: &Family,
        mut module: Entity,
        mut names: impl Iterator<Item = &'n str>,
    ) -> (Entity, bool) {
        let is_whole = names.all(|name| {
            family.modules.submodule(module, name).map(|below| module = below).is_some()
        });
        (module, is_whole)
    }

    fn walk_from_scope(&self, family: &Family, import: &Import, query: Query) -> Target {
        let mut target = Target::default();
        let length = import.path.names().count();
        for (step, name) in import.path.names().enumerate() {
            let usage = if step + 1 < length { Usage::Named } else { Usage::Any };
            let query = Query { name, usage, ..query };
            target.entities = if step == 0 {
                self.in_scope(query)
            } else {
                self.members(family, &target.entities, query)
            };
            let module = target.entities.iter().find_map(|entity| match *entity {
                Entity::Symbol(id) => (self.symbol(id).kind == crate::Kind::Namespace)
                    .then_some(Entity::File(id.file)),
                // What a module of the repository passes on from outside is still imported from it.
                Entity::External if target.module.is_some() => None,
                // After an import of `std::io`, `io::Read` names no further external module.
                Entity::External => {
                    family.modules.ambient(query.user, name).filter(|it| step == 0 && it == entity)
                }
                module => Some(module),
            });
            target.module = module.or(target.module);
        }
        target
    }

    fn members(&self, family: &Family, owners: &[Entity], query: Query) -> Entities {
        let mut found = Entities::new();
        owners
            .iter()
            .for_each(|owner| include(&mut found, self.member_or_of_value(family, *owner, query)));
        found
    }

    /// A file that production code imports by name is production code.
    fn promote(&mut self) {
        let mut pending: Vec<FileId> = self.files.iter().map(|(file, _)| file).collect();
        pending.retain(|file| !self.is_test_only(Scope::top(*file)));
        while let Some(file) = pending.pop() {
            for (index, import) in self.imports(file) {
                if let Some(Entity::File(to)) = self.target(file, index).module
                    && import.specifier.is_some()
                    && self
                        .timing(file, import)
                        .is_some_and(|timing| !matches!(timing, Timing::Test | Timing::Declaration))
                    && self.is_test_only(Scope::top(to))
                {
                    self.standings[to.0 as usize].is_promoted = true;
                    pending.push(to);
                }
            }
        }
    }
}
