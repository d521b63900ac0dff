//! Reads back what one attempt left in the logs.

use std::path::{Path, PathBuf};

use forge_agent::{files, read_output};
use forge_core::review::Concern;
use forge_core::text::count;
use forge_core::{Decision, Diagnostic, Failure, ObjectId, TaskId, Usage};
use forge_journal::LogFile;
use serde::Serialize;

use crate::{Project, Result};

/// How much of each log is read. The files themselves are whole.
const LIMIT: u64 = 1 << 20;

/// One attempt at a task, from its prompt to its checks.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AttemptLog {
    /// The task.
    pub id: TaskId,
    /// The attempt's number, from 1.
    pub attempt: u32,
    /// How many attempts the task has had.
    pub attempts: u32,
    /// The folder that holds these logs.
    pub folder: PathBuf,
    /// The prompt.
    pub prompt: String,
    /// What the agent printed, on standard output and then on standard error.
    pub output: String,
    /// Its final words.
    pub final_text: String,
    /// What it changed.
    pub diff: String,
    /// The file that holds that patch.
    pub patch: PathBuf,
    /// Each hook and check that ran, with its output.
    pub verify: String,
    /// What it cost.
    pub usage: Usage,
    /// The commit that it landed as.
    pub commit: Option<ObjectId>,
    /// Why it did not land.
    pub failure: Option<Failure>,
    /// Why it was cut off.
    pub abandoned: Option<String>,
    /// The repair that followed.
    pub repair: Option<Decision>,
    /// Its round, if it was rework.
    pub rework: Option<u32>,
    /// What the task's latest review found.
    pub findings: Vec<Concern>,
    /// The folder of each agent that its reviews have asked, with its prompt and its output.
    pub review_logs: Vec<PathBuf>,
}

impl Project {
    /// The logs of one attempt at a task, by default the latest.
    #[doc(hidden)]
    pub fn attempt_log(&self, id: &TaskId, number: Option<u32>) -> Result<AttemptLog> {
        let task = self.ledger.phase(id.phase()).and_then(|state| state.tasks.get(id));
        let attempts = task.map_or(0, |task| task.attempt_number());
        let number = number.unwrap_or(attempts);
        let Some(attempt) =
            task.and_then(|task| task.attempts.get((number as usize).checked_sub(1)?))
        else {
            let hint = if attempts == 0 {
                "`forge status` says where it stands".to_owned()
            } else {
                format!("pass --attempt with a number from 1 to {attempts}")
            };
            return Err(Diagnostic::error(format!(
                "{id} has had {}",
                count(attempts as usize, "attempt")
            ))
            .hint(hint)
            .into());
        };
        let folder = self.store.attempt_logs(id, number);
        let patch = self.store.attempt_log(id, number, LogFile::Diff);
        // A log is missing where the attempt never got that far.
        let read = |path: &Path| read_output(path, LIMIT).unwrap_or_default();
        Ok(AttemptLog {
            id: id.clone(),
            attempt: number,
            attempts,
            prompt: read(&folder.join(files::PROMPT)),
            output: format!(
                "{}\n{}",
                read(&folder.join(files::OUTPUT)),
                read(&folder.join(files::ERRORS))
            )
            .trim()
            .to_owned(),
            final_text: attempt.words.clone(),
            diff: read(&patch),
            patch,
            commit: task
                .filter(|task| number == attempts && !task.fixed_by_person)
                .and_then(|task| task.commit().cloned()),
            verify: read(&self.store.attempt_log(id, number, LogFile::Verify)),
            usage: attempt.usage,
            failure: attempt.failure.clone(),
            abandoned: attempt.abandoned.clone(),
            repair: attempt.repair.clone(),
            rework: attempt.rework,
            findings: task.map(|task| task.review.findings.clone()).unwrap_or_default(),
            review_logs: (1..=task.map_or(0, |task| task.consultations))
                .map(|it| self.store.consultation_logs(id, it))
                .collect(),
            folder,
        })
    }
}
