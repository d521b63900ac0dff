//! The parts of a project that a task's files lie in.

use forge_core::PathPattern;

/// Folders that hold a project's areas rather than being one.
const CONTAINERS: &[&str] = &[
    "src", "lib", "app", "apps", "crates", "packages", "pkg", "internal", "cmd", "services",
    "modules",
];

pub(crate) struct Area {
    pub name: String,
    pub files: Vec<PathPattern>,
}

/// Groups `files` by area, in order of first mention. A test joins the file that it is named after.
pub(crate) fn group(files: &[PathPattern]) -> Vec<Area> {
    let mut areas: Vec<Area> = Vec::new();
    for file in files {
        let subject = || files.iter().find(|other| !is_test(other) && stem(other) == stem(file));
        let name = name(if is_test(file) { subject().unwrap_or(file) } else { file });
        match areas.iter_mut().find(|area| area.name == name) {
            Some(area) => area.files.push(file.clone()),
            None => areas.push(Area { name, files: vec![file.clone()] }),
        }
    }
    areas
}

fn name(file: &PathPattern) -> String {
    let mut folders: Vec<&str> = file.as_str().split('/').collect();
    folders.pop();
    let containers = folders.iter().take_while(|folder| CONTAINERS.contains(folder)).count();
    folders.truncate(containers + 1);
    if folders.is_empty() { "the root".to_owned() } else { folders.join("/") }
}

fn words(file: &PathPattern) -> impl Iterator<Item = &str> {
    file.as_str().split(['/', '.', '_', '-']).filter(|word| !word.is_empty())
}

fn is_test_word(word: &str) -> bool {
    matches!(word, "test" | "tests" | "spec" | "specs")
}

fn is_test(file: &PathPattern) -> bool {
    words(file).any(is_test_word)
}

/// The file's name without its extension and without the words that mark a test.
fn stem(file: &PathPattern) -> Vec<&str> {
    let name = file.as_str().rsplit('/').next().unwrap_or_default();
    let name = name.rsplit_once('.').map_or(name, |(stem, _)| stem);
    name.split(['.', '_', '-']).filter(|word| !is_test_word(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn areas_follow_the_layout_of_a_project() {
        for (files, expected) in [
            (&["src/a.rs", "src/b.rs", "tests/a.rs"][..], &["src"][..]),
            (&["tests/test_a.py", "api/a.py", "api/deep/b.py"], &["api"]),
            (&["src/api/a.ts", "src/ui/b.ts", "README.md"], &["src/api", "src/ui", "the root"]),
            (&["api/", "docs/*.md"], &["api", "docs"]),
        ] {
            let files: Vec<PathPattern> = files.iter().map(|file| file.parse().unwrap()).collect();
            assert_eq!(group(&files).iter().map(|area| &area.name).collect::<Vec<_>>(), expected);
        }
    }
}
