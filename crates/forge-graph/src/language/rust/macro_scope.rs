//! Where a `macro_rules!` can be named without a path: below its module, and where `#[macro_use]`
//! or `#[macro_export]` takes it.

use rustc_hash::FxHashMap;

use super::imports::MACRO_USE;
use super::tree::Tree;
use crate::Kind;
use crate::facts::{Binds, Import, Visibility};
use crate::language::{FileId, Files, Scope, SymbolId};

pub(super) struct MacroScope<'a> {
    files: &'a Files<'a>,
    /// By the module that declares them, and each that takes them from it.
    textual: FxHashMap<(Scope, &'a str), Vec<SymbolId>>,
    /// By the root of their crate.
    exported: FxHashMap<(Scope, &'a str), Vec<SymbolId>>,
}

impl<'a> MacroScope<'a> {
    pub(super) fn new(files: &'a Files<'a>, tree: &Tree) -> Self {
        let mut all = Self { files, textual: FxHashMap::default(), exported: FxHashMap::default() };
        for (file, source) in files.sources("rust") {
            let symbols = (0..).zip(&source.facts.symbols);
            for (index, symbol) in symbols.filter(|(_, symbol)| symbol.kind == Kind::Macro) {
                let (id, name) = (SymbolId { file, index }, symbol.name.as_str());
                if let Some(owner) =
                    tree.crate_of(file).filter(|_| symbol.visibility == Visibility::Public)
                {
                    all.exported.entry((Scope::top(owner.root), name)).or_default().push(id);
                }
                let home = Some(Scope { file, symbol: symbol.parent })
                    .filter(|it| tree.module(*it) == *it);
                let takers = |module: &Scope| {
                    tree.above(*module).filter(|_| shares_macros(files, tree, *module))
                };
                for module in std::iter::successors(home, takers) {
                    all.textual.entry((module, name)).or_default().push(id);
                }
            }
        }
        all
    }

    pub(super) fn exported(&self, root: Scope, name: &'a str) -> &[SymbolId] {
        self.exported.get(&(root, name)).map_or(&[], Vec::as_slice)
    }

    /// `root_of` gives the crate that the first name of a path means.
    pub(super) fn find(
        &self,
        tree: &Tree,
        user: Scope,
        name: &str,
        root_of: impl Fn(&str) -> Option<FileId>,
    ) -> Vec<SymbolId> {
        let module = tree.module(user);
        let mut modules = std::iter::successors(Some(module), |module| tree.above(*module));
        if let Some(found) = modules.find_map(|module| self.textual.get(&(module, name))) {
            return found.clone();
        }
        let imports = |file: FileId| self.files[file].facts.imports.iter();
        let globs =
            imports(user.file).filter(|it| it.binds == Binds::All && it.path.names().count() == 1);
        let globs = globs.filter_map(|it| it.path.names().next());
        let root = tree.crate_of(user.file).into_iter().flat_map(|it| imports(it.root));
        let crates = globs.chain(root.filter_map(macro_source)).filter_map(root_of);
        let mut roots = std::iter::once(module).chain(crates.map(Scope::top));
        roots.find_map(|root| self.exported.get(&(root, name))).cloned().unwrap_or_default()
    }
}

/// Whether a module has `#[macro_use]`, inside it or on its `mod` item, or is an `include!`.
fn shares_macros(files: &Files, tree: &Tree, module: Scope) -> bool {
    let is_marked = |scope: Scope, name: &str| {
        let mut imports = files[scope.file].facts.imports.iter();
        imports.any(|it| it.scope == scope.symbol && macro_source(it) == Some(name))
    };
    let parent =
        tree.place(module.file).and_then(|place| place.parent).filter(|_| module.symbol.is_none());
    is_marked(module, "self")
        || parent.is_some_and(|(scope, import)| match &import.binds {
            Binds::Name(name) => is_marked(scope, name),
            _ => true,
        })
}

/// The module or crate that a `#[macro_use]` is on.
fn macro_source(import: &Import) -> Option<&str> {
    let mut names = import.path.names();
    names.next().filter(|first| *first == MACRO_USE).and(names.next())
}
