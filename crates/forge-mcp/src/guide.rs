//! The five tools that take an agent through a workflow.

mod checks;
mod replies;

use forge_agent::Cancel;
use forge_core::Diagnostic;
use forge_core::text::{abridge, printable};
use forge_redact::Redactor;
use jiff::{SignedDuration, Timestamp};
use schemars::JsonSchema;
use serde::Deserialize;

use self::replies::Reply;
pub use self::replies::Standing;
use crate::session::{Ending, Event, Report, Session, State};
use crate::workflow::{Builtin, Check, Choice, Question, Workflow};
use crate::{Host, Result, Workplace, page};

const ADMISSION: SignedDuration = SignedDuration::from_hours(1);
const SHORTEST_REASON: usize = 8;
const TEXT_LIMIT: usize = 2_000;

pub(crate) struct Guide<'a> {
    pub workplace: &'a Workplace,
    pub host: &'a dyn Host,
    pub redactor: &'a Redactor,
    pub cancel: &'a Cancel,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Start {
    /// The id of a workflow, for a proposal.
    workflow: Option<String>,
    /// With `workflow`: what the user has asked for, in their words.
    request: Option<String>,
    /// With `workflow`: its whole definition instead of a proposal.
    #[serde(default)]
    details: bool,
    /// That of a proposal to which the user has agreed.
    admission_token: Option<String>,
    /// The page of the catalog or of the details, from 1.
    page: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Update {
    /// That of the current step's envelope.
    step_token: String,
    /// What you did in this step. It says that the step is done.
    summary: Option<String>,
    /// With `summary`, where the step needs a reviewer: who reviewed, and what they found.
    review: Option<String>,
    /// The user's answer to the open question: an option's number or its whole label.
    #[schemars(with = "Option<String>")]
    answer: Option<serde_json::Value>,
    /// A question of your own for the user. The step goes on after the answer.
    question: Option<String>,
    /// With `question`: 2 to 9 answers to choose from.
    #[serde(default)]
    options: Vec<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Look {
    /// The chunk of a long step's instructions, from 1.
    chunk: Option<usize>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Stop {
    /// Why, for the recap.
    reason: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Abandon {
    /// Why, in 8 characters or more.
    reason: String,
}

impl Workplace {
    /// Where its workflow stands.
    pub fn standing(&self, redactor: &Redactor) -> Result<Standing> {
        Standing::of(&self.state()?, 1, redactor)
    }

    /// Ends its workflow, if one is under way, at a person's wish.
    pub fn stop(&self, redactor: &Redactor) -> Result<Standing> {
        self.end(Ending::Stopped, Some("a person stopped it".to_owned()), redactor)
    }

    /// Ending it again changes nothing, and gives the same recap.
    fn end(&self, status: Ending, reason: Option<String>, redactor: &Redactor) -> Result<Standing> {
        self.update(|state, log| {
            state.proposal = None;
            state.end(status, reason, log);
            Standing::of(state, 1, redactor)
        })
    }
}

impl Guide<'_> {
    pub(crate) fn start(
        &self,
        Start { workflow, request, details, admission_token, page }: Start,
    ) -> Result<Reply> {
        if let Some(token) = admission_token {
            return self.confirm(token.trim(), workflow.as_deref());
        }
        let (catalog, page) = (self.workplace.catalog(), page.unwrap_or(1));
        let Some(id) = workflow else {
            return match details {
                true => Err(Diagnostic::error("`details` needs a `workflow`")
                    .hint("name one from the catalog")),
                false => replies::catalog(&catalog, page, self.redactor),
            };
        };
        let mut definition = self.masked(catalog.get(&id)?)?;
        if details {
            let mut json = serde_json::json!(definition);
            self.redactor.redact_json(&mut json);
            return page::page(json, page).map(Reply::Details);
        }
        definition.follow_up.take_if(|next| catalog.get(next).is_err());
        let is_project = |check: &&mut Check| **check == Check::Builtin(Builtin::Project);
        for check in
            definition.steps.iter_mut().filter_map(|it| it.check.as_mut()).filter(is_project)
        {
            let command = self.host.terms()?.project_check.filter(|it| it.flaw().is_none());
            *check = command.map_or(Check::Builtin(Builtin::Project), Check::Run);
        }
        let proposal =
            Session::propose(&id, definition, self.text(request.as_deref()).unwrap_or_default())?;
        self.workplace.update(|state, log| {
            require_idle(state)?;
            log.push(proposal.entry(Event::Proposed { request: proposal.request.clone() }));
            Ok(replies::proposal(state.proposal.insert(proposal), self.redactor))
        })
    }

    pub(crate) fn update(&self, update: Update) -> Result<Reply> {
        let Update { step_token: token, summary, review, answer, question, options } = update;
        let question = self.text(question.as_deref());
        // Models fill in what they have no use for.
        let answer = answer.map(|it| it.as_str().map_or_else(|| it.to_string(), str::to_owned));
        let is_asking = self.workplace.state()?.holder(&token)?.asking.is_some();
        match (answer.filter(|it| is_asking || !it.trim().is_empty()), question) {
            (Some(answer), _) => self.workplace.update(|state, log| {
                let chosen = state.answer(&token, &answer, log)?;
                Ok(self.standing(state, 1)?.after_answer(chosen))
            }),
            (None, Some(text)) => {
                let choice = |label: &String| Choice {
                    label: self.text(Some(label)).unwrap_or_default(),
                    next: None,
                };
                let question = Question { text, options: options.iter().map(choice).collect() };
                if let Some((what, hint)) = question.fault() {
                    return Err(Diagnostic::error(what).hint(hint));
                }
                self.workplace.update(|state, log| {
                    state.holder(&token)?.ask(question, None, log)?;
                    self.standing(state, 1).map(Reply::from)
                })
            }
            (None, None) => self.finish_step(&token, summary.as_deref(), review.as_deref()),
        }
    }

    pub(crate) fn look(&self, Look { chunk }: Look) -> Result<Reply> {
        self.standing(&self.workplace.state()?, chunk.unwrap_or(1)).map(Reply::from)
    }

    pub(crate) fn stop(&self, Stop { reason }: Stop) -> Result<Reply> {
        self.workplace
            .end(Ending::Stopped, self.text(reason.as_deref()), self.redactor)
            .map(Reply::from)
    }

    pub(crate) fn abandon(&self, Abandon { reason }: Abandon) -> Result<Reply> {
        let reason = self.text(Some(&reason)).filter(|it| it.chars().count() >= SHORTEST_REASON);
        let fault = || {
            Diagnostic::error("the reason is too short").hint("say why, in 8 characters or more")
        };
        self.workplace
            .end(Ending::Abandoned, Some(reason.ok_or_else(fault)?), self.redactor)
            .map(Reply::from)
    }

    fn confirm(&self, token: &str, workflow: Option<&str>) -> Result<Reply> {
        self.workplace.update(|state, log| {
            require_idle(state)?;
            let is_it = |it: &Session| {
                it.token == token
                    && workflow.is_none_or(|id| id == it.workflow)
                    && Timestamp::now().duration_since(it.proposed_at) < ADMISSION
            };
            let proposal = state.proposal.take().filter(is_it).ok_or_else(|| {
                Diagnostic::error("this admission token is not that of the latest proposal, or is over an hour old")
                    .hint("call `start_workflow` with `workflow` for a new proposal")
            })?;
            state.admit(proposal, log)?;
            self.standing(state, 1).map(Reply::from)
        })
    }

    /// The check runs without the lock, so that the workflow can be looked at or stopped meanwhile.
    fn finish_step(
        &self,
        token: &str,
        summary: Option<&str>,
        review: Option<&str>,
    ) -> Result<Reply> {
        let session = self.workplace.state()?.holder(token)?.clone();
        session.require_no_question()?;
        let step = session.step();
        let summary = self.text(summary).ok_or_else(|| {
            Diagnostic::error("there is no `summary`, `answer` or `question`")
                .hint("once the step is done, say in `summary` what you did")
        })?;
        let review = self.text(review);
        if step.reviewer && review.is_none() {
            return Err(Diagnostic::error("this step needs an independent reviewer").hint(
                "have a subagent or a person review it that has not seen your reasoning, and give their findings as `review`",
            ));
        }
        let check =
            match step.check.as_ref().map(|check| checks::run(self, &session, check)).transpose() {
                Ok(checked) => checked,
                Err(_) if self.cancel.is_cancelled() => {
                    return Err(Diagnostic::error(
                        "the check was stopped, so the step is not done",
                    )
                    .hint("`get_workflow_state` says where things stand"));
                }
                Err(fault) => {
                    let (step, why) =
                        (step.id.clone(), forge_core::text::headline(&fault.message, 300));
                    self.workplace.update(|_, log| {
                        log.push(session.entry(Event::CheckFailed { step, why }));
                        Ok(())
                    })?;
                    return Err(fault);
                }
            };
        let report = Report { step: step.id.clone(), summary, review, check, answer: None };
        self.workplace.update(|state, log| {
            state.finish_step(token, report.clone(), log)?;
            Ok(self.standing(state, 1)?.after_check(report.check))
        })
    }

    fn standing(&self, state: &State, chunk: usize) -> Result<Standing> {
        Standing::of(state, chunk, self.redactor)
    }

    /// An agent's text as it may be kept, unless it is blank.
    fn text(&self, given: Option<&str>) -> Option<String> {
        let masked = printable(&self.redactor.redact(given?));
        Some(abridge(self.redactor.redact(&masked).trim(), TEXT_LIMIT)).filter(|it| !it.is_empty())
    }

    /// All but its commands, which would no longer run.
    fn masked(&self, workflow: &Workflow) -> Result<Workflow> {
        let mut json = serde_json::json!(workflow);
        self.redactor.redact_json(&mut json);
        let mut masked: Workflow =
            serde_json::from_value(json).map_err(|it| Diagnostic::error(it.to_string()))?;
        masked
            .steps
            .iter_mut()
            .zip(&workflow.steps)
            .for_each(|(new, old)| new.check.clone_from(&old.check));
        Ok(masked)
    }
}

fn require_idle(state: &State) -> Result<()> {
    state.active.as_ref().map_or(Ok(()), |session| {
        Err(Diagnostic::error(format!("a workflow is under way, at {}", session.place()))
            .hint("`get_workflow_state` goes on with it, and `stop_run` ends it"))
    })
}
