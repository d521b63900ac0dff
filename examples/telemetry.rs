//! Records which skills three tasks used and ranks them, using `forge-telemetry` alone.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use forge_redact::Redactor;
use forge_telemetry::{Boundary, Event, Format, Id, Log, ReportOptions};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = tempfile::tempdir()?;
    let log = Log::new(folder.path().join("events.jsonl"), Redactor::default());
    for (task, applied) in [("1-01", "skills:sql"), ("1-02", "skills:sql"), ("1-03", "skills:css")]
    {
        let mut event = Event::new(task.parse()?, Boundary::Task);
        event.engagement.consult("rules:agents".parse()?);
        event.engagement.apply(applied.parse()?);
        log.append(&event)?;
    }

    let mut options = ReportOptions::default();
    options.existing.insert("skills:cobol".parse()?);
    let report = log.report(&options)?;
    println!("{}", report.render(Format::Markdown, &Redactor::default())?);

    match "src/main.rs".parse::<Id>() {
        Err(why) if report.events == 3 => println!("`src/main.rs` cannot be recorded: it {why}"),
        _ => return Err("the log lost an event, or would take a path".into()),
    }
    Ok(())
}
