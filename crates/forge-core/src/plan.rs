//! A plan: one task, as its author wrote it.

mod draft;
mod lists;
mod markup;
mod name;
mod outline;
mod read;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

pub use draft::Draft;
pub(crate) use name::{PlanName, looks_like_plan};

use crate::text::{self, one_line, sha256};
use crate::{AuthorRoots, Diagnostic, Location, Node, PathPattern, Script, TaskId, Verify};

/// One task: what to do, where, after what, and how to check it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The task's id.
    pub id: TaskId,
    /// A name of one line.
    pub name: String,
    /// Where the plan starts.
    pub location: Location,
    /// Whose naming its file follows.
    pub format: Format,
    /// Who the agent should be.
    pub persona: Option<String>,
    /// The tasks that must land first.
    pub dependencies: Vec<Dependency>,
    /// The wave that its author gave it.
    pub declared_wave: Option<u32>,
    /// What it writes, its steps' files included.
    pub files: Vec<PathPattern>,
    /// What the agent should read.
    pub context: Vec<Reference>,
    /// The goal of the whole plan, where it states one apart from its steps.
    pub objective: String,
    /// Its inner tasks. There is at least one.
    pub steps: Vec<Step>,
    /// How to check the whole plan, apart from each step's own verify.
    pub verification: Vec<Verify>,
    /// The task that this one is a half of.
    pub decomposed_from: Option<TaskId>,
    /// What that task asked for when Forge split it. A half of an older version no longer counts.
    pub split_of: Option<Fingerprint>,
    /// The plan as an agent should read it.
    pub text: String,
    /// The absolute paths by which the plan names the repository.
    pub author_roots: AuthorRoots,
    /// The words of some criteria, each with the command that a person has confirmed for it.
    pub(crate) confirmed: Vec<(String, Script)>,
}

/// An inner task of a plan.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Step {
    /// Its name, which may be empty.
    pub name: String,
    /// The line on which it starts.
    pub line: usize,
    /// What it writes.
    pub files: Vec<PathPattern>,
    /// What to do.
    pub action: String,
    /// How to check it.
    pub verify: Vec<Verify>,
    /// When it is done.
    pub done: String,
    /// Whether it is a GSD checkpoint, which needs a person.
    pub checkpoint: bool,
}

/// A task that must land first.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency {
    /// The task.
    pub id: TaskId,
    /// The line that names it, or `None` where it follows from waves or from the plans' order.
    pub line: Option<usize>,
}

/// A file, or a section of one, that a plan lists as context.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reference {
    /// The file.
    pub path: PathPattern,
    /// The heading after `#`.
    pub section: Option<String>,
}

/// The two ways of naming plan and summary files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// `PLAN-3-05.md` and `SUMMARY-3-05.md`.
    Forge,
    /// `03-05-PLAN.md` and `03-05-SUMMARY.md`.
    Gsd,
}

/// A hash of what a plan asks for. Layout, line ends and ticked boxes do not change it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(transparent)]
pub struct Fingerprint(String);

impl Plan {
    /// Reads the plans in the file at `path`, which is given from the repository's root.
    ///
    /// A file holds one plan, except for a bare `PLAN.md` with a `## Plan <id>` section for each.
    /// Whatever could be read is returned, along with every fault.
    pub fn parse(path: &Path, text: &str, roots: &AuthorRoots) -> (Vec<Self>, Vec<Diagnostic>) {
        read::file(path, &text::normalize(text), roots)
    }

    /// Every verify of the plan and of its steps.
    pub fn verifies(&self) -> impl Iterator<Item = &Verify> {
        self.steps.iter().flat_map(|step| &step.verify).chain(&self.verification)
    }

    /// The distinct verify commands that count as evidence, in order, and then those that a person
    /// has confirmed for its prose.
    pub fn commands(&self) -> Vec<&Script> {
        let confirmed = self.confirmed.iter().map(|(_, command)| command);
        distinct(self.verifies().filter_map(Verify::evidence).chain(confirmed))
    }

    /// Whether the file at `path` is one that the plan lists, by name, folder or glob.
    pub fn lists(&self, path: &Path) -> bool {
        self.files.iter().any(|file| file.covers(path))
    }

    /// Where the plan's summary belongs.
    pub fn summary_path(&self) -> PathBuf {
        self.location.file.with_file_name(self.format.summary_name(&self.id))
    }

    /// The hash by which a run knows that the plan is the one it carried out.
    ///
    /// Journals store it, so a change to what it covers makes finished tasks run again.
    pub fn fingerprint(&self) -> Fingerprint {
        let mut parts = vec![self.objective.as_str(), self.persona.as_deref().unwrap_or_default()];
        parts.extend(self.files.iter().map(PathPattern::as_str));
        parts.extend(self.steps.iter().flat_map(|step| [step.action.as_str(), &step.done]));
        parts.extend(self.verifies().map(Verify::text));
        let content = parts.join("\0").replace("[x]", "[ ]").replace("[X]", "[ ]");
        Fingerprint(sha256(one_line(&content)))
    }

    pub(crate) fn node(&self) -> Node {
        // No task changes `.planning/`, so nothing there needs an owner.
        let owned = |path: &&PathPattern| !path.is_planning();
        Node {
            id: self.id.clone(),
            dependencies: self.dependencies.iter().map(|d| d.id.clone()).collect(),
            declared_wave: self.declared_wave,
            writes: self.files.iter().filter(owned).cloned().collect(),
            reads: self.context.iter().map(|r| &r.path).filter(owned).cloned().collect(),
        }
    }
}

impl Format {
    /// The name of the plan file for `id`.
    pub fn plan_name(self, id: &TaskId) -> String {
        self.file_name("PLAN", id)
    }

    /// The name of the summary file for `id`.
    pub fn summary_name(self, id: &TaskId) -> String {
        self.file_name("SUMMARY", id)
    }

    fn file_name(self, kind: &str, id: &TaskId) -> String {
        match self {
            Self::Forge => format!("{kind}-{id}.md"),
            Self::Gsd => format!("{id}-{kind}.md"),
        }
    }
}

impl std::fmt::Display for Reference {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match &self.section {
            Some(section) => write!(f, "{}#{section}", self.path),
            None => self.path.fmt(f),
        }
    }
}

/// The items in order, each once.
pub(crate) fn distinct<T: Clone + Eq + std::hash::Hash>(
    items: impl IntoIterator<Item = T>,
) -> Vec<T> {
    let mut seen = std::collections::HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
