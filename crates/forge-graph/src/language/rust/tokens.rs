//! Picks names out of tokens that do not parse: a macro's rules, or arguments in a grammar of its own.

use super::imports::GLOBAL;
use super::reader::{Path, Reader, is_capitalised, name};
use super::standard;
use crate::facts::Chain;
use crate::language::syntax::Node;

/// After these comes a lifetime, a metavariable, the rest of an unknown path or a name being declared.
const NOT_BEFORE_A_USE: [&str; 12] =
    ["'", "$", "::", "@", "const", "enum", "fn", "mod", "static", "struct", "trait", "type"];

impl Reader<'_> {
    /// A lone lower-case name may be one that the macro
    /// declares, so it counts only if it is called or the tokens are known to be `values`.
    pub(super) fn scan(&mut self, tokens: &[Node], are_values: bool) {
        let kind = |at: usize| tokens.get(at).map_or("", |it| it.kind());
        let (mut at, mut receiver) = (0, Chain::unknown());
        while let Some(&token) = tokens.get(at) {
            let before = at.checked_sub(1).map_or("", kind);
            let (path, length) = leading_path(&tokens[at..]);
            at += length.max(1);
            let is_called =
                tokens.get(at).is_some_and(|it| it.text().starts_with('(')) || kind(at) == "::";
            let mut value = Chain::unknown();
            match path[..] {
                [] if token.kind() == "." => continue,
                [] if matches!(token.kind(), "token_tree" | "token_repetition") => {
                    if before != "#" {
                        self.scan(&token.tokens().collect::<Vec<_>>(), are_values);
                    }
                    if before == "identifier" {
                        continue;
                    }
                }
                [] => {}
                _ if NOT_BEFORE_A_USE.contains(&before) => {}
                [member] if before == "." => {
                    value = if receiver.is_telling() { receiver } else { Chain::unknown() }
                        .member(member);
                    value = if is_called { value.call() } else { value };
                    self.refer(value.clone(), token);
                }
                _ if kind(at) == "!" => {
                    let chain = self.path_chain(&path, token);
                    self.refer(chain.expansion(), token);
                }
                [local] if self.outline.is_local(local) => value = self.outline.name(local),
                [lone]
                    if !is_capitalised(lone) && (!is_called && !are_values || kind(at) == ":") => {}
                _ => {
                    value = self.path_chain(&path, token);
                    self.refer(value.clone().call(), token);
                    value = if is_called { value.call() } else { value };
                }
            }
            receiver = value;
        }
    }

    /// The constants in `"{LIMIT:WIDTH$}"`. A lower-case name there is a local variable or a named argument.
    pub(super) fn format_arguments(&mut self, arguments: Node) {
        for literal in arguments.children().filter(|it| it.kind().ends_with("string_literal")) {
            let text = literal.text().replace("{{", "");
            for (placeholder, _) in text.split('{').skip(1).filter_map(|it| it.split_once('}')) {
                let (value, format) = placeholder.split_once(':').unwrap_or((placeholder, ""));
                let counts = format.split_inclusive('$').filter_map(|it| it.strip_suffix('$'));
                let counts = counts.map(|it| it.trim_start_matches(|c: char| !c.is_alphabetic()));
                for captured in counts.chain([value]).filter(|it| is_capitalised(it)) {
                    self.refer(self.outline.name(captured), literal);
                }
            }
        }
    }
}

/// The path that the tokens start with, and how many of them it takes.
fn leading_path<'t>(tokens: &[Node<'t>]) -> (Path<'t>, usize) {
    let segment = |at: usize| match tokens.get(at).map(|it| (it.kind(), name(*it)))? {
        (_, "$crate") => Some("crate"),
        ("identifier" | "crate" | "self" | "super" | "default" | "primitive_type", name) => {
            Some(name)
        }
        _ => None,
    };
    let is_separator = |at: usize| tokens.get(at).is_some_and(|it| it.kind() == "::");
    let is_global = is_separator(0) && segment(1).is_some_and(|it| standard::CRATES.contains(&it));
    let (mut path, mut length) =
        (Path::from_iter(is_global.then_some(GLOBAL)), usize::from(is_global));
    while let Some(name) = segment(length) {
        path.push(name);
        length += 1;
        if !(is_separator(length) && segment(length + 1).is_some()) {
            break;
        }
        length += 1;
    }
    (path, length)
}
