//! Which type an extension adds to, and which types a type inherits from.

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Linker;
use crate::Kind;
use crate::facts::{Symbol, Use};
use crate::language::{FileId, Scope, SymbolId};

const MOST_ANCESTORS: usize = 64;

#[derive(Default)]
pub(super) struct Hierarchy {
    /// The type of each extension, and of each function's receiver, that is in the repository.
    subjects: FxHashMap<SymbolId, SymbolId>,
    types: FxHashMap<SymbolId, Type>,
}

#[derive(Default)]
struct Type {
    extensions: Vec<SymbolId>,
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

    pub(super) fn extensions(&self, id: SymbolId) -> &[SymbolId] {
        self.types.get(&id).map_or(&[], |it| &it.extensions)
    }

    pub(super) fn supertypes(&self, id: SymbolId) -> &[SymbolId] {
        self.types.get(&id).map_or(&[], |it| &it.supertypes)
    }

    pub(super) fn ancestors(&self, id: SymbolId) -> &[SymbolId] {
        self.types.get(&id).map_or(&[], |it| &it.ancestors)
    }

    pub(super) fn is_open(&self, id: SymbolId) -> bool {
        let is_open = |id| self.types.get(id).is_some_and(|it| it.is_open);
        is_open(&id) || self.ancestors(id).iter().any(is_open)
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
}

impl Linker<'_> {
    pub(super) fn resolve_hierarchy(&mut self) {
        let files = || (0..self.files.len() as u32).into_par_iter().map(FileId);
        let subject = |(id, symbol): (SymbolId, &Symbol)| {
            let chain =
                if symbol.kind == Kind::Extension { &symbol.value } else { &symbol.receiver };
            Some((id, self.types(self.around(id), chain.as_ref()?).first().copied()))
        };
        let subjects: Vec<_> =
            files().flat_map_iter(|file| self.symbols(file).filter_map(subject)).collect();
        for (id, subject) in subjects {
            self.hierarchy.subjects.extend(subject.map(|subject| (id, subject)));
            match (self.symbol(id).kind, subject) {
                (Kind::Extension, Some(subject)) => {
                    self.hierarchy.types.entry(subject).or_default().extensions.push(id)
                }
                (Kind::Extension, None) => {
                    self.hierarchy.types.entry(id).or_default().is_open = true
                }
                _ => {}
            }
        }

        let files = (0..self.files.len() as u32).into_par_iter().map(FileId);
        let supertypes = files.flat_map_iter(|file| {
            let linker = &*self;
            self.files[file].facts.uses.iter().filter_map(move |it| linker.supertype(file, it))
        });
        for (id, found) in supertypes.collect::<Vec<_>>() {
            let entry = self.hierarchy.types.entry(self.hierarchy.extended(id)).or_default();
            entry.is_open |= found.is_empty();
            entry.supertypes.extend(found);
        }
        let hierarchy = &self.hierarchy;
        let orders: Vec<_> = hierarchy.types.keys().map(|id| (*id, hierarchy.order(*id))).collect();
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
