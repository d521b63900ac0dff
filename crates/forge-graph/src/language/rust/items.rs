//! The items that become symbols.

use std::mem;

use super::attributes::Attributes;
use super::reader::{Owner, Reader, name_of};
use super::types::{extended_type, head};
use crate::Kind;
use crate::facts::{Binds, Chain, Import, Role, Seen, Start, Visibility};
use crate::language::syntax::Node;

impl Reader<'_> {
    /// Reads an item, a statement or an expression, and gives the value of the last.
    pub(super) fn statement(&mut self, node: Node, attributes: &Attributes) -> Chain {
        match node.kind() {
            "function_item" | "function_signature_item" => self.function(node, attributes),
            "struct_item" | "union_item" => self.data_type(Kind::Struct, node, attributes),
            "enum_item" => self.data_type(Kind::Enum, node, attributes),
            "trait_item" => self.trait_item(node, attributes),
            "impl_item" => self.impl_item(node, attributes),
            "type_item" | "associated_type" => self.typed_item(Kind::Alias, node, attributes),
            "const_item" => self.typed_item(Kind::Constant, node, attributes),
            "static_item" => self.typed_item(Kind::Variable, node, attributes),
            "mod_item" => self.module(node, attributes),
            "macro_definition" => self.macro_definition(node, attributes),
            "use_declaration" => self.use_declaration(node),
            "extern_crate_declaration" => self.extern_crate(node, attributes),
            "foreign_mod_item" => self.body(node),
            "inner_attribute_item" => {
                if node.child("attribute").is_some_and(|it| it.text() == "macro_use") {
                    self.macro_use("self", node);
                }
            }
            _ => return self.expression(node),
        }
        Chain::unknown()
    }

    /// Opens the symbol of an item with a name, and reads its attributes and its generics.
    fn item(&mut self, kind: Kind, node: Node, attributes: &Attributes) {
        let parent = self.outline.current().map(|it| it.kind);
        let is_of_trait = self.owner.is_trait && parent.is_some_and(Kind::has_members);
        let is_public = is_of_trait || kind == Kind::Variant || parent == Some(Kind::Variant);
        let symbol = self.open(kind, name_of(node, "name"), attributes.span(node));
        symbol.visibility = if is_public {
            Visibility::Public
        } else {
            visibility(node.child("visibility_modifier"))
        };
        // Operators, conversions, formatting and drops call a foreign trait's methods unnamed.
        symbol.implicit = is_of_trait && parent == Some(Kind::Extension);
        if kind == Kind::Function && attributes.is_test() {
            symbol.role = Role::Test;
        }
        self.attributes(attributes);
        self.generics(node);
    }

    fn function(&mut self, node: Node, attributes: &Attributes) {
        let is_macro = ["proc_macro", "proc_macro_attribute", "proc_macro_derive"]
            .iter()
            .any(|it| attributes.has(it));
        let kind = match self.outline.current() {
            Some(parent) if parent.kind.has_members() => Kind::Method,
            _ if is_macro => Kind::Macro,
            _ => Kind::Function,
        };
        self.item(kind, node, attributes);
        for parameter in node.field("parameters").into_iter().flat_map(Node::children) {
            match parameter.kind() {
                "self_parameter" => {
                    let receiver = self.owner.receiver.clone().unwrap_or(Chain::at(Start::This));
                    self.outline.local("self", receiver);
                }
                "parameter" => self.parameter(parameter),
                _ => {}
            }
        }
        let mut result = node.field("return_type").map_or(Chain::foreign(), |it| self.type_of(it));
        if node.child("function_modifiers").is_some_and(|it| it.child("async").is_some()) {
            result = Chain::foreign().holding("Future", &result);
        }
        self.outline.set_value(result);
        self.body(node);
        self.close();
        if let Some(derive) = attributes.named("proc_macro_derive").find_map(|it| it.value()) {
            let function = Import::in_scope(Chain::path([name_of(node, "name")]));
            self.import(
                Import {
                    binds: Binds::Name(derive.into()),
                    seen: Seen::Both,
                    timing: None,
                    ..function
                },
                node,
            );
        }
    }

    /// A struct, a union, an enum or a variant.
    fn data_type(&mut self, kind: Kind, node: Node, attributes: &Attributes) {
        self.item(kind, node, attributes);
        if kind == Kind::Variant {
            self.outline.set_value(Chain::at(Start::This));
            self.field_value(node, "value");
        }
        let (mut position, mut modifier) = (0.., None);
        if let Some(body) = node.field("body") {
            self.each(body, |reader, member, attributes| match member.kind() {
                "enum_variant" => reader.data_type(Kind::Variant, member, attributes),
                "field_declaration" => reader.typed_item(Kind::Field, member, attributes),
                "visibility_modifier" => modifier = Some(member),
                _ if member.field_name() == "type" => {
                    let (name, own) =
                        (position.next().unwrap_or(0).to_string(), visibility(modifier.take()));
                    let field = reader.open(Kind::Field, &name, attributes.span(member));
                    field.visibility = if kind == Kind::Variant { Visibility::Public } else { own };
                    reader.attributes(attributes);
                    let declared = reader.type_of(member);
                    reader.outline.set_value(declared);
                    reader.close();
                }
                _ => {}
            });
        }
        self.close();
    }

    /// An alias, a constant, a static or a field.
    fn typed_item(&mut self, kind: Kind, node: Node, attributes: &Attributes) {
        self.item(kind, node, attributes);
        let declared = node
            .field("type")
            .or(node.field("bounds"))
            .map_or(Chain::unknown(), |it| self.type_of(it));
        self.outline.set_value(declared);
        self.field_value(node, "value");
        self.close();
    }

    fn trait_item(&mut self, node: Node, attributes: &Attributes) {
        self.item(Kind::Trait, node, attributes);
        node.field("bounds").into_iter().flat_map(Node::children).for_each(|it| self.supertype(it));
        self.members(node, Owner { is_trait: true, ..Owner::default() });
    }

    fn impl_item(&mut self, node: Node, attributes: &Attributes) {
        let Some(written) = node.field("type") else { return };
        let parameters = node.field("type_parameters").into_iter().flat_map(Node::children);
        let is_parameter =
            |it: Node| parameters.clone().any(|own| own.text_of("name") == it.text());
        let subject = extended_type(written, &is_parameter);
        self.open(Kind::Extension, head(subject), attributes.span(node));
        self.attributes(attributes);
        self.generics(node);
        let whole = self.type_of(written);
        let path = self.type_path(subject).filter(|_| !is_parameter(subject));
        self.outline.set_value(path.clone().unwrap_or(Chain::foreign()));
        match node.field("trait") {
            Some(named) if node.child("!").is_some() => drop(self.type_of(named)),
            Some(named) => self.supertype(named),
            None => {}
        }
        let is_plain = path.is_some() && super::standard::Holder::named(head(written)).is_none();
        let is_trait = node.field("trait").is_some();
        self.members(node, Owner { path, receiver: (!is_plain).then_some(whole), is_trait });
    }

    fn supertype(&mut self, bound: Node) {
        self.type_of(bound);
        if let Some(path) = self.type_path(bound) {
            let at = self.place(bound.start());
            self.outline.supertype(path, at);
        }
    }

    /// Reads the body of a trait or an `impl` block, and closes it.
    fn members(&mut self, node: Node, owner: Owner) {
        let outside = mem::replace(&mut self.owner, owner);
        self.body(node);
        self.owner = outside;
        self.close();
    }

    fn module(&mut self, node: Node, attributes: &Attributes) {
        let Some(body) = node.field("body") else { return self.module_file(node, attributes) };
        self.is_for_tests |= Attributes::inside(body).is_for_tests();
        let folder = match attributes.named("path").find_map(|it| it.value()) {
            Some(path) => self.explicit_path(path) + "/",
            None => format!("{}{}/", self.folder, name_of(node, "name")),
        };
        let outside = mem::replace(&mut self.folder, folder);
        self.item(Kind::Namespace, node, attributes);
        if attributes.has("macro_use") {
            self.macro_use("self", node);
        }
        self.children(body);
        self.close();
        self.folder = outside;
    }

    fn macro_definition(&mut self, node: Node, attributes: &Attributes) {
        let symbol = self.open(Kind::Macro, name_of(node, "name"), attributes.span(node));
        symbol.visibility =
            if attributes.has("macro_export") { Visibility::Public } else { Visibility::File };
        for expansion in node.children().filter_map(|rule| rule.field("right")) {
            self.scan(&expansion.tokens().collect::<Vec<_>>(), false);
        }
        self.close();
    }

    fn body(&mut self, node: Node) {
        if let Some(body) = node.field("body") {
            self.children(body);
        }
    }
}

/// What is private is seen in its file's modules and below them. Any other limit is taken as the crate.
fn visibility(modifier: Option<Node>) -> Visibility {
    match modifier.map(Node::text) {
        None | Some("pub(self)") => Visibility::File,
        Some("pub") => Visibility::Public,
        Some(_) => Visibility::Package,
    }
}
