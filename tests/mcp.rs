//! The MCP server's tools, through the official SDK's client.

use rmcp::model::CallToolRequestParams;
use rmcp::service::RunningService;
use rmcp::{RoleClient, ServiceExt};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::scratch::{Scratch, holds, text, token};

pub(crate) struct Editor {
    client: RunningService<RoleClient, ()>,
    server: tokio::process::Child,
    runtime: Runtime,
}

impl Editor {
    pub(crate) fn open(s: &Scratch) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let (client, server) = runtime.block_on(async {
            let mut command = tokio::process::Command::from(s.forge_command("mcp"));
            let pipe = std::process::Stdio::piped;
            let mut server =
                command.stdin(pipe()).stdout(pipe()).kill_on_drop(true).spawn().unwrap();
            let pipes = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
            (().serve(pipes).await.unwrap(), server)
        });
        Self { client, server, runtime }
    }

    #[track_caller]
    pub(crate) fn call(&self, tool: &'static str, arguments: Value) -> Value {
        let (is_error, answer) = self.ask(tool, arguments);
        assert!(!is_error, "{answer}");
        serde_json::from_str(&answer).unwrap()
    }

    #[track_caller]
    pub(crate) fn refuses(&self, tool: &'static str, arguments: Value, parts: &[&str]) {
        let (is_error, answer) = self.ask(tool, arguments);
        assert!(is_error, "{answer}");
        holds(&answer, parts);
    }

    pub(crate) fn ask(&self, tool: &'static str, arguments: Value) -> (bool, String) {
        let request =
            CallToolRequestParams::new(tool).with_arguments(arguments.as_object().unwrap().clone());
        let result = self.runtime.block_on(self.client.call_tool(request)).unwrap();
        (result.is_error == Some(true), result.content[0].as_text().unwrap().text.clone())
    }

    /// Closes the server's input, and waits for it to exit.
    pub(crate) fn leave(mut self) {
        self.runtime.block_on(async {
            self.client.cancel().await.unwrap();
            assert!(self.server.wait().await.unwrap().success());
        });
    }
}

#[test]
fn each_tool_answers_as_its_command_does_and_none_approves() {
    let s = Scratch::new();
    s.write("base.py", "class Base:\n    pass\n")
        .write("app.py", "from base import Base\nclass App(Base):\n    pass\n");
    s.simple("1-01", "a", "").commit();
    let editor = Editor::open(&s);
    let tools = editor.runtime.block_on(editor.client.list_all_tools()).unwrap();
    assert_eq!(tools.len(), 18);
    assert!(
        tools
            .iter()
            .all(|tool| !tool.name.contains("approve") && tool.input_schema["type"] == "object")
    );

    for (tool, arguments, command) in [
        ("graph_find", json!({"text": "base", "kind": "class"}), "graph find base --kind class"),
        ("graph_impact", json!({"names": ["Base"]}), "graph impact Base --depth 3"),
        ("graph_implements", json!({"name": "Base"}), "graph implements Base"),
        ("graph_path", json!({"from": "App", "to": "Base"}), "graph path App Base"),
        ("graph_report", json!({}), "graph report"),
        (
            "run_gate",
            json!({"gate": "tier", "change": "HEAD~1...HEAD"}),
            "gate tier --range HEAD~1...HEAD",
        ),
        ("plan_show", json!({"phase": "1"}), "plan show 1"),
        ("plan_check", json!({}), "plan check"),
        ("status", json!({}), "status"),
    ] {
        let mut answer = editor.call(tool, arguments);
        answer.as_object_mut().unwrap().remove("paging").unwrap();
        assert_eq!(answer, s.forge(&format!("{command} --json")).json(), "{tool}");
    }
    editor.call("steer", json!({"text": "Use tabs", "task": "1-01"}));
    s.forge("steer").exits(0).says(&["Use tabs"]);
    let added = editor.call("memory_add", json!({"text": "The tests need a database"}));
    editor.call("memory_feedback", json!({"id": added["id"], "outcome": "useful"}));
    assert_eq!(
        editor.call("memory_search", json!({"query": "database"}))["entries"][0]["feedback"]["useful"],
        1
    );
    assert_eq!(s.forge("memory search --json").json()["entries"][0]["origin"], "agent");
    editor.leave();
}

#[test]
fn a_long_answer_comes_in_pages_and_a_bad_call_says_why() {
    let s = Scratch::new();
    s.write("many.py", &(0..600).map(|n| format!("def step_{n}(): pass\n")).collect::<String>());
    let editor = Editor::open(&s);
    let (mut names, mut page) = (std::collections::BTreeSet::new(), json!(1));
    while !page.is_null() {
        let answer = editor.call("graph_find", json!({"text": "step_", "page": page}));
        assert!(answer.to_string().len() < 14_000);
        names.extend(
            answer["matches"].as_array().unwrap().iter().map(|it| text(&it["id"]).to_owned()),
        );
        page = answer["paging"]["next_page"].clone();
    }
    assert_eq!(names.len(), 600);
    editor.refuses("graph_find", json!({"text": "step_", "page": 99}), &["there is no page 99"]);
    editor.refuses("graph_find", json!({"name": "x"}), &["unknown field `name`"]);
    editor.refuses(
        "graph_impact",
        json!({"names": ["stap_1"]}),
        &["the nearest names are", "step_1"],
    );
    editor.refuses("run_gate", json!({"gate": "tests", "file": "-"}), &["cannot read"]);
}

#[test]
fn a_gate_judges_what_is_not_committed_and_no_answer_holds_a_secret() {
    let (s, secret) = (Scratch::new(), token(1));
    let editor = Editor::open(s.write("new.py", &format!("key = '{secret}'\n")));
    let verdict = editor.call("run_gate", json!({"gate": "secrets"}));
    assert_eq!(json!([verdict["ok"], verdict["findings"][0]["file"]]), json!([false, "new.py"]));
    s.forge("gate secrets --uncommitted").exits(1);
    for (tool, arguments) in [
        ("graph_find", json!({"text": secret})),
        ("steer", json!({"text": format!("Use {secret}")})),
        ("start_workflow", json!({"workflow": secret})),
        ("start_workflow", json!({"workflow": "fix-bug", "request": secret})),
    ] {
        assert!(!editor.ask(tool, arguments).1.contains(&secret), "{tool}");
    }
    s.sh(&format!("! grep -r {secret} .git/forge/workflow.json .planning"));
}
