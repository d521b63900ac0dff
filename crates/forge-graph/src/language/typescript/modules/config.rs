//! `tsconfig.json` and `jsconfig.json`: what they inherit, and which of them a file is built with.

use std::collections::BTreeMap;

use super::json::{self, Json};
use super::workspace::{Packages, matches};
use super::{best_match, package};
use crate::language::typescript::RULES;
use crate::language::{FileId, Files, paths};

/// How many files one configuration may inherit from. They can form a loop.
const MOST_BASES: usize = 32;

pub(super) struct Configs<'a> {
    all: BTreeMap<&'a str, Config>,
    /// The path of each file's configuration.
    by_file: Vec<Option<&'a str>>,
    /// Each folder of output, with the folder of the sources that it is built from.
    outputs: Vec<(String, String)>,
}

/// Its paths are from the top of the repository.
#[derive(Default)]
pub(super) struct Config {
    base_url: Option<String>,
    /// Their targets are as written, from `base_url` or else from `paths_folder`.
    paths: Vec<(String, Json)>,
    paths_folder: String,
    folder: String,
    root_dirs: Vec<String>,
    root_dir: Option<String>,
    out_dir: Option<String>,
    declaration_dir: Option<String>,
    include: Option<Vec<String>>,
    files: Option<Vec<String>>,
    exclude: Vec<String>,
    references: Vec<String>,
    pub suffixes: Vec<String>,
    pub conditions: Vec<String>,
}

struct Loader<'l, 'a> {
    texts: &'l BTreeMap<&'a str, Json>,
    packages: &'l Packages<'a>,
    allowance: usize,
}

pub(super) fn is_named_as_one(name: &str) -> bool {
    name.starts_with("tsconfig.") || name.starts_with("jsconfig.")
}

impl<'a> Configs<'a> {
    pub(super) fn new(files: &'a Files<'a>, packages: &Packages<'a>) -> Self {
        let is_config = |path: &str| path.ends_with(".json") && paths::name(path) != "package.json";
        let texts = files.manifests().filter(|(path, _)| is_config(path));
        let texts: BTreeMap<_, _> =
            texts.filter_map(|(path, text)| Some((path, json::parse(text).ok()?))).collect();
        let load = |path: &&'a str| {
            (*path, Loader { texts: &texts, packages, allowance: MOST_BASES }.load(path))
        };
        let all: BTreeMap<_, _> = texts.keys().map(load).collect();
        let mut outputs: Vec<_> = all.values().flat_map(Config::outputs).collect();
        outputs.sort_by_key(|(output, _)| std::cmp::Reverse(output.len()));
        let mut configs = Self { all, by_file: vec![None; files.len()], outputs };
        if !configs.all.is_empty() {
            for (id, file) in files.sources(RULES.family) {
                configs.by_file[id.0 as usize] = configs.choose(file.path);
            }
        }
        configs
    }

    pub(super) fn of(&self, file: FileId) -> Option<&Config> {
        self.all.get(self.by_file[file.0 as usize]?)
    }

    /// Where the source of a built file would be.
    pub(super) fn sources_of(&self, path: &str) -> impl Iterator<Item = String> {
        self.outputs
            .iter()
            .filter_map(move |(output, root)| paths::join(root, paths::below(path, output)?))
    }

    /// The nearest that includes the file, itself or by a reference. Failing that, the nearest.
    fn choose(&self, file: &str) -> Option<&'a str> {
        let find = |path: &str| self.all.get_key_value(path);
        let mut around = paths::ancestors(file).filter_map(|folder| {
            ["tsconfig.json", "jsconfig.json"]
                .iter()
                .find_map(|name| find(&paths::join(folder, name)?))
        });
        let mut candidates = around.by_ref().flat_map(|own| {
            std::iter::once(own).chain(own.1.references.iter().filter_map(move |it| find(it)))
        });
        let nearest = candidates.next()?;
        let including =
            std::iter::once(nearest).chain(candidates).find(|(_, it)| it.includes(file));
        Some(including.unwrap_or(nearest).0)
    }
}

impl Config {
    pub(super) fn base_url(&self) -> Option<&str> {
        self.base_url.as_deref()
    }

    /// The pattern of `paths` that a specifier matches, and where that leads.
    pub(super) fn mapped(&self, specifier: &str) -> Option<(&str, Vec<String>)> {
        let ((pattern, targets), star) = best_match(&self.paths, specifier)?;
        let base = self.base_url().unwrap_or(&self.paths_folder);
        let targets =
            targets.texts().filter_map(|it| place(&self.folder, base, &it.replacen('*', star, 1)));
        Some((pattern, targets.collect()))
    }

    /// The same path under each of `rootDirs`, which the compiler takes for one folder.
    pub(super) fn beside(&self, path: &str) -> impl Iterator<Item = String> {
        let rest = self
            .root_dirs
            .iter()
            .filter_map(|root| paths::below(path, root))
            .min_by_key(|it| it.len());
        self.root_dirs.iter().filter_map(move |root| paths::join(root, rest?))
    }

    fn includes(&self, file: &str) -> bool {
        let covers = |pattern: &String| matches(&format!("{pattern}/**"), file);
        let is_included = match &self.include {
            Some(patterns) => patterns.iter().any(covers),
            None => self.files.is_none() && paths::below(file, &self.folder).is_some(),
        };
        self.files.iter().flatten().any(|it| it == file)
            || is_included && !self.exclude.iter().any(covers)
    }

    /// Without `rootDir`, the sources' root is the folder that they share or the project's own.
    fn outputs(&self) -> Vec<(String, String)> {
        let included = self.include.iter().flatten().map(|pattern| {
            pattern.split('/').take_while(|it| !it.contains('*')).collect::<Vec<_>>().join("/")
        });
        let roots: Vec<String> = match &self.root_dir {
            Some(root) => vec![root.clone()],
            None => std::iter::once(self.folder.clone()).chain(included).collect(),
        };
        let outputs = self.out_dir.iter().chain(&self.declaration_dir);
        outputs.flat_map(|output| roots.iter().map(|root| (output.clone(), root.clone()))).collect()
    }

    /// Overrules what was inherited with what the file in `folder` says.
    fn apply(&mut self, json: &Json, folder: &str) {
        let (options, own) = (json.get("compilerOptions"), self.folder.clone());
        let places =
            |it: &Json| it.texts().filter_map(|it| place(&own, folder, it)).collect::<Vec<_>>();
        let texts = |it: &Json| it.texts().map(str::to_owned).collect();
        for (key, value) in options.entries() {
            match key.as_str() {
                "baseUrl" => self.base_url = places(value).pop(),
                "rootDir" => self.root_dir = places(value).pop(),
                "outDir" => self.out_dir = places(value).pop(),
                "declarationDir" => self.declaration_dir = places(value).pop(),
                "rootDirs" => self.root_dirs = places(value),
                "moduleSuffixes" => self.suffixes = texts(value),
                "customConditions" => self.conditions = texts(value),
                "paths" => {
                    (self.paths, self.paths_folder) = (value.entries().to_vec(), folder.to_owned())
                }
                _ => {}
            }
        }
        for (key, value) in json.entries() {
            match key.as_str() {
                "include" => self.include = Some(places(value)),
                "files" => self.files = Some(places(value)),
                "exclude" => self.exclude = places(value),
                _ => {}
            }
        }
    }
}

impl Loader<'_, '_> {
    fn load(&mut self, path: &str) -> Config {
        let folder = paths::folder(path);
        let mut config = Config { folder: folder.to_owned(), ..Config::default() };
        self.inherit(&mut config, path);
        let references =
            self.texts.get(path).into_iter().flat_map(|it| it.get("references").items());
        let references = references.filter_map(|it| paths::join(folder, it.get("path").text()?));
        config.references = references.filter_map(|it| self.find(it)).collect();
        config
    }

    fn inherit(&mut self, config: &mut Config, path: &str) {
        let Some(json) = self.texts.get(path).filter(|_| self.allowance > 0) else { return };
        self.allowance -= 1;
        for base in json.get("extends").texts() {
            if let Some(base) = self.base(path, base) {
                self.inherit(config, &base);
            }
        }
        config.apply(json, paths::folder(path));
    }

    fn base(&self, from: &str, specifier: &str) -> Option<String> {
        if specifier.starts_with('.') {
            return self.find(paths::join(paths::folder(from), specifier)?);
        }
        let (name, subpath) = package::split(specifier);
        let package = self.packages.named(from, name)?;
        let exported = package.exported(subpath, &|_| true).and_then(|all| all.into_iter().next());
        self.find(paths::join(package.folder, exported.as_deref().unwrap_or(subpath))?)
    }

    fn find(&self, path: String) -> Option<String> {
        let (with_extension, inside) =
            (format!("{path}.json"), paths::join(&path, "tsconfig.json")?);
        [path, with_extension, inside].into_iter().find(|it| self.texts.contains_key(it.as_str()))
    }
}

/// A path that is written in `folder`, for the configuration in `own`.
fn place(own: &str, folder: &str, written: &str) -> Option<String> {
    match written.strip_prefix("${configDir}") {
        Some(rest) => paths::join(own, rest.trim_start_matches('/')),
        None => paths::join(folder, written),
    }
}
