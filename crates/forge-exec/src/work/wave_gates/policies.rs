//! The wave gates whose failure stops a run: scanner, secrets, retention and audit.

use std::path::Path;

use forge_agent::Exit;
use forge_core::text::abridge;
use forge_core::{
    Diagnostic, Failure, FailureKind, Finding, Gate, GateReport, GateStatus, ObjectId, as_text,
};
use forge_gates::{retention, sarif, secrets};

use crate::bench::{Bench, Log, clear};
use crate::error::{Tried, verdict};
use crate::manifest::names_dependencies;
use crate::order::GatesOrder;
use crate::site::Site;
use crate::work::findings::require_none;
use crate::{Result, Scanner};

#[derive(Clone, Copy)]
pub(super) enum Policy {
    Scanner,
    Secrets,
    Retention,
    Audit,
}

/// Judges commits by what they add to the user's.
pub(super) struct Policies<'a> {
    site: &'a Site,
    base: &'a ObjectId,
    /// Up to here, no commit needs reading for secrets again.
    cleared: &'a ObjectId,
}

impl<'a> Policies<'a> {
    pub(super) fn new(site: &'a Site, order: &'a GatesOrder) -> Self {
        let base = &order.branch.base;
        let gated = order.branch.above_floor().rfind(|it| it.gated).filter(|_| !order.fresh);
        Self { site, base, cleared: gated.map_or(base, |landing| &landing.commit) }
    }

    /// What to report of a gate if it does not fail on `tip`. One that is not run has nothing to judge.
    pub(super) fn outlook(&self, policy: Policy, tip: &ObjectId) -> Result<GateReport> {
        let gates = &self.site.options.gates;
        let (gate, is_configured) = match policy {
            Policy::Scanner => (Gate::Scanner, gates.scanner.is_some()),
            Policy::Secrets => (Gate::Secrets, true),
            Policy::Retention => (Gate::Retention, gates.retention.is_some()),
            Policy::Audit => (Gate::Audit, gates.audit.is_some()),
        };
        Ok(match () {
            () if !is_configured => GateReport::because(gate, GateStatus::NotRun, "not configured"),
            () if gate == Gate::Audit && !self.changes_dependencies(tip)? => {
                GateReport::because(gate, GateStatus::NotRun, "no manifest changed")
            }
            () => GateReport::of(gate, Vec::new()),
        })
    }

    /// `bench` gives a worktree for those gates that run a command.
    pub(super) fn probe<'b>(
        &self,
        policy: Policy,
        commit: &ObjectId,
        bench: impl FnOnce() -> Result<Bench<'b>>,
        log: &Log,
    ) -> Tried<()> {
        let (site, gates) = (self.site, &self.site.options.gates);
        match (policy, &gates.scanner, &gates.retention, &gates.audit) {
            (Policy::Secrets, ..) => {
                let mut found = Vec::new();
                site.repo.each_commit(self.cleared, commit, |id, change| {
                    found.extend(secrets::judge(&site.rules, change, Some(id)))
                })?;
                Ok(require_none(
                    FailureKind::Secret,
                    &found,
                    "Rewrite that commit: a later one that removes the secret leaves it in the history.",
                )?)
            }
            (Policy::Scanner, Some(scanner), ..) => {
                let mut bench = bench()?;
                let mut scan = |commit: &ObjectId| -> Tried<Vec<Finding>> {
                    let (tree, results) = (site.repo.tree_of(commit)?, bench.results);
                    results.scans.with(&[tree.as_str()], |known| {
                        let found = known.take().filter(|_| !bench.repeats || commit == self.base);
                        let found =
                            found.map_or_else(|| scan(&mut bench, scanner, commit, log), Ok)?;
                        Ok(known.insert(found).clone())
                    })
                };
                let found = scan(commit)?;
                let known = (!found.is_empty()).then(|| verdict(scan(self.base))).transpose()?;
                let new = sarif::new_since(&known.and_then(Result::ok).unwrap_or_default(), found);
                Ok(require_none(FailureKind::CriticalFinding, &new, "")?)
            }
            (Policy::Retention, _, Some(document), _) => {
                let policy =
                    site.repo.read(commit, Path::new(document.as_str()))?.unwrap_or_default();
                let found =
                    retention::judge(&site.repo.change(self.base, commit)?, &as_text(&policy));
                Ok(require_none(
                    FailureKind::Retention,
                    &found,
                    &format!("Say in {document} how long each of these fields is kept."),
                )?)
            }
            (Policy::Audit, .., Some(audit)) if self.changes_dependencies(commit)? => {
                let outcome = bench()?.run_setting(commit, audit, log)?;
                let ran = &outcome.ran;
                if let Exit::Code(126 | 127) = ran.exit {
                    let fault = Diagnostic::error(format!(
                        "the audit `{audit}` cannot be started\n{}",
                        abridge(&ran.output, 1000)
                    ));
                    return Err(fault.hint("install it, or correct `audit` under [gates] in forge.toml; no task is at fault").into());
                }
                let passed = ran.require_success(FailureKind::Audit, &format!("`{audit}`"));
                // One that timed out has not passed either.
                Ok(passed.map_err(|failure| {
                    Failure::new(FailureKind::Audit, failure.message).with_output(failure.output)
                })?)
            }
            _ => Ok(()),
        }
    }

    fn changes_dependencies(&self, commit: &ObjectId) -> Result<bool> {
        Ok(self
            .site
            .repo
            .changed_paths(self.base, commit)?
            .iter()
            .any(|path| names_dependencies(path)))
    }
}

/// Scanners exit with an error on any finding, so only the report counts.
fn scan(bench: &mut Bench, scanner: &Scanner, commit: &ObjectId, log: &Log) -> Tried<Vec<Finding>> {
    bench.furnish(commit, commit, log)?;
    // A report that a task has committed must not speak for the scanner.
    clear(bench.path(), Path::new(scanner.report.as_str()))?;
    let ran = bench.run_script(&scanner.command, log)?;
    let report = forge_core::file::bytes(
        &bench.path().join(scanner.report.as_str()),
        forge_gates::Document::Sarif.most_bytes() as u64,
    )
    .map_err(|error| format!("cannot be read: {error}"));
    let here = format!("{}/", bench.path().display());
    let found = report.and_then(|bytes| {
        sarif::critical(&as_text(&bytes).replace(&here, "")).map_err(|error| format!("is {error}"))
    });
    found.map_err(|why| {
        let message =
            format!("the scanner could not judge: it {}, and {} {why}", ran.exit, scanner.report);
        Failure::new(FailureKind::CriticalFinding, message)
            .with_output(abridge(&ran.output, 4000))
            .into()
    })
}
