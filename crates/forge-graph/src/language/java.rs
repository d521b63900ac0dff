//! Java.

mod declarations;
mod expressions;
mod header;
mod statements;
mod types;

use std::sync::LazyLock;

use super::jvm::{self, Packages, Sources};
use super::syntax::{Grammar, Node};
use super::{Files, Language, Modules, Rules, paths};
use crate::facts::{Outline, Role};

pub(super) struct Java;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_java::LANGUAGE));

/// Walks a file's syntax.
struct Reader<'o> {
    outline: &'o mut Outline,
    sources: Sources,
}

impl Language for Java {
    fn rules(&self) -> &'static Rules {
        &jvm::RULES
    }

    fn name_for(&self, path: &str) -> Option<&'static str> {
        (paths::extension(path) == "java").then_some("Java")
    }

    fn role(&self, path: &str) -> Role {
        jvm::role(path)
    }

    fn read(&self, path: &str, text: &str, outline: &mut Outline) {
        if let Some(tree) = GRAMMAR.parse(text, outline) {
            let sources = Sources::enter(path, &header::package(tree.root()), outline);
            Reader { outline, sources }.children(tree.root());
        }
    }

    fn modules<'a>(&self, files: &'a Files<'a>) -> Box<dyn Modules + 'a> {
        Box::new(Packages::new(files))
    }
}

impl Reader<'_> {
    fn children(&mut self, node: Node) {
        node.children().for_each(|child| self.visit(child));
    }

    fn visit_field(&mut self, node: Node, field: &'static str) {
        node.fields(field).for_each(|child| self.visit(child));
    }

    fn visit_child(&mut self, node: Node, kind: &str) {
        node.child(kind).into_iter().for_each(|child| self.visit(child));
    }

    fn in_block(&mut self, read: impl FnOnce(&mut Self)) {
        self.outline.enter();
        read(self);
        self.outline.leave();
    }
}
