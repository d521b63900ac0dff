//! What one file says by itself: its symbols, its imports and the names that it uses.
//!
//! Facts depend on the file's path and text alone, which is what lets a rebuild keep them.

mod chain;
mod outline;
mod usage;

use std::ops::RangeInclusive;

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

pub(crate) use chain::{Chain, Start, Step};
pub(crate) use outline::Outline;
pub(crate) use usage::{Arguments, Arity, Labels, Meaning, Usage};

use crate::{Kind, Timing};

pub(crate) type Name = CompactString;

/// What a module binds to this name is the module's own value, as in `module.exports = f`.
pub(crate) const MODULE_VALUE: &str = "=";

#[derive(Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Facts {
    pub role: Role,
    /// The package that the file declares itself part of.
    pub package: Name,
    pub lines: u32,
    /// A symbol comes after the one that holds it.
    pub symbols: Vec<Symbol>,
    pub imports: Vec<Import>,
    pub uses: Vec<Use>,
    /// The lines of import statements and the like.
    pub headings: Vec<RangeInclusive<u32>>,
}

/// What code is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Role {
    #[default]
    Production,
    /// Only tests use it.
    Support,
    /// A test runner runs it.
    Test,
}

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Symbol {
    pub name: Name,
    pub kind: Kind,
    /// The index of the symbol that holds it.
    pub parent: Option<u32>,
    pub first_line: u32,
    pub last_line: u32,
    pub role: Role,
    pub visibility: Visibility,
    /// The language calls it without naming it, as it does a constructor or an operator. Whatever
    /// uses its type or, at the top of a file, loads that file then depends on it.
    pub implicit: bool,
    /// A variable's type or value, a function's result, the type that an alias or an extension
    /// stands for, or the one that a type is defined as.
    pub value: Option<Chain>,
    /// The type of `this` in a function that is called like a method but found like a function.
    pub receiver: Option<Chain>,
    /// Methods that can stand in for one another have the same, where the language tells them apart.
    pub signature: u32,
    pub arity: Arity,
    pub overrides: Overrides,
}

/// Which inherited members of its name a member stands in for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Overrides {
    /// Those with its signature or, if there are none, the nearest.
    ByName,
    BySignature,
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Visibility {
    File,
    /// A package, crate or module. `Modules::may_use` says which files that is.
    Package,
    Public,
}

/// One name that a file takes from elsewhere. A statement with several names makes several.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Import {
    /// The module, for `Modules::locate`. With `None`, `path` starts at a name in scope.
    pub specifier: Option<Name>,
    /// The names that lead from the module to what is imported. Its start is not read.
    pub path: Chain,
    pub binds: Binds,
    pub seen: Seen,
    /// `None` only binds a name, and makes no edge.
    pub timing: Option<Timing>,
    /// The index of the symbol that holds it.
    pub scope: Option<u32>,
    pub line: u32,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Binds {
    Nothing,
    Name(Name),
    /// The name that the imported package declares or, if it is not here, this one.
    PackageName(Name),
    /// Every name of what is imported.
    All,
}

/// Who can use the names that an import binds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Seen {
    Inside,
    /// Only those who import from this module.
    Outside,
    Both,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct Use {
    /// The index of the symbol that holds it.
    pub scope: Option<u32>,
    /// If the chain names a supertype of that symbol, a number that keeps their order.
    pub supertype: Option<u32>,
    pub chain: Chain,
    pub line: u32,
}

impl Import {
    /// An import of a whole module as the file loads, which binds nothing.
    pub(crate) fn of(specifier: &str) -> Self {
        Self { specifier: Some(specifier.into()), ..Self::in_scope(Chain::empty()) }
    }

    /// The same for a path that starts at a name in scope.
    pub(crate) fn in_scope(path: Chain) -> Self {
        Self {
            specifier: None,
            path,
            binds: Binds::Nothing,
            seen: Seen::Inside,
            timing: Some(Timing::Load),
            scope: None,
            line: 0,
        }
    }
}
