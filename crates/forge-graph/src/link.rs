//! Joins the facts of all files into a graph.
//!
//! Every build links everything anew, which is why a rebuild equals a full one. The stages are the
//! tables of names, the imports, the types' supertypes and then, in parallel, each file's edges.

mod additions;
mod assemble;
mod edges;
mod follow;
mod guess;
mod hierarchy;
mod imports;
mod names;
mod overrides;
mod structural;
mod traits;

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

use self::additions::Additions;
use self::hierarchy::Hierarchy;
use self::imports::Target;
use self::names::Table;
use self::traits::Lent;
use crate::facts::{Role, Symbol, Usage};
use crate::language::{Entity, FileId, Files, LANGUAGES, Modules, Rules, Scope, SymbolId};

/// Of one name. Generated code can have thousands, and each use would get an edge to them all.
const MOST_MEANINGS: usize = 256;

/// A name may stand for several things: overloads, or a type and a value.
pub(crate) type Entities = SmallVec<[Entity; 2]>;

pub(crate) struct Linker<'a> {
    files: &'a Files<'a>,
    families: Vec<Family<'a>>,
    /// By file, as are the next two.
    tables: Vec<Table<'a>>,
    /// Where each import leads.
    targets: Vec<Vec<Target>>,
    standings: Vec<Standing>,
    hierarchy: Hierarchy,
    additions: Additions<'a>,
    lent: Lent<'a>,
}

struct Family<'a> {
    rules: &'static Rules,
    modules: Box<dyn Modules + 'a>,
    /// The symbols at the top of each package's files.
    package_names: FxHashMap<(u32, &'a str), SmallVec<[SymbolId; 2]>>,
    common_members: FxHashSet<&'static str>,
    /// Whether any function is called like a method.
    has_receivers: bool,
}

#[derive(Clone, Copy)]
struct Standing {
    /// An index into `Linker::families`, for a source file.
    family: Option<usize>,
    role: Role,
    /// Production code imports it by name, so whatever it looks like, it is not only a test's.
    is_promoted: bool,
}

impl<'a> Linker<'a> {
    pub(crate) fn new(files: &'a Files<'a>) -> Self {
        let mut languages = LANGUAGES.to_vec();
        languages.retain(|language| files.sources(language.rules().family).next().is_some());
        languages.dedup_by_key(|language| language.rules().family);
        let (families, tables) = rayon::join(
            || {
                languages
                    .par_iter()
                    .map(|it| Family::new(it.rules(), it.modules(files), files))
                    .collect::<Vec<_>>()
            },
            || {
                (0..files.len() as u32)
                    .into_par_iter()
                    .map(|file| Table::new(files[FileId(file)].facts))
                    .collect()
            },
        );
        let standings = files.iter().map(|(id, file)| {
            let family = families.iter().position(|it| Some(it.rules.family) == file.family());
            let role = family.and_then(|family| families[family].modules.role(id));
            Standing { family, role: role.unwrap_or(file.facts.role), is_promoted: false }
        });
        let mut linker = Self {
            files,
            standings: standings.collect(),
            families,
            tables,
            targets: Vec::new(),
            hierarchy: Hierarchy::default(),
            additions: Additions::default(),
            lent: Lent::default(),
        };
        linker.resolve_imports();
        linker.resolve_hierarchy();
        linker.lent = linker.index_lent();
        linker
    }

    fn family(&self, file: FileId) -> Option<&Family<'a>> {
        self.families.get(self.standings[file.0 as usize].family?)
    }

    fn has_open_types(&self, file: FileId) -> bool {
        self.family(file).is_some_and(|family| family.rules.open_types)
    }

    fn symbol(&self, id: SymbolId) -> &'a Symbol {
        &self.files[id.file].facts.symbols[id.index as usize]
    }

    fn symbols(&self, file: FileId) -> impl Iterator<Item = (SymbolId, &'a Symbol)> + use<'a> {
        (0..).map(move |index| SymbolId { file, index }).zip(&self.files[file].facts.symbols)
    }

    /// The symbols that one holds directly.
    fn members_of(&self, id: SymbolId) -> impl Iterator<Item = (SymbolId, &'a Symbol)> + use<'a> {
        let later = self.files[id.file].facts.symbols[id.index as usize + 1..].iter();
        let later = (id.index + 1..).map(move |index| SymbolId { index, ..id }).zip(later);
        let inside = later.take_while(move |(_, it)| it.parent >= Some(id.index));
        inside.filter(move |(_, it)| it.parent == Some(id.index))
    }

    /// The scope in which a symbol is declared.
    fn around(&self, id: SymbolId) -> Scope {
        Scope { file: id.file, symbol: self.symbol(id).parent }
    }

    fn is_test_only(&self, scope: Scope) -> bool {
        let standing = self.standings[scope.file.0 as usize];
        let is_marked = |id| self.symbol(id).role > self.files[scope.file].facts.role;
        standing.role != Role::Production && !standing.is_promoted
            || scope.id().is_some_and(is_marked)
    }

    /// Whether a name that is used so can mean `entity`.
    fn suits(&self, family: &Family, entity: Entity, usage: Usage) -> bool {
        !matches!(entity, Entity::Symbol(id) if !self.symbol(id).suits(usage))
            && family.modules.suits(entity, usage)
    }

    /// Whether code in `user` can name a symbol that no import names.
    fn may_use(&self, user: Scope, id: SymbolId) -> bool {
        let is_visible = || {
            let visibility = self.symbol(id).visibility;
            self.family(id.file)
                .is_some_and(|it| it.modules.may_use(user.file, id.file, visibility))
        };
        (self.is_test_only(user) || !self.is_test_only(id.inside()))
            && (user.file == id.file || is_visible())
    }
}

impl<'a> Family<'a> {
    fn new(rules: &'static Rules, modules: Box<dyn Modules + 'a>, files: &'a Files<'a>) -> Self {
        let mut package_names = FxHashMap::<_, SmallVec<_>>::default();
        for (package, members) in (0..).zip(modules.packages()) {
            for &file in members {
                for (index, symbol) in (0..).zip(&files[file].facts.symbols) {
                    if symbol.parent.is_none() && names::is_named(symbol) {
                        let key = (package, symbol.name.as_str());
                        package_names.entry(key).or_default().push(SymbolId { file, index });
                    }
                }
            }
        }
        let mut symbols = files.sources(rules.family).flat_map(|(_, file)| &file.facts.symbols);
        Self {
            has_receivers: symbols.any(|symbol| symbol.receiver.is_some()),
            common_members: rules.common_members.split_whitespace().collect(),
            rules,
            modules,
            package_names,
        }
    }
}

fn symbols_of(entities: &[Entity]) -> impl Iterator<Item = SymbolId> + '_ {
    entities.iter().filter_map(|entity| match entity {
        Entity::Symbol(id) => Some(*id),
        _ => None,
    })
}

/// Adds those that are new.
fn include(entities: &mut Entities, more: impl IntoIterator<Item = Entity>) {
    for entity in more {
        if entities.len() < MOST_MEANINGS && !entities.contains(&entity) {
            entities.push(entity);
        }
    }
}
