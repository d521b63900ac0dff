//! Finds the JSON objects in an agent's text.
//!
//! Models put JSON in a fence or after a sentence, and may use braces in that sentence too.

use std::ops::Range;

use serde_json::{Deserializer, Error, Value};

/// The object that ends a text, or what is wrong with the text.
pub(super) fn last_object(text: &str) -> Result<Value, String> {
    let (place, value) = objects(text).last().ok_or("the answer holds no JSON object")?;
    let value = value.map_err(|error| format!("the answer is not valid JSON: {error}"))?;
    let is_last = text[place.end..].chars().all(|c| c.is_whitespace() || "`.".contains(c));
    let unended = "the message must end with the answer, as one valid JSON object";
    is_last.then_some(value).ok_or_else(|| unended.to_owned())
}

/// The last object that `is_wanted` and starts a line, since prose may quote any JSON.
pub(crate) fn last_block(
    text: &str,
    is_wanted: impl Fn(&Value) -> bool,
) -> Option<(Value, Range<usize>)> {
    let blocks = objects(text).filter_map(|(place, value)| {
        let before = text[..place.start].trim_end_matches([' ', '\t']);
        let starts_line = before.is_empty() || before.ends_with('\n');
        Some((value.ok().filter(|value| starts_line && is_wanted(value))?, place))
    });
    blocks.last()
}

/// Each object that lies in no other, whole or broken, with its place.
fn objects(text: &str) -> impl Iterator<Item = (Range<usize>, Result<Value, Error>)> {
    let mut from = 0;
    std::iter::from_fn(move || {
        let mut braces = text[from..].match_indices('{').map(|(at, _)| from + at);
        let at = braces.find(|at| text[at + 1..].trim_ascii_start().starts_with(['"', '}']))?;
        let mut values = Deserializer::from_str(&text[at..]).into_iter::<Value>();
        let value = values.next()?;
        from = at
            + value
                .as_ref()
                .map_or_else(|error| broken_length(&text[at..], error), |_| values.byte_offset());
        Some((at..from, value))
    })
}

/// A broken object reaches to a blank line, a fence, or a line that opens another after its fault.
fn broken_length(text: &str, error: &Error) -> usize {
    let mut lines = text.match_indices('\n').map(|(at, _)| at).zip(2..);
    let end = lines.find(|(at, number)| {
        let (line, is_past) = (&text[at + 1..], (*number, 1) >= (error.line(), error.column()));
        line.starts_with('\n') || line.starts_with("```") || is_past && line.starts_with('{')
    });
    end.map_or(text.len(), |(at, _)| at)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn only_the_last_object_is_the_answer() {
        let quoted = r#"The diff has {"findings": []} in `fn a() {}`."#;
        let text = format!("{quoted} See {{this}}.\n\n```json\n{{\"a\": {{\"b\": 1}}}}\n```\n");
        assert_eq!(last_object(&text), Ok(json!({"a": {"b": 1}})));
        for broken in ["{\"a\": {\"findings\": []},}", "{\"a\": [\n{\"findings\": []}"] {
            let error = last_object(&format!("{quoted}\n\n{broken}")).unwrap_err();
            assert!(error.contains("not valid JSON"), "{broken}");
        }
        for rest in ["", "{findings: [1]}", "{'findings': [1]}"] {
            assert!(last_object(&format!("{quoted} It is wrong. {rest}")).is_err(), "{rest}");
        }
        assert!(last_object("LGTM").is_err());
    }

    #[test]
    fn no_code_or_broken_quotation_before_it_hides_it() {
        for before in [&*"if a { b }\n".repeat(5_000), "I set {\"port\": <n>}.", "{\"cut\": \"of"] {
            let text = format!("{before}\n{{\"a\": 1}}");
            assert_eq!(last_object(&text), Ok(json!({"a": 1})));
            assert_eq!(last_block(&text, |_| true).unwrap().0, json!({"a": 1}));
        }
    }

    #[test]
    fn any_text_is_read_without_a_panic() {
        let pieces = ["{", "}", "{\"a\":", "[", "\"", "\\", "\n", "```", "é", " ", "1", ","];
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..5_000 {
            let text: String =
                (0..rng.usize(..24)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
            assert!(objects(&text).all(|(place, _)| text[place].starts_with('{')));
        }
        assert!(last_object(&"{\"a\":".repeat(100_000)).is_err());
    }
}
