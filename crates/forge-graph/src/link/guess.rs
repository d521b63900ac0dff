//! Matches a member by its name alone, where the type of its owner cannot be told.
//!
//! Only members are matched, and only while few types have one of that name. A bare name that no
//! scope declares is never matched.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Linker;
use super::names::Query;
use crate::Kind;
use crate::language::{FileId, Scope, SymbolId};

/// With more types to choose from, a match says too little.
const MOST_OWNERS: usize = 3;

/// The members of all types, by family and name. An override is left out: whoever depends on the
/// method that it overrides depends on it.
pub(super) struct Members<'a>(FxHashMap<(&'static str, &'a str), Vec<SymbolId>>);

pub(super) enum Guess {
    Matches(Vec<SymbolId>),
    /// The repository has such members, and there is no telling which is meant.
    Unplaced,
    Nothing,
}

impl<'a> Linker<'a> {
    pub(super) fn index_members(&self) -> Members<'a> {
        let mut members = FxHashMap::<_, Vec<_>>::default();
        for (file, source) in self.files.iter() {
            let Some(family) = source.family() else { continue };
            for (id, symbol) in self.symbols(file) {
                if matches!(symbol.kind, Kind::Method | Kind::Field) && self.owner(id).is_some() {
                    members.entry((family, symbol.name.as_str())).or_default().push(id);
                }
            }
        }
        for all in members.values_mut().filter(|all| all.len() > 1) {
            all.retain(|id| self.overridden(*id).is_empty());
        }
        Members(members)
    }

    /// `near` holds the user's file and those that it is known to depend on.
    pub(super) fn guess(
        &self,
        members: &Members,
        near: &FxHashSet<FileId>,
        user: Scope,
        name: &str,
        is_called: bool,
    ) -> Guess {
        let Some(family) = self.family(user.file) else { return Guess::Nothing };
        let mut found = members.0.get(&(family.rules.family, name)).cloned().unwrap_or_default();
        // One test's doubles are nothing to another.
        found.retain(|id| {
            (near.contains(&id.file) || !self.is_test_only(id.inside())) && self.may_use(user, *id)
        });
        if is_called && found.iter().any(|id| self.symbol(*id).kind == Kind::Method) {
            found.retain(|id| self.symbol(*id).kind == Kind::Method);
        }
        if found.is_empty() {
            return Guess::Nothing;
        }
        let is_few = |found: &[SymbolId]| {
            (1..=MOST_OWNERS)
                .contains(&found.chunk_by(|a, b| self.owner(*a) == self.owner(*b)).count())
        };
        if !(is_called && is_few(&found)) {
            found.retain(|id| near.contains(&id.file));
        }
        if is_few(&found) && !family.common_members.contains(name) {
            Guess::Matches(found)
        } else {
            Guess::Unplaced
        }
    }

    /// The type that a member belongs to.
    pub(super) fn owner(&self, id: SymbolId) -> Option<SymbolId> {
        let parent =
            self.around(id).id().filter(|parent| self.symbol(*parent).kind.has_members())?;
        Some(self.hierarchy.extended(parent))
    }

    /// The nearest member of the same name above each supertype of its owner.
    pub(super) fn overridden(&self, id: SymbolId) -> Vec<SymbolId> {
        let (symbol, mut found) = (self.symbol(id), Vec::new());
        let can_override = |id| matches!(self.symbol(id).kind, Kind::Method | Kind::Field);
        let Some(owner) = self.owner(id).filter(|_| can_override(id)) else { return found };
        let query = Query { name: &symbol.name, user: id.inside(), import: None };
        for &supertype in self.hierarchy.supertypes(owner) {
            let own = self.own_members(supertype, query);
            let nearest = if own.is_empty() { self.inherited(supertype, query) } else { own };
            found.extend(super::symbols_of(&nearest).filter(|it| *it != id && can_override(*it)));
        }
        if found.iter().any(|it| self.symbol(*it).signature == symbol.signature) {
            found.retain(|it| self.symbol(*it).signature == symbol.signature);
        }
        found
    }
}
