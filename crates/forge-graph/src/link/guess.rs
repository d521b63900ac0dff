//! Matches a member by its name alone, where the type of its owner cannot be told.
//!
//! Only members are matched, and only while few types have one of that name. A bare name that no
//! scope declares is never matched.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Linker;
use super::overrides::is_member;
use crate::Kind;
use crate::facts::Usage;
use crate::language::{Entity, FileId, Scope, SymbolId};

/// With more types to choose from, a match says too little.
pub(super) const MOST_OWNERS: usize = 3;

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
                // A case may be written without its type, as `.red`.
                let is_case = symbol.kind == Kind::Variant && self.has_open_types(file);
                if (is_case || is_member(symbol.kind)) && self.owner(id).is_some() {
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
        usage: Usage,
    ) -> Guess {
        let Some(family) = self.family(user.file) else { return Guess::Nothing };
        let mut found = members.0.get(&(family.rules.family, name)).cloned().unwrap_or_default();
        found.retain(|id| self.suits(family, Entity::Symbol(*id), usage));
        // One test's doubles are nothing to another.
        found.retain(|id| {
            (near.contains(&id.file) || !self.is_test_only(id.inside())) && self.may_use(user, *id)
        });
        if usage.is_call() && found.iter().any(|id| self.symbol(*id).kind != Kind::Field) {
            found.retain(|id| self.symbol(*id).kind != Kind::Field);
        }
        if found.is_empty() {
            return Guess::Nothing;
        }
        let is_few = |found: &[SymbolId]| {
            (1..=MOST_OWNERS)
                .contains(&found.chunk_by(|a, b| self.owner(*a) == self.owner(*b)).count())
        };
        if !(usage.is_call() && is_few(&found)) {
            found.retain(|id| near.contains(&id.file));
        }
        if is_few(&found) && !family.common_members.contains(name) {
            Guess::Matches(found)
        } else {
            Guess::Unplaced
        }
    }
}
