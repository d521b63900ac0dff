//! Go.

mod bodies;
mod constraint;
mod declarations;
mod manifest;
mod modules;
mod types;

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::syntax::Grammar;
use super::{BareMembers, Files, Language, Modules, Rules, paths};
use crate::Fault;
use crate::facts::{Chain, Name, Outline, Role};

pub(super) struct Go;

/// Walks one file's syntax.
struct Reader<'o, 't> {
    outline: &'o mut Outline,
    /// The structs that have no name, by the one that stands in for it in a chain.
    records: FxHashMap<Name, Record<'t>>,
}

/// The fields of a struct that has no name, such as a row of a table test. They are no symbols.
#[derive(Default)]
struct Record<'t> {
    fields: Vec<(&'t str, Chain)>,
    embedded: Vec<Chain>,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| Grammar::new(tree_sitter_go::LANGUAGE));

static RULES: Rules = Rules {
    family: "go",
    bare_members: BareMembers::Nowhere,
    closed_namespaces: false,
    imports_whole_packages: true,
    structural: true,
    open_types: false,
    runs_at_load: true,
    common_members: "Add Bytes Close Do Done Elem Err Error Errorf Fatal Fatalf Flush Format Get Index \
        Interface IsDir IsZero Kind Len Less Load Lock Log Logf ModTime Mode Name Next Open Printf Println \
        RLock RUnlock Read Reset Run Seek Set Size Stat Store String Swap Type Unlock Unwrap Value Wait Write \
        WriteString",
};

impl Language for Go {
    fn rules(&self) -> &'static Rules {
        &RULES
    }

    fn name_for(&self, path: &str) -> Option<&'static str> {
        (paths::extension(path) == "go").then_some("Go")
    }

    fn role(&self, path: &str) -> Role {
        if paths::is_under(path, &["testdata"]) {
            Role::Support
        } else if is_test_file(path) {
            Role::Test
        } else {
            Role::Production
        }
    }

    fn read(&self, _path: &str, text: &str, outline: &mut Outline) {
        // The grammar wants a line break after some declarations, even the last.
        let ended = (!text.ends_with('\n')).then(|| format!("{text}\n"));
        if let Some(tree) = GRAMMAR.parse(ended.as_deref().unwrap_or(text), outline) {
            Reader { outline, records: FxHashMap::default() }.children(tree.root());
        }
    }

    fn is_manifest(&self, path: &str) -> bool {
        matches!(paths::name(path), "go.mod" | "go.work") || self.name_for(path).is_some()
    }

    /// A source file is kept for its build constraint.
    fn check_manifest(&self, path: &str, text: &str) -> Result<bool, Fault> {
        match self.name_for(path) {
            Some(_) => Ok(constraint::is_stated(text)),
            None => manifest::Manifest::parse(text).map(|_| true),
        }
    }

    fn modules<'a>(&self, files: &'a Files<'a>) -> Box<dyn Modules + 'a> {
        Box::new(modules::Layout::new(files))
    }
}

fn is_test_file(path: &str) -> bool {
    path.ends_with("_test.go")
}
