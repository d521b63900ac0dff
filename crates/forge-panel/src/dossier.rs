//! All that is known of one task, with the logs of one attempt.

use std::path::{Path, PathBuf};

use forge_agent::{files, read_output};
use forge_core::review::Concern;
use forge_core::text::visible;
use forge_core::{Criterion, Evidence, Failure, Plan, TaskId};
use forge_journal::{Attempt, Hold, LogFile, Stage, Task};
use serde::Serialize;

use crate::{Panel, Result};

#[derive(Serialize)]
pub(crate) struct Dossier<'a> {
    id: &'a TaskId,
    plan: Option<Brief>,
    attempts: Vec<Account<'a>>,
    logs: Option<Logs>,
    evidence: Option<&'a Evidence>,
    findings: &'a [Concern],
    decisions: Vec<String>,
    spent: String,
}

/// A plan as it is now.
#[derive(Serialize)]
struct Brief {
    file: String,
    /// Whether it asked for something else when the task last ran.
    edited: bool,
    objective: String,
    actions: Vec<String>,
    files: Vec<String>,
    criteria: Vec<Criterion>,
}

#[derive(Serialize)]
struct Account<'a> {
    words: &'a str,
    usage: String,
    rework: Option<u32>,
    failure: Option<String>,
    abandoned: Option<&'a str>,
    repair: Option<String>,
}

#[derive(Serialize)]
struct Logs {
    attempt: u32,
    /// False once they are pruned, or if it ran in another clone.
    kept: bool,
    prompt: String,
    output: String,
    verify: String,
    diff: String,
}

impl<'a> Dossier<'a> {
    /// Of each log of attempt `number`, it has the start and the end: about `limit` bytes.
    pub(crate) fn of(
        panel: &Panel,
        task: &'a Task,
        plan: Option<&Plan>,
        number: u32,
        limit: u64,
    ) -> Self {
        let hold = match &task.stage {
            Stage::Waiting(hold) => Some(hold),
            _ => None,
        };
        let mut logs = (1..=task.attempt_number())
            .contains(&number)
            .then(|| Logs::read(panel, &task.info.id, number, limit));
        if let Some((logs, hold)) =
            logs.as_mut().zip(hold).filter(|_| number == task.attempt_number())
        {
            // Hooks and the tip may have made it other than the agent left it.
            waiting_diff(panel, hold).into_iter().for_each(|diff| logs.diff = diff);
        }
        Self {
            id: &task.info.id,
            plan: plan.map(|plan| Brief::of(plan, task)),
            attempts: task.attempts.iter().map(Account::of).collect(),
            logs,
            evidence: task.evidence().or(hold.map(|hold| &hold.evidence)),
            findings: &task.review.findings,
            decisions: task.decisions.iter().map(ToString::to_string).collect(),
            spent: task.spent.to_string(),
        }
    }
}

/// The whole of a change that waits, with nothing in it that could hide a part.
pub(crate) fn waiting_diff(panel: &Panel, hold: &Hold) -> Result<String> {
    panel.host.diff(&hold.parent, &hold.commit).map(|diff| plain(panel, &diff))
}

/// Masked first, since spelling a character out could take a secret apart.
fn plain(panel: &Panel, diff: &str) -> String {
    Vec::from_iter(panel.redactor.redact(diff).split('\n').map(visible)).join("\n")
}

impl Brief {
    fn of(plan: &Plan, task: &Task) -> Self {
        Self {
            file: task.info.file.display().to_string(),
            edited: plan.fingerprint() != task.info.fingerprint,
            objective: plan.objective.clone(),
            actions: plan.steps.iter().map(|step| step.action.clone()).collect(),
            files: plan.files.iter().map(|file| file.as_str().to_owned()).collect(),
            criteria: plan.criteria(),
        }
    }
}

impl<'a> Account<'a> {
    fn of(attempt: &'a Attempt) -> Self {
        Self {
            words: &attempt.words,
            usage: attempt.usage.to_string(),
            rework: attempt.rework,
            failure: attempt.failure.as_ref().map(Failure::in_full),
            abandoned: attempt.abandoned.as_deref(),
            repair: attempt.repair.as_ref().map(|it| format!("{}: {}", it.repair, it.reason)),
        }
    }
}

impl Logs {
    fn read(panel: &Panel, id: &TaskId, attempt: u32, limit: u64) -> Self {
        let folder = panel.store.attempt_logs(id, attempt);
        let own = |file| -> PathBuf { panel.store.attempt_log(id, attempt, file) };
        let read = |path: &Path| read_output(path, limit).unwrap_or_default();
        let output = [files::OUTPUT, files::ERRORS].map(|name| read(&folder.join(name)));
        Self {
            attempt,
            kept: folder.is_dir(),
            prompt: read(&folder.join(files::PROMPT)),
            output: output.join("\n").trim().to_owned(),
            verify: read(&own(LogFile::Verify)),
            diff: plain(panel, &read(&own(LogFile::Diff))),
        }
    }
}
