//! Which file a specifier names, in the compiler's order: `paths`, `baseUrl`, then packages.

mod config;
mod globals;
mod json;
mod package;
mod probe;
mod workspace;

use self::config::{Config, Configs};
use self::globals::Globals;
use self::probe::{Probe, Variants};
use self::workspace::Packages;
use super::ITSELF;
use crate::facts::Import;
use crate::language::{Entity, FileId, Files, Modules, Passage, Scope, SymbolId, paths};
use crate::{Fault, Kind, Timing};

pub(super) const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";

/// The modules that Node has without the `node:` prefix.
const BUILT_IN: &str = "assert assert/strict async_hooks buffer child_process cluster console constants \
    crypto dgram diagnostics_channel dns dns/promises domain events fs fs/promises http http2 https \
    inspector inspector/promises module net os path path/posix path/win32 perf_hooks process punycode \
    querystring readline readline/promises repl stream stream/consumers stream/promises stream/web \
    string_decoder sys timers timers/promises tls trace_events tty url util util/types v8 vm wasi \
    worker_threads zlib";

pub(super) struct Layout<'a> {
    files: &'a Files<'a>,
    configs: Configs<'a>,
    packages: Packages<'a>,
    variants: Variants<'a>,
    globals: Globals<'a>,
    /// In order.
    built_in: Vec<&'static str>,
}

/// Whether to keep a JSON file. Only one that is a manifest by its name has to parse.
pub(super) fn check_manifest(path: &str, text: &str) -> Result<bool, Fault> {
    match paths::name(path) {
        PNPM_WORKSPACE => Ok(true),
        "package.json" | "lerna.json" => json::parse(text).map(|_| true),
        name if config::is_named_as_one(name) => json::parse(text).map(|_| true),
        _ => Ok(text.contains("\"compilerOptions\"") && json::parse(text).is_ok()),
    }
}

impl<'a> Layout<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let packages = Packages::new(files);
        Self {
            files,
            configs: Configs::new(files, &packages),
            variants: Variants::new(files, &packages),
            globals: Globals::new(files),
            packages,
            built_in: BUILT_IN.split_whitespace().collect(),
        }
    }

    fn probe(&self, from: FileId) -> Probe<'_> {
        Probe { layout: self, from: self.files[from].path, config: self.configs.of(from) }
    }

    fn is_built_in(&self, specifier: &str) -> bool {
        specifier.starts_with("node:") || self.built_in.binary_search(&specifier).is_ok()
    }

    fn relative(&self, probe: &Probe, specifier: &str) -> Option<Entity> {
        let path = paths::join(paths::folder(probe.from), specifier);
        let Some(path) = path.filter(|path| !is_installed(path)) else {
            return Some(Entity::External);
        };
        let names_folder = matches!(paths::name(specifier), "" | "." | "..");
        let find = |path: &str| if names_folder { probe.folder(path) } else { probe.any(path) };
        let found = find(&path)
            .or_else(|| probe.config?.beside(&path).find_map(|it| find(&it)))
            .or_else(|| probe.source_of(&path));
        found.map(Entity::File)
    }

    fn bare(&self, probe: &Probe, specifier: &str) -> Option<Entity> {
        let (name, subpath) = package::split(specifier);
        let is_dependency = self.packages.requirement(probe.from, name).is_some();
        let mut is_missing = false;
        if let Some((pattern, targets)) = probe.config.and_then(|it| it.mapped(specifier))
            && !(pattern == "*" && is_dependency)
        {
            if let Some(file) =
                targets.iter().find_map(|it| probe.any(it).or_else(|| probe.source_of(it)))
            {
                return Some(Entity::File(file));
            }
            is_missing =
                pattern != "*" && !is_dependency && !targets.iter().any(|it| is_installed(it));
        }
        let base = probe.config.and_then(Config::base_url).filter(|_| !is_dependency);
        if let Some(file) = base.and_then(|base| probe.any(&paths::join(base, specifier)?)) {
            return Some(Entity::File(file));
        }
        if specifier.starts_with('#') {
            return self.private(probe, specifier);
        }
        match self.packages.named(probe.from, name) {
            Some(package) => probe.entry(package, subpath).map(Entity::File),
            // No package can have these names: they are the aliases of some bundler.
            None if is_missing || matches!(name, "" | "~") || name.starts_with("@/") => None,
            None => Some(Entity::External),
        }
    }

    /// A specifier that the `imports` of the nearest `package.json` define.
    fn private(&self, probe: &Probe, specifier: &str) -> Option<Entity> {
        let package = self.packages.around(probe.from).next()?;
        let targets = package.imported(specifier, &|it| probe.has_condition(it));
        targets.iter().find_map(|target| match target {
            _ if target.starts_with("./") => probe.target(package, target).map(Entity::File),
            _ if target.starts_with(['#', '.']) => None,
            _ if self.is_built_in(target) => Some(Entity::External),
            _ => self.bare(probe, target),
        })
    }
}

impl Modules for Layout<'_> {
    fn locate(&self, from: FileId, import: &Import) -> Option<Entity> {
        let (specifier, probe) = (without_query(import.specifier.as_deref()?), self.probe(from));
        if specifier == ITSELF {
            Some(Entity::File(from))
        } else if matches!(specifier.split('/').next(), Some("." | "..")) {
            self.relative(&probe, specifier)
        } else if self.is_built_in(specifier) {
            Some(Entity::External)
        } else {
            self.bare(&probe, specifier)
        }
    }

    fn alternatives(&self, from: FileId, import: &Import, located: FileId) -> Vec<FileId> {
        let Some(specifier) = import.specifier.as_deref().filter(|it| *it != ITSELF) else {
            return Vec::new();
        };
        self.probe(from).alternatives(specifier, located, import.timing != Some(Timing::TypeOnly))
    }

    fn external_name(&self, import: &Import) -> String {
        let specifier = without_query(import.specifier.as_deref().unwrap_or_default());
        let (name, _) = package::split(specifier);
        match specifier.rsplit_once("node_modules/") {
            Some((_, installed)) => package::split(installed).0.to_owned(),
            None if specifier.starts_with('.') || specifier.contains("://") => specifier.to_owned(),
            None if self.is_built_in(specifier) => {
                format!("node:{}", name.trim_start_matches("node:"))
            }
            None => name.to_owned(),
        }
    }

    fn offer(&self, specifier: &str) -> Option<Entity> {
        let (name, subpath) = package::split(specifier);
        let package = self.packages.offered(name).filter(|_| !self.is_built_in(specifier))?;
        Probe { layout: self, from: "", config: None }.entry(package, subpath).map(Entity::File)
    }

    /// The one holder is a promise, and any member that it lacks is taken to follow an `await`.
    fn passage(&self, holder: Option<&str>, member: &str) -> Passage {
        match (holder, member) {
            (None, _) | (_, "then" | "catch" | "finally") => Passage::Closed,
            _ => Passage::Forward,
        }
    }

    fn is_erased(&self, id: SymbolId) -> bool {
        let kind = self.files[id.file].facts.symbols[id.index as usize].kind;
        matches!(kind, Kind::Interface | Kind::Alias)
    }

    fn ambient(&self, scope: Scope, name: &str) -> Option<Entity> {
        self.globals.find(scope.file, name, &self.packages).map(Entity::Symbol)
    }
}

/// Bundlers take options after a question mark.
fn without_query(specifier: &str) -> &str {
    specifier.split_once('?').map_or(specifier, |(path, _)| path)
}

fn is_installed(path: &str) -> bool {
    path.split('/').any(|part| part == "node_modules")
}

/// The entry whose key is `specifier` or, failing that, has the longest text before its `*`. With
/// it comes what the `*` stands for.
fn best_match<'e, 's, T>(
    entries: &'e [(String, T)],
    specifier: &'s str,
) -> Option<(&'e (String, T), &'s str)> {
    let matches = entries.iter().rev().filter_map(|entry| match entry.0.split_once('*') {
        None => (entry.0 == specifier).then_some(((usize::MAX, 0), entry, "")),
        Some((prefix, suffix)) => {
            let star = specifier.strip_prefix(prefix)?.strip_suffix(suffix)?;
            Some(((prefix.len(), suffix.len()), entry, star))
        }
    });
    matches.max_by_key(|(rank, ..)| *rank).map(|(_, entry, star)| (entry, star))
}
