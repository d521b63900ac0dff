//! What depends on some code, and which tests to run.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::spread::{Step, spread};
use crate::{Basis, Confirmer, EdgeKind, Graph, Kind, Node, Place};

/// What a change touches.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Impact {
    /// What was asked about, or what holds the changed lines.
    pub changed: Vec<Place>,
    /// What the change takes away.
    pub removed: Vec<Place>,
    /// Nearest first.
    pub dependents: Vec<Dependent>,
    /// The dependents past [`ImpactOptions::listed`], if there are any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unlisted: Option<Unlisted>,
    /// The files that hold a changed or dependent test, nearest first.
    pub tests: Vec<Test>,
    /// Whether there are more dependents beyond [`ImpactOptions::depth`].
    pub truncated: bool,
    /// The ids of name-matched dependents that a language server has ruled out.
    pub refuted: Vec<String>,
    /// Uses that may be of a changed member, and that no edge stands for.
    pub unplaced: Vec<Unplaced>,
    /// Changed files that the graph knows nothing of, or not all.
    pub unread: Vec<String>,
}

/// A file or a symbol that a change reaches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Dependent {
    /// Which.
    #[serde(flatten)]
    pub place: Place,
    /// How many steps from the change, from 1.
    pub distance: u32,
    /// The id of the node one step nearer.
    pub via: String,
    /// How it depends on that.
    pub edge: EdgeKind,
    /// Where in its own file.
    pub line: Option<u32>,
    /// [`Basis::Name`] if any step from the change is an unconfirmed match by name.
    pub basis: Basis,
    /// Whether the last step is a match by name that a language server has borne out.
    pub confirmed: bool,
}

/// Dependents that are only counted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unlisted {
    /// How many.
    pub dependents: usize,
    /// In how many files.
    pub files: usize,
    /// That of the farthest.
    pub distance: u32,
}

/// A file of tests that a change reaches.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Test {
    /// From the top of the repository.
    pub path: String,
    /// 0 if it is itself changed.
    pub distance: u32,
    /// As of a [`Dependent`].
    pub basis: Basis,
}

/// A member's name that is used on values whose type cannot be told.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Unplaced {
    /// The name.
    pub name: String,
    /// In how many files.
    pub files: u32,
}

/// How far to follow a change.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct ImpactOptions<'a> {
    /// The greatest distance.
    pub depth: Option<u32>,
    /// The greatest distance at which a dependent is listed. Those beyond still lead to tests.
    pub listed: Option<u32>,
    /// What checks each match by name before it is followed.
    pub confirmer: Option<&'a mut Confirmer>,
}

impl Graph {
    /// What depends on these nodes of this graph, or on anything that they contain.
    pub fn impact(&self, nodes: &[Node], options: ImpactOptions) -> Impact {
        let own = nodes.iter().filter_map(|node| self.own(*node));
        let seeds: Vec<Node> = own.flat_map(Node::with_contents).collect();
        let changed = nodes.iter().map(|node| Place::from(*node)).collect();
        Impact { changed, ..self.impact_from(&seeds, Vec::new(), options) }
    }

    pub(super) fn impact_from<'g>(
        &'g self,
        seeds: &[Node<'g>],
        first: Vec<Step<'g>>,
        mut options: ImpactOptions,
    ) -> Impact {
        let spread = spread(self, seeds, first, &mut options);
        let steps = (1..).zip(&spread.levels);
        let steps = steps.flat_map(|(distance, level)| level.iter().map(move |it| (distance, it)));
        let all = (seeds.iter().map(|seed| (*seed, 0, Basis::Resolved)))
            .chain(steps.clone().map(|(distance, step)| (step.node, distance, step.basis)));
        let mut nearest = BTreeMap::new();
        for (node, distance, basis) in
            all.filter(|(node, distance, _)| runs_tests(*node, *distance == 0))
        {
            let entry = nearest.entry(node.file().index).or_insert((distance, basis));
            *entry = (distance, basis).min(*entry);
        }
        let test =
            |(file, (distance, basis))| Test { path: self.at(file).id().into(), distance, basis };
        let mut tests: Vec<Test> = nearest.into_iter().map(test).collect();
        tests.sort_by_key(|test| test.distance);
        let listed = options.listed.unwrap_or(u32::MAX);
        let near = steps.take_while(|(distance, _)| *distance <= listed);
        let far = spread.levels.iter().skip(listed as usize).flatten();
        let files: FxHashSet<Node> = far.clone().map(|step| step.node.file()).collect();
        let distance =
            spread.levels.iter().rposition(|level| !level.is_empty()).map_or(0, |at| at as u32 + 1);
        Impact {
            dependents: near.map(|(distance, step)| Dependent::new(step, distance)).collect(),
            unlisted: (!files.is_empty()).then(|| Unlisted {
                dependents: far.count(),
                files: files.len(),
                distance,
            }),
            tests,
            truncated: spread.is_cut,
            refuted: spread.refuted.iter().map(|node| node.id().to_owned()).collect(),
            unplaced: self.unplaced(seeds),
            ..Impact::default()
        }
    }

    fn unplaced(&self, seeds: &[Node]) -> Vec<Unplaced> {
        let members = seeds.iter().filter(|seed| matches!(seed.kind(), Kind::Method | Kind::Field));
        let used = members.filter(|member| !member.is_test_only()).filter_map(|member| {
            let all = &self.data.unplaced;
            let at = all.binary_search_by(|(name, _)| name.as_str().cmp(member.name())).ok()?;
            Some((member.name(), all[at].1))
        });
        let used = used.collect::<BTreeMap<_, _>>().into_iter();
        used.map(|(name, files)| Unplaced { name: name.to_owned(), files }).collect()
    }
}

/// Whether to run the tests of a node's file when it is reached. Tests that share a file with
/// production code count by their own edges, unless that file as a whole has changed.
fn runs_tests(node: Node, is_changed: bool) -> bool {
    let is_whole = node.kind() == Kind::File && (is_changed || node.is_test_only());
    node.is_test() || node.file().is_test() || is_whole && node.symbols().any(Node::is_test)
}

impl Impact {
    /// The files that hold a dependent, each with the distance of its nearest, nearest first.
    pub fn files(&self) -> Vec<(&str, u32)> {
        let mut seen = FxHashSet::default();
        let all =
            self.dependents.iter().filter_map(|it| Some((it.place.path.as_deref()?, it.distance)));
        all.filter(|(path, _)| seen.insert(*path)).collect()
    }
}

impl Dependent {
    fn new(step: &Step, distance: u32) -> Self {
        Self {
            place: step.node.into(),
            distance,
            via: step.via.id().to_owned(),
            edge: step.edge.kind(),
            line: step.edge.line(),
            basis: step.basis,
            confirmed: step.is_confirmed,
        }
    }
}
