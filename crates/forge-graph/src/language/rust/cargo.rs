//! What `Cargo.toml` says: a package's targets, and what the names of its dependencies mean.

use std::collections::BTreeMap;

use toml::{Table, Value};

use crate::language::manifest::{get, toml};
use crate::language::{FileId, Files, paths};

pub(super) struct Package<'a> {
    pub folder: &'a str,
    /// As code names its library.
    pub name: String,
    /// Its `use` paths start at the crate's root.
    pub is_2015: bool,
    pub targets: Vec<(Target, FileId)>,
    pub dependencies: Vec<Dependency>,
}

/// A file that several targets share belongs first to the earliest of these.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Target {
    Library,
    Binary,
    BuildScript,
    Example,
    Test,
}

pub(super) struct Dependency {
    /// As code names it.
    pub name: String,
    pub section: Section,
    /// An index into the packages, if it is in the repository.
    pub package: Option<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Section {
    Normal,
    Development,
    Build,
}

const SECTIONS: [(&str, Section); 5] = [
    ("dependencies", Section::Normal),
    ("dev-dependencies", Section::Development),
    ("dev_dependencies", Section::Development),
    ("build-dependencies", Section::Build),
    ("build_dependencies", Section::Build),
];

/// The key that lists them, the key that turns their discovery off, and their folder.
const LISTED_TARGETS: [(Target, &str, &str, &str); 4] = [
    (Target::Binary, "bin", "autobins", "src/bin"),
    (Target::Example, "example", "autoexamples", "examples"),
    (Target::Test, "test", "autotests", "tests"),
    (Target::Test, "bench", "autobenches", "benches"),
];

struct Manifest<'m> {
    folder: &'m str,
    table: &'m Table,
}

pub(super) fn is_manifest(path: &str) -> bool {
    paths::name(path) == "Cargo.toml"
}

/// In the order of their folders.
pub(super) fn packages<'a>(files: &'a Files<'a>) -> Vec<Package<'a>> {
    let texts = files.manifests().filter(|(path, _)| is_manifest(path));
    let tables: BTreeMap<&'a str, Table> =
        texts.filter_map(|(path, text)| Some((paths::folder(path), toml(text).ok()?))).collect();
    let sources: Vec<_> = files.sources("rust").map(|(id, file)| (file.path, id)).collect();
    let (mut packages, mut manifests) = (Vec::new(), Vec::new());
    for (&folder, table) in tables.iter().filter(|(_, table)| table.contains_key("package")) {
        let manifest = Manifest { folder, table };
        let name = manifest.text(&["lib", "name"]).or(manifest.text(&["package", "name"]));
        packages.push(Package {
            folder,
            name: name.unwrap_or_default().replace('-', "_"),
            is_2015: get(table, &["package", "edition"])
                .is_none_or(|it| it.as_str() == Some("2015")),
            targets: manifest.targets(files, &sources),
            dependencies: Vec::new(),
        });
        manifests.push(manifest);
    }
    for (index, manifest) in manifests.iter().enumerate() {
        packages[index].dependencies =
            manifest.dependencies(manifest.workspace(&tables), &packages);
    }
    packages
}

pub(super) fn in_folder(packages: &[Package], folder: &str) -> Option<usize> {
    packages.binary_search_by_key(&folder, |package| package.folder).ok()
}

impl Package<'_> {
    pub(super) fn library(&self) -> Option<FileId> {
        self.targets.iter().find(|(target, _)| *target == Target::Library).map(|(_, root)| *root)
    }
}

impl<'m> Manifest<'m> {
    /// `sources` are in the order of their paths.
    fn targets(&self, files: &Files, sources: &[(&str, FileId)]) -> Vec<(Target, FileId)> {
        let find = |path: &str| files.find(&paths::join(self.folder, path)?);
        let is_on = |key| get(self.table, &["package", key]) != Some(&Value::Boolean(false));
        let library = self.text(&["lib", "path"]).unwrap_or("src/lib.rs");
        let script = self.text(&["package", "build"]).unwrap_or("build.rs");
        let single = [
            (Target::Library, library, is_on("autolib") || self.table.contains_key("lib")),
            (Target::Binary, "src/main.rs", true),
            (Target::BuildScript, script, is_on("build")),
        ];
        let single = single.into_iter().filter(|(.., is_on)| *is_on);
        let mut targets: Vec<_> =
            single.filter_map(|(target, path, _)| Some((target, find(path)?))).collect();
        for (target, key, discovery, folder) in LISTED_TARGETS {
            for entry in self.table.get(key).and_then(Value::as_array).into_iter().flatten() {
                let name = entry.get("name").and_then(Value::as_str).unwrap_or_default();
                let root = match entry.get("path").and_then(Value::as_str) {
                    Some(path) => find(path),
                    None => find(&format!("{folder}/{name}.rs"))
                        .or_else(|| find(&format!("{folder}/{name}/main.rs"))),
                };
                targets.extend(root.map(|root| (target, root)));
            }
            if is_on(discovery) {
                let prefix = paths::join(self.folder, folder).unwrap_or_default() + "/";
                targets.extend(discover(&prefix, sources).map(|root| (target, root)));
            }
        }
        targets.sort_unstable();
        targets.dedup();
        targets
    }

    fn workspace(&self, tables: &'m BTreeMap<&str, Table>) -> Option<Self> {
        let named =
            self.text(&["package", "workspace"]).and_then(|it| paths::join(self.folder, it));
        let start = named.as_deref().unwrap_or(self.folder);
        std::iter::once(start).chain(paths::ancestors(start)).find_map(|folder| {
            let (folder, table) = tables.get_key_value(folder)?;
            table.contains_key("workspace").then_some(Self { folder, table })
        })
    }

    fn dependencies(&self, workspace: Option<Self>, packages: &[Package]) -> Vec<Dependency> {
        let top = workspace.as_ref().unwrap_or(self);
        let platforms = self.table.get("target").and_then(Value::as_table).into_iter();
        let platforms = platforms.flat_map(Table::values).filter_map(Value::as_table);
        let mut all = Vec::new();
        for table in std::iter::once(self.table).chain(platforms) {
            for (heading, section) in SECTIONS {
                for (key, entry) in
                    table.get(heading).and_then(Value::as_table).into_iter().flatten()
                {
                    let shared = get(top.table, &["workspace", "dependencies", key])
                        .filter(|_| entry.get("workspace").is_some());
                    let (owner, entry) = shared.map_or((self, entry), |shared| (top, shared));
                    let renamed = entry.get("package").and_then(Value::as_str);
                    let folder =
                        owner.folder_of(entry).or_else(|| top.patch(renamed.unwrap_or(key), entry));
                    let package = folder.and_then(|folder| in_folder(packages, &folder));
                    let name = match package.filter(|_| renamed.is_none()) {
                        Some(package) => packages[package].name.clone(),
                        None => key.replace('-', "_"),
                    };
                    all.push(Dependency { name, section, package });
                }
            }
        }
        all
    }

    /// The folder that `[patch]` puts in a dependency's place.
    fn patch(&self, name: &str, entry: &Value) -> Option<String> {
        let source = entry.get("git").or(entry.get("registry")).and_then(Value::as_str);
        self.folder_of(get(self.table, &["patch", source.unwrap_or("crates-io"), name])?)
    }

    fn folder_of(&self, dependency: &Value) -> Option<String> {
        paths::join(self.folder, dependency.get("path")?.as_str()?)
    }

    fn text(&self, keys: &[&str]) -> Option<&'m str> {
        get(self.table, keys)?.as_str()
    }
}

/// Each `name.rs` and `name/main.rs` after the prefix.
fn discover(prefix: &str, sources: &[(&str, FileId)]) -> impl Iterator<Item = FileId> {
    let later = sources[sources.partition_point(|(path, _)| *path < prefix)..].iter();
    let below = later.map_while(move |(path, id)| Some((path.strip_prefix(prefix)?, *id)));
    below.filter(|(path, _)| path.split_once('/').is_none_or(|it| it.1 == "main.rs")).map(|it| it.1)
}
