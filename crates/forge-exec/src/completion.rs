//! Whether a phase is complete, worked out again from the journal and from git. Nothing is written.

use std::collections::HashSet;
use std::fmt;
use std::path::PathBuf;

use forge_core::text::{decode, headline, list, sha256};
use forge_core::{
    Basis, Gate, GateReport, GateStatus, ObjectId, PhaseId, Plan, Proof, Receipt, Script, Strength,
    TaskId,
};
use forge_journal::{Done, PhaseState, RunLock, Stage, Task, audit};
use serde::Serialize;

use crate::marks::TASK_TRAILER;
use crate::{Error, Project, Result};

/// The verdict on a phase.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Completion {
    /// In a word.
    pub verdict: Validity,
    /// The phase.
    pub phase: PhaseId,
    /// Each piece that is missing, stale or out of order.
    pub errors: Vec<Gap>,
    /// The evidence for each task.
    pub receipts: Vec<TaskReceipt>,
}

/// Whether a phase is complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Validity {
    /// Nothing is missing, stale or out of order.
    Valid,
    /// Something is.
    Rejected,
}

/// The evidence for one task. The criteria of one that is not done are all blocked or not verified.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct TaskReceipt {
    /// The task.
    pub task: TaskId,
    /// The commit that holds its work.
    pub commit: Option<ObjectId>,
    /// The tree that was checked.
    pub tree: Option<ObjectId>,
    /// What is known of each criterion.
    pub criteria: Vec<Proof>,
}

/// One piece that is missing, stale or out of order.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// What sort.
    pub code: GapCode,
    /// The task that it concerns.
    pub task: Option<TaskId>,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub next: String,
}

/// The sorts of [`Gap`]. Each is written as in `E_SUMMARY_EDITED`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GapCode {
    /// The journal cannot be read.
    JournalDamaged,
    /// The audit log does not match it.
    AuditMismatch,
    /// A run is still at work.
    RunActive,
    /// The plans have an error.
    PlanInvalid,
    /// A plan has changed since its task was done.
    PlanStale,
    /// A question has no answer.
    QuestionOpen,
    /// A task is not done.
    TaskUnfinished,
    /// A task was deferred.
    TaskDeferred,
    /// Only a trailer or a summary says that a task is done.
    ReceiptMissing,
    /// Nothing checked a task, or one of its verifies.
    EvidenceMissing,
    /// A review did not come to its end.
    EvidenceBlocked,
    /// A task's files have changed since it was delivered.
    EvidenceStale,
    /// A task's work has not reached the checkout.
    NotDelivered,
    /// The checkout's history lacks the commit that was checked.
    CommitMissing,
    /// That commit does not have the receipt's tree.
    TreeMismatch,
    /// A task landed before one that it depends on.
    OutOfOrder,
    /// A summary is gone.
    SummaryMissing,
    /// A summary is not as it was delivered.
    SummaryEdited,
}

struct Audit<'a> {
    project: &'a Project,
    state: PhaseState,
    head: ObjectId,
    strict: bool,
    gaps: Vec<Gap>,
}

impl Project {
    /// The verdict on a phase. With `strict`, every criterion must be observed or inferred.
    pub fn complete(&self, id: &PhaseId, strict: bool) -> Result<Completion> {
        let phase = self.phase(id)?;
        let mut audit = Audit {
            project: self,
            state: self.recorded_state(id),
            head: self.head()?,
            strict,
            gaps: Vec::new(),
        };
        audit.record()?;
        let mut receipts = Vec::new();
        for plan in phase.tasks() {
            receipts.push(audit.task(plan)?);
        }
        let verdict = if audit.gaps.is_empty() { Validity::Valid } else { Validity::Rejected };
        Ok(Completion { verdict, phase: id.clone(), errors: audit.gaps, receipts })
    }
}

impl Audit<'_> {
    fn record(&mut self) -> Result<()> {
        let (project, phase) = (self.project, self.state.id.clone());
        if let Some(holder) = RunLock::holder(&project.store) {
            self.gaps.push(Gap::new(
                GapCode::RunActive,
                format!("a run is active ({holder})"),
                "wait for it to end",
            ));
        } else if let Some(fault) = audit::verify(project.root(), &project.store)?.errors.first() {
            self.gaps.push(Gap::new(GapCode::AuditMismatch, &fault.message, "forge audit rebuild"));
        }
        for fault in project.catalog.check(Some(&phase)).iter().filter(|it| it.is_error()) {
            self.gaps.push(Gap::new(
                GapCode::PlanInvalid,
                &fault.message,
                format!("forge plan check {phase}"),
            ));
        }
        let gone = self
            .state
            .tasks
            .values()
            .filter(|it| project.catalog.plan(&it.info.id).is_none() && !it.stage.is_done());
        for task in gone.cloned().collect::<Vec<_>>() {
            let next = format!("restore it, or run `forge run {phase}` to drop the task");
            self.gap(&task.info.id, GapCode::PlanStale, "was not done, and its plan is gone", next);
        }
        Ok(())
    }

    fn task(&mut self, plan: &Plan) -> Result<TaskReceipt> {
        let (id, task) = (&plan.id, self.state.tasks.get(&plan.id).cloned());
        let receipt = task.as_ref().and_then(|it| it.evidence()?.receipt.clone());
        let Some((task, receipt)) = task.as_ref().zip(receipt) else {
            let (status, why) = self.unfinished(plan, task.as_ref());
            let criteria =
                plan.criteria().into_iter().map(|it| Proof::new(it, status, why)).collect();
            return Ok(TaskReceipt { task: id.clone(), commit: None, tree: None, criteria });
        };
        if plan.fingerprint() != task.info.fingerprint {
            self.gap(
                id,
                GapCode::PlanStale,
                "was done to a plan that has changed since",
                format!("forge run {}", id.phase()),
            );
        }
        self.evidence(plan, task, &receipt);
        if task.owes_files {
            self.gap(
                id,
                GapCode::NotDelivered,
                "has not been delivered",
                format!("forge run {}", id.phase()),
            );
        } else if self.history(task, &receipt)? {
            self.freshness(plan, task)?;
            self.summary(plan, task);
        }
        Ok(TaskReceipt {
            task: id.clone(),
            commit: task.commit().cloned(),
            tree: Some(receipt.tree),
            criteria: receipt.criteria,
        })
    }

    /// Notes why a task has no receipt, and says what that makes of its criteria.
    fn unfinished(&mut self, plan: &Plan, task: Option<&Task>) -> (Basis, &'static str) {
        let id = &plan.id;
        let is_claimed = task.is_none_or(|it| it.attempts.is_empty())
            && self.project.root().join(plan.summary_path()).exists();
        let (code, what, next) = match task.map(|it| &it.stage) {
            Some(Stage::Asking) => {
                let open = task.iter().flat_map(|it| &it.decisions).find(|it| it.waits());
                (
                    GapCode::QuestionOpen,
                    "waits for an answer",
                    format!("forge answer {} TEXT", open.map_or("ID", |it| &it.id)),
                )
            }
            Some(Stage::Waiting(_)) => {
                (GapCode::TaskUnfinished, "waits for approval", format!("forge approve {id}"))
            }
            Some(Stage::Escalated(_)) => {
                (GapCode::TaskUnfinished, "was escalated", format!("forge log {id}"))
            }
            Some(Stage::Pruned(_)) => (GapCode::TaskDeferred, "was deferred", redo(id)),
            stage if is_claimed || stage.is_some_and(Stage::is_done) => (
                GapCode::ReceiptMissing,
                "is said to be done, but this journal has no evidence for it",
                redo(id),
            ),
            _ => (GapCode::TaskUnfinished, "is not done", format!("forge run {}", id.phase())),
        };
        self.gap(id, code, what, next);
        match task.is_some_and(|it| it.stage.needs_person()) {
            true => (Basis::Blocked, "the task waits for a person"),
            false => (Basis::NotVerified, "Forge has not seen the task done"),
        }
    }

    /// What is on the checklist is a person's to see to, and a `done` need not be checked.
    fn evidence(&mut self, plan: &Plan, task: &Task, receipt: &Receipt) {
        let id = &task.info.id;
        let ran = |script: &&Script| {
            receipt.criteria.iter().any(|it| it.criterion.command.as_ref() == Some(script))
        };
        if let Some(script) = plan.commands().into_iter().find(|it| !ran(it))
            && plan.fingerprint() == task.info.fingerprint
        {
            let what = format!("landed before `{}` was confirmed", headline(script.as_str(), 80));
            return self.gap(id, GapCode::EvidenceMissing, &what, redo(id));
        }
        let mut gates = task.evidence().into_iter().flat_map(|it| &it.gates);
        let is_open =
            |it: &&GateReport| (it.gate, it.status) == (Gate::Review, GateStatus::Unverifiable);
        if let Some(review) = gates.find(is_open) {
            let open = review.findings.iter().map(|it| format!("; {}", headline(&it.message, 120)));
            let what = format!("landed with its review unfinished{}", open.collect::<String>());
            return self.gap(id, GapCode::EvidenceBlocked, &what, redo(id));
        }
        if task.evidence().is_some_and(|it| it.strength() == Strength::Unverified)
            && !receipt.criteria.iter().any(Proof::holds)
        {
            self.gap(
                id,
                GapCode::EvidenceMissing,
                "landed with nothing checked",
                "give its plan a verify command, and run the phase",
            );
            return;
        }
        for proof in receipt.criteria.iter().filter(|it| !it.holds()) {
            let what = format!(
                "has {} {} ({}): {}",
                proof.criterion.id,
                proof.status,
                headline(&proof.criterion.text, 80),
                proof.evidence
            );
            if self.strict && proof.checklist {
                let next =
                    "check it yourself, and leave out --strict, which takes no person's word";
                self.gap(id, GapCode::EvidenceMissing, &what, next);
            } else if self.strict || proof.criterion.is_unrunnable_verify() && !proof.checklist {
                let next = format!(
                    "turn review on or run `forge plan suggest-checks {}`, and then `{}`",
                    id.phase(),
                    redo(id)
                );
                self.gap(id, GapCode::EvidenceMissing, &what, next);
            }
        }
    }

    /// Says whether the checkout's history has what was checked.
    fn history(&mut self, task: &Task, receipt: &Receipt) -> Result<bool> {
        let (id, repo) = (&task.info.id, &self.project.repo);
        let delivered = task.delivered.as_ref().map(|(commit, _)| commit);
        for commit in task.commit().into_iter().chain(delivered) {
            if !repo.has(commit) || !repo.is_ancestor(commit, &self.head)? {
                let what =
                    format!("was checked in {}, which this branch does not have", commit.short());
                self.gap(
                    id,
                    GapCode::CommitMissing,
                    &what,
                    format!(
                        "switch to the branch that has it or, after a rebase or a squash, run `{}`",
                        redo(id)
                    ),
                );
                return Ok(false);
            }
        }
        let Some(commit) = task.commit() else { return Ok(true) };
        if repo.tree_of(commit)? != receipt.tree {
            self.gap(
                id,
                GapCode::TreeMismatch,
                "landed as another tree than its receipt names",
                redo(id),
            );
        }
        for other in &task.info.dependencies {
            let of_other = self.project.ledger.phase(other.phase()).and_then(|it| it.stage(other));
            if let Some(Stage::Done(Done::Landed(needed, _))) = of_other
                && repo.has(needed)
                && !repo.is_ancestor(needed, commit)?
            {
                self.gap(
                    id,
                    GapCode::OutOfOrder,
                    &format!("landed before {other}, which it depends on"),
                    redo(id),
                );
            }
        }
        Ok(true)
    }

    /// Later tasks have passed checks of their own, so only other people's changes count.
    fn freshness(&mut self, plan: &Plan, task: &Task) -> Result<()> {
        let (repo, Some((since, _))) = (&self.project.repo, &task.delivered) else { return Ok(()) };
        let own = task
            .commit()
            .filter(|_| !task.files.is_empty())
            .map(|it| repo.files_changed_by(it))
            .transpose()?;
        let own: HashSet<PathBuf> = own.into_iter().flatten().collect();
        let is_its = |path: &PathBuf| {
            !path.starts_with(forge_core::PLANNING_DIR) && (own.contains(path) || plan.lists(path))
        };
        let mut changed: Vec<PathBuf> =
            repo.changed_paths(since, &self.head)?.into_iter().filter(is_its).collect();
        if !changed.is_empty() {
            // The newest landing that changed a file vouches for it as it then was.
            let landings = repo.trailers(TASK_TRAILER, &self.head, Some(since))?;
            let tasks = self.project.ledger.phases().flat_map(|state| state.tasks.values());
            let checked: HashSet<_> =
                tasks.filter(|it| it.evidence().is_some()).filter_map(Task::commit).collect();
            for (commit, _) in landings.iter().filter(|(commit, _)| checked.contains(commit)) {
                let (written, later) =
                    (repo.files_changed_by(commit)?, repo.changed_paths(commit, &self.head)?);
                changed.retain(|path| !written.contains(path) || later.contains(path));
            }
        }
        changed.extend(repo.uncommitted()?.into_iter().map(|it| it.path).filter(is_its));
        if !changed.is_empty() {
            let what = format!(
                "was checked before these changed: {}",
                list(changed.iter().take(5).map(|it| it.display()))
            );
            self.gap(
                &plan.id,
                GapCode::EvidenceStale,
                &what,
                format!("undo that, or commit it and run `{}`", redo(&plan.id)),
            );
        }
        Ok(())
    }

    fn summary(&mut self, plan: &Plan, task: &Task) {
        let path = plan.summary_path();
        let next = format!("restore it, as with `git checkout`, or run `{}`", redo(&plan.id));
        match std::fs::read(self.project.root().join(&path))
            .map(|bytes| decode(&bytes).map(sha256).ok())
        {
            Err(_) => self.gap(
                &plan.id,
                GapCode::SummaryMissing,
                &format!("has no summary at {}", path.display()),
                next,
            ),
            Ok(hash) if hash.as_ref() == task.delivered.as_ref().map(|(_, hash)| hash) => {}
            Ok(_) => self.gap(
                &plan.id,
                GapCode::SummaryEdited,
                &format!("has a summary that was edited: {}", path.display()),
                next,
            ),
        }
    }

    fn gap(&mut self, task: &TaskId, code: GapCode, what: &str, next: impl Into<String>) {
        self.gaps.push(Gap {
            task: Some(task.clone()),
            ..Gap::new(code, format!("{task} {what}"), next)
        });
    }
}

fn redo(id: &TaskId) -> String {
    format!("forge run --redo {id}")
}

impl Gap {
    /// The gap that an error in opening a project amounts to, if it is a verdict in itself.
    #[doc(hidden)]
    pub fn of_error(error: &Error) -> Option<Self> {
        let Error::Journal(error @ forge_journal::Error::Damaged { .. }) = error else {
            return None;
        };
        Some(Self::new(
            GapCode::JournalDamaged,
            error.to_string(),
            error.diagnostic().hint.unwrap_or_default(),
        ))
    }

    /// One that concerns no one task.
    fn new(code: GapCode, message: impl Into<String>, next: impl Into<String>) -> Self {
        Self { code, task: None, message: message.into(), next: next.into() }
    }
}

impl fmt::Display for GapCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = format!("{self:?}");
        let parted = name
            .chars()
            .flat_map(|c| c.is_uppercase().then_some('_').into_iter().chain(c.to_uppercase()));
        write!(f, "E{}", parted.collect::<String>())
    }
}

impl Serialize for GapCode {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
