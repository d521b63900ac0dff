//! The gates that judge a task by the JUnit report of the project check.

use std::collections::BTreeSet;

use forge_core::{Check, Failure, FailureKind, Finding, Gate, GateReport, GateStatus, ObjectId};
use forge_gates::junit::{Case, Outcome};
use forge_gates::{regression, stability};

use super::findings::{report, require_none};
use crate::Result;
use crate::bench::{Bench, Log};
use crate::error::{Tried, verdict};
use crate::site::Site;

pub(super) struct TestGates<'a> {
    pub site: &'a Site,
    pub tip: &'a ObjectId,
    pub commit: &'a ObjectId,
    pub log: &'a Log,
}

impl TestGates<'_> {
    /// `check` is the project check, which has just passed on `bench`.
    pub(super) fn judge(&self, bench: &mut Bench, check: Option<&Check>) -> Tried<[GateReport; 2]> {
        let options = &self.site.options;
        let cases = check.map(|_| self.cases()).transpose()?.unwrap_or_default();
        let why = match options.junit {
            Some(_) => "the project check wrote no JUnit report with a test",
            None => "no JUnit report is configured",
        };
        let tests = match options.junit {
            Some(_) => self.regression(&cases, why)?,
            None => GateReport::because(Gate::Tests, GateStatus::NotRun, why),
        };
        let stability = match check.filter(|_| !cases.is_empty()) {
            _ if options.repeat.get() == 1 => {
                GateReport::because(Gate::Stability, GateStatus::NotRun, "")
            }
            None => GateReport::because(Gate::Stability, GateStatus::Unverifiable, why),
            Some(check) => self.stability(cases, bench, check)?,
        };
        Ok([tests, stability])
    }

    fn cases(&self) -> Result<Vec<Case>> {
        Ok(self.site.cases_on(self.commit)?.unwrap_or_default())
    }

    /// Losing a test of the user's commit fails the attempt. Losing one that the run made is reported.
    fn regression(&self, cases: &[Case], why_none: &str) -> Tried<GateReport> {
        let baseline = &self.site.baseline;
        let lost =
            baseline.commit.as_ref().map(|base| self.lost_since(base, &baseline.cases, cases));
        let advice = "Every test that passed before this run must still run and pass.";
        require_none(FailureKind::Tampering, &lost.transpose()?.unwrap_or_default(), advice)?;
        self.site.results.wait_for(self.tip);
        let on_tip = self.site.cases_on(self.tip)?;
        let lost = self.lost_since(self.tip, &on_tip.unwrap_or_default(), cases)?;
        Ok(match lost.is_empty() && baseline.cases.is_empty() {
            true => GateReport::because(
                Gate::Tests,
                GateStatus::Unverifiable,
                format!("on your commit, {why_none}"),
            ),
            false => report(Gate::Tests, lost),
        })
    }

    /// The change is read only where it has something to explain.
    fn lost_since(
        &self,
        since: &ObjectId,
        before: &[Case],
        after: &[Case],
    ) -> Result<Vec<Finding>> {
        if regression::judge(before, after, &[]).is_empty() {
            return Ok(Vec::new());
        }
        Ok(regression::judge(before, after, &self.site.repo.change(since, self.commit)?))
    }

    fn stability(&self, first: Vec<Case>, bench: &mut Bench, check: &Check) -> Tried<GateReport> {
        let (options, mut runs, mut unexplained) = (&self.site.options, vec![first], None);
        let is_bad = |case: &Case| case.outcome >= Outcome::Failed || case.was_retried;
        bench.repeats = true;
        for script in options.check.iter().cycle().take(options.repeat.get() - 1) {
            let known = check.known_failures.as_ref();
            let passed = verdict(bench.check_project(self.commit, script, known, self.log))?;
            let cases = self.cases()?;
            // Where another test has failed, the verdict below says more than the exit status.
            let failures = |cases: &[Case]| cases.iter().filter(|case| is_bad(case)).count();
            unexplained =
                unexplained.or(passed.err().filter(|_| failures(&cases) <= failures(&runs[0])));
            runs.push(cases);
        }
        let known: BTreeSet<&String> = self
            .site
            .baseline
            .cases
            .iter()
            .filter(|case| is_bad(case))
            .map(|case| &case.name)
            .collect();
        let mut found = stability::judge(&runs);
        found.flaky.retain(|name| !known.contains(name));
        found.failing.retain(|name| !known.contains(name));
        let note = format!("{} runs", runs.len());
        require_none(
            FailureKind::Unstable,
            &found.findings(),
            &format!("This is over {note} of the project check on the same tree."),
        )?;
        let Some(failure) = unexplained else {
            return Ok(GateReport::because(Gate::Stability, GateStatus::Passed, note));
        };
        let message =
            format!("the project check passed, and when it was repeated, {}", failure.message);
        Err(Failure::new(FailureKind::Unstable, message).with_output(failure.output).into())
    }
}
