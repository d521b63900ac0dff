//! Tells a write from a read, by a tool's name and input.

use std::path::{Component, Path, PathBuf};

use forge_core::FileChange;
use serde_json::Value;

use super::shell;

const SHELLS: &[&str] =
    &["bash", "shell", "run_shell_command", "exec_command", "local_shell", "monitor"];
/// A tool writes if its name has one of these words, none of the next, and its input names a file.
const WRITING: &[&str] =
    &["write", "edit", "replace", "patch", "create", "delete", "remove", "move", "rename"];
const READING: &[&str] = &["read", "get", "list", "search", "find", "view"];
const PATHS: &[&str] = &["file_path", "notebook_path", "path", "target_file", "destination"];
/// Where a shell command starts.
const FOLDERS: &[&str] = &["dir_path", "workdir", "cwd"];
const PATCH: &str = "*** Begin Patch";
/// Larger files are not read to see what they hold already.
const SIZE_LIMIT: u64 = 1 << 20;

/// What a call takes out and puts in, as far as that can be told.
pub(super) struct Write(Vec<FileChange>);

impl Write {
    pub(super) fn of(tool: &str, input: &Value) -> Option<Self> {
        let command = ["command", "cmd", "input", "patch"].iter().find_map(|key| input.get(key));
        let mut change = match shell::text(command.unwrap_or(input)) {
            Some(text)
                if text.contains(PATCH)
                    && (tool == "apply_patch" || text.contains("apply_patch")) =>
            {
                patch(&text)
            }
            Some(text) if SHELLS.contains(&&*tool.to_lowercase()) => {
                let content = if shell::writes_its_own_text(&text) { &*text } else { "" };
                shell::written(&text)
                    .into_iter()
                    .map(|path| FileChange::new(path, None, Some(content.into())))
                    .collect()
            }
            _ if is_writer(tool) => {
                let path = PATHS.iter().find_map(|key| input[key].as_str())?;
                let (mut old, mut new) = (String::new(), String::new());
                texts(input, "", &mut old, &mut new);
                vec![FileChange::new(path, (!old.is_empty()).then(|| old.into()), Some(new.into()))]
            }
            _ => return None,
        };
        let folder =
            Path::new(FOLDERS.iter().find_map(|key| input[key].as_str()).unwrap_or_default());
        change.iter_mut().for_each(|file| file.path = folder.join(&file.path));
        (!change.is_empty()).then_some(Self(change))
    }

    /// Makes its paths absolute. A secret that a file holds already is not this write's.
    pub(super) fn placed(mut self, folder: &Path) -> Self {
        for file in self.0.iter_mut().filter(|file| is_literal(&file.path)) {
            file.path = real(&folder.join(&file.path));
            if file.path.metadata().is_ok_and(|it| it.is_file() && it.len() <= SIZE_LIMIT) {
                file.before = file.before.take().or_else(|| std::fs::read(&file.path).ok());
            }
        }
        self
    }

    /// Those of its paths that are known.
    pub(super) fn places(&self) -> impl Iterator<Item = &Path> {
        self.0.iter().map(|file| file.path.as_path()).filter(|path| is_literal(path))
    }

    /// With the paths as a project's rules have them.
    pub(super) fn within(&self, root: &Path) -> Vec<FileChange> {
        let (root, mut change) = (real(root), self.0.clone());
        change
            .iter_mut()
            .for_each(|it| it.path = it.path.strip_prefix(&root).unwrap_or(&it.path).into());
        change
    }
}

/// By the words of a name such as `MultiEdit` or `mcp__files__write_file`.
fn is_writer(tool: &str) -> bool {
    let letters = tool.rsplit("__").next().unwrap_or_default().chars();
    let parted: String = letters
        .flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_lowercase()))
        .collect();
    let has = |words: &[&str]| {
        parted.split(|c: char| !c.is_alphabetic()).any(|word| words.contains(&word))
    };
    has(WRITING) && !has(READING)
}

/// Whether no shell has yet to expand it.
fn is_literal(path: &Path) -> bool {
    !path.iter().any(|part| matches!(part.as_encoded_bytes(), [b'$' | b'~' | b'`' | b'>', ..]))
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
