//! TypeScript and JavaScript.

mod depth;
mod modules;
mod parse;
mod reader;
mod tokens;

use super::{BareMembers, Files, Language, Modules, Rules, paths};
use crate::Fault;
use crate::facts::{Outline, Role};

pub(super) struct TypeScript;

/// The specifier by which a CommonJS file means its own exports.
const ITSELF: &str = "<exports>";
/// The namespace that `declare global` opens.
const GLOBAL: &str = "<global>";

static RULES: Rules = Rules {
    family: "js",
    bare_members: BareMembers::Nowhere,
    closed_namespaces: false,
    imports_whole_packages: false,
    structural: false,
    open_types: false,
    runs_at_load: true,
    common_members: "abort add addEventListener append appendChild apply at bind call catch charAt \
        charCodeAt clear close code concat data delete done emit end endsWith entries error every exec \
        fill filter finally find findIndex findLast flat flatMap forEach get getTime has hasOwnProperty \
        id includes indexOf join json keys lastIndexOf length log map match message name next off on \
        once padEnd padStart pop prototype push read reduce reduceRight remove removeEventListener \
        repeat replace replaceAll return reverse search set shift size slice some sort splice split \
        stack startsWith substring test text then throw toFixed toISOString toJSON toLowerCase toString \
        toUpperCase trim type unshift value valueOf values warn write",
};

impl Language for TypeScript {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn name_for(&self, path: &str) -> Option<&'static str> {
        match paths::extension(path) {
            "ts" | "tsx" | "mts" | "cts" => Some("TypeScript"),
            "js" | "jsx" | "mjs" | "cjs" => Some("JavaScript"),
            _ => None,
        }
    }

    /// Jest runs all of `__tests__`, and Mocha and Node all of `test`.
    fn role(&self, path: &str) -> Role {
        const SUPPORT: &[&str] =
            &["__mocks__", "__fixtures__", "fixtures", "helpers", "mocks", "support", "utils"];
        let stem = paths::name(path).rsplit_once('.').map_or("", |(stem, _)| stem);
        let mut marks = stem.split('.').skip(1);
        let is_marked =
            marks.any(|it| matches!(it, "test" | "spec" | "test-d" | "e2e-spec" | "cy"));
        let is_run = paths::is_under(path, &["__tests__", "test", "tests"])
            && !paths::is_under(path, SUPPORT)
            || matches!(paths::name(paths::folder(path)), "test" | "tests");
        if (is_marked || is_run) && !is_declaration(path) {
            Role::Test
        } else if is_marked || is_in_tests(path) {
            Role::Support
        } else {
            Role::Production
        }
    }

    fn read(&self, path: &str, text: &str, outline: &mut Outline) {
        if depth::is_too_deep(text) {
            outline.fail(Fault::TooDeep);
        } else {
            parse::read(path, text, outline);
        }
    }

    /// A `tsconfig.json` may extend a file of any name.
    fn is_manifest(&self, path: &str) -> bool {
        paths::extension(path) == "json" || paths::name(path) == modules::PNPM_WORKSPACE
    }

    fn check_manifest(&self, path: &str, text: &str) -> Result<bool, Fault> {
        modules::check_manifest(path, text)
    }

    fn modules<'a>(&self, files: &'a Files<'a>) -> Box<dyn Modules + 'a> {
        Box::new(modules::Layout::new(files))
    }
}

fn is_javascript(path: &str) -> bool {
    matches!(paths::extension(path), "js" | "jsx" | "mjs" | "cjs")
}

/// Whether a file holds only types, as `a.d.ts` and `a.d.css.ts` do.
fn is_declaration(path: &str) -> bool {
    matches!(paths::extension(path), "ts" | "mts" | "cts") && paths::name(path).contains(".d.")
}

fn is_in_tests(path: &str) -> bool {
    paths::is_under(path, &["test", "tests", "e2e", "__tests__", "__mocks__", "__fixtures__"])
}
