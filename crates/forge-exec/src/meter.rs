//! Telemetry in a run. A thread of its own does the writing, so that no task waits for the log.
//!
//! None of it goes into the journal, which may be pushed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use forge_core::{Diagnostic, Plan, TaskId};
use forge_redact::Redactor;
use forge_telemetry::{Artefact, Boundary, Event, Log};

use crate::inventory::Inventory;
use crate::prompt::{Library, Part};
use crate::{Granularity, Home, TelemetryOptions};

/// How long the end of a run waits for the last events.
const GRACE: Duration = Duration::from_secs(1);

pub(crate) struct Meter {
    boundary: Boundary,
    /// An agent may name others than it was given, but none that does not exist.
    existing: BTreeSet<Artefact>,
    /// What the attempts of each task that has not ended add up to.
    open: Mutex<BTreeMap<TaskId, Event>>,
    writer: Sender<Option<Event>>,
    /// The writer's first trouble, once it has ended.
    ending: Mutex<Receiver<Option<String>>>,
}

impl Meter {
    pub(crate) fn start(
        home: &Home,
        options: &TelemetryOptions,
        redactor: &Redactor,
        library: &Library,
    ) -> Option<Self> {
        if !options.enabled {
            return None;
        }
        let existing = Inventory::of(home.root(), library).artefacts;
        let (home, log) = (home.clone(), home.telemetry(options, redactor.clone()));
        let ((writer, events), (ended, ending)) = (mpsc::channel(), mpsc::channel());
        // If it does not start, `finish` hears nothing and says so.
        let _ = std::thread::Builder::new().spawn(move || ended.send(write(&home, &log, &events)));
        Some(Self {
            boundary: match options.granularity {
                Granularity::Task => Boundary::Task,
                Granularity::PhaseStep => Boundary::PhaseStep,
            },
            existing,
            open: Mutex::default(),
            writer,
            ending: Mutex::new(ending),
        })
    }

    /// Notes what an attempt's prompt held, and what its agent says that it applied.
    pub(crate) fn attempt_ended(&self, plan: &Plan, library: &Library, applied: &[Artefact]) {
        let Ok(id) = plan.id.to_string().parse() else { return };
        let mut event = Event::new(id, self.boundary);
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(earlier) = open.remove(&plan.id) {
            event.engagement = earlier.engagement;
        }
        let parts = library.guidance(plan);
        event.tokens_estimate = Some(parts.iter().map(Part::tokens).sum());
        let given: Vec<Artefact> = parts.into_iter().filter_map(|part| part.artefact).collect();
        for artefact in applied.iter().filter(|it| given.contains(it) || self.existing.contains(it))
        {
            event.engagement.apply(artefact.clone());
        }
        given.into_iter().for_each(|artefact| event.engagement.consult(artefact));
        open.insert(plan.id.clone(), event);
        drop(open);
        if self.boundary == Boundary::PhaseStep {
            self.task_ended(&plan.id);
        }
    }

    pub(crate) fn task_ended(&self, id: &TaskId) {
        if let Some(event) = self.open.lock().unwrap_or_else(PoisonError::into_inner).remove(id) {
            let _ = self.writer.send(Some(event));
        }
    }

    /// Writes what is left, and warns of whatever was not recorded.
    pub(crate) fn finish(&self) -> Option<Diagnostic> {
        let open = std::mem::take(&mut *self.open.lock().unwrap_or_else(PoisonError::into_inner));
        open.into_values().map(Some).chain([None]).for_each(|event| drop(self.writer.send(event)));
        let ending = self.ending.lock().unwrap_or_else(PoisonError::into_inner).recv_timeout(GRACE);
        let trouble =
            ending.unwrap_or_else(|_| Some("the log is locked, or does not answer".to_owned()))?;
        let warning = Diagnostic::warning(format!("some telemetry was not recorded: {trouble}"));
        Some(warning.hint("no task was affected; `forge telemetry status` shows the log"))
    }
}

fn write(home: &Home, log: &Log, events: &Receiver<Option<Event>>) -> Option<String> {
    let mut trouble = home.ignore(log.path()).err().map(|error| error.to_string());
    for event in events.iter().map_while(|event| event) {
        let written = log.append(&event);
        trouble = trouble.or(written.err().map(|error| error.to_string()));
    }
    trouble
}
