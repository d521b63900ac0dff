//! Starts an agent on a prompt.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fmt, io};

use forge_core::{TaskId, Usage};
use forge_redact::Redactor;
use serde::{Deserialize, Serialize};

use crate::recording::{self, Recording};
use crate::{Exit, Prices, Report, Supervision, files};

const RESTARTS: usize = 3;

/// Notes that a `command` agent succeeded, in case nobody is left to see it. One that was asked to
/// stop did not, whatever its status.
const WITNESS: &str = r#"note=$1; shift
trap 'note=/dev/null' HUP INT TERM
"$@" || exit
echo 2>/dev/null >"$note" || true"#;

/// An agent, and how to start it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Agent {
    /// Which CLI's flags and output format to use.
    pub kind: Kind,
    /// The program and its first arguments. If empty, the CLI's usual name is looked up on `PATH`.
    pub command: Vec<String>,
    /// The model, in the CLI's own spelling.
    pub model: Option<String>,
    /// Further arguments for the CLI.
    pub args: Vec<String>,
    /// What its tokens cost, for when it reports no cost itself.
    pub prices: Option<Prices>,
    /// What masks secrets in its prompt, its logs and its report.
    pub redactor: Redactor,
}

/// The agents that Forge can drive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// Claude Code.
    Claude,
    /// Codex.
    Codex,
    /// Gemini CLI.
    Gemini,
    /// OpenCode.
    OpenCode,
    /// Any program that reads a prompt on standard input.
    Command,
}

/// What an agent is asked to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Carry out a task.
    Implement,
    /// Propose two halves for a task.
    Split,
    /// Give the reasons for the files that an attempt changed.
    Scope,
    /// Put right what a review found.
    Rework,
    /// Write the plans for a goal.
    Plan,
    /// Object to plans.
    Critique,
    /// Suggest commands for verifies in prose.
    Checks,
    /// Judge a change.
    Review,
    /// Sort a review's findings.
    Triage,
    /// Write failing tests for findings.
    Reproduce,
    /// Park or escalate the findings that outlast rework.
    Ruling,
}

/// One run of an agent.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Request<'a> {
    /// The task that it is for, if it is for one.
    pub task: Option<&'a TaskId>,
    /// The attempt's number, from 1.
    pub attempt: u32,
    /// What is asked.
    pub role: Role,
    /// The prompt.
    pub prompt: &'a str,
    /// Where the agent works.
    pub worktree: &'a Path,
    /// The folder for the [files] of this run.
    pub logs: &'a Path,
    /// How long it may print nothing.
    pub silence: Duration,
    /// The dollars that it may spend, for a CLI that can keep to a limit itself.
    pub allowance: Option<f64>,
    /// Environment variables that it must not inherit.
    pub unset: &'a [&'a str],
    /// Further variables that it gets.
    pub set: Vec<(&'a str, std::ffi::OsString)>,
}

impl<'a> Request<'a> {
    /// A first attempt at carrying out a prompt, with no limit on silence or cost.
    pub fn new(prompt: &'a str, worktree: &'a Path, logs: &'a Path) -> Self {
        let (role, silence) = (Role::Implement, Duration::MAX);
        Self {
            task: None,
            attempt: 1,
            role,
            prompt,
            worktree,
            logs,
            silence,
            allowance: None,
            unset: &[],
            set: Vec::new(),
        }
    }
}

impl Agent {
    /// An agent with its default model.
    pub fn new(kind: Kind, command: Vec<String>) -> Self {
        Self {
            kind,
            command,
            model: None,
            args: Vec::new(),
            prices: None,
            redactor: Redactor::default(),
        }
    }

    /// The program that will be started.
    pub fn program(&self) -> &str {
        self.command.first().map_or(self.kind.name(), String::as_str)
    }

    /// Runs a fresh agent process to its end. `on_usage` hears its spend whenever that grows.
    pub fn run(
        &self,
        request: &Request,
        supervision: &Supervision,
        mut on_usage: impl FnMut(Usage),
    ) -> io::Result<Report> {
        // The agent is given these paths, and starts in another folder.
        let (worktree, logs) = (path::absolute(request.worktree)?, path::absolute(request.logs)?);
        let request = &Request { worktree: &worktree, logs: &logs, ..request.clone() };
        recording::forget(request.logs)?;
        let (prompt, outbox) = (request.logs.join(files::PROMPT), request.logs.join(files::OUTBOX));
        fs::create_dir_all(&outbox)?;
        fs::write(&prompt, &*self.redactor.redact(request.prompt))?;
        let sandbox = supervision.sandbox.map(|sandbox| {
            let sandbox = sandbox.clone().starting(self.program(), request.worktree);
            sandbox.reading(request.logs).writing(outbox).writing(request.worktree)
        });
        let supervision = Supervision { sandbox: sandbox.as_ref(), ..*supervision };
        let mut start = || {
            let mut recording = Recording::start(self, request, &mut on_usage)?;
            let (command, input) = (self.command_for(request), File::open(&prompt)?);
            let exit = supervision.attend(command, input.into(), &mut recording)?;
            recording.finish(exit)
        };
        let mut report = start()?;
        for _ in 0..RESTARTS {
            if self.lost_startup_race(&report, request.logs) {
                report = start()?;
            }
        }
        // Claude Code keeps to the allowance itself, and calls that an error.
        let has_spent_all =
            report.usage.cost_usd.zip(request.allowance).is_some_and(|(cost, most)| cost >= most);
        if has_spent_all && self.kind == Kind::Claude && report.trouble.take().is_some() {
            report.exit = Exit::Cancelled;
        }
        recording::save(&report, request.logs).map(|()| report)
    }

    /// The report of a run whose supervisor was killed, from its `logs`. Its exit is
    /// [`Exit::Cancelled`] unless the agent had come to its end. The agent must be dead.
    pub fn recover(&self, logs: &Path) -> io::Result<Report> {
        recording::recover(self, logs)
    }

    /// OpenCode processes that start together race to create their shared database, and the loser
    /// exits before it has called a model.
    fn lost_startup_race(&self, report: &Report, logs: &Path) -> bool {
        let said = report.trouble.as_ref().map_or("", |trouble| &trouble.message);
        (self.kind, report.exit) == (Kind::OpenCode, Exit::Code(1))
            && logs.join(files::OUTPUT).metadata().is_ok_and(|output| output.len() == 0)
            && (said.contains("Failed query") || said.contains("database is locked"))
    }

    fn command_for(&self, request: &Request) -> Command {
        let mut command = Command::new(self.program());
        if self.kind == Kind::Command {
            // Unlike dash, bash passes on variables of any name; `-p` keeps it from reading them.
            command = Command::new("bash");
            command.args(["-p", "-c", WITNESS, "forge-agent"]);
            command.arg(request.logs.join(files::SUCCEEDED)).arg(self.program());
        }
        command.args(self.command.iter().skip(1));
        let task = request.task.map(TaskId::to_string).unwrap_or_default();
        let title = format!("forge {}", if task.is_empty() { request.role.name() } else { &task });
        command.args(match self.kind {
            // The repository's own hooks and MCP servers are code that an earlier task could edit.
            Kind::Claude => vec![
                "-p",
                "--output-format",
                "stream-json",
                "--verbose",
                "--allowedTools",
                "Bash",
                "--permission-mode",
                "acceptEdits",
                "--setting-sources",
                "user",
                "--strict-mcp-config",
            ],
            Kind::Codex => vec!["exec", "--json", "-s", "workspace-write"],
            Kind::Gemini => {
                vec!["--output-format", "stream-json", "--skip-trust", "--approval-mode", "yolo"]
            }
            Kind::OpenCode => vec!["run", "--format", "json", "--title", &title],
            Kind::Command => vec![],
        });
        match &self.model {
            Some(model) if self.kind == Kind::Command => command.env("FORGE_MODEL", model),
            Some(model) => command.args(["--model", model]),
            None => &mut command,
        };
        if let Some(dollars) = request.allowance.filter(|_| self.kind == Kind::Claude) {
            command.arg("--max-budget-usd").arg(dollars.to_string());
        }
        command.args(&self.args).args((self.kind == Kind::Codex).then_some("-"));
        for name in request.unset {
            command.env_remove(name);
        }
        command
            .envs(request.set.iter().cloned())
            .current_dir(request.worktree)
            .env("PWD", request.worktree)
            .env("FORGE_TASK", task)
            .env("FORGE_ATTEMPT", request.attempt.to_string())
            .env("FORGE_ROLE", request.role.name())
            .env("FORGE_PROMPT_FILE", request.logs.join(files::PROMPT))
            .env("FORGE_DECISIONS_FILE", request.logs.join(files::DECISIONS))
            .env("FORGE_RESULT_FILE", request.logs.join(files::RESULT));
        command
    }
}

impl Kind {
    /// The agent CLIs that have an adapter.
    pub const CLIS: [Self; 4] = [Self::Claude, Self::Codex, Self::Gemini, Self::OpenCode];

    /// The kind's name in settings, which is also the name of its program.
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::OpenCode => "opencode",
            Self::Command => "command",
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Role {
    /// Its name in `FORGE_ROLE`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Implement => "implement",
            Self::Split => "split",
            Self::Scope => "scope",
            Self::Rework => "rework",
            Self::Plan => "plan",
            Self::Critique => "critique",
            Self::Checks => "checks",
            Self::Review => "review",
            Self::Triage => "triage",
            Self::Reproduce => "reproduce",
            Self::Ruling => "ruling",
        }
    }
}

/// Finds an executable on `PATH`, or from `root` if its name holds a slash. It is not started.
pub fn find_program(name: &str, root: &Path) -> Option<PathBuf> {
    let is_executable = |path: &PathBuf| {
        path.metadata().is_ok_and(|m| m.is_file() && m.permissions().mode() & 0o111 != 0)
    };
    if name.contains('/') {
        return Some(root.join(name).components().collect()).filter(is_executable);
    }
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| root.join(folder).join(name))
        .find(is_executable)
}
