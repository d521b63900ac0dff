//! `forge graph`, and the graph in a run. Real language servers are tested only if
//! `FORGE_TEST_SERVERS` names the folder that holds them.

use serde_json::{Value, json};

use crate::scratch::{Ran, Scratch, holds, text};

fn shop() -> Scratch {
    let s = Scratch::new();
    s.write("shop/tax.py", "def rate():\n    return 20\n\ndef other():\n    return 0\n")
        .write("shop/cart.py", "from shop.tax import rate\n\ndef total():\n    return rate()\n")
        .write("shop/gift.py", "from shop.tax import other\n\ndef total():\n    return other()\n")
        .write("tests/test_cart.py", "from shop import cart\n\ndef test_it():\n    cart.total()\n")
        .commit();
    s
}

fn ids(list: &Value) -> Vec<&str> {
    list.as_array().unwrap().iter().map(|item| text(&item["id"])).collect()
}

#[test]
fn a_build_names_what_it_could_not_read_and_leaves_the_checkout_clean() {
    let s = shop();
    s.write("bad.py", "def f(:\n").write("shop/lost.py", "from .gone import x\n").commit();
    s.forge("graph build").exits(0).says(&[
        "6 files",
        "bad.py does not parse at line 1",
        "shop/lost.py:1  .gone",
        ".md 1",
    ]);
    assert!(s.exists(".git/forge/graph/graph.bin"));
    assert_eq!(s.sh("git status --porcelain --ignored"), "");
    let again = s.forge("graph build --json").exits(0).json();
    assert_eq!((&again["parsed"], &again["problems"][0]["path"]), (&json!(0), &json!("bad.py")));
    s.forge("graph find rate").exits(0).says(&["1 path not read in full"]);
}

#[test]
fn a_query_refreshes_the_graph_from_any_folder_and_without_git() {
    let s = shop();
    s.forge("graph impact rate")
        .exits(0)
        .says(&["shop/cart.py:4  function total", "tests/test_cart.py"]);
    s.write("shop/new.py", "from .tax import rate\n");
    let impact = s.forge("-C shop graph impact tax.py --depth 1 --json").exits(0).json();
    assert!(ids(&impact["dependents"]).contains(&"shop/new.py") && impact["truncated"] == true);

    s.sh("rm -rf .git");
    assert_eq!(s.forge("graph impact shop/ --tests").exits(0).stdout, "tests/test_cart.py\n");
    assert!(s.exists(".forge/graph/graph.bin"));
    s.forge("graph impact --staged").exits(1).says(&["not tracked in a git checkout"]);
}

#[test]
fn a_name_that_is_ambiguous_or_unknown_exits_3() {
    let s = shop();
    for query in ["impact total", "path total rate", "implements total"] {
        s.forge(&format!("graph {query}"))
            .exits(3)
            .says(&["shop/cart.py#total", "shop/gift.py#total"]);
    }
    for query in ["impact ratte", "find ratte", "path other ratte"] {
        s.forge(&format!("graph {query}")).exits(3).says(&["the nearest names are rate"]);
    }
    s.forge("graph impact README.md").exits(3).says(&["has no file at README.md"]);
    s.forge("graph find rate --kind class").exits(3).says(&["these kinds do: function"]);
    assert_eq!(s.forge("graph impact total --json").exits(3).json()["ok"], false);
}

#[test]
fn a_change_is_read_from_the_index_the_files_or_a_range() {
    let s = shop();
    s.sh("git switch -qc topic && sed -i s/20/21/ shop/tax.py && git add -A && sed -i 's/n 0/n 1/' shop/tax.py");
    let changed = |args: &str| {
        let impact = s.forge(&format!("graph impact {args} --json")).exits(0).json();
        ids(&impact["changed"]).join(" ")
    };
    assert_eq!(changed("--staged"), "shop/tax.py#rate");
    assert_eq!(changed(""), "shop/tax.py#rate shop/tax.py#other");

    // The range's own files count, and not those that are checked out.
    s.sh("git commit -qm rate && git reset -q --hard && git switch -q main && rm shop/cart.py");
    assert_eq!(changed("--range main...topic"), "shop/tax.py#rate");
    assert_eq!(s.forge("graph impact --range main...topic --tests").stdout, "tests/test_cart.py\n");
    s.forge("graph impact").exits(0).says(&["Removed", "tests/test_cart.py"]);
    s.forge("graph impact --staged").exits(0).says(&["touches no code"]);
    s.forge("graph impact --range main...nowhere").exits(1).says(&["names no commit"]);
}

#[test]
fn a_path_and_the_exports_show_the_edges() {
    let s = shop();
    s.forge("graph path test_it rate")
        .exits(0)
        .says(&["--references--> shop/cart.py#total  (tests/test_cart.py:4)"]);
    s.forge("graph path rate test_it").exits(0).says(&["No chain", "the other way"]);
    let export = s.forge("graph export").exits(0).json();
    assert_eq!(
        export["nodes"][0],
        json!({"id": "shop/cart.py", "kind": "file", "name": "cart.py", "path": "shop/cart.py"})
    );
    let edge = json!({"from": "shop/cart.py", "to": "shop/tax.py", "kind": "imports", "basis": "resolved", "timing": "load", "line": 1});
    assert!(export["edges"].as_array().unwrap().contains(&edge));
    s.forge("graph export --format dot").exits(0).says(&[r#""shop/cart.py" -> "shop/tax.py""#]);
    let chart = s.forge("graph export --format mermaid --files --under shop").exits(0).stdout;
    assert_eq!(chart.lines().count(), 1 + 3 + 2, "{chart}");
}

#[test]
fn a_report_is_compared_with_a_revision_an_export_or_an_older_report() {
    let s = shop();
    s.sh("$FORGE graph export > ../export.json && $FORGE graph report --json > ../report.json");
    s.forge("graph report").exits(0).says(&["shop/tax.py  used by 2 files", "No import cycles"]);
    s.forge("graph report --diff HEAD").exits(0).says(&["Nothing has changed"]);
    s.sh("echo 'import shop.cart' >> shop/tax.py && touch shop/new.py");
    let cycle = "new: 2 files: shop/cart.py -> shop/tax.py -> shop/cart.py";
    for older in ["HEAD", "../export.json"] {
        s.forge(&format!("graph report --diff {older}")).exits(0).says(&[
            cycle,
            "+ shop/new.py",
            "+ shop/tax.py -> shop/cart.py",
        ]);
    }
    s.forge("graph report --diff ../report.json").exits(0).says(&[cycle, "files  4 -> 5"]);
    s.forge("graph report --diff README.md")
        .exits(1)
        .says(&["README.md: it is no export or report", "forge graph export"]);
    s.sh("sed -i 's/_version\": 1/_version\": 2/' ../report.json");
    s.forge("graph report --diff ../report.json").exits(1).says(&["format version 2"]);
    s.forge("graph report --diff nowhere").exits(1).says(&["no file and no revision"]);
}

#[test]
fn links_are_asked_for_from_any_project_and_are_never_stale() {
    let s = shop();
    s.write("../app/main.py", "import os\nfrom shop.tax import rate\n");
    s.forge("graph links affected --project repo").exits(1).says(&["links build"]);
    s.forge("-C .. graph links build --projects app,repo")
        .exits(0)
        .says(&["main.py:2 -> shop/tax.py#rate"]);
    s.write("../app/more.py", "import shop.cart\n");
    for place in [".", "..", "../app"] {
        let affected = s
            .forge(&format!("-C {place} graph links affected --project repo --json"))
            .exits(0)
            .json();
        assert_eq!(
            affected["files"],
            json!([{"project": "app", "path": "main.py"}, {"project": "app", "path": "more.py"}])
        );
    }
    s.forge("graph links affected --project other").exits(3).says(&["they are app, repo"]);
    s.forge("graph links build --projects .,../gone")
        .exits(1)
        .says(&["cannot open the project", "../gone"]);
}

/// In each language, two types have a method of one name, and each is called where only inference
/// tells which.
fn namesakes() -> Scratch {
    let s = Scratch::new();
    s.write("pets.py", "class Cat:\n    def speak(self): ...\nclass Dog:\n    def speak(self): ...\n")
        .write(
            "é use.py",
            "from pets import Cat, Dog\ndef cats():\n    '😺', [Cat()][0].speak()\n\
             def dogs():\n    [Dog()][0].speak()\ndef any(pet):\n    pet.speak()\n",
        )
        .write("pets.ts", "export class Cat {\n  speak() {}\n}\nexport class Dog {\n  speak() {}\n}\n")
        .write(
            "é use.ts",
            "import { Cat, Dog } from './pets';\nfunction cats() { '😺', [new Cat()].pop()!.speak() }\n\
             function dogs() { [new Dog()].pop()!.speak() }\nfunction any(pet: any) { pet.speak() }\n",
        );
    s
}

#[test]
fn a_language_server_confirms_a_match_by_name_or_rules_it_out() {
    let Some(servers) = std::env::var_os("FORGE_TEST_SERVERS") else { return };
    let s = namesakes();
    let path = [servers, std::env::var_os("PATH").unwrap()].join(":".as_ref());
    for language in ["py", "ts"] {
        let mut command =
            s.forge_command(&format!("graph impact pets.{language}#Cat.speak --confirm --json"));
        let impact = Ran::from(command.env("PATH", &path).output().unwrap()).exits(0).json();
        let each = impact["dependents"].as_array().unwrap().iter();
        let found: Vec<_> = each
            .map(|it| format!("{} {} {}", text(&it["name"]), text(&it["basis"]), it["confirmed"]))
            .collect();
        assert_eq!(found, ["cats resolved true", "any name false"], "{language}");
        assert_eq!(impact["refuted"], json!([format!("é use.{language}#dogs")]));
    }
}

#[test]
fn without_a_working_server_the_matches_stay_and_say_so() {
    let s = namesakes();
    let confirm = || {
        let mut command = s.forge_command("graph impact pets.py#Cat.speak --confirm");
        Ran::from(command.env("PATH", s.root.join("bin")).output().unwrap()).exits(0)
    };
    confirm().says(&[
        "3 edges by name stayed unchecked",
        "not on PATH",
        "dogs  <- Cat.speak  (by name)",
    ]);
    s.executable("../bin/pyright-langserver", "#!/bin/sh\necho nonsense\n");
    confirm().says(&["pyright-langserver has ended", "dogs  <- Cat.speak  (by name)"]);
}

fn two_tasks(s: &Scratch) {
    let fields = |more: &str| {
        format!("<files>shop/tax.py</files><verify>test -f shop/tax.py</verify>{more}")
    };
    s.task("1-01", &fields(""), "printf 'def fresh():\\n    pass\\n' >> shop/tax.py")
        .task("1-02", &fields("<dependencies>01</dependencies>"), "sed -i s/20/21/ shop/tax.py")
        .commit();
}

#[test]
fn a_prompt_has_the_map_of_its_own_base_and_a_summary_has_the_reach() {
    let s = shop();
    two_tasks(&s);
    s.write("shop/draft.py", "from shop.tax import rate\n");
    s.forge("run").exits(0);
    let (first, second) = (s.prompt("1-01", 1), s.prompt("1-02", 1));
    holds(&first, &["function rate:1", "used by: shop/cart.py (rate), shop/gift.py (other)"]);
    assert!(!first.contains("fresh") && !first.contains("draft"), "{first}");
    holds(&second, &["function fresh:6"]);
    holds(&s.written("SUMMARY-1-01"), &["touches 1 symbol", "No other file depends"]);
    holds(
        &s.written("SUMMARY-1-02"),
        &["2 other files, 1 directly: `shop/cart.py`", "Tests that reach it: `tests/test_cart.py`"],
    );
}

#[test]
fn trouble_with_the_graph_fails_no_run() {
    let s = shop();
    s.write("shop/broken.py", "def f(:\n")
        .write(".git/forge/graph", "a file where the store should be");
    two_tasks(&s);
    s.forge("run").exits(0);
    holds(&s.written("SUMMARY-1-02"), &["`shop/cart.py`"]);
    s.forge("graph find rate").exits(0).says(&["the graph was not stored"]);
    s.forge("graph build").exits(1).says(&["cannot write"]);
}

#[test]
fn a_setting_turns_the_graph_off() {
    let s = shop();
    s.settings("graph.enabled = false");
    two_tasks(&s);
    s.forge("run").exits(0);
    assert!(
        !s.prompt("1-01", 1).contains("cart.py") && !s.written("SUMMARY-1-02").contains("Reach")
    );
    assert!(!s.exists(".git/forge/graph"));
}

#[test]
fn a_nested_worktree_and_a_tracked_file_that_is_ignored_are_left_out_and_named() {
    let s = Scratch::new();
    s.write("a.py", "def only(): pass\n").write("forced.py", "").commit();
    s.write(".gitignore", "forced.py\n").sh("git worktree add -q inner");
    s.forge("graph build").exits(0).says(&[
        "inner is another worktree",
        "1 tracked file",
        "forced.py",
    ]);
    s.forge("graph impact only").exits(0);
    s.forge("graph impact a.py:9").exits(3);
}
