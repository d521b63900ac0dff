//! `forge gate rework-base`. Each round's base is a ref, which git creates only once.

use forge_core::text::count;
use forge_core::{Diagnostic, ObjectId};
use serde::Serialize;

use crate::args::gate::ReworkAction;
use crate::commands::Context;
use crate::commands::change;
use crate::exit::Result;

#[derive(Serialize)]
struct Base {
    iteration: u32,
    base: ObjectId,
}

pub(super) fn run(context: &Context, action: ReworkAction, iteration: u32) -> Result<()> {
    let repo = change::repo(&context.folder)?;
    // Each piece of work counts its rounds from the start, so they are kept by branch.
    let branch =
        repo.current_branch()?.map_or_else(|| "HEAD".to_owned(), |branch| branch.to_string());
    let name = format!("rework/{branch}/round-{iteration}");
    let base = match action {
        ReworkAction::Clear => {
            let folder = format!("refs/forge/rework/{branch}/");
            let mut rounds = repo.refs_below(&folder)?;
            rounds.retain(|(round, _)| !round.contains('/'));
            rounds
                .iter()
                .try_for_each(|(round, base)| repo.delete_ref(&format!("{folder}{round}"), base))?;
            let cleared = serde_json::json!({"cleared": rounds.len()});
            return context.console.result(&cleared, || {
                format!("Forgot {} on {branch}.", count(rounds.len(), "round"))
            });
        }
        ReworkAction::Record => repo.pin_once(&name, &change::commit(&repo, "HEAD")?)?,
        ReworkAction::Get => repo.resolve(&format!("refs/forge/{name}"))?.ok_or_else(|| {
            Diagnostic::error(format!("round {iteration} on {branch} has no base")).hint(format!(
                "run `forge gate rework-base record --iteration {iteration}` as the round starts"
            ))
        })?,
    };
    let text = base.to_string();
    context.console.result(&Base { iteration, base }, || text)
}
