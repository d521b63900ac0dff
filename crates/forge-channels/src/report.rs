//! What is published of a phase, as text that is in no service's markup yet.

mod adf;
mod content;
mod markdown;

use forge_core::{Diagnostic, PhaseId};
use forge_journal::{PhaseState, Status};
use forge_redact::Redactor;

use crate::Result;

/// What changed in a phase, on what evidence, and what was assumed, deferred or cut short.
#[derive(Clone, Debug)]
pub struct Report {
    pub(crate) phase: PhaseId,
    /// The title of a new pull request.
    pub(crate) title: String,
    pub(crate) redactor: Redactor,
    heading: String,
    /// The lines of the message, in paragraphs.
    message: Vec<Vec<String>>,
    lead: String,
    sections: Vec<Section>,
}

#[derive(Clone, Debug)]
struct Section {
    title: &'static str,
    items: Vec<Vec<Span>>,
    /// How many more there was no room for.
    left_out: usize,
}

#[derive(Clone, Debug)]
enum Span {
    Text(String),
    Code(String),
    Strong(String),
}

impl Report {
    /// The report on `state`, led by a person's `message`. It is refused if it holds a secret.
    /// `live` says that a process is running the phase now.
    pub fn of(state: &PhaseState, live: bool, message: &str, redactor: &Redactor) -> Result<Self> {
        let status = Status::of(state, live);
        let lines = Vec::from_iter(message.lines().map(|line| line.trim().to_owned()));
        let report = Self {
            phase: state.id.clone(),
            title: content::title(state),
            redactor: redactor.clone(),
            heading: format!("Forge: phase {}, {}", state.id, status.status),
            message: lines
                .split(String::is_empty)
                .filter(|it| !it.is_empty())
                .map(<[_]>::to_vec)
                .collect(),
            lead: content::lead(state, &status),
            sections: content::sections(state, &status),
        };
        report.scan("the message", message)?;
        // Markup would hide a secret from the scan.
        let spans = report.sections.iter().flat_map(|it| it.items.iter().flatten());
        let texts = spans.map(|(Span::Text(it) | Span::Code(it) | Span::Strong(it))| it.as_str());
        report.scan(
            "the report",
            &Vec::from_iter(texts.chain([&*report.title, &*report.lead])).join("\n"),
        )?;
        Ok(report)
    }

    /// The whole report in GitHub's Markdown.
    pub fn markdown(&self) -> String {
        markdown::render(self)
    }

    pub(crate) fn adf(&self, signature: &str) -> serde_json::Value {
        adf::render(self, signature)
    }

    pub(crate) fn scan(&self, what: &str, text: &str) -> Result<()> {
        let masked = self.redactor.redact(text);
        let Some(line) = text.lines().zip(masked.lines()).position(|(a, b)| a != b) else {
            return Ok(());
        };
        let near = forge_core::text::headline(masked.lines().nth(line).unwrap_or_default(), 120);
        Err(Diagnostic::error(format!("{what} holds a secret, so nothing was sent: {near}"))
            .hint("take it out, and revoke it if it is real; or commit an allowlist for it in .gitleaks.toml"))
    }

    /// The fullest rendering that `fits`. The longest lists give way first, and say so.
    pub(crate) fn fitted<T>(
        &self,
        render: impl Fn(&Self) -> T,
        fits: impl Fn(&T) -> bool,
    ) -> Option<T> {
        let mut report = self.clone();
        loop {
            let rendered = render(&report);
            if fits(&rendered) {
                return Some(rendered);
            }
            let longest = report
                .sections
                .iter_mut()
                .filter(|it| !it.items.is_empty())
                .max_by_key(|it| it.items.len())?;
            let dropped = longest.items.len().div_ceil(10);
            longest.items.truncate(longest.items.len() - dropped);
            longest.left_out += dropped;
        }
    }
}

impl Section {
    fn rows(&self) -> impl Iterator<Item = Vec<Span>> {
        let more = format!("and {} more, for which there is no room here", self.left_out);
        self.items.iter().cloned().chain((self.left_out > 0).then(|| vec![Span::Text(more)]))
    }
}
