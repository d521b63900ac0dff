//! Posts what a team would want to know of a run, without ever holding the run up.

mod notification;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use forge_core::Diagnostic;
use forge_core::text::count;
use forge_journal::{PhaseState, Record};
use forge_redact::Redactor;
use serde::Deserialize;
use ureq::http::Method;

use self::notification::Notification;
pub use self::notification::Occasion;
use crate::Result;
use crate::credential::{Secret, Source, variable};
use crate::http::{Address, Client};

/// Where notifications go. Its address is a secret, so it is never in the settings.
#[derive(Clone, Debug, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Webhook {
    /// What it takes.
    pub kind: Service,
    /// The variable that holds its address. The default is `SLACK_WEBHOOK_URL` or `FORGE_WEBHOOK_URL`.
    pub url_env: Option<String>,
    /// A program and its arguments that print its address.
    #[serde(default)]
    pub url_command: Vec<String>,
    /// The variable that holds a bearer token for it.
    pub token_env: Option<String>,
    /// A program and its arguments that print one.
    #[serde(default)]
    pub token_command: Vec<String>,
    /// What it is told of. The default is everything.
    pub on: Option<Vec<Occasion>>,
}

/// What a webhook takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Service {
    /// Slack's messages.
    Slack,
    /// Forge's own JSON.
    Webhook,
}

/// Sends each webhook its notifications in order, from a thread of its own.
pub struct Notifier {
    repository: String,
    redactor: Redactor,
    outlets: Vec<Outlet>,
    faults: Receiver<Diagnostic>,
}

struct Outlet {
    webhook: Webhook,
    queue: Sender<Notification>,
    unsent: Arc<AtomicUsize>,
}

impl Webhook {
    /// One at the default address, which is told of everything.
    pub fn new(kind: Service) -> Self {
        Self {
            kind,
            url_env: None,
            url_command: Vec::new(),
            token_env: None,
            token_command: Vec::new(),
            on: None,
        }
    }

    /// Why it cannot be used, as far as that can be told without sending anything.
    pub fn fault(&self) -> Option<Diagnostic> {
        self.client().err().map(|fault| self.warning("will get no notification", fault))
    }

    /// A warning if agents inherit its address or its token, and `redactor` would not mask that.
    pub fn exposure(&self, redactor: &Redactor) -> Option<Diagnostic> {
        let is_bare =
            |name: &&String| variable(name).is_some_and(|value| redactor.redact(&value) == value);
        let name = self.url_env.iter().chain(&self.token_env).find(is_bare)?;
        let fault =
            Diagnostic::warning(format!("if an agent prints {name}, its value is not masked"));
        Some(fault.hint("give the variable a name that ends in _WEBHOOK_URL or _TOKEN, or use `url_command` or `token_command`"))
    }

    fn client(&self) -> Result<Client> {
        let usual =
            if self.kind == Service::Slack { "SLACK_WEBHOOK_URL" } else { "FORGE_WEBHOOK_URL" };
        let variables = &[self.url_env.as_deref().unwrap_or(usual)];
        let url = Source {
            what: "address",
            variables,
            command: &self.url_command,
            setting: "notify.url_command",
        }
        .read()?;
        let variables = &Vec::from_iter(self.token_env.as_deref());
        let source = Source {
            what: "token",
            variables,
            command: &self.token_command,
            setting: "notify.token_command",
        };
        let token: Option<Secret> = (!variables.is_empty() || !self.token_command.is_empty())
            .then(|| source.read())
            .transpose()?;
        let header = token.as_ref().map(|it| ("authorization", format!("Bearer {}", it.reveal())));
        let mut client = Client::new(
            Address::parse(url.reveal(), "its address")?,
            token.into_iter().chain([url]).collect(),
        );
        // To hear twice is better than not at all, and each has an id.
        (client.headers, client.repeats_posts) = (header.into_iter().collect(), true);
        Ok(client)
    }

    fn name(&self) -> &'static str {
        if self.kind == Service::Slack { "Slack" } else { "the webhook" }
    }

    fn warning(&self, what: &str, fault: Diagnostic) -> Diagnostic {
        let mut warning = Diagnostic::warning(format!("{} {what}: {}", self.name(), fault.message));
        warning.hint = fault.hint;
        warning
    }
}

impl Notifier {
    /// Reads each webhook's address, and returns a warning for each that cannot be used.
    /// Notifications name `repository`.
    pub fn start(
        webhooks: &[Webhook],
        repository: &str,
        redactor: Redactor,
    ) -> (Self, Vec<Diagnostic>) {
        let ((report, faults), mut outlets, mut warnings) =
            (mpsc::channel(), Vec::new(), Vec::new());
        for webhook in webhooks {
            warnings.extend(webhook.exposure(&redactor));
            match webhook.client() {
                Ok(client) => outlets.push(Outlet::open(webhook, client, report.clone())),
                Err(fault) => warnings.push(webhook.warning("will get no notification", fault)),
            }
        }
        (Self { repository: repository.to_owned(), redactor, outlets, faults }, warnings)
    }

    /// Queues whatever is to be told of `record`, which has led to `state`.
    pub fn hear(&self, record: &Record, state: &PhaseState) {
        let wanted = (!self.outlets.is_empty())
            .then(|| Notification::of(record, state, &self.repository, &self.redactor));
        wanted.flatten().iter().for_each(|notification| self.send(notification));
    }

    /// Queues the news that a run could not start, so that nothing was recorded.
    pub fn hear_refusal(&self, error: &Diagnostic) {
        self.send(&Notification::of_refusal(error, &self.repository, &self.redactor));
    }

    fn send(&self, notification: &Notification) {
        for outlet in &self.outlets {
            if outlet.webhook.on.as_ref().is_none_or(|on| on.contains(&notification.event)) {
                outlet.unsent.fetch_add(1, Ordering::SeqCst);
                let _ = outlet.queue.send(notification.clone());
            }
        }
    }

    /// Waits for what is queued, for `patience` at most, and returns a warning for whatever failed.
    pub fn finish(self, patience: Duration) -> Vec<Diagnostic> {
        let outlets = Vec::from_iter(self.outlets.into_iter().map(|it| (it.webhook, it.unsent)));
        let (start, mut warnings) = (Instant::now(), Vec::new());
        loop {
            match self.faults.recv_timeout(patience.saturating_sub(start.elapsed())) {
                Ok(warning) if warnings.contains(&warning) => {}
                Ok(warning) => warnings.push(warning),
                Err(RecvTimeoutError::Disconnected | RecvTimeoutError::Timeout) => break,
            }
        }
        warnings.extend(outlets.iter().filter_map(|(webhook, unsent)| {
            let left = Some(unsent.load(Ordering::SeqCst)).filter(|it| *it > 0)?;
            let fault = format!(
                "{} had not taken {} when the run ended",
                webhook.name(),
                count(left, "notification")
            );
            Some(Diagnostic::warning(fault).hint("`forge status` says how the run ended"))
        }));
        warnings
    }
}

impl Outlet {
    fn open(webhook: &Webhook, client: Client, report: Sender<Diagnostic>) -> Self {
        let (queue, notifications) = mpsc::channel::<Notification>();
        let outlet = Self { webhook: webhook.clone(), queue, unsent: Arc::default() };
        let (webhook, unsent) = (webhook.clone(), Arc::clone(&outlet.unsent));
        std::thread::spawn(move || {
            for notification in notifications {
                let sent = client.call(Method::POST, "", Some(&notification.payload(webhook.kind)));
                if let Err(fault) = sent.and_then(|answer| client.accept(answer)) {
                    let _ = report.send(webhook.warning("missed a notification", fault));
                }
                unsent.fetch_sub(1, Ordering::SeqCst);
            }
        });
        outlet
    }
}
