//! The tree that a round of rework starts from, and the gate on the tree that it leaves.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use forge_core::review::{Concern, Fate, RedTest};
use forge_core::{Failure, FailureKind, FileChange, Finding, Gate, GateReport, ObjectId};
use forge_gates::rework::{follow, revert};
use forge_git::Author;
use forge_journal::{Candidate, Review, Subject};

use super::account::JUSTIFIED;
use super::findings::{report, require_none};
use crate::Result;
use crate::error::Tried;
use crate::order::Rework;
use crate::site::Site;

/// The latest tree with the red tests in it, and what is known of its files outside the plan.
pub(super) fn outset(site: &Site, rework: &Rework) -> Result<(ObjectId, Vec<Finding>)> {
    let Rework { review, from } = rework;
    // The run may have come through a remote that refused a failed tree.
    let reviewed = review.subject.as_ref().filter(|_| !site.repo.has(&from.commit));
    let commit = reviewed.map_or(&from.commit, |subject| &subject.commit);
    let tests = review.with(Fate::Accepted).filter_map(|it| it.test.as_ref());
    let reasons = review.red_tests().flat_map(|(concern, test)| {
        let reason =
            Finding::new(JUSTIFIED, format!("outside the plan: the test for {}", concern.id));
        test.files.iter().map(move |it| reason.clone().at(&it.file, None))
    });
    Ok((with_tests(site, commit, tests)?, reasons.chain(from.scope.iter().cloned()).collect()))
}

/// The tree of `commit` with the files of these tests.
pub(super) fn with_tests<'t>(
    site: &Site,
    commit: &ObjectId,
    tests: impl IntoIterator<Item = &'t RedTest>,
) -> Result<ObjectId> {
    let files = tests.into_iter().flat_map(|test| &test.files);
    let files: Vec<_> = files.map(|it| (PathBuf::from(&it.file), it.content.clone())).collect();
    Ok(if files.is_empty() {
        site.repo.tree_of(commit)
    } else {
        site.repo.with_files(Some(commit), &files)
    }?)
}

/// The findings, each on the line that it has come to in `commit`.
pub(crate) fn placed(site: &Site, review: &Review, commit: &ObjectId) -> Result<Vec<Concern>> {
    let mut findings = review.findings.clone();
    for concern in &mut findings {
        let seen_in = concern.seen_in.as_ref().filter(|it| *it != commit && site.repo.has(it));
        if let (Some(then), Some(file), Some(line)) = (seen_in, &concern.file, concern.line) {
            let read = |commit| site.repo.read(commit, Path::new(file));
            concern.line = Some(follow(&FileChange::new(file, read(then)?, read(commit)?), line));
        }
    }
    Ok(findings)
}

/// Holds a round's tree to its findings: the commit that is left to check, and what was reverted.
pub(super) fn gate(
    site: &Site,
    review: &Review,
    subject: &Subject,
    candidate: &Candidate,
) -> Tried<(ObjectId, GateReport)> {
    let change = site.repo.change(&subject.commit, &candidate.commit)?;
    let advice = "A red test is met by changing the code, and stays as it was written.";
    require_none(FailureKind::Tampering, &weakened(review, &change, site, subject)?, advice)?;

    let findings = placed(site, review, &subject.commit)?;
    let is_needed = |rejected: &Concern| {
        candidate
            .needed
            .get(&rejected.id)
            .is_some_and(|id| review.with(Fate::Accepted).any(|it| it.id == *id))
    };
    let (mut files, mut reverted) = (Vec::new(), Vec::new());
    for file in &change {
        let here = |fate| {
            findings.iter().filter(move |it| {
                it.fate == fate && it.file.as_deref().map(Path::new) == Some(&file.path)
            })
        };
        let rejected = || here(Fate::Rejected).filter(|it| !is_needed(it));
        let (guarded, accepted): (Vec<_>, Vec<_>) = (
            rejected().filter_map(|it| it.line).collect(),
            here(Fate::Accepted).filter_map(|it| it.line).collect(),
        );
        if let Some((text, lines)) = revert(file, &guarded, &accepted) {
            files.push((file.path.clone(), text));
            reverted.extend(
                rejected().filter(|it| it.line.is_some_and(|line| lines.contains(&line))).map(
                    |it| {
                        file.finding(
                            "reverted",
                            it.line,
                            format!(
                                "an edit to the lines of {}, which was rejected, is reverted",
                                it.id
                            ),
                        )
                    },
                ),
            );
        }
    }
    let mut commit = candidate.commit.clone();
    if !files.is_empty() {
        let tree = site.repo.with_files(Some(&commit), &files)?;
        commit = site.repo.commit(
            &tree,
            &[&candidate.base],
            "rework, without its edits to rejected lines",
            Author::Forge,
        )?;
    }

    let tests: BTreeSet<&Path> = review
        .red_tests()
        .flat_map(|(_, test)| &test.files)
        .map(|it| Path::new(&it.file))
        .collect();
    let is_same = |from: &ObjectId, to: &ObjectId| -> Result<bool> {
        Ok(site.repo.has(from)
            && site.repo.changed_paths(from, to)?.iter().all(|path| tests.contains(path.as_path())))
    };
    let outset = review.outset.as_ref().map_or(&subject.commit, |outset| &outset.commit);
    if is_same(outset, &candidate.commit)? || is_same(&subject.commit, &commit)? {
        let notes: Vec<String> = reverted.iter().map(ToString::to_string).collect();
        return Err(Failure::new(FailureKind::NoChange, "the rework changed nothing")
            .with_output(notes.join("\n"))
            .into());
    }
    Ok((commit, report(Gate::Rework, reverted)))
}

/// The files of red tests that differ by more than their line ends from what was written or last reviewed.
fn weakened(
    review: &Review,
    change: &[FileChange],
    site: &Site,
    subject: &Subject,
) -> Result<Vec<Finding>> {
    let ink = |bytes: &[u8]| -> Vec<Vec<u8>> {
        let lines = bytes.trim_ascii_end().split(|&byte| byte == b'\n');
        lines.map(|line| line.trim_ascii_end().to_owned()).collect()
    };
    let mut found = Vec::new();
    for (concern, test) in review.red_tests() {
        for file in &test.files {
            let reviewed = site.repo.read(&subject.commit, Path::new(&file.file))?;
            let changed = change.iter().find(|it| it.path == Path::new(&file.file));
            let now = changed.map_or(&reviewed, |it| &it.after).as_deref().map(ink);
            if now != Some(ink(file.content.as_bytes()))
                && (now.is_none() || now != reviewed.as_deref().map(ink))
            {
                let message = format!("the red test for {} was edited or removed", concern.id);
                found.push(Finding::new("red-test-changed", message).at(&file.file, None));
            }
        }
    }
    Ok(found)
}
