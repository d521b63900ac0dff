//! The operational entries and all feedback: one JSON record on each line.

use std::borrow::Cow;
use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::anchor::Anchor;
use crate::entry::Stored;
use crate::{Error, Origin, Outcome, Slug, Source};

const VERSION: u32 = 1;
/// Every call holds the whole log.
const MOST_BYTES: u64 = 256 << 20;
/// How many lines are parsed side by side, before their memory is used for the next.
const BATCH: usize = 4_096;

#[derive(Clone, Debug)]
pub(crate) struct Log(pub PathBuf);

/// The log's text, which no other writer can change while this lives.
pub(crate) struct Held<'l> {
    pub text: String,
    path: &'l Path,
    _lock: File,
}

#[derive(Default)]
pub(crate) struct Contents<'t> {
    pub entries: Vec<Stored<'t>>,
    /// By the hash of the text that was rated.
    pub outcomes: FxHashMap<Slug, Vec<(Timestamp, Outcome)>>,
    /// The numbers of the lines that are damaged, or of another version.
    pub unread: Vec<usize>,
}

/// An entry if it has a body, and feedback if it has an outcome. An enum would be read through a
/// buffer, which takes twice as long.
#[derive(Serialize, Deserialize)]
struct Record<'t> {
    schema_version: u32,
    id: Slug,
    ts: Timestamp,
    #[serde(skip_serializing_if = "Option::is_none")]
    outcome: Option<Outcome>,
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<Slug>,
    #[serde(skip_serializing_if = "Option::is_none")]
    origin: Option<Origin>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    body: Cow<'t, str>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    about: Cow<'t, str>,
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    task: Cow<'t, str>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    files: Vec<Anchor>,
}

impl Log {
    pub(crate) fn read(&self) -> Result<String, Error> {
        match text_of(&self.0) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(String::new()),
            read => read.map_err(Error::file(&self.0)),
        }
    }

    /// The lock is a file of its own, because to forget replaces the log.
    pub(crate) fn hold(&self, patience: Duration) -> Result<Held<'_>, Error> {
        let (path, start) = (self.0.with_extension("lock"), Instant::now());
        let lock = fs::create_dir_all(path.parent().unwrap_or(&path))
            .and_then(|()| File::create(&path))
            .map_err(Error::file(&path))?;
        // The system has no lock that gives up.
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(Held { text: self.read()?, path: &self.0, _lock: lock }),
                Err(TryLockError::Error(error)) => return Err(Error::file(&path)(error)),
                Err(_) if start.elapsed() >= patience => return Err(Error::Busy),
                Err(_) => std::thread::sleep(Duration::from_millis(2)),
            }
        }
    }
}

fn text_of(path: &Path) -> io::Result<String> {
    match path.metadata()? {
        // To open a pipe would wait for ever.
        found if !found.is_file() => return Err(io::Error::other("it is not a regular file")),
        found => fits(found.len())?,
    }
    let mut bytes = fs::read(path)?;
    match bytes[..] {
        // What is appended is UTF-8, and no reader could take the mixture.
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => {
            return Err(io::Error::new(io::ErrorKind::InvalidData, "it is UTF-16, and not UTF-8"));
        }
        [0xef, 0xbb, 0xbf, ..] => drop(bytes.drain(..3)),
        _ => {}
    }
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|bad| String::from_utf8_lossy(bad.as_bytes()).into_owned()))
}

fn fits(length: u64) -> io::Result<()> {
    if length > MOST_BYTES {
        let why = format!("it may not be over {} MiB", MOST_BYTES >> 20);
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    Ok(())
}

impl Held<'_> {
    pub(crate) fn add(&self, entry: &Stored) -> Result<(), Error> {
        self.append(&Record {
            kind: Some(entry.kind.clone()),
            origin: Some(entry.origin),
            body: entry.body.clone(),
            about: entry.about.clone(),
            task: entry.task.clone().unwrap_or_default(),
            files: entry.anchors.clone(),
            ..Record::new(&entry.id, entry.created.unwrap_or_default())
        })
    }

    pub(crate) fn rate(&self, id: &Slug, outcome: Outcome, when: Timestamp) -> Result<(), Error> {
        self.append(&Record { outcome: Some(outcome), ..Record::new(id, when) })
    }

    /// Leaves no trace of an entry's text. Lines that cannot be read are kept.
    pub(crate) fn erase(&self, id: &Slug, keeps_feedback: bool) -> Result<(), Error> {
        let is_other = |it: Record| it.id != *id || keeps_feedback && it.outcome.is_some();
        let is_kept = |line: &&str| Record::parse(line).is_none_or(is_other);
        let kept: String = self.text.split_inclusive('\n').filter(is_kept).collect();
        let draft = self.path.with_extension("new");
        let replace = || {
            let mut file = File::create(&draft)?;
            file.write_all(kept.as_bytes()).and_then(|()| file.sync_data())?;
            fs::rename(&draft, self.path)
        };
        replace().map_err(Error::file(self.path))
    }

    fn append(&self, record: &Record) -> Result<(), Error> {
        // A writer that was killed may have left half a line.
        let gap = if self.text.is_empty() || self.text.ends_with('\n') { "" } else { "\n" };
        let write = || {
            let line = format!("{gap}{}\n", serde_json::to_string(record)?);
            let mut file = File::options().append(true).create(true).open(self.path)?;
            let length = file.metadata()?.len();
            fits(length + line.len() as u64)?;
            let written = file.write_all(line.as_bytes()).and_then(|()| file.sync_data());
            written.inspect_err(|_| drop(file.set_len(length)))
        };
        write().map_err(Error::file(self.path))
    }
}

impl<'t> Contents<'t> {
    /// Its entries come after `earlier`.
    pub(crate) fn of(text: &'t str, earlier: Vec<Stored<'t>>) -> Self {
        let mut contents = Self { entries: earlier, ..Self::default() };
        let lines: Vec<_> =
            (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty()).collect();
        contents.entries.reserve_exact(lines.len());
        let parse = |batch: &[(usize, &'t str)]| -> Vec<_> {
            batch
                .par_iter()
                .with_min_len(BATCH / 16)
                .map(|(number, line)| (*number, Record::parse(line)))
                .collect()
        };
        for (number, record) in lines.chunks(BATCH).flat_map(parse) {
            match record {
                Some(Record { id, ts, outcome: Some(outcome), .. }) => {
                    contents.outcomes.entry(id).or_default().push((ts, outcome));
                }
                Some(record) if !record.body.is_empty() => contents.entries.push(Stored {
                    text_id: record.id.clone(),
                    id: record.id,
                    kind: record.kind.unwrap_or(Slug::LEARNING),
                    source: Source::Operational,
                    origin: record.origin.unwrap_or(Origin::Person),
                    created: Some(record.ts),
                    body: record.body,
                    about: record.about,
                    task: Some(record.task).filter(|task| !task.is_empty()),
                    anchors: record.files,
                }),
                _ => contents.unread.push(number),
            }
        }
        contents
    }
}

impl<'t> Record<'t> {
    fn new(id: &Slug, ts: Timestamp) -> Self {
        let (body, about, task) = Default::default();
        Self {
            schema_version: VERSION,
            id: id.clone(),
            ts,
            outcome: None,
            kind: None,
            origin: None,
            body,
            about,
            task,
            files: Vec::new(),
        }
    }

    fn parse(line: &'t str) -> Option<Self> {
        serde_json::from_str::<Self>(line).ok().filter(|record| record.schema_version == VERSION)
    }
}
