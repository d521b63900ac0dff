//! What a name means: in a scope, in a module or in a type.

use std::cmp::Reverse;

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::{SmallVec, smallvec};

use super::{Entities, Family, Linker, include, symbols_of};
use crate::Kind;
use crate::facts::{Arguments, Binds, Facts, Meaning, Overrides, Seen, Symbol, Usage, Visibility};
use crate::language::{BareMembers, Entity, FileId, Scope, SymbolId, paths};

/// The names that one file declares and imports, by the symbol that holds them.
#[derive(Default)]
pub(super) struct Table<'a> {
    names: FxHashMap<(Option<u32>, &'a str), SmallVec<[Slot; 2]>>,
    wildcards: Vec<u32>,
}

#[derive(Clone, Copy)]
enum Slot {
    Symbol(u32),
    Import(u32),
}

/// One question for a name.
#[derive(Clone, Copy)]
pub(super) struct Query<'n> {
    pub name: &'n str,
    pub user: Scope,
    /// The import of the user's file that is asking, and cannot be its own answer.
    pub import: Option<u32>,
    pub usage: Usage,
    pub meaning: Meaning,
}

impl<'n> Query<'n> {
    pub(super) fn new(name: &'n str, user: Scope) -> Self {
        Self { name, user, import: None, usage: Usage::Any, meaning: Meaning::Any }
    }
}

impl<'a> Table<'a> {
    pub(super) fn new(facts: &'a Facts) -> Self {
        let mut table = Self::default();
        table.names.reserve(facts.symbols.len() + facts.imports.len());
        for (index, symbol) in (0..).zip(&facts.symbols).filter(|(_, symbol)| is_named(symbol)) {
            table.names.entry((symbol.parent, &symbol.name)).or_default().push(Slot::Symbol(index));
        }
        for (index, import) in (0..).zip(&facts.imports) {
            match &import.binds {
                Binds::Name(name) => table.bind(import.scope, name, index),
                Binds::All => table.wildcards.push(index),
                Binds::PackageName(_) | Binds::Nothing => {}
            }
        }
        table
    }

    pub(super) fn bind(&mut self, scope: Option<u32>, name: &'a str, import: u32) {
        self.names.entry((scope, name)).or_default().push(Slot::Import(import));
    }
}

/// Whether its name leads to it.
pub(super) fn is_named(symbol: &Symbol) -> bool {
    symbol.kind != Kind::Extension && symbol.name != "_"
}

fn ambient(family: &Family, query: Query) -> Entities {
    let mut found = Entities::new();
    if query.usage != Usage::Expanded {
        found.extend(family.modules.ambient(query.user, query.name));
    }
    if found.is_empty() && matches!(query.usage, Usage::Expanded | Usage::Any) {
        let macros = family.modules.ambient_macros(query.user, query.name);
        include(&mut found, macros.into_iter().map(Entity::Symbol));
    }
    found
}

impl Linker<'_> {
    /// A bare name, from the innermost scope outwards.
    pub(super) fn in_scope(&self, query: Query) -> Entities {
        let Some(family) = self.family(query.user.file) else { return Entities::new() };
        let (mut scope, mut is_in_function) = (query.user, false);
        while let Some(id) = scope.id() {
            let symbol = self.symbol(id);
            let found = match family.rules.bare_members {
                _ if !symbol.kind.has_members() => self
                    .declared(scope, query, Seen::Inside)
                    .or_else(|| self.by_wildcard(scope, query)),
                BareMembers::Everywhere => Some(self.of_type(self.hierarchy.extended(id), query))
                    .filter(|it| !it.is_empty()),
                BareMembers::InBody if !is_in_function => self.declared(scope, query, Seen::Inside),
                BareMembers::InBody | BareMembers::Nowhere => None,
            };
            let of_receiver = || {
                symbol.receiver.as_ref()?;
                Some(self.of_type(self.hierarchy.receiver(id)?, query)).filter(|it| !it.is_empty())
            };
            if let Some(found) = found.or_else(of_receiver) {
                return found;
            }
            if symbol.kind == Kind::Namespace && family.rules.closed_namespaces {
                return ambient(family, query);
            }
            is_in_function |= symbol.kind.is_function();
            scope = self.around(id);
        }
        self.declared(scope, query, Seen::Inside)
            .or_else(|| self.of_package(family, family.modules.home(scope.file)?, query))
            .or_else(|| self.by_wildcard(scope, query))
            .unwrap_or_else(|| ambient(family, query))
    }

    /// A name after a dot, where `owner` is a module, a type or a symbol that holds others.
    pub(super) fn member(&self, family: &Family, owner: Entity, query: Query) -> Entities {
        let found = self.offered(family, owner, query, &mut FxHashSet::default());
        let found = found.filter(|found| !found.is_empty());
        found.unwrap_or_else(|| {
            let below = family.modules.submodule(owner, query.name);
            below.into_iter().filter(|it| self.suits(family, *it, query.usage)).collect()
        })
    }

    /// The members that a type itself has, with those of its extensions.
    pub(super) fn own_members(&self, owner: SymbolId, query: Query) -> Entities {
        let Some(family) = self.family(owner.file) else { return Entities::new() };
        let found = self.members_named(family, owner, query);
        if !found.is_empty() {
            return found;
        }
        let Some(name) = &family.modules.accessor(query.user.file, owner.file, query.name) else {
            return found;
        };
        let usage = match query.usage {
            Usage::Named => Usage::Called(Arguments::Counted(0)),
            Usage::Called(Arguments::Counted(_)) => Usage::Named,
            _ => Usage::Any,
        };
        self.members_named(family, owner, Query { name, usage, ..query })
    }

    fn members_named(&self, family: &Family, owner: SymbolId, query: Query) -> Entities {
        let is_usable = |entity: &Entity| match *entity {
            Entity::Symbol(id) if family.rules.open_types || self.is_test_only(id.inside()) => {
                self.may_use(query.user, id)
            }
            Entity::Symbol(id) => self.is_visible(family, id, query.user.file),
            _ => true,
        };
        let extensions = self
            .hierarchy
            .extensions_with(owner, query.name)
            .iter()
            .chain(self.additions.beside(owner));
        let mut found = Entities::new();
        for holder in std::iter::once(&owner).chain(extensions) {
            let declared = self.declared(holder.inside(), query, Seen::Inside);
            include(&mut found, declared.into_iter().flatten().filter(is_usable));
        }
        found
    }

    /// Whether a symbol is not one that another file keeps to itself.
    fn is_visible(&self, family: &Family, id: SymbolId, user: FileId) -> bool {
        id.file == user
            || self.symbol(id).visibility != Visibility::File
            || family.modules.may_use(user, id.file, Visibility::File)
    }

    pub(super) fn inherited(&self, owner: SymbolId, query: Query) -> Entities {
        let mut each =
            self.hierarchy.ancestors(owner).iter().map(|it| self.own_members(*it, query));
        each.find(|found| !found.is_empty()).unwrap_or_default()
    }

    pub(super) fn of_type(&self, owner: SymbolId, query: Query) -> Entities {
        let mut found = self.own_members(owner, query);
        if found.is_empty() {
            return self.inherited(owner, query);
        }
        // An overload hides only what has its signature. One that says that it overrides may have
        // another, where a type argument is filled in.
        let is_overload = |id| {
            let symbol = self.symbol(id);
            symbol.kind == Kind::Method && symbol.overrides != Overrides::ByName
        };
        if matches!(query.usage, Usage::Called(Arguments::Counted(_)))
            && symbols_of(&found).all(is_overload)
        {
            for ancestor in self.hierarchy.ancestors(owner) {
                for id in symbols_of(&self.own_members(*ancestor, query)) {
                    let signature = self.symbol(id).signature;
                    let is_new =
                        symbols_of(&found).all(|it| self.symbol(it).signature != signature);
                    include(&mut found, is_new.then_some(Entity::Symbol(id)));
                }
            }
        }
        found
    }

    fn offered(
        &self,
        family: &Family,
        owner: Entity,
        query: Query,
        seen: &mut FxHashSet<Scope>,
    ) -> Option<Entities> {
        let scope = match owner {
            Entity::External => return Some(smallvec![Entity::External]),
            Entity::Package(package) => return self.of_package(family, package, query),
            Entity::Symbol(id) if self.symbol(id).kind.is_function() => return None,
            Entity::Symbol(id) if self.symbol(id).kind.has_members() => {
                return Some(self.of_type(id, query)).filter(|found| !found.is_empty());
            }
            Entity::Symbol(id) => id.inside(),
            Entity::File(file) => Scope::top(file),
        };
        self.declared(scope, query, Seen::Outside)
            .or_else(|| self.wildcards(scope, query, Seen::Outside, seen))
    }

    /// What a scope declares or imports by name, as seen from one `side`. An import that leads
    /// nowhere still hides the names further out.
    fn declared(&self, scope: Scope, query: Query, side: Seen) -> Option<Entities> {
        let (file, at) = (scope.file, scope.file.0 as usize);
        let mut found = None;
        let slots = self.tables[at].names.get(&(scope.symbol, query.name))?;
        let family = self.family(file)?;
        let suits = |entity: &Entity| self.suits(family, *entity, query.usage);
        for slot in slots {
            match *slot {
                Slot::Symbol(index) => {
                    let id = SymbolId { file, index };
                    if (side == Seen::Inside || self.is_visible(family, id, query.user.file))
                        && suits(&Entity::Symbol(id))
                        && (self.is_test_only(query.user)
                            || !self.is_test_only(id.inside())
                            || self.is_test_only(scope))
                    {
                        include(found.get_or_insert_default(), [Entity::Symbol(id)]);
                    }
                }
                Slot::Import(index) if self.answers(file, index, query, side) => {
                    let all = &self.targets[at][index as usize].entities;
                    if all.is_empty() || all.iter().any(suits) {
                        include(found.get_or_insert_default(), all.iter().copied().filter(suits));
                    }
                }
                Slot::Import(_) => {}
            }
        }
        found
    }

    fn by_wildcard(&self, scope: Scope, query: Query) -> Option<Entities> {
        self.wildcards(scope, query, Seen::Inside, &mut FxHashSet::default())
    }

    /// Nothing is taken from an external module: what it holds is not known.
    fn wildcards(
        &self,
        scope: Scope,
        query: Query,
        side: Seen,
        seen: &mut FxHashSet<Scope>,
    ) -> Option<Entities> {
        let (file, at) = (scope.file, scope.file.0 as usize);
        let wildcards = &self.tables[at].wildcards;
        if wildcards.is_empty() || !seen.insert(scope) {
            return None;
        }
        let (family, mut found) = (self.family(file)?, Entities::new());
        for &index in wildcards {
            if self.files[file].facts.imports[index as usize].scope != scope.symbol
                || !self.answers(file, index, query, side)
            {
                continue;
            }
            for &source in self.targets[at][index as usize]
                .entities
                .iter()
                .filter(|it| **it != Entity::External)
            {
                let offered = self.offered(family, source, query, seen).into_iter().flatten();
                include(
                    &mut found,
                    offered.filter(|entity| match (source, entity) {
                        // A file that passes a name on has made it public, whatever its declaration says.
                        (Entity::File(from), Entity::Symbol(id))
                            if from != id.file || self.symbol(*id).name != query.name =>
                        {
                            true
                        }
                        (_, Entity::Symbol(id)) => {
                            self.may_use(query.user, *id) || self.is_passed_on(*id, query)
                        }
                        _ => true,
                    }),
                );
            }
        }
        Some(found).filter(|found| !found.is_empty())
    }

    /// Whether a symbol's own file exports it with an import, as `export { name }` does.
    fn is_passed_on(&self, id: SymbolId, query: Query) -> bool {
        let slots =
            self.tables[id.file.0 as usize].names.get(&(self.symbol(id).parent, query.name));
        slots.into_iter().flatten().any(|slot| match *slot {
            Slot::Import(index) => self.answers(id.file, index, query, Seen::Outside),
            Slot::Symbol(_) => false,
        })
    }

    fn answers(&self, file: FileId, index: u32, query: Query, side: Seen) -> bool {
        let import = &self.files[file].facts.imports[index as usize];
        let is_for_tests = import.timing == Some(crate::Timing::Test);
        let is_insider = || {
            self.family(file)
                .is_some_and(|it| it.modules.may_use(query.user.file, file, Visibility::File))
        };
        (import.seen == side
            || import.seen == Seen::Both
            || import.seen == Seen::Inside && is_insider())
            && (file, Some(index)) != (query.user.file, query.import)
            && (!is_for_tests || query.import.is_some() || self.is_test_only(query.user))
    }

    fn of_package(&self, family: &Family, package: u32, query: Query) -> Option<Entities> {
        let declared = family.package_names.get(&(package, query.name))?;
        let mut found = Entities::new();
        include(
            &mut found,
            declared
                .iter()
                .filter(|id| self.symbol(**id).suits(query.usage) && self.may_use(query.user, **id))
                .map(|id| Entity::Symbol(*id)),
        );
        // Several source roots may declare one type, and a build takes the one beside the user.
        if found.len() > 1 && symbols_of(&found).all(|id| !self.symbol(id).kind.is_function()) {
            let closeness = |id: SymbolId| {
                let path = self.files[id.file].path;
                (
                    paths::shared_depth(self.files[query.user.file].path, path),
                    Reverse(paths::ancestors(path).count()),
                )
            };
            let best = symbols_of(&found).map(closeness).max();
            found.retain(
                |entity| matches!(entity, Entity::Symbol(id) if Some(closeness(*id)) == best),
            );
        }
        Some(found).filter(|found| !found.is_empty())
    }
}
