//! Java's types and their members.

use super::Reader;
use super::types::{simple_name, type_parameters, variable_name};
use crate::Kind;
use crate::facts::{Arity, Chain, Overrides, Role, Symbol, Visibility};
use crate::language::jvm::{self, CONSTRUCTOR, Parameters};
use crate::language::syntax::Node;

/// What the members of a type need to know of it.
#[derive(Default)]
pub(super) struct Owner<'t> {
    name: &'t str,
    /// Its members are public unless they say otherwise.
    is_interface: bool,
    is_test: bool,
    supertypes: Vec<Node<'t>>,
    /// A record's.
    components: Option<Node<'t>>,
}

impl Reader<'_> {
    pub(super) fn type_declaration(&mut self, node: Node, outer: &Owner) {
        let kind = match node.kind() {
            "class_declaration" => Kind::Class,
            "record_declaration" => Kind::Struct,
            "enum_declaration" => Kind::Enum,
            _ => Kind::Interface,
        };
        let owner = Owner {
            name: node.text_of("name"),
            is_interface: kind == Kind::Interface,
            is_test: self.is_test_class(node),
            supertypes: supertypes(node),
            components: node.field("parameters"),
        };
        self.open(kind, owner.name, node, outer, owner.is_test);
        self.type_parameters(node);
        self.visit_child(node, "modifiers");
        self.visit_field(node, "permits");
        for &supertype in &owner.supertypes {
            let chain = self.type_chain(supertype);
            self.outline.supertype(chain, supertype.start());
        }
        for component in owner.components.into_iter().flat_map(Node::children) {
            self.component(component);
        }
        node.fields("body").for_each(|body| self.body(body, &owner));
        self.outline.close();
    }

    /// The code that makes it depends on it. `named` is its supertype, where that is written.
    pub(super) fn anonymous_class(&mut self, body: Node, supertype: Chain, named: Option<Node>) {
        let name = jvm::anonymous(supertype.names().next_back().unwrap_or_default());
        let owner = Owner { supertypes: named.into_iter().collect(), ..Owner::default() };
        self.outline.refer(Chain::path([&*name]), body.start());
        self.open(Kind::Class, &name, body, &owner, false).visibility = Visibility::File;
        self.outline.supertype(supertype, body.start());
        self.body(body, &owner);
        self.outline.close();
    }

    fn body(&mut self, body: Node, owner: &Owner) {
        for field in body.children().flat_map(|member| member.fields("declarator")) {
            jvm::uncover(self.outline, field.text_of("name"));
        }
        body.children().for_each(|member| self.member(member, owner));
    }

    pub(super) fn member(&mut self, node: Node, owner: &Owner) {
        match node.kind() {
            "field_declaration" | "constant_declaration" => {
                node.fields("declarator").for_each(|it| self.field(node, it, owner));
            }
            "method_declaration" | "annotation_type_element_declaration" => {
                self.method(Kind::Method, node, owner);
            }
            "constructor_declaration" | "compact_constructor_declaration" => {
                self.method(Kind::Constructor, node, owner);
            }
            "enum_constant" => self.enum_constant(node, owner),
            "enum_body_declarations" | "ERROR" => self.body(node, owner),
            kind if is_type_declaration(kind) => self.type_declaration(node, owner),
            _ => self.visit(node),
        }
    }

    fn field(&mut self, node: Node, declarator: Node, owner: &Owner) {
        let symbol = self.open(Kind::Field, declarator.text_of("name"), node, owner, false);
        (symbol.arity, symbol.overrides) = (Arity::Uncallable, Overrides::Nothing);
        symbol.implicit = annotations(node).any(jvm::is_lifecycle_annotation);
        self.visit_child(node, "modifiers");
        let declared = self.declared_type(node, declarator);
        self.outline.set_value(declared);
        self.visit_field(declarator, "value");
        self.outline.close();
    }

    /// One symbol is both the field and its accessor.
    fn component(&mut self, node: Node) {
        let declarator = node.child("variable_declarator").unwrap_or(node);
        let symbol = self.outline.open(Kind::Field, declarator.text_of("name"), node.span());
        Parameters::default().describe(symbol);
        symbol.implicit = true;
        let declared = self.variable(node);
        self.outline.set_value(declared);
        self.outline.close();
    }

    fn enum_constant(&mut self, node: Node, owner: &Owner) {
        let symbol = self.open(Kind::Variant, node.text_of("name"), node, owner, false);
        (symbol.arity, symbol.visibility) = (Arity::Uncallable, Visibility::Public);
        let (own_type, arguments) = (Chain::path([owner.name]), self.arguments(node));
        self.outline.set_value(own_type.clone());
        self.outline.refer(jvm::construction(own_type.clone(), arguments), node.start());
        self.visit_child(node, "modifiers");
        node.fields("body").for_each(|body| self.anonymous_class(body, own_type.clone(), None));
        self.outline.close();
    }

    fn method(&mut self, kind: Kind, node: Node, owner: &Owner) {
        let (name, list) = match kind {
            Kind::Constructor => (CONSTRUCTOR, node.field("parameters").or(owner.components)),
            _ => (node.text_of("name"), node.field("parameters")),
        };
        let parameters = list.into_iter().flat_map(Node::children);
        let parameters = parameters.filter(|it| it.kind() != "receiver_parameter");
        let signature = self.signature(node, parameters.clone());
        let mut types = parameters.clone().filter_map(parameter_type);
        let is_override = annotations(node).any(|it| it == "Override");
        let is_test = owner.is_test
            && (annotations(node).any(jvm::is_test_annotation) || is_junit3_test(node));

        let symbol = self.open(kind, name, node, owner, is_test);
        signature.describe(symbol);
        // No type variable stands for a primitive, so a signature of those alone is exact.
        let is_exact = types.clone().next().is_some()
            && types.clone().all(|it| {
                matches!(it.kind(), "integral_type" | "floating_point_type" | "boolean_type")
            });
        symbol.overrides = if has(node, "static") || has(node, "private") {
            Overrides::Nothing
        } else if !is_exact && (is_override || types.any(|it| owner.passes_up(it))) {
            Overrides::ByName
        } else {
            Overrides::BySignature
        };
        // A library calls what overrides its methods, which is what an anonymous class is for.
        symbol.implicit |= is_override
            || owner.name.is_empty() && has(node, "public")
            || owner.is_test && matches!(name, "setUp" | "tearDown")
            || annotations(node).any(jvm::is_lifecycle_annotation);

        self.type_parameters(node);
        self.visit_child(node, "modifiers");
        let result = self.declared_type(node, node);
        self.outline.set_value(result);
        parameters.for_each(|parameter| drop(self.variable(parameter)));
        self.visit_child(node, "throws");
        self.visit_field(node, "value");
        self.visit_field(node, "body");
        self.outline.close();
    }

    fn signature<'t>(
        &self,
        method: Node,
        parameters: impl Iterator<Item = Node<'t>>,
    ) -> Parameters {
        let is_variable = |name: &str| {
            self.outline.is_local(name)
                || type_parameters(method).any(|it| variable_name(it) == name)
        };
        let mut signature = Parameters::default();
        for parameter in parameters {
            let Some(declared) = parameter_type(parameter) else { continue };
            let is_variadic = parameter.kind() == "spread_parameter";
            let is_array =
                declared.kind() == "array_type" || parameter.field("dimensions").is_some();
            signature.push(
                Some(simple_name(declared)).filter(|it| !is_variable(it)),
                is_array || is_variadic,
            );
            if is_variadic {
                signature.loosen(true);
            }
        }
        signature
    }

    fn is_test_class(&self, class: Node) -> bool {
        let (is_abstract, parent) = (has(class, "abstract"), class.field("superclass"));
        let mut members = class.field("body").into_iter().flat_map(Node::children);
        let is_test_case = parent.and_then(|it| it.children().next()).is_some_and(|parent| {
            simple_name(parent) == "TestCase" || self.sources == jvm::Sources::Tests
        });
        let declares_tests = members.any(|member| {
            annotations(member).any(jvm::is_test_annotation)
                || is_test_case && is_junit3_test(member)
        });
        let inherits_tests = parent.is_some() && self.sources.finds(class.text_of("name"));
        self.sources.runs(is_abstract)
            && (declares_tests
                || inherits_tests && !is_abstract
                || annotations(class).any(jvm::is_suite_annotation))
    }

    fn open(
        &mut self,
        kind: Kind,
        name: &str,
        node: Node,
        owner: &Owner,
        is_test: bool,
    ) -> &mut Symbol {
        let role = if is_test { Role::Test } else { self.outline.role().min(Role::Support) };
        if is_test {
            self.outline.set_file_role(Role::Test);
        }
        let symbol = self.outline.open(kind, name, node.span());
        symbol.role = role;
        symbol.visibility = if has(node, "private") {
            Visibility::File
        } else if owner.is_interface || has(node, "public") || has(node, "protected") {
            Visibility::Public
        } else {
            Visibility::Package
        };
        symbol
    }
}

impl Owner<'_> {
    /// Whether a type is an argument of a supertype, whose methods then have a variable in its place.
    fn passes_up(&self, declared: Node) -> bool {
        let lists = self.supertypes.iter().filter_map(|it| it.child("type_arguments"));
        lists.flat_map(Node::children).any(|it| simple_name(it) == simple_name(declared))
    }
}

pub(super) fn is_type_declaration(kind: &str) -> bool {
    matches!(
        kind.strip_suffix("_declaration"),
        Some("class" | "interface" | "enum" | "record" | "annotation_type")
    )
}

fn supertypes(declaration: Node<'_>) -> Vec<Node<'_>> {
    let clauses = declaration
        .children()
        .filter(|it| matches!(it.kind(), "superclass" | "super_interfaces" | "extends_interfaces"));
    clauses.flat_map(|it| it.child("type_list").unwrap_or(it).children()).collect()
}

fn parameter_type(parameter: Node<'_>) -> Option<Node<'_>> {
    parameter.children().find(|it| it.kind() != "modifiers")
}

fn is_junit3_test(method: Node) -> bool {
    let name = method.text_of("name");
    let is_test = name.starts_with("test") && method.text_of("type") == "void";
    (if has(method, "static") { name == "suite" } else { is_test })
        && has(method, "public")
        && method.field("parameters").is_some_and(|it| it.children().next().is_none())
}

fn has(declaration: Node, modifier: &str) -> bool {
    declaration.child("modifiers").is_some_and(|it| it.child(modifier).is_some())
}

/// Their simple names.
fn annotations(declaration: Node<'_>) -> impl Iterator<Item = &str> {
    let all = declaration.child("modifiers").into_iter().flat_map(Node::children);
    all.filter_map(|it| it.field("name")).map(simple_name)
}
