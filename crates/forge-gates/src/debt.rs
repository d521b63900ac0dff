//! The shortcuts that a change owns up to, in comments that give a limit and when to replace it.

use std::path::Path;

use forge_core::text::one_line;
use forge_core::{FileChange, Finding};
use serde::Serialize;

use crate::fresh::{Item, fresh};
use crate::role::Role;
use crate::source::{Kind, Language, Source};

/// How many more lines a shortcut may be wrapped onto.
const MOST_WRAPS: usize = 3;
/// A line this long probably ends because there was no more room.
const FULL_LINE: usize = 70;

/// A comment of the form `shortcut: <limit>, <when to replace it>`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Shortcut {
    /// The file that holds it.
    pub file: String,
    /// The line on which it starts, from 1.
    pub line: usize,
    /// What the code does not handle.
    pub limit: String,
    /// When to replace it, if the comment says.
    pub replace_when: Option<String>,
}

/// The shortcuts that `change` adds or rewords, in the order of its files and lines.
pub fn collect(change: &[FileChange]) -> Vec<Shortcut> {
    fresh(change, shortcuts).into_iter().flatten().collect()
}

impl Shortcut {
    /// The same, as a finding of the rule `shortcut`.
    pub fn finding(&self) -> Finding {
        let when = self.replace_when.as_deref().unwrap_or("with no word on when to replace it");
        Finding::new("shortcut", format!("{}, {when}", self.limit)).at(&self.file, Some(self.line))
    }
}

impl Item for Shortcut {
    fn identity(&self) -> String {
        format!("{}\n{}", self.limit, self.replace_when.as_deref().unwrap_or_default())
    }

    fn line(&self) -> usize {
        self.line
    }
}

/// The part of one line that is a comment, without its markers.
struct Remark<'a> {
    text: &'a str,
    is_after_code: bool,
    /// Where in the line the text starts.
    column: usize,
}

fn shortcuts(path: &Path, text: &str) -> Vec<Shortcut> {
    if !regex!(r"(?i-u)shortcut:").is_match(text) || text.contains('\0') {
        return Vec::new();
    }
    let remarks = remarks(path, text);
    let read = |(at, remark): (usize, &Option<Remark<'_>>)| {
        let first = remark.as_ref()?;
        let opening = regex!(r"(?i-u)^(?:(?:todo|fixme|hack|note):? +)?shortcut:(?:[ \t]+|$|\b)")
            .find(first.text)?;
        let (mut body, mut last) = (first.text[opening.end()..].to_owned(), first);
        for next in remarks[at + 1..].iter().take(MOST_WRAPS).map_while(Option::as_ref) {
            if !goes_on(&body, first, last, next) {
                break;
            }
            body = format!("{body} {}", next.text);
            last = next;
        }
        let body = one_line(&body);
        let (limit, when) = split(body.trim_end_matches(['.', ',']));
        // A lone quoted value is a key that was commented out.
        let is_value = regex!(r#"^["'\[][^ ]*["'\]]$"#).is_match(limit) && when.is_none();
        (!limit.is_empty() && !is_value).then(|| Shortcut {
            file: path.to_string_lossy().into_owned(),
            line: at + 1,
            limit: limit.to_owned(),
            replace_when: when.map(str::to_owned),
        })
    };
    remarks.iter().enumerate().filter_map(read).collect()
}

/// Whether `next` is more of the shortcut that runs from `first` to `last` and so far says `body`.
fn goes_on(body: &str, first: &Remark<'_>, last: &Remark<'_>, next: &Remark<'_>) -> bool {
    let is_another = regex!(r"(?i)^(?:shortcut:|todo|fixme|note:|safety:|@|$)").is_match(next.text);
    if is_another || next.is_after_code || body.ends_with('.') {
        return false;
    }
    let dangles = regex!(r"(?:^|,| (?:when|once|if|until|with|by|to|the|an?|of|and|or|than))$");
    let may_be_cut = split(body).1.is_none() || last.column + last.text.len() >= FULL_LINE;
    dangles.is_match(body)
        || next.column > first.column
        || next.column == first.column && may_be_cut && !next.text.starts_with(char::is_uppercase)
}

/// Splits at the first comma that a word of time or remedy follows, or else at the last. A comma in
/// brackets, in backticks or inside a number belongs to its side.
fn split(body: &str) -> (&str, Option<&str>) {
    let remedy = regex!(
        r"(?i-u)^ ?(?:when|once|if|until|after|before|as soon|replace|switch|swap|move|use|add|revisit|upgrade|remove)\b"
    );
    let (mut depth, mut is_quoted, mut comma) = (0_usize, false, None);
    for (at, mark) in body.match_indices(['(', '[', '{', ')', ']', '}', '`', ',']) {
        let rest = &body[at + 1..];
        match mark {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "`" => is_quoted = !is_quoted,
            _ if depth > 0 || is_quoted || rest.starts_with(|c: char| c.is_ascii_digit()) => {}
            _ => {
                comma = Some(at);
                if remedy.is_match(rest) {
                    break;
                }
            }
        }
    }
    comma.map_or((body, None), |at| (body[..at].trim(), Some(body[at + 1..].trim())))
}

/// The comment on each line.
fn remarks<'a>(path: &Path, text: &'a str) -> Vec<Option<Remark<'a>>> {
    // These mix the comments of several languages.
    let is_mixed =
        path.extension().is_some_and(|e| ["vue", "svelte", "php", "tf"].iter().any(|m| e == *m));
    let starts = match Language::of(path) {
        Some(language) if !is_mixed => known_starts(text, language),
        _ => guessed_starts(text, Role::of(path) == Role::Prose && !is_listing(path)),
    };
    let remark = |(line, start): (&'a str, Option<usize>)| {
        let (code, comment) = line.split_at_checked(start?)?;
        let marker = regex!(r"^\s*(?:<!--|\{[-#]|\(\*|--\[\[|<#|(?i:rem) |[-/*#;%!':]*)\s*")
            .find(comment)?;
        let text = &comment[marker.end()..];
        let end = regex!(r"\*+/|-->|-\}|#\}|\*\)$|#>|\]\]$")
            .find(text)
            .map_or(text.len(), |end| end.start());
        let (column, is_after_code) = (code.len() + marker.end(), !code.trim().is_empty());
        Some(Remark { text: text[..end].trim_end(), is_after_code, column })
    };
    text.lines().zip(starts).map(remark).collect()
}

/// Files that are named like prose but have `#` comments.
fn is_listing(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name == "CMakeLists.txt" || name.starts_with("requirements") && name.ends_with(".txt")
}

/// Where each line's last comment starts.
fn known_starts(text: &str, language: Language) -> Vec<Option<usize>> {
    let lines: Vec<_> =
        [0].into_iter().chain(text.match_indices('\n').map(|(at, _)| at + 1)).collect();
    let mut starts = vec![None; lines.len()];
    for (_, span) in
        Source::new(text, language).spans.iter().filter(|(kind, _)| *kind == Kind::Comment)
    {
        let first = lines.partition_point(|start| *start <= span.start) - 1;
        for line in first..lines.partition_point(|start| *start < span.end) {
            starts[line] = Some(span.start.saturating_sub(lines[line]));
        }
    }
    starts
}

/// The same for an unknown language: the first usual marker outside quotes. Prose has only HTML's
/// comments, and those in its fenced examples are not its own.
fn guessed_starts(text: &str, is_prose: bool) -> Vec<Option<usize>> {
    let (mut closing, mut is_fenced) = (None, false);
    let token = regex!(
        r#"^\s*(?:'\s|(?i:rem)\s|::|!)|"(?:[^"\\]|\\.)*"?|\B'[^']*'?|<!--|/\*|\(\*|\{[-#]|--\[\[|<#|(?:^|\s)(?://|#|--|;|%)"#
    );
    let start = |line: &str| {
        if let Some(end) = closing {
            closing = (!line.contains(end)).then_some(end);
            return Some(0);
        }
        is_fenced ^= is_prose && regex!(r"^\s*(?:```|~~~)").is_match(line);
        if is_prose && (is_fenced || !line.starts_with("<!--")) {
            return None;
        }
        let is_string = |found: &regex::Match<'_>| {
            found.as_str().starts_with('"') || found.as_str().starts_with('\'') && found.start() > 0
        };
        let found = token.find_iter(line).find(|found| !is_string(found))?;
        let blocks = [("<!--", "-->"), ("/*", "*/"), ("(*", "*)"), ("{-", "-}"), ("--[[", "]]")];
        // After code, an unclosed `/*` is more often a glob than a comment.
        closing = blocks
            .into_iter()
            .find(|(open, end)| line.trim_start().starts_with(open) && !line.contains(end))
            .map(|(_, end)| end);
        Some(found.start())
    };
    text.lines().map(start).collect()
}
