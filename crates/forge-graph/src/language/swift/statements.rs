//! Statements, and the names that their patterns bind.

use super::declarations::named_parts;
use super::types::is_type;
use super::{Reader, name_of};
use crate::facts::Chain;
use crate::language::syntax::Node;

impl Reader<'_> {
    pub(super) fn children(&mut self, node: Node) {
        node.children().for_each(|child| self.visit(child));
    }

    pub(super) fn visit(&mut self, node: Node) {
        match node.kind() {
            "simple_identifier"
            | "navigation_expression"
            | "call_expression"
            | "prefix_expression"
            | "constructor_expression"
            | "consume_expression"
            | "unsafe_expression"
            | "macro_invocation" => drop(self.evaluate(node)),
            "import_declaration" => {
                self.outline.heading(node.span());
                self.import(node);
            }
            "class_declaration" | "protocol_declaration" => self.type_declaration(node),
            "typealias_declaration" | "associatedtype_declaration" => self.alias(node),
            "function_declaration"
            | "protocol_function_declaration"
            | "init_declaration"
            | "deinit_declaration"
            | "subscript_declaration"
            | "macro_declaration" => self.function(node),
            "property_declaration" => self.variables(node),
            "statements" => self.in_block(|this| this.children(node)),
            "lambda_literal" => self.closure(node, Chain::unknown()),
            "if_statement" | "while_statement" => self.conditional(node),
            "guard_statement" => self.guard(node),
            "for_statement" => self.in_block(|this| this.for_in(node)),
            "switch_statement" => self.switch(node),
            "catch_block" => self.in_block(|this| {
                if node.field("error").is_none() {
                    this.outline.local("error", Chain::unknown());
                }
                this.children(node);
            }),
            "pattern" => self.pattern(node, &Chain::unknown(), false),
            "computed_setter" | "willset_clause" | "didset_clause" => self.accessor(node),
            "control_transfer_statement" => self.transfer(node),
            "assignment" | "equality_expression" => self.pair(node),
            "custom_operator" => self.outline.refer(Chain::path([node.text()]), node.start()),
            "attribute" | "tuple_expression" | "playground_literal" => self.without_labels(node),
            "value_argument_label"
            | "directive"
            | "availability_condition"
            | "operator_declaration"
            | "precedence_group_declaration" => {}
            _ if is_type(node) => drop(self.type_of(node)),
            _ => self.children(node),
        }
    }

    /// The code of a function or a property that gives `result`.
    pub(super) fn body(&mut self, node: Node, result: Chain) {
        // A lone expression is returned.
        let mut statements = node.child("statements").into_iter().flat_map(Node::children);
        if let (Some(only), None) = (statements.next(), statements.next()) {
            self.expect(only, &result);
        }
        let outer = std::mem::replace(&mut self.result, result);
        self.children(node);
        self.result = outer;
    }

    pub(super) fn in_block(&mut self, read: impl FnOnce(&mut Self)) {
        self.outline.enter();
        read(self);
        self.outline.leave();
    }

    fn variables(&mut self, node: Node) {
        node.child("modifiers").into_iter().for_each(|modifiers| self.visit(modifiers));
        for (pattern, parts) in named_parts(node) {
            let value = self.initialiser(&parts);
            self.pattern(pattern, &value, true);
        }
    }

    fn accessor(&mut self, node: Node) {
        let unwritten = if node.kind() == "didset_clause" { "oldValue" } else { "newValue" };
        self.in_block(|this| {
            let name = node.child("simple_identifier").map_or(unwritten, name_of);
            this.outline.local(name, this.result.clone());
            this.children(node);
        });
    }

    fn transfer(&mut self, node: Node) {
        match (node.tokens().next().map(Node::text), node.field("result")) {
            // What follows is a label.
            (Some("break" | "continue"), _) => {}
            (Some("return"), Some(value)) => {
                self.expect(value, &self.result.clone());
                self.children(node);
            }
            _ => self.children(node),
        }
    }

    /// In `a = .b` and `a == .b`, the left side tells the type of the right.
    fn pair(&mut self, node: Node) {
        let mut sides = node.children();
        let Some(left) = sides.next() else { return };
        let known = self.evaluate(left);
        sides.for_each(|right| drop(self.evaluate_as(right, &known)));
    }

    fn without_labels(&mut self, node: Node) {
        let next = node.tokens().skip(1).map(Node::kind).chain([""]);
        for (token, next) in node.tokens().zip(next) {
            if token.kind() != "simple_identifier" || next != ":" {
                self.visit(token);
            }
        }
    }

    /// What the conditions bind is not seen after `else`.
    fn conditional(&mut self, node: Node) {
        let tokens: Vec<Node> = node.tokens().skip(1).collect();
        let place = |kind| tokens.iter().position(|it| it.kind() == kind).unwrap_or(tokens.len());
        let (body, otherwise) = (place("{").min(place("else")), place("else"));
        self.in_block(|this| {
            this.conditions(&tokens[..body]);
            tokens[body..otherwise].iter().for_each(|it| this.visit(*it));
        });
        tokens[otherwise..].iter().for_each(|it| self.visit(*it));
    }

    fn guard(&mut self, node: Node) {
        node.child("statements").into_iter().for_each(|otherwise| self.visit(otherwise));
        let tokens: Vec<Node> =
            node.tokens().skip(1).take_while(|it| it.kind() != "else").collect();
        self.conditions(&tokens);
    }

    /// The grammar gives conditions no node of their own.
    fn conditions(&mut self, tokens: &[Node]) {
        for clause in tokens.split(|it| it.kind() == "," && it.field_name().is_empty()) {
            let equals = clause.iter().position(|it| it.kind() == "=").unwrap_or(clause.len());
            let (left, right) = clause.split_at(equals);
            let value = right.get(1).map(|value| self.evaluate(*value));
            right.iter().skip(2).for_each(|it| self.visit(*it));
            let name = left.iter().find(|it| it.field_name() == "bound_identifier");
            match name {
                _ if left.first().is_some_and(|it| it.kind() == "case") => {
                    self.pattern_of(left, &value.unwrap_or_else(Chain::unknown), false)
                }
                Some(&name) => {
                    // `if let name` unwraps the name further out.
                    let value = value.unwrap_or_else(|| self.evaluate(name));
                    let declared = left.iter().find(|it| is_type(**it)).map(|it| self.type_of(*it));
                    self.outline.local(name_of(name), declared.unwrap_or(value));
                }
                None => left.iter().for_each(|it| self.visit(*it)),
            }
        }
    }

    fn for_in(&mut self, node: Node) {
        let all = node.field("collection").map_or_else(Chain::unknown, |it| self.evaluate(it));
        let declared = node.child("type_annotation").map(|it| self.type_of(it));
        if let Some(item) = node.field("item") {
            self.pattern(item, &declared.unwrap_or(all.element()), item.child("case").is_none());
        }
        let rest = node.children().filter(|it| matches!(it.kind(), "where_clause" | "statements"));
        rest.for_each(|it| self.visit(it));
    }

    fn switch(&mut self, node: Node) {
        let subject = node.field("expr").map_or_else(Chain::unknown, |it| self.evaluate(it));
        for entry in node.children().filter(|it| it.field_name() != "expr") {
            self.in_block(|this| {
                for part in entry.children() {
                    match part.kind() {
                        "switch_pattern" => this.pattern(part, &subject, false),
                        _ => this.visit(part),
                    }
                }
            });
        }
    }

    fn pattern(&mut self, node: Node, subject: &Chain, binds: bool) {
        self.pattern_of(&node.tokens().collect::<Vec<_>>(), subject, binds);
    }

    /// Matches `subject`. A bare name is a new variable if the pattern `binds`, as after `let`.
    fn pattern_of(&mut self, tokens: &[Node], subject: &Chain, mut binds: bool) {
        let kind = |at: usize| tokens.get(at).map_or("", |it| it.kind());
        let cast = tokens.iter().skip_while(|it| it.kind() != "as").find(|it| is_type(**it));
        let mut subject = cast.map_or_else(|| subject.clone(), |it| self.type_of(*it));
        for (at, &token) in tokens.iter().enumerate() {
            match token.kind() {
                "value_binding_pattern" => binds = true,
                "(" => subject = Chain::unknown(),
                "pattern" => self.pattern(token, &subject, binds),
                "user_type" if kind(at + 1) == "." => subject = self.type_of(token),
                "simple_identifier" if kind(at.wrapping_sub(1)) == "." => {
                    self.outline.refer(subject.clone().member(name_of(token)), token.start())
                }
                "simple_identifier" if kind(at + 1) == ":" => {}
                "simple_identifier" if binds => self.outline.local(name_of(token), subject.clone()),
                _ => drop(self.evaluate_as(token, &subject)),
            }
        }
    }
}
