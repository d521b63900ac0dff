//! An expression or a type, reduced to the names that lead to it.

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};

use super::{Arguments, Labels, Meaning};

/// Ends each step. A step is a plain name, or one of the marks below and what that calls for.
const END: char = '\0';
const VALUE: char = '\x01';
const TYPE: char = '\x02';
const NAMESPACE: char = '\x03';
const BARE: char = '\x04';
const KEY: char = '\x05';
const CALL: char = '\x06';
const COUNTED: char = '\x07';
const LABELLED: char = '\x08';
const EXPANSION: char = '\x0e';
const COLLECTION: char = '\x0f';
const ELEMENT: char = '\x10';
const CLOSE: char = '\x11';
const OPENINGS: [(char, Start); 5] = [
    ('\x12', Start::Scope),
    ('\x13', Start::This),
    ('\x14', Start::Super),
    ('\x15', Start::Unknown),
    ('\x16', Start::Foreign),
];

/// `a.b().c` is a start in scope and the steps `a`, `b`, a call and `c`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Chain {
    pub start: Start,
    /// Packed, because a file has thousands of chains and most then need no allocation.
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
    Name(&'a str, Meaning),
    /// A member of the value so far or, if that has none, a name in scope.
    Bare(&'a str),
    /// A key in a literal of the type so far: a member or, for a collection, a name in scope.
    Key(&'a str),
    Call(Arguments),
    /// The name before it is a macro's.
    Expansion,
    /// An array, a map or the like that holds such values.
    Collection,
    /// One of the values that a collection holds.
    Element,
    /// The value so far holds another, whose chain has this start and goes on to `Close`.
    Open {
        holder: &'a str,
        start: Start,
    },
    Close,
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

    pub(crate) fn member(self, name: &str) -> Self {
        self.member_as(name, Meaning::Any)
    }

    pub(crate) fn member_as(self, name: &str, meaning: Meaning) -> Self {
        let mark = match meaning {
            Meaning::Any => None,
            Meaning::Value => Some(VALUE),
            Meaning::Type => Some(TYPE),
            Meaning::Namespace => Some(NAMESPACE),
        };
        self.named(mark, name)
    }

    /// A name that is written alone, where this value's members are in scope too.
    pub(crate) fn bare(self, name: &str) -> Self {
        self.named(Some(BARE), name)
    }

    pub(crate) fn key(self, name: &str) -> Self {
        self.named(Some(KEY), name)
    }

    pub(crate) fn call(self) -> Self {
        self.step(Some(CALL), "")
    }

    /// A call that only the overloads for so many arguments can answer.
    pub(crate) fn call_with(self, arguments: usize) -> Self {
        self.step(Some(COUNTED), &format_compact!("{}", arguments.min(u8::MAX.into())))
    }

    /// A call that only the overloads with these labels can answer.
    pub(crate) fn call_labelled(self, labels: Labels) -> Self {
        self.step(Some(LABELLED), &format_compact!("{:x}", labels.0))
    }

    pub(crate) fn expansion(self) -> Self {
        self.step(Some(EXPANSION), "")
    }

    pub(crate) fn collection(self) -> Self {
        self.step(Some(COLLECTION), "")
    }

    pub(crate) fn element(mut self) -> Self {
        if self.steps().next_back() != Some(Step::Collection) {
            return self.step(Some(ELEMENT), "");
        }
        self.steps.truncate(self.steps.len() - 2);
        self
    }

    /// This type with another inside, as in `Option<T>`. `Modules::passage` is told the `holder`.
    pub(crate) fn holding(self, holder: &str, content: &Self) -> Self {
        let opening = OPENINGS.iter().find(|(_, start)| *start == content.start);
        let mut chain = self.step(opening.map(|(mark, _)| *mark), holder);
        chain.steps.push_str(&content.steps);
        chain.step(Some(CLOSE), "")
    }

    pub(crate) fn steps(&self) -> impl DoubleEndedIterator<Item = Step<'_>> + Clone {
        self.steps.split_terminator(END).map(Step::of)
    }

    pub(crate) fn names(&self) -> impl DoubleEndedIterator<Item = &str> + Clone {
        self.steps().filter_map(Step::name)
    }

    /// Whether anything could be learned of the value that it stands for.
    pub(crate) fn is_telling(&self) -> bool {
        // `x = x.next()`, line after line, must not make ever longer chains.
        (self.start != Start::Unknown || self.steps.starts_with(BARE)) && self.steps.len() <= 160
    }

    /// A parser that recovers from an error gives empty names, which are left out. A quoted name
    /// may hold anything, and one that could pass for a mark is replaced.
    fn named(self, mark: Option<char>, name: &str) -> Self {
        match name {
            "" => self,
            _ if name.bytes().any(|byte| byte < b' ') => self.step(mark, "_"),
            _ => self.step(mark, name),
        }
    }

    fn step(mut self, mark: Option<char>, text: &str) -> Self {
        self.steps.extend(mark);
        self.steps.push_str(text);
        self.steps.push(END);
        self
    }
}

impl<'a> Step<'a> {
    pub(crate) fn name(self) -> Option<&'a str> {
        match self {
            Self::Name(name, _) | Self::Bare(name) | Self::Key(name) => Some(name),
            _ => None,
        }
    }

    fn of(text: &'a str) -> Self {
        let Some(mark) = text.bytes().next().filter(|byte| *byte < b' ').map(char::from) else {
            return Self::Name(text, Meaning::Any);
        };
        let rest = &text[1..];
        let call =
            |arguments: Option<Arguments>| Self::Call(arguments.unwrap_or(Arguments::Unstated));
        match mark {
            VALUE => Self::Name(rest, Meaning::Value),
            TYPE => Self::Name(rest, Meaning::Type),
            NAMESPACE => Self::Name(rest, Meaning::Namespace),
            BARE => Self::Bare(rest),
            KEY => Self::Key(rest),
            CALL => call(None),
            COUNTED => call(rest.parse().ok().map(Arguments::Counted)),
            LABELLED => {
                call(u32::from_str_radix(rest, 16).ok().map(Labels).map(Arguments::Labelled))
            }
            EXPANSION => Self::Expansion,
            COLLECTION => Self::Collection,
            ELEMENT => Self::Element,
            _ => match OPENINGS.iter().find(|(opening, _)| *opening == mark) {
                Some(&(_, start)) => Self::Open { holder: rest, start },
                None => Self::Close,
            },
        }
    }
}
