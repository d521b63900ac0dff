//! Reads JUnit XML. Only the cases count, since the totals that runners write are often wrong.

use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};

/// One test's result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// Its class and its name, joined by `::`.
    pub name: String,
    /// The worst result that the report gives it.
    pub outcome: Outcome,
}

/// How a test ended, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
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

/// Text that is not a whole JUnit report.
#[derive(Debug, thiserror::Error)]
#[error("not a whole JUnit report: {0}")]
pub struct Unreadable(String);

/// Every case in a report, in order.
pub fn read(xml: &str) -> Result<Vec<Case>, Unreadable> {
    let mut reader = Reader::from_str(xml);
    reader.config_mut().expand_empty_elements = true;
    let mut cases = Vec::new();
    let mut open: Option<Case> = None;
    let (mut depth, mut is_report) = (0_usize, false);
    loop {
        match reader.read_event().map_err(|error| Unreadable(error.to_string()))? {
            Event::Start(tag) => {
                depth += 1;
                let outcome = match tag.local_name().as_ref() {
                    "testsuites" | "testsuite" => {
                        is_report = true;
                        continue;
                    }
                    "testcase" => {
                        cases.extend(
                            open.replace(Case { name: name(&tag), outcome: Outcome::Passed }),
                        );
                        continue;
                    }
                    "skipped" => Outcome::Skipped,
                    "failure" => Outcome::Failed,
                    "error" => Outcome::Errored,
                    _ => continue,
                };
                if let Some(case) = &mut open {
                    case.outcome = case.outcome.max(outcome);
                }
            }
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                cases.extend(open.take_if(|_| tag.local_name().as_ref() == "testcase"));
            }
            Event::Eof if depth > 0 => return Err(Unreadable("it is cut off".to_owned())),
            Event::Eof if !is_report => return Err(Unreadable("it has no test suite".to_owned())),
            Event::Eof => return Ok(cases),
            _ => {}
        }
    }
}

fn name(tag: &BytesStart) -> String {
    let value = |key: &str| {
        let attribute = tag.try_get_attribute(key).ok()??;
        let raw = attribute.value;
        Some(
            quick_xml::escape::unescape(&raw)
                .map_or_else(|_| raw.to_string(), |text| text.into_owned()),
        )
    };
    let parts = [value("classname"), value("name")].into_iter().flatten();
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join("::")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_worst_result_wins_whatever_the_totals_say() {
        let xml = r#"<testsuites failures="0"><testsuite><testsuite>
            <testcase name="a &amp; b"><failure/><skipped/></testcase><testcase name="c"/>
            </testsuite></testsuite></testsuites>"#;
        let cases: Vec<_> =
            read(xml).unwrap().into_iter().map(|case| (case.name, case.outcome)).collect();
        assert_eq!(
            cases,
            [("a & b".to_owned(), Outcome::Failed), ("c".to_owned(), Outcome::Passed)]
        );
    }

    #[test]
    fn a_cut_off_report_is_not_read_as_a_shorter_one() {
        for xml in ["", "<html/>", r#"<testsuite><testcase name="a"/>"#] {
            assert!(read(xml).is_err(), "{xml}");
        }
    }
}
