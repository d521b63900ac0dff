//! What a reviewer finds in a change, and what becomes of it.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::text::sha256;
use crate::{ObjectId, Script};

/// One finding of a review.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Concern {
    /// `F1`, `F2` and so on. It keeps this for as long as it persists.
    pub id: String,
    /// What it is known by from one round to the next.
    pub fingerprint: String,
    /// How much it matters.
    pub severity: Gravity,
    /// The file, from the top of the repository.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    /// The commit that has it on that line.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seen_in: Option<ObjectId>,
    /// What is wrong.
    pub issue: String,
    /// The criterion that it says is not met, if that is what it is.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub criterion: Option<String>,
    /// What has become of it.
    pub fate: Fate,
    /// Why.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The test that Forge saw fail because of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub test: Option<RedTest>,
}

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Gravity {
    /// The change is wrong or unsafe, and must not land so.
    Blocking,
    /// It should be put right, though the change works.
    Important,
    /// It could be better.
    Suggestion,
}

/// What has become of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Fate {
    /// It waits for triage.
    Open,
    /// Rework is to act on it.
    Accepted,
    /// It is mistaken, and its lines are to be left alone.
    Rejected,
    /// It is for later, or could not be reproduced.
    Deferred,
    /// It was accepted, and the next review did not find it again.
    Fixed,
    /// It outlasted the rounds, and the task may land with it.
    Parked,
    /// It outlasted the rounds, and needs a person.
    Escalated,
}

/// New files, and a command that fails with them for as long as a finding stands.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct RedTest {
    /// The command.
    pub command: Script,
    /// The files.
    pub files: Vec<TestFile>,
}

/// One file of a test.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct TestFile {
    /// Its path from the top of the repository.
    pub file: String,
    /// All of its text.
    pub content: String,
}

/// A reviewer's word on one criterion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Judgement {
    /// The criterion, as in `C1`.
    pub id: String,
    /// Whether it holds.
    pub verdict: Verdict,
    /// What shows that: a file and line, or a command and what it printed.
    #[cfg_attr(feature = "schema", schemars(regex(pattern = r"\S")))]
    pub evidence: String,
}

/// Whether a criterion holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// It does.
    Met,
    /// It does not.
    Unmet,
    /// Nobody can tell from the code, so a person must.
    CannotJudge,
}

/// The same for a finding wherever its lines have moved, and however its words are cased, spaced
/// or punctuated.
pub fn fingerprint(file: Option<&str>, issue: &str) -> String {
    let places = regex!(
        r"(?i)\b(?:lines?\s*|L)[0-9]+(?:\s*(?:-|–|to|and|,)\s*L?[0-9]+)*|(?:\.\w+)(?::[0-9]+(?:-[0-9]+)?)+"
    );
    let issue = places.replace_all(issue, " ").to_lowercase();
    let words = regex!(r"[\w]+|[<>=!]=|[<>]").find_iter(&issue).map(|word| word.as_str());
    let file = file.unwrap_or_default().replace('\\', "/");
    sha256(format!("{}\0{}", file.trim_start_matches("./"), words.collect::<Vec<_>>().join(" ")))
        [..12]
        .to_owned()
}

impl Concern {
    /// A finding that has no id yet, and waits for triage.
    pub fn new(
        severity: Gravity,
        file: Option<String>,
        line: Option<usize>,
        issue: String,
    ) -> Self {
        Self {
            id: String::new(),
            fingerprint: fingerprint(file.as_deref(), &issue),
            severity,
            file,
            line,
            issue,
            seen_in: None,
            criterion: None,
            fate: Fate::Open,
            reason: String::new(),
            test: None,
        }
    }

    /// Whether it is blocking or important.
    pub fn is_grave(&self) -> bool {
        self.severity != Gravity::Suggestion
    }
}

impl fmt::Display for Concern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}) ", self.id, self.severity)?;
        match (&self.file, self.line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, _) => {}
        }
        f.write_str(&self.issue)
    }
}

impl fmt::Display for Gravity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Blocking => "blocking",
            Self::Important => "important",
            Self::Suggestion => "suggestion",
        })
    }
}

impl fmt::Display for Fate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Open => "open",
            Self::Accepted => "accepted",
            Self::Rejected => "rejected",
            Self::Deferred => "deferred",
            Self::Fixed => "fixed",
            Self::Parked => "parked",
            Self::Escalated => "escalated",
        })
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Met => "met",
            Self::Unmet => "unmet",
            Self::CannotJudge => "cannot judge",
        })
    }
}
