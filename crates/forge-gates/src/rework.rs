//! Whether rework has touched what triage said to leave alone.

use std::path::{Path, PathBuf};

use forge_core::{FileChange, Finding};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use crate::diff::{Diff, Hunk};
use crate::document::whole_number;
use crate::scope::tidy;
use crate::{Document, Unreadable};

/// A hunk touches the lines this close to it.
const REACH: usize = 2;

/// What was decided about a review's findings, as far as it bears on rework.
#[derive(Clone, Debug, Default, Deserialize)]
#[non_exhaustive]
pub struct Triage {
    /// Those that are not to be acted on.
    pub rejected: Vec<Remark>,
}

/// One finding of a review.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[non_exhaustive]
pub struct Remark {
    /// The file, from the top of the repository.
    #[serde(default)]
    pub file: String,
    /// The line at the round's base, from 1. A remark with none touches no hunk.
    #[serde(default, deserialize_with = "line")]
    pub line: Option<usize>,
    /// How grave the reviewer thought it.
    pub severity: Option<String>,
    /// What the reviewer said.
    pub issue: Option<String>,
}

impl Remark {
    /// Its file, however that is spelled.
    pub fn path(&self) -> PathBuf {
        tidy(&self.file).into()
    }

    /// The finding that rework has touched it, of the rule `rejected-touched`.
    pub fn finding(&self) -> Finding {
        let issue = self.issue.as_deref().unwrap_or("(no words)");
        let message = format!("the rework touches a finding that was rejected: {issue}");
        Finding::new("rejected-touched", message).at(&self.file, self.line)
    }
}

pub(crate) fn line<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<usize>, D::Error> {
    let value = Value::deserialize(deserializer)?;
    match whole_number(&value) {
        None if !value.is_null() => Err(de::Error::custom("a line must be one whole number")),
        number => Ok(number),
    }
}

impl Triage {
    /// Reads `{accepted, rejected, deferred}`. A file that is given in full is taken from below `root`.
    pub fn parse(text: &str, root: &Path) -> Result<Self, Unreadable> {
        let mut triage = Self::deserialize(Document::Triage.json(text)?)
            .map_err(|error| Document::Triage.refuse(error))?;
        for remark in &mut triage.rejected {
            if let Ok(below) = Path::new(&remark.file).strip_prefix(root) {
                remark.file = below.to_string_lossy().into_owned();
            }
        }
        Ok(triage)
    }

    /// The rejected remarks within two lines of the old side of a hunk of `change`.
    pub fn rejected_touched(&self, change: &[FileChange]) -> Vec<Remark> {
        let mut touched = Vec::new();
        for file in change {
            let mut remarks =
                self.rejected.iter().filter(|remark| remark.path() == file.path).peekable();
            if remarks.peek().is_none() {
                continue;
            }
            let (before, after) = (file.text_before(), file.text_after());
            let hunks = Diff::of(&before, &after).hunks;
            let is_near = |line: usize| hunks.iter().any(|hunk| touches(hunk, line));
            touched.extend(remarks.filter(|remark| remark.line.is_some_and(is_near)).cloned());
        }
        touched
    }
}

/// The text that `file` is to have once each hunk is undone that touches a `rejected` line and no
/// `accepted` one, with the rejected lines that it did that for. Lines are those of the text before.
///
/// `None` means that nothing is undone. So it is for a file that is not UTF-8.
pub fn revert(
    file: &FileChange,
    rejected: &[usize],
    accepted: &[usize],
) -> Option<(String, Vec<usize>)> {
    let before = str::from_utf8(file.before.as_deref()?).ok()?;
    let after = str::from_utf8(file.after.as_deref().unwrap_or_default()).ok()?;
    let (old, new): (Vec<_>, Vec<_>) =
        (before.split_inclusive('\n').collect(), after.split_inclusive('\n').collect());
    let (mut lines, mut copied, mut guarded) = (Vec::<&str>::new(), 0, Vec::new());
    for hunk in Diff::of(before, after).hunks {
        let near = |lines: &[usize]| {
            lines.iter().copied().filter(|line| touches(&hunk, *line)).collect::<Vec<_>>()
        };
        if near(accepted).is_empty() && !near(rejected).is_empty() {
            guarded.extend(near(rejected));
            lines.extend(new[copied..hunk.new.start].iter().chain(&old[hunk.old]));
            copied = hunk.new.end;
        }
    }
    lines.extend(&new[copied..]);
    // The last line of either side may have had no end.
    let ended = |(at, line): (usize, &&str)| match at + 1 < lines.len() && !line.ends_with('\n') {
        true => format!("{line}\n"),
        false => (*line).to_owned(),
    };
    (!guarded.is_empty()).then(|| (lines.iter().enumerate().map(ended).collect(), guarded))
}

/// Where a line of the text before is in the text after. One that is gone is where its hunk is.
pub fn follow(file: &FileChange, line: usize) -> usize {
    let (before, after) = (file.text_before(), file.text_after());
    match Diff::of(&before, &after).hunks.into_iter().rfind(|hunk| hunk.old.start < line) {
        Some(hunk) if line <= hunk.old.end => hunk.new.start + 1,
        Some(hunk) => (line - hunk.old.end).saturating_add(hunk.new.end),
        None => line,
    }
}

/// As git has it, an insertion's old side is the line that it follows.
fn touches(hunk: &Hunk, line: usize) -> bool {
    ((hunk.old.start + 1).min(hunk.old.end).saturating_sub(REACH)..=hunk.old.end + REACH)
        .contains(&line)
}
