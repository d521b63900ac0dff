//! Carries a type through the pointers, options and collections of a language's own library.

use std::ops::ControlFlow;

use super::{Value, Walk};
use crate::facts::{Name, Usage};
use crate::language::Passage;
use crate::link::names::Query;
use crate::link::{Entities, symbols_of};

/// A value of a type such as `Option<T>`.
#[derive(Clone)]
pub(in crate::link) struct Holder {
    name: Name,
    outer: Value,
    content: Value,
}

impl Value {
    pub(super) fn holding(self, name: &str, content: Self) -> Self {
        Self::Holder(Box::new(Holder { name: name.into(), outer: self, content }))
    }

    /// Without what it holds.
    pub(super) fn outer(self) -> Self {
        match self {
            Self::Holder(holder) => holder.outer.outer(),
            value => value,
        }
    }
}

impl Walk<'_, '_> {
    /// What a value holds, if it is known to be a collection.
    pub(super) fn element(&self, value: &Value) -> Option<Value> {
        match value {
            Value::Collection(element) => Some((**element).clone()),
            Value::Known(entities) => self.element(&self.behind(entities)),
            _ => None,
        }
    }

    /// Goes on with the value whose member is meant, or breaks with one of the language's own.
    pub(super) fn pass(&self, mut owner: Value, query: Query) -> ControlFlow<Value, Value> {
        let giving = |value| {
            ControlFlow::Break(if query.usage.is_call() {
                Value::Giving(Box::new(value))
            } else {
                value
            })
        };
        let passage = |holder: Option<&str>| self.family.modules.passage(holder, query.name);
        loop {
            let Value::Holder(holder) = owner else {
                let passage = passage(None);
                match (passage, self.associated(&owner, passage, query)) {
                    (Passage::Same, _) if self.lacks(&owner, query) => return giving(owner),
                    (Passage::Open, _) if matches!(owner, Value::Foreign) => owner = Value::Unknown,
                    (Passage::Through(_), Some(target)) => owner = target,
                    (_, Some(value)) => return giving(value),
                    (_, None) => return ControlFlow::Continue(owner),
                }
                continue;
            };
            if !self.members(&holder.outer, query).is_empty() {
                return ControlFlow::Continue(holder.outer);
            }
            owner = match passage(Some(&holder.name)) {
                Passage::Same => return giving(Value::Holder(holder)),
                Passage::Content => return giving(holder.content),
                Passage::Into(name) => return giving(Value::Foreign.holding(name, holder.content)),
                Passage::Forward => holder.content,
                Passage::Open if matches!(holder.outer, Value::Foreign) => Value::Unknown,
                // A wrapper that leads through to a type parameter leads to its content.
                _ => match (passage(None), self.associated(&holder.outer, passage(None), query)) {
                    (Passage::Through(_), Some(Value::Unknown)) => holder.content,
                    _ => holder.outer,
                },
            };
        }
    }

    /// What the member stands for that a passage leads through, where the type lacks the one asked for.
    fn associated(&self, owner: &Value, passage: Passage, query: Query) -> Option<Value> {
        let (Passage::Through(name) | Passage::Associated(name)) = passage else { return None };
        let found = self.members(owner, Query { name, usage: Usage::Named, ..query });
        (found.len() == 1 && self.lacks(owner, query)).then(|| self.behind(&found))
    }

    /// Whether it is a type of which the repository declares no such member.
    fn lacks(&self, owner: &Value, query: Query) -> bool {
        match owner {
            Value::Known(all) => {
                symbols_of(all).any(|id| self.linker.symbol(id).kind.has_members())
                    && self.members(owner, query).is_empty()
            }
            other => matches!(other, Value::Foreign),
        }
    }

    fn members(&self, owner: &Value, query: Query) -> Entities {
        let Value::Known(owners) = owner else { return Entities::new() };
        let types = owners
            .iter()
            .filter(|it| symbols_of(&[**it]).any(|id| self.linker.symbol(id).kind.has_members()));
        types.flat_map(|it| self.linker.member(self.family, *it, query)).collect()
    }
}
