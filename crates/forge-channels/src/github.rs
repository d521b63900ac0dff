//! Keeps a report in the description of a GitHub pull request.

mod block;
mod place;

use forge_core::{Diagnostic, ObjectId};
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::{Method, StatusCode};

use self::place::{Named, Repository};
use crate::credential::{Source, variable};
use crate::http::{Address, Client, encoded};
use crate::{Effect, Publication, Report, Result, Terms};

const PUBLIC_HOST: &str = "github.com";
const LONGEST_BODY: usize = 65_536;
const PAGE: usize = 100;
const MOST_PAGES: usize = 50;

/// How to reach GitHub.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct GitHubOptions {
    /// The API of a GitHub Enterprise host. The default is `GITHUB_API_URL`, or github.com's.
    pub api_url: Option<String>,
    /// The repository that has the pull request, as `owner/name`, if the remote is a fork of it.
    pub repository: Option<String>,
    /// The branch that a new pull request is for. The default is the repository's default branch.
    pub base: Option<String>,
    /// A program and its arguments that print the token. The default is `GH_TOKEN` or `GITHUB_TOKEN`.
    pub token_command: Vec<String>,
}

/// The pull requests of one repository.
pub struct GitHub {
    options: GitHubOptions,
    remote: Option<Repository>,
}

/// One publication under way.
struct Visit<'a> {
    client: Client,
    repository: Repository,
    /// Who owns the repository that has the branch.
    head_owner: String,
    terms: Terms<'a>,
}

#[derive(Deserialize)]
struct Pull {
    number: u64,
    node_id: String,
    html_url: String,
    state: State,
    merged_at: Option<String>,
    #[serde(default)]
    draft: bool,
    body: Option<String>,
    head: Commit,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "snake_case")]
enum State {
    Open,
    Closed,
}

#[derive(Deserialize)]
struct Commit {
    sha: ObjectId,
}

impl GitHub {
    /// Those of the repository that a git remote at `remote_url` is, or is a fork of.
    pub fn new(options: GitHubOptions, remote_url: Option<&str>) -> Self {
        Self { options, remote: remote_url.and_then(Repository::of_remote) }
    }

    /// Puts `report` in Forge's block of a description, in a new draft if there is no pull request.
    pub fn publish(&self, report: &Report, terms: Terms) -> Result<Publication> {
        let named = terms.target.map(Named::parse).transpose()?;
        let visit = self.visit(named.as_ref(), terms)?;
        let branches = match named {
            Some(Named::Number(number) | Named::Url(_, number)) => {
                return visit
                    .update(visit.client.get(&visit.path(&format!("/pulls/{number}")))?, report);
            }
            Some(Named::Branch(branch)) => vec![branch],
            None => terms.branches.to_vec(),
        };
        let base = self.options.base.clone().map_or_else(|| visit.default_branch(), Ok)?;
        let is_fork = visit.head_owner != visit.repository.owner;
        let heads = Vec::from_iter(branches.iter().filter(|it| is_fork || **it != base));
        let mut pulls = Vec::new();
        for head in &heads {
            pulls.extend(visit.pulls_from(head)?);
        }
        if let Some(pull) = pulls.into_iter().min_by_key(|it| it.state != State::Open) {
            return visit.update(pull, report);
        }
        let home = self.remote.as_ref().unwrap_or(&visit.repository);
        for head in &heads {
            let found = visit.client.call(
                Method::GET,
                &format!("/repos/{home}/branches/{}", encoded(head)),
                None,
            )?;
            if found.status != StatusCode::NOT_FOUND {
                return visit.client.accept(found).and_then(|_| visit.create(head, &base, report));
            }
        }
        let names = if heads.is_empty() {
            format!("other than {base}")
        } else {
            Vec::from_iter(heads.into_iter().cloned()).join(" or ")
        };
        Err(Diagnostic::error(format!("{home} has no branch {names} to open a pull request from"))
            .hint("push your branch, or the run's with `forge push`; or name a pull request with --pr"))
    }

    fn visit<'a>(&self, named: Option<&Named>, terms: Terms<'a>) -> Result<Visit<'a>> {
        let repository = match (named, &self.options.repository) {
            (Some(Named::Url(repository, _)), _) => repository.clone(),
            (_, Some(name)) => Repository::named(name)?,
            (_, None) => self.remote.clone().ok_or_else(|| {
                Diagnostic::error("the remote names no GitHub repository")
                    .hint("give --pr a pull request's URL, or set `repository` under [publish.github] in forge.toml")
            })?,
        };
        let api = self.options.api_url.clone().or_else(|| variable("GITHUB_API_URL"));
        let address = Address::parse(
            api.as_deref().unwrap_or("https://api.github.com"),
            "the address of GitHub's API",
        )?;
        // The same owner and name on another host are another repository.
        let is_served = |host: &str| match named {
            Some(Named::Url(..)) => [host, &format!("api.{host}")].contains(&&*address.host),
            _ => api.is_some() || host == PUBLIC_HOST || host.ends_with(".github.com"),
        };
        if let Some(host) = repository.host.as_deref().filter(|host| !is_served(host)) {
            return Err(Diagnostic::error(format!("{repository} is on {host}, and the API in use is on {}", address.host))
                .hint("under [publish.github] in forge.toml, set `api_url` for GitHub Enterprise, or `repository` if that is an alias"));
        }
        let token = Source {
            what: "GitHub token",
            variables: &["GH_TOKEN", "GITHUB_TOKEN"],
            command: &self.options.token_command,
            setting: "publish.github.token_command",
        }
        .read()?;
        let mut client = Client::new(address, vec![token.clone()]);
        client.headers = vec![
            ("authorization", format!("Bearer {}", token.reveal())),
            ("accept", "application/vnd.github+json".to_owned()),
            ("x-github-api-version", "2022-11-28".to_owned()),
        ];
        let head_owner = self.remote.as_ref().unwrap_or(&repository).owner.clone();
        Ok(Visit { client, repository, head_owner, terms })
    }
}

impl Visit<'_> {
    fn path(&self, rest: &str) -> String {
        format!("/repos/{}{rest}", self.repository)
    }

    fn default_branch(&self) -> Result<String> {
        #[derive(Deserialize)]
        struct Described {
            default_branch: String,
        }
        self.client.get(&self.path("")).map(|it: Described| it.default_branch)
    }

    /// The newest first.
    fn pulls_from(&self, branch: &str) -> Result<Vec<Pull>> {
        let (mut pulls, head) = (Vec::new(), encoded(&format!("{}:{branch}", self.head_owner)));
        for page in 1..=MOST_PAGES {
            let query = format!("/pulls?state=all&head={head}&per_page={PAGE}&page={page}");
            pulls.extend(self.client.get::<Vec<Pull>>(&self.path(&query))?);
            if pulls.len() < page * PAGE {
                break;
            }
        }
        Ok(pulls)
    }

    fn create(&self, head: &str, base: &str, report: &Report) -> Result<Publication> {
        let (body, draft) = (self.body("", report)?, !self.terms.ready);
        let kind = if draft { "draft pull request" } else { "pull request" };
        if self.terms.dry_run {
            let target = format!("a {kind} from {head} into {base} in {}", self.repository);
            return Ok(Publication {
                effect: Effect::Created,
                target,
                url: None,
                head: None,
                error: None,
            });
        }
        let head = format!("{}:{head}", self.head_owner);
        let request = json!({"title": report.title, "head": head, "base": base, "body": body, "draft": draft});
        let pull: Pull = self.client.send(Method::POST, &self.path("/pulls"), &request)?;
        Ok(pull.published(Effect::Created, kind))
    }

    fn update(&self, pull: Pull, report: &Report) -> Result<Publication> {
        let (old, number) = (pull.body.as_deref().unwrap_or_default(), pull.number);
        report.scan(&format!("the description of #{number}"), old)?;
        let body = self.body(old, report)?;
        let is_same = body.lines().eq(old.lines());
        let ended = (pull.state == State::Closed).then_some(if pull.merged_at.is_some() {
            "merged"
        } else {
            "closed"
        });
        if let Some(ended) = ended.filter(|_| !is_same && !self.terms.dry_run) {
            if !(self.terms.confirm)(&format!(
                "Pull request #{number} is {ended}. Update its description?"
            )) {
                return Err(Diagnostic::error(format!(
                    "pull request #{number} is {ended}, and was left alone"
                ))
                .hint("pass --yes to update it all the same, or name another with --pr"));
            }
            // Someone may have edited it while the question stood.
            let now: Pull = self.client.get(&self.path(&format!("/pulls/{number}")))?;
            if now.body != pull.body {
                return self.update(now, report);
            }
        }
        if !is_same && !self.terms.dry_run {
            self.client.send::<Pull>(
                Method::PATCH,
                &self.path(&format!("/pulls/{number}")),
                &json!({"body": body}),
            )?;
        }
        let is_readied = self.terms.ready && pull.draft && ended.is_none();
        let error =
            (is_readied && !self.terms.dry_run).then(|| self.mark_ready(&pull).err()).flatten();
        let effect = if is_same && (!is_readied || error.is_some()) {
            Effect::Unchanged
        } else {
            Effect::Updated
        };
        let kind = ended.map_or("pull request".to_owned(), |it| format!("{it} pull request"));
        let mut publication = Publication { error, ..pull.published(effect, &kind) };
        if is_readied && publication.error.is_none() {
            publication.target += ", ready for review";
        } else if self.terms.ready && ended.is_some() {
            publication.target += ", to which --ready does not apply";
        }
        Ok(publication)
    }

    fn body(&self, old: &str, report: &Report) -> Result<String> {
        let with =
            |report: &Report| block::put(old, &report.phase, &report.markdown(), self.terms.append);
        with(report)?;
        let fitted = report.fitted(with, |body| {
            body.as_ref().is_ok_and(|it| it.encode_utf16().count() <= LONGEST_BODY)
        });
        fitted.unwrap_or_else(|| {
            Err(Diagnostic::error(format!(
                "the description would be over GitHub's {LONGEST_BODY} characters"
            ))
            .hint("shorten it or the message, or leave out --append"))
        })
    }

    /// Only the GraphQL API can.
    fn mark_ready(&self, pull: &Pull) -> Result<()> {
        let query = "mutation($id: ID!) { markPullRequestReadyForReview(input: {pullRequestId: $id}) { pullRequest { isDraft } } }";
        let request = json!({"query": query, "variables": {"id": pull.node_id}});
        // On GitHub Enterprise Server it is beside `/api/v3`, not below it.
        let answer: Value = self.client.above("/v3").send(Method::POST, "/graphql", &request)?;
        if answer["data"]["markPullRequestReadyForReview"]["pullRequest"]["isDraft"] == false {
            return Ok(());
        }
        let why = forge_core::text::headline(
            answer["errors"][0]["message"].as_str().unwrap_or("no reason given"),
            200,
        );
        Err(Diagnostic::error(format!("#{} is still a draft: {why}", pull.number))
            .hint("mark it as ready on GitHub"))
    }
}

impl Pull {
    fn published(self, effect: Effect, kind: &str) -> Publication {
        let target = format!("{kind} #{}", self.number);
        Publication {
            effect,
            target,
            url: Some(self.html_url),
            head: Some(self.head.sha),
            error: None,
        }
    }
}
