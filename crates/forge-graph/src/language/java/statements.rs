//! Java's statements, and the local variables that they declare.

use super::Reader;
use super::declarations::{Owner, is_type_declaration};
use crate::facts::Chain;
use crate::language::syntax::Node;

impl Reader<'_> {
    pub(super) fn visit(&mut self, node: Node) {
        match node.kind() {
            "identifier"
            | "field_access"
            | "method_invocation"
            | "method_reference"
            | "object_creation_expression" => drop(self.evaluate(node)),
            "type_identifier" | "scoped_type_identifier" | "scoped_identifier" | "generic_type" => {
                drop(self.use_type(node));
            }
            "annotation" | "marker_annotation" => self.annotation(node),
            "explicit_constructor_invocation" => self.delegation(node),
            "block" | "constructor_body" | "for_statement" | "catch_clause" => {
                self.in_block(|this| this.children(node));
            }
            "local_variable_declaration" => {
                node.fields("declarator").for_each(|it| drop(self.declare(node, it)));
            }
            "formal_parameter" | "spread_parameter" | "catch_formal_parameter" => {
                drop(self.variable(node))
            }
            "resource" if node.field("name").is_some() => drop(self.variable(node)),
            "enhanced_for_statement" => self.in_block(|this| {
                this.variable(node);
                this.visit_field(node, "body");
            }),
            "try_with_resources_statement" => {
                self.in_block(|this| node.children().take(2).for_each(|it| this.visit(it)));
                node.children().skip(2).for_each(|clause| self.visit(clause));
            }
            "if_statement" => self.branch(node),
            "switch_expression" => self.in_block(|this| this.switch(node)),
            "lambda_expression" => self.in_block(|this| this.lambda(node)),
            "instanceof_expression" if node.field("name").is_some() => {
                self.visit_field(node, "left");
                self.pattern(node.field("right"), node.text_of("name"));
            }
            "type_pattern" | "record_pattern_component" => {
                self.pattern(
                    node.children().next(),
                    node.child("identifier").map_or("", Node::text),
                );
            }
            "labeled_statement" => node.children().skip(1).for_each(|it| self.visit(it)),
            "break_statement"
            | "continue_statement"
            | "requires_module_directive"
            | "exports_module_directive"
            | "opens_module_directive" => {}
            "import_declaration" => {
                self.outline.heading(node.span());
                self.import(node);
            }
            "package_declaration" | "module_declaration" => {
                node.children()
                    .filter(|it| !it.kind().ends_with("identifier"))
                    .for_each(|it| self.visit(it));
            }
            // A compact source file has methods outside any class.
            "method_declaration" => self.member(node, &Owner::default()),
            kind if is_type_declaration(kind) => self.type_declaration(node, &Owner::default()),
            _ => self.children(node),
        }
    }

    /// Declares a parameter, a resource or a loop's variable, and says what it is.
    pub(super) fn variable(&mut self, node: Node) -> Chain {
        let (name, value) = if let Some(declarator) = node.child("variable_declarator") {
            node.children()
                .filter(|it| it.kind() != declarator.kind())
                .for_each(|it| self.visit(it));
            (declarator.text_of("name"), Chain::foreign())
        } else if let Some(caught) = node.child("catch_type") {
            let mut types: Vec<Chain> = caught.children().map(|it| self.use_type(it)).collect();
            (
                node.text_of("name"),
                types.pop().filter(|_| types.is_empty()).unwrap_or_else(Chain::unknown),
            )
        } else {
            return self.declare(node, node);
        };
        self.outline.local(name, value.clone());
        value
    }

    fn declare(&mut self, declaration: Node, declarator: Node) -> Chain {
        self.visit_child(declaration, "modifiers");
        let given = declarator.field("value").map(|it| self.evaluate(it));
        let value = match declaration.text_of("type") {
            "var" if declaration.kind() == "enhanced_for_statement" => Chain::unknown(),
            "var" => given.unwrap_or_else(Chain::unknown),
            _ => self.declared_type(declaration, declarator),
        };
        self.outline.local(declarator.text_of("name"), value.clone());
        value
    }

    fn pattern(&mut self, declared: Option<Node>, name: &str) {
        let declared = declared.filter(|it| it.text() != "var");
        let value = declared.map_or_else(Chain::unknown, |it| self.use_type(it));
        self.outline.local(name, value);
    }

    /// A pattern's variable ends with the branch, unless the branch is for when it does not match.
    fn branch(&mut self, node: Node) {
        if node.field("condition").is_some_and(negates_pattern) {
            return self.children(node);
        }
        self.in_block(|this| node.children().take(2).for_each(|it| this.visit(it)));
        self.visit_field(node, "alternative");
    }

    /// A label names a constant of the subject's enum with no import.
    fn switch(&mut self, node: Node) {
        let subject = node.field("condition").map_or_else(Chain::unknown, |it| self.evaluate(it));
        for case in node.field("body").into_iter().flat_map(Node::children) {
            for part in case.children() {
                if part.kind() != "switch_label" {
                    self.visit(part);
                    continue;
                }
                for label in part.children() {
                    if label.kind() == "identifier" {
                        self.outline.refer(subject.clone().bare(label.text()), label.start());
                    } else {
                        self.visit(label);
                    }
                }
            }
        }
    }

    fn lambda(&mut self, node: Node) {
        for list in node.fields("parameters") {
            let names = std::iter::once(list).chain(list.children());
            for name in names.filter(|it| it.kind() == "identifier") {
                self.outline.local(name.text(), Chain::unknown());
            }
            self.children(list);
        }
        self.visit_field(node, "body");
    }
}

fn negates_pattern(condition: Node) -> bool {
    match condition.kind() {
        "unary_expression" => condition.text().contains("instanceof"),
        "parenthesized_expression" | "binary_expression" => {
            condition.children().any(negates_pattern)
        }
        _ => false,
    }
}
