//! The arguments of `forge plan`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use forge_core::PhaseId;

#[derive(Subcommand)]
pub(crate) enum PlanCommand {
    /// Have an agent write a phase's plans for a goal
    #[command(after_help = "Exits 10 if the planner has a question that only you can answer.")]
    New(NewArgs),
    /// Print a phase's waves
    Show(ShowArgs),
    /// Report every fault in the plans, with file and line
    Check {
        /// The phase [default: all]
        phase: Option<PhaseId>,
    },
    /// Have an agent object to the plans, with evidence that Forge checks
    Critique {
        /// The phase [default: the first unfinished one]
        phase: Option<PhaseId>,
    },
    /// Have an agent suggest commands for the verifies that are prose
    SuggestChecks {
        /// The phase [default: the first unfinished one]
        phase: Option<PhaseId>,
    },
    /// Show each suggested command, and ask whether it may run
    ConfirmChecks {
        /// The phase [default: the first unfinished one]
        phase: Option<PhaseId>,
        /// Confirm them all, and do not ask
        #[arg(short, long)]
        yes: bool,
    },
    /// Make a phase of spec-kit's tasks.md or Taskmaster's tasks.json
    Import {
        /// The file; - is standard input
        file: PathBuf,
        /// The phase [default: the next]
        #[arg(long)]
        phase: Option<PhaseId>,
        /// Which of Taskmaster's lists [default: master]
        #[arg(long)]
        tag: Option<String>,
    },
}

#[derive(Args)]
pub(crate) struct NewArgs {
    /// What is to be done [default: the description of the phase]
    pub goal: Option<String>,
    /// Read the goal from this file; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with = "goal")]
    pub from: Option<PathBuf>,
    /// The phase [default: the next]
    #[arg(long)]
    pub phase: Option<PhaseId>,
}

#[derive(Args)]
pub(crate) struct ShowArgs {
    /// The phase [default: the first unfinished one]
    pub phase: Option<PhaseId>,
    /// How to print it
    #[arg(long, default_value = "text", conflicts_with = "json")]
    pub format: PlanFormat,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum PlanFormat {
    Text,
    Mermaid,
    Json,
}
