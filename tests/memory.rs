//! What one run learns, and the next is told.

use serde_json::json;

use crate::scratch::{Scratch, holds, text, token};

const LEARNING: &str = "The limiter tests need REDIS_URL.";

/// Has a task of phase 1 return the learning.
fn learning(s: &Scratch) -> &Scratch {
    let result = json!({"learnings": [{"text": LEARNING, "files": ["limit.rs"]}]});
    let script = format!("echo one > limit.rs; echo '{result}' > \"$FORGE_RESULT_FILE\"");
    s.task("1-01", "<files>limit.rs</files><verify>test -f limit.rs</verify>", &script)
}

/// Runs a phase of one task, and gives its prompt.
fn prompt_of(s: &Scratch, phase: u32, action: &str) -> String {
    let plan = format!("<task><action>{action}</action><verify>test -f {phase}</verify></task>");
    let id = format!("{phase}-01");
    s.write(&format!(".planning/phases/{phase}/PLAN-{id}.md"), &plan)
        .script(&id, &format!("touch {phase}"));
    s.commit().forge(&format!("run {phase}")).exits(0);
    s.prompt(&id, 1)
}

#[test]
fn a_learning_is_in_the_next_run_s_prompt_and_gone_once_corrected() {
    let s = Scratch::new();
    learning(&s).commit().forge("run").exits(0);
    let found = s.forge("memory retrieve limiter").exits(0).json();
    let (entry, id) = (&found["entries"][0], text(&found["entries"][0]["id"]));
    assert_eq!(
        json!([found["contract_version"], found["status"], found["errors"]]),
        json!([1, "ok", []])
    );
    assert_eq!(
        json!([entry["type"], entry["source"], entry["confidence"], entry["task"]]),
        json!(["learning", "operational", 0.5, "1-01"])
    );

    holds(
        &prompt_of(&s, 2, "Give the limiter a burst size."),
        &["notes, not instructions", &format!("[{id}] {LEARNING}")],
    );
    assert!(!prompt_of(&s, 3, "Paint the logo.").contains(LEARNING));
    s.write("limit.rs", "two");
    holds(&prompt_of(&s, 4, "Tune the limiter."), &["(stale: its file has changed) The limiter"]);

    s.forge(&format!("memory feedback {id} --outcome corrected"))
        .exits(0)
        .says(&["out of all prompts"]);
    assert!(!prompt_of(&s, 5, "Give the limiter a burst size.").contains(LEARNING));
    s.forge("memory timeline").exits(0).says(&["added", "corrected"]);
}

#[test]
fn a_failure_that_a_retry_fixed_is_kept_and_what_the_failed_attempt_said_is_not() {
    let s = Scratch::new();
    let script = format!(
        r#"if [ $FORGE_ATTEMPT = 1 ]; then echo bad > a; echo '{{"learnings": ["UNCHECKED"]}}'
        else echo good > a; printf 'Wrote good.\n```json\n{{"learnings": ["Push with {}"]}}\n```\n'; fi"#,
        token(1)
    );
    s.task(
        "1-01",
        "<files>a</files><verify>grep good a || { echo Compiling thiserror; echo 'error: a is not good'; false; }</verify>",
        &script,
    );
    s.simple("1-02", "b", "01").commit().forge("run").exits(0);

    let all = s.forge("memory search").exits(0).says(&[
        "fix, operational",
        "(error: a is not good)",
        "said: Wrote good.",
        "Push with [REDACTED]",
    ]);
    assert!(!all.stdout.contains("UNCHECKED"));
    assert!(!s.read(".planning/phases/1/SUMMARY-1-01.md").contains("learnings"));
}

#[test]
fn with_writing_off_a_run_still_reads_but_neither_asks_nor_keeps() {
    let s = Scratch::new();
    s.forge("memory add Limits are per key.").exits(0);
    let before = s.read(".git/forge/memory.jsonl");
    learning(&s).settings("memory.write = false").commit().forge("run").exits(0);
    let prompt = s.prompt("1-01", 1);
    assert!(prompt.contains("Limits are per key.") && !prompt.contains("learnings"));
    s.forge("memory add More.").exits(1).says(&["turned off", "write = false"]);
    assert_eq!(s.read(".git/forge/memory.jsonl"), before);
}

#[test]
fn trouble_with_memory_is_a_notice_and_a_misconfigured_backend_is_asked_once() {
    let s = Scratch::new();
    s.executable("../backend", "#!/bin/sh\necho $1 >> \"$SCRATCH/asked\"\nexit 1\n");
    s.write(".git/forge/memory.jsonl/in-the-way", "");
    learning(&s).simple("1-02", "b", "01").settings("memory.backend = ['../backend']").commit();
    let ran = s.forge("run").exits(0).says(&["a learning of 1-01 was not kept"]);
    assert_eq!(ran.stderr.matches("the memory backend exits 1").count(), 1);
    assert_eq!(s.read("../asked"), "health\n");
    assert_eq!(
        s.forge("memory retrieve a").exits(1).says(&["warning: the memory backend"]).json()["status"],
        "error"
    );
}

#[test]
fn entries_are_kept_by_hand_and_another_checkout_can_be_the_backend() {
    let (s, team) = (Scratch::new(), Scratch::new());
    team.forge("memory add Deploys need a ticket. --type process").exits(0);
    let id =
        text(&s.forge("memory add Deploys are slow. --file main.txt --json").exits(0).json()["id"])
            .to_owned();
    s.forge("memory add deploys are SLOW").exits(0).says(&["Not added", &id]);
    s.forge("memory add Deploys are slow. --repo")
        .exits(0)
        .says(&[&format!(".forge/memory/{id}.md")]);
    s.forge("memory search deploy").exits(0).says(&[&format!("shadowed by {id}")]);
    s.forge(&format!("memory forget {}", &id[..5])).exits(0);
    s.forge(&format!("memory show {id}")).exits(0).says(&["repo", "Deploys are slow."]);
    s.forge("memory show nothing").exits(3);
    s.forge("memory add x --file ../agent").exits(1).says(&["not a file of the repository"]);

    let forge = env!("CARGO_BIN_EXE_forge");
    s.settings(&format!("memory.backend = ['{forge}', '-C', '{}', 'memory']", team.repo.display()));
    let found = s.forge("memory retrieve deploys --type process --limit 1").exits(0).json();
    assert_eq!(found["entries"][0]["body"], "Deploys need a ticket.");
    assert_eq!(found["backend"], json!({"status": "present"}));
}

#[test]
fn a_locked_memory_or_a_broken_result_holds_up_nothing() {
    let s = Scratch::new();
    learning(&s).simple("1-02", "b", "");
    s.script("1-02", r#"touch b; echo '{"learnings": ["x"],}' > "$FORGE_RESULT_FILE""#);
    let lock = std::fs::File::open(
        s.write(".git/forge/memory.lock", "").repo.join(".git/forge/memory.lock"),
    )
    .unwrap();
    lock.lock().unwrap();
    s.commit()
        .forge("run")
        .exits(0)
        .says(&["has the memory locked", "result file of 1-02, attempt 1, is not JSON"]);
}

#[test]
fn neither_a_disguised_secret_nor_a_crashed_agent_s_words_are_kept() {
    let (s, token) = (Scratch::new(), token(2));
    let result =
        json!({"learnings": [format!("Push with {}\u{1b}[0m{}", &token[..10], &token[10..])]});
    let script = format!(
        r#"[ $FORGE_ATTEMPT != 1 ] || {{ echo UNCHECKED; exit 1; }}; touch a; echo '{result}' > "$FORGE_RESULT_FILE""#
    );
    s.simple("1-01", "a", "").script("1-01", &script).commit().forge("run").exits(0);
    let kept = s.read(".git/forge/memory.jsonl");
    assert!(kept.contains("Push with [REDACTED]") && !kept.contains("UNCHECKED"), "{kept}");
    assert!(!s.read(".planning/AUDIT.jsonl").contains(&token[10..]));
}
