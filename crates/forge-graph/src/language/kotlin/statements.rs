//! Kotlin's statements, the local variables that they declare, and smart casts.

use super::declarations::Owner;
use super::types::{has, is_type};
use super::{Reader, after, identifier, name_of};
use crate::facts::Chain;
use crate::language::jvm;
use crate::language::syntax::Node;

impl Reader<'_> {
    pub(super) fn visit(&mut self, node: Node) {
        match node.kind() {
            "identifier"
            | "navigation_expression"
            | "call_expression"
            | "infix_expression"
            | "callable_reference"
            | "object_literal"
            | "binary_expression"
            | "lambda_literal" => drop(self.evaluate(node)),
            "class_declaration"
            | "object_declaration"
            | "function_declaration"
            | "property_declaration"
            | "type_alias" => self.declaration(node, &Owner::Block),
            "block" => self.in_block(|this| this.children(node)),
            "anonymous_function" => drop(self.in_block(|this| this.parameters_and_body(node))),
            "assignment" => self.assignment(node),
            "if_expression" => self.branch(node),
            "when_expression" => self.in_block(|this| this.when(node)),
            "for_statement" => self.in_block(|this| {
                after(node, "in").into_iter().for_each(|it| this.visit(it));
                this.bind(node, None);
                after(node, ")").into_iter().for_each(|it| this.visit(it));
            }),
            // The condition sees what the body declares.
            "do_while_statement" => self.in_block(|this| {
                for part in node.children() {
                    if part.kind() == "block" { this.children(part) } else { this.visit(part) }
                }
            }),
            "catch_block" => self.in_block(|this| {
                this.variable(node, None);
                this.visit_child(node, "block");
            }),
            "value_argument" => node.children().last().into_iter().for_each(|it| self.visit(it)),
            "return_expression" => {
                node.children()
                    .filter(|it| it.field_name() != "label")
                    .for_each(|it| self.visit(it));
            }
            "labeled_expression"
                if node.text().starts_with("break@") || node.text().starts_with("continue@") => {}
            "string_literal" => self.string(node),
            // The parameter of a function type.
            "parameter" => drop(self.declared_type(node)),
            "import" => self.import(node),
            "file_annotation" => self.file_annotation(node),
            "package_header" | "this_expression" | "super_expression" => {}
            kind if is_type(kind) => drop(self.use_type(node)),
            _ => self.children(node),
        }
    }

    /// Declares the variables among a node's children.
    pub(super) fn bind(&mut self, node: Node, mut given: Option<Chain>) {
        for part in node.children() {
            match part.kind() {
                "variable_declaration" => drop(self.variable(part, given.take())),
                "multi_variable_declaration" => self.bind(part, None),
                _ => {}
            }
        }
    }

    /// Declares a variable or a parameter, and says what it is.
    pub(super) fn variable(&mut self, node: Node, given: Option<Chain>) -> Chain {
        self.visit_child(node, "modifiers");
        after(node, "=").into_iter().for_each(|default| self.visit(default));
        let value = self.declared_type(node).or(given).unwrap_or_else(Chain::unknown);
        let value = if has(node, "vararg") { Chain::foreign() } else { value };
        self.outline.local(name_of(node), value.clone());
        value
    }

    /// Gives variables the types that they have when a condition holds, or when it does not.
    pub(super) fn narrow(&mut self, condition: Node, holds: bool) {
        match (condition.kind(), condition.text_of("operator"), holds) {
            ("is_expression", ..) if condition.child("is").is_some() == holds => {
                self.cast(condition.field("left"), condition.field("right"));
            }
            ("parenthesized_expression", ..) | (_, "&&", true) | (_, "||", false) => {
                condition.children().for_each(|part| self.narrow(part, holds));
            }
            _ => {}
        }
    }

    fn cast(&mut self, subject: Option<Node>, to: Option<Node>) {
        if let (Some(subject), Some(to)) = (subject.filter(|it| it.kind() == "identifier"), to) {
            let value = self.type_chain(to);
            self.outline.local(identifier(subject), value);
        }
    }

    fn branch(&mut self, node: Node) {
        let Some(condition) = node.field("condition") else { return self.children(node) };
        self.visit(condition);
        let (consequence, alternative) = (after(node, ")"), after(node, "else"));
        for (branch, holds) in
            consequence.zip(Some(true)).into_iter().chain(alternative.zip(Some(false)))
        {
            self.in_block(|this| {
                this.narrow(condition, holds);
                this.visit(branch);
            });
        }
        if consequence.is_some_and(jumps) {
            self.narrow(condition, false);
        }
    }

    fn when(&mut self, node: Node) {
        let subject = node.child("when_subject").and_then(|subject| {
            let tested = subject.children().last()?;
            let value = self.evaluate(tested);
            self.bind(subject, Some(value));
            Some(
                subject
                    .child("variable_declaration")
                    .and_then(|it| it.child("identifier"))
                    .unwrap_or(tested),
            )
        });
        for entry in node.children().filter(|it| it.kind() != "when_subject") {
            self.in_block(|this| {
                let is_alone = entry.fields("condition").count() == 1;
                for part in entry.children() {
                    this.visit(part);
                    match part.kind() {
                        _ if !is_alone || part.field_name() != "condition" => {}
                        "type_test" => this.cast(subject, after(part, "is")),
                        _ => this.narrow(part, true),
                    }
                }
            });
        }
    }

    fn assignment(&mut self, node: Node) {
        node.fields("right").for_each(|value| self.visit(value));
        let Some(target) = node.field("left") else { return };
        let setter = |name| format!("{}{}", identifier(name), jvm::ASSIGNED);
        let (property, setter) =
            match (target.kind(), target.children().next(), target.children().last()) {
                ("identifier", ..) if !jvm::is_variable(self.outline, target) => {
                    (self.name(identifier(target)), self.name(&setter(target)))
                }
                ("navigation_expression", Some(owner), Some(name)) => {
                    let owner = self.chain(owner);
                    (owner.clone().member(identifier(name)), owner.member(&setter(name)))
                }
                _ => return self.visit(target),
            };
        self.outline.refer(property, target.start());
        self.outline.refer(setter.call(), target.start());
    }

    /// The grammar gives `$name` as two pieces of text.
    fn string(&mut self, node: Node) {
        let mut is_template = false;
        for part in node.children() {
            let name = part
                .text()
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .next()
                .unwrap_or_default();
            if is_template && !self.outline.is_local(name) {
                self.outline.refer(self.name(name), part.start());
            }
            is_template = part.text() == "$";
            self.children(part);
        }
    }
}

/// Whether the code after a statement is never reached through it.
fn jumps(statement: Node) -> bool {
    match statement.kind() {
        "block" => statement.children().last().is_some_and(jumps),
        "return_expression" | "throw_expression" => true,
        _ => matches!(statement.text(), "break" | "continue"),
    }
}
