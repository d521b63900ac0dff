//! A change is shown first, and then confirmed once, as it was shown.

use std::collections::VecDeque;
use std::net::SocketAddrV4;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use forge_core::text::{list, printable, sha256};
use forge_core::{Diagnostic, PhaseId, TaskId};
use forge_journal::{Pause, Stage, audit};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::dossier::waiting_diff;
use crate::panel::Scene;
use crate::server::Token;
use crate::{Change, Panel, Result};

const LIFE: Duration = Duration::from_secs(30 * 60);
const MOST_OFFERS: usize = 32;

/// What a page asks to be shown.
#[derive(Deserialize)]
pub(crate) struct Wish {
    phase: PhaseId,
    #[serde(flatten)]
    action: Action,
}

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "snake_case")]
enum Action {
    Approve { task: String },
    Reject { task: String, text: String },
    Answer { question: String, text: String },
    Steer { task: Option<String>, text: String },
    Pause { pause: Pause },
}

/// The previews that may still be confirmed, the oldest first.
pub(crate) struct Offers {
    session_id: String,
    open: Mutex<VecDeque<Offer>>,
}

struct Offer {
    confirmation: Token,
    made: Instant,
    wish: Wish,
    change: Change,
    /// The SHA-256 of its preview.
    shown: String,
}

#[derive(Default, Serialize)]
struct Preview {
    title: String,
    /// What the change is about.
    facts: Vec<String>,
    /// The person's own words, as they will be passed on.
    text: Option<String>,
    diff: Option<String>,
    effect: String,
    by: String,
}

#[derive(Serialize)]
struct AuditEntry<'a> {
    id: String,
    timestamp: Timestamp,
    session_id: &'a str,
    phase: &'a PhaseId,
    plan: Option<&'a TaskId>,
    event: &'static str,
    by: &'a str,
    shown_sha256: &'a str,
    #[serde(flatten)]
    change: &'a Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Value>,
}

impl Offers {
    pub(crate) fn new() -> Self {
        let session_id =
            format!("panel-{}-{}", Timestamp::now().strftime("%Y%m%dT%H%M%SZ"), std::process::id());
        Self { session_id, open: Mutex::default() }
    }

    pub(crate) fn preview(&self, panel: &Panel, wish: Wish, client: SocketAddrV4) -> Result<Value> {
        let (change, preview) = wish.weigh(panel, client)?;
        let (mut shown, confirmation) = (panel.shown(&preview), Token::new()?);
        let digest = sha256(shown.to_string());
        shown["confirmation"] = confirmation.reveal().into();
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.push_back(Offer { confirmation, made: Instant::now(), wish, change, shown: digest });
        let excess = open.len().saturating_sub(MOST_OFFERS);
        open.drain(..excess);
        Ok(shown)
    }

    /// One at a time, so that two previews of one change cannot both be carried out.
    pub(crate) fn confirm(
        &self,
        panel: &Panel,
        confirmation: &str,
        client: SocketAddrV4,
    ) -> Result<Value> {
        let again = |why: &str| {
            Diagnostic::error(format!("nothing was changed: {why}")).hint("look at it again")
        };
        let mut open = self.open.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|offer| offer.made.elapsed() < LIFE);
        let offer = open
            .iter()
            .position(|it| it.confirmation.is(confirmation))
            .and_then(|at| open.remove(at));
        let offer = offer.ok_or_else(|| again("that preview has been used, or is too old"))?;
        let (change, preview) = offer.wish.weigh(panel, client)?;
        if change != offer.change || sha256(panel.shown(&preview).to_string()) != offer.shown {
            return Err(again("it is no longer what was shown"));
        }
        open.retain(|other| other.change != change);
        let timestamp = Timestamp::now();
        let mut entry = AuditEntry {
            id: format!("{}-{}", self.session_id, timestamp.as_nanosecond()),
            timestamp,
            session_id: &self.session_id,
            phase: &offer.wish.phase,
            plan: match &change {
                Change::Ruling { task, .. } => Some(task),
                Change::Steer { task, .. } => task.as_ref(),
                _ => None,
            },
            event: "panel_change_confirmed",
            by: &preview.by,
            shown_sha256: &offer.shown,
            change: &change,
            error: None,
        };
        audit::append(&panel.root, &entry).map_err(|error| error.diagnostic())?;
        let warnings = panel.host.carry_out(&change).inspect_err(|error| {
            entry.id += "-failed";
            (entry.event, entry.error) = ("panel_change_failed", Some(panel.shown(&error.message)));
            // The person is told of the first failure.
            let _ = audit::append(&panel.root, &entry);
        })?;
        Ok(panel.shown(&json!({"effect": preview.effect, "warnings": warnings})))
    }
}

impl Wish {
    fn weigh(&self, panel: &Panel, client: SocketAddrV4) -> Result<(Change, Preview)> {
        let scene = panel.scene(Some(&self.phase))?;
        let (change, preview) = match &self.action {
            Action::Approve { task } => ruling(panel, &scene, task, None)?,
            Action::Reject { task, text } => {
                ruling(panel, &scene, task, Some(words(panel, text)?))?
            }
            Action::Answer { question, text } => answer(&scene, question, words(panel, text)?)?,
            Action::Steer { task, text } => steer(&scene, task.as_deref(), words(panel, text)?)?,
            Action::Pause { pause: when } => pause(&scene, *when)?,
        };
        let by = panel.host.admit(&change, client)?;
        Ok((change, Preview { by, ..preview }))
    }
}

fn words(panel: &Panel, text: &str) -> Result<String> {
    Some(panel.redactor.redact(printable(text).trim()).into_owned())
        .filter(|text| !text.is_empty())
        .ok_or_else(|| Diagnostic::error("the text is empty").hint("say what the agent is to do"))
}

fn ruling(
    panel: &Panel,
    scene: &Scene,
    id: &str,
    rejection: Option<String>,
) -> Result<(Change, Preview)> {
    let task = scene.task(id)?;
    let (id, name) = (&task.info.id, &task.info.name);
    let Stage::Waiting(hold) = &task.stage else {
        return Err(Diagnostic::error(format!("{id} is not waiting for approval"))
            .hint("its page says where it stands"));
    };
    let (verb, effect) = match rejection {
        Some(_) => ("Reject", "gives it to an agent with your reason, and uses no retry"),
        None => ("Approve", "checks this change again on the tip, and lands it"),
    };
    let remarks = hold.evidence.gates.iter().flat_map(|gate| &gate.findings);
    let checks = list(hold.evidence.checks.iter().map(|check| format!("`{}`", check.command)));
    let evidence = format!("Evidence: {}. {checks}", hold.evidence.strength());
    let preview = Preview {
        title: format!("{verb} {id}: {name}"),
        facts: hold
            .reasons
            .iter()
            .chain(remarks)
            .map(ToString::to_string)
            .chain([evidence])
            .collect(),
        text: rejection.clone(),
        diff: Some(waiting_diff(panel, hold)?),
        effect: format!("The run {effect}."),
        ..Preview::default()
    };
    Ok((Change::Ruling { task: id.clone(), hold: hold.clone().into(), rejection }, preview))
}

fn answer(scene: &Scene, id: &str, text: String) -> Result<(Change, Preview)> {
    let (task, asked) =
        scene.state.open_questions().find(|(_, it)| it.id == id).ok_or_else(|| {
            Diagnostic::error("that question is not open").hint("someone may have answered it")
        })?;
    let whom = task.map_or("the planner".to_owned(), |id| format!("the next agent of {id}"));
    let preview = Preview {
        title: format!("Answer {id}"),
        facts: vec![asked.doubt.question.clone()],
        text: Some(text.clone()),
        effect: format!("The run gives your answer to {whom}."),
        ..Preview::default()
    };
    Ok((Change::Answer { question: asked.id.clone(), text }, preview))
}

fn steer(scene: &Scene, task: Option<&str>, text: String) -> Result<(Change, Preview)> {
    let (phase, task) = (scene.state.id.clone(), task.map(|id| scene.task(id)).transpose()?);
    let task = task.map(|task| task.info.id.clone());
    let whom = task.as_ref().map_or(format!("phase {phase}"), ToString::to_string);
    let preview = Preview {
        title: format!("Steer {whom}"),
        text: Some(text.clone()),
        effect: format!(
            "Each agent that starts on {whom} from now on is told this. Those at work are not."
        ),
        ..Preview::default()
    };
    Ok((Change::Steer { phase, task, text }, preview))
}

fn pause(scene: &Scene, pause: Pause) -> Result<(Change, Preview)> {
    let run = scene.run.clone().ok_or_else(|| {
        Diagnostic::error(format!("no process is running phase {}", scene.state.id))
            .hint("there is nothing to pause")
    })?;
    let when = match pause {
        Pause::AfterTasks => "once the tasks under way have ended",
        _ => "once it has saved its agents' work and delivered what has landed",
    };
    let preview = Preview {
        title: format!("Pause phase {}", scene.state.id),
        facts: vec![format!("It is run by {run}.")],
        effect: format!("The run stops {when}. `forge run` carries on."),
        ..Preview::default()
    };
    Ok((Change::Pause { pause, run }, preview))
}
