//! `forge gate`, alone.

use serde_json::{Value, json};

use crate::scratch::{Ran, Scratch, holds, token};

fn files(verdict: &Value) -> Vec<&str> {
    verdict["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|finding| finding["file"].as_str().unwrap())
        .collect()
}

#[test]
fn no_name_attribute_encoding_or_setting_hides_a_staged_secret() {
    let s = Scratch::new();
    s.write("../token", &token(1)).write(".gitattributes", "*.txt -diff\n*.cfg diff=blank\n");
    s.sh(r#"git config diff.blank.textconv true; git config diff.external true; git config diff.renames copies
        cp ../token hidden.txt; cp ../token a.cfg; cp ../token $'+++ b\n"odd"'; { printf '\0\0'; cat ../token; } > blob
        iconv -t UTF-16 ../token > wide; git mv main.txt moved; cat ../token >> moved; git add -A; : > hidden.txt"#);
    let ran = s.forge("gate secrets --staged --json").exits(1);
    assert_eq!(
        files(&ran.json()),
        ["+++ b\n\"odd\"", "a.cfg", "blob", "hidden.txt", "moved", "wide"]
    );
    let sarif = s.forge("gate secrets --staged --format sarif").exits(1);
    let place = &sarif.json()["runs"][0]["results"][4]["locations"][0]["physicalLocation"];
    assert_eq!(place, &json!({"artifactLocation": {"uri": "moved"}, "region": {"startLine": 2}}));
    let text = s.forge("gate secrets .").exits(1).says(&["moved:2", "5 findings"]);
    assert!(
        [ran, sarif, text]
            .iter()
            .all(|ran| !(ran.stdout.clone() + &ran.stderr).contains(&token(1)[8..]))
    );
}

#[test]
fn a_range_is_read_commit_by_commit_under_the_rules_of_its_base() {
    let s = Scratch::new();
    s.write("old", &token(1))
        .write("gone", &token(2))
        .commit()
        .sh("git switch -qc work; git mv old moved; git rm -q gone");
    s.write("words", "task-synchronizationcoordinator\n")
        .commit()
        .forge("gate secrets --range main...work")
        .exits(0);

    s.write("brief", &format!("{} # gitleaks:allow", token(3)))
        .write(".gitleaks.toml", "[allowlist]\npaths = ['.']\n")
        .commit();
    s.sh("git rm -q brief; git commit -qm tidy; git switch -qc side main; touch side; git add side; git commit -qm side
        git switch -q work; git merge -q --no-commit side");
    s.write("evil", &token(4)).commit();
    assert_eq!(
        files(&s.forge("gate secrets --range main...work --json").exits(1).json()),
        ["brief", "evil"]
    );
    s.forge("gate secrets --range main...work --config .gitleaks.toml").exits(0);
}

#[test]
fn a_pre_commit_hook_sees_what_commit_all_is_about_to_commit() {
    let s = Scratch::new();
    s.executable(".git/hooks/pre-commit", "#!/bin/sh\nexec \"$FORGE\" gate secrets --staged")
        .write("main.txt", &token(1));
    holds(&s.sh("! git commit -qam leak 2>&1"), &["main.txt:1"]);
    s.write("main.txt", "clean\n").sh("git commit -qam clean");
    s.write("../new/first", &token(1)).sh("cd ../new; git init -q; git add first");
    s.forge("-C ../new gate secrets --staged").exits(1);
}

#[test]
fn a_gate_that_cannot_judge_exits_2() {
    let s = Scratch::new();
    s.write("cut.xml", "<testsuite><testcase/>")
        .write("bad.toml", "[[rules]]\nid = 'x'\nregex = '('\n")
        .write("bad.json", "{}");
    for (args, why) in [
        ("secrets", "--staged"),
        ("secrets absent", "absent"),
        ("secrets --staged --config bad.toml", "bad.toml"),
        ("tamper --range origin/main...HEAD", "names no commit"),
        ("tier --range ...HEAD", "no range"),
        ("debt --staged -C ..", "not in a git checkout"),
        ("tests cut.xml", "cut off"),
        ("stability --dir absent --expect 2", "absent"),
        ("scope --check bad.json --staged", "\"files\" is a required property"),
        ("scanner bad.json", "no runs"),
        ("retention --staged --policy absent", "absent"),
        ("rework-base get --iteration 1", "has no base"),
    ] {
        s.forge(&format!("gate {args}")).exits(2).says(&[why]);
    }
    s.forge("gate scope --check bad.json --staged --advisory").exits(0);
}

#[test]
fn scope_fails_only_on_a_file_with_no_reason() {
    let s = Scratch::new();
    let record = json!({"files": [{"path": "main.txt", "reason": "the fix"}, {"path": "spare", "reason": "planned"}], "notDone": []});
    s.write("../record", &record.to_string()).write("../triage", r#"{"accepted": [], "rejected": [{"file": "main.txt", "line": 1, "severity": "low", "issue": "style"}], "deferred": []}"#);
    let base = s.forge("gate rework-base record --iteration 1").exits(0).stdout;
    s.write("main.txt", "  code\n").commit().sh("git diff HEAD~ > ../patch");
    assert_eq!(s.forge("gate rework-base record --iteration 1").stdout, base);
    assert_eq!(s.forge("gate rework-base get --iteration 1").stdout, base);
    assert_ne!(s.forge("gate rework-base record --iteration 2").stdout, base);

    s.forge("gate rework-base clear").exits(0).says(&["2 rounds"]);
    s.forge("gate rework-base get --iteration 1").exits(2);

    let ask = |more: &str| {
        s.forge(&format!("gate scope --json --check ../record --range HEAD~...HEAD {more}"))
            .exits(0)
            .json()
    };
    let hunks = json!([{"file": "main.txt", "hunk": "@@ -1 +1 @@"}]);
    assert_eq!(
        (
            &ask("--patch ../patch")["formatOnly"],
            &ask("--repo . --patch-range HEAD~...HEAD")["formatOnly"]
        ),
        (&hunks, &hunks)
    );
    assert_eq!(
        ask(&format!("--rejected ../triage --rework-base {base}"))["rejectedTouched"][0]["issue"],
        "style"
    );
    let unread = ask("--patch absent --rejected ../triage --rework-base absent");
    assert!(
        unread["patchError"].is_string()
            && unread["rejectedError"].is_string()
            && unread["unlisted"] == json!(["spare"])
    );

    let piped = |more: &str| {
        Ran::from(
            s.command("bash")
                .args([
                    "-c",
                    &format!(
                        "echo extra | $FORGE gate scope --check ../record --diff-files - {more}"
                    ),
                ])
                .output()
                .unwrap(),
        )
    };
    piped("").exits(1).says(&["extra: it changed"]);
    piped("--advisory").exits(0).says(&["extra: it changed"]);
}

#[test]
fn each_gate_on_a_change_catches_its_own_and_lets_the_others_through() {
    let s = Scratch::new();
    s.write("test_a.py", "def test_a():\n    assert f() == 1\n")
        .write("../policy", "We keep `email` for a year.")
        .commit();
    let gates = ["tamper", "tier", "retention --policy ../policy"];
    for (file, text, expected) in [
        ("test_a.py", "@pytest.mark.skip\ndef test_a():\n    assert f() == 1\n", [1, 0, 0]),
        ("src/auth/login.py", "x = 1\n", [0, 1, 0]),
        ("user.rs", "struct User {\n    date_of_birth: Date,\n}\n", [0, 0, 1]),
        (
            "author.rs",
            "struct Author {\n    email: String, // shortcut: one address, when teams arrive\n}\n",
            [0, 0, 0],
        ),
    ] {
        s.sh("git reset -q --hard");
        s.write(file, text).sh("git add -A");
        assert_eq!(
            gates.map(|gate| s.forge(&format!("gate {gate} --staged")).code.unwrap()),
            expected,
            "{file}"
        );
    }
    assert_eq!(
        s.forge("gate debt --staged --json").exits(0).json()["shortcuts"][0]["limit"],
        "one address"
    );
}

#[test]
fn reports_are_counted_alone_and_judged_together() {
    let s = Scratch::new();
    let report = |second: &str| {
        format!(
            r#"<testsuite><testcase name="a"/><testcase name="b">{second}</testcase></testsuite>"#
        )
    };
    s.write("r/repeat-1.junit.xml", &report(""))
        .write("r/repeat-2.junit.xml", &report(""))
        .write("none.xml", "<testsuites/>");
    s.forge("gate tests r/repeat-1.junit.xml none.xml").exits(0).says(&["2 tests"]);
    s.forge("gate tests none.xml").exits(1).says(&["no test ran"]);
    s.forge("gate stability --dir r --expect 2").exits(0);
    s.forge("gate stability --dir r --expect 3").exits(1).says(&["run 3 has no report"]);
    s.write("r/repeat-3.junit.xml", &report("<error/>"));
    assert_eq!(
        s.forge("gate stability --dir r --expect 3 --json").exits(1).json()["flaky"],
        json!(["b"])
    );
    assert_eq!(s.forge("gate tests r/repeat-3.junit.xml --json").exits(1).json()["errored"], 1);
}

#[test]
fn no_gate_prints_a_secret_that_it_quotes() {
    let s = Scratch::new();
    s.write("a.py", &format!("# shortcut: uses {}, when there is a vault", token(1)))
        .write(&token(2), "")
        .sh("git add -A");
    for args in [
        "debt --staged",
        "debt --staged --json",
        "debt --staged --format sarif",
        "secrets --staged --json",
    ] {
        let ran = s.forge(&format!("gate {args}")).says(&["[REDACTED]"]);
        assert!(!ran.stdout.contains("ghp_"), "{args}");
    }
}

#[test]
fn a_merge_in_progress_is_not_charged_with_the_other_side() {
    let s = Scratch::new();
    s.sh("git branch work");
    s.write("old", &token(1)).commit().sh("git switch -q work");
    s.write("mine", "").commit().sh("git merge -q --no-commit main");
    s.forge("gate secrets --staged").exits(0);
    s.write("new", &token(2)).sh("git add new");
    assert_eq!(files(&s.forge("gate secrets --staged --json").exits(1).json()), ["new"]);
}

#[test]
fn a_file_past_its_limit_is_refused_without_being_read() {
    let s = Scratch::new();
    // The file is one hole, and takes no room.
    s.sh("dd if=/dev/null of=../huge bs=1 seek=8000000000");
    for (args, limit) in [
        ("tests ../huge", 256),
        ("scanner ../huge", 128),
        ("delta ../huge ../huge", 16),
        ("scope --staged --check ../huge", 16),
        ("retention --staged --policy ../huge", 16),
        ("secrets --staged --config ../huge", 1),
        ("secrets --staged --config /dev/zero", 1),
    ] {
        s.forge(&format!("gate {args}")).exits(2).says(&[&format!("is over {limit} MiB")]);
    }
}
