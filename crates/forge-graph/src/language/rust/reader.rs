//! The state of a walk over one file, and over the macro arguments that are parsed apart from it.

use std::collections::BTreeSet;
use std::ops::Range;

use smallvec::SmallVec;

use super::attributes::Attributes;
use crate::Kind;
use crate::facts::{Chain, Outline, Role, Symbol};
use crate::language::syntax::Node;

/// The names of a path, without its type arguments.
pub(super) type Path<'t> = SmallVec<[&'t str; 4]>;

pub(super) struct Reader<'o> {
    pub outline: &'o mut Outline,
    /// What turns an offset into the text that was parsed into one into the file.
    pub shift: isize,
    /// How many macro calls are around the current place.
    pub depth: usize,
    /// Whether the current place is compiled for tests alone.
    pub is_for_tests: bool,
    pub owner: Owner,
    /// The inline modules around the current place, as a folder with `/` after it.
    pub folder: String,
    /// The paths that the innermost symbol has imported by naming them.
    pub named_paths: BTreeSet<Chain>,
}

/// The `impl` block or the trait around the current place.
#[derive(Clone, Default)]
pub(super) struct Owner {
    /// The path of the type that `Self` is.
    pub path: Option<Chain>,
    /// The type of `self`, where that is more than the type that is extended.
    pub receiver: Option<Chain>,
    /// The members are a trait's, and as visible as it is.
    pub is_trait: bool,
}

pub(super) fn read(root: Node, outline: &mut Outline) {
    let is_for_tests = Attributes::inside(root).is_for_tests();
    if is_for_tests {
        outline.set_file_role(Role::Support);
    }
    let mut reader = Reader {
        outline,
        shift: 0,
        depth: 0,
        is_for_tests,
        owner: Owner::default(),
        folder: String::new(),
        named_paths: BTreeSet::default(),
    };
    reader.children(root);
}

impl Reader<'_> {
    /// Reads each child with the attributes before it, and gives the value of the last.
    pub(super) fn children(&mut self, node: Node) -> Chain {
        let mut last = Chain::unknown();
        self.each(node, |reader, child, attributes| last = reader.statement(child, attributes));
        last
    }

    pub(super) fn each<'t>(
        &mut self,
        node: Node<'t>,
        mut read: impl FnMut(&mut Self, Node<'t>, &Attributes<'t>),
    ) {
        let mut attributes = Attributes::default();
        for child in node.children() {
            if child.kind() == "attribute_item" {
                attributes.push(child);
                continue;
            }
            let outside = self.is_for_tests;
            self.is_for_tests |= attributes.is_for_tests();
            read(self, child, &attributes);
            self.is_for_tests = outside;
            if child.kind() != "visibility_modifier" {
                attributes = Attributes::default();
            }
        }
    }

    /// Starts a symbol, which `close` ends.
    pub(super) fn open(&mut self, kind: Kind, name: &str, span: Range<usize>) -> &mut Symbol {
        self.named_paths.clear();
        let (span, is_for_tests) =
            (self.place(span.start)..self.place(span.end), self.is_for_tests);
        let symbol = self.outline.open(kind, name, span);
        symbol.role = if is_for_tests { Role::Support } else { Role::Production };
        symbol
    }

    pub(super) fn close(&mut self) {
        self.named_paths.clear();
        self.outline.close();
    }

    pub(super) fn refer(&mut self, chain: Chain, node: Node) {
        let at = self.place(node.start());
        self.outline.refer(chain, at);
    }

    pub(super) fn place(&self, offset: usize) -> usize {
        offset.saturating_add_signed(self.shift)
    }
}

/// An identifier without the `r#` of a raw one.
pub(super) fn name(node: Node<'_>) -> &str {
    node.text().trim_start_matches("r#")
}

pub(super) fn name_of<'t>(node: Node<'t>, field: &'static str) -> &'t str {
    node.field(field).map_or("", name)
}

/// By the convention that the compiler's lints uphold, it is a type, a variant or a constant.
pub(super) fn is_capitalised(name: &str) -> bool {
    name.trim_start_matches('_').starts_with(char::is_uppercase)
}
