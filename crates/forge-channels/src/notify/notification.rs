//! Which records a team is told of, and in what words.

use forge_core::text::{headline, one_line, printable};
use forge_core::{Diagnostic, Failure, FailureKind, PhaseId, TaskId};
use forge_journal::{Event, Outcome, PhaseState, Record, RunEvent, Stage, Status, TaskEvent};
use forge_redact::Redactor;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Service;

/// Slack takes 3,000 characters in a section, and an escape makes five of one.
const LONGEST: usize = 590;
const MOST_STEPS: usize = 5;

/// What a notification is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Occasion {
    /// A task or the run needs a person.
    Escalation,
    /// A task waits for an approval or an answer.
    Waiting,
    /// A task was deferred, along with those that depend on it.
    Prune,
    /// A gate refused a task's change, or the wave gates failed.
    GateFailure,
    /// The run ended with the phase complete.
    Completion,
    /// The run ended in any other way, or could not start.
    Stop,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Notification {
    schema_version: u32,
    /// That of the record, if there is one.
    id: String,
    pub event: Occasion,
    timestamp: Timestamp,
    repository: String,
    phase: Option<PhaseId>,
    task: Option<TaskId>,
    title: String,
    detail: String,
    next_steps: Vec<String>,
}

type Words = (Occasion, String, String, Vec<String>);

impl Notification {
    pub(super) fn of(
        record: &Record,
        state: &PhaseState,
        repository: &str,
        redactor: &Redactor,
    ) -> Option<Self> {
        let (task, words) = match &record.event {
            Event::Run(event) => (None, of_run(event, state)?),
            Event::Task(id, event) => (Some(id.clone()), of_task(id, event, state)?),
        };
        let (id, phase) = (record.id.clone(), Some(record.phase.clone()));
        Some(Self {
            id,
            timestamp: record.timestamp,
            phase,
            task,
            ..Self::new(words, repository, redactor)
        })
    }

    pub(super) fn of_refusal(error: &Diagnostic, repository: &str, redactor: &Redactor) -> Self {
        let (title, steps) =
            ("a run could not start".to_owned(), Vec::from_iter(error.hint.clone()));
        Self::new((Occasion::Stop, title, error.message.clone(), steps), repository, redactor)
    }

    fn new(
        (event, title, detail, next_steps): Words,
        repository: &str,
        redactor: &Redactor,
    ) -> Self {
        let clean = |text: &str| {
            headline(&one_line(&redactor.redact(&printable(&redactor.redact(text)))), LONGEST)
        };
        let timestamp = Timestamp::now();
        Self {
            schema_version: 1,
            id: format!("{}-{}", timestamp.as_nanosecond(), std::process::id()),
            event,
            timestamp,
            repository: clean(repository),
            phase: None,
            task: None,
            title: clean(&title),
            detail: clean(&detail),
            next_steps: next_steps.iter().take(MOST_STEPS).map(|it| clean(it)).collect(),
        }
    }

    pub(super) fn payload(&self, service: Service) -> Value {
        if service == Service::Webhook {
            return json!(self);
        }
        // Only between `<` and `>` does Slack see a mention or a link in text that is not `mrkdwn`.
        let escaped = |text: &str| {
            headline(text, LONGEST).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
        };
        let title = escaped(&format!("{}: {}", self.repository, self.title));
        let rest = [&self.detail].into_iter().chain(&self.next_steps).filter(|it| !it.is_empty());
        let section = |text: String| json!({"type": "section", "text": {"type": "plain_text", "text": text, "emoji": false}});
        let blocks = Vec::from_iter(
            [title.clone()].into_iter().chain(rest.map(|it| escaped(it))).map(section),
        );
        json!({"text": title, "blocks": blocks, "mrkdwn": false, "parse": "none", "unfurl_links": false, "unfurl_media": false})
    }
}

fn of_run(event: &RunEvent, state: &PhaseState) -> Option<Words> {
    let phase = &state.id;
    let ending = |occasion, how: &str, why: Option<&String>| {
        let status = Status::of(state, false);
        let why = why.map(|why| format!(" Stopped: {why}.")).unwrap_or_default();
        (
            occasion,
            format!("phase {phase} {how}"),
            format!("{}.{why} Spend: {}.", status.tally(), status.spend),
            status.next_steps,
        )
    };
    Some(match event {
        RunEvent::Escalated(it) => (
            Occasion::Escalation,
            format!("phase {phase} needs a person"),
            it.trigger.clone(),
            it.action_needed.clone(),
        ),
        RunEvent::WaveGatesFailed { culprit, failure, .. } => {
            let cause = culprit.as_ref().map(|id| format!(", through {id}")).unwrap_or_default();
            (
                Occasion::GateFailure,
                format!("the wave gates of phase {phase} failed{cause}"),
                failure.to_string(),
                Vec::new(),
            )
        }
        RunEvent::Completed { .. } => ending(Occasion::Completion, "is complete", None),
        RunEvent::Stopped { outcome, reason, errors } => {
            let how = match outcome {
                Outcome::Paused => "is paused",
                Outcome::Timeout => "is out of time",
                Outcome::OverBudget => "has spent its budget",
                Outcome::GateFailed => "was stopped by a gate",
                Outcome::Undelivered => "could not be delivered",
                Outcome::Escalated => "has stopped for a person",
                _ => "has stopped on an error",
            };
            ending(Occasion::Stop, how, errors.first().map(|it| &it.message).or(reason.as_ref()))
        }
        _ => return None,
    })
}

fn of_task(id: &TaskId, event: &TaskEvent, state: &PhaseState) -> Option<Words> {
    let task = state.tasks.get(id)?;
    let title = |what: &str| format!("{id} ({}) {what}", headline(&task.info.name, 100));
    let failure = task.failure.as_ref().map(Failure::to_string).unwrap_or_default();
    Some(match event {
        TaskEvent::Escalated(it) => (
            Occasion::Escalation,
            title("needs a person"),
            format!("{}. {failure}", it.trigger.trim_end_matches('.')),
            it.action_needed.clone(),
        ),
        TaskEvent::Pruned(it) if it.blocked_by.is_none() => (
            Occasion::Prune,
            title("is deferred"),
            format!("{}. {failure}", it.reason),
            vec![format!("`forge run --redo {id}` tries it again")],
        ),
        TaskEvent::ApprovalRequested(hold) => (
            Occasion::Waiting,
            title("waits for approval"),
            forge_core::text::list(&hold.reasons),
            vec![forge_journal::Hold::advice(id)],
        ),
        TaskEvent::AttemptFinished { decisions, .. } if task.stage == Stage::Asking => {
            let asked = decisions.iter().filter(|it| it.waits());
            (
                Occasion::Waiting,
                title("waits for an answer"),
                String::new(),
                asked.map(|it| it.advice()).collect(),
            )
        }
        TaskEvent::Failed { failure, .. }
        | TaskEvent::AttemptFinished { failure: Some(failure), .. }
            if is_of_a_gate(failure.kind) =>
        {
            (
                Occasion::GateFailure,
                title("was refused by a gate"),
                failure.to_string(),
                vec![format!("`forge log {id}` shows the attempt")],
            )
        }
        _ => return None,
    })
}

fn is_of_a_gate(kind: FailureKind) -> bool {
    kind.stops_the_run()
        || matches!(kind, FailureKind::Tampering | FailureKind::Scope | FailureKind::Unstable)
}
