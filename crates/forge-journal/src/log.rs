//! Writes the journal and replays it.

use std::collections::BTreeMap;
use std::fs::File;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader, Seek, SeekFrom, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use forge_core::PhaseId;
use jiff::Timestamp;

use crate::record::{Chain, Unreadable};
use crate::{Error, Event, PhaseState, Record, RunLock, Store};

/// The journal's one writer.
#[derive(Debug)]
pub struct Journal {
    file: File,
    path: PathBuf,
    session_id: String,
    ledger: Ledger,
    lock: Arc<RunLock>,
}

/// What is to become a record.
pub(crate) enum Entry<'a> {
    New(&'a PhaseId, Box<Event>),
    /// A record of another journal.
    Copy(&'a Record),
}

/// What the journal says of every phase.
#[derive(Clone, Debug, Default)]
pub struct Ledger {
    phases: BTreeMap<PhaseId, PhaseState>,
    latest: Option<PhaseId>,
    pub(crate) chain: Chain,
    /// The length of the whole records.
    pub(crate) bytes: u64,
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
        // Two machines can start a process of the same number in the same second.
        let (now, salt) = (Timestamp::now(), RandomState::new().hash_one(()) as u16);
        let session_id =
            format!("{}-{}-{salt:04x}", now.strftime("%Y%m%dT%H%M%SZ"), std::process::id());
        Ok(Self { file, path, session_id, ledger, lock: Arc::new(lock) })
    }

    /// Writes events to disk in one step, and only then to the ledger. `each` sees every record
    /// with the state that it leads to.
    pub fn append(
        &mut self,
        phase: &PhaseId,
        events: impl IntoIterator<Item = Event>,
        each: impl FnMut(&Record, &PhaseState),
    ) -> Result<(), Error> {
        let records = events.into_iter().map(|event| Entry::New(phase, event.into()));
        self.write(records.collect(), each)
    }

    /// The name of this writer in its records.
    pub fn session_id(&self) -> &str {
        &self.session_id
    }

    pub(crate) fn write(
        &mut self,
        entries: Vec<Entry>,
        mut each: impl FnMut(&Record, &PhaseState),
    ) -> Result<(), Error> {
        let mut chain = self.ledger.chain.clone();
        let records = entries.into_iter().map(|entry| {
            chain.link(match entry {
                Entry::New(phase, event) => {
                    Record::new(&self.session_id, chain.records + 1, phase, *event)
                }
                Entry::Copy(record) => record.clone(),
            })
        });
        let records: Vec<Record> = records
            .collect::<Result<_, _>>()
            .map_err(|error| Error::file(&self.path)(error.into()))?;
        if records.is_empty() {
            return Ok(());
        }
        let found = self.file.metadata().map_err(Error::file(&self.path))?;
        if found.nlink() == 0 || found.len() != self.ledger.bytes {
            return Err(Error::Disturbed(self.path.clone()));
        }
        let lines: String = records.iter().flat_map(|record| [&record.line, "\n"]).collect();
        if let Err(error) =
            self.file.write_all(lines.as_bytes()).and_then(|()| self.file.sync_data())
        {
            // Half a record must not end up in the middle of the journal.
            let _ = self.file.set_len(self.ledger.bytes);
            return Err(Error::file(&self.path)(error));
        }
        self.ledger.chain = chain;
        records.iter().for_each(|record| each(record, self.ledger.apply(record)));
        Ok(())
    }

    /// The state after the last record.
    pub fn ledger(&self) -> &Ledger {
        &self.ledger
    }

    /// The lock that this writer holds.
    #[doc(hidden)]
    pub fn lock(&self) -> Arc<RunLock> {
        Arc::clone(&self.lock)
    }
}

impl Ledger {
    /// Replays the journal. This needs no lock, and works while a run is writing.
    pub fn read(store: &Store) -> Result<Self, Error> {
        Self::replay(store, |_, _| ())
    }

    pub(crate) fn replay(
        store: &Store,
        each: impl FnMut(&Record, &PhaseState),
    ) -> Result<Self, Error> {
        let mut ledger = Self::default();
        ledger.catch_up(store, each).map(|()| ledger)
    }

    /// Takes in the records that were written since it was read. `each` sees every one with the
    /// state that it leads to. After an error, the journal may have been replaced: read it anew.
    pub fn catch_up(
        &mut self,
        store: &Store,
        each: impl FnMut(&Record, &PhaseState),
    ) -> Result<(), Error> {
        let path = store.journal();
        let mut file = match File::open(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound && self.bytes == 0 => {
                return Ok(());
            }
            file => file.map_err(Error::file(&path))?,
        };
        if file.metadata().map_err(Error::file(&path))?.len() < self.bytes {
            return Err(Error::Disturbed(path));
        }
        file.seek(SeekFrom::Start(self.bytes)).map_err(Error::file(&path))?;
        self.follow(BufReader::new(file), &path, each)
    }

    pub(crate) fn replay_from(
        reader: impl BufRead,
        path: &Path,
        each: impl FnMut(&Record, &PhaseState),
    ) -> Result<Self, Error> {
        let mut ledger = Self::default();
        ledger.follow(reader, path, each).map(|()| ledger)
    }

    /// Takes in the records that come next in its chain.
    pub(crate) fn follow(
        &mut self,
        mut reader: impl BufRead,
        path: &Path,
        mut each: impl FnMut(&Record, &PhaseState),
    ) -> Result<(), Error> {
        let mut bytes = Vec::new();
        while reader.read_until(b'\n', &mut bytes).map_err(Error::file(path))? > 0 {
            let Some(text) = bytes.strip_suffix(b"\n") else { break };
            let line = self.chain.records + 1;
            let record =
                self.chain.follow(&String::from_utf8_lossy(text)).map_err(|why| match why {
                    Unreadable::Version(found) => Error::Version { found, line },
                    Unreadable::Damaged(reason) => {
                        Error::Damaged { path: path.to_owned(), line, reason }
                    }
                })?;
            each(&record, self.apply(&record));
            bytes.clear();
        }
        Ok(())
    }

    /// Takes `state` for that of its phase, as when another clone knows more. Nothing is written.
    #[doc(hidden)]
    pub fn assume(&mut self, state: PhaseState) {
        let latest = self.latest.as_ref().and_then(|id| self.phases.get(id));
        if latest.is_none_or(|latest| latest.timeline.updated_at <= state.timeline.updated_at) {
            self.latest = Some(state.id.clone());
        }
        self.phases.insert(state.id.clone(), state);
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

    fn apply(&mut self, record: &Record) -> &PhaseState {
        self.latest = Some(record.phase.clone());
        self.bytes += record.line.len() as u64 + 1;
        let state = self
            .phases
            .entry(record.phase.clone())
            .or_insert_with(|| PhaseState::new(record.phase.clone()));
        state.apply(&record.event);
        state.timeline.stamp(record);
        state
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::RunEvent;

    fn append(store: &Store, message: &str) {
        let mut journal = Journal::open(store, RunLock::acquire(store).unwrap()).unwrap();
        let notice = Event::Run(RunEvent::Notice { message: message.into() });
        journal.append(&"1".parse().unwrap(), [notice], |_, _| ()).unwrap();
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
        assert!(matches!(Ledger::read(&store), Err(Error::Version { found: 2, line: 2 })));
    }

    #[test]
    fn a_journal_that_was_removed_or_added_to_takes_no_more_records() {
        let append_to = |path: &Path| File::options().append(true).open(path)?.write_all(b"\n");
        for disturb in [|path: &Path| std::fs::remove_file(path), append_to] {
            let (_folder, store) = journal_of(&["one"], |text| text);
            let mut journal = Journal::open(&store, RunLock::acquire(&store).unwrap()).unwrap();
            disturb(&store.journal()).unwrap();
            let notice = Event::Run(RunEvent::Notice { message: String::new() });
            let written = journal.append(&"1".parse().unwrap(), [notice], |_, _| ());
            assert!(matches!(written, Err(Error::Disturbed(_))));
        }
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
