//! How a change spreads: from a node to those that depend on it, nearest first.

use crate::confirm::Verdict;
use crate::{Basis, Edge, EdgeKind, Graph, ImpactOptions, Kind, Node, Timing};

/// One step of a change, to a node that depends on `via`.
#[derive(Clone, Copy)]
pub(super) struct Step<'g> {
    pub node: Node<'g>,
    /// It may be of the graph before the change.
    pub edge: Edge<'g>,
    pub via: Node<'g>,
    /// The weakest of all steps from the change to here.
    pub basis: Basis,
    pub is_confirmed: bool,
}

pub(super) struct Spread<'g> {
    /// The steps of each distance, from 1.
    pub levels: Vec<Vec<Step<'g>>>,
    /// Nodes that were only matched by name, wrongly.
    pub refuted: Vec<Node<'g>>,
    /// Whether the depth kept any dependent out.
    pub is_cut: bool,
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Reached {
    No,
    /// It imports what changed. That is nothing to those who import it for something else.
    AsUser,
    AsWhole,
}

/// `first` holds steps of distance 1 that the graph's own edges do not give.
pub(super) fn spread<'g>(
    graph: &'g Graph,
    seeds: &[Node<'g>],
    first: Vec<Step<'g>>,
    options: &mut ImpactOptions,
) -> Spread<'g> {
    let mut reached = vec![Reached::No; graph.nodes().len()];
    let mut spread = Spread { levels: Vec::new(), refuted: Vec::new(), is_cut: false };
    let mut steps = first;
    for seed in seeds {
        reached[seed.index as usize] = Reached::AsWhole;
        steps_from(*seed, Basis::Resolved, &mut |step| steps.push(step));
    }
    loop {
        steps.retain(|step| reached[step.node.index as usize] < step.reaches());
        if steps.is_empty() {
            break;
        }
        if options.depth.is_some_and(|depth| spread.levels.len() >= depth as usize) {
            spread.is_cut =
                steps.iter().any(|step| reached[step.node.index as usize] == Reached::No);
            break;
        }
        steps.sort_by_key(|step| (step.node.index, step.basis.max(step.edge.basis())));
        let (mut level, mut next) = (Vec::new(), Vec::new());
        for mut step in steps {
            let before = reached[step.node.index as usize];
            if before >= step.reaches() {
                continue;
            }
            if step.edge.basis() == Basis::Name {
                // The server sees the files as they are now, and knows nothing of an older edge.
                let confirmer =
                    options.confirmer.as_mut().filter(|_| step.edge.from() == step.node);
                match confirmer.map(|confirmer| confirmer.check(step.edge)) {
                    Some(Verdict::Right) => step.is_confirmed = true,
                    Some(Verdict::Wrong) => {
                        spread.refuted.push(step.node);
                        continue;
                    }
                    Some(Verdict::Unknown) | None => step.basis = Basis::Name,
                }
            }
            reached[step.node.index as usize] = step.reaches();
            if step.reaches() == Reached::AsWhole {
                steps_from(step.node, step.basis, &mut |step| {
                    next.extend(
                        (reached[step.node.index as usize] < Reached::AsWhole).then_some(step),
                    );
                });
            }
            level.extend((before == Reached::No).then_some(step));
        }
        level.sort_by_key(|step| (step.basis, step.node.is_test_only()));
        spread.levels.push(level);
        steps = next;
    }
    spread.refuted.retain(|node| reached[node.index as usize] == Reached::No);
    spread.refuted.sort_by_key(|node| node.index);
    spread.refuted.dedup();
    spread
}

/// Hands over a step to each node that depends on `via` directly.
pub(super) fn steps_from<'g>(via: Node<'g>, basis: Basis, take: &mut impl FnMut(Step<'g>)) {
    let step = |edge: Edge<'g>| Step { node: edge.from(), edge, via, basis, is_confirmed: false };
    let mut is_used = false;
    for edge in via.incoming().filter(|edge| edge.is_dependency()) {
        is_used |= edge.kind() == EdgeKind::References;
        take(step(edge));
    }
    via.implied().map(step).for_each(&mut *take);
    // A call of the method that it overrides may end up here.
    if !via.kind().is_type() {
        for (above, how) in overridden(via) {
            let calls = above.incoming().filter(|edge| edge.kind() == EdgeKind::References);
            let calls = calls.filter(|edge| edge.from().is_test_only() || !via.is_test_only());
            is_used = true;
            calls.for_each(|edge| take(Step { basis: basis.max(how), ..step(edge) }));
        }
    }
    // What nothing names may be called by a framework, or be handed out by the function around it.
    let is_called_unseen = |owner: &Node| match owner.kind() {
        kind if kind.is_function() => true,
        _ if is_used || via.is_test_only() != owner.is_test_only() => false,
        kind if owner.is_test_only() => kind.is_type() && owner.incoming().any(Edge::is_dependency),
        _ => owner.has_supertypes(),
    };
    if let Some(owner) = via.owner().filter(is_called_unseen) {
        let edge = via.incoming().find(|edge| edge.from() == owner && !edge.is_dependency());
        edge.map(step).into_iter().for_each(take);
    }
}

/// All that a member overrides, however far up, and how that is known.
fn overridden(member: Node<'_>) -> Vec<(Node<'_>, Basis)> {
    let (mut found, mut done) = (vec![(member, Basis::Resolved)], 0);
    while let Some(&(node, basis)) = found.get(done) {
        for edge in node.outgoing().filter(|edge| edge.kind() == EdgeKind::Implements) {
            if found.iter().all(|(known, _)| *known != edge.to()) {
                found.push((edge.to(), basis.max(edge.basis())));
            }
        }
        done += 1;
    }
    found.split_off(1)
}

impl Step<'_> {
    fn reaches(&self) -> Reached {
        let is_loaded = self.edge.timing().is_some_and(Timing::runs);
        if self.node.kind() != Kind::File || is_loaded { Reached::AsWhole } else { Reached::AsUser }
    }
}
