//! A person's answer to a question, on its way to whoever holds the run lock.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::views::write_atomically;
use crate::{Error, Event, PhaseState, Reply, RunEvent, Store, TaskEvent};

#[derive(Serialize, Deserialize)]
struct Letter<R> {
    schema_version: u32,
    reply: R,
}

impl Reply {
    /// Leaves it in the inbox.
    #[doc(hidden)]
    pub fn send(&self, store: &Store) -> Result<(), Error> {
        let (path, letter) =
            (path(store, &self.decision_id), Letter { schema_version: 1, reply: self });
        let json =
            serde_json::to_string(&letter).map_err(|error| Error::file(&path)(error.into()))?;
        write_atomically(&path, &json)
    }

    /// The events for those answers in the inbox that work waits for, and that `counts`.
    #[doc(hidden)]
    pub fn received(
        store: &Store,
        state: &PhaseState,
        counts: impl Fn(&Self) -> bool,
    ) -> Vec<Event> {
        let events = state.open_questions().filter_map(|(task, question)| {
            let letter: Letter<Self> =
                serde_json::from_slice(&fs::read(path(store, &question.id)).ok()?).ok()?;
            let reply =
                Some(letter.reply).filter(|it| it.decision_id == question.id && counts(it))?;
            Some(match task {
                Some(id) => Event::Task(id.clone(), TaskEvent::Answered(reply)),
                None => Event::Run(RunEvent::Answered(reply)),
            })
        });
        events.collect()
    }
}

/// An id may have come from another clone's journal.
fn path(store: &Store, decision: &str) -> PathBuf {
    let name: String = decision.chars().filter(char::is_ascii_alphanumeric).collect();
    store.inbox().join(format!("answer-{name}.json"))
}
