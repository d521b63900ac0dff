//! Writes the journal and replays it.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use forge_core::{Diagnostic, PhaseId};
use jiff::Timestamp;

use crate::record::Unreadable;
use crate::{Event, FORMAT_VERSION, PhaseState, Record, RunLock, Store};

/// The journal's one writer.
#[derive(Debug)]
pub struct Journal {
    file: File,
    path: PathBuf,
    session_id: String,
    ledger: Ledger,
    lock: Arc<RunLock>,
}

/// What the journal says of every phase.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    phases: BTreeMap<PhaseId, PhaseState>,
    latest: Option<PhaseId>,
    records: u64,
    hash: String,
    /// The length of the whole records.
    bytes: u64,
}

/// Why the journal or a view cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another process holds the run lock.
    #[error("another run is active in this repository ({0})")]
    Locked(String),
    /// A record is of a format that this version does not know.
    #[error(
        "the journal has format version {found}, and this Forge reads version {FORMAT_VERSION}"
    )]
    Version {
        /// The record's version.
        found: u32,
    },
    /// A record before the last is not what was written.
    #[error("the journal is damaged at line {line} of {}: {reason}", path.display())]
    Damaged {
        /// The journal.
        path: PathBuf,
        /// The record's line.
        line: u64,
        /// What is wrong with it.
        reason: String,
    },
    /// The file system refused.
    #[error("{}: {source}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// The cause.
        source: io::Error,
    },
}

impl Journal {
    /// Opens the journal for a new session, dropping a last record that was only partly written.
    pub fn open(store: &Store, lock: RunLock) -> Result<Self, Error> {
        let (ledger, path) = (Ledger::read(store)?, store.journal());
        let open = || {
            let file = File::options().create(true).append(true).open(&path)?;
            file.set_len(ledger.bytes)?;
            File::open(store.folder())?.sync_all().map(|()| file)
        };
        let file = open().map_err(Error::file(&path))?;
        let session_id =
            format!("{}-{}", Timestamp::now().strftime("%Y%m%dT%H%M%SZ"), std::process::id());
        Ok(Self { file, path, session_id, ledger, lock: Arc::new(lock) })
    }

    /// Writes an event to disk, and only then to the ledger. Returns the record and its line.
    pub fn append(&mut self, phase: &PhaseId, event: Event) -> Result<(Record, String), Error> {
        let record = Record {
            seq: self.ledger.records + 1,
            timestamp: Timestamp::now(),
            session_id: self.session_id.clone(),
            phase: phase.clone(),
            event,
            previous_hash: self.ledger.hash.clone(),
        };
        let (mut line, hash) =
            record.encode().map_err(|error| Error::file(&self.path)(error.into()))?;
        debug_assert!(Record::decode(&line).is_ok(), "a record must read back: {line}");
        line.push('\n');
        if let Err(error) =
            self.file.write_all(line.as_bytes()).and_then(|()| self.file.sync_data())
        {
            // Half a record must not end up in the middle of the journal.
            let _ = self.file.set_len(self.ledger.bytes);
            return Err(Error::file(&self.path)(error));
        }
        self.ledger.apply(&record, hash, line.len());
        Ok((record, line))
    }

    /// The state after the last record.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The lock that this writer holds.
    pub fn lock(&self) -> Arc<RunLock> {
        Arc::clone(&self.lock)
    }
}

impl Ledger {
    /// Replays the journal. This needs no lock, and works while a run is writing.
    pub fn read(store: &Store) -> Result<Self, Error> {
        let (mut ledger, path) = (Self::default(), store.journal());
        let mut reader = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(ledger),
            file => BufReader::new(file.map_err(Error::file(&path))?),
        };
        let mut bytes = Vec::new();
        while reader.read_until(b'\n', &mut bytes).map_err(Error::file(&path))? > 0 {
            let Some(line) = bytes.strip_suffix(b"\n") else { break };
            let damaged =
                |reason| Error::Damaged { path: path.clone(), line: ledger.records + 1, reason };
            let (record, hash) =
                Record::decode(&String::from_utf8_lossy(line)).map_err(|why| match why {
                    Unreadable::Version(found) => Error::Version { found },
                    Unreadable::Damaged(reason) => damaged(reason),
                })?;
            if record.seq != ledger.records + 1 || record.previous_hash != ledger.hash {
                return Err(damaged("it does not follow the record before it".to_owned()));
            }
            ledger.apply(&record, hash, bytes.len());
            bytes.clear();
        }
        Ok(ledger)
    }

    /// The state of a phase that has been run.
    pub fn phase(&self, id: &PhaseId) -> Option<&PhaseState> {
        self.phases.get(id)
    }

    /// Every phase that has been run.
    pub fn phases(&self) -> impl Iterator<Item = &PhaseState> {
        self.phases.values()
    }

    /// The phase of the last record.
    pub fn latest(&self) -> Option<&PhaseId> {
        self.latest.as_ref()
    }

    fn apply(&mut self, record: &Record, hash: String, length: usize) {
        let state = self
            .phases
            .entry(record.phase.clone())
            .or_insert_with(|| PhaseState::new(record.phase.clone()));
        state.apply(&record.event);
        self.latest = Some(record.phase.clone());
        self.records += 1;
        self.hash = hash;
        self.bytes += length as u64;
    }
}

impl Error {
    pub(crate) fn file(path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |source| Self::File { path: path.to_owned(), source }
    }

    /// The error with the next step.
    pub fn diagnostic(&self) -> Diagnostic {
        Diagnostic::error(self.to_string()).hint(match self {
            Self::Locked(_) => "wait for it or stop it; `forge status` shows how far it is",
            Self::Version { .. } => "use the newer Forge that wrote it",
            Self::Damaged { .. } => {
                "restore the file, or move it aside: trailers and summaries then say what is done"
            }
            Self::File { .. } => {
                "check the disk's free space and the file's permissions, then run again"
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RunEvent;

    fn append(store: &Store, message: &str) {
        let mut journal = Journal::open(store, RunLock::acquire(store).unwrap()).unwrap();
        journal
            .append(&"1".parse().unwrap(), Event::Run(RunEvent::Notice { message: message.into() }))
            .unwrap();
    }

    fn journal_of(
        messages: &[&str],
        edit: impl Fn(String) -> String,
    ) -> (tempfile::TempDir, Store) {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path());
        messages.iter().for_each(|message| append(&store, message));
        std::fs::write(store.journal(), edit(std::fs::read_to_string(store.journal()).unwrap()))
            .unwrap();
        (folder, store)
    }

    #[test]
    fn a_torn_last_record_is_dropped_and_the_chain_goes_on() {
        let (_folder, store) =
            journal_of(&["one", "two"], |text| text[..text.len() - 9].to_owned());
        append(&store, r#"three,"hash":"x"}"#);
        let ledger = Ledger::read(&store).unwrap();
        assert_eq!(ledger.phases().next().unwrap().notices, ["one", r#"three,"hash":"x"}"#]);
    }

    #[test]
    fn an_edited_or_missing_record_is_named() {
        let without_second = |text: String| {
            text.split_inclusive('\n').filter(|line| !line.contains("two")).collect()
        };
        for edit in [|text: String| text.replace("two", "2"), without_second] {
            let (_folder, store) = journal_of(&["one", "two", "three"], edit);
            assert!(matches!(Ledger::read(&store), Err(Error::Damaged { line: 2, .. })));
        }
    }

    #[test]
    fn a_newer_format_is_not_called_damage() {
        let (_folder, store) = journal_of(&["one"], |text| text + "{\"schema_version\":2}\n");
        assert!(matches!(Ledger::read(&store), Err(Error::Version { found: 2 })));
    }

    #[test]
    fn a_second_writer_is_refused_until_the_first_is_gone() {
        let (_folder, store) = journal_of(&["one"], |text| text);
        let first = RunLock::acquire(&store).unwrap();
        let refusal = RunLock::acquire(&store).unwrap_err().to_string();
        assert!(refusal.contains(&format!("process {}", std::process::id())), "{refusal}");
        drop(first);
        assert_eq!(RunLock::holder(&store), None);
    }
}
