//! A trait's methods belong to a type block by block, and can be lent to types that never name it.

use rustc_hash::FxHashMap;

use super::Linker;
use super::names::Query;
use crate::Kind;
use crate::facts::Usage;
use crate::language::{Entity, SymbolId};

/// By name, each trait and method that is implemented for a foreign type or a type parameter.
pub(super) type Lent<'a> = FxHashMap<&'a str, Vec<(SymbolId, SymbolId)>>;

impl<'a> Linker<'a> {
    pub(super) fn index_lent(&self) -> Lent<'a> {
        let loose =
            self.hierarchy.traits.iter().filter(|(id, _)| self.hierarchy.extended(**id) == **id);
        let mut traits: Vec<SymbolId> = loose.map(|(_, named)| *named).collect();
        traits.sort_unstable();
        traits.dedup();
        let mut lent = Lent::default();
        for owner in traits {
            for (id, symbol) in self.symbols(owner.file) {
                if symbol.parent == Some(owner.index) && symbol.kind == Kind::Method {
                    lent.entry(&symbol.name).or_default().push((owner, id));
                }
            }
        }
        lent
    }

    /// The methods of this name that the traits in the user's scope may lend to any value.
    pub(super) fn lent_methods(&self, query: Query) -> Vec<SymbolId> {
        let is_in_scope = |owner: SymbolId| {
            let (file, entity) = (query.user.file, Entity::Symbol(owner));
            let by_name = Query { name: &self.symbol(owner).name, usage: Usage::Named, ..query };
            self.in_scope(by_name).contains(&entity)
                || self.imports(file).any(|(index, import)| {
                    (import.scope.is_none()
                        || import.scope == query.user.symbol
                        || query.user.id().is_some_and(|id| self.symbol(id).parent == import.scope))
                        && self.target(file, index).entities.contains(&entity)
                })
        };
        let all = self.lent.get(query.name).into_iter().flatten();
        all.filter(|(owner, _)| is_in_scope(*owner)).map(|(_, method)| *method).collect()
    }

    /// The trait that a member's block implements.
    pub(super) fn trait_of(&self, member: SymbolId) -> Option<SymbolId> {
        self.hierarchy.traits.get(&self.around(member).id()?).copied()
    }
}
