//! The arguments of `forge telemetry`.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

use crate::units::Since;

#[derive(Subcommand)]
pub(crate) enum TelemetryCommand {
    /// Add an event to the log, if telemetry is enabled
    #[command(after_help = "A KIND is skills, rules, commands, guidelines or personas.\n\
        Exits 0 if it is recorded or telemetry is off, 1 if it is invalid, and 2 if it cannot be written.")]
    Record(RecordArgs),
    /// Show whether telemetry is on, and what the log holds
    Status,
    /// Name the lines of a log that are not valid, and exit 1 if there are any
    Check {
        /// The log [default: this project's]
        file: Option<PathBuf>,
    },
    /// Rank what agents consulted by how often they applied it
    Report(ReportArgs),
}

/// All is taken as it comes, since clap's errors would repeat a value that is refused.
#[derive(Args)]
#[command(args_override_self = true)]
pub(crate) struct RecordArgs {
    /// The task
    #[arg(long, value_name = "ID", allow_hyphen_values = true)]
    pub task_id: Option<OsString>,
    /// What has ended: task, phase-step or tool-call
    #[arg(long, default_value = "task", allow_hyphen_values = true)]
    pub boundary: OsString,
    /// Something that was in front of the agent (repeatable)
    #[arg(long, value_name = "KIND:ID", allow_hyphen_values = true)]
    pub consulted: Vec<OsString>,
    /// Something that shaped its work, and so was consulted too (repeatable)
    #[arg(long, value_name = "KIND:ID", allow_hyphen_values = true)]
    pub applied: Vec<OsString>,
    /// About how many tokens they took
    #[arg(long, value_name = "N", allow_hyphen_values = true)]
    pub tokens_estimate: Option<OsString>,
    #[arg(hide = true, allow_hyphen_values = true)]
    pub stray: Vec<OsString>,
}

#[derive(Args)]
pub(crate) struct ReportArgs {
    /// The start of the period: an age, a date, or `all`
    #[arg(long, value_name = "WHEN", default_value = "30d")]
    pub since: Since,
    /// The most rows of each bucket, or 0 for all
    #[arg(long, value_name = "N", default_value_t = 20)]
    pub top: usize,
    /// How to print it
    #[arg(long, default_value = "markdown")]
    pub format: ReportFormat,
    /// Read this log, and not the project's
    #[arg(long, value_name = "FILE")]
    pub log: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub(crate) enum ReportFormat {
    Markdown,
    Json,
}
