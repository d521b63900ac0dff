use std::process::Command;

use forge_core::{Flaw, Script, Verify};
use proptest::prelude::*;

use crate::seeded;

fn commands(text: &str) -> Vec<String> {
    let found = Verify::classify(text, 1).into_iter();
    found.filter(|v| matches!(v, Verify::Command { .. })).map(|v| v.text().to_owned()).collect()
}

#[test]
fn bare_commands_are_commands() {
    for text in [
        "cargo test --test limit",
        "make all test",
        "cargo test --test reports",
        "pipenv run pytest",
        "mytool build && ./a.out",
        "npm run dev & sleep 5; curl -f localhost:3000; kill %1",
        "./check.sh",
        "scripts/check.sh a",
        "false",
        "CI=1 mytool check",
        "mytool check --strict",
        "test -f a.txt && grep -q the a.txt",
        "grep -q works notes.txt",
        "[ \"$(cat a)\" = 'it is done' ]",
        "[[ -f a && -f b ]]",
        "! grep -r TODO src",
        "cd api\nnpm test",
        "for f in a b; do test -f $f; done",
        "python3 - <<'E'\nThe text is not shell.\nE",
        "go test ./...",
        "ruff check .",
        "(cd a && make) || { echo the build fails; exit 1; }",
    ] {
        assert_eq!(commands(text), [text]);
    }
}

#[test]
fn sentences_are_prose_even_where_they_start_like_commands() {
    for text in [
        "All tests pass",
        "all tests pass",
        "cargo test passes",
        "npx tsc --noEmit passes",
        "npm run build succeeds without errors",
        "make sure the page loads",
        "test login flow",
        "cargo test green",
        "git status clean",
        "grep for TODO in app",
        "grep returns nothing",
        "/health endpoint responds",
        "src/app.py imports json",
        "grep -rn console.log src/  # should return nothing",
        "```bash\ngrep -rn console.log src/\n```\nShould return nothing.",
        "go to the settings page",
        "rm -rf build should be safe",
        "`cargo check` in src-tauri/ passes.",
        "Run `npm test`",
        "src/bindings.ts exists",
        "npm test (all green)",
        "grep doesn't find it",
        "1. npm test -- all tests pass\n2. npm run build",
        "- `npm test`\n- Icons look right",
        "```json\n{}\n```",
    ] {
        assert!(matches!(Verify::classify(text, 1)[..], [Verify::Prose { .. }]), "{text}");
    }
}

#[test]
fn decoration_around_commands_is_dropped() {
    assert_eq!(commands("`npm test`"), ["npm test"]);
    assert_eq!(commands("- `npm test`\n- `make lint`"), ["npm test", "make lint"]);
    assert_eq!(commands("\n  Run:\n  ```bash\n  a\n  b\n  ```\n"), ["a\nb"]);
    assert_eq!(commands("```console\n$ npm test\n3 passing\n```"), ["npm test"]);
    assert_eq!(Verify::classify(" N/A ", 1), []);
}

#[test]
fn commands_that_prove_nothing_are_found() {
    for (text, flaw) in [
        ("npm test || echo PASS", Some(Flaw::CannotFail)),
        ("npm test && echo OK || echo FAIL", Some(Flaw::CannotFail)),
        ("npm test || true", Some(Flaw::CannotFail)),
        ("npm test || exit 0", Some(Flaw::CannotFail)),
        ("if npm test; then echo OK; else echo FAIL; fi", Some(Flaw::CannotFail)),
        ("npm test; echo $?", None),
        ("true", Some(Flaw::CannotFail)),
        ("cd app\nnpm test || echo FAILED", Some(Flaw::CannotFail)),
        ("source .venv/bin/activate; pytest || true", Some(Flaw::CannotFail)),
        ("npm test || cat log", Some(Flaw::CannotFail)),
        ("bash -c 'npm test || true'", Some(Flaw::CannotFail)),
        ("npm test; status=$?; echo $status", Some(Flaw::CannotFail)),
        ("sleep 3", None),
        ("pnpm --filter web dev", Some(Flaw::NeverExits)),
        ("npx tsc -w", Some(Flaw::NeverExits)),
        ("docker compose up", Some(Flaw::NeverExits)),
        ("docker compose up --wait", None),
        ("docker compose run app migrate up", None),
        ("npm test || { echo FAIL; exit 1; }", None),
        ("npm test || (echo FAIL && false)", None),
        ("npm test && echo PASS", None),
        ("rm -f x || true\nnpm test", None),
        ("npm test\ngrep x y || echo none", None),
        ("echo 'a || true' | grep b", None),
        ("npm run dev", Some(Flaw::NeverExits)),
        ("cd app && npm run tauri dev", Some(Flaw::NeverExits)),
        ("npx jest --watch", Some(Flaw::NeverExits)),
        ("python3 manage.py runserver", Some(Flaw::NeverExits)),
        ("npm run dev & curl --retry 5 localhost", None),
        ("timeout 5 npm start", None),
        ("npx jest --watch=false", None),
        ("grep -q 'npm run dev' README.md", None),
    ] {
        assert_eq!(Script::new(text).flaw(), flaw, "{text}");
    }
}

#[test]
fn bash_reports_every_failure_and_no_false_one() {
    for (text, passes) in [
        ("false | head -1", false),
        ("false | tail -1", false),
        ("false\ntrue", false),
        ("false && echo ok # note\ntrue", false),
        ("! true\ntrue", false),
        ("for x in 1 2; do test $x = 2; done", false),
        ("(seq 200000; false) | head -1", false),
        ("seq 200000 | head -1", true),
        ("seq 200000 | grep -q 1", true),
        ("seq 200000 | grep -q x", false),
        ("false && exit 1\ntrue", true),
        ("false; test $? = 1", true),
        ("false; [[ $? = 1 ]]", true),
        ("false; echo \"exit=$?\"; true", false),
        ("false\ntrue\ntest $? = 0", false),
        ("for x in 1 2; do test $x = 2 && echo ok; done", false),
        ("for x in 1 2; do test $x = 2 && continue; true; done; true", true),
        ("(false; true) && true", false),
        ("{ false; true; } || false", true),
        ("n=$(echo a | grep -c b); test $n = 0", true),
        ("set +e; false; true", true),
        ("false\nset +e\ntrue", false),
        ("! sh -c 'echo error; exit 2' | grep -q error", false),
        ("! sh -c 'echo fine' | grep -q error", true),
        ("if sh -c 'echo error; exit 2' | grep -q error; then exit 1; fi", false),
        ("if sh -c 'echo ok; exit 2' | grep -q ok; then true; else exit 1; fi", false),
        ("sh -c 'echo error; exit 2' | grep error && exit 1 || echo OK", false),
        ("(cd / && false)\nfalse; test $? = 1", false),
        ("ls /missing && rm -f /missing\ntrue", false),
        ("test -f /missing && rm /missing\ntrue", true),
        ("out=$(false | grep -v warning)\ntrue", false),
        ("false\nawk '/^a$?/' /dev/null", false),
        ("false && echo ok\nfunction f { true; }\nf", false),
        ("first=$(seq 200000 | head -1); test $first = 1", true),
        ("n=0; for x in 1 2; do ((n++)); done; (( n > 1 )); test $? = 0", true),
        ("grep -q bad /dev/null && exit 1", true),
        ("true && { echo bad; exit 1; }", false),
        ("true && (exit 1)\ntrue", false),
        ("false && exit 0", false),
        ("cd /\ncd usr && test -d bin\ntest -d usr/bin", true),
        ("cd /\ncd usr && test -d bin\ntest -d share", true),
        ("cd /\ncd usr && false\ntest -d usr/bin", false),
        ("x=1\ntest $x = 1 && cat <<E >/dev/null\nfalse\nE\ntrue", true),
    ] {
        let output = bash().arg("-c").arg(Script::new(text).to_bash()).output().unwrap();
        assert_eq!(output.status.success(), passes, "{text}");
    }
}

/// Scripts built from the shapes that [`Script::to_bash`] rewrites.
fn scripts() -> impl Strategy<Value = String> {
    const SIMPLE: &[&str] = &[
        "true",
        "false",
        "exit 1",
        "cd api",
        "ls api/a >/dev/null 2>&1",
        "! ls | grep -q a",
        "ls | head -1",
        "n=$(ls | head -1)",
        "n=$(grep -c a b)",
        "((n++))",
        "[[ -f a && $? = 0 ]]",
        "echo 'a && b' \"c | head\"",
    ];
    let simple = prop::sample::select(SIMPLE).prop_map(str::to_owned);
    simple.prop_recursive(4, 16, 2, |inner| {
        (0..9, inner.clone(), inner).prop_map(|(shape, a, b)| match shape {
            0 => format!("{a} && {b}"),
            1 => format!("{a} ||\n{b}"),
            2 => format!("{a} # note\n{b}"),
            3 => format!("( {a}; {b} )"),
            4 => format!("{{ {a}; {b}; }} >/dev/null"),
            5 => format!("if {a}; then {b}; fi"),
            6 => format!("for x in 1; do {a}\n{b}; done"),
            7 => format!("cat <<E && true\n&& ) text\nE\n{a}; {b}"),
            _ => format!("{a}; {b}"),
        })
    })
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_valid_script_is_still_valid_once_rewritten(text in scripts()) {
        let parses = |text: &str| bash().args(["-n", "-c", text]).output().unwrap().status.success();
        let rewritten = Script::new(&text).to_bash();
        prop_assert!(parses(&rewritten) || !parses(&text), "{rewritten}");
    }
}

fn bash() -> Command {
    let mut bash = Command::new("bash");
    bash.env_clear().env("PATH", std::env::var_os("PATH").unwrap());
    bash
}
