//! The shape of `forge.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use forge_agent::Kind;
use forge_channels::{GitHubOptions, JiraOptions, Webhook};
use forge_core::text::{headline, line_at};
use forge_core::{Diagnostic, ModelTier, PathPattern, Script};
use forge_exec::{Granularity, ReviewOptions, SandboxMode, Schedule, Seat};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, de};

use super::FILE;
use crate::units::{Dollars, Length, Tokens, setting};

pub(super) const SIZE_LIMIT: u64 = 256 << 10;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[schemars(title = "forge.toml")]
pub(super) struct Settings {
    /// The agent that does the work.
    pub agent: AgentSection,
    /// Other agents or models, for the roles that ask for a tier.
    #[schemars(schema_with = "keyed::<ModelTier, AgentSection>")]
    pub tiers: BTreeMap<ModelTier, AgentSection>,
    /// The tier of each role.
    #[schemars(schema_with = "keyed::<Seat, ModelTier>")]
    pub roles: BTreeMap<Seat, ModelTier>,
    pub review: ReviewOptions,
    pub verify: VerifySection,
    pub worktree: WorktreeSection,
    pub run: RunSection,
    pub budget: BudgetSection,
    pub gates: GatesSection,
    pub graph: GraphSection,
    pub memory: MemorySection,
    pub telemetry: TelemetrySection,
    pub commit: CommitSection,
    pub sandbox: SandboxSection,
    pub suggest: forge_mcp::SuggestOptions,
    /// Where notifications go.
    pub notify: Vec<Webhook>,
    pub publish: PublishSection,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PublishSection {
    pub github: GitHubOptions,
    pub jira: JiraOptions,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct AgentSection {
    /// Which agent CLI it is, or `command` for your own program.
    pub kind: Option<Kind>,
    /// The program and its first arguments.
    pub command: Vec<String>,
    /// The model, in the CLI's spelling.
    pub model: Option<String>,
    /// Further arguments for the CLI.
    pub args: Vec<String>,
    /// For an agent that reports no cost.
    pub prices: Option<PricesSection>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PricesSection {
    pub input: Price,
    pub cached: Option<Price>,
    pub output: Price,
}

/// US dollars for a million tokens. A local model's may be zero.
#[derive(JsonSchema)]
pub(super) struct Price(#[schemars(range(min = 0))] pub f64);

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct VerifySection {
    /// How many trees are checked at once.
    pub jobs: Option<NonZeroUsize>,
    /// The project check, which every commit must pass.
    pub command: Option<Script>,
    /// The JUnit report that it writes.
    pub junit: Option<PathPattern>,
    /// With `junit`, how many times it runs on each tree.
    pub repeat: Option<NonZeroUsize>,
    /// The limit for one check, hook or setup command.
    #[serde(deserialize_with = "setting")]
    pub timeout: Option<Length>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WorktreeSection {
    /// The command that installs dependencies.
    pub setup: Option<Script>,
    /// Whether to check out submodules.
    pub submodules: Option<bool>,
    /// Where worktrees are kept, outside the repository.
    pub root: Option<PathBuf>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RunSection {
    /// How many tasks are under way at once.
    pub jobs: Option<NonZeroUsize>,
    pub schedule: Option<Schedule>,
    /// How many retries each task gets.
    pub retry_budget: Option<u32>,
    /// Carry on past an escalation.
    pub keep_going: bool,
    /// Put another workflow's demand for approval to you.
    pub interactive: bool,
    /// Land tasks that nothing checks.
    pub allow_unverified: bool,
    /// The limit for a run.
    #[serde(deserialize_with = "setting")]
    pub timeout: Option<Length>,
    /// The limit for one attempt's agent.
    #[serde(deserialize_with = "setting")]
    pub task_timeout: Option<Length>,
    /// How long an agent may print nothing.
    #[serde(deserialize_with = "setting")]
    pub silence_timeout: Option<Length>,
    /// The first wait after a rate limit.
    #[serde(deserialize_with = "setting")]
    pub backoff: Option<Length>,
    /// Push as tasks land.
    pub push: bool,
    /// Where runs are pushed and looked for.
    pub remote: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct BudgetSection {
    #[serde(deserialize_with = "setting")]
    pub run_usd: Option<Dollars>,
    #[serde(deserialize_with = "setting")]
    pub run_tokens: Option<Tokens>,
    #[serde(deserialize_with = "setting")]
    pub task_usd: Option<Dollars>,
    #[serde(deserialize_with = "setting")]
    pub task_tokens: Option<Tokens>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GatesSection {
    /// Fail an attempt for a file outside its plan that nothing explains.
    pub scope_blocks: bool,
    /// Hold Tier 2 changes for approval too.
    pub approve_tier_2: bool,
    /// The e-mail addresses of those who may approve.
    pub approvers: Vec<String>,
    /// A command that writes a SARIF report.
    pub scanner: Option<ScannerSection>,
    /// The file that must name each personal-data field.
    pub retention: Option<PathPattern>,
    /// The command that audits dependencies.
    pub audit: Option<Script>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ScannerSection {
    pub command: Script,
    pub report: PathPattern,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GraphSection {
    pub enabled: Option<bool>,
    /// About how many tokens the map may take in a prompt.
    pub map_tokens: Option<usize>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MemorySection {
    /// Whether anything is written to memory.
    pub write: Option<bool>,
    /// About how many tokens its notes may take in a prompt.
    pub prompt_tokens: Option<usize>,
    /// The age at which an entry is tagged stale.
    #[serde(deserialize_with = "setting")]
    pub stale_after: Option<Length>,
    /// An external program and its first arguments.
    pub backend: Vec<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TelemetrySection {
    pub enabled: bool,
    pub log: Option<PathBuf>,
    pub granularity: Granularity,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct CommitSection {
    /// The subject of a commit, with `{id}`, `{name}` and `{name_lower}`.
    pub subject: Option<String>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SandboxSection {
    pub mode: SandboxMode,
    /// Further paths that commands may write to.
    pub writable: Vec<PathBuf>,
}

impl Settings {
    pub(super) fn read(root: &Path) -> Result<Self, Diagnostic> {
        let text = forge_core::file::text(root, FILE.as_ref(), SIZE_LIMIT)?.unwrap_or_default();
        toml::from_str(&text).map_err(|error: toml::de::Error| {
            let line = line_at(&text, error.span().map_or(0, |span| span.start));
            let written = headline(text.lines().nth(line - 1).unwrap_or_default(), 200);
            Diagnostic::error(error.message().replace("field", "key"))
                .at(FILE, line)
                .hint(format!("correct the line `{written}`"))
        })
    }
}

impl<'de> Deserialize<'de> for Price {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let price =
            f64::deserialize(deserializer).ok().filter(|price| price.is_finite() && *price >= 0.0);
        price.map(Self).ok_or_else(|| {
            de::Error::custom("expected US dollars for a million tokens, such as 1.25")
        })
    }
}

/// A map's own schema lets any key through.
fn keyed<K: JsonSchema, V: JsonSchema>(
    generator: &mut schemars::SchemaGenerator,
) -> schemars::Schema {
    let (keys, values) = (generator.subschema_for::<K>(), generator.subschema_for::<V>());
    schemars::json_schema!({"type": "object", "propertyNames": keys, "additionalProperties": values})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_gives_settings_or_a_fault_at_one_of_its_lines() {
        let pieces = [
            "[run]\n",
            "[[notify]]\n",
            "timeout = ",
            "jobs = ",
            "budget.run_tokens = ",
            "agent.prices = ",
            "tiers.",
            "{",
            "}",
            "[",
            "]",
            "\"",
            "'",
            "\n",
            "\r",
            "-1",
            "9e999",
            "nan",
            "'99999999999999d'",
            "'1e308M'",
            "é",
            "\\u",
            "=",
            "1",
        ];
        let (folder, mut rng) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(1));
        for _ in 0..1000 {
            let text: String = (0..rng.usize(..7)).filter_map(|_| rng.choice(pieces)).collect();
            std::fs::write(folder.path().join(FILE), &text).unwrap();
            if let Err(fault) = Settings::read(folder.path()) {
                assert!(fault.location.unwrap().line <= text.split(['\n', '\r']).count(), "{text}");
            }
        }
    }
}
