//! Whether a change that has passed its checks needs a review, and its receipt once it needs no more.

use forge_core::review::{Concern, Verdict};
use forge_core::text::{count, headline, one_line};
use forge_core::{
    Basis, CheckOrigin, Criterion, CriterionKind, Evidence, Finding, Gate, GateReport, GateStatus,
    ObjectId, Proof, Receipt, Script,
};
use forge_journal::{ReviewEnding, Subject};

use crate::order::CheckOrder;
use crate::site::Site;
use crate::{Result, ReviewWhen};

/// What is to be put before a reviewer, if anything is.
pub(super) fn subject(
    site: &Site,
    order: &CheckOrder,
    commit: &ObjectId,
    evidence: &Evidence,
) -> Option<Subject> {
    let mut criteria = order.plan.criteria();
    criteria.retain(|it| it.command.is_none());
    let has_changed_tests =
        evidence.gates.iter().any(|it| it.gate == Gate::Tamper && !it.findings.is_empty());
    let why = match site.options.review.when {
        _ if order.by_person || order.review.ending.is_some() => return None,
        ReviewWhen::Never => return None,
        // Its steps are for a person to look at, who is asked in any case.
        _ if order.plan.steps.iter().all(|step| step.checkpoint) => return None,
        _ if order.review.is_reworking => "it was reworked",
        _ if order.was_faulted => "an earlier attempt had findings",
        _ if criteria.iter().any(Criterion::is_unrunnable_verify) => {
            "it has a verify that no command checks"
        }
        _ if has_changed_tests => "it changes tests",
        ReviewWhen::Always => "every change is",
        ReviewWhen::Prose => return None,
    };
    let (parent, commit) = (order.tip.clone(), commit.clone());
    Some(Subject::new(parent, commit, why.to_owned(), criteria, evidence.clone()))
}

/// Adds the receipt for `commit`, the review's word, and the verifies that nothing has checked.
pub(super) fn complete(
    site: &Site,
    order: &CheckOrder,
    commit: &ObjectId,
    evidence: &mut Evidence,
) -> Result<()> {
    let (tree, review) = (site.repo.tree_of(commit)?, &order.review);
    let subject = review.subject.as_ref().filter(|_| review.ending.is_some());
    let reviewed = subject.map(|it| site.repo.tree_of(&it.commit)).transpose()?;
    let project = evidence.checks.iter().filter(|it| it.origin == CheckOrigin::Project);
    let project = project.map(|it| Criterion::project_check(Script::new(&it.command)));
    let proofs = order.plan.criteria().into_iter().chain(project).map(|criterion| {
        let mut proof =
            observed(criterion, evidence).unwrap_or_else(|criterion| judged(criterion, order));
        proof.tree = match proof.status {
            Basis::Observed => Some(tree.clone()),
            Basis::Inferred => reviewed.clone(),
            _ => None,
        };
        proof
    });
    let proofs: Vec<Proof> = proofs.collect();
    let unchecked = proofs.iter().filter(|it| !it.holds() && it.criterion.is_unrunnable_verify());
    evidence.not_checked.splice(..0, unchecked.map(|it| described(&it.criterion)));
    evidence.receipt = Some(Box::new(Receipt::new(tree, proofs)));
    if let Some(subject) = subject {
        let reverted = subject.evidence.gates.iter().filter(|it| it.gate == Gate::Rework);
        evidence.gates.extend(reverted.cloned().chain([report(order)]));
    }
    Ok(())
}

fn observed(criterion: Criterion, evidence: &Evidence) -> Result<Proof, Criterion> {
    let is_its = |origin: &CheckOrigin| {
        (*origin == CheckOrigin::Project) == (criterion.kind == CriterionKind::ProjectCheck)
    };
    let command = criterion.command.as_ref().map(Script::as_str);
    let Some(check) =
        evidence.checks.iter().find(|it| Some(&*it.command) == command && is_its(&it.origin))
    else {
        return Err(criterion);
    };
    let how = match &check.known_failures {
        Some(_) => "it fails, but in no way that it did not before".to_owned(),
        None if criterion.text == check.command => "it passed".to_owned(),
        None => format!("the confirmed command passed: {}", headline(&check.command, 200)),
    };
    Ok(Proof::new(criterion, Basis::Observed, how))
}

fn judged(criterion: Criterion, order: &CheckOrder) -> Proof {
    let review = &order.review;
    let asked =
        review.subject.iter().flat_map(|it| &it.criteria).find(|it| it.text == criterion.text);
    let judgement =
        review.judgements.iter().flatten().find(|it| asked.is_some_and(|asked| asked.id == it.id));
    let (status, evidence, checklist) =
        match (&review.ending, judgement.map(|it| (it.verdict, &it.evidence))) {
            (Some(ReviewEnding::Unanswered { .. }), None | Some((Verdict::Unmet, _))) => {
                (Basis::Blocked, "the review did not come to its end".to_owned(), false)
            }
            (Some(_), Some((Verdict::Met, evidence))) => (Basis::Inferred, evidence.clone(), false),
            (Some(_), Some((Verdict::CannotJudge, why))) => {
                (Basis::NotVerified, format!("the code does not tell: {why}"), true)
            }
            (Some(_), Some((Verdict::Unmet, why))) => (
                Basis::NotVerified,
                format!("triage rejected the reviewer's word that it is not met: {why}"),
                true,
            ),
            _ if order.by_person || order.plan.steps.iter().all(|step| step.checkpoint) => (
                Basis::NotVerified,
                "it is left to a person".to_owned(),
                criterion.is_unrunnable_verify(),
            ),
            _ => (
                Basis::NotVerified,
                "no command checks it, and no reviewer was asked".to_owned(),
                false,
            ),
        };
    let mut proof = Proof::new(criterion, status, evidence);
    proof.checklist = checklist;
    proof
}

fn described(criterion: &Criterion) -> String {
    let text = headline(&one_line(&criterion.text), 200);
    match Script::new(&criterion.text).flaw().filter(|_| criterion.kind == CriterionKind::Toothless)
    {
        Some(flaw) => format!("a verify that {flaw}: {text}"),
        None => format!("a verify in prose: {text}"),
    }
}

fn report(order: &CheckOrder) -> GateReport {
    let review = &order.review;
    let finding = |it: &Concern| Finding::new(&it.fate.to_string(), it.to_string());
    if let Some(ReviewEnding::Unanswered { errors }) = &review.ending {
        let mut report =
            GateReport::because(Gate::Review, GateStatus::Unverifiable, headline(errors, 300));
        report.findings = review.unsettled().map(finding).collect();
        return report;
    }
    let left = review.follow_ups().filter(|it| it.is_grave());
    let mut report = GateReport::of(Gate::Review, left.map(finding).collect());
    if review.rounds > 0 {
        report.note = format!("after {} of rework", count(review.rounds as usize, "round"));
    }
    report
}
