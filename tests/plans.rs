//! `forge plan show` and `forge plan check`.

use serde_json::json;

use crate::scratch::Scratch;

#[test]
fn a_misspelt_tag_or_file_name_is_not_passed_over() {
    let s = Scratch::new();
    s.task(
        "1-01",
        "<verfy>false</verfy><dependecies>02</dependecies><done>Has <file>a</file></done>",
        "",
    );
    s.write(".planning/phases/1/plan2.md", "").write(".planning/phases/1/1-03.md", "");
    s.forge("plan check").exits(0).says(&[
        "did you mean <verify>",
        "did you mean <dependencies>",
        "plan2.md",
        "1-03.md",
        "4 warnings",
    ]);
}

#[test]
fn show_prints_the_waves_as_text_mermaid_and_json_without_a_repository() {
    let s = Scratch::new();
    s.simple("3-01", "a", "").simple("3-02", "b", "01").task(
        "3-03",
        "<n>Say \"hi\"]; click</n><files>b</files>",
        "",
    );
    s.sh("rm -rf .git");
    let shown = s.forge("plan show --json").exits(0).json();
    assert_eq!(shown["waves"], json!([["3-01", "3-03"], ["3-02"]]));
    for (key, value) in [
        ("id", json!("3-02")),
        ("name", json!("Task 3-02")),
        ("dependencies", json!(["3-01"])),
        ("files", json!(["b"])),
    ] {
        assert_eq!(shown["tasks"][1][key], value);
    }
    s.forge("plan show 03").exits(0).says(&[
        "Wave 2\n  3-02",
        "after  3-03 (b)",
        "Critical path: 3-01 -> 3-02",
    ]);
    s.forge("plan show 3 --format mermaid").exits(0).says(&[
        "t3_01 --> t3_02",
        "t3_03 -. \"b\" .-> t3_02",
        "Say #34;hi#34;#93;#59; click",
    ]);
}

#[test]
fn check_reports_every_fault_with_file_line_and_hint() {
    let s = Scratch::new();
    s.simple("3-01", "a", "02")
        .simple("3-02", "../b", "01")
        .simple("3-05", "c", "09")
        .simple("3-07", "d", "");
    s.forge("plan check").exits(1).says(&[
        "error: dependency cycle: 3-01 -> 3-02 -> 3-01",
        "`../b` leaves the repository",
        "error: plan 3-05 depends on 3-09, which does not exist\n  --> .planning/phases/3/PLAN-3-05.md:4\n  hint: phase 3 has plans 01 to 07",
    ]);
    let fault = &s.forge("plan check 3 --json").exits(1).json()["faults"][0];
    assert_eq!(
        (&fault["file"], &fault["line"]),
        (&json!(".planning/phases/3/PLAN-3-01.md"), &json!(4))
    );
    s.forge("plan show 3").exits(1).says(&["dependency cycle"]);
}

#[test]
fn a_warning_alone_does_not_fail_the_check_and_no_plans_does() {
    let s = Scratch::new();
    s.forge("plan check").exits(1).says(&["there are no plans"]);
    s.task("1-01", "<verify>make || echo PASS</verify>", "")
        .forge("plan check")
        .exits(0)
        .says(&["warning:", "cannot fail"]);
}
