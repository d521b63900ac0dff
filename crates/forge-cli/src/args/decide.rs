//! The arguments of `forge decide`.

use clap::Args;
use forge_core::doubt::{Ground, Source};
use serde::de::DeserializeOwned;

#[derive(Args)]
#[command(after_help = "Only a reason code blocks:
  REAL_BUSINESS_FACT_REQUIRED  SENSITIVE_VALUE_REQUIRED  EXTERNAL_AUTHORITY_REQUIRED
  IRREVERSIBLE_DECISION_REQUIRED  REGULATED_CLAIM_REQUIRED  DESTRUCTIVE_ACTION_REQUIRED

Exits 0 if work goes on, and 10 if it waits for an answer.")]
pub(crate) struct DecideArgs {
    /// What is unsure [default: read {question, default, reason_codes, source} from standard input]
    pub question: Option<String>,
    /// The reversible choice to make if nobody is asked
    #[arg(long, value_name = "CHOICE", requires = "question", allow_hyphen_values = true)]
    pub default: Option<String>,
    /// Why only a person may decide (repeatable)
    #[arg(long = "reason", value_name = "CODE", requires = "question", value_parser = code::<Ground>)]
    pub reasons: Vec<Ground>,
    /// USER_REQUIREMENT, FORGELOOP_BLOCKING_DECISION, EXTERNAL_WORKFLOW_POLICY or MODEL_PREFERENCE, the default
    #[arg(long, requires = "question", value_parser = code::<Source>)]
    pub source: Option<Source>,
    /// A person is there, so another workflow's demand for approval may be put to them
    #[arg(long)]
    pub interactive: bool,
}

fn code<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    serde_json::from_value(text.to_uppercase().replace('-', "_").into())
}
