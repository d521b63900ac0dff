//! What `forge ui` serves, to whom, and what it lets them change.

use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::{Value, json};

use crate::scratch::{Scratch, holds, text, token};
use crate::wire::Message;

pub(crate) struct Ui {
    process: Child,
    pub url: String,
    host: String,
    token: String,
}

impl Ui {
    pub(crate) fn start(s: &Scratch) -> Self {
        let mut process =
            s.forge_command("ui").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let url = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) = url.strip_prefix("http://").unwrap().split_once("/?token=").unwrap();
        Self { process, host: host.to_owned(), token: token.to_owned(), url }
    }

    fn request(&self, route: &str, body: impl ToString) -> Message {
        let request = Message::new(&format!("{route} HTTP/1.1"), body).with("host", &self.host);
        request.with("authorization", format!("Bearer {}", self.token))
    }

    fn open(&self, request: &Message) -> (Option<Message>, TcpStream) {
        let socket = TcpStream::connect(&self.host).unwrap();
        request.write(&socket);
        (Message::read(&socket), socket)
    }

    fn ask(&self, request: &Message) -> Message {
        self.open(request).0.unwrap()
    }

    fn get(&self, path: &str) -> Message {
        self.ask(&self.request(&format!("GET /api/{path}"), ""))
    }

    fn preview(&self, mut wish: Value) -> Value {
        wish["phase"] = "1".into();
        self.ask(&self.request("POST /api/preview", wish)).json()
    }

    fn confirm(&self, preview: &Value) -> Message {
        self.ask(
            &self.request("POST /api/confirm", json!({"confirmation": preview["confirmation"]})),
        )
    }

    #[track_caller]
    fn change(&self, wish: Value) {
        let done = self.confirm(&self.preview(wish));
        assert_eq!(done.status(), 200, "{}", done.body);
    }
}

impl Drop for Ui {
    fn drop(&mut self) {
        let _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

#[test]
fn only_a_request_with_the_token_from_the_page_itself_is_answered() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").commit();
    let (ui, other) = (Ui::start(&s), Ui::start(&s));
    for route in
        ["GET /", "GET /api/overview", "GET /api/events", "POST /api/preview", "GET /nothing"]
    {
        let status = |name, value: &str| ui.ask(&ui.request(route, "").with(name, value)).status();
        assert_eq!(status("authorization", ""), 401);
        assert_eq!(status("authorization", &format!("Bearer {}", other.token)), 401);
        assert_eq!(status("host", &ui.host.replace("127.0.0.1", "rebound.example")), 403);
        assert_eq!(status("origin", &format!("http://{}", other.host)), 403);
        assert_eq!(status("origin", "null"), 403);
    }
    let by_url = |route| {
        ui.ask(&ui.request(&format!("{route}?token={}", ui.token), "").with("authorization", ""))
    };
    let page = by_url("GET /");
    assert_eq!((page.status(), by_url("POST /api/preview").status()), (200, 401));
    holds(
        page.header("content-security-policy"),
        &["default-src 'none'", "frame-ancestors 'none'"],
    );
    assert!(!page.body.contains(&ui.token));
    assert_eq!(s.sh(&format!("grep -rl {} .. || true", ui.token)), "");

    for path in [
        "task?task=../../../forge.toml",
        "task?task=1-01%2F..",
        "overview?phase=..",
        "../forge.toml",
    ] {
        assert_eq!(ui.get(path).status(), 404, "{path}");
    }
    let sized = |length| ui.ask(&ui.request("POST /api/preview", " ".repeat(length))).status();
    assert_eq!((sized(64 << 10), sized((64 << 10) + 1)), (400, 413));
}

#[test]
fn four_streams_and_64_connections_are_the_most() {
    let s = Scratch::new();
    s.simple("1-01", "a", "").commit();
    let ui = Ui::start(&s);
    // A stream is never dropped for being idle, but a connection is, so those are opened quickly.
    let held = Vec::from_iter((0..64).map(|_| ui.open(&ui.request("GET /api/events", ""))));
    let statuses = Vec::from_iter(held.iter().map(|(answer, _)| answer.as_ref().unwrap().status()));
    assert_eq!(statuses, [&[200; 4][..], &[429; 60]].concat());
    assert!(ui.open(&ui.request("GET /", "")).0.is_none());
}

#[test]
fn a_finished_run_shows_its_time_its_evidence_and_its_reach_and_no_secret() {
    let s = Scratch::new();
    s.write("lib.py", "def f(): pass\n")
        .write("app.py", "import lib\n")
        .write("top.py", "import app\n");
    let script = format!(
        "echo said {}; [ $FORGE_ATTEMPT = 1 ] && x=1 || x=2; echo \"x = $x\" >> lib.py",
        token(1)
    );
    s.task("1-01", "<files>lib.py</files><verify>grep -q 'x = 2' lib.py</verify>", &script);
    s.simple("1-02", "b", "01").commit().forge("run").exits(0);
    let ui = Ui::start(&s);
    let overview = ui.get("overview").json();
    assert_eq!(overview["critical_path"], json!(["1-01", "1-02"]));
    let spans =
        overview["tasks"][0]["spans"].as_array().unwrap().iter().filter(|it| it["kind"] != "queue");
    let spans = Vec::from_iter(
        spans.map(|it| format!("{} {} {}", it["attempt"], text(&it["kind"]), it["failed"])),
    );
    assert_eq!(spans, ["1 agent false", "1 verify true", "2 agent false", "2 verify false"]);

    let first = ui.get("task?task=1-01&attempt=1");
    holds(&first.body, &["said [REDACTED", "+x = 1", "Do 1-01.", "grep -q 'x = 2' lib.py"]);
    assert!(!first.body.contains(&token(1)));
    let map = ui.get("map?task=1-01").json();
    let file = |kind: &str| {
        text(&map["outline"]["files"][map["reach"][kind][0].as_u64().unwrap() as usize])
    };
    assert_eq!(["changed", "direct", "indirect"].map(file), ["lib.py", "app.py", "top.py"]);
}

#[test]
fn a_confirmation_counts_once_and_only_for_what_was_shown() {
    let s = Scratch::new();
    s.simple("1-01", "auth.py", "").script("1-01", "echo try $FORGE_ATTEMPT > auth.py").commit();
    s.forge("run").exits(10);
    let (ui, approve) = (Ui::start(&s), json!({"action": "approve", "task": "1-01"}));
    let stale = ui.preview(approve.clone());
    holds(text(&stale["diff"]), &["+try 1"]);
    ui.change(json!({"action": "reject", "task": "1-01", "text": "Use the library"}));
    s.forge("run").exits(10);
    holds(&s.prompt("1-01", 2), &["Use the library"]);
    holds(&ui.confirm(&stale).body, &["no longer what was shown"]);

    s.settings("gates.approvers = ['lead@example.com']");
    holds(&ui.preview(approve.clone()).to_string(), &["not among the approvers"]);
    s.settings("");
    let fresh = ui.preview(approve);
    assert_eq!(ui.confirm(&json!({"confirmation": ui.token})).status(), 409);
    assert_eq!((ui.confirm(&fresh).status(), ui.confirm(&fresh).status()), (200, 409));
    s.forge("run").exits(0);
    assert_eq!(s.read("auth.py"), "try 2\n");
    let audited = s.events("panel_change_confirmed");
    assert_eq!((audited.len(), text(&audited[1]["by"])), (2, "Tess <tess@example.com>"));
}

#[test]
fn a_live_run_is_answered_steered_and_paused_by_a_person_and_not_by_its_agent() {
    let s = Scratch::new();
    let asks = "if grep -q Keep-it; then touch a; else $FORGE decide 'Drop it?' --reason destructive-action-required; fi";
    s.simple("1-01", "a", "")
        .script("1-01", asks)
        .simple("1-02", "b", "")
        .simple("1-03", "c", "02");
    let ui = Ui::start(s.commit());
    let wish = json!({"phase": "1", "action": "pause", "pause": "now"});
    let script = format!(
        r#"await attempt_finished 1-01; exec 3<>/dev/tcp/{}
        printf 'POST /api/preview HTTP/1.0\r\nHost: {}\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\n\r\n%s' '{wish}' >&3
        cat <&3 > $SCRATCH/told; announce asked; await task_landed 1-01; announce landed; await_news go; touch b"#,
        ui.host.replace(':', "/"),
        ui.host,
        ui.token,
        wish.to_string().len()
    );
    let mut run = s.script("1-02", &script).start_with("run -j 2");
    s.await_news("asked");
    holds(&s.read("../told"), &["an agent or a check cannot change a run"]);
    let need = ui.get("overview").json()["needs"][0].take();
    ui.change(json!({"action": "answer", "question": need["id"], "text": "Keep-it"}));
    s.await_news("landed");
    ui.change(json!({"action": "steer", "task": "1-03", "text": "Mind the gap"}));
    ui.change(json!({"action": "pause", "pause": "after_tasks"}));
    s.announce("go");
    assert_eq!(run.wait().unwrap().code(), Some(0));
    assert_eq!(s.states(), "1-01:landed:2 1-02:landed:1 1-03:pending:0");
    s.forge("run").exits(0);
    holds(&s.prompt("1-03", 1), &["Mind the gap"]);
}
