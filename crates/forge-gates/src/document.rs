//! The files that gates read besides a change, and how much of each they take.

use serde_json::Value;

/// How many levels of brackets or elements a document may have. It is where `serde_json` stops.
pub(crate) const DEEPEST: usize = 127;

/// A kind of file that a gate reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Document {
    /// A JUnit report.
    Junit,
    /// A scanner's report.
    Sarif,
    /// A unified diff.
    Patch,
    /// The reasons for a change's files.
    ScopeRecord,
    /// The findings of a round of review.
    Review,
    /// What was decided about those.
    Triage,
    /// A retention policy.
    Policy,
}

/// Input from which no verdict can be had.
#[derive(Debug, thiserror::Error)]
#[error("not {}: {why}", expected.name())]
pub struct Unreadable {
    expected: Document,
    why: String,
}

impl Document {
    /// The size past which it is refused, so that a caller need not read further.
    pub const fn most_bytes(self) -> usize {
        match self {
            Self::Junit | Self::Patch => 256 << 20,
            Self::Sarif => 128 << 20,
            Self::ScopeRecord | Self::Review | Self::Triage | Self::Policy => 16 << 20,
        }
    }

    pub(crate) fn refuse(self, why: impl ToString) -> Unreadable {
        Unreadable { expected: self, why: why.to_string() }
    }

    /// `text` without its byte order mark, unless it is too large.
    pub(crate) fn text(self, text: &str) -> Result<&str, Unreadable> {
        if text.len() > self.most_bytes() {
            return Err(self.refuse(format!("it is over {} MiB", self.most_bytes() >> 20)));
        }
        Ok(text.trim_start_matches('\u{feff}'))
    }

    pub(crate) fn json(self, text: &str) -> Result<Value, Unreadable> {
        let text = self.text(text)?;
        serde_json::from_str(text).map_err(|error| {
            let (number, said) = (error.line(), error.to_string());
            let line = text.lines().nth(number.saturating_sub(1)).unwrap_or_default();
            let rest = line.get(error.column().saturating_sub(1)..).unwrap_or_default();
            match () {
                () if text.trim().is_empty() => self.refuse("it is empty"),
                () if said.starts_with("recursion limit") => self.too_deep(),
                () if rest.starts_with("```") => self
                    .refuse(format!("line {number} is a Markdown fence, which JSON does not have")),
                () if rest.starts_with(['/', '#']) => {
                    self.refuse(format!("line {number} has a comment, which JSON does not allow"))
                }
                () => self.refuse(format!("its JSON is not valid: {said}")),
            }
        })
    }

    pub(crate) fn too_deep(self) -> Unreadable {
        self.refuse(format!("it is nested more than {DEEPEST} deep"))
    }

    fn name(self) -> &'static str {
        match self {
            Self::Junit => "a whole JUnit report",
            Self::Sarif => "the SARIF report of a finished scan",
            Self::Patch => "a unified diff",
            Self::ScopeRecord => "a scope record",
            Self::Review => "a review",
            Self::Triage => "a triage",
            Self::Policy => "a retention policy",
        }
    }
}

/// Models and scripts write `10`, `10.0` and `"10"`.
pub(crate) fn whole_number(value: &Value) -> Option<usize> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok())?;
    (number >= 0.0 && number.fract() == 0.0).then_some(number as usize)
}
