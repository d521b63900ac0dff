//! What an agent at work is told of a decision, which must be what the run will make of it.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use forge_agent::files;
use forge_core::Diagnostic;
use forge_core::doubt::{Decided, Doubt, Mode};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const FILE: &str = "decided.json";

/// What the run leaves among an attempt's logs.
#[derive(Serialize, Deserialize)]
pub(crate) struct Settled {
    pub task: String,
    pub mode: Mode,
    pub decisions: Vec<Decided>,
}

impl Settled {
    pub(crate) fn leave_in(&self, logs: &Path) -> Result<()> {
        let file = logs.join(FILE);
        let write = || fs::write(&file, serde_json::to_vec(self)?);
        fs::create_dir_all(logs).and_then(|()| write()).map_err(Error::file(&file))
    }
}

/// Records an agent's doubt in its `FORGE_DECISIONS_FILE`, which the run reads once that agent has
/// ended. There is `None`, and no record, for an agent that is not the author of a task.
pub fn decide_in_task(doubt: &Doubt, file: &Path) -> Result<Option<Decided>> {
    let logs = file.ancestors().nth(Path::new(files::DECISIONS).iter().count());
    let left = logs.and_then(|logs| fs::read(logs.join(FILE)).ok());
    let Some(Ok(Settled { task, mode, decisions })) = left.map(|it| serde_json::from_slice(&it))
    else {
        return Ok(None);
    };
    let append = || {
        let line = serde_json::to_string(doubt)? + "\n";
        File::options().create(true).append(true).open(file)?.write_all(line.as_bytes())
    };
    append().map_err(|error| {
        Diagnostic::error(format!("cannot record the decision in {}: {error}", file.display()))
            .hint("give it under `decisions` in your last message")
    })?;
    let decided = doubt.clone().decide(&task, mode);
    let answered = decisions.into_iter().find(|it| it.id == decided.id && it.answer.is_some());
    Ok(Some(answered.unwrap_or(decided)))
}
