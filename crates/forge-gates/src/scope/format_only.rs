//! Finds the hunks that change nothing but whitespace.

use std::ops::Range;

use forge_core::{FileChange, Finding};
use serde::Serialize;

use super::paths::unquote;
use crate::diff::Diff;
use crate::{Document, Unreadable};

/// As in git's patches, so that a range and its patch give the same hunks.
const CONTEXT: usize = 3;

/// A hunk whose two sides differ only in whitespace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct FormatOnly {
    /// The file.
    pub file: String,
    /// The hunk's header, as in `@@ -4,7 +4,8 @@`.
    pub hunk: String,
}

impl FormatOnly {
    /// The same, as a finding of the rule `format-only`.
    pub fn finding(&self) -> Finding {
        Finding::new("format-only", format!("the hunk {} changes only whitespace", self.hunk))
            .at(&self.file, None)
    }
}

/// The format-only hunks of a change.
pub fn format_only(change: &[FileChange]) -> Vec<FormatOnly> {
    let mut found = Vec::new();
    for file in change.iter().filter(|file| file.before.is_some() && file.after.is_some()) {
        // Line ends are whitespace too, so they are kept.
        let [before, after] = [&file.before, &file.after].map(|side| {
            String::from_utf8_lossy(side.as_deref().unwrap_or_default()).replace('\r', " ")
        });
        let diff = Diff::of(&before, &after);
        for group in diff.hunks.chunk_by(|one, next| next.old.start - one.old.end <= 2 * CONTEXT) {
            let (first, last) = (&group[0], &group[group.len() - 1]);
            let widen = |start: usize, end: usize, length: usize| {
                start.saturating_sub(CONTEXT)..(end + CONTEXT).min(length)
            };
            let old = widen(first.old.start, last.old.end, diff.old.len());
            let new = widen(first.new.start, last.new.end, diff.new.len());
            if ink(&diff.old[old.clone()]).eq(ink(&diff.new[new.clone()])) {
                let hunk = format!("@@ -{} +{} @@", span(old), span(new));
                found.push(FormatOnly { file: file.path.to_string_lossy().into_owned(), hunk });
            }
        }
    }
    found
}

/// The format-only hunks of a unified diff.
pub fn format_only_in_patch(patch: &str) -> Result<Vec<FormatOnly>, Unreadable> {
    let refuse = |why: &str| Document::Patch.refuse(why);
    let patch = Document::Patch.text(patch)?;
    let (mut found, mut file, mut is_patch) = (Vec::new(), None, patch.trim().is_empty());
    let mut lines = patch.lines();
    while let Some(line) = lines.next() {
        is_patch |= line.starts_with("diff ") || line.starts_with("+++ ");
        if let Some(name) = line.strip_prefix("+++ ") {
            let name = unquote(name.split('\t').next().unwrap_or(name));
            // `diff.mnemonicPrefix` has other letters than `b`.
            file = Some(regex!("^[bciw2]/").replace(&name, "").into_owned());
        }
        let Some(header) = regex!(r"^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@").captures(line) else {
            continue;
        };
        let file = file.clone().ok_or_else(|| refuse("a hunk comes before any file's name"))?;
        let [old_length, new_length] = [1, 2].map(|group| {
            header.get(group).map_or(Ok(1), |count| count.as_str().parse()).unwrap_or(usize::MAX)
        });
        let (mut old, mut new) = (Vec::new(), Vec::new());
        // By count, since a removed line may itself look like a header.
        while old.len() < old_length || new.len() < new_length {
            let line = lines.next().ok_or_else(|| refuse("it is cut off inside a hunk"))?;
            match line.split_at_checked(1).unwrap_or((if line.is_empty() { " " } else { "?" }, ""))
            {
                ("-", text) => old.push(text),
                ("+", text) => new.push(text),
                (" ", text) => [&mut old, &mut new].into_iter().for_each(|side| side.push(text)),
                ("\\", _) => {}
                _ => return Err(refuse("a hunk has fewer lines than its header says")),
            }
        }
        if file != "/dev/null" && !old.is_empty() && ink(&old).eq(ink(&new)) {
            found.push(FormatOnly { file, hunk: header[0].to_owned() });
        }
    }
    if is_patch { Ok(found) } else { Err(refuse("it names no file")) }
}

fn ink(lines: &[&str]) -> impl Iterator<Item = char> {
    lines.iter().flat_map(|line| line.chars()).filter(|c| !c.is_whitespace())
}

fn span(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        length => format!("{},{length}", lines.start + 1),
    }
}
