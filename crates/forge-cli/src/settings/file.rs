//! The shape of `forge.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use forge_agent::Kind;
use forge_channels::{GitHubOptions, JiraOptions, Webhook};
use forge_core::text::{decode, line_at};
use forge_core::{Diagnostic, ModelTier, PathPattern, Script};
use forge_exec::{Granularity, ReviewOptions, SandboxMode, Schedule, Seat};
use serde::{Deserialize, Deserializer, de};

use super::FILE;
use crate::units::{Dollars, Length, Tokens, setting};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Settings {
    pub agent: AgentSection,
    pub tiers: BTreeMap<ModelTier, AgentSection>,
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
    pub notify: Vec<Webhook>,
    pub publish: PublishSection,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct PublishSection {
    pub github: GitHubOptions,
    pub jira: JiraOptions,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct AgentSection {
    pub kind: Option<Kind>,
    pub command: Vec<String>,
    pub model: Option<String>,
    pub args: Vec<String>,
    pub prices: Option<PricesSection>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct PricesSection {
    pub input: Price,
    pub cached: Option<Price>,
    pub output: Price,
}

/// US dollars for a million tokens. A local model's may be zero.
pub(super) struct Price(pub f64);

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct VerifySection {
    pub jobs: Option<NonZeroUsize>,
    pub command: Option<Script>,
    pub junit: Option<PathPattern>,
    pub repeat: Option<NonZeroUsize>,
    #[serde(deserialize_with = "setting")]
    pub timeout: Option<Length>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct WorktreeSection {
    pub setup: Option<Script>,
    pub submodules: Option<bool>,
    pub root: Option<PathBuf>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct RunSection {
    pub jobs: Option<NonZeroUsize>,
    pub schedule: Option<Schedule>,
    pub retry_budget: Option<u32>,
    pub keep_going: bool,
    pub interactive: bool,
    pub allow_unverified: bool,
    #[serde(deserialize_with = "setting")]
    pub timeout: Option<Length>,
    #[serde(deserialize_with = "setting")]
    pub task_timeout: Option<Length>,
    #[serde(deserialize_with = "setting")]
    pub silence_timeout: Option<Length>,
    #[serde(deserialize_with = "setting")]
    pub backoff: Option<Length>,
    pub push: bool,
    pub remote: Option<String>,
}

#[derive(Default, Deserialize)]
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

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GatesSection {
    pub scope_blocks: bool,
    pub approve_tier_2: bool,
    pub approvers: Vec<String>,
    pub scanner: Option<ScannerSection>,
    pub retention: Option<PathPattern>,
    pub audit: Option<Script>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ScannerSection {
    pub command: Script,
    pub report: PathPattern,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct GraphSection {
    pub enabled: Option<bool>,
    pub map_tokens: Option<usize>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct MemorySection {
    pub write: Option<bool>,
    pub prompt_tokens: Option<usize>,
    #[serde(deserialize_with = "setting")]
    pub stale_after: Option<Length>,
    pub backend: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct TelemetrySection {
    pub enabled: bool,
    pub log: Option<PathBuf>,
    pub granularity: Granularity,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct CommitSection {
    pub subject: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct SandboxSection {
    pub mode: SandboxMode,
    pub writable: Vec<PathBuf>,
}

impl Settings {
    pub(super) fn read(root: &Path) -> Result<Self, Diagnostic> {
        let bytes = match std::fs::read(root.join(FILE)) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                return Ok(Self::default());
            }
            read => read.map_err(|error| {
                Diagnostic::error(format!("cannot read {FILE}: {error}"))
                    .hint("check its permissions")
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
