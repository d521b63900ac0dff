//! The library through its own API.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod backend;
mod files;
mod keeping;
mod recall;

use std::fs;

use forge_memory::{Draft, Envelope, Memory, Options, Slug};
use jiff::Timestamp;
use tempfile::TempDir;

struct Folder(TempDir);

impl Folder {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn memory(&self) -> Memory {
        self.on(0)
    }

    /// The memory as it is so many days after the first.
    fn on(&self, days: i64) -> Memory {
        self.with(|options| options.now = Some(day(days)))
    }

    fn with(&self, set: impl FnOnce(&mut Options)) -> Memory {
        let mut options = Options::default();
        options.now = Some(day(0));
        set(&mut options);
        Memory::new(self.0.path(), self.0.path().join("log.jsonl"), options)
    }

    #[track_caller]
    fn add(&self, body: &str) -> Slug {
        let added = self.memory().add(draft(body)).unwrap();
        assert!(added.added, "{body}");
        added.id
    }

    fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        let path = self.0.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }
}

fn day(days: i64) -> Timestamp {
    Timestamp::from_second(1_900_000_000 + days * 86_400).unwrap()
}

fn draft(body: &str) -> Draft {
    let mut draft = Draft::new(body);
    draft.created = day(0);
    draft
}

fn bodies(envelope: &Envelope) -> Vec<&str> {
    envelope.entries.iter().map(|entry| &*entry.body).collect()
}
