//! Kotlin's functions and properties.

use super::declarations::{Owner, is_junit3_test};
use super::types::{annotations, has, is_type, simple_name, type_parameters};
use super::{Reader, after, name_of};
use crate::Kind;
use crate::facts::{Chain, Start};
use crate::language::jvm::{self, CONSTRUCTOR, Parameters};
use crate::language::syntax::Node;

impl Reader<'_> {
    pub(super) fn function(&mut self, node: Node, owner: &Owner) {
        let (kind, name) = match owner {
            _ if node.kind() == "secondary_constructor" => (Kind::Constructor, CONSTRUCTOR),
            // A sentence in backticks names a test.
            _ if node.text_of("name").starts_with(char::is_uppercase) => {
                (Kind::Composable, name_of(node))
            }
            Owner::Class(_) => (Kind::Method, name_of(node)),
            Owner::File | Owner::Block => (Kind::Function, name_of(node)),
        };
        let is_test = matches!(owner, Owner::Class(class) if class.is_test)
            && (annotations(node).any(jvm::is_test_annotation) || is_junit3_test(node));
        let signature = node.child("function_value_parameters").map(|it| self.signature(node, it));
        let receiver = self.receiver_type(node);
        let symbol = self.open(kind, name, node, is_test);
        signature.unwrap_or_default().describe(symbol);
        symbol.receiver = receiver;
        self.with_own_receiver(node, |this| {
            let result = this.parameters_and_body(node);
            this.outline.set_value(result);
        });
        self.outline.close();
    }

    /// Reads a function or an accessor, and says what it returns.
    pub(super) fn parameters_and_body(&mut self, node: Node) -> Chain {
        self.visit_child(node, "modifiers");
        let mut is_variadic = false;
        for part in node.child("function_value_parameters").into_iter().flat_map(Node::children) {
            if part.kind() != "parameter" {
                is_variadic = is_vararg(part);
                self.visit(part);
                continue;
            }
            self.variable(part, None);
            if std::mem::take(&mut is_variadic) {
                self.outline.local(name_of(part), Chain::foreign());
            }
        }
        if let Some(call) = node.child("constructor_delegation_call") {
            let start = if call.child("this").is_some() { Start::This } else { Start::Super };
            let arguments = self.arguments(call);
            self.outline.refer(jvm::construction(Chain::at(start), arguments), call.start());
        }
        let declared = after(node, ":").filter(|it| is_type(it.kind())).map(|it| self.use_type(it));
        self.visit_child(node, "block");
        let body = node.child("function_body").and_then(|it| it.children().next());
        let given = body.map(|it| self.evaluate(it));
        declared.or(given).unwrap_or_else(Chain::unknown)
    }

    pub(super) fn property(&mut self, node: Node, owner: &Owner) {
        let (Some(variable), Owner::File | Owner::Class(_)) =
            (node.child("variable_declaration"), owner)
        else {
            self.visit_child(node, "modifiers");
            let given = self.initial_value(node);
            return self.bind(node, given);
        };
        let kind = match owner {
            Owner::Class(_) => Kind::Field,
            _ if has(node, "const") => Kind::Constant,
            _ => Kind::Variable,
        };
        let receiver = self.receiver_type(node);
        self.open(kind, name_of(variable), node, false).receiver = receiver;
        self.with_own_receiver(node, |this| {
            this.visit_child(node, "modifiers");
            let declared = this.declared_type(variable);
            let value = declared.or(this.initializer(owner, |this| this.initial_value(node)));
            this.outline.local("field", value.clone().unwrap_or_else(Chain::unknown));
            let got = node.child("getter").map(|it| this.parameters_and_body(it));
            let value = value.or(got).unwrap_or_else(Chain::unknown);
            if let Some(setter) = node.child("setter") {
                this.outline.local(name_of(setter), value.clone());
                this.parameters_and_body(setter);
            }
            this.outline.set_value(value);
        });
        self.outline.close();
    }

    pub(super) fn signature(&self, function: Node, list: Node) -> Parameters {
        let is_variable = |name: &str| {
            self.outline.is_local(name) || type_parameters(function).any(|it| name_of(it) == name)
        };
        let (mut signature, mut is_variadic) = (Parameters::default(), false);
        for part in list.tokens() {
            match part.kind() {
                "parameter_modifiers" => is_variadic = is_vararg(part),
                "=" => signature.loosen(false),
                "parameter" | "class_parameter" => {
                    let is_variadic = std::mem::take(&mut is_variadic) || has(part, "vararg");
                    let name = after(part, ":").map(simple_name);
                    signature.push(name.filter(|it| !is_variable(it)), is_variadic);
                    if is_variadic || part.child("=").is_some() {
                        signature.loosen(is_variadic);
                    }
                }
                _ => {}
            }
        }
        signature
    }

    fn initial_value(&mut self, property: Node) -> Option<Chain> {
        let Some(delegate) = property.child("property_delegate").and_then(|it| after(it, "by"))
        else {
            return after(property, "=").map(|it| self.evaluate(it));
        };
        match delegate.child("annotated_lambda").and_then(|it| it.child("lambda_literal")) {
            Some(lambda) if name_of(delegate) == "lazy" => {
                Some(self.lambda(lambda, Chain::unknown()))
            }
            _ => {
                self.visit(delegate);
                None
            }
        }
    }

    /// The type that an extension adds to, as the scope around it names it.
    fn receiver_type(&mut self, declaration: Node) -> Option<Chain> {
        let written = written_receiver(declaration)?;
        let variable = type_parameters(declaration).find(|it| name_of(*it) == simple_name(written));
        let Some(mut named) = variable.map_or(Some(written), |it| after(it, ":")) else {
            return Some(Chain::unknown());
        };
        while let Some(inner) = named.child("user_type").filter(|_| named.kind() == "nullable_type")
        {
            named = inner;
        }
        Some(Chain::path(
            named.children().filter(|it| it.kind() == "identifier").map(super::identifier),
        ))
    }

    /// Reads a declaration with its type parameters in scope. An extension has its own `this`.
    fn with_own_receiver(&mut self, declaration: Node, read: impl FnOnce(&mut Self)) {
        self.type_parameters(declaration);
        let outer = self.receiver.clone();
        if let Some(written) = written_receiver(declaration) {
            self.use_type(written);
            self.receiver = None;
        }
        read(self);
        self.receiver = outer;
    }
}

fn written_receiver(declaration: Node<'_>) -> Option<Node<'_>> {
    let mut before_name = declaration.children().take_while(|it| {
        !matches!(it.kind(), "identifier" | "variable_declaration" | "function_value_parameters")
    });
    before_name.find(|it| is_type(it.kind()))
}

fn is_vararg(modifiers: Node) -> bool {
    modifiers.kind() == "parameter_modifiers"
        && modifiers.children().any(|it| it.text() == "vararg")
}
