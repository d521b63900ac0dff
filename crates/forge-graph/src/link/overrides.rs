//! Which type a member belongs to, and which inherited members it stands in for.

use super::names::Query;
use super::{Linker, symbols_of};
use crate::Kind;
use crate::facts::{Arguments, Arity, Overrides, Usage};
use crate::language::SymbolId;

pub(super) fn is_member(kind: Kind) -> bool {
    matches!(kind, Kind::Method | Kind::Composable | Kind::Field)
}

impl Linker<'_> {
    pub(super) fn owner(&self, id: SymbolId) -> Option<SymbolId> {
        let parent =
            self.around(id).id().filter(|parent| self.symbol(*parent).kind.has_members())?;
        Some(self.hierarchy.extended(parent))
    }

    /// The nearest members of the same name above each supertype of its owner.
    pub(super) fn overridden(&self, id: SymbolId) -> Vec<SymbolId> {
        let (symbol, mut found, mut nearest) = (self.symbol(id), Vec::new(), Vec::new());
        let overrides = is_member(symbol.kind) && symbol.overrides != Overrides::Nothing;
        let Some(owner) = self.owner(id).filter(|_| overrides) else { return found };
        let usage = match symbol.arity {
            Arity::Between(_, most) => Usage::Called(Arguments::Counted(most)),
            _ => Usage::Any,
        };
        let query = Query { usage, ..Query::new(&symbol.name, id.inside()) };
        let is_structural = self.family(id.file).is_some_and(|it| it.rules.structural);
        for &supertype in self.hierarchy.supertypes(owner) {
            if self.symbol(supertype).kind == Kind::Trait && self.trait_of(id) != Some(supertype) {
                continue;
            }
            let (mut alike, mut others) = (Vec::new(), Vec::new());
            for &above in std::iter::once(&supertype).chain(self.hierarchy.ancestors(supertype)) {
                // A call on an embedded struct never comes to the type around it.
                if is_structural && self.symbol(above).kind != Kind::Interface {
                    continue;
                }
                for member in symbols_of(&self.own_members(above, query)) {
                    let other = self.symbol(member);
                    if member != id && is_member(other.kind) {
                        let is_alike = other.signature == symbol.signature;
                        if is_alike { &mut alike } else { &mut others }.push((above, member));
                    }
                }
            }
            found.extend(self.unhidden(&alike));
            nearest.extend(self.unhidden(&others));
        }
        if found.is_empty() && symbol.overrides == Overrides::ByName { nearest } else { found }
    }

    /// Of some types' members, those whose type is not above another of them.
    fn unhidden(&self, members: &[(SymbolId, SymbolId)]) -> Vec<SymbolId> {
        let is_hidden = |owner| {
            members.iter().any(|(below, _)| self.hierarchy.ancestors(*below).contains(owner))
        };
        members.iter().filter(|(owner, _)| !is_hidden(owner)).map(|(_, member)| *member).collect()
    }
}
