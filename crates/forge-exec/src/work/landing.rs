//! Puts a tree on the tip, commits it, and checks exactly that commit.
//!
//! The tip may be the commit of a task ahead in the queue, which has yet to land.

use std::path::{Path, PathBuf};
use std::thread;

use forge_core::review::Fate;
use forge_core::text::list;
use forge_core::{
    Check, CheckOrigin, Diagnostic, Evidence, Failure, FailureKind, GateReport, KnownFailures,
    ObjectId, PathPattern,
};
use forge_git::Author;
use forge_journal::{Event, Hold, LogFile, Ruling, TaskEvent};

use super::hooks::Hooks;
use super::inspection::{Clearance, Inspection};
use super::test_gates::TestGates;
use super::{Tether, receipt, rework};
use crate::bench::{Bench, Log, Slot};
use crate::error::{Tried, verdict};
use crate::order::CheckOrder;
use crate::site::Site;
use crate::{BaseCheck, Result};

/// How many of a commit's files the journal names.
pub(super) const FILES_NAMED: usize = 50;

pub(super) fn check(site: &Site, order: &CheckOrder, tether: Tether) -> Result<Vec<Event>> {
    let log = Log(site.store.attempt_log(&order.plan.id, order.attempt, LogFile::Verify));
    let what = if order.by_person { "A person's fix" } else { "The change" };
    log.append(&format!("# {what} on top of {}", order.tip.short()))?;
    let mut bench = Bench::open(site, &Slot::Check, &order.tip)?;
    bench.cancel = tether.cancel;
    let mut checking =
        Checking { site, order, tether, bench, log, rework: None, changed: Vec::new() };
    let checked = checking.run();
    if checked.is_err() {
        // A tree that fails or is stopped may have damaged what is installed, which later trees rely on.
        checking.bench.forget_setup()?;
    }
    let event = match verdict(checked)? {
        Ok(event) => event,
        Err(failure) => TaskEvent::Failed {
            failure: site
                .explain(with_reverts(with_ignored(failure, order), checking.rework.as_ref())),
            must_pass: None,
        },
    };
    Ok(vec![Event::Task(order.plan.id.clone(), event)])
}

/// Adds the likeliest reason that a check which passed for the agent fails here.
fn with_ignored(failure: Failure, order: &CheckOrder) -> Failure {
    use FailureKind::{NoChange, ProjectCheck, Verify};
    let ignored = &order.candidate.ignored;
    if ignored.is_empty() || !matches!(failure.kind, Verify | ProjectCheck | NoChange) {
        return failure;
    }
    let output = format!(
        "{}\n\nChecks run in a clean checkout, with only what [worktree] setup installs. \
         These paths are ignored by git, so they are not in it: {}",
        failure.output,
        list(ignored)
    );
    failure.with_output(output.trim_start())
}

/// The tree that failed is not quite the one that the agent left.
fn with_reverts(failure: Failure, rework: Option<&GateReport>) -> Failure {
    let notes = rework.iter().flat_map(|it| &it.findings).map(|it| format!("\n{it}"));
    let output = failure.output.clone() + &notes.collect::<String>();
    failure.with_output(output)
}

struct Checking<'a> {
    site: &'a Site,
    order: &'a CheckOrder,
    tether: Tether<'a>,
    bench: Bench<'a>,
    log: Log,
    /// What the rework gate said, after a round.
    rework: Option<GateReport>,
    /// The paths in which the commit differs from the tip.
    changed: Vec<PathBuf>,
}

impl Checking<'_> {
    fn run(&mut self) -> Tried<TaskEvent> {
        let (site, CheckOrder { plan, candidate, tip, review, .. }) = (self.site, self.order);
        let mut work = candidate.commit.clone();
        if let Some(subject) = review.subject.as_ref().filter(|_| review.is_reworking) {
            let (commit, report) = rework::gate(site, review, subject, candidate)?;
            (work, self.rework) = (commit, Some(report));
        }
        let merge = site.repo.put_on(tip, &candidate.base, &work)?;
        if !merge.conflicts.is_empty() {
            let files = list(merge.conflicts.iter().map(|path| path.display()));
            self.log.append(&format!("[merge conflict in {files}]\n"))?;
            let message = format!("the change conflicts with work that landed first, in {files}");
            // The retry starts over, and must not bring these back.
            let found =
                review.findings.iter().filter(|it| matches!(it.fate, Fate::Accepted | Fate::Fixed));
            let found: String =
                found.map(|it| format!("A review of it had found {it}\n")).collect();
            return Err(Failure::new(FailureKind::MergeConflict, message)
                .with_output(found)
                .into());
        }
        let tip_tree = site.repo.tree_of(tip)?;
        if merge.tree == tip_tree
            && site.repo.tree_of(&work)? != site.repo.tree_of(&candidate.base)?
        {
            // The work was done, and the very same has reached the tip by another way.
            (self.tether.on_stacked)(tip);
            let evidence = self.gather_evidence(tip)?;
            return self.clear(&Inspection::new(site, self.order, tip)?, tip, evidence);
        }
        // Hooks may run the tests, and what reading can find should not wait for that.
        let mut inspection = Inspection::new(site, self.order, &merge.tree)?;
        let mut gates = inspection.read()?;
        let mut hooks = Hooks { site, bench: &mut self.bench, plan, log: &self.log };
        let tree = if merge.tree == tip_tree {
            merge.tree.clone()
        } else {
            hooks.pre_commit(tip, &merge.tree)?
        };
        if tree == tip_tree {
            (self.tether.on_stacked)(tip);
            let evidence = self.unchanged()?;
            return self.clear(&Inspection::new(site, self.order, tip)?, tip, evidence);
        }
        if tree != merge.tree {
            inspection = Inspection::new(site, self.order, &tree)?;
            gates = inspection.read()?;
        }
        let message = hooks.message(tip, &tree)?;
        let commit = site.repo.commit(&tree, &[tip], &message, Author::User).map_err(|error| {
            Diagnostic::error(format!("cannot commit {}: {error}", plan.id)).hint(
                "make sure that `git commit` can sign without asking; the agent's work is kept",
            )
        })?;
        self.changed = inspection.paths().map(Path::to_owned).collect();
        let pending = site.results.expect(&commit);
        let read = Evidence::default().with_gates(gates);
        // Those behind it need not build on a commit that is going to wait.
        let will_wait = receipt::subject(site, self.order, &commit, &read).is_some()
            || matches!(inspection.clearance(), Clearance::Held { .. });
        (self.tether.on_stacked)(if will_wait { tip } else { &commit });
        let (evidence, reach) = thread::scope(|scope| {
            let reach = scope.spawn(|| inspection.reach(&commit));
            (self.test(&commit, read.gates), reach.join().unwrap_or_default())
        });
        drop(pending);
        self.clear(&inspection, &commit, evidence?.with_reach(reach))
    }

    /// Runs every check on a new commit that has passed `gates`.
    fn test(&mut self, commit: &ObjectId, mut gates: Vec<GateReport>) -> Tried<Evidence> {
        let evidence = self.gather_evidence(commit)?;
        let check = evidence.checks.iter().find(|check| check.origin == CheckOrigin::Project);
        let tests = TestGates { site: self.site, tip: &self.order.tip, commit, log: &self.log };
        gates.extend(tests.judge(&mut self.bench, check)?);
        Ok(evidence.with_gates(gates))
    }

    /// Lets a commit that has passed go on to land, unless it must wait for a review or for a person.
    fn clear(
        &self,
        inspection: &Inspection,
        commit: &ObjectId,
        mut evidence: Evidence,
    ) -> Tried<TaskEvent> {
        let (site, CheckOrder { plan, tip, .. }) = (self.site, self.order);
        let (parent, commit) = (tip.clone(), commit.clone());
        evidence.gates.extend(self.rework.clone());
        if let Some(subject) = receipt::subject(site, self.order, &commit, &evidence) {
            site.repo.pin(&format!("{}/reviewed-{}", plan.id, self.order.attempt), &commit)?;
            return Ok(TaskEvent::ReviewRequested(subject));
        }
        receipt::complete(site, self.order, &commit, &mut evidence)?;
        match inspection.clearance() {
            Clearance::Clear(report) => evidence.gates.push(report),
            Clearance::Held { digest, reasons } => {
                site.repo.pin(&format!("{}/waiting", plan.id), &commit)?;
                Ruling::discard(&site.store, &plan.id);
                return Ok(TaskEvent::ApprovalRequested(Hold::new(
                    parent, commit, digest, reasons, evidence,
                )));
            }
        }
        if commit == parent {
            return Ok(TaskEvent::Unchanged { evidence });
        }
        let files =
            inspection.paths().take(FILES_NAMED).map(|path| path.to_string_lossy().into_owned());
        Ok(TaskEvent::LandingStarted { parent, files: files.collect(), commit, evidence })
    }

    /// No change is a failure, unless the task's own verify passes and its files exist.
    ///
    /// A person's own commits need only one of the two, since they vouch for the work.
    fn unchanged(&mut self) -> Tried<Evidence> {
        let CheckOrder { plan, tip, by_person, .. } = self.order;
        let subject =
            if *by_person { "there is no change to land" } else { "the agent changed nothing" };
        let no_change =
            |why: &str| Failure::new(FailureKind::NoChange, format!("{subject}, and {why}"));
        let has_verify = !plan.commands().is_empty();
        // A plan that only asks a person to look or to decide has nothing to change.
        let is_all_checkpoints = plan.steps.iter().all(|step| step.checkpoint);
        // Work that is done again may be there, and a reviewer can tell.
        let will_be_judged = self.order.is_redo
            && !has_verify
            && receipt::subject(self.site, self.order, tip, &Evidence::default()).is_some();
        let evidence = if *by_person
            || is_all_checkpoints
            || will_be_judged
            || self.order.review.ending.is_some()
        {
            self.gather_evidence(tip)?
        } else if has_verify {
            let checks = verdict(self.verify_own(tip))?;
            let checks = checks
                .map_err(|failure| no_change(&failure.message).with_output(failure.output))?;
            Evidence::new(checks, self.not_checked(tip)?)
        } else {
            return Err(
                no_change("the task has no verify command to show that none was needed").into()
            );
        };
        let missing = self.missing_files(tip)?;
        let is_vouched_for = *by_person && has_verify;
        if !missing.is_empty() && !is_vouched_for {
            return Err(no_change(&format!(
                "these files of the plan do not exist: {}",
                list(missing)
            ))
            .into());
        }
        Ok(evidence)
    }

    /// The plan's files that `commit` neither has nor deletes.
    fn missing_files(&self, commit: &ObjectId) -> Result<Vec<&PathPattern>> {
        let mut missing: Vec<_> =
            self.order.plan.files.iter().filter(|file| !file.is_planning()).collect();
        missing.retain(|file| !self.changed.iter().any(|path| file.covers(path)));
        if !missing.is_empty() {
            let files = self.site.repo.files(commit)?;
            missing.retain(|file| !files.iter().any(|(path, _)| file.covers(path)));
        }
        Ok(missing)
    }

    fn gather_evidence(&mut self, commit: &ObjectId) -> Tried<Evidence> {
        let (site, order) = (self.site, self.order);
        let mut evidence = Evidence::new(self.verify_own(commit)?, self.not_checked(commit)?);
        let has_own = !evidence.checks.is_empty();
        for (_, test) in order.review.red_tests() {
            let command = &test.command;
            evidence.checks.push(self.bench.verify(
                commit,
                &order.plan,
                &[],
                command,
                &self.log,
            )?);
        }
        for duty in &order.must_pass {
            match verdict(self.bench.uphold(commit, duty, &self.log))? {
                Ok(check) => evidence.checks.push(check),
                Err(failure) => {
                    // If it fails without this change too, the wave gates will find who broke it.
                    self.bench.repeats = true;
                    let without = self.bench.uphold(&order.tip, duty, &self.log);
                    self.bench.repeats = false;
                    if verdict(without)?.is_ok() {
                        return Err(duty.broken(failure).into());
                    }
                }
            }
        }
        let Some(script) = site.project_check(&[commit, &order.tip])? else {
            if let BaseCheck::Waiting { .. } = &site.baseline.check {
                evidence
                    .not_checked
                    .push(format!("the project check, which {}", site.baseline.check));
            }
            return Ok(evidence);
        };
        // A check that fails before it tests anything cannot be a task's only evidence.
        let is_telling =
            |known: &&KnownFailures| known.is_telling() || has_own || site.options.allow_unverified;
        // A person who has committed their fix must not have its own failures taken as known.
        let is_persons_commit = order.by_person && *commit == order.tip && !has_own;
        let known = site
            .known_failures(order.last_check.as_ref())
            .filter(is_telling)
            .filter(|_| !is_persons_commit);
        evidence.checks.push(self.bench.check_project(commit, script, known, &self.log)?);
        Ok(evidence)
    }

    /// A plan's commands run in order in one checkout, so a later one may use what an earlier built.
    fn verify_own(&mut self, commit: &ObjectId) -> Tried<Vec<Check>> {
        let (plan, commands) = (&self.order.plan, self.order.plan.commands());
        if commands.is_empty() {
            // Setup must work on the tree all the same.
            self.bench.furnish(commit, commit, &self.log)?;
        }
        let verify = |(index, script)| {
            self.bench.verify(commit, plan, &commands[..index], script, &self.log)
        };
        commands.iter().copied().enumerate().map(verify).collect()
    }

    fn not_checked(&self, commit: &ObjectId) -> Result<Vec<String>> {
        let plan = &self.order.plan;
        let planning = plan.files.iter().filter(|file| file.is_planning());
        let dropped = planning.map(|file| {
            format!("{file}: the plan lists it, but changes under .planning/ never land")
        });
        let missing = self
            .missing_files(commit)?
            .into_iter()
            .map(|file| format!("{file}: the plan lists it, but the commit does not have it"));
        Ok(dropped.chain(missing).collect())
    }
}
