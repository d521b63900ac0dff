//! The repair tree.

use forge_core::text::list;
use forge_core::{Decision, Failure, FailureKind, PathPattern, Plan, Repair, TaskId};
use serde::{Deserialize, Serialize};

use crate::area;

/// How many retries a task gets unless settings say otherwise.
pub const DEFAULT_RETRY_BUDGET: u32 = 1;

/// A task estimated above this many tokens of context is split before its first attempt.
const CONTEXT_LIMIT_TOKENS: u64 = 60_000;

/// Everything that a repair decision depends on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Situation {
    /// What went wrong.
    pub failure: Failure,
    /// What was tried before.
    #[serde(default)]
    pub history: History,
    /// What the task is like.
    #[serde(default)]
    pub task: TaskShape,
    /// How many retries the task may have in all.
    #[serde(default = "default_budget")]
    pub retry_budget: u32,
}

/// The repairs that a task has had.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct History {
    /// Retries so far.
    pub retries: u32,
    /// Whether the task is a half of another, or a split of it was tried and found invalid.
    pub split_before: bool,
    /// Whether its agents have spent its budget of tokens or money, so that none may start again.
    pub budget_spent: bool,
}

/// The facts about a task that decide whether it can be split or left out.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct TaskShape {
    /// How many inner tasks its plan has.
    pub inner_tasks: usize,
    /// What it writes.
    pub files: Vec<PathPattern>,
    /// The plans, in any phase, that depend on it as it was originally written.
    pub dependents: Vec<TaskId>,
}

impl Situation {
    /// A first failure of a task with one concern and no dependents.
    pub fn new(failure: Failure) -> Self {
        Self {
            failure,
            history: History::default(),
            task: TaskShape::default(),
            retry_budget: DEFAULT_RETRY_BUDGET,
        }
    }
}

impl TaskShape {
    /// The shape of `plan`.
    pub fn of(plan: &Plan, dependents: Vec<TaskId>) -> Self {
        let inner_tasks = plan.steps.iter().filter(|step| !step.checkpoint).count();
        Self { inner_tasks, files: plan.files.clone(), dependents }
    }

    /// Names the task's concerns, if it has more than one.
    fn concerns(&self) -> Option<String> {
        let areas = area::group(&self.files);
        if self.inner_tasks >= 2 {
            Some(format!("{} inner tasks", self.inner_tasks))
        } else if areas.len() >= 2 {
            Some(format!(
                "files in different areas ({})",
                list(areas.iter().map(|area| &area.name))
            ))
        } else {
            None
        }
    }
}

/// Chooses the repair for a failure. The first rule that applies wins.
pub fn decide(situation: &Situation) -> Decision {
    let Situation { failure, history, task, retry_budget } = situation;
    let decision = |repair, reason| Decision { repair, reason };
    if failure.kind == FailureKind::Tier3Change || failure.kind.stops_the_run() {
        return decision(
            Repair::Escalate,
            format!("a {} needs a person and is never retried", failure.kind),
        );
    }
    if history.budget_spent || failure.kind == FailureKind::OverBudget {
        return give_up(task, "its budget is spent");
    }
    // The same task would most likely overflow again, whatever its shape.
    if failure.kind == FailureKind::ContextOverflow && !history.split_before {
        return decision(Repair::Decompose, "it does not fit the model's context".to_owned());
    }
    if history.retries < *retry_budget {
        return decision(Repair::Retry, format!("retry {} of {retry_budget}", history.retries + 1));
    }
    let (spent, concerns) = ("no retry is left", task.concerns().filter(|_| !history.split_before));
    if let Some(concerns) = concerns {
        return decision(Repair::Decompose, format!("{spent}, and it has {concerns}"));
    }
    let whole =
        if history.split_before { "it cannot be split further" } else { "it has one concern" };
    give_up(task, &format!("{spent}, {whole}"))
}

fn give_up(task: &TaskShape, why: &str) -> Decision {
    let decision = |repair, reason| Decision { repair, reason };
    match task.dependents.len() {
        0 => decision(Repair::Prune, format!("{why}, and no plan depends on it")),
        count => {
            let verb = if count == 1 { "depends" } else { "depend" };
            decision(
                Repair::Escalate,
                format!("{why}, and {} {verb} on it", list(&task.dependents)),
            )
        }
    }
}

/// Says to split a task that is too large to try whole: one of over 60,000 tokens of context.
pub fn decide_before_start(context_tokens: u64, history: &History) -> Option<Decision> {
    (context_tokens > CONTEXT_LIMIT_TOKENS && !history.split_before).then(|| Decision {
        repair: Repair::Decompose,
        reason: format!("its context is about {context_tokens} tokens, above the limit of {CONTEXT_LIMIT_TOKENS}"),
    })
}

impl History {
    /// A history of `retries` retries.
    pub fn new(retries: u32, split_before: bool) -> Self {
        Self { retries, split_before, budget_spent: false }
    }
}

fn default_budget() -> u32 {
    DEFAULT_RETRY_BUDGET
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_first_rule_that_applies_wins() {
        let wide = json!({"files": ["api/a.rs", "ui/b.ts"], "dependents": ["4-01"]});
        let needed = json!({"files": ["src/a.rs", "tests/a.rs"], "dependents": ["4-01"]});
        for (kind, retries, split_before, task, expected) in [
            ("secret", 0, false, &wide, Repair::Escalate),
            ("tier3_change", 0, false, &json!({}), Repair::Escalate),
            ("critical_finding", 0, false, &json!({}), Repair::Escalate),
            ("verify", 0, false, &wide, Repair::Retry),
            ("merge_conflict", 0, false, &wide, Repair::Retry),
            ("context_overflow", 0, false, &wide, Repair::Decompose),
            ("context_overflow", 0, false, &needed, Repair::Decompose),
            ("context_overflow", 0, true, &needed, Repair::Retry),
            ("over_budget", 0, false, &wide, Repair::Escalate),
            ("over_budget", 0, false, &json!({"inner_tasks": 2}), Repair::Prune),
            ("timeout", 1, false, &wide, Repair::Decompose),
            ("verify", 1, false, &json!({"inner_tasks": 2}), Repair::Decompose),
            ("verify", 1, true, &wide, Repair::Escalate),
            ("verify", 1, false, &needed, Repair::Escalate),
            ("verify", 1, true, &json!({"inner_tasks": 2}), Repair::Prune),
            ("verify", 1, false, &json!({}), Repair::Prune),
        ] {
            let history = json!({"retries": retries, "split_before": split_before});
            let input = json!({"failure": {"kind": kind}, "history": history, "task": task});
            let decision = decide(&serde_json::from_value(input.clone()).unwrap());
            assert_eq!(decision.repair, expected, "{input}: {}", decision.reason);
        }
    }

    #[test]
    fn only_a_whole_task_above_the_limit_is_split_early() {
        assert!(decide_before_start(60_001, &History::default()).is_some());
        assert!(decide_before_start(60_000, &History::default()).is_none());
        assert!(decide_before_start(60_001, &History::new(0, true)).is_none());
    }
}
