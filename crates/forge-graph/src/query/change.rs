//! From the lines that a change touches to the nodes that hold them.

use std::time::{Duration, Instant};

use forge_core::FileChange;
use rustc_hash::{FxHashMap, FxHashSet};
use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

use super::spread::{Step, steps_from};
use crate::{Basis, EdgeKind, Graph, Impact, ImpactOptions, Kind, Node, Place};

/// After this, the rest of two texts counts as changed.
const LONGEST_DIFF: Duration = Duration::from_secs(5);

/// What the changed lines of one version of a file belong to.
#[derive(Default)]
struct Touched<'g> {
    nodes: Vec<Node<'g>>,
    has_imports: bool,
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
        removed.iter().for_each(|node| steps_from(*node, Basis::Resolved, &mut first));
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
    let (mut lost, mut gained) = (Touched::default(), Touched::default());
    let deadline = Some(Instant::now() + LONGEST_DIFF);
    for operation in
        capture_diff_slices_deadline(Algorithm::Patience, &old_lines, &new_lines, deadline)
    {
        let (tag, old_range, new_range) = operation.as_tag_tuple();
        if tag != DiffTag::Equal {
            old_range.for_each(|index| lost.add(old, index, old_lines[index]));
            new_range.for_each(|index| gained.add(new, index, new_lines[index]));
        }
    }
    // An import that comes and goes with the code that uses it is no change of its own.
    if lost.nodes.is_empty() && gained.nodes.is_empty() && (lost.has_imports || gained.has_imports)
    {
        gained.nodes.push(new);
    }
    [lost.nodes, gained.nodes]
}

impl<'g> Touched<'g> {
    fn add(&mut self, file: Node<'g>, index: usize, text: &str) {
        let line = index as u32 + 1;
        let innermost = file.innermost(line);
        let is_inert = is_inert(text);
        if innermost.is_empty() && !is_inert {
            match file.region(line).map(|region| region.extends) {
                Some(None) => self.has_imports = true,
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
}

/// Whether a line between declarations is blank, a comment or a lone bracket.
fn is_inert(line: &str) -> bool {
    let line = line.trim();
    matches!(line, "" | "}" | "#" | "*")
        || ["//", "/*", "* ", "*/", "# ", "##"].iter().any(|start| line.starts_with(start))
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
