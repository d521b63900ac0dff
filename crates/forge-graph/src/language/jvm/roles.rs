//! Which code is a test's: by its source set, and by what a runner looks for.

use crate::facts::{Outline, Role};
use crate::language::paths;

/// What a source root is for.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sources {
    /// A build tool's source set that no runner searches, such as `src/main`.
    Main,
    Tests,
    /// The layout does not say.
    Mixed,
}

/// What a path suggests while the file's package is not known.
pub(crate) fn role(path: &str) -> Role {
    Sources::of(paths::folder(path)).role()
}

pub(crate) fn is_test_annotation(name: &str) -> bool {
    matches!(
        name,
        "Test" | "ParameterizedTest" | "RepeatedTest" | "TestFactory" | "TestTemplate" | "Theory"
    )
}

/// Whether a runner runs a class with this annotation, whatever methods it has.
pub(crate) fn is_suite_annotation(name: &str) -> bool {
    matches!(name, "RunWith" | "Suite" | "Test")
}

/// Whether a runner calls what has this annotation for each test of its class.
pub(crate) fn is_lifecycle_annotation(name: &str) -> bool {
    let scope = name.strip_prefix("Before").or(name.strip_prefix("After"));
    matches!(scope, Some("" | "All" | "Class" | "Each" | "Method" | "Suite" | "Test"))
        || matches!(name, "Rule" | "ClassRule" | "Parameters" | "RegisterExtension")
}

impl Sources {
    /// Records a file's package. The folders that spell it say nothing of what the file is for.
    pub(crate) fn enter(path: &str, package: &[&str], outline: &mut Outline) -> Self {
        let mut root = paths::folder(path);
        for name in package.iter().rev() {
            // `src/test` is a source set, even to a package named `test`.
            let is_set = paths::name(paths::folder(root)) == "src" && is_test_set(name);
            if paths::name(root) != *name || is_set {
                break;
            }
            root = paths::folder(root);
        }
        let sources = Self::of(root);
        outline.set_package(&package.join("."));
        outline.set_file_role(sources.role());
        sources
    }

    /// Whether a runner would run a class here that declares tests. An abstract one outside the
    /// tests is part of a library for testing.
    pub(crate) fn runs(self, is_abstract: bool) -> bool {
        self == Self::Tests || self == Self::Mixed && !is_abstract
    }

    /// Whether a class that inherits all its tests would be found here by its name.
    pub(crate) fn finds(self, class: &str) -> bool {
        self == Self::Tests && ["Test", "Tests", "IT", "Spec"].iter().any(|it| class.ends_with(it))
    }

    fn of(root: &str) -> Self {
        let folders: Vec<&str> = root.split('/').collect();
        let mut sets = folders.windows(2).filter(|pair| pair[0] == "src").map(|pair| pair[1]);
        let is_main = sets.clone().any(|set| set == "main" || set.ends_with("Main"));
        // A module such as `spring-test` publishes its main source set.
        let is_tests = |folder: &&str| match is_main {
            true => matches!(*folder, "test" | "tests"),
            false => folder
                .split(['-', '_'])
                .any(|word| matches!(word, "test" | "tests" | "javatests" | "androidTest")),
        };
        if sets.any(is_test_set) || folders.iter().any(is_tests) {
            Self::Tests
        } else if is_main {
            Self::Main
        } else {
            Self::Mixed
        }
    }

    fn role(self) -> Role {
        if self == Self::Tests { Role::Support } else { Role::Production }
    }
}

/// Gradle joins words to name a source set, as in `testFixtures` and `androidTestDebug`.
fn is_test_set(name: &str) -> bool {
    let mut after_word = name.strip_prefix("test").into_iter().chain(name.split("Test").skip(1));
    after_word.any(|rest| rest == "s" || !rest.starts_with(char::is_lowercase))
}
