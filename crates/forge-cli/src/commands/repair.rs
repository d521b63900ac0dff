//! `forge repair decide`.

use std::path::Path;

use forge_core::Diagnostic;
use forge_repair::Situation;
use serde::Deserialize;

use super::{Context, input};
use crate::exit::{Exit, Result};
use crate::settings;

/// Whether the input names a budget, which then wins over the environment's.
#[derive(Deserialize)]
struct Budget {
    retry_budget: Option<u32>,
}

pub(crate) fn decide(context: &Context, file: Option<&Path>) -> Result<Exit> {
    let text = input::text(context, file.unwrap_or(Path::new("-")))?;
    let mut situation: Situation = serde_json::from_str(&text).map_err(|error| {
        Diagnostic::error(format!("cannot read the input: {error}"))
            .hint("`forge repair decide --help` shows its form")
    })?;
    if serde_json::from_str::<Budget>(&text).is_ok_and(|given| given.retry_budget.is_none()) {
        situation.retry_budget =
            settings::budget_from_environment()?.unwrap_or(situation.retry_budget);
    }
    context.console.print_json(&forge_repair::decide(&situation))?;
    Ok(Exit::Success)
}
