//! The gates that read a task's change before it lands.

use std::path::Path;

use forge_core::text::headline;
use forge_core::{FailureKind, FileChange, Finding, Gate, GateReport, GateStatus, ObjectId, Reach};
use forge_gates::secrets::{self, RULES_FILE};
use forge_gates::tier::{self, Tier};
use forge_gates::{approval, debt, tamper};
use forge_journal::ReviewEnding;

use super::account::UNJUSTIFIED;
use super::findings::{report, require_none};
use crate::Result;
use crate::error::Tried;
use crate::order::CheckOrder;
use crate::site::Site;

pub(super) struct Inspection<'a> {
    site: &'a Site,
    order: &'a CheckOrder,
    change: Vec<FileChange>,
}

/// What the tier gate has to say.
pub(super) enum Clearance {
    Clear(GateReport),
    /// A person must approve the change with this digest.
    Held {
        digest: String,
        reasons: Vec<Finding>,
    },
}

impl<'a> Inspection<'a> {
    /// Of the change from the tip to `tree`.
    pub(super) fn new(site: &'a Site, order: &'a CheckOrder, tree: &ObjectId) -> Result<Self> {
        Ok(Self { site, order, change: site.repo.change(&order.tip, tree)? })
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.change.iter().map(|file| file.path.as_path())
    }

    /// `commit` is the one that makes this change.
    pub(super) fn reach(&self, commit: &ObjectId) -> Option<Reach> {
        self.site.atlas.reach(&self.order.tip, commit, &self.change)
    }

    /// The gates that only read. They come before any check, which costs far more.
    pub(super) fn read(&self) -> Tried<Vec<GateReport>> {
        // The agent's tree had none, but a hook may have added one.
        require_none(
            FailureKind::Secret,
            &secrets::judge(&self.site.rules, &self.change, None),
            "",
        )?;
        let shortcuts = debt::collect(&self.change).iter().map(debt::Shortcut::finding).collect();
        Ok(vec![
            report(Gate::Secrets, Vec::new()),
            self.scope()?,
            self.tamper()?,
            report(Gate::Debt, shortcuts),
        ])
    }

    pub(super) fn clearance(&self) -> Clearance {
        let (verdict, plan) = (tier::judge(&self.change), &self.order.plan);
        let checkpoints = plan.steps.iter().filter(|step| step.checkpoint).map(|step| {
            Finding::new(
                "checkpoint",
                format!("the plan has a checkpoint: {}", headline(&step.action, 2000)),
            )
            .at(plan.location.file.to_string_lossy(), Some(step.line))
        });
        // Once delivered, these govern the next run, and with it the rest of this phase.
        let gates = &self.site.options.gates;
        let edit = |path: &Path| {
            let file = self.change.iter().find(|file| file.path == path)?;
            Some(file.finding(
                "gate-settings",
                None,
                "it changes the rules by which later tasks are judged",
            ))
        };
        let (rules, settings) =
            (edit(Path::new(RULES_FILE)), gates.settings_file.as_deref().and_then(edit));
        let mut reasons = Vec::new();
        if let Some(ReviewEnding::Unanswered { errors }) = &self.order.review.ending {
            let open = self.order.review.unsettled().map(ToString::to_string);
            let all = [headline(errors, 400)].into_iter().chain(open);
            reasons.extend(all.map(|text| Finding::new("review", text)));
        }
        reasons.extend(checkpoints.chain(rules).chain(settings));
        let needs_person = !reasons.is_empty()
            || verdict.tier >= if gates.approve_tier_2 { Tier::Two } else { Tier::Three };
        reasons.extend(verdict.findings);
        let mut found = report(Gate::Tier, reasons);
        found.note = verdict.tier.to_string();
        if !needs_person {
            return Clearance::Clear(found);
        }
        let digest = approval::digest(&self.change);
        match self.order.approval.as_ref().filter(|approval| approval.digest == digest) {
            Some(approval) => {
                (found.status, found.note) =
                    (GateStatus::Approved, format!("{}, by {}", verdict.tier, approval.by));
                Clearance::Clear(found)
            }
            None => Clearance::Held { digest, reasons: found.findings },
        }
    }

    fn scope(&self) -> Tried<GateReport> {
        let CheckOrder { plan, candidate, by_person, .. } = self.order;
        if *by_person || plan.files.is_empty() && candidate.scope.is_empty() {
            let why =
                if *by_person { "a person made the change" } else { "the plan lists no files" };
            return Ok(GateReport::because(Gate::Scope, GateStatus::NotRun, why));
        }
        if self.site.options.gates.scope_blocks {
            let unexplained: Vec<_> = candidate
                .scope
                .iter()
                .filter(|finding| finding.rule == UNJUSTIFIED)
                .cloned()
                .collect();
            require_none(
                FailureKind::Scope,
                &unexplained,
                "Leave these files alone, or give a reason for each.",
            )?;
        }
        Ok(report(Gate::Scope, candidate.scope.clone()))
    }

    /// A plan may ask for its own files' tests to change, and a phase may rework the tests that it made.
    fn tamper(&self) -> Tried<GateReport> {
        let found = tamper::judge(&self.change);
        let is_unasked = |finding: &&Finding| {
            !self.order.by_person
                && !finding.file.as_ref().is_some_and(|file| self.order.plan.lists(Path::new(file)))
        };
        let mut unasked: Vec<Finding> = found.iter().filter(is_unasked).cloned().collect();
        if let Some(origin) = self
            .order
            .origin
            .as_ref()
            .filter(|origin| !unasked.is_empty() && self.site.repo.has(origin))
        {
            let from_origin = |file: &FileChange| {
                Ok(FileChange::new(
                    &file.path,
                    self.site.repo.read(origin, &file.path)?,
                    file.after.clone(),
                ))
            };
            let older =
                tamper::judge(&self.change.iter().map(from_origin).collect::<Result<Vec<_>>>()?);
            let is_same = |one: &Finding, other: &Finding| {
                (&one.file, &one.rule) == (&other.file, &other.rule)
                    && (one.line == other.line || one.message == other.message)
            };
            unasked.retain(|finding| older.iter().any(|other| is_same(finding, other)));
        }
        let advice = "The plan does not list these files. Leave their tests as they are, and change the code so that they pass.";
        require_none(FailureKind::Tampering, &unasked, advice)?;
        Ok(report(Gate::Tamper, found))
    }
}
