//! What the workflow tools answer. Text for the agent is in `envelope` and `next`, and text for the
//! person in `for_user`.

use std::fmt;

use forge_core::text::{count, headline, list};
use forge_core::{Diagnostic, ModelTier};
use forge_redact::Redactor;
use serde::Serialize;
use serde_json::Value;

use crate::session::{Checked, Ending, Recap, Report, Session, State};
use crate::workflow::{Builtin, Category, Check, Step};
use crate::{Catalog, Listed, Result, page};

const CATALOG_PAGE: usize = 10;
const CHUNK: usize = 8_000;

#[derive(Serialize)]
#[serde(untagged)]
pub(crate) enum Reply {
    Catalog {
        count: usize,
        version: String,
        page: usize,
        pages: usize,
        workflows: Vec<Listed>,
        faults: Vec<Diagnostic>,
        next: String,
        /// Last, so that an answer which was cut short can be told from a whole one.
        end: &'static str,
    },
    Details(Value),
    Proposal {
        status: Status,
        workflow: String,
        steps: Vec<Outline>,
        side_effects: Vec<String>,
        admission_token: String,
        for_user: String,
        next: &'static str,
    },
    Standing(Box<Standing>),
}

#[derive(Debug, Serialize)]
pub(crate) struct Outline {
    id: String,
    title: String,
    tools: Vec<Category>,
    tier: ModelTier,
    needs_reviewer: bool,
    write_lock: bool,
    check: Option<String>,
    asks: bool,
}

/// Where a workflow stands: as JSON for an agent, and as text for a person.
#[derive(Debug, Default, Serialize)]
pub struct Standing {
    status: Status,
    workflow: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    checked: Option<Checked>,
    #[serde(skip_serializing_if = "Option::is_none")]
    answered: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    step: Option<Outline>,
    /// The steps that are done, in brief.
    done: Vec<Report>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    not_done: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    follow_up: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    envelope: Option<Envelope>,
    for_user: String,
    next: String,
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Status {
    #[default]
    Idle,
    Proposed,
    Working,
    AwaitingAnswer,
    #[serde(untagged)]
    Ended(Ending),
}

#[derive(Debug, Serialize)]
struct Envelope {
    step_token: String,
    /// Of `text`, and of all chunks together.
    byte_length: usize,
    total_bytes: usize,
    chunk: usize,
    chunks: usize,
    text: String,
}

pub(super) fn catalog(catalog: &Catalog, page: usize, redactor: &Redactor) -> Result<Reply> {
    let all = catalog.list();
    let (count, pages) = (all.len(), all.len().div_ceil(CATALOG_PAGE).max(1));
    page::require(page, pages, "page")?;
    let (next, end) = match page < pages {
        true => (format!("Call again with `page` {} for the rest.", page + 1), "END_OF_PAGE"),
        false => (
            "Call again with `workflow` and `request` for a proposal.".to_owned(),
            "END_OF_CATALOG",
        ),
    };
    let masked = |text: &str| redactor.redact(text).into_owned();
    let workflows = all.into_iter().skip((page - 1) * CATALOG_PAGE).take(CATALOG_PAGE);
    let workflows = workflows
        .map(|it| Listed { name: masked(&it.name), description: masked(&it.description), ..it })
        .collect();
    let brief = |it: &Diagnostic| {
        let mut brief = it.clone();
        brief.message = headline(&masked(&it.message), 200);
        brief
    };
    let faults = catalog.faults().iter().take(5).map(brief).collect();
    Ok(Reply::Catalog {
        count,
        version: catalog.version(),
        page,
        pages,
        workflows,
        faults,
        next,
        end,
    })
}

pub(super) fn proposal(session: &Session, redactor: &Redactor) -> Reply {
    let steps = &session.definition.steps;
    let effects = (1..).zip(steps).flat_map(|(number, step)| {
        let may = |category, what: &str| {
            step.tools.contains(&category).then(|| format!("the agent may {what}"))
        };
        let check = step.check.as_ref().map(|check| match check {
            Check::Run(_) => format!("Forge runs {check} in your checkout, with no sandbox"),
            Check::Builtin(Builtin::Project) => {
                "nothing checks the work, as there is no project check".to_owned()
            }
            Check::Builtin(_) => format!("Forge runs {check}"),
        });
        let all = [
            may(Category::Write, "edit files"),
            may(Category::Shell, "run commands"),
            may(Category::Web, "use the web"),
            check,
        ];
        let all = list(all.into_iter().flatten());
        (!all.is_empty())
            .then(|| redactor.redact(&format!("In step {number}, {all}.")).into_owned())
    });
    let side_effects: Vec<_> =
        effects.chain(["Each step is noted in .planning/AUDIT.jsonl.".to_owned()]).collect();
    let titles: String =
        (1..).zip(steps).map(|(number, step)| format!("{number}. {}\n", step.title)).collect();
    Reply::Proposal {
        status: Status::Proposed,
        workflow: session.workflow.clone(),
        steps: steps.iter().map(|step| Outline::of(step, redactor)).collect(),
        for_user: format!(
            "{}\n\n{titles}\n{}\n\nShall I start?",
            session.definition.name,
            side_effects.join("\n")
        ),
        side_effects,
        admission_token: session.token.clone(),
        next: "Nothing has started. Show `for_user`, and once the user agrees, call `start_workflow` with `admission_token`.",
    }
}

impl Outline {
    fn of(step: &Step, redactor: &Redactor) -> Self {
        Self {
            id: step.id.clone(),
            title: step.title.clone(),
            tools: step.tools.clone(),
            tier: step.tier,
            needs_reviewer: step.reviewer,
            write_lock: step.write_lock,
            check: step.check.as_ref().map(|it| headline(&redactor.redact(&it.to_string()), 200)),
            asks: step.question.is_some(),
        }
    }
}

impl Standing {
    pub(super) fn of(state: &State, chunk: usize, redactor: &Redactor) -> Result<Self> {
        Ok(match (&state.active, &state.ended) {
            (Some(session), _) => Self::under_way(session, chunk, redactor)?,
            (None, Some(recap)) => Self::ended(recap),
            (None, None) => Self {
                for_user: "No workflow is under way.".to_owned(),
                next: "`start_workflow` lists the workflows.".to_owned(),
                ..Self::default()
            },
        })
    }

    pub(super) fn after_check(self, checked: Option<Checked>) -> Reply {
        Self { checked, ..self }.into()
    }

    pub(super) fn after_answer(self, answer: String) -> Reply {
        Self { answered: Some(answer), ..self }.into()
    }

    fn under_way(session: &Session, chunk: usize, redactor: &Redactor) -> Result<Self> {
        let step = session.step();
        let chunks = chunks(&step.instructions);
        page::require(chunk, chunks.len(), "chunk")?;
        let envelope = Envelope {
            step_token: session.token.clone(),
            byte_length: chunks[chunk - 1].len(),
            total_bytes: step.instructions.len(),
            chunk,
            chunks: chunks.len(),
            text: chunks[chunk - 1].to_owned(),
        };
        let next = match &session.asking {
            Some(_) => "Show `for_user` and end your turn. Do not answer for the user, and write nothing. Then call \
                `update_state` with the same `step_token` and their `answer`.".to_owned(),
            None if chunk < chunks.len() => format!("Call `get_workflow_state` with `chunk` {} for the rest.", chunk + 1),
            None => format!(
                "Do what `envelope.text` says, with only the sorts of tool in `step.tools`. Then call `update_state` with \
                 `step_token` and a `summary`{}.",
                if step.reviewer { ", and an independent reviewer's findings as `review`" } else { "" }
            ),
        };
        let question = session.asking.as_ref().map(|asking| asking.question.to_string());
        Ok(Self {
            status: if question.is_some() { Status::AwaitingAnswer } else { Status::Working },
            workflow: Some(session.workflow.clone()),
            request: Some(session.request.clone()),
            step: Some(Outline::of(step, redactor)),
            done: brief(&session.reports),
            envelope: Some(envelope),
            for_user: question.unwrap_or_else(|| format!("Now at {}.", session.place())),
            next,
            ..Self::default()
        })
    }

    fn ended(Recap { status, workflow, reason, done, not_done, follow_up }: &Recap) -> Self {
        let word = match status {
            Ending::Completed => "completed",
            Ending::Stopped => "stopped",
            Ending::Abandoned => "abandoned",
        };
        let why = reason.as_ref().map(|reason| format!(" ({reason})")).unwrap_or_default();
        let mut lines = vec![format!(
            "The workflow {workflow} is {word}{why}, after {}.",
            count(done.len(), "step")
        )];
        lines.extend(done.iter().map(|Report { step, summary, check, .. }| {
            let check = check.as_ref().map(|check| match check {
                Checked::Passed(name) => format!(" Forge saw {} pass.", headline(name, 100)),
                Checked::NotRun(why) => format!(" Not checked: {why}."),
            });
            format!("- {step}: {}{}", headline(summary, 150), check.unwrap_or_default())
        }));
        lines.extend((!not_done.is_empty()).then(|| format!("Not done: {}.", list(not_done))));
        lines
            .extend(follow_up.as_ref().map(|next| format!("The workflow {next} could come next.")));
        Self {
            status: Status::Ended(*status),
            workflow: Some(workflow.clone()),
            done: brief(done),
            not_done: not_done.clone(),
            follow_up: follow_up.clone(),
            for_user: lines.join("\n"),
            next: "Show `for_user`. Start no other workflow unless the user asks for it."
                .to_owned(),
            ..Self::default()
        }
    }
}

impl fmt::Display for Standing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.for_user)
    }
}

impl From<Standing> for Reply {
    fn from(standing: Standing) -> Self {
        Self::Standing(Box::new(standing))
    }
}

/// The latest few, from which an agent that has lost its context can go on.
fn brief(reports: &[Report]) -> Vec<Report> {
    let latest = reports.iter().skip(reports.len().saturating_sub(8));
    let cut = |text: &str| forge_core::text::abridge(text, 600);
    latest
        .map(|it| Report {
            summary: cut(&it.summary),
            review: it.review.as_deref().map(cut),
            ..it.clone()
        })
        .collect()
}

fn chunks(mut text: &str) -> Vec<&str> {
    let mut chunks = Vec::new();
    while chunks.is_empty() || !text.is_empty() {
        let (chunk, rest) = text.split_at(text.floor_char_boundary(CHUNK));
        chunks.push(chunk);
        text = rest;
    }
    chunks
}
