//! `forge decide`.

use std::env;
use std::fs::File;
use std::io::Write;
use std::path::Path;

use forge_core::Diagnostic;
use forge_core::doubt::{Classification, Decided, Doubt, Mode};
use forge_redact::Redactor;
use serde::Serialize;

use super::{Context, input};
use crate::args::decide::DecideArgs;
use crate::console::plain;
use crate::exit::{Exit, Result};

#[derive(Serialize)]
struct Answered<'a> {
    #[serde(flatten)]
    decided: &'a Decided,
    /// Whether work waits for a person.
    waits: bool,
    /// Whether a run will hear of it.
    recorded: bool,
}

pub(crate) fn decide(context: &Context, args: DecideArgs) -> Result<Exit> {
    let refuse = |why: String| Diagnostic::error(why).hint("see `forge decide --help`");
    let mut doubt = match args.question {
        Some(question) => {
            let mut doubt = Doubt::new(question);
            (doubt.default, doubt.reason_codes, doubt.source) =
                (args.default, args.reasons, args.source.unwrap_or_default());
            doubt
        }
        None => serde_json::from_str(&input::text(context, Path::new("-"))?)
            .map_err(|error| refuse(format!("cannot read the decision: {error}")))?,
    };
    let redactor = Redactor::default();
    [&mut doubt.question]
        .into_iter()
        .chain(&mut doubt.default)
        .for_each(|text| *text = redactor.redact(text).into_owned());
    let mode = if args.interactive { Mode::Interactive } else { Mode::Autonomous };
    let decided = doubt.decide(&env::var("FORGE_TASK").unwrap_or_default(), mode);
    if decided.doubt.question.trim().is_empty() {
        return Err(refuse("the question is empty".to_owned()).into());
    }
    let recorded = record(&decided.doubt)?;
    let waits = decided.waits();
    context.console.result(&Answered { decided: &decided, waits, recorded }, || {
        let class = if decided.classification == Classification::Blocking {
            "BLOCKING"
        } else {
            "NON_BLOCKING"
        };
        let next = match (waits, recorded) {
            (true, true) => format!("Stop here: the task waits for `forge answer {}`.", decided.id),
            (false, true) => "It is recorded. Go on with the default.".to_owned(),
            (true, false) => "Ask a person. Outside a task, nothing is recorded.".to_owned(),
            (false, false) => {
                "Go on with the default. Outside a task, nothing is recorded.".to_owned()
            }
        };
        plain(format!("{class}: {decided}\n{next}"))
    })?;
    Ok(if waits { Exit::NeedsPerson } else { Exit::Success })
}

/// Forge reads the file once the agent that was given it has ended.
fn record(doubt: &Doubt) -> Result<bool> {
    let is_author = matches!(env::var("FORGE_ROLE").as_deref(), Ok("implement" | "rework"));
    let Some(file) = env::var_os("FORGE_DECISIONS_FILE").filter(|_| is_author) else {
        return Ok(false);
    };
    let append = || {
        let line = serde_json::to_string(doubt)? + "\n";
        File::options().create(true).append(true).open(&file)?.write_all(line.as_bytes())
    };
    append().map(|()| true).map_err(|error| {
        let fault =
            Diagnostic::error(format!("cannot record the decision in {}: {error}", file.display()));
        fault.hint("give it under `decisions` in your last message").into()
    })
}
