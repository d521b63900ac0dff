//! The answers of a review's agents, and what Forge makes of each. The doc comments on their
//! fields are what the agents read in the schemas.

use std::path::Path;

use forge_agent::Report;
use forge_core::review::{
    Concern, Fate, Gravity, Judgement, RedTest, TestFile, Verdict, fingerprint,
};
use forge_core::text::{abridge, headline, one_line};
use forge_core::{PathPattern, Script};
use forge_journal::{Advice, Disposal, Judge, Review, Subject, Trial};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{faultless, once_each, read};
use crate::site::Site;

const TEXT_LIMIT: usize = 2_000;

/// A review of a change.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "review")]
pub(crate) struct Reviewed {
    /// One for each criterion that was given.
    criteria: Vec<Judgement>,
    /// What is wrong with the change. It may be empty.
    #[schemars(length(max = 50))]
    findings: Vec<Found>,
}

#[derive(Deserialize, JsonSchema)]
struct Found {
    severity: Gravity,
    /// The file, from the top of the repository.
    file: Option<String>,
    /// The line in the changed file, from 1.
    line: Option<usize>,
    /// What is wrong, and the input or the case in which it shows.
    #[schemars(regex(pattern = r"\S"))]
    issue: String,
    /// The criterion that it is about, as in `C1`.
    criterion: Option<String>,
    /// The id of an earlier finding, if this is the same fault.
    same_as: Option<String>,
}

/// What is to become of a review's findings.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "triage")]
pub(crate) struct Triaged {
    /// Those that are real, and are to be put right now.
    accepted: Vec<Reasoned>,
    /// Those that are mistaken.
    rejected: Vec<Reasoned>,
    /// Those that are real, and are for another task. No blocking finding may be.
    deferred: Vec<Reasoned>,
}

#[derive(Deserialize, JsonSchema)]
struct Reasoned {
    /// The finding, as in `F1`.
    id: String,
    /// Why, in a sentence.
    #[schemars(regex(pattern = r"\S"))]
    reason: String,
}

/// Failing tests for findings.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "reproduce")]
pub(crate) struct Reproduced {
    /// Those that a test shows.
    tests: Vec<Test>,
    /// Those that no test can show.
    not_reproduced: Vec<Reasoned>,
}

#[derive(Deserialize, JsonSchema)]
struct Test {
    /// The finding, as in `F1`.
    id: String,
    /// A shell command that fails while the finding stands, and passes once it is put right.
    #[schemars(regex(pattern = r"\S"))]
    command: String,
    /// The test. Each file is new, and is not executable.
    #[schemars(length(min = 1, max = 10))]
    files: Vec<TestFile>,
}

/// What is to become of the findings that have outlasted rework.
#[derive(Deserialize, JsonSchema)]
#[schemars(title = "ruling")]
pub(crate) struct Ruled {
    /// Those that the task may land with, as follow-ups. No blocking finding may be.
    park: Vec<Reasoned>,
    /// Those that a person must see first.
    escalate: Vec<Reasoned>,
}

/// The findings that a judge is asked about.
pub(crate) fn docket(review: &Review, judge: Judge) -> Vec<&Concern> {
    match judge {
        Judge::Triage => review.with(Fate::Open).collect(),
        // A criterion that is not met needs no second proof.
        Judge::Reproduce => review
            .with(Fate::Accepted)
            .filter(|it| it.is_grave() && it.test.is_none() && it.criterion.is_none())
            .collect(),
        Judge::Ruling => review.with(Fate::Accepted).collect(),
        _ => Vec::new(),
    }
}

/// What comes of the report of a judge that ran to its end, or what is wrong with it.
pub(crate) fn advice(
    site: &Site,
    review: &Review,
    subject: &Subject,
    judge: Judge,
    report: &Report,
) -> Result<Advice, String> {
    let (docket, redactor) = (docket(review, judge), &site.redactor);
    match judge {
        Judge::Triage => read(report, redactor).and_then(|it| triaged(it, &docket)),
        Judge::Reproduce => {
            read(report, redactor).and_then(|it| reproduced(it, &docket, site, subject))
        }
        Judge::Ruling => read(report, redactor).and_then(|it| ruled(it, &docket)),
        _ => read(report, redactor).and_then(|it| reviewed(it, review, subject)),
    }
}

fn reviewed(answer: Reviewed, review: &Review, subject: &Subject) -> Result<Advice, String> {
    let Reviewed { mut criteria, mut findings } = answer;
    let asked: Vec<&str> = subject.criteria.iter().map(|it| it.id.as_str()).collect();
    once_each(&asked, criteria.iter().map(|it| it.id.as_str()))?;
    criteria.iter_mut().for_each(|it| it.evidence = brief(&it.evidence));

    let mut found = Vec::new();
    for Judgement { id, evidence, .. } in criteria.iter().filter(|it| it.verdict == Verdict::Unmet)
    {
        let text = subject.criteria.iter().find(|it| it.id == *id).map_or("", |it| &it.text);
        let own = findings
            .iter()
            .position(|it| it.criterion.as_ref() == Some(id))
            .map(|at| findings.remove(at));
        let (file, line, why) =
            own.map_or_else(|| (None, None, evidence.clone()), |it| (it.file, it.line, it.issue));
        let issue = format!("{id} is not met ({}): {why}", headline(text, 200));
        let mut concern = Concern::new(Gravity::Blocking, file.map(tidy), line, brief(&issue));
        (concern.criterion, concern.fingerprint) = (Some(id.clone()), fingerprint(None, text));
        found.push((concern, None));
    }
    for Found { severity, file, line, issue, criterion, same_as } in findings {
        let mut concern =
            Concern::new(severity, file.map(tidy), line.filter(|line| *line > 0), brief(&issue));
        let is_for_a_person = |it: &Judgement| {
            Some(&it.id) == criterion.as_ref() && it.verdict == Verdict::CannotJudge
        };
        // One that points at code can be judged, whatever it is filed under.
        if concern.file.is_none() && criteria.iter().any(is_for_a_person) {
            (concern.fate, concern.reason) =
                (Fate::Deferred, "only a person can judge its criterion".to_owned());
        }
        found.push((concern, same_as));
    }
    let (mut findings, mut last) =
        (Vec::<Concern>::new(), review.findings.iter().filter_map(number).max().unwrap_or(0));
    for (mut concern, same_as) in found {
        concern.seen_in = Some(subject.commit.clone());
        // Each earlier finding is carried on once. The same words on another line are another finding.
        let free =
            || review.findings.iter().filter(|old| findings.iter().all(|it| it.id != old.id));
        let named = free().find(|old| Some(&old.id) == same_as.as_ref());
        match named.or_else(|| free().find(|old| old.fingerprint == concern.fingerprint)) {
            Some(old) => carry_on(&mut concern, old),
            None => (concern.id, last) = (format!("F{}", last + 1), last + 1),
        }
        findings.push(concern);
    }
    Ok(Advice::Reviewed { criteria, findings })
}

/// Triage has had its say on a finding, unless that has come back, has grown graver, or may now
/// be about another fault.
fn carry_on(concern: &mut Concern, old: &Concern) {
    let is_as_it_was = concern.issue == old.issue
        || concern.criterion.is_none() && concern.fingerprint == old.fingerprint;
    (concern.id, concern.fingerprint, concern.test) =
        (old.id.clone(), old.fingerprint.clone(), old.test.clone());
    (concern.fate, concern.reason) = match old.fate {
        _ if concern.fate != Fate::Open => return,
        Fate::Accepted if !concern.is_grave() => {
            (Fate::Deferred, "a suggestion gets one round".to_owned())
        }
        Fate::Accepted => (Fate::Accepted, old.reason.clone()),
        Fate::Open | Fate::Fixed | Fate::Escalated => return,
        _ if concern.severity < old.severity || !is_as_it_was => return,
        fate => (fate, old.reason.clone()),
    };
}

fn triaged(answer: Triaged, docket: &[&Concern]) -> Result<Advice, String> {
    let Triaged { accepted, rejected, deferred } = answer;
    let verdicts = disposals([
        (Fate::Accepted, accepted),
        (Fate::Rejected, rejected),
        (Fate::Deferred, deferred),
    ]);
    once_each(&ids(docket), verdicts.iter().map(|it| it.finding.as_str()))?;
    let shirked = verdicts.iter().filter(|it| it.fate == Fate::Deferred && is_blocking(docket, it));
    faultless(
        shirked.map(|it| format!("{} is blocking, so it is accepted or rejected", it.finding)),
    )?;
    Ok(Advice::Sorted { verdicts })
}

fn ruled(answer: Ruled, docket: &[&Concern]) -> Result<Advice, String> {
    let mut verdicts = disposals([(Fate::Parked, answer.park), (Fate::Escalated, answer.escalate)]);
    once_each(&ids(docket), verdicts.iter().map(|it| it.finding.as_str()))?;
    for verdict in
        verdicts.iter_mut().filter(|it| it.fate == Fate::Parked && is_blocking(docket, it))
    {
        (verdict.fate, verdict.reason) =
            (Fate::Escalated, "a blocking finding is never parked".to_owned());
    }
    Ok(Advice::Sorted { verdicts })
}

/// With new files alone, a test cannot be made to fail by breaking the code.
fn reproduced(
    answer: Reproduced,
    docket: &[&Concern],
    site: &Site,
    subject: &Subject,
) -> Result<Advice, String> {
    let Reproduced { tests, not_reproduced } = answer;
    let mut verdicts = disposals([(Fate::Deferred, not_reproduced)]);
    verdicts.iter_mut().for_each(|it| it.reason = format!("it was not reproduced: {}", it.reason));
    once_each(
        &ids(docket),
        verdicts.iter().map(|it| &*it.finding).chain(tests.iter().map(|it| &*it.id)),
    )?;
    let trial = |Test { id, command, mut files }| {
        files.iter_mut().for_each(|it: &mut TestFile| it.file = tidy(std::mem::take(&mut it.file)));
        Trial { finding: id, test: RedTest { command: Script::new(command), files } }
    };
    let trials: Vec<Trial> = tests.into_iter().map(trial).collect();
    let taken = site.repo.files(&subject.commit).map_err(|error| error.to_string())?;
    let all = || trials.iter().flat_map(|it| &it.test.files);
    let misplaced = all().filter_map(|TestFile { file, content }| {
        let overlaps = |other: &Path| other.starts_with(file) || Path::new(file).starts_with(other);
        let is_plain =
            file.parse::<PathPattern>().is_ok_and(|it| it.as_str() == file && !it.is_glob());
        let is_hidden = file.split('/').any(|part| part.starts_with('.'));
        Some(match () {
            () if !is_plain || is_hidden || file.ends_with('/') => {
                format!("`{file}` is no place for a test")
            }
            () if taken.iter().any(|(path, _)| overlaps(path)) => {
                format!("{file} exists; put the test in a new file")
            }
            () if all().any(|it| {
                overlaps(Path::new(&it.file)) && (&it.file, &it.content) != (file, content)
            }) =>
            {
                format!("two tests want {file}")
            }
            () => return None,
        })
    });
    let flawed = trials.iter().filter_map(|it| {
        Some(format!("the command for {} {}", it.finding, it.test.command.flaw()?))
    });
    faultless(misplaced.chain(flawed))?;
    Ok(Advice::Tests { trials, verdicts })
}

fn disposals(lists: impl IntoIterator<Item = (Fate, Vec<Reasoned>)>) -> Vec<Disposal> {
    let each = |(fate, list): (Fate, Vec<Reasoned>)| {
        list.into_iter().map(move |it| Disposal { finding: it.id, fate, reason: brief(&it.reason) })
    };
    lists.into_iter().flat_map(each).collect()
}

fn ids<'c>(docket: &[&'c Concern]) -> Vec<&'c str> {
    docket.iter().map(|it| it.id.as_str()).collect()
}

fn is_blocking(docket: &[&Concern], verdict: &Disposal) -> bool {
    docket.iter().any(|it| it.id == verdict.finding && it.severity == Gravity::Blocking)
}

fn number(concern: &Concern) -> Option<u32> {
    concern.id.strip_prefix('F')?.parse().ok()
}

fn brief(text: &str) -> String {
    one_line(&abridge(text, TEXT_LIMIT))
}

fn tidy(file: String) -> String {
    headline(file.replace('\\', "/").trim_start_matches("./"), 500)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rejection_covers_only_the_finding_that_was_rejected() {
        let found = |severity, issue: &str| Concern::new(severity, None, None, issue.to_owned());
        let mut old = found(Gravity::Important, "It leaks on line 3");
        (old.id, old.fate) = ("F1".to_owned(), Fate::Rejected);
        for (severity, issue, fate) in [
            (Gravity::Important, "it leaks on line 9.", Fate::Rejected),
            (Gravity::Blocking, "It leaks on line 3", Fate::Open),
            (Gravity::Important, "It deletes every file", Fate::Open),
        ] {
            let mut new = found(severity, issue);
            carry_on(&mut new, &old);
            assert_eq!((new.id.as_str(), new.fate), ("F1", fate), "{issue}");
        }
    }
}
