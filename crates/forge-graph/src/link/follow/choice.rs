//! Chooses among the things that share a name.

use super::{Value, Walk};
use crate::Kind;
use crate::facts::{Arguments, Arity, Meaning, Start, Symbol, Usage};
use crate::language::{BareMembers, Entity, Scope, SymbolId};
use crate::link::names::Query;
use crate::link::{Entities, symbols_of};

impl Walk<'_, '_> {
    /// Those of `entities` that a query means, if any.
    pub(super) fn choose(&self, mut entities: Entities, query: Query) -> Option<Value> {
        // An interface adds its members to the class of its name.
        let has_class = self.any(&entities, |it| it.kind == Kind::Class);
        self.keep(&mut entities, |Symbol { kind, .. }| match query.meaning {
            Meaning::Any => true,
            Meaning::Value => *kind != Kind::Alias && (*kind != Kind::Interface || has_class),
            Meaning::Type => kind.is_type() || matches!(kind, Kind::Alias | Kind::Variant),
            Meaning::Namespace => matches!(kind, Kind::Namespace | Kind::Enum),
        });
        // A field and a method may share a name, and a call tells them apart.
        let (wanted, other) = if query.usage.is_call() {
            (Kind::Method, Kind::Field)
        } else {
            (Kind::Field, Kind::Method)
        };
        if self.any(&entities, |it| it.kind == wanted) {
            self.keep(&mut entities, |it| it.kind != other);
        }
        // A type's own method comes before the one that it has for a trait.
        let is_for_trait =
            |it: &Entity| matches!(it, Entity::Symbol(id) if self.linker.trait_of(*id).is_some());
        if entities.len() > 1 && !entities.iter().all(is_for_trait) {
            entities.retain(|it| !is_for_trait(it));
        }
        // A function with just the call's labels comes before one that has more.
        let is_labelled = |symbol: &Symbol| matches!(symbol.arity, Arity::Labelled(_));
        if let Usage::Called(Arguments::Labelled(labels)) = query.usage
            && self.any(&entities, |it| is_labelled(it) && it.signature == labels.0)
        {
            self.keep(&mut entities, |it| !is_labelled(it) || it.signature == labels.0);
        }
        match entities[..] {
            [] => None,
            [Entity::External] => Some(Value::Foreign),
            _ => Some(Value::Known(entities)),
        }
    }

    /// Whether what is not known could rule a symbol out: the types of the arguments, the language's
    /// own overloads of an operator, or what `open_type` inherits from outside.
    pub(super) fn is_in_doubt(&self, entities: &[Entity], open_type: Option<SymbolId>) -> bool {
        let is_operator = |it: &Symbol| !it.name.contains(char::is_alphanumeric);
        self.overloads(entities).enumerate().any(|(nth, it)| nth > 0 || is_operator(it))
            || open_type.is_some()
                && symbols_of(entities).any(|id| self.linker.owner(id) != open_type)
    }

    /// The type in which a name is looked up first, if it has a supertype outside the repository.
    pub(super) fn open_type(&self, owner: &Value, user: Scope, is_bare: bool) -> Option<SymbolId> {
        let is_implied = is_bare && self.family.rules.bare_members == BareMembers::Everywhere;
        let this = is_implied.then(|| self.this(user, Start::This));
        let Value::Known(types) = this.as_ref().unwrap_or(owner) else { return None };
        let inherits =
            |id| self.linker.symbol(id).kind == Kind::Class || self.family.rules.structural;
        symbols_of(types)
            .find(|id| inherits(*id) && self.linker.hierarchy.has_foreign_supertype(*id))
    }

    /// The functions among them that only their parameters tell apart.
    pub(super) fn overloads(&self, entities: &[Entity]) -> impl Iterator<Item = &Symbol> {
        let symbols = symbols_of(entities).map(|id| self.linker.symbol(id));
        symbols.filter(|it| it.kind.is_function() && it.arity != Arity::Unknown)
    }

    /// Leaves modules as they are.
    pub(super) fn keep(&self, entities: &mut Entities, fits: impl Fn(&Symbol) -> bool) {
        entities.retain(|it| !matches!(it, Entity::Symbol(id) if !fits(self.linker.symbol(*id))));
    }

    fn any(&self, entities: &[Entity], fits: impl Fn(&Symbol) -> bool) -> bool {
        symbols_of(entities).any(|id| fits(self.linker.symbol(id)))
    }
}
