//! Gets as much of a file through the parser as will go.
//!
//! The parser gives up at most errors, and then keeps nothing. Such a file is cut into its
//! top-level statements, those that fail are blanked, and they are read from their tokens instead.

use oxc_allocator::Allocator;
use oxc_parser::{ParseOptions, Parser, ParserReturn};
use oxc_span::SourceType;

use super::reader::Reader;
use super::tokens::{Token, Tokens};
use super::{is_declaration, is_javascript};
use crate::Fault;
use crate::facts::Outline;
use crate::language::paths;

pub(super) fn read(path: &str, text: &str, outline: &mut Outline) {
    let (allocator, dialect) = (Allocator::default(), dialect(path));
    let parsed = parse(&allocator, text, dialect);
    if let Some(error) = parsed.diagnostics.errors().next() {
        if error.message.starts_with("Flow ") {
            outline.fail(Fault::Flow);
        }
        outline.syntax_error(error.labels.first().map_or(0, |label| label.offset() as usize));
    }
    if !parsed.panicked {
        Reader::new(path, text, outline).read(&parsed.program, &[]);
    } else if is_javascript(path) {
        salvage(path, &flow_as_typescript(text), SourceType::tsx(), outline);
    } else {
        salvage(path, text, dialect, outline);
    }
}

fn dialect(path: &str) -> SourceType {
    let dialect = match paths::extension(path) {
        _ if is_javascript(path) => SourceType::jsx(),
        _ if is_declaration(path) => SourceType::d_ts(),
        "tsx" => SourceType::tsx(),
        _ => SourceType::ts(),
    };
    match paths::extension(path) {
        "mjs" | "mts" => dialect.with_module(true),
        _ => dialect.with_unambiguous(true),
    }
}

fn parse<'a>(allocator: &'a Allocator, text: &'a str, dialect: SourceType) -> ParserReturn<'a> {
    let options = ParseOptions {
        allow_return_outside_function: true,
        preserve_parens: false,
        ..ParseOptions::default()
    };
    Parser::new(allocator, text, dialect).with_options(options).parse()
}

fn salvage(path: &str, text: &str, dialect: SourceType, outline: &mut Outline) {
    let (mut allocator, tokens) = (Allocator::default(), Tokens::new(text).collect::<Vec<_>>());
    let (mut sound, mut broken) = (text.to_owned(), Vec::new());
    let statements = statements(text, &tokens);
    for &statement in &statements {
        let span = statement[0].start..statement[statement.len() - 1].end();
        if parse(&allocator, &text[span.clone()], dialect).panicked {
            sound.replace_range(span.clone(), &format!(";{}", " ".repeat(span.len() - 1)));
            broken.push(statement);
        }
        allocator.reset();
    }
    let parsed = parse(&allocator, &sound, dialect);
    let broken = if parsed.panicked { statements } else { broken };
    Reader::new(path, text, outline).read(&parsed.program, &broken);
}

/// Goes by indentation, since the brackets of a broken file need not match.
fn statements<'s, 't>(text: &str, tokens: &'s [Token<'t>]) -> Vec<&'s [Token<'t>]> {
    let mut is_decorated = tokens.first().is_some_and(|first| first.text == "@");
    let goes_on = |before: &Token, token: &Token| {
        let may_start = token.text == "@"
            || token.is_name() && !matches!(token.text, "else" | "catch" | "finally");
        let starts = may_start && token.is_in_first_column(text) && !is_decorated
            || before.text == ";" && matches!(token.text, "import" | "export");
        is_decorated =
            if starts { token.text == "@" } else { is_decorated } && token.text != "class";
        !starts
    };
    tokens.chunk_by(goes_on).collect()
}

/// Rewrites the marks in which Flow most often differs from TypeScript. No offset changes.
fn flow_as_typescript(text: &str) -> String {
    let (mut mended, tokens) = (text.to_owned(), Tokens::new(text).collect::<Vec<_>>());
    for window in tokens.windows(4) {
        let &[before, token, next, after] = window else { continue };
        let replacement = match (before.text, token.text, next.text) {
            ("import", "typeof", _) => "type  ",
            ("{" | ",", "typeof", _) if matches!(after.text, "," | "}" | "as") => "type  ",
            (_, "opaque", "type") => "      ",
            (_, "component", _) if next.is_name() && after.text == "(" => "function ",
            (":" | "<" | "=" | "," | "|" | "(", "?", _) | ("{", "|", _) | (_, "|", "}") => " ",
            (">", "?", _) if text[..before.start].ends_with('=') => " ",
            ("{" | "|" | "," | ";", "+" | "-", _) if matches!(after.text, ":" | "?") => " ",
            _ => continue,
        };
        mended.replace_range(token.start..token.end(), replacement);
    }
    mended
}
