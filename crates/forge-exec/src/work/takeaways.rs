//! What an agent returns beside its change: what it was unsure of, the guidance that it applied,
//! and what it learned.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::Path;

use forge_agent::{Report, files, read_written};
use forge_core::doubt::Doubt;
use forge_journal::Learning;
use forge_redact::Redactor;
use forge_telemetry::Artefact;
use serde::Deserialize;

use crate::answers::objects::last_block;
use crate::answers::passed_on::{MOST_DOUBTS, PassedOn, doubt, garbled, is_block};
use crate::secrecy::mask_json;

const DECISIONS_LIMIT: u64 = 256 << 10;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Takeaways {
    pub applied: Vec<Artefact>,
    pub learnings: Vec<Learning>,
    pub doubts: Vec<Doubt>,
    /// Each rejected finding whose lines it has edited, with the accepted one that needs that.
    pub needed: BTreeMap<String, String>,
    /// The agent's final words without them, so that a learning reaches prompts through memory alone.
    pub words: String,
    /// Why its result file could not be read.
    pub fault: Option<String>,
    /// Why one of its files was not read at all. It may have held a question that blocks.
    pub refusal: Option<String>,
}

impl Takeaways {
    /// `logs` may hold the decisions that it recorded with `forge decide`.
    pub(super) fn of(report: &Report, logs: &Path, redactor: &Redactor) -> Self {
        let result = report.result_file();
        let mut all = Self::read(result.unwrap_or_default(), &report.text, redactor);
        all.refusal = result.err().map(str::to_owned);
        let recorded =
            read_written(&logs.join(files::DECISIONS), DECISIONS_LIMIT).inspect_err(|error| {
                all.refusal = Some(match error.kind() {
                    ErrorKind::FileTooLarge => format!("the decisions file {error}"),
                    _ => format!("the decisions file cannot be read: {error}"),
                })
            });
        let recorded = recorded.unwrap_or_default().unwrap_or_default();
        for mut value in recorded.lines().filter_map(|line| serde_json::from_str(line).ok()) {
            mask_json(redactor, &mut value);
            all.doubts.extend(doubt(&value));
        }
        // Those that block are the last to be cut.
        all.doubts.sort_by_key(|it| it.reason_codes.is_empty());
        all.doubts.truncate(MOST_DOUBTS);
        all
    }

    fn read(result_file: Option<&str>, words: &str, redactor: &Redactor) -> Self {
        let (said, words) = match last_block(words, is_block) {
            Some((value, place)) => (Some(value), without(words, place)),
            None => (None, words.to_owned()),
        };
        let written = result_file.map(|text| {
            serde_json::from_str(text)
                .or_else(|error| Ok(last_block(text, is_block).ok_or(error)?.0))
        });
        let fault =
            written.as_ref().and_then(|it| it.as_ref().err()).map(serde_json::Error::to_string);
        let unread = [result_file.filter(|_| fault.is_some()), Some(&*words)];
        let doubts = unread.into_iter().flatten().filter_map(garbled).collect();
        let mut all = Self { doubts, words, fault, ..Self::default() };
        for mut block in written.and_then(Result::ok).filter(is_block).into_iter().chain(said) {
            mask_json(redactor, &mut block);
            all.add(PassedOn::deserialize(block).unwrap_or_default());
        }
        all
    }

    /// Every decision counts. Of each other part, the first that is given does.
    fn add(&mut self, given: PassedOn) {
        if self.applied.is_empty() {
            self.applied = given.applied();
        }
        if self.learnings.is_empty() {
            self.learnings = given.learnings();
        }
        if self.needed.is_empty() {
            self.needed = given.needed;
        }
        self.doubts.extend(given.decisions);
    }
}

/// The text without a block, or the fence around it.
fn without(text: &str, block: Range<usize>) -> String {
    let (before, after) = (text[..block.start].trim_end(), text[block.end..].trim_start());
    let opened = before.strip_suffix("```json").or(before.strip_suffix("```"));
    let (before, after) = opened.zip(after.strip_prefix("```")).unwrap_or((before, after));
    format!("{}\n\n{}", before.trim(), after.trim()).trim().to_owned()
}

#[cfg(test)]
mod tests {
    use forge_core::doubt::Ground;

    use super::*;

    #[test]
    fn they_are_read_from_a_file_or_a_fence_and_taken_out_of_the_words() {
        let block = r#"{"applied": {"skills": ["SQL", 7], "hats": ["a"]}, "learnings": ["One", 2, {"text": "Two", "files": "a"}]}"#;
        let read = |file, words: &str| Takeaways::read(file, words, &Redactor::default());
        let expected = Takeaways {
            applied: vec!["skills:sql".parse().unwrap()],
            learnings: vec![
                Learning::new("One".into(), vec![]),
                Learning::new("Two".into(), vec!["a".into()]),
            ],
            words: "Used {braces}.".into(),
            ..Takeaways::default()
        };
        assert_eq!(read(Some(block), "Used {braces}."), expected);
        assert_eq!(read(None, &format!("Used {{braces}}.\n```json\n{block}\n```\n")), expected);
        assert_eq!(read(None, r#"{"applied": ["skills:sql"]}"#).applied, expected.applied);

        let prose = "It answers {\"applied\": [1]} or\n{\"applied\": true}.";
        let found = read(None, &format!("{block}\n{prose}"));
        assert_eq!((found.words.as_str(), found.learnings), (prose, expected.learnings));
    }

    #[test]
    fn a_reason_code_counts_wherever_and_however_it_is_given() {
        let asks =
            r#"{"decisions": [{"question": "Drop it?", "reason_codes": ["destructive action"]}]}"#;
        let cut = &asks[..asks.len() - 1];
        for (file, words) in [(Some(r#"{"learnings": []}"#), asks), (Some(cut), ""), (None, cut)] {
            let doubts = Takeaways::read(file, words, &Redactor::default()).doubts;
            let codes: Vec<_> = doubts.into_iter().flat_map(|it| it.reason_codes).collect();
            assert_eq!(codes, [Ground::DestructiveActionRequired], "{file:?} {words}");
        }
    }

    #[test]
    fn a_part_in_the_words_counts_beside_another_in_the_file() {
        let (file, words) =
            (r#"{"learnings": ["One"], "needed": 1}"#, r#"{"needed": {"F2": "F1"}}"#);
        let all = Takeaways::read(Some(file), words, &Redactor::default());
        assert_eq!((all.learnings.len(), all.needed["F2"].as_str()), (1, "F1"));
    }
}
