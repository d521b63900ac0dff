//! Finds the interfaces that a type implements without saying so, by its methods.

use rustc_hash::FxHashMap;

use super::Linker;
use crate::Kind;
use crate::language::SymbolId;

/// A method's name and signature.
type Shape<'a> = (&'a str, u32);

impl<'a> Linker<'a> {
    /// Pairs of a type and its interface, and of their methods.
    pub(super) fn conformances(&self) -> Vec<(SymbolId, SymbolId)> {
        let is_structural = |file| self.family(file).is_some_and(|it| it.rules.structural);
        let files = self.files.iter().map(|(file, _)| file).filter(|file| is_structural(*file));
        let mut methods = FxHashMap::<SymbolId, Vec<SymbolId>>::default();
        let mut types = Vec::new();
        for (id, symbol) in files.flat_map(|file| self.symbols(file)) {
            if symbol.kind.is_type() {
                types.push(id);
            } else if let Some(owner) = self.owner(id).filter(|_| symbol.kind == Kind::Method) {
                methods.entry(owner).or_default().push(id);
            }
        }
        let shape =
            |id: SymbolId| -> Shape<'a> { (&self.symbol(id).name, self.symbol(id).signature) };
        let all_of = |id: SymbolId| {
            let holders = std::iter::once(id).chain(self.hierarchy.ancestors(id).iter().copied());
            holders.flat_map(|holder| methods.get(&holder).into_iter().flatten().copied())
        };
        let (interfaces, concrete): (Vec<_>, Vec<_>) =
            types.into_iter().partition(|id| self.symbol(*id).kind == Kind::Interface);
        let mut having = FxHashMap::<Shape, Vec<SymbolId>>::default();
        for &id in &concrete {
            all_of(id).for_each(|method| having.entry(shape(method)).or_default().push(id));
        }

        let mut pairs = Vec::new();
        for interface in interfaces {
            let each = all_of(interface)
                .map(|method| having.get(&shape(method)).map_or(&[][..], Vec::as_slice));
            for &candidate in each.min_by_key(|types| types.len()).unwrap_or_default() {
                let is_usable = |wanted| self.may_use(candidate.inside(), wanted);
                let find = |wanted| {
                    all_of(candidate).find(|own| shape(*own) == shape(wanted) && is_usable(wanted))
                };
                let matched: Option<Vec<_>> =
                    all_of(interface).map(|wanted| Some((find(wanted)?, wanted))).collect();
                if let Some(matched) = matched {
                    pairs.push((candidate, interface));
                    pairs.extend(matched);
                }
            }
        }
        pairs
    }
}
