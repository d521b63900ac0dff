//! Patterns, which declare local variables and name variants, fields and constants.

use super::reader::{Reader, is_capitalised, name, name_of};
use super::standard;
use super::types::{head, tuple};
use crate::facts::Chain;
use crate::language::syntax::Node;

impl Reader<'_> {
    pub(super) fn parameter(&mut self, node: Node) {
        let declared = self.field_type(node, "type");
        self.field_pattern(node, declared);
    }

    pub(super) fn field_pattern(&mut self, node: Node, value: Chain) {
        if let Some(pattern) = node.field("pattern") {
            self.pattern(pattern, value);
        }
    }

    /// `value` is what the pattern is matched against.
    pub(super) fn pattern(&mut self, node: Node, value: Chain) {
        match node.kind() {
            "identifier" | "self" if !is_capitalised(name(node)) => {
                self.outline.local(name(node), value)
            }
            "identifier" | "scoped_identifier" | "macro_invocation" | "const_block"
            | "range_pattern" | "generic_pattern" => {
                self.expression(node);
            }
            "tuple_struct_pattern" => self.tuple_struct_pattern(node, value),
            "tuple_pattern" if node.child(",").is_some() => self.slots(node, value),
            "struct_pattern" => self.struct_pattern(node),
            "parameter" => self.parameter(node),
            "match_pattern" => {
                node.children()
                    .filter(|it| it.field_name() != "condition")
                    .for_each(|it| self.pattern(it, value.clone()));
                self.field_value(node, "condition");
            }
            "captured_pattern" | "mut_pattern" | "or_pattern" | "ref_pattern"
            | "reference_pattern" => {
                node.children().for_each(|it| self.pattern(it, value.clone()));
            }
            _ => node.children().for_each(|it| self.pattern(it, Chain::unknown())),
        }
    }

    fn tuple_struct_pattern(&mut self, node: Node, value: Chain) {
        let Some(path) = node.field("type") else { return };
        let owner = self.type_of(path);
        let is_standard =
            matches!(path.field("path").map_or("", head), "" | "Option" | "Poll" | "Result");
        match head(path) {
            "Ok" | "Ready" | "Some" if is_standard => {
                self.slots(node, tuple([value.member(standard::UNWRAP).call()].into_iter()));
            }
            // The variant is foreign, and what it holds need not be.
            "Err" if is_standard => self.slots(node, Chain::unknown()),
            _ => self.slots(node, owner),
        }
    }

    /// The patterns in the brackets, against the numbered fields of `owner`.
    fn slots(&mut self, node: Node, mut owner: Chain) {
        let parts = node
            .tokens()
            .filter(|it| it.field_name() != "type" && !matches!(it.kind(), "(" | "," | ")"));
        for (position, part) in parts.enumerate() {
            let field = owner.clone().member(&position.to_string());
            match part.kind() {
                "remaining_field_pattern" => owner = Chain::unknown(),
                "_" => {}
                _ => {
                    if field.is_telling() {
                        self.refer(field.clone(), part);
                    }
                    self.pattern(part, field);
                }
            }
        }
    }

    fn struct_pattern(&mut self, node: Node) {
        let owner = self.field_type(node, "type");
        for part in node.children().filter(|it| it.kind() == "field_pattern") {
            let field = owner.clone().member(name_of(part, "name"));
            self.refer(field.clone(), part);
            match part.field("pattern") {
                Some(pattern) => self.pattern(pattern, field),
                None => self.outline.local(name_of(part, "name"), field),
            }
        }
    }
}
