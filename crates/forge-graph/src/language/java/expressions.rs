//! Java's expressions, as chains of names.

use super::Reader;
use crate::facts::{Chain, Start};
use crate::language::jvm::{self, CONSTRUCTOR};
use crate::language::syntax::Node;

impl Reader<'_> {
    /// Records what an expression uses, and says what it is.
    pub(super) fn evaluate(&mut self, node: Node) -> Chain {
        let chain = self.chain(node);
        if !jvm::is_variable(self.outline, node) {
            self.outline.refer(chain.clone(), node.start());
        }
        chain
    }

    /// Records what the arguments of a call use, and counts them.
    pub(super) fn arguments(&mut self, call: Node) -> usize {
        self.visit_field(call, "type_arguments");
        self.visit_field(call, "arguments");
        call.field("arguments").map_or(0, |list| list.children().count())
    }

    /// `this(…)` or `super(…)`.
    pub(super) fn delegation(&mut self, node: Node) {
        self.visit_field(node, "object");
        let (of, arguments) = (self.chain_of(node, "constructor"), self.arguments(node));
        self.outline.refer(jvm::construction(of, arguments), node.start());
    }

    fn chain(&mut self, node: Node) -> Chain {
        match node.kind() {
            "identifier" => self.outline.name(node.text()),
            "this" => Chain::at(Start::This),
            "super" => Chain::at(Start::Super),
            "field_access" => match node.text_of("field") {
                "this" => self.chain_of(node, "object"),
                name => self.chain_of(node, "object").member(name),
            },
            // No variable hides a method.
            "method_invocation" => {
                let owner = node.field("object").map_or_else(Chain::empty, |it| self.chain(it));
                let (method, arguments) =
                    (owner.member(node.text_of("name")), self.arguments(node));
                // A Kotlin file's extension takes its receiver as one more argument.
                if node.text_of("object").ends_with("Kt") {
                    method.call()
                } else {
                    method.call_with(arguments)
                }
            }
            "method_reference" => self.method_reference(node),
            "object_creation_expression" => self.creation(node),
            "cast_expression" => {
                self.visit_field(node, "value");
                let types: Vec<Chain> = node.fields("type").map(|it| self.use_type(it)).collect();
                types.into_iter().next().unwrap_or_else(Chain::unknown)
            }
            "parenthesized_expression" if node.children().count() == 1 => {
                node.children().next().map_or_else(Chain::unknown, |inner| self.chain(inner))
            }
            "type_identifier" | "scoped_type_identifier" | "generic_type" | "array_type" => {
                self.type_chain(node)
            }
            kind => {
                self.visit(node);
                let is_foreign = kind.ends_with("_literal")
                    || matches!(kind, "binary_expression" | "array_creation_expression");
                if is_foreign { Chain::foreign() } else { Chain::unknown() }
            }
        }
    }

    fn chain_of(&mut self, node: Node, field: &'static str) -> Chain {
        node.field(field).map_or_else(Chain::unknown, |it| self.chain(it))
    }

    fn method_reference(&mut self, node: Node) -> Chain {
        let owner = node.children().next().map_or_else(Chain::unknown, |it| self.chain(it));
        let name = node.tokens().last().map_or("", Node::text);
        self.visit_child(node, "type_arguments");
        let method = owner.member(if name == "new" { CONSTRUCTOR } else { name });
        self.outline.refer(method.call(), node.start());
        Chain::foreign()
    }

    fn creation(&mut self, node: Node) -> Chain {
        let Some(named) = node.field("type") else { return Chain::unknown() };
        let created = match node.tokens().next().filter(|first| first.kind() != "new") {
            Some(outer) => {
                self.visit_child(named, "type_arguments");
                self.chain(outer).member(super::types::simple_name(named))
            }
            None => self.type_chain(named),
        };
        let arguments = self.arguments(node);
        self.outline.refer(jvm::construction(created.clone(), arguments), node.start());
        if let Some(body) = node.child("class_body") {
            self.anonymous_class(body, created.clone(), Some(named));
        }
        created
    }
}
