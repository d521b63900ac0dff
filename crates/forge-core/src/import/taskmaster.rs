//! Taskmaster's `tasks.json`. Each task is one plan, whose action lists its subtasks.

use serde::Deserialize;
use serde_json::Value;

use super::Item;
use crate::plan::distinct;
use crate::text::list;
use crate::{Diagnostic, Draft, Verify};

const DEFAULT_TAG: &str = "master";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Task {
    id: Value,
    title: Option<String>,
    description: Option<String>,
    details: Option<String>,
    test_strategy: Option<String>,
    status: Option<String>,
    dependencies: Option<Vec<Value>>,
    subtasks: Option<Vec<Self>>,
}

pub(super) fn items(
    text: &str,
    tag: Option<&str>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Vec<Item>, Diagnostic> {
    let refuse = |error: serde_json::Error| {
        Diagnostic::error(format!("the file is not Taskmaster's tasks.json: {error}"))
            .hint("correct it; nothing was imported")
    };
    let file: Value = serde_json::from_str(text).map_err(refuse)?;
    let tasks = match file.get("tasks").filter(|tasks| tasks.is_array()) {
        Some(tasks) => tasks,
        None => &file[choose(&file, tag, warnings)?]["tasks"],
    };
    let (dropped, tasks): (Vec<_>, Vec<_>) =
        Vec::<Task>::deserialize(tasks).map_err(refuse)?.into_iter().partition(Task::is_set_aside);
    warnings.extend((!dropped.is_empty()).then(|| {
        let ids = list(dropped.iter().map(|task| id(&task.id)));
        Diagnostic::warning(format!(
            "these tasks are cancelled or deferred, and are left out: {ids}"
        ))
    }));
    Ok(tasks.iter().map(Task::item).collect())
}

fn choose<'f>(
    file: &'f Value,
    tag: Option<&'f str>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<&'f str, Diagnostic> {
    let tags = file.as_object().into_iter().flatten().filter(|(_, list)| list["tasks"].is_array());
    let mut tags: Vec<&str> = tags.map(|(name, _)| name.as_str()).collect();
    let chosen = match (tag, &tags[..]) {
        (_, []) => {
            return Err(Diagnostic::error("the file has no list of tasks")
                .hint("give Taskmaster's tasks.json"));
        }
        (None, [only]) => only,
        _ => tag.unwrap_or(DEFAULT_TAG),
    };
    if !tags.contains(&chosen) {
        let fault = Diagnostic::error(format!("the file has no tag `{chosen}`"));
        return Err(fault.hint(format!("pass --tag with one of: {}", list(&tags))));
    }
    tags.retain(|other| *other != chosen && tag.is_none());
    warnings.extend((!tags.is_empty()).then(|| {
        Diagnostic::warning(format!("only the tag `{chosen}` is imported, and not {}", list(&tags)))
            .hint("--tag imports another")
    }));
    Ok(chosen)
}

impl Task {
    fn item(&self) -> Item {
        let (own, subtasks) = (id(&self.id), self.subtasks_in_order());
        // A subtask names a sibling by its number, and one of another task as in `3.1`.
        let lifted =
            subtasks.iter().flat_map(|subtask| subtask.needs()).filter(|need| need.contains('.'));
        let needs = self
            .needs()
            .chain(lifted)
            .map(|need| need.split('.').next().unwrap_or_default().to_owned());
        let steps = subtasks.iter().map(|subtask| match subtask.is_done() {
            true => format!("- [x] {} (done already)", subtask.name()),
            false => {
                let test = words(&subtask.test_strategy).map(|test| format!("Test: {test}"));
                let text: Vec<String> = subtask.text().map(str::to_owned).chain(test).collect();
                format!("- [ ] {}", text.join("\n").replace('\n', "\n  "))
            }
        });
        let steps = (!subtasks.is_empty())
            .then(|| format!("Its steps, in order:\n{}", steps.collect::<Vec<_>>().join("\n")));
        let action = self.text().map(str::to_owned).chain(steps).collect::<Vec<_>>().join("\n\n");
        Item {
            needs: distinct(needs.filter(|need| *need != own)),
            done: self.is_done(),
            draft: Draft {
                name: self.name(),
                action: if action.is_empty() { self.name() } else { action },
                verify: words(&self.test_strategy)
                    .map(|text| Verify::Prose { text: text.to_owned(), line: 0 })
                    .into_iter()
                    .collect(),
                ..Draft::default()
            },
            original: own,
            ..Item::default()
        }
    }

    /// Each after those that it needs, and otherwise as they are listed.
    fn subtasks_in_order(&self) -> Vec<&Self> {
        let mut left: Vec<&Self> =
            self.subtasks.iter().flatten().filter(|it| !it.is_set_aside()).collect();
        let (prefix, mut ordered) = (format!("{}.", id(&self.id)), Vec::new());
        while !left.is_empty() {
            let is_left = |need: String| {
                left.iter().any(|it| id(&it.id) == need.strip_prefix(&prefix).unwrap_or(&need))
            };
            ordered.push(
                left.remove(left.iter().position(|it| !it.needs().any(is_left)).unwrap_or(0)),
            );
        }
        ordered
    }

    fn name(&self) -> String {
        self.text().next().map_or_else(|| format!("Task {}", id(&self.id)), str::to_owned)
    }

    fn text(&self) -> impl Iterator<Item = &str> {
        [&self.title, &self.description, &self.details].into_iter().filter_map(words)
    }

    fn needs(&self) -> impl Iterator<Item = String> {
        self.dependencies.iter().flatten().map(id)
    }

    fn is_done(&self) -> bool {
        self.has_status(&["done", "completed"])
    }

    fn is_set_aside(&self) -> bool {
        self.has_status(&["cancelled", "deferred"])
    }

    fn has_status(&self, names: &[&str]) -> bool {
        words(&self.status)
            .is_some_and(|status| names.iter().any(|name| status.eq_ignore_ascii_case(name)))
    }
}

fn words(field: &Option<String>) -> Option<&str> {
    field.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

/// A number or a string.
fn id(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned())
}
