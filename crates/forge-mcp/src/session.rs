//! A workflow under way, and each way in which it can move.

use forge_core::Diagnostic;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::workflow::{FINISH, Question, STOP, Step, Workflow};

pub(crate) const VERSION: u32 = 1;
/// A workflow that goes round and round keeps so many of its steps for the recap.
const MOST_REPORTS: usize = 40;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct State {
    schema_version: u32,
    /// The workflow that waits to be confirmed, with its admission token.
    pub proposal: Option<Session>,
    pub active: Option<Session>,
    pub ended: Option<Recap>,
    /// What was suggested lately.
    pub suggested: Vec<(Vec<String>, Timestamp)>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Session {
    pub id: String,
    pub workflow: String,
    /// As it was proposed, so that no edit of a file changes what was agreed to.
    pub definition: Workflow,
    pub request: String,
    pub proposed_at: Timestamp,
    pub token: String,
    at: usize,
    pub asking: Option<Asking>,
    /// Whether a stop has been told of this step.
    pub is_reminded: bool,
    pub reports: Vec<Report>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Asking {
    pub question: Question,
    /// What was done, if the question is the step's own and so ends it.
    report: Option<Report>,
}

/// What came of one step.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Report {
    pub step: String,
    pub summary: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub review: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub check: Option<Checked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Checked {
    Passed(String),
    NotRun(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Recap {
    pub status: Ending,
    pub workflow: String,
    pub reason: Option<String>,
    pub done: Vec<Report>,
    pub not_done: Vec<String>,
    pub follow_up: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Ending {
    Completed,
    Stopped,
    Abandoned,
}

/// A line of the audit log.
#[derive(Serialize)]
pub(crate) struct Entry {
    id: String,
    timestamp: Timestamp,
    session_id: String,
    phase: (),
    plan: (),
    workflow: String,
    #[serde(flatten)]
    event: Event,
}

#[derive(Serialize)]
#[serde(tag = "event")]
pub(crate) enum Event {
    #[serde(rename = "workflow_proposed")]
    Proposed { request: String },
    #[serde(rename = "workflow_step_started")]
    StepStarted { step: String },
    #[serde(rename = "workflow_check_failed")]
    CheckFailed { step: String, why: String },
    #[serde(rename = "workflow_question_asked")]
    Asked { step: String, question: String },
    #[serde(rename = "workflow_question_answered")]
    Answered { step: String, answer: String },
    #[serde(rename = "workflow_step_done")]
    StepDone(Report),
    #[serde(rename = "workflow_write_denied")]
    WriteDenied { step: String, tool: String },
    #[serde(rename = "workflow_ended")]
    Ended { status: Ending, reason: Option<String> },
}

impl Default for State {
    fn default() -> Self {
        let (proposal, active, ended) = (None, None, None);
        Self { schema_version: VERSION, proposal, active, ended, suggested: Vec::new() }
    }
}

impl State {
    /// The workflow under way, if `token` is that of its step.
    pub(crate) fn holder(&mut self, token: &str) -> Result<&mut Session> {
        let fault = match &mut self.active {
            Some(session) if session.token == token.trim() => return Ok(session),
            Some(_) => "this step token is stale, so nothing was changed",
            None => "no workflow is under way",
        };
        Err(Diagnostic::error(fault).hint("`get_workflow_state` says where things stand"))
    }

    pub(crate) fn admit(&mut self, proposal: Session, log: &mut Vec<Entry>) -> Result<()> {
        self.ended = None;
        self.active.insert(proposal).enter(0, log)
    }

    /// Ends the step whose work is done, or puts its question.
    pub(crate) fn finish_step(
        &mut self,
        token: &str,
        report: Report,
        log: &mut Vec<Entry>,
    ) -> Result<()> {
        let session = self.holder(token)?;
        match session.step().question.clone() {
            Some(question) => session.ask(question, Some(report), log),
            None => session.require_no_question().and_then(|()| self.advance(report, None, log)),
        }
    }

    /// Returns the option that was chosen.
    pub(crate) fn answer(
        &mut self,
        token: &str,
        answer: &str,
        log: &mut Vec<Entry>,
    ) -> Result<String> {
        let session = self.holder(token)?;
        let Asking { question, report } = session.asking.take().ok_or_else(|| {
            Diagnostic::error("no question has been asked")
                .hint("do the step, and call `update_state` with a `summary`")
        })?;
        let choice = question.choice(answer).ok_or_else(|| {
            Diagnostic::error(format!(
                "that is none of the options, so the question is still open:\n{question}"
            ))
            .hint("ask the user, and give the number or the whole label of their choice")
        })?;
        let (step, answer) = (session.step().id.clone(), choice.label.clone());
        log.push(session.entry(Event::Answered { step, answer: answer.clone() }));
        if let Some(report) = report {
            self.advance(
                Report { answer: Some(answer.clone()), ..report },
                choice.next.as_deref(),
                log,
            )?;
        }
        Ok(answer)
    }

    /// Says whether there was a workflow to end.
    pub(crate) fn end(
        &mut self,
        status: Ending,
        reason: Option<String>,
        log: &mut Vec<Entry>,
    ) -> bool {
        let Some(session) = self.active.take() else { return false };
        log.push(session.entry(Event::Ended { status, reason: reason.clone() }));
        let Session { workflow, definition, reports, .. } = session;
        let steps = definition.steps.into_iter().map(|step| step.id);
        self.ended = Some(Recap {
            status,
            workflow,
            reason,
            not_done: steps.filter(|id| reports.iter().all(|it| it.step != *id)).collect(),
            done: reports,
            follow_up: definition.follow_up.filter(|_| status == Ending::Completed),
        });
        true
    }

    fn advance(&mut self, report: Report, next: Option<&str>, log: &mut Vec<Entry>) -> Result<()> {
        let Some(session) = &mut self.active else { return Ok(()) };
        log.push(session.entry(Event::StepDone(report.clone())));
        let chosen = report.answer.as_ref().map(|answer| format!("the user chose: {answer}"));
        session.reports.push(report);
        session.reports.drain(..session.reports.len().saturating_sub(MOST_REPORTS));
        let steps = &session.definition.steps;
        let index = match next {
            Some(STOP | FINISH) => None,
            Some(id) => steps.iter().position(|step| step.id == id),
            None => Some(session.at + 1).filter(|index| *index < steps.len()),
        };
        match index {
            Some(index) => return session.enter(index, log),
            None if next == Some(STOP) => self.end(Ending::Stopped, chosen, log),
            None => self.end(Ending::Completed, None, log),
        };
        Ok(())
    }
}

impl Session {
    pub(crate) fn propose(workflow: &str, definition: Workflow, request: String) -> Result<Self> {
        Ok(Self {
            id: token("workflow")?,
            workflow: workflow.to_owned(),
            definition,
            request,
            proposed_at: Timestamp::now(),
            token: token("admit")?,
            at: 0,
            asking: None,
            is_reminded: false,
            reports: Vec::new(),
        })
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.at < self.definition.steps.len()
    }

    pub(crate) fn step(&self) -> &Step {
        &self.definition.steps[self.at]
    }

    /// From 1.
    pub(crate) fn number(&self) -> usize {
        self.at + 1
    }

    /// As in `step 2 of 3 of "Fix a bug" (Find the cause)`.
    pub(crate) fn place(&self) -> String {
        let Workflow { name, steps, .. } = &self.definition;
        format!("step {} of {} of \"{name}\" ({})", self.number(), steps.len(), self.step().title)
    }

    /// The token stays, since the step does.
    pub(crate) fn ask(
        &mut self,
        question: Question,
        report: Option<Report>,
        log: &mut Vec<Entry>,
    ) -> Result<()> {
        self.require_no_question()?;
        log.push(
            self.entry(Event::Asked {
                step: self.step().id.clone(),
                question: question.to_string(),
            }),
        );
        self.asking = Some(Asking { question, report });
        Ok(())
    }

    pub(crate) fn require_no_question(&self) -> Result<()> {
        self.asking.as_ref().map_or(Ok(()), |Asking { question, .. }| {
            Err(Diagnostic::error(format!("a question waits for the user:\n{question}"))
                .hint("ask them, and call `update_state` with their `answer`"))
        })
    }

    pub(crate) fn entry(&self, event: Event) -> Entry {
        let timestamp = Timestamp::now();
        Entry {
            id: token(&self.id)
                .unwrap_or_else(|_| format!("{}-{}", self.id, timestamp.as_nanosecond())),
            timestamp,
            session_id: self.id.clone(),
            phase: (),
            plan: (),
            workflow: self.workflow.clone(),
            event,
        }
    }

    fn enter(&mut self, index: usize, log: &mut Vec<Entry>) -> Result<()> {
        (self.at, self.token, self.is_reminded) = (index, token("step")?, false);
        log.push(self.entry(Event::StepStarted { step: self.step().id.clone() }));
        Ok(())
    }
}

/// It shows that the caller has seen the latest answer. It is no credential.
fn token(kind: &str) -> Result<String> {
    let random = getrandom::u64()
        .map_err(|error| Diagnostic::error(format!("no random number: {error}")))?;
    Ok(format!("{kind}-{:012x}", random >> 16))
}
