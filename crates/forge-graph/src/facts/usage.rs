//! What code does with a name, by which languages tell things of one name apart.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::Symbol;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Usage {
    /// It takes all that has the name, as an import does.
    Any,
    Named,
    Called(Arguments),
    /// As a macro is.
    Expanded,
}

/// What a call says of its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Arguments {
    Unstated,
    Counted(u8),
    Labelled(Labels),
}

/// Which calls a symbol can answer, in a language with overloads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Arity {
    Unknown,
    /// A call of its name means something else.
    Uncallable,
    /// The least and the most arguments.
    Between(u8, u8),
    /// The least arguments. Its `signature` is its parameters' `Labels`.
    Labelled(u8),
}

/// What a name must stand for, where a type and a value may share one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Meaning {
    Any,
    Value,
    Type,
    Namespace,
}

/// The labels of arguments or of parameters: a bit for each label, below their number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Labels(pub u32);

impl Usage {
    pub(crate) fn is_call(self) -> bool {
        matches!(self, Self::Called(_))
    }
}

impl Labels {
    const BITS: u32 = 28;

    /// An empty label is an argument without one.
    pub(crate) fn of<'a>(labels: impl Iterator<Item = &'a str> + Clone) -> Self {
        let bit = |label: &str| 1 << (xxh3_64(label.as_bytes()) % u64::from(Self::BITS));
        let count = labels.clone().count().min(14) as u32;
        Self(labels.filter(|it| !it.is_empty()).fold(count << Self::BITS, |all, it| all | bit(it)))
    }

    /// The same with more arguments, whose labels are not written.
    pub(crate) fn and_more(self) -> Self {
        Self(self.0 | u32::MAX << Self::BITS)
    }

    /// Whether a function has all of them. Its other parameters may have defaults.
    fn are_among(self, signature: u32) -> bool {
        (self.0 & !signature) << (u32::BITS - Self::BITS) == 0
    }
}

impl Symbol {
    /// Whether its name, used in this way, can mean it.
    pub(crate) fn suits(&self, usage: Usage) -> bool {
        match (self.arity, usage) {
            (Arity::Between(..) | Arity::Uncallable, Usage::Named) => !self.kind.is_function(),
            (Arity::Uncallable, Usage::Called(Arguments::Counted(_))) => false,
            (Arity::Between(least, most), Usage::Called(Arguments::Counted(count))) => {
                (least..=most).contains(&count)
            }
            (Arity::Labelled(least), Usage::Called(Arguments::Labelled(labels))) => {
                labels.are_among(self.signature) && labels.0 >> Labels::BITS >= least.min(14).into()
            }
            _ => true,
        }
    }
}
