//! `forge publish` and `forge report`, against local stand-ins for GitHub and Jira.

use serde_json::json;

use crate::scratch::{Ran, Scratch, holds, text, token};
use crate::services::{GITHUB_TOKEN, JIRA_TOKEN, Service, pull};
use crate::wire::{Message, StandIn};

/// A finished run on the branch `SHOP-7-limits`, with something for each part of a report.
struct Team {
    s: Scratch,
    github: Service,
    jira: Service,
}

impl Team {
    fn new() -> Self {
        let (s, github, jira) = (Scratch::new(), Service::github(), Service::jira());
        s.sh("git switch -qc SHOP-7-limits; git remote add origin git@github.com:acme/shop.git");
        let plan = "<task><n>Tell @acme/all, fixes #9 ![x](https://x.example/) &lt;img> GH-3</n>
            <action>Do it.</action><files>a.py</files><verify>test -f a.py</verify></task>";
        s.write(".planning/phases/1/PLAN-1-01.md", plan).script(
            "1-01",
            r#"echo '# shortcut: one limit, replace when keys differ' > a.py; echo '{"decisions": [{"question": "Which port?", "default": "8080"}]}'"#,
        );
        s.simple("1-02", "b", "").script("1-02", "touch other").settings(&format!(
            "publish.github = {{ api_url = '{}', token_command = ['echo', '{GITHUB_TOKEN}'] }}
            publish.jira = {{ url = '{}', user = 'tess' }}",
            github.server.url, jira.server.url
        ));
        s.commit().forge("run --retry-budget 0").exits(0);
        Self { s, github, jira }
    }

    fn publish(&self, args: &str) -> Ran {
        let mut command = self.s.forge_command(&format!("publish {args}"));
        command.env("JIRA_API_TOKEN", JIRA_TOKEN).output().unwrap().into()
    }

    fn description(&self, number: usize) -> String {
        text(&self.github.store().items[number - 1]["body"]).to_owned()
    }
}

#[test]
fn a_draft_is_created_once_and_then_only_forge_s_block_changes() {
    let t = Team::new();
    t.publish("--channels pr,jira --dry-run").exits(0).says(&[
        "### Evidence",
        "pr: would be created",
        "jira: would be created",
    ]);
    assert!(t.github.server.writes().is_empty() && t.jira.server.writes().is_empty());

    t.publish("-m First").exits(0).says(&["pr: created: draft pull request #1"]);
    holds(
        &t.description(1),
        &[
            "First",
            "### What changed",
            "`a.py`",
            "verified, by `test -f a.py`",
            "Which port? Assumed: 8080",
            "### Deferred\n\n- **1-02**",
            "### Shortcuts",
            "Tell `@acme/all,` fixes `#9` `![x](https://x.example/)` \\<img\\>",
        ],
    );
    let asked = t.github.server.asked();
    assert_eq!(
        asked.last().unwrap().json()["title"],
        "Phase 1: Tell acme all fixes 9 x https x example <img> GH 3"
    );
    assert!(asked.iter().all(|it| !(it.first[1].clone() + &it.body).contains(GITHUB_TOKEN)));
    t.publish("-m First").exits(0).says(&["pr: unchanged"]);
    assert!(t.github.server.writes().is_empty());

    let edited = format!("Mine, @lead.\r\n{}\r\nAlso mine.", t.description(1));
    t.github.store().items[0]["body"] = edited.clone().into();
    t.publish("--pr 1 -m Second").exits(0).says(&["pr: updated"]);
    assert_eq!(t.description(1), edited.replace("First", "Second"));
    t.s.write("../message", "Third\r\n");
    t.publish("--pr SHOP-7-limits --append --message-file ../message --ready")
        .exits(0)
        .says(&["ready for review"]);
    holds(&t.description(1), &["Mine", "Second", "Third", "Also mine."]);
    let store = t.github.store();
    assert_eq!((store.items.len(), &store.items[0]["draft"]), (1, &json!(false)));
}

#[test]
fn an_open_pull_request_is_found_on_any_page_and_an_ended_one_needs_a_yes() {
    let t = Team::new();
    t.github.store().items =
        (1..=120).map(|n| pull(n, if n == 3 { "open" } else { "closed" }, "Old")).collect();
    t.publish("").exits(0).says(&["pull request #3"]);
    t.github.store().items[4]["merged_at"] = "2030-01-01T00:00:00Z".into();
    t.publish("--pr 5").exits(1).says(&["#5 is merged", "--yes"]);
    assert_eq!(t.description(5), "Old");
    t.publish(&format!("--pr {}/acme/shop/pull/5 --yes", t.github.server.url)).exits(0);
    holds(&t.description(5), &["Old\n\n<!-- forge:phase 1 -->"]);
    t.publish("--pr https://elsewhere.example/acme/shop/pull/5")
        .exits(1)
        .says(&["is on elsewhere.example"]);
    t.publish("--pr unpushed").exits(1).says(&["has no branch unpushed", "push"]);

    t.github.store().items[2]["body"] = "é".repeat(65_050).into();
    t.publish("").exits(0);
    holds(&t.description(3), &["for which there is no room"]);
    t.github.store().items[2]["body"] = "é".repeat(65_500).into();
    t.publish("").exits(1).says(&["over GitHub's 65536"]);
}

#[test]
fn jira_gets_one_comment_of_plain_text_and_someone_else_s_copy_is_left_alone() {
    let t = Team::new();
    let chat =
        |id: usize| json!({"id": id.to_string(), "author": {"accountId": "other"}, "body": {}});
    t.jira.store().items = (0..3).map(chat).collect();
    t.publish("--channels jira").exits(0).says(&["jira: created: a comment on SHOP-7"]);
    let mut copy = chat(4);
    copy["body"] = t.jira.store().items[3]["body"].clone();
    let sent = copy["body"].to_string();
    holds(&sent, &["Tell @acme/all, fixes #9", "Which port?"]);
    assert!(!sent.contains("\"mention\"") && !sent.contains("\"link\""));
    t.jira.store().items.push(copy);
    t.jira.server.asked();

    t.publish("--jira shop-7").exits(0).says(&["jira: unchanged"]);
    t.publish(&format!("--jira {}/browse/SHOP-7 -m News", t.jira.server.url)).exits(0);
    t.publish("--jira SHOP-7 -m More --append").exits(0);
    let comments = "/rest/api/3/issue/SHOP-7/comment";
    assert_eq!(t.jira.server.writes(), [format!("PUT {comments}/3"), format!("POST {comments}")]);
    t.publish("--channels pr --jira SHOP-7").exits(2).says(&["add jira to --channels"]);
    t.s.sh("git switch -qc SHOP-8-next");
    t.publish("--channels jira").exits(1).says(&["Issue does not exist"]);
    t.publish("--jira SHOP-8").exits(1).says(&["Issue does not exist"]);
    t.publish("--jira https://other.atlassian.net/browse/SHOP-7")
        .exits(1)
        .says(&["the token is for 127.0.0.1"]);
}

#[test]
fn one_channel_s_failure_stops_no_other_and_no_secret_travels() {
    let t = Team::new();
    let elsewhere = StandIn::start(|_| Message::answer(200, "{}"));
    t.github.store().upsets =
        vec![Message::answer(307, GITHUB_TOKEN).with("location", &elsewhere.url)];
    t.jira.store().upsets =
        vec![Message::answer(429, "").with("retry-after", 0), Message::answer(502, "")];
    let ran = t.publish("--channels pr,jira").exits(1).says(&["follows no redirect"]);
    let last = Vec::from_iter(ran.stdout.lines().rev().take(2));
    assert!(last[1].starts_with("pr: failed") && last[0].starts_with("jira: created"), "{last:?}");
    assert!(elsewhere.asked().is_empty() && !(ran.stdout + &ran.stderr).contains(GITHUB_TOKEN));

    t.github.server.asked();
    t.github.store().upsets = vec![Message::answer(403, "").with("retry-after", 3600)];
    let failed = t.publish("--json").exits(1).json();
    holds(text(&failed["channels"][0]["error"]["hint"]), &["a wait of 1h"]);
    assert_eq!(t.github.server.asked().len(), 1);

    let ran = t
        .publish(&format!("--channels pr,jira -m {}", token(1)))
        .exits(1)
        .says(&["holds a secret"]);
    assert!(t.github.server.asked().is_empty() && !ran.stderr.contains(&token(1)));
    t.publish(&format!("-m {GITHUB_TOKEN}")).exits(1).says(&["holds the token itself"]);
    assert!(t.github.server.writes().is_empty());
    t.s.forge("publish --channels jira").exits(1).says(&["set JIRA_API_TOKEN"]);
    t.s.settings("publish.jira.url = 'http://jira.example'");
    t.publish("--channels jira").exits(1).says(&["is not encrypted"]);
}

#[test]
fn the_report_is_also_printed_or_written_as_one_page() {
    let t = Team::new();
    t.s.forge("report").exits(0).says(&["## Forge: phase 1", "### Evidence"]);
    t.s.task("1-02", &format!("<done>&lt;/script> {}</done>", token(2)), "");
    t.s.forge("report --html -o ../out/run.html").exits(0);
    let page = t.s.read("../out/run.html");
    holds(&page, &["default-src 'none'", "+# shortcut: one limit", r"\u003c/script> [REDACTED"]);
    assert!(!page.contains(&token(2)) && page.matches("</script>").count() == 2);
}
