//! The files that a project's tools need, and those that say what it depends on.

use std::path::{Path, PathBuf};

use forge_core::{ObjectId, PathPattern, Script};

/// Programs, and the files of which each needs one.
const TOOLS: &[(&[&str], &[&str])] = &[
    (&["cargo"], &["Cargo.toml"]),
    (&["npm", "npx", "pnpm", "yarn", "bun", "bunx"], &["package.json"]),
    (&["go"], &["go.mod"]),
    (
        &["uv", "poetry", "pip", "pip3", "tox", "hatch"],
        &["pyproject.toml", "setup.py", "requirements*.txt", "tox.ini"],
    ),
    (&["pytest", "unittest"], &["test_*.py", "*_test.py"]),
    (&["make"], &["Makefile", "makefile", "GNUmakefile"]),
    (&["just"], &["justfile", "Justfile"]),
    (&["mvn"], &["pom.xml"]),
    (&["gradle"], &["build.gradle*"]),
    (&["bundle"], &["Gemfile"]),
    (&["composer"], &["composer.json"]),
    (&["mix"], &["mix.exs"]),
    (&["swift"], &["Package.swift"]),
    (&["dotnet"], &["*.sln", "*.csproj", "*.fsproj"]),
];

const DEPENDENCY_FILES: &[&str] = &[
    "package.json",
    "npm-shrinkwrap.json",
    "Cargo.toml",
    "go.mod",
    "pyproject.toml",
    "setup.py",
    "setup.cfg",
    "Pipfile",
    "Gemfile",
    "composer.json",
    "pom.xml",
    "build.gradle",
    "build.gradle.kts",
    "mix.exs",
];

/// What a command needs before it can run: one file out of each group.
#[derive(Clone, Debug, Default)]
pub(crate) struct Manifests(Vec<Vec<PathPattern>>);

impl Manifests {
    pub(crate) fn of(script: &Script) -> Self {
        let groups = script.commands().into_iter().filter_map(|words| {
            let words: Vec<&str> = words.iter().map(String::as_str).collect();
            let program = match words[..] {
                [python, "-m", module, ..] if python.contains("python") => module,
                ["bash" | "sh" | "python" | "python3" | "node", file, ..]
                    if !file.starts_with('-') =>
                {
                    return Some(vec![file.parse().ok()?]);
                }
                [program, ..] => program,
                [] => return None,
            };
            let name = program.rsplit('/').next()?;
            match TOOLS.iter().find(|(programs, _)| programs.contains(&name)) {
                Some((_, files)) => {
                    files.iter().map(|file| format!("**/{file}").parse().ok()).collect()
                }
                None if program.contains('/') => Some(vec![program.parse().ok()?]),
                None => None,
            }
        });
        Self(groups.collect())
    }

    /// The groups that `files` do not satisfy.
    pub(crate) fn missing_from(&self, files: &[(PathBuf, ObjectId)]) -> Self {
        let has = |pattern: &PathPattern| files.iter().any(|(path, _)| pattern.covers(path));
        Self(self.0.iter().filter(|group| !group.iter().any(has)).cloned().collect())
    }

    /// Whether a task that writes one of `planned` would create each missing file.
    pub(crate) fn are_all_in(&self, planned: &[&PathPattern]) -> bool {
        let is_planned =
            |pattern: &PathPattern| planned.iter().any(|file| pattern.covers(file.as_str()));
        self.0.iter().all(|group| group.iter().any(is_planned))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn names(&self) -> Vec<String> {
        self.0
            .iter()
            .filter_map(|group| group.first())
            .map(|first| first.as_str().trim_start_matches("**/").to_owned())
            .collect()
    }
}

pub(crate) fn is_lockfile(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    [
        ".lock",
        ".lockb",
        ".lockfile",
        "-lock.json",
        "-lock.yaml",
        ".lock.json",
        "go.sum",
        "Package.resolved",
    ]
    .iter()
    .any(|end| name.ends_with(end))
}

/// Whether a change to this file can change what the setup command installs.
pub(crate) fn names_dependencies(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    is_lockfile(path)
        || DEPENDENCY_FILES.contains(&&*name)
        || name.starts_with("requirements") && name.ends_with(".txt")
}

/// Whether a project holds nothing but notes and settings.
pub(crate) fn is_empty_project(files: &[(PathBuf, ObjectId)]) -> bool {
    files.iter().all(|(path, _)| {
        let path = path.to_string_lossy();
        path.starts_with('.')
            || path == "forge.toml"
            || path.ends_with(".md")
            || ["LICENSE", "README"].iter().any(|name| path.starts_with(name))
    })
}
