//! `forge repair decide`.

use std::io::Read;
use std::path::Path;

use forge_core::Diagnostic;
use forge_core::text::decode;
use forge_repair::Situation;
use serde::Deserialize;

use super::Context;
use crate::exit::{Exit, Result};
use crate::settings;

/// Whether the input names a budget, which then wins over the environment's.
#[derive(Deserialize)]
struct Budget {
    retry_budget: Option<u32>,
}

pub(crate) fn decide(context: &Context, file: Option<&Path>) -> Result<Exit> {
    let refuse = |cause: &dyn std::fmt::Display| {
        Diagnostic::error(format!("cannot read the input: {cause}"))
            .hint("`forge repair decide --help` shows its form")
    };
    let mut bytes = Vec::new();
    match file.filter(|file| *file != Path::new("-")) {
        Some(file) => {
            bytes = std::fs::read(context.folder.join(file))
                .map_err(|error| refuse(&format!("{}: {error}", file.display())))?
        }
        None => drop(std::io::stdin().read_to_end(&mut bytes).map_err(|error| refuse(&error))?),
    }
    let text = decode(&bytes).map_err(|error| refuse(&error))?;
    let mut situation: Situation = serde_json::from_str(&text).map_err(|error| refuse(&error))?;
    if serde_json::from_str::<Budget>(&text).is_ok_and(|given| given.retry_budget.is_none()) {
        situation.retry_budget =
            settings::budget_from_environment()?.unwrap_or(situation.retry_budget);
    }
    context.console.print_json(&forge_repair::decide(&situation))?;
    Ok(Exit::Success)
}
