//! Memory in a run: notes for each prompt, and what is kept of each task that is done.
//!
//! Nothing here fails a task or the run. What goes wrong becomes a notice.

use std::path::{Path, PathBuf};
use std::time::Duration;

use forge_core::text::{headline, list};
use forge_core::{Failure, FailureKind, ObjectId, Plan};
use forge_git::Repo;
use forge_journal::Task;
use forge_memory::{Draft, Error, Memory, Origin, Presence, Query, Slug};
use forge_redact::Redactor;

use crate::notices::Notices;
use crate::{Home, MemoryOptions};

/// Of the files that a fix is about.
const MOST_FILES: usize = 5;
/// The run's loop stands still while it waits for the lock.
const PATIENCE: Duration = Duration::from_secs(1);

pub(crate) struct Learner {
    memory: Memory,
    options: MemoryOptions,
    notices: Notices,
}

impl Learner {
    pub(crate) fn new(
        home: &Home,
        options: &MemoryOptions,
        redactor: &Redactor,
        notices: Notices,
    ) -> Self {
        let mut hasty = forge_memory::Options::default();
        hasty.patience = PATIENCE;
        let memory = home.memory_with(options, redactor.clone(), hasty);
        Self { memory, options: options.clone(), notices }
    }

    pub(crate) fn is_listening(&self) -> bool {
        self.options.write
    }

    /// What earlier work has to say to a task that starts in `worktree`.
    pub(crate) fn notes(&self, plan: &Plan, failure: Option<&Failure>, worktree: &Path) -> String {
        if self.options.prompt_tokens == 0 {
            return String::new();
        }
        let actions = plan.steps.iter().map(|step| step.action.as_str());
        let (files, failure) = (list(&plan.files), failure.map(described).unwrap_or_default());
        let words = [&*plan.name, &files, &failure, &plan.objective].into_iter().chain(actions);
        let mut query = Query::new(words.collect::<Vec<_>>().join("\n"));
        query.checkout = Some(worktree.to_owned());
        let notes = self.memory.notes(&query, self.options.prompt_tokens);
        let faults = notes.faults.iter().map(|fault| format!("memory: {}", fault.message));
        let warning = self.memory.presence().and_then(Presence::warning);
        warning.into_iter().chain(faults).for_each(|message| self.notices.give(message));
        notes.text
    }

    /// Keeps what the attempt that passed has learned, and the failure that it fixed. What any other
    /// attempt said has passed no check. `commit` has the task's work.
    pub(crate) fn keep(&self, repo: &Repo, task: &Task, commit: &ObjectId) {
        let mut attempts = task.attempts.iter().rev().take_while(|attempt| !attempt.superseded);
        let Some(last) = attempts.next().filter(|_| self.is_listening() && !task.fixed_by_person)
        else {
            return;
        };
        let draft = |text: &str, origin, files: &[String]| {
            let mut draft = Draft::new(text);
            (draft.origin, draft.task) = (origin, Some(task.info.id.clone()));
            draft.about = format!("{} {}", task.info.name, task.files.join(" "));
            let content = |file| {
                Some((
                    PathBuf::from(file),
                    repo.read_as_checked_out(commit, Path::new(file)).ok()??,
                ))
            };
            let files = files.iter().filter(|file| !repo.root().join(file).is_symlink());
            draft.files = files.take(MOST_FILES).filter_map(content).collect();
            draft
        };
        let learned = last.learnings.iter().map(|it| draft(&it.text, Origin::Agent, &it.files));
        let failure =
            attempts.find_map(|attempt| attempt.failure.as_ref()).filter(|it| teaches(it.kind));
        let fix = failure.map(|failure| {
            let mut text = format!(
                "A first try at \"{}\" failed: {}.",
                headline(&task.info.name, 80),
                described(failure)
            );
            if !last.words.is_empty() {
                text += &format!(
                    " The retry that passed said: {}",
                    headline(&last.words.replace('\n', " "), 220)
                );
            }
            let mut draft = draft(&text, Origin::Retry, &task.files);
            draft.kind = Slug::FIX;
            draft
        });
        for draft in learned.chain(fix) {
            let Err(error) = self.memory.add(draft) else { continue };
            if !matches!(error, Error::Empty) {
                self.notices
                    .give(format!("memory: a learning of {} was not kept: {error}", task.info.id));
            }
            if matches!(error, Error::Busy) {
                break;
            }
        }
    }
}

/// Whether a failure is a check's word on the repository. An agent's or a person's is not kept.
fn teaches(kind: FailureKind) -> bool {
    use FailureKind::{
        BrokeOtherTask, CheckEditedTree, CommitHook, ProjectCheck, Setup, Unstable, Verify,
    };
    matches!(
        kind,
        Verify | ProjectCheck | BrokeOtherTask | CommitHook | Setup | CheckEditedTree | Unstable
    )
}

/// With the line of its output that most likely says why.
fn described(failure: &Failure) -> String {
    let lines = || failure.output.lines().map(str::trim).filter(|line| !line.is_empty());
    let is_cause = |line: &&str| {
        let mut words = line.split(|c: char| !c.is_alphanumeric());
        words.any(|word| {
            let is_class = word.ends_with("Error") || word.ends_with("Exception");
            is_class
                || ["error", "assert", "assertion", "panic", "panicked", "fail", "failed"]
                    .iter()
                    .any(|it| word.eq_ignore_ascii_case(it))
        })
    };
    let cause = lines().find(is_cause).or_else(|| lines().next_back());
    let cause = cause.map(|line| format!(" ({})", headline(line, 120))).unwrap_or_default();
    headline(&failure.message, 120) + &cause
}
