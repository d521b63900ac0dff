//! `forge gate secrets`.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::thread;

use forge_core::text::count;
use forge_core::{Diagnostic, Finding, as_text};
use forge_gates::secrets::{self, RULES_FILE};
use forge_redact::Rules;
use walkdir::WalkDir;

use super::Verdict;
use crate::args::gate::SecretsArgs;
use crate::commands::change::{self, Range};
use crate::commands::{Context, input};
use crate::exit::Result;

pub(super) fn judge(context: &Context, args: &SecretsArgs) -> Result<Verdict> {
    let given = args
        .config
        .as_deref()
        .map(|file| secrets::rules(Some(&config(context, file)?), file))
        .transpose()?;
    let local = || {
        given.clone().map_or_else(|| local_rules(context), Ok).map(Rules::honouring_inline_allows)
    };
    if !args.paths.is_empty() {
        let paths = args.paths.iter().map(|path| {
            context
                .folder
                .join(path)
                .canonicalize()
                .map_err(|error| input::unreadable(path, &error))
        });
        let (findings, files) =
            in_paths(&local()?, top(context), paths.collect::<Result<_, _>>()?)?;
        return Ok(Verdict::of("secrets", findings, &count(files, "file")));
    }
    let repo = change::repo(&context.folder)?;
    let Some(text) = &args.change.range else {
        let change = change::read(&repo, &args.change)?;
        let findings = secrets::judge(&local()?, &change, None);
        let noun = if args.change.staged { "staged file" } else { "changed file" };
        return Ok(Verdict::of("secrets", findings, &count(change.len(), noun)));
    };
    // A range is someone's proposal, which must not exempt itself.
    let range = Range::parse(&repo, text)?;
    let (file, mut findings, mut commits) = (Path::new(RULES_FILE), Vec::new(), 0);
    let committed = repo.read(&range.target, file)?;
    let rules = given
        .map_or_else(|| secrets::rules(committed.as_deref().map(as_text).as_deref(), file), Ok)?;
    repo.each_commit(&range.target, &range.tip, |commit, change| {
        findings.extend(secrets::judge(&rules, change, Some(commit)));
        commits += 1;
    })?;
    Ok(Verdict::of("secrets", findings, &count(commits, "commit")))
}

/// The rules of the checkout.
pub(super) fn local_rules(context: &Context) -> Result<Rules, Diagnostic> {
    let file = top(context).join(RULES_FILE);
    let text = file.symlink_metadata().is_ok().then(|| config(context, &file)).transpose()?;
    secrets::rules(text.as_deref(), Path::new(RULES_FILE))
}

fn config(context: &Context, file: &Path) -> Result<String, Diagnostic> {
    input::text_up_to(context, file, Rules::MOST_CONFIG_BYTES)
}

fn top(context: &Context) -> &Path {
    context
        .folder
        .ancestors()
        .find(|folder| folder.join(".git").exists())
        .unwrap_or(&context.folder)
}

/// The findings in every file at or below `paths`, ignored ones too, and the number of files.
fn in_paths(
    rules: &Rules,
    root: &Path,
    paths: BTreeSet<PathBuf>,
) -> Result<(Vec<Finding>, usize), Diagnostic> {
    let outermost =
        paths.iter().filter(|path| !path.ancestors().skip(1).any(|above| paths.contains(above)));
    let walks = outermost.map(|path| {
        WalkDir::new(path).into_iter().filter_entry(|entry| entry.file_name() != ".git")
    });
    let walk = Mutex::new(walks.flatten());
    let scan = || {
        let (mut findings, mut files) = (Vec::new(), 0);
        let next = || walk.lock().unwrap_or_else(PoisonError::into_inner).next();
        while let Some(entry) = next() {
            let entry = entry.map_err(|error| {
                let path = error.path().unwrap_or(root).to_owned();
                input::unreadable(
                    &path,
                    &error.into_io_error().unwrap_or_else(|| std::io::ErrorKind::Other.into()),
                )
            })?;
            if entry.file_type().is_file() || entry.depth() == 0 && !entry.file_type().is_dir() {
                let content = File::open(entry.path())
                    .and_then(input::whole)
                    .map_err(|error| input::unreadable(entry.path(), &error))?;
                findings.extend(secrets::in_file(
                    rules,
                    entry.path().strip_prefix(root).unwrap_or(entry.path()),
                    &content,
                ));
                files += 1;
            }
        }
        Ok((findings, files))
    };
    let shares: Vec<Result<_, Diagnostic>> = thread::scope(|scope| {
        let threads: Vec<_> = (0..thread::available_parallelism().map_or(1, usize::from))
            .map(|_| scope.spawn(scan))
            .collect();
        threads
            .into_iter()
            .map(|thread| thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    });
    let (findings, files): (Vec<Vec<Finding>>, Vec<usize>) =
        shares.into_iter().collect::<Result<_, _>>()?;
    let mut findings = findings.concat();
    findings.sort_by(|one, other| (&one.file, one.line).cmp(&(&other.file, other.line)));
    Ok((findings, files.iter().sum()))
}
