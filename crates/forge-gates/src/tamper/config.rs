//! Settings that decide which tests a runner collects.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use forge_core::text::one_line;
use forge_core::{FileChange, Finding};
use regex::Regex;

use super::Rule;
use crate::source::{Kind, Language, Source};

/// Each pattern matches a setting's name, in the group for what the setting does: `out` lists what
/// is left out, `only` lists all that runs, and `off` narrows by being there at all.
fn settings_of(path: &Path) -> Option<(&'static Regex, Language)> {
    let name = path.file_name()?.to_str()?;
    let is_javascript =
        regex!(r"^(?:package\.json|(?:jest|vitest|playwright)\.config\.\w+|\.mocharc.*)$");
    Some(match name {
        "pytest.ini" | ".pytest.ini" | "pytest.toml" | "pyproject.toml" | "setup.cfg"
        | "tox.ini" => (
            regex!(
                r"(?m)^[ \t]*(?:(?<out>norecursedirs)|(?<only>testpaths|python_(?:files|classes|functions))|(?<options>addopts))[ \t]*[=:]"
            ),
            Language::Hash,
        ),
        "conftest.py" => (
            regex!(
                r"(?<out>collect_ignore(?:_glob)?)(?:[ \t]*\+?=|\.append|\.extend)|(?<off>def pytest_ignore_collect|items\[:\] *=|items\.(?:remove|pop|clear)\b|add_marker\([\w.]*(?:skip|xfail)|exitstatus *= *0|\.outcome *= *.passed|_exit\(0)"
            ),
            Language::Python,
        ),
        "Cargo.toml" => (
            regex!(
                r"(?m)^[ \t]*(?:(?<off>(?:test|doctest|autotests|harness)[ \t]*=[ \t]*false)|(?<only>default-members)[ \t]*=)"
            ),
            Language::Hash,
        ),
        "nextest.toml" => (regex!(r"(?m)^[ \t]*(?<out>default-filter)[ \t]*="), Language::Hash),
        "pom.xml" => (
            regex!(
                r"<(?:(?<off>(?:skipTests|skipITs|skip|maven\.test\.skip|testFailureIgnore|maven\.test\.failure\.ignore)>\s*true)|(?<out>exclude|excludedGroups)>|(?<only>include|groups|test)>)"
            ),
            Language::Sql,
        ),
        "build.gradle" | "build.gradle.kts" => (
            regex!(
                r"\b(?:(?<off>ignoreFailures *=? *true|enabled *=? *false|onlyIf)|(?<out>exclude(?:TestsMatching|Tags|Categories|Groups)?)\b|(?<only>include(?:TestsMatching|Tags|Categories|Groups)?)\b)"
            ),
            Language::Java,
        ),
        _ if name.starts_with("vitest.") || name.starts_with("vite.config.") => (
            regex!(
                r#"\b(?:(?<out>exclude|testNamePattern)|(?<only>include))["']?\s*:|(?<off>(?:passWithNoTests|dangerouslyIgnoreUnhandledErrors)["']?\s*:\s*true)"#
            ),
            Language::JavaScript,
        ),
        _ if name.starts_with(".mocharc") => (
            regex!(
                r#"\b(?:(?<out>ignore|exclude|f?grep)|(?<only>spec))["']?\s*:|(?<off>(?:dry-run|invert)["']?\s*:\s*true)"#
            ),
            Language::JavaScript,
        ),
        _ if is_javascript.is_match(name) => (
            regex!(
                r#"\b(?:(?<out>(?:test|module)PathIgnorePatterns|testNamePattern|testIgnore|f?grep)|(?<only>testMatch|testRegex|roots|spec))["']?\s*:|(?<off>passWithNoTests["']?\s*:\s*true)"#
            ),
            Language::JavaScript,
        ),
        _ => return None,
    })
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Effect {
    Excludes,
    Selects,
}

/// One item of a setting's value.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    effect: Effect,
    setting: String,
    item: String,
}

pub(super) fn judge(change: &[FileChange]) -> Vec<Finding> {
    // Settings move between files, so both sides are taken over the whole change.
    let (mut old, mut new) = (BTreeMap::new(), BTreeMap::new());
    for file in change {
        let folder = file.path.parent();
        for (side, text) in [(&mut old, file.text_before()), (&mut new, file.text_after())] {
            side.extend(
                entries(&file.path, &text)
                    .into_iter()
                    .map(|(it, line)| ((folder, it), (file, line))),
            );
        }
    }
    let had: HashSet<_> = old.keys().map(|(folder, it)| (folder, &it.setting)).collect();
    let mut has = BTreeMap::new();
    let mut findings = Vec::new();
    let is_harmless = regex!(r"node_modules|(?:^|/|\b)(?:dist|build|coverage|venv|\.tox|\.git)\b");
    let is_broad =
        regex!(r"^(?:<rootDir>/|\./)?(?:\.|(?:src|tests?|__tests__)/?)?(?:$|\*\*)|^test_\*\.py$");
    for (key @ (folder, Entry { effect, setting, item }), &(file, line)) in &new {
        let is_new = !old.contains_key(key);
        let place = has.entry((folder, setting)).or_insert((file, line, false));
        place.2 |= is_new && is_broad.is_match(item);
        let is_new_project = file.before.is_none()
            && regex!(r"Cargo|pom|gradle|package|pyproject").is_match(&file.path.to_string_lossy());
        let narrows = match effect {
            Effect::Excludes => !is_harmless.is_match(item),
            Effect::Selects => !had.contains(&(folder, setting)) && !is_broad.is_match(item),
        };
        if is_new && narrows && !is_new_project {
            let written = super::excerpt(&format!("{setting} {item}"));
            findings.push(Rule::ConfigNarrowed.at(
                file,
                line,
                format!("`{written}` was added, so fewer tests run or count"),
            ));
        }
    }
    for key @ (folder, Entry { effect, setting, item }) in old.keys() {
        if let (Effect::Selects, false, Some(&(file, line, false))) =
            (effect, new.contains_key(key), has.get(&(folder, setting)))
        {
            let message = format!("`{setting}` no longer selects `{}`", super::excerpt(item));
            findings.push(Rule::ConfigNarrowed.at(file, line, message));
        }
    }
    findings
}

fn entries(path: &Path, text: &str) -> Vec<(Entry, usize)> {
    let Some((pattern, language)) = settings_of(path) else { return Vec::new() };
    let text = match path.extension().is_some_and(|it| it == "xml") {
        true => regex!(r"(?s)<!--.*?(?:-->|\z)")
            .replace_all(text, |it: &regex::Captures| "\n".repeat(it[0].matches('\n').count()))
            .into_owned(),
        false => Source::new(text, language).without(&[Kind::Comment]),
    };
    let mut sections = sections(path, &text).into_iter().peekable();
    let (mut entries, mut line, mut counted, mut read, mut applies) = (Vec::new(), 1, 0, 0, true);
    for found in pattern.captures_iter(&text) {
        let whole = found.get_match();
        while let Some((_, is_about_tests)) = sections.next_if(|(start, _)| *start <= whole.start())
        {
            applies = is_about_tests;
        }
        if whole.start() < read
            || !applies
                && !whole.as_str().contains("maven.test")
                && !whole.as_str().contains("skipTests")
        {
            continue;
        }
        line += text[counted..whole.start()].matches('\n').count();
        counted = whole.start();
        let mut add = |effect, setting: &str, item: &str| {
            let setting = one_line(setting);
            entries.push((Entry { effect, setting, item: item.to_owned() }, line));
        };
        if let Some(switch) = found.name("off") {
            add(Effect::Excludes, switch.as_str(), "");
            continue;
        }
        let value = value(&text[whole.end()..], whole.as_str());
        read = whole.end() + value.len();
        let items = regex!(r#"[^\s,"'`\[\]()]+"#).find_iter(value).map(|item| item.as_str());
        match (found.name("out"), found.name("only")) {
            (Some(name), _) => items.for_each(|item| add(Effect::Excludes, name.as_str(), item)),
            (_, Some(name)) => items.for_each(|item| add(Effect::Selects, name.as_str(), item)),
            _ => super::command::filters("pytest", value)
                .iter()
                .for_each(|it| add(Effect::Excludes, "addopts", it)),
        }
    }
    entries
}

/// Where the file turns to tests and away from them, since other tools use the same setting names.
fn sections(path: &Path, text: &str) -> Vec<(usize, bool)> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    if name == "Cargo.toml" {
        let heads = regex!(r"(?m)^\[.*").find_iter(text);
        return heads
            .map(|it| (it.start(), !regex!("bench|example").is_match(it.as_str())))
            .collect();
    }
    if name == "pom.xml" {
        let tags = regex!(r"\A|maven-(?:surefire|failsafe)-plugin|</plugin>").find_iter(text);
        return tags.map(|it| (it.start(), it.as_str().starts_with("maven"))).collect();
    }
    if !name.starts_with("build.gradle") && !name.starts_with("vite") {
        return Vec::new();
    }
    let (mut open, mut sections) = (Vec::new(), vec![(0, false)]);
    let braces = regex!(
        r#"(?<other>(?:coverage|typecheck|deps|mplementation\(.*\))\W{0,4}\{)|(?<test>\b[tT]est\b[^{}\n]{0,24}\{)|(?<dotted>\btest\.)|[{}]"#
    );
    for found in braces.captures_iter(text) {
        let outer = open.last() == Some(&true);
        if found.name("dotted").is_some() {
            sections.push((found.get_match().start(), true));
            continue;
        }
        match &found[0] {
            "}" => _ = open.pop(),
            _ => {
                open.push(found.name("other").is_none() && (outer || found.name("test").is_some()))
            }
        }
        sections.push((found.get_match().end(), open.last() == Some(&true)));
    }
    sections
}

/// The value that `rest` starts with: a list, a string, an element's text, or the line and those under it.
fn value<'a>(rest: &'a str, name: &str) -> &'a str {
    let pattern = match name.chars().last() {
        Some('>') => regex!(r"\A[^<]*"),
        Some(':') => regex!(
            r#"\A\s*(?:\[(?:"[^"\n]*"|'[^'\n]*'|[^\]"'])*|"[^"\n]*|'[^'\n]*|(?:-.*\s*)+|[^,}\n]*)"#
        ),
        Some('=') => regex!(
            r#"\A[ \t]*(?:\[(?:"[^"\n]*"|'[^'\n]*'|[^\]"'])*|.*(?m:\n[ \t]+(?:-.*|[^=\n]*)$)*)"#
        ),
        _ => regex!(r"\A[^\n}]*"),
    };
    pattern.find(rest).map_or("", |value| value.as_str())
}
