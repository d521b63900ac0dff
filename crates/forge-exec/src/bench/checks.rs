//! Checks a commit with a command, unless the run knows already what that shows.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use forge_agent::Exit;
use forge_core::text::{abridge, headline, list, sha256};
use forge_core::{
    AuthorRoots, Check, CheckOrigin, Failure, FailureKind, KnownFailures, ObjectId, Plan, Script,
    as_text,
};
use forge_gates::junit::{self, Case};
use forge_git::ChangeKind;
use forge_repair::signature;

use super::commands::{Log, QUOTE_LIMIT, Ran};
use super::results::Outcome;
use super::{Bench, clear};
use crate::error::Tried;
use crate::order::Duty;
use crate::site::Site;
use crate::{Error, Result, disk};

/// Stands for the worktree's path where commands are compared.
const ANYWHERE: &str = "/worktree";

/// What two checks say when they need the same port or database.
const CONTENTION: &[&str] = &["address already in use", "eaddrinuse", "database is locked"];

impl Bench<'_> {
    /// Runs a command for `plan`. It sees what the `earlier` ones built, and nothing else.
    pub(crate) fn verify(
        &mut self,
        commit: &ObjectId,
        plan: &Plan,
        earlier: &[&Script],
        script: &Script,
        log: &Log,
    ) -> Tried<Check> {
        let (what, outcome) =
            (quoted(script), self.outcome(commit, &plan.author_roots, earlier, script, log)?);
        outcome.ran.require_success(FailureKind::Verify, &what)?;
        self.require_no_edits(&outcome.edits, &what)?;
        Ok(Check::new(CheckOrigin::Task(plan.id.clone()), script.to_string(), None))
    }

    /// Runs a landed task's command as it ran then.
    pub(crate) fn uphold(&mut self, commit: &ObjectId, duty: &Duty, log: &Log) -> Tried<Check> {
        let earlier = duty.plan.commands().into_iter().take_while(|it| **it != duty.script);
        self.verify(commit, &duty.plan, &earlier.collect::<Vec<_>>(), &duty.script, log)
    }

    /// Runs the project check. Where it is `known` to fail already, only new failures count.
    pub(crate) fn check_project(
        &mut self,
        commit: &ObjectId,
        script: &Script,
        known: Option<&KnownFailures>,
        log: &Log,
    ) -> Tried<Check> {
        let (what, outcome) = (quoted(script), self.run_setting(commit, script, log)?);
        let Outcome { ran, edits, failures, .. } = &*outcome;
        let known_failures = match (ran.require_success(FailureKind::ProjectCheck, &what), known) {
            (Ok(()), _) => None,
            (Err(mut failure), Some(known)) if matches!(ran.exit, Exit::Code(_)) => {
                let new = signature::new_failures(known, failures);
                if !new.is_empty() {
                    failure.message = format!(
                        "{what} fails in a way that it did not before: {}",
                        headline(&list(&new), 200)
                    );
                    return Err(failure.into());
                }
                log.append("[no failure that was not there before]\n")?;
                Some(failures.clone())
            }
            (Err(failure), _) => return Err(failure.into()),
        };
        self.require_no_edits(edits, &what)?;
        Ok(Check::new(CheckOrigin::Project, script.to_string(), known_failures))
    }

    /// Runs a command from the settings.
    pub(crate) fn run_setting(
        &mut self,
        commit: &ObjectId,
        script: &Script,
        log: &Log,
    ) -> Tried<Arc<Outcome>> {
        self.outcome(commit, &self.site.own_roots(), &[], script, log)
    }

    fn outcome(
        &mut self,
        commit: &ObjectId,
        roots: &AuthorRoots,
        earlier: &[&Script],
        script: &Script,
        log: &Log,
    ) -> Tried<Arc<Outcome>> {
        let (site, results) = (self.site, self.results);
        let tree = site.repo.tree_of(commit)?;
        let project = site.project_key(&tree);
        // The project check is the same wherever a plan lists it.
        let is_project = project == Some(after(tree.as_str(), roots, script));
        let earlier = if is_project { &[] } else { earlier };
        let before = earlier.iter().fold(tree.to_string(), |key, it| after(&key, roots, it));
        let key = after(&before, roots, script);
        results.commands.with(&[&key], |known| {
            if let Some(known) =
                known.as_ref().filter(|it| !self.repeats && site.is_about_the_tree(&it.ran))
            {
                let (label, Ran { exit, output }) =
                    (site.redactor.redact(script.as_str()), &known.ran);
                let output = format!("{output}\n[{exit} when it last ran on this tree]\n");
                log.append(&format!("$ {label}\n{}", output.trim_start_matches('\n')))?;
                return Ok(Arc::clone(known));
            }
            let mut run = || -> Tried<Outcome> {
                if self.sequel.as_ref() != Some(&before) {
                    self.furnish(commit, commit, log)?;
                    for it in earlier {
                        let ran = self.run_script(&roots.map_script(it, self.path()), log)?;
                        ran.require_success(FailureKind::Verify, &quoted(it))?;
                    }
                }
                let script = roots.map_script(script, self.path());
                Ok(self.observe(&script, is_project.then_some(&tree), log)?)
            };
            let mut outcome = site.results.beside_others(&mut run)?;
            if site.is_contention(&outcome.ran.output) {
                log.append("[another check may have been in its way, so it runs again alone]\n")?;
                outcome = site.results.alone(run)?;
            }
            self.sequel = Some(key.clone());
            Ok(Arc::clone(known.insert(Arc::new(outcome))))
        })
    }

    /// `project` is the tree, if `script` is the project check.
    fn observe(
        &mut self,
        script: &Script,
        project: Option<&ObjectId>,
        log: &Log,
    ) -> Result<Outcome> {
        let junit = self.site.options.junit.as_ref().filter(|_| project.is_some());
        let junit = junit.map(|report| Path::new(report.as_str()));
        // A report left by an earlier tree must not speak for this one.
        junit.iter().try_for_each(|report| clear(self.path(), report))?;
        let before = self.clean_at.take();
        let ran = self.run_script(script, log)?;
        // On the user's commit, git may see edits where no file was touched.
        let is_untouched = !self.repeats && self.worktree.is_untouched();
        let changes = if is_untouched { Vec::new() } else { self.changes(|_| false)? };
        if changes.iter().all(|change| change.kind == ChangeKind::Ignored) {
            self.clean_at = before;
        }
        let edits = changes.into_iter().filter(|it| it.is_tracked() && Some(&*it.path) != junit);
        let report = junit.zip(project).map(|(report, tree)| self.keep_report(report, tree));
        let mut outcome = Outcome {
            ran,
            edits: edits.map(|change| change.path).collect(),
            failures: KnownFailures::default(),
            report: report.transpose()?.flatten(),
        };
        if outcome.ran.exit.is_success() {
            outcome.ran.output = String::new();
        } else {
            outcome.failures = project.map(|_| self.failures_of(&outcome)).unwrap_or_default();
            outcome.ran.output = abridge(&outcome.ran.output, QUOTE_LIMIT);
        }
        Ok(outcome)
    }

    fn keep_report(&self, report: &Path, tree: &ObjectId) -> Result<Option<PathBuf>> {
        let (folder, report) = (self.site.store.reports(), self.path().join(report));
        let copy = folder.join(format!("{tree}.xml"));
        let xml = read_report(&report);
        let Some(xml) = xml else { return Ok(None) };
        let write = || fs::write(&copy, self.site.redactor.redact(&as_text(&xml)).as_bytes());
        fs::create_dir_all(&folder).and_then(|()| write()).map_err(Error::file(&copy))?;
        Ok(Some(copy))
    }

    /// How the project check failed: by test where its JUnit report names any, else by its output.
    fn failures_of(&self, outcome: &Outcome) -> KnownFailures {
        let Ran { exit, output } = &outcome.ran;
        let code = if let Exit::Code(code) = exit { *code } else { i32::MAX };
        let mut failures = signature::of_output(output, code, &self.path().to_string_lossy());
        let cases = outcome.cases().unwrap_or_default();
        let mut failing =
            cases.into_iter().filter(|case| case.outcome >= junit::Outcome::Failed).peekable();
        if failing.peek().is_some() {
            failures.tests.clear();
            failing.for_each(|case| *failures.tests.entry(case.name).or_default() += 1);
        }
        failures
    }

    /// A check that edits the tree has tested something other than what would land.
    fn require_no_edits(&self, edits: &[PathBuf], what: &str) -> Result<(), Failure> {
        let edits: Vec<_> = edits
            .iter()
            .filter(|path| !self.site.baseline.edits.contains(path))
            .map(|path| path.display())
            .collect();
        if edits.is_empty() {
            return Ok(());
        }
        let message = format!(
            "{what} edited tracked files, so it did not test the tree that would land: {}",
            list(edits.iter().take(10))
        );
        Err(Failure::new(FailureKind::CheckEditedTree, message).with_output(
            "The change must already hold these edits; run the command and keep what it writes.",
        ))
    }
}

impl Outcome {
    /// The cases of the JUnit report, if the project check has written a whole one.
    pub(crate) fn cases(&self) -> Option<Vec<Case>> {
        junit::read(&forge_core::as_text(&read_report(self.report.as_ref()?)?)).ok()
    }
}

impl Site {
    /// The cases that the project check had on `commit`, if this run has seen them.
    pub(crate) fn cases_on(&self, commit: &ObjectId) -> Result<Option<Vec<Case>>> {
        let key = self.project_key(&self.repo.tree_of(commit)?);
        Ok(key.and_then(|key| self.results.commands.with(&[&key], |known| known.as_ref()?.cases())))
    }

    /// Whether a command seems to have failed because another check was running.
    pub(crate) fn is_contention(&self, output: &str) -> bool {
        let output = output.to_lowercase();
        self.options.check_jobs() > 1 && CONTENTION.iter().any(|sign| output.contains(sign))
    }

    /// Whether a command would end in the same way on the same tree.
    fn is_about_the_tree(&self, Ran { exit, output }: &Ran) -> bool {
        exit.is_success() || matches!(exit, Exit::Code(_)) && disk::fullness(self, output).is_none()
    }

    fn project_key(&self, tree: &ObjectId) -> Option<String> {
        Some(after(tree.as_str(), &self.own_roots(), self.options.check.as_ref()?))
    }

    /// A command from the settings may name paths in the checkout.
    fn own_roots(&self) -> AuthorRoots {
        AuthorRoots::new([self.repo.root().to_string_lossy().into_owned()])
    }
}

/// Names a checkout in which `script` has run, given the name of what it was before.
fn after(before: &str, roots: &AuthorRoots, script: &Script) -> String {
    sha256(format!("{before}\n{}", roots.map_script(script, Path::new(ANYWHERE))))
}

fn quoted(script: &Script) -> String {
    let mut lines = script
        .as_str()
        .lines()
        .filter(|line| !line.trim().is_empty() && !line.trim_start().starts_with('#'));
    let first = headline(lines.next().unwrap_or_default(), 80);
    format!("`{first}{}`", if lines.next().is_some() { " ..." } else { "" })
}

fn read_report(path: &std::path::Path) -> Option<Vec<u8>> {
    forge_core::file::bytes(path, forge_gates::Document::Junit.most_bytes() as u64).ok()
}
