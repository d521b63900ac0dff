//! The command lines of what serves an editor.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Subcommand};
use forge_mcp::Client;

#[derive(Args)]
pub(crate) struct InstallArgs {
    /// The editor or agent CLI
    #[arg(value_parser = client())]
    pub client: Client,
    /// Show what would change, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Take out what was installed
    #[arg(long)]
    pub remove: bool,
    /// The program by which it is to start Forge
    #[arg(long, value_name = "PROGRAM", default_value = "forge", conflicts_with = "remove")]
    pub command: String,
}

#[derive(Subcommand)]
pub(crate) enum WorkflowCommand {
    /// List the workflows, and find faults in those under .forge/workflows/
    Check,
    /// Show the workflow that is under way
    Status,
    /// End the workflow that is under way, which lifts its locks
    Stop,
}

pub(crate) fn client() -> impl TypedValueParser<Value = Client> {
    PossibleValuesParser::new(Client::ALL.iter().map(|it| it.name())).try_map(|name| {
        Client::ALL.iter().copied().find(|it| it.name() == name).ok_or("no such client")
    })
}
