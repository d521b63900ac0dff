//! Whatever an agent does with git, its files are what counts.

use crate::scratch::{Ran, Scratch, holds};

#[test]
fn an_agent_that_commits_by_itself_still_yields_one_commit_and_its_own_are_unreachable() {
    let s = Scratch::new();
    let script = "git switch -qc mine; echo private-note > leak; git add -A; git commit -qm first
        git rev-parse HEAD:leak > $SCRATCH/blob; rm leak; touch a; git add a; git commit -qm second; touch b";
    s.simple("1-01", "a", "").script("1-01", script).commit().forge("run").exits(0);

    assert_eq!(s.sh("git show --name-only --format=%s main~1"), "feat(1-01): Task 1-01\n\na\nb");
    assert_eq!(s.sh("git branch --format='%(refname:short)'"), "forge/1\nmain");
    s.sh("git prune --expire=now; ! git cat-file -e $(cat ../blob)");
}

#[test]
fn no_state_of_the_index_or_of_a_merge_hides_a_change() {
    let s = Scratch::new();
    let script = "git update-index --assume-unchanged README.md; echo HELLO > README.md
        git update-index --skip-worktree main.txt; rm main.txt; mkdir main.txt; touch main.txt/a 'odd
name'
        d=$(git rev-parse --git-dir); git rev-parse HEAD > $d/MERGE_HEAD; mkdir $d/rebase-merge; touch $d/index.lock $d/HEAD.lock";
    s.task("1-01", "<verify>test -f main.txt/a</verify>", script).simple("1-02", "b", "01");
    s.script("1-02", "git status > b; git commit -q --allow-empty -m works")
        .commit()
        .forge("run")
        .exits(0);
    assert_eq!(
        (s.read("README.md").as_str(), s.states().as_str()),
        ("HELLO\n", "1-01:landed:1 1-02:landed:1")
    );
    assert!(s.exists("odd\nname") && !s.read("b").contains("rebas"));
}

#[test]
fn a_replaced_dot_git_cannot_turn_forge_on_the_users_checkout() {
    for replacement in ["echo \"gitdir: $REPO/.git\" > .git", "rm .git; git init -q"] {
        let s = Scratch::new();
        s.simple("1-01", "a", "")
            .script("1-01", &format!("touch a; {replacement}"))
            .simple("1-02", "b", "01")
            .commit();
        s.write("untracked", "mine").forge("run").exits(0);
        assert_eq!(
            (s.landed("main").as_str(), s.sh("git symbolic-ref --short HEAD").as_str()),
            ("1-01 1-02", "main")
        );
        assert_eq!(
            (s.read("untracked").as_str(), s.sh("git status --porcelain -uno").as_str()),
            ("mine", "")
        );
    }
}

#[test]
fn a_nested_repository_is_a_failure_and_its_files_reach_the_retry() {
    let s = Scratch::new();
    let script = "if [ $FORGE_ATTEMPT = 2 ]; then git apply .pipeline/*.patch; exit; fi
        git init -q app; echo code > app/a; git -C app add a; git -C app -c user.name=A -c user.email=a@example.com commit -qm x";
    s.simple("1-01", "app/a", "").script("1-01", script).commit().forge("run").exits(0);
    assert_eq!(s.repairs(), ["1-01:RETRY:nested repository"]);
    assert_eq!(s.sh("git show main:app/a"), "code");
}

#[test]
fn an_agents_commit_on_the_run_branch_does_not_land() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").script(
        "1-01",
        "git switch -q forge/1; touch bad; git add bad; git commit -qm sneak; rm bad; touch a",
    );
    s.commit().forge("run").exits(0).says(&["kept as refs/forge/strays/"]);
    assert!(s.exists("a") && !s.sh("git log --format=%s main").contains("sneak"));
}

#[test]
fn nothing_lands_while_the_run_branch_is_checked_out() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .script("1-01", "touch a; git -C $REPO worktree add -q ../look forge/1")
        .commit();
    s.forge("run").exits(1).says(&["forge/1 is checked out in", "look"]);
    assert_eq!(
        (s.landed("forge/1").as_str(), s.sh("git -C ../look status --porcelain").as_str()),
        ("", "")
    );
    s.forge("run").exits(1).says(&["forge/1 is checked out in"]);

    s.sh("git -C ../look switch -q --detach");
    s.forge("run").exits(0);
    assert_eq!((s.landed("main").as_str(), s.calls().len()), ("1-01", 1));
}

#[test]
fn locks_that_a_killed_git_left_on_forges_own_refs_are_removed() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").commit().forge("doctor").exits(0);
    let locks = [
        ".git/refs/heads/forge/1.lock",
        ".git/refs/forge/1-01/attempt-1.lock",
        ".git/worktrees/check/forge-index.lock",
    ];
    for lock in locks.iter().chain(&[".git/refs/heads/other.lock"]) {
        s.write(lock, "");
    }
    s.forge("run").exits(0);
    assert!(s.exists("a") && s.exists(".git/refs/heads/other.lock"));
}

#[test]
fn every_git_call_that_writes_is_synced_and_starts_no_maintenance() {
    let s = Scratch::new();
    s.sh("mv ../bin/git ../bin/real-git");
    s.executable("../bin/git", "#!/bin/bash\necho \"$*\" >> \"$SCRATCH/git-calls\"\nexec -a git \"$SCRATCH/bin/real-git\" \"$@\"");
    s.simple("1-01", "a", "").commit().write("../git-calls", "").forge("run").exits(0);
    let calls = s.read("../git-calls");
    holds(&calls, &[" update-ref ", " merge --quiet --ff-only"]);
    for call in calls.lines().filter(|call| !call.starts_with("symbolic-ref")) {
        holds(call, &["gc.auto=0", "maintenance.auto=false", "core.fsync=committed,reference"]);
    }
}

#[test]
fn git_variables_inherited_from_a_hook_reach_neither_agent_nor_verify() {
    let s = Scratch::new();
    s.task(
        "1-01",
        "<verify>git ls-files --error-unmatch a</verify>",
        "touch a; git add a; git commit -qm mine",
    )
    .commit();
    let mut forge = s.forge_command("run");
    Ran::from(
        forge
            .env("GIT_DIR", s.repo.join(".git"))
            .env("GIT_INDEX_FILE", s.repo.join(".git/index"))
            .output()
            .unwrap(),
    )
    .exits(0);
    assert!(s.exists("a") && !s.sh("git log --format=%s main").contains("mine"));
}

#[test]
fn the_empty_files_that_agent_sandboxes_drop_are_left_out() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").script("1-01", "mkdir .claude; touch a .claude/.cc-writes .agents .aws .codex .geminiignore; echo out > .gitignore");
    s.commit().forge("run").exits(0);
    assert_eq!(s.sh("git show --name-only --format= main~1"), ".gitignore\na");
}

#[test]
fn a_failed_agents_commit_on_the_run_branch_is_not_taken_for_a_persons() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").simple("1-02", "b", "01");
    s.script("1-01", "git switch -q forge/1; touch bad; git add bad; git commit -qm sneak")
        .commit();
    for _ in 0..2 {
        s.forge("run --retry-budget 0").exits(10).says(&["kept as refs/forge/strays/"]);
        assert!(!s.sh("git log --format=%s main forge/1").contains("sneak"));
    }
}

#[test]
fn an_agents_git_settings_do_not_change_the_author_and_are_reported() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").script("1-01", "touch a; git config user.name Agent").commit();
    s.forge("run").exits(0).says(&["git settings changed", "user.name"]);
    assert_eq!(s.sh("git log --format='%an %cn' | sort -u"), "Tess Tess");
}

#[test]
fn a_tree_that_git_cannot_use_fails_its_own_task_only() {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .script("1-01", "touch a; echo '[broken' > .gitmodules")
        .simple("1-02", "b", "");
    s.commit().forge("run -j 1 --retry-budget 0").exits(0);
    assert_eq!(s.states(), "1-01:pruned:1 1-02:landed:1");
}

#[test]
fn build_output_is_left_out_even_without_a_gitignore() {
    let s = Scratch::new();
    let script = "mkdir -p target/debug node_modules/x src/__pycache__; touch target/CACHEDIR.TAG target/debug/a node_modules/x/a src/a src/__pycache__/a";
    s.task("1-01", "<files>src/</files><verify>test -f src/a</verify>", script)
        .commit()
        .forge("run")
        .exits(0);
    assert_eq!(s.sh("git show --name-only --format= main~1"), "src/a");
}
