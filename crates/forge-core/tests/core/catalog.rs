use std::path::Path;

use forge_core::Catalog;
use tempfile::TempDir;

use crate::{id, strings};

fn checkout(files: &[(&str, &str)]) -> TempDir {
    let root = tempfile::tempdir().unwrap();
    for (name, text) in files {
        let path = root.path().join(".planning/phases").join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, text).unwrap();
    }
    root
}

fn task(fields: &str) -> String {
    format!("<task>\n<action>x</action>\n{fields}\n</task>")
}

#[test]
fn every_fault_is_reported_at_once_with_its_line() {
    let root = checkout(&[
        ("3/PLAN-3-01.md", &task("<dependencies>02</dependencies>")),
        ("3/PLAN-3-02.md", &task("<dependencies>01, 09</dependencies>")),
        (
            "3/PLAN-3-03.md",
            &task("<files>\na.rs\n../b.rs\n</files>\n<verify>make || echo PASS</verify>"),
        ),
        ("3/PLAN-3-3.md", &task("")),
        ("3/PLAN-3-04.md", "<task><n>Nothing to do</n></task>"),
        ("3/PLAN-draft.md", ""),
        ("3/03-RESEARCH.md", ""),
    ]);
    let faults = Catalog::load(root.path()).check(None);
    let faults = faults.iter().map(|f| {
        format!("{} {}", f.location.as_ref().unwrap(), f.message).replace(".planning/phases/3/", "")
    });
    assert_eq!(
        strings(faults),
        [
            "PLAN-3-01.md:3 dependency cycle: 3-01 -> 3-02 -> 3-01",
            "PLAN-3-02.md:3 plan 3-02 depends on 3-09, which does not exist",
            "PLAN-3-03.md:5 `../b.rs` leaves the repository",
            "PLAN-3-03.md:7 a verify of plan 3-03 cannot fail, so it is no evidence: make || echo PASS",
            "PLAN-3-04.md:1 plan 3-04 has a task with no action",
            "PLAN-3-3.md:1 duplicate id: 3-3 is also the id of PLAN-3-03.md:1",
            "PLAN-draft.md:1 this file is not read as a plan",
        ]
    );
}

#[test]
fn a_later_wave_with_no_dependencies_waits_for_the_earlier_ones() {
    let root = checkout(&[
        ("06.1-icons/06.1-01-PLAN.md", "---\nwave: 1\n---\nx"),
        ("06.1-icons/06.1-02-PLAN.md", "---\nwave: 2\ndepends_on: []\n---\nx"),
    ]);
    let dag = Catalog::load(root.path()).dag(&"6.1".parse().unwrap()).unwrap();
    assert_eq!(dag.waves(), [[id("6.1-1")], [id("6.1-2")]]);
}

#[test]
fn dependents_of_a_split_task_wait_for_its_second_half() {
    let root = checkout(&[
        ("3/PLAN-3-05.md", &task("")),
        ("3/PLAN-3-05a.md", &task("<decomposed_from>3-05</decomposed_from>")),
        (
            "3/PLAN-3-05b.md",
            &task("<decomposed_from>3-05</decomposed_from><dependencies>05a</dependencies>"),
        ),
        ("3/PLAN-3-06.md", &task("<dependencies>5</dependencies>")),
        ("4/PLAN-4-01.md", &task("<dependencies>3-05</dependencies>")),
    ]);
    let catalog = Catalog::load(root.path());
    assert_eq!(catalog.check(None), []);
    assert_eq!(
        catalog.dag(&"3".parse().unwrap()).unwrap().waves(),
        [[id("3-5a")], [id("3-5b")], [id("3-6")]]
    );
    assert_eq!(catalog.original_dependents(&id("3-05a")), [id("3-6"), id("4-1")]);
}

#[test]
fn paths_into_the_authors_checkout_are_found_and_no_others() {
    for (verify, expected) in [
        ("cd /Users/author/code/app && make", "cd /w && make"),
        ("cd /Users/author/code/app/api && make", "cd /w/api && make"),
        ("cd \"/Users/author/My Code/app\" && make", "cd \"/w\" && make"),
        ("cd ~/code/app && make", "cd /w && make"),
        ("test -f /home/author/app/lib/new.rs", "test -f /w/lib/new.rs"),
        ("git -C /Users/author/app status", "git -C /w status"),
        (r"cd /Users/author/My\ Code/app && make", "cd /w && make"),
        ("cd C:/Users/author/app && make", "cd /w && make"),
        ("cd $HOME/code/app && make", "cd /w && make"),
        ("cd /home/author/app && ls /home/author/app/new/", "cd /w && ls /w/new/"),
        ("test -f ROOT/x", "test -f /w/x"),
        (
            "mkdir /tmp/forge-out && cd /tmp/forge-out && ls",
            "mkdir /tmp/forge-out && cd /tmp/forge-out && ls",
        ),
        ("cd /usr/bin && grep -q /v1/api /dev/null", "cd /usr/bin && grep -q /v1/api /dev/null"),
    ] {
        let root = checkout(&[("1/keep", "")]);
        std::fs::create_dir(root.path().join("api")).unwrap();
        let verify = verify.replace("ROOT", root.path().to_str().unwrap());
        let text = task(&format!("<files>lib/new.rs</files><verify>{verify}</verify>"));
        std::fs::write(root.path().join(".planning/phases/1/PLAN-1-01.md"), text).unwrap();
        let catalog = Catalog::load(root.path());
        let plan = catalog.plan(&id("1-1")).unwrap();
        assert_eq!(
            plan.author_roots.map_script(plan.commands()[0], Path::new("/w")).as_str(),
            expected
        );
    }
}
