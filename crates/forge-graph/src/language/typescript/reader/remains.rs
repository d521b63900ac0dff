//! Reads a statement that does not parse from its tokens: what it imports, declares and names.

use oxc_span::Span;
use rustc_hash::FxHashSet;

use super::Reader;
use super::imports::named;
use crate::facts::{Chain, Import, Visibility};
use crate::language::typescript::tokens::Token;
use crate::{Kind, Timing};

impl Reader<'_> {
    pub(super) fn remains(&mut self, tokens: &[Token]) {
        let (Some(first), Some(last)) = (tokens.first(), tokens.last()) else { return };
        let span = Span::new(first.start as u32, last.end() as u32);
        self.loaded_modules(tokens);
        if first.text == "import" {
            return self.imported_names(tokens, span);
        }
        let is_modifier = |it: &&Token| {
            matches!(it.text, "export" | "default" | "declare" | "abstract" | "async")
        };
        let (modifiers, rest) = tokens.split_at(tokens.iter().take_while(is_modifier).count());
        let has = |word| modifiers.iter().any(|it| it.text == word);
        let declared = declared(rest);
        let visibility = match declared {
            _ if has("default") => self.default_export(declared.map(|(_, name)| name), span),
            _ if has("export") => Visibility::Public,
            _ => Visibility::File,
        };
        match declared.or(has("default").then_some((Kind::Constant, "default"))) {
            Some((kind, name)) => {
                self.open(kind, name, span, visibility);
                self.used_names(rest);
                self.outline.close();
            }
            None => self.used_names(rest),
        }
    }

    fn loaded_modules(&mut self, tokens: &[Token]) {
        let is_type = tokens.get(1).is_some_and(|it| it.text == "type");
        let mut braces = 0;
        for (index, token) in tokens.iter().enumerate() {
            braces += i32::from(token.text == "{") - i32::from(token.text == "}");
            let Some(specifier) = token.string() else { continue };
            let before = |back| index.checked_sub(back).map_or("", |at| tokens[at].text);
            let is_whole =
                tokens.get(index + 1).is_some_and(|it| it.text == ")") && before(3) != ".";
            let timing = match (before(2), before(1)) {
                (_, "from" | "import")
                    if matches!(tokens[0].text, "import" | "export") && braces <= 1 =>
                {
                    if is_type {
                        Timing::TypeOnly
                    } else {
                        Timing::Load
                    }
                }
                ("require", "(") if is_whole && braces == 0 => Timing::Load,
                ("require" | "import", "(") if is_whole => Timing::Deferred,
                _ => continue,
            };
            self.mention(specifier, Some(timing), Span::empty(token.start as u32));
        }
    }

    fn imported_names(&mut self, tokens: &[Token], span: Span) {
        let Some(end) = tokens.iter().position(|it| it.string().is_some()) else { return };
        let module =
            Import { timing: None, ..Import::of(tokens[end].string().unwrap_or_default()) };
        let mut is_listed = false;
        for part in tokens[1..end].split_inclusive(|it| matches!(it.text, "," | "{")) {
            let words = part.iter().filter(|it| it.is_name() || it.text == "*").map(|it| it.text);
            let words: Vec<_> =
                words.filter(|it| !matches!(*it, "type" | "typeof" | "from")).collect();
            let (path, name) = match words[..] {
                ["*", "as", name] => (Chain::empty(), Some(name)),
                [imported, "as", name] => (Chain::path([imported]), Some(name)),
                [name] => (Chain::path([if is_listed { name } else { "default" }]), Some(name)),
                _ => (Chain::empty(), None),
            };
            if let Some(name) = name {
                self.import(Import { path, binds: named(name), ..module.clone() }, span);
            }
            is_listed |= part.last().is_some_and(|it| it.text == "{");
        }
    }

    /// A name that looks like a local anywhere in the statement is left out everywhere.
    fn used_names(&mut self, tokens: &[Token]) {
        let text = |index: usize| tokens.get(index).map_or("", |it| it.text);
        let is_declared = |at: &usize| {
            let before = text(at.wrapping_sub(1));
            matches!(before, "const" | "let" | "var" | "function")
                || matches!((text(at + 1), text(at + 2)), (":", _) | ("?", ":"))
                    && matches!(before, "(" | ",")
                    && text(at + 2) != text(*at)
                || (text(at + 1), text(at + 2)) == ("=", ">")
        };
        let locals: FxHashSet<&str> = (0..tokens.len()).filter(is_declared).map(text).collect();
        let mut at = 0;
        while let Some(token) = tokens.get(at) {
            let before = text(at.wrapping_sub(1));
            let is_member = before == "." && text(at.wrapping_sub(2)) != ".";
            let is_key = text(at + 1) == ":" && matches!(before, "{" | "," | ";");
            at += 1;
            if !token.is_name() || is_key {
                continue;
            }
            let mut chain = match token.text {
                name if is_member => Chain::unknown().member(name),
                name if name == "this" || locals.contains(name) => Chain::unknown(),
                name => Chain::path([name]),
            };
            while text(at) == "." && tokens.get(at + 1).is_some_and(|it| it.is_name()) {
                chain = chain.member(text(at + 1));
                at += 2;
            }
            self.outline.refer(if text(at) == "(" { chain.call() } else { chain }, token.start);
        }
    }
}

fn declared<'t>(tokens: &[Token<'t>]) -> Option<(Kind, &'t str)> {
    let kind = match tokens.first()?.text {
        "function" | "component" | "hook" => Kind::Function,
        "class" => Kind::Class,
        "interface" => Kind::Interface,
        "type" => Kind::Alias,
        "enum" => Kind::Enum,
        "namespace" => Kind::Namespace,
        "const" => Kind::Constant,
        "let" | "var" => Kind::Variable,
        _ => return None,
    };
    let name = tokens[1..].iter().find(|it| it.text != "*")?;
    (name.is_name() && name.text != "extends").then_some((kind, name.text))
}
