//! The command line.

pub(crate) mod decide;
pub(crate) mod editor;
pub(crate) mod gate;
pub(crate) mod graph;
pub(crate) mod help;
pub(crate) mod memory;
pub(crate) mod plan;
pub(crate) mod publish;
mod run;
pub(crate) mod telemetry;

use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use forge_core::PhaseId;

pub(crate) use self::run::{Limits, RunArgs, Schedule};
use crate::commands::reference;
use crate::units::{self, Since};

/// Takes a folder of task plans and returns verified commits.
#[derive(Parser)]
#[command(
    name = "forge",
    version,
    after_help = "New here? `forge demo` needs no agent. `forge help COMMAND` says more of each."
)]
pub(crate) struct Cli {
    /// Work as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", display_order = 100)]
    pub directory: Option<PathBuf>,
    /// Print the result as JSON, and all else on standard error
    #[arg(long, global = true, display_order = 101)]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a phase of plans, or carry on with one
    #[command(visible_alias = "auto")]
    Run(RunArgs),
    /// Show where a phase stands and what to do next
    Status {
        /// The phase [default: the one last run]
        phase: Option<PhaseId>,
    },
    /// Say the one thing to do now
    Next,
    /// Watch a run in the browser, and approve, answer and steer there
    Ui {
        /// The phase [default: the one last run]
        phase: Option<PhaseId>,
        /// The port on 127.0.0.1 [default: any that is free]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
    },
    /// Say what changed and on what evidence, in Markdown or HTML
    Report {
        /// The phase [default: the one last run]
        phase: Option<PhaseId>,
        /// Write the view of `forge ui`, to forge-report.html unless --output names a file
        #[arg(long)]
        html: bool,
        /// Write to this file, or with - to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Post a phase's report to a pull request or a Jira issue
    Publish(publish::PublishArgs),
    /// Give guidance to the agents that start from now on
    Steer(SteerArgs),
    /// Stop the active run cleanly; `forge run` carries on
    Pause {
        /// Let the tasks under way end first
        #[arg(long)]
        finish: bool,
    },
    /// Show an attempt's prompt, output, diff and verify result
    Log(LogArgs),
    /// Write, import, show, check or critique plans
    #[command(subcommand)]
    Plan(plan::PlanCommand),
    /// Answer a question that work waits on, or list those that are open
    Answer {
        /// The question, as in D-3f9a1c, or its task
        id: Option<String>,
        /// The answer [default: show the question]
        #[arg(allow_hyphen_values = true)]
        text: Option<String>,
        /// Push the answer, for a run that goes on elsewhere [env: AUTO_PUSH_ON_WAVE_COMPLETE]
        #[arg(long)]
        push: bool,
    },
    /// Say whether a doubt blocks work; from inside a task, record it too
    Decide(decide::DecideArgs),
    /// Have a range of commits reviewed, and the findings sorted
    #[command(
        after_help = "Exits 1 if a blocking or important finding is accepted, and 2 if there is no review."
    )]
    Review(ReviewArgs),
    /// Check that a phase is complete, from the journal and git
    #[command(after_help = "Exits 0 on VALID and 1 on REJECTED.")]
    Complete {
        /// The phase [default: the one last run]
        phase: Option<PhaseId>,
        /// Reject any criterion that is neither observed nor inferred
        #[arg(long)]
        strict: bool,
    },
    /// Print the JSON Schema of the settings, an event or an agent's result
    Schema {
        /// `settings`, `event`, or the agent's role
        #[arg(value_parser = PossibleValuesParser::new(reference::schema_names()))]
        name: String,
    },
    /// Print the completions for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Write the man pages, one for each command
    Man {
        /// The folder for them, such as ~/.local/share/man/man1
        #[arg(value_name = "DIR")]
        folder: PathBuf,
    },
    /// Show the diff of a task that waits, and approve just that diff
    Approve {
        /// The task, as in 3-05
        id: String,
        /// Do not ask
        #[arg(short, long)]
        yes: bool,
        /// Push the approval, for a run that goes on elsewhere [env: AUTO_PUSH_ON_WAVE_COMPLETE]
        #[arg(long)]
        push: bool,
    },
    /// Send a task that waits for a person back to an agent
    Reject {
        /// The task, as in 3-05
        id: String,
        /// What the next attempt should do differently
        #[arg(long, value_name = "TEXT")]
        why: String,
        /// Push the rejection, for a run that goes on elsewhere [env: AUTO_PUSH_ON_WAVE_COMPLETE]
        #[arg(long)]
        push: bool,
    },
    /// Open a task's failed tree to fix it yourself, and print its path
    Take {
        /// The task, as in 3-05
        id: String,
    },
    /// Check your own fix of a task, land it and mark the task done
    Resolve {
        /// The task, as in 3-05
        id: String,
        /// Accept the fix even if nothing can check it
        #[arg(long)]
        allow_unverified: bool,
    },
    /// Defer a task, along with the tasks that depend on it
    Skip {
        /// The task, as in 3-05
        id: String,
        /// The reason, for DEFERRED-ITEMS.md
        #[arg(long, value_name = "TEXT")]
        why: Option<String>,
    },
    /// Keep, search and rate what has been learned about this repository
    #[command(subcommand)]
    Memory(memory::MemoryCommand),
    /// Record and report which skills, rules and personas agents use
    #[command(subcommand)]
    Telemetry(telemetry::TelemetryCommand),
    /// Show first-try rate, repairs, time and cost, by agent and model
    Stats {
        /// Only the runs since then, as in 30d or 2030-01-31
        #[arg(long, value_name = "WHEN", default_value = "all")]
        since: Since,
    },
    /// Write a forge.toml with the project check and the agent found here
    Init,
    /// Check that a run could start, and spend nothing
    Doctor {
        /// The phase [default: the first unfinished one]
        phase: Option<PhaseId>,
        #[command(flatten)]
        limits: Limits,
    },
    /// Send a run to the remote, with what you have decided here
    Push {
        /// The phase [default: the one last run]
        phase: Option<PhaseId>,
    },
    /// Pack a run into one file, to carry on in another clone
    Bundle {
        /// Where to write it [default: forge/resume.bundle in the git directory]
        file: Option<PathBuf>,
        /// The phase [default: the one last run]
        #[arg(long)]
        phase: Option<PhaseId>,
    },
    /// Check the journal, or rebuild the files that are made from it
    #[command(subcommand)]
    Audit(AuditCommand),
    /// Remove Forge's worktrees and delivered run branches, or old logs
    Clean {
        /// Remove only the logs of finished phases that are older than this, as in 30d
        #[arg(long, value_name = "AGE", value_parser = units::age, conflicts_with = "force")]
        logs: Option<Duration>,
        /// Also remove trees from `forge take`, or from a killed run, whose edits are not saved
        #[arg(long)]
        force: bool,
    },
    /// Judge a change or a report with one gate, as in a hook or in CI
    Gate(gate::GateArgs),
    /// Ask the code graph what depends on what
    Graph(graph::GraphArgs),
    /// Add Forge's MCP server, hooks and skill to an editor's settings
    Install(editor::InstallArgs),
    /// Serve tools and guided workflows to an MCP client
    Mcp,
    /// Answer an editor's hook, given on standard input
    Hook {
        /// Whose format it is in
        #[arg(value_parser = editor::client(), default_value = "claude")]
        client: forge_mcp::Client,
    },
    /// Check the guided workflows, or show or stop the one under way
    #[command(subcommand)]
    Workflow(editor::WorkflowCommand),
    /// Name the guided workflows that fit a request
    Suggest {
        /// The request
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Ask the repair tree what to do about a failure
    #[command(subcommand)]
    Repair(RepairCommand),
    /// See a whole run on a small project, with a scripted agent
    Demo {
        /// A new or empty folder [default: a temporary one]
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
}

#[derive(Args)]
pub(crate) struct ReviewArgs {
    /// Review what B has done since it parted from A
    #[arg(long, value_name = "A...B")]
    pub range: String,
    /// Hold the change against this task's plan
    #[arg(long, value_name = "ID")]
    pub plan: Option<String>,
    /// The JSON of the round before, so that `forge gate delta` knows a finding that is worded anew
    #[arg(long, value_name = "FILE")]
    pub previous: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct SteerArgs {
    /// The guidance, for every later task unless --task or --phase narrows it [default: list what is in force]
    pub text: Option<String>,
    /// Only for this task, its retries and its halves
    #[arg(long, value_name = "ID")]
    pub task: Option<String>,
    /// Only for this phase [default: the running or first unfinished one]
    #[arg(long, conflicts_with = "task")]
    pub phase: Option<Option<String>>,
    /// Withdraw the guidance with this id [default: all, or all for --task or --phase]
    #[arg(long, value_name = "ID")]
    pub cancel: Option<Option<String>>,
}

#[derive(Subcommand)]
pub(crate) enum AuditCommand {
    /// Check the journal's hash chain, and AUDIT.jsonl against it
    Verify,
    /// Restore missing or damaged files under .planning/ from the journal
    Rebuild,
}

#[derive(Args)]
pub(crate) struct LogArgs {
    /// The task, as in 3-05
    pub id: String,
    /// Which attempt [default: the latest]
    #[arg(long, value_name = "N")]
    pub attempt: Option<u32>,
    /// Print only this part, as it is
    #[arg(long, value_name = "PART", conflicts_with = "json")]
    pub only: Option<LogPart>,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum LogPart {
    Prompt,
    Output,
    Diff,
    Verify,
}

#[derive(Subcommand)]
pub(crate) enum RepairCommand {
    /// Read a failure and a task's history as JSON, and print the decision as JSON
    #[command(after_help = concat!("Input, of which only failure.kind is required:\n  ", r#"{"failure": {"kind": "verify"}, "retry_budget": 1,
   "history": {"retries": 1, "split_before": false},
   "task": {"inner_tasks": 1, "files": ["api/a.rs", "ui/b.ts"], "dependents": ["3-06"]}}"#))]
    Decide {
        /// The input [default: standard input]
        file: Option<PathBuf>,
    },
}
