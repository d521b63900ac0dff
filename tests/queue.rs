//! The landing queue: checks side by side, who is charged, and what is never run twice.

use crate::scratch::Scratch;

/// Notes which of the tasks' files it sees, as `[ab]`, and then does as `../scripts/check` says.
const CHECK: &str = r#"#!/usr/bin/env bash
await_news() { grep -q -m1 -Fx -e "$1" < <(tail -n +1 -f "$SCRATCH/news"); }
seen=$(for file in ?; do [ ! -f "$file" ] || printf %s "$file"; done)
echo "[$seen]" >> "$SCRATCH/news"
. "$SCRATCH/scripts/check"
"#;

/// Three tasks that need nothing of one another, and join the queue in the order of their ids.
fn three_in_a_row(check: &str) -> Scratch {
    let s = Scratch::new();
    s.executable("../check", CHECK).script("check", check).check("$SCRATCH/check");
    s.simple("1-01", "a", "").simple("1-02", "b", "").simple("1-03", "c", "");
    s.script("1-02", r"await_news '\[a\]'; echo > b");
    s.script("1-03", r"await_news '\[ab\]'; echo > c");
    s
}

/// Has the first two checks last until the third has started.
const TOGETHER: &str = "case $seen in a | ab) await_news '[abc]' ;; esac";

fn checks(s: &Scratch) -> String {
    s.read("../news").replace('\n', "")
}

#[test]
fn each_tree_is_checked_once_on_top_of_those_ahead_and_all_at_the_same_time() {
    let s = three_in_a_row(TOGETHER);
    s.commit().forge("run --verify-jobs 3").exits(0).says(&["3 checks at once"]);
    assert_eq!(s.landed("main"), "1-01 1-02 1-03");
    // The user's commit, the three, and the last check in a fresh worktree.
    assert_eq!(checks(&s), "[][a][ab][abc][abc]");
}

#[test]
fn a_failure_is_charged_to_its_cause_and_only_those_behind_it_are_checked_again() {
    // The third fails first, and only because of the second.
    let s = three_in_a_row(
        "case $seen in
        a) await_news '[abc]' ;;
        ab) await_news failed; exit 1 ;;
        abc) echo failed >> $SCRATCH/news; exit 1 ;;
        esac",
    );
    s.commit().forge("run --verify-jobs 3 --retry-budget 0").exits(0);
    assert_eq!(s.states(), "1-01:landed:1 1-02:pruned:1 1-03:landed:1");
    assert_eq!(s.repairs(), ["1-02:PRUNE:project check failed"]);
    assert_eq!(checks(&s), "[][a][ab][abc]failed[ac][ac]");
}

#[test]
fn a_pass_that_needed_a_task_which_did_not_land_does_not_count() {
    let s = three_in_a_row(&format!("{TOGETHER}; [[ $seen != ab && $seen != ac ]]"));
    s.commit().forge("run --verify-jobs 3 --retry-budget 0").exits(0);
    assert_eq!(s.states(), "1-01:landed:1 1-02:pruned:1 1-03:pruned:1");
    assert_eq!(s.landed("main"), "1-01");
}

#[test]
fn a_check_that_has_lost_its_place_is_stopped() {
    let s = three_in_a_row(
        "case $seen in ab) await_news '[abc]'; exit 1 ;; abc) await_news never ;; esac",
    );
    s.commit().forge("run --verify-jobs 3 --retry-budget 0").exits(0);
    assert_eq!(s.landed("main"), "1-01 1-03");
}

#[test]
fn a_failure_that_a_task_ahead_has_fixed_may_not_come_back() {
    let s = three_in_a_row(&format!(
        "{TOGETHER}; case $seen in '' | ab*) echo 'test old ... FAILED'; exit 1 ;; esac"
    ));
    s.commit().forge("run --verify-jobs 3 --retry-budget 0").exits(0);
    assert_eq!(s.states(), "1-01:landed:1 1-02:pruned:1 1-03:landed:1");
}

#[test]
fn a_kill_with_a_full_queue_loses_only_the_checks() {
    let s = three_in_a_row("[ -z \"$seen\" ] || await_news never");
    let mut run = s.commit().start_with("run --verify-jobs 3");
    s.await_news("[abc]");
    run.kill().and_then(|()| run.wait()).unwrap();
    assert_eq!(s.landed("forge/1"), "");

    s.script("check", "true").forge("run --verify-jobs 3").exits(0);
    assert_eq!((s.landed("main").as_str(), s.calls().len()), ("1-01 1-02 1-03", 3));
}

#[test]
fn no_more_checks_run_at_once_than_verify_jobs_allows() {
    let s = three_in_a_row(
        r#"mkdir $SCRATCH/busy || exit 1
        [ "$seen" != a ] || grep -q -m1 '"plan":"1-02","event":"attempt_finished"' < <(tail -n +1 -f $REPO/.git/forge/journal.jsonl)
        git log >/dev/null; rmdir $SCRATCH/busy"#,
    );
    s.commit().forge("run -j 3 --verify-jobs 1 --strict").exits(0);
    assert_eq!(s.states(), "1-01:landed:1 1-02:landed:1 1-03:landed:1");
    assert_eq!(s.sh("ls ../home/.local/state/forge/worktrees/* | grep check"), "check-1");
}

#[test]
fn a_command_runs_once_on_a_tree_whoever_asks_for_it() {
    let s = Scratch::new();
    let command = "git rev-parse HEAD^{tree} >> $SCRATCH/trees; test ! -e bad";
    let verify = format!("<verify>{command}</verify>");
    let second = format!(
        "<verify><automated>test -f a</automated><automated>{command}</automated></verify>"
    );
    s.check(command).task("1-01", &second, "touch a");
    s.task("1-02", &format!("{verify}<dependencies>01</dependencies>"), "touch b");
    // Each attempt leaves the same tree.
    s.task("1-03", &format!("{verify}<dependencies>02</dependencies>"), "touch bad");
    s.commit().forge("run --retry-budget 1").exits(0);
    assert_eq!(s.states(), "1-01:landed:1 1-02:landed:1 1-03:pruned:2");
    let trees = s.read("../trees");
    let trees: Vec<_> = trees.lines().collect();
    let [.., landed, _failed, fresh] = trees[..] else { panic!("{trees:?}") };
    assert_eq!((trees.len(), fresh), (5, landed));
    s.forge("log 1-03 --only verify").exits(0).says(&["when it last ran on this tree"]);
}

#[test]
fn a_clash_over_a_port_is_charged_to_nobody() {
    let s = three_in_a_row(
        "case $seen in
        a) mkdir $SCRATCH/port; echo bound >> $SCRATCH/news; await_news clashed; rmdir $SCRATCH/port ;;
        ab) await_news bound
            [ ! -d $SCRATCH/port ] || { echo clashed >> $SCRATCH/news; echo 'Address already in use'; exit 1; } ;;
        esac",
    );
    s.commit().forge("run --verify-jobs 3 --retry-budget 0 --strict").exits(0);
    s.forge("log 1-02 --only verify").exits(0).says(&["runs again alone"]);
}

#[test]
fn a_check_that_was_stopped_leaves_nothing_damaged_for_the_next() {
    let s = three_in_a_row(
        "case $seen in
        a) await_news '[abc]' ;;
        ab) await_news damaged; exit 1 ;;
        abc) rm deps; echo damaged >> $SCRATCH/news; await_news never ;;
        esac; test -f deps",
    );
    s.settings("verify.command = '$SCRATCH/check'\nworktree.setup = 'touch deps'");
    s.commit().forge("run --verify-jobs 3 --retry-budget 0").exits(0);
    assert_eq!(s.landed("main"), "1-01 1-03");
    let survey = r#"for notes in .git/worktrees/*/forge-notes; do
        tree=$(dirname "$(cat "${notes%/*}/gitdir")")
        grep -q '"setup":null' "$notes" || test -f "$tree/deps" && echo sound || echo damaged
    done | sort -u"#;
    assert_eq!(s.sh(survey), "sound");
}
