//! Which target a file is compiled in.
//!
//! The nearest `Package.swift` or podspec that claims a file decides. The files that none claims
//! make up one target for each folder with an Xcode project, and one for each folder of tests.

use std::collections::BTreeMap;

use super::package::{self, Package};
use super::podspec::Pod;
use crate::language::{Files, paths};

/// The folders in which SwiftPM looks for a target that has no `path`.
const PARENTS: [&str; 6] = ["Sources", "Source", "src", "srcs", "Tests", "Plugins"];

/// A repository's manifests, by folder.
#[derive(Default)]
pub(super) struct Manifests<'a> {
    pub packages: BTreeMap<&'a str, Package>,
    pods: BTreeMap<&'a str, Vec<(String, Pod<'a>)>>,
    /// The names of an Xcode project's targets.
    projects: BTreeMap<&'a str, Vec<String>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target<'a> {
    /// The folder of its manifest.
    pub root: &'a str,
    /// Its module's name. What is never imported has a path, or nothing.
    pub name: String,
    pub is_test: bool,
}

/// What says that a file is in a target.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    Package,
    Pod,
    Folder,
}

impl<'a> Manifests<'a> {
    pub(super) fn new(files: &Files<'a>) -> Self {
        let mut all = Self::default();
        for (path, text) in files.manifests() {
            let (folder, name) = (paths::folder(path), paths::name(path));
            if name == "Package.swift" {
                all.packages.insert(folder, Package::parse(text));
            } else if let Some(stem) = name.strip_suffix(".podspec") {
                let pod = Pod::parse(text);
                let module = module_name(pod.module.unwrap_or(stem));
                all.pods.entry(folder).or_default().push((module, pod));
            } else if name == "project.pbxproj" {
                all.projects.entry(paths::folder(folder)).or_default().extend(native_targets(text));
            }
        }
        all
    }

    pub(super) fn target(&self, path: &'a str) -> (Target<'a>, Claim) {
        let name = paths::name(path);
        if name == "Package.swift" || name.starts_with("Package@swift-") {
            return (Target { root: path, name: path.to_owned(), is_test: false }, Claim::Folder);
        }
        let claimed = paths::ancestors(path).find_map(|root| {
            let below = paths::below(path, root)?;
            let packaged = self.in_package(root, below).map(|target| (target, Claim::Package));
            packaged.or_else(|| Some((self.in_pod(root, below)?, Claim::Pod)))
        });
        claimed.unwrap_or_else(|| {
            let is_root =
                |it: &&str| self.projects.contains_key(it) || self.packages.contains_key(it);
            let root = paths::ancestors(path).find(is_root).unwrap_or_default();
            let tests = paths::below(path, root).and_then(test_folder);
            let name = tests.unwrap_or_default().to_owned();
            (Target { root, name, is_test: tests.is_some() }, Claim::Folder)
        })
    }

    /// The names by which a target is imported.
    pub(super) fn names(&self, target: &Target) -> Vec<String> {
        match target {
            Target { is_test: true, .. } => Vec::new(),
            Target { root, name, .. } if name.is_empty() => {
                self.projects.get(root).cloned().unwrap_or_default()
            }
            Target { name, .. } => vec![name.clone()],
        }
    }

    fn in_package(&self, root: &'a str, path: &str) -> Option<Target<'a>> {
        let package = self.packages.get(root)?;
        let holders = package.targets.iter().filter_map(|it| Some((place_in(it, path)?.len(), it)));
        let (name, is_test) = match holders.min_by_key(|(depth, _)| *depth) {
            Some((_, target)) => (target.name.as_str(), target.is_test),
            None => {
                let (parent, rest) = path.split_once('/').filter(|(it, _)| PARENTS.contains(it))?;
                let is_test = parent == "Tests";
                let mut alike = package.targets.iter().filter(|it| it.is_test == is_test);
                match (alike.next(), alike.next()) {
                    _ if package.is_computed => (rest.split_once('/')?.0, is_test),
                    // A lone target needs no folder of its own.
                    (Some(only), None) if only.path.is_none() && !rest.contains('/') => {
                        (only.name.as_str(), is_test)
                    }
                    _ => return None,
                }
            }
        };
        Some(Target { root, name: module_name(name), is_test })
    }

    fn in_pod(&self, root: &'a str, path: &str) -> Option<Target<'a>> {
        let pods = self.pods.get(root)?;
        let test = pods
            .iter()
            .find_map(|(module, pod)| Some(format!("{module}/{}", pod.test_spec(path)?)));
        let own = || pods.iter().find(|(_, pod)| pod.has(path)).map(|(module, _)| module.clone());
        Some(Target { root, is_test: test.is_some(), name: test.or_else(own)? })
    }
}

/// The outermost folder around a file that is named for tests.
pub(super) fn test_folder(path: &str) -> Option<&str> {
    let is_for_tests =
        |folder: &&str| paths::name(folder).ends_with("Tests") || paths::name(folder) == "tests";
    paths::ancestors(path).filter(is_for_tests).last()
}

/// A file's path from the folder of a target, if the target has it.
fn place_in<'p>(target: &package::Target, path: &'p str) -> Option<&'p str> {
    let within = |folder: &str, path| paths::below(path, &paths::join("", folder)?);
    let place = match &target.path {
        Some(folder) => within(folder, path)?,
        None => PARENTS
            .iter()
            .find_map(|parent| paths::below(paths::below(path, parent)?, &target.name))?,
    };
    let is_in = |all: &[String]| all.iter().any(|it| within(it, place).is_some());
    ((target.sources.is_empty() || is_in(&target.sources)) && !is_in(&target.exclude))
        .then_some(place)
}

fn module_name(target: &str) -> String {
    target.replace(|c: char| !c.is_alphanumeric(), "_")
}

fn native_targets(project: &str) -> impl Iterator<Item = String> {
    project.split("isa = PBXNativeTarget;").skip(1).filter_map(|target| {
        let name = target.split(';').find_map(|entry| entry.trim().strip_prefix("name = "))?;
        Some(module_name(name.trim_matches('"')))
    })
}
