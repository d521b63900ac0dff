//! Kotlin.

mod declarations;
mod expressions;
mod functions;
mod header;
mod lexer;
mod respelling;
mod statements;
mod types;

use std::sync::LazyLock;

use self::respelling::Respelled;
use super::jvm::{self, Packages, Sources};
use super::syntax::{Grammar, Node};
use super::{Files, Language, Modules, Rules, paths};
use crate::facts::{Chain, Outline, Role};

pub(super) struct Kotlin;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_kotlin_ng::LANGUAGE));

/// Walks a file's syntax.
struct Reader<'o> {
    outline: &'o mut Outline,
    sources: Sources,
    /// Inside a lambda, the value whose members may be in scope. It is unknown unless a scope
    /// function such as `apply` names it.
    receiver: Option<Chain>,
}

impl Language for Kotlin {
    fn rules(&self) -> &'static Rules {
        &jvm::RULES
    }

    fn name_for(&self, path: &str) -> Option<&'static str> {
        matches!(paths::extension(path), "kt" | "kts").then_some("Kotlin")
    }

    fn role(&self, path: &str) -> Role {
        jvm::role(path)
    }

    fn read(&self, path: &str, text: &str, outline: &mut Outline) {
        let respelled = Respelled::new(text);
        let origin = |at| respelled.origin(at);
        if let Some(tree) = GRAMMAR.parse_respelled(text, &respelled.text, origin, outline) {
            // Only a script has expressions at its top. Elsewhere the grammar has misread something.
            let misread = tree
                .root()
                .children()
                .find(|it| it.kind().ends_with("_expression") || it.kind() == "assignment");
            if let Some(node) = misread.filter(|_| paths::extension(path) == "kt") {
                outline.syntax_error(node.start());
            }
            let sources = Sources::enter(path, &header::package(tree.root()), outline);
            Reader { outline, sources, receiver: None }
                .members(tree.root(), &declarations::Owner::File);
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

    fn visit_child(&mut self, node: Node, kind: &str) {
        node.child(kind).into_iter().for_each(|child| self.visit(child));
    }

    fn in_block<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.outline.enter();
        let result = read(self);
        self.outline.leave();
        result
    }
}

/// An identifier, without any backticks.
fn identifier(node: Node<'_>) -> &str {
    node.text().trim_matches('`')
}

/// The name that a declaration gives.
fn name_of(node: Node<'_>) -> &str {
    node.child("identifier").map_or("", identifier)
}

/// The child that follows a keyword or a sign.
fn after<'t>(node: Node<'t>, token: &str) -> Option<Node<'t>> {
    node.tokens().skip_while(|it| it.kind() != token).nth(1)
}
