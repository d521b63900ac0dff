//! What an agent says of its own run.

use std::path::Path;
use std::{fs, io};

use forge_core::Usage;
use serde::{Deserialize, Serialize};

use crate::result_file::ResultFile;
use crate::stream::Transcript;
use crate::{Agent, Exit, Kind, Trouble, TroubleKind, files, read_output, read_written, reset};

/// The exit status by which a `command` agent says "rate limited, try later".
const TRY_LATER: i32 = 75;
const TEXT_LIMIT: u64 = 256 << 10;
const ERRORS_LIMIT: u64 = 16 << 10;
const RESULT_LIMIT: u64 = 1 << 20;

/// The end of one agent process.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// How the process ended.
    pub exit: Exit,
    /// Its final words.
    pub text: String,
    /// What it cost.
    pub usage: Usage,
    /// The error that it ended on, if any.
    pub trouble: Option<Trouble>,
    /// The result file, if it wrote one.
    result: Option<String>,
    /// Why that file was not read.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) refusal: Option<String>,
}

impl Report {
    /// The text of its result file, if it wrote one.
    ///
    /// A file of more than 1 MiB is removed unread, and the error says so.
    pub fn result_file(&self) -> Result<Option<&str>, &str> {
        self.refusal.as_deref().map_or(Ok(self.result.as_deref()), Err)
    }

    pub(crate) fn of(
        agent: &Agent,
        logs: &Path,
        transcript: Transcript,
        mut exit: Exit,
    ) -> io::Result<Self> {
        // The agent could have put a link or a pipe in the place of a log.
        let read = |name, limit| match logs.join(name) {
            path if path.symlink_metadata().is_ok_and(|found| found.is_file()) => {
                read_output(&path, limit)
            }
            _ => Ok(String::new()),
        };
        let Transcript { mut text, mut usage, trouble, stall, .. } = transcript;
        let (result, refusal) = match read_written(&logs.join(files::RESULT), RESULT_LIMIT) {
            Err(error) if error.kind() == io::ErrorKind::FileTooLarge => {
                (None, Some(format!("the result file {error}")))
            }
            read => (read?.map(|written| mask_result(agent, logs, written)).transpose()?, None),
        };
        let mut reset = None;
        if agent.kind == Kind::Command {
            text = read(files::OUTPUT, TEXT_LIMIT)?;
            if let Some(written) = result.as_deref().and_then(ResultFile::parse) {
                (usage, reset) =
                    (written.usage(), written.retry_after_seconds.and_then(reset::after));
                text = written.summary.or(written.text).unwrap_or(text);
                exit = if matches!(exit, Exit::Silent(_)) { Exit::Lingered } else { exit };
            }
        }
        let message = format!("the agent {exit}\n{}", read(files::ERRORS, ERRORS_LIMIT)?);
        let message = message.trim_end();
        let trouble = match exit {
            Exit::Cancelled => None,
            Exit::Code(0) | Exit::Lingered => trouble,
            Exit::Silent(_) => stall.or(Some(Trouble::new(TroubleKind::Other, message))),
            // Any agent is between two calls now and then, so only a retry shows that it was kept waiting.
            Exit::TimedOut(_) => {
                stall.filter(|_| agent.kind != Kind::OpenCode || usage.tokens().is_none())
            }
            Exit::Code(TRY_LATER) if agent.kind == Kind::Command => {
                Some(Trouble { reset, ..Trouble::new(TroubleKind::Unavailable, message) })
            }
            _ if agent.kind == Kind::Command => Some(Trouble::new(TroubleKind::Other, message)),
            Exit::Signal(_) => trouble.or_else(|| Some(Trouble::new(TroubleKind::Other, message))),
            Exit::Code(_) => trouble.or_else(|| Some(Trouble::from_errors(message))),
        };
        let masked = |text: &str| agent.redactor.redact(text).into_owned();
        let trouble =
            trouble.map(|trouble| Trouble { message: masked(&trouble.message), ..trouble });
        Ok(Self {
            exit,
            text: masked(&text),
            usage: priced(agent, usage),
            trouble,
            result,
            refusal,
        })
    }
}

/// The agent writes its result straight into the logs.
fn mask_result(agent: &Agent, logs: &Path, written: String) -> io::Result<String> {
    let masked = agent.redactor.redact(&written);
    if masked != written {
        fs::remove_file(logs.join(files::RESULT))
            .and_then(|()| fs::write(logs.join(files::RESULT), &*masked))?;
    }
    Ok(masked.into_owned())
}

pub(crate) fn priced(agent: &Agent, usage: Usage) -> Usage {
    let reported = usage.cost_usd.filter(|cost| cost.is_finite() && *cost >= 0.0);
    let cost = reported.or_else(|| agent.prices?.of(&usage));
    Usage::new(usage.input_tokens, usage.cached_tokens, usage.output_tokens, cost)
}
