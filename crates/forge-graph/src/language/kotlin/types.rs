//! Kotlin's types as they are written, with their parameters, and the modifiers of declarations.

use super::{Reader, after, identifier, name_of};
use crate::facts::Chain;
use crate::language::syntax::Node;

impl Reader<'_> {
    /// Records what a type uses, and says what a value of it is.
    pub(super) fn use_type(&mut self, node: Node) -> Chain {
        let chain = self.type_chain(node);
        if !self.outline.is_local(simple_name(node)) {
            self.outline.refer(chain.clone(), node.start());
        }
        chain
    }

    /// The type after a declaration's colon.
    pub(super) fn declared_type(&mut self, declaration: Node) -> Option<Chain> {
        after(declaration, ":").map(|it| self.use_type(it))
    }

    /// Records a type's arguments and annotations, but not the type itself.
    pub(super) fn type_chain(&mut self, node: Node) -> Chain {
        let mut chain: Option<Chain> = None;
        for part in node.children() {
            match (node.kind(), part.kind(), &chain) {
                ("user_type", "identifier", None) => {
                    chain = Some(self.outline.name(identifier(part)))
                }
                ("user_type", "identifier", Some(_)) => {
                    chain = chain.map(|it| it.member(identifier(part)))
                }
                ("nullable_type" | "non_nullable_type" | "parenthesized_type", kind, None)
                    if is_type(kind) =>
                {
                    chain = Some(self.type_chain(part));
                }
                _ => self.visit(part),
            }
        }
        chain.unwrap_or_else(Chain::unknown)
    }

    /// A value of a type variable has the members of its bound, if it has just one.
    pub(super) fn type_parameters(&mut self, declaration: Node) {
        let constraints =
            declaration.child("type_constraints").into_iter().flat_map(Node::children);
        type_parameters(declaration)
            .for_each(|it| self.outline.local(name_of(it), Chain::unknown()));
        let bounded = type_parameters(declaration).chain(constraints);
        let bounds: Vec<_> =
            bounded.filter_map(|it| Some((name_of(it), self.declared_type(it)?))).collect();
        for (name, bound) in &bounds {
            let is_alone = bounds.iter().filter(|(other, _)| other == name).count() == 1;
            if is_alone && *bound != Chain::path(["Any"]) {
                self.outline.local(name, bound.clone());
            }
        }
    }
}

pub(super) fn is_type(kind: &str) -> bool {
    kind.ends_with("_type")
}

/// The last name of a type, or of one that is constructed. A function type has none.
pub(super) fn simple_name(node: Node<'_>) -> &str {
    match node.kind() {
        "user_type" => {
            node.children().filter(|it| it.kind() == "identifier").last().map_or("", identifier)
        }
        "function_type" => "",
        _ => {
            let mut inner = node
                .children()
                .filter(|it| is_type(it.kind()) || it.kind() == "constructor_invocation");
            inner.next().map_or("", simple_name)
        }
    }
}

pub(super) fn type_parameters(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.child("type_parameters").into_iter().flat_map(Node::children)
}

pub(super) fn has(declaration: Node, modifier: &str) -> bool {
    modifiers(declaration).any(|it| it.text() == modifier)
}

/// Their simple names.
pub(super) fn annotations(declaration: Node<'_>) -> impl Iterator<Item = &str> {
    modifiers(declaration).filter(|it| it.kind() == "annotation").map(simple_name)
}

fn modifiers(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.child("modifiers").into_iter().flat_map(Node::children)
}
