//! How much care a change needs, and why.
//!
//! ```
//! use forge_core::FileChange;
//! use forge_gates::tier::{self, Tier};
//!
//! let added = |path| [FileChange::new(path, None, Some(b"fn check() {}\n".to_vec()))];
//! assert_eq!(tier::judge(&added("src/auth.rs")).tier, Tier::Three);
//! assert_eq!(tier::judge(&added("src/author.rs")).tier, Tier::One);
//! ```

mod api;
mod interpolation;
mod operations;
mod topic;

use std::collections::HashMap;
use std::fmt;
use std::path::Path;

use forge_core::{FileChange, Finding};
use serde::{Serialize, Serializer};

use self::topic::Topic;
use crate::diff::Diff;
use crate::retention::{self, Category};
use crate::role::Role;

const MOST_FILES: usize = 10;
const MOST_LINES: usize = 300;

/// How much care a change needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Tier {
    /// An ordinary change.
    One = 1,
    /// A large change, or one to infrastructure, CI or a schema.
    Two = 2,
    /// Authentication, payment, cryptography or personal-data code.
    Three = 3,
}

/// A change's tier, with the reasons.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// The highest tier that a finding gives.
    pub tier: Tier,
    /// At most one for each file and rule, those of Tier 3 first.
    pub findings: Vec<Finding>,
    /// The files changed. One that only moved counts once.
    pub files: usize,
    /// The lines added and removed, outside lockfiles, binary files and files that only moved.
    pub lines: usize,
}

/// Judges a change by its paths, the code that it adds, and its size.
pub fn judge(change: &[FileChange]) -> Verdict {
    let moved = moved(change);
    let files = change.len() - moved.iter().filter(|moved| **moved).count() / 2;
    let (mut three, mut two, mut lines) = (Vec::new(), Vec::new(), 0);
    let fields = retention::new_fields(change);
    for ((file, moved), fields) in change.iter().zip(moved).zip(fields) {
        let role = Role::of(&file.path);
        let (before, after) = (file.text_before(), file.text_after());
        let mut reasons = Vec::new();
        if role == Role::Code {
            reasons.extend(topic::in_path(&file.path));
            two.extend(operations::finding(file, &after));
        }
        if !moved && role != Role::Lockfile && !before.contains('\0') && !after.contains('\0') {
            let diff = Diff::of(&before, &after);
            lines += diff.added().count() + diff.removed().count();
            if role == Role::Code {
                reasons.extend(api::uses(&file.path, &after, &diff));
            }
        }
        reasons.extend(fields.into_iter().filter_map(|field| {
            let topic = match field.category {
                Category::Card => Topic::Payment,
                Category::NationalId | Category::Health => Topic::PersonalData,
                _ => return None,
            };
            let evidence = format!("adds the field `{}`", field.name);
            Some(topic::Reason { topic, line: Some(field.line), evidence })
        }));
        reasons.sort_by_key(|reason| reason.topic);
        reasons.dedup_by_key(|reason| reason.topic);
        three.extend(reasons.iter().map(|reason| reason.finding(&file.path)));
    }
    for (rule, count, most, unit) in
        [("many-files", files, MOST_FILES, "files"), ("many-lines", lines, MOST_LINES, "lines")]
    {
        if count > most {
            two.push(Finding::new(rule, format!("changes {count} {unit}, more than {most}")));
        }
    }
    let tier = match (three.is_empty(), two.is_empty()) {
        (false, _) => Tier::Three,
        (true, false) => Tier::Two,
        (true, true) => Tier::One,
    };
    three.append(&mut two);
    Verdict { tier, findings: three, files, lines }
}

/// The Tier 3 reason that a path alone gives. It may name a folder or hold a glob.
pub fn of_path(path: &Path) -> Option<Finding> {
    let reason = topic::in_path(path).into_iter().next()?;
    (Role::of(path) == Role::Code).then(|| reason.finding(path))
}

/// For each file, whether it is one end of a move that left the content alone.
fn moved(change: &[FileChange]) -> Vec<bool> {
    // Content that comes out of a test or a document is new as code.
    let mut deleted: HashMap<(Role, &[u8]), Vec<usize>> = HashMap::new();
    for (at, file) in change.iter().enumerate() {
        if let (Some(content), None) = (&file.before, &file.after) {
            deleted.entry((Role::of(&file.path), content)).or_default().push(at);
        }
    }
    let mut moved = vec![false; change.len()];
    for (at, file) in change.iter().enumerate() {
        if let (None, Some(content)) = (&file.before, &file.after)
            && let Some(from) = deleted.get_mut(&(Role::of(&file.path), content)).and_then(Vec::pop)
        {
            (moved[from], moved[at]) = (true, true);
        }
    }
    moved
}

impl fmt::Display for Tier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Tier {}", *self as u8)
    }
}

impl Serialize for Tier {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_u8(*self as u8)
    }
}
