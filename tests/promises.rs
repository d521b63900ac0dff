//! What embedders and other tools rely on: the crates' dependencies, and the schemas.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::scratch::{Scratch, text};

const PIECES: [&str; 10] = [
    "core",
    "redact",
    "repair",
    "gates",
    "graph",
    "telemetry",
    "memory",
    "git",
    "agent",
    "journal",
];
const FACES: [&str; 3] = ["mcp", "panel", "channels"];

pub(crate) fn source(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)
}

fn read(path: &str) -> String {
    fs::read_to_string(source(path)).unwrap()
}

fn names(folder: &str) -> Vec<String> {
    let entries = fs::read_dir(source(folder)).unwrap();
    entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect()
}

fn schema(name: &str) -> (Value, jsonschema::Validator) {
    let schema = serde_json::from_str(&read(&format!("schemas/{name}.json"))).unwrap();
    let validator = jsonschema::validator_for(&schema).unwrap();
    (schema, validator)
}

#[test]
fn each_crate_uses_only_the_siblings_that_its_layer_allows() {
    for folder in names("crates") {
        let name = folder.strip_prefix("forge-").unwrap();
        let allowed: &[&str] = match name {
            "cli" => continue,
            "core" | "redact" => &[],
            _ if PIECES.contains(&name) => &["core", "redact"],
            _ if name == "exec" || FACES.contains(&name) => &PIECES,
            _ => panic!("{folder} is in no layer"),
        };
        let manifest: toml::Table = read(&format!("crates/{folder}/Cargo.toml")).parse().unwrap();
        let targets =
            manifest.get("target").into_iter().flat_map(|it| it.as_table().unwrap().values());
        let scopes = targets.map(|it| it.as_table().unwrap()).chain([&manifest]);
        let lists = scopes
            .flat_map(|it| ["dependencies", "build-dependencies"].map(|key| it.get(key)))
            .flatten();
        for used in lists
            .flat_map(|it| it.as_table().unwrap().keys())
            .filter_map(|it| it.strip_prefix("forge-"))
        {
            assert!(allowed.contains(&used), "{folder} may not use forge-{used}");
        }
        assert!(manifest.contains_key("example"), "{folder} has no example");
        assert!(
            read(&format!("crates/{folder}/src/lib.rs")).contains("//! ```\n"),
            "the docs of {folder} have no example"
        );
    }
}

#[test]
fn the_published_schemas_are_those_in_force() {
    let s = Scratch::new();
    let refusal = s.forge("schema ?").exits(2).stderr;
    let known = refusal.split_once("possible values: ").unwrap().1.split(']').next().unwrap();
    assert_eq!(known.split(", ").count(), names("schemas").len());
    for name in known.split(", ") {
        let (now, published) = (
            s.forge(&format!("schema {name}")).exits(0).stdout,
            read(&format!("schemas/{name}.json")),
        );
        assert!(now == published, "run `forge schema {name} > schemas/{name}.json`");
    }
}

#[test]
fn the_settings_schema_agrees_with_the_reader() {
    let (s, (_, validator)) = (Scratch::new(), schema("settings"));
    let wrong = [
        "run.jobs = 0",
        "run.job = 1",
        "agent.kind = 'vi'",
        "run.timeout = 5",
        "notify = [{}]",
        "tiers.slow = {}",
        "roles.cook = 'fast'",
    ];
    let cases = wrong
        .map(|it| (it.to_owned(), false))
        .into_iter()
        .chain([(read("tests/samples/v1/forge.toml"), true)]);
    for (settings, is_right) in cases {
        assert_eq!(validator.is_valid(&toml::from_str(&settings).unwrap()), is_right, "{settings}");
        s.write("forge.toml", &settings).forge("suggest it").exits(i32::from(!is_right));
    }
}

#[test]
fn each_event_of_the_schema_has_a_sample_that_fits_it() {
    let ((schema, validator), samples) = (schema("event"), read("tests/samples/v1/events.jsonl"));
    let mut sampled = BTreeSet::new();
    for mut record in samples.lines().map(|it| serde_json::from_str::<Value>(it).unwrap()) {
        assert!(validator.is_valid(&record), "{record}");
        sampled.insert(text(&record["event"].take()).to_owned());
        assert!(!validator.is_valid(&record));
    }
    let schema = schema.to_string();
    let events =
        schema.split(r#""event":{"#).skip(1).map(|it| it.split_once(r#""const":""#).unwrap().1);
    assert_eq!(sampled, events.map(|it| it.split('"').next().unwrap().to_owned()).collect());
}
