//! `forge clean`.

use forge_core::text::{count, list};

use super::Context;
use crate::exit::{Exit, Result};

pub(crate) fn clean(context: &Context, force: bool) -> Result<Exit> {
    let project = context.project()?;
    let cleaned = project.clean(force)?;
    context.console.result(&cleaned, || {
        let branches = if cleaned.branches.is_empty() {
            String::new()
        } else {
            format!(" and {}", list(&cleaned.branches))
        };
        let kept = cleaned.kept.iter().map(|path| {
            format!("Kept {}, which may hold your fix; --force removes it.\n", path.display())
        });
        format!(
            "Removed {}{branches}.\n{}",
            count(cleaned.worktrees.len(), "worktree"),
            kept.collect::<String>()
        )
    })?;
    Ok(Exit::Success)
}
