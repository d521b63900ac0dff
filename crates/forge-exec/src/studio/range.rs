//! A review and a triage of commits that no run made.

use forge_core::review::{Concern, Fate, Judgement};
use forge_core::{Criterion, Diagnostic, Evidence, Gate, GateReport, ObjectId, TaskId, Usage};
use forge_gates::{debt, delta, tamper};
use forge_journal::{Judge, Review, Subject};

use super::{Sitting, Studio};
use crate::answers::review::{advice, docket};
use crate::prompt::review::Brief;
use crate::{Project, Result, Seat};

/// What to review.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ReviewRequest {
    /// The commit before the change.
    pub base: ObjectId,
    /// The commit after it.
    pub tip: ObjectId,
    /// The task whose plan it is held against.
    pub plan: Option<TaskId>,
    /// The round before, so that a finding which is worded anew keeps its fingerprint.
    pub previous: delta::Review,
}

/// What came of it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RangeReview {
    /// The plan's criteria that no command checks, each with the reviewer's word.
    pub criteria: Vec<(Criterion, Judgement)>,
    /// What it found, as triage sorted that.
    pub findings: Vec<Concern>,
    /// What it cost.
    pub usage: Usage,
}

impl RangeReview {
    /// Whether triage accepted no blocking or important finding.
    pub fn has_passed(&self) -> bool {
        !self.findings.iter().any(|it| it.fate == Fate::Accepted && it.is_grave())
    }
}

impl ReviewRequest {
    /// The change from `base` to `tip`, with no plan.
    pub fn new(base: ObjectId, tip: ObjectId) -> Self {
        Self { base, tip, plan: None, previous: delta::Review::default() }
    }
}

impl Project {
    /// Has a change reviewed, and the findings sorted. Nothing is reworked, and nothing is recorded.
    #[doc(hidden)]
    pub fn review(mut self, request: &ReviewRequest, sitting: Sitting) -> Result<RangeReview> {
        let ReviewRequest { base, tip, .. } = request;
        let change = self.repo.change(base, tip)?;
        if change.is_empty() {
            let hint = "write the range as BASE...TIP, such as origin/main...HEAD";
            return Err(Diagnostic::error("the range changes no file").hint(hint).into());
        }
        let plan = request
            .plan
            .as_ref()
            .map(|id| self.catalog.plan(id).cloned().ok_or_else(|| self.no_such_task(id)))
            .transpose()?;
        let recorder = self.lock()?;
        let mut studio = Studio::open(self, recorder, None, Seat::Review, sitting)?;
        studio.commit = tip.clone();

        let shortcuts = debt::collect(&change).iter().map(debt::Shortcut::finding).collect();
        let gates = vec![
            GateReport::of(Gate::Tamper, tamper::judge(&change)),
            GateReport::of(Gate::Debt, shortcuts),
        ];
        let evidence = Evidence::default()
            .with_gates(gates)
            .with_reach(studio.site.atlas.reach(base, tip, &change));
        let criteria = plan
            .iter()
            .flat_map(|plan| plan.criteria())
            .filter(|it| it.command.is_none())
            .collect();
        let subject = Subject::new(base.clone(), tip.clone(), String::new(), criteria, evidence);
        let mut review = Review::default();
        review.findings = (1..).zip(&request.previous.findings).map(earlier).collect();
        review.request(&subject);

        for judge in [Judge::Review, Judge::Triage] {
            if judge == Judge::Triage && docket(&review, judge).is_empty() {
                break;
            }
            let advice = studio.insist(
                Seat::of(judge),
                Brief::role(judge),
                |site, worktree, fault| {
                    let (plan, review, subject) = (plan.as_deref(), &review, &subject);
                    let brief =
                        Brief { site, plan, guidance: &[], decisions: &[], review, subject };
                    brief.prompt(judge, worktree, fault)
                },
                |studio, report, _| advice(&studio.site, &review, &subject, judge, report),
            )?;
            review.take(&advice);
        }
        let judged = |criterion: Criterion| {
            let judgement = review.judgements.iter().flatten().find(|it| it.id == criterion.id)?;
            Some((criterion, judgement.clone()))
        };
        let criteria = subject.criteria.into_iter().filter_map(judged).collect();
        Ok(RangeReview { criteria, findings: review.findings, usage: studio.usage })
    }
}

fn earlier((number, entry): (u32, &delta::Entry)) -> Concern {
    let mut concern =
        Concern::new(entry.severity, entry.file.clone(), entry.line, entry.issue.clone());
    (concern.id, concern.fingerprint, concern.fate) =
        (format!("F{number}"), entry.fingerprint.clone(), Fate::Accepted);
    concern
}
