//! Edits Codex's settings, and keeps their order, layout and comments.

use forge_core::text::line_at;
use toml_edit::{Array, DocumentMut, Item, Table, TomlError, value};

use super::{Refusal, SERVER, name_is_taken};

const SERVERS: &str = "mcp_servers";
/// A step's check may take as long as a test suite, and Codex waits a minute by default.
const TIMEOUT_SECONDS: i64 = 900;

/// Without a `program`, the server is removed.
pub(super) fn server(text: &str, program: Option<&str>) -> Result<String, Refusal> {
    let mut document: DocumentMut = text.parse().map_err(|error: TomlError| {
        (error.message().to_owned(), line_at(text, error.span().map_or(0, |span| span.start)))
    })?;
    let found = document.get(SERVERS).and_then(|servers| servers.get(SERVER));
    let args = found.and_then(|entry| entry.get("args")?.as_array());
    let is_ours = args.is_some_and(|args| args.iter().map(|arg| arg.as_str()).eq([Some("mcp")]));
    match program {
        Some(_) if found.is_some() && !is_ours => return Err(name_is_taken()),
        _ if found.and_then(|entry| entry.get("command")?.as_str()).filter(|_| is_ours)
            == program =>
        {
            return Ok(text.to_owned());
        }
        _ => {}
    }
    let mut implicit = Table::new();
    implicit.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(implicit.into()).as_table_like_mut();
    let servers = servers.ok_or_else(|| (format!("`{SERVERS}` is no table"), 1))?;
    match (program, servers.get_mut(SERVER)) {
        (None, _) => drop(servers.remove(SERVER)),
        (Some(program), Some(entry)) => entry["command"] = value(program),
        (Some(program), None) => {
            let mut entry = Table::new();
            entry["command"] = value(program);
            entry["args"] = value(Array::from_iter(["mcp"]));
            entry["tool_timeout_sec"] = value(TIMEOUT_SECONDS);
            servers.insert(SERVER, Item::Table(entry));
        }
    }
    Ok(document.to_string())
}
