//! Every reader, on files as people save them, past its limits, and mangled.
#![cfg(test)]

use forge_core::{FileChange, as_text};
use forge_gates::delta::Review;
use forge_gates::rework::{self, Triage};
use forge_gates::{Document, Unreadable, junit, retention, sarif, scope, stability};

const SAMPLES: [(Document, &str); 7] = [
    (
        Document::Junit,
        "<?xml version=\"1.0\"?>\n<testsuite name=\"é\" errors=\"1\">\n<testcase name=\"a &amp; b\">\n<failure/></testcase>\n</testsuite>\n",
    ),
    (
        Document::Sarif,
        r#"{"runs": [{"tool": {"driver": {"rules": [{"id": "é"}]}},
        "results": [{"ruleIndex": 0, "level": "error", "locations": [{"physicalLocation":
        {"artifactLocation": {"uri": "a%20é.py"}, "region": {"startLine": 3}}}]}]}]}"#,
    ),
    (Document::Patch, "+++ \"b/\\303\\251\"\n@@ -1,2 +1,2 @@\n é\n-a\n+ a\n"),
    (
        Document::ScopeRecord,
        r#"{"files": [{"path": "a.rs", "reason": "é"}],
        "notDone": [{"what": "x", "why": "y"}]}"#,
    ),
    (
        Document::Review,
        r#"{"build_error": "é",
        "findings": [{"severity": "blocking", "file": "a.rs", "line": 2, "issue": "é"}]}"#,
    ),
    (
        Document::Triage,
        r#"{"accepted": [],
        "rejected": [{"file": "/repo/a.rs", "line": "2", "issue": "é"}]}"#,
    ),
    (Document::Policy, "# Café\n\nWe keep the date of\nbirth for a year.\n"),
];

/// What the gate makes of a document.
fn judged(kind: Document, text: &str) -> Result<String, Unreadable> {
    let after = "struct User {\n date_of_birth: Date,\n email: String,\n}\n";
    let change = [FileChange::new("a.rs", Some("struct User {\n}\n".into()), Some(after.into()))];
    Ok(match kind {
        Document::Junit => format!("{:?}", junit::judge(&junit::read(text)?)),
        Document::Sarif => format!("{:?}", sarif::critical(text)?),
        Document::Patch => format!("{:?}", scope::format_only_in_patch(text)?),
        Document::ScopeRecord => {
            format!("{:?}", scope::judge(&scope::Record::parse(text)?, ["a.rs"]))
        }
        Document::Review => format!("{:?}", Review::parse(text)?.since(&Review::default())),
        Document::Triage => {
            format!("{:?}", Triage::parse(text, "/repo".as_ref())?.rejected_touched(&change))
        }
        _ => format!("{:?}", retention::judge(&change, text)),
    })
}

fn refusal(kind: Document, text: &str) -> String {
    judged(kind, text).unwrap_err().to_string()
}

#[test]
fn a_file_that_windows_saved_gives_the_same_verdict() {
    for (kind, text) in SAMPLES {
        let (clean, saved) =
            (judged(kind, text).unwrap(), format!("\u{feff}{}", text.replace('\n', "\r\n")));
        let wide: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        assert_eq!(judged(kind, &saved).unwrap(), clean);
        assert_eq!(judged(kind, &as_text(&wide)).unwrap(), clean);
    }
}

#[test]
fn another_spelling_of_a_value_gives_the_same_verdict() {
    let [_, (sarif, report), .., (policy, prose)] = SAMPLES;
    for (kind, text, from, to) in [
        (sarif, report, "\"error\"", "\"ERROR\""),
        (sarif, report, ": 3", ": 3.0"),
        (sarif, report, ": 0", ": \"0\""),
        (policy, prose, " ", "\u{a0}"),
    ] {
        assert_eq!(judged(kind, &text.replace(from, to)).unwrap(), judged(kind, text).unwrap());
    }
}

#[test]
fn what_is_not_json_is_refused_with_its_cause() {
    for (kind, text) in SAMPLES.into_iter().filter(|(_, text)| text.starts_with('{')) {
        for (bad, cause) in [
            (" \n".to_owned(), "it is empty"),
            (format!("```json\n{text}\n```"), "line 1 is a Markdown fence"),
            (text.replacen('\n', "\n  // why\n", 1), "line 2 has a comment"),
            (text.replace("}]", "},]"), "trailing comma at line"),
        ] {
            assert!(refusal(kind, &bad).contains(cause), "{}", refusal(kind, &bad));
        }
    }
    let review = r#"[{"severity": "blocking", "issue": "a"}, {"severity": "dire", "issue": "b"}]"#;
    assert!(refusal(Document::Review, review).contains("in finding 2, unknown variant `dire`"));
}

#[test]
fn a_document_is_refused_past_its_size_or_its_depth() {
    // Pages of zeros take no memory until they are written.
    let zeros = String::from_utf8(vec![0; Document::Junit.most_bytes() + 1]).unwrap();
    for (kind, text) in SAMPLES.into_iter().filter(|(kind, _)| *kind != Document::Policy) {
        assert!(refusal(kind, &zeros[..=kind.most_bytes()]).contains("it is over"), "{kind:?}");
        let nested = |depth: usize| match kind {
            Document::Junit => "<testsuite>".repeat(depth) + &"</testsuite>".repeat(depth),
            _ => format!(
                "{{\"x\": {}{}, {}",
                "[".repeat(depth - 1),
                "]".repeat(depth - 1),
                &text[1..]
            ),
        };
        if kind != Document::Patch {
            assert!(judged(kind, &nested(127)).is_ok(), "{kind:?}");
            assert!(refusal(kind, &nested(128)).contains("nested more than 127 deep"), "{kind:?}");
        }
    }
}

#[test]
fn no_mangled_document_makes_a_reader_panic() {
    let mut random = fastrand::Rng::with_seed(11);
    let pieces: Vec<_> =
        "|\"|{|}|[|]|<|>|</|&|%|\\|é|\n|\0|-|+|@@|null|-1|1e99|18446744073709551615"
            .split('|')
            .collect();
    for (kind, text) in SAMPLES.into_iter().cycle().take(7_000) {
        let mut mangled = text.to_owned();
        for _ in 0..random.usize(1..4) {
            let start = mangled.floor_char_boundary(random.usize(..=mangled.len()));
            let end = mangled.floor_char_boundary(start + random.usize(..4));
            mangled.replace_range(start..end, pieces[random.usize(..pieces.len())]);
        }
        let _ = judged(kind, &mangled);
    }
}

#[test]
fn a_line_far_past_the_end_of_a_file_can_be_followed() {
    let file = FileChange::new("a", Some("a\n".into()), Some("new\na\n".into()));
    assert_eq!(rework::follow(&file, usize::MAX), usize::MAX);
}

#[test]
fn a_missing_run_is_named_by_its_own_number() {
    let passed = junit::read("<testsuite><testcase/></testsuite>").unwrap();
    let verdict = stability::judge_numbered([(0, passed), (9, Vec::new())].into(), 2);
    assert_eq!((verdict.expected, verdict.runs, verdict.missing), (2, 1, vec![1, 9]));
}
