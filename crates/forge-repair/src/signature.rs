//! The ways in which a command fails, read from its output so that two runs can be compared.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use forge_core::KnownFailures;
use forge_core::text::{headline, one_line, printable};
use regex::Regex;

/// Reads the failing tests and the normalised error lines of a failed command's output.
///
/// Where no line looks like either, every line counts as an error. `root` is the folder that it ran in, which is removed from paths.
pub fn of_output(output: &str, exit_code: i32, root: &str) -> KnownFailures {
    let output = printable(output);
    let output = if root.is_empty() { output } else { output.replace(root, "") };
    let totals = PATTERNS.total.captures_iter(&output).filter_map(|found| found[1].parse().ok());
    let mut found = KnownFailures::default();
    (found.total, found.exit_code) = (totals.fold(0, u32::saturating_add), exit_code);
    let lines = || {
        output
            .lines()
            .map(str::trim)
            .filter(|line| !line.is_empty() && !PATTERNS.harmless.is_match(line))
    };
    for line in lines() {
        let test =
            PATTERNS.test.captures(line).and_then(|found| found.iter().skip(1).flatten().next());
        if let Some(name) = test {
            let name = PATTERNS.duration.replace(name.as_str(), "");
            *found.tests.entry(headline(&name, 300)).or_default() += 1;
        } else if PATTERNS.error.is_match(line) {
            *found.errors.entry(normalise(line)).or_default() += 1;
        }
    }
    found.tested_nothing = PATTERNS.gave_up.is_match(&output)
        || found.tests.is_empty() && PATTERNS.cannot_load.is_match(&output);
    if found.is_empty() {
        lines().for_each(|line| *found.errors.entry(normalise(line)).or_default() += 1);
    }
    found
}

/// The failures in `now` that `before` does not account for.
///
/// Where both name their failing tests, the tests decide, along with compiler and linter errors;
/// what a test that already failed prints may change freely. A higher exit status or a higher
/// total is new too, and so is falling silent.
pub fn new_failures(before: &KnownFailures, now: &KnownFailures) -> Vec<String> {
    let by_test = !before.tests.is_empty() && !now.tests.is_empty();
    let errors = added(&before.errors, &now.errors)
        .filter(|line| !by_test || PATTERNS.diagnostic.is_match(line));
    let named: Vec<String> = added(&before.tests, &now.tests).chain(errors).cloned().collect();
    // Some runners exit with the number of failures, so a lower status is no news.
    match () {
        () if !named.is_empty() => named,
        () if now.is_empty() && !before.is_empty() => {
            vec!["a failure that names no test and no error".to_owned()]
        }
        () if now.exit_code > before.exit_code => {
            vec![format!("exit status {} in place of {}", now.exit_code, before.exit_code)]
        }
        () if now.total > before.total => {
            vec![format!("{} failures in place of {}", now.total, before.total)]
        }
        () => Vec::new(),
    }
}

fn added<'a>(
    before: &'a BTreeMap<String, u32>,
    now: &'a BTreeMap<String, u32>,
) -> impl Iterator<Item = &'a String> {
    now.iter()
        .filter(|(key, count)| before.get(*key).is_none_or(|had| had < count))
        .map(|(key, _)| key)
}

fn normalise(line: &str) -> String {
    let line = PATTERNS.volatile.replace_all(line, "#");
    headline(&one_line(&line), 300)
}

struct Patterns {
    /// Passing tests, totals, warnings and progress, whatever words they hold.
    harmless: Regex,
    /// A failing test in the output of cargo, nextest, pytest, unittest, go, TAP, jest or vitest.
    test: Regex,
    error: Regex,
    /// An error that a compiler or linter places in a file.
    diagnostic: Regex,
    duration: Regex,
    /// A runner's own count of its failures.
    total: Regex,
    /// pytest, unittest and jest saying that no test ran.
    gave_up: Regex,
    cannot_load: Regex,
    /// Temporary paths, times, addresses, hashes, and line and column numbers.
    volatile: Regex,
}

#[allow(clippy::expect_used, reason = "the patterns are literals that the tests compile")]
static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let compile = |pattern| Regex::new(pattern).expect("valid pattern");
    Patterns {
        harmless: compile(
            r"(?x) \.\.\.\ (ok|ignored|skipped) | ^(ok|PASS|PASSED|SKIP|---\ PASS|===\ RUN|\#\ Subtest|[✓✔√])(\s|:|$) | \sPASSED\b | \#\ (TODO|SKIP)\b
            | (?i: ^[^:]{0,12}:?\s*(FAILED\.)?[\s=]*\b[0-9]+\ (passed|failed|failing|errors?|failures?|problems?)\b
                | ^(test\ result:|found\ [0-9]+\ error|[\#ℹ]\ fail\ [0-9]+|FAILED\ \((failures|errors)=|warning\b|(failures|errors):$)
                | ^=+\ .*\ =+$ | ^(compiling|checking|downloaded|downloading|running)\s | due\ to\ [0-9]+\ previous\ error )",
        ),
        test: compile(
            r"(?x) ^test\ (.+)\ \.\.\.\ FAILED | ^FAIL\ \[[^\]]*\]\ (?:\([^)]*\)\ )?(.+) | ^(?:FAILED|ERROR)\ (\S+::[^\s\[]+(?:\[.*?\])?|\S+\.py\b)
            | ^(?:FAIL|ERROR):\ (\w+\ \([\w.]+\)) | ^---\ FAIL:\ (\S+) | ^not\ ok\ (?:[0-9]+\ )?(?:-\ )?(.+)
            | ^[✕✖×]\ (.+) | ^●\ (.+\ ›\ .+) | ^FAIL\ +(\S+\ >\ .+|\S+\.[cm]?[jt]sx?\b)",
        ),
        error: compile(
            r"(?i)\b(error|errors|fail|fails|failed|failure|fatal|panic|panicked|exception|cannot|missing|not found|no such|segmentation fault|aborted|killed|would reformat)\b|[a-z](Error|Exception)\b|^\S+\.\w+:[0-9]+:",
        ),
        diagnostic: compile(
            r"^error\[|^error: could not compile|\berror TS[0-9]|^\S+\.\w+:#:#|^\S+\.\w+:#: error|^#:# error",
        ),
        total: compile(
            r"(?i)\b([0-9]+) (?:failed|failing|errors?|failures?|problems?|files? would be)\b",
        ),
        gave_up: compile(
            r"(?m)Interrupted: [0-9]+ errors? during collection|no tests ran in|^NO TESTS RAN|^No tests found",
        ),
        cannot_load: compile(r"(?m)^(ModuleNotFoundError|ImportError|Error: Cannot find module)\b"),
        duration: compile(r"\s*\(?\b[0-9.]+ ?m?s\)?$"),
        volatile: compile(
            r"(/private)?(/var/folders|/tmp)/\S+|\b0x[0-9a-fA-F]+\b|\b[0-9a-f]{12,}\b|[0-9-]{10}T[0-9:._]+Z?|\b[0-9]+(\.[0-9]+)?(ms|s)?\b",
        ),
    }
});

#[cfg(test)]
mod tests {
    use super::*;

    fn new(before: &str, now: &str) -> Vec<String> {
        new_failures(&of_output(before, 1, "/w/1"), &of_output(now, 1, "/w/2"))
    }

    #[test]
    fn the_same_error_on_another_line_is_not_new() {
        let before = "/w/1/a.ts(3,1): error TS2440: clash\nFound 1 error.\nDone in 1.2s";
        assert_eq!(
            new(before, "\x1b[31m/w/2/a.ts(9,4): error TS2440: clash\x1b[0m\nFound 1 error."),
            [""; 0]
        );
        assert_eq!(
            new(before, "/w/2/a.ts(9,4): error TS2304: who"),
            ["/a.ts(#,#): error TS2304: who"]
        );
    }

    #[test]
    fn one_more_of_the_same_error_is_new() {
        assert_eq!(new("error: bad 1", "error: bad 1\nerror: bad 2").len(), 1);
    }

    #[test]
    fn named_tests_decide_in_each_runners_format() {
        for line in [
            "test m::NAME ... FAILED",
            "FAIL [   0.01s] (1/9) app m::NAME",
            "FAILED tests/test_a.py::NAME - assert 1 == 2",
            "FAIL: NAME (tests.Case.NAME)",
            "--- FAIL: NAME (0.00s)",
            "not ok 3 - NAME",
            "✕ NAME (4 ms)",
            "FAIL  a.test.ts > suite > NAME",
        ] {
            let (old, fresh) = (line.replace("NAME", "t_1"), line.replace("NAME", "t_2"));
            let before = format!("{old}\nAssertionError: a\n1 failed, 2 passed");
            assert_eq!(
                new(&before, &format!("{old}\nAssertionError: b\n1 failed")),
                [""; 0],
                "{line}"
            );
            assert!(matches!(&new(&before, &fresh)[..], [name] if name.contains("t_2")), "{line}");
        }
    }

    #[test]
    fn a_build_error_or_a_silent_failure_cannot_hide_behind_a_known_test() {
        let before = "test old ... FAILED";
        assert_eq!(new(before, "error[E0308]: mismatched types").len(), 1);
        assert_eq!(new(before, "test old ... FAILED\nsrc/a.py:1:8: F401 unused").len(), 1);
        assert_eq!(new(before, "").len(), 1);
        assert_eq!(new("broken: a", "broken: a\nbroken: b"), ["broken: b"]);
    }

    #[test]
    fn a_passing_test_about_errors_is_no_failure() {
        assert!(
            of_output("test an error ... ok\n✓ throws an error\nok 2 - fails fast", 1, "")
                .is_empty()
        );
    }

    #[test]
    fn a_crash_or_a_higher_count_is_new() {
        let failing = |text, code| of_output(text, code, "");
        assert_eq!(
            new_failures(&failing("test a ... FAILED", 1), &failing("test a ... FAILED", 139))
                .len(),
            1
        );
        assert_eq!(
            new("error: lint\n1 errors found", "error: lint\n3 errors found"),
            ["3 failures in place of 1"]
        );
        assert_eq!(new("FAILED t.py::p[a c] - x", "FAILED t.py::p[a b] - x"), ["t.py::p[a b]"]);
        assert_eq!(new("not ok 1 - old", "not ok 1 - old\nnot ok 2 - later # TODO"), [""; 0]);
    }

    #[test]
    fn a_run_that_never_reached_its_tests_tells_nothing() {
        for output in [
            "ERROR t.py\n!! Interrupted: 1 error during collection !!",
            "no tests ran in 0.01s",
            "ModuleNotFoundError: x",
        ] {
            assert!(!of_output(output, 2, "").is_telling(), "{output}");
        }
        assert!(of_output("FAILED t.py::a\nImportError: x", 1, "").is_telling());
    }
}
