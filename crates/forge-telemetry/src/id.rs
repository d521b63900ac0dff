//! The one kind of text that telemetry holds.

use std::fmt;
use std::str::FromStr;

use compact_str::CompactString;
use forge_redact::Redactor;
use serde::Serialize;

const MOST_CHARACTERS: usize = 200;
/// From git's shortest usual abbreviation to the whole of a SHA-256.
const HASH_LENGTHS: std::ops::RangeInclusive<usize> = 7..=64;
/// So many hex digits in a row are a hash even inside a word.
const LONG_RUN: usize = 12;
/// Letters that show as nothing.
const FILLERS: [char; 4] = ['\u{115f}', '\u{1160}', '\u{3164}', '\u{ffa0}'];
/// What makes a URL even with no slash after it. Any other word may qualify a name, as in `gsd:plan`.
const SCHEMES: [&str; 16] = [
    "blob",
    "data",
    "file",
    "ftp",
    "http",
    "https",
    "javascript",
    "localhost",
    "magnet",
    "mailto",
    "sftp",
    "ssh",
    "tel",
    "urn",
    "ws",
    "wss",
];

/// A name that says nothing of a repository's content or its people. It is made only by parsing.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Id(CompactString);

/// Why a text is no [`Id`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// It is empty.
    #[error("is empty")]
    Empty,
    /// It is over 200 characters.
    #[error("is over {MOST_CHARACTERS} characters")]
    TooLong,
    /// It holds whitespace or a control character.
    #[error("holds whitespace or a control character")]
    Blank,
    /// It holds a character outside ASCII that is no letter or digit, and could stand in for one
    /// that is refused.
    #[error("holds a sign outside ASCII")]
    Sign,
    /// It is a URL, or holds an IP address.
    #[error("is a URL or an IP address")]
    Url,
    /// It holds `/` or `\`.
    #[error("holds a path separator")]
    Path,
    /// It is an e-mail address.
    #[error("is an e-mail address")]
    Email,
    /// A dot in it comes before something other than a number.
    #[error("has a file extension, or is a host's name")]
    Extension,
    /// It holds `=` or `,`, and so is a setting or a list.
    #[error("holds `=` or `,`")]
    Compound,
    /// It is, or holds, a commit hash.
    #[error("looks like a commit hash")]
    Hash,
    /// It is a secret, or has the shape of one.
    #[error("looks like a secret")]
    Secret,
}

impl Id {
    /// The id of something that a person has named: in lower case, with a dash for each space or
    /// sign, so that `Next.js Rules` is `next-js-rules`. It is not for text of unknown kind, since it
    /// would make an id of a path too.
    pub fn of_name(name: &str) -> Result<Self, Refusal> {
        // Case and signs are part of what marks these.
        match check(name) {
            Err(Refusal::Url) if !name.contains(['/', '.']) => {}
            Err(refusal @ (Refusal::Secret | Refusal::Url | Refusal::Email)) => {
                return Err(refusal);
            }
            _ => {}
        }
        let lower = name.to_lowercase();
        lower.parse().or_else(|_| {
            let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
            words.collect::<Vec<_>>().join("-").parse()
        })
    }

    /// Its text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The rule once more, and then the secrets that only a project or a machine knows.
    pub(crate) fn screen(&self, redactor: &Redactor) -> Result<(), Refusal> {
        check(&self.0)?;
        if redactor.redact(&self.0) == self.0.as_str() { Ok(()) } else { Err(Refusal::Secret) }
    }

    #[cfg(test)]
    pub(crate) fn unchecked(text: &str) -> Self {
        Self(text.into())
    }
}

impl FromStr for Id {
    type Err = Refusal;

    fn from_str(text: &str) -> Result<Self, Refusal> {
        check(text).map(|()| Self(text.into()))
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

fn check(text: &str) -> Result<(), Refusal> {
    if text.is_empty() {
        return Err(Refusal::Empty);
    }
    if text.len() > MOST_CHARACTERS && text.chars().nth(MOST_CHARACTERS).is_some() {
        return Err(Refusal::TooLong);
    }
    if !text.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_')) {
        check_signs(text)?;
    }
    if holds_hash(text) {
        return Err(Refusal::Hash);
    }
    if forge_redact::is_secret_shaped(text) && !is_uuid(text) {
        return Err(Refusal::Secret);
    }
    Ok(())
}

fn check_signs(text: &str) -> Result<(), Refusal> {
    let lower = text.to_ascii_lowercase();
    let has_scheme = lower.split_once(':').is_some_and(|(first, _)| SCHEMES.contains(&first));
    let is_extension = |after_dot: &str| {
        after_dot.trim_start_matches(|c: char| c.is_ascii_digit()).starts_with(char::is_alphabetic)
    };
    let is_version = |after_at: &str| after_at.chars().all(|c| c.is_ascii_digit() || c == '.');
    Err(if text.contains(|c: char| c.is_whitespace() || c.is_control() || FILLERS.contains(&c)) {
        Refusal::Blank
    } else if text.contains(|c: char| !c.is_ascii() && !c.is_alphanumeric() && !is_mark(c)) {
        Refusal::Sign
    } else if has_scheme
        || lower.contains("://")
        || lower.starts_with("www.")
        || holds_address(text)
    {
        Refusal::Url
    } else if ["/", "\\", "%2f", "%5c"].iter().any(|separator| lower.contains(separator)) {
        Refusal::Path
    } else if !text.trim_matches('@').split('@').skip(1).all(is_version) || text.contains("%40") {
        Refusal::Email
    } else if text.split('.').skip(1).any(is_extension) {
        Refusal::Extension
    } else if text.contains(['=', ',']) {
        Refusal::Compound
    } else {
        return Ok(());
    })
}

/// An accent, or a vowel or tone sign of an Indic script or of Thai.
fn is_mark(character: char) -> bool {
    matches!(character, '\u{300}'..='\u{36f}' | '\u{900}'..='\u{eff}')
}

/// Four numbers with dots between them.
fn holds_address(text: &str) -> bool {
    let mut runs = text.split(|c: char| !c.is_ascii_digit() && c != '.');
    runs.any(|run| run.split('.').filter(|part| part.parse::<u8>().is_ok()).count() >= 4)
}

/// Among other words, one of digits alone is taken for a number and one of letters for a word.
fn holds_hash(text: &str) -> bool {
    let is_hex = |word: &str| {
        HASH_LENGTHS.contains(&word.len()) && word.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    let is_hash = |word: &str| {
        // As `git describe` writes one.
        let word = word.strip_prefix('g').unwrap_or(word);
        let digits = || word.bytes().filter(u8::is_ascii_digit).count();
        is_hex(word)
            && !word.eq_ignore_ascii_case("ed25519")
            && (word.len() >= 32 || (1..word.len()).contains(&digits()))
    };
    let mut run = 0;
    let has_run = text.bytes().any(|byte| {
        run = if byte.is_ascii_hexdigit() { run + 1 } else { 0 };
        run == *HASH_LENGTHS.start()
    });
    if !has_run {
        return false;
    }
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let runs = text.split(|c: char| !c.is_ascii_hexdigit()).filter(|run| run.len() >= LONG_RUN);
    let runs = runs.map(|run| &run[..run.len().min(*HASH_LENGTHS.end())]);
    is_hex(text) || words.chain(runs).any(is_hash) && !is_uuid(text)
}

/// Agent CLIs name their sessions so.
fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
