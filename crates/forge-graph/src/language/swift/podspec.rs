//! Reads what a `.podspec` states in literals. The Ruby itself is not run.

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub(super) struct Pod<'t> {
    pub module: Option<&'t str>,
    sources: Gitignore,
    excluded: Gitignore,
    /// The name and the files of each test spec.
    tests: Vec<(&'t str, Gitignore)>,
}

impl<'t> Pod<'t> {
    pub(super) fn parse(text: &'t str) -> Self {
        let (mut name, mut module) = (None, None);
        let (mut sources, mut excluded) = (Vec::new(), Vec::new());
        // An app spec is only built to try the pod out.
        let mut tests: Vec<(&str, Vec<&str>)> = Vec::new();
        // The variable of the last such block.
        let mut block = None;
        let mut lines = text.lines().map(str::trim);
        while let Some(line) = lines.next() {
            let Some((owner, rest)) = line.split_once('.').filter(|_| !line.starts_with('#'))
            else {
                continue;
            };
            if rest.starts_with("test_spec") || rest.starts_with("app_spec") {
                block = rest.split('|').nth(1).map(str::trim);
                tests.push((strings(rest).next().unwrap_or("Tests"), Vec::new()));
            } else if rest.starts_with("subspec") {
                block = None;
            } else if let Some((key, mut value)) = rest.split_once('=') {
                let mut values: Vec<&str> = strings(value).collect();
                while value.ends_with([',', '[']) {
                    value = lines.find(|line| !line.starts_with('#')).unwrap_or_default();
                    values.extend(strings(value));
                }
                let test = tests.last_mut().filter(|_| block == Some(owner));
                match (
                    key.rsplit('.').next().unwrap_or(key).trim_end_matches([' ', '\t', '+']),
                    test,
                ) {
                    ("name", None) => name = name.or(values.first().copied()),
                    ("module_name", None) => module = values.first().copied(),
                    ("source_files", None) => sources.extend(values),
                    ("exclude_files", None) => excluded.extend(values),
                    ("source_files", Some((_, files))) => files.extend(values),
                    _ => {}
                }
            }
        }
        if sources.is_empty() {
            sources.push("**");
        }
        Self {
            module: module.or(name).filter(|name| !name.contains("#{")),
            sources: patterns(&sources),
            excluded: patterns(&excluded),
            tests: tests.iter().map(|(name, files)| (*name, patterns(files))).collect(),
        }
    }

    /// `path` starts at the podspec's folder.
    pub(super) fn has(&self, path: &str) -> bool {
        matches(&self.sources, path) && !matches(&self.excluded, path)
    }

    /// The name of the test spec that has a file.
    pub(super) fn test_spec(&self, path: &str) -> Option<&'t str> {
        self.tests.iter().find(|(_, files)| matches(files, path)).map(|(name, _)| *name)
    }
}

/// The quoted parts of a line, up to any comment.
fn strings(mut line: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let start = line.find(['"', '\'', '#']).filter(|at| !line[*at..].starts_with('#'))?;
        let (string, rest) = line[start + 1..].split_once(&line[start..=start])?;
        line = rest;
        Some(string)
    })
}

/// A pattern that is no glob matches nothing.
fn patterns(globs: &[&str]) -> Gitignore {
    let mut builder = GitignoreBuilder::new(".");
    for glob in globs {
        let _ = builder.add_line(None, &format!("/{}", glob.trim_start_matches("./")));
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}

fn matches(patterns: &Gitignore, path: &str) -> bool {
    patterns.matched_path_or_any_parents(path, false).is_ignore()
}
