//! A token or a secret address, from the environment or from a command.

use std::fmt;
use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use forge_core::Diagnostic;
use forge_core::text::duration;

use crate::Result;

/// A keychain may ask a person first.
const PATIENCE: Duration = Duration::from_secs(60);
const LONGEST: u64 = 16 << 10;

#[derive(Clone)]
pub(crate) struct Secret(String);

/// Where a secret is to be had. A command wins over the variables.
pub(crate) struct Source<'a> {
    /// What it is, as in `GitHub token`.
    pub what: &'a str,
    pub variables: &'a [&'a str],
    pub command: &'a [String],
    /// The setting that names the command.
    pub setting: &'a str,
}

impl Secret {
    pub(crate) fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(forge_redact::MASK)
    }
}

impl Source<'_> {
    pub(crate) fn read(&self) -> Result<Secret> {
        let Self { what, setting, .. } = self;
        let text = match self.command.split_first() {
            Some((program, args)) => output_of(program, args).map_err(|why| {
                Diagnostic::error(format!("there is no {what}: `{program}` {why}"))
                    .hint(format!("run `{setting}` of forge.toml yourself, to see why"))
            })?,
            None => self.variables.iter().find_map(|name| variable(name)).ok_or_else(|| {
                let names = self.variables.join(" or ");
                Diagnostic::error(format!("there is no {what}")).hint(format!(
                    "set {names}, or name a command that prints it as `{setting}` in forge.toml"
                ))
            })?,
        };
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_graphic()) {
            let fault = Diagnostic::error(format!("the {what} is empty, or is not one word"));
            return Err(fault.hint("give it alone, with no other output"));
        }
        Ok(Secret(text))
    }
}

/// An empty variable counts as unset, which is how CI passes on one that has no value.
pub(crate) fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().map(|it| it.trim().to_owned()).filter(|it| !it.is_empty())
}

/// What the command says on standard error is dropped, since it could hold the secret.
fn output_of(program: &str, args: &[String]) -> Result<String, String> {
    let mut command = Command::new(program);
    command.args(args).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().map_err(|error| format!("cannot be started: {error}"))?;
    let ((sender, output), stdout) = (mpsc::channel(), child.stdout.take());
    std::thread::spawn(move || {
        let mut text = String::new();
        let _ = stdout.map(|stdout| stdout.take(LONGEST).read_to_string(&mut text));
        sender.send(text)
    });
    let Ok(text) = output.recv_timeout(PATIENCE) else {
        let _ = child.kill().and_then(|()| child.wait());
        return Err(format!("gave no answer in {}", duration(PATIENCE)));
    };
    match child.wait().map_err(|error| error.to_string())? {
        status if status.success() => Ok(text.trim().to_owned()),
        status => Err(format!("failed with {status}")),
    }
}
