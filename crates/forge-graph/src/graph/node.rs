//! Views of one node and one edge.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::ops::{Range, RangeInclusive};

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize, Serializer};

use super::{Basis, EdgeKind, EdgeRecord, Graph, Kind, NodeRecord, Region, Timing};

/// A file, a symbol or an external module.
#[derive(Clone, Copy)]
pub struct Node<'g> {
    pub(crate) graph: &'g Graph,
    pub(crate) index: u32,
}

/// What a [`Node`] says of itself, apart from its graph.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Place {
    /// See [`Node::id`].
    pub id: String,
    /// What it is.
    pub kind: Kind,
    /// Without that of its folder or its type.
    pub name: String,
    /// Of its file. A module has none.
    pub path: Option<String>,
    /// The lines of a symbol, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<RangeInclusive<u32>>,
    /// Whether it is a test, or code that only tests use.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub test: bool,
}

/// That one node depends on another, or contains it.
#[derive(Clone, Copy)]
pub struct Edge<'g> {
    pub(super) graph: &'g Graph,
    pub(super) record: &'g EdgeRecord,
}

impl<'g> Node<'g> {
    /// A file's path; `path#Type.member` for a symbol, with `~2` after the second of that name; and
    /// `family:name` for a module, as in `python:os`.
    pub fn id(self) -> &'g str {
        self.text(&self.record().id)
    }

    /// What it is.
    pub fn kind(self) -> Kind {
        self.record().kind
    }

    /// Its name, without that of its folder or its type.
    pub fn name(self) -> &'g str {
        self.text(&self.record().name)
    }

    /// The path of its file. A module has none.
    pub fn path(self) -> Option<&'g str> {
        (self.kind() != Kind::Module).then(|| self.file().id())
    }

    /// The lines of a symbol, from 1.
    pub fn span(self) -> Option<RangeInclusive<u32>> {
        self.kind().is_symbol().then(|| self.record().first_line..=self.record().last_line)
    }

    /// Whether it is a test, or code that only tests use.
    pub fn is_test_only(self) -> bool {
        self.record().is_test_only
    }

    /// The edges that start here.
    pub fn outgoing(self) -> impl Iterator<Item = Edge<'g>> {
        let (graph, edges) = (self.graph, self.range(&self.graph.outgoing));
        graph.data.edges[edges].iter().map(move |record| Edge { graph, record })
    }

    /// The edges that end here.
    pub fn incoming(self) -> impl Iterator<Item = Edge<'g>> {
        let (graph, edges) = (self.graph, self.range(&self.graph.incoming));
        let records = graph.reversed[edges].iter().map(|index| &graph.data.edges[*index as usize]);
        records.map(move |record| Edge { graph, record })
    }

    /// The implied edges that end here.
    pub(crate) fn implied(self) -> impl Iterator<Item = Edge<'g>> {
        let (graph, all) = (self.graph, &self.graph.data.implied);
        let own = all[all.partition_point(|it| it.to < self.index)..].iter();
        own.take_while(move |it| it.to == self.index).map(move |record| Edge { graph, record })
    }

    /// Whether a test runner runs it.
    pub(crate) fn is_test(self) -> bool {
        self.record().is_test
    }

    /// A symbol's name with those of the symbols around it, and otherwise the whole name.
    pub(crate) fn full_name(self) -> &'g str {
        let (record, file) = (self.record(), self.file().record());
        match record.kind {
            Kind::File => self.id(),
            Kind::Module => self.name(),
            _ => self.text(&(record.id.start + file.id.len() as u32 + 1..record.name.end)),
        }
    }

    pub(crate) fn file(self) -> Self {
        self.graph.at(self.record().file)
    }

    /// The symbol that contains it.
    pub(crate) fn owner(self) -> Option<Self> {
        Some(self.graph.at(self.record().parent)).filter(|parent| parent.kind().is_symbol())
    }

    /// All the symbols of a file.
    pub(crate) fn symbols(self) -> impl Iterator<Item = Self> {
        let later =
            (self.index + 1..self.graph.data.nodes.len() as u32).map(|at| self.graph.at(at));
        later.take_while(move |node| node.record().file == self.index)
    }

    /// Itself and all that it contains. A type's methods may be in other files.
    pub(crate) fn with_contents(self) -> Vec<Self> {
        if self.kind() == Kind::File {
            return std::iter::once(self).chain(self.symbols()).collect();
        }
        let (mut all, mut done) = (vec![self], 0);
        while let Some(&holder) = all.get(done) {
            let inside = holder.outgoing().filter(|edge| !edge.is_dependency()).map(Edge::to);
            all.extend(inside.filter(|node| node.owner() == Some(holder) && *node != self));
            done += 1;
        }
        all
    }

    /// For each line of a file, the symbols that hold it and contain no other that does.
    pub(crate) fn innermost(self) -> impl Fn(u32) -> Vec<Self> {
        let mut holders = FxHashMap::<u32, Vec<Self>>::default();
        for symbol in self.symbols() {
            let lines = symbol.span().into_iter().flatten();
            lines.for_each(|line| holders.entry(line).or_default().push(symbol));
        }
        move |line| {
            let all = holders.get(&line).map_or(&[][..], Vec::as_slice);
            let owners: FxHashSet<u32> = all.iter().map(|it| it.record().parent).collect();
            all.iter().copied().filter(|symbol| !owners.contains(&symbol.index)).collect()
        }
    }

    /// How many lines a file has.
    pub(crate) fn lines(self) -> u32 {
        self.record().last_line
    }

    /// The region of a file that holds a line.
    pub(crate) fn region(self, line: u32) -> Option<&'g Region> {
        let all = &self.graph.data.regions;
        let own = all[all.partition_point(|it| it.file < self.index)..].iter();
        own.take_while(|it| it.file == self.index).find(|it| it.lines.contains(&line))
    }

    pub(crate) fn has_supertypes(self) -> bool {
        let foreign = &self.graph.data.foreign_supertypes;
        foreign.binary_search_by_key(&self.index, |(node, _)| *node).is_ok()
            || self.outgoing().any(|edge| edge.kind() == EdgeKind::Implements)
    }

    pub(crate) fn has_edge(self, to: Self, kind: EdgeKind) -> bool {
        let edges = &self.graph.data.edges[self.range(&self.graph.outgoing)];
        edges.binary_search_by_key(&(to.index, kind), |edge| (edge.to, edge.kind)).is_ok()
    }

    fn record(self) -> &'g NodeRecord {
        &self.graph.data.nodes[self.index as usize]
    }

    fn text(self, range: &Range<u32>) -> &'g str {
        self.graph.data.text.get(range.start as usize..range.end as usize).unwrap_or_default()
    }

    fn range(self, starts: &[u32]) -> Range<usize> {
        starts[self.index as usize] as usize..starts[self.index as usize + 1] as usize
    }
}

impl<'g> Edge<'g> {
    /// The node that depends, or contains.
    pub fn from(self) -> Node<'g> {
        self.graph.at(self.record.from)
    }

    /// The other end.
    pub fn to(self) -> Node<'g> {
        self.graph.at(self.record.to)
    }

    /// What it says of the two.
    pub fn kind(self) -> EdgeKind {
        self.record.kind
    }

    /// How it is known.
    pub fn basis(self) -> Basis {
        self.record.basis
    }

    /// When an import takes effect: of several between two files, the earliest. A reference has
    /// one if it is in code that runs as its file loads.
    pub fn timing(self) -> Option<Timing> {
        self.record.timing
    }

    /// The first line that gives rise to it, in the file of [`from`](Self::from).
    pub fn line(self) -> Option<u32> {
        Some(self.record.line).filter(|line| *line > 0)
    }

    pub(crate) fn is_dependency(self) -> bool {
        self.kind() != EdgeKind::Contains
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.graph, other.graph) && self.index == other.index
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl fmt::Debug for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id())
    }
}

impl fmt::Debug for Edge<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {} {:?}", self.from(), self.kind(), self.to())
    }
}

impl From<Node<'_>> for Place {
    fn from(node: Node) -> Self {
        Self {
            id: node.id().to_owned(),
            kind: node.kind(),
            name: node.name().to_owned(),
            path: node.path().map(str::to_owned),
            span: node.span(),
            test: node.is_test_only(),
        }
    }
}

impl Serialize for Node<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Place::from(*self).serialize(serializer)
    }
}

impl Serialize for Edge<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct Shape<'a> {
            from: &'a str,
            to: &'a str,
            kind: EdgeKind,
            basis: Basis,
            #[serde(skip_serializing_if = "Option::is_none")]
            timing: Option<Timing>,
            #[serde(skip_serializing_if = "Option::is_none")]
            line: Option<u32>,
        }
        let (from, to, EdgeRecord { kind, basis, timing, .. }) =
            (self.from().id(), self.to().id(), *self.record);
        Shape { from, to, kind, basis, timing, line: self.line() }.serialize(serializer)
    }
}
