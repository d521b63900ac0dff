//! Logs an agent's output as it comes, and keeps what a report needs after a kill.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::Path;
use std::time::{Duration, Instant};

use forge_core::Usage;
use forge_redact::Masking;
use rustix::process::Signal;
use serde::{Deserialize, Serialize};

use crate::output::Excerpt;
use crate::process::{Listener, Stream};
use crate::report::priced;
use crate::stream::Reader;
use crate::{Agent, Exit, Kind, Report, Request, files};

/// How long a CLI may take to exit once it has given its result.
const LINGER: Duration = Duration::from_secs(10);
/// How much of each stream is logged.
const HEAD_LIMIT: usize = 32 << 20;
const TAIL_LIMIT: usize = 1 << 20;
const VERSION: u32 = 1;

pub(crate) struct Recording<'a> {
    agent: &'a Agent,
    request: &'a Request<'a>,
    on_usage: &'a mut dyn FnMut(Usage),
    output: Excerpt<Masking<File>>,
    errors: Excerpt<Masking<File>>,
    reader: Reader,
    /// When it gave its result, and how long after that it was last heard.
    lingering: Option<(Instant, Duration)>,
    /// Whether it had given its result when it was asked to stop.
    had_concluded: bool,
}

#[derive(Serialize, Deserialize)]
struct Saved<R> {
    schema_version: u32,
    report: R,
}

impl<'a> Recording<'a> {
    pub(crate) fn start(
        agent: &'a Agent,
        request: &'a Request<'a>,
        on_usage: &'a mut dyn FnMut(Usage),
    ) -> io::Result<Self> {
        let log = |name| {
            File::create(request.logs.join(name))
                .map(|f| Excerpt::new(agent.redactor.writer(f), HEAD_LIMIT, TAIL_LIMIT))
        };
        let (output, errors) = (log(files::OUTPUT)?, log(files::ERRORS)?);
        let reader = Reader::new(agent.kind);
        Ok(Self {
            agent,
            request,
            on_usage,
            output,
            errors,
            reader,
            lingering: None,
            had_concluded: false,
        })
    }

    pub(crate) fn finish(mut self, exit: Exit) -> io::Result<Report> {
        self.output.finish()?.finish()?;
        self.errors.finish()?.finish()?;
        self.reader.end_line();
        let exit = if self.had_concluded { Exit::Lingered } else { exit };
        Report::of(self.agent, self.request.logs, self.reader.transcript, exit)
    }
}

impl Listener for Recording<'_> {
    const SEPARATES: bool = true;

    fn hear(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.lingering = self.lingering.map(|(since, _)| (since, since.elapsed()));
        if stream == Stream::Errors {
            return self.errors.push(bytes);
        }
        self.output.push(bytes)?;
        let before = self.reader.transcript.usage;
        self.reader.push(bytes);
        let is_concluded = self.reader.transcript.is_concluded;
        self.lingering =
            is_concluded.then(|| self.lingering.unwrap_or((Instant::now(), Duration::ZERO)));
        if self.reader.transcript.usage != before {
            (self.on_usage)(priced(self.agent, self.reader.transcript.usage));
        }
        Ok(())
    }

    fn patience(&self) -> Duration {
        let silence = self.request.silence;
        self.lingering.map_or(silence, |(_, heard)| silence.min(LINGER).saturating_sub(heard))
    }

    fn stopping(&mut self) -> Signal {
        self.had_concluded = self.reader.transcript.is_concluded;
        // Only on SIGINT does Claude Code say what it has cost.
        if self.agent.kind == Kind::Claude { Signal::INT } else { Signal::TERM }
    }
}

/// Removes whatever says how an earlier run with these logs ended.
pub(crate) fn forget(logs: &Path) -> io::Result<()> {
    let files = [files::REPORT, files::OUTPUT].map(|name| fs::remove_file(logs.join(name)));
    let mut results = files.into_iter().chain([fs::remove_dir_all(logs.join(files::OUTBOX))]);
    results.try_for_each(|result| match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        other => other,
    })
}

/// A file that is cut short does not parse, and [`recover`] then reads the output instead.
pub(crate) fn save(report: &Report, logs: &Path) -> io::Result<()> {
    let json = serde_json::to_vec(&Saved { schema_version: VERSION, report })?;
    fs::write(logs.join(files::REPORT), json)?;
    // A result that was not read was not masked either. The report says by now why it is gone.
    if report.refusal.is_some() {
        fs::remove_file(logs.join(files::RESULT))?;
    }
    Ok(())
}

pub(crate) fn recover(agent: &Agent, logs: &Path) -> io::Result<Report> {
    let saved = fs::read(logs.join(files::REPORT)).unwrap_or_default();
    if let Ok(Saved { schema_version: VERSION, report }) = serde_json::from_slice(&saved) {
        return Ok(report);
    }
    let mut reader = Reader::new(agent.kind);
    if let Ok(mut output) = File::open(logs.join(files::OUTPUT)).map(BufReader::new) {
        while let bytes @ [_, ..] = output.fill_buf()? {
            let length = bytes.len();
            reader.push(bytes);
            output.consume(length);
        }
    }
    reader.end_line();
    // An error may be nothing but the agent's loss of its supervisor.
    let transcript = reader.transcript;
    let succeeded = transcript.is_concluded && transcript.trouble.is_none()
        || agent.kind == Kind::Command
            && logs.join(files::SUCCEEDED).metadata().is_ok_and(|note| note.len() > 0);
    let exit = if succeeded { Exit::Code(0) } else { Exit::Cancelled };
    let report = Report::of(agent, logs, transcript, exit)?;
    if report.refusal.is_some() {
        save(&report, logs)?;
    }
    Ok(report)
}
