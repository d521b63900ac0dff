//! One module for each command.

pub(crate) mod clean;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod init;
pub(crate) mod intervene;
pub(crate) mod log;
pub(crate) mod plan;
pub(crate) mod repair;
pub(crate) mod run;
pub(crate) mod status;

use std::path::PathBuf;

use forge_core::Diagnostic;
use forge_exec::Project;

use crate::console::Console;
use crate::exit::Result;

/// What every command is given.
pub(crate) struct Context {
    /// The folder to work in, as an absolute path without links.
    pub folder: PathBuf,
    pub console: Console,
}

impl Context {
    pub(crate) fn new(folder: Option<PathBuf>, console: Console) -> Result<Self> {
        let given = folder.unwrap_or_else(|| ".".into());
        let folder = given
            .canonicalize()
            .and_then(|folder| folder.read_dir().map(|_| folder))
            .map_err(|error| {
                Diagnostic::error(format!("cannot work in {}: {error}", given.display()))
                    .hint("give -C a folder that exists")
            })?;
        Ok(Self { folder, console })
    }

    fn project(&self) -> Result<Project> {
        Ok(Project::open(&self.folder)?)
    }
}
