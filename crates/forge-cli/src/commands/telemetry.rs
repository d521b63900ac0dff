//! `forge telemetry`. Nothing here prints a value that was refused.

use std::ffi::OsStr;
use std::path::Path;

use forge_core::Diagnostic;
use forge_core::text::count;
use forge_exec::{Granularity, Home, TelemetryOptions};
use forge_telemetry::{Audit, Error, Event, Field, Flaw, Format, Log, ReportOptions};
use serde::Serialize;

use super::Context;
use crate::args::telemetry::{RecordArgs, ReportArgs, ReportFormat, TelemetryCommand};
use crate::console::plain;
use crate::exit::{Exit, Failed, Result};
use crate::settings;

const ID_RULE: &str = "an id is a short name, such as `3-05` or `sql-style`; it is never a path, an address, a hash or a secret";

struct Telemetry<'c> {
    context: &'c Context,
    home: Home,
    options: TelemetryOptions,
}

#[derive(Serialize)]
struct Status<'a> {
    enabled: bool,
    log: &'a Path,
    committed: bool,
    #[serde(flatten)]
    audit: &'a Audit,
}

pub(crate) fn telemetry(context: &Context, command: &TelemetryCommand) -> Result<Exit> {
    let home = Home::of(&context.folder);
    let options = match settings::from_file(home.root()) {
        // Hooks call this, and a slip elsewhere in the file is not theirs to report.
        Err(_)
            if matches!(command, TelemetryCommand::Record(_))
                && !settings::may_enable_telemetry(home.root()) =>
        {
            return Ok(Exit::Success);
        }
        read => read.map_err(withheld)?.telemetry,
    };
    let telemetry = Telemetry { context, home, options };
    match command {
        TelemetryCommand::Record(args) => telemetry.record(args),
        TelemetryCommand::Status => telemetry.status(),
        TelemetryCommand::Check { file } => telemetry.check(file.as_deref()),
        TelemetryCommand::Report(args) => telemetry.report(args),
    }
}

impl Telemetry<'_> {
    fn record(&self, args: &RecordArgs) -> Result<Exit> {
        if self.options.enabled {
            let (event, log) = (event(args)?, self.log(None)?);
            log.append(&event)?;
            self.home.ignore(log.path()).map_err(withheld)?;
            if self.context.console.is_json() {
                self.context.console.print_json(&serde_json::json!({"ok": true}))?;
            }
        }
        Ok(Exit::Success)
    }

    fn status(&self) -> Result<Exit> {
        let log = self.log(None)?;
        let (audit, committed) =
            (log.audit()?, self.home.has_committed(log.path()).map_err(withheld)?);
        if committed {
            let warning = Diagnostic::warning("the telemetry log is committed");
            self.context
                .console
                .diagnostics(&[warning.hint("take it out of git with `git rm --cached`")]);
        }
        let status =
            Status { enabled: self.options.enabled, log: log.path(), committed, audit: &audit };
        self.context.console.result(&status, || {
            let state = match (self.options.enabled, self.options.granularity) {
                (false, _) => "off. `enabled = true` under [telemetry] in forge.toml turns it on",
                (true, Granularity::Task) => "on. A run records one event for each task",
                (true, _) => "on. A run records one event for each attempt",
            };
            let next =
                if audit.bad_lines > 0 { " `forge telemetry check` names them." } else { "" };
            plain(format!(
                "Telemetry is {state}.\n{}: {}{next}",
                log.path().display(),
                contents(&audit)
            ))
        })?;
        Ok(Exit::Success)
    }

    fn check(&self, file: Option<&Path>) -> Result<Exit> {
        let audit = self.log(file)?.audit()?;
        self.context.console.result(&audit, || {
            let lines = audit.flaws.iter().map(|bad| format!("line {}: {}\n", bad.line, bad.flaw));
            lines.collect::<String>() + &contents(&audit)
        })?;
        Ok(if audit.bad_lines == 0 { Exit::Success } else { Exit::Finding })
    }

    fn report(&self, args: &ReportArgs) -> Result<Exit> {
        let (console, redactor) = (self.context.console, self.home.redactor());
        let mut options = ReportOptions::default();
        (options.since, options.top) = (args.since.0, Some(args.top).filter(|top| *top > 0));
        let inventory = self.home.inventory();
        options.existing = inventory.artefacts;
        let report = self.log(args.log.as_deref())?.report(&options)?;
        let is_json = console.is_json() || args.format == ReportFormat::Json;
        let text =
            report.render(if is_json { Format::Json } else { Format::Markdown }, &redactor)?;
        if inventory.unnamed > 0 {
            let names = count(inventory.unnamed, "name");
            let warning = Diagnostic::warning(format!(
                "{names} of skills, rules or commands cannot be made an id, so their use is not counted"
            ));
            console.diagnostics(&[
                warning.hint("rename those that look like a hash, an address or a secret")
            ]);
        }
        if !self.options.enabled && args.log.is_none() {
            console.note("note: telemetry is off, so nothing new is recorded");
        }
        console.print_line(text.trim_end()).map(|()| Exit::Success)
    }

    /// The project's log, which need not exist yet, or one that the user names.
    fn log(&self, file: Option<&Path>) -> Result<Log> {
        let Some(file) = file.map(|file| self.context.folder.join(file)) else {
            return Ok(self.home.telemetry(&self.options, self.home.redactor()));
        };
        let missing = || {
            withheld(
                Diagnostic::error(format!("there is no file {}", file.display()))
                    .hint("name a telemetry log"),
            )
        };
        file.exists().then(|| Log::new(&file, self.home.redactor())).ok_or_else(missing)
    }
}

fn event(args: &RecordArgs) -> Result<Event> {
    let usage = |fault: &str| {
        Failed::from(Diagnostic::error(fault).hint("see `forge telemetry record --help`"))
    };
    let text = |value: &OsStr| value.to_string_lossy().into_owned();
    if !args.stray.is_empty() {
        return Err(usage("an argument is not one of this command's"));
    }
    let id = text(args.task_id.as_deref().ok_or_else(|| usage("--task-id is missing"))?);
    let id = id.parse().map_err(|why| Error::Event(Flaw::Id(Field::TaskId, why)))?;
    let mut event = Event::new(id, text(&args.boundary).parse().map_err(Error::Event)?);
    for value in &args.consulted {
        event.engagement.consult(text(value).parse().map_err(Error::Event)?);
    }
    for value in &args.applied {
        event.engagement.apply(text(value).parse().map_err(Error::Event)?);
    }
    let tokens = args.tokens_estimate.as_deref().map(|value| text(value).parse());
    event.tokens_estimate =
        tokens.transpose().map_err(|_| usage("--tokens-estimate is not a whole number"))?;
    Ok(event)
}

fn contents(audit: &Audit) -> String {
    let period = audit
        .first
        .zip(audit.last)
        .map(|(first, last)| format!(" from {} to {}", first.strftime("%F"), last.strftime("%F")));
    let (events, bad) =
        (count(audit.events as usize, "event"), count(audit.bad_lines as usize, "invalid line"));
    format!("{events}{}, and {bad}.", period.unwrap_or_default())
}

fn withheld(fault: impl Into<Failed>) -> Failed {
    Failed { exit: Exit::Withheld, ..fault.into() }
}

fn refused_report(message: impl Into<String>) -> Failed {
    let hint = "delete the lines that `forge telemetry check` names, or rename the skill or rule that has a secret's name";
    withheld(Diagnostic::error(message).hint(hint))
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        let fault = Diagnostic::error(error.to_string());
        match error {
            Error::Event(Flaw::Id(..)) => fault.hint(ID_RULE).into(),
            Error::Event(_) => fault.hint("see `forge telemetry record --help`").into(),
            Error::Report(_) | Error::Secret => refused_report(fault.message),
            _ => withheld(
                fault.hint("check its permissions, or set `log` under [telemetry] in forge.toml"),
            ),
        }
    }
}
