//! Blanks the valid Swift that the grammar does not know, where it names nothing.
//!
//! One such word can cost a whole type its members. Every byte keeps its offset.

use std::borrow::Cow;
use std::sync::LazyLock;

use memchr::memmem::Finder;

/// What to blank, with the text that has to come before and after it.
const GAPS: [[&str; 3]; 9] = [
    ["", "nonisolated(unsafe)", " "],
    ["", "nonisolated(nonsending)", ""],
    ["", "@_implicitSelfCapture", ""],
    ["", "@_inheritActorContext", " "],
    [": ", "sending", " "],
    ["-> ", "sending", " "],
    ["switch ", "consume", " "],
    [" in ", "repeat", " each "],
    ["[", "~", ""],
];

static FINDERS: LazyLock<[Finder; GAPS.len()]> =
    LazyLock::new(|| GAPS.map(|parts| Finder::new(&parts.concat()).into_owned()));

pub(super) fn bridge(text: &str) -> Cow<'_, str> {
    let mut bridged = Cow::Borrowed(text);
    let mut fill = |start: usize, length: usize, with: &str| {
        bridged.to_mut().replace_range(start..start + length, &with.repeat(length));
    };
    for (finder, [before, gap, after]) in FINDERS.iter().zip(GAPS) {
        for at in finder.find_iter(text.as_bytes()) {
            // `sending` and `consume` may be variables too.
            let rest = &text[at + before.len() + gap.len() + after.len()..];
            let is_word = gap.starts_with(char::is_alphabetic) && !before.is_empty();
            let is_modifier = rest.starts_with(|c: char| c.is_alphabetic() || "@[(".contains(c));
            if is_modifier || !is_word {
                fill(at + before.len(), gap.len(), " ");
            }
        }
    }
    let mut start = 0;
    for line in text.split_inclusive('\n') {
        let code = line.split("//").next().unwrap_or(line).trim_end();
        match code.trim_start().split([' ', '\t', '(', '!']).next() {
            // All branches are read, and the grammar allows a directive in only some places.
            Some("#if" | "#elseif" | "#else" | "#endif") if !code.contains("/*") => {
                fill(start, code.len(), " ")
            }
            // It takes `A & B` for a constraint here, but not `A, B`.
            Some("associatedtype") => {
                let bounds = code.split(" where ").next().unwrap_or(code);
                let bounds = bounds.split(['<', '=']).next().unwrap_or(bounds);
                bounds.match_indices(',').for_each(|(at, _)| fill(start + at, 1, "&"));
            }
            _ => {}
        }
        start += line.len();
    }
    bridged
}
