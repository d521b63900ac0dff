//! Writes events with `forge-journal`, and follows them as another process would.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use forge_journal::{Caption, Event, Journal, Ledger, RunEvent, RunLock, Store};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // In a project, this is the common git directory.
    let git_dir = tempfile::tempdir()?;
    let (store, phase) = (Store::new(git_dir.path()), "1".parse()?);
    let mut journal = Journal::open(&store, RunLock::acquire(&store)?)?;

    // A reader takes no lock, and reads each record once.
    let mut ledger = Ledger::default();
    for message in ["The cache was cold.", "The mirror is slow."] {
        journal.append(
            &phase,
            [Event::Run(RunEvent::Notice { message: message.into() })],
            |_, _| (),
        )?;
        ledger.catch_up(&store, |record, state| {
            if let Some(caption) = Caption::of(&record.event, state) {
                println!("{} {}: {}", record.seq, caption.word, caption.text);
            }
        })?;
    }
    let state = ledger.phase(&phase).ok_or("the phase is not in the journal")?;
    println!("phase {phase} has {} notices", state.notices.len());
    Ok(())
}
