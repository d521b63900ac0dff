//! A repository's memory, and the changes that can be made to it.

mod holdings;
mod recall;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use forge_redact::Redactor;
use jiff::Timestamp;
use serde::Serialize;

use self::holdings::Holdings;
pub use self::recall::{Happening, Moment, Notes, Query};
use crate::anchor::Anchor;
use crate::backend::Backend;
use crate::entry::{MOST_CHARACTERS, Stored, one_line};
use crate::log::Log;
use crate::repeat::Rarity;
use crate::{Draft, Entry, Error, Origin, Outcome, Presence, Slug, Source, committed};

/// The learnings about one repository.
#[derive(Debug)]
pub struct Memory {
    root: PathBuf,
    log: Log,
    options: Options,
    presence: OnceLock<Presence>,
    /// A backend that has once run out of time is not waited for again.
    has_hung: AtomicBool,
}

/// How a [`Memory`] behaves.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Whether anything may be added, rated or forgotten.
    pub write: bool,
    /// How long a change waits for another writer.
    pub patience: Duration,
    /// The age at which an entry that has not been useful since is stale.
    pub stale_after: Duration,
    /// The external backend's program and first arguments, if there is one. A path is from the root.
    pub backend: Vec<String>,
    /// What masks secrets, in all that comes in or goes out.
    pub redactor: Redactor,
    /// The time to reckon with, in place of the clock's.
    pub now: Option<Timestamp>,
}

/// What came of a [`Draft`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Added {
    /// The id of the new entry, or of the one that it repeats.
    pub id: Slug,
    /// Whether it was added.
    pub added: bool,
    /// The file that was written in the repository.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
}

impl Default for Options {
    fn default() -> Self {
        let (stale_after, redactor) = (Duration::from_hours(90 * 24), Redactor::default());
        Self {
            write: true,
            patience: Duration::from_secs(10),
            stale_after,
            backend: Vec::new(),
            redactor,
            now: None,
        }
    }
}

impl Memory {
    /// The memory of the checkout at `root`, whose own entries are in `.forge/memory/`. The others,
    /// and all feedback, are in the file `log`. Neither need exist.
    pub fn new(root: impl Into<PathBuf>, log: impl Into<PathBuf>, options: Options) -> Self {
        let (presence, has_hung) = Default::default();
        Self { root: root.into(), log: Log(log.into()), options, presence, has_hung }
    }

    /// Adds an operational entry, unless it nearly repeats any entry.
    ///
    /// What was corrected is thereby not learned again. Only a person may add a text that is nearly,
    /// and not quite, that of a dropped entry.
    pub fn add(&self, draft: Draft) -> Result<Added, Error> {
        let (force, entry, held) = (draft.force, self.stored(draft)?, self.hold()?);
        let holdings = Holdings::of(self, Ok(&held.text));
        if let Some(id) = self.repeated(&holdings, &entry, |_| !force) {
            return Ok(Added { id, added: false, file: None });
        }
        if holdings.operational(&entry.id).is_some() {
            held.erase(&entry.id, true)?;
        }
        held.add(&entry).map(|()| Added { id: entry.id, added: true, file: None })
    }

    /// Writes a repository entry, to be committed, unless it nearly repeats another of those.
    pub fn add_to_repository(&self, draft: Draft) -> Result<Added, Error> {
        let (force, entry, held) = (draft.force, self.stored(draft)?, self.hold()?);
        let holdings = Holdings::of(self, Ok(&held.text));
        let counts = |it: &Stored| it.source == Source::Repo && (!force || it.id == entry.id);
        Ok(match self.repeated(&holdings, &entry, counts) {
            Some(id) => Added { id, added: false, file: None },
            None => Added {
                file: Some(committed::write(&self.root, &entry)?),
                id: entry.id,
                added: true,
            },
        })
    }

    /// Rates the entry with this id, or the only one whose id starts so, and gives it as it then is.
    /// The entries that it shadows are rated with it.
    pub fn feedback(&self, id: &str, outcome: Outcome) -> Result<Entry, Error> {
        let held = self.hold()?;
        let holdings = Holdings::of(self, Ok(&held.text));
        let rated = holdings.find(id)?;
        let is_twin = |it: &&Stored| {
            rated.source == Source::Repo
                && it.text_id != rated.text_id
                && holdings.shadow(it).is_some_and(|shadow| shadow.id == rated.id)
        };
        for entry in holdings.entries.iter().filter(is_twin).chain([rated]) {
            held.rate(&entry.text_id, outcome, self.now())?;
        }
        self.show(rated.id.as_str())
    }

    /// Erases an operational entry, and gives it as it was. Its feedback goes too, unless the
    /// repository has the same text.
    pub fn forget(&self, id: &str) -> Result<Entry, Error> {
        let held = self.hold()?;
        let holdings = Holdings::of(self, Ok(&held.text));
        let id = &holdings.find(id)?.id;
        let own = holdings.operational(id).ok_or_else(|| Error::Committed(committed::path(id)))?;
        let is_shared = holdings.committed().iter().any(|it| it.text_id == own.text_id);
        held.erase(id, is_shared).map(|()| holdings.entry(own, &self.root))
    }

    /// The content of one of the checkout's files, for a [`Draft`].
    pub fn file(&self, path: &Path) -> Result<(PathBuf, Vec<u8>), Error> {
        let content = crate::anchor::read(&self.root, path);
        content
            .map(|content| (path.to_owned(), content))
            .ok_or_else(|| Error::NoFile(path.to_owned()))
    }

    /// Whether the backend works, if one is set. It is probed once, for two seconds at most.
    pub fn presence(&self) -> Option<&Presence> {
        let probe = |backend: Backend| match backend.probe() {
            Presence::Misconfigured(why) => Presence::Misconfigured(self.brief(&why)),
            other => other,
        };
        self.backend().map(|backend| self.presence.get_or_init(|| probe(backend)))
    }

    fn backend(&self) -> Option<Backend<'_>> {
        let command = &self.options.backend;
        (!command.is_empty()).then_some(Backend { command, root: &self.root })
    }

    fn hold(&self) -> Result<crate::log::Held<'_>, Error> {
        if self.options.write { self.log.hold(self.options.patience) } else { Err(Error::ReadOnly) }
    }

    fn stored(&self, draft: Draft) -> Result<Stored<'static>, Error> {
        let body = self.clean(&draft.body);
        if !body.contains(char::is_alphanumeric) {
            return Err(Error::Empty);
        }
        if body.chars().count() > MOST_CHARACTERS {
            return Err(Error::TooLong(body.chars().count()));
        }
        let anchor = |(path, content): &(PathBuf, Vec<u8>)| {
            Anchor::new(path, content).ok_or_else(|| Error::NoFile(path.clone()))
        };
        Ok(Stored {
            id: Slug::of_body(&body),
            text_id: Slug::of_body(&body),
            kind: self.slug(&draft.kind).unwrap_or(Slug::LEARNING),
            source: Source::Operational,
            origin: draft.origin,
            created: Some(to_second(draft.created)),
            body: body.into(),
            about: self.brief(&draft.about).into(),
            task: draft.task.map(|task| task.to_string().into()),
            anchors: draft.files.iter().map(anchor).collect::<Result<_, _>>()?,
        })
    }

    fn repeated(
        &self,
        holdings: &Holdings,
        new: &Stored,
        counts: impl Fn(&Stored) -> bool,
    ) -> Option<Slug> {
        let texts = holdings.entries.iter().chain([new]).map(|entry| &*entry.body);
        let rarity = Rarity::among(texts);
        let gist = rarity.gist(&new.body);
        let is_rewording =
            |old: &Stored| new.origin == Origin::Person && holdings.feedback(old).drops();
        let repeats = |old: &&Stored| {
            old.text_id == new.text_id
                || old.id == new.id
                || !is_rewording(old) && rarity.repeats(&old.body, &gist)
        };
        holdings.entries.iter().filter(|old| counts(old)).find(repeats).map(|old| old.id.clone())
    }

    /// Masked twice: a private key is found only while it has its lines, and a token only once the
    /// escape sequences in it are gone. A note has no use for a word that merely looks like one.
    fn clean(&self, text: &str) -> String {
        let redactor = &self.options.redactor;
        let mut text = redactor.redact(&one_line(&redactor.redact(text))).into_owned();
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c));
        let shaped = words.filter(|word| forge_redact::is_secret_shaped(word));
        for word in shaped.map(str::to_owned).collect::<Vec<_>>() {
            text = text.replace(&word, forge_redact::MASK);
        }
        text
    }

    /// Cut only after it is masked, since half a secret is not found.
    fn brief(&self, text: &str) -> String {
        forge_core::text::headline(&self.clean(text), MOST_CHARACTERS / 2)
    }

    fn slug(&self, slug: &Slug) -> Option<Slug> {
        (self.options.redactor.redact(slug.as_str()) == slug.as_str()).then(|| slug.clone())
    }

    fn now(&self) -> Timestamp {
        to_second(self.options.now.unwrap_or_else(Timestamp::now))
    }
}

fn to_second(moment: Timestamp) -> Timestamp {
    Timestamp::from_second(moment.as_second()).unwrap_or(moment)
}
