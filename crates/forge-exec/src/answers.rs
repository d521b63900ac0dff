//! What each role answers in: JSON that is checked against a published schema.

pub(crate) mod objects;
pub(crate) mod passed_on;
pub(crate) mod planning;
pub(crate) mod review;

use std::fmt::Display;

use forge_agent::{Exit, Report, Role};
use forge_core::text::headline;
use forge_redact::Redactor;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use self::objects::last_object;
use crate::secrecy::mask_json;
use crate::work::RECORD_FILE;

/// An answer that cannot be used gets one more try.
pub(crate) const TRIES: usize = 2;
const MOST_ERRORS: usize = 20;

/// The roles that have an [`answer_schema`].
pub const ANSWERING_ROLES: [Role; 11] = [
    Role::Implement,
    Role::Rework,
    Role::Scope,
    Role::Plan,
    Role::Critique,
    Role::Checks,
    Role::Split,
    Role::Review,
    Role::Triage,
    Role::Reproduce,
    Role::Ruling,
];

/// The JSON Schema of what an agent in a role gives back, in its result file or its final text.
///
/// For `implement`, `rework` and `scope` every key is optional, and one that does not fit is passed
/// over. Any other role's answer is refused unless it fits.
pub fn answer_schema(role: Role) -> Option<Value> {
    Some(match role {
        Role::Implement | Role::Rework => result_schema(role, &schema::<passed_on::PassedOn>()),
        Role::Scope => result_schema(
            role,
            &json!({ "description": format!("The result of an agent that explains files. The reasons themselves go into {RECORD_FILE}.") }),
        ),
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

/// The schema of any result file, with the description and the keys of a role's `own`.
fn result_schema(role: Role, own: &Value) -> Value {
    let mut all = forge_agent::result_schema();
    (all["title"], all["description"]) = (role.name().into(), own["description"].clone());
    for (key, schema) in own["properties"].as_object().into_iter().flatten() {
        all["properties"][key] = schema.clone();
    }
    all
}

/// What is said of an agent that has had its [`TRIES`].
pub(crate) fn unanswered(role: impl Display) -> String {
    format!("the {role} agent twice gave no answer that could be used")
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
    let mut value = match report.result_file()?.filter(is_answer).map(last_object).transpose()? {
        Some(mut written) => {
            let common = forge_agent::result_schema();
            let keys = written.as_object_mut().into_iter();
            keys.for_each(|keys| keys.retain(|key, _| common["properties"].get(key).is_none()));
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
#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_schema_of_a_result_takes_each_form_that_is_read() {
        let schema = jsonschema::validator_for(&answer_schema(Role::Implement).unwrap()).unwrap();
        let learnings = json!(["One", {"text": "Two", "files": ["a"]}]);
        for (result, fits) in [
            (json!({}), true),
            (json!({"summary": "Done", "cost_usd": 0.5, "learnings": learnings}), true),
            (json!({"applied": ["skills:sql"], "needed": {"F2": "F1"}}), true),
            (json!({"applied": {"skills": ["sql"]}, "decisions": [{"question": "Port?"}]}), true),
            (json!({"input_tokens": "many"}), false),
            (json!({"learnings": [7]}), false),
            (json!({"decisions": [{"default": "8080"}]}), false),
        ] {
            assert_eq!(schema.is_valid(&result), fits, "{result}");
        }
    }
}
