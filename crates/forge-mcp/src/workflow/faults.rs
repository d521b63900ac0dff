//! What can be wrong with a workflow that has the right shape.

use std::collections::HashSet;
use std::path::Path;

use forge_core::Diagnostic;
use forge_core::text::line_at;

use super::{Category, Check, FINISH, Question, STOP, Step, Workflow};

const MOST_STEPS: usize = 30;
const MOST_OPTIONS: usize = 9;
const SHORT: usize = 100;
const LONG: usize = 500;

/// What is wrong, and what to do.
type Fault = (String, &'static str);

pub(super) fn of(id: &str, workflow: &Workflow, text: &str, file: &Path) -> Vec<Diagnostic> {
    let at = |line| move |(what, hint): Fault| Diagnostic::error(what).at(file, line).hint(hint);
    let own = [
        (workflow.schema_version != 1).then(|| {
            (
                format!("it has schema_version {}", workflow.schema_version),
                "this Forge reads 1; upgrade it",
            )
        }),
        name(id),
        words("its name", &workflow.name, SHORT),
        words("its description", &workflow.description, LONG),
        (!(1..=MOST_STEPS).contains(&workflow.steps.len())).then(|| {
            (
                format!("it has {} steps", workflow.steps.len()),
                "give it 1 to 30, each under [[step]]",
            )
        }),
    ];
    let mut faults: Vec<_> = own.into_iter().flatten().map(at(1)).collect();
    let mut headers = text.match_indices("[[step]]").map(|(offset, _)| line_at(text, offset));
    for (index, step) in workflow.steps.iter().enumerate() {
        let is_taken = [FINISH, STOP].contains(&step.id.as_str())
            || workflow.steps[..index].iter().any(|other| other.id == step.id);
        let taken = is_taken.then(|| ("its id is taken".to_owned(), "rename it"));
        let found = taken.into_iter().chain(of_step(step, workflow));
        let named = found.map(|(what, hint)| (format!("step `{}`: {what}", step.id), hint));
        faults.extend(named.map(at(headers.next().unwrap_or(1))));
    }
    faults
}

fn of_step(step: &Step, workflow: &Workflow) -> Vec<Fault> {
    let flaw = match &step.check {
        Some(Check::Run(script)) if script.as_str().trim().is_empty() => {
            Some("is empty".to_owned())
        }
        Some(Check::Run(script)) => script.flaw().map(|flaw| flaw.to_string()),
        _ => None,
    };
    let leads = step.question.iter().flat_map(|it| &it.options).filter_map(|it| it.next.as_deref());
    let lost = leads.filter(|next| {
        ![FINISH, STOP].contains(next) && workflow.steps.iter().all(|other| other.id != *next)
    });
    let lost = lost
        .map(|next| (format!("an option leads to `{next}`"), "name a step, `finish` or `stop`"));
    let own = [
        name(&step.id),
        words("its title", &step.title, SHORT),
        words("its instructions", &step.instructions, usize::MAX),
        (step.write_lock && step.tools.contains(&Category::Write))
            .then(|| ("it permits `write` under a write lock".to_owned(), "remove one of the two")),
        flaw.map(|flaw| {
            (format!("its check {flaw}"), "give a command that ends, and fails on a fault")
        }),
        step.question.as_ref().and_then(Question::fault),
    ];
    own.into_iter().flatten().chain(lost).collect()
}

impl Question {
    pub(crate) fn fault(&self) -> Option<Fault> {
        let labels: HashSet<_> =
            self.options.iter().map(|it| it.label.trim().to_lowercase()).collect();
        // With one option, any answer would be consent.
        let is_choice =
            (2..=MOST_OPTIONS).contains(&labels.len()) && labels.len() == self.options.len();
        let numbered = (1..).zip(&self.options).find(|(number, it)| {
            it.label
                .trim()
                .parse::<usize>()
                .is_ok_and(|named| named != *number && named <= labels.len())
        });
        words("the question", &self.text, LONG)
            .or_else(|| self.options.iter().find_map(|it| words("an option", &it.label, SHORT)))
            .or((!is_choice).then(|| {
                ("the question offers no real choice".to_owned(), "give 2 to 9 options that differ")
            }))
            .or(numbered.map(|(_, it)| {
                (format!("the option `{}` reads as another's number", it.label), "add a word to it")
            }))
    }
}

fn name(id: &str) -> Option<Fault> {
    let is_plain = id.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    (!is_plain || !(1..=60).contains(&id.len()))
        .then(|| (format!("`{id}` is no id"), "use up to 60 letters, digits, `-` and `_`"))
}

fn words(what: &str, text: &str, limit: usize) -> Option<Fault> {
    match text.trim().chars().count() {
        0 => Some((format!("{what} must not be empty"), "write something there")),
        length if length > limit => {
            Some((format!("{what} is over {limit} characters"), "shorten it"))
        }
        _ => None,
    }
}
