//! Writes events to the journal, then to its views.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use forge_core::PhaseId;
use forge_journal::views::{Rebuilt, Views};
use forge_journal::{Event, Journal, PhaseState, Record, RunEvent};
use forge_redact::Redactor;

use crate::Result;

/// The state files take as long to write as the phase has tasks. So in a phase of more tasks than
/// this, a change of one task may take `LAG` to show.
const FEW_TASKS: usize = 50;
const LAG: Duration = Duration::from_secs(1);

pub(crate) struct Recorder {
    pub journal: Journal,
    views: Views,
    redactor: Redactor,
    /// The escalations and reports written so far.
    pub written: Vec<PathBuf>,
    /// How many processes of a killed run had to be stopped.
    pub survivors: usize,
    /// Since when the state files have been behind the journal.
    behind: Option<Instant>,
}

impl Recorder {
    pub(crate) fn new(
        journal: Journal,
        views: Views,
        redactor: Redactor,
        survivors: usize,
    ) -> Self {
        Self { journal, views, redactor, written: Vec::new(), survivors, behind: None }
    }

    /// The events reach the disk together, so a kill does not part them.
    pub(crate) fn record(
        &mut self,
        phase: &PhaseId,
        events: impl IntoIterator<Item = Event>,
        mut observe: impl FnMut(&Record, &PhaseState),
    ) -> Result<()> {
        let (mut shown, mut may_lag) = (Vec::new(), true);
        let events = events.into_iter().map(|event| event.redacted(&self.redactor));
        self.journal.append(phase, events, |record, state| {
            shown.push(self.views.show(record, state));
            may_lag &= state.tasks.len() > FEW_TASKS
                && state.started
                && state.outcome.is_none()
                && matches!(
                    record.event,
                    Event::Task(..) | Event::Run(RunEvent::WaveGatesPassed { .. })
                );
            observe(record, state);
        })?;
        if shown.is_empty() {
            return Ok(());
        }
        for file in shown {
            self.written.extend(file?);
        }
        self.behind.get_or_insert_with(Instant::now);
        if may_lag { Ok(()) } else { self.show_state(phase) }
    }

    /// How soon the state files must be written, if they are behind.
    pub(crate) fn due_in(&self) -> Option<Duration> {
        self.behind.map(|since| LAG.saturating_sub(since.elapsed()))
    }

    pub(crate) fn is_overdue(&self) -> bool {
        self.due_in().is_some_and(|left| left.is_zero())
    }

    pub(crate) fn show_state(&mut self, phase: &PhaseId) -> Result<()> {
        self.behind = None;
        let Some(state) = self.state(phase) else { return Ok(()) };
        let is_ours = state.timeline.session_id == self.journal.session_id();
        Ok(self.views.show_state(state, is_ours)?)
    }

    pub(crate) fn state(&self, phase: &PhaseId) -> Option<&PhaseState> {
        self.journal.ledger().phase(phase)
    }

    pub(crate) fn rebuild(&self) -> Result<Rebuilt> {
        Ok(self.views.rebuild(self.journal.ledger())?)
    }
}
