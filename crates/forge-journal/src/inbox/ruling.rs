//! A person's answer to a task that waits for one.

use std::fs;
use std::path::PathBuf;

use forge_core::{ObjectId, TaskId};
use serde::{Deserialize, Serialize};

use crate::views::write_atomically;
use crate::{Approval, Error, Event, Hold, PhaseState, Stage, Store, TaskEvent};

/// An approval or a rejection, on its way to whoever holds the run lock.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Ruling {
    schema_version: u32,
    /// The commit that was shown. The ruling is for no other.
    commit: ObjectId,
    /// Who gave it, as `Name <address>`.
    pub by: String,
    /// Why the change is sent back, if it is.
    pub rejection: Option<String>,
}

impl Ruling {
    /// A ruling on what `hold` shows.
    pub fn new(hold: &Hold, by: String, rejection: Option<String>) -> Self {
        Self { schema_version: 1, commit: hold.commit.clone(), by, rejection }
    }

    /// Leaves it in the inbox.
    pub fn send(&self, store: &Store, task: &TaskId) -> Result<(), Error> {
        let path = path(store, task);
        let json = serde_json::to_string(self).map_err(|error| Error::file(&path)(error.into()))?;
        write_atomically(&path, &json)
    }

    /// The events for those rulings in the inbox that a task waits for, and that `counts`.
    pub fn received(
        store: &Store,
        state: &PhaseState,
        counts: impl Fn(&Self) -> bool,
    ) -> Vec<Event> {
        let events = state.tasks.iter().filter_map(|(id, task)| {
            let Stage::Waiting(hold) = &task.stage else { return None };
            let ruling: Self = serde_json::from_slice(&fs::read(path(store, id)).ok()?).ok()?;
            let Self { by, rejection, .. } =
                Some(ruling).filter(|ruling| ruling.commit == hold.commit && counts(ruling))?;
            Some(Event::Task(
                id.clone(),
                match rejection {
                    Some(why) => TaskEvent::Rejected { by, why },
                    None => TaskEvent::Approved(Approval { digest: hold.digest.clone(), by }),
                },
            ))
        });
        events.collect()
    }

    /// Removes any ruling on a task, before it asks for a new one.
    pub fn discard(store: &Store, task: &TaskId) {
        let _ = fs::remove_file(path(store, task));
    }
}

fn path(store: &Store, task: &TaskId) -> PathBuf {
    store.inbox().join(format!("ruling-{task}.json"))
}
