//! The file of events.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use forge_redact::Redactor;
use jiff::Timestamp;
use serde::Serialize;

use crate::line::MOST_BYTES;
use crate::{Error, Event, Flaw};

/// The usual name of the log, at the top of a repository.
pub const DEFAULT_FILE: &str = ".agent-engagement.jsonl";

const MOST_NAMED: usize = 100;

/// A file with one event on each line. Any number of processes may write and read it at once.
#[derive(Clone, Debug)]
pub struct Log {
    path: PathBuf,
    redactor: Redactor,
}

/// What a log holds, and what is wrong with it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Audit {
    /// Its size.
    pub bytes: u64,
    /// How many lines are valid.
    pub events: u64,
    /// The time of the earliest of those.
    pub first: Option<Timestamp>,
    /// The time of the latest.
    pub last: Option<Timestamp>,
    /// How many lines are not valid.
    pub bad_lines: u64,
    /// The first hundred of those.
    pub flaws: Vec<BadLine>,
}

/// A line that is no event.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct BadLine {
    /// Its number, from 1.
    pub line: u64,
    /// Why.
    pub flaw: Flaw,
}

impl Log {
    /// The log at `path`, which need not exist. No id that `redactor` would mask is written to it.
    pub fn new(path: impl Into<PathBuf>, redactor: Redactor) -> Self {
        Self { path: path.into(), redactor }
    }

    /// Its file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Adds an event as one whole line, or adds nothing. It waits for other writers, and not for
    /// the disk.
    pub fn append(&self, event: &Event) -> Result<(), Error> {
        let line = event.screen(&self.redactor).and_then(|()| event.encode());
        self.append_line(line.map_err(Error::Event)?).map_err(|source| self.failed(source))
    }

    /// Hands each line to `visit`, with its number, and holds only one at a time. Blank lines are
    /// passed over, and a log that does not exist has none.
    pub fn read(&self, visit: impl FnMut(u64, Result<Event, Flaw>)) -> Result<(), Error> {
        self.read_part(0..self.length()?, visit)
    }

    /// How many of its bytes are whole lines: writers hold the lock until theirs is.
    pub(crate) fn length(&self) -> Result<u64, Error> {
        let measure = |file: File| {
            // Where files cannot be locked, nothing can have been appended either.
            let _ = file.lock_shared();
            file.metadata()
        };
        match self.regular_file().and_then(|()| File::open(&self.path)).and_then(measure) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(0),
            found => found.map(|it| it.len()).map_err(|error| self.failed(error)),
        }
    }

    /// Reads the lines that start in a range of bytes, and numbers them from there.
    pub(crate) fn read_part(
        &self,
        part: Range<u64>,
        visit: impl FnMut(u64, Result<Event, Flaw>),
    ) -> Result<(), Error> {
        if part.is_empty() {
            return Ok(());
        }
        File::open(&self.path)
            .and_then(|file| read_lines(file, part, visit))
            .map_err(|error| self.failed(error))
    }

    /// Checks every line against the rule for ids, and against the redactor.
    pub fn audit(&self) -> Result<Audit, Error> {
        let bytes = self.path.metadata().map_or(0, |found| found.len());
        let mut audit = Audit { bytes, ..Audit::default() };
        self.read(|line, event| {
            match event.and_then(|it| it.screen(&self.redactor).map(|()| it)) {
                Ok(Event { ts, .. }) => {
                    audit.events += 1;
                    audit.first = Some(audit.first.map_or(ts, |first| first.min(ts)));
                    audit.last = audit.last.max(Some(ts));
                }
                Err(flaw) => {
                    audit.bad_lines += 1;
                    audit
                        .flaws
                        .extend((audit.flaws.len() < MOST_NAMED).then_some(BadLine { line, flaw }));
                }
            }
        })?;
        Ok(audit)
    }

    fn append_line(&self, mut line: String) -> io::Result<()> {
        self.regular_file()?;
        // A repository could commit one that leads anywhere.
        if self.path.is_symlink() {
            return Err(io::Error::other("it is a symbolic link"));
        }
        fs::create_dir_all(self.path.parent().unwrap_or(Path::new("")))?;
        let mut file = File::options().read(true).append(true).create(true).open(&self.path)?;
        file.lock()?;
        // A writer that was killed may have left half a line, which must not spoil this one.
        let (length, mut last) = (file.metadata()?.len(), [b'\n']);
        if length > 0 {
            file.read_exact_at(&mut last, length - 1)?;
        }
        if last != [b'\n'] {
            line.insert(0, '\n');
        }
        file.write_all(line.as_bytes()).inspect_err(|_| drop(file.set_len(length)))
    }

    /// To open a pipe would wait for ever.
    fn regular_file(&self) -> io::Result<()> {
        match self.path.metadata() {
            Ok(found) if !found.is_file() => Err(io::Error::other("it is not a regular file")),
            _ => Ok(()),
        }
    }

    fn failed(&self, source: io::Error) -> Error {
        Error::File { path: self.path.clone(), source }
    }
}

fn read_lines(
    mut file: File,
    part: Range<u64>,
    mut visit: impl FnMut(u64, Result<Event, Flaw>),
) -> io::Result<()> {
    let mut at = file.seek(SeekFrom::Start(part.start.saturating_sub(1)))?;
    let (mut reader, mut line) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    if part.start > 0 {
        at += reader.skip_until(b'\n')? as u64;
    }
    for number in 1.. {
        line.clear();
        if at >= part.end
            || (&mut reader).take(MOST_BYTES as u64 + 1).read_until(b'\n', &mut line)? == 0
        {
            break;
        }
        at += line.len() as u64;
        if line.len() > MOST_BYTES {
            if !line.ends_with(b"\n") {
                at += reader.skip_until(b'\n')? as u64;
            }
            visit(number, Err(Flaw::TooLong));
            continue;
        }
        let text = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
        if !text.is_empty() {
            visit(number, Event::decode(text));
        }
    }
    Ok(())
}
