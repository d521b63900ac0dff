//! One `package.json`: what it depends on, and where its entry points are.

use super::best_match;
use super::json::Json;

const DEPENDENCIES: [&str; 4] =
    ["dependencies", "devDependencies", "peerDependencies", "optionalDependencies"];

pub(super) struct Package<'a> {
    pub folder: &'a str,
    pub json: Json,
}

/// Whether a condition of `exports` holds.
type Conditions<'c> = &'c dyn Fn(&str) -> bool;

impl Package<'_> {
    pub(super) fn name(&self) -> Option<&str> {
        self.json.get("name").text()
    }

    /// The version, or the place, that it asks for of a dependency.
    pub(super) fn requirement(&self, name: &str) -> Option<&str> {
        DEPENDENCIES.iter().find_map(|list| self.json.get(list).get(name).text())
    }

    pub(super) fn is_for_react_native(&self) -> bool {
        let is_used = |name| self.name() == Some(name) || self.requirement(name).is_some();
        is_used("react-native") || is_used("expo")
    }

    /// The files that may stand for the whole package where it has no `exports`, best first.
    pub(super) fn mains(&self, prefers_types: bool) -> impl Iterator<Item = &str> {
        let fields = if prefers_types {
            ["source", "types", "typings", "main", "module"]
        } else {
            ["source", "main", "module", "types", "typings"]
        };
        fields.into_iter().filter_map(|field| self.json.get(field).text())
    }

    /// What `exports` offers for a subpath, best first. `None` if it has no `exports`.
    pub(super) fn exported(&self, subpath: &str, holds: Conditions) -> Option<Vec<String>> {
        let exports = self.json.get("exports");
        let key = if subpath.is_empty() { ".".to_owned() } else { format!("./{subpath}") };
        match exports {
            Json::Absent | Json::Null => None,
            Json::Object(entries) if entries.iter().any(|(key, _)| key.starts_with('.')) => {
                Some(matching(entries, &key, holds))
            }
            _ if subpath.is_empty() => Some(targets(exports, "", holds)),
            _ => Some(Vec::new()),
        }
    }

    /// The same for `imports`, and a specifier that starts with `#`.
    pub(super) fn imported(&self, specifier: &str, holds: Conditions) -> Vec<String> {
        matching(self.json.get("imports").entries(), specifier, holds)
    }
}

/// The name of a package, and the path inside it.
pub(super) fn split(specifier: &str) -> (&str, &str) {
    let mut slashes = specifier.match_indices('/');
    match slashes.nth(usize::from(specifier.starts_with('@'))) {
        Some((at, _)) => (&specifier[..at], &specifier[at + 1..]),
        None => (specifier, ""),
    }
}

fn matching(entries: &[(String, Json)], key: &str, holds: Conditions) -> Vec<String> {
    best_match(entries, key).map_or_else(Vec::new, |((_, it), star)| targets(it, star, holds))
}

fn targets(value: &Json, star: &str, holds: Conditions) -> Vec<String> {
    let mut found = Vec::new();
    gather(value, holds, &mut found);
    found.into_iter().map_while(|target| Some(target?.replace('*', star))).collect()
}

/// A `null` is kept, since it withholds all that follows it.
fn gather<'j>(value: &'j Json, holds: Conditions, found: &mut Vec<Option<&'j str>>) {
    match value {
        Json::List(all) => all.iter().for_each(|it| gather(it, holds, found)),
        Json::Object(all) => {
            all.iter().filter(|(key, _)| holds(key)).for_each(|(_, it)| gather(it, holds, found));
        }
        other => found.push(other.text()),
    }
}
