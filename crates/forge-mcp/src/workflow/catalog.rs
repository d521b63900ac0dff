//! The built-in workflows, and the project's own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use forge_core::Diagnostic;
use forge_core::text::{line_at, list, sha256};
use serde::Serialize;

use super::{Workflow, faults};
use crate::{Result, Workplace};

const FOLDER: &str = ".forge/workflows";
const SIZE_LIMIT: u64 = 256 << 10;
const BUILT_IN: [(&str, &str); 3] = [
    ("fix-bug", include_str!("../../workflows/fix-bug.toml")),
    ("plan-feature", include_str!("../../workflows/plan-feature.toml")),
    ("review-change", include_str!("../../workflows/review-change.toml")),
];

/// The workflows that can be started, and what is wrong with the others.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    workflows: BTreeMap<String, (Workflow, Option<PathBuf>)>,
    faults: Vec<Diagnostic>,
}

/// A workflow in brief.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Listed {
    /// The name of its file, without `.toml`.
    pub id: String,
    /// Its name.
    pub name: String,
    /// What it is for.
    pub description: String,
    /// How many steps it has.
    pub steps: usize,
    /// Its file, unless it is built in.
    pub file: Option<PathBuf>,
}

impl Workplace {
    /// A file in `.forge/workflows/` takes the place of the built-in workflow of its name, even if
    /// it has an error.
    pub fn catalog(&self) -> Catalog {
        let mut catalog = Catalog::default();
        for (id, text) in BUILT_IN {
            catalog.add(id, Ok(text.to_owned()), None);
        }
        let listing = fs::read_dir(self.root().join(FOLDER));
        if let Some(error) =
            listing.as_ref().err().filter(|it| it.kind() != std::io::ErrorKind::NotFound)
        {
            let fault = Diagnostic::error(format!("cannot list {FOLDER}: {error}"));
            catalog.faults.push(fault.hint("make it a folder that you can read"));
        }
        let entries = listing.into_iter().flatten().flatten();
        let mut files: Vec<_> = entries.map(|it| Path::new(FOLDER).join(it.file_name())).collect();
        files.sort();
        for file in files {
            let id = file.file_stem().unwrap_or_default().to_string_lossy().into_owned();
            match file.extension().map(|it| it.to_ascii_lowercase()) {
                _ if id.starts_with('.') => {}
                Some(kind) if kind == "toml" => {
                    let text = forge_core::file::text(self.root(), &file, SIZE_LIMIT);
                    catalog.add(&id, text.map(Option::unwrap_or_default), Some(file))
                }
                Some(kind) if kind == "md" => {}
                _ => {
                    let fault = Diagnostic::warning("this is not read as a workflow").at(&file, 1);
                    catalog.faults.push(fault.hint("write it in TOML, as NAME.toml"));
                }
            }
        }
        catalog.check_follow_ups();
        catalog
    }
}

impl Catalog {
    /// Each workflow, in order of id.
    pub fn list(&self) -> Vec<Listed> {
        let listed = self.workflows.iter().map(|(id, (workflow, file))| Listed {
            id: id.clone(),
            name: workflow.name.clone(),
            description: workflow.description.clone(),
            steps: workflow.steps.len(),
            file: file.clone(),
        });
        listed.collect()
    }

    /// What is wrong. A workflow with an error is not listed.
    pub fn faults(&self) -> &[Diagnostic] {
        &self.faults
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = (&str, &Workflow)> {
        self.workflows.iter().map(|(id, (workflow, _))| (id.as_str(), workflow))
    }

    /// It changes whenever a workflow does.
    pub(crate) fn version(&self) -> String {
        sha256(serde_json::to_vec(&self.workflows).unwrap_or_default())[..12].to_owned()
    }

    pub(crate) fn get(&self, id: &str) -> Result<&Workflow> {
        let is_its = |fault: &&Diagnostic| {
            let file = fault.location.as_ref().and_then(|at| at.file.file_stem());
            fault.is_error() && file.is_some_and(|name| name == id)
        };
        self.workflows.get(id).map(|(workflow, _)| workflow).ok_or_else(|| {
            self.faults.iter().find(is_its).cloned().unwrap_or_else(|| {
                Diagnostic::error(format!("there is no workflow `{id}`"))
                    .hint(format!("there are {}", list(self.workflows.keys().take(30))))
            })
        })
    }

    fn add(&mut self, id: &str, text: Result<String>, file: Option<PathBuf>) {
        self.workflows.remove(id);
        let path = file.as_deref().unwrap_or(Path::new(id));
        let parsed = text.and_then(|text| Ok((parse(&text, path)?, text)));
        let (workflow, text) = match parsed {
            Ok(parsed) => parsed,
            Err(fault) => return self.faults.push(fault),
        };
        let found = faults::of(id, &workflow, &text, path);
        if !found.iter().any(Diagnostic::is_error) {
            self.workflows.insert(id.to_owned(), (workflow, file));
        }
        self.faults.extend(found);
    }

    fn check_follow_ups(&mut self) {
        for (workflow, file) in self.workflows.values() {
            let unknown =
                workflow.follow_up.as_ref().filter(|id| !self.workflows.contains_key(*id));
            self.faults.extend(unknown.zip(file.as_ref()).map(|(id, file)| {
                Diagnostic::warning(format!(
                    "the follow-up `{id}` is no workflow, and is not offered"
                ))
                .at(file, 1)
                .hint(format!("there are {}", list(self.workflows.keys().take(30))))
            }));
        }
    }
}

fn parse(text: &str, file: &Path) -> Result<Workflow> {
    toml::from_str(text).map_err(|error: toml::de::Error| {
        let line = line_at(text, error.span().map_or(0, |span| span.start));
        Diagnostic::error(error.message().replace("field", "key"))
            .at(file, line)
            .hint("correct it; docs/editors.md has the format")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_damaged_workflow_is_offered_or_has_a_fault() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let mut lines = Vec::from_iter(BUILT_IN[rng.usize(..3)].1.lines());
            let (from, to) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
            lines[to] = &lines[from][..lines[from].floor_char_boundary(rng.usize(..200))];
            let mut catalog = Catalog::default();
            catalog.add("own", Ok(lines.join("\n")), None);
            assert_ne!(catalog.get("own").is_ok(), catalog.faults.iter().any(Diagnostic::is_error));
        }
    }
}
