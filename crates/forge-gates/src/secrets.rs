//! The secrets that a change adds.

use std::path::Path;

use forge_core::{Diagnostic, FileChange, Finding, ObjectId};
use forge_redact::{Origin, Redactor, Rules, Secret};

use crate::tally::Tally;

/// The file at the top of a repository that holds its own rules and allowlists.
pub const RULES_FILE: &str = ".gitleaks.toml";

/// The built-in rules with those of `config`, which was read from `file`.
pub fn rules(config: Option<&str>, file: &Path) -> Result<Rules, Diagnostic> {
    config.map_or_else(|| Ok(Rules::builtin()), Rules::with_gitleaks).map_err(|error| {
        Diagnostic::error(error.to_string())
            .at(file, error.line.unwrap_or(1))
            .hint("correct it; no secret can be looked for until then")
    })
}

/// A finding for each secret that `change` adds. One that it only moves or removes is none.
pub fn judge(rules: &Rules, change: &[FileChange], commit: Option<&ObjectId>) -> Vec<Finding> {
    let scan = |file: &FileChange, side: &Option<Vec<u8>>| {
        let origin = Origin::new(&file.path, commit.map(ObjectId::as_str));
        side.as_ref().map_or_else(Vec::new, |content| scan(rules, origin, content))
    };
    let found: Vec<Vec<Secret>> = change.iter().map(|file| scan(file, &file.after)).collect();
    if found.iter().all(Vec::is_empty) {
        return Vec::new();
    }
    // Each secret from before accounts for one now: in its own file first, and else in any other.
    let (mut removed, mut added) = (Tally::of([]), Vec::new());
    for (file, secrets) in change.iter().zip(found) {
        let mut before =
            Tally::of(scan(file, &file.before).into_iter().map(|secret| secret.digest));
        added.extend(
            secrets
                .into_iter()
                .filter(|secret| !before.take(&secret.digest))
                .map(|secret| (file, secret)),
        );
        removed.absorb(before);
    }
    let new = added.into_iter().filter(|(_, secret)| !removed.take(&secret.digest));
    new.map(|(file, secret)| finding(rules, &file.path, secret, commit)).collect()
}

/// A finding for each secret in one file.
pub fn in_file(rules: &Rules, path: &Path, content: &[u8]) -> Vec<Finding> {
    let secrets = scan(rules, Origin::new(path, None), content);
    secrets.into_iter().map(|secret| finding(rules, path, secret, None)).collect()
}

/// A file's name is committed too.
fn scan(rules: &Rules, origin: Origin, content: &[u8]) -> Vec<Secret> {
    let mut secrets = rules.scan(origin, content);
    let mut in_name = rules.scan(origin, origin.path.as_os_str().as_encoded_bytes());
    // A rule that has only a path has reported the file already.
    in_name
        .retain(|named| secrets.iter().all(|found| (&found.rule, found.line) != (&named.rule, 1)));
    secrets.extend(in_name);
    secrets
}

fn finding(rules: &Rules, path: &Path, secret: Secret, commit: Option<&ObjectId>) -> Finding {
    let mut finding = Finding::new(&secret.rule, secret.description)
        .at(Redactor::new(rules).redact(&path.to_string_lossy()), Some(secret.line));
    finding.commit = commit.cloned();
    finding
}
