//! `forge install`, and the hooks that it sets up.

use serde_json::{Value, json};

use crate::mcp::Editor;
use crate::scratch::{Scratch, holds, text, token};
use crate::workflows::{define, start};

/// What the hook prints, if anything.
fn hook(s: &Scratch, client: &str, mut input: Value) -> Value {
    input["cwd"] = json!(s.repo);
    let printed = s
        .write("../input", &input.to_string())
        .sh(&format!("cd /; $FORGE hook {client} < $SCRATCH/input"));
    if printed.is_empty() { Value::Null } else { serde_json::from_str(&printed).unwrap() }
}

/// Why Claude Code or Codex is denied the call, or nothing.
fn denial(s: &Scratch, tool: &str, input: Value) -> String {
    let answer = hook(
        s,
        "claude",
        json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input}),
    );
    answer["hookSpecificOutput"]["permissionDecisionReason"].as_str().unwrap_or_default().to_owned()
}

fn patch(body: &str) -> Value {
    json!({"command": format!("*** Begin Patch\n*** Update File: main.txt\n@@\n{body}\n*** End Patch\n")})
}

#[test]
fn writes_are_denied_under_a_lock_or_a_question_and_reads_never_are() {
    let s = Scratch::new();
    let edit = json!({"file_path": s.repo.join("src/new.rs"), "content": "x"});
    let writes = [
        ("Write", edit.clone()),
        ("mcp__files__edit_file", json!({"path": "main.txt"})),
        ("run_shell_command", json!({"command": "touch repo/x", "dir_path": ".."})),
        ("apply_patch", patch("+x")),
        ("Bash", json!({"command": "cargo test && echo x > main.txt"})),
    ];
    let all_say = |part: &str| {
        for (tool, input) in &writes {
            let reason = denial(&s, tool, input.clone());
            assert!(
                reason.contains(part) && reason.is_empty() == part.is_empty(),
                "{tool}: {reason}"
            );
        }
        for (tool, input) in [
            ("Read", json!({"file_path": "main.txt"})),
            ("Bash", json!({"command": "grep -rn x . 2>/dev/null | tee ../found"})),
            ("Bash", json!({"command": "cd .. && mkdir repro; t=$(mktemp); git diff > $t"})),
            ("run_shell_command", json!({"command": "touch x", "dir_path": ".."})),
            ("mcp__git__get_commit_patch", json!({"path": "main.txt"})),
            ("TodoWrite", json!({"todos": []})),
            ("mcp__forge__update_state", json!({"summary": "x"})),
        ] {
            assert_eq!(denial(&s, tool, input), "", "{tool}");
        }
    };
    all_say("");
    let editor = Editor::open(&s);
    let step = start(&editor, "fix-bug");
    all_say("only reads. Finish it with `update_state`");
    editor.call("update_state", json!({"step_token": step, "summary": "A typo"}));
    all_say("Shall I make this fix?\n1. Yes");

    let call =
        |event, tool| json!({"hook_event_name": event, "tool_name": tool, "tool_input": edit});
    assert_eq!(hook(&s, "gemini", call("BeforeTool", "write_file"))["decision"], "deny");
    assert_eq!(hook(&s, "cursor", call("preToolUse", "Write"))["permission"], "deny");
    editor.call("update_state", json!({"step_token": step, "answer": "1"}));
    all_say("");
    assert_eq!(s.events("workflow_write_denied").len(), 12);
}

#[test]
fn a_write_that_adds_a_secret_is_denied_and_one_that_removes_it_is_not() {
    let (s, secret) = (Scratch::new(), token(1));
    let edit = |old: &str, new: &str| json!({"file_path": "a", "edits": [{"old_string": old, "new_string": new}]});
    for (tool, input, is_denied) in [
        ("Write", json!({"file_path": "../elsewhere", "content": secret}), true),
        ("MultiEdit", edit("x", &secret), true),
        ("apply_patch", patch(&format!("+{secret}")), true),
        ("Bash", json!({"command": format!("cat > a <<E\n{secret}\nE")}), true),
        ("MultiEdit", edit(&secret, "x"), false),
        ("apply_patch", patch(&format!(" {secret}\n-{}\n+x", token(2))), false),
        ("Bash", json!({"command": format!("grep -r {secret} .")}), false),
    ] {
        let reason = denial(&s, tool, input.clone());
        assert_eq!(reason.contains("Read it from the environment"), is_denied, "{input}");
        assert!(!reason.contains(&secret));
    }
}

#[test]
fn a_stop_is_told_of_an_unfinished_step_once_and_broken_input_denies_nothing() {
    let s = Scratch::new();
    let stop = || hook(&s, "codex", json!({"hook_event_name": "Stop", "stop_hook_active": false}));
    assert_eq!(stop(), Value::Null);
    let editor = Editor::open(define(&s, "own", "", ""));
    let step = start(&editor, "own");
    editor.call(
        "update_state",
        json!({"step_token": step, "question": "Which?", "options": ["A", "B"]}),
    );
    assert_eq!(stop(), Value::Null);
    editor.call("update_state", json!({"step_token": step, "answer": "A"}));
    holds(text(&stop()["reason"]), &[r#"step 1 of 1 of "own" (First) is not finished"#]);
    assert_eq!(stop(), Value::Null);

    s.forge("hook claude").exits(1).says(&["cannot be read"]);
    s.write(".git/forge/workflow.json", "{")
        .forge("workflow status")
        .exits(1)
        .says(&["remove that file"]);
    assert_eq!(denial(&s, "Read", json!({"file_path": "a"})), "");
}

#[test]
fn installing_merges_repeats_and_is_undone_to_the_byte() {
    let s = Scratch::new();
    let hooks =
        r#""hooks": {"Stop": [{"hooks": [{"type": "command", "command": "other hook codex"}]}]}"#;
    let settings = format!("{{\n    // Mine\n    \"z\": 1,\n    {hooks},\n    \"a\": 2\n}}\n");
    s.write(".claude/settings.json", &settings.replace(&format!("    {hooks},\n"), ""));
    s.write(
        ".gemini/settings.json",
        &format!("\u{feff}{}", settings.replace('\n', "\r\n").replace(hooks, "\"m\": []")),
    );
    s.write(
        ".codex/hooks.json",
        &format!("{:#}\n", serde_json::from_str::<Value>(&format!("{{{hooks}}}")).unwrap()),
    );
    s.write(".codex/config.toml", "# Mine\nmodel = 'x'\n\n[mcp_servers.other]\ncommand = 'y'\n")
        .commit();
    let changed = || s.sh("git status --porcelain");
    for (client, files) in [
        ("claude", ".mcp.json .claude/settings.json"),
        ("codex", ".codex/config.toml .codex/hooks.json"),
        ("gemini", ".gemini/settings.json"),
        ("cursor", ".cursor/mcp.json .cursor/hooks.json"),
    ] {
        s.forge(&format!("install {client} --dry-run"))
            .exits(0)
            .says(&["would create", "not on PATH"]);
        assert_eq!(changed(), "");
        s.forge(&format!("install {client} --command /old/forge")).exits(0);
        s.forge(&format!("install {client}")).exits(0);
        let installed = s.sh(&format!("cat {files} .{client}/skills/forge/SKILL.md"));
        holds(&installed, &[r#""mcp"]"#, "only when the user asks for Forge by name"]);
        assert_eq!(
            (
                installed.matches(&format!("\"forge hook {client}\"")).count(),
                installed.contains("/old")
            ),
            (2, false)
        );
        let again = s.forge(&format!("install {client} --json")).exits(0).json();
        assert!(again["files"].as_array().unwrap().iter().all(|it| it["effect"] == "unchanged"));
        s.forge(&format!("install {client} --remove")).exits(0);
        assert_eq!(changed(), "", "{}", s.sh("git diff"));
    }
    assert!(!s.exists(".cursor"));
}

#[test]
fn what_cannot_be_merged_is_refused_and_nothing_of_the_user_s_is_lost() {
    let s = Scratch::new();
    s.write(".claude/settings.json", "{\n\"a\": 1\n\"b\": 2}")
        .forge("install claude")
        .exits(1)
        .says(&["settings.json:"]);
    assert!(!s.exists(".mcp.json"));
    s.sh("echo '{}' > ../shared.json; chmod 600 ../shared.json; ln -sf ../../shared.json .claude/settings.json");
    let other = r#"{"mcpServers": {"forge": {"command": "npx", "args": ["theirs", "mcp"]}}}"#;
    s.write(".mcp.json", other)
        .forge("install claude")
        .exits(1)
        .says(&["another MCP server named `forge`"]);
    s.forge("install claude --remove").exits(0);
    assert_eq!(s.read(".mcp.json"), other);

    s.write(".mcp.json", "").write(".claude/skills/forge/SKILL.md", "Mine");
    s.forge("install claude").exits(0).says(&["which is your own"]);
    holds(
        &s.sh("cat ../shared.json .claude/skills/forge/SKILL.md; ls -l ../shared.json"),
        &["forge hook", "Mine", "-rw-------"],
    );
}
