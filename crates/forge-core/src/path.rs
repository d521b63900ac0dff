//! Paths, folders and globs inside a repository, and whether two of them can name the same file.

use std::fmt;
use std::str::FromStr;

/// A file, folder or glob, from the repository's root.
///
/// Only `*`, `**` and `?` are special. Brackets are plain text, as in `app/[id]/page.tsx`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PathPattern(String);

/// Text that names no place in the repository.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum PathError {
    /// An absolute path, or one that climbs out with `..`.
    #[error("`{0}` leaves the repository")]
    Outside(String),
    /// A path into `.git`.
    #[error("`{0}` is inside git's own folder")]
    GitFolder(String),
}

impl PathPattern {
    /// The pattern as text, with `/` between its parts.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether the pattern holds a wildcard.
    pub fn is_glob(&self) -> bool {
        self.0.contains(['*', '?'])
    }

    /// Whether it lies under `.planning/`, where no task's changes land.
    pub fn is_planning(&self) -> bool {
        std::path::Path::new(&self.0).starts_with(crate::PLANNING_DIR)
    }

    /// Whether some file could lie at or below both patterns.
    pub fn overlaps(&self, other: &Self) -> bool {
        // `src/*.rs` names files, while a plain name or a `*` may be a folder with files below it.
        let (ours, theirs) = (self.with_contents(), other.with_contents());
        intersect(&ours, &theirs, |part| *part == "**", |a, b| names_overlap(a, b))
    }

    /// Whether the file at `path` is this pattern, matches it, or lies below it.
    pub fn covers(&self, path: impl AsRef<std::path::Path>) -> bool {
        let path = path.as_ref().to_string_lossy();
        let path: Vec<&str> = path.trim_end_matches('/').split('/').collect();
        intersect(&self.with_contents(), &path, |part| *part == "**", |a, b| names_overlap(a, b))
    }

    /// The pattern without a folder's closing slash.
    pub(crate) fn stem(&self) -> &str {
        self.0.trim_end_matches('/')
    }

    fn with_contents(&self) -> Vec<&str> {
        let mut parts: Vec<&str> = self.stem().split('/').collect();
        let names_files = parts.last().is_some_and(|last| {
            last.rsplit_once('.').is_some_and(|(stem, _)| !stem.is_empty())
                && !self.0.ends_with('/')
        });
        if !(names_files && (self.is_glob() || has_short_extension(&self.0))) {
            parts.push("**");
        }
        parts
    }
}

/// Tells `main.rs` from a dotted folder such as `Acme.Billing` or `conf.d`.
fn has_short_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension != "d"
            && extension.len() <= 4
            && extension.bytes().all(|b| b.is_ascii_lowercase())
    })
}

fn names_overlap(a: &str, b: &str) -> bool {
    if !a.contains(['*', '?']) && !b.contains(['*', '?']) {
        return a == b;
    }
    let (a, b): (Vec<char>, Vec<char>) = (a.chars().collect(), b.chars().collect());
    intersect(&a, &b, |c| *c == '*', |a, b| a == b || *a == '?' || *b == '?')
}

/// Whether some sequence matches both patterns, where a `star` stands for any run of items.
fn intersect<T>(
    a: &[T],
    b: &[T],
    star: impl Fn(&T) -> bool,
    same: impl Fn(&T, &T) -> bool,
) -> bool {
    // `row[j]` says whether the rest of `a` and `b[j..]` intersect; `below` is that for one item on.
    let mut below = vec![false; b.len() + 2];
    for i in (0..=a.len()).rev() {
        let mut row = vec![false; b.len() + 2];
        for j in (0..=b.len()).rev() {
            row[j] = match (a.get(i), b.get(j)) {
                (None, None) => true,
                (x, y) if x.is_some_and(&star) || y.is_some_and(&star) => below[j] || row[j + 1],
                (Some(x), Some(y)) => below[j + 1] && same(x, y),
                _ => false,
            };
        }
        below = row;
    }
    below[0]
}

impl FromStr for PathPattern {
    type Err = PathError;

    fn from_str(text: &str) -> Result<Self, PathError> {
        let path = text.replace('\\', "/");
        let outside = || PathError::Outside(text.to_owned());
        if regex!(r"^(/|~[\w-]*(/|$)|[A-Za-z]:/|\$\{?HOME\b)").is_match(&path) {
            return Err(outside());
        }
        let mut parts = Vec::new();
        for part in path.split('/').filter(|part| !matches!(*part, "" | ".")) {
            match part {
                ".." => drop(parts.pop().ok_or_else(outside)?),
                _ if part.eq_ignore_ascii_case(".git") => {
                    return Err(PathError::GitFolder(text.to_owned()));
                }
                _ => parts.push(part),
            }
        }
        Ok(Self(match (parts.join("/"), path.ends_with('/')) {
            (root, _) if root.is_empty() => "**".to_owned(),
            (folder, true) => folder + "/",
            (file, false) => file,
        }))
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

serde_as_text!(PathPattern);

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlap_is_judged_for_files_folders_and_globs() {
        for (a, b, expected) in [
            ("src/a.rs", r".\src\x\..\a.rs", true),
            ("src/a.rs", "src/b.rs", false),
            ("src", "src/a/b.rs", true),
            ("src/", "src-tauri/a.rs", false),
            ("src/*.rs", "src/a.rs", true),
            ("src/*.rs", "src/a/b.rs", false),
            ("src/*.rs", "src/*.ts", false),
            ("src/a*.rs", "src/*b.rs", true),
            ("**/*.rs", "src/deep/", true),
            ("**/*.rs", "docs/a.md", false),
            ("src/**", "src/a/b.md", true),
            ("Acme.Billing", "Acme.Billing/A.cs", true),
            ("app/[id]/page.tsx", "app/i/page.tsx", false),
            (".", "anything.txt", true),
        ] {
            let (a, b): (PathPattern, PathPattern) = (a.parse().unwrap(), b.parse().unwrap());
            assert_eq!((a.overlaps(&b), b.overlaps(&a)), (expected, expected), "{a} {b}");
        }
    }

    #[test]
    fn paths_outside_the_repository_are_refused() {
        for path in ["../a", "a/../../b", "/etc/passwd", "~/x", r"C:\x", ".git/hooks/x", "$HOME/x"]
        {
            assert!(path.parse::<PathPattern>().is_err(), "{path}");
        }
    }
}
