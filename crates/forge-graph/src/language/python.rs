//! Python.

mod manifest;
mod modules;
mod reader;

use std::sync::LazyLock;

use super::syntax::Grammar;
use super::{BareMembers, Files, Language, Modules, Rules, paths};
use crate::Fault;
use crate::facts::{Outline, Role};

pub(super) struct Python;

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_python::LANGUAGE));

static RULES: Rules = Rules {
    family: "python",
    bare_members: BareMembers::InBody,
    closed_namespaces: false,
    imports_whole_packages: false,
    structural: false,
    open_types: false,
    runs_at_load: true,
    common_members: "add append clear close copy count decode difference discard encode endswith exists \
        extend find flush format get group groups index insert intersection isoformat items join keys lower \
        lstrip match name open pop read readline readlines remove replace reverse rsplit rstrip search seek \
        setdefault sort split splitlines startswith strip sub tell title union update upper value values write",
};

impl Language for Python {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn name_for(&self, path: &str) -> Option<&'static str> {
        matches!(paths::extension(path), "py" | "pyi").then_some("Python")
    }

    /// A folder named `test` inside a package is often a library for tests, as Django's is.
    fn role(&self, path: &str) -> Role {
        let name = paths::name(path);
        if name.starts_with("test_")
            || name.ends_with("_test.py")
            || name.ends_with("_tests.py")
            || name == "tests.py"
        {
            Role::Test
        } else if name == "conftest.py"
            || paths::is_under(path, &["tests"])
            || path.starts_with("test/")
        {
            Role::Support
        } else {
            Role::Production
        }
    }

    fn read(&self, _path: &str, text: &str, outline: &mut Outline) {
        if let Some(tree) = GRAMMAR.parse(text, outline) {
            reader::read(tree.root(), outline);
        }
    }

    fn is_manifest(&self, path: &str) -> bool {
        manifest::is_manifest(path)
    }

    fn check_manifest(&self, path: &str, text: &str) -> Result<bool, Fault> {
        manifest::Manifest::parse(path, text).map(|_| true)
    }

    fn modules<'a>(&self, files: &'a Files<'a>) -> Box<dyn Modules + 'a> {
        Box::new(modules::Layout::new(files))
    }
}
