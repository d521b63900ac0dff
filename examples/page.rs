//! Writes a journal as one HTML page with `forge-panel`, and serves it if given `--serve`.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use forge_journal::{Event, Journal, RunEvent, RunLock, Store};
use forge_panel::{JournalOnly, Panel, Server};
use forge_redact::Redactor;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let checkout = tempfile::tempdir()?;
    let store = Store::new(&checkout.path().join(".git"));
    let notice = Event::Run(RunEvent::Notice { message: "Hello from another tool".into() });
    Journal::open(&store, RunLock::acquire(&store)?)?.append(&"1".parse()?, [notice], |_, _| ())?;

    // A `Host` of your own would add diffs, the code graph and approvals.
    let panel = Panel::new(checkout.path(), store, Redactor::default(), JournalOnly);
    println!("the page is {} KiB", panel.html(None)?.len() / 1024);
    if std::env::args().any(|it| it == "--serve") {
        let server = Server::bind(panel, 0)?;
        println!("{}", server.url(None));
        server.run()?;
    }
    Ok(())
}
