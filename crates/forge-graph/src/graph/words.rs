//! The kinds of nodes and edges.

use std::fmt;

use serde::{Deserialize, Serialize};

/// What a node is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// A source file, or another file that one imports.
    File,
    /// A package or library outside the repository.
    Module,
    /// A TypeScript namespace or an inline Rust module.
    Namespace,
    /// A class, a Swift actor or a Kotlin object.
    Class,
    /// A struct, a union or a record.
    Struct,
    /// An enum.
    Enum,
    /// An interface or an annotation.
    Interface,
    /// A Rust trait.
    Trait,
    /// A Swift protocol.
    Protocol,
    /// Another name for a type.
    Alias,
    /// Methods added to a type that is not in the repository.
    Extension,
    /// A function.
    Function,
    /// A Kotlin function whose name starts with a capital.
    Composable,
    /// A function of a type.
    Method,
    /// A constructor or an initialiser.
    Constructor,
    /// A field or a property.
    Field,
    /// A case of an enum.
    Variant,
    /// A variable outside any function.
    Variable,
    /// A constant outside any function.
    Constant,
    /// A macro.
    Macro,
}

/// What an edge says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EdgeKind {
    /// A file imports a file or a module.
    Imports,
    /// A type extends or implements another, or a method overrides one.
    Implements,
    /// A symbol, or the top level of a file, uses a symbol.
    References,
    /// A file or a symbol declares a symbol.
    Contains,
}

/// How an edge is known.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Basis {
    /// By the language's rules for imports, scopes and declared types.
    Resolved,
    /// A member's name matches, on a value whose type cannot be told. It may be wrong.
    Name,
}

/// When an import takes effect.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Timing {
    /// As the file is loaded or compiled.
    Load,
    /// When a function runs.
    Deferred,
    /// Only for the type checker.
    TypeOnly,
    /// It makes the file part of a crate, as Rust's `mod` does.
    Declaration,
    /// Only when a production file is compiled for its tests.
    Test,
}

impl Timing {
    /// Whether the imported file's code is run for the importer, sooner or later.
    pub(crate) fn runs(self) -> bool {
        matches!(self, Self::Load | Self::Deferred)
    }
}

impl Kind {
    /// Whether it is declared in a file, and so neither a file nor a module.
    pub fn is_symbol(self) -> bool {
        !matches!(self, Self::File | Self::Module)
    }

    pub(crate) fn is_type(self) -> bool {
        use Kind::{Class, Enum, Interface, Protocol, Struct, Trait};
        matches!(self, Class | Struct | Enum | Interface | Trait | Protocol)
    }

    pub(crate) fn has_members(self) -> bool {
        self.is_type() || self == Self::Extension
    }

    pub(crate) fn is_function(self) -> bool {
        matches!(
            self,
            Self::Function | Self::Composable | Self::Method | Self::Constructor | Self::Macro
        )
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

impl fmt::Display for EdgeKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}
