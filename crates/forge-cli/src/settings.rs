//! Turns `forge.toml`, the environment and the flags into a run's options. Later ones win.

use std::env;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use forge_agent::{Agent, Kind};
use forge_core::text::{decode, line_at};
use forge_core::{Diagnostic, PathPattern, Script};
use forge_exec::{Options, Schedule};
use serde::{Deserialize, Deserializer, de};

use crate::args::{self, Limits};

pub(crate) const FILE: &str = "forge.toml";
const BUDGET_VARIABLE: &str = "AUTO_NODE_REPAIR_BUDGET";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    agent: AgentSection,
    verify: VerifySection,
    worktree: WorktreeSection,
    run: RunSection,
    commit: CommitSection,
    sandbox: SandboxSection,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct AgentSection {
    kind: Option<Kind>,
    command: Vec<String>,
    model: Option<String>,
    args: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct VerifySection {
    command: Option<Script>,
    junit: Option<PathPattern>,
    timeout: Option<Timeout>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WorktreeSection {
    setup: Option<Script>,
    submodules: Option<bool>,
    root: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RunSection {
    jobs: Option<NonZeroUsize>,
    schedule: Option<Schedule>,
    retry_budget: Option<u32>,
    keep_going: bool,
    allow_unverified: bool,
    task_timeout: Option<Timeout>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct CommitSection {
    subject: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SandboxSection {
    mode: Option<SandboxMode>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum SandboxMode {
    Auto,
    Required,
    Off,
}

/// A length of time written like `90s`, `30m` or `1h 30m`.
struct Timeout(Duration);

/// The options for a run in the checkout at `root`.
pub(crate) fn options(root: &Path, limits: &Limits) -> Result<Options, Diagnostic> {
    let mut options = from_file(root)?;
    options.jobs = limits.jobs.unwrap_or(options.jobs);
    options.retry_budget = match limits.retry_budget {
        Some(budget) => budget,
        None => budget_from_environment()?.unwrap_or(options.retry_budget),
    };
    options.schedule = limits.schedule.map_or(options.schedule, |schedule| match schedule {
        args::Schedule::Ready => Schedule::Ready,
        args::Schedule::Waves => Schedule::Waves,
    });
    options.keep_going |= limits.keep_going;
    options.allow_unverified |= limits.allow_unverified;
    Ok(options)
}

/// The options that `forge.toml` alone gives.
pub(crate) fn from_file(root: &Path) -> Result<Options, Diagnostic> {
    let Settings { agent, verify, worktree, run, commit, sandbox } = read(root)?;
    if sandbox.mode == Some(SandboxMode::Required) {
        let hint = "run Forge in a container or a virtual machine, and set `mode = \"off\"` under [sandbox]";
        return Err(Diagnostic::error("a sandbox is required, and Forge has none").hint(hint));
    }
    let mut options = Options::new(
        worktree.root.map_or_else(|| default_worktrees(root), |folder| from_home(&folder)),
    );
    options.agent =
        agent.kind.or((!agent.command.is_empty()).then_some(Kind::Command)).map(|kind| {
            let mut configured = Agent::new(kind, agent.command);
            (configured.model, configured.args) = (agent.model, agent.args);
            configured
        });
    let is_given = |script: &Script| !script.as_str().trim().is_empty();
    options.check = verify.command.filter(is_given);
    options.junit = verify.junit;
    options.verify_timeout = verify.timeout.map_or(options.verify_timeout, |timeout| timeout.0);
    options.setup = worktree.setup.filter(is_given);
    options.submodules = worktree.submodules.unwrap_or(options.submodules);
    options.jobs = run.jobs.unwrap_or(options.jobs);
    options.schedule = run.schedule.unwrap_or(options.schedule);
    options.retry_budget = run.retry_budget.unwrap_or(options.retry_budget);
    options.keep_going = run.keep_going;
    options.allow_unverified = run.allow_unverified;
    options.task_timeout = run.task_timeout.map_or(options.task_timeout, |timeout| timeout.0);
    options.commit_subject = commit.subject.unwrap_or(options.commit_subject);
    Ok(options)
}

pub(crate) fn budget_from_environment() -> Result<Option<u32>, Diagnostic> {
    let Some(value) = env::var_os(BUDGET_VARIABLE).filter(|value| !value.is_empty()) else {
        return Ok(None);
    };
    let value = value.to_string_lossy();
    value.trim().parse().map(Some).map_err(|_| {
        Diagnostic::error(format!("{BUDGET_VARIABLE} is `{value}`, which is no number of retries"))
            .hint("set it to 0 or more, or unset it")
    })
}

fn read(root: &Path) -> Result<Settings, Diagnostic> {
    let bytes = match std::fs::read(root.join(FILE)) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            return Ok(Settings::default());
        }
        read => read.map_err(|error| {
            Diagnostic::error(format!("cannot read {FILE}: {error}")).hint("check its permissions")
        })?,
    };
    let text = decode(&bytes).map_err(|error| {
        Diagnostic::error(error.to_string()).at(FILE, error.line).hint("save it as UTF-8")
    })?;
    toml::from_str(&text).map_err(|error: toml::de::Error| {
        let line = line_at(&text, error.span().map_or(0, |span| span.start));
        let written = text.lines().nth(line - 1).unwrap_or_default().trim();
        Diagnostic::error(error.message().replace("field", "key"))
            .at(FILE, line)
            .hint(format!("correct the line `{written}`"))
    })
}

/// Worktrees keep build output between runs, and may hold a person's unfinished fix.
fn default_worktrees(root: &Path) -> PathBuf {
    let state = env::var_os("XDG_STATE_HOME").map(PathBuf::from);
    let folders = state
        .into_iter()
        .chain(env::home_dir().filter(|home| home.is_dir()).map(|home| home.join(".local/state")));
    let outside = |folder: &PathBuf| folder.is_absolute() && !folder.starts_with(root);
    folders.into_iter().find(outside).unwrap_or_else(env::temp_dir).join("forge/worktrees")
}

fn from_home(folder: &Path) -> PathBuf {
    folder
        .strip_prefix("~")
        .ok()
        .and_then(|rest| Some(env::home_dir()?.join(rest)))
        .unwrap_or_else(|| folder.to_owned())
}

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let refusal = || {
            de::Error::custom(
                "expected a length of time in quotes, such as \"90s\", \"30m\" or \"2h\"",
            )
        };
        let text = String::deserialize(deserializer).map_err(|_| refusal())?;
        let duration = text
            .parse::<jiff::SignedDuration>()
            .ok()
            .and_then(|duration| Duration::try_from(duration).ok());
        duration.filter(|duration| !duration.is_zero()).map(Self).ok_or_else(refusal)
    }
}
