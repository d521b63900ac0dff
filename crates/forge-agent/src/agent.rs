//! Starts an agent on a prompt.

use std::fs::{self, File};
use std::io::{self, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;
use std::{env, fmt};

use forge_core::{TaskId, Usage};
use serde::{Deserialize, Serialize};

use crate::stream::{self, Transcript};
use crate::{Cancel, Exit, Owner, Report, Trouble, TroubleKind, files, read_output, supervise};

/// The exit status by which a `command` agent says "rate limited, try later".
const TRY_LATER: i32 = 75;
const RESTARTS: usize = 3;
const TEXT_LIMIT: u64 = 16 * 1024;
const RESULT_LIMIT: u64 = 1024 * 1024;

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
}

/// The agents that Forge can drive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
}

/// One run of an agent.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The task that it is for.
    pub task: &'a TaskId,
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
    /// When to stop it.
    pub timeout: Duration,
    /// Environment variables that it must not inherit.
    pub unset: &'a [&'a str],
    /// Whose process it is.
    pub owner: &'a Owner,
}

/// What a `command` agent may write to `FORGE_RESULT_FILE`.
#[derive(Deserialize)]
struct ResultFile {
    #[serde(alias = "text")]
    summary: Option<String>,
    #[serde(flatten)]
    usage: Usage,
}

impl Agent {
    /// An agent with its default model.
    pub fn new(kind: Kind, command: Vec<String>) -> Self {
        Self { kind, command, model: None, args: Vec::new() }
    }

    /// The program that will be started.
    pub fn program(&self) -> &str {
        self.command.first().map_or(self.kind.name(), String::as_str)
    }

    /// Runs a fresh agent process to its end.
    pub fn run(&self, request: &Request, cancel: &Cancel) -> io::Result<Report> {
        let file = |name| request.logs.join(name);
        fs::create_dir_all(request.logs)?;
        fs::write(file(files::PROMPT), request.prompt)?;
        if file(files::RESULT).exists() {
            fs::remove_file(file(files::RESULT))?;
        }
        let mut exit = self.start(request, cancel)?;
        for _ in 0..RESTARTS {
            if self.lost_startup_race(exit, request.logs)? {
                exit = self.start(request, cancel)?;
            }
        }

        let result = Some(file(files::RESULT)).filter(|path| path.is_file());
        let result = result
            .map(|path| read_output(&path, RESULT_LIMIT))
            .transpose()?
            .filter(|text| !text.is_empty());
        let mut transcript = match self.kind {
            Kind::Command => Transcript {
                text: read_output(&file(files::OUTPUT), TEXT_LIMIT)?,
                ..Transcript::default()
            },
            kind => stream::read(kind, BufReader::new(File::open(file(files::OUTPUT))?))?,
        };
        let written =
            result.as_deref().and_then(|json| serde_json::from_str::<ResultFile>(json).ok());
        if let Some(written) = written.filter(|_| self.kind == Kind::Command) {
            transcript.text = written.summary.unwrap_or(transcript.text);
            transcript.usage = written.usage;
        }
        if transcript.trouble.is_none() && !exit.is_success() {
            let message =
                format!("the agent {exit}\n{}", read_output(&file(files::ERRORS), TEXT_LIMIT)?);
            let message = message.trim_end().to_owned();
            transcript.trouble = Some(match (self.kind, exit) {
                (Kind::Command, Exit::Code(TRY_LATER)) => {
                    Trouble { kind: TroubleKind::Unavailable, message }
                }
                (Kind::Command, _) => Trouble { kind: TroubleKind::Other, message },
                _ => Trouble::classify(None, message),
            });
        }
        let Transcript { text, usage, trouble } = transcript;
        Ok(Report { exit, text, usage, trouble, result })
    }

    fn start(&self, request: &Request, cancel: &Cancel) -> io::Result<Exit> {
        let file = |name| request.logs.join(name);
        let mut command = self.command_for(request);
        command.stdin(File::open(file(files::PROMPT))?);
        command
            .stdout(File::create(file(files::OUTPUT))?)
            .stderr(File::create(file(files::ERRORS))?);
        supervise(command, request.timeout, request.owner, cancel)
    }

    /// OpenCode processes that start together race to create their shared database, and the loser
    /// exits before it has called a model.
    fn lost_startup_race(&self, exit: Exit, logs: &Path) -> io::Result<bool> {
        if self.kind != Kind::OpenCode
            || exit != Exit::Code(1)
            || logs.join(files::OUTPUT).metadata()?.len() > 0
        {
            return Ok(false);
        }
        let errors = read_output(&logs.join(files::ERRORS), TEXT_LIMIT)?;
        Ok(errors.contains("Failed query") || errors.contains("database is locked"))
    }

    fn command_for(&self, request: &Request) -> Command {
        let mut command = Command::new(self.program());
        command.args(self.command.iter().skip(1));
        let title = format!("forge {}", request.task);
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
        command.args(&self.args).args((self.kind == Kind::Codex).then_some("-"));
        for name in request.unset {
            command.env_remove(name);
        }
        command
            .current_dir(request.worktree)
            .env("PWD", request.worktree)
            .env("FORGE_TASK", request.task.to_string())
            .env("FORGE_ATTEMPT", request.attempt.to_string())
            .env("FORGE_ROLE", request.role.name())
            .env("FORGE_PROMPT_FILE", request.logs.join(files::PROMPT))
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
    fn name(self) -> &'static str {
        match self {
            Self::Implement => "implement",
            Self::Split => "split",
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
