//! Puts a tree on the tip, checks exactly that, and moves the run branch.

use forge_core::text::{headline, list};
use forge_core::{
    Check, CheckOrigin, Diagnostic, Evidence, Failure, FailureKind, KnownFailures, ObjectId,
    PLANNING_DIR, Verify,
};
use forge_git::Author;
use forge_journal::{Event, LogFile, Move, RunEvent, TaskEvent};

use super::hooks::{self, Hooks};
use crate::bench::{Bench, Log, Slot};
use crate::error::{Tried, verdict};
use crate::order::CheckOrder;
use crate::site::{Site, ensure_not_checked_out};
use crate::{BaseCheck, Result};

pub(super) fn check(site: &Site, order: &CheckOrder) -> Result<Vec<Event>> {
    let log = Log(site.store.attempt_log(&order.plan.id, order.attempt, LogFile::Verify));
    log.append(&format!(
        "# {} on top of {}",
        if order.by_person { "A person's fix" } else { "The change" },
        order.tip.short()
    ))?;
    let mut checking =
        Checking { site, order, bench: Bench::open(site, &Slot::Check, &order.tip)?, log };
    let event = verdict(checking.run())?.unwrap_or_else(|mut failure| {
        let ignored = &order.candidate.ignored;
        if !ignored.is_empty() && matches!(failure.kind, FailureKind::Verify | FailureKind::ProjectCheck | FailureKind::NoChange) {
            let note = format!("Checks run in a clean checkout. These paths are ignored by git, so they are not in it: {}", list(ignored));
            failure.output = format!("{}\n\n{note}", failure.output).trim_start().to_owned();
        }
        TaskEvent::Failed { failure, must_pass: None }
    });
    Ok(vec![Event::Task(order.plan.id.clone(), event)])
}

/// Makes the ref match the journal. Doing so twice does no harm.
pub(crate) fn move_branch(site: &Site, pending: &Move) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    let found = site.repo.resolve(&site.branch.reference())?;
    if found.as_ref() != Some(&pending.to) {
        ensure_not_checked_out(&site.repo, &site.branch)?;
        if let Some(stray) = found.as_ref().filter(|_| found != pending.from) {
            let name = format!("strays/{}", stray.short());
            site.repo.pin(&name, stray)?;
            let message = format!(
                "something other than Forge moved {}; that commit did not land, and is kept as refs/forge/{name}",
                site.branch
            );
            events.push(Event::Run(RunEvent::Notice { message }));
        }
        site.repo.swap(&site.branch, found.as_ref(), Some(&pending.to))?;
        if pending.task.is_some() {
            // The commit has landed, and no trouble here may keep that from being recorded.
            let _ = hooks::post_commit(site, &pending.to, &Log(site.store.gates_log(&pending.to)));
        }
    }
    events.push(match &pending.task {
        Some(id) => Event::Task(id.clone(), TaskEvent::Landed { commit: pending.to.clone() }),
        None => Event::Run(RunEvent::BranchMoved { to: pending.to.clone() }),
    });
    Ok(events)
}

struct Checking<'a> {
    site: &'a Site,
    order: &'a CheckOrder,
    bench: Bench<'a>,
    log: Log,
}

impl Checking<'_> {
    fn run(&mut self) -> Tried<TaskEvent> {
        let (site, CheckOrder { plan, candidate, tip, .. }) = (self.site, self.order);
        let merge = site.repo.put_on(tip, &candidate.base, &candidate.commit)?;
        if !merge.conflicts.is_empty() {
            let files = list(merge.conflicts.iter().map(|path| path.display()));
            self.log.append(&format!("[merge conflict in {files}]\n"))?;
            return Err(Failure::new(
                FailureKind::MergeConflict,
                format!("the change conflicts with work that landed first, in {files}"),
            )
            .into());
        }
        let tip_tree = site.repo.tree_of(tip)?;
        let mut hooks = Hooks { site, bench: &mut self.bench, plan, log: &self.log };
        let tree =
            if merge.tree == tip_tree { merge.tree } else { hooks.pre_commit(tip, &merge.tree)? };
        if tree == tip_tree {
            return Ok(TaskEvent::Unchanged { evidence: self.unchanged()? });
        }
        let message = hooks.message(tip, &tree)?;
        let commit = site.repo.commit(&tree, &[tip], &message, Author::User).map_err(|error| {
            Diagnostic::error(format!("cannot commit {}: {error}", plan.id)).hint(
                "make sure that `git commit` can sign without asking; the agent's work is kept",
            )
        })?;
        let evidence = self.gather_evidence(&commit)?;
        Ok(TaskEvent::LandingStarted { parent: tip.clone(), commit, evidence })
    }

    /// No change is a failure, unless the task's own verify passes and its files exist.
    fn unchanged(&mut self) -> Tried<Evidence> {
        let CheckOrder { plan, tip, by_person, .. } = self.order;
        if *by_person {
            return self.gather_evidence(tip);
        }
        let no_change = |why: &str| {
            Failure::new(FailureKind::NoChange, format!("the agent changed nothing, and {why}"))
        };
        if plan.commands().is_empty() {
            return Err(no_change(
                "the task has no verify command to show that nothing was needed",
            )
            .into());
        }
        let checks = verdict(self.verify_own(tip))?
            .map_err(|failure| no_change(&failure.message).with_output(failure.output))?;
        let files = self.site.repo.files(tip)?;
        let planned =
            plan.files.iter().filter(|planned| !planned.as_str().starts_with(PLANNING_DIR));
        let missing: Vec<_> = planned
            .filter(|planned| {
                !files.iter().any(|(path, _)| planned.covers(&path.to_string_lossy()))
            })
            .collect();
        if !missing.is_empty() {
            return Err(no_change(&format!(
                "these files of the plan do not exist: {}",
                list(missing)
            ))
            .into());
        }
        Ok(Evidence { checks, not_checked: self.not_checked() })
    }

    fn gather_evidence(&mut self, commit: &ObjectId) -> Tried<Evidence> {
        let (site, order) = (self.site, self.order);
        let mut evidence =
            Evidence { checks: self.verify_own(commit)?, not_checked: self.not_checked() };
        let has_own = !evidence.checks.is_empty();
        for duty in &order.must_pass {
            self.bench.furnish(commit, commit, &self.log)?;
            match verdict(self.bench.verify(&duty.plan, &duty.script, &self.log))? {
                Ok(check) => evidence.checks.push(check),
                Err(failure) => {
                    // If it fails without this change too, the wave gates will find who broke it.
                    self.bench.furnish(&order.tip, &order.tip, &self.log)?;
                    if verdict(self.bench.verify(&duty.plan, &duty.script, &self.log))?.is_ok() {
                        let message = format!(
                            "the verify of {} no longer passes: {}",
                            duty.plan.id, failure.message
                        );
                        return Err(Failure {
                            kind: FailureKind::BrokeOtherTask,
                            message,
                            ..failure
                        }
                        .into());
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
        if evidence.checks.first().is_some_and(|check| check.command == script.as_str()) {
            evidence.checks.push(Check {
                origin: CheckOrigin::Project,
                command: script.to_string(),
                known_failures: None,
            });
            return Ok(evidence);
        }
        self.bench.furnish(commit, commit, &self.log)?;
        // A check that fails without a word shows nothing, so it cannot be a task's only evidence.
        let is_telling =
            |known: &&KnownFailures| !known.is_empty() || has_own || site.options.allow_unverified;
        // A person who has committed their fix must not have its own failures taken as known.
        let is_persons_commit = order.by_person && *commit == order.tip && !has_own;
        let known = site
            .known_failures(order.last_check.as_ref())
            .filter(is_telling)
            .filter(|_| !is_persons_commit);
        evidence.checks.push(self.bench.check_project(script, known, &self.log)?);
        Ok(evidence)
    }

    /// A plan's commands run in order in one checkout, so a later one may use what an earlier built.
    fn verify_own(&mut self, commit: &ObjectId) -> Tried<Vec<Check>> {
        let plan = &self.order.plan;
        self.bench.furnish(commit, commit, &self.log)?;
        plan.commands()
            .into_iter()
            .map(|script| self.bench.verify(plan, script, &self.log))
            .collect()
    }

    fn not_checked(&self) -> Vec<String> {
        let plan = &self.order.plan;
        let brief =
            |text: &str| headline(&text.split_whitespace().collect::<Vec<_>>().join(" "), 200);
        let verifies = plan.verifies().filter_map(|verify| match verify {
            Verify::Prose { text, .. } => Some(format!("a verify in prose: {}", brief(text))),
            Verify::Command { script, .. } => {
                Some(format!("a verify that {}: {}", script.flaw()?, brief(script.as_str())))
            }
        });
        let checkpoints = plan.steps.iter().filter(|step| step.checkpoint);
        let checkpoints = checkpoints.map(|step| {
            format!(
                "a checkpoint that needs a person: {}",
                brief(&format!("{} {}", step.name, step.action))
            )
        });
        verifies.chain(checkpoints).collect()
    }
}
