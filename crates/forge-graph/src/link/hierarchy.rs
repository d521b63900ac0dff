//! Which type an extension adds to, and which types a type inherits from.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Linker;
use crate::Kind;
use crate::facts::{Chain, Name, Use};
use crate::language::{BareMembers, FileId, Scope, SymbolId};

const MOST_ANCESTORS: usize = 64;

#[derive(Default)]
pub(super) struct Hierarchy {
    /// The type of each extension, and of each function's receiver, that is in the repository.
    subjects: FxHashMap<SymbolId, SymbolId>,
    types: FxHashMap<SymbolId, Type>,
    /// The trait that an extension implements.
    pub traits: FxHashMap<SymbolId, SymbolId>,
}

#[derive(Default)]
struct Type {
    /// By the name of each of their members.
    extensions: FxHashMap<Name, Vec<SymbolId>>,
    supertypes: Vec<SymbolId>,
    /// In the order in which a member is looked for.
    ancestors: Vec<SymbolId>,
    /// It may have members that the repository does not declare.
    is_open: bool,
}

impl Hierarchy {
    /// The type that an extension adds to, if it is in the repository. Anything else is itself.
    pub(super) fn extended(&self, id: SymbolId) -> SymbolId {
        self.subjects.get(&id).copied().unwrap_or(id)
    }

    pub(super) fn receiver(&self, function: SymbolId) -> Option<SymbolId> {
        self.subjects.get(&function).copied()
    }

    /// Those of a type's extensions that declare a name.
    pub(super) fn extensions_with(&self, id: SymbolId, name: &str) -> &[SymbolId] {
        self.types.get(&id).and_then(|it| it.extensions.get(name)).map_or(&[], Vec::as_slice)
    }

    pub(super) fn supertypes(&self, id: SymbolId) -> &[SymbolId] {
        self.types.get(&id).map_or(&[], |it| &it.supertypes)
    }

    pub(super) fn ancestors(&self, id: SymbolId) -> &[SymbolId] {
        self.types.get(&id).map_or(&[], |it| &it.ancestors)
    }

    pub(super) fn is_open(&self, id: SymbolId) -> bool {
        self.has_foreign_supertype(id)
            || self.ancestors(id).iter().any(|it| self.has_foreign_supertype(*it))
    }

    pub(super) fn has_foreign_supertype(&self, id: SymbolId) -> bool {
        self.types.get(&id).is_some_and(|it| it.is_open)
    }

    /// Depth first, with a type that is reached twice at its later place, as Python has it.
    fn order(&self, id: SymbolId) -> Vec<SymbolId> {
        let mut pending: Vec<SymbolId> = self.supertypes(id).iter().rev().copied().collect();
        let mut order = Vec::new();
        for _ in 0..4 * MOST_ANCESTORS {
            let Some(next) = pending.pop().filter(|_| order.len() < MOST_ANCESTORS) else { break };
            if next != id {
                order.retain(|earlier| *earlier != next);
                order.push(next);
                pending.extend(self.supertypes(next).iter().rev());
            }
        }
        order
    }

    /// Breadth first, as the members of embedded types are promoted.
    fn order_by_depth(&self, id: SymbolId) -> Vec<SymbolId> {
        let (mut order, mut next) = (vec![id], 0);
        while let Some(&below) = order.get(next).filter(|_| order.len() <= MOST_ANCESTORS) {
            for above in self.supertypes(below) {
                if !order.contains(above) {
                    order.push(*above);
                }
            }
            next += 1;
        }
        order.split_off(1)
    }
}

impl<'a> Linker<'a> {
    pub(super) fn resolve_hierarchy(&mut self) {
        self.resolve_subjects();
        self.resolve_supertypes();
        // A supertype may be a member that the type around it inherits, which takes a second look.
        if self.families.iter().any(|it| it.rules.bare_members == BareMembers::Everywhere) {
            self.resolve_supertypes();
        }
    }

    fn resolve_subjects(&mut self) {
        let chain = |linker: &Self, id: SymbolId| -> Option<&'a Chain> {
            let symbol = linker.symbol(id);
            if symbol.kind == Kind::Extension { &symbol.value } else { &symbol.receiver }.as_ref()
        };
        let subject = |linker: &Self, id: SymbolId| {
            linker.types(linker.around(id), chain(linker, id)?).first().copied()
        };
        let files = (0..self.files.len() as u32).into_par_iter().map(FileId);
        let mut subjects: Vec<_> = files
            .flat_map_iter(|file| self.symbols(file))
            .filter_map(|(id, _)| Some((chain(self, id)?.names().count(), id, subject(self, id))))
            .collect();
        subjects.sort_by_key(|(depth, ..)| *depth);
        let mut foreign = Vec::new();
        for (depth, id, found) in subjects {
            // `A.B` may be declared in an extension of `A`, which has been placed by now.
            let found = found.or_else(|| (depth > 1).then(|| subject(self, id))?);
            self.hierarchy.subjects.extend(found.map(|found| (id, found)));
            match (self.symbol(id).kind, found) {
                (Kind::Extension, Some(found)) => {
                    for (_, member) in self.members_of(id) {
                        let extensions =
                            &mut self.hierarchy.types.entry(found).or_default().extensions;
                        let having = extensions.entry(member.name.clone()).or_default();
                        having.extend((having.last() != Some(&id)).then_some(id));
                    }
                }
                (Kind::Extension, None) => {
                    self.hierarchy.types.entry(id).or_default().is_open = true;
                    foreign.push(id);
                }
                _ => {}
            }
        }
        self.additions = self.index_additions(foreign);
    }

    fn resolve_supertypes(&mut self) {
        let files = (0..self.files.len() as u32).into_par_iter().map(FileId);
        let supertypes = files.flat_map_iter(|file| {
            let linker = &*self;
            self.files[file].facts.uses.iter().filter_map(move |it| linker.supertype(file, it))
        });
        let supertypes: Vec<_> = supertypes.collect();
        for (id, entry) in &mut self.hierarchy.types {
            entry.supertypes.clear();
            entry.is_open &=
                self.files[id.file].facts.symbols[id.index as usize].kind == Kind::Extension;
        }
        for (id, found) in supertypes {
            if self.symbol(id).kind == Kind::Extension
                && let Some(&named) = found.iter().find(|it| self.symbol(**it).kind == Kind::Trait)
            {
                self.hierarchy.traits.insert(id, named);
            }
            let entry = self.hierarchy.types.entry(self.hierarchy.extended(id)).or_default();
            entry.is_open |= found.is_empty();
            entry.supertypes.extend(found);
        }
        let hierarchy = &self.hierarchy;
        let order = |id: SymbolId| match self.family(id.file) {
            Some(family) if family.rules.structural => hierarchy.order_by_depth(id),
            _ => hierarchy.order(id),
        };
        let orders: Vec<_> = hierarchy.types.keys().map(|id| (*id, order(*id))).collect();
        for (id, order) in orders {
            self.hierarchy.types.entry(id).or_default().ancestors = order;
        }
    }

    /// The type or extension that names a supertype, and what that is in the repository.
    pub(super) fn supertype(&self, file: FileId, named: &Use) -> Option<(SymbolId, Vec<SymbolId>)> {
        let id = named.supertype.and(Scope { file, symbol: named.scope }.id())?;
        let mut found = self.types(self.around(id), &named.chain);
        found.retain(|it| *it != self.hierarchy.extended(id));
        Some((id, found))
    }
}
