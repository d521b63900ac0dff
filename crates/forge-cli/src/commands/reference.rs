//! `forge schema`, `completions` and `man`.

use std::path::Path;

use clap_complete::Shell;
use forge_agent::Role;
use forge_core::Diagnostic;
use forge_exec::{ANSWERING_ROLES, answer_schema};
use forge_journal::Record;
use serde_json::json;

use super::Context;
use crate::args::help;
use crate::console::plain;
use crate::exit::{Exit, Result};
use crate::settings;

pub(crate) fn schema_names() -> impl Iterator<Item = &'static str> {
    ["settings", "event"].into_iter().chain(ANSWERING_ROLES.map(Role::name))
}

pub(crate) fn schema(context: &Context, name: &str) -> Result<Exit> {
    let schema = match name {
        "settings" => settings::schema(),
        "event" => Record::schema(),
        _ => {
            json!(ANSWERING_ROLES.into_iter().find(|it| it.name() == name).and_then(answer_schema))
        }
    };
    context.console.print_json(&schema).map(|()| Exit::Success)
}

/// They are for the name by which this program was started, since another may be `forge`.
pub(crate) fn completions(context: &Context, shell: Shell) -> Result<Exit> {
    let started_as = std::env::args_os().next().unwrap_or_default();
    let name = Path::new(&started_as).file_name().and_then(|it| it.to_str()).unwrap_or("forge");
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut help::command(), name, &mut script);
    // For bash, the generator spells a hyphen in the program's name in two ways.
    let script = String::from_utf8_lossy(&script)
        .replace(&name.replace('-', "__subcmd__"), &name.replace('-', "__"));
    context.console.result(&json!({"script": script}), || script.clone())?;
    Ok(Exit::Success)
}

pub(crate) fn man(context: &Context, folder: &Path) -> Result<Exit> {
    let path = context.folder.join(folder);
    let written = std::fs::create_dir_all(&path)
        .and_then(|()| clap_mangen::generate_to(help::command(), &path));
    written.map_err(|error| {
        Diagnostic::error(format!("cannot write to {}: {error}", folder.display()))
            .hint("name another folder")
    })?;
    let text = || plain(format!("Wrote the man pages to {}", folder.display()));
    context.console.result(&json!({"folder": path.to_string_lossy()}), text)?;
    Ok(Exit::Success)
}
