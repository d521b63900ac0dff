//! The repository's packages, and which of them an install would link to one another.

use rustc_hash::FxHashMap;

use super::package::Package;
use super::{PNPM_WORKSPACE, json};
use crate::language::typescript::is_in_tests;
use crate::language::{Files, paths};

pub(super) struct Packages<'a> {
    by_folder: FxHashMap<&'a str, Package<'a>>,
    /// The folders of the packages with each name, in order.
    by_name: FxHashMap<String, Vec<&'a str>>,
    /// The patterns that list the members of the workspace in each folder.
    workspaces: FxHashMap<&'a str, Vec<String>>,
}

impl<'a> Packages<'a> {
    pub(super) fn new(files: &'a Files<'a>) -> Self {
        let (by_folder, by_name, workspaces) = Default::default();
        let mut all = Self { by_folder, by_name, workspaces };
        for (path, text) in files.manifests() {
            let (folder, parse) = (paths::folder(path), || json::parse(text).unwrap_or_default());
            let members: Vec<String> = match paths::name(path) {
                PNPM_WORKSPACE => pnpm_members(text).map(str::to_owned).collect(),
                "lerna.json" => parse().get("packages").texts().map(str::to_owned).collect(),
                "package.json" => {
                    let package =
                        all.by_folder.entry(folder).or_insert(Package { folder, json: parse() });
                    if let Some(name) = package.name() {
                        all.by_name.entry(name.to_owned()).or_default().push(folder);
                    }
                    let listed = package.json.get("workspaces");
                    listed
                        .texts()
                        .chain(listed.get("packages").texts())
                        .map(str::to_owned)
                        .collect()
                }
                _ => continue,
            };
            all.workspaces.entry(folder).or_default().extend(members);
        }
        all
    }

    pub(super) fn at(&self, folder: &str) -> Option<&Package<'a>> {
        self.by_folder.get(folder)
    }

    /// The packages that hold a file, innermost first.
    pub(super) fn around(&self, path: &str) -> impl Iterator<Item = &Package<'a>> {
        paths::ancestors(path).filter_map(|folder| self.at(folder))
    }

    /// The nearest package that depends on `name`, and what it asks for.
    pub(super) fn requirement(&self, from: &str, name: &str) -> Option<(&Package<'a>, &str)> {
        self.around(from).find_map(|package| Some((package, package.requirement(name)?)))
    }

    /// The package of the repository that `name` means to the file at `from`.
    pub(super) fn named(&self, from: &str, name: &str) -> Option<&Package<'a>> {
        let requirement = self.requirement(from, name);
        let own = self.around(from).find(|it| it.name().is_some());
        if let Some(own) =
            own.filter(|it| it.name() == Some(name) && it.requirement(name).is_none())
        {
            return Some(own);
        }
        let range = requirement.map_or("*", |(_, range)| range);
        match (requirement, range.split_once(':')) {
            (Some((user, _)), Some(("file" | "link" | "portal" | "workspace", place)))
                if !range.starts_with("workspace") || place.starts_with('.') =>
            {
                return self.at(&paths::join(user.folder, place)?);
            }
            (_, Some((protocol, _))) if protocol != "workspace" => return None,
            _ => {}
        }
        let candidates = self.by_name.get(name)?;
        let folder = paths::ancestors(from)
            .find_map(|root| candidates.iter().find(|folder| self.is_member(root, folder)))?;
        self.at(folder).filter(|it| may_satisfy(it.json.get("version").text(), range))
    }

    /// The one package that another repository could install by this name.
    pub(super) fn offered(&self, name: &str) -> Option<&Package<'a>> {
        let mut real = self.by_name.get(name)?.iter().filter(|it| !is_in_tests(&format!("{it}/")));
        self.at(real.next().filter(|_| real.next().is_none())?)
    }

    fn is_member(&self, root: &str, folder: &str) -> bool {
        let (Some(patterns), Some(rest)) = (self.workspaces.get(root), paths::below(folder, root))
        else {
            return false;
        };
        let is_listed = |it: &String| !it.starts_with('!') && matches(it, rest);
        let is_excluded = |it: &String| it.strip_prefix('!').is_some_and(|it| matches(it, rest));
        patterns.iter().any(is_listed) && !patterns.iter().any(is_excluded)
    }
}

/// Whether a glob, with `*` and `**`, matches a whole path.
pub(super) fn matches(pattern: &str, path: &str) -> bool {
    let names: Vec<&str> = path.split('/').filter(|name| !name.is_empty()).collect();
    // Whether the pattern so far matches each number of names.
    let mut reached: Vec<bool> = (0..=names.len()).map(|count| count == 0).collect();
    for part in pattern.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == "**" {
            (1..reached.len()).for_each(|at| reached[at] |= reached[at - 1]);
        } else {
            for at in (0..reached.len()).rev() {
                reached[at] = at > 0 && reached[at - 1] && matches_name(part, names[at - 1]);
            }
        }
    }
    reached[names.len()]
}

fn matches_name(pattern: &str, name: &str) -> bool {
    let mut pieces = pattern.split('*');
    let rest = pieces.next().and_then(|first| name.strip_prefix(first));
    let Some(last) = pieces.next_back() else { return rest == Some("") };
    let rest = pieces.fold(rest, |rest, piece| Some(rest?.split_once(piece)?.1));
    rest.is_some_and(|rest| rest.ends_with(last))
}

/// A member is passed over for the registry's package when another major version is asked for.
fn may_satisfy(version: Option<&str>, range: &str) -> bool {
    let major = |text: &str| text.split('.').next()?.parse::<u32>().ok();
    let asked = major(range.trim_start_matches(['^', '~', '='])).filter(|_| !range.contains(' '));
    asked.zip(version.and_then(major)).is_none_or(|(asked, has)| asked == has)
}

/// The list under `packages:`, in either of YAML's forms.
fn pnpm_members(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    let mut lines = lines.skip_while(|line| !line.starts_with("packages:"));
    let first = lines.next().map(|line| line.trim_start_matches("packages:"));
    let rest = lines.take_while(|line| !line.starts_with(char::is_alphabetic));
    let items = first.into_iter().chain(rest).flat_map(|line| line.split(['[', ']', ',']));
    let items = items.map(|it| it.trim().trim_start_matches("- ").trim().trim_matches(['"', '\'']));
    items.filter(|it| !it.is_empty())
}
