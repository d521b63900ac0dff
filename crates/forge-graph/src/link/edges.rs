//! The edges that one file gives rise to.

use rustc_hash::{FxHashMap, FxHashSet};

use super::assemble::Numbers;
use super::follow::Sight;
use super::guess::{Guess, Members};
use super::{Linker, symbols_of};
use crate::facts::{Import, Name, Usage, Use};
use crate::graph::EdgeRecord;
use crate::language::{Entity, FileId, Scope, SymbolId};
use crate::{Basis, EdgeKind, Timing};

pub(super) struct Edges<'e, 'a> {
    linker: &'e Linker<'a>,
    numbers: &'e Numbers,
    file: FileId,
    /// The files that this one is known to depend on.
    near: FxHashSet<FileId>,
    pub found: Found,
}

#[derive(Default)]
pub(super) struct Found {
    pub edges: Vec<EdgeRecord>,
    pub implied: Vec<EdgeRecord>,
    pub foreign_supertypes: Vec<(u32, String)>,
    pub unplaced: FxHashSet<Name>,
}

/// A member's name that is to be matched, once all that can be resolved has been.
struct Pending {
    scope: Scope,
    name: Name,
    usage: Usage,
    line: u32,
}

impl<'e, 'a> Edges<'e, 'a> {
    pub(super) fn new(linker: &'e Linker<'a>, numbers: &'e Numbers, file: FileId) -> Self {
        Self { linker, numbers, file, near: FxHashSet::from_iter([file]), found: Found::default() }
    }

    pub(super) fn of_file(mut self, members: &Members) -> Found {
        let (linker, file, mut pending) = (self.linker, self.file, Vec::new());
        linker.symbols(file).for_each(|(id, _)| self.of_symbol(id));
        for named in &linker.files[file].facts.uses {
            self.of_use(named, &mut pending);
        }
        let mut used: Vec<FileId> = self.near.iter().copied().collect();
        used.sort_unstable();
        linker.imports(file).for_each(|(index, import)| self.of_import(index, import, &used));

        let mut guesses = FxHashMap::default();
        for Pending { scope, name, usage, line } in pending {
            let key = (name.clone(), usage, linker.is_test_only(scope));
            match guesses
                .entry(key)
                .or_insert_with(|| linker.guess(members, &self.near, scope, &name, usage))
            {
                Guess::Matches(all) => {
                    all.iter().for_each(|to| self.refer(scope, *to, Basis::Name, line))
                }
                Guess::Unplaced => drop(self.found.unplaced.insert(name)),
                Guess::Nothing => {}
            }
        }
        self.of_loading();
        self.found.edges.sort_unstable();
        self.found.edges.dedup_by(|later, first| {
            let is_same = (later.from, later.to, later.kind) == (first.from, first.to, first.kind);
            first.timing = first.timing.or(later.timing.filter(|_| is_same));
            is_same
        });
        self.found
    }

    pub(super) fn add(
        &mut self,
        from: Scope,
        to: SymbolId,
        kind: EdgeKind,
        basis: Basis,
        line: u32,
    ) {
        self.found.edges.extend(self.edge(from, to, kind, basis, line));
    }

    /// Adds a reference from code, as against one from an import.
    fn refer(&mut self, from: Scope, to: SymbolId, basis: Basis, line: u32) {
        let runs = self.linker.family(self.file).is_some_and(|it| it.rules.runs_at_load);
        let timing = (runs && from.symbol.is_none()).then_some(Timing::Load);
        let edge = self.edge(from, to, EdgeKind::References, basis, line);
        self.found.edges.extend(edge.map(|edge| EdgeRecord { timing, ..edge }));
    }

    fn edge(
        &self,
        from: Scope,
        to: SymbolId,
        kind: EdgeKind,
        basis: Basis,
        line: u32,
    ) -> Option<EdgeRecord> {
        let is_allowed = kind == EdgeKind::Contains
            || self.linker.is_test_only(from)
            || !self.linker.is_test_only(to.inside());
        // An extension that is no node of its own stands for its file, and so do its tests.
        let is_stray = !self.numbers.is_node(from)
            && self.linker.is_test_only(from) != self.linker.is_test_only(Scope::top(from.file));
        let (from, to) = (self.numbers.of(from), self.numbers.of(to.inside()));
        (is_allowed && from != to && (!is_stray || kind == EdgeKind::Contains))
            .then_some(EdgeRecord { from, to, kind, basis, timing: None, line })
    }

    fn of_loading(&mut self) {
        let (linker, own) = (self.linker, Scope::top(self.file));
        let earlier = linker.family(self.file).map(|it| it.modules.loaded_before(self.file));
        for to in earlier.into_iter().flatten().map(Scope::top) {
            if to != own && (linker.is_test_only(own) || !linker.is_test_only(to)) {
                let (from, to) = (self.numbers.of(own), self.numbers.of(to));
                let (kind, basis, timing) =
                    (EdgeKind::Imports, Basis::Resolved, Some(Timing::Load));
                self.found.implied.push(EdgeRecord { from, to, kind, basis, timing, line: 0 });
            }
        }
    }

    fn of_symbol(&mut self, id: SymbolId) {
        if !self.numbers.is_node(id.inside()) {
            return;
        }
        let (linker, symbol) = (self.linker, self.linker.symbol(id));
        self.add(linker.around(id), id, EdgeKind::Contains, Basis::Resolved, 0);
        if symbol.implicit
            && symbol.parent.is_none()
            && linker.family(id.file).is_some_and(|it| it.rules.runs_at_load)
        {
            self.refer(Scope::top(id.file), id, Basis::Resolved, symbol.first_line);
        }
        let Some(owner) = linker.owner(id) else { return };
        // What a test adds to a type is in its file, and no part of the type.
        if id.file == owner.file
            || linker.is_test_only(owner.inside())
            || !linker.is_test_only(id.inside())
        {
            self.add(owner.inside(), id, EdgeKind::Contains, Basis::Resolved, 0);
        }
        let overridden = linker.overridden(id);
        if symbol.implicit && overridden.is_empty() {
            self.add(owner.inside(), id, EdgeKind::References, Basis::Resolved, 0);
        }
        for above in overridden {
            self.add(id.inside(), above, EdgeKind::Implements, Basis::Resolved, symbol.first_line);
        }
    }

    fn of_use(&mut self, named: &Use, pending: &mut Vec<Pending>) {
        let (linker, line) = (self.linker, named.line);
        let scope = Scope { file: self.file, symbol: named.scope };
        let (mut place, mut supertypes) = (scope, Vec::new());
        if let Some((id, found)) = linker.supertype(self.file, named) {
            let subject = linker.hierarchy.extended(id);
            if found.is_empty() {
                let name = named.chain.names().next_back().unwrap_or_default();
                self.found
                    .foreign_supertypes
                    .push((self.numbers.of(subject.inside()), name.to_owned()));
            }
            for &above in &found {
                let line = if subject.file == self.file { line } else { 0 };
                self.near.insert(above.file);
                self.add(subject.inside(), above, EdgeKind::Implements, Basis::Resolved, line);
            }
            place = linker.around(id);
            supertypes = if subject.file == self.file { found } else { Vec::new() };
        }
        linker.follow(place, &named.chain, &mut |sight| match sight {
            Sight::Resolved(entities) => {
                for to in symbols_of(entities).filter(|it| !supertypes.contains(it)) {
                    self.near.insert(to.file);
                    self.refer(scope, to, Basis::Resolved, line);
                }
            }
            Sight::Candidate(to) => {
                self.near.insert(to.file);
                self.refer(scope, to, Basis::Name, line);
            }
            Sight::Module(module) => {
                let exports = linker.symbols(module).filter(|(_, it)| it.parent.is_none());
                for (to, _) in exports.filter(|(id, _)| self.numbers.is_node(id.inside())) {
                    self.found.implied.extend(self.edge(
                        scope,
                        to,
                        EdgeKind::References,
                        Basis::Name,
                        line,
                    ));
                }
            }
            Sight::Unplaced { name, usage } => {
                pending.push(Pending { scope, name: name.into(), usage, line })
            }
        });
    }

    /// `used` are the files whose symbols this one names.
    fn of_import(&mut self, index: u32, import: &Import, used: &[FileId]) {
        let (linker, file) = (self.linker, self.file);
        let (Some(timing), Some(family)) = (linker.timing(file, import), linker.family(file))
        else {
            return;
        };
        let target = linker.target(file, index);
        let is_erased =
            |it: &Entity| matches!(it, Entity::Symbol(id) if family.modules.is_erased(*id));
        let is_type_only = !target.entities.is_empty() && target.entities.iter().all(is_erased);
        let timing = if is_type_only && timing == Timing::Load { Timing::TypeOnly } else { timing };
        let files = match target.module {
            Some(Entity::File(to)) => {
                std::iter::once(to).chain(family.modules.alternatives(file, import, to)).collect()
            }
            Some(Entity::Package(package)) => {
                let all =
                    family.modules.packages().get(package as usize).into_iter().flatten().copied();
                if family.rules.imports_whole_packages {
                    all.filter(|to| !linker.is_test_only(Scope::top(*to))).collect()
                } else {
                    all.filter(|to| used.binary_search(to).is_ok()).collect()
                }
            }
            _ => Vec::new(),
        };
        let is_for_tests = timing == Timing::Test || linker.is_test_only(Scope::top(file));
        let files = files
            .into_iter()
            .filter(|to| *to != file && (is_for_tests || !linker.is_test_only(Scope::top(*to))));
        let nodes = files.map(|to| {
            self.near.insert(to);
            self.numbers.of(Scope::top(to))
        });
        let from = self.numbers.of(Scope::top(file));
        let (kind, basis, line) = (EdgeKind::Imports, Basis::Resolved, import.line);
        let edges = nodes.chain(self.numbers.external(file, index)).map(|to| EdgeRecord {
            from,
            to,
            kind,
            basis,
            timing: Some(timing),
            line,
        });
        self.found.edges.extend(edges);
        for to in symbols_of(&target.entities).filter(|to| to.file != file) {
            self.near.insert(to.file);
            self.add(Scope { file, symbol: import.scope }, to, EdgeKind::References, basis, line);
        }
    }
}
