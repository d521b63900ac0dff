//! What the graph needs of a language.
//!
//! A language reads one file into facts, and says where its imports lead. Scopes, re-exports,
//! inheritance and matching by name are the linker's, and the same for all.

mod files;
#[cfg(feature = "go")]
mod go;
#[cfg(feature = "java")]
mod java;
#[cfg(any(feature = "java", feature = "kotlin"))]
mod jvm;
#[cfg(feature = "kotlin")]
mod kotlin;
#[cfg(any(feature = "python", feature = "rust"))]
mod manifest;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "rust")]
mod rust;
#[cfg(feature = "swift")]
mod swift;
#[cfg(any(
    feature = "go",
    feature = "java",
    feature = "kotlin",
    feature = "python",
    feature = "rust",
    feature = "swift"
))]
mod syntax;
#[cfg(feature = "typescript")]
mod typescript;

pub(crate) use files::{File, FileId, Files, paths};

use crate::Fault;
use crate::facts::{Import, Name, Outline, Role, Usage, Visibility};

pub(crate) static LANGUAGES: &[&dyn Language] = &[
    #[cfg(feature = "go")]
    &go::Go,
    #[cfg(feature = "java")]
    &java::Java,
    #[cfg(feature = "kotlin")]
    &kotlin::Kotlin,
    #[cfg(feature = "python")]
    &python::Python,
    #[cfg(feature = "rust")]
    &rust::Rust,
    #[cfg(feature = "swift")]
    &swift::Swift,
    #[cfg(feature = "typescript")]
    &typescript::TypeScript,
];

pub(crate) trait Language: Sync {
    fn rules(&self) -> &'static Rules;

    /// The language's name for a person, if the file at `path` is written in it.
    fn name_for(&self, path: &str) -> Option<&'static str>;

    /// What the path alone says of a source file.
    fn role(&self, path: &str) -> Role;

    fn read(&self, path: &str, text: &str, outline: &mut Outline);

    /// Whether `modules` may need the text of the file at `path`. It may be a source file too.
    fn is_manifest(&self, _path: &str) -> bool {
        false
    }

    /// Whether to keep such a file's text, or why it cannot be used.
    fn check_manifest(&self, _path: &str, _text: &str) -> Result<bool, Fault> {
        Ok(true)
    }

    /// Called once for each family, on any one of its languages.
    fn modules<'a>(&self, files: &'a Files<'a>) -> Box<dyn Modules + 'a>;
}

/// How names are found in a language.
pub(crate) struct Rules {
    /// Languages of one family import one another. It starts the id of an external module.
    pub family: &'static str,
    pub bare_members: BareMembers,
    /// The names around a namespace cannot be seen inside it.
    pub closed_namespaces: bool,
    /// To import a package is to import all its files, and not just those whose names are used.
    pub imports_whole_packages: bool,
    /// A type implements every interface whose methods it has, and of the members that it takes
    /// from others the shallowest wins.
    pub structural: bool,
    /// Any module may add members to any type, even a foreign one, for those who import it.
    pub open_types: bool,
    /// The code at the top of a file runs when the file is loaded.
    pub runs_at_load: bool,
    /// The members of the standard library's types, with spaces between them. They are never
    /// matched by name.
    pub common_members: &'static str,
}

/// Where a type's members can be named without `this`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum BareMembers {
    Nowhere,
    /// In its body, but not in its methods.
    InBody,
    /// In all its code, and the inherited ones too.
    Everywhere,
}

/// How one family's files make up modules. No answer may depend on the order of a hash map.
pub(crate) trait Modules: Send + Sync {
    /// The module that an import with a specifier names: a file, a package or `External`. `None`
    /// means that it should be in the repository, and is not.
    fn locate(&self, from: FileId, import: &Import) -> Option<Entity>;

    /// The source files that may take the place of the `located` one, as on another platform.
    fn alternatives(&self, _from: FileId, _import: &Import, _located: FileId) -> Vec<FileId> {
        Vec::new()
    }

    /// The name of the external module that an import leads to.
    fn external_name(&self, import: &Import) -> String;

    /// The module that `name` means in another repository. It is an import's specifier or, if
    /// that has none, the first name of its path.
    fn offer(&self, name: &str) -> Option<Entity>;

    /// The files of each `Entity::Package`, in order.
    fn packages(&self) -> &[Vec<FileId>] {
        &[]
    }

    /// The package whose names a file has without an import.
    fn home(&self, _file: FileId) -> Option<u32> {
        None
    }

    /// A module below `module`, tried when that declares no such name.
    fn submodule(&self, _module: Entity, _name: &str) -> Option<Entity> {
        None
    }

    /// What a name means when nothing in scope declares it.
    fn ambient(&self, _scope: Scope, _name: &str) -> Option<Entity> {
        None
    }

    /// The same for the name of a macro.
    fn ambient_macros(&self, _scope: Scope, _name: &str) -> Vec<SymbolId> {
        Vec::new()
    }

    /// Whether a name that is used so can mean `entity`. If not, it does not hide others either.
    fn suits(&self, _entity: Entity, _usage: Usage) -> bool {
        true
    }

    /// Whether the compiler drops an import of this symbol, as it does one of a mere type.
    fn is_erased(&self, _symbol: SymbolId) -> bool {
        false
    }

    /// What `declarer` calls a member that is a property to one of the two files, and a method to
    /// the other. It is tried when a type has no member `name`.
    fn accessor(&self, _user: FileId, _declarer: FileId, _name: &str) -> Option<Name> {
        None
    }

    /// What comes of a member that the repository does not declare. `holder` is the name given to
    /// `Chain::holding`, or `None` for a value that holds no other.
    fn passage(&self, _holder: Option<&str>, _member: &str) -> Passage {
        Passage::Closed
    }

    /// Whether `user` can name what another file, `declarer`, has declared. It is asked where no
    /// import names the symbol: for a package, a wildcard and a match by name. Whoever may use
    /// what is private to a file has its private imports too.
    fn may_use(&self, _user: FileId, _declarer: FileId, visibility: Visibility) -> bool {
        visibility != Visibility::File
    }

    /// The files that are loaded before this one, though it does not import them.
    fn loaded_before(&self, _file: FileId) -> Vec<FileId> {
        Vec::new()
    }

    /// A file's role, where other files decide it.
    fn role(&self, _file: FileId) -> Option<Role> {
        None
    }
}

/// Where a member that the language itself gives to a value leads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Passage {
    /// Nowhere that is known.
    Closed,
    /// It may be a member of any type.
    Open,
    /// It is a member of the content, as with a smart pointer.
    Forward,
    /// It is a member of what the type's member of this name stands for, if it has one.
    Through(&'static str),
    /// Its call gives what the type's member of this name stands for.
    Associated(&'static str),
    /// Its call gives a value of the same type.
    Same,
    /// It gives the content.
    Content,
    /// Its call gives the content in this other holder.
    Into(&'static str),
}

/// What a name can stand for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Entity {
    File(FileId),
    /// An index into `Modules::packages`.
    Package(u32),
    Symbol(SymbolId),
    /// Something outside the repository.
    External,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct SymbolId {
    pub file: FileId,
    /// An index into that file's symbols.
    pub index: u32,
}

/// The inside of a symbol or, with none, the top of a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Scope {
    pub file: FileId,
    pub symbol: Option<u32>,
}

/// The language of a source file.
pub(crate) fn of(path: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|language| language.name_for(path).is_some())
}

/// The language that may need a file as a manifest.
pub(crate) fn of_manifest(path: &str) -> Option<&'static dyn Language> {
    LANGUAGES.iter().copied().find(|language| language.is_manifest(path))
}

impl SymbolId {
    pub(crate) fn inside(self) -> Scope {
        Scope { file: self.file, symbol: Some(self.index) }
    }
}

impl Scope {
    pub(crate) fn top(file: FileId) -> Self {
        Self { file, symbol: None }
    }

    pub(crate) fn id(self) -> Option<SymbolId> {
        Some(SymbolId { file: self.file, index: self.symbol? })
    }
}
