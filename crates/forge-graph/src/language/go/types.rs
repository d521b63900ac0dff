//! Types as they are written.

use compact_str::format_compact;
use xxhash_rust::xxh3::xxh3_64;

use super::{Reader, Record};
use crate::facts::{Chain, Outline};
use crate::language::syntax::Node;

impl<'t> Reader<'_, 't> {
    /// Records what a type uses, and says what a value of it is.
    pub(super) fn type_of(&mut self, node: Node<'t>) -> Chain {
        match node.kind() {
            "type_identifier" if self.outline.is_local(node.text()) => {
                self.outline.name(node.text())
            }
            "type_identifier" | "qualified_type" | "generic_type" => {
                let chain = self.type_name(node);
                self.outline.refer(chain.clone(), node.start());
                chain
            }
            "pointer_type" | "parenthesized_type" | "negated_type" | "type_elem"
            | "type_constraint" => {
                let mut all: Vec<Chain> = node.children().map(|it| self.type_of(it)).collect();
                all.pop().filter(|_| all.is_empty()).unwrap_or_else(Chain::unknown)
            }
            "slice_type"
            | "array_type"
            | "implicit_length_array_type"
            | "map_type"
            | "channel_type" => {
                node.fields("length").chain(node.fields("key")).for_each(|it| self.visit(it));
                let element = node.field("element").or_else(|| node.field("value"));
                element.map_or_else(Chain::unknown, |it| self.type_of(it)).collection()
            }
            "struct_type" => self.record(node),
            "function_type" => self.function_value(node),
            "interface_type" => {
                self.children(node);
                Chain::unknown()
            }
            // The argument of `new` may be parsed as an expression.
            _ => self.evaluate(node),
        }
    }

    /// The path of a named type, of which only the type arguments are recorded.
    pub(super) fn type_name(&mut self, node: Node<'t>) -> Chain {
        node.fields("type_arguments").for_each(|arguments| self.children(arguments));
        let name = head(node);
        match name.field("package") {
            // In an expression, `a.b[i](x)` may be parsed as a conversion to a generic type.
            Some(package) => self.select(self.outline.name(package.text()), name.text_of("name")),
            None => self.outline.name(name.text()),
        }
    }

    /// A function that is a value counts as a collection of its results, and a call takes one out.
    pub(super) fn function_value(&mut self, node: Node<'t>) -> Chain {
        self.outline.enter();
        let result = self.signature_and_body(node);
        self.outline.leave();
        result.collection()
    }

    /// A field or a method of a value.
    pub(super) fn select(&self, owner: Chain, name: &str) -> Chain {
        let Some(record) = self.record_of(&owner) else { return owner.member(name) };
        match (record.fields.iter().find(|(field, _)| *field == name), &record.embedded[..]) {
            (Some((_, declared)), _) => declared.clone(),
            (None, [only]) => only.clone().member(name),
            (None, _) => Chain::unknown().member(name),
        }
    }

    pub(super) fn record_of(&self, value: &Chain) -> Option<&Record<'t>> {
        self.records.get(value.names().next()?).filter(|_| value.steps().count() == 1)
    }

    fn record(&mut self, node: Node<'t>) -> Chain {
        let mut record = Record::default();
        for field in node.children().flat_map(Node::children) {
            let chain = field.field("type").map_or_else(Chain::unknown, |it| self.type_of(it));
            let names = field.fields("name").map(Node::text).chain(embedded(field));
            record.fields.extend(names.map(|name| (name, chain.clone())));
            record.embedded.extend(embedded(field).map(|_| chain));
        }
        let name = format_compact!("struct {}", node.start());
        let chain = Chain::path([name.as_str()]);
        self.records.insert(name, record);
        chain
    }
}

/// A type without its pointer and its type arguments.
pub(super) fn head(node: Node) -> Node {
    match node.kind() {
        "pointer_type" | "parenthesized_type" | "generic_type" => {
            node.children().next().map_or(node, head)
        }
        _ => node,
    }
}

/// The name of a field that is only a type.
pub(super) fn embedded(field: Node<'_>) -> Option<&str> {
    let name = head(field.field("type").filter(|_| field.field("name").is_none())?);
    Some(name.field("name").unwrap_or(name).text())
}

/// A hash of a method's parameter and result types. Packages are left out, since each file may
/// have another name for one.
pub(super) fn signature(method: Node, outline: &Outline) -> u32 {
    let mut text = String::new();
    spell_signature(method, outline, &mut text);
    xxh3_64(text.as_bytes()) as u32
}

fn spell_signature(function: Node, outline: &Outline, text: &mut String) {
    for part in [function.field("parameters"), function.field("result")] {
        match part {
            Some(list) if list.kind() == "parameter_list" => {
                for parameter in list.children() {
                    for _ in 0..parameter.fields("name").count().max(1) {
                        let parts =
                            parameter.child("...").into_iter().chain(parameter.field("type"));
                        parts.for_each(|part| spell(part, outline, text));
                        text.push(',');
                    }
                }
            }
            Some(only) => {
                spell(only, outline, text);
                text.push(',');
            }
            None => {}
        }
        text.push(';');
    }
}

fn spell(node: Node, outline: &Outline, text: &mut String) {
    match (node.kind(), node.text()) {
        // Callbacks within callbacks, each with several names, would grow without bound.
        _ if text.len() > 4096 => {}
        ("qualified_type", _) => text.push_str(node.text_of("name")),
        ("function_type", _) => spell_signature(node, outline, text),
        ("type_identifier", name) if outline.is_local(name) => text.push('?'),
        ("type_identifier", "any") => text.push_str("interface{}"),
        ("type_identifier", "byte") => text.push_str("uint8"),
        ("type_identifier", "rune") => text.push_str("int32"),
        (_, leaf) if node.tokens().next().is_none() => text.push_str(leaf.trim()),
        _ => node.tokens().for_each(|part| spell(part, outline, text)),
    }
}
