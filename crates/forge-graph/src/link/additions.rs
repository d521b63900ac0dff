//! What a repository's extensions add to foreign types, where a language has open types.

use rustc_hash::FxHashMap;

use super::Linker;
use super::guess::MOST_OWNERS;
use super::names::Query;
use crate::language::SymbolId;

#[derive(Default)]
pub(super) struct Additions<'a> {
    /// The extensions of each foreign type, by its name.
    types: FxHashMap<&'a str, Vec<SymbolId>>,
    /// The name of the type of each of those.
    subjects: FxHashMap<SymbolId, &'a str>,
    members: FxHashMap<&'a str, Vec<SymbolId>>,
}

impl Additions<'_> {
    /// The first extension of a foreign type.
    pub(super) fn to_type(&self, name: &str) -> Option<SymbolId> {
        self.types.get(name)?.first().copied()
    }

    /// All the extensions of the foreign type that this one extends.
    pub(super) fn beside(&self, extension: SymbolId) -> &[SymbolId] {
        self.subjects
            .get(&extension)
            .and_then(|name| self.types.get(name))
            .map_or(&[], Vec::as_slice)
    }
}

impl<'a> Linker<'a> {
    pub(super) fn index_additions(&self, extensions: Vec<SymbolId>) -> Additions<'a> {
        let mut additions = Additions::default();
        for extension in extensions.into_iter().filter(|id| self.has_open_types(id.file)) {
            let name = self.symbol(extension).name.as_str();
            additions.types.entry(name).or_default().push(extension);
            additions.subjects.insert(extension, name);
            for (id, member) in self.members_of(extension).filter(|(_, it)| !it.implicit) {
                additions.members.entry(&member.name).or_default().push(id);
            }
        }
        additions
    }

    /// The members of this name that any foreign type is given, while they are few.
    pub(super) fn added(&self, query: Query) -> impl Iterator<Item = SymbolId> {
        let all = self.additions.members.get(query.name).filter(|_| {
            self.family(query.user.file).is_some_and(|family| {
                family.rules.open_types && !family.common_members.contains(query.name)
            })
        });
        let usable: Vec<_> = all
            .into_iter()
            .flatten()
            .copied()
            .filter(|id| self.symbol(*id).suits(query.usage) && self.may_use(query.user, *id))
            .collect();
        let owners = usable.chunk_by(|a, b| self.around(*a) == self.around(*b)).count();
        usable.into_iter().filter(move |_| owners <= MOST_OWNERS)
    }
}
