//! `forge gate scope`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use forge_core::text::count;
use forge_core::{Diagnostic, FileChange, Finding};
use forge_gates::Document;
use forge_gates::rework::{Remark, Triage};
use forge_gates::scope::{self, FormatOnly, Record};
use forge_git::Repo;
use serde::Serialize;

use super::Verdict;
use crate::args::gate::ScopeArgs;
use crate::commands::change::{self, Range};
use crate::commands::{Context, input};
use crate::exit::{Failed, Result};

/// Only the first part can fail the gate.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    #[serde(flatten)]
    verdict: Option<scope::Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    format_only: Option<Vec<FormatOnly>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_error: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected_touched: Option<Vec<Remark>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    rejected_error: Option<String>,
}

pub(super) fn judge(context: &Context, args: &ScopeArgs) -> Result<Verdict> {
    let repo = || change::repo(&context.folder.join(args.repo.as_deref().unwrap_or(Path::new(""))));
    let mut answer = Answer::default();
    if let Some(file) = &args.check {
        if file.as_os_str() == "-" && args.diff_files.as_ref() == Some(file) {
            return Err(Diagnostic::error(
                "standard input can be only one of the record and the list",
            )
            .hint("put the other in a file")
            .into());
        }
        let record = input::parsed(context, file, Document::ScopeRecord, Record::parse)?;
        let changed = match &args.diff_files {
            Some(list) => scope::listed_files(&input::text(context, list)?),
            None => scope::changed_files(&change::read(&repo()?, &args.change)?),
        };
        answer.verdict = Some(scope::judge(&record, changed));
    }
    let in_patch = args.patch.as_ref().map(|file| {
        Ok(input::parsed(context, file, Document::Patch, scope::format_only_in_patch)?)
    });
    let in_range = args.patch_range.as_ref().map(|range| {
        let repo = repo()?;
        Ok(scope::format_only(&Range::parse(&repo, range)?.change(&repo)?))
    });
    (answer.format_only, answer.patch_error) = part(in_patch.or(in_range));
    let touched = args.rejected.as_ref().zip(args.rework_base.as_ref()).map(|(file, base)| {
        let repo = repo()?;
        let parse = |text: &str| Triage::parse(text, repo.root());
        let triage = input::parsed(context, file, Document::Triage, parse)?;
        Ok(triage.rejected_touched(&since(&repo, base, &triage)?))
    });
    (answer.rejected_touched, answer.rejected_error) = part(touched);
    let ok = answer.verdict.as_ref().is_none_or(|verdict| verdict.ok);
    let mut verdict = Verdict::with("scope", ok, answer.summary(), answer.findings(), &answer);
    verdict.fails = |finding| finding.rule == "unjustified";
    verdict.is_whole = answer.patch_error.is_none() && answer.rejected_error.is_none();
    Ok(verdict)
}

/// A list that could not be made is absent, so that nobody takes it for an empty one.
fn part<T>(result: Option<Result<T>>) -> (Option<T>, Option<String>) {
    let why =
        |Failed { diagnostics, .. }| diagnostics.into_iter().map(|fault| fault.message).collect();
    result.map_or((None, None), |result| {
        result.map_or_else(|failed| (None, Some(why(failed))), |list| (Some(list), None))
    })
}

/// The files with a rejected finding, from `base` to the checkout as it is now.
fn since(repo: &Repo, base: &str, triage: &Triage) -> Result<Vec<FileChange>> {
    let base = change::commit(repo, base)?;
    let paths: BTreeSet<PathBuf> = triage.rejected.iter().map(Remark::path).collect();
    let mut files = Vec::new();
    for path in paths {
        if let Some(before) = repo.read_as_checked_out(&base, &path)? {
            files.push(FileChange::new(
                &path,
                Some(before),
                std::fs::read(repo.root().join(&path)).ok(),
            ));
        }
    }
    Ok(files)
}

impl Answer {
    fn findings(&self) -> Vec<Finding> {
        let of_record = self.verdict.iter().flat_map(scope::Verdict::findings);
        let hunks = self.format_only.iter().flatten().map(FormatOnly::finding);
        let remarks = self.rejected_touched.iter().flatten().map(Remark::finding);
        of_record.chain(hunks).chain(remarks).collect()
    }

    fn summary(&self) -> String {
        let parts = [
            self.verdict.as_ref().map(|found| {
                format!(
                    "{} justified, {} not, {} left undone",
                    count(found.justified, "file"),
                    found.unjustified.len(),
                    count(found.not_done, "thing")
                )
            }),
            self.format_only.as_ref().map(|hunks| count(hunks.len(), "format-only hunk")),
            self.rejected_touched
                .as_ref()
                .map(|remarks| format!("{} touched", count(remarks.len(), "rejected finding"))),
        ];
        let errors = self
            .patch_error
            .iter()
            .chain(&self.rejected_error)
            .map(|why| format!("not judged: {why}"));
        parts.into_iter().flatten().chain(errors).collect::<Vec<_>>().join("; ")
    }
}
