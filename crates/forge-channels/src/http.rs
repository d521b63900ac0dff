//! JSON over HTTPS, with the care that a token needs and the waits that a service asks for.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use forge_core::Diagnostic;
use forge_core::text::{duration, headline, printable};
use forge_redact::{MASK, Redactor};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::http::{HeaderMap, Method, Request, StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use crate::Result;
use crate::credential::Secret;

const TIMEOUT: Duration = Duration::from_secs(30);
const TRIES: u32 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// An address to which a secret may go: HTTPS, or HTTP to this machine.
#[derive(Clone)]
pub(crate) struct Address {
    text: String,
    pub host: String,
}

/// One service. No error of it shows more of its address than the host.
#[derive(Clone)]
pub(crate) struct Client {
    pub address: Address,
    pub headers: Vec<(&'static str, String)>,
    /// Whether a POST may be sent again when it is not known to have failed.
    pub repeats_posts: bool,
    agent: ureq::Agent,
    secrets: Vec<Secret>,
}

pub(crate) struct Answer {
    pub status: StatusCode,
    headers: HeaderMap,
    body: String,
}

impl Address {
    pub(crate) fn parse(text: &str, what: &str) -> Result<Self> {
        let unfit = |why: &str| {
            Diagnostic::error(format!("{what} {why}"))
                .hint("give one that starts with https://, or with http:// for this machine")
        };
        let uri: Uri = text.parse().map_err(|_| unfit("is no URL"))?;
        let authority = uri.authority().ok_or_else(|| unfit("is no URL"))?;
        let address = Self { text: text.to_owned(), host: authority.host().to_lowercase() };
        match uri.scheme_str() {
            _ if authority.as_str().contains('@') => Err(unfit("has a user or a password in it")),
            Some("https") => Ok(address),
            Some("http") if address.is_loopback() => Ok(address),
            _ => Err(unfit("is not encrypted")),
        }
    }

    pub(crate) fn join(&self, path: &str) -> String {
        if path.is_empty() {
            self.text.clone()
        } else {
            self.text.trim_end_matches('/').to_owned() + path
        }
    }

    fn is_loopback(&self) -> bool {
        let ip = self.host.trim_matches(['[', ']']).parse::<IpAddr>();
        self.host == "localhost" || ip.is_ok_and(|ip| ip.is_loopback())
    }
}

impl Client {
    /// `secrets` are kept out of its errors, and out of what it sends other than in a header.
    pub(crate) fn new(address: Address, secrets: Vec<Secret>) -> Self {
        #[allow(deprecated, reason = "the other provider adds a large C library to the build")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(provider));
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Some(TIMEOUT))
            .user_agent(concat!("forge/", env!("CARGO_PKG_VERSION")));
        // A proxy would see plain HTTP whole.
        let config = if address.is_loopback() { config.proxy(None) } else { config };
        let agent = config.build().into();
        Self { address, headers: Vec::new(), repeats_posts: false, agent, secrets }
    }

    /// The same service, with `last` taken off its address if that ends so.
    pub(crate) fn above(&self, last: &str) -> Self {
        let mut client = self.clone();
        client.address.text =
            self.address.text.trim_end_matches('/').trim_end_matches(last).to_owned();
        client
    }

    pub(crate) fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.read(self.call(Method::GET, path, None)?)
    }

    pub(crate) fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &Value,
    ) -> Result<T> {
        self.read(self.call(method, path, Some(body))?)
    }

    /// The last answer, whatever its status.
    pub(crate) fn call(&self, method: Method, path: &str, body: Option<&Value>) -> Result<Answer> {
        let body = body.map(Value::to_string);
        if body.as_ref().is_some_and(|body| self.masked(body) != *body) {
            let fault = Diagnostic::error("the text holds the token itself, so nothing was sent");
            return Err(fault.hint("take it out, and revoke it if others may have seen it"));
        }
        let may_repeat = method != Method::POST || self.repeats_posts;
        let mut tries = 0;
        loop {
            tries += 1;
            let answer = self.once(&method, path, body.as_deref());
            let is_passing = answer.as_ref().map_or(true, |it| it.status.is_server_error());
            let asked = answer.as_ref().ok().and_then(Answer::wait);
            let wait = match is_passing {
                true => may_repeat.then(|| asked.unwrap_or(Duration::from_millis(250) * tries)),
                false => asked,
            };
            match wait.filter(|wait| tries < TRIES && *wait <= LONGEST_WAIT) {
                Some(wait) => std::thread::sleep(wait),
                None => return answer,
            }
        }
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, answer: Answer) -> Result<T> {
        serde_json::from_str(&self.accept(answer)?).map_err(|_| {
            Diagnostic::error(format!("{} did not answer as its API does", self.address.host))
                .hint("check the address in forge.toml")
        })
    }

    /// The body of a success.
    pub(crate) fn accept(&self, answer: Answer) -> Result<String> {
        let Answer { status, body, .. } = &answer;
        let hint = match (answer.wait(), status.as_u16()) {
            _ if status.is_success() => return Ok(answer.body),
            (Some(wait), _) => format!("it asks for a wait of {}; try again then", duration(wait)),
            (_, 300..=399) => {
                "Forge follows no redirect; give the address or the name that is now in use"
                    .to_owned()
            }
            (_, 401 | 403) => "check that the credential is valid, and may write there".to_owned(),
            (_, 404 | 410) => "check that it exists, and that the credential may see it".to_owned(),
            (_, 500..) => "try again later".to_owned(),
            _ => "correct what it names, and try again".to_owned(),
        };
        let said = headline(&printable(&complaint(&self.masked(body))), 300);
        let said = if said.is_empty() { said } else { format!(": {said}") };
        Err(Diagnostic::error(format!("{} answered {status}{said}", self.address.host)).hint(hint))
    }

    fn once(&self, method: &Method, path: &str, body: Option<&str>) -> Result<Answer> {
        let request = Request::builder().method(method).uri(self.address.join(path));
        let request =
            self.headers.iter().fold(request, |it, (name, value)| it.header(*name, value));
        let exchange = || {
            let (parts, mut body) = match body {
                Some(body) => {
                    self.agent.run(request.header("content-type", "application/json").body(body)?)
                }
                None => self.agent.run(request.body(())?),
            }?
            .into_parts();
            let body = String::from_utf8_lossy(&body.read_to_vec()?).into_owned();
            Ok(Answer { status: parts.status, headers: parts.headers, body })
        };
        exchange().map_err(|error: ureq::Error| {
            let why = self.masked(&error.to_string());
            Diagnostic::error(format!("no answer from {}: {why}", self.address.host))
                .hint("check the address and the network, and try again")
        })
    }

    fn masked(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, it| text.replace(it.reveal(), MASK))
    }
}

impl Answer {
    /// How long the service wants to be left alone, if that is why it refused.
    fn wait(&self) -> Option<Duration> {
        let header = |name: &str| self.headers.get(name)?.to_str().ok();
        let until = |moment: Timestamp| {
            moment.duration_since(Timestamp::now()).try_into().unwrap_or_default()
        };
        let stated = header("retry-after").and_then(|text| {
            let date =
                || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok().map(until);
            text.parse().ok().map(Duration::from_secs).or_else(date)
        });
        let reset =
            header("x-ratelimit-reset").filter(|_| header("x-ratelimit-remaining") == Some("0"));
        let reset =
            reset.and_then(|text| Timestamp::from_second(text.parse().ok()?).ok()).map(until);
        match self.status.as_u16() {
            // Where it names no time, GitHub wants a minute.
            429 => stated.or(reset).or(Some(LONGEST_WAIT)),
            403 | 503 => stated.or(reset),
            _ => None,
        }
    }
}

/// What GitHub's and Jira's errors say, or else the text as it is.
fn complaint(body: &str) -> String {
    let body = Redactor::default().redact(body);
    let Ok(json) = serde_json::from_str::<Value>(&body) else { return body.into_owned() };
    let listed = ["errorMessages", "errors"].into_iter().flat_map(|key| match &json[key] {
        Value::Array(items) => items.iter().collect(),
        Value::Object(fields) => fields.values().collect(),
        _ => Vec::new(),
    });
    let texts =
        [&json].into_iter().chain(listed).filter_map(|it| it.as_str().or(it["message"].as_str()));
    texts.collect::<Vec<_>>().join("; ")
}

/// `text` as one part of a path or a query.
pub(crate) fn encoded(text: &str) -> String {
    percent_encoding::utf8_percent_encode(text, RESERVED).to_string()
}

const RESERVED: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_https_and_this_machine_are_addresses() {
        for fit in
            ["https://example.com/a", "http://localhost:1", "http://127.0.0.2/", "http://[::1]:8"]
        {
            assert!(Address::parse(fit, "it").is_ok(), "{fit}");
        }
        for unfit in [
            "http://example.com",
            "http://localhost.example.com",
            "https://a:b@example.com",
            "ftp://localhost",
            "example.com",
            "",
        ] {
            assert!(Address::parse(unfit, "it").is_err(), "{unfit}");
        }
    }

    #[test]
    fn a_wait_is_read_as_seconds_a_date_or_a_reset() {
        let wait = |status: u16, headers: &[(&'static str, &str)]| {
            let headers =
                headers.iter().map(|(k, v)| (k.parse().unwrap(), v.parse().unwrap())).collect();
            Answer { status: status.try_into().unwrap(), headers, body: String::new() }
                .wait()
                .map(|it| it.as_secs())
        };
        assert_eq!(wait(429, &[("retry-after", "7")]), Some(7));
        assert_eq!(wait(503, &[("retry-after", "Sun, 06 Nov 1994 08:49:37 GMT")]), Some(0));
        assert_eq!(
            wait(403, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1")]),
            Some(0)
        );
        assert_eq!(wait(403, &[("x-ratelimit-remaining", "9"), ("x-ratelimit-reset", "1")]), None);
    }
}
