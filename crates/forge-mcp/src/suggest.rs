//! Matches a request to workflows. It never starts one.

use std::collections::HashSet;
use std::fmt;

use forge_core::text::one_line;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::workflow::Workflow;
use crate::{Result, Workplace};

const OPENING: &str = "<forge-suggestion>";
const CLOSING: &str = "</forge-suggestion>";
const COOLDOWN: SignedDuration = SignedDuration::from_mins(10);
/// With "as is", that makes four options.
const MOST_MATCHES: usize = 3;
const SHORT_PROMPT: usize = 6;
const ASSENT: &[&str] = &["ok", "okay", "k", "yes", "y", "sure", "thanks", "go ahead"];

// Scores are in thousandths, so that sums are exact.
const TRIGGER: u32 = 600;
const CONTEXT: u32 = 100;
const OVERLAP: u32 = 50;
const ANCHOR: u32 = 50;
const MARGIN: u32 = 100;

/// The settings under `[suggest]`.
#[derive(Clone, Debug, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct SuggestOptions {
    /// The lowest score that is suggested.
    pub floor: f64,
    /// The workflows that never are.
    pub blocklist: Vec<String>,
}

/// What to offer. As text, it is a block that a later request is stripped of.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// The best first. Going on with the request as it is comes after them.
    pub matches: Vec<Match>,
    /// Why there is none.
    pub silent: Option<Silence>,
}

/// A workflow that fits a request.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// Its id.
    pub workflow: String,
    /// Its name.
    pub name: String,
    /// From 0.6 to 0.8.
    pub score: f64,
}

/// Why nothing is suggested.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Silence {
    /// No workflow that may be suggested reaches the floor.
    NoMatch,
    /// A workflow is under way.
    WorkflowActive,
    /// The same was suggested in the last ten minutes.
    Recent,
    /// The only match is within 0.1 of the floor.
    WeakMatch,
    /// The request is too short to tell its matches apart.
    Ambiguous,
    /// The request only agrees to something.
    Assent,
}

impl Default for SuggestOptions {
    fn default() -> Self {
        Self { floor: 0.6, blocklist: Vec::new() }
    }
}

impl Workplace {
    /// What to offer for a request. It is remembered, so as not to be offered again at once.
    pub fn suggest(&self, request: &str, options: &SuggestOptions) -> Result<Suggestion> {
        let silent = |why| Suggestion { matches: Vec::new(), silent: Some(why) };
        if self.state()?.active.is_some() {
            return Ok(silent(Silence::WorkflowActive));
        }
        let catalog = self.catalog();
        let allowed = catalog.all().filter(|(id, _)| options.blocklist.iter().all(|it| it != id));
        let matches = match choose(request, allowed, (options.floor * 1000.0).round() as u32) {
            Ok(matches) => matches,
            Err(why) => return Ok(silent(why)),
        };
        let mut ids: Vec<String> = matches.iter().map(|it| it.workflow.clone()).collect();
        ids.sort();
        self.update(|state, _| {
            let now = Timestamp::now();
            state.suggested.retain(|(_, then)| now.duration_since(*then).abs() < COOLDOWN);
            if state.suggested.iter().any(|(earlier, _)| *earlier == ids) {
                return Ok(silent(Silence::Recent));
            }
            state.suggested.push((ids, now));
            Ok(Suggestion { matches, silent: None })
        })
    }
}

fn choose<'a>(
    request: &str,
    workflows: impl Iterator<Item = (&'a str, &'a Workflow)>,
    floor: u32,
) -> Result<Vec<Match>, Silence> {
    let request = stripped(request);
    let (words, is_anchored) = (words(&request), request.split_whitespace().any(is_anchor));
    let scored = workflows.filter_map(|(id, it)| {
        Some((score(&words, it)? + u32::from(is_anchored) * ANCHOR, id, it))
    });
    let mut found: Vec<_> = scored.filter(|(score, ..)| *score >= floor).collect();
    found.sort_by_key(|(score, id, _)| (std::cmp::Reverse(*score), *id));
    match found[..] {
        _ if !is_anchored && ASSENT.contains(&&*words.join(" ")) => return Err(Silence::Assent),
        [] => return Err(Silence::NoMatch),
        _ if is_anchored => {}
        [(only, ..)] if only < floor.saturating_add(MARGIN) => return Err(Silence::WeakMatch),
        [_, _, _, ..] if words.len() < SHORT_PROMPT => return Err(Silence::Ambiguous),
        _ => {}
    }
    let found = found.into_iter().take(MOST_MATCHES).map(|(score, id, workflow)| Match {
        workflow: id.to_owned(),
        name: one_line(&workflow.name),
        score: f64::from(score) / 1000.0,
    });
    Ok(found.collect())
}

/// The overlap is the share of the request's longer words that the name or the description has.
fn score(request: &[String], workflow: &Workflow) -> Option<u32> {
    let has = |phrases: &[String]| {
        let mut phrases = phrases.iter().map(|it| words(it)).filter(|it| !it.is_empty());
        phrases.any(|phrase| request.windows(phrase.len()).any(|part| part == phrase))
    };
    has(&workflow.triggers).then(|| {
        let own = words(&format!("{} {}", workflow.name, workflow.description));
        let telling: HashSet<_> = request.iter().filter(|it| it.chars().count() > 3).collect();
        let shared = telling.iter().filter(|word| own.contains(word)).count();
        let overlap = (OVERLAP as usize * shared).checked_div(telling.len()).unwrap_or(0) as u32;
        TRIGGER + u32::from(has(&workflow.context)) * CONTEXT + overlap
    })
}

fn words(text: &str) -> Vec<String> {
    let words = text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty());
    words.map(str::to_lowercase).collect()
}

/// A ticket's key, as in `API-12` or `#12`, or a path.
fn is_anchor(word: &str) -> bool {
    let word = word.trim_matches(|c: char| "()[]<>\"',;:!?".contains(c)).trim_end_matches('.');
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|it| it.is_ascii_digit());
    let is_key = word.split_once('-').is_some_and(|(project, number)| {
        let is_project = project.len() > 1 && project.starts_with(|c: char| c.is_ascii_uppercase());
        let is_standard = ["UTF", "SHA", "ISO", "RFC", "AES"].contains(&project);
        is_project && !is_standard && !project.contains(char::is_lowercase) && is_number(number)
    });
    let file = word.split(':').next().unwrap_or_default();
    let has_extension = file.rsplit_once('.').is_some_and(|(stem, extension)| {
        stem.len() > 1
            && (1..=5).contains(&extension.len())
            && extension.bytes().all(|it| it.is_ascii_lowercase())
    });
    // Not `and/or`.
    let has_folders = word.matches('/').count() > 1
        || word.len() > 1
            && (word.starts_with(['/', '.']) || word.ends_with('/'))
            && word.contains('/');
    is_key || word.strip_prefix('#').is_some_and(is_number) || has_extension || has_folders
}

/// Without earlier suggestions and code, either of which may quote a trigger.
fn stripped(request: &str) -> String {
    let mut parts = request.split(OPENING);
    let first = parts.next().into_iter();
    let text = first
        .chain(parts.map(|it| it.split_once(CLOSING).map_or("", |(_, rest)| rest)))
        .collect::<Vec<_>>()
        .join(" ");
    let is_fence = |text: &str| text.starts_with('`') || text.starts_with("~~~");
    let (mut kept, mut rest) = (String::new(), text.as_str());
    while let Some(start) =
        rest.match_indices(['`', '~']).map(|(at, _)| at).find(|at| is_fence(&rest[*at..]))
    {
        let mark = if rest[start..].starts_with('`') { '`' } else { '~' };
        let after = rest[start..].trim_start_matches(mark);
        let fence = &rest[start..rest.len() - after.len()];
        kept.extend([&rest[..start], " "]);
        // A block that is left open runs to the end, and a lone backtick opens nothing.
        rest = after
            .split_once(fence)
            .map_or(if fence.len() < 3 { after } else { "" }, |(_, rest)| rest);
    }
    kept + rest
}

impl fmt::Display for Suggestion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.matches.is_empty() {
            return Ok(());
        }
        writeln!(f, "{OPENING}\nA Forge workflow may fit this request:")?;
        for (number, Match { workflow, name, .. }) in (1..).zip(&self.matches) {
            writeln!(f, "{number}. {} ({workflow})", name.replace('<', "‹"))?;
        }
        write!(f, "{}. Go on as is\n{CLOSING}", self.matches.len() + 1)
    }
}
