//! Worktrees on real projects: setup, ignored files, submodules and cleanup.

use crate::scratch::{Scratch, holds};

#[test]
fn a_package_that_is_installed_from_the_checkout_is_imported_from_the_worktree() {
    let s = Scratch::new();
    let origin = format!(
        r#"{{"url": "file://{}/my%20lib", "dir_info": {{"editable": true}}}}"#,
        s.repo.display()
    );
    s.write("../lib/python3.12/site-packages/lib-1.0.dist-info/direct_url.json", &origin);
    s.write("my lib/src/lib.py", "old\n");
    s.task(
        "1-01",
        r#"<verify>grep -q new "$PYTHONPATH/lib.py"</verify>"#,
        r#"echo new > "$PYTHONPATH/lib.py""#,
    );
    s.commit().forge("run").exits(0);
    assert_eq!(s.states(), "1-01:landed:1");
}

#[test]
fn worktrees_lie_outside_the_repository_and_keep_ignored_build_output() {
    let s = Scratch::new();
    s.write(".gitignore", "target\n")
        .simple("1-01", "a", "")
        .script("1-01", "pwd > a; echo cached > target");
    s.simple("1-02", "b", "01").script("1-02", "cp target b").commit().forge("run").exits(0);
    assert!(!s.read("a").starts_with(s.repo.to_str().unwrap()));
    assert_eq!(s.read("b"), "cached\n");
}

#[test]
fn setup_reruns_only_when_a_lockfile_changes_and_what_it_makes_is_never_committed() {
    let s = Scratch::new();
    s.write("deps.lock", "v1\n").settings("worktree.setup = 'cp deps.lock installed; echo $(basename $PWD) $(cat deps.lock) >> $SCRATCH/setups'");
    s.task("1-01", "<verify>grep -q v1 installed</verify>", "cp installed a");
    s.task(
        "1-02",
        "<dependencies>01</dependencies><verify>grep -q v2 installed</verify>",
        "echo v2 > deps.lock",
    );
    s.simple("1-03", "c", "02").script("1-03", "cp installed c").commit().forge("run").exits(0);

    assert_eq!(
        (s.read("a").as_str(), s.read("c").as_str(), s.exists("installed")),
        ("v1\n", "v2\n", false)
    );
    assert_eq!(s.sh("grep -v fresh ../setups"), "check-1 v1\nagent-1 v1\ncheck-1 v2\nagent-1 v2");
}

#[test]
fn setup_that_fails_on_the_base_stops_preflight_and_on_a_change_fails_the_task() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").script("1-01", "touch a; echo bad > deps.lock");
    s.settings("worktree.setup = 'grep -v bad deps.lock'")
        .commit()
        .forge("run")
        .exits(1)
        .says(&["setup command", "deps.lock: No such file"]);
    s.write("deps.lock", "good\n").commit().forge("run --retry-budget 0").exits(0);
    assert_eq!(s.repairs(), ["1-01:PRUNE:setup failed"]);
}

#[test]
fn included_files_are_copied_in_and_never_committed() {
    let s = Scratch::new();
    s.write(".gitignore", ".env\n*.key\n").write(".worktreeinclude", ".env\nREADME.md\n");
    s.write("api/.env", "PORT=1\n").write("other.key", "");
    s.task(
        "1-01",
        "<files>api/</files><verify>grep -q PORT=1 api/.env && test ! -f other.key</verify>",
        "cp api/.env a; echo PORT=2 > api/.env; rm .gitignore; git add -A",
    );
    s.commit().forge("run").exits(0);
    assert_eq!((s.read("a").as_str(), s.read("api/.env").as_str()), ("PORT=1\n", "PORT=1\n"));
    assert_eq!(s.sh("git log --all --format=%h -- api/.env"), "");
}

#[test]
fn submodules_are_checked_out_from_the_checkout_and_edits_inside_one_fail() {
    let s = Scratch::new();
    s.sh("git init -q ../lib; cd ../lib; echo shared > lib.txt; git add .; git -c user.name=A -c user.email=a@example.com commit -qm lib");
    s.sh("git -c protocol.file.allow=always submodule -q add ../lib vendor; rm -rf ../lib");
    s.task("1-01", "<verify>test -f a</verify>", "touch a; echo edit >> vendor/lib.txt");
    s.task("1-02", "<verify>cmp b vendor/lib.txt</verify>", "cp vendor/lib.txt b").commit();
    let config = s.read(".git/config");
    s.forge("run -j 1 --retry-budget 0").exits(0);
    assert_eq!(
        (s.repairs(), s.read("b")),
        (vec!["1-01:PRUNE:nested repository".to_owned()], "shared\n".to_owned())
    );
    assert_eq!(s.read(".git/config"), config);
    s.forge("clean").exits(0);
    assert_eq!(s.sh("git -C vendor status --porcelain; git worktree list | wc -l").trim(), "1");
}

#[test]
fn a_link_left_in_a_worktree_cannot_lead_forge_into_the_checkout() {
    let s = Scratch::new();
    s.write(".gitignore", ".planning\n").commit().simple("1-01", "a", "").simple("1-02", "b", "01");
    s.write(".planning/phases/1/SUMMARY-1-02.md", "status: failed\nkeep me");
    s.script("1-01", "touch a; rm -r .planning; ln -s $REPO/.planning .planning")
        .forge("run")
        .exits(0);
    holds(&s.read(".planning/phases/1/PLAN-1-02.md"), &["Do 1-02"]);
    holds(&s.written("SUMMARY-1-02"), &["keep me"]);
}

#[test]
fn clean_removes_forges_worktrees_and_nothing_of_the_users() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .commit()
        .sh("git worktree add -q ../unmounted; mv ../unmounted ../away");
    s.forge("run").exits(0);
    s.forge("clean").exits(0).says(&["2 worktrees and forge/1"]);
    assert_eq!(s.sh("ls .git/worktrees; find ../home -type f"), "unmounted");
    s.simple("1-02", "b", "").forge("run").exits(0);
    assert_eq!(s.states(), "1-01:landed:1 1-02:landed:1");
}

#[test]
fn paths_with_spaces_and_shell_characters_stay_text() {
    let s = Scratch::new();
    s.settings(&format!("worktree.root = \"{}/it's $(touch oops) here\"", s.root.display()));
    let plan = format!(
        "<n>$(touch oops) `touch oops`</n><verify>cd {0} && test -f \"{0}/a\"</verify>",
        s.repo.display()
    );
    s.task("1-01", &plan, "touch a").commit().forge("run").exits(0);
    assert_eq!((s.landed("main").as_str(), s.sh("find .. -name oops").as_str()), ("1-01", ""));
}

#[test]
fn a_failed_tree_that_damages_what_is_installed_harms_no_other_task() {
    let s = Scratch::new();
    s.write(".gitignore", "deps\n")
        .settings("worktree.setup = 'touch deps'\nverify.command = 'cat deps'");
    s.task("1-01", "<verify>rm deps; false</verify>", "touch a").simple("1-02", "b", "");
    s.commit().forge("run -j 1 --retry-budget 0").exits(0);
    assert_eq!(s.states(), "1-01:pruned:1 1-02:landed:1");

    s.sh("rm ../home/.local/state/forge/worktrees/*/check-1/deps");
    s.forge("doctor").exits(0).says(&["the check passes"]);
}
