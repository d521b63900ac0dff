//! Which tasks run when, and what a landing looks like.

use crate::scratch::{Scratch, holds, text};

#[test]
fn each_task_lands_as_one_commit_by_the_user_after_its_dependencies() {
    let s = Scratch::new();
    s.simple("1-01", "a", "02").simple("1-02", "b", "").script("1-01", "cp b a").commit();
    let result = s.forge("run --json").exits(0).says(&["4 jobs"]).json();

    assert_eq!(s.landed("main"), "1-02 1-01");
    assert_eq!((s.read("a"), text(&result["status"])), ("1-02\n".to_owned(), "completed"));
    let commit = text(&result["tasks"][0]["commit"]);
    assert_eq!(
        s.sh(&format!("git show --name-only --format='%s by %an, %cn' {commit}")),
        "feat(1-01): Task 1-01 by Tess, Tess\n\na"
    );
    assert_eq!(
        s.sh("git show --name-only --format= main"),
        ".planning/phases/1/SUMMARY-1-01.md\n.planning/phases/1/SUMMARY-1-02.md"
    );
    assert_eq!(s.sh("git status --porcelain --untracked-files=no"), "");
    assert_eq!(
        (s.events("auto_mode_started").len(), s.events("auto_mode_completed").len()),
        (1, 1)
    );
    for key in ["id", "timestamp", "session_id", "phase", "plan"] {
        assert!(s.events("task_landed")[0][key].is_string(), "{key}");
    }
}

#[test]
fn twelve_tasks_run_at_once_and_all_land() {
    let s = Scratch::new();
    for n in 1..=12 {
        let id = format!("1-{n:02}");
        s.simple(&id, &format!("f{n}"), "");
        s.script(
            &id,
            &format!(
                "announce {n}; for other in $(seq 12); do await_news $other; done; pwd > f{n}"
            ),
        );
    }
    s.commit().forge("run -j 12").exits(0);
    assert_eq!(s.landed("main").split(' ').count(), 12);
    assert_eq!((s.calls().len(), s.sh("cat f? f?? | sort -u | wc -l").trim()), (12, "12"));
}

#[test]
fn a_ready_task_does_not_wait_for_the_rest_of_its_wave() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").simple("1-02", "b", "").simple("1-03", "c", "02");
    s.script("1-01", "await task_landed 1-03; touch a").commit().forge("run").exits(0);
    assert_eq!(s.landed("main"), "1-02 1-03 1-01");
}

#[test]
fn the_longest_path_starts_first_unless_waves_are_asked_for() {
    for (args, order) in
        [("run -j 1", "1-02 1-03 1-01 1-04"), ("run -j 1 --schedule waves", "1-02 1-01 1-03 1-04")]
    {
        let s = Scratch::new();
        s.simple("1-01", "a", "")
            .simple("1-02", "b", "")
            .simple("1-03", "c", "02")
            .simple("1-04", "d", "03");
        s.commit().forge(args).exits(0);
        assert_eq!(s.landed("main"), order);
    }
}

#[test]
fn tasks_that_share_a_file_a_folder_or_context_take_turns() {
    let s = Scratch::new();
    s.task(
        "1-01",
        "<files>src/a.txt</files><verify>test -f src/a.txt</verify>",
        "mkdir src; echo one > src/a.txt",
    );
    s.task(
        "1-02",
        "<files>src/</files><verify>grep -q two src/a.txt</verify>",
        "echo two >> src/a.txt",
    );
    s.task(
        "1-03",
        "<files>copy</files><context>src/a.txt</context><verify>test -f copy</verify>",
        "cp src/a.txt copy",
    );
    s.commit().forge("run").exits(0);
    assert_eq!((s.read("copy").as_str(), s.calls().len()), ("one\ntwo\n", 3));
}

#[test]
fn with_no_phase_the_first_unfinished_one_runs() {
    let s = Scratch::new();
    s.simple("2-01", "a", "").simple("10-01", "b", "2-01").commit();
    s.forge("run 10").exits(1).says(&["depends on 2-01, which is not done"]);
    s.forge("auto --phase 02 --resume").exits(0);
    s.forge("run").exits(0);
    s.forge("run").exits(0).says(&["nothing left to run"]);
    assert_eq!((s.landed("main").as_str(), s.calls().len()), ("2-01 10-01", 2));
}

#[test]
fn a_gsd_phase_runs_unchanged_with_its_authors_paths() {
    let s = Scratch::new();
    let plan = "---\nwave: 1\nfiles_modified: [api/a.txt]\n---\n<objective>Add the API</objective>\n<tasks><task type=\"auto\">\
                <action>Edit /Users/author/app/api/a.txt</action>\
                <verify><automated>cd /Users/author/app &amp;&amp; test -f api/a.txt</automated></verify></task></tasks>";
    let path = ".planning/phases/06.1-api/06.1-01-PLAN.md";
    s.write(path, plan)
        .script("06.1-01", "mkdir api; pwd > api/a.txt")
        .commit()
        .forge("run 6.1")
        .exits(0);
    holds(&s.prompt("6.1-1", 1), &[&format!("Edit {}/api/a.txt", s.read("api/a.txt").trim())]);
    assert!(s.exists(".planning/phases/06.1-api/06.1-01-SUMMARY.md"));
    assert_eq!(s.read(path), plan);
}
