//! Guided workflows, and the suggestions of them.

use serde_json::{Value, json};

use crate::mcp::Editor;
use crate::scratch::{Scratch, holds, text};

/// A workflow of one step, with more keys for that step.
pub(crate) fn define<'s>(s: &'s Scratch, id: &str, head: &str, more: &str) -> &'s Scratch {
    let step = "[[step]]\nid = 'one'\ntitle = 'First'\ntools = ['read']";
    let instructions =
        if more.starts_with("instructions") { "" } else { "instructions = 'Do it.'" };
    let text = format!(
        "name = '{id}'\ndescription = 'Its job.'\n{head}\n{step}\n{instructions}\n{more}\n"
    );
    s.write(&format!(".forge/workflows/{id}.toml"), &text)
}

/// Returns the first step's token.
pub(crate) fn start(editor: &Editor, id: &str) -> Value {
    let proposal =
        editor.call("start_workflow", json!({"workflow": id, "request": "It adds wrongly"}));
    token(&editor.call("start_workflow", json!({"admission_token": proposal["admission_token"]})))
}

fn token(standing: &Value) -> Value {
    standing["envelope"]["step_token"].clone()
}

#[test]
fn a_workflow_goes_from_its_proposal_through_a_question_and_a_check_to_its_recap() {
    let s = Scratch::new();
    let editor = Editor::open(s.check("grep fixed main.txt"));
    let proposal = editor.call("start_workflow", json!({"workflow": "fix-bug"}));
    holds(text(&proposal["for_user"]), &["1. Find the cause", "Forge runs `grep fixed main.txt`"]);
    assert_eq!(editor.call("get_workflow_state", json!({}))["status"], "idle");
    editor.refuses("start_workflow", json!({"admission_token": "admit-0"}), &["new proposal"]);
    let first = token(
        &editor.call("start_workflow", json!({"admission_token": proposal["admission_token"]})),
    );
    editor.refuses("start_workflow", json!({"workflow": "plan-feature"}), &["is under way"]);

    editor.refuses(
        "update_state",
        json!({"step_token": first, "answer": "1"}),
        &["no question has been asked"],
    );
    let asking = editor.call("update_state", json!({"step_token": first, "summary": "A typo"}));
    assert_eq!((text(&asking["status"]), token(&asking)), ("awaiting_answer", first.clone()));
    for answer in
        [json!(""), json!(" "), json!("0"), json!(4), json!("-1"), json!("yes"), json!(true)]
    {
        editor.refuses(
            "update_state",
            json!({"step_token": first, "answer": answer}),
            &["still open"],
        );
    }
    editor.refuses(
        "update_state",
        json!({"step_token": first, "summary": "Yes"}),
        &["a question waits"],
    );

    // What was agreed to outlives the server, and an edit of the settings.
    drop(editor);
    let editor = Editor::open(s.check("test -f main.txt"));
    let again = token(
        &editor.call("update_state", json!({"step_token": first, "answer": "no, LOOK again"})),
    );
    editor.refuses(
        "update_state",
        json!({"step_token": first, "summary": "x"}),
        &["stale", "get_workflow_state"],
    );
    editor.call("update_state", json!({"step_token": again, "summary": "Another typo"}));
    let second = token(&editor.call("update_state", json!({"step_token": again, "answer": 1})));
    let done = json!({"step_token": second, "summary": "All tests pass"});
    editor.refuses("update_state", done.clone(), &["`grep fixed main.txt` failed", "exited 1"]);
    s.write("main.txt", "fixed\n");
    let third = token(&editor.call("update_state", done));
    let recap = editor.call("update_state", json!({"step_token": third, "summary": "Clean"}));
    assert_eq!(json!([recap["status"], recap["follow_up"]]), json!(["completed", "review-change"]));
    holds(
        text(&recap["for_user"]),
        &["Forge saw `grep fixed main.txt` pass", "the secrets gate pass"],
    );

    let steps: Vec<_> =
        s.events("workflow_step_done").iter().map(|it| it["step"].clone()).collect();
    assert_eq!(steps, ["diagnose", "diagnose", "fix", "wrap-up"]);
    assert_eq!(s.events("workflow_check_failed").len(), 1);
    s.simple("1-01", "a", "").sh("echo .planning/AUDIT.jsonl > .gitignore");
    s.commit().forge("run").exits(0);
    s.forge("audit verify").exits(0);
    assert_eq!(s.events("workflow_ended").len(), 1);
}

#[test]
fn a_step_can_need_a_reviewer_and_what_nothing_checked_is_not_called_passed() {
    let s = Scratch::new();
    let editor = Editor::open(define(&s, "own", "", "reviewer = true\ncheck.builtin = 'project'"));
    let step = start(&editor, "own");
    let question = |options| json!({"step_token": step, "question": "Which?", "options": options});
    editor.refuses("update_state", question(json!(["Fine"])), &["no real choice"]);
    editor.call("update_state", question(json!(["A", "B"])));
    let answered = editor.call("update_state", json!({"step_token": step, "answer": "2"}));
    assert_eq!(json!([answered["answered"], token(&answered)]), json!(["B", step]));
    editor.refuses(
        "update_state",
        json!({"step_token": step, "summary": "Done"}),
        &["independent reviewer"],
    );
    let recap = editor.call(
        "update_state",
        json!({"step_token": step, "summary": "Done", "review": "A subagent: none"}),
    );
    holds(text(&recap["for_user"]), &["Not checked: there is no project check"]);
}

#[test]
fn old_plans_do_not_pass_for_new_ones_and_a_check_ends_with_its_workflow() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").sh("touch -t 200101010000 .planning/phases/1/*");
    let editor = Editor::open(define(&s, "own", "", "check.builtin = 'plans'"));
    let done = json!({"step_token": start(&editor, "own"), "summary": "Planned"});
    editor.refuses("update_state", done.clone(), &["no plan has been written"]);
    s.simple("2-01", "b", "");
    assert_eq!(editor.call("update_state", done)["status"], "completed");

    define(&s, "own", "", "check.run = '$FORGE workflow stop && read -r < <(sleep 120)'");
    let done = json!({"step_token": start(&editor, "own"), "summary": "Done"});
    editor.refuses("update_state", done, &["the check was stopped"]);
}

#[test]
fn stopping_gives_a_recap_and_abandoning_twice_does_no_harm() {
    let s = Scratch::new();
    let editor = Editor::open(&s);
    let step = start(&editor, "plan-feature");
    editor.call("update_state", json!({"step_token": step, "summary": "It is in main.txt"}));
    let recap = editor.call("stop_run", json!({"reason": ""}));
    holds(
        text(&recap["for_user"]),
        &["is stopped", "explore: It is in main.txt", "Not done: outline, write"],
    );

    start(&editor, "fix-bug");
    editor.refuses("abandon_workflow", json!({"reason": " 1234567 "}), &["8 characters"]);
    let abandon = || editor.call("abandon_workflow", json!({"reason": "12345678"}));
    let first = abandon();
    assert_eq!((text(&first["status"]), &first), ("abandoned", &abandon()));
    assert_eq!(s.events("workflow_ended").len(), 2);

    start(&editor, "fix-bug");
    s.forge("workflow status").exits(0).says(&["step 1 of 3"]);
    s.forge("workflow stop").exits(0).says(&["a person stopped it"]);
}

#[test]
fn the_catalog_and_a_long_step_come_in_parts() {
    let (s, long) = (Scratch::new(), "é".repeat(9_000) + "!");
    (0..10).for_each(|n| {
        _ = define(&s, &format!("own-{n}"), "", &format!("instructions = 'a{long}'"))
    });
    let editor = Editor::open(&s);
    let first = editor.call("start_workflow", json!({}));
    assert_eq!(
        json!([first["count"], first["pages"], first["end"]]),
        json!([13, 2, "END_OF_PAGE"])
    );
    assert!(
        editor.ask("start_workflow", json!({"page": 2})).1.ends_with(r#""end":"END_OF_CATALOG"}"#)
    );
    let details = editor.call("start_workflow", json!({"workflow": "fix-bug", "details": true}));
    holds(text(&details["step"][0]["instructions"]), &["follow it to its cause"]);

    start(&editor, "own-0");
    let before = s.sh("cat .git/forge/workflow.json .planning/AUDIT.jsonl");
    let chunks = [1, 2, 3].map(|chunk| {
        let envelope =
            editor.call("get_workflow_state", json!({"chunk": chunk}))["envelope"].clone();
        assert_eq!(
            json!([envelope["byte_length"], envelope["chunks"]]),
            json!([text(&envelope["text"]).len(), 3])
        );
        text(&envelope["text"]).to_owned()
    });
    assert_eq!(chunks.concat(), format!("a{long}"));
    assert_eq!(s.sh("cat .git/forge/workflow.json .planning/AUDIT.jsonl"), before);
    define(&s, "own-0", "", "");
    assert_ne!(editor.call("start_workflow", json!({}))["version"], first["version"]);
}

#[test]
fn a_fault_in_a_workflow_is_named_and_keeps_it_from_starting() {
    let s = Scratch::new();
    s.forge("workflow check").exits(0).says(&["3 workflows: 0 errors, 0 warnings"]);
    let option = "question.text = 'Go?'\nquestion.options = [{ label = 'A' }";
    for (more, expected) in [
        ("write_lok = true", "unknown key `write_lok`"),
        ("tier = 'huge'", "expected one of `fast`"),
        ("check.run = 'make || true'", "its check cannot fail"),
        (&format!("{option}]"), "no real choice"),
        (&format!("{option}, {{ label = 'B', next = 'two' }}]"), "leads to `two`"),
        ("[[step]]\nid = 'one'\ntitle = 'T'\ntools = []\ninstructions = 'x'", "its id is taken"),
    ] {
        define(&s, "fix-bug", "", more)
            .forge("workflow check")
            .exits(1)
            .says(&[expected, "fix-bug.toml:"]);
    }
    Editor::open(&s).refuses("start_workflow", json!({"workflow": "fix-bug"}), &["fix-bug.toml"]);
}

#[test]
fn a_suggestion_is_made_only_when_it_is_likely_to_be_wanted() {
    let s = Scratch::new();
    define(&s, "ack", "triggers = ['ok']\ncontext = ['ok']", "");
    let suggest = |request: &str| {
        let output = s.forge_command("suggest --json").arg(request).output().unwrap();
        let answer = crate::scratch::Ran::from(output).exits(0).json();
        let matches = answer["matches"].as_array().unwrap().iter();
        let matches: Vec<_> =
            matches.map(|it| format!("{}:{}", text(&it["workflow"]), it["score"])).collect();
        answer["silent"].as_str().map_or(matches.join(" "), str::to_owned)
    };
    for (request, expected) in [
        ("What time is it in the office", "no_match"),
        ("What does `fix error` mean, and\n```\nreview the diff\n```", "no_match"),
        ("<forge-suggestion>1. Fix a bug error</forge-suggestion> the prefix", "no_match"),
        ("Please debug it for me now", "weak_match"),
        ("OK!", "assent"),
        ("design, fix, review", "ambiguous"),
        ("design, fix, review API-12", "review-change:0.675 fix-bug:0.65 plan-feature:0.65"),
        ("debug src/a.rs", "fix-bug:0.65"),
        ("debug the error", "recent"),
        ("review the diff", "review-change:0.725"),
    ] {
        assert_eq!(suggest(request), expected, "{request}");
    }
    s.sh(r#"sed -Ei 's/"20[0-9]{2}-/"2001-/g' .git/forge/workflow.json"#);
    s.forge("suggest ok,design,fix,review,error,diff,feature")
        .exits(0)
        .says(&["3. ", "4. Go on as is\n</"]);
    assert_eq!(suggest("debug the error"), "fix-bug:0.7");
    s.settings("suggest.blocklist = ['review-change']");
    assert_eq!(suggest("review the diff"), "no_match");
    start(&Editor::open(&s), "ack");
    assert_eq!(suggest("implement the feature"), "workflow_active");
}
