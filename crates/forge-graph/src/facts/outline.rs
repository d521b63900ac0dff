//! Collects a file's facts as a language walks its syntax, and keeps track of local variables.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::{Arity, Binds, Chain, Facts, Import, Name, Overrides, Role, Symbol, Use, Visibility};
use crate::{Fault, Kind};

/// A symbol's id holds the names of all those around it.
const DEEPEST_SYMBOL: usize = 64;
const LONGEST_NAME: usize = 256;

/// Places are given as byte offsets into the text.
pub(crate) struct Outline {
    facts: Facts,
    fault: Option<Fault>,
    line_starts: Vec<usize>,
    supertypes: u32,
    /// The symbols around the current place, outermost first.
    open: Vec<u32>,
    /// The declarations of each local name, innermost last. `None` uncovers the name in scope.
    locals: FxHashMap<Name, Vec<Local>>,
    /// The local names that each open block has declared.
    blocks: Vec<Vec<Name>>,
}

struct Local {
    block: usize,
    value: Option<Chain>,
}

impl Outline {
    pub(crate) fn new(text: &str, role: Role) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let line_starts: Vec<usize> =
            std::iter::once(0).chain(breaks.filter(|at| *at < text.len())).collect();
        Self {
            facts: Facts { role, lines: line_starts.len() as u32, ..Facts::default() },
            fault: None,
            line_starts,
            supertypes: 0,
            open: Vec::new(),
            locals: FxHashMap::default(),
            blocks: vec![Vec::new()],
        }
    }

    pub(crate) fn finish(mut self) -> (Facts, Option<Fault>) {
        self.facts.uses.sort_unstable();
        self.facts
            .uses
            .dedup_by(|a, b| (a.scope, a.supertype, &a.chain) == (b.scope, b.supertype, &b.chain));
        self.facts.uses.shrink_to_fit();
        self.facts.symbols.shrink_to_fit();
        (self.facts, self.fault)
    }

    /// The role of the code at the current place.
    pub(crate) fn role(&self) -> Role {
        self.current().map_or(self.facts.role, |symbol| symbol.role)
    }

    /// Overrules what the file's path suggested. Symbols that are already open keep their role.
    pub(crate) fn set_file_role(&mut self, role: Role) {
        self.facts.role = role;
    }

    pub(crate) fn set_package(&mut self, name: &str) {
        self.facts.package = name.into();
    }

    /// Notes why the facts are incomplete. The first reason stands.
    pub(crate) fn fail(&mut self, fault: Fault) {
        self.fault.get_or_insert(fault);
    }

    pub(crate) fn syntax_error(&mut self, at: usize) {
        self.fail(Fault::Syntax { line: self.line(at) });
    }

    /// Starts a public symbol, and a block. It holds all that follows, up to `close`.
    ///
    /// The span takes in its decorators and attributes.
    pub(crate) fn open(&mut self, kind: Kind, name: &str, span: Range<usize>) -> &mut Symbol {
        let index = self.facts.symbols.len();
        if self.open.len() > DEEPEST_SYMBOL {
            self.fail(Fault::TooDeep);
        }
        self.uncover(name);
        self.add(
            self.open.get(..DEEPEST_SYMBOL).unwrap_or(&self.open).last().copied(),
            kind,
            name,
            span,
        );
        self.open.push(index as u32);
        self.enter();
        &mut self.facts.symbols[index]
    }

    pub(crate) fn close(&mut self) {
        self.open.pop();
        self.leave();
    }

    /// Adds a field to the type whose constructor or method this is.
    pub(crate) fn field_of_owner(&mut self, name: &str, span: Range<usize>) -> &mut Symbol {
        let index = self.facts.symbols.len();
        self.add(self.current().and_then(|method| method.parent), Kind::Field, name, span);
        &mut self.facts.symbols[index]
    }

    /// The innermost open symbol.
    pub(crate) fn current(&self) -> Option<&Symbol> {
        self.facts.symbols.get(*self.open.last()? as usize)
    }

    /// Records the type, value or result of the innermost open symbol.
    pub(crate) fn set_value(&mut self, value: Chain) {
        if let Some(&index) = self.open.last() {
            self.facts.symbols[index as usize].value = value.is_telling().then_some(value);
        }
    }

    /// Starts a block, whose local names end at `leave`.
    pub(crate) fn enter(&mut self) {
        self.blocks.push(Vec::new());
    }

    pub(crate) fn leave(&mut self) {
        for name in self.blocks.pop().unwrap_or_default() {
            self.locals.get_mut(&name).and_then(Vec::pop);
        }
    }

    /// Declares a variable, a parameter or a type parameter, with its type or its value.
    pub(crate) fn local(&mut self, name: &str, value: Chain) {
        self.declare(name, Some(if value.is_telling() { value } else { Chain::unknown() }));
    }

    /// The same where a variable may be given another value later, after which its type is not known.
    pub(crate) fn assign(&mut self, name: &str, value: Chain) {
        let earlier = self.locals.get(name).and_then(|all| all.last());
        let earlier = earlier.filter(|local| local.block == self.blocks.len());
        let differs =
            earlier.and_then(|local| local.value.as_ref()).is_some_and(|old| *old != value);
        self.local(name, if differs { Chain::unknown() } else { value });
    }

    pub(crate) fn is_local(&self, name: &str) -> bool {
        self.value_of(name).is_some()
    }

    /// What a bare name stands for here.
    pub(crate) fn name(&self, name: &str) -> Chain {
        self.value_of(name).cloned().unwrap_or_else(|| Chain::path([name]))
    }

    /// Records that the code here depends on every symbol along the chain.
    pub(crate) fn refer(&mut self, chain: Chain, at: usize) {
        self.record(chain, at, None);
    }

    /// Records a supertype of the innermost open symbol.
    pub(crate) fn supertype(&mut self, chain: Chain, at: usize) {
        self.supertypes += 1;
        self.record(chain, at, Some(self.supertypes));
    }

    pub(crate) fn import(&mut self, import: Import, at: usize) {
        if let Binds::Name(name) = &import.binds {
            self.uncover(name);
        }
        let (scope, line) = (self.open.last().copied(), self.line(at));
        self.facts.imports.push(Import { scope, line, ..import });
    }

    /// Marks a statement that does nothing but name a package, or import from one.
    pub(crate) fn heading(&mut self, span: Range<usize>) {
        let (first, last) = (self.line(span.start), self.line(span.end.saturating_sub(1)));
        match self.facts.headings.last_mut() {
            Some(above) if above.end() + 1 == first => *above = *above.start()..=last,
            _ => self.facts.headings.push(first..=last),
        }
    }

    fn record(&mut self, chain: Chain, at: usize, supertype: Option<u32>) {
        if chain.names().next().is_some() {
            let (scope, line) = (self.open.last().copied(), self.line(at));
            self.facts.uses.push(Use { scope, supertype, chain, line });
        }
    }

    fn add(&mut self, parent: Option<u32>, kind: Kind, name: &str, span: Range<usize>) {
        self.facts.symbols.push(Symbol {
            name: if name.is_empty() {
                "_"
            } else {
                &name[..name.floor_char_boundary(LONGEST_NAME)]
            }
            .into(),
            kind,
            parent,
            first_line: self.line(span.start),
            last_line: self.line(span.end.saturating_sub(1).max(span.start)),
            role: self.role(),
            visibility: Visibility::Public,
            implicit: kind == Kind::Constructor,
            value: None,
            receiver: None,
            signature: 0,
            arity: Arity::Unknown,
            overrides: Overrides::ByName,
        });
    }

    fn line(&self, at: usize) -> u32 {
        self.line_starts.partition_point(|start| *start <= at) as u32
    }

    fn value_of(&self, name: &str) -> Option<&Chain> {
        self.locals.get(name)?.last()?.value.as_ref()
    }

    /// A symbol or an import hides a local variable, unless it is a member of a type.
    fn uncover(&mut self, name: &str) {
        if self.is_local(name) && !self.current().is_some_and(|symbol| symbol.kind.has_members()) {
            self.declare(name, None);
        }
    }

    fn declare(&mut self, name: &str, value: Option<Chain>) {
        let local = Local { block: self.blocks.len(), value };
        if let Some(block) = self.blocks.last_mut() {
            block.push(name.into());
            self.locals.entry(name.into()).or_default().push(local);
        }
    }
}
