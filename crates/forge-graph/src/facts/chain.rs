//! An expression or a type, reduced to the names that lead to it.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

/// No name of any language holds it.
const END: char = '\0';

/// `a.b().c` is a start in scope and the steps `a`, `b`, a call and `c`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Chain {
    pub start: Start,
    /// Each step with `END` after it. A call is an empty step.
    steps: CompactString,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Start {
    /// The first step is a name in scope.
    Scope,
    /// The type that holds the code.
    This,
    /// That type's supertypes.
    Super,
    /// A value of any type. Its members can only be matched by name.
    Unknown,
    /// A value whose type is not in the repository, such as a string literal.
    Foreign,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step<'a> {
    Name(&'a str),
    Call,
}

impl Chain {
    pub(crate) fn at(start: Start) -> Self {
        Self { start, steps: CompactString::default() }
    }

    pub(crate) fn empty() -> Self {
        Self::at(Start::Scope)
    }

    pub(crate) fn unknown() -> Self {
        Self::at(Start::Unknown)
    }

    pub(crate) fn foreign() -> Self {
        Self::at(Start::Foreign)
    }

    /// A path from a name in scope that no local variable can hide.
    pub(crate) fn path<'a>(names: impl IntoIterator<Item = &'a str>) -> Self {
        names.into_iter().fold(Self::empty(), Self::member)
    }

    /// A parser that recovers from an error gives empty names, which are left out.
    pub(crate) fn member(mut self, name: &str) -> Self {
        if !name.is_empty() {
            self.steps.push_str(name);
            self.steps.push(END);
        }
        self
    }

    pub(crate) fn call(mut self) -> Self {
        self.steps.push(END);
        self
    }

    pub(crate) fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let steps = self.steps.split_terminator(END);
        steps.map(|step| if step.is_empty() { Step::Call } else { Step::Name(step) })
    }

    pub(crate) fn names(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.steps.split_terminator(END).filter(|step| !step.is_empty())
    }

    /// Whether anything could be learned of the value that it stands for.
    pub(crate) fn is_telling(&self) -> bool {
        // `x = x.next()`, line after line, must not make ever longer chains.
        self.start != Start::Unknown && self.steps.len() <= 160
    }
}
