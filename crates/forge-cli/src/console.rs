//! Results on standard output, and everything else on standard error.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
use forge_core::text::printable;
use forge_core::{Diagnostic, Severity};
use forge_redact::Redactor;
use serde::Serialize;
use serde_json::Value;

use crate::exit::Result;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();

#[derive(Clone, Copy)]
pub(crate) struct Console {
    pub format: Format,
}

/// What goes to standard output.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Format {
    Text,
    /// The result, as one JSON value.
    Json,
    /// The result of a run, as the line that would end a headless one.
    JsonLine,
    /// A JSON line for each step of a run. The result in words goes to standard error.
    Headless,
    /// Nothing: the result and the warnings go to the caller of [`Console::capture`].
    Captured,
}

thread_local! {
    static CAPTURED: RefCell<(Value, Vec<String>)> = RefCell::default();
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "result")]
struct ResultLine<T> {
    #[serde(flatten)]
    value: T,
}

/// Text in a style. Plans and agents supply much of it, so their escape sequences are dropped.
pub(crate) fn paint(style: Style, text: impl Display) -> String {
    format!("{style}{}{style:#}", printable(&text.to_string()))
}

pub(crate) fn plain(text: impl Display) -> String {
    printable(&text.to_string())
}

impl Console {
    /// The JSON result of a command, with whatever else it says under `notes`.
    pub(crate) fn capture<T>(command: impl FnOnce(Self) -> Result<T>) -> Result<Value> {
        CAPTURED.take();
        command(Self { format: Format::Captured })?;
        let (mut result, notes) = CAPTURED.take();
        if let Some(fields) = result.as_object_mut().filter(|_| !notes.is_empty()) {
            fields.insert("notes".to_owned(), notes.into());
        }
        Ok(result)
    }

    pub(crate) fn is_json(self) -> bool {
        self.format != Format::Text
    }

    /// Prints a command's result: `value` with `--json`, and otherwise `text`.
    pub(crate) fn result(
        self,
        value: &impl Serialize,
        text: impl FnOnce() -> String,
    ) -> Result<()> {
        match self.format {
            Format::Text => return self.print(&text()),
            Format::Headless => self.note(text().trim_end()),
            Format::Json | Format::JsonLine | Format::Captured => {}
        }
        self.print_json(value)
    }

    pub(crate) fn print_json(self, value: &impl Serialize) -> Result<()> {
        let json = match self.format {
            Format::Captured => {
                CAPTURED.with_borrow_mut(|(result, _)| *result = serde_json::json!(value));
                return Ok(());
            }
            Format::Text | Format::Json => serde_json::to_string_pretty(value),
            Format::JsonLine | Format::Headless => serde_json::to_string(&ResultLine { value }),
        };
        self.print_line(
            &json.map_err(|error| Diagnostic::error(format!("cannot write JSON: {error}")))?,
        )
    }

    pub(crate) fn print_line(self, line: &str) -> Result<()> {
        written(writeln!(io::stdout(), "{line}"))
    }

    pub(crate) fn print(self, text: &str) -> Result<()> {
        written(writeln!(anstream::stdout(), "{}", text.trim_end()))
    }

    /// Prints progress or advice. A closed standard error must not stop a run.
    pub(crate) fn note(self, text: impl Display) {
        match self.format {
            Format::Captured => CAPTURED.with_borrow_mut(|(_, notes)| notes.push(plain(text))),
            _ => drop(writeln!(anstream::stderr(), "{text}")),
        }
    }

    /// Asks at the terminal. Anything but a plain yes is a no, and `None` is for no terminal.
    pub(crate) fn confirms(self, question: &str) -> Option<bool> {
        io::stdin().is_terminal().then(|| {
            let _ = write!(io::stderr(), "{question} [y/N] ");
            let mut answer = String::new();
            io::stdin().read_line(&mut answer).is_ok()
                && matches!(&*answer.trim().to_lowercase(), "y" | "yes")
        })
    }

    /// Reports why a command has no result. With `--json`, that is its result.
    pub(crate) fn refusal(self, errors: &[Diagnostic]) {
        #[derive(Serialize)]
        struct Refusal<'a> {
            ok: bool,
            errors: &'a [Diagnostic],
        }
        // An error may quote an argument, and that may be a secret.
        let (mut errors, redactor) = (errors.to_vec(), Redactor::default());
        for error in &mut errors {
            error.message = redactor.redact(&error.message).into_owned();
            error.hint = error.hint.take().map(|hint| redactor.redact(&hint).into_owned());
        }
        let errors = &errors;
        self.diagnostics(errors);
        if self.is_json() {
            let _ = self.print_json(&Refusal { ok: false, errors });
        }
    }

    pub(crate) fn diagnostics(self, diagnostics: &[Diagnostic]) {
        diagnostics.iter().for_each(|diagnostic| self.note(render(diagnostic)));
    }
}

pub(crate) fn render(diagnostic: &Diagnostic) -> String {
    let style = if diagnostic.severity == Severity::Error { RED.bold() } else { YELLOW.bold() };
    let label = diagnostic.severity.to_string();
    plain(diagnostic).replacen(&label, &paint(style, &label), 1)
}

/// A reader that has seen enough, such as `head`, is no error.
pub(crate) fn written(result: io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::error(format!("cannot write the result: {error}")).into())
        }
        _ => Ok(()),
    }
}
