//! What a Python project's own files say: where its code is, and what it takes from outside.

use toml::Value;

use crate::Fault;
use crate::language::manifest::{get, toml};
use crate::language::paths;

#[derive(Default)]
pub(super) struct Manifest {
    /// As a module would be named, as are the dependencies.
    pub name: Option<String>,
    pub dependencies: Vec<String>,
    /// Folders that imports start from, relative to the manifest.
    pub roots: Vec<String>,
}

pub(super) fn is_manifest(path: &str) -> bool {
    let name = paths::name(path);
    let is_requirements =
        name.starts_with("requirements") || paths::name(paths::folder(path)) == "requirements";
    matches!(name, "pyproject.toml" | "setup.cfg" | "pytest.ini" | "Pipfile")
        || is_requirements && paths::extension(path) == "txt"
}

impl Manifest {
    pub(super) fn parse(path: &str, text: &str) -> Result<Self, Fault> {
        Ok(match paths::extension(path) {
            "txt" => Self {
                dependencies: text.lines().filter_map(module_name).collect(),
                ..Self::default()
            },
            "cfg" | "ini" => Self::from_ini(text),
            _ => Self::from_toml(&toml(text)?),
        })
    }

    fn from_toml(table: &toml::Table) -> Self {
        let texts = |keys: &[&str]| get(table, keys).map(strings).unwrap_or_default();
        let keys = |keys: &[&str]| {
            get(table, keys)
                .and_then(Value::as_table)
                .into_iter()
                .flat_map(|it| it.keys().map(String::as_str))
        };
        let listed = [
            &["project", "dependencies"][..],
            &["project", "optional-dependencies"],
            &["dependency-groups"],
        ];
        let keyed = [&["tool", "poetry", "dependencies"][..], &["packages"], &["dev-packages"]];
        let dependencies =
            listed.into_iter().flat_map(texts).chain(keyed.into_iter().flat_map(keys));
        let roots = [
            &["tool", "setuptools", "packages", "find", "where"][..],
            &["tool", "setuptools", "package-dir", ""],
            &["tool", "pytest", "ini_options", "pythonpath"],
            &["tool", "pytest", "pythonpath"],
            &["tool", "pdm", "build", "package-dir"],
            &["tool", "maturin", "python-source"],
            &["tool", "uv", "build-backend", "module-root"],
        ];
        let poetry = get(table, &["tool", "poetry", "packages"])
            .and_then(Value::as_array)
            .into_iter()
            .flatten();
        let hatch = texts(&["tool", "hatch", "build", "targets", "wheel", "packages"]);
        let roots = roots
            .into_iter()
            .flat_map(texts)
            .chain(poetry.filter_map(|it| it.get("from")?.as_str()))
            .chain(hatch.into_iter().map(paths::folder));
        let name = get(table, &["project", "name"]).or(get(table, &["tool", "poetry", "name"]));
        Self {
            name: name.and_then(Value::as_str).and_then(module_name),
            dependencies: dependencies.filter_map(module_name).collect(),
            roots: roots.map(str::to_owned).collect(),
        }
    }

    /// A value goes on over the indented lines after its key.
    fn from_ini(text: &str) -> Self {
        let (mut manifest, mut key) = (Self::default(), "");
        for line in text.lines() {
            let mut value = line.trim();
            if !line.starts_with([' ', '\t']) {
                (key, value) = line
                    .split_once('=')
                    .map_or(("", ""), |(key, value)| (key.trim(), value.trim()));
            }
            match key {
                "name" => manifest.name = manifest.name.or(module_name(value)),
                "install_requires" => manifest.dependencies.extend(module_name(value)),
                "where" | "pythonpath" => {
                    manifest.roots.extend(value.split_whitespace().map(str::to_owned))
                }
                "package_dir" => manifest
                    .roots
                    .extend(value.strip_prefix('=').map(|root| root.trim().to_owned())),
                _ => {}
            }
        }
        manifest
    }
}

fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Table(table) => table.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Of a requirement such as `Flask-Login>=0.6`.
fn module_name(requirement: &str) -> Option<String> {
    let name =
        requirement.trim().split(|c: char| !c.is_alphanumeric() && !"-_.".contains(c)).next()?;
    name.starts_with(char::is_alphanumeric).then(|| name.to_lowercase().replace(['-', '.'], "_"))
}
