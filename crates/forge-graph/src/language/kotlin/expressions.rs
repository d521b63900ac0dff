//! Kotlin's expressions, as chains of names.

use super::types::is_type;
use super::{Reader, identifier, name_of};
use crate::facts::{Chain, Start};
use crate::language::jvm;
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

    /// What a bare name stands for here.
    pub(super) fn name(&self, name: &str) -> Chain {
        if self.outline.is_local(name) { self.outline.name(name) } else { self.outer_name(name) }
    }

    /// Records what the arguments in a node's parentheses use, and counts them.
    pub(super) fn arguments(&mut self, call: Node) -> usize {
        self.visit_child(call, "value_arguments");
        call.child("value_arguments").map_or(0, |list| list.children().count())
    }

    /// Reads a lambda whose one parameter, if it has one, is `it`, and says what it returns.
    pub(super) fn lambda(&mut self, node: Node, it: Chain) -> Chain {
        self.in_block(|this| {
            match node.child("lambda_parameters") {
                Some(parameters) => this.bind(parameters, Some(it)),
                None => this.outline.local("it", it),
            }
            let statements = node.children().filter(|it| it.kind() != "lambda_parameters");
            statements.fold(Chain::unknown(), |_, statement| this.evaluate(statement))
        })
    }

    pub(super) fn chain(&mut self, node: Node) -> Chain {
        match node.kind() {
            "identifier" => match identifier(node) {
                "null" | "true" | "false" | "break" | "continue" => Chain::foreign(),
                name => self.name(name),
            },
            "this_expression" => self.this(name_of(node)),
            "super_expression" => {
                node.child("user_type").map_or(Chain::at(Start::Super), |it| self.type_chain(it))
            }
            "navigation_expression" | "callable_reference" => self.navigation(node),
            "call_expression" => self.call(node),
            "infix_expression" => {
                let owner = self.first(node);
                node.children().skip(2).for_each(|argument| self.visit(argument));
                owner.member(node.children().nth(1).map_or("", identifier)).call_with(1)
            }
            "binary_expression" => self.binary(node),
            // The grammar binds a prefix tighter than a dot, and reads `!a.b` as `(!a).b`.
            "unary_expression" | "parenthesized_expression" if node.children().count() == 1 => {
                self.first(node)
            }
            "as_expression" => {
                node.fields("left").for_each(|value| self.visit(value));
                node.field("right").map_or_else(Chain::unknown, |it| self.use_type(it))
            }
            "object_literal" => self.object_literal(node),
            "lambda_literal" => {
                self.with_receiver(None, |this| this.lambda(node, Chain::unknown()));
                Chain::unknown()
            }
            kind if is_type(kind) => self.type_chain(node),
            kind => {
                self.visit(node);
                if kind.ends_with("_literal") { Chain::foreign() } else { Chain::unknown() }
            }
        }
    }

    fn first(&mut self, node: Node) -> Chain {
        node.children().next().map_or_else(Chain::unknown, |it| self.chain(it))
    }

    fn outer_name(&self, name: &str) -> Chain {
        self.receiver.clone().map_or_else(|| Chain::path([name]), |receiver| receiver.bare(name))
    }

    /// A label names a class, an extension or a scope function.
    fn this(&self, label: &str) -> Chain {
        match (label, self.receiver.clone().filter(Chain::is_telling)) {
            ("" | "apply" | "run" | "with", Some(receiver)) => receiver,
            _ if label.starts_with(char::is_uppercase) => Chain::path([label]),
            _ => Chain::at(Start::This),
        }
    }

    fn navigation(&mut self, node: Node) -> Chain {
        let name = node.tokens().last().map_or("", identifier);
        let owner = node
            .children()
            .next()
            .filter(|_| !node.text().starts_with("::"))
            .map(|it| self.chain(it));
        if node.child("::").is_none() {
            return owner.unwrap_or_else(Chain::unknown).member(name);
        }
        let referred = match owner {
            Some(owner) if name == "class" => owner,
            Some(owner) => owner.member(name).call(),
            None => self.outer_name(name).call(),
        };
        self.outline.refer(referred, node.start());
        Chain::foreign()
    }

    fn call(&mut self, node: Node) -> Chain {
        let lambda = node.child("annotated_lambda").and_then(|it| it.child("lambda_literal"));
        // The grammar makes two calls of `f(a) { }`.
        let is_split = |inner: &Node| {
            inner.kind() == "call_expression"
                && inner.child("annotated_lambda").is_none()
                && node.child("value_arguments").is_none()
        };
        let call = node.children().next().filter(is_split).unwrap_or(node);
        let Some(mut callee) = call.children().next() else { return Chain::unknown() };
        while let Some(operand) = callee.field("argument") {
            callee = operand;
        }
        self.visit_child(call, "type_arguments");
        let (owner, name) = match callee.kind() {
            "identifier" => (None, identifier(callee)),
            "navigation_expression" => {
                (Some(self.first(callee)), callee.children().last().map_or("", identifier))
            }
            _ => {
                self.visit(callee);
                (None, "")
            }
        };
        let (subject, mut arguments) = match lone_argument(call) {
            Some(argument) if name == "with" && owner.is_none() => {
                (Some(self.evaluate(argument)), 1)
            }
            _ => (owner.clone(), self.arguments(call)),
        };
        if let Some(lambda) = lambda {
            arguments += 1;
            self.trailing_lambda(lambda, name, subject);
        }
        let function = match owner {
            Some(owner) if matches!(name, "also" | "apply" | "takeIf" | "takeUnless") => {
                return owner;
            }
            Some(owner) => owner.member(name),
            // A variable of a function type, which is unknown, hides a function. No other does.
            None if name.is_empty() || self.outline.name(name) == Chain::unknown() => {
                return Chain::unknown();
            }
            None => self.outer_name(name),
        };
        if name.starts_with(char::is_uppercase) {
            self.outline.refer(jvm::construction(function.clone(), arguments), node.start());
        }
        function.call_with(arguments)
    }

    /// The standard scope functions pass `subject` on, as `this` or as `it`.
    fn trailing_lambda(&mut self, lambda: Node, function: &str, subject: Option<Chain>) {
        let subject = subject.map(|it| if it.is_telling() { it } else { Chain::unknown() });
        match (function, subject) {
            ("also" | "let" | "takeIf" | "takeUnless" | "use", Some(subject)) => {
                drop(self.lambda(lambda, subject))
            }
            ("apply" | "run" | "with", Some(subject)) => {
                let it = self.outline.name("it");
                self.with_receiver(Some(subject), |this| this.lambda(lambda, it));
            }
            _ => self.visit(lambda),
        }
    }

    /// Any lambda may have a receiver, which only the type of the function that takes it tells.
    fn with_receiver(&mut self, receiver: Option<Chain>, read: impl FnOnce(&mut Self) -> Chain) {
        let inner = receiver.or_else(|| self.receiver.clone()).unwrap_or_else(Chain::unknown);
        let outer = self.receiver.replace(inner);
        read(self);
        self.receiver = outer;
    }

    fn binary(&mut self, node: Node) -> Chain {
        let (Some(left), Some(right)) = (node.field("left"), node.field("right")) else {
            self.children(node);
            return Chain::unknown();
        };
        let operator = node.text_of("operator");
        // The grammar reads `f<T> { }` as two comparisons.
        if operator == "<"
            && left.span().end + 1 == right.start()
            && right.text().starts_with(char::is_uppercase)
        {
            let function = self.chain(left);
            self.outline.refer(function.call(), node.start());
            self.visit(right);
            return Chain::unknown();
        }
        let value = self.evaluate(left);
        self.in_block(|this| {
            if matches!(operator, "&&" | "||") {
                this.narrow(left, operator == "&&");
            }
            this.visit(right);
        });
        if operator == "?:" { value } else { Chain::unknown() }
    }
}

fn lone_argument(call: Node<'_>) -> Option<Node<'_>> {
    let mut arguments = call.child("value_arguments")?.children();
    arguments.next().filter(|_| arguments.next().is_none())?.children().last()
}
