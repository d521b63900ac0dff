//! As much of GitHub and Jira Cloud as Forge uses, after their API references.

use std::sync::{Arc, Mutex, MutexGuard};

use serde_json::{Value, json};

use crate::scratch::text;
use crate::wire::{Message, StandIn};

pub(crate) const GITHUB_TOKEN: &str = "letmein-hub";
pub(crate) const JIRA_TOKEN: &str = "letmein";

/// A service, and the pull requests or the comments that it holds.
pub(crate) struct Service {
    pub server: StandIn,
    store: Arc<Mutex<Store>>,
}

#[derive(Default)]
pub(crate) struct Store {
    pub items: Vec<Value>,
    /// Given, last first, in place of the next answers.
    pub upsets: Vec<Message>,
}

impl Service {
    /// It has the repository `acme/shop`, with the branches `main` and `SHOP-7-limits`.
    pub(crate) fn github() -> Self {
        Self::start(github)
    }

    /// It has the issue `SHOP-7`, and knows the account `tess`.
    pub(crate) fn jira() -> Self {
        Self::start(jira)
    }

    pub(crate) fn store(&self) -> MutexGuard<'_, Store> {
        self.store.lock().unwrap()
    }

    fn start(api: fn(&Message, &mut Vec<Value>) -> (u16, Value)) -> Self {
        let store = Arc::<Mutex<Store>>::default();
        let shared = Arc::clone(&store);
        let server = StandIn::start(move |request| {
            let mut store = shared.lock().unwrap();
            store.upsets.pop().unwrap_or_else(|| {
                let (status, body) = api(request, &mut store.items);
                Message::answer(status, body)
            })
        });
        Self { server, store }
    }
}

pub(crate) fn pull(number: usize, state: &str, body: &str) -> Value {
    json!({
        "number": number, "node_id": format!("PR_{number}"), "state": state, "merged_at": null,
        "html_url": format!("https://github.com/acme/shop/pull/{number}"), "draft": true, "body": body,
        "head": {"label": "acme:SHOP-7-limits", "sha": "1".repeat(40)},
    })
}

fn github(request: &Message, pulls: &mut Vec<Value>) -> (u16, Value) {
    if request.header("authorization") != format!("Bearer {GITHUB_TOKEN}")
        || request.header("user-agent").is_empty()
    {
        return (401, json!({"message": "Bad credentials"}));
    }
    let sent = serde_json::from_str::<Value>(&request.body).unwrap_or_default();
    if sent["body"].as_str().is_some_and(|it| it.chars().count() > 65_536) {
        return (
            422,
            json!({"message": "Validation Failed", "errors": [{"message": "body is too long"}]}),
        );
    }
    let (method, path) = request.route();
    let path = path.strip_prefix("/repos/acme/shop").unwrap_or(path);
    let number = |key, usual| request.query(key).map_or(usual, |it| it.parse().unwrap());
    let named = pulls.iter().position(|it| {
        path == format!("/pulls/{}", it["number"]) || it["node_id"] == sent["variables"]["id"]
    });
    match (method, path, named) {
        ("GET", "", _) => (200, json!({"default_branch": "main"})),
        ("GET", "/branches/main" | "/branches/SHOP-7-limits", _) => (200, json!({})),
        ("GET", "/pulls", _) => {
            let (size, state) =
                (number("per_page", 30).min(100), request.query("state").unwrap_or("open".into()));
            let found = pulls.iter().rev().filter(|it| state == "all" || it["state"] == *state);
            let found = found
                .filter(|it| request.query("head").is_none_or(|head| it["head"]["label"] == head));
            (200, found.skip(size * (number("page", 1) - 1)).take(size).cloned().collect())
        }
        ("POST", "/pulls", _) if sent["base"] == "main" && sent["title"].is_string() => {
            let mut new = pull(pulls.len() + 1, "open", text(&sent["body"]));
            (new["draft"], new["head"]["label"]) = (sent["draft"].clone(), sent["head"].clone());
            pulls.push(new.clone());
            (201, new)
        }
        ("GET", _, Some(at)) => (200, pulls[at].clone()),
        ("PATCH", _, Some(at)) => {
            pulls[at]["body"] = sent["body"].clone();
            (200, pulls[at].clone())
        }
        ("POST", "/graphql", Some(at))
            if text(&sent["query"]).contains("markPullRequestReadyForReview") =>
        {
            pulls[at]["draft"] = false.into();
            (
                200,
                json!({"data": {"markPullRequestReadyForReview": {"pullRequest": {"isDraft": false}}}}),
            )
        }
        _ => (404, json!({"message": "Not Found"})),
    }
}

fn jira(request: &Message, comments: &mut Vec<Value>) -> (u16, Value) {
    let refusal = |status, why: &str| (status, json!({"errorMessages": [why], "errors": {}}));
    // The user `tess` and the token, in Base64.
    if request.header("authorization").strip_prefix("Basic ") != Some("dGVzczpsZXRtZWlu") {
        return refusal(401, "Client must be authenticated to access this resource.");
    }
    let body = serde_json::from_str::<Value>(&request.body).unwrap_or_default()["body"].take();
    let is_fit =
        body["type"] == "doc" && body["version"] == 1 && body.to_string().chars().count() <= 32_767;
    let (method, path) = request.route();
    let path = path.strip_prefix("/rest/api/3/issue/SHOP-7").unwrap_or(path);
    let named = comments.iter().position(|it| path == format!("/comment/{}", text(&it["id"])));
    match (method, path, named) {
        ("GET", "/rest/api/3/myself", _) => (200, json!({"accountId": "tess"})),
        ("GET", "/comment", _) => {
            // Jira may give fewer than it is asked for.
            let start = request.query("startAt").map_or(0, |it| it.parse().unwrap());
            let page = Vec::from_iter(comments.iter().skip(start).take(2));
            (
                200,
                json!({"startAt": start, "maxResults": 2, "total": comments.len(), "comments": page}),
            )
        }
        ("POST" | "PUT", _, _) if !is_fit => refusal(400, "INVALID_INPUT"),
        ("POST", "/comment", _) => {
            let new = json!({"id": comments.len().to_string(), "author": {"accountId": "tess"}, "body": body});
            comments.push(new.clone());
            (201, new)
        }
        ("PUT", _, Some(at)) => {
            comments[at]["body"] = body;
            (200, comments[at].clone())
        }
        _ => refusal(404, "Issue does not exist or you do not have permission to see it."),
    }
}
