//! Swift.

mod declarations;
mod expressions;
mod gaps;
mod modules;
mod package;
mod podspec;
mod statements;
mod targets;
mod types;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::syntax::{Grammar, Node};
use super::{BareMembers, Files, Language, Modules, Rules, paths};
use crate::facts::{Chain, Outline, Role, Visibility};

pub(super) struct Swift;

/// Walks one file's syntax.
struct Reader<'o> {
    outline: &'o mut Outline,
    /// Of a declaration here that states none.
    visibility: Visibility,
    /// Whether a method named `test…` is a test.
    has_xctest: bool,
    /// What a `return` here gives.
    result: Chain,
    /// The type that each `.name` belongs to, by the offset of the name.
    implied: FxHashMap<usize, Chain>,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_swift::LANGUAGE));

static RULES: Rules = Rules {
    family: "swift",
    bare_members: BareMembers::Everywhere,
    closed_namespaces: false,
    imports_whole_packages: false,
    structural: false,
    open_types: true,
    runs_at_load: false,
    common_members: "add allSatisfy append async cancel compactMap contains count data decode description \
        encode enumerated error failure filter first flatMap forEach get hash height id index insert isEmpty \
        joined key keys last lock main map max min name next none path rawValue reduce remove removeAll \
        removeValue resume set size some sorted split string success sync type unlock url value values width \
        x y zero",
};

impl Language for Swift {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn name_for(&self, path: &str) -> Option<&'static str> {
        (paths::extension(path) == "swift").then_some("Swift")
    }

    /// A file becomes a test when it is found to hold one.
    fn role(&self, path: &str) -> Role {
        if targets::test_folder(path).is_some() { Role::Support } else { Role::Production }
    }

    fn read(&self, _path: &str, text: &str, outline: &mut Outline) {
        if let Some(tree) = GRAMMAR.parse(&gaps::bridge(text), outline) {
            let mut reader = Reader {
                has_xctest: outline.role() != Role::Production,
                outline,
                visibility: Visibility::Package,
                result: Chain::unknown(),
                implied: FxHashMap::default(),
            };
            reader.members(tree.root());
        }
    }

    fn is_manifest(&self, path: &str) -> bool {
        matches!(paths::name(path), "Package.swift" | "project.pbxproj")
            || paths::extension(path) == "podspec"
    }

    fn modules<'a>(&self, files: &'a Files<'a>) -> Box<dyn Modules + 'a> {
        Box::new(modules::Layout::new(files))
    }
}

/// An identifier, without the backticks that let it be a keyword.
fn name_of(node: Node<'_>) -> &str {
    node.text().trim_matches('`')
}

/// The arguments in a call's parentheses or brackets.
fn arguments(suffix: Node<'_>) -> impl Iterator<Item = Node<'_>> + Clone {
    suffix.children().filter(|it| it.kind() == "value_arguments").flat_map(Node::children)
}
