//! `forge decide`.

use std::env;
use std::path::Path;

use forge_core::Diagnostic;
use forge_core::doubt::{Classification, Decided, Doubt, Mode};
use forge_redact::Redactor;
use serde::Serialize;
use serde_json::{Map, Value};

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
        None => parse(&input::text(context, Path::new("-"))?)
            .map_err(|error| refuse(format!("cannot read the decision: {error}")))?,
    };
    let redactor = Redactor::default();
    [&mut doubt.question]
        .into_iter()
        .chain(&mut doubt.default)
        .for_each(|text| *text = redactor.redact(text).into_owned());
    if doubt.question.trim().is_empty() {
        return Err(refuse("the question is empty".to_owned()).into());
    }
    let in_task = env::var_os("FORGE_DECISIONS_FILE")
        .map(|file| forge_exec::decide_in_task(&doubt, Path::new(&file)));
    let in_task = in_task.transpose()?.flatten();
    let mode = if args.interactive { Mode::Interactive } else { Mode::Autonomous };
    let (recorded, decided) =
        (in_task.is_some(), in_task.unwrap_or_else(|| doubt.decide("", mode)));
    let waits = decided.waits();
    context.console.result(&Answered { decided: &decided, waits, recorded }, || {
        let class = if decided.classification == Classification::Blocking {
            "BLOCKING"
        } else {
            "NON_BLOCKING"
        };
        let next = match () {
            () if waits && recorded => {
                format!("Stop here: the task waits for `forge answer {}`.", decided.id)
            }
            () if waits => "Ask a person.".to_owned(),
            () if decided.answer.is_some() => "Go on as the answer says.".to_owned(),
            () if decided.doubt.default.is_some() => "Go on with the default.".to_owned(),
            () => "Make a reversible choice, record it with --default, and go on.".to_owned(),
        };
        let note =
            if recorded { "It is recorded." } else { "Outside a task, nothing is recorded." };
        plain(format!("{class}: {decided}\n{note} {next}"))
    })?;
    Ok(if waits { Exit::NeedsPerson } else { Exit::Success })
}

/// A misspelt key must not turn a question into an assumption.
fn parse(text: &str) -> std::result::Result<Doubt, String> {
    const KEYS: [&str; 4] = ["question", "default", "reason_codes", "source"];
    let keys: Map<String, Value> = serde_json::from_str(text).map_err(|it| it.to_string())?;
    match keys.keys().find(|key| !KEYS.contains(&key.as_str())) {
        Some(key) => Err(format!("`{key}` is none of {}", KEYS.join(", "))),
        None => serde_json::from_value(keys.into()).map_err(|it| it.to_string()),
    }
}
