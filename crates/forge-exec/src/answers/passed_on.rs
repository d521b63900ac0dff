//! What the author of a change may pass on. The doc comments on the fields are published in the
//! schemas. One part of the wrong shape does not cost the others.

use std::collections::BTreeMap;

use forge_core::doubt::{Doubt, Ground};
use forge_core::text::{headline, one_line};
use forge_journal::Learning;
use forge_telemetry::{Artefact, Id};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

pub(crate) const MOST_DOUBTS: usize = 20;
const MOST_LEARNINGS: usize = 5;
const MOST_FILES: usize = 5;
const MOST_CHARACTERS: usize = 600;

/// The result of an agent that changes files. Every key is optional.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct PassedOn {
    /// What it was unsure of. With a reason code, the task waits for a person.
    #[serde(deserialize_with = "doubts")]
    #[schemars(length(max = MOST_DOUBTS))]
    pub decisions: Vec<Doubt>,
    /// Facts about the repository that would save another task time.
    #[schemars(length(max = MOST_LEARNINGS))]
    learnings: List<Learned>,
    /// The guidance that changed what it did.
    applied: Option<Applied>,
    /// In rework: each rejected finding whose lines it had to edit, with the accepted one that needs it.
    #[serde(deserialize_with = "or_default")]
    pub needed: BTreeMap<String, String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Learned {
    /// A sentence.
    Plain(String),
    /// A sentence about some files.
    About {
        /// The sentence.
        text: String,
        /// The files that it depends on, from the top of the repository.
        #[serde(default)]
        #[schemars(length(max = MOST_FILES))]
        files: List<String>,
    },
}

#[derive(Deserialize, JsonSchema)]
#[serde(untagged)]
enum Applied {
    /// Names by kind, as in `{"skills": ["sql"]}`.
    ByKind(BTreeMap<String, List<String>>),
    /// Each with its kind, as in `["skills:sql"]`.
    Listed(List<String>),
}

// The items of a list that have the right shape, or a lone one.
#[derive(JsonSchema)]
#[schemars(transparent)]
struct List<T>(Vec<T>);

impl PassedOn {
    pub(crate) fn applied(&self) -> Vec<Artefact> {
        let pairs: Vec<(&str, &str)> = match &self.applied {
            Some(Applied::ByKind(kinds)) => kinds
                .iter()
                .flat_map(|(kind, ids)| ids.0.iter().map(|id| (kind.as_str(), id.as_str())))
                .collect(),
            Some(Applied::Listed(names)) => {
                names.0.iter().filter_map(|name| name.split_once(':')).collect()
            }
            None => Vec::new(),
        };
        let artefact = |(kind, id): (&str, &str)| {
            Some(Artefact { kind: kind.parse().ok()?, id: Id::of_name(id).ok()? })
        };
        pairs.into_iter().filter_map(artefact).collect()
    }

    pub(crate) fn learnings(&self) -> Vec<Learning> {
        let learnings = self.learnings.0.iter().filter_map(|learned| {
            let (text, files) = match learned {
                Learned::Plain(text) => (text, &[][..]),
                Learned::About { text, files } => (text, &files.0[..]),
            };
            let files = files.iter().filter(|file| file.len() < 500).take(MOST_FILES).cloned();
            text.contains(char::is_alphanumeric)
                .then(|| Learning::new(headline(&one_line(text), MOST_CHARACTERS), files.collect()))
        });
        learnings.take(MOST_LEARNINGS).collect()
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(given: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(given)?;
        Ok(Self(items(&value).iter().filter_map(|item| T::deserialize(item).ok()).collect()))
    }
}

/// Whether an object is meant to pass something on, and is not just any JSON.
pub(crate) fn is_block(value: &Value) -> bool {
    ["applied", "decisions", "needed"].iter().any(|key| value[key].is_object())
        || ["applied", "decisions", "learnings"].iter().any(|key| value[key].is_array())
        || value["learnings"].is_string()
}

/// A decision with a reason code, in JSON that cannot be read, stops the task all the same.
pub(crate) fn garbled(text: &str) -> Option<Doubt> {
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

pub(crate) fn doubt(value: &Value) -> Option<Doubt> {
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

fn doubts<'de, D: Deserializer<'de>>(given: D) -> Result<Vec<Doubt>, D::Error> {
    Ok(items(&Value::deserialize(given)?).iter().filter_map(doubt).collect())
}

fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    given: D,
) -> Result<T, D::Error> {
    Ok(T::deserialize(Value::deserialize(given)?).unwrap_or_default())
}

/// A list's items, or a lone value.
fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

fn texts(value: &Value) -> impl Iterator<Item = &str> {
    items(value).iter().filter_map(Value::as_str)
}
