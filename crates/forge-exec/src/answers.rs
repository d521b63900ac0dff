//! What each role answers in: JSON that is checked against a published schema.

pub(crate) mod planning;
pub(crate) mod review;

use forge_agent::{Exit, Report, Role};
use forge_core::text::headline;
use forge_redact::Redactor;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};

use crate::secrecy::mask_json;

/// What any result file may hold beside an answer.
const RESULT_KEYS: [&str; 7] = [
    "summary",
    "text",
    "input_tokens",
    "cached_tokens",
    "output_tokens",
    "cost_usd",
    "retry_after_seconds",
];
const MOST_ERRORS: usize = 20;
const UNENDED: &str = "the message must end with the answer, as one valid JSON object";
/// A text with more opening braces that start no object is given up on.
const MOST_MISSES: usize = 2_000;

/// The roles that answer in JSON.
pub const ANSWERING_ROLES: [Role; 8] = [
    Role::Plan,
    Role::Critique,
    Role::Checks,
    Role::Split,
    Role::Review,
    Role::Triage,
    Role::Reproduce,
    Role::Ruling,
];

/// The JSON Schema of a role's answer, if it is one of the [`ANSWERING_ROLES`].
pub fn answer_schema(role: Role) -> Option<Value> {
    Some(match role {
        Role::Plan => schema::<planning::Planned>(),
        Role::Critique => schema::<planning::Critiqued>(),
        Role::Checks => schema::<planning::Suggested>(),
        Role::Split => schema::<planning::Halves>(),
        Role::Review => schema::<review::Reviewed>(),
        Role::Triage => schema::<review::Triaged>(),
        Role::Reproduce => schema::<review::Reproduced>(),
        Role::Ruling => schema::<review::Ruled>(),
        _ => return None,
    })
}

/// The answer of an agent that ran to its end, or what is wrong with it.
///
/// It is the result file or else the object that ends the final text. An earlier one is never taken,
/// since the agent may be quoting what it was asked to judge.
pub(crate) fn read<T: JsonSchema + DeserializeOwned>(
    report: &Report,
    redactor: &Redactor,
) -> Result<T, String> {
    if let Some(trouble) = &report.trouble {
        return Err(headline(&trouble.message.replace('\n', ": "), 300));
    }
    if let Exit::TimedOut(_) = report.exit {
        return Err(format!("the agent {}", report.exit));
    }
    let schema = schema::<T>();
    // A `command` agent may use its result file for its cost alone.
    let required = schema["required"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let is_answer = |text: &&str| required.clone().any(|key| text.contains(&format!("\"{key}\"")));
    let said = last_object(&report.text);
    let mut value = match report.result_file().filter(is_answer).map(last_object).transpose()? {
        Some(mut written) => {
            let keys = written.as_object_mut().into_iter();
            keys.for_each(|keys| keys.retain(|key, _| !RESULT_KEYS.contains(&key.as_str())));
            let differs = |said: &Value| required.clone().any(|key| said[key] != written[key]);
            if is_answer(&&*report.text) && said.as_ref().is_ok_and(differs) {
                return Err("the result file and the last message give different answers".into());
            }
            written
        }
        None => said?,
    };
    let validator = jsonschema::validator_for(&schema).map_err(|error| error.to_string())?;
    mask_json(redactor, &mut value);
    let errors =
        validator.iter_errors(&value).map(|it| format!("at `{}`: {it}", it.instance_path()));
    faultless(errors.map(|error| headline(&error.replace("at ``: ", ""), 300)))?;
    serde_json::from_value(value).map_err(|error| error.to_string())
}

/// The first few faults as an error, with a line for each.
pub(crate) fn faultless(faults: impl IntoIterator<Item = String>) -> Result<(), String> {
    let faults: Vec<String> = faults.into_iter().take(MOST_ERRORS).collect();
    if faults.is_empty() { Ok(()) } else { Err(faults.join("\n")) }
}

/// What is wrong if `given` does not name each of `wanted` exactly once.
pub(crate) fn once_each<'a>(
    wanted: &[&str],
    given: impl Iterator<Item = &'a str>,
) -> Result<(), String> {
    let given: Vec<&str> = given.collect();
    let miscounted =
        wanted.iter().filter_map(|id| match given.iter().filter(|it| *it == id).count() {
            0 => Some(format!("{id} is missing")),
            1 => None,
            _ => Some(format!("{id} is there more than once")),
        });
    let unknown = given.iter().filter(|id| !wanted.contains(id));
    faultless(
        miscounted.chain(unknown.map(|id| format!("`{}` was not asked about", headline(id, 60)))),
    )
}

fn schema<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    settings
        .with_transform(RecursiveTransform(as_enum))
        .into_generator()
        .into_root_schema_for::<T>()
        .to_value()
}

/// Of a wrong word, an `enum` tells the agent the right ones, and a `oneOf` does not.
fn as_enum(schema: &mut Schema) {
    let Some(Value::Array(choices)) = schema.get("oneOf").cloned() else { return };
    let Some(words) = choices.iter().map(|it| it["const"].as_str()).collect::<Option<Vec<_>>>()
    else {
        return;
    };
    let meanings = words
        .iter()
        .zip(&choices)
        .map(|(word, it)| format!("`{word}`: {}", it["description"].as_str().unwrap_or_default()));
    let own = schema.get("description").and_then(Value::as_str).map(str::to_owned);
    schema.remove("oneOf");
    schema.insert(
        "description".to_owned(),
        own.into_iter().chain(meanings).collect::<Vec<_>>().join(" ").into(),
    );
    schema.insert("enum".to_owned(), words.into());
}

/// Models put JSON in a fence or after a sentence, and may use braces in that sentence too.
fn last_object(text: &str) -> Result<Value, String> {
    let (mut last, mut from, mut misses) =
        (Err("the answer holds no JSON object".to_owned()), 0, 0);
    while let Some(at) = text[from..].find('{').map(|at| from + at).filter(|_| misses < MOST_MISSES)
    {
        let mut values = Deserializer::from_str(&text[at..]).into_iter::<Value>();
        match values.next() {
            Some(Ok(value)) => {
                from = at + values.byte_offset();
                let is_last = text[from..].chars().all(|c| c.is_whitespace() || "`.".contains(c));
                last = is_last.then_some(value).ok_or_else(|| UNENDED.to_owned());
            }
            // An object inside a broken one is not the answer either.
            Some(Err(error)) if text[at + 1..].trim_start().starts_with('"') => {
                let rest = &text[at..];
                let end = ["\n```", "\n\n"].iter().filter_map(|end| rest.find(end)).min();
                (from, misses) = (at + end.unwrap_or(rest.len()), misses + 1);
                last = Err(format!("the answer is not valid JSON: {error}"));
            }
            _ => (from, misses) = (at + 1, misses + 1),
        }
    }
    last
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
        let broken = format!("{quoted}\n\n{{\"a\": {{\"findings\": []}},}}");
        assert!(last_object(&broken).unwrap_err().contains("not valid JSON"));
        for rest in ["", "{findings: [1]}", "{'findings': [1]}"] {
            assert!(last_object(&format!("{quoted} It is wrong. {rest}")).is_err(), "{rest}");
        }
        assert!(last_object("LGTM").is_err());
    }
}
