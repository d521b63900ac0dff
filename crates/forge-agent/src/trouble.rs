//! Tells the errors of agent CLIs apart.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::reset;

/// An error that an agent ended on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Trouble {
    /// What kind of error it is.
    pub kind: TroubleKind,
    /// The agent's own words for it.
    pub message: String,
    /// When the limit will pass, if the service said so.
    pub reset: Option<Timestamp>,
}

/// The errors that call for different responses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TroubleKind {
    /// A rate limit, a usage limit or an overloaded service. It will pass.
    Unavailable,
    /// A bad key, or no login.
    Unauthorized,
    /// The account has no credit.
    NoCredit,
    /// The service has no such model.
    UnknownModel,
    /// The conversation outgrew the model's context.
    ContextOverflow,
    /// Anything else, such as a crash or a turn limit.
    Other,
}

impl Trouble {
    /// The trouble of a CLI that gave up with only standard error to say why. Much there is chatter,
    /// so only its last words count.
    pub(crate) fn from_errors(errors: &str) -> Self {
        let is_chatter = |line: &&str| {
            line.is_empty() || line.starts_with("at ") || line.to_lowercase().contains("warn")
        };
        let lines: Vec<&str> =
            errors.lines().map(str::trim).filter(|line| !is_chatter(line)).collect();
        let last = Self::classify(None, lines[lines.len().saturating_sub(3)..].join("\n"));
        Self { message: errors.to_owned(), ..last }
    }

    pub(crate) fn new(kind: TroubleKind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into(), reset: None }
    }

    /// Tells the kind from an HTTP status, where there is one, and from the message.
    pub(crate) fn classify(status: Option<u64>, message: impl Into<String>) -> Self {
        let message = message.into();
        // These are the machine's, and not the service's.
        let lower = message
            .to_lowercase()
            .replace("resource temporarily unavailable", "")
            .replace("disk quota", "");
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| lower.contains(phrase));
        let kind = if says(&[
            "prompt is too long",
            "context window",
            "context length",
            "exceeds the maximum number of tokens",
        ]) {
            TroubleKind::ContextOverflow
        } else if status == Some(402)
            || says(&["credit balance", "quota exceeded. check your plan", "insufficient_quota"])
        {
            TroubleKind::NoCredit
        } else if status == Some(404)
            || says(&[
                "issue with the selected model",
                "model_not_found",
                "model not found",
                "modelnotfound",
                "status 404",
            ])
        {
            TroubleKind::UnknownModel
        } else if matches!(status, Some(401 | 403))
            || says(&[
                "unauthorized",
                "api key",
                "authentication",
                "not logged in",
                "/login",
                "auth method",
            ]) && !says(&["quota"])
        {
            TroubleKind::Unauthorized
        } else if matches!(status, Some(429 | 500..=599))
            || says(&[
                "rate limit",
                "usage limit",
                "too many requests",
                "quota",
                "overloaded",
                "high demand",
                "status 50",
                "status: 50",
                "unavailable",
                "connection error",
                "connection refused",
                "connection reset",
                "unable to connect",
                "cannot connect",
                "stream disconnected",
                "fetch failed",
                "waiting for network",
            ])
        {
            TroubleKind::Unavailable
        } else {
            TroubleKind::Other
        };
        let reset = (kind == TroubleKind::Unavailable)
            .then(|| reset::stated_in(&message, &jiff::ZonedDateTime::now()));
        Self { kind, message, reset: reset.flatten() }
    }
}

impl fmt::Display for TroubleKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unavailable => "is rate limited or unavailable",
            Self::Unauthorized => "is not signed in, or its key was refused",
            Self::UnknownModel => "cannot find its model",
            Self::NoCredit => "has no credit",
            Self::ContextOverflow => "ran out of context",
            Self::Other => "failed",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_words_on_standard_error_say_what_went_wrong() {
        for (errors, expected) in [
            ("Error: Invalid API key\n  at a\n  at b\n  at c", TroubleKind::Unauthorized),
            ("Error: Model not found: anthropic/x", TroubleKind::UnknownModel),
            ("unexpected status 404 Not Found: no", TroubleKind::UnknownModel),
            ("WARN mcp server: authentication required\npanic", TroubleKind::Other),
            ("bash: fork: Resource temporarily unavailable", TroubleKind::Other),
        ] {
            assert_eq!(Trouble::from_errors(errors).kind, expected, "{errors}");
        }
    }
}
