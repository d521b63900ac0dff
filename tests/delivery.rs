//! The checkout is the user's: Forge only ever fast-forwards it.

use rustix::process::Signal;

use crate::scratch::{Scratch, holds, signal};

/// A phase whose agent writes `a` while the user does `meanwhile` in the checkout.
fn with_user(meanwhile: &str) -> Scratch {
    let s = Scratch::new();
    s.simple("1-01", "a", "")
        .script(
            "1-01",
            &format!("echo agent > a; [ $FORGE_ATTEMPT != 1 ] || (cd $REPO; {meanwhile})"),
        )
        .commit();
    s
}

#[test]
fn a_foreign_index_lock_is_left_alone_and_the_work_waits_on_the_run_branch() {
    let s = with_user("touch .git/index.lock");
    s.forge("run").exits(10).says(&["index.lock", "git merge forge/1"]);
    assert!(s.exists(".git/index.lock") && !s.exists("a"));
    assert_eq!(s.landed("forge/1"), "1-01");

    s.sh("rm .git/index.lock");
    s.forge("run").exits(0);
    assert_eq!((s.landed("main").as_str(), s.calls().len()), ("1-01", 1));
    assert_eq!(s.sh("git log --format=%s | grep -c summaries"), "1");
}

#[test]
fn no_file_of_the_users_is_overwritten_even_an_ignored_one() {
    for meanwhile in ["echo mine > a", "echo a >> .git/info/exclude; echo mine > a"] {
        let s = with_user("true");
        s.sh("mkdir -p .git/info");
        // The exclude file is shared with the worktrees, so the user acts once the task has landed.
        s.executable(".git/hooks/post-commit", &format!("#!/bin/sh\ncd \"$REPO\"; {meanwhile}"));
        s.forge("run").exits(10).says(&["not delivered"]);
        assert_eq!((s.read("a").as_str(), s.landed("main").as_str()), ("mine\n", ""));
    }
}

#[test]
fn nothing_is_stashed_whatever_merge_autostash_says() {
    let s = with_user("echo mine >> main.txt");
    s.script("1-01", "touch a; echo agent >> main.txt; echo mine >> $REPO/main.txt")
        .sh("git config merge.autoStash true");
    s.forge("run").exits(10);
    assert_eq!(
        (s.read("main.txt").as_str(), s.sh("git stash list").as_str()),
        ("code\nmine\n", "")
    );
}

#[test]
fn merge_options_do_not_apply_and_unrelated_edits_stay() {
    for options in ["--no-ff", "--squash"] {
        let s = with_user("echo mine >> main.txt");
        s.sh(&format!("printf '[branch \"main\"]\\nmergeOptions = {options}\\n' >> .git/config"));
        s.forge("run").exits(0);
        assert_eq!(
            (s.sh("git rev-parse main"), s.read("main.txt")),
            (s.sh("git rev-parse forge/1"), "code\nmine\n".to_owned())
        );
    }
}

#[test]
fn a_branch_that_the_user_switched_to_is_not_moved() {
    let s = with_user("git switch -qc other");
    s.forge("run").exits(10).says(&["no longer on the branch"]);
    assert_eq!((s.landed("main").as_str(), s.landed("other").as_str()), ("", ""));
    s.forge("run").exits(1).says(&["git switch main"]);
    s.sh("git switch -q main");
    s.forge("run").exits(0);
    assert_eq!(s.landed("main"), "1-01");
}

#[test]
fn a_detached_head_is_delivered_to() {
    let s = with_user("true");
    s.sh("git switch -q --detach");
    s.forge("run").exits(0);
    assert_eq!((s.landed("HEAD").as_str(), s.landed("main").as_str()), ("1-01", ""));
}

#[test]
fn the_users_new_commits_are_merged_and_checked_on_resume() {
    let s = with_user("touch mine; git add mine; git commit -qm mine");
    s.forge("run").exits(10).says(&["your branch has new commits"]);
    s.forge("run").exits(0);
    assert!(s.exists("a") && s.exists("mine"));
    assert_eq!((s.landed("main").as_str(), s.calls().len()), ("1-01", 1));
}

#[test]
fn work_that_no_longer_fits_the_users_new_commits_goes_to_repair() {
    let s = with_user("touch mine; git add mine; git commit -qm mine");
    s.check("test ! -f mine || test ! -f a")
        .simple("1-02", "b", "")
        .commit()
        .forge("run -j 1")
        .exits(10);
    s.forge("run").exits(0);
    assert_eq!(s.states(), "1-01:pruned:2 1-02:landed:1");
    assert_eq!(s.landed("main"), "1-02");
}

#[test]
fn a_commit_that_the_user_amended_away_does_not_come_back() {
    let s = with_user("git rm -q main.txt; git commit -q --amend -m amended");
    s.forge("run").exits(10);
    s.forge("run").exits(0);
    assert_eq!(s.sh("git log --format=%s main~1"), "feat(1-01): Task 1-01\namended\nBy the user");
    assert!(!s.exists("main.txt") && s.calls().len() == 1);
}

#[test]
fn a_conflict_with_the_users_commits_asks_for_a_person() {
    let s = with_user("echo mine > a; git add a; git commit -qm mine");
    s.forge("run").exits(10);
    s.forge("run").exits(10).says(&["git merge forge/1"]);
    holds(&s.written("ESCALATION"), &["merge conflict in a"]);
    assert_eq!(s.read("a"), "mine\n");

    s.sh("git merge -q -X theirs forge/1");
    s.forge("run").exits(0);
    assert_eq!((s.states().as_str(), s.read("a").as_str()), ("1-01:landed:1", "agent\n"));
}

#[test]
fn where_planning_is_not_tracked_summaries_are_written_to_the_checkout() {
    let s = Scratch::new();
    s.write(".gitignore", ".planning\n").commit().write(".planning/RESEARCH.md", "findings");
    s.simple("1-01", "a", "").script(
        "1-01",
        "cp .planning/RESEARCH.md a; echo 'My own account' > .planning/phases/1/SUMMARY-1-01.md",
    );
    s.forge("run").exits(0);
    assert_eq!(
        (s.read("a").as_str(), s.sh("git log -1 --format=%s").as_str()),
        ("findings", "feat(1-01): Task 1-01")
    );
    holds(&s.written("SUMMARY"), &["status: landed", "My own account"]);
}

#[test]
fn a_delivery_outlives_a_killed_forge_and_the_next_run_waits_for_it() {
    let s = with_user("true");
    // The filter holds git in the middle of its checkout, in the user's checkout only.
    let filter = "#!/bin/bash\nif [ $PWD = $REPO ]; then echo writing >> ../news; grep -q -m1 go < <(timeout 120 tail -n +1 -f ../news 2>&-); kill $!; fi; cat";
    s.executable("../filter", filter)
        .write(".gitattributes", "a filter=slow\n")
        .commit()
        .sh("git config filter.slow.smudge $SCRATCH/filter");
    let mut first = s.start();
    s.await_news("writing");
    signal(&first, Signal::KILL);
    first.wait().unwrap();

    let lock = std::fs::File::open(s.repo.join(".git/forge/delivery.lock")).unwrap();
    assert!(lock.try_lock().is_err(), "the delivery holds its lock with Forge gone");
    let mut second = s.start();
    s.announce("go");
    assert!(second.wait().unwrap().success());
    assert_eq!(
        (s.read("a").as_str(), s.landed("main").as_str(), s.calls().len()),
        ("agent\n", "1-01", 1)
    );
    assert!(!s.exists(".git/index.lock"));
}

#[test]
fn a_branch_switched_to_during_the_base_check_is_not_moved() {
    let s = with_user("true");
    s.check("git -C $REPO switch -q release; test -f README.md").commit().sh("git branch release");
    s.forge("run").exits(10).says(&["no longer on the branch"]);
    assert_eq!(s.landed("release"), "");
}

#[test]
fn work_that_the_user_took_and_rebased_does_not_land_twice() {
    let s = Scratch::new();
    s.check("test -f README.md")
        .task("1-01", "", "echo line >> main.txt; touch $REPO/.git/index.lock")
        .commit();
    s.forge("run").exits(10);
    s.sh("rm .git/index.lock; git merge -q forge/1; git rebase -q --root --force-rebase --signoff");
    s.forge("run").exits(0);
    assert_eq!(
        (s.landed("main").as_str(), s.read("main.txt").as_str(), s.calls().len()),
        ("1-01", "code\nline\n", 1)
    );
}

#[test]
fn redoing_an_undelivered_task_lands_it_once_and_the_others_can_still_be_blamed() {
    let s = with_user("touch .git/index.lock");
    s.simple("1-02", "b", "").commit().forge("run -j 1").exits(10);
    s.sh("rm .git/index.lock");
    s.simple("1-03", "c", "")
        .script("1-03", "touch c; rm b")
        .forge("run -j 1 --redo 1-01")
        .exits(0);
    assert_eq!(s.states(), "1-01:landed:2 1-02:landed:1 1-03:pruned:2");
    assert_eq!(s.landed("main"), "1-02 1-01");
}

#[test]
fn a_persons_commit_on_the_run_branch_is_delivered_but_never_with_one_that_they_dropped() {
    let s = with_user("touch .git/index.lock");
    s.write("private", "").commit().forge("run").exits(10);
    s.sh("rm .git/index.lock; git switch -q forge/1; touch mine; git add mine; git commit -qm mine; git switch -q main");
    let dropped = s.sh("git rev-parse HEAD; git reset -q --hard HEAD~1");
    s.forge("run").exits(10).says(&["git rebase --onto main"]);
    assert!(!s.exists("private"));

    s.sh(&format!("git rebase -q --onto main {dropped} forge/1; git switch -q main"));
    s.forge("run").exits(0);
    assert!(s.exists("a") && s.exists("mine") && !s.exists("private"));
}

#[test]
fn the_rebased_commit_of_an_earlier_landing_does_not_stand_for_a_new_one() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").commit().forge("run").exits(0);
    s.task(
        "1-01",
        "<verify>grep -q again a</verify>",
        "echo again >> a; touch $REPO/.git/index.lock",
    )
    .commit();
    s.forge("run").exits(10);
    s.sh("rm .git/index.lock; git checkout -q .planning; git rebase -q --root --force-rebase --exec 'git commit -q --amend --no-edit --date=@1000000000'");
    s.forge("run").exits(0);
    assert_eq!((s.read("a").as_str(), s.calls().len()), ("1-01\nagain\n", 2));
}

#[test]
fn a_person_can_withdraw_their_own_commit_from_the_run_branch() {
    for withdraw in ["git branch -f forge/1 forge/1~1", "git branch -qD forge/1"] {
        let s = with_user("touch .git/index.lock");
        s.check("test ! -f bad").commit().forge("run").exits(10);
        s.sh("rm .git/index.lock; git switch -q forge/1; touch bad; git add bad; git commit -qm bad; git switch -q main");
        s.forge("run").exits(3);
        s.sh(withdraw);
        s.forge("run").exits(0);
        assert!(s.exists("a") && !s.exists("bad") && s.calls().len() == 1, "{withdraw}");
    }
}
