//! The arguments of `forge run`.

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use forge_core::PhaseId;
use jiff::Timestamp;

use crate::units::{self, Dollars, Length, Tokens};

#[derive(Args)]
pub(crate) struct RunArgs {
    /// The phase [default: the first unfinished one]
    #[arg(value_name = "PHASE")]
    pub positional_phase: Option<PhaseId>,
    /// The phase, as an option
    #[arg(long, conflicts_with = "positional_phase")]
    pub phase: Option<PhaseId>,
    /// Plan a new phase for this goal and run it, or carry on with the phase that has it
    #[arg(long, value_name = "TEXT", conflicts_with_all = ["dry_run", "redo", "from_bundle", "from_remote"])]
    pub goal: Option<String>,
    /// Show what would run, and change nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Do this task again, however it ended (repeatable)
    #[arg(long, value_name = "ID")]
    pub redo: Vec<String>,
    /// Exit 10 unless every task landed, verified
    #[arg(long)]
    pub strict: bool,
    /// Accepted for `forge auto`; a run always carries on where the last one stopped
    #[arg(long)]
    pub resume: bool,
    /// Ask nothing, and print JSON lines [default when standard output is no terminal]
    #[arg(long)]
    pub headless: bool,
    /// Carry on with the run in this resume package
    #[arg(long, value_name = "FILE")]
    pub from_bundle: Option<PathBuf>,
    /// Carry on with the run on the remote, and set aside what this clone has done since
    #[arg(long, conflicts_with = "from_bundle")]
    pub from_remote: bool,
    #[command(flatten)]
    pub limits: Limits,
}

impl RunArgs {
    pub(crate) fn is_unattended(&self) -> bool {
        self.headless || !std::io::stdout().is_terminal()
    }
}

/// The flags that override settings.
#[derive(Args, Default)]
pub(crate) struct Limits {
    /// How many tasks may be under way at once [default: 4]
    #[arg(short, long, value_name = "N")]
    pub jobs: Option<NonZeroUsize>,
    /// How many trees may be checked at once, up to --jobs [default: half the cores, and at least 2]
    #[arg(long, value_name = "N")]
    pub verify_jobs: Option<NonZeroUsize>,
    /// When a task may start [default: ready]
    #[arg(long, value_name = "WHEN")]
    pub schedule: Option<Schedule>,
    /// How many retries each task gets [default: 1] [env: AUTO_NODE_REPAIR_BUDGET]
    #[arg(long, value_name = "N")]
    pub retry_budget: Option<u32>,
    /// After an escalation, carry on with the tasks that it does not block
    #[arg(long)]
    pub keep_going: bool,
    /// Let a task wait for an approval that only another workflow wants
    #[arg(long)]
    pub interactive: bool,
    /// Land tasks that have neither a verify command nor a project check
    #[arg(long)]
    pub allow_unverified: bool,
    /// How long the run may take, as in 8h [default: 2h] [env: AUTO_MODE_DEFAULT_TIMEOUT_MINUTES]
    #[arg(long, value_name = "LENGTH")]
    pub timeout: Option<Length>,
    /// When the run must stop, as in 07:00
    #[arg(long, value_name = "TIME", value_parser = units::moment, conflicts_with = "timeout")]
    pub until: Option<Timestamp>,
    /// What the phase's agents may cost, over all its runs
    #[arg(long, value_name = "DOLLARS")]
    pub budget_usd: Option<Dollars>,
    /// How many tokens they may use, as in 500k or 20M
    #[arg(long, value_name = "N")]
    pub budget_tokens: Option<Tokens>,
    /// Push the run branch and the journal as tasks land [env: AUTO_PUSH_ON_WAVE_COMPLETE]
    #[arg(long)]
    pub push: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Schedule {
    /// As soon as it is ready, longest remaining path first
    Ready,
    /// When the whole wave before it has ended and passed the wave gates
    Waves,
}
