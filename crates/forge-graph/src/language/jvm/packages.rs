//! The packages that files declare, and the names under which one language sees the other.

use compact_str::format_compact;
use rustc_hash::FxHashMap;

use super::{ASSIGNED, RULES};
use crate::facts::{Binds, Import, Name, Role, Visibility};
use crate::language::{Entity, File, FileId, Files, Modules, Scope, paths};

/// The package with no name, which holds all others.
const ROOT: u32 = 0;

/// No class path can replace what is below these.
const PLATFORM: [&str; 4] = ["java", "jdk", "kotlin", "sun"];

pub(crate) struct Packages<'a> {
    files: &'a Files<'a>,
    members: Vec<Vec<FileId>>,
    /// By the package above and the last name.
    below: FxHashMap<(u32, &'a str), u32>,
    homes: FxHashMap<FileId, u32>,
    /// By package, the classes in which Java finds the top level of Kotlin files.
    facades: Vec<FxHashMap<Name, FileId>>,
}

impl<'a> Packages<'a> {
    pub(crate) fn new(files: &'a Files<'a>) -> Self {
        let mut packages = Self {
            files,
            members: vec![Vec::new()],
            below: FxHashMap::default(),
            homes: FxHashMap::default(),
            facades: vec![FxHashMap::default()],
        };
        files.sources(RULES.family).for_each(|(id, file)| packages.add(id, file));
        packages
    }

    fn add(&mut self, id: FileId, file: &File<'a>) {
        let home = names(&file.facts.package).fold(ROOT, |above, name| {
            *self.below.entry((above, name)).or_insert_with(|| {
                self.members.push(Vec::new());
                self.facades.push(FxHashMap::default());
                self.members.len() as u32 - 1
            })
        });
        self.homes.insert(id, home);
        // What a script declares is its own.
        if !file.path.ends_with(".kts") {
            self.members[home as usize].push(id);
        }
        if let Some(name) = facade(file) {
            let first = self.facades[home as usize].entry(name).or_insert(id);
            if self.files[*first].facts.role > file.facts.role {
                *first = id;
            }
        }
    }

    fn find(&self, dotted: &str) -> Option<u32> {
        names(dotted).try_fold(ROOT, |above, name| self.below.get(&(above, name)).copied())
    }

    /// A repository's own `java.util` is a stand-in for another runtime, unless the user is part of it.
    fn is_platform(&self, user: FileId, dotted: &str) -> bool {
        let top = names(dotted).next();
        top.is_some_and(|top| PLATFORM.contains(&top))
            && names(&self.files[user].facts.package).next() != top
    }

    fn facade(&self, package: u32, name: &str) -> Option<FileId> {
        self.facades.get(package as usize)?.get(name).copied()
    }

    /// One in a Java file's own package, or in a package that it imports whole.
    fn facade_in_scope(&self, user: FileId, name: &str) -> Option<FileId> {
        let home = self.home(user).filter(|_| self.is_java(user))?;
        let wildcards = self.files[user]
            .facts
            .imports
            .iter()
            .filter(|it| it.binds == Binds::All && it.path.names().next().is_none());
        let imported = wildcards.filter_map(|it| self.find(it.specifier.as_deref()?));
        std::iter::once(home).chain(imported).find_map(|package| self.facade(package, name))
    }

    fn is_production(&self, file: FileId) -> bool {
        self.files[file].facts.role == Role::Production
    }

    fn is_java(&self, file: FileId) -> bool {
        self.files[file].path.ends_with(".java")
    }
}

impl Modules for Packages<'_> {
    /// Nothing is ever missing: a library or a generator may add to any package.
    fn locate(&self, from: FileId, import: &Import) -> Option<Entity> {
        let dotted = import.specifier.as_deref()?;
        let is_usable = |file: &FileId| self.is_production(*file) || !self.is_production(from);
        let found = self.find(dotted).filter(|package| match import.path.names().next() {
            Some(name) => self.facade(*package, name).is_none_or(|file| is_usable(&file)),
            None => {
                import.binds == Binds::All && self.members[*package as usize].iter().any(is_usable)
            }
        });
        Some(
            found
                .filter(|_| !self.is_platform(from, dotted))
                .map_or(Entity::External, Entity::Package),
        )
    }

    fn external_name(&self, import: &Import) -> String {
        let package = import.specifier.as_deref().filter(|it| !it.is_empty());
        package.or(import.path.names().next()).unwrap_or_default().to_owned()
    }

    fn offer(&self, name: &str) -> Option<Entity> {
        names(name).next().filter(|top| !PLATFORM.contains(top))?;
        self.find(name).map(Entity::Package)
    }

    fn packages(&self) -> &[Vec<FileId>] {
        &self.members
    }

    fn home(&self, file: FileId) -> Option<u32> {
        self.homes.get(&file).copied()
    }

    fn submodule(&self, module: Entity, name: &str) -> Option<Entity> {
        match module {
            Entity::Package(package) => {
                let below = self.below.get(&(package, name)).copied().map(Entity::Package);
                below.or_else(|| self.facade(package, name).map(Entity::File))
            }
            // Java reaches a Kotlin object through this field.
            Entity::Symbol(id) if name == "INSTANCE" && !self.is_java(id.file) => Some(module),
            _ => None,
        }
    }

    fn accessor(&self, user: FileId, declarer: FileId, name: &str) -> Option<Name> {
        match (self.is_java(user), self.is_java(declarer)) {
            (false, true) if name.ends_with(ASSIGNED) => {
                let property = name.trim_end_matches(ASSIGNED);
                Some(format_compact!(
                    "set{}",
                    capitalized(after(property, "is").unwrap_or(property))
                ))
            }
            (false, true) if after(name, "is").is_some() => Some(name.into()),
            (false, true) => Some(format_compact!("get{}", capitalized(name))),
            (true, false) => after(name, "get").or(after(name, "set")).map(decapitalized),
            (true, true) | (false, false) => None,
        }
    }

    /// The first name of a qualified one.
    fn ambient(&self, scope: Scope, name: &str) -> Option<Entity> {
        let top = self.below.get(&(ROOT, name)).filter(|_| !self.is_platform(scope.file, name));
        top.copied()
            .map(Entity::Package)
            .or_else(|| self.facade_in_scope(scope.file, name).map(Entity::File))
    }

    fn may_use(&self, user: FileId, declarer: FileId, visibility: Visibility) -> bool {
        match visibility {
            Visibility::File => false,
            Visibility::Package => self.home(user) == self.home(declarer),
            Visibility::Public => !self.files[declarer].path.ends_with(".kts"),
        }
    }
}

/// The reader of Kotlin gives the name in `@file:JvmName` as an import with no specifier.
fn facade(file: &File) -> Option<Name> {
    let stem = paths::name(file.path).strip_suffix(".kt")?;
    let given = file.facts.imports.iter().find(|it| it.specifier.is_none() && it.scope.is_none());
    let given = given.and_then(|it| it.path.names().next());
    Some(given.map_or_else(|| format_compact!("{}Kt", capitalized(stem)), Name::from))
}

fn names(dotted: &str) -> impl Iterator<Item = &str> {
    dotted.split('.').filter(|name| !name.is_empty())
}

/// The rest of a name whose first word is `word`.
fn after<'n>(name: &'n str, word: &str) -> Option<&'n str> {
    name.strip_prefix(word).filter(|rest| rest.starts_with(char::is_uppercase))
}

fn capitalized(name: &str) -> Name {
    let mut letters = name.chars();
    letters.next().map(|first| first.to_ascii_uppercase()).into_iter().chain(letters).collect()
}

fn decapitalized(name: &str) -> Name {
    let mut letters = name.chars();
    letters.next().map(|first| first.to_ascii_lowercase()).into_iter().chain(letters).collect()
}
