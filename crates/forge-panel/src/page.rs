//! The one page, with its script and its style inside it.

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;
use sha2::{Digest, Sha256};

const STYLE: &str = include_str!("../page/style.css");

/// Each comes after those that it imports.
const MODULES: [&str; 12] = [
    include_str!("../page/dom.js"),
    include_str!("../page/words.js"),
    include_str!("../page/source.js"),
    include_str!("../page/diff.js"),
    include_str!("../page/log.js"),
    include_str!("../page/summary.js"),
    include_str!("../page/dag.js"),
    include_str!("../page/timeline.js"),
    include_str!("../page/code.js"),
    include_str!("../page/task.js"),
    include_str!("../page/consent.js"),
    include_str!("../page/main.js"),
];

/// The modules in one scope. So each import is one line, and no two define the same name.
static SCRIPT: LazyLock<String> = LazyLock::new(|| {
    let lines = MODULES.iter().flat_map(|module| module.split_inclusive('\n'));
    lines
        .filter(|it| !it.starts_with("import "))
        .map(|it| it.strip_prefix("export ").unwrap_or(it))
        .collect()
});

/// The page that asks a server for what it shows.
pub(crate) fn served() -> String {
    page("", &Value::Null)
}

/// The page that holds all that it shows.
pub(crate) fn filed(data: &Value) -> String {
    page(
        &format!(r#"<meta http-equiv="Content-Security-Policy" content="{}">"#, policy("'none'")),
        data,
    )
}

/// Only this script and this style, which may reach `servers` and turn no text into markup.
pub(crate) fn policy(servers: &str) -> String {
    static HASHES: LazyLock<[String; 2]> =
        LazyLock::new(|| [&SCRIPT, STYLE].map(|text| BASE64_STANDARD.encode(Sha256::digest(text))));
    let [script, style] = &*HASHES;
    format!(
        "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; connect-src {servers}; \
         img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    )
}

fn page(policy: &str, data: &Value) -> String {
    format!(
        include_str!("../page/index.html"),
        policy = policy,
        style = STYLE,
        // Only a `<` can end the element that holds it.
        data = data.to_string().replace('<', r"\u003c"),
        script = *SCRIPT,
    )
}
