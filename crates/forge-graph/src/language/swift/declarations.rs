//! Imports, types and their members.

use super::types::is_type;
use super::{Reader, name_of};
use crate::Kind;
use crate::facts::{
    Arity, Binds, Chain, Import, Labels, Overrides, Role, Seen, Start, Symbol, Visibility,
};
use crate::language::syntax::Node;

/// The members that the language or its libraries call on any type that has them.
const CALLED_UNSEEN: [&str; 14] = [
    "CodingKeys",
    "body",
    "callAsFunction",
    "debugDescription",
    "deinit",
    "description",
    "encode",
    "errorDescription",
    "hash",
    "main",
    "makeIterator",
    "projectedValue",
    "subscript",
    "wrappedValue",
];

impl Reader<'_> {
    /// The top of a file or the body of a type, where a variable is a symbol.
    pub(super) fn members(&mut self, body: Node) {
        for node in body.children() {
            match node.kind() {
                "property_declaration" | "protocol_property_declaration" => self.properties(node),
                "enum_entry" => self.cases(node),
                "ERROR" => self.members(node),
                _ => self.visit(node),
            }
        }
    }

    /// `@testable` adds a second import, which binds nothing and makes no edge.
    pub(super) fn import(&mut self, node: Node) {
        let mut names = node.child("identifier").into_iter().flat_map(Node::children).map(name_of);
        let Some(module) = names.next() else { return };
        self.has_xctest |= module == "XCTest";
        let seen = if has(node, "@_exported") { Seen::Both } else { Seen::Inside };
        let mut import = Import { binds: Binds::All, seen, ..Import::of(module) };
        // As in `import struct Shop.Cart`.
        let is_one_name = node.tokens().skip_while(|it| it.kind() != "import").count() > 2;
        if let Some(name) = names.last().filter(|_| is_one_name) {
            (import.path, import.binds) = (Chain::path([name]), Binds::Name(name.into()));
        }
        self.outline.import(import, node.start());
        if has(node, "@testable") {
            self.outline.import(Import { timing: None, ..Import::of(module) }, node.start());
        }
    }

    pub(super) fn type_declaration(&mut self, node: Node) {
        let (Some(name), body) = (node.field("name"), node.field("body")) else {
            return self.members(node);
        };
        let kind = match node.text_of("declaration_kind") {
            "struct" => Kind::Struct,
            "enum" => Kind::Enum,
            "protocol" => Kind::Protocol,
            "extension" => Kind::Extension,
            _ => Kind::Class,
        };
        let mut members = body.into_iter().flat_map(Node::children);
        let is_suite = has(node, "@Suite") || members.any(|it| self.is_test(it, kind));
        let written = match name.kind() {
            "array_type" => "Array",
            "dictionary_type" => "Dictionary",
            _ => name_of(name).split('<').next().unwrap_or_default(),
        };
        let visibility = self.open(kind, written, node, is_suite).visibility;
        self.attributes(node);
        self.type_parameters(node);
        if kind == Kind::Extension {
            self.type_of(name);
            self.outline.set_value(Chain::path(written.split('.')));
        }
        let inherited = node.children().filter(|it| it.kind() == "inheritance_specifier");
        inherited.flat_map(Node::children).for_each(|supertype| self.supertype(supertype));
        let inside = match kind {
            Kind::Protocol | Kind::Extension => visibility,
            _ => Visibility::Package,
        };
        let outer = std::mem::replace(&mut self.visibility, inside);
        body.into_iter().for_each(|body| self.members(body));
        self.visibility = outer;
        self.outline.close();
    }

    /// A `typealias` or an `associatedtype`.
    pub(super) fn alias(&mut self, node: Node) {
        let name = node.child("type_identifier").map_or("", name_of);
        self.open(Kind::Alias, name, node, false);
        self.attributes(node);
        self.type_parameters(node);
        let value = self.types_in(node).into_iter().next();
        self.outline.set_value(value.unwrap_or_else(Chain::unknown));
        self.outline.close();
    }

    pub(super) fn function(&mut self, node: Node) {
        let owner = self.outline.current().map(|it| it.kind).filter(|kind| kind.has_members());
        let (kind, name) = match node.kind() {
            "init_declaration" => (Kind::Constructor, "init"),
            "deinit_declaration" => (Kind::Method, "deinit"),
            "subscript_declaration" => (Kind::Method, "subscript"),
            "macro_declaration" => {
                (Kind::Macro, node.child("simple_identifier").map_or("", name_of))
            }
            _ => (
                owner.map_or(Kind::Function, |_| Kind::Method),
                node.field("name").map_or("", name_of),
            ),
        };
        let parameters = node.children().filter(|it| it.kind() == "parameter");
        let required = parameters.clone().filter(|it| it.child("...").is_none()).count();
        let required = required.saturating_sub(node.fields("default_value").count());
        let labels = parameters.map(|it| it.child("simple_identifier").map_or("", name_of));
        let is_test = self.is_test(node, owner.unwrap_or(Kind::File));
        let symbol = self.open(kind, name, node, is_test);
        symbol.arity = Arity::Labelled(required.try_into().unwrap_or(u8::MAX));
        symbol.signature = Labels::of(labels.map(|it| if it == "_" { "" } else { it })).0;
        // An operator.
        symbol.implicit |= !name.contains(char::is_alphanumeric);
        self.attributes(node);
        self.type_parameters(node);
        let result = match kind {
            Kind::Constructor => Chain::at(Start::This),
            _ => self.types_in(node).pop().unwrap_or_else(Chain::unknown),
        };
        self.outline.set_value(result.clone());
        let mut parameters: Vec<(&str, Chain)> = Vec::new();
        for part in node.children() {
            match (part.kind(), part.field_name(), parameters.last()) {
                ("parameter", ..) => parameters.push(self.parameter(part)),
                (_, "default_value", Some((_, declared))) => drop(self.evaluate_as(part, declared)),
                ("attribute" | "throws_clause", ..) => self.visit(part),
                _ => {}
            }
        }
        parameters.into_iter().for_each(|(name, chain)| self.outline.local(name, chain));
        if let Some(body) = node.field("body").or_else(|| node.child("computed_property")) {
            self.body(body, result);
        }
        self.outline.close();
    }

    pub(super) fn parameter<'t>(&mut self, node: Node<'t>) -> (&'t str, Chain) {
        let name = node.children().filter(|it| it.kind() == "simple_identifier").last();
        let chain = self.types_in(node).pop().unwrap_or_else(Chain::unknown);
        (
            name.map_or("", name_of),
            if node.child("...").is_some() { chain.collection() } else { chain },
        )
    }

    /// The type, value and accessors that follow one pattern of a `let` or a `var`.
    pub(super) fn initialiser(&mut self, parts: &[Node]) -> Chain {
        let mut known = None;
        for &part in parts {
            let so_far = known.clone().unwrap_or_else(Chain::unknown);
            match part.kind() {
                "type_annotation" => known = Some(self.type_of(part)),
                "computed_property" | "willset_didset_block" => self.body(part, so_far),
                _ if part.field_name() == "value" => {
                    known.get_or_insert(self.evaluate_as(part, &so_far));
                }
                _ => {}
            }
        }
        known.unwrap_or_else(Chain::unknown)
    }

    fn properties(&mut self, node: Node) {
        let is_constant = node.child("value_binding_pattern").is_some_and(|it| it.text() == "let");
        let kind = match self.outline.current() {
            Some(_) => Kind::Field,
            None if is_constant => Kind::Constant,
            None => Kind::Variable,
        };
        for (pattern, parts) in named_parts(node) {
            let names = bound_names(pattern);
            if names.is_empty() {
                self.initialiser(&parts);
            }
            for name in &names {
                self.open(kind, name, node, false);
                self.attributes(node);
                let value = self.initialiser(&parts);
                if names.len() == 1 {
                    self.outline.set_value(value);
                }
                self.outline.close();
            }
        }
    }

    fn cases(&mut self, node: Node) {
        let visibility = self.outline.current().map_or(Visibility::Package, |it| it.visibility);
        for (name, parts) in named_parts(node) {
            self.open(Kind::Variant, name_of(name), node, false).visibility = visibility;
            self.outline.set_value(Chain::at(Start::This));
            let parts = parts.into_iter().filter(|it| it.kind() == "enum_type_parameters");
            for part in parts.flat_map(Node::children).filter(|it| it.kind() != "simple_identifier")
            {
                self.visit(part);
            }
            self.outline.close();
        }
    }

    fn supertype(&mut self, node: Node) {
        match node.kind() {
            "user_type" => {
                let (chain, _) = self.type_name(node);
                self.outline.supertype(chain, node.start());
            }
            "protocol_composition_type" => node.children().for_each(|part| self.supertype(part)),
            _ if is_type(node) => self.visit(node),
            _ => {}
        }
    }

    /// Starts the symbol of a declaration, with what its modifiers say.
    fn open(&mut self, kind: Kind, name: &str, node: Node, is_test: bool) -> &mut Symbol {
        let stated = modifiers(node).find_map(|modifier| match modifier.text() {
            "private" | "fileprivate" => Some(Visibility::File),
            "internal" => Some(Visibility::Package),
            "public" | "open" | "package" => Some(Visibility::Public),
            _ => None,
        });
        if is_test {
            self.outline.set_file_role(Role::Test);
        }
        let symbol = self.outline.open(kind, name, node.span());
        symbol.visibility = stated.unwrap_or(self.visibility);
        symbol.overrides = Overrides::BySignature;
        symbol.role = if is_test { Role::Test } else { symbol.role.min(Role::Support) };
        symbol.implicit |= CALLED_UNSEEN.contains(&name) || has(node, "override");
        symbol
    }

    /// Records a declaration's property wrappers, result builders and macros.
    fn attributes(&mut self, declaration: Node) {
        modifiers(declaration).filter(|it| it.kind() == "attribute").for_each(|it| self.visit(it));
    }

    /// Whether swift-testing, XCTest or Quick runs a member of such an owner.
    fn is_test(&self, node: Node, owner: Kind) -> bool {
        let is_found_by_name = || {
            let name = node.text_of("name");
            let is_hidden =
                ["static", "class", "private", "fileprivate"].iter().any(|it| has(node, it));
            node.child("parameter").is_none()
                && (name.starts_with("test") && !is_hidden
                    || name == "spec" && has(node, "override"))
        };
        node.kind() == "function_declaration"
            && (has(node, "@Test")
                || self.has_xctest
                    && matches!(owner, Kind::Class | Kind::Extension)
                    && is_found_by_name())
    }
}

/// Each name of a declaration such as `let a = 1, b = 2`, with what follows it.
pub(super) fn named_parts(node: Node<'_>) -> Vec<(Node<'_>, Vec<Node<'_>>)> {
    let mut all: Vec<(Node, Vec<Node>)> = Vec::new();
    for child in node.children() {
        match all.last_mut() {
            _ if child.field_name() == "name" => all.push((child, Vec::new())),
            Some((_, parts)) => parts.push(child),
            None => {}
        }
    }
    all
}

fn bound_names(pattern: Node<'_>) -> Vec<&str> {
    match pattern.kind() {
        "simple_identifier" => vec![name_of(pattern)],
        _ => pattern.children().flat_map(bound_names).collect(),
    }
}

fn modifiers(declaration: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let listed = declaration.child("modifiers").into_iter().flat_map(Node::children);
    listed.chain(declaration.tokens().take_while(|it| it.field_name() != "name"))
}

/// Whether a declaration has a modifier, or an attribute with any arguments.
fn has(declaration: Node, modifier: &str) -> bool {
    modifiers(declaration)
        .any(|it| it.kind() != "modifiers" && it.text().split('(').next() == Some(modifier))
}
