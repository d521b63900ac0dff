//! Numbers the nodes, and puts them and the edges in their one order.

use std::collections::BTreeMap;
use std::fmt::Write;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::Linker;
use super::edges::{Edges, Found};
use crate::facts::Role;
use crate::graph::{Data, NodeRecord, Region};
use crate::language::{Entity, FileId, Scope, SymbolId, paths};
use crate::{Basis, EdgeKind, Kind, Unresolved};

/// The node of each file, symbol and external import.
pub(super) struct Numbers {
    files: Vec<Option<u32>>,
    /// By file. An extension of a type of the repository has none: its members are that type's.
    symbols: Vec<Vec<Option<u32>>>,
    externals: FxHashMap<(FileId, u32), u32>,
    /// The family and name of each external module, in order.
    modules: Vec<(&'static str, String)>,
}

impl Numbers {
    pub(super) fn is_node(&self, scope: Scope) -> bool {
        scope
            .symbol
            .is_none_or(|index| self.symbols[scope.file.0 as usize][index as usize].is_some())
    }

    /// The node of a symbol or, if it has none, of its file.
    pub(super) fn of(&self, scope: Scope) -> u32 {
        let file = scope.file.0 as usize;
        let symbol = scope.symbol.and_then(|index| self.symbols[file][index as usize]);
        symbol.or(self.files[file]).unwrap_or(u32::MAX)
    }

    pub(super) fn external(&self, file: FileId, import: u32) -> Option<u32> {
        self.externals.get(&(file, import)).copied()
    }
}

impl Linker<'_> {
    pub(crate) fn assemble(&self) -> Data {
        let (numbers, members) = rayon::join(|| self.number(), || self.index_members());
        let all = (0..self.files.len() as u32).into_par_iter().map(FileId);
        let sources = all.filter(|file| self.family(*file).is_some());
        let (mut data, mut found) = rayon::join(
            || self.nodes(&numbers),
            || {
                sources
                    .map(|file| Edges::new(self, &numbers, file).of_file(&members))
                    .collect::<Vec<Found>>()
            },
        );
        let mut structural = Edges::new(self, &numbers, FileId(0));
        for (from, to) in self.conformances() {
            structural.add(
                from.inside(),
                to,
                EdgeKind::Implements,
                Basis::Name,
                self.symbol(from).first_line,
            );
        }
        found.push(structural.found);

        let mut unplaced = BTreeMap::<_, u32>::new();
        data.edges.reserve(found.iter().map(|found| found.edges.len()).sum());
        for found in found {
            data.edges.extend(found.edges);
            data.implied.extend(found.implied);
            data.foreign_supertypes.extend(found.foreign_supertypes);
            found.unplaced.into_iter().for_each(|name| *unplaced.entry(name).or_default() += 1);
        }
        // Nearly in order already, which a stable sort makes use of.
        data.edges.sort();
        data.edges.dedup_by_key(|edge| (edge.from, edge.to, edge.kind));
        data.implied.sort_by_key(|edge| (edge.to, *edge));
        data.implied.dedup_by_key(|edge| (edge.to, edge.from));
        data.foreign_supertypes.sort();
        data.foreign_supertypes.dedup();
        data.unplaced = unplaced.into_iter().map(|(name, files)| (name.into(), files)).collect();
        data.unresolved = self.unresolved();
        data
    }

    /// A symbol's name, after those of the symbols around it.
    pub(crate) fn full_name(&self, id: SymbolId) -> String {
        let ids = std::iter::successors(Some(id), |id| self.around(*id).id());
        let mut names: Vec<&str> = ids.map(|id| self.symbol(id).name.as_str()).collect();
        names.reverse();
        names.join(".")
    }

    fn number(&self) -> Numbers {
        let mut is_node: Vec<bool> =
            self.files.iter().map(|(_, file)| file.language.is_some()).collect();
        let mut external = BTreeMap::<_, Vec<_>>::new();
        for (file, _) in self.files.iter() {
            for (index, import) in self.imports(file).filter(|(_, import)| import.timing.is_some())
            {
                match (self.target(file, index).module, self.family(file)) {
                    (Some(Entity::File(to)), _) => is_node[to.0 as usize] = true,
                    (Some(Entity::External), Some(family)) => {
                        let name = family.modules.external_name(import);
                        external
                            .entry((family.rules.family, name))
                            .or_default()
                            .push((file, index));
                    }
                    _ => {}
                }
            }
        }
        let (mut next, mut files, mut symbols) = (0.., Vec::new(), Vec::new());
        for ((file, _), is_node) in self.files.iter().zip(is_node) {
            files.push(is_node.then(|| next.next()).flatten());
            let own = self.symbols(file).map(|(id, symbol)| {
                let is_merged = symbol.kind == Kind::Extension && self.hierarchy.extended(id) != id;
                (!is_merged).then(|| next.next()).flatten()
            });
            symbols.push(own.collect());
        }
        let imports = external
            .values()
            .zip(next)
            .flat_map(|(imports, node)| imports.iter().map(move |it| (*it, node)));
        Numbers {
            files,
            symbols,
            externals: imports.collect(),
            modules: external.into_keys().collect(),
        }
    }

    fn nodes(&self, numbers: &Numbers) -> Data {
        let mut data = Data::default();
        let (mut languages, mut unread) =
            (BTreeMap::<_, usize>::new(), BTreeMap::<_, usize>::new());
        for (file, source) in self.files.iter() {
            match source.language.and_then(|language| language.name_for(source.path)) {
                Some(name) => *languages.entry(name).or_default() += 1,
                None => *unread.entry(paths::extension(source.path)).or_default() += 1,
            }
            if numbers.files[file.0 as usize].is_some() {
                self.add_file(&mut data, numbers, file);
            }
        }
        for (family, name) in &numbers.modules {
            add_node(&mut data, Kind::Module, &[family, ":", name], name.len());
        }
        let owned = |counts: BTreeMap<&str, usize>| {
            counts.into_iter().map(|(name, count)| (name.to_owned(), count)).collect()
        };
        Data { languages: owned(languages), unread: owned(unread), ..data }
    }

    fn add_file(&self, data: &mut Data, numbers: &Numbers, file: FileId) {
        let (source, home) = (&self.files[file], numbers.of(Scope::top(file)));
        let node = add_node(data, Kind::File, &[source.path], paths::name(source.path).len());
        node.last_line = source.facts.lines;
        node.is_test_only = self.is_test_only(Scope::top(file));
        node.is_test = self.standings[file.0 as usize].role == Role::Test;
        let headings = source.facts.headings.iter().map(|lines| (lines.clone(), None));
        let merged =
            self.symbols(file).filter(|(id, _)| !numbers.is_node(id.inside())).map(|(id, it)| {
                (
                    it.first_line..=it.last_line,
                    Some(numbers.of(self.hierarchy.extended(id).inside())),
                )
            });
        data.regions.extend(headings.chain(merged).map(|(lines, extends)| Region {
            file: home,
            lines,
            extends,
        }));
        let mut taken = FxHashMap::<String, u32>::default();
        for (id, symbol) in self.symbols(file).filter(|(id, _)| numbers.is_node(id.inside())) {
            let name = self.full_name(id);
            let node = add_node(data, symbol.kind, &[source.path, "#", &name], symbol.name.len());
            node.file = home;
            node.parent = numbers.of(self.owner(id).map_or(self.around(id), SymbolId::inside));
            (node.first_line, node.last_line) = (symbol.first_line, symbol.last_line);
            node.is_test_only = self.is_test_only(id.inside());
            node.is_test = symbol.role == Role::Test;
            let number = *taken.entry(name).and_modify(|number| *number += 1).or_insert(1);
            if let Some(node) = data.nodes.last_mut().filter(|_| number > 1) {
                let _ = write!(data.text, "~{number}");
                node.id.end = data.text.len() as u32;
            }
        }
    }

    fn unresolved(&self) -> Vec<Unresolved> {
        let mut all = Vec::new();
        for (file, source) in self.files.iter() {
            for (index, import) in self.imports(file) {
                let is_missing =
                    import.timing.is_some() && self.target(file, index).module.is_none();
                all.extend(import.specifier.as_ref().filter(|_| is_missing).map(|specifier| {
                    Unresolved {
                        path: source.path.to_owned(),
                        line: import.line,
                        specifier: specifier.to_string(),
                    }
                }));
            }
        }
        all.sort();
        all.dedup_by(|a, b| (&a.path, &a.specifier) == (&b.path, &b.specifier));
        all
    }
}

/// The id is `parts` together, and ends with the name.
fn add_node<'d>(
    data: &'d mut Data,
    kind: Kind,
    parts: &[&str],
    name_length: usize,
) -> &'d mut NodeRecord {
    let (index, start) = (data.nodes.len(), data.text.len() as u32);
    data.text.extend(parts.iter().copied());
    let end = data.text.len() as u32;
    data.nodes.push(NodeRecord {
        kind,
        id: start..end,
        name: end - name_length as u32..end,
        file: index as u32,
        parent: index as u32,
        first_line: 0,
        last_line: 0,
        is_test_only: false,
        is_test: false,
    });
    &mut data.nodes[index]
}
