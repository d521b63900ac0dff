//! The code that a command is about, and the names that the user gives in it.

use std::path::{Path, PathBuf};

use forge_core::Diagnostic;
use forge_core::text::{count, list};
use forge_exec::CodeGraph;
use forge_git::Repo;
use forge_graph::{Graph, Index, Node, Unmatched};

use crate::console::{Console, DIM, paint};
use crate::exit::{Exit, Failed, Result};

/// Where a folder that git does not track keeps its graph.
const OWN_STORE: &str = ".forge/graph";
const MOST_CANDIDATES: usize = 20;

pub(super) struct Subject {
    /// Where the command was started.
    pub folder: PathBuf,
    pub index: Index,
    pub console: Console,
    checkout: Option<CodeGraph>,
}

impl Subject {
    /// The checkout that holds `folder`. If there is none, or it ignores the folder, the folder itself.
    pub(super) fn at(folder: &Path, console: Console) -> Self {
        let mut repo = Repo::discover(folder).ok();
        if let Some(found) = repo.as_ref().filter(|repo| repo.root() != folder)
            && !found.ignored_among(&[folder.to_owned()]).unwrap_or_default().is_empty()
        {
            repo = None;
        }
        Self::new(folder, repo, console)
    }

    /// The folder and nothing above it.
    pub(super) fn just(folder: &Path, console: Console) -> Self {
        Self::new(folder, Repo::discover(folder).ok().filter(|repo| repo.root() == folder), console)
    }

    fn new(folder: &Path, repo: Option<Repo>, console: Console) -> Self {
        let checkout = repo.as_ref().map(CodeGraph::of);
        let own = || Index::new(folder, folder.join(OWN_STORE));
        let index = checkout.as_ref().map_or_else(own, |it| it.index().clone());
        Self { folder: folder.to_owned(), index, console, checkout }
    }

    pub(super) fn checkout(&self, hint: &str) -> Result<&CodeGraph> {
        self.checkout.as_ref().ok_or_else(|| {
            let fault = format!("{} is not tracked in a git checkout", self.folder.display());
            Diagnostic::error(fault).hint(hint).into()
        })
    }

    /// The graph of the files as they are now.
    pub(super) fn graph(&self) -> Result<Graph> {
        let build = self.index.build()?;
        if let Some(error) = build.unsaved {
            let warning = Diagnostic::warning(format!("the graph was not stored: {error}"));
            self.console
                .diagnostics(&[warning.hint("until it can be, each command builds it anew")]);
        }
        self.mention_problems(&build.graph);
        Ok(build.graph)
    }

    pub(super) fn mention_problems(&self, graph: &Graph) {
        if !graph.problems().is_empty() {
            let paths = count(graph.problems().len(), "path");
            self.console.note(paint(
                DIM,
                format!("note: {paths} not read in full; see `forge graph build`"),
            ));
        }
    }

    /// Git goes on tracking a file that it is later told to ignore, and the graph does not.
    pub(super) fn mention_ignored(&self) {
        let all =
            self.checkout.iter().flat_map(|it| it.repo().tracked_but_ignored().unwrap_or_default());
        let paths: Vec<_> = all.filter(|path| forge_graph::reads(path)).collect();
        if !paths.is_empty() {
            let mut warning = Diagnostic::warning(format!(
                "left out, as .gitignore matches them: {}",
                count(paths.len(), "tracked file")
            ));
            paths
                .iter()
                .take(MOST_CANDIDATES)
                .for_each(|it| warning.message += &format!("\n{}", it.display()));
            self.console.diagnostics(&[warning.hint("a line `!PATH` in .gitignore brings one in")]);
        }
    }

    pub(super) fn select_all<'g>(
        &self,
        graph: &'g Graph,
        names: &[String],
    ) -> Result<Vec<Node<'g>>> {
        let each: Result<Vec<_>> = names.iter().map(|name| self.select(graph, name)).collect();
        Ok(each?.concat())
    }

    pub(super) fn select<'g>(&self, graph: &'g Graph, name: &str) -> Result<Vec<Node<'g>>> {
        Ok(self.index.select(graph, &self.folder, name)?)
    }
}

impl From<Unmatched> for Failed {
    fn from(unmatched: Unmatched) -> Self {
        let mut fault = Diagnostic::error(unmatched.to_string());
        fault.hint = Some(match unmatched {
            Unmatched::Ambiguous { candidates, .. } => {
                candidates
                    .iter()
                    .take(MOST_CANDIDATES)
                    .for_each(|id| fault.message.extend(["\n", id]));
                match candidates.len() > MOST_CANDIDATES {
                    true => "give one of these; `forge graph find --all` lists the rest".to_owned(),
                    false => "give one of these".to_owned(),
                }
            }
            Unmatched::Unknown { nearest, .. } if !nearest.is_empty() => {
                format!("the nearest names are {}", list(nearest))
            }
            Unmatched::LeftOut { .. } => {
                "it leaves out what git ignores; `forge graph build` lists its languages".to_owned()
            }
            _ => "`forge graph find TEXT` looks for part of a name".to_owned(),
        });
        Self { diagnostics: vec![fault], exit: Exit::NoSuchName }
    }
}

impl From<forge_graph::Error> for Failed {
    fn from(error: forge_graph::Error) -> Self {
        forge_exec::Error::from(error).into()
    }
}
