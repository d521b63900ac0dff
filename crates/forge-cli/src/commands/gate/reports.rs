//! The gates that read other tools' reports.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use forge_core::text::count;
use forge_gates::{Document, junit, sarif, stability};

use super::Verdict;
use crate::commands::{Context, input};
use crate::exit::Result;

pub(super) fn tests(context: &Context, files: &[PathBuf]) -> Result<Verdict> {
    let (mut cases, mut findings) = (Vec::new(), Vec::new());
    for file in files {
        let read = input::parsed(context, file, Document::Junit, junit::read)?;
        let failures = read.iter().filter_map(junit::Case::finding);
        findings.extend(failures.map(|finding| finding.at(file.to_string_lossy(), None)));
        cases.extend(read);
    }
    let verdict = junit::judge(&cases);
    let junit::Verdict { ok, tests, failed, errored, skipped, .. } = verdict;
    let none = if tests == skipped { "; no test ran" } else { "" };
    let summary = format!(
        "{}, {failed} failed, {errored} errored, {skipped} skipped{none}",
        count(tests, "test")
    );
    Ok(Verdict::with("tests", ok, summary, findings, &verdict))
}

pub(super) fn stability(context: &Context, dir: &Path, expected: u16) -> Result<Verdict> {
    let mut found = BTreeMap::new();
    for entry in context
        .folder
        .join(dir)
        .read_dir()
        .map_err(|error| input::unreadable(dir, &error))?
        .flatten()
    {
        let name = entry.file_name().to_string_lossy().into_owned();
        let number = name
            .strip_prefix("repeat-")
            .and_then(|rest| rest.strip_suffix(".junit.xml")?.parse::<usize>().ok());
        if let Some(number) = number {
            let text = input::text_up_to(context, &dir.join(name), Document::Junit.most_bytes())?;
            // A run that crashed leaves half a report, and is as good as missing.
            found.insert(number, junit::read(&text).unwrap_or_default());
        }
    }
    let verdict = stability::judge_numbered(found, expected);
    let summary = format!(
        "{} of {expected}, {} flaky, {} always failing",
        count(verdict.runs, "run"),
        verdict.flaky.len(),
        verdict.failing.len()
    );
    Ok(Verdict::with("stability", verdict.ok, summary, verdict.findings(), &verdict))
}

pub(super) fn scanner(context: &Context, file: &Path, baseline: Option<&Path>) -> Result<Verdict> {
    let read = |file| input::parsed(context, file, Document::Sarif, sarif::critical);
    let known = baseline.map(read).transpose()?.unwrap_or_default();
    let findings = sarif::new_since(&known, read(file)?);
    Ok(Verdict::of("scanner", findings, &file.display().to_string()))
}
