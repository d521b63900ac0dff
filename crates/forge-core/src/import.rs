//! Other tools' task lists, as plans.

mod spec_kit;
mod taskmaster;

use std::collections::BTreeSet;

use crate::text::headline;
use crate::{Diagnostic, Draft, PhaseId, TaskId};

const NAME_LENGTH: usize = 72;

/// A task list, as the plans of one phase.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Import {
    /// In the list's order.
    pub tasks: Vec<Imported>,
    /// What was left out or changed.
    pub warnings: Vec<Diagnostic>,
}

/// One task of the list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// Its id in the phase.
    pub id: TaskId,
    /// Its id in the list.
    pub original: String,
    /// Its plan.
    pub draft: Draft,
    /// Whether the list has it as done.
    pub done: bool,
}

/// What both formats have of a task.
#[derive(Default)]
struct Item {
    original: String,
    draft: Draft,
    done: bool,
    /// The items that the list says it needs, by their ids there.
    needs: Vec<String>,
    /// The items that it follows by its place alone, by their indexes.
    follows: Vec<usize>,
}

impl Import {
    /// Reads Taskmaster's `tasks.json` if `text` is JSON, and otherwise spec-kit's `tasks.md`. `tag`
    /// chooses among Taskmaster's lists.
    pub fn read(text: &str, phase: &PhaseId, tag: Option<&str>) -> Result<Self, Diagnostic> {
        let (text, mut warnings) = (crate::text::normalize(text), Vec::new());
        let items = match text.trim_start().starts_with('{') {
            true => taskmaster::items(&text, tag, &mut warnings)?,
            false => spec_kit::items(&text.replace('\u{a0}', " "), &mut warnings),
        };
        if items.is_empty() {
            let hint = "give spec-kit's tasks.md, with lines such as `- [ ] T001 ...`, or Taskmaster's tasks.json";
            return Err(Diagnostic::error("the file holds no task").hint(hint));
        }
        let links = link(&items, &mut warnings);
        let id = |index: usize| phase.task(u32::try_from(index + 1).unwrap_or(u32::MAX));
        let task = |(index, (item, links)): (usize, (Item, BTreeSet<usize>))| {
            let Item { original, mut draft, done, .. } = item;
            draft.name = headline(&draft.name, NAME_LENGTH);
            draft.dependencies = links.into_iter().map(id).collect();
            Imported { id: id(index), original, draft, done }
        };
        Ok(Self { tasks: items.into_iter().zip(links).enumerate().map(task).collect(), warnings })
    }
}

/// What each item depends on. What a list states wins over what its order implies, and nothing
/// makes a cycle.
fn link(items: &[Item], warnings: &mut Vec<Diagnostic>) -> Vec<BTreeSet<usize>> {
    let mut links = vec![BTreeSet::new(); items.len()];
    let find = |id: &str| items.iter().position(|item| item.original == id);
    for (index, Item { original, needs, .. }) in items.iter().enumerate() {
        if find(original) != Some(index) {
            warnings.push(Diagnostic::warning(format!("two tasks have the id {original}; both are kept, and a dependency on it means the first")));
        }
        for need in needs {
            let why = match find(need) {
                Some(other) if !reaches(&links, other, index) => {
                    links[index].insert(other);
                    continue;
                }
                Some(_) => "which would make a cycle",
                None => "which is not in the list",
            };
            warnings.push(Diagnostic::warning(format!(
                "{original} depends on {need}, {why}, so that is left out"
            )));
        }
    }
    for (index, item) in items.iter().enumerate() {
        for &earlier in &item.follows {
            if !reaches(&links, earlier, index) {
                links[index].insert(earlier);
            }
        }
    }
    links
}

fn reaches(links: &[BTreeSet<usize>], from: usize, to: usize) -> bool {
    let (mut seen, mut open) = (vec![false; links.len()], vec![from]);
    while let Some(at) = open.pop() {
        if !std::mem::replace(&mut seen[at], true) {
            open.extend(&links[at]);
        }
    }
    seen[to]
}
