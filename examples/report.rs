//! Prints the report that `forge-channels` would publish for each phase that has been run in a git
//! directory, given as the argument, or else for a phase that has not.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use std::path::PathBuf;

use forge_channels::Report;
use forge_journal::{Ledger, PhaseState, Store};
use forge_redact::Redactor;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let phases = match std::env::args_os().nth(1).map(PathBuf::from) {
        Some(git_dir) => Ledger::read(&Store::new(&git_dir))?.phases().cloned().collect(),
        None => vec![PhaseState::new("1".parse()?)],
    };
    for state in phases {
        // `GitHub::publish` and `Jira::publish` take this. The message mentions nobody.
        let report = Report::of(&state, false, "Ready for @everyone", &Redactor::default())?;
        println!("{}", report.markdown());
    }
    Ok(())
}
