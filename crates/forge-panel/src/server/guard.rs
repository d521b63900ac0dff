//! Who may ask, and what a browser may do with the answer.

use forge_core::Diagnostic;
use forge_core::text::sha256;
use hyper::header::{AUTHORIZATION, HOST, HeaderValue, ORIGIN};
use hyper::{HeaderMap, StatusCode};

use crate::{Result, page};

pub(crate) struct Token(String);

pub(super) struct Guard {
    port: u16,
    token: Token,
}

impl Token {
    pub(crate) fn new() -> Result<Self> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(|error| {
            Diagnostic::error(format!("the system gives no random bytes: {error}"))
        })?;
        Ok(Self(sha256(bytes)[..32].to_owned()))
    }

    pub(crate) fn reveal(&self) -> &str {
        &self.0
    }

    /// It compares hashes, so the time that it takes says nothing of the token.
    pub(crate) fn is(&self, text: &str) -> bool {
        sha256(text) == sha256(&self.0)
    }
}

impl Guard {
    pub(super) fn new(port: u16) -> Result<Self> {
        Ok(Self { port, token: Token::new()? })
    }

    pub(super) fn url(&self) -> String {
        format!("http://127.0.0.1:{}/?token={}", self.port, self.token.reveal())
    }

    /// The token is in a header, or else `in_url`.
    pub(super) fn admit(
        &self,
        headers: &HeaderMap,
        in_url: Option<&str>,
    ) -> Result<(), (StatusCode, Diagnostic)> {
        let refuse = |status, why: &str| {
            Err((status, Diagnostic::error(why).hint("open the address that `forge ui` printed")))
        };
        let text = |value: &HeaderValue| String::from_utf8_lossy(value.as_bytes()).to_lowercase();
        let hosts = Vec::from_iter(headers.get_all(HOST).iter().map(text));
        // Another name for this address is another site's, as in DNS rebinding.
        let is_ours = |host: &str| {
            let (name, port) = host.split_once(':').unwrap_or((host, "80"));
            ["127.0.0.1", "localhost"].contains(&name) && port == self.port.to_string()
        };
        let host = match &hosts[..] {
            [host] if is_ours(host) => host,
            _ => return refuse(StatusCode::FORBIDDEN, "the request is for another host"),
        };
        if headers.get_all(ORIGIN).iter().any(|origin| text(origin) != format!("http://{host}")) {
            return refuse(StatusCode::FORBIDDEN, "the request comes from another site");
        }
        let in_header =
            headers.get(AUTHORIZATION).and_then(|it| it.to_str().ok()?.strip_prefix("Bearer "));
        match in_header.or(in_url) {
            Some(token) if self.token.is(token) => Ok(()),
            _ => refuse(
                StatusCode::UNAUTHORIZED,
                "the token is missing, or is that of an earlier start",
            ),
        }
    }
}

pub(super) fn restrict(headers: &mut HeaderMap) {
    let policy = page::policy("'self'") + "; frame-ancestors 'none'";
    for (name, value) in [
        ("content-security-policy", policy.as_str()),
        ("x-frame-options", "DENY"),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "no-referrer"),
        ("cache-control", "no-store"),
        ("cross-origin-opener-policy", "same-origin"),
        ("cross-origin-resource-policy", "same-origin"),
    ] {
        HeaderValue::from_str(value)
            .into_iter()
            .for_each(|value| drop(headers.insert(name, value)));
    }
}
