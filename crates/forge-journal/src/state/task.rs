//! One task's progress.

use forge_core::doubt::Decided;
use forge_core::review::Concern;
use forge_core::{Decision, Evidence, Failure, FailureKind, ObjectId, Script, TaskId, Usage};

use crate::{
    Adoption, Approval, Candidate, Deferral, Escalation, Hold, Learning, Obligation, Reopening,
    RepairOutcome, Reply, Review, SplitPlan, Taken, TaskEvent, TaskInfo,
};

/// Everything that the journal knows of one task.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Task {
    /// Its plan, in brief.
    pub info: TaskInfo,
    /// Where it stands.
    pub stage: Stage,
    /// Its attempts, oldest first.
    pub attempts: Vec<Attempt>,
    /// The retries that it has used.
    pub retries: u32,
    /// What its agents have spent since it last started afresh.
    pub spent: Usage,
    /// How many agents were asked for a split of it.
    pub splits_asked: u32,
    /// Why the last of those was asked, until it has answered.
    pub splitting: Option<String>,
    /// What was wrong with the form of the last one's answer.
    pub split_fault: Option<String>,
    /// The review of its change.
    pub review: Review,
    /// How many agents its reviews have asked.
    pub consultations: u32,
    /// What its agents were unsure of. The assumptions of a tree that was thrown away go with it.
    pub decisions: Vec<Decided>,
    /// The user's commit once it was delivered, and the SHA-256 of its summary then.
    pub delivered: Option<(ObjectId, String)>,
    /// What an agent that was cut off had written, until another runs to its end.
    pub unfinished: Option<Candidate>,
    /// The first of the files that its commit changes.
    pub files: Vec<String>,
    /// Whether a split was tried and no valid one found.
    pub split_refused: bool,
    /// The latest failure, until the task is done or starts afresh.
    pub failure: Option<Failure>,
    /// The latest tree of an attempt that ran to its end, or of a person's fix.
    pub candidate: Option<Candidate>,
    /// A person's approval of what that tree changes.
    pub approval: Option<Approval>,
    /// The verify commands of other tasks that it has broken.
    pub must_pass: Vec<Obligation>,
    /// Its own verify commands that no longer apply, each with the task that made it so.
    pub obsolete: Vec<(Script, TaskId)>,
    /// The plan files of its halves, if Forge split it.
    pub split: Vec<SplitPlan>,
    /// The worktree in which a person is fixing it.
    pub taken: Option<Taken>,
    /// Whether `candidate` is a person's work.
    pub fixed_by_person: bool,
    /// Whether it was reopened on purpose, so that an old trailer or summary no longer counts.
    pub disowned: bool,
    /// Whether its summary or its halves' plans are still to be delivered.
    pub owes_files: bool,
    /// What the reviews of its earlier landings left for later.
    pub(crate) earlier_follow_ups: Vec<Concern>,
    /// The stage and the tree that it goes back to if a person's fix fails.
    before_fix: Option<(Stage, Option<Candidate>)>,
}

/// One run of an agent on a task.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Attempt {
    /// What the agent said, and the summary that it wrote.
    pub words: String,
    /// What it would have later tasks know.
    pub learnings: Vec<Learning>,
    /// Its round, if it was rework.
    pub rework: Option<u32>,
    /// Whether it came before the task last started afresh.
    pub superseded: bool,
    /// What it cost.
    pub usage: Usage,
    /// Why it did not land.
    pub failure: Option<Failure>,
    /// Why it was cut off, if it was.
    pub abandoned: Option<String>,
    /// The repair that followed it.
    pub repair: Option<Decision>,
}

/// Where a task stands.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Stage {
    /// It needs an attempt.
    Pending,
    /// An agent is at work.
    Working,
    /// Its tree waits to be checked on the tip.
    Queued,
    /// Its agent has asked something that only a person can answer.
    Asking,
    /// It passed, and is being reviewed.
    Reviewing,
    /// It passed, and waits for a person's approval.
    Waiting(Hold),
    /// It passed, and the run branch is about to move.
    Landing {
        /// Its commit.
        commit: ObjectId,
        /// What was checked.
        evidence: Evidence,
    },
    /// It waits for the repair tree.
    Failed,
    /// It is done.
    Done(Done),
    /// Its halves stand for it.
    Decomposed,
    /// It was deferred.
    Pruned(Deferral),
    /// It needs a person.
    Escalated(Escalation),
}

/// The ways of being done.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Done {
    /// Its work is in this commit, on this evidence.
    Landed(ObjectId, Evidence),
    /// Its verify passed with no change.
    Unchanged(Evidence),
    /// Something other than this journal says so.
    Adopted(Adoption),
}

impl Stage {
    /// Whether the task's work is there.
    pub fn is_done(&self) -> bool {
        matches!(self, Self::Done(_))
    }

    /// Whether it is between the start of an attempt and the verdict on it.
    pub fn is_under_way(&self) -> bool {
        matches!(self, Self::Working | Self::Queued | Self::Reviewing | Self::Landing { .. })
    }

    /// Whether only a person can move it on.
    pub fn needs_person(&self) -> bool {
        matches!(self, Self::Escalated(_) | Self::Waiting(_) | Self::Asking)
    }

    /// Whether a run has nothing more to do for the task, and nothing waits for it.
    pub fn is_settled(&self) -> bool {
        matches!(self, Self::Done(_) | Self::Decomposed | Self::Pruned(_))
    }
}

impl Task {
    pub(super) fn new(info: TaskInfo) -> Self {
        Self {
            info,
            stage: Stage::Pending,
            attempts: Vec::new(),
            retries: 0,
            spent: Usage::default(),
            splits_asked: 0,
            splitting: None,
            split_fault: None,
            review: Review::default(),
            consultations: 0,
            decisions: Vec::new(),
            delivered: None,
            unfinished: None,
            files: Vec::new(),
            split_refused: false,
            failure: None,
            candidate: None,
            approval: None,
            must_pass: Vec::new(),
            obsolete: Vec::new(),
            split: Vec::new(),
            taken: None,
            fixed_by_person: false,
            disowned: false,
            owes_files: false,
            earlier_follow_ups: Vec::new(),
            before_fix: None,
        }
    }

    /// The number of its latest attempt, or 0.
    pub fn attempt_number(&self) -> u32 {
        u32::try_from(self.attempts.len()).unwrap_or(u32::MAX)
    }

    /// The commit that holds its work.
    pub fn commit(&self) -> Option<&ObjectId> {
        match &self.stage {
            Stage::Done(
                Done::Landed(commit, _) | Done::Adopted(Adoption::Trailer { commit, .. }),
            ) => Some(commit),
            _ => None,
        }
    }

    /// What Forge checked, if it saw the task done.
    pub fn evidence(&self) -> Option<&Evidence> {
        match &self.stage {
            Stage::Done(Done::Landed(_, evidence) | Done::Unchanged(evidence)) => Some(evidence),
            _ => None,
        }
    }

    /// The attempts that its latest tree is the work of: one, and then the rounds of rework.
    pub(crate) fn lineage(&self) -> &[Attempt] {
        &self.attempts[self.attempts.iter().rposition(|it| it.rework.is_none()).unwrap_or(0)..]
    }

    pub(super) fn describe(&mut self, info: TaskInfo) {
        if !info.halves.is_empty() {
            self.stage = Stage::Decomposed;
        } else if self.stage == Stage::Decomposed {
            self.start_afresh();
        }
        self.info = info;
    }

    pub(super) fn mark_delivered(&mut self) {
        self.owes_files = false;
        if let Stage::Done(Done::Adopted(Adoption::Trailer { delivered, .. })) = &mut self.stage {
            *delivered = true;
        }
        self.taken.take_if(|_| self.stage.is_done() && self.fixed_by_person);
    }

    pub(super) fn requeue(&mut self) {
        (self.stage, self.owes_files) = (Stage::Queued, false);
        self.obsolete.clear();
    }

    pub(super) fn apply(&mut self, event: &TaskEvent, tip: Option<&ObjectId>) {
        event.usage().into_iter().for_each(|usage| self.spent.add(usage));
        match event {
            TaskEvent::Adopted(adoption) => {
                (self.stage, self.failure) = (Stage::Done(Done::Adopted(adoption.clone())), None)
            }
            TaskEvent::Reopened { why: Reopening::NewTry | Reopening::Unblocked } => {
                self.try_anew()
            }
            TaskEvent::Reopened { .. } => self.start_afresh(),
            TaskEvent::AttemptStarted { .. } => {
                if !self.review.is_reworking {
                    self.review = Review::default();
                    self.decisions.retain(|it| it.answer.is_some() || self.unfinished.is_some());
                }
                self.stage = Stage::Working;
                let rework = self.review.is_reworking.then_some(self.review.rounds);
                self.attempts.push(Attempt { rework, ..Attempt::default() });
            }
            TaskEvent::AttemptFinished {
                words,
                learnings,
                decisions,
                usage,
                candidate,
                failure,
                ..
            } => {
                self.note(|attempt| (attempt.words, attempt.usage) = (words.clone(), *usage));
                self.note(|attempt| attempt.learnings.clone_from(learnings));
                (self.stage, self.candidate, self.fixed_by_person) =
                    (Stage::Queued, Some(candidate.clone()), false);
                (self.unfinished, self.approval) = (None, None);
                note_decisions(&mut self.decisions, decisions);
                // An agent that stops to ask has not failed, whatever state it leaves.
                match failure {
                    Some(failure) if failure.kind.stops_the_run() || !self.is_asking() => {
                        self.fail(failure)
                    }
                    _ if self.is_asking() => {
                        (self.stage, self.unfinished, self.failure) =
                            (Stage::Asking, Some(candidate.clone()), None)
                    }
                    _ => {}
                }
            }
            TaskEvent::Answered(reply) => {
                note_reply(&mut self.decisions, reply);
                if self.stage == Stage::Asking && !self.is_asking() {
                    self.stage = Stage::Pending;
                }
            }
            TaskEvent::ReviewRequested(subject) => {
                // What was reviewed is what is built on, with the hooks' edits and without what was reverted.
                if let Some(candidate) =
                    self.candidate.as_mut().filter(|_| subject.commit != subject.parent)
                {
                    (candidate.base, candidate.commit) =
                        (subject.parent.clone(), subject.commit.clone());
                }
                (self.stage, self.failure) = (Stage::Reviewing, None);
                self.review.request(subject);
            }
            TaskEvent::ConsultationStarted { judge, .. } => {
                (self.review.asking, self.consultations) = (Some(*judge), self.consultations + 1)
            }
            TaskEvent::ConsultationEnded { advice, .. } => self.review.take(advice),
            TaskEvent::TestsTried { red, verdicts } => self.review.take_trials(red, verdicts),
            TaskEvent::ReworkOrdered { .. } => {
                if let Some(candidate) = &self.candidate {
                    self.review.start_round(candidate.commit.clone(), self.failure.clone());
                }
                self.stage = Stage::Pending;
            }
            TaskEvent::ReviewEnded(ending) => {
                // A round that is given up leaves the change as it last passed.
                let passed = self.review.subject.as_ref().filter(|_| self.review.is_reworking);
                if let Some((candidate, subject)) = self.candidate.as_mut().zip(passed) {
                    (candidate.base, candidate.commit) =
                        (subject.parent.clone(), subject.commit.clone());
                }
                (self.stage, self.failure, self.unfinished) = (Stage::Queued, None, None);
                self.review.end(ending);
            }
            TaskEvent::BreakerTripped { failure, .. } => {
                self.note(|attempt| _ = attempt.failure.get_or_insert_with(|| failure.clone()));
                (self.failure, self.review.is_tripped) = (Some(failure.clone()), true);
            }
            TaskEvent::AttemptAbandoned { reason, usage, candidate, .. } => {
                self.unfinished = candidate.clone().or(self.unfinished.take());
                self.note(|attempt| {
                    (attempt.abandoned, attempt.usage) = (Some(reason.clone()), *usage)
                });
                self.stage = Stage::Pending;
            }
            TaskEvent::Failed { failure, must_pass } => {
                self.must_pass
                    .extend(must_pass.clone().filter(|new| !self.must_pass.contains(new)));
                self.fail(failure);
            }
            TaskEvent::LandingStarted { commit, evidence, files, .. } => {
                self.files.clone_from(files);
                self.stage = Stage::Landing { commit: commit.clone(), evidence: evidence.clone() };
            }
            TaskEvent::ApprovalRequested(hold) => {
                (self.stage, self.failure) = (Stage::Waiting(hold.clone()), None)
            }
            TaskEvent::Approved(approval) => {
                (self.stage, self.approval) = (Stage::Queued, Some(approval.clone()))
            }
            TaskEvent::Rejected { by, why } => {
                (self.fixed_by_person, self.before_fix) = (false, None);
                self.fail(&Failure::new(
                    FailureKind::Rejected,
                    format!("{by} sent it back: {why}"),
                ));
                self.stage = Stage::Pending;
            }
            TaskEvent::Landed { commit } => {
                if let Stage::Landing { evidence, .. } = &self.stage {
                    self.finish(Done::Landed(commit.clone(), evidence.clone()));
                }
            }
            // A person who fixed it in their own commits did the work, which the tip then holds.
            TaskEvent::Unchanged { evidence } => {
                self.finish(match tip.filter(|_| self.fixed_by_person) {
                    Some(tip) => Done::Landed(tip.clone(), evidence.clone()),
                    None => Done::Unchanged(evidence.clone()),
                })
            }
            TaskEvent::VerifyObsolete { command, by } => {
                self.obsolete.push((command.clone(), by.clone()))
            }
            TaskEvent::Repair { repair_type, repair_outcome, reason, .. } => {
                self.note(|attempt| {
                    attempt.repair = Some(Decision { repair: *repair_type, reason: reason.clone() })
                });
                (self.review.is_reworking, self.review.subject) = (false, None);
                self.split_refused |= *repair_outcome == RepairOutcome::SplitRefused;
                if *repair_outcome == RepairOutcome::Retrying {
                    (self.stage, self.retries) = (Stage::Pending, self.retries + 1);
                }
            }
            TaskEvent::Decomposed { plans, .. } => {
                (self.stage, self.split, self.owes_files) =
                    (Stage::Decomposed, plans.clone(), true);
            }
            TaskEvent::SplitStarted { reason, .. } => {
                (self.splits_asked, self.splitting) = (self.splits_asked + 1, Some(reason.clone()))
            }
            TaskEvent::SplitProposed { rejected, malformed, .. } => {
                self.splitting = None;
                self.split_fault =
                    rejected.clone().filter(|_| *malformed).or(self.split_fault.take());
            }
            TaskEvent::SteeringApplied { .. }
            | TaskEvent::CheckStarted { .. }
            | TaskEvent::CheckEnded => {}
            TaskEvent::Pruned(deferral) => {
                (self.stage, self.before_fix) = (Stage::Pruned(deferral.clone()), None)
            }
            TaskEvent::Escalated(escalation) => self.stage = Stage::Escalated(escalation.clone()),
            TaskEvent::Taken(taken) => self.taken = Some(taken.clone()),
            TaskEvent::FixSubmitted { candidate } => {
                let before = std::mem::replace(&mut self.stage, Stage::Queued);
                let is_overtaken = matches!(before, Stage::Queued | Stage::Waiting(_));
                self.before_fix.get_or_insert((
                    if is_overtaken { Stage::Pending } else { before },
                    self.candidate.take(),
                ));
                (self.candidate, self.fixed_by_person) = (Some(candidate.clone()), true);
                self.approval = None;
            }
        }
    }

    fn is_asking(&self) -> bool {
        self.decisions.iter().any(Decided::waits)
    }

    /// A review that the breaker stopped goes on from where it was.
    fn try_anew(&mut self) {
        self.stage = if self.is_asking() { Stage::Asking } else { Stage::Pending };
        if self.review.is_tripped {
            self.review.reset_breaker();
            if !self.review.is_reworking {
                (self.stage, self.failure) = (Stage::Reviewing, None);
            }
        }
    }

    fn note(&mut self, change: impl FnOnce(&mut Attempt)) {
        self.attempts.last_mut().map(change);
    }

    fn fail(&mut self, failure: &Failure) {
        if !self.fixed_by_person {
            self.note(|attempt| _ = attempt.failure.get_or_insert_with(|| failure.clone()));
        }
        self.failure = Some(failure.clone());
        let before = self.before_fix.take().filter(|_| self.fixed_by_person);
        (self.stage, self.candidate) =
            before.unwrap_or_else(|| (Stage::Failed, self.candidate.take()));
    }

    fn finish(&mut self, done: Done) {
        (self.stage, self.failure, self.owes_files) = (Stage::Done(done), None, true);
    }

    /// Forgets how the task fared, but not its attempts or its last tree, which a person may want.
    pub(super) fn start_afresh(&mut self) {
        let mut follow_ups = std::mem::take(&mut self.earlier_follow_ups);
        follow_ups.extend(self.review.follow_ups().filter(|_| self.stage.is_done()).cloned());
        let Self { attempts, taken, candidate, splits_asked, consultations, mut decisions, .. } =
            std::mem::replace(self, Self::new(self.info.clone()));
        (self.attempts, self.taken, self.candidate, self.disowned) =
            (attempts, taken, candidate, true);
        self.earlier_follow_ups = follow_ups;
        decisions.retain(|it| it.answer.is_some());
        (self.splits_asked, self.consultations, self.decisions) =
            (splits_asked, consultations, decisions);
        self.attempts.iter_mut().for_each(|attempt| attempt.superseded = true);
    }
}

/// A question that has been answered is not opened again, and only an answer closes one.
pub(super) fn note_decisions(known: &mut Vec<Decided>, new: &[Decided]) {
    for decision in new {
        match known.iter_mut().find(|it| it.id == decision.id) {
            Some(old) if old.answer.is_none() && (decision.waits() || !old.waits()) => {
                old.clone_from(decision)
            }
            Some(_) => {}
            None => known.push(decision.clone()),
        }
    }
}

pub(super) fn note_reply(known: &mut [Decided], reply: &Reply) {
    let asked = known.iter_mut().filter(|it| it.id == reply.decision_id);
    asked.for_each(|it| it.answer = Some(reply.answer.clone()));
}
