//! Replaces secrets with a mask.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;
use std::{fmt, io};

use memchr::memmem::Finder;

use crate::known::Known;
use crate::private_key::{self, Body};
use crate::view::View;
use crate::{MASK, Masking, Rules, spans, variables};

/// Masks what the rules find, and the values of secret variables.
#[derive(Clone)]
pub struct Redactor {
    rules: Rules,
    values: Arc<Vec<Finder<'static>>>,
    known: Arc<Known>,
}

/// A stretch of a text, and what takes its place.
pub(crate) struct Edit {
    pub(crate) range: Range<usize>,
    pub(crate) mask: Cow<'static, [u8]>,
}

/// The private keys that the text so far has begun and not ended, in each encoding.
#[derive(Default, Clone, Copy)]
pub(crate) struct OpenKeys {
    narrow: Option<Body>,
    wide: Option<Body>,
}

impl Redactor {
    /// Masks what `rules` find anywhere. Only an allowlist that names the value keeps it readable.
    pub fn new(rules: &Rules) -> Self {
        Self { rules: rules.clone(), values: Arc::default(), known: Arc::clone(&rules.known) }
    }

    /// Also masks the values of the variables with a secret's name, and the passwords of URLs in any.
    #[must_use]
    pub fn with_variables(mut self, variables: impl IntoIterator<Item = (String, String)>) -> Self {
        let mut spellings = BTreeSet::new();
        for (name, value) in variables {
            for (secret, holds) in variables::secrets(&name, &value) {
                spellings.extend(variables::spellings(secret));
                Arc::make_mut(&mut self.known).add(secret, holds);
            }
        }
        Arc::make_mut(&mut self.values)
            .extend(spellings.iter().map(|value| Finder::new(value).into_owned()));
        self
    }

    /// As [`Self::with_variables`], for the text of a `.env` file.
    #[must_use]
    pub fn with_dotenv(self, text: &str) -> Self {
        self.with_variables(variables::dotenv(text))
    }

    /// Its rules, which also report its variables' values as `known-secret` if they look generated.
    pub fn rules(&self) -> Rules {
        let mut rules = self.rules.clone();
        rules.known = Arc::clone(&self.known);
        rules
    }

    /// The text with `[REDACTED]` for each secret. A line of JSON stays valid.
    pub fn redact<'t>(&self, text: &'t str) -> Cow<'t, str> {
        match self.redact_bytes(text.as_bytes()) {
            Cow::Borrowed(_) => Cow::Borrowed(text),
            Cow::Owned(bytes) => Cow::Owned(String::from_utf8_lossy(&bytes).into_owned()),
        }
    }

    /// Masks every text in a JSON value.
    pub fn redact_json(&self, json: &mut serde_json::Value) {
        use serde_json::Value;
        match json {
            Value::String(text) => *text = self.redact(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| self.redact_json(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.redact_json(field)),
            _ => {}
        }
    }

    /// As [`Self::redact`], for bytes: UTF-8, UTF-16 or binary.
    pub fn redact_bytes<'t>(&self, text: &'t [u8]) -> Cow<'t, [u8]> {
        let edits = self.edits(text, &mut OpenKeys::default());
        if edits.is_empty() {
            return Cow::Borrowed(text);
        }
        Cow::Owned(apply(text, 0..text.len(), &edits))
    }

    /// A writer that masks what passes through it to `inner`.
    pub fn writer<W: io::Write>(&self, inner: W) -> Masking<W> {
        Masking::new(self.clone(), inner)
    }

    /// The edits that mask `text`, in order.
    pub(crate) fn edits(&self, text: &[u8], open: &mut OpenKeys) -> Vec<Edit> {
        let narrow = self.spans(text, &mut open.narrow).into_iter();
        let mut edits: Vec<_> =
            narrow.map(|range| Edit { range, mask: MASK.as_bytes().into() }).collect();
        if let Some((view, order)) = View::narrowed(text) {
            let wide = self.spans(&view.text, &mut open.wide).into_iter();
            edits.extend(
                wide.map(|span| Edit { range: view.source(&span), mask: order.widen(MASK).into() }),
            );
            edits.sort_by_key(|edit| edit.range.start);
        }
        edits
    }

    fn spans(&self, text: &[u8], open: &mut Option<Body>) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        // A stream cannot wait for a key's end, so keys are masked line by line and not as findings.
        let by_line = self.rules.keeps(private_key::ID);
        if by_line {
            private_key::lines(text, open, &mut found);
        }
        let hits = self.rules.find(text, None).into_iter().map(|(hit, _)| hit);
        found.extend(
            hits.filter(|hit| !(by_line && hit.rule == private_key::ID)).map(|hit| hit.secret),
        );
        if !self.values.is_empty() {
            found.extend(self.values_in(text));
            if let Some(view) = View::unescaped(text) {
                found.extend(self.values_in(&view.text).map(|span| view.source(&span)));
            }
        }
        spans::tidy(text, found)
    }

    fn values_in(&self, text: &[u8]) -> impl Iterator<Item = Range<usize>> {
        self.values
            .iter()
            .flat_map(move |value| value.find_iter(text).map(|at| at..at + value.needle().len()))
    }
}

/// The `part` of `text`, masked. An edit that began before the part has had its mask written.
pub(crate) fn apply(text: &[u8], part: Range<usize>, edits: &[Edit]) -> Vec<u8> {
    let mut out = Vec::with_capacity(part.len());
    let mut at = part.start;
    for edit in edits.iter().take_while(|edit| edit.range.start < part.end) {
        if edit.range.start >= at {
            out.extend_from_slice(&text[at..edit.range.start]);
            out.extend_from_slice(&edit.mask);
        }
        at = at.max(edit.range.end);
    }
    out.extend_from_slice(&text[at.min(part.end)..part.end]);
    out
}

impl Default for Redactor {
    fn default() -> Self {
        Self::new(&Rules::builtin())
    }
}

impl fmt::Debug for Redactor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Redactor").field("rules", &self.rules).finish_non_exhaustive()
    }
}
