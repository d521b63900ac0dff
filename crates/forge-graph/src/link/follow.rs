//! Follows a chain, step by step, through modules, types and the declared types of values.

mod choice;
mod holders;
mod members;

use std::cell::Cell;
use std::iter::Peekable;

use self::holders::Holder;
use super::names::Query;
use super::{Entities, Family, Linker, include, symbols_of};
use crate::Kind;
use crate::facts::{Arity, Chain, MODULE_VALUE, Meaning, Start, Step, Usage};
use crate::language::{Entity, FileId, Scope, SymbolId};

/// How many declared values one chain may be followed through. They can form a loop.
const FUEL: u32 = 24;

/// What a chain has come to.
#[derive(Clone)]
pub(super) enum Value {
    Known(Entities),
    /// The supertypes of this type.
    Above(SymbolId),
    /// A collection of the language's own, of such values.
    Collection(Box<Value>),
    Holder(Box<Holder>),
    /// A method of the language's own, whose call gives this.
    Giving(Box<Value>),
    /// A foreign type, by one of the extensions that the repository gives it.
    Extended(SymbolId),
    Foreign,
    Unknown,
}

/// What one name of a chain was found to be.
pub(super) enum Sight<'s> {
    Resolved(&'s [Entity]),
    /// A symbol that only types which are not known could rule out: one of several overloads, a
    /// function that is called like a method, or a member that is added to a foreign type.
    Candidate(SymbolId),
    /// A module that is used as a value, so that any of its exports may be.
    Module(FileId),
    /// A member of a value whose type is not known.
    Unplaced {
        name: &'s str,
        usage: Usage,
    },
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
        while let Value::Known(entities) = value.outer() {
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
        self.follow_steps(user, chain.start, &mut chain.steps().peekable(), see)
    }

    /// Goes on to the end of the chain, or of the holder's content that it is in.
    fn follow_steps<'c>(
        &self,
        user: Scope,
        start: Start,
        steps: &mut Peekable<impl Iterator<Item = Step<'c>>>,
        see: &mut dyn FnMut(Sight),
    ) -> Value {
        let mut value = match start {
            Start::Scope | Start::Unknown => Value::Unknown,
            Start::Foreign => Value::Foreign,
            Start::This | Start::Super => self.this(user, start),
        };
        let (mut last_name, mut previous): (_, Option<Step>) = (None, None);
        while let Some(step) = steps.next() {
            let usage = match steps.peek() {
                Some(Step::Call(arguments)) => Usage::Called(*arguments),
                Some(Step::Expansion) => Usage::Expanded,
                _ => Usage::Named,
            };
            let query = |name, meaning| Query { usage, meaning, ..Query::new(name, user) };
            let is_common = |name| self.family.common_members.contains(name);
            let holder = (usage.is_call() && step.name().is_some_and(is_common))
                .then(|| {
                    self.open_type(
                        &value,
                        user,
                        last_name.is_none() && start == Start::Scope
                            || matches!(step, Step::Bare(_)),
                    )
                })
                .flatten();
            value = match step {
                Step::Name(name, meaning) if last_name.is_none() && start == Start::Scope => {
                    self.in_scope(query(name, meaning), see)
                }
                Step::Name(name, meaning) => {
                    let owner_name = previous.and_then(Step::name);
                    self.member_or_lent(value, owner_name, query(name, meaning), see)
                }
                Step::Bare(name) => self.bare(value, query(name, Meaning::Any), see),
                Step::Key(name) if self.element(&value).is_some() => {
                    self.in_scope(query(name, Meaning::Any), see)
                }
                Step::Key(name) => self.member(value, query(name, Meaning::Any), see),
                Step::Call(_) | Step::Expansion => {
                    self.result(value, user, last_name.unwrap_or_default(), see)
                }
                Step::Collection => Value::Collection(Box::new(value)),
                Step::Element => self.element(&value).unwrap_or(Value::Unknown),
                Step::Open { holder, start } => {
                    value.holding(holder, self.follow_steps(user, start, steps, see))
                }
                Step::Close => break,
            };
            if let (Some(_), Value::Known(entities)) = (step.name(), &mut value) {
                if self.is_in_doubt(entities, holder) {
                    symbols_of(entities).for_each(|id| see(Sight::Candidate(id)));
                } else {
                    see(Sight::Resolved(entities));
                }
                if steps.peek().is_none() {
                    if let [Entity::File(module)] = entities[..] {
                        see(Sight::Module(module));
                    }
                    self.module_values(entities, user, see);
                }
            }
            (last_name, previous) = (step.name().or(last_name), Some(step));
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

    /// What a call of `callee`, whose last name is `name`, gives.
    fn result(&self, callee: Value, user: Scope, name: &str, see: &mut dyn FnMut(Sight)) -> Value {
        let mut entities = match callee {
            Value::Known(entities) => entities,
            Value::Giving(value) => return *value,
            Value::Extended(_) => return callee,
            // A foreign type makes a foreign value, but a foreign function may return anything.
            Value::Foreign if name.starts_with(char::is_uppercase) => return Value::Foreign,
            _ => return Value::Unknown,
        };
        self.module_values(&mut entities, user, see);
        let kind = |id| self.linker.symbol(id).kind;
        let is_accessor = |id| {
            let symbol = self.linker.symbol(id);
            symbol.kind == Kind::Field && (symbol.name != name || symbol.arity != Arity::Unknown)
        };
        if let Some(function) =
            symbols_of(&entities).find(|id| kind(*id).is_function() || is_accessor(*id))
        {
            let result = &self.linker.symbol(function).value;
            let is_agreed = self.overloads(&entities).all(|it| it.value == *result);
            if is_agreed { self.value_of(function) } else { Value::Unknown }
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
            let values = self.linker.member(self.family, module, Query::new(MODULE_VALUE, user));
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
        let is_getter = symbol.arity == Arity::Between(0, 0);
        symbol.value.is_some()
            && (is_getter || !symbol.kind.is_function())
            && symbol.kind != Kind::Extension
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
