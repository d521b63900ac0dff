//! The code graph in a run: a map for each prompt, and the reach of each change.
//!
//! Nothing here fails a task or the run. Without a graph there is no map, and the summary says why.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use forge_core::text::list;
use forge_core::{Extent, FileChange, ObjectId, PathPattern, Plan, Reach};
use forge_git::Repo;
use forge_graph::{Graph, Impact, ImpactOptions, Snapshot};

use crate::{CodeGraph, GraphOptions, Result};

/// The tip, the commit being checked, and the base of a task that starts meanwhile.
const KEPT: usize = 3;
/// How many files of each list the journal names.
const NAMED: usize = 10;
/// A planner's map may be as long as so many of a task's.
const OVERVIEW_MAPS: usize = 4;

pub(crate) struct Atlas {
    code: CodeGraph,
    options: GraphOptions,
    /// The latest first.
    kept: Mutex<VecDeque<Arc<Edition>>>,
}

struct Edition {
    commit: ObjectId,
    snapshot: Snapshot,
    graph: Graph,
}

impl Atlas {
    pub(crate) fn new(repo: &Repo, options: GraphOptions) -> Self {
        Self { code: CodeGraph::of(repo), options, kept: Mutex::default() }
    }

    /// The plan's files at `base`, and what depends on them.
    pub(crate) fn map(&self, plan: &Plan, base: &ObjectId) -> Option<String> {
        let is_planned = |path: &str| plan.lists(Path::new(path));
        let may_be_code = |file: &PathPattern| {
            let path = Path::new(file.as_str());
            let may_be_folder =
                path.extension().is_none() || self.code.repo().root().join(path).is_dir();
            file.is_glob() || forge_graph::reads(path) || may_be_folder
        };
        plan.files.iter().any(may_be_code).then(|| self.map_of(is_planned, 1, base))?
    }

    /// The whole repository at `base`, with what is used most first.
    pub(crate) fn overview(&self, base: &ObjectId) -> Option<String> {
        self.map_of(|_| true, OVERVIEW_MAPS, base)
    }

    fn map_of(
        &self,
        is_wanted: impl Fn(&str) -> bool,
        maps: usize,
        base: &ObjectId,
    ) -> Option<String> {
        let tokens = Some(self.options.map_tokens.saturating_mul(maps))
            .filter(|it| self.options.enabled && *it > 0)?;
        let map = guarded(|| Ok(self.at(base, None)?.graph.map(is_wanted, tokens)));
        map.ok().filter(|map| !map.is_empty())
    }

    /// Of `change`, which leads from `parent` to `commit`. There is none if it touches no code.
    pub(crate) fn reach(
        &self,
        parent: &ObjectId,
        commit: &ObjectId,
        change: &[FileChange],
    ) -> Option<Reach> {
        if !self.options.enabled || !change.iter().any(|file| forge_graph::reads(&file.path)) {
            return None;
        }
        let impact = guarded(|| {
            let before = self.at(parent, None)?;
            let after = self.at(commit, Some((&before, change)))?;
            Ok(after.graph.impact_of_change(&before.graph, change, ImpactOptions::default()))
        });
        Some(impact.map_or_else(Reach::Unknown, |impact| Reach::Known(extent(&impact, change))))
    }

    /// `from` is an edition and the change from it, if the caller has them.
    fn at(
        &self,
        commit: &ObjectId,
        from: Option<(&Edition, &[FileChange])>,
    ) -> Result<Arc<Edition>> {
        // Held throughout, so that tasks which start together wait for one graph.
        let mut kept = self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        let known = kept.iter().position(|it| it.commit == *commit).and_then(|at| kept.remove(at));
        let edition = match known {
            Some(edition) => edition,
            None => {
                let advance = |from: &Edition, change: &[FileChange]| {
                    let mut snapshot = from.snapshot.clone();
                    snapshot.apply(change).map(|()| snapshot)
                };
                let snapshot = match (from, kept.front()) {
                    (Some((from, change)), _) => advance(from, change)?,
                    (None, Some(last)) => {
                        advance(last, &self.code.repo().change(&last.commit, commit)?)?
                    }
                    (None, None) => self.code.at(commit)?,
                };
                Arc::new(Edition { commit: commit.clone(), graph: snapshot.graph()?, snapshot })
            }
        };
        kept.push_front(Arc::clone(&edition));
        kept.truncate(KEPT);
        Ok(edition)
    }
}

fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T, String> {
    let done = catch_unwind(AssertUnwindSafe(work)).map_err(|_| "a defect in Forge".to_owned())?;
    done.map_err(|error| list(error.diagnostics().into_iter().map(|fault| fault.message)))
}

fn extent(impact: &Impact, change: &[FileChange]) -> Extent {
    let mut files = impact.files();
    files.retain(|(path, _)| change.iter().all(|file| file.path != Path::new(path)));
    let touched = impact.changed.iter().chain(&impact.removed);
    let mut extent = Extent::default();
    extent.symbols = touched.filter(|place| place.kind.is_symbol()).count();
    extent.files = files.len();
    extent.direct = files.iter().filter(|(_, distance)| *distance == 1).count();
    extent.nearest = files.iter().take(NAMED).map(|(path, _)| (*path).to_owned()).collect();
    extent.tests = impact.tests.len();
    extent.nearest_tests = impact.tests.iter().take(NAMED).map(|test| test.path.clone()).collect();
    extent.unread = impact.unread.len();
    extent
}
