//! Requests from other processes to the run that holds the lock.

mod reply;
mod ruling;

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

pub use ruling::Ruling;

use crate::views::files;
use crate::{Error, RunLock, Store};

/// A request that a run stop.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Pause {
    /// Stop the agents.
    Now,
    /// Start no agent, and let those at work finish.
    AfterTasks,
}

#[derive(Serialize, Deserialize)]
struct Letter {
    schema_version: u32,
    /// The run that it is for, so that one which comes too late does not stop the next.
    to: String,
    pause: Pause,
}

impl Pause {
    /// Asks the holder of the run lock to pause, and describes it. `None` means that there is none.
    pub fn send(self, store: &Store) -> Result<Option<String>, Error> {
        let Some(holder) = RunLock::holder(store) else { return Ok(None) };
        let (letter, path) = (Letter { schema_version: 1, to: holder, pause: self }, path(store));
        let json = serde_json::to_vec(&letter).map_err(|error| Error::file(&path)(error.into()))?;
        files::write_unsynced(&path, &json).map(|()| Some(letter.to))
    }

    /// The latest request to the holder of `lock`.
    #[doc(hidden)]
    pub fn received(store: &Store, lock: &RunLock) -> Option<Self> {
        let letter: Letter = serde_json::from_slice(&fs::read(path(store)).ok()?).ok()?;
        (letter.to == lock.holder).then_some(letter.pause)
    }
}

fn path(store: &Store) -> PathBuf {
    store.inbox().join("pause.json")
}
