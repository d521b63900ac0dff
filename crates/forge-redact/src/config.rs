//! Reads the rules and allowlists of a `.gitleaks.toml`.

use std::ops::Range;

use regex::bytes::Regex;
use serde::Deserialize;
use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use crate::custom::{Allowlist, Condition, Config, Rule, Target};
use crate::{Rules, go_regex};

/// Why a `.gitleaks.toml` cannot be honoured.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct ConfigError {
    /// The line of the file, from 1.
    pub line: Option<usize>,
    message: String,
}

pub(crate) fn parse(text: &str) -> Result<Config, ConfigError> {
    let source = Source(text);
    if text.len() > Rules::MOST_CONFIG_BYTES {
        return Err(
            source.error(None, format!("it is over {} MiB", Rules::MOST_CONFIG_BYTES >> 20))
        );
    }
    let invalid = |error: toml::de::Error| source.error(error.span(), error.message());
    let mut table = DeTable::parse(text).map_err(invalid)?;
    source.lower_keys(table.get_mut())?;
    let file = File::deserialize(Deserializer::from(table)).map_err(invalid)?;
    if let Some(other) =
        [file.extend.path, file.extend.url].iter().flatten().find(|it| !it.get_ref().is_empty())
    {
        let message =
            "`extend.path` and `extend.url` are not supported: copy those rules into this file";
        return Err(source.error(Some(other.span()), message));
    }
    let mut config = Config { disabled: file.extend.disabled_rules, ..Config::default() };
    for list in file.allowlist.into_iter().chain(file.allowlists) {
        config.allowlists.push(source.allowlist(list)?);
    }
    for mut rule in file.rules {
        for list in rule.allowlist.take().into_iter().chain(std::mem::take(&mut rule.allowlists)) {
            config.allowlists.push(Allowlist {
                rules: vec![rule.id.get_ref().clone()],
                ..source.allowlist(list)?
            });
            rule.has_allowlist = true;
        }
        if let Some(rule) = source.rule(rule)? {
            config.rules.push(rule);
        }
    }
    Ok(config)
}

struct Source<'a>(&'a str);

impl Source<'_> {
    /// Gitleaks reads keys in any letter case. The parser has bounded the depth.
    fn lower_keys(&self, table: &mut DeTable) -> Result<(), ConfigError> {
        for (key, mut value) in std::mem::take(table) {
            match value.get_mut() {
                DeValue::Table(inner) => self.lower_keys(inner)?,
                DeValue::Array(items) => {
                    for item in items.iter_mut() {
                        if let DeValue::Table(inner) = item.get_mut() {
                            self.lower_keys(inner)?;
                        }
                    }
                }
                _ => {}
            }
            let lower = key.get_ref().to_ascii_lowercase();
            if table.insert(Spanned::new(key.span(), lower.into()), value).is_some() {
                let message = format!("`{}` is also given in another letter case", key.get_ref());
                return Err(self.error(Some(key.span()), message));
            }
        }
        Ok(())
    }

    /// `None` is an entry that only adds allowlists to a built-in rule.
    fn rule(&self, rule: RuleEntry) -> Result<Option<Rule>, ConfigError> {
        let refuse = |why: &str| {
            Err(self.error(Some(rule.id.span()), format!("rule `{}` {why}", rule.id.get_ref())))
        };
        let regex = rule.regex.as_ref().map(|it| self.regex(it)).transpose()?;
        let path = rule.path.as_ref().map(|it| self.regex(it)).transpose()?;
        if rule.skip_report {
            return refuse("sets `skipReport`, which is not supported");
        }
        match &regex {
            Some(regex) if rule.secret_group >= regex.captures_len() => {
                return refuse("has a `secretGroup` that its regex does not have");
            }
            Some(_) => {}
            None if rule.entropy > 0.0 || rule.secret_group > 0 || !rule.keywords.is_empty() => {
                return refuse("needs a `regex` for its `entropy`, `secretGroup` or `keywords`");
            }
            None if path.is_some() && crate::builtin::has(rule.id.get_ref()) => {
                return refuse("is built in and cannot be given a `path`: use an allowlist");
            }
            None if path.is_some() => {}
            None if rule.has_allowlist => return Ok(None),
            None => return refuse("has no `regex`, `path` or allowlist"),
        }
        let keywords =
            rule.keywords.iter().map(|word| regex::escape(word)).collect::<Vec<_>>().join("|");
        let keywords = Spanned::new(rule.id.span(), format!("(?i){keywords}"));
        let id = rule.id.into_inner();
        Ok(Some(Rule {
            description: rule.description.unwrap_or_else(|| id.clone()),
            id,
            regex,
            path,
            keywords: (!rule.keywords.is_empty()).then(|| self.regex(&keywords)).transpose()?,
            group: rule.secret_group,
            entropy: rule.entropy,
        }))
    }

    fn allowlist(&self, list: AllowlistEntry) -> Result<Allowlist, ConfigError> {
        let compile = |all: &[Spanned<String>]| {
            all.iter().map(|it| self.regex(it)).collect::<Result<Vec<_>, _>>()
        };
        let lower = |all: &[String]| {
            all.iter().filter(|it| !it.is_empty()).map(|it| it.to_ascii_lowercase()).collect()
        };
        Ok(Allowlist {
            paths: compile(&list.paths)?,
            files: compile(&list.files)?,
            regexes: compile(&list.regexes)?,
            stopwords: lower(&list.stopwords),
            commits: lower(&list.commits),
            target: list.regex_target,
            condition: list.condition,
            rules: list.target_rules,
        })
    }

    fn regex(&self, pattern: &Spanned<String>) -> Result<Regex, ConfigError> {
        go_regex::compile(pattern.get_ref()).map_err(|error| {
            // The earlier lines quote the pattern, and an allowlist's pattern may be a secret.
            let error = error.to_string();
            let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
            self.error(Some(pattern.span()), format!("invalid regular expression: {cause}"))
        })
    }

    fn error(&self, span: Option<Range<usize>>, message: impl Into<String>) -> ConfigError {
        let line = span
            .map(|span| 1 + self.0.bytes().take(span.start).filter(|&byte| byte == b'\n').count());
        ConfigError { line, message: message.into() }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    #[serde(rename = "title")]
    _title: String,
    #[serde(rename = "description")]
    _description: String,
    #[serde(rename = "minversion")]
    _min_version: String,
    extend: Extend,
    rules: Vec<RuleEntry>,
    allowlist: Option<AllowlistEntry>,
    allowlists: Vec<AllowlistEntry>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Extend {
    #[serde(rename = "usedefault")]
    _use_default: bool,
    path: Option<Spanned<String>>,
    url: Option<Spanned<String>>,
    #[serde(rename = "disabledrules")]
    disabled_rules: Vec<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleEntry {
    id: Spanned<String>,
    description: Option<String>,
    regex: Option<Spanned<String>>,
    path: Option<Spanned<String>>,
    #[serde(default, rename = "secretgroup")]
    secret_group: usize,
    #[serde(default)]
    entropy: f64,
    #[serde(default)]
    keywords: Vec<String>,
    #[serde(default, rename = "tags")]
    _tags: Vec<String>,
    #[serde(default, rename = "skipreport")]
    skip_report: bool,
    allowlist: Option<AllowlistEntry>,
    #[serde(default)]
    allowlists: Vec<AllowlistEntry>,
    #[serde(skip)]
    has_allowlist: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AllowlistEntry {
    #[serde(rename = "description")]
    _description: String,
    paths: Vec<Spanned<String>>,
    files: Vec<Spanned<String>>,
    regexes: Vec<Spanned<String>>,
    #[serde(rename = "regextarget")]
    regex_target: Target,
    stopwords: Vec<String>,
    commits: Vec<String>,
    condition: Condition,
    #[serde(rename = "targetrules")]
    target_rules: Vec<String>,
}
