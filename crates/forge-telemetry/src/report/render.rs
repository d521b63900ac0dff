//! A report as text, which is the last place at which a bad id can be stopped.

use forge_core::markdown::code;
use forge_core::text::count;
use forge_redact::Redactor;
use jiff::Timestamp;
use serde::Serialize;

use super::{Bucket, Idle, Report, Row};
use crate::event::screen;
use crate::{Artefact, Error, Flaw};

/// How to write a [`Report`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A table for each bucket.
    Markdown,
    /// The report's fields, with a `schema_version`.
    Json,
}

#[derive(Serialize)]
struct Shape<'r> {
    schema_version: u32,
    since: Option<Timestamp>,
    events: u64,
    skipped: u64,
    artefacts: usize,
    ranked: &'r [Row],
    idle: &'r [Idle],
    never_consulted: &'r [Artefact],
}

impl Report {
    /// Gives no text at all if any id in it breaks the rule, or if `redactor` would mask any of it.
    pub fn render(&self, format: Format, redactor: &Redactor) -> Result<String, Error> {
        let Self { since, events, skipped, artefacts, ref ranked, ref idle, ref never_consulted } =
            *self;
        let used = ranked.iter().map(|it| &it.artefact).chain(idle.iter().map(|it| &it.artefact));
        used.chain(never_consulted)
            .try_for_each(|it| screen(it, redactor))
            .map_err(Error::Report)?;
        let text = match format {
            Format::Markdown => self.markdown(),
            Format::Json => {
                let shape = Shape {
                    schema_version: 1,
                    since,
                    events,
                    skipped,
                    artefacts,
                    ranked,
                    idle,
                    never_consulted,
                };
                serde_json::to_string_pretty(&shape).map_err(|_| Error::Report(Flaw::Shape))?
            }
        };
        // Harmless ids may still make a secret together, or with the words around them.
        if redactor.redact(&text) == text { Ok(text) } else { Err(Error::Secret) }
    }

    fn markdown(&self) -> String {
        let period = self.since.map_or_else(String::new, |since| format!(" since {}", day(since)));
        let mut text = format!(
            "# What agents use\n\n{}{period}, naming {}.",
            count(self.events as usize, "event"),
            count(self.artefacts, "artefact")
        );
        if self.ranked.len() < self.artefacts {
            text += &format!(" {} of those are listed.", self.ranked.len());
        }
        if self.skipped > 0 {
            text += &format!(" Skipped: {}.", count(self.skipped as usize, "invalid line"));
        }
        text += "\n";
        for rows in self.ranked.chunk_by(|a, b| a.bucket == b.bucket) {
            let title = match rows[0].bucket {
                Bucket::Essential => "Essential",
                Bucket::Useful => "Useful",
                Bucket::RetirementCandidate => "Retirement candidates",
            };
            text += &format!("\n## {title}\n\n");
            text +=
                "| Artefact | Consulted | Applied | Ratio | Last seen |\n|---|--:|--:|--:|---|\n";
            for Row { artefact, consulted, applied, ratio, last_seen, tied, .. } in rows {
                let (name, seen) = (name(artefact).replace('|', "\\|"), day(*last_seen));
                let mark = if *tied { " (tied)" } else { "" };
                text +=
                    &format!("| {name}{mark} | {consulted} | {applied} | {ratio:.2} | {seen} |\n");
            }
        }
        if self.ranked.iter().any(|row| row.tied) {
            text += "\nA tied row has the same figures as one in another bucket: only its name placed it.\n";
        }
        let idle = |it: &Idle| format!("{}, last seen {}", name(&it.artefact), day(it.last_seen));
        text += &list("Not consulted in this period", self.idle.iter().map(idle));
        text + &list("Never consulted", self.never_consulted.iter().map(name))
    }
}

fn list(title: &str, items: impl Iterator<Item = String>) -> String {
    let items: String = items.map(|item| format!("- {item}\n")).collect();
    if items.is_empty() { items } else { format!("\n## {title}\n\n{items}") }
}

fn name(artefact: &Artefact) -> String {
    code(&artefact.to_string())
}

fn day(moment: Timestamp) -> String {
    moment.strftime("%F").to_string()
}
