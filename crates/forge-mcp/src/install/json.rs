//! Edits JSON settings, and keeps their order, layout and comments.

use forge_core::Script;
use forge_core::text::shell_quote;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};
use jsonc_parser::{ParseOptions, json};

use super::{Refusal, SERVER, is_forge, name_is_taken};
use crate::Client;

const SERVERS: &str = "mcpServers";
const HOOKS: &str = "hooks";

/// Without a `program`, the server is removed.
pub(super) fn server(text: &str, program: Option<&str>) -> Result<String, Refusal> {
    edit(text, |top| {
        let found = top.object_value(SERVERS).and_then(|servers| servers.get(SERVER));
        let ours = found.as_ref().and_then(|it| it.object_value()).filter(|entry| {
            let args = entry.array_value("args").map(|it| it.elements()).unwrap_or_default();
            matches!(&args[..], [only] if string(only).as_deref() == Some("mcp"))
        });
        match (program, found, ours) {
            (Some(program), _, Some(ours)) => set_command(&ours, program),
            (Some(_), Some(_), None) => return Err(name_is_taken()),
            (Some(program), None, None) => {
                let servers =
                    top.object_value_or_create(SERVERS).ok_or_else(|| misshapen(SERVERS))?;
                servers.append(SERVER, json!({"command": program, "args": ["mcp"]}));
            }
            (None, Some(found), Some(_)) => {
                found.remove();
                drop_if_empty(top, SERVERS);
            }
            (None, ..) => {}
        }
        Ok(())
    })
}

pub(super) fn hooks(text: &str, client: Client, program: Option<&str>) -> Result<String, Refusal> {
    let (ending, events) = (format!(" hook {client}"), client.events());
    let is_ours = |hook: &CstObject| {
        let line = command(hook).unwrap_or_default();
        let words = Script::new(&line).commands().concat();
        words.first().is_some_and(|it| is_forge(it) && line == shell_quote(it) + &ending)
    };
    edit(text, |top| {
        for event in [events.before_tool, events.stop] {
            let list = top.object_value(HOOKS).and_then(|hooks| hooks.array_value(event));
            let groups = objects(list.iter().flat_map(|list| list.elements()));
            // Cursor lists hooks, and the others groups of them.
            let within = |group: &CstObject| {
                objects(group.array_value(HOOKS).into_iter().flat_map(|it| it.elements()))
            };
            let ours: Vec<_> = groups
                .iter()
                .flat_map(|it| within(it).into_iter().chain([it.clone()]))
                .filter(is_ours)
                .collect();
            let Some(program) = program else {
                let emptied: Vec<_> = groups
                    .iter()
                    .filter(|it| !within(it).is_empty() && within(it).iter().all(is_ours))
                    .collect();
                ours.iter().cloned().for_each(CstObject::remove);
                emptied.into_iter().cloned().for_each(CstObject::remove);
                if let Some(hooks) = top.object_value(HOOKS).filter(|_| !ours.is_empty()) {
                    drop_if_empty(&hooks, event);
                    drop_if_empty(top, HOOKS);
                }
                continue;
            };
            let line = shell_quote(program) + &ending;
            ours.iter().for_each(|hook| set_command(hook, &line));
            // The user may have made it a part of a longer command.
            let calls_it = |hook: &CstObject| {
                command(hook).is_some_and(|it| it.contains(&format!("forge{ending}")))
            };
            if ours.is_empty()
                && !groups.iter().any(|it| calls_it(it) || within(it).iter().any(calls_it))
            {
                add_hook(top, client, event, line)?;
            }
        }
        if let Some(version) =
            top.get("version").filter(|_| program.is_none() && top.properties().len() == 1)
        {
            (client == Client::Cursor && text.contains(&ending)).then(|| version.remove());
        }
        Ok(())
    })
}

fn add_hook(top: &CstObject, client: Client, event: &str, line: String) -> Result<(), Refusal> {
    if client == Client::Cursor && top.get("version").is_none() {
        top.append("version", CstInputValue::Number("1".to_owned()));
    }
    let hooks = top.object_value_or_create(HOOKS).ok_or_else(|| misshapen(HOOKS))?;
    hooks.array_value_or_create(event).ok_or_else(|| misshapen(event))?.append(match client {
        Client::Cursor => json!({"command": line}),
        _ => json!({"hooks": [{"type": "command", "command": line}]}),
    });
    Ok(())
}

/// What is left with nothing in it is empty text.
fn edit(
    text: &str,
    change: impl FnOnce(&CstObject) -> Result<(), Refusal>,
) -> Result<String, Refusal> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let start = if text.trim().is_empty() { "{}\n" } else { text };
    let root = CstRootNode::parse(start, &options)
        .map_err(|error| (error.kind().to_string(), error.line_display()))?;
    change(&root.object_value().ok_or_else(|| ("it holds no JSON object".to_owned(), 1))?)?;
    Ok(match root.to_string() {
        new if new == start => text.to_owned(),
        new if new.split_whitespace().collect::<String>() == "{}" => String::new(),
        new => new,
    })
}

fn objects(nodes: impl Iterator<Item = CstNode>) -> Vec<CstObject> {
    nodes.filter_map(|node| node.as_object()).collect()
}

fn string(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

fn command(entry: &CstObject) -> Option<String> {
    string(&entry.get("command")?.value()?)
}

fn set_command(entry: &CstObject, line: &str) {
    match entry.get("command") {
        Some(_) if command(entry).as_deref() == Some(line) => {}
        Some(old) => old.set_value(line.into()),
        None => drop(entry.append("command", line.into())),
    }
}

fn drop_if_empty(object: &CstObject, key: &str) {
    let is_empty = object.object_value(key).is_some_and(|it| it.properties().is_empty())
        || object.array_value(key).is_some_and(|it| it.elements().is_empty());
    object.get(key).filter(|_| is_empty).into_iter().for_each(|it| it.remove());
}

fn misshapen(key: &str) -> Refusal {
    (format!("`{key}` is not of the shape that its client documents"), 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_is_edited_or_refused_and_a_second_edit_changes_nothing() {
        let pieces = [
            "{",
            "}",
            "[",
            "]",
            ",",
            "\n",
            "// é",
            "null",
            r#""hooks":"#,
            r#""Stop":"#,
            r#""mcpServers":"#,
            r#""forge":"#,
            "{}",
        ];
        let mut rng = fastrand::Rng::with_seed(1);
        let both = |text: &str| hooks(&server(text, Some("forge"))?, Client::Claude, Some("forge"));
        for _ in 0..3000 {
            let text: String = (0..rng.usize(..6)).filter_map(|_| rng.choice(pieces)).collect();
            if let Ok(once) = both(&format!("{{{text}}}")) {
                assert_eq!(both(&once), Ok(once.clone()), "{text}");
            }
        }
    }
}
