//! Kotlin's classes, objects and aliases.

use super::types::{annotations, has, is_type, simple_name};
use super::{Reader, after, name_of};
use crate::Kind;
use crate::facts::{Arity, Binds, Chain, Import, Overrides, Role, Start, Symbol, Visibility};
use crate::language::jvm::{self, CONSTRUCTOR, Sources};
use crate::language::syntax::Node;

/// What a declaration is part of.
pub(super) enum Owner<'t> {
    File,
    Class(Class<'t>),
    Block,
}

#[derive(Default)]
pub(super) struct Class<'t> {
    name: &'t str,
    pub is_test: bool,
    /// Those of the primary constructor that are no properties, which only initializers can see.
    parameters: Vec<(&'t str, Chain)>,
}

impl Reader<'_> {
    pub(super) fn members(&mut self, body: Node, owner: &Owner) {
        body.children().for_each(|member| self.declaration(member, owner));
    }

    pub(super) fn declaration(&mut self, node: Node, owner: &Owner) {
        match (node.kind(), owner) {
            ("class_declaration" | "object_declaration", _) => self.class(node, name_of(node)),
            ("companion_object", _) => self.companion(node),
            ("function_declaration" | "secondary_constructor", _) => self.function(node, owner),
            ("property_declaration", _) => self.property(node, owner),
            ("type_alias", _) => self.alias(node),
            ("enum_entry", Owner::Class(class)) => self.enum_entry(node, class.name),
            ("anonymous_initializer", _) => self.initializer(owner, |this| this.children(node)),
            ("ERROR", _) => self.members(node, owner),
            _ => self.visit(node),
        }
    }

    /// Reads code that runs as part of the primary constructor.
    pub(super) fn initializer<T>(&mut self, owner: &Owner, read: impl FnOnce(&mut Self) -> T) -> T {
        self.in_block(|this| {
            if let Owner::Class(class) = owner {
                class
                    .parameters
                    .iter()
                    .for_each(|(name, value)| this.outline.local(name, value.clone()));
            }
            read(this)
        })
    }

    /// The code that makes it depends on it.
    pub(super) fn object_literal(&mut self, node: Node) -> Chain {
        let name = jvm::anonymous(supertypes(node).next().map_or("Any", simple_name));
        self.outline.refer(Chain::path([&*name]), node.start());
        self.class(node, &name);
        let mut named = supertypes(node).filter_map(named_type);
        named.next().map_or_else(|| Chain::path([&*name]), |it| self.type_chain(it))
    }

    pub(super) fn open(
        &mut self,
        kind: Kind,
        name: &str,
        node: Node,
        is_test: bool,
    ) -> &mut Symbol {
        let role = if is_test { Role::Test } else { self.outline.role().min(Role::Support) };
        if is_test {
            self.outline.set_file_role(Role::Test);
        }
        let symbol = self.outline.open(kind, name, node.span());
        symbol.role = role;
        if has(node, "private") || node.kind() == "object_literal" {
            symbol.visibility = Visibility::File;
        }
        if !has(node, "override") {
            symbol.overrides = Overrides::Nothing;
        }
        // A library calls what overrides its members, and the language calls operators.
        symbol.implicit |= has(node, "override")
            || has(node, "operator")
            || annotations(node).any(jvm::is_lifecycle_annotation);
        symbol
    }

    fn class(&mut self, node: Node, name: &str) {
        let kind = if node.child("interface").is_some() || has(node, "annotation") {
            Kind::Interface
        } else if has(node, "enum") {
            Kind::Enum
        } else {
            Kind::Class
        };
        let is_test = self.is_test_class(node);
        self.open(kind, name, node, is_test);
        // Its own members come before those of a receiver around it.
        let outer = self.receiver.clone();
        self.receiver = outer.as_ref().map(|_| Chain::unknown());
        self.type_parameters(node);
        self.visit_child(node, "modifiers");
        let parameters = node.child("primary_constructor").map(|it| self.primary_constructor(it));
        let owner =
            Owner::Class(Class { name, is_test, parameters: parameters.unwrap_or_default() });
        self.initializer(&owner, |this| this.supertypes(node));
        if let Some(body) = body(node) {
            for member in body.children().filter_map(|it| it.child("variable_declaration")) {
                jvm::uncover(self.outline, name_of(member));
            }
            self.members(body, &owner);
        }
        self.receiver = outer;
        self.outline.close();
    }

    /// Its class has its members too.
    fn companion(&mut self, node: Node) {
        let name = Some(name_of(node)).filter(|it| !it.is_empty()).unwrap_or("Companion");
        self.class(node, name);
        for member in body(node).into_iter().flat_map(Node::children) {
            let declared = name_of(member.child("variable_declaration").unwrap_or(member));
            if !declared.is_empty() {
                let import = Import::in_scope(Chain::path([name, declared]));
                self.outline.import(
                    Import { binds: Binds::Name(declared.into()), timing: None, ..import },
                    member.start(),
                );
            }
        }
    }

    /// Gives the parameters that declare no property.
    fn primary_constructor<'t>(&mut self, node: Node<'t>) -> Vec<(&'t str, Chain)> {
        let Some(list) = node.child("class_parameters") else { return Vec::new() };
        let signature = self.signature(node, list);
        signature.describe(self.open(Kind::Constructor, CONSTRUCTOR, node, false));
        self.visit_child(node, "modifiers");
        let parameters: Vec<_> = list.children().map(|it| (it, self.variable(it, None))).collect();
        self.outline.close();

        let mut plain = Vec::new();
        for (parameter, value) in parameters {
            if parameter.child("val").or(parameter.child("var")).is_none() {
                plain.push((name_of(parameter), value));
                continue;
            }
            jvm::uncover(self.outline, name_of(parameter));
            self.open(Kind::Field, name_of(parameter), parameter, false);
            self.visit_child(parameter, "modifiers");
            self.declared_type(parameter);
            self.outline.set_value(value);
            self.outline.close();
        }
        plain
    }

    fn supertypes(&mut self, class: Node) {
        let mut is_delegate = false;
        for part in class.child("delegation_specifiers").into_iter().flat_map(Node::tokens) {
            let Some(named) = named_type(part) else {
                // A `by` was respelled as a comma.
                is_delegate = part.text() == "b";
                continue;
            };
            let chain = self.type_chain(named);
            let call = part.child("constructor_invocation").map(|it| self.arguments(it));
            if is_delegate {
                self.outline.refer(call.into_iter().fold(chain, Chain::call_with), part.start());
                continue;
            }
            self.outline.supertype(chain, part.start());
            if let Some(arguments) = call {
                self.outline
                    .refer(jvm::construction(Chain::at(Start::Super), arguments), part.start());
            }
        }
    }

    fn enum_entry(&mut self, node: Node, enum_name: &str) {
        self.open(Kind::Variant, name_of(node), node, false).arity = Arity::Uncallable;
        let (own_type, arguments) = (Chain::path([enum_name]), self.arguments(node));
        self.outline.set_value(own_type.clone());
        self.outline.refer(jvm::construction(own_type.clone(), arguments), node.start());
        self.visit_child(node, "modifiers");
        if let Some(body) = body(node) {
            let name = jvm::anonymous(enum_name);
            self.outline.refer(Chain::path([&*name]), body.start());
            self.open(Kind::Class, &name, body, false);
            self.outline.supertype(own_type, body.start());
            self.members(body, &Owner::Class(Class::default()));
            self.outline.close();
        }
        self.outline.close();
    }

    fn alias(&mut self, node: Node) {
        self.open(Kind::Alias, name_of(node), node, false);
        self.type_parameters(node);
        self.visit_child(node, "modifiers");
        let value = after(node, "=").map_or_else(Chain::unknown, |it| self.use_type(it));
        self.outline.set_value(value);
        self.outline.close();
    }

    fn is_test_class(&self, class: Node) -> bool {
        let (is_abstract, parent) =
            (has(class, "abstract"), supertypes(class).next().map(simple_name));
        let is_test_case =
            parent.is_some_and(|it| it == "TestCase" || self.sources == Sources::Tests);
        let declares_tests = body(class).into_iter().flat_map(Node::children).any(|member| {
            annotations(member).any(jvm::is_test_annotation)
                || is_test_case && is_junit3_test(member)
        });
        let inherits_tests = parent.is_some() && !is_abstract && self.sources.finds(name_of(class));
        self.sources.runs(is_abstract)
            && (declares_tests
                || inherits_tests
                || annotations(class).any(jvm::is_suite_annotation))
    }
}

pub(super) fn is_junit3_test(function: Node) -> bool {
    name_of(function).starts_with("test")
        && !has(function, "private")
        && after(function, ":").is_none()
        && function
            .child("function_value_parameters")
            .is_some_and(|it| it.children().next().is_none())
}

fn body(class: Node<'_>) -> Option<Node<'_>> {
    class.child("class_body").or(class.child("enum_class_body"))
}

fn supertypes(class: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    class.child("delegation_specifiers").into_iter().flat_map(Node::children)
}

fn named_type(supertype: Node<'_>) -> Option<Node<'_>> {
    supertype
        .child("constructor_invocation")
        .unwrap_or(supertype)
        .children()
        .find(|it| is_type(it.kind()))
}
