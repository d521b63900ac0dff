//! From a path to a file: extensions, index files, platforms, and the sources of built files.

use rustc_hash::FxHashMap;

use super::Layout;
use super::config::Config;
use super::package::Package;
use super::workspace::Packages;
use crate::language::typescript::{RULES, is_declaration, is_javascript};
use crate::language::{FileId, Files, paths};

/// React Native's bundler takes `a.ios.js` for `./a`.
const PLATFORMS: [&str; 6] = ["native", "ios", "android", "web", "macos", "windows"];

/// Looks for files on behalf of one importer.
pub(super) struct Probe<'p> {
    pub layout: &'p Layout<'p>,
    pub from: &'p str,
    pub config: Option<&'p Config>,
}

/// The files of React Native packages that are for one platform, by their path without it.
pub(super) struct Variants<'a>(FxHashMap<&'a str, Vec<(&'a str, FileId)>>);

impl<'a> Variants<'a> {
    pub(super) fn new(files: &'a Files<'a>, packages: &Packages) -> Self {
        let mut all = FxHashMap::<_, Vec<_>>::default();
        for (id, file) in files.sources(RULES.family) {
            if let (stem, Some(platform)) = split_platform(file.path)
                && packages.around(file.path).any(Package::is_for_react_native)
            {
                all.entry(stem).or_default().push((platform, id));
            }
        }
        Self(all)
    }

    fn of(&self, stem: &str) -> &[(&'a str, FileId)] {
        self.0.get(stem).map_or(&[], Vec::as_slice)
    }
}

impl Probe<'_> {
    pub(super) fn any(&self, path: &str) -> Option<FileId> {
        self.file(path).or_else(|| self.folder(path))
    }

    pub(super) fn folder(&self, path: &str) -> Option<FileId> {
        let main = self.layout.packages.at(path).and_then(|package| {
            package.mains(!is_javascript(self.from)).find_map(|main| self.target(package, main))
        });
        main.or_else(|| self.index(path))
    }

    /// What a package of the repository offers at a subpath, which may be empty.
    pub(super) fn entry(&self, package: &Package, subpath: &str) -> Option<FileId> {
        let first = |targets: Vec<String>| targets.iter().find_map(|it| self.target(package, it));
        match package.exported(subpath, &|it| self.has_condition(it)) {
            // A package that is not built may name its sources under a condition of its own.
            Some(targets) => first(targets).or_else(|| {
                first(
                    package
                        .exported(subpath, &|it| self.has_condition(it) || is_for_sources(it))?,
                )
            }),
            None if subpath.is_empty() => self.folder(package.folder),
            None => {
                let path = paths::join(package.folder, subpath)?;
                self.source_of(&path).or_else(|| self.any(&path))
            }
        }
    }

    /// A path that a `package.json` gives. A source is preferred to what is built from it.
    pub(super) fn target(&self, package: &Package, target: &str) -> Option<FileId> {
        let path = paths::join(package.folder, target)?;
        let found =
            self.source_of(&path).or_else(|| self.file(&path)).or_else(|| self.index(&path));
        found.or_else(|| self.bundled(package, target))
    }

    /// Where a bundler, whose settings are code, has its sources by custom.
    fn bundled(&self, package: &Package, target: &str) -> Option<FileId> {
        let (folder, built) = target.trim_start_matches("./").split_once('/')?;
        let source = paths::join(package.folder, &format!("src/{}", without_extension(built)))?;
        matches!(folder, "dist" | "build" | "lib" | "out").then(|| self.completed(&source))?
    }

    pub(super) fn source_of(&self, built: &str) -> Option<FileId> {
        self.layout.configs.sources_of(built).find_map(|path| {
            let declared = [(".d.ts", ".js"), (".d.mts", ".mjs"), (".d.cts", ".cjs")];
            let script = declared
                .iter()
                .find_map(|(types, code)| Some(format!("{}{code}", path.strip_suffix(types)?)));
            self.file(script.as_ref().unwrap_or(&path)).or_else(|| self.index(&path))
        })
    }

    pub(super) fn has_condition(&self, condition: &str) -> bool {
        let requires = matches!(paths::extension(self.from), "cjs" | "cts");
        match condition {
            "default" | "node" => true,
            "types" => !is_javascript(self.from),
            "import" => !requires,
            "require" => requires,
            _ => self.config.is_some_and(|it| it.conditions.iter().any(|it| it == condition)),
        }
    }

    /// The files for other platforms and, if the import `runs`, the code behind a declaration.
    pub(super) fn alternatives(&self, specifier: &str, located: FileId, runs: bool) -> Vec<FileId> {
        let path = self.layout.files[located].path;
        let (stem, platform) = split_platform(path);
        let mut found = Vec::new();
        if runs && is_declaration(path) {
            let extension = paths::extension(path).replace("ts", "js");
            found.extend(
                self.layout.files.find(&format!("{}.{extension}", without_extension(path))),
            );
        }
        let is_named = paths::name(specifier) == paths::name(path)
            || platform.is_some_and(|platform| specifier.split('.').any(|part| part == platform));
        if !is_named && self.own_variant(stem).is_none() {
            let all = self.layout.variants.of(stem).iter();
            found.extend(
                all.filter(|(it, id)| *id != located && self.may_load(it)).map(|(_, id)| *id),
            );
        }
        found
    }

    fn index(&self, folder: &str) -> Option<FileId> {
        self.completed(&paths::join(folder, "index")?)
    }

    /// TypeScript is imported by the name of what it is compiled to.
    fn file(&self, path: &str) -> Option<FileId> {
        let extension = paths::extension(path);
        let sources: &[&str] = match extension {
            "js" => &[".ts", ".tsx", ".d.ts", ".js", ".jsx"],
            "jsx" => &[".tsx", ".ts", ".d.ts", ".jsx", ".js"],
            "mjs" => &[".mts", ".d.mts", ".mjs"],
            "cjs" => &[".cts", ".d.cts", ".cjs"],
            _ => &[],
        };
        let (exact, stem) =
            (self.layout.files.find(path), path.rsplit_once('.').map_or(path, |it| it.0));
        exact
            .filter(|_| is_javascript(self.from) && !extension.is_empty())
            .or_else(|| self.first(stem, sources))
            .or(exact.filter(|_| !extension.is_empty()))
            .or_else(|| self.completed(path))
            .or_else(|| self.layout.files.find(&format!("{stem}.d.{extension}.ts")))
            .or(exact.filter(|_| is_javascript(self.from) && self.index(path).is_none()))
    }

    /// JavaScript depends on the code that it will run, and TypeScript first on its declaration.
    fn completed(&self, stem: &str) -> Option<FileId> {
        let variant = || {
            let mut all = self.layout.variants.of(stem).iter();
            all.find(|(platform, _)| self.may_load(platform)).map(|(_, id)| *id)
        };
        let (first, last): (&[&str], &[&str]) = if is_javascript(self.from) {
            (&[".js", ".jsx", ".ts", ".tsx"], &[".json", ".mjs", ".cjs", ".d.ts"])
        } else {
            (&[".ts", ".tsx", ".d.ts", ".js", ".jsx"], &[".json"])
        };
        let plain = || self.first(stem, first).or_else(variant).or_else(|| self.first(stem, last));
        self.own_variant(stem).or_else(plain)
    }

    fn first(&self, stem: &str, extensions: &[&str]) -> Option<FileId> {
        let suffixes = self.config.map_or(&[][..], |it| &it.suffixes);
        extensions.iter().find_map(|extension| {
            let mut suffixes = suffixes.iter().map(String::as_str).chain([""]);
            suffixes.find_map(|suffix| self.layout.files.find(&[stem, suffix, extension].concat()))
        })
    }

    /// The file for the very platform that the importer is written for.
    fn own_variant(&self, stem: &str) -> Option<FileId> {
        let own = split_platform(self.from).1.filter(|it| *it != "native")?;
        self.layout.variants.of(stem).iter().find(|(it, _)| *it == own).map(|(_, id)| *id)
    }

    fn may_load(&self, platform: &str) -> bool {
        match split_platform(self.from).1 {
            None => true,
            Some("native") => platform != "web",
            Some(own) => platform == own || platform == "native" && own != "web",
        }
    }
}

fn is_for_sources(condition: &str) -> bool {
    condition.ends_with("source")
        || matches!(condition, "development" | "types" | "import" | "require")
}

fn without_extension(path: &str) -> &str {
    let stem = path.rsplit_once('.').map_or(path, |(stem, _)| stem);
    stem.strip_suffix(".d").unwrap_or(stem)
}

fn split_platform(path: &str) -> (&str, Option<&str>) {
    let stem = without_extension(path);
    match stem.rsplit_once('.') {
        Some((stem, platform)) if PLATFORMS.contains(&platform) => (stem, Some(platform)),
        _ => (stem, None),
    }
}
