//! The types below a type, and the methods that override a method.

use std::collections::BTreeSet;

use serde::Serialize;

use crate::{Basis, EdgeKind, Graph, Kind, Node, Place, Unmatched};

/// A type that extends or implements another, or a method that overrides one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Implementer {
    /// Which.
    #[serde(flatten)]
    pub place: Place,
    /// 1 if it does so directly.
    pub distance: u32,
    /// The id of what it implements directly, unless that is not in the repository.
    pub via: Option<String>,
    /// [`Basis::Name`] if any step down to it is matched by name.
    pub basis: Basis,
}

impl Graph {
    /// All that implements `name`, however indirectly, nearest first.
    ///
    /// If no type of the repository is called so, the name is matched with the supertypes that are
    /// not in it, such as `Exception` or `Iterator`.
    pub fn implementers(&self, name: &str) -> Result<Vec<Implementer>, Unmatched> {
        let selected =
            (self.select_among(name, |node| node.kind().is_type())).or_else(|unmatched| {
                let is_unknown = matches!(unmatched, Unmatched::Unknown { .. });
                match is_unknown && self.below_foreign(name).next().is_none() {
                    true => self.select_among(name, |node| {
                        node.kind().is_symbol() && node.kind() != Kind::Extension
                    }),
                    false => Err(unmatched),
                }
            });
        let (mut seen, mut level) = (BTreeSet::new(), Vec::new());
        match selected {
            Ok(roots) => roots.into_iter().for_each(|root| {
                seen.insert(root.index);
                level.extend(below(root, Basis::Resolved));
            }),
            Err(unmatched @ Unmatched::Unknown { .. }) => {
                level.extend(self.below_foreign(name).map(|node| (node, None, Basis::Name)));
                if level.is_empty() {
                    return Err(unmatched);
                }
            }
            Err(unmatched) => return Err(unmatched),
        }
        let (mut found, mut distance) = (Vec::new(), 0);
        while !level.is_empty() {
            distance += 1;
            level.sort_by_key(|(node, _, basis)| (node.is_test_only(), node.index, *basis));
            level.retain(|(node, ..)| seen.insert(node.index));
            found.extend(level.iter().map(|&(node, via, basis)| Implementer {
                place: node.into(),
                distance,
                via: via.map(|via| via.id().to_owned()),
                basis,
            }));
            level = level.into_iter().flat_map(|(node, _, basis)| below(node, basis)).collect();
        }
        Ok(found)
    }

    fn below_foreign(&self, name: &str) -> impl Iterator<Item = Node<'_>> {
        let last = name.rsplit(['.', ':']).next().filter(|_| !name.contains('#'));
        let named = self.data.foreign_supertypes.iter().filter(move |(_, it)| Some(&**it) == last);
        named.map(|(node, _)| self.at(*node))
    }
}

fn below(
    node: Node<'_>,
    basis: Basis,
) -> impl Iterator<Item = (Node<'_>, Option<Node<'_>>, Basis)> {
    let edges = node.incoming().filter(|edge| edge.kind() == EdgeKind::Implements);
    edges.map(move |edge| (edge.from(), Some(node), basis.max(edge.basis())))
}
