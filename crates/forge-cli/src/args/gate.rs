//! The command line of `forge gate`.

use std::path::PathBuf;

use clap::{ArgGroup, Args, Subcommand, ValueEnum};

#[derive(Args)]
#[command(after_help = "A gate exits 0 on a pass, 1 on a finding, and 2 when it could not judge.")]
pub(crate) struct GateArgs {
    /// How to print the verdict
    #[arg(long, global = true, default_value = "text", conflicts_with = "json")]
    pub format: GateFormat,
    #[command(subcommand)]
    pub gate: GateCommand,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum GateFormat {
    Text,
    Json,
    Sarif,
}

#[derive(Subcommand)]
pub(crate) enum GateCommand {
    /// Find credentials that a change adds, or that files hold
    Secrets(SecretsArgs),
    /// Check that each changed file has a reason, and what else a change touches
    Scope(ScopeArgs),
    /// Keep or print the commit from which a round of rework starts
    ReworkBase {
        /// `record` keeps HEAD, unless the round has a base already; `clear` forgets this branch's rounds
        action: ReworkAction,
        /// The round
        #[arg(long, value_name = "N", required_if_eq_any = [("action", "record"), ("action", "get")])]
        iteration: Option<u32>,
    },
    /// Compare two rounds of review: new, persisting and resolved findings
    #[command(
        after_help = "Each file is a list of {severity, file, line, issue}, or {findings, build_error}, as `forge review --json` prints.
Exits 1 on a new blocking or important finding, and 3 if one persists or the build fails as it did before."
    )]
    Delta {
        /// The earlier round
        previous: PathBuf,
        /// The later round
        current: PathBuf,
    },
    /// Find tests that a change deletes, skips or weakens
    #[command(group(some_change()))]
    Tamper(ChangeArgs),
    /// Count the cases in JUnit reports; fails on a failure, or if no test ran
    Tests {
        /// The reports
        #[arg(required = true)]
        files: Vec<PathBuf>,
    },
    /// Judge repeated test runs together, and find the flaky tests
    Stability {
        /// The folder that holds repeat-1.junit.xml and so on
        #[arg(long)]
        dir: PathBuf,
        /// How many runs there should be
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
        expect: u16,
    },
    /// Say how risky a change is; fails on Tier 3
    #[command(group(some_change()))]
    Tier {
        #[command(flatten)]
        change: ChangeArgs,
        /// The lowest tier that fails
        #[arg(long, value_name = "TIER", default_value = "3", value_parser = clap::value_parser!(u8).range(2..=3))]
        fail_at: u8,
    },
    /// Check that each new personal-data field has a retention policy
    #[command(group(some_change()))]
    Retention {
        #[command(flatten)]
        change: ChangeArgs,
        /// The document that holds the policies
        #[arg(long, value_name = "FILE")]
        policy: PathBuf,
    },
    /// Find the critical results in a scanner's SARIF report
    Scanner {
        /// The report
        file: PathBuf,
        /// An earlier report, whose results do not count
        #[arg(long, value_name = "FILE")]
        baseline: Option<PathBuf>,
    },
    /// List the `shortcut:` comments that a change adds; never fails
    #[command(group(some_change()))]
    Debt(ChangeArgs),
}

#[derive(Args, Default)]
pub(crate) struct ChangeArgs {
    /// Judge all that is not committed, new files included
    #[arg(long, conflicts_with_all = ["staged", "range"])]
    pub uncommitted: bool,
    /// Judge what is staged
    #[arg(long)]
    pub staged: bool,
    /// Judge what B has done since it parted from A
    #[arg(long, value_name = "A...B", conflicts_with = "staged")]
    pub range: Option<String>,
}

#[derive(Args)]
#[command(group(some_change().arg("paths")))]
pub(crate) struct SecretsArgs {
    #[command(flatten)]
    pub change: ChangeArgs,
    /// Files and folders to read in full
    pub paths: Vec<PathBuf>,
    /// Extra rules and allowlists [default: .gitleaks.toml, in A for a range]
    #[arg(long, value_name = "FILE")]
    pub config: Option<PathBuf>,
}

#[derive(Args, Default)]
#[command(group(some_change().arg("diff_files").required(false)))]
#[command(group(ArgGroup::new("question").args(["check", "patch", "patch_range", "rejected"]).multiple(true).required(true)))]
pub(crate) struct ScopeArgs {
    /// The record of reasons: {files: [{path, reason}], notDone: [{what, why}]}
    #[arg(long, value_name = "RECORD", requires = "change")]
    pub check: Option<PathBuf>,
    /// The changed files, one on each line; - is standard input
    #[arg(long, value_name = "FILE")]
    pub diff_files: Option<PathBuf>,
    #[command(flatten)]
    pub change: ChangeArgs,
    /// Report, and always exit 0
    #[arg(long)]
    pub advisory: bool,
    /// Also list the hunks of this patch that differ only in whitespace
    #[arg(long, value_name = "FILE")]
    pub patch: Option<PathBuf>,
    /// The same for a range
    #[arg(long, value_name = "A...B", conflicts_with = "patch")]
    pub patch_range: Option<String>,
    /// The repository of the ranges and of --rework-base [default: this one]
    #[arg(long, value_name = "DIR")]
    pub repo: Option<PathBuf>,
    /// Also list the rejected findings of this triage that the rework has touched
    #[arg(long, value_name = "TRIAGE", requires = "rework_base")]
    pub rejected: Option<PathBuf>,
    /// The commit from which the rework started
    #[arg(long, value_name = "REV", requires = "rejected")]
    pub rework_base: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum ReworkAction {
    Record,
    Get,
    Clear,
}

/// With a default, a job that stages nothing would pass every gate.
fn some_change() -> ArgGroup {
    ArgGroup::new("change").args(["staged", "range", "uncommitted"]).required(true)
}
