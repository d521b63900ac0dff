//! Names of phases, tasks and git objects.

use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::Arc;

/// A phase number such as `3` or `06.1`. Leading zeros are kept for display and never compared.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PhaseId {
    parts: Arc<[Number]>,
    spelling: Spelling,
}

/// A task's id, `<phase>-<plan>`, such as `3-05` or `06.1-02a`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId(Arc<TaskParts>);

#[derive(PartialEq, Eq, PartialOrd, Ord, Hash)]
struct TaskParts {
    phase: PhaseId,
    plan: Number,
    spelling: Spelling,
}

/// The full hexadecimal name of a git commit or tree.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId(Arc<str>);

/// Text that is not an id.
#[derive(Debug, thiserror::Error)]
#[error("`{text}` is not {expected}")]
pub struct IdError {
    text: String,
    expected: &'static str,
}

impl TaskId {
    /// Reads a full id, or a plan number alone as a task of `phase`.
    pub fn parse_in(text: &str, phase: &PhaseId) -> Result<Self, IdError> {
        if text.contains('-') {
            return text.parse();
        }
        format!("{phase}-{text}").parse().map_err(|e| IdError { text: text.to_owned(), ..e })
    }

    /// The phase that the task belongs to.
    pub fn phase(&self) -> &PhaseId {
        &self.0.phase
    }

    /// The plan number as it was written: `05` in `3-05`.
    pub fn plan(&self) -> &str {
        self.0.spelling.0.split_once('-').map_or("", |(_, plan)| plan)
    }

    /// The ids of this task's two halves: `3-05a` and `3-05b`.
    pub fn halves(&self) -> [Self; 2] {
        let TaskParts { phase, plan, .. } = &*self.0;
        ['a', 'b'].map(|letter| {
            let mut plan = *plan;
            plan.suffix.iter_mut().filter(|it| **it == 0).take(1).for_each(|it| *it = letter as u8);
            let spelling = Spelling(format!("{self}{letter}").into());
            Self(Arc::new(TaskParts { phase: phase.clone(), plan, spelling }))
        })
    }
}

impl PhaseId {
    /// The whole number after this one, or 1 after none.
    pub fn after(last: Option<&Self>) -> Self {
        let value =
            last.and_then(|last| last.parts.first()).map_or(1, |it| it.value.saturating_add(1));
        let parts = [Number { value, suffix: [0; 4] }].into();
        Self { parts, spelling: Spelling(value.to_string().into()) }
    }

    /// The id of its task with this number: `3-05`.
    pub fn task(&self, number: u32) -> TaskId {
        let plan = Number { value: number, suffix: [0; 4] };
        let spelling = Spelling(format!("{self}-{number:02}").into());
        TaskId(Arc::new(TaskParts { phase: self.clone(), plan, spelling }))
    }
}

impl ObjectId {
    /// The whole name.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The first digits, for display.
    pub fn short(&self) -> &str {
        &self.0[..10]
    }
}

impl FromStr for PhaseId {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let parts = text.split('.').map(Number::parse).collect::<Option<_>>();
        let expected = "a phase number such as 3 or 06.1";
        let parts = parts.ok_or_else(|| IdError { text: text.to_owned(), expected })?;
        Ok(Self { parts, spelling: Spelling(text.into()) })
    }
}

impl FromStr for TaskId {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        let parsed = text.split_once('-').and_then(|(phase, plan)| {
            let spelling = Spelling(text.into());
            Some(Self(Arc::new(TaskParts {
                phase: phase.parse().ok()?,
                plan: Number::parse(plan)?,
                spelling,
            })))
        });
        parsed.ok_or_else(|| IdError { text: text.to_owned(), expected: "a task id such as 3-05" })
    }
}

impl FromStr for ObjectId {
    type Err = IdError;

    fn from_str(text: &str) -> Result<Self, IdError> {
        if matches!(text.len(), 40 | 64) && text.bytes().all(|b| b.is_ascii_hexdigit()) {
            Ok(Self(text.into()))
        } else {
            Err(IdError { text: text.to_owned(), expected: "a git object name" })
        }
    }
}

impl fmt::Display for PhaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.spelling.0)
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0.spelling.0)
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for PhaseId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl fmt::Debug for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

serde_as_text!(PhaseId);
serde_as_text!(TaskId);
serde_as_text!(ObjectId);

/// Digits, then up to three letters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Number {
    value: u32,
    /// Filled up with zeros, and with room for a half's letter. Ids are compared very often.
    suffix: [u8; 4],
}

impl Number {
    fn parse(text: &str) -> Option<Self> {
        let (digits, suffix) =
            text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
        let value = digits.parse().ok()?;
        let letter = |at| suffix.as_bytes().get(at).map_or(0, u8::to_ascii_lowercase);
        (suffix.len() <= 3 && suffix.bytes().all(|b| b.is_ascii_alphabetic()))
            .then(|| Self { value, suffix: std::array::from_fn(letter) })
    }
}

/// How an id was written. All spellings are equal, so that derived comparisons skip it.
#[derive(Clone, Eq)]
struct Spelling(Arc<str>);

impl PartialEq for Spelling {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Ord for Spelling {
    fn cmp(&self, _: &Self) -> Ordering {
        Ordering::Equal
    }
}

impl PartialOrd for Spelling {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Spelling {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

#[cfg(test)]
mod tests {
    use super::*;

    fn id(text: &str) -> TaskId {
        text.parse().unwrap()
    }

    #[test]
    fn leading_zeros_and_case_are_shown_but_not_compared() {
        assert_eq!(id("06.01-005A"), id("6.1-5a"));
        assert_eq!(id("06.1-01").to_string(), "06.1-01");
    }

    #[test]
    fn ids_sort_by_number() {
        let mut ids = ["10-1", "2-10", "2-9b", "2.10-1", "2-9", "2.9-1"].map(id);
        ids.sort();
        assert_eq!(ids, ["2-9", "2-9b", "2-10", "2.9-1", "2.10-1", "10-1"].map(id));
    }

    #[test]
    fn text_that_could_leave_a_path_or_ref_is_no_id() {
        for text in ["", "3", "3-", "-5", "3-5/..", "3..1-2", "3-5 ", "3-99999999999", "3-+5"] {
            assert!(text.parse::<TaskId>().is_err(), "{text}");
        }
    }
}
