//! From a goal, or from another tool's list, to plans; and the agents that work on plans.

use serde_json::{Value, json};

use crate::scratch::{Scratch, holds, text};

fn task(file: &str, dependencies: &[u32]) -> Value {
    json!({"name": format!("Write {file}"), "action": format!("Write {file} & say <hello>."), "files": [file], "dependencies": dependencies, "verify": format!("test -f {file}")})
}

fn plans(tasks: &[Value]) -> Value {
    json!({"ambiguity": 2, "tasks": tasks})
}

#[test]
fn a_sentence_becomes_landed_commits_and_saying_it_again_plans_nothing() {
    let s = Scratch::new();
    s.write("lib.py", "def greet():\n    pass\n")
        .write("app.py", "from lib import greet\ngreet()\n")
        .commit();
    let mut toothless = task("a", &[]);
    toothless["verify"] = json!("test -f a || true");
    s.answers(
        ".plan",
        &[
            json!("I would rather not."),
            plans(&[toothless, task("b", &[7])]),
            plans(&[task("a", &[]), task("b", &[1])]),
        ],
    );
    s.script("1-01", "touch a").script("1-02", "test -f a; touch b");
    s.forge("run --goal Say-hello").exits(0);

    holds(&s.read("../.plan.1"), &["Say-hello", "function greet:1", "app.py"]);
    holds(&s.read("../.plan.2"), &["holds no JSON object"]);
    holds(&s.read("../.plan.3"), &["cannot fail", "depends on 1-07, which does not exist"]);
    holds(&s.prompt("1-01", 1), &["Write a & say <hello>."]);
    assert_eq!(s.landed("main"), "1-01 1-02");
    s.forge("complete").exits(0);
    s.forge("run --goal Say-hello").exits(0).says(&["nothing left to run"]);
    assert_eq!(s.roles(), "plan plan plan implement implement");

    // The old trailers must not pass for the tasks of a new phase.
    s.sh("rm -r .planning .git/forge/journal.jsonl; echo Another > ../goal");
    assert_eq!(
        s.forge("plan new --from ../goal --json").exits(0).json()["tasks"],
        json!(["2-01", "2-02"])
    );
}

#[test]
fn plans_that_fail_their_check_three_times_are_not_written() {
    let s = Scratch::new();
    s.answers(".plan", &[plans(&[task("a", &[2]), task("../b", &[1])])]);
    s.forge("plan new Loop").exits(1).says(&["3 sets of plans failed", "cycle", "../b"]);
    assert_eq!(
        (s.roles(), s.sh("ls .planning/phases/1")),
        ("plan plan plan".into(), "GOAL.md".into())
    );
    s.write("main.txt", "dirty").forge("run").exits(1).says(&["uncommitted changes"]);
    s.forge("plan new Other --phase 1").exits(1).says(&["has another goal"]);
    assert_eq!(s.calls().len(), 3);
}

#[test]
fn a_described_phase_is_planned_first_and_an_ambiguous_goal_lists_its_decisions() {
    let s = Scratch::new();
    let (assumed, asked) = (
        json!({"question": "Which format?", "default": "CSV"}),
        json!({"question": "What is the price?", "reason_codes": ["REAL_BUSINESS_FACT_REQUIRED"]}),
    );
    let vague = |decisions: &[&Value]| json!({"ambiguity": 4, "decisions": decisions, "tasks": [task("a", &[])]});
    s.answers(".plan", &[vague(&[]), vague(&[&assumed, &asked]), vague(&[&assumed])])
        .script("03-01", "touch a");
    s.write(".planning/phases/03-billing/03-CONTEXT.md", "Bill the users.").commit();
    s.forge("run").exits(10).says(&["Ambiguity: 4 of 5", "Assumed: CSV", "forge answer D-"]);
    s.forge("run").exits(10);
    holds(&s.read("../.plan.2"), &["Bill the users.", "must list what is open"]);
    s.forge("status").exits(0).says(&["needs a person", "What is the price?"]);

    s.forge(&format!(
        "answer {} Nine",
        text(&s.forge("answer --json").json()["questions"][0]["id"])
    ))
    .exits(0);
    s.forge("run").exits(0);
    holds(&s.read("../.plan.3"), &["What is the price? Answered: Nine"]);
    holds(&s.prompt("03-01", 1), &["Answered: Nine", "Which format? Assumed: CSV"]);
    assert_eq!(s.roles(), "plan plan plan implement");

    s.write(
        ".planning/ROADMAP.md",
        "# Roadmap\n### Phase 4: Refunds\nPay it back.\n### Phase 5: Tax\nLater.\n",
    );
    s.forge("run").exits(0).says(&["nothing left to run"]);
    s.forge("plan new --phase 4").exits(0);
    assert!(
        s.read("../.plan.4").contains("Pay it back.") && !s.read("../.plan.4").contains("Later.")
    );
}

#[test]
fn an_objection_stands_only_on_evidence_that_is_there() {
    let s = Scratch::new();
    let objection = |lens: &str, file: &str, quote: &str| json!({"lens": lens, "plan": "01", "claim": format!("See {quote}"), "evidence": [{"file": file, "quote": quote}]});
    let answer = json!({"objections": [
        objection("security", "nowhere.rs", "unsafe"),
        objection("untested_input", ".planning/phases/1/PLAN-1-01.md", "test  -f a"),
        objection("scope", "main.txt", "invented"),
        objection("cheaper_alternative", "README.md", "hello"),
    ]});
    s.simple("1-01", "a", "")
        .script(".critique", &format!("echo invented > main.txt; echo '{answer}'"));
    let critique = s.forge("plan critique --json").exits(0).json();
    let kept = critique["objections"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| json!([it["id"], it["lens"], it["plan"], it["evidence"][0]["line"]]));
    assert_eq!(
        Value::from_iter(kept),
        json!([
            ["OBJ-01", "untested_input", "1-01", 4],
            ["OBJ-02", "cheaper_alternative", "1-01", 1]
        ])
    );
    assert_eq!((s.roles(), s.read("main.txt")), ("critique critique".into(), "code\n".into()));
    holds(
        &s.written("CRITIQUE"),
        &[
            "## OBJ-02: a cheaper alternative",
            "there is no text file nowhere.rs",
            "main.txt does not hold",
        ],
    );
    s.forge("plan check").exits(0).says(&["0 warnings"]);
}

#[test]
fn a_suggested_check_runs_only_once_it_is_confirmed_and_while_its_words_stand() {
    let s = Scratch::new();
    let checks = |command: &str| json!({"checks": [{"id": "1-01/C1", "command": command}, {"id": "1-02/C1", "command": null}]});
    s.task(
        "1-01",
        "<verify>The file says good.</verify>",
        "[ $FORGE_ATTEMPT = 1 ] && echo bad > a || echo good > a",
    );
    s.task("1-02", "<verify>It feels smooth.</verify>", "")
        .answers(".checks", &[checks("grep good a || true"), checks("grep good a")])
        .commit();
    s.forge("plan suggest-checks").exits(0).says(&["$ grep good a", "No command can tell"]);
    s.forge("skip 1-02").exits(0);
    s.forge("run").exits(1).says(&["nothing can check 1-01"]);
    s.forge("next").exits(0).says(&["forge plan confirm-checks 1"]);
    s.forge("plan confirm-checks").exits(1).says(&["no terminal"]);

    s.forge("plan confirm-checks --yes").exits(0);
    s.forge("run").exits(0).says(&["`grep good a` exited 1"]);
    assert_eq!(
        (s.roles(), crate::review::receipt(&s)),
        ("checks checks implement implement".into(), "C1:OBSERVED".into())
    );
    s.task("1-01", "<verify>The file says better.</verify>", "");
    s.forge("plan check").exits(0).says(&["words that the plan no longer has"]);
    s.write(".planning/phases/1/CHECKS.json", "{\n,}")
        .forge("plan check")
        .exits(1)
        .says(&["CHECKS.json:2"]);
}

#[test]
fn an_imported_list_keeps_its_order_and_what_is_done() {
    let s = Scratch::new();
    let list = "## Setup\r\n- [X] T001 Create src/a.txt\r\n- [ ] T002 [P] Create src/b.txt\r\n- [ ] T003 [P] Create src/c.txt\r\n- [ ] T004 Tidy up\r\n";
    s.check("test -f main.txt").write("tasks.md", list).commit();
    s.forge("plan import tasks.md").exits(0).says(&["4 plans", "1 done already"]);
    assert_eq!(
        s.forge("plan show --json").json()["waves"],
        json!([["1-01"], ["1-02", "1-03"], ["1-04"]])
    );
    for id in ["1-02", "1-03", "1-04"] {
        s.script(id, &format!("touch {id}"));
    }
    s.forge("run -j 1").exits(0);
    assert_eq!(s.landed("main"), "1-02 1-03 1-04");
    s.forge("plan import tasks.md --phase 1").exits(1).says(&["has plans already"]);
    s.forge("plan import README.md").exits(1).says(&["holds no task"]);
    s.write(".planning/phases/1/UNFINISHED.txt", "")
        .forge("plan check")
        .exits(1)
        .says(&["stopped as it wrote"]);
}
