//! Which values of an environment or a `.env` file are masked, and in which spellings.

use crate::name::{self, Holds};
use crate::{MASK, looks, url};

/// Values that development setups use and that prose is full of.
const COMMON: &str = "password postgres postgresql changeme development production undefined disabled required \
    optional localhost administrator anonymous rabbitmq keychain placeholder";

/// The parts of one variable's value that are secret.
pub(crate) fn secrets<'v>(name: &str, value: &'v str) -> Vec<(&'v str, Holds)> {
    let mut secrets = Vec::new();
    for (at, _) in value.match_indices(url::KEYWORD) {
        let password = url::login(value.as_bytes(), at).and_then(|login| value.get(login.password));
        // One that is also the user's or the database's name is a name, which plans and code need.
        let password = password.filter(|password| value.matches(password).count() == 1);
        secrets.extend(password.map(|password| (password, Holds::Password)));
    }
    if let Some(holds) = name::holds(name.as_bytes()) {
        let lines = value.lines().map(str::trim).filter(|line| !line.starts_with("-----"));
        let holds = if value.trim().contains('\n') { Holds::Key } else { holds };
        secrets.extend(lines.map(|line| (line, holds)));
    }
    // Whoever has a webhook's address can post to it.
    let is_hook = looks::words(name.as_bytes()).any(|word| looks::is_among(word, "webhook hook"));
    let has_path =
        value.split_once("://").is_some_and(|(_, rest)| rest.trim_end_matches('/').contains('/'));
    secrets.extend((is_hook && has_path).then_some((value.trim(), Holds::Key)));
    secrets.retain(|&(secret, holds)| is_distinct(secret, holds));
    secrets
}

/// The strings to mask for one secret.
pub(crate) fn spellings(secret: &str) -> [String; 4] {
    let once = escaped(secret);
    [escaped(&once), ascii_only(&once), once, secret.to_owned()]
}

/// Whether a value is unlikely to turn up in a text for any other reason.
fn is_distinct(value: &str, holds: Holds) -> bool {
    let bytes = value.as_bytes();
    let is_path =
        ["/", "./", "~/"].iter().any(|it| value.starts_with(it)) && looks::is_wordy(bytes);
    let is_word = bytes.iter().all(u8::is_ascii_alphabetic) && looks::is_wordy(bytes);
    let is_number = bytes.iter().all(|byte| byte.is_ascii_digit() || *byte == b'.');
    let shortest = match holds {
        _ if is_number => 12,
        Holds::Key if is_word => 12,
        Holds::Password if !is_word => 6,
        _ => 8,
    };
    let is_reference = value.starts_with("${") && value.ends_with('}');
    let is_ordinary =
        is_path || is_reference || looks::is_among(bytes, COMMON) || MASK.contains(value);
    value.len() >= shortest && !is_ordinary && looks::entropy(bytes) > 1.0
}

fn escaped(value: &str) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

/// As Python writes JSON.
fn ascii_only(value: &str) -> String {
    let spell = |unit| match u8::try_from(unit) {
        Ok(byte @ ..128) => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    value.encode_utf16().map(spell).collect()
}

/// The variables of a `.env` file. A value that readers disagree on is given in each reading.
pub(crate) fn dotenv(text: &str) -> Vec<(String, String)> {
    let mut variables = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}');
    while !rest.is_empty() {
        let from_line = rest;
        let line;
        (line, rest) = rest.split_once('\n').unwrap_or((rest, ""));
        // A secret that was commented out is often still valid.
        let Some((name, value)) = line.split_once('=') else { continue };
        let value = value.trim_start();
        let from_value = &from_line[line.len() - value.len()..];
        let is_comment = name.trim_start().starts_with('#');
        let name = name.split_whitespace().last().unwrap_or_default();
        let mut add = |value: &str| variables.push((name.to_owned(), value.to_owned()));
        if let Some(inner) = quoted(if is_comment { value } else { from_value }) {
            add(inner);
            add(&inner
                .replace("\\n", "\n")
                .replace("\\\"", "\"")
                .replace("\\$", "$")
                .replace("\\\\", "\\"));
            if inner.contains('\n') {
                rest = &from_value[inner.len() + 2..];
            }
        } else {
            add(value.trim_end());
            add(value.split(" #").next().unwrap_or(value).trim_end());
        }
    }
    variables
}

fn quoted(text: &str) -> Option<&str> {
    let quote = text.chars().next().filter(|first| "\"'`".contains(*first))?;
    let mut is_escaped = false;
    let end = text[1..].find(|next| {
        let closes = next == quote && !is_escaped;
        is_escaped = next == '\\' && quote == '"' && !is_escaped;
        closes
    })?;
    Some(&text[1..=end])
}
