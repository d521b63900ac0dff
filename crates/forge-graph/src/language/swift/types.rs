//! Types as they are written.

use super::{Reader, name_of};
use crate::facts::{Chain, Meaning, Start};
use crate::language::syntax::Node;

impl Reader<'_> {
    /// Records what a type uses, and says what a value of it is.
    pub(super) fn type_of(&mut self, node: Node) -> Chain {
        match node.kind() {
            "user_type" | "type_identifier" => {
                let (chain, mut arguments) = self.type_name(node);
                if !self.outline.is_local(node.text()) {
                    self.outline.refer(chain.clone(), node.start());
                }
                let name = node.children().next().map_or("", Node::text);
                match (name, arguments.pop()) {
                    ("Optional", Some(wrapped)) => wrapped,
                    (
                        "Array" | "ArraySlice" | "ContiguousArray" | "Dictionary" | "Set",
                        Some(it),
                    ) => it.collection(),
                    // What is asked of these is found at run time.
                    ("AnyObject" | "AnyClass", _) => Chain::unknown(),
                    _ => chain,
                }
            }
            "array_type" | "dictionary_type" => {
                self.types_in(node).pop().unwrap_or_else(Chain::unknown).collection()
            }
            "function_type" | "protocol_composition_type" => {
                self.types_in(node);
                Chain::unknown()
            }
            _ => {
                let mut all = self.types_in(node);
                all.pop().filter(|_| all.is_empty()).unwrap_or_else(Chain::unknown)
            }
        }
    }

    /// The types among a node's children.
    pub(super) fn types_in(&mut self, node: Node) -> Vec<Chain> {
        node.children().filter(|it| is_type(*it)).map(|it| self.type_of(it)).collect()
    }

    /// The path of a named type, which is not recorded, and its type arguments, which are.
    pub(super) fn type_name(&mut self, node: Node) -> (Chain, Vec<Chain>) {
        let mut names = node.children().filter(|it| it.kind() == "type_identifier").map(name_of);
        let first = match names.next().unwrap_or_else(|| name_of(node)) {
            name if name == "Self" || self.outline.is_local(name) => self.name(name),
            name => Chain::empty().member_as(name, Meaning::Type),
        };
        let chain =
            names.filter(|it| !matches!(*it, "Type" | "Protocol")).fold(first, Chain::member);
        let lists = node.children().filter(|it| it.kind() == "type_arguments");
        (chain, lists.flat_map(|list| self.types_in(list)).collect())
    }

    /// What a bare name stands for here.
    pub(super) fn name(&self, name: &str) -> Chain {
        match name {
            "self" | "Self" => Chain::at(Start::This),
            _ if name.starts_with('$') && !self.outline.is_local(name) => match &name[1..] {
                index if index.starts_with(|c: char| c.is_ascii_digit()) => Chain::unknown(),
                // A wrapped property's projection.
                property => self.outline.name(property),
            },
            _ => self.outline.name(name),
        }
    }

    /// A value of a type parameter has the members of its constraint.
    pub(super) fn type_parameters(&mut self, declaration: Node) {
        let all = declaration.child("type_parameters").into_iter().flat_map(Node::children);
        let named = all.clone().filter_map(|parameter| {
            let pack = parameter.child("type_parameter_pack").and_then(|it| it.children().next());
            Some((parameter.child("type_identifier").or(pack)?.text(), parameter.field("name")))
        });
        named.clone().for_each(|(name, _)| self.outline.local(name, Chain::unknown()));
        for (name, constraint) in named {
            let chain = constraint.map_or_else(Chain::unknown, |it| self.type_of(it));
            self.outline.local(name, chain);
        }
        let clauses =
            all.chain(declaration.children()).filter(|it| it.kind() == "type_constraints");
        for constraint in clauses.flat_map(Node::children).flat_map(Node::children) {
            let (name, bound) =
                (constraint.text_of("constrained_type"), self.types_in(constraint).pop());
            if let Some(bound) = bound.filter(|_| self.outline.is_local(name)) {
                self.outline.local(name, bound);
            }
        }
    }
}

pub(super) fn is_type(node: Node) -> bool {
    node.kind().ends_with("_type") && node.kind() != "lambda_function_type"
        || matches!(
            node.kind(),
            "type_annotation"
                | "tuple_type_item"
                | "metatype"
                | "type_pack_expansion"
                | "type_parameter_pack"
        )
}
