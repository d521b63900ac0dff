//! Follows a chain, step by step, through modules, types and the declared types of values.

use std::cell::Cell;

use super::names::Query;
use super::{Entities, Family, Linker, include, symbols_of};
use crate::Kind;
use crate::facts::{Chain, MODULE_VALUE, Start, Step};
use crate::language::{Entity, Scope, SymbolId};

/// How many declared values one chain may be followed through. They can form a loop.
const FUEL: u32 = 24;

/// What a chain has come to.
pub(super) enum Value {
    Known(Entities),
    /// The supertypes of this type.
    Above(SymbolId),
    Foreign,
    Unknown,
}

/// What one name of a chain was found to be.
pub(super) enum Sight<'s> {
    Resolved(&'s [Entity]),
    /// A function in scope that is called like a method. Its receiver's type is not compared.
    Attached(SymbolId),
    /// A member of a value whose type is not known.
    Unplaced {
        name: &'s str,
        is_called: bool,
    },
}

/// Why a member was not found.
#[derive(PartialEq)]
enum Miss {
    /// Its owner is foreign, and so is it.
    Foreign,
    /// Its owner's type is not known.
    Unknown,
    /// Its owner is a type of the repository that sets it at run time, or inherits it from outside.
    Undeclared,
}

struct Walk<'w, 'a> {
    linker: &'w Linker<'a>,
    family: &'w Family<'a>,
    fuel: Cell<u32>,
}

impl Linker<'_> {
    pub(super) fn follow(&self, scope: Scope, chain: &Chain, see: &mut dyn FnMut(Sight)) -> Value {
        self.family(scope.file)
            .map_or(Value::Unknown, |family| Walk::new(self, family).follow(scope, chain, see))
    }

    /// The types that a chain names, through any alias.
    pub(super) fn types(&self, scope: Scope, chain: &Chain) -> Vec<SymbolId> {
        let Some(family) = self.family(scope.file) else { return Vec::new() };
        let walk = Walk::new(self, family);
        let mut value = walk.follow(scope, chain, &mut |_| {});
        while let Value::Known(entities) = value {
            let types: Vec<_> =
                symbols_of(&entities).filter(|id| self.symbol(*id).kind.is_type()).collect();
            if !types.is_empty() {
                return types;
            }
            value = walk.behind(&entities);
        }
        Vec::new()
    }

    /// A member of a module or, failing that, of the value that the module is.
    pub(super) fn member_or_of_value(
        &self,
        family: &Family,
        owner: Entity,
        query: Query,
    ) -> Entities {
        let mut found = self.member(family, owner, query);
        if found.is_empty() && matches!(owner, Entity::File(_)) {
            for value in self.member(family, owner, Query { name: MODULE_VALUE, ..query }) {
                include(&mut found, self.member(family, value, query));
            }
        }
        found
    }
}

impl<'w, 'a> Walk<'w, 'a> {
    fn new(linker: &'w Linker<'a>, family: &'w Family<'a>) -> Self {
        Self { linker, family, fuel: Cell::new(FUEL) }
    }

    fn follow(&self, user: Scope, chain: &Chain, see: &mut dyn FnMut(Sight)) -> Value {
        let mut value = match chain.start {
            Start::Scope | Start::Unknown => Value::Unknown,
            Start::Foreign => Value::Foreign,
            Start::This | Start::Super => self.this(user, chain.start),
        };
        let (mut steps, mut last) = (chain.steps().peekable(), None);
        while let Some(step) = steps.next() {
            let Step::Name(name) = step else {
                value = self.result(value, user, last.unwrap_or_default(), see);
                continue;
            };
            let (query, is_called) =
                (Query { name, user, import: None }, steps.peek() == Some(&Step::Call));
            value = if last.is_none() && chain.start == Start::Scope {
                // What no scope declares is the language's own.
                self.found(self.linker.in_scope(query), is_called).unwrap_or(Value::Foreign)
            } else {
                self.member(value, query, is_called, see)
            };
            if let Value::Known(entities) = &mut value {
                see(Sight::Resolved(entities));
                if steps.peek().is_none() {
                    self.module_values(entities, user, see);
                }
            }
            last = Some(name);
        }
        value
    }

    fn this(&self, mut scope: Scope, start: Start) -> Value {
        let hierarchy = &self.linker.hierarchy;
        while let Some(id) = scope.id() {
            let symbol = self.linker.symbol(id);
            let owner = match &symbol.receiver {
                Some(_) => hierarchy.receiver(id),
                None if symbol.kind.has_members() => Some(hierarchy.extended(id)),
                None => {
                    scope = self.linker.around(id);
                    continue;
                }
            };
            return match owner {
                Some(owner) if start == Start::Super => Value::Above(owner),
                Some(owner) => Value::Known(Entities::from_slice(&[Entity::Symbol(owner)])),
                None => Value::Foreign,
            };
        }
        Value::Unknown
    }

    fn member(
        &self,
        mut owner: Value,
        query: Query,
        is_called: bool,
        see: &mut dyn FnMut(Sight),
    ) -> Value {
        let linker = self.linker;
        let miss = loop {
            let (found, owners) = match owner {
                Value::Foreign => break Miss::Foreign,
                Value::Unknown => break Miss::Unknown,
                Value::Above(id) => {
                    (linker.inherited(id, query), Entities::from_slice(&[Entity::Symbol(id)]))
                }
                Value::Known(owners) => {
                    let mut found = Entities::new();
                    owners.iter().for_each(|it| {
                        include(&mut found, linker.member_or_of_value(self.family, *it, query))
                    });
                    (found, owners)
                }
            };
            if let Some(value) = self.found(found, is_called) {
                return value;
            }
            owner = match symbols_of(&owners).find(|id| linker.symbol(*id).kind.has_members()) {
                Some(_) if symbols_of(&owners).any(|id| self.has_value(id)) => self.behind(&owners),
                // A mixin calls what its host has.
                Some(id) if is_called && !linker.hierarchy.is_open(id) => break Miss::Unknown,
                Some(_) => break Miss::Undeclared,
                None => self.behind(&owners),
            };
        };
        if self.family.has_receivers {
            let in_scope = linker.in_scope(query);
            let mut attached =
                symbols_of(&in_scope).filter(|id| linker.symbol(*id).receiver.is_some()).peekable();
            if attached.peek().is_some() {
                attached.for_each(|id| see(Sight::Attached(id)));
                return Value::Unknown;
            }
        }
        if miss == Miss::Unknown {
            see(Sight::Unplaced { name: query.name, is_called });
        }
        if miss == Miss::Foreign { Value::Foreign } else { Value::Unknown }
    }

    /// A field and a method may share a name, and a call tells them apart.
    fn found(&self, mut entities: Entities, is_called: bool) -> Option<Value> {
        let (wanted, other) =
            if is_called { (Kind::Method, Kind::Field) } else { (Kind::Field, Kind::Method) };
        let is = |entity: &Entity, kind| matches!(entity, Entity::Symbol(id) if self.linker.symbol(*id).kind == kind);
        if entities.len() > 1 && entities.iter().any(|entity| is(entity, wanted)) {
            entities.retain(|entity| !is(entity, other));
        }
        match entities[..] {
            [] => None,
            [Entity::External] => Some(Value::Foreign),
            _ => Some(Value::Known(entities)),
        }
    }

    /// What a call of `callee`, whose last name is `name`, gives.
    fn result(&self, callee: Value, user: Scope, name: &str, see: &mut dyn FnMut(Sight)) -> Value {
        let mut entities = match callee {
            Value::Known(entities) => entities,
            // A foreign type makes a foreign value, but a foreign function may return anything.
            Value::Foreign if name.starts_with(char::is_uppercase) => return Value::Foreign,
            _ => return Value::Unknown,
        };
        self.module_values(&mut entities, user, see);
        let kind = |id| self.linker.symbol(id).kind;
        if let Some(function) = symbols_of(&entities).find(|id| kind(*id).is_function()) {
            self.value_of(function)
        } else if symbols_of(&entities).any(|id| kind(id).has_members() || kind(id) == Kind::Alias)
        {
            Value::Known(entities)
        } else {
            Value::Unknown
        }
    }

    /// Adds the values of the modules that are used as one.
    fn module_values(&self, entities: &mut Entities, user: Scope, see: &mut dyn FnMut(Sight)) {
        if let Some(&module) = entities.iter().find(|entity| matches!(entity, Entity::File(_))) {
            let values = self.linker.member(
                self.family,
                module,
                Query { name: MODULE_VALUE, user, import: None },
            );
            see(Sight::Resolved(&values));
            include(entities, values);
        }
    }

    /// The type or value of a variable, or what an alias stands for.
    fn behind(&self, entities: &[Entity]) -> Value {
        let is_module = |id: SymbolId| self.linker.symbol(id).kind == Kind::Namespace;
        match symbols_of(entities).find(|id| self.has_value(*id)) {
            Some(id) => self.value_of(id),
            None if symbols_of(entities).all(is_module) => Value::Foreign,
            None => Value::Unknown,
        }
    }

    fn has_value(&self, id: SymbolId) -> bool {
        let symbol = self.linker.symbol(id);
        symbol.value.is_some() && !symbol.kind.is_function() && !symbol.kind.has_members()
    }

    fn value_of(&self, id: SymbolId) -> Value {
        match (&self.linker.symbol(id).value, self.fuel.get().checked_sub(1)) {
            (Some(chain), Some(fuel)) => {
                self.fuel.set(fuel);
                self.follow(id.inside(), chain, &mut |_| {})
            }
            _ => Value::Unknown,
        }
    }
}
