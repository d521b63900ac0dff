//! What the attributes of an item say of it.

use std::ops::Range;

use super::reader::{Path, Reader, name};
use crate::language::syntax::Node;

#[derive(Default)]
pub(super) struct Attributes<'t> {
    start: Option<usize>,
    all: Vec<Attribute<'t>>,
}

pub(super) struct Attribute<'t> {
    node: Node<'t>,
    path: Path<'t>,
    /// What is in its brackets, or after its `=`.
    input: Option<Node<'t>>,
    /// It comes from a `cfg_attr`.
    pub is_conditional: bool,
}

/// What the compiler itself reads, and names no code.
const BUILT_IN: [&str; 16] = [
    "allow",
    "cfg",
    "cfg_attr",
    "deny",
    "deprecated",
    "doc",
    "expect",
    "forbid",
    "inline",
    "link",
    "macro_export",
    "macro_use",
    "path",
    "proc_macro_derive",
    "repr",
    "warn",
];

impl<'t> Attributes<'t> {
    /// The `#![..]` of a file or a module's body.
    pub(super) fn inside(body: Node<'t>) -> Self {
        let mut all = Self::default();
        body.children()
            .filter(|it| it.kind() == "inner_attribute_item")
            .for_each(|it| all.push(it));
        all
    }

    pub(super) fn push(&mut self, item: Node<'t>) {
        self.start.get_or_insert(item.start());
        if let Some(attribute) = item.child("attribute") {
            self.add(&attribute.children().collect::<Vec<_>>(), false);
        }
    }

    /// An item's span with its attributes.
    pub(super) fn span(&self, item: Node) -> Range<usize> {
        self.start.unwrap_or(item.start())..item.span().end
    }

    pub(super) fn named(&self, name: &str) -> impl Iterator<Item = &Attribute<'t>> {
        self.all.iter().filter(move |it| it.path[..] == [name])
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.named(name).next().is_some()
    }

    pub(super) fn is_for_tests(&self) -> bool {
        let conditions = self.named("cfg").filter(|it| !it.is_conditional);
        self.is_test() || conditions.filter_map(|it| it.input).any(needs_test)
    }

    /// `#[test]`, and the attributes that test frameworks have in its place.
    pub(super) fn is_test(&self) -> bool {
        self.all.iter().filter_map(|it| it.path.last()).any(|name| {
            matches!(
                *name,
                "bench"
                    | "proptest"
                    | "quickcheck"
                    | "rstest"
                    | "test"
                    | "test_case"
                    | "test_matrix"
            ) || name.ends_with("_test")
        })
    }

    fn add(&mut self, parts: &[Node<'t>], is_conditional: bool) {
        let Some(&node) = parts.first() else { return };
        let is_name = |part: &&Node| {
            part.kind().ends_with("identifier") || matches!(part.kind(), "::" | "crate")
        };
        let names = parts.iter().take_while(is_name).flat_map(|part| part.text().split("::"));
        let path: Path = names.map(str::trim).filter(|name| !name.is_empty()).collect();
        let input = parts.last().filter(|part| !is_name(part)).copied();
        if let Some(list) = input.filter(|_| path[..] == ["cfg_attr"]) {
            arguments(list).iter().skip(1).for_each(|parts| self.add(parts, true));
        }
        self.all.push(Attribute { node, path, input, is_conditional });
    }
}

impl<'t> Attribute<'t> {
    /// The string after its `=`, or the first name in its brackets.
    pub(super) fn value(&self) -> Option<&'t str> {
        self.input?.children().next().map(Node::text)
    }
}

impl Reader<'_> {
    /// Records what the attributes of the innermost symbol name.
    pub(super) fn attributes(&mut self, attributes: &Attributes) {
        for attribute in &attributes.all {
            match (&attribute.path[..], attribute.input) {
                ([name], _) if BUILT_IN.contains(name) => {}
                (["derive"], Some(list)) => arguments(list).iter().for_each(|it| self.derive(it)),
                (path, input) => {
                    let chain = self.path_chain(path, attribute.node);
                    self.refer(chain.expansion(), attribute.node);
                    if let Some(list) = input.filter(|it| it.kind() == "token_tree") {
                        self.attribute_arguments(list, path == ["serde"]);
                    }
                }
            }
        }
    }

    /// A derive names a macro, and by convention the trait that it implements.
    fn derive(&mut self, parts: &[Node]) {
        let Some(&first) = parts.first() else { return };
        let path: Path = parts.iter().filter(|it| it.kind() != "::").map(|it| name(*it)).collect();
        let (chain, at) = (self.path_chain(&path, first), self.place(first.start()));
        self.outline.refer(chain.clone().expansion(), at);
        self.outline.supertype(chain, at);
    }

    /// Only the values are code: the keys belong to the attribute. Serde has its paths in strings.
    fn attribute_arguments(&mut self, list: Node, is_serde: bool) {
        for parts in arguments(list) {
            match &parts[..] {
                [key, _, value] if is_serde && value.kind() == "string_literal" => {
                    let path: Path = value.text().trim_matches('"').split("::").collect();
                    let functions: &[&str] = match key.text() {
                        "with" => &["serialize", "deserialize"],
                        "default"
                        | "deserialize_with"
                        | "from"
                        | "getter"
                        | "into"
                        | "serialize_with"
                        | "skip_serializing_if"
                        | "try_from" => &[""],
                        _ => continue,
                    };
                    let chain = self.path_chain(&path, *value);
                    functions
                        .iter()
                        .for_each(|it| self.refer(chain.clone().member(it).call(), *value));
                }
                [_, equals, value @ ..] if equals.kind() == "=" => self.scan(value, true),
                [_, inner] if inner.kind() == "token_tree" => {
                    self.attribute_arguments(*inner, is_serde)
                }
                _ => self.scan(&parts, false),
            }
        }
    }
}

/// Whether all the conditions in the brackets can only hold under `cfg(test)`.
pub(super) fn needs_test(conditions: Node) -> bool {
    arguments(conditions).iter().any(|it| is_false_without_test(it, false))
}

/// Or, if `is_negated`, whether it is true without it.
fn is_false_without_test(condition: &[Node], is_negated: bool) -> bool {
    match condition {
        [flag] => !is_negated && matches!(flag.text(), "test" | "doctest"),
        [operator, list] => {
            let operands = arguments(*list);
            let mut operands = operands.iter();
            match (operator.text(), is_negated) {
                ("not", _) => operands.any(|it| is_false_without_test(it, !is_negated)),
                ("all", false) | ("any", true) => {
                    operands.any(|it| is_false_without_test(it, is_negated))
                }
                ("any", false) | ("all", true) => {
                    operands.len() > 0 && operands.all(|it| is_false_without_test(it, is_negated))
                }
                _ => false,
            }
        }
        _ => false,
    }
}

/// The tokens between the commas of a bracketed list.
fn arguments(list: Node<'_>) -> Vec<Vec<Node<'_>>> {
    let tokens: Vec<Node> = list.tokens().collect();
    let inside = tokens.get(1..tokens.len().saturating_sub(1)).unwrap_or_default();
    inside.split(|it| it.kind() == ",").filter(|it| !it.is_empty()).map(<[Node]>::to_vec).collect()
}
