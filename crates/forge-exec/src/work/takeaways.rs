//! What an agent returns beside its change: what it was unsure of, the guidance that it applied,
//! and what it learned.

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;

use forge_agent::{Report, files, read_output};
use forge_core::doubt::{Doubt, Ground};
use forge_core::text::{headline, one_line};
use forge_journal::Learning;
use forge_redact::Redactor;
use forge_telemetry::{Artefact, Id};
use serde::Deserialize;
use serde_json::Value;

use crate::secrecy::mask_json;

const KEYS: [&str; 3] = ["applied", "decisions", "learnings"];
const MOST_LEARNINGS: usize = 5;
const MOST_DOUBTS: usize = 20;
const DECISIONS_LIMIT: u64 = 256 << 10;
const MOST_FILES: usize = 5;
const MOST_CHARACTERS: usize = 600;
/// How many of a text's last opening braces are tried.
const MOST_TRIES: usize = 64;

/// One part of the wrong shape does not cost the others.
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
}

impl Takeaways {
    /// `logs` may hold the decisions that it recorded with `forge decide`.
    pub(super) fn of(report: &Report, logs: &Path, redactor: &Redactor) -> Self {
        let mut all = Self::read(report.result_file(), &report.text, redactor);
        // The agent could have put a link or a pipe in its place.
        let file = Some(logs.join(files::DECISIONS))
            .filter(|it| it.symlink_metadata().is_ok_and(|found| found.is_file()));
        let recorded =
            file.and_then(|file| read_output(&file, DECISIONS_LIMIT).ok()).unwrap_or_default();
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
        let (said, words) = match last_block(words) {
            Some((value, place)) => (Some(value), without(words, place)),
            None => (None, words.to_owned()),
        };
        let written = result_file.map(|text| {
            serde_json::from_str(text).or_else(|error| Ok(last_block(text).ok_or(error)?.0))
        });
        let fault =
            written.as_ref().and_then(|it| it.as_ref().err()).map(serde_json::Error::to_string);
        let unread = [result_file.filter(|_| fault.is_some()), Some(&*words)];
        let mut doubts: Vec<Doubt> = unread.into_iter().flatten().filter_map(garbled).collect();
        let written = written.and_then(Result::ok).filter(is_block);
        let mut blocks: Vec<Value> = written.into_iter().chain(said).collect();
        blocks.iter_mut().for_each(|block| mask_json(redactor, block));
        doubts.extend(blocks.iter().flat_map(|it| items(&it["decisions"])).filter_map(doubt));
        let value = blocks.into_iter().next().unwrap_or_default();
        let learnings = items(&value["learnings"]).iter().filter_map(learning);
        Self {
            applied: applied(&value["applied"]),
            learnings: learnings.take(MOST_LEARNINGS).collect(),
            doubts,
            needed: BTreeMap::deserialize(&value["needed"]).unwrap_or_default(),
            words,
            fault,
        }
    }
}

/// Only one that starts a line, since prose may quote any JSON.
fn last_block(text: &str) -> Option<(Value, Range<usize>)> {
    let starts = text.rmatch_indices('{').map(|(at, _)| at);
    let starts = starts.filter(|at| {
        let before = text[..*at].trim_end_matches([' ', '\t']);
        before.is_empty() || before.ends_with('\n')
    });
    starts.take(MOST_TRIES).find_map(|at| {
        let mut values = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Value>();
        let value = values.next()?.ok().filter(is_block)?;
        Some((value, at..at + values.byte_offset()))
    })
}

fn is_block(value: &Value) -> bool {
    value["applied"].is_object()
        || value["needed"].is_object()
        || value["decisions"].is_object()
        || KEYS.iter().any(|key| value[key].is_array())
        || value["learnings"].is_string()
}

/// The text without a block, or the fence around it.
fn without(text: &str, block: Range<usize>) -> String {
    let (before, after) = (text[..block.start].trim_end(), text[block.end..].trim_start());
    let opened = before.strip_suffix("```json").or(before.strip_suffix("```"));
    let (before, after) = opened.zip(after.strip_prefix("```")).unwrap_or((before, after));
    format!("{}\n\n{}", before.trim(), after.trim()).trim().to_owned()
}

/// A list's items, or a lone value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}

/// `{kind: [id]}`, or `["kind:id"]`.
fn applied(value: &Value) -> Vec<Artefact> {
    let by_kind = value.as_object().into_iter().flatten();
    let by_kind = by_kind.flat_map(|(kind, ids)| texts(ids).map(move |id| (kind.as_str(), id)));
    let all = by_kind.chain(texts(value).filter_map(|text| text.split_once(':')));
    all.filter_map(|(kind, id)| {
        Some(Artefact { kind: kind.parse().ok()?, id: Id::of_name(id).ok()? })
    })
    .collect()
}

/// A text, or `{text, files}`.
fn learning(value: &Value) -> Option<Learning> {
    let text = value
        .as_str()
        .or(value["text"].as_str())
        .filter(|it| it.contains(char::is_alphanumeric))?;
    let text = headline(&one_line(text), MOST_CHARACTERS);
    let files = texts(&value["files"]).filter(|file| file.len() < 500).take(MOST_FILES);
    Some(Learning::new(text, files.map(str::to_owned).collect()))
}

/// A decision with a reason code, in JSON that cannot be read, stops the task all the same.
fn garbled(text: &str) -> Option<Doubt> {
    let text = &text[text.rfind("\"decisions\"")?..];
    let codes =
        text.split("\"reason_code").skip(1).filter_map(|rest| rest.split(['}', ']']).next());
    let question = format!("The agent's decision is not JSON: {}", one_line(text));
    let mut doubt = Doubt::new(headline(&question, MOST_CHARACTERS));
    doubt.reason_codes = codes.filter_map(ground).collect();
    (!doubt.reason_codes.is_empty()).then_some(doubt)
}

/// A code is known by its telling word, since to miss one is worse than to ask in vain.
fn ground(code: &str) -> Option<Ground> {
    let known = [
        ("BUSINESS", Ground::RealBusinessFactRequired),
        ("SENSITIVE", Ground::SensitiveValueRequired),
        ("AUTHORITY", Ground::ExternalAuthorityRequired),
        ("IRREVERSIBLE", Ground::IrreversibleDecisionRequired),
        ("REGULATED", Ground::RegulatedClaimRequired),
        ("DESTRUCTIVE", Ground::DestructiveActionRequired),
    ];
    let code = code.to_uppercase();
    known.into_iter().find(|(word, _)| code.contains(word)).map(|(_, ground)| ground)
}

fn doubt(value: &Value) -> Option<Doubt> {
    let line = |value: &Value| {
        let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        Some(headline(&one_line(&text), MOST_CHARACTERS))
            .filter(|it| !it.is_empty() && !value.is_null())
    };
    let code = |text: &str| Value::from(text.trim().to_uppercase().replace(['-', ' '], "_"));
    let mut doubt = Doubt::new(line(&value["question"])?);
    let grounds = texts(&value["reason_codes"]).chain(texts(&value["reason_code"]));
    doubt.reason_codes = grounds.filter_map(ground).collect();
    doubt.source = texts(&value["source"])
        .find_map(|it| serde_json::from_value(code(it)).ok())
        .unwrap_or_default();
    doubt.default = line(&value["default"]);
    Some(doubt)
}

#[cfg(test)]
mod tests {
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
}
