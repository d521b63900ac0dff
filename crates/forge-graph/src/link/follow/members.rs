//! Takes one name of a chain: in scope, or as a member of the value so far.

use std::ops::ControlFlow;

use super::{Sight, Value, Walk};
use crate::Kind;
use crate::facts::Meaning;
use crate::language::{Entity, SymbolId};
use crate::link::names::Query;
use crate::link::{Entities, include, symbols_of};

/// Why a member was not found.
#[derive(Clone, Copy, PartialEq)]
enum Miss {
    /// Its owner is foreign, and so is it.
    Foreign,
    /// Its owner's type is not known.
    Unknown,
    /// Its owner is a collection, or a type of the repository that sets it at run time or inherits
    /// it from outside.
    Undeclared,
}

impl Walk<'_, '_> {
    /// What no scope declares is the language's own, or inherited from a foreign type.
    pub(super) fn in_scope(&self, query: Query, see: &mut dyn FnMut(Sight)) -> Value {
        let linker = self.linker;
        if let Some(value) = self.declared(query) {
            return value;
        }
        if self.family.rules.open_types {
            if let Some(extension) = linker.additions.to_type(query.name) {
                return Value::Extended(extension);
            }
            let mut around = std::iter::successors(query.user.id(), |id| linker.around(*id).id());
            if around.any(|id| linker.hierarchy.is_open(linker.hierarchy.extended(id))) {
                linker.added(query).for_each(|id| see(Sight::Candidate(id)));
            }
        }
        Value::Foreign
    }

    /// A member of `owner` or, if it has none, a name in scope.
    pub(super) fn bare(&self, owner: Value, query: Query, see: &mut dyn FnMut(Sight)) -> Value {
        let mut is_unplaced = false;
        let member = self.member(owner, query, &mut |sight| {
            is_unplaced |= matches!(sight, Sight::Unplaced { .. });
        });
        if matches!(member, Value::Known(_)) {
            return member;
        }
        self.declared(query).unwrap_or_else(|| {
            if is_unplaced {
                see(Sight::Unplaced { name: query.name, usage: query.usage });
            }
            Value::Foreign
        })
    }

    /// A member or, for a call that finds none, the methods that the traits in scope may lend.
    pub(super) fn member_or_lent(
        &self,
        owner: Value,
        owner_name: Option<&str>,
        query: Query,
        see: &mut dyn FnMut(Sight),
    ) -> Value {
        let is_foreign_module = matches!(owner, Value::Foreign)
            && owner_name.is_some_and(|name| name.starts_with(char::is_lowercase));
        let found = self.member(owner, query, see);
        if query.usage.is_call()
            && !is_foreign_module
            && matches!(found, Value::Foreign | Value::Unknown)
        {
            self.linker.lent_methods(query).into_iter().for_each(|id| see(Sight::Candidate(id)));
        }
        found
    }

    pub(super) fn member(
        &self,
        mut owner: Value,
        query: Query,
        see: &mut dyn FnMut(Sight),
    ) -> Value {
        let (linker, mut owner_type) = (self.linker, None);
        let miss = loop {
            owner = match self.pass(owner, query) {
                ControlFlow::Break(value) => return value,
                ControlFlow::Continue(owner) => owner,
            };
            let (found, mut owners) = match owner {
                Value::Foreign => break Miss::Foreign,
                Value::Unknown | Value::Holder(_) | Value::Giving(_) => break Miss::Unknown,
                Value::Collection(_) => break Miss::Undeclared,
                Value::Extended(id) => match self.choose(linker.of_type(id, query), query) {
                    Some(value) => return value,
                    None => break Miss::Foreign,
                },
                Value::Above(id) => {
                    (linker.inherited(id, query), Entities::from_slice(&[Entity::Symbol(id)]))
                }
                Value::Known(owners) => {
                    let mut found = Entities::new();
                    for owner in &owners {
                        include(&mut found, linker.member_or_of_value(self.family, *owner, query));
                    }
                    (found, owners)
                }
            };
            if let Some(value) = self.choose(found, query) {
                return value;
            }
            self.module_values(&mut owners, query.user, see);
            owner_type = symbols_of(&owners).find(|id| linker.symbol(*id).kind.has_members());
            owner = match owner_type {
                Some(_) if symbols_of(&owners).any(|id| self.has_value(id)) => self.behind(&owners),
                // A mixin calls what its host has.
                Some(id) if query.usage.is_call() && !linker.hierarchy.is_open(id) => {
                    break Miss::Unknown;
                }
                Some(_) => break Miss::Undeclared,
                None => self.behind(&owners),
            };
        };
        if let Some(value) = self.attached(owner_type, miss, query, see) {
            return value;
        }
        if miss == Miss::Unknown {
            see(Sight::Unplaced { name: query.name, usage: query.usage });
        } else {
            linker.added(query).for_each(|id| see(Sight::Candidate(id)));
        }
        if miss == Miss::Foreign { Value::Foreign } else { Value::Unknown }
    }

    /// A declaration with another meaning hides nothing.
    fn declared(&self, mut query: Query) -> Option<Value> {
        loop {
            let mut all = self.linker.in_scope(query);
            let is_declared = !all.is_empty();
            // An enum's case is a type only after the enum's name.
            self.keep(&mut all, |it| query.meaning != Meaning::Type || it.kind != Kind::Variant);
            match (self.choose(all, query), query.user.id()) {
                (None, Some(id)) if is_declared => query.user = self.linker.around(id),
                (found, _) => return found,
            }
        }
    }

    /// The functions in scope that are called like a method of `owner`.
    fn attached(
        &self,
        owner: Option<SymbolId>,
        miss: Miss,
        query: Query,
        see: &mut dyn FnMut(Sight),
    ) -> Option<Value> {
        let (linker, hierarchy) = (self.linker, &self.linker.hierarchy);
        let functions = self.family.has_receivers.then(|| linker.in_scope(query))?;
        for owner in owner.iter().flat_map(|it| std::iter::once(it).chain(hierarchy.ancestors(*it)))
        {
            let fitting =
                symbols_of(&functions).filter(|id| hierarchy.receiver(*id) == Some(*owner));
            let fitting: Entities = fitting.map(Entity::Symbol).collect();
            if !fitting.is_empty() {
                return Some(Value::Known(fitting));
            }
        }
        // A foreign value is of no type of the repository.
        let may_fit = |id: &SymbolId| {
            linker.symbol(*id).receiver.is_some()
                && (miss != Miss::Foreign || hierarchy.receiver(*id).is_none())
        };
        let mut candidates = symbols_of(&functions).filter(may_fit).peekable();
        candidates.peek()?;
        candidates.for_each(|id| see(Sight::Candidate(id)));
        Some(Value::Unknown)
    }
}
