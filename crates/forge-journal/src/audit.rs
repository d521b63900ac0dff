//! Checks the journal's chain, and `AUDIT.jsonl` against it.
//!
//! The chain shows accidents and casual edits. It holds no secret, so whoever can write both files
//! can make a new one that passes.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use forge_core::text::count;
use forge_core::{Diagnostic, PLANNING_DIR};
use serde::{Deserialize, Serialize};

use crate::views::{AUDIT_FILE, Rebuilt, files};
use crate::{Error, Ledger, PhaseState, Record, RunLock, Store};

const OPENING: &str = r#"{"schema_version":1,"seq":"#;
const REBUILD: &str = "`forge audit rebuild` restores it from the journal";

/// What [`verify`] found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether nothing is wrong.
    pub ok: bool,
    /// How many records the journal has.
    pub records: u64,
    /// The hash of the last. Kept elsewhere, it vouches for all before it.
    pub hash: String,
    /// The length of a last record that was only partly written, which the next run drops.
    pub torn_bytes: u64,
    /// The lines of `AUDIT.jsonl` that other tools or other journals wrote, which are not checked.
    pub other_lines: usize,
    /// What is wrong.
    pub errors: Vec<Diagnostic>,
}

/// What a line of `AUDIT.jsonl` is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Line {
    /// The journal's record with this index.
    Ours(usize),
    Damaged,
    /// A whole record that belongs in this journal, and is not there.
    Orphan,
    OtherJournals,
    OtherTools,
}

/// The journal, arranged for looking up lines.
#[derive(Default)]
struct Index {
    lines: Vec<String>,
    by_hash: HashMap<String, usize>,
    ids: HashSet<String>,
    sessions: HashSet<String>,
}

/// The keys by which a line passes for one of Forge's.
#[derive(Deserialize)]
struct Claim {
    session_id: String,
    #[serde(rename = "previousHash")]
    _previous_hash: String,
}

/// Adds a line to the audit log of the checkout at `root`, for what is decided outside any run. It is
/// no part of the chain.
#[doc(hidden)]
pub fn append(root: &Path, entry: &impl Serialize) -> Result<(), Error> {
    let path = root.join(name());
    let append = || {
        let (line, file) = (serde_json::to_string(entry)? + "\n", files::lock(&path)?);
        files::append_lines(&file, &line).and_then(|()| file.sync_data())
    };
    append().map_err(Error::file(&path))
}

/// Checks the journal of `store`, and the audit log of the checkout at `root`. Nothing is written.
pub fn verify(root: &Path, store: &Store) -> Result<Verdict, Error> {
    // The journal is written first and read last, so a live run can only leave the log behind it.
    let was_live = RunLock::holder(store).is_some();
    let (name, bytes) = (name(), files::read(&root.join(name()))?);
    let (index, ledger) = Index::read(store, |_, _| ())?;
    let is_live = was_live || RunLock::holder(store).is_some();
    let whole = bytes
        .split_inclusive(|&byte| byte == b'\n')
        .filter(|line| !is_live || line.ends_with(b"\n"));
    let lines: Vec<Line> = whole.map(|line| index.classify(line)).collect();

    let (mut errors, mut next) = (Vec::new(), 0);
    let missing = |from: usize, to: usize| {
        let message = match to - from {
            1 => format!("record {to} of the journal is missing"),
            _ => format!("records {} to {to} of the journal are missing", from + 1),
        };
        Diagnostic::error(message).hint(REBUILD)
    };
    for (at, line) in lines.iter().enumerate() {
        let before = at.checked_sub(1).map(|at| lines[at]);
        let fault = match *line {
            Line::Ours(found) if found < next => {
                Some(Diagnostic::error(format!("record {} is repeated or out of order", found + 1)).hint(REBUILD))
            }
            Line::Ours(found) => {
                let expected = std::mem::replace(&mut next, found + 1);
                (found > expected).then(|| missing(expected, found))
            }
            Line::Damaged => Some(Diagnostic::error("a record is not as the journal has it").hint(REBUILD)),
            Line::Orphan if before != Some(Line::Orphan) => Some(
                Diagnostic::error("the journal lacks the records from here on: it was cut short, or they are not Forge's")
                    .hint("restore the journal from a copy, or else remove these lines"),
            ),
            _ => None,
        };
        // A damaged record stands in the place of one that would otherwise be called missing.
        next += usize::from(*line == Line::Damaged && !lines.contains(&Line::Ours(next)));
        errors.extend(fault.map(|fault| fault.at(&name, at + 1)));
    }
    if next < index.lines.len() && !is_live {
        errors.push(missing(next, index.lines.len()).at(&name, lines.len() + 1));
    }
    let foreign = lines.iter().filter(|line| **line == Line::OtherJournals).count();
    if index.lines.is_empty() && foreign > 0 {
        let fault = format!("there is no journal to check {} against", count(foreign, "record"));
        errors.push(
            Diagnostic::error(fault).at(&name, 1).hint("verify in the clone that wrote them"),
        );
    }
    let length = store.journal().metadata().map_or(0, |journal| journal.len());
    Ok(Verdict {
        ok: errors.is_empty(),
        records: ledger.chain.records,
        hash: ledger.chain.hash,
        torn_bytes: if is_live { 0 } else { length.saturating_sub(ledger.bytes) },
        other_lines: foreign + lines.iter().filter(|line| **line == Line::OtherTools).count(),
        errors,
    })
}

/// Gives the audit log each record of the journal once and in order, among whatever else it holds.
/// `each` sees the journal as it is read.
pub(crate) fn mend(
    root: &Path,
    store: &Store,
    each: impl FnMut(&Record, &PhaseState),
) -> Result<Rebuilt, Error> {
    let (index, _) = Index::read(store, each)?;
    let mut rebuilt = Rebuilt::default();
    if index.lines.is_empty() {
        return Ok(rebuilt);
    }
    let path = root.join(name());
    let file = files::lock(&path).map_err(Error::file(&path))?;
    let old = files::read(&path)?;
    let joined = |lines: &[String]| lines.iter().flat_map(|line| [line, "\n"]).collect::<String>();
    let (mut new, mut next, mut is_sound) = (Vec::new(), 0, true);
    for line in old.split_inclusive(|&byte| byte == b'\n') {
        match index.classify(line) {
            Line::Ours(found) if found >= next => {
                is_sound &= found == next;
                new.extend(joined(&index.lines[next..=found]).bytes());
                next = found + 1;
            }
            Line::Ours(_) | Line::Damaged => is_sound = false,
            other => {
                rebuilt.lost_records += usize::from(other == Line::Orphan);
                new.extend(line.strip_suffix(b"\n").unwrap_or(line).iter().chain(b"\n"));
            }
        }
    }
    let rest = joined(&index.lines[next..]);
    if !is_sound {
        files::set_aside(store, &path, &old)?;
        files::write_unsynced(&path, &[&new, rest.as_bytes()].concat())?;
    } else if !rest.is_empty() {
        files::append_lines(&file, &rest).map_err(Error::file(&path))?;
    }
    rebuilt.files.extend((!is_sound || !rest.is_empty()).then(name));
    Ok(rebuilt)
}

fn name() -> PathBuf {
    Path::new(PLANNING_DIR).join(AUDIT_FILE)
}

impl Index {
    fn read(
        store: &Store,
        mut each: impl FnMut(&Record, &PhaseState),
    ) -> Result<(Self, Ledger), Error> {
        let mut index = Self::default();
        let ledger = Ledger::replay(store, |record, state| {
            index.by_hash.insert(record.hash.clone(), index.lines.len());
            index.lines.push(record.line.clone());
            index.ids.insert(record.id.clone());
            index.sessions.insert(record.session_id.clone());
            each(record, state);
        })?;
        Ok((index, ledger))
    }

    fn classify(&self, line: &[u8]) -> Line {
        // Git and editors may have changed the line ends, or added a byte order mark.
        let line = String::from_utf8_lossy(line);
        let line = line.trim_start_matches('\u{feff}').trim();
        let hash = line.strip_suffix("\"}").and_then(|rest| rest.rsplit('"').next());
        if let Some(&at) = hash.and_then(|hash| self.by_hash.get(hash)) {
            return if self.lines[at] == line { Line::Ours(at) } else { Line::Damaged };
        }
        if let Ok(record) = Record::decode(line) {
            let belongs = self.sessions.contains(&record.session_id)
                || self.by_hash.contains_key(&record.previous_hash);
            return if belongs && !self.ids.contains(&record.id) {
                Line::Orphan
            } else {
                Line::OtherJournals
            };
        }
        let is_damaged = match serde_json::from_str::<Claim>(line) {
            Ok(claim) => self.sessions.contains(&claim.session_id),
            Err(error) if error.is_data() => false,
            Err(_) => line.starts_with(OPENING) || line.len() > 1 && OPENING.starts_with(line),
        };
        if is_damaged { Line::Damaged } else { Line::OtherTools }
    }
}
