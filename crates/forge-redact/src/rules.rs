//! The rules in force, and the scan of one file.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::config::{self, ConfigError};
use crate::custom::Config;
use crate::hit::{Hit, around};
use crate::known::{self, Known};
use crate::view::View;
use crate::{builtin, looks, private_key};

/// What counts as a secret.
#[derive(Clone)]
pub struct Rules {
    config: Arc<Config>,
    inline_allows: bool,
    pub(crate) known: Arc<Known>,
}

/// Where scanned content is from, for the rules and allowlists that ask.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub struct Origin<'a> {
    /// The file, from the repository's root.
    pub path: &'a Path,
    /// The full id of the commit.
    pub commit: Option<&'a str>,
}

/// A secret that was found. It does not hold the value.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Secret {
    /// The rule's id, such as `github-pat`.
    pub rule: String,
    /// What the rule finds, in words.
    pub description: String,
    /// The line that it starts on, from 1.
    pub line: usize,
    /// The SHA-256 of the value, for comparing. A weak password can be guessed from it, so do not show it.
    pub digest: String,
}

impl Rules {
    /// The size past which a `.gitleaks.toml` is refused, so that a caller need not read further.
    pub const MOST_CONFIG_BYTES: usize = 1 << 20;

    /// The built-in rules. Nothing is compiled until a text needs it.
    pub fn builtin() -> Self {
        Self { config: Arc::default(), inline_allows: false, known: Arc::default() }
    }

    /// The built-in rules, and the rules and allowlists of a `.gitleaks.toml`.
    pub fn with_gitleaks(toml: &str) -> Result<Self, ConfigError> {
        Ok(Self { config: Arc::new(config::parse(toml)?), ..Self::builtin() })
    }

    /// Lets `gitleaks:allow` on a line excuse it from a scan. Whoever writes the line can then pass a secret.
    #[must_use]
    pub fn honouring_inline_allows(self) -> Self {
        Self { inline_allows: true, ..self }
    }

    /// The secrets in a UTF-8, UTF-16 or binary file, by line.
    pub fn scan(&self, origin: Origin, content: &[u8]) -> Vec<Secret> {
        let mut secrets = self.scan_text(origin, content);
        if let Some((view, _)) = View::narrowed(content) {
            secrets.extend(self.scan_text(origin, &view.text));
        }
        for rule in self
            .config
            .rules
            .iter()
            .filter(|rule| rule.regex.is_none() && rule.covers(Some(origin)))
        {
            let hit = Hit::new(&rule.id, &rule.description, 0..0);
            if !self.allows(&hit, &[], Some(origin)) {
                secrets.push(Secret::new(&hit, 1, digest(content)));
            }
        }
        secrets.sort_by_key(|secret| secret.line);
        secrets
    }

    fn scan_text(&self, origin: Origin, text: &[u8]) -> Vec<Secret> {
        let (mut line, mut counted) = (1, 0);
        let found = self.find(text, Some(origin)).into_iter().filter(|(hit, _)| {
            !(self.inline_allows && looks::contains(around(text, &hit.whole), "gitleaks:allow"))
        });
        let secret = |(hit, value): (Hit, Vec<u8>)| {
            let is_key = hit.rule == private_key::ID && self.keeps(private_key::ID);
            let start = counted.max(if is_key { hit.whole.start } else { hit.secret.start });
            line += memchr::memchr_iter(b'\n', &text[counted..start]).count();
            counted = start;
            Secret::new(
                &hit,
                line,
                digest(&if is_key { private_key::material(&value) } else { value }),
            )
        };
        found.map(secret).collect()
    }

    /// Each secret that is not allowed, with its value, in order and under the rule that knows it best.
    pub(crate) fn find(&self, text: &[u8], origin: Option<Origin>) -> Vec<(Hit<'_>, Vec<u8>)> {
        let mut found = self.candidates(text, origin);
        if let Some(view) = View::unescaped(text) {
            found.extend(self.candidates(&view.text, origin).into_iter().filter_map(|mut it| {
                // A key's reader knows escapes itself, and here would see only some of its lines.
                let is_key = it.hit.rule == private_key::ID && self.keeps(private_key::ID);
                (it.hit.secret, it.hit.whole) =
                    (view.source(&it.hit.secret), view.source(&it.hit.whole));
                it.allowed |= self.allows(&it.hit, text, origin);
                (!is_key).then_some(it)
            }));
        }
        let named: HashSet<_> = found
            .iter()
            .filter(|it| !builtin::is_guess(it.hit.rule))
            .map(|it| it.hit.whole.clone())
            .collect();
        found.retain(|it| !(builtin::is_guess(it.hit.rule) && named.contains(&it.hit.secret)));
        found.sort_by_key(|it| {
            (it.hit.secret.start, builtin::is_guess(it.hit.rule), usize::MAX - it.hit.secret.end)
        });

        let mut kept = Vec::new();
        let (mut known_to, mut reported_to) = (0, 0);
        for Candidate { hit, value, allowed } in found {
            // A guess does not bring back what was allowed under its proper name.
            let is_repeat = hit.secret.end <= reported_to
                || builtin::is_guess(hit.rule) && hit.secret.end <= known_to;
            known_to = known_to.max(hit.secret.end);
            if !allowed && !is_repeat {
                reported_to = hit.secret.end;
                kept.push((hit, value));
            }
        }
        self.add_known(text, origin, &mut kept);
        kept
    }

    /// Adds the known values that no finding touches. Allowing another rule does not allow them.
    fn add_known(&self, text: &[u8], origin: Option<Origin>, kept: &mut Vec<(Hit, Vec<u8>)>) {
        if self.known.is_empty() || !self.keeps(known::ID) {
            return;
        }
        let mut found = Vec::new();
        let view = View::unescaped(text);
        for view in std::iter::once(None).chain(view.as_ref().map(Some)) {
            let read = view.map_or(text, |view| &view.text[..]);
            for mut hit in self.known.find(read) {
                let value = read[hit.secret.clone()].to_vec();
                let mut allowed = false;
                if let Some(view) = view {
                    allowed = self.allows(&hit, read, origin);
                    hit = Hit::new(hit.rule, hit.description, view.source(&hit.secret));
                }
                allowed |= self.allows(&hit, text, origin);
                found.push(Candidate { hit, value, allowed });
            }
        }
        found.sort_by_key(|it| (it.hit.secret.start, usize::MAX - it.hit.secret.end, !it.allowed));
        let (others, mut seen_to) = (kept.len(), 0);
        for Candidate { hit, value, allowed } in found {
            let next = kept[..others].partition_point(|it| it.0.secret.end <= hit.secret.start);
            let is_repeat = hit.secret.end <= seen_to
                || next < others && kept[next].0.secret.start < hit.secret.end;
            seen_to = seen_to.max(hit.secret.end);
            if !allowed && !is_repeat {
                kept.push((hit, value));
            }
        }
        kept.sort_by_key(|(hit, _)| hit.secret.start);
    }

    fn candidates(&self, text: &[u8], origin: Option<Origin>) -> Vec<Candidate<'_>> {
        let mut hits = Vec::new();
        for rule in self.config.rules.iter().filter(|rule| rule.covers(origin)) {
            rule.find(text, &mut hits);
        }
        let custom = hits.len();
        builtin::find(text, &mut hits);
        let judged = hits.into_iter().enumerate().map(|(index, hit)| Candidate {
            allowed: index >= custom && !self.keeps(hit.rule) || self.allows(&hit, text, origin),
            value: text[hit.secret.clone()].to_vec(),
            hit,
        });
        judged.collect()
    }

    fn allows(&self, hit: &Hit, text: &[u8], origin: Option<Origin>) -> bool {
        self.config.allowlists.iter().any(|list| list.allows(hit, text, origin))
    }

    pub(crate) fn keeps(&self, builtin: &str) -> bool {
        self.config.keeps(builtin)
    }
}

struct Candidate<'r> {
    hit: Hit<'r>,
    value: Vec<u8>,
    allowed: bool,
}

/// Shows no pattern, since an allowlist may spell out a secret.
impl fmt::Debug for Rules {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let custom: Vec<_> = self.config.rules.iter().map(|rule| &rule.id).collect();
        f.debug_struct("Rules")
            .field("custom", &custom)
            .field("inline_allows", &self.inline_allows)
            .finish_non_exhaustive()
    }
}

impl<'a> Origin<'a> {
    /// A file, as a commit has it or as it is on disk.
    pub fn new(path: &'a Path, commit: Option<&'a str>) -> Self {
        Self { path, commit }
    }

    pub(crate) fn path_bytes(self) -> &'a [u8] {
        self.path.strip_prefix(".").unwrap_or(self.path).as_os_str().as_encoded_bytes()
    }
}

impl Secret {
    fn new(hit: &Hit, line: usize, digest: String) -> Self {
        Self { rule: hit.rule.to_owned(), description: hit.description.to_owned(), line, digest }
    }
}

fn digest(value: &[u8]) -> String {
    Sha256::digest(value).iter().map(|byte| format!("{byte:02x}")).collect()
}
