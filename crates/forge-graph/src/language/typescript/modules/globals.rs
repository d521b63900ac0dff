//! The names that need no import: those of `declare global`, and of `.d.ts` files that are scripts.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::workspace::Packages;
use crate::facts::{Role, Visibility};
use crate::language::typescript::{GLOBAL, RULES, is_javascript};
use crate::language::{FileId, Files, SymbolId, paths};

pub(super) struct Globals<'a> {
    files: &'a Files<'a>,
    by_name: FxHashMap<&'a str, Vec<SymbolId>>,
}

impl<'a> Globals<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let mut by_name = FxHashMap::<_, Vec<_>>::default();
        for (file, source) in files.sources(RULES.family) {
            let symbols = &source.facts.symbols;
            for (index, symbol) in (0..).zip(symbols) {
                let is_in_block =
                    symbol.parent.is_some_and(|it| symbols[it as usize].name == GLOBAL);
                if is_in_block || symbol.visibility == Visibility::Package {
                    by_name.entry(symbol.name.as_str()).or_default().push(SymbolId { file, index });
                }
            }
        }
        Self { files, by_name }
    }

    /// The nearest declaration in a package that holds the user. JavaScript has none: the globals
    /// that it runs with are the platform's, whatever a declaration says of them.
    pub(super) fn find(&self, user: FileId, name: &str, packages: &Packages) -> Option<SymbolId> {
        let (all, user) = (self.by_name.get(name)?, &self.files[user]);
        let visible = all.iter().copied().filter(|id| {
            let declarer = &self.files[id.file];
            let package = packages.around(declarer.path).next().map_or("", |it| it.folder);
            !is_javascript(user.path)
                && paths::below(user.path, package).is_some()
                && (declarer.facts.role == Role::Production || user.facts.role != Role::Production)
        });
        visible.min_by_key(|id| Reverse(paths::shared_depth(user.path, self.files[id.file].path)))
    }
}
