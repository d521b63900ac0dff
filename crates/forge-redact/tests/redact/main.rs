//! The crate through its public API. Every secret is generated, so that none is committed.

#![cfg(test)]

mod formats;
mod gitleaks;
mod known;
mod masking;
mod scanning;
mod streams;

use forge_redact::{Origin, Rules, Secret};

fn random(seed: u64, length: usize) -> String {
    let mut rng = fastrand::Rng::with_seed(seed);
    (0..length).map(|_| rng.alphanumeric()).collect()
}

fn token(seed: u64) -> String {
    format!("ghp_{}", random(seed, 36))
}

fn key_lines() -> Vec<String> {
    vec![random(1, 64), random(2, 64), random(3, 64), random(4, 22) + "=="]
}

fn private_key(lines: &[String]) -> String {
    let label = "RSA PRIVATE KEY";
    format!("-----BEGIN {label}-----\n{}\n-----END {label}-----\n", lines.join("\n"))
}

fn scan_at(rules: &Rules, path: &str, content: impl AsRef<[u8]>) -> Vec<Secret> {
    rules.scan(Origin::new(path.as_ref(), Some("abc123")), content.as_ref())
}

fn scan(content: impl AsRef<[u8]>) -> Vec<Secret> {
    scan_at(&Rules::builtin(), "file", content)
}

fn ids(secrets: &[Secret]) -> Vec<&str> {
    secrets.iter().map(|secret| secret.rule.as_str()).collect()
}

fn json(text: &str) -> String {
    serde_json::json!({"input_tokens": 1234567890123_u64, "text": text, "type": "assistant"})
        .to_string()
}
