//! `forge memory`.

use std::io::ErrorKind;

use forge_core::Diagnostic;
use forge_core::text::{headline, list};
use forge_exec::Home;
use forge_memory::{
    Draft, Entry, Envelope, Error, Fault, Happening, Memory, Moment, Outcome, Presence, Query,
    Status,
};

use super::Context;
use crate::args::memory::{self as args, AddArgs, MemoryCommand, QueryArgs};
use crate::console::{BOLD, Console, DIM, paint, plain};
use crate::exit::{Exit, Failed, Result};
use crate::settings;

pub(crate) fn memory(context: &Context, command: &MemoryCommand) -> Result<Exit> {
    let (home, console) = (Home::of(&context.folder), context.console);
    let memory = home.memory(&settings::from_file(home.root())?.memory, home.redactor());
    if matches!(command, MemoryCommand::Show { .. } | MemoryCommand::Timeline { .. }) {
        warn(console, &memory.faults());
    }
    match command {
        MemoryCommand::Add(args) => add(context, &home, &memory, args)?,
        MemoryCommand::Search(args) => return search(console, &memory.search(&query(args))),
        MemoryCommand::Show { id } => {
            let entry = memory.show(id)?;
            console.result(&entry, || in_full(&entry))?;
        }
        MemoryCommand::Timeline { id, limit } => {
            let events = memory.timeline(id.as_deref(), *limit)?;
            let text =
                || or_else(events.iter().map(moment).collect(), "Nothing has been remembered yet.");
            console.result(&serde_json::json!({"events": events}), text)?;
        }
        MemoryCommand::Feedback { id, outcome } => {
            let entry = memory.feedback(id, Outcome::from(*outcome))?;
            let standing = if entry.dropped { "is out of all prompts" } else { "stays in use" };
            console.result(&entry, || format!("{} {standing}: {}.", entry.id, ratings(&entry)))?;
        }
        MemoryCommand::Forget { id } => {
            let entry = memory.forget(id)?;
            console.result(&entry, || format!("Forgot {}: {}", entry.id, entry.body))?;
        }
        MemoryCommand::Retrieve(args) => return envelope(console, &memory.retrieve(&query(args))),
        MemoryCommand::Health => return envelope(console, &memory.health()),
    }
    Ok(Exit::Success)
}

fn add(context: &Context, home: &Home, memory: &Memory, args: &AddArgs) -> Result<()> {
    let mut draft = Draft::new(args.text.join(" "));
    (draft.kind, draft.force) = (args.kind.clone(), args.force);
    draft.origin = if args.by_agent { forge_memory::Origin::Agent } else { draft.origin };
    for given in &args.files {
        let real = context.folder.join(given).canonicalize().unwrap_or_default();
        let path = real.strip_prefix(home.root()).map_err(|_| Error::NoFile(given.clone()))?;
        draft.files.push(memory.file(path)?);
    }
    let added = if args.repo { memory.add_to_repository(draft) } else { memory.add(draft) }?;
    let entry = memory.show(added.id.as_str())?;
    context.console.result(&added, || match &added.file {
        _ if !added.added => {
            format!("Not added, as it repeats this (--force adds it):\n{}", in_brief(&entry))
        }
        _ if entry.dropped => {
            format!("Added {}, but its feedback keeps it out of prompts.", added.id)
        }
        Some(file) => format!("Wrote {}. Commit it to share it.", file.display()),
        None => format!("Added {}.", added.id),
    })
}

fn query(args: &QueryArgs) -> Query {
    let mut query = Query::new(args.query.join(" "));
    (query.kind, query.limit) = (args.kind.clone(), args.limit);
    query
}

fn warn(console: Console, faults: &[Fault]) {
    console.diagnostics(&Vec::from_iter(faults.iter().map(|it| Diagnostic::warning(&it.message))));
}

fn search(console: Console, found: &Envelope) -> Result<Exit> {
    warn(console, &found.errors);
    console.result(found, || {
        or_else(found.entries.iter().map(in_brief).collect(), "No entry matches.")
    })?;
    Ok(exit(found))
}

fn envelope(console: Console, answer: &Envelope) -> Result<Exit> {
    if let Some(warning) = answer.backend.as_ref().and_then(Presence::warning) {
        let warning = Diagnostic::warning(warning);
        console.diagnostics(&[
            warning.hint("mend it, or remove `backend` under [memory] in forge.toml")
        ]);
    }
    console.print_json(answer).map(|()| exit(answer))
}

fn exit(answer: &Envelope) -> Exit {
    if answer.status == Status::Error { Exit::Error } else { Exit::Success }
}

fn or_else(text: String, otherwise: &str) -> String {
    if text.is_empty() { otherwise.to_owned() } else { text }
}

fn in_brief(entry: &Entry) -> String {
    let marks = [
        Some(format!("{}, {}, confidence {:.2}", entry.kind, entry.source, entry.confidence)),
        entry.stale.map(|why| format!("stale: {why}")),
        entry.shadowed_by.as_ref().map(|id| format!("shadowed by {id}")),
        entry.dropped.then(|| "dropped from prompts".to_owned()),
    ];
    format!(
        "{}  {}\n  {}\n",
        paint(BOLD, &entry.id),
        paint(DIM, list(marks.into_iter().flatten())),
        entry.body
    )
}

fn in_full(entry: &Entry) -> String {
    let task = entry.task.as_ref().map(|task| format!(" in task {task}")).unwrap_or_default();
    let day = entry.created.map(|when| format!(", on {}", when.strftime("%F"))).unwrap_or_default();
    let files = or_else(list(entry.files.iter().map(|file| file.display())), "none");
    let facts =
        format!("From: {}{task}{day}\nFiles: {files}\nFeedback: {}", entry.origin, ratings(entry));
    format!("{}\n{}", in_brief(entry), plain(facts))
}

fn ratings(Entry { feedback, .. }: &Entry) -> String {
    format!(
        "{} useful, {} dead_end, {} corrected; strength {}",
        feedback.useful, feedback.dead_end, feedback.corrected, feedback.strength
    )
}

fn moment(moment: &Moment) -> String {
    let what = match moment.happening {
        Happening::Feedback(outcome) => outcome.to_string(),
        _ => "added".to_owned(),
    };
    format!(
        "{}  {what:9}  {}  {}\n",
        moment.ts.strftime("%F %RZ"),
        moment.id,
        headline(&moment.body, 80)
    )
}

impl From<args::Outcome> for Outcome {
    fn from(outcome: args::Outcome) -> Self {
        match outcome {
            args::Outcome::Useful => Self::Useful,
            args::Outcome::DeadEnd => Self::DeadEnd,
            args::Outcome::Corrected => Self::Corrected,
        }
    }
}

impl From<Error> for Failed {
    fn from(error: Error) -> Self {
        let (exit, hint) = match &error {
            Error::Unknown => {
                (Exit::NoSuchName, "`forge memory search` lists the entries in the files")
            }
            Error::Ambiguous(_) => (Exit::NoSuchName, "give more of the id"),
            Error::ReadOnly => (Exit::Error, "remove `write = false` under [memory] in forge.toml"),
            Error::Empty | Error::TooLong(_) => {
                (Exit::Error, "say one thing, in a sentence or two")
            }
            Error::Busy => (Exit::Error, "let that process finish, and try again"),
            Error::NoFile(_) => (Exit::Error, "give --file a file inside the checkout"),
            Error::Committed(_) => {
                (Exit::Error, "edit or remove that file; feedback on its old text then lapses")
            }
            Error::File { source, .. } if source.kind() == ErrorKind::FileTooLarge => {
                (Exit::Error, "delete its oldest lines, or move it away to start afresh")
            }
            Error::File { source, .. } if source.kind() == ErrorKind::InvalidData => {
                (Exit::Error, "save it as UTF-8")
            }
            _ => (Exit::Error, "check its permissions and the disk's free space"),
        };
        Self { diagnostics: vec![Diagnostic::error(error.to_string()).hint(hint)], exit }
    }
}
