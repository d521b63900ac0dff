//! Turns `forge.toml`, the environment and the flags into a run's options. Later ones win.

mod file;

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use forge_agent::{Agent, Kind, Prices};
use forge_channels::{GitHubOptions, JiraOptions, Webhook};
use forge_core::doubt::Mode;
use forge_core::{Budget, Diagnostic, Script};
use forge_exec::{Deadline, Options, Scanner, Schedule};

use self::file::{AgentSection, Settings};
use crate::args::{self, Limits};
use crate::units::{self, Dollars, Length, Tokens};

pub(crate) const FILE: &str = "forge.toml";

/// The options for a run in the checkout at `root`.
pub(crate) fn options(root: &Path, limits: &Limits) -> Result<Options, Diagnostic> {
    let mut options = from_file(root)?;
    options.jobs = limits.jobs.unwrap_or(options.jobs);
    options.verify_jobs = limits.verify_jobs.or(options.verify_jobs);
    options.retry_budget = match limits.retry_budget {
        Some(budget) => budget,
        None => budget_from_environment()?.unwrap_or(options.retry_budget),
    };
    options.schedule = limits.schedule.map_or(options.schedule, |schedule| match schedule {
        args::Schedule::Ready => Schedule::Ready,
        args::Schedule::Waves => Schedule::Waves,
    });
    options.deadline = match (limits.until, limits.timeout) {
        (Some(moment), _) => Deadline::At(moment),
        (None, Some(length)) => Deadline::After(length.0),
        (None, None) => timeout_from_environment()?.map_or(options.deadline, Deadline::After),
    };
    let flags = budget(limits.budget_tokens, limits.budget_usd);
    options.run_budget.tokens = flags.tokens.or(options.run_budget.tokens);
    options.run_budget.usd = flags.usd.or(options.run_budget.usd);
    options.remote.push = limits.push || push_from_environment()?.unwrap_or(options.remote.push);
    options.mode = if limits.interactive { Mode::Interactive } else { options.mode };
    options.keep_going |= limits.keep_going;
    options.allow_unverified |= limits.allow_unverified;
    Ok(options)
}

pub(crate) fn for_suggestions(root: &Path) -> Result<forge_mcp::SuggestOptions, Diagnostic> {
    Ok(Settings::read(root)?.suggest)
}

/// Where a team is told of a run.
pub(crate) struct Channels {
    pub webhooks: Vec<Webhook>,
    pub github: GitHubOptions,
    pub jira: JiraOptions,
}

pub(crate) fn for_channels(root: &Path) -> Result<Channels, Diagnostic> {
    let Settings { notify, publish, .. } = Settings::read(root)?;
    Ok(Channels { webhooks: notify, github: publish.github, jira: publish.jira })
}

/// The options that `forge.toml` alone gives.
pub(crate) fn from_file(root: &Path) -> Result<Options, Diagnostic> {
    let Settings {
        agent,
        tiers,
        roles,
        review,
        verify,
        worktree,
        run,
        budget: spend,
        gates,
        graph,
        memory,
        telemetry,
        commit,
        sandbox,
        suggest: _,
        notify: _,
        publish: _,
    } = Settings::read(root)?;
    let mut options = Options::new(
        worktree.root.map_or_else(|| default_worktrees(root), |folder| from_home(&folder)),
    );
    let is_given = |script: &Script| !script.as_str().trim().is_empty();
    let or = |given: Option<Length>, default| given.map_or(default, |length| length.0);
    options.agent = configured_agent(agent, None);
    for (tier, section) in tiers {
        let agent = configured_agent(section, options.agent.as_ref()).ok_or_else(|| {
            let fault = Diagnostic::error(format!("[tiers.{tier}] in {FILE} names no agent"));
            fault.hint("set `kind` there, or under [agent]")
        })?;
        options.cast.tiers.insert(tier, agent);
    }
    (options.cast.roles, options.review) = (roles, review);
    options.mode = if run.interactive { Mode::Interactive } else { Mode::Autonomous };
    options.check = verify.command.filter(is_given);
    options.junit = verify.junit;
    options.verify_jobs = verify.jobs;
    options.verify_timeout = or(verify.timeout, options.verify_timeout);
    options.setup = worktree.setup.filter(is_given);
    options.submodules = worktree.submodules.unwrap_or(options.submodules);
    options.jobs = run.jobs.unwrap_or(options.jobs);
    options.schedule = run.schedule.unwrap_or(options.schedule);
    options.retry_budget = run.retry_budget.unwrap_or(options.retry_budget);
    options.keep_going = run.keep_going;
    options.allow_unverified = run.allow_unverified;
    options.deadline = run.timeout.map_or(options.deadline, |length| Deadline::After(length.0));
    options.task_timeout = or(run.task_timeout, options.task_timeout);
    options.silence_timeout = or(run.silence_timeout, options.silence_timeout);
    options.backoff = or(run.backoff, options.backoff);
    options.remote.push = run.push;
    options.remote.name = run.remote.unwrap_or(options.remote.name);
    options.run_budget = budget(spend.run_tokens, spend.run_usd);
    options.task_budget = budget(spend.task_tokens, spend.task_usd);
    options.repeat = verify.repeat.unwrap_or(options.repeat);
    options.gates.settings_file = Some(FILE.into());
    options.gates.scope_blocks = gates.scope_blocks;
    options.gates.approve_tier_2 = gates.approve_tier_2;
    options.gates.approvers = gates.approvers;
    options.gates.scanner = gates.scanner.map(|given| Scanner::new(given.command, given.report));
    options.gates.retention = gates.retention;
    options.gates.audit = gates.audit.filter(is_given);
    options.graph.enabled = graph.enabled.unwrap_or(options.graph.enabled);
    options.graph.map_tokens = graph.map_tokens.unwrap_or(options.graph.map_tokens);
    options.memory.prompt_tokens = memory.prompt_tokens.unwrap_or(options.memory.prompt_tokens);
    options.memory.write = memory.write.unwrap_or(options.memory.write);
    options.memory.stale_after = or(memory.stale_after, options.memory.stale_after);
    options.memory.backend = memory.backend;
    options.telemetry.enabled = telemetry.enabled;
    options.telemetry.log = telemetry.log.map_or(options.telemetry.log, |log| from_home(&log));
    options.telemetry.granularity = telemetry.granularity;
    options.sandbox.mode = sandbox.mode;
    options.sandbox.home = env::home_dir();
    options.sandbox.writable =
        sandbox.writable.iter().map(|path| root.join(from_home(path))).collect();
    options.commit_subject = commit.subject.unwrap_or(options.commit_subject);
    Ok(options)
}

/// Of a file with a fault in it: whether its `telemetry.enabled` is, or could be, other than false.
pub(crate) fn may_enable_telemetry(root: &Path) -> bool {
    let bytes = forge_core::file::bytes(&root.join(FILE), file::SIZE_LIMIT).unwrap_or_default();
    let text = forge_core::as_text(&bytes);
    text.parse::<toml::Table>().map_or(text.contains("telemetry"), |file| {
        let enabled = file.get("telemetry").and_then(|section| section.get("enabled"));
        enabled.is_some_and(|value| value.as_bool() != Some(false))
    })
}

/// What a tier leaves out is as under `[agent]`, unless it is another kind of agent.
fn configured_agent(section: AgentSection, usual: Option<&Agent>) -> Option<Agent> {
    let has_command = !section.command.is_empty();
    let kind = section.kind.or(has_command.then_some(Kind::Command)).or(usual.map(|it| it.kind))?;
    let mut agent =
        usual.filter(|it| it.kind == kind).cloned().unwrap_or_else(|| Agent::new(kind, Vec::new()));
    agent.command = if has_command { section.command } else { agent.command };
    agent.args = if section.args.is_empty() { agent.args } else { section.args };
    // Another model has other prices.
    let usual_prices = agent.prices.filter(|_| section.model.is_none());
    agent.model = section.model.or(agent.model);
    agent.prices = section
        .prices
        .map(|given| {
            let mut prices = Prices::new(given.input.0, given.output.0);
            prices.cached = given.cached.map_or(prices.cached, |price| price.0);
            prices
        })
        .or(usual_prices);
    Some(agent)
}

fn budget(tokens: Option<Tokens>, usd: Option<Dollars>) -> Budget {
    Budget::new(tokens.map(|tokens| tokens.0), usd.map(|usd| usd.0))
}

pub(crate) fn budget_from_environment() -> Result<Option<u32>, Diagnostic> {
    variable("AUTO_NODE_REPAIR_BUDGET", "a number of retries, 0 or more", |text| text.parse().ok())
}

fn timeout_from_environment() -> Result<Option<Duration>, Diagnostic> {
    variable("AUTO_MODE_DEFAULT_TIMEOUT_MINUTES", "a number of minutes above 0", |text| {
        Duration::try_from_secs_f64(units::positive(text)? * 60.0).ok()
    })
}

fn push_from_environment() -> Result<Option<bool>, Diagnostic> {
    variable("AUTO_PUSH_ON_WAVE_COMPLETE", "true or false", |text| match &*text.to_lowercase() {
        "true" | "1" | "yes" | "on" => Some(true),
        "false" | "0" | "no" | "off" => Some(false),
        _ => None,
    })
}

/// An empty variable counts as unset, which is how CI passes on one that has no value.
fn variable<T>(
    name: &str,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, Diagnostic> {
    let Some(value) = env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    let value = value.to_string_lossy();
    parse(value.trim()).map(Some).ok_or_else(|| {
        Diagnostic::error(format!("{name} is `{value}`, which cannot be read"))
            .hint(format!("set it to {expected}, or unset it"))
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

/// The JSON Schema of `forge.toml`.
pub(crate) fn schema() -> serde_json::Value {
    schemars::schema_for!(Settings).to_value()
}
