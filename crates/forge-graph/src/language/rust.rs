//! Rust.

mod attributes;
mod cargo;
mod expressions;
mod imports;
mod items;
mod macro_scope;
mod macros;
mod modules;
mod patterns;
mod reader;
mod standard;
mod tokens;
mod tree;
mod types;

use std::sync::LazyLock;

use super::syntax::Grammar;
use super::{BareMembers, Files, Language, Modules, Rules, manifest, paths};
use crate::Fault;
use crate::facts::{Outline, Role};

pub(super) struct Rust;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_rust::LANGUAGE));

static RULES: Rules = Rules {
    family: "rust",
    bare_members: BareMembers::Nowhere,
    closed_namespaces: true,
    imports_whole_packages: false,
    structural: false,
    open_types: false,
    runs_at_load: false,
    common_members: standard::MEMBERS,
};

impl Language for Rust {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn name_for(&self, path: &str) -> Option<&'static str> {
        (paths::extension(path) == "rs").then_some("Rust")
    }

    /// A path says nothing: the target and the `mod` items that lead to a file decide.
    fn role(&self, _path: &str) -> Role {
        Role::Production
    }

    fn read(&self, _path: &str, text: &str, outline: &mut Outline) {
        if let Some(tree) = GRAMMAR.parse(text, outline) {
            reader::read(tree.root(), outline);
        }
    }

    fn is_manifest(&self, path: &str) -> bool {
        cargo::is_manifest(path)
    }

    fn check_manifest(&self, _path: &str, text: &str) -> Result<bool, Fault> {
        manifest::toml(text).map(|_| true)
    }

    fn modules<'a>(&self, files: &'a Files<'a>) -> Box<dyn Modules + 'a> {
        Box::new(modules::Layout::new(files))
    }
}
