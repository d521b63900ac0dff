//! From the lines that a change touches to the nodes that hold them.

use std::time::{Duration, Instant};

use forge_core::FileChange;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices_deadline};

use super::spread::{Step, steps_from};
use crate::{Basis, EdgeKind, Graph, Impact, ImpactOptions, Kind, Node, Place, Timing};

/// After this, the rest of two texts counts as changed.
const LONGEST_DIFF: Duration = Duration::from_secs(5);

/// What the changed lines of one version of a file belong to.
struct Touched<'g> {
    nodes: Vec<Node<'g>>,
    /// The lines of imports.
    imports: Vec<u32>,
}

impl Graph {
    /// What `change` touches. This is the graph after it, and `before` the one before.
    pub fn impact_of_change(
        &self,
        before: &Graph,
        change: &[FileChange],
        options: ImpactOptions,
    ) -> Impact {
        let twins = before.twins_in(self);
        let twin = |node: Node| twins[node.index as usize];
        let files =
            |graph| Graph::files(graph).map(|it| (it.id(), it)).collect::<FxHashMap<_, _>>();
        let (old_files, new_files) = (files(before), files(self));
        let (mut seeds, mut removed, mut unread) = (Vec::new(), Vec::new(), Vec::new());
        for file in change {
            let path = file.path.to_string_lossy();
            let (old, new) = (old_files.get(&*path).copied(), new_files.get(&*path).copied());
            if old.or(new).is_none() || self.problems().iter().any(|it| it.path == path) {
                unread.push(path.into_owned());
            }
            let [lost, gained] = touched(file, old, new);
            seeds.extend(gained.into_iter().chain(lost.iter().copied().filter_map(twin)));
            removed.extend(lost.into_iter().filter(|node| twin(*node).is_none()));
        }
        for nodes in [&mut seeds, &mut removed] {
            nodes.sort_by_key(|node| node.index);
            nodes.dedup();
        }

        let mut first = rebound(before, &twins, change);
        removed
            .iter()
            .for_each(|node| steps_from(*node, Basis::Resolved, &mut |step| first.push(step)));
        let moved =
            first.into_iter().filter_map(|step| Some(Step { node: twin(step.node)?, ..step }));
        let places = |nodes: &[Node]| nodes.iter().map(|node| Place::from(*node)).collect();
        let (changed, removed) = (places(&seeds), places(&removed));
        Impact { changed, removed, unread, ..self.impact_from(&seeds, moved.collect(), options) }
    }
}

/// The nodes of both versions that the change of one file touches.
fn touched<'g>(
    file: &FileChange,
    old: Option<Node<'g>>,
    new: Option<Node<'g>>,
) -> [Vec<Node<'g>>; 2] {
    let (Some(old), Some(new)) = (old, new) else {
        return [old, new].map(|file| file.map(Node::with_contents).unwrap_or_default());
    };
    let (old_text, new_text) = (file.text_before(), file.text_after());
    let (old_lines, new_lines): (Vec<_>, Vec<_>) =
        (old_text.lines().collect(), new_text.lines().collect());
    let deadline = Some(Instant::now() + LONGEST_DIFF);
    let operations =
        capture_diff_slices_deadline(Algorithm::Patience, &old_lines, &new_lines, deadline);
    let changed = || operations.iter().filter(|it| it.tag() != DiffTag::Equal);
    let lost = Touched::of(old, &old_lines, changed().flat_map(DiffOp::old_range));
    let mut gained = Touched::of(new, &new_lines, changed().flat_map(DiffOp::new_range));
    // An import that comes and goes with the code that uses it is no change of its own.
    let is_alone = lost.nodes.is_empty() && gained.nodes.is_empty();
    if is_alone && lost.imports.len() + gained.imports.len() > 0
        || lost.has_bare_import(old)
        || gained.has_bare_import(new)
    {
        gained.nodes.push(new);
    }
    [lost.nodes, gained.nodes]
}

impl<'g> Touched<'g> {
    fn of(file: Node<'g>, lines: &[&str], changed: impl Iterator<Item = usize>) -> Self {
        let (mut touched, innermost) =
            (Self { nodes: Vec::new(), imports: Vec::new() }, file.innermost());
        for index in changed {
            let line = index as u32 + 1;
            touched.add(file, line, innermost(line), is_inert(lines[index]));
        }
        touched
    }

    fn add(&mut self, file: Node<'g>, line: u32, innermost: Vec<Node<'g>>, is_inert: bool) {
        if innermost.is_empty() && !is_inert {
            match file.region(line).map(|region| region.extends) {
                Some(None) => self.imports.push(line),
                Some(Some(extended)) => self.nodes.push(file.graph.at(extended)),
                None => self.nodes.push(file),
            }
        }
        let is_in_function = innermost.iter().any(|node| node.kind().is_function());
        for node in innermost {
            // In a function or a value, such a line may be part of a string.
            if is_inert && (node.kind().has_members() || node.kind() == Kind::Namespace) {
                continue;
            }
            self.nodes.push(node);
            // Whatever makes or takes apart a value depends on all of its fields and cases.
            if matches!(node.kind(), Kind::Field | Kind::Variant) && !is_in_function {
                self.nodes.extend(node.owner());
            }
        }
    }

    /// Whether one of the imports is there only for what its file does as it loads.
    fn has_bare_import(&self, file: Node) -> bool {
        let edges = file.with_contents().into_iter().flat_map(Node::outgoing);
        let uses =
            edges.filter(|edge| matches!(edge.kind(), EdgeKind::References | EdgeKind::Implements));
        let (files, lines): (FxHashSet<_>, FxHashSet<_>) =
            uses.map(|edge| (edge.to().file(), edge.line())).unzip();
        let mut is_used = FxHashMap::<u32, bool>::default();
        for edge in file
            .outgoing()
            .filter(|it| it.timing() == Some(Timing::Load) && it.to().kind() == Kind::File)
        {
            *is_used.entry(edge.line().unwrap_or(0)).or_default() |=
                files.contains(&edge.to()) || lines.contains(&edge.line());
        }
        self.imports.iter().any(|line| is_used.get(line) == Some(&false))
    }
}

/// Whether a line between declarations is blank, a comment or a lone bracket.
fn is_inert(line: &str) -> bool {
    let line = line.trim();
    let has_code = line.starts_with("//go:")
        || !line.starts_with(['#'])
            && !line.starts_with("//")
            && line.rsplit_once("*/").is_some_and(|(_, rest)| !rest.is_empty());
    matches!(line, "" | "}" | "#" | "*")
        || !has_code
            && ["//", "/*", "* ", "*/", "# ", "##"].iter().any(|start| line.starts_with(start))
}

/// Steps to the nodes whose names have come to mean something else, though their own text may be
/// the same: an import, a re-export or a manifest has changed.
fn rebound<'g>(before: &'g Graph, twins: &[Option<Node>], change: &[FileChange]) -> Vec<Step<'g>> {
    let changed: FxHashSet<_> = change.iter().filter_map(|file| file.path.to_str()).collect();
    let twin = |node: Node| twins[node.index as usize];
    let lost = before.edges().filter(|edge| {
        let is_own_import = edge.from().kind() == Kind::File && changed.contains(edge.from().id());
        let ends = twin(edge.from()).zip(twin(edge.to()));
        edge.kind() != EdgeKind::Contains
            && edge.basis() == Basis::Resolved
            && !is_own_import
            && ends.is_some_and(|(from, to)| !from.has_edge(to, edge.kind()))
    });
    let basis = Basis::Resolved;
    lost.map(|edge| Step { node: edge.from(), edge, via: edge.to(), basis, is_confirmed: false })
        .collect()
}
