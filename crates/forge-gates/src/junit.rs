//! Reads JUnit XML. Only the cases count, since the totals that runners write are often wrong.

use forge_core::Finding;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use serde::Serialize;

use crate::document::DEEPEST;
use crate::{Document, Unreadable};

/// Each case may hold a copy of its suite's name, so a longer one is cut.
const LONGEST_SUITE_NAME: usize = 1024;

/// One test's result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// Its class, or else its suite, and its name, joined by `::`.
    pub name: String,
    /// The worst result that the report gives it.
    pub outcome: Outcome,
    /// Whether the runner says that it failed before it passed.
    pub was_retried: bool,
    /// Whether it stands for a suite that has no case, and whose totals say that it failed.
    is_hearsay: bool,
}

/// How a test ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It ran and passed.
    Passed,
    /// It did not run.
    Skipped,
    /// An assertion failed.
    Failed,
    /// It could not run to its end.
    Errored,
}

/// Cases, counted. Each is in one column at most.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether any test passed, and none failed.
    pub ok: bool,
    /// All cases.
    pub tests: usize,
    /// Those with a failed assertion.
    pub failed: usize,
    /// Those that could not run to their end.
    pub errored: usize,
    /// Those that did not run.
    pub skipped: usize,
    /// The names of those that failed or errored.
    pub failures: Vec<String>,
}

/// Counts `cases`.
pub fn judge(cases: &[Case]) -> Verdict {
    let counted = || cases.iter().filter(|case| !case.is_hearsay);
    let count = |outcome| counted().filter(|case| case.outcome == outcome).count();
    let failures: Vec<String> = cases
        .iter()
        .filter(|case| case.outcome >= Outcome::Failed)
        .map(|case| case.name.clone())
        .collect();
    Verdict {
        ok: failures.is_empty() && count(Outcome::Passed) > 0,
        tests: counted().count(),
        failed: count(Outcome::Failed),
        errored: count(Outcome::Errored),
        skipped: count(Outcome::Skipped),
        failures,
    }
}

/// Every case in a report. A failure that belongs to a whole suite counts as one more.
pub fn read(xml: &str) -> Result<Vec<Case>, Unreadable> {
    let refuse = |why: &dyn ToString| Document::Junit.refuse(why.to_string());
    let mut reader = Reader::from_str(Document::Junit.text(xml)?);
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().allow_dangling_amp = true;
    let (mut cases, mut open, mut suites) = (Vec::new(), Vec::<Case>::new(), Vec::<Suite>::new());
    let (mut depth, mut has_suite) = (0_usize, false);
    loop {
        match reader.read_event().map_err(|error| refuse(&error))? {
            Event::Start(_) if depth == DEEPEST => return Err(Document::Junit.too_deep()),
            Event::Start(tag) => {
                depth += 1;
                let suite = suites.last().map_or("", |suite| &suite.name);
                match (tag.local_name().as_ref(), open.last_mut()) {
                    ("testsuites" | "testsuite", _) => suites.push(Suite::of(&tag, cases.len())),
                    ("testcase", _) => open.push(case(&tag, suite)),
                    ("flakyFailure" | "flakyError" | "rerunFailure" | "rerunError", Some(case)) => {
                        case.was_retried = true
                    }
                    (name @ ("skipped" | "failure" | "error"), Some(case)) => {
                        case.outcome = case.outcome.max(outcome(name))
                    }
                    (name @ ("failure" | "error"), None) => {
                        cases.push(Case::new(suite.to_owned(), outcome(name)))
                    }
                    _ => {}
                }
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                let name = tag.local_name();
                cases.extend(open.pop_if(|_| name.as_ref() == "testcase"));
                if let Some(suite) =
                    suites.pop_if(|_| matches!(name.as_ref(), "testsuites" | "testsuite"))
                {
                    has_suite = true;
                    let has_crashed = suite.claims_failure && suite.cases_before == cases.len();
                    cases.extend(has_crashed.then(|| Case {
                        is_hearsay: true,
                        ..Case::new(suite.name, Outcome::Errored)
                    }));
                }
            }
            Event::Eof if depth > 0 => return Err(refuse(&"it is cut off")),
            Event::Eof if !has_suite && cases.is_empty() => {
                return Err(refuse(&"it has no test suite"));
            }
            Event::Eof => return Ok(cases),
            _ => {}
        }
    }
}

struct Suite {
    name: String,
    claims_failure: bool,
    cases_before: usize,
}

impl Suite {
    fn of(tag: &BytesStart, cases_before: usize) -> Self {
        let totals = ["failures", "errors"]
            .map(|key| attribute(tag, key).and_then(|total| total.parse::<u64>().ok()));
        let name = attribute(tag, "name").unwrap_or_default();
        Self {
            name: name[..name.floor_char_boundary(LONGEST_SUITE_NAME)].to_owned(),
            claims_failure: totals.iter().any(|total| *total > Some(0)),
            cases_before,
        }
    }
}

impl Case {
    /// A finding of the rule `test-fails`, if it failed or errored.
    pub fn finding(&self) -> Option<Finding> {
        (self.outcome >= Outcome::Failed)
            .then(|| Finding::new("test-fails", format!("`{}` fails", self.name)))
    }

    fn new(name: String, outcome: Outcome) -> Self {
        Self { name, outcome, was_retried: false, is_hearsay: false }
    }
}

/// Some runners give a result only in an attribute.
fn case(tag: &BytesStart, suite: &str) -> Case {
    let class = attribute(tag, "classname")
        .filter(|class| !class.is_empty())
        .unwrap_or_else(|| suite.to_owned());
    let parts = [class].into_iter().chain(attribute(tag, "name")).filter(|part| !part.is_empty());
    let stated = ["status", "result"]
        .into_iter()
        .filter_map(|key| Some(outcome(&attribute(tag, key)?.to_lowercase())));
    Case::new(parts.collect::<Vec<_>>().join("::"), stated.max().unwrap_or(Outcome::Passed))
}

fn outcome(word: &str) -> Outcome {
    match word {
        "skipped" | "disabled" | "notrun" | "ignored" | "suppressed" | "pending" => {
            Outcome::Skipped
        }
        "failure" | "failed" | "fail" => Outcome::Failed,
        "error" | "errored" => Outcome::Errored,
        _ => Outcome::Passed,
    }
}

fn attribute(tag: &BytesStart, key: &str) -> Option<String> {
    let raw = tag.try_get_attribute(key).ok()??.value;
    Some(
        quick_xml::escape::unescape(&raw)
            .map_or_else(|_| raw.to_string(), |text| text.into_owned()),
    )
}
