//! All entries as they are at one moment.

use std::cell::OnceCell;
use std::path::Path;

use forge_core::text::{count, list};
use jiff::Timestamp;
use rustc_hash::FxHashMap;

use crate::entry::Stored;
use crate::log::Contents;
use crate::repeat::{Gist, Rarity};
use crate::{Entry, Error, Fault, Feedback, Memory, Outcome, Slug, Source, Stale, committed};

const MOST_NAMED: usize = 5;

pub(super) struct Holdings<'t> {
    memory: &'t Memory,
    /// The repository's come first.
    pub entries: Vec<Stored<'t>>,
    pub outcomes: FxHashMap<Slug, Vec<(Timestamp, Outcome)>>,
    pub faults: Vec<Fault>,
    now: Timestamp,
    /// Of the repository's entries.
    gists: OnceCell<(Rarity, Vec<Gist>)>,
}

impl<'t> Holdings<'t> {
    pub(super) fn of(memory: &'t Memory, log: Result<&'t String, &Error>) -> Self {
        let (mut committed, mut faults) = committed::read(&memory.root);
        // Anyone may have named the files.
        for entry in &mut committed {
            entry.id = memory.slug(&entry.id).unwrap_or_else(|| entry.text_id.clone());
        }
        faults.iter_mut().for_each(|fault| fault.message = memory.clean(&fault.message));
        faults.extend(log.err().map(|error| Fault::new(Source::Operational, error.to_string())));
        let Contents { entries, outcomes, unread } =
            Contents::of(log.map_or("", String::as_str), committed);
        if !unread.is_empty() {
            let (lines, path) = (count(unread.len(), "line"), memory.log.0.display());
            let first = list(unread.iter().take(MOST_NAMED));
            let message =
                format!("{lines} of {path} left out, as damaged or of a newer format: {first}");
            faults.push(Fault::new(Source::Operational, message));
        }
        Self { memory, entries, outcomes, faults, now: memory.now(), gists: OnceCell::new() }
    }

    /// By its id or the start of it. Of two with one id, the repository's.
    pub(super) fn find(&self, id: &str) -> Result<&Stored<'t>, Error> {
        let mut found: Vec<_> =
            self.entries.iter().filter(|it| it.id.as_str().starts_with(id)).collect();
        found.sort_by_key(|entry| &entry.id);
        found.dedup_by_key(|entry| &entry.id);
        match found[..] {
            [only] if !id.is_empty() => Ok(only),
            [first, ..] if first.id.as_str() == id => Ok(first),
            [_, _, ..] => Err(Error::Ambiguous(
                found.iter().take(MOST_NAMED).map(|it| it.id.clone()).collect(),
            )),
            _ => Err(Error::Unknown),
        }
    }

    pub(super) fn committed(&self) -> &[Stored<'t>] {
        &self.entries[..self.entries.partition_point(|it| it.source == Source::Repo)]
    }

    pub(super) fn operational(&self, id: &Slug) -> Option<&Stored<'t>> {
        self.entries[self.committed().len()..].iter().find(|it| it.id == *id)
    }

    /// Takes out of a backend's entries those that nearly repeat a dropped one.
    pub(super) fn bar(&self, offered: &mut Vec<(Stored, f64)>) {
        let dropped = || self.entries.iter().filter(|it| self.feedback(it).drops());
        let rarity = Rarity::among(dropped().map(|it| &*it.body));
        offered.retain(|(entry, _)| {
            let gist = rarity.gist(&entry.body);
            !dropped().any(|it| rarity.repeats(&it.body, &gist))
        });
    }

    pub(super) fn feedback(&self, entry: &Stored) -> Feedback {
        Feedback::of(self.outcomes_of(entry), self.now)
    }

    /// Without a look at its files, which is too slow to do for all.
    pub(super) fn confidence(&self, entry: &Stored) -> f64 {
        self.feedback(entry).confidence(entry.source, entry.origin, self.is_old(entry))
    }

    /// The repository entry with an operational one's id, or nearly its text.
    pub(super) fn shadow(&self, entry: &Stored) -> Option<&Stored<'t>> {
        let committed = self.committed();
        if entry.source == Source::Repo || committed.is_empty() {
            return None;
        }
        let (rarity, gists) = self.gists.get_or_init(|| {
            let rarity = Rarity::among(committed.iter().map(|it| &*it.body));
            let gists = committed.iter().map(|it| rarity.gist(&it.body)).collect();
            (rarity, gists)
        });
        let own = rarity.gist(&entry.body);
        let mut shadows = committed
            .iter()
            .zip(gists)
            .filter(|(it, gist)| it.id == entry.id || gist.repeats(&own));
        // One that is itself dropped must not hide its correction.
        shadows.find(|(it, _)| !self.feedback(it).drops()).map(|(it, _)| it)
    }

    /// `checkout` has the files that it may be about.
    pub(super) fn entry(&self, stored: &Stored, checkout: &Path) -> Entry {
        let of_files = stored.anchors.iter().find_map(|anchor| anchor.staleness(checkout));
        let (stale, feedback) =
            (of_files.or(self.is_old(stored).then_some(Stale::Old)), self.feedback(stored));
        let redactor = &self.memory.options.redactor;
        Entry {
            id: self.memory.slug(&stored.id).unwrap_or_else(|| stored.text_id.clone()),
            kind: self.memory.slug(&stored.kind).unwrap_or(Slug::LEARNING),
            source: stored.source,
            confidence: feedback.confidence(stored.source, stored.origin, stale.is_some()),
            body: self.memory.clean(&stored.body),
            shadowed_by: self.shadow(stored).map(|shadow| shadow.id.clone()),
            stale,
            dropped: feedback.drops(),
            origin: stored.origin,
            created: stored.created,
            task: stored.task.as_deref().map(|task| self.memory.clean(task)),
            files: stored
                .anchors
                .iter()
                .map(|anchor| redactor.redact(&anchor.path.to_string_lossy()).into_owned().into())
                .collect(),
            feedback,
        }
    }

    fn outcomes_of(&self, entry: &Stored) -> &[(Timestamp, Outcome)] {
        self.outcomes.get(&entry.text_id).map_or(&[], Vec::as_slice)
    }

    fn is_old(&self, entry: &Stored) -> bool {
        let useful =
            self.outcomes_of(entry).iter().filter(|(_, outcome)| *outcome == Outcome::Useful);
        let last =
            entry.created.map(|created| useful.map(|(when, _)| *when).fold(created, Ord::max));
        let age = last.and_then(|last| u64::try_from(self.now.as_second() - last.as_second()).ok());
        age.is_some_and(|age| age > self.memory.options.stale_after.as_secs())
    }
}
