//! What a run tells Slack and other webhooks.

use crate::scratch::{Ran, Scratch, holds, text};
use crate::wire::{Message, StandIn};

fn run(s: &Scratch, args: &str, slack: &str, webhook: &str) -> Ran {
    let mut command = s.forge_command(args);
    command.envs([
        ("SLACK_WEBHOOK_URL", slack),
        ("FORGE_WEBHOOK_URL", webhook),
        ("PAGER_KEY", "sesame"),
    ]);
    command.output().unwrap().into()
}

#[test]
fn each_webhook_hears_of_what_it_asked_for_in_words_that_mention_nobody() {
    let [slack, webhook] = [(); 2].map(|()| StandIn::start(|_| Message::answer(200, "ok")));
    let s = Scratch::new();
    s.settings(
        "gates.scope_blocks = true
        notify = [{ kind = 'slack', on = ['prune'] }, { kind = 'webhook', token_env = 'PAGER_KEY' }]",
    );
    let plan = "<task><n>&lt;!channel> *now*</n><action>Do it.</action><files>a</files><verify>test -f a</verify></task>";
    s.write(".planning/phases/1/PLAN-1-01.md", plan).script("1-01", "touch a stray");
    s.simple("1-02", "auth.py", "").commit();
    let go = |args| run(&s, args, &slack.url, &webhook.url);
    go("run -j 1 --retry-budget 0").exits(10);
    s.forge("approve 1-02 --yes").exits(0);
    go("run").exits(0);

    let heard = webhook.asked();
    let events = Vec::from_iter(heard.iter().map(|it| text(&it.json()["event"]).to_owned()));
    assert_eq!(events, ["gate_failure", "prune", "waiting", "escalation", "stop", "completion"]);
    assert!(heard.iter().all(|it| it.header("authorization") == "Bearer sesame"));
    holds(&heard[2].body, &["forge approve 1-02"]);
    let [message] = &slack.asked()[..] else { panic!("Slack was to hear once") };
    holds(text(&message.json()["text"]), &["1-01 (&lt;!channel&gt; *now*) is deferred"]);
    assert!(!message.body.contains('<') && !message.body.contains("\"type\":\"mrkdwn\""));
}

#[test]
fn a_webhook_that_fails_is_tried_again_and_never_fails_the_run_or_shows_its_address() {
    let broken =
        StandIn::start(|request| Message::answer(500, format!("no {}", request.header("host"))));
    let s = Scratch::new();
    s.settings("notify = [{ kind = 'slack' }, { kind = 'webhook' }]")
        .simple("1-01", "a", "")
        .commit();
    s.forge("doctor").exits(0).says(&["Slack will get no notification", "SLACK_WEBHOOK_URL"]);
    let ran = run(&s, "run", &format!("{}/services/hush", broken.url), "http://hooks.example/hush");
    let ran = ran.exits(0).says(&["Slack missed a notification", "500", "is not encrypted"]);
    assert_eq!((broken.asked().len(), s.landed("main").as_str()), (3, "1-01"));
    assert!(!(ran.stdout + &ran.stderr).contains("hush"));
}

#[test]
fn an_agent_cannot_spread_an_address_and_a_run_that_cannot_start_says_so() {
    let (webhook, s) = (StandIn::start(|_| Message::answer(200, "")), Scratch::new());
    let address = format!("{}/in/hush", webhook.url);
    s.settings("notify = [{ kind = 'webhook', token_env = 'PAGER_KEY' }]").commit();
    run(&s, "run", "", &address).exits(1).says(&["if an agent prints PAGER_KEY"]);
    holds(&webhook.asked()[0].body, &["a run could not start", "there are no plans"]);
    s.simple("1-01", "a", "").script("1-01", "touch a; echo told $FORGE_WEBHOOK_URL").commit();
    run(&s, "run", "", &address).exits(0);
    holds(&s.written("SUMMARY"), &["told [REDACTED"]);
    assert_eq!(s.sh("grep -rl in/hush . || true"), "");
}
