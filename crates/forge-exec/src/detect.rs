//! Finds a project's check, its setup command and the installed agents, without running any.

use std::path::Path;

use forge_agent::{Kind, find_program};
use serde::{Deserialize, Serialize};

/// What a project seems to need.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Detected {
    /// The agent CLIs on `PATH`.
    pub agents: Vec<Kind>,
    /// The command that tests the project.
    pub check: Option<String>,
    /// The command that installs its dependencies in a new worktree.
    pub setup: Option<String>,
}

/// A check, and the setup that it needs.
type Stack = (String, Option<&'static str>);

impl Detected {
    /// Looks at the files at the top of the checkout at `root`, and at `PATH`.
    pub fn in_checkout(root: &Path) -> Self {
        let has = |name: &str| root.join(name).exists();
        let plain = [
            ("Cargo.toml", "cargo test --no-fail-fast", None),
            ("go.mod", "go test ./...", None),
            ("pom.xml", "mvn -q test", None),
            ("gradlew", "./gradlew test", None),
            ("Package.swift", "swift test", None),
            ("mix.exs", "mix test", Some("mix deps.get")),
            (".rspec", "bundle exec rspec", Some("bundle install")),
        ];
        let plain = plain
            .into_iter()
            .filter(|(file, ..)| has(file))
            .map(|(_, check, setup)| (check.to_owned(), setup));
        let mut stacks: Vec<Stack> = plain.chain(node(root)).chain(python(root)).collect();
        if stacks.is_empty() {
            let makefile = std::fs::read_to_string(root.join("Makefile")).unwrap_or_default();
            let has_target = |target: &&str| {
                makefile.lines().any(|line| {
                    line.strip_prefix(*target).is_some_and(|rest| rest.starts_with(':'))
                })
            };
            stacks.extend(
                ["test", "check"]
                    .into_iter()
                    .find(has_target)
                    .map(|target| (format!("make {target}"), None)),
            );
        }
        let joined =
            |commands: Vec<&str>| Some(commands.join(" && ")).filter(|command| !command.is_empty());
        Self {
            agents: Kind::CLIS
                .into_iter()
                .filter(|kind| find_program(kind.name(), root).is_some())
                .collect(),
            check: all_of(&stacks),
            setup: joined(stacks.iter().filter_map(|(_, setup)| *setup).collect()),
        }
    }
}

/// Every check runs, so that one which already fails does not hide the others.
fn all_of(stacks: &[Stack]) -> Option<String> {
    match stacks {
        [] => None,
        [(only, _)] => Some(only.clone()),
        _ => {
            let each: String =
                stacks.iter().map(|(check, _)| format!("{check} || failed=1; ")).collect();
            Some(format!("failed=0; {each}exit $failed"))
        }
    }
}

fn node(root: &Path) -> Option<Stack> {
    #[derive(Deserialize)]
    struct Package {
        scripts: std::collections::HashMap<String, String>,
    }
    let text = forge_core::text::decode(&std::fs::read(root.join("package.json")).ok()?).ok()?;
    let scripts = serde_json::from_str::<Package>(&text).ok()?.scripts;
    // `npm init` writes a test script that only fails.
    let is_real = |name: &&str| {
        scripts.get(*name).is_some_and(|script| !script.contains("no test specified"))
    };
    let script = ["test", "check", "typecheck", "build"].into_iter().find(is_real)?;
    let managers = [
        ("pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"),
        ("yarn.lock", "yarn", "yarn install --frozen-lockfile"),
        ("bun.lock", "bun", "bun install --frozen-lockfile"),
        ("package-lock.json", "npm", "npm ci"),
    ];
    let found = managers.into_iter().find(|(lockfile, ..)| root.join(lockfile).exists());
    let (_, manager, setup) = found.unwrap_or(("", "npm", "npm install --no-package-lock"));
    let run = if script == "test" && manager != "bun" { "" } else { "run " };
    Some((format!("{manager} {run}{script}"), Some(setup)))
}

fn python(root: &Path) -> Option<Stack> {
    let has = |name: &&str| root.join(name).exists();
    ["pyproject.toml", "setup.py", "pytest.ini", "tox.ini", "requirements.txt"]
        .into_iter()
        .find(has)?;
    let (check, setup) = match ["uv.lock", "poetry.lock"].into_iter().find(has) {
        Some("uv.lock") => ("uv run pytest", Some("uv sync --frozen")),
        Some(_) => ("poetry run pytest", Some("poetry install")),
        // Without this, a package installed from the checkout would be tested in the worktree's place.
        None if has(&"src") => ("PYTHONPATH=src python3 -m pytest", None),
        None => ("python3 -m pytest", None),
    };
    Some((check.to_owned(), setup))
}
