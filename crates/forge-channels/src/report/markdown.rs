//! A report in GitHub's Markdown.

use std::fmt::Write;

use forge_core::markdown::code;

use super::{Report, Span};

pub(super) fn render(report: &Report) -> String {
    let mut out = format!("## {}\n", inert(&report.heading));
    for lines in &report.message {
        let _ = writeln!(out, "\n{}", Vec::from_iter(lines.iter().map(|it| line(it))).join("\\\n"));
    }
    let _ = writeln!(out, "\n{}", line(&report.lead));
    for section in &report.sections {
        let _ = writeln!(out, "\n### {}\n", section.title);
        for row in section.rows() {
            let _ = writeln!(out, "- {}", row.iter().map(span).collect::<String>());
        }
    }
    out
}

fn span(span: &Span) -> String {
    match span {
        Span::Text(text) => inert(text),
        Span::Code(text) => code(text),
        Span::Strong(text) => format!("**{}**", inert(text)),
    }
}

/// Text that starts a line, where more is markup.
fn line(text: &str) -> String {
    let text = inert(text);
    let (number, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
    let marks: &[char] = if number.is_empty() { &['-', '+', '=', ':'] } else { &['.', ')'] };
    if rest.starts_with(marks) { format!("{number}\\{rest}") } else { text }
}

/// Whether GitHub could take a word for a mention, a reference or a link.
pub(super) fn is_live(word: &str) -> bool {
    let lower = word.to_lowercase();
    let is_numbered =
        |mark| lower.split(mark).skip(1).any(|it| it.starts_with(|c: char| c.is_ascii_digit()));
    ["@", "://", "www."].iter().any(|it| lower.contains(it))
        || is_numbered("#")
        || is_numbered("gh-")
}

/// GitHub finds mentions, references and links after it has undone any escape, but not in code.
fn inert(text: &str) -> String {
    let word = |word: &str| {
        if is_live(word) {
            return code(word);
        }
        word.chars()
            .flat_map(|c| r"\`*_[]<>|~&$#".contains(c).then_some('\\').into_iter().chain([c]))
            .collect()
    };
    Vec::from_iter(text.split(char::is_whitespace).map(word)).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_text_is_a_mention_a_reference_a_link_or_markup() {
        for (text, shown) in [
            ("ask @org/team now", "ask `@org/team` now"),
            ("Fixes #12 and GH-3", "Fixes `#12` and `GH-3`"),
            ("![x](https://a.example/x)", "`![x](https://a.example/x)`"),
            ("`@a` b`", r"`` `@a` `` b\`"),
            ("<img src=x> &commat;a [a](b)", r"\<img src=x\> \&commat;a \[a\](b)"),
            ("# a", r"\# a"),
            ("- a", r"\- a"),
            ("12. a", r"12\. a"),
            ("12 a", "12 a"),
        ] {
            assert_eq!(line(text), shown);
        }
    }
}
