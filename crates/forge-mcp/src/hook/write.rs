//! Tells a write from a read, by a tool's name and input.

use std::path::{Component, Path, PathBuf};

use forge_core::FileChange;
use serde_json::Value;

use super::shell;

const SHELLS: &[&str] = &["bash", "shell", "run_shell_command", "exec_command", "local_shell"];
/// A tool writes if its name has one of these and its input names a file.
const VERBS: &[&str] =
    &["write", "edit", "replace", "patch", "create", "delete", "remove", "move", "rename"];
const PATHS: &[&str] = &["file_path", "notebook_path", "path", "target_file", "destination"];
const PATCH: &str = "*** Begin Patch";
/// Larger files are not read to see what they hold already.
const SIZE_LIMIT: u64 = 1 << 20;

pub(super) struct Write {
    /// What it takes out and puts in, as far as that can be told.
    pub change: Vec<FileChange>,
    pub is_in_project: bool,
}

impl Write {
    pub(super) fn of(tool: &str, input: &Value) -> Option<Self> {
        let tool = tool.to_lowercase();
        let command = ["command", "cmd", "input", "patch"]
            .iter()
            .find_map(|key| input.get(key))
            .unwrap_or(input);
        let command = shell::text(command);
        let change = match command {
            Some(text)
                if text.contains(PATCH)
                    && (tool == "apply_patch" || text.contains("apply_patch")) =>
            {
                patch(&text)
            }
            Some(text) if SHELLS.contains(&&*tool) => {
                let written = shell::written(&text).into_iter();
                written.map(|path| FileChange::new(path, None, Some(text.clone().into()))).collect()
            }
            _ if VERBS
                .iter()
                .any(|verb| tool.rsplit("__").next().is_some_and(|it| it.contains(verb))) =>
            {
                let path = PATHS.iter().find_map(|key| input[key].as_str())?;
                let (mut old, mut new) = (String::new(), String::new());
                texts(input, "", &mut old, &mut new);
                vec![FileChange::new(
                    path,
                    Some(old.into()).filter(|it: &Vec<u8>| !it.is_empty()),
                    Some(new.into()),
                )]
            }
            _ => return None,
        };
        (!change.is_empty()).then_some(Self { change, is_in_project: true })
    }

    /// Makes its paths relative to `root`. A secret that a file holds already is not this write's.
    pub(super) fn placed(mut self, folder: &Path, root: &Path) -> Self {
        self.is_in_project = false;
        for file in &mut self.change {
            let path = real(&folder.join(&file.path));
            if path.metadata().is_ok_and(|it| it.is_file() && it.len() <= SIZE_LIMIT) {
                file.before = file.before.take().or_else(|| std::fs::read(&path).ok());
            }
            let inside = path.strip_prefix(real(root)).ok();
            self.is_in_project |= inside.is_some() && !file.path.starts_with("~");
            file.path = inside.unwrap_or(&path).to_owned();
        }
        self
    }
}

/// With the links followed as far as it exists.
fn real(path: &Path) -> PathBuf {
    path.components().fold(PathBuf::new(), |mut so_far, part| {
        match part {
            Component::ParentDir => drop(so_far.pop()),
            part => so_far.push(part),
        }
        so_far.canonicalize().unwrap_or(so_far)
    })
}

/// Gathers every text of an input, with those under a key such as `old_string` apart.
fn texts(value: &Value, key: &str, old: &mut String, new: &mut String) {
    match value {
        Value::String(text) if key.starts_with("old") => old.extend([text, "\n"]),
        Value::String(text) if !PATHS.contains(&key) => new.extend([text, "\n"]),
        Value::Array(items) => items.iter().for_each(|item| texts(item, key, old, new)),
        Value::Object(fields) => fields.iter().for_each(|(key, field)| texts(field, key, old, new)),
        _ => {}
    }
}

/// Codex's own form of a patch.
fn patch(text: &str) -> Vec<FileChange> {
    let mut files = Vec::new();
    for line in text.lines() {
        let header = line
            .strip_prefix("*** ")
            .and_then(|it| it.split_once(" File: ").or(it.split_once("Move to: ")));
        if let Some((_, path)) = header {
            files.push(FileChange::new(path.trim(), Some(Vec::new()), Some(Vec::new())));
        } else if let Some((file, (sign, rest))) = files.last_mut().zip(line.split_at_checked(1)) {
            let sides = [(&mut file.before, "+"), (&mut file.after, "-")];
            let sides = sides
                .into_iter()
                .filter(|(_, other)| sign != *other)
                .filter_map(|(side, _)| side.as_mut());
            sides.for_each(|side| side.extend(rest.bytes().chain(*b"\n")));
        }
    }
    files
}
