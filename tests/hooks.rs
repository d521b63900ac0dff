//! The repository's hooks, identity and signing.

use crate::scratch::{Scratch, holds};

#[test]
fn a_failing_commit_hook_fails_the_attempt_and_tells_the_retry() {
    let s = Scratch::new();
    s.executable(
        ".git/hooks/pre-commit",
        "#!/bin/sh\nif git diff --cached | grep -q TODO; then echo 'no notes, please'; exit 1; fi",
    );
    s.simple("1-01", "a", "")
        .script("1-01", "if [ $FORGE_ATTEMPT = 1 ]; then echo TODO; fi > a")
        .commit()
        .forge("run")
        .exits(0);
    assert_eq!(
        (s.repairs(), s.read("a")),
        (vec!["1-01:RETRY:commit hook failed".to_owned()], String::new())
    );
    holds(&s.prompt("1-01", 2), &["no notes, please"]);
}

#[test]
fn hooks_come_from_the_checkout_whether_they_are_ignored_or_tracked() {
    for ignored in [".husky/_\n", ""] {
        let s = Scratch::new();
        s.write(".gitignore", ignored)
            .executable(".husky/_/pre-commit", "#!/bin/sh\ntest ! -f bad")
            .sh("git config core.hooksPath .husky/_");
        s.simple("1-01", "bad", "")
            .script("1-01", "touch bad; mkdir -p .husky/_; echo 'exit 0' > .husky/_/pre-commit");
        s.commit().forge("run --retry-budget 0").exits(0);
        assert_eq!(s.repairs(), ["1-01:PRUNE:commit hook failed"]);
    }
}

#[test]
fn a_hook_may_rewrite_the_tree_once_and_the_rewritten_tree_is_what_is_verified() {
    for (hook, state) in [
        ("echo tidy > a; git add a", "landed"),
        ("grep -q tidy a || { echo tidy > a; exit 1; }", "landed"),
        ("echo tidy >> a; exit 1", "pruned"),
        ("echo mangled > a; git add a", "pruned"),
    ] {
        let s = Scratch::new();
        s.executable(".git/hooks/pre-commit", &format!("#!/bin/sh\ntouch hook.log\n{hook}"));
        s.task("1-01", "<verify>grep -q tidy a</verify>", "echo 'un tidy' | tr -d y > a")
            .commit()
            .forge("run --retry-budget 0")
            .exits(0);
        assert_eq!(s.states(), format!("1-01:{state}:1"), "{hook}");
        assert!(!s.exists("hook.log") && (state == "pruned" || s.read("a") == "tidy\n"));
    }
}

#[test]
fn a_refused_message_costs_no_retry_and_keeps_the_work() {
    let s = Scratch::new();
    s.executable(
        ".git/hooks/commit-msg",
        "#!/bin/sh\ngrep -q '^chore: task' \"$1\" && printf '\\nSee the tracker.\\n' >> \"$1\"",
    );
    s.simple("1-01", "a", "")
        .commit()
        .forge("run")
        .exits(1)
        .says(&["commit-msg hook refused", "[commit]"]);
    s.settings("commit.subject = 'chore: {name_lower}'").forge("run").exits(0);
    assert_eq!((s.landed("main").as_str(), s.calls().len()), ("1-01", 1));
    holds(&s.sh("git log -1 --format=%B main~1"), &["chore: task 1-01", "See the tracker."]);
}

#[test]
fn commits_are_signed_where_the_user_signs() {
    let s = Scratch::new();
    let signer = "#!/bin/sh\ncat >/dev/null\nprintf '\\n[GNUPG:] SIG_CREATED x\\n' >&2\necho '-----BEGIN PGP SIGNATURE-----\nstand-in\n-----END PGP SIGNATURE-----'";
    s.executable("../sign", signer).simple("1-01", "a", "").commit();
    s.sh("git config commit.gpgsign true; git config gpg.program false");
    s.forge("run").exits(1).says(&["cannot commit 1-01", "work is kept"]);
    s.sh("git config gpg.program $SCRATCH/sign");
    s.forge("run").exits(0);
    for commit in ["main", "main~1"] {
        holds(&s.sh(&format!("git cat-file commit {commit}")), &["gpgsig"]);
    }
    assert_eq!(s.calls().len(), 1);
}
