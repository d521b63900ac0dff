//! A Java file's package and imports.

use super::Reader;
use crate::facts::Binds;
use crate::language::jvm;
use crate::language::syntax::Node;

pub(super) fn package(root: Node<'_>) -> Vec<&str> {
    root.child("package_declaration").map(names).unwrap_or_default()
}

/// The parts of the dotted name that a node holds.
fn names(node: Node<'_>) -> Vec<&str> {
    let parts = node.children().flat_map(|part| match part.kind() {
        "identifier" => vec![part.text()],
        "scoped_identifier" => names(part),
        _ => Vec::new(),
    });
    parts.collect()
}

impl Reader<'_> {
    pub(super) fn import(&mut self, node: Node) {
        let names = names(node);
        let Some(last) = names.last() else { return };
        let owner = usize::from(node.child("static").is_some());
        let import = match node.child("asterisk") {
            Some(_) => jvm::import(&names, owner, Binds::All),
            None => jvm::import(&names, owner + 1, Binds::Name((*last).into())),
        };
        self.outline.import(import, node.start());
    }
}
