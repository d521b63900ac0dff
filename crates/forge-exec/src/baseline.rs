//! The last step of pre-flight: setup and the project check, on the user's own commit.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use forge_agent::Exit;
use forge_core::text::{abridge, count, list};
use forge_core::{Check, Diagnostic, Failure, FailureKind, KnownFailures, ObjectId, Phase, Script};
use forge_gates::junit::Case;
use serde::Serialize;

use crate::bench::{Bench, Log, Outcome, Slot};
use crate::error::verdict;
use crate::manifest::{self, Manifests};
use crate::site::Site;
use crate::{Error, Result, confinement, disk};

/// How the project check fares before any task has run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(tag = "result", rename_all = "snake_case")]
#[non_exhaustive]
pub enum BaseCheck {
    /// There is no project check that counts as evidence.
    #[default]
    Absent,
    /// It starts to apply once these files exist.
    #[non_exhaustive]
    Waiting {
        /// The manifests that it needs.
        manifests: Vec<String>,
    },
    /// It passes.
    Passes,
    /// It fails already, so only new failures will count.
    #[non_exhaustive]
    Fails {
        /// How it fails.
        failures: KnownFailures,
    },
}

#[derive(Default)]
pub(crate) struct Baseline {
    pub check: BaseCheck,
    /// What must exist before the check applies.
    pub check_awaits: Manifests,
    /// What must exist before setup applies.
    pub setup_awaits: Manifests,
    /// Tracked files that the check edits even on the base. No task is blamed for those.
    pub edits: Vec<PathBuf>,
    /// The commit that was measured, and the cases of its JUnit report.
    pub commit: Option<ObjectId>,
    pub cases: Vec<Case>,
}

impl Site {
    /// The project check, if there is one that counts and one of `trees` has what it needs.
    pub(crate) fn project_check(&self, trees: &[&ObjectId]) -> Result<Option<&Script>> {
        let check = self.options.check_that_counts();
        if self.baseline.check_awaits.is_empty() {
            return Ok(check);
        }
        for tree in trees {
            if self.baseline.check_awaits.missing_from(&self.repo.files(tree)?).is_empty() {
                return Ok(check);
            }
        }
        Ok(None)
    }

    /// How the project check is allowed to fail on top of the landing that `last` ran for.
    ///
    /// Once a task has fixed a failure, no later task may bring it back.
    pub(crate) fn known_failures<'a>(
        &'a self,
        last: Option<&'a Check>,
    ) -> Option<&'a KnownFailures> {
        let command = self.options.check.as_ref().map(Script::as_str);
        match (last.filter(|last| Some(last.command.as_str()) == command), &self.baseline.check) {
            (Some(last), _) => last.known_failures.as_ref(),
            (None, BaseCheck::Fails { failures }) => Some(failures),
            (None, _) => None,
        }
    }
}

/// Notes which commands must wait for a manifest that this phase has yet to create.
pub(crate) fn find_awaited(site: &mut Site, phase: &Phase, head: &ObjectId) -> Result<()> {
    if site.options.check.is_none() && site.options.setup.is_none() {
        return Ok(());
    }
    let files = site.repo.files(head)?;
    let planned: Vec<_> = phase.tasks().flat_map(|plan| &plan.files).collect();
    // In a project with code and no plan to create the file, a missing one is a mistake to report.
    let awaited = |script: &Option<Script>| {
        let missing = script
            .as_ref()
            .map(|script| Manifests::of(script).missing_from(&files))
            .unwrap_or_default();
        if manifest::is_empty_project(&files) || missing.are_all_in(&planned) {
            missing
        } else {
            Manifests::default()
        }
    };
    (site.baseline.check_awaits, site.baseline.setup_awaits) =
        (awaited(&site.options.check), awaited(&site.options.setup));
    Ok(())
}

/// Fills in the site's baseline, and returns any warnings.
pub(crate) fn measure(site: &mut Site, phase: &Phase, head: &ObjectId) -> Result<Vec<Diagnostic>> {
    find_awaited(site, phase, head)?;
    let log = Log(site.store.base_log());
    let _ = std::fs::remove_file(&log.0);
    let bench = Bench::open(site, &Slot::Check, head)?;
    let is_reused = bench.is_reused;
    let mut measured = run(site, bench, head, &log);
    // A failure may come from what an earlier run left in the worktree, and not from the commit.
    if is_reused && matches!(measured, Ok((BaseCheck::Fails { .. }, _)) | Err(Error::Refused(_))) {
        site.pool.discard(&site.repo, &Slot::Check)?;
        measured = run(site, Bench::open(site, &Slot::Check, head)?, head, &log);
    }
    let (check, outcome) = measured?;
    let (has_run, cases) = (outcome.is_some(), outcome.as_ref().and_then(|it| it.cases()));
    let edits = outcome.map(|it| it.edits.clone()).unwrap_or_default();
    let unread = site.options.junit.as_ref().filter(|_| has_run && cases.is_none()).map(|report| {
        Diagnostic::warning(format!("the project check wrote no whole JUnit report at {report}, so tests that vanish will go unseen"))
            .hint("correct `command` or `junit` under [verify] in forge.toml")
    });
    (site.baseline.commit, site.baseline.cases) = (Some(head.clone()), cases.unwrap_or_default());
    let fails = match &check {
        BaseCheck::Fails { failures } => Some(already_fails(site, failures, &log)),
        _ => None,
    };
    let edited = (!edits.is_empty()).then(|| {
        Diagnostic::warning(format!(
            "the project check edits tracked files: {}",
            list(edits.iter().map(|path| path.display()))
        ))
        .hint("those edits never land; commit them, or stop tracking the files")
    });
    (site.baseline.check, site.baseline.edits) = (check, edits);
    Ok(fails.into_iter().chain(edited).chain(unread).collect())
}

fn already_fails(site: &Site, failures: &KnownFailures, log: &Log) -> Diagnostic {
    let message = if failures.is_telling() {
        "the project check already fails on your commit, so only new failures count, which is weaker evidence"
    } else {
        "the project check already fails on your commit before it tests anything, so a task with no verify of its own must make it pass"
    };
    let command = site.options.check.as_ref().map_or("", Script::as_str);
    let stops_early = command.contains("cargo test") && !command.contains("--no-fail-fast");
    let advice = if stops_early {
        "; add --no-fail-fast, or cargo skips the tests after the first that fail"
    } else {
        ""
    };
    Diagnostic::warning(message).hint(format!("its output is in {}{advice}", log.0.display()))
}

fn run(
    site: &Site,
    mut bench: Bench,
    head: &ObjectId,
    log: &Log,
) -> Result<(BaseCheck, Option<Arc<Outcome>>)> {
    let refuse = |failure: Failure, hint: &str| {
        if let Some(fault) = disk::fullness(site, &failure.output) {
            return Error::from(fault);
        }
        let hint = if site.confined(&failure) { confinement::HINT } else { hint };
        let message = format!(
            "in a clean worktree of your commit, {}\n{}",
            failure.message,
            abridge(&failure.output, 2000)
        );
        Error::from(Diagnostic::error(message.trim_end()).hint(hint))
    };
    let hint = "fix `setup` (or set `submodules = false`) under [worktree] in forge.toml; ignored files that it needs go in .worktreeinclude";
    verdict(bench.furnish(head, head, log))?.map_err(|failure| refuse(failure, hint))?;
    let Some(check) = site.project_check(&[head])? else {
        let manifests = site.baseline.check_awaits.names();
        return Ok((
            if manifests.is_empty() { BaseCheck::Absent } else { BaseCheck::Waiting { manifests } },
            None,
        ));
    };
    bench.repeats = true;
    let outcome = verdict(bench.run_setting(head, check, log))?;
    let outcome = outcome.map_err(|failure| refuse(failure, hint))?;
    let ran = &outcome.ran;
    let Err(failure) =
        ran.require_success(FailureKind::ProjectCheck, &format!("the project check `{check}`"))
    else {
        return Ok((BaseCheck::Passes, Some(outcome)));
    };
    // A check that never got as far as the project fails the same way whatever an agent does.
    let never_started =
        ["No module named pytest", "Missing script:", "No rule to make target", "no such command"];
    match ran.exit {
        Exit::TimedOut(_) => Err(refuse(
            failure,
            "raise `timeout` under [verify] in forge.toml, or use a command that ends",
        )),
        Exit::Code(code)
            if !matches!(code, 126 | 127)
                && !site.confined(&failure)
                && disk::fullness(site, &failure.output).is_none()
                && !never_started.iter().any(|sign| ran.output.contains(sign)) =>
        {
            Ok((BaseCheck::Fails { failures: outcome.failures.clone() }, Some(outcome)))
        }
        _ => Err(refuse(
            failure,
            "fix `command` under [verify] in forge.toml, or install what it needs with `setup` under [worktree]",
        )),
    }
}

impl fmt::Display for BaseCheck {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str("none"),
            Self::Waiting { manifests } => write!(f, "applies once {} exists", list(manifests)),
            Self::Passes => f.write_str("passes"),
            Self::Fails { failures } if failures.is_empty() => f.write_str("fails"),
            Self::Fails { failures } if failures.tests.is_empty() => {
                write!(f, "fails with {}", count(failures.errors.len(), "error line"))
            }
            Self::Fails { failures } => {
                write!(f, "fails in {}", count(failures.tests.len(), "test"))
            }
        }
    }
}
