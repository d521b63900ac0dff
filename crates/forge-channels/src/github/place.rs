//! The ways in which people and git name a repository and a pull request.

use std::fmt;

use forge_core::Diagnostic;

use crate::Result;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Repository {
    pub host: Option<String>,
    pub owner: String,
    name: String,
}

#[derive(Debug, PartialEq)]
pub(super) enum Named {
    Number(u64),
    Url(Repository, u64),
    Branch(String),
}

impl Repository {
    /// From a URL, or from `user@host:owner/name`.
    pub(super) fn of_remote(url: &str) -> Option<Self> {
        let (authority, path) = match url.split_once("://") {
            Some((_, rest)) => rest.split_once('/')?,
            None => url.split_once(':')?,
        };
        let host = authority.rsplit('@').next()?.split(':').next().filter(|it| !it.is_empty())?;
        let path = path.trim_matches('/');
        let host = Some(host.to_lowercase().trim_start_matches("www.").to_owned());
        Some(Self { host, ..Self::named(path.strip_suffix(".git").unwrap_or(path)).ok()? })
    }

    pub(super) fn named(text: &str) -> Result<Self> {
        let is_name = |it: &str| {
            !it.trim_matches('.').is_empty()
                && it.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        let parts = text.split_once('/').filter(|(owner, name)| is_name(owner) && is_name(name));
        let (owner, name) = parts.ok_or_else(|| {
            Diagnostic::error(format!("`{text}` is no repository")).hint("give it as owner/name")
        })?;
        Ok(Self { host: None, owner: owner.to_owned(), name: name.to_owned() })
    }
}

impl Named {
    pub(super) fn parse(text: &str) -> Result<Self> {
        if let Ok(number) = text.trim_start_matches('#').parse() {
            return Ok(Self::Number(number));
        }
        if !text.contains("://") && !text.is_empty() {
            return Ok(Self::Branch(text.to_owned()));
        }
        let url = text.rsplit_once("/pull/").and_then(|(repository, rest)| {
            Some(Self::Url(
                Repository::of_remote(repository)?,
                rest.split(['/', '?', '#']).next()?.parse().ok()?,
            ))
        });
        url.ok_or_else(|| {
            Diagnostic::error("that names no pull request")
                .hint("give its number, its branch, or a URL such as https://github.com/owner/name/pull/12")
        })
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.owner, self.name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remotes_and_pull_requests_are_read_in_each_form() {
        let meant =
            Repository { host: Some("github.com".into()), owner: "o".into(), name: "n.js".into() };
        for url in [
            "git@github.com:o/n.js.git",
            "https://me:word@GitHub.com/o/n.js/",
            "ssh://git@github.com:22/o/n.js.git",
        ] {
            assert_eq!(Repository::of_remote(url).as_ref(), Some(&meant), "{url}");
        }
        for url in
            ["/srv/o/n", "file:///o/n", "https://github.com/o/..", "https://example.com/a/b/c"]
        {
            assert_eq!(Repository::of_remote(url), None, "{url}");
        }
        assert_eq!(
            Named::parse("https://github.com/o/n.js/pull/7/files#x"),
            Ok(Named::Url(meant, 7))
        );
        assert_eq!(Named::parse("#7"), Ok(Named::Number(7)));
        assert!(Named::parse("https://github.com/o/n/issues/7").is_err());
    }
}
