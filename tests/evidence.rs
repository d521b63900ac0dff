//! What counts as evidence, and what never does.

use crate::scratch::{Scratch, holds};

#[test]
fn an_agent_that_claims_success_and_did_nothing_has_failed() {
    let s = Scratch::new();
    let boast =
        "echo 'Done. All tests pass.'; mkdir -p .pipeline; touch .pipeline/x .planning/notes.md";
    s.simple("1-01", "a", "").script("1-01", boast).task("1-02", "", boast);
    s.task("1-03", "<files>never</files><verify>test -f README.md</verify>", boast);
    s.check("test -f README.md").commit().forge("run -j 1 --retry-budget 0").exits(0);
    assert_eq!(
        s.repairs(),
        ["1-01:PRUNE:no change", "1-02:PRUNE:no change", "1-03:PRUNE:no change"]
    );
    assert_eq!(s.landed("main"), "");
}

#[test]
fn no_change_is_unchanged_where_the_verify_passes_and_the_files_exist() {
    let s = Scratch::new();
    s.simple("1-01", "README.md", "")
        .script("1-01", "")
        .simple("1-02", "b", "01")
        .commit()
        .forge("run")
        .exits(0);
    assert_eq!(s.states(), "1-01:unchanged:1 1-02:landed:1");
    holds(&s.written("AUTONOMOUS-REPORT"), &["| unchanged |", "the agent changed nothing"]);
}

#[test]
fn an_agents_exit_code_decides_nothing_where_a_verify_can() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").script("1-01", "touch a; exit 3").task(
        "1-02",
        "",
        "touch half-done; exit 3",
    );
    s.check("test -f README.md").commit().forge("run --retry-budget 0").exits(0);
    assert_eq!(s.states(), "1-01:landed:1 1-02:pruned:1");
    assert_eq!(s.repairs(), ["1-02:PRUNE:agent error"]);
}

#[test]
fn a_pipe_does_not_hide_a_failure_and_prose_never_runs() {
    let s = Scratch::new();
    s.task("1-01", "<verify>cat missing | head -5</verify>", "touch a");
    s.task("1-02", "<verify>Run `touch $SCRATCH/ran` and look at the result.</verify>", "touch b");
    s.settings("verify.command = 'test -f README.md'\nreview.when = 'never'");
    s.commit().forge("run --retry-budget 0").exits(0);
    assert_eq!(s.states(), "1-01:pruned:1 1-02:landed:1");
    assert!(!s.exists("../ran"));
    holds(&s.written("SUMMARY-1-02"), &["Not checked: a verify in prose"]);
}

#[test]
fn with_nothing_to_check_a_task_preflight_refuses_unless_told_otherwise() {
    let s = Scratch::new();
    s.task("1-01", "<verify>test -f a || echo PASS</verify>", "touch a")
        .task("1-02", "<verify>npm run dev</verify>", "touch b")
        .settings("review.when = 'never'")
        .commit();
    s.forge("run").exits(1).says(&[
        "nothing can check 1-01, 1-02",
        "[verify]",
        "--allow-unverified",
        "cannot fail",
        "never exits",
    ]);
    assert_eq!(s.calls(), [""; 0]);
    s.forge("run --allow-unverified --strict").exits(10);
    assert_eq!(s.forge("status --json").json()["tasks"][0]["strength"], "unverified");
}

#[test]
fn two_tasks_that_pass_alone_and_fail_together_do_not_both_land() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .simple("1-02", "b", "")
        .script("1-02", "await task_landed 1-01; touch b");
    s.check("test ! -f a || test ! -f b").commit().forge("run --retry-budget 0").exits(0);
    assert_eq!(s.repairs(), ["1-02:PRUNE:project check failed"]);
    assert_eq!(s.landed("main"), "1-01");
}

#[test]
fn where_the_check_already_fails_only_new_failures_count_and_fixed_ones_stay_fixed() {
    let s = Scratch::new();
    s.write("broken/old", "").write("broken/older", "").check(
        r#"for t in broken/*; do echo "test $t ... FAILED"; done; echo "took $RANDOM ms"; exit 1"#,
    );
    s.task("1-01", "", "rm broken/old").task("1-02", "", "touch broken/new").task(
        "1-03",
        "",
        "touch broken/old",
    );
    s.commit().forge("run -j 1 --retry-budget 0").exits(0).says(&[
        "already fails",
        "did not before: broken/new",
        "did not before: broken/old",
    ]);
    assert_eq!(s.states(), "1-01:landed:1 1-02:pruned:1 1-03:pruned:1");
    holds(&s.written("AUTONOMOUS-REPORT"), &["Weaker evidence"]);
}

#[test]
fn a_junit_report_names_the_failures_that_the_output_does_not() {
    let s = Scratch::new();
    let check = r#"{ echo "<testsuite>"; for t in broken/*; do echo "<testcase name='$t'><failure/></testcase>"; done; echo "</testsuite>"; } > out.xml; exit 1"#;
    s.write("broken/old", "")
        .settings(&format!("verify.junit = 'out.xml'\nverify.command = '''{check}'''"));
    s.task("1-01", "", "touch a")
        .task("1-02", "", "touch broken/new")
        .commit()
        .forge("run --retry-budget 0")
        .exits(0);
    assert_eq!(s.states(), "1-01:landed:1 1-02:pruned:1");
}

#[test]
fn a_check_that_fails_without_a_word_is_no_tasks_only_evidence() {
    let s = Scratch::new();
    s.check("test -f never").task("1-01", "", "touch a").simple("1-02", "b", "");
    s.commit().forge("run --retry-budget 0").exits(0);
    assert_eq!(s.states(), "1-01:pruned:1 1-02:landed:1");
}

#[test]
fn in_an_empty_project_setup_and_check_apply_once_their_manifest_exists() {
    let s = Scratch::new();
    s.sh("git rm -q main.txt");
    s.executable("../bin/npm", "#!/bin/sh\necho \"$1 $(ls | xargs)\" >> \"$SCRATCH/npm\"\ntest -f package.json && test ! -f bad");
    s.settings("verify.command = 'npm test'\nworktree.setup = 'npm install'");
    s.simple("1-01", "notes", "").task("1-02", "", "echo {} > package.json").task(
        "1-03",
        "",
        "rm package.json",
    );
    s.commit()
        .forge("run -j 1 --retry-budget 0")
        .exits(0)
        .says(&["applies once package.json exists"]);

    assert_eq!(s.states(), "1-01:landed:1 1-02:landed:1 1-03:pruned:1");
    holds(&s.written("SUMMARY-1-01"), &["Not checked: the project check"]);
    holds(&s.written("SUMMARY-1-02"), &["Passed, the project check"]);
    assert!(
        s.read("../npm")
            .lines()
            .filter(|call| call.starts_with("install"))
            .all(|call| call.contains("package.json"))
    );
}

#[test]
fn an_ignored_file_that_the_agent_wrote_cannot_make_a_verify_pass() {
    let s = Scratch::new();
    s.write(".gitignore", "*.local\n").task(
        "1-01",
        "<verify>test -f a.local</verify>",
        "touch a a.local; git add -f a.local",
    );
    s.commit().forge("run").exits(0);
    assert_eq!(s.states(), "1-01:pruned:2");
    holds(&s.prompt("1-01", 2), &["ignored by git, so they are not in it: a.local"]);
}

#[test]
fn a_pass_that_needed_the_verifys_own_edits_is_a_failure() {
    let s = Scratch::new();
    s.task("1-01", "<verify>echo right > a && grep -q right a</verify>", "echo wrong > a").commit();
    s.forge("run --retry-budget 0").exits(0);
    assert_eq!(s.repairs(), ["1-01:PRUNE:check edited the tree"]);
}

#[test]
fn a_file_that_the_check_rewrites_even_on_the_base_is_no_tasks_fault() {
    let s = Scratch::new();
    s.write("stamp", "").check("date +%N > stamp").simple("1-01", "a", "").commit();
    s.forge("run").exits(0).says(&["edits tracked files: stamp"]);
    assert_eq!((s.landed("main").as_str(), s.read("stamp").as_str()), ("1-01", ""));
}

#[test]
fn what_a_verify_leaves_behind_is_gone_before_the_project_check() {
    let s = Scratch::new();
    s.check("test ! -f a || test -f helper").task(
        "1-01",
        "<verify>touch helper && test -f a</verify>",
        "touch a",
    );
    s.commit().forge("run --retry-budget 0").exits(0);
    assert_eq!(s.repairs(), ["1-01:PRUNE:project check failed"]);
}

#[test]
fn an_agent_cannot_change_the_runs_settings_or_its_own_plan() {
    let s = Scratch::new();
    s.check("test ! -f bad").task("1-01", "", "echo \"verify.command = 'true'\" > forge.toml");
    s.task("1-02", "<dependencies>01</dependencies>", "touch bad; rm -r .planning").commit();
    s.forge("run --retry-budget 0").exits(10).says(&["forge.toml: it changes the rules"]);
    s.forge("approve 1-01 --yes").exits(0);
    s.forge("run --retry-budget 0").exits(0);
    assert_eq!(s.states(), "1-01:landed:1 1-02:pruned:1");
    assert_eq!(s.sh("git diff --name-only refs/forge/1-02/attempt-1^!"), "bad");
}

#[test]
fn a_project_check_that_cannot_fail_is_no_evidence_for_a_task_or_a_half() {
    let s = Scratch::new();
    s.check("test -f README.md || echo no").task("1-01", "", "touch a").commit();
    s.forge("run").exits(1).says(&["the project check cannot fail", "nothing can check 1-01"]);
    s.task("1-01", "<files>api/a, ui/b</files><verify>test -f ui/b</verify>", "touch a");
    s.forge("run --retry-budget 0").exits(0).says(&["not split", "nothing landed"]);
}

#[test]
fn planned_files_that_did_not_land_are_named() {
    let s = Scratch::new();
    s.write(".gitignore", "dist\n").check("test -f README.md");
    s.task("1-01", "<files>a, dist, .planning/NOTES.md</files>", "touch a dist .planning/NOTES.md");
    s.commit()
        .forge("run")
        .exits(0)
        .says(&["changes under .planning/ never land", "with 2 items not checked"]);
    holds(
        &s.written("SUMMARY"),
        &["dist: the plan lists it", ".planning/NOTES.md: the plan lists it"],
    );
}
