//! One line for each event of a run that a person would want to see.

use std::time::Instant;

use forge_exec::Update;
use forge_journal::{Caption, Event, PhaseState, Record, Tone};

use super::Reporter;
use crate::console::{BOLD, Console, DIM, GREEN, RED, YELLOW, paint};

pub(super) struct Lines {
    console: Console,
    started: Instant,
}

impl Lines {
    pub(super) fn new(console: Console) -> Self {
        Self { console, started: Instant::now() }
    }

    /// The columns that open the line, and its text.
    pub(super) fn line(&self, record: &Record, state: &PhaseState) -> Option<(String, String)> {
        let Caption { tone, word, text, .. } = Caption::of(&record.event, state)?;
        let subject = match &record.event {
            Event::Run(_) => String::new(),
            Event::Task(id, _) => id.to_string(),
        };
        let style = match tone {
            Tone::Good => GREEN,
            Tone::Notable => YELLOW,
            Tone::Bad => RED,
            _ => DIM,
        };
        let seconds = self.started.elapsed().as_secs();
        let clock = paint(DIM, format!("{:>3}:{:02}", seconds / 60, seconds % 60));
        let width = state.id.to_string().len() + 4;
        let (subject, word) =
            (paint(BOLD, format!("{subject:width$}")), paint(style, format!("{word:9}")));
        Some((format!("{clock}  {subject}  {word}  "), text))
    }
}

impl Reporter for Lines {
    fn show(&mut self, update: Update, state: &PhaseState) {
        if let Update::Record(record) = update
            && let Some((columns, text)) = self.line(record, state)
        {
            self.console.note(columns + &text);
        }
    }
}
