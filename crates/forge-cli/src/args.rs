//! The command line.

pub(crate) mod decide;
pub(crate) mod editor;
pub(crate) mod gate;
pub(crate) mod graph;
pub(crate) mod memory;
pub(crate) mod plan;
pub(crate) mod publish;
pub(crate) mod telemetry;

use std::io::IsTerminal;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Duration;

use clap::builder::PossibleValuesParser;
use clap::{Args, Parser, Subcommand, ValueEnum};
use forge_agent::Role;
use forge_core::PhaseId;
use forge_exec::ANSWERING_ROLES;
use jiff::Timestamp;

use crate::units::{self, Dollars, Length, Since, Tokens};

/// Takes a folder of task plans and returns verified commits.
#[derive(Parser)]
#[command(
    name = "forge",
    version,
    after_help = "New here? `forge demo` shows a whole run, and needs no agent."
)]
pub(crate) struct Cli {
    /// Work as if started in DIR
    #[arg(short = 'C', global = true, value_name = "DIR", help_heading = "Global options")]
    pub directory: Option<PathBuf>,
    /// Print the result as JSON, and all else on standard error
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Run a phase, or carry on with one
    #[command(visible_alias = "auto")]
    Run(RunArgs),
    /// Show where a phase stands and what to do next
    Status {
        /// The phase [default: the one last run]
        phase: Option<PhaseId>,
    },
    /// Say the one thing to do now
    Next,
    /// Show a run in the browser, where you can also approve, answer, steer and pause
    Ui {
        /// The phase [default: the one last run]
        phase: Option<PhaseId>,
        /// The port on 127.0.0.1 [default: any that is free]
        #[arg(long, value_name = "N")]
        port: Option<u16>,
    },
    /// Print what changed and on what evidence, or write the browser's view as one file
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
    /// Give guidance to the agents that start from now on, or list or cancel it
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
    /// Answer a question that a task or the planner waits on, or list those that are open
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
    /// Print the JSON Schema that an agent in a role answers in
    Schema {
        /// The role
        #[arg(value_parser = PossibleValuesParser::new(ANSWERING_ROLES.map(Role::name)))]
        role: String,
    },
    /// Show the diff of a task that waits for a person, and approve just that diff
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
    /// Show first-try rate, repairs, time and cost over all runs, by agent and model
    Stats {
        /// Only the runs since then, as in 30d or 2030-01-31
        #[arg(long, value_name = "WHEN", default_value = "all")]
        since: Since,
    },
    /// Write a forge.toml with the project check and the agent found here
    Init,
    /// Go through a run's pre-flight, the project check included, and start no agent
    Doctor {
        /// The phase [default: the first unfinished one]
        phase: Option<PhaseId>,
        #[command(flatten)]
        limits: Limits,
    },
    /// Send a run to the remote, with what you have approved, rejected or skipped in this clone
    Push {
        /// The phase [default: the one last run]
        phase: Option<PhaseId>,
    },
    /// Pack a run into one file, for `forge run --from-bundle` in another clone
    Bundle {
        /// Where to write it [default: forge/resume.bundle in the git directory]
        file: Option<PathBuf>,
        /// The phase [default: the one last run]
        #[arg(long)]
        phase: Option<PhaseId>,
    },
    /// Check the journal and the audit log, or rebuild the files made from the journal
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
    /// Add Forge's MCP server, hooks and skill to this project, for an editor or an agent CLI
    Install(editor::InstallArgs),
    /// Serve Forge's tools and guided workflows to an MCP client, on standard input and output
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
    /// Name the guided workflows that fit a request, if any does; starts none
    Suggest {
        /// The request
        #[arg(allow_hyphen_values = true)]
        text: String,
    },
    /// Ask the repair tree
    #[command(subcommand)]
    Repair(RepairCommand),
    /// Make a small project and run a phase on it with a scripted agent
    Demo {
        /// A new or empty folder [default: a temporary one]
        #[arg(value_name = "DIR")]
        folder: Option<PathBuf>,
    },
}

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

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Schedule {
    /// As soon as it is ready, longest remaining path first
    Ready,
    /// When the whole wave before it has ended and passed the wave gates
    Waves,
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
