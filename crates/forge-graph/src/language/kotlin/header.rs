//! A Kotlin file's package, imports and annotations.

use super::{Reader, after, identifier};
use crate::facts::{Binds, Chain, Import};
use crate::language::jvm;
use crate::language::syntax::Node;

pub(super) fn package(root: Node<'_>) -> Vec<&str> {
    root.child("package_header").map(names).unwrap_or_default()
}

impl Reader<'_> {
    pub(super) fn import(&mut self, node: Node) {
        let names = names(node);
        let Some(last) = names.last() else { return };
        let import = match node.child("*") {
            Some(_) => jvm::import(&names, 0, Binds::All),
            None => jvm::import(
                &names,
                1,
                Binds::Name(after(node, "as").map_or(*last, identifier).into()),
            ),
        };
        self.outline.heading(node.span());
        self.outline.import(import, node.start());
    }

    /// `JvmName` gives the class in which Java finds the file's top level.
    pub(super) fn file_annotation(&mut self, node: Node) {
        self.children(node);
        let given = node.text().split_once("JvmName(").and_then(|(_, rest)| rest.split('"').nth(1));
        if let Some(name) = given {
            self.outline.import(
                Import { timing: None, ..Import::in_scope(Chain::path([name])) },
                node.start(),
            );
        }
    }
}

fn names(node: Node<'_>) -> Vec<&str> {
    node.child("qualified_identifier")
        .into_iter()
        .flat_map(Node::children)
        .map(identifier)
        .collect()
}
