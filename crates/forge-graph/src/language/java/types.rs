//! Java's types as they are written, with their parameters and annotations.

use super::Reader;
use crate::facts::Chain;
use crate::language::syntax::Node;

impl Reader<'_> {
    /// Records what a type uses, and says what a value of it is.
    pub(super) fn use_type(&mut self, node: Node) -> Chain {
        let chain = self.type_chain(node);
        if !self.outline.is_local(node.text()) {
            self.outline.refer(chain.clone(), node.start());
        }
        chain
    }

    /// The declared type of what `declarator` names, which may be an array after the name.
    pub(super) fn declared_type(&mut self, declaration: Node, declarator: Node) -> Chain {
        let chain = declaration.field("type").map_or_else(Chain::unknown, |it| self.use_type(it));
        if declarator.field("dimensions").is_some() { Chain::foreign() } else { chain }
    }

    /// Records a type's arguments and annotations, but not the type itself.
    pub(super) fn type_chain(&mut self, node: Node) -> Chain {
        match node.kind() {
            "type_identifier" | "identifier" => self.outline.name(node.text()),
            "scoped_type_identifier" | "scoped_identifier" | "generic_type" | "annotated_type" => {
                let mut chain: Option<Chain> = None;
                for part in node.children() {
                    match (part.kind(), &chain) {
                        ("type_arguments" | "annotation" | "marker_annotation", _) => {
                            self.visit(part)
                        }
                        (_, None) => chain = Some(self.type_chain(part)),
                        (_, Some(_)) => chain = chain.map(|outer| outer.member(part.text())),
                    }
                }
                chain.unwrap_or_else(Chain::unknown)
            }
            _ => {
                self.children(node);
                Chain::foreign()
            }
        }
    }

    /// A value of a type variable has the members of its bound, if it has just one.
    pub(super) fn type_parameters(&mut self, declaration: Node) {
        for parameter in type_parameters(declaration) {
            self.outline.local(variable_name(parameter), Chain::unknown());
        }
        for parameter in type_parameters(declaration) {
            parameter
                .children()
                .filter(|it| it.kind() != "type_identifier")
                .for_each(|it| self.visit(it));
            let mut bounds = parameter.child("type_bound").into_iter().flat_map(Node::children);
            if let (Some(bound), None) = (bounds.next(), bounds.next())
                && simple_name(bound) != "Object"
            {
                let bound = self.type_chain(bound);
                self.outline.local(variable_name(parameter), bound);
            }
        }
    }

    pub(super) fn annotation(&mut self, node: Node) {
        let annotation = node.field("name").map_or_else(Chain::unknown, |it| self.use_type(it));
        for argument in node.field("arguments").into_iter().flat_map(Node::children) {
            let is_pair = argument.kind() == "element_value_pair";
            let element = if is_pair { argument.text_of("key") } else { "value" };
            self.outline.refer(annotation.clone().member(element).call_with(0), argument.start());
            if is_pair { self.visit_field(argument, "value") } else { self.visit(argument) }
        }
    }
}

/// The last name of a type, or of an array's elements.
pub(super) fn simple_name(node: Node<'_>) -> &str {
    let inner = match node.kind() {
        "generic_type" | "array_type" => node.children().next(),
        "scoped_type_identifier" | "scoped_identifier" | "annotated_type" => node.children().last(),
        _ => None,
    };
    inner.map_or(node.text(), simple_name)
}

pub(super) fn type_parameters(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    declaration.field("type_parameters").into_iter().flat_map(Node::children)
}

pub(super) fn variable_name(type_parameter: Node<'_>) -> &str {
    type_parameter.child("type_identifier").map_or("", Node::text)
}
