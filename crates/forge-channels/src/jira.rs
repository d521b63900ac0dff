//! Keeps a report in a comment on a Jira Cloud issue.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use forge_core::Diagnostic;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use crate::credential::{Source, variable};
use crate::http::{Address, Client, encoded};
use crate::{Effect, Publication, Report, Result, Terms};

/// Jira counts a comment's characters in a form of its own. No form is longer than the JSON.
const LONGEST_COMMENT: usize = 32_767;

/// How to reach Jira.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct JiraOptions {
    /// The site, as in `https://example.atlassian.net`. The default is `JIRA_BASE_URL`.
    pub url: Option<String>,
    /// The e-mail address that the token belongs to. The default is `JIRA_USER_EMAIL`; with neither,
    /// the token is sent as a bearer's.
    pub user: Option<String>,
    /// The project's key, so that a number or a branch in small letters can name an issue.
    pub project: Option<String>,
    /// A program and its arguments that print the token. The default is `JIRA_API_TOKEN`.
    pub token_command: Vec<String>,
}

/// The issues of one site.
pub struct Jira {
    options: JiraOptions,
    repository: String,
}

#[derive(Deserialize)]
struct Page {
    total: usize,
    comments: Vec<Comment>,
}

#[derive(Deserialize)]
struct Comment {
    id: String,
    author: Option<Account>,
    #[serde(default)]
    body: Value,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "camelCase")]
struct Account {
    account_id: Option<String>,
}

impl Jira {
    /// Comments are signed with `repository`, since one issue may have work in several.
    pub fn new(options: JiraOptions, repository: &str) -> Self {
        Self { options, repository: repository.to_owned() }
    }

    /// Puts `report` in the comment that this account last made for its phase, or in a new one.
    pub fn publish(&self, report: &Report, terms: Terms) -> Result<Publication> {
        let key = self.key(&terms)?;
        let client = self.client(terms.target.filter(|it| it.contains("://")))?;
        let signature =
            format!("Posted by Forge for phase {} of {}.", report.phase, self.repository);
        let body = report.fitted(
            |it| it.adf(&signature),
            |it| it.to_string().encode_utf16().count() <= LONGEST_COMMENT,
        );
        let body = body.ok_or_else(|| {
            Diagnostic::error(format!(
                "the comment would be over Jira's {LONGEST_COMMENT} characters"
            ))
            .hint("shorten the message")
        })?;
        let path = format!("/rest/api/3/issue/{key}/comment");
        let (effect, id) = match last_signed(&client, &path, &signature)? {
            Some(old) if words(&old.body) == words(&body) => (Effect::Unchanged, Some(old.id)),
            Some(old) if !terms.append => (Effect::Updated, Some(old.id)),
            _ => (Effect::Created, None),
        };
        let request = json!({"body": body});
        let write =
            |method, path: &str| client.send(method, path, &request).map(|it: Comment| Some(it.id));
        let id = match id {
            id if terms.dry_run || effect == Effect::Unchanged => id,
            Some(id) => write(Method::PUT, &format!("{path}/{}", encoded(&id)))?,
            None => write(Method::POST, &path)?,
        };
        let url = id.map(|id| {
            client.address.join(&format!("/browse/{key}?focusedCommentId={}", encoded(&id)))
        });
        Ok(Publication {
            effect,
            target: format!("a comment on {key}"),
            url,
            head: None,
            error: None,
        })
    }

    fn key(&self, terms: &Terms) -> Result<String> {
        let project = self.options.project.as_deref().map(str::to_uppercase);
        let key = match (terms.target, &project) {
            (Some(url), _) if url.contains("://") => ["selectedIssue=", "/browse/", "/issues/"]
                .iter()
                .find_map(|mark| keys(url.split_once(mark)?.1).next()),
            (Some(number), Some(project)) if number.parse::<u64>().is_ok() => {
                keys(&format!("{project}-{number}")).next()
            }
            (Some(key), _) => {
                keys(&key.to_uppercase()).next().filter(|it| it.eq_ignore_ascii_case(key))
            }
            (None, Some(project)) => terms.branches.iter().find_map(|branch| {
                keys(&branch.to_uppercase())
                    .find(|key| key.rsplit_once('-').is_some_and(|(it, _)| it == project))
            }),
            (None, None) => terms.branches.iter().find_map(|branch| keys(branch).next()),
        };
        key.ok_or_else(|| {
            let what = terms.target.map_or_else(|| format!("the name of {}", terms.branches.join(" or ")), |_| "that".to_owned());
            Diagnostic::error(format!("there is no Jira issue in {what}")).hint(
                "give --jira a key such as SHOP-12, or a URL; with `project` under [publish.jira] in forge.toml, a number will do",
            )
        })
    }

    /// The token goes to the site of the settings, whatever URL a person pastes.
    fn client(&self, pasted: Option<&str>) -> Result<Client> {
        let origin = |url: &str| Vec::from_iter(url.splitn(4, '/').take(3)).join("/");
        let pasted =
            pasted.map(|url| Address::parse(&origin(url), "the issue's address")).transpose()?;
        let site = self.options.url.clone().or_else(|| variable("JIRA_BASE_URL"));
        let address = match (
            site.map(|it| Address::parse(&it, "the address of Jira")).transpose()?,
            pasted,
        ) {
            (Some(site), Some(pasted)) if site.host != pasted.host => {
                let fault =
                    format!("the issue is on {}, and the token is for {}", pasted.host, site.host);
                return Err(Diagnostic::error(fault)
                    .hint("give an issue of that site, or change `publish.jira.url`"));
            }
            (Some(site), _) => site,
            (None, Some(pasted)) if pasted.host.ends_with(".atlassian.net") => pasted,
            (None, _) => {
                let fault = Diagnostic::error("no Jira site is set");
                return Err(
                    fault.hint("set `url` under [publish.jira] in forge.toml, or JIRA_BASE_URL")
                );
            }
        };
        let token = Source {
            what: "Jira token",
            variables: &["JIRA_API_TOKEN"],
            command: &self.options.token_command,
            setting: "publish.jira.token_command",
        }
        .read()?;
        let authorization = match self.options.user.clone().or_else(|| variable("JIRA_USER_EMAIL"))
        {
            Some(user) => {
                format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{}", token.reveal())))
            }
            None => format!("Bearer {}", token.reveal()),
        };
        let mut client = Client::new(address, vec![token]);
        client.headers =
            vec![("authorization", authorization), ("accept", "application/json".to_owned())];
        Ok(client)
    }
}

/// Someone else's copy of the signature does not count.
fn last_signed(client: &Client, path: &str, signature: &str) -> Result<Option<Comment>> {
    let (me, mut seen, mut last) = (Some(client.get::<Account>("/rest/api/3/myself")?), 0, None);
    loop {
        let Page { total, comments } =
            client.get(&format!("{path}?orderBy=created&maxResults=100&startAt={seen}"))?;
        seen += comments.len();
        let is_last = comments.is_empty() || seen >= total;
        last = comments
            .into_iter()
            .rfind(|it| it.author == me && words(&it.body).ends_with(signature))
            .or(last);
        if is_last {
            return Ok(last);
        }
    }
}

/// A document's text. Jira adds to its nodes, and joins some, as it stores one.
fn words(node: &Value) -> String {
    let inside = node["content"].as_array().into_iter().flatten().map(words);
    node["text"].as_str().map_or_else(|| inside.collect(), str::to_owned)
}

/// Each key such as `SHOP-12` that stands between other characters than letters and digits.
fn keys(text: &str) -> impl Iterator<Item = String> + use<> {
    let found = text.match_indices('-').filter_map(|(at, _)| {
        let before = text[..at].rsplit(|c: char| !c.is_ascii_alphanumeric() && c != '_').next()?;
        // In `fix_SHOP-12` the underscore parts two words, and in `MY_SHOP-12` it does not.
        let project =
            if before == before.to_uppercase() { before } else { before.rsplit('_').next()? };
        let number = text[at + 1..].split(|c: char| !c.is_ascii_alphanumeric()).next()?;
        let is_project = project.len() > 1
            && project.starts_with(|c: char| c.is_ascii_uppercase())
            && project == project.to_uppercase();
        (is_project && number.parse::<u64>().is_ok()).then(|| format!("{project}-{number}"))
    });
    Vec::from_iter(found).into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_comes_from_a_branch_a_number_or_a_url() {
        let key = |project: Option<&str>, target, branch: &str| {
            let options =
                JiraOptions { project: project.map(Into::into), ..JiraOptions::default() };
            Jira::new(options, "r")
                .key(&Terms { target, ..Terms::new(&[branch.to_owned()]) })
                .unwrap_or_default()
        };
        assert_eq!(key(None, None, "feature/SHOP-12-limits"), "SHOP-12");
        assert_eq!(key(None, None, "fix/utf-8"), "");
        assert_eq!(key(Some("shop"), None, "utf-8/shop-12_limits"), "SHOP-12");
        assert_eq!(key(Some("SHOP"), Some("7"), "SHOP-12"), "SHOP-7");
        assert_eq!(key(None, Some("my_shop-7"), ""), "MY_SHOP-7");
        assert_eq!(key(None, Some("SHOP-7/../x"), ""), "");
        assert_eq!(
            key(None, Some("https://a.atlassian.net/jira/AB-1/board?selectedIssue=SHOP-7"), ""),
            "SHOP-7"
        );
    }
}
