//! The arguments of macros, which the grammar leaves as bare tokens.
//!
//! No macro is expanded. Arguments that parse as items, statements or expressions are read as what
//! they look like. In any others, the paths and method calls are picked out.

use std::mem;

use super::GRAMMAR;
use super::attributes::needs_test;
use super::reader::{Reader, name};
use super::standard;
use super::types::{head, holding};
use crate::facts::{Chain, Outline, Role};
use crate::language::syntax::Node;
use crate::{Fault, Kind};

/// Each level is parsed once more than the one around it.
const DEEPEST: usize = 16;

impl Reader<'_> {
    pub(super) fn macro_call(&mut self, node: Node) -> Chain {
        let (Some(path), Some(arguments)) = (node.field("macro"), node.child("token_tree")) else {
            return Chain::unknown();
        };
        let chain = self.path(path);
        self.refer(chain.expansion(), path);
        let first = self.macro_arguments(head(path), arguments);
        match head(path) {
            "assert_ok" | "ready" => first.member(standard::UNWRAP).call(),
            "dbg" | "pin" => first,
            "format" => Chain::foreign(),
            "vec" => holding(Chain::foreign(), "Vec", &first),
            _ => Chain::unknown(),
        }
    }

    /// Gives the value of the first argument.
    fn macro_arguments(&mut self, name: &str, arguments: Node) -> Chain {
        let parsed = match name {
            // Their arguments are no code of this crate.
            "cfg" | "parse_quote" | "quote" | "quote_spanned" | "stringify" => {
                return Chain::unknown();
            }
            "include" | "include_bytes" | "include_str" => {
                self.include(arguments, name == "include");
                return Chain::foreign();
            }
            "assert_matches" | "debug_assert_matches" | "matches" => self.as_match(arguments),
            _ if arguments.children().all(|it| it.kind().ends_with("_literal")) => {
                Some(Chain::unknown())
            }
            _ if arguments.text().starts_with('{') || !self.is_in_code() => {
                self.as_statements(arguments).or_else(|| self.as_expressions(arguments))
            }
            _ => self.as_expressions(arguments).or_else(|| self.as_statements(arguments)),
        };
        self.format_arguments(arguments);
        parsed.unwrap_or_else(|| {
            self.as_tokens(arguments);
            Chain::unknown()
        })
    }

    fn as_statements(&mut self, group: Node) -> Option<Chain> {
        self.reparse(group, "", inside(group), "\n;")
    }

    fn as_expressions(&mut self, group: Node) -> Option<Chain> {
        self.reparse(group, "[", inside(group), "\n];")
    }

    /// `value, pattern` is one arm of a `match`, with a brace in the comma's place.
    fn as_match(&mut self, group: Node) -> Option<Chain> {
        let mut commas =
            group.tokens().filter(|it| it.kind() == ",").map(|it| it.start() - group.start() - 1);
        let (first, text) = (commas.next()?, inside(group));
        let (value, pattern) =
            (text.get(..first)?, text.get(first + 1..commas.next().unwrap_or(text.len()))?);
        self.reparse(group, "match ", &format!("{value}{{{pattern}"), "\n=>0}")
    }

    /// Reads the text of a group between a prefix and a suffix, if all that parses.
    fn reparse(&mut self, group: Node, prefix: &str, text: &str, suffix: &str) -> Option<Chain> {
        if self.depth >= DEEPEST {
            self.outline.fail(Fault::TooDeep);
            return None;
        }
        let (text, mut trial) =
            ([prefix, text, suffix].concat(), Outline::new("", Role::Production));
        let tree = GRAMMAR.parse(&text, &mut trial).filter(|_| trial.finish().1.is_none())?;
        let shift = self.place(group.start() + 1) as isize - prefix.len() as isize;
        let outside = mem::replace(&mut self.shift, shift);
        self.depth += 1;
        let value = match tree.root().children().next().and_then(|it| it.child("array_expression"))
        {
            Some(list) if prefix == "[" => self.arguments(list),
            _ => self.children(tree.root()),
        };
        self.depth -= 1;
        self.shift = outside;
        Some(value)
    }

    /// Gives the value of the first. The `name` of `name = value` is the macro's own, as in `format!`.
    fn arguments(&mut self, list: Node) -> Chain {
        let mut first = None;
        for argument in list.children().filter(|it| it.kind() != "attribute_item") {
            let value =
                argument.field("right").filter(|_| argument.kind() == "assignment_expression");
            first.get_or_insert(self.expression(value.unwrap_or(argument)));
        }
        first.unwrap_or(Chain::unknown())
    }

    /// A grammar of the macro's own may still have blocks of Rust in it, as `cfg_if!` and `select!` do.
    fn as_tokens(&mut self, group: Node) {
        let tokens: Vec<Node> = group.tokens().collect();
        let is_block = |token: &Node| token.kind() == "token_tree" && token.text().starts_with('{');
        for part in tokens.split_inclusive(is_block) {
            let Some((block, before)) = part.split_last().filter(|(last, _)| is_block(last)) else {
                self.scan(part, false);
                continue;
            };
            let outside = self.is_for_tests;
            self.is_for_tests |= before.iter().any(|it| is_test_condition(*it));
            let declared = before.windows(2).find(|it| {
                matches!(it[0].kind(), "struct" | "enum") && it[1].kind() == "identifier"
            });
            if let Some([keyword, own]) = declared {
                // As in `bitflags!`, where only the keyword and the name are Rust's.
                let kind = if keyword.kind() == "enum" { Kind::Enum } else { Kind::Struct };
                self.open(kind, name(*own), keyword.start()..block.span().end);
                self.scan(part, false);
                self.close();
            } else {
                self.scan(before, false);
                // Among items, only a branch holds more of them.
                let is_branch = before.last().is_some_and(|it| {
                    it.text().starts_with('[') || matches!(it.text(), "else" | "=>")
                });
                let parsed = match self.is_in_code() {
                    true => self.scoped(|reader| reader.as_statements(*block)),
                    false => is_branch.then(|| self.as_statements(*block)).flatten(),
                };
                if parsed.is_none() {
                    self.scan(&[*block], false);
                }
            }
            self.is_for_tests = outside;
        }
    }

    /// Whether the current place is among statements, and not among items.
    fn is_in_code(&self) -> bool {
        self.outline
            .current()
            .is_some_and(|it| it.kind != Kind::Namespace && !it.kind.has_members())
    }
}

fn inside(group: Node<'_>) -> &str {
    group.text().get(1..group.text().len().saturating_sub(1)).unwrap_or_default()
}

/// Whether a token is the `[cfg(..)]` of an attribute that only holds for tests.
fn is_test_condition(token: Node) -> bool {
    token.text().starts_with("[cfg(") && token.child("token_tree").is_some_and(needs_test)
}
