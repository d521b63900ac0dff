//! `DEFERRED-ITEMS.md`: what was pruned and how to pick it up, and what reviews left for later.

use std::path::Path;

use forge_core::markdown::{code, fenced};

use super::{DEFERRED_FILE, bullets, review, section, write_atomically};
use crate::{Deferral, Error, PhaseState, Stage, Task};

const BEGIN: &str = "<!-- forge:deferred v1 -->";
const END: &str = "<!-- /forge:deferred -->";

/// Rewrites Forge's block of the file, and keeps whatever else is in it. Says whether it differed.
pub(super) fn update(root: &Path, state: &PhaseState) -> Result<bool, Error> {
    let items: String = state
        .tasks
        .values()
        .filter_map(|task| match &task.stage {
            Stage::Pruned(deferral) => Some(item(task, deferral)),
            _ => None,
        })
        .chain([section(
            "Follow-ups from review",
            &bullets(state.tasks.values().flat_map(follow_ups)),
        )])
        .collect();
    let path = root.join(&state.folder).join(DEFERRED_FILE);
    let old = match std::fs::read(&path) {
        Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
            format!("# Deferred items of phase {}\n", state.id)
        }
        // Another tool may have saved it as UTF-16.
        read => String::from_utf8(read.map_err(Error::file(&path))?)
            .unwrap_or_else(|error| forge_core::as_text(error.as_bytes()).into_owned()),
    };
    let (before, after) = match old.split_once(BEGIN) {
        Some((before, rest)) => {
            (before.to_owned(), rest.rsplit_once(END).map_or(rest, |(_, after)| after))
        }
        None if items.is_empty() => return Ok(false),
        None => (format!("{}\n\n", old.trim_end()), "\n"),
    };
    let items = if items.is_empty() { "\nNothing is deferred.\n" } else { &items };
    let new = format!("{before}{BEGIN}\n{items}\n{END}{after}");
    if new == old { Ok(false) } else { write_atomically(&path, &new).map(|()| true) }
}

fn follow_ups(task: &Task) -> impl Iterator<Item = String> {
    let own = task.review.follow_ups().filter(|_| task.stage.is_done());
    let earlier = task.earlier_follow_ups.iter();
    let earlier =
        earlier.map(|it| format!("{}, before it was done again", review::finding(task, it)));
    own.map(|it| review::finding(task, it)).chain(earlier)
}

fn item(task: &Task, deferral: &Deferral) -> String {
    let id = &task.info.id;
    let when = match &deferral.blocked_by {
        Some(other) => format!("It runs again by itself once {other} is redone or resolved."),
        None => format!(
            "Once the cause is dealt with: run `forge run --redo {id}`, or edit the plan and run the phase again."
        ),
    };
    let error = task
        .failure
        .as_ref()
        .map_or_else(|| "None: it was not tried.".to_owned(), |failure| fenced(&failure.in_full()));
    let steps = match &deferral.blocked_by {
        Some(other) => format!("Follow those of {other}."),
        None => format!(
            "1. `forge take {id}` opens a worktree with the last attempt in it; finish the task there.\n\
             2. `forge resolve {id}` checks your work and lands it."
        ),
    };
    format!(
        "\n## {id}: {name}\n\n**Plan:** {plan}\n\n**Reason:** {reason}\n\n**Last error:**\n\n{error}\n\n\
         **When to retry:** {when}\n\n**Manual steps:**\n\n{steps}\n",
        name = task.info.name,
        plan = code(&task.info.file.to_string_lossy()),
        reason = deferral.reason,
    )
}
