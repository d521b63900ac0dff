//! The little Markdown that plans and reports need: headings, sections and fenced blocks.

use std::ops::Range;

/// The section under the heading that `anchor` names, heading included.
///
/// Case and punctuation do not matter, so `rate-limits` finds `## 2. Rate limits`.
pub fn section<'a>(text: &'a str, anchor: &str) -> Option<&'a str> {
    let key = |title: &str| -> String {
        title.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
    };
    let wanted = key(anchor);
    let headings = headings(text);
    let exact = headings.iter().find(|heading| key(heading.title) == wanted);
    let numbered =
        || headings.iter().find(|h| key(h.title).trim_start_matches(char::is_numeric) == wanted);
    exact.or_else(numbered).map(|heading| text[heading.start..heading.body.end].trim_end())
}

/// Wraps `text` in a fence that nothing in it can close.
pub fn fenced(text: &str) -> String {
    let fence = "`".repeat((longest_backtick_run(text) + 1).max(3));
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// Wraps `text` as inline code on one line.
pub fn code(text: &str) -> String {
    let text = text.trim().lines().map(str::trim).collect::<Vec<_>>().join(" ⏎ ");
    let ticks = "`".repeat(longest_backtick_run(&text) + 1);
    let pad = if ticks.len() > 1 { " " } else { "" };
    format!("{ticks}{pad}{text}{pad}{ticks}")
}

/// Puts `text` on one line on which none of it is markup, in a paragraph or a table.
pub fn escaped(text: &str) -> String {
    let markup = regex!(r"[\\`*\[\]<|]|^[#>+=~-]|\b_");
    markup.replace_all(&crate::text::one_line(text), r"\$0").into_owned()
}

fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

pub(crate) struct Heading<'a> {
    pub level: usize,
    pub title: &'a str,
    pub start: usize,
    /// From the end of the heading's line to the next heading of this level or above.
    pub body: Range<usize>,
}

pub(crate) struct Fence<'a> {
    pub language: &'a str,
    pub whole: Range<usize>,
    pub body: Range<usize>,
}

/// Each line, with its line end, and the offset at which it starts.
pub(crate) fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |next, line| {
        let start = *next;
        *next += line.len();
        Some((start, line))
    })
}

/// The closed fences of `text`, in order.
pub(crate) fn fences(text: &str) -> Vec<Fence<'_>> {
    let mut found = Vec::new();
    let mut open: Option<(&str, Fence)> = None;
    for (start, line) in lines(text) {
        let trimmed = line.trim();
        let Some(mark) = trimmed.chars().next().filter(|c| matches!(c, '`' | '~')) else {
            continue;
        };
        let (marks, info) =
            trimmed.split_at(trimmed.len() - trimmed.trim_start_matches(mark).len());
        let end = start + line.len();
        match open.take() {
            Some((opener, mut fence)) if marks.starts_with(opener) && info.is_empty() => {
                (fence.body.end, fence.whole.end) = (start, end);
                found.push(fence);
            }
            None if marks.len() >= 3 && !info.contains('`') => {
                let language = info.split_whitespace().next().unwrap_or_default();
                open = Some((marks, Fence { language, whole: start..end, body: end..end }));
            }
            unchanged => open = unchanged,
        }
    }
    found
}

/// Whether `offset` lies in one of `fences`.
pub(crate) fn in_fence(fences: &[Fence], offset: usize) -> bool {
    let next = fences.partition_point(|fence| fence.whole.end <= offset);
    fences.get(next).is_some_and(|fence| fence.whole.contains(&offset))
}

pub(crate) fn headings(text: &str) -> Vec<Heading<'_>> {
    let fences = fences(text);
    let mut found: Vec<Heading> = Vec::new();
    let mut open: Vec<usize> = Vec::new();
    for (start, line) in lines(text) {
        let title = line.trim_start_matches('#');
        let level = line.len() - title.len();
        if !(1..=6).contains(&level) || !title.starts_with(' ') || in_fence(&fences, start) {
            continue;
        }
        while let Some(closed) = open.pop_if(|index| found[*index].level >= level) {
            found[closed].body.end = start;
        }
        open.push(found.len());
        let body = start + line.len()..text.len();
        found.push(Heading { level, title: title.trim(), start, body });
    }
    found
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_section_holds_its_subsections_and_ignores_comments_in_fences() {
        let text = "# Doc\n## 2. Rate limits\na\n```sh\n# note\n```\n### Burst\nb\n## Next\nc\n";
        let found = section(text, "rate-limits").unwrap();
        assert!(found.starts_with("## 2. Rate") && found.ends_with("### Burst\nb"));
        assert_eq!(section(text, "note"), None);
    }

    #[test]
    fn quoted_text_cannot_close_its_fence() {
        assert_eq!(fenced("a\n```\nb"), "````\na\n```\nb\n````");
        assert_eq!(code("a `b`"), "`` a `b` ``");
    }
}
