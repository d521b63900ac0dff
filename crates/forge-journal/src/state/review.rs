//! How far the review of one task has come.

use forge_core::review::{Concern, Fate, Judgement, RedTest};
use forge_core::{Failure, ObjectId};

use crate::{Advice, Disposal, Judge, ReviewEnding, Subject, Trial};

/// The review of a task's change, from its first attempt through its rounds of rework. A retry
/// starts another.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Review {
    /// The change as it last passed its checks.
    pub subject: Option<Subject>,
    /// The reviewer's word on the criteria, once it has seen that change.
    pub judgements: Option<Vec<Judgement>>,
    /// The findings of all rounds.
    pub findings: Vec<Concern>,
    /// The tests that were written for them, and have yet to run.
    pub trials: Vec<Trial>,
    /// How many rounds of rework have started.
    pub rounds: u32,
    /// How things stood as the last of them did.
    pub outset: Option<Outset>,
    /// Whether that round has yet to pass its checks.
    pub is_reworking: bool,
    /// The agent that is at work.
    pub asking: Option<Judge>,
    /// What was wrong with each of the last answers, since one that could be used.
    pub faults: Vec<String>,
    /// How it ended.
    pub ending: Option<ReviewEnding>,
    /// Whether the circuit breaker stopped it.
    pub is_tripped: bool,
}

/// How things stood as a round of rework started.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Outset {
    /// The tree that it started from.
    pub commit: ObjectId,
    /// The fingerprints of the accepted findings that are blocking or important.
    pub findings: Vec<String>,
    /// How the round before had failed its checks.
    pub failure: Option<Failure>,
}

impl Review {
    /// The findings with this fate.
    pub fn with(&self, fate: Fate) -> impl Iterator<Item = &Concern> {
        self.findings.iter().filter(move |it| it.fate == fate)
    }

    /// The findings that are neither fixed, rejected nor left for later.
    pub fn unsettled(&self) -> impl Iterator<Item = &Concern> {
        self.findings.iter().filter(|it| is_unsettled(it))
    }

    /// The findings that are left for later.
    pub fn follow_ups(&self) -> impl Iterator<Item = &Concern> {
        self.findings.iter().filter(|it| matches!(it.fate, Fate::Parked | Fate::Deferred))
    }

    /// The fingerprints of the accepted findings that are blocking or important.
    #[doc(hidden)]
    pub fn grave(&self) -> Vec<String> {
        self.with(Fate::Accepted)
            .filter(|it| it.is_grave())
            .map(|it| it.fingerprint.clone())
            .collect()
    }

    /// The tests that Forge saw fail, which the task must pass.
    #[doc(hidden)]
    pub fn red_tests(&self) -> impl Iterator<Item = (&Concern, &RedTest)> {
        self.findings.iter().filter_map(|it| Some((it, it.test.as_ref()?)))
    }

    /// Whether it has started, and neither ended nor given way to a retry.
    pub fn is_open(&self) -> bool {
        self.subject.is_some() && self.ending.is_none()
    }

    /// Puts a change up for review.
    #[doc(hidden)]
    pub fn request(&mut self, subject: &Subject) {
        (self.subject, self.judgements, self.ending) = (Some(subject.clone()), None, None);
        self.is_reworking = false;
        self.faults.clear();
    }

    /// Takes in what came of asking an agent.
    #[doc(hidden)]
    pub fn take(&mut self, advice: &Advice) {
        self.asking = None;
        match advice {
            Advice::CutOff { .. } => return,
            Advice::Malformed { errors } => return self.faults.push(errors.clone()),
            Advice::Reviewed { criteria, findings } => {
                self.judgements = Some(criteria.clone());
                self.findings.retain(|old| {
                    old.fate != Fate::Open && findings.iter().all(|new| new.id != old.id)
                });
                let gone = self.findings.iter_mut().filter(|old| old.fate == Fate::Accepted);
                gone.for_each(|old| old.fate = Fate::Fixed);
                self.findings.extend(findings.iter().cloned());
            }
            Advice::Sorted { verdicts } => self.dispose(verdicts),
            Advice::Tests { trials, verdicts } => {
                self.trials.clone_from(trials);
                self.dispose(verdicts);
            }
        }
        self.faults.clear();
    }

    pub(super) fn take_trials(&mut self, red: &[String], verdicts: &[Disposal]) {
        for Trial { finding, test } in std::mem::take(&mut self.trials) {
            if let Some(concern) =
                self.findings.iter_mut().find(|it| it.id == finding && red.contains(&finding))
            {
                concern.test = Some(test);
            }
        }
        self.dispose(verdicts);
    }

    pub(super) fn start_round(&mut self, commit: ObjectId, failure: Option<Failure>) {
        self.outset = Some(Outset { commit, findings: self.grave(), failure });
        (self.rounds, self.is_reworking) = (self.rounds + 1, true);
    }

    /// What is unsettled becomes a follow-up.
    pub(super) fn end(&mut self, ending: &ReviewEnding) {
        let why = match ending {
            ReviewEnding::Passed => "it was not put right in its one round",
            ReviewEnding::Dropped => "review was turned off",
            // The next run goes on from here.
            ReviewEnding::Unanswered { .. } => return self.ending = Some(ending.clone()),
        };
        for concern in self.findings.iter_mut().filter(|it| is_unsettled(it)) {
            (concern.fate, concern.reason, concern.test) = (Fate::Deferred, why.to_owned(), None);
        }
        (self.ending, self.is_reworking) = (Some(ending.clone()), false);
        if *ending == ReviewEnding::Dropped {
            *self = Self { findings: std::mem::take(&mut self.findings), ..Self::default() };
        }
    }

    /// A person who runs the phase again gives it all its rounds anew.
    pub(super) fn reset_breaker(&mut self) {
        (self.rounds, self.is_tripped) = (u32::from(self.is_reworking), false);
        self.faults.clear();
        self.outset = self
            .outset
            .take()
            .filter(|_| self.is_reworking)
            .map(|it| Outset { failure: None, ..it });
        let escalated = self.findings.iter_mut().filter(|it| it.fate == Fate::Escalated);
        escalated.for_each(|it| it.fate = Fate::Accepted);
    }

    fn dispose(&mut self, verdicts: &[Disposal]) {
        for Disposal { finding, fate, reason } in verdicts {
            if let Some(concern) = self.findings.iter_mut().find(|it| it.id == *finding) {
                (concern.fate, concern.reason) = (*fate, reason.clone());
            }
        }
    }
}

fn is_unsettled(concern: &Concern) -> bool {
    matches!(concern.fate, Fate::Open | Fate::Accepted | Fate::Escalated)
}
