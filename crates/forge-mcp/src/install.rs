//! Adds Forge's server, hooks and skill to a project's settings, or takes them out.

mod json;
mod toml;

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use forge_core::Diagnostic;
use forge_journal::views::write_atomically;
use serde::Serialize;

use crate::{Client, Result, Workplace};

const SKILL: &str = include_str!("install/SKILL.md");
const SKILL_MARK: &str = "Written by `forge install`";
const SERVER: &str = "forge";
const SIZE_LIMIT: u64 = 4 << 20;
const BOM: &str = "\u{feff}";

/// The edits that install Forge or remove it. Nothing is written until it is [applied](Self::apply).
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Installation {
    /// What it is for.
    pub client: Client,
    /// One for each file.
    pub files: Vec<Edit>,
    #[serde(skip)]
    root: PathBuf,
}

/// What becomes of one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Edit {
    /// The file, from the top of the project.
    pub path: PathBuf,
    /// In a word.
    pub effect: Effect,
    /// Its text now, which may hold the user's own keys.
    #[serde(skip)]
    pub before: Option<String>,
    /// Its text afterwards.
    #[serde(skip)]
    pub after: Option<String>,
}

/// What an [`Edit`] does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Effect {
    /// The file is new.
    Created,
    /// Forge's part of it changes.
    Updated,
    /// It held nothing else.
    Removed,
    /// It is as it should be.
    Unchanged,
    /// It is a skill of the user's own, and is left alone.
    Kept,
}

/// Why a file cannot be edited, with its line.
type Refusal = (String, usize);

impl Workplace {
    /// Sets `client` up to start Forge as `program`.
    pub fn install(&self, client: Client, program: &str) -> Result<Installation> {
        if !is_forge(program) {
            let fault =
                Diagnostic::error(format!("the name of `{program}` does not start with `forge`"));
            return Err(fault
                .hint("Forge knows its own hooks by that; give a link named, say, forge-agents"));
        }
        self.installation(client, Some(program))
    }

    /// Undoes [`install`](Self::install).
    pub fn uninstall(&self, client: Client) -> Result<Installation> {
        self.installation(client, None)
    }

    fn installation(&self, client: Client, program: Option<&str>) -> Result<Installation> {
        let (files, root) = (client.files(), self.root());
        let server = |text: &str| match client {
            Client::Codex => toml::server(text, program),
            _ => json::server(text, program),
        };
        let hooks = |text: &str| json::hooks(text, client, program);
        let mut edits = match files.servers == files.hooks {
            true => vec![edit(root, files.hooks, |text| hooks(&server(text)?))?],
            false => vec![edit(root, files.servers, server)?, edit(root, files.hooks, hooks)?],
        };
        let is_ours = |text: &str| text.is_empty() || text.contains(SKILL_MARK);
        let mut skill = edit(root, files.skill, |text| {
            Ok(if is_ours(text) { program.map_or("", |_| SKILL) } else { text }.to_owned())
        })?;
        if skill.before.as_deref().is_some_and(|text| !is_ours(text)) {
            skill.effect = Effect::Kept;
        }
        edits.push(skill);
        Ok(Installation { client, files: edits, root: root.to_owned() })
    }
}

impl Installation {
    /// Writes each file in one step. After an error, applying a new one finishes the job.
    pub fn apply(&self) -> Result<()> {
        for edit in self.files.iter().filter(|it| it.before != it.after) {
            let path = self.root.join(&edit.path);
            let fault = |error: io::Error| {
                Diagnostic::error(format!("cannot write {}: {error}", edit.path.display()))
                    .hint("check its permissions")
            };
            // Settings are often a link to a shared file.
            let (real, mode) = (path.canonicalize().unwrap_or(path.clone()), path.metadata());
            if edit.after.is_some() || path.is_symlink() {
                let empty =
                    if path.extension().is_some_and(|it| it == "json") { "{}\n" } else { "" };
                write_atomically(&real, edit.after.as_deref().unwrap_or(empty))
                    .map_err(|it| it.diagnostic())?;
                mode.map_or(Ok(()), |mode| fs::set_permissions(&real, mode.permissions()))
                    .map_err(fault)?;
            } else {
                fs::remove_file(&path).map_err(fault)?;
                let mut folders = path.ancestors().skip(1).take_while(|it| *it != self.root);
                let _ = folders.try_for_each(fs::remove_dir);
            }
        }
        Ok(())
    }
}

/// `change` gets and gives text with `\n` for line ends, which is empty for no file.
fn edit(root: &Path, file: &str, change: impl Fn(&str) -> Result<String, Refusal>) -> Result<Edit> {
    let refuse = |(why, line): Refusal| {
        Diagnostic::error(format!("{file} cannot be edited: {why}"))
            .at(file, line)
            .hint("put that right and run this again; no file was changed")
    };
    let before = match root.join(file).metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => None,
        Ok(found) if !found.is_file() || found.len() > SIZE_LIMIT => {
            return Err(refuse(("it is not a regular file of 4 MiB or less".to_owned(), 1)));
        }
        _ => Some(
            fs::read_to_string(root.join(file)).map_err(|error| refuse((error.to_string(), 1)))?,
        ),
    };
    let old = before.as_deref().unwrap_or_default();
    let plain = old.trim_start_matches(BOM).replace("\r\n", "\n");
    let new = change(&plain).map_err(refuse)?;
    let after = match new {
        new if new == plain => before.clone(),
        new if new.is_empty() => None,
        new => {
            let mark = if old.starts_with(BOM) { BOM } else { "" };
            Some(
                mark.to_owned()
                    + &if old.contains("\r\n") { new.replace('\n', "\r\n") } else { new },
            )
        }
    };
    let effect = match (&before, &after) {
        _ if before == after => Effect::Unchanged,
        (None, _) => Effect::Created,
        (_, None) => Effect::Removed,
        _ => Effect::Updated,
    };
    Ok(Edit { path: file.into(), effect, before, after })
}

fn is_forge(program: &str) -> bool {
    Path::new(program).file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"forge"))
}

fn name_is_taken() -> Refusal {
    (format!("it has another MCP server named `{SERVER}`"), 1)
}
