//! The separate things that a plan asks to be true, each of which gets its own evidence.

use serde::{Deserialize, Serialize};

use crate::plan::distinct;
use crate::text::one_line;
use crate::{Plan, Script, Verify};

/// One thing that a plan asks to be true.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Criterion {
    /// `C1`, `C2` and so on, in the plan's order.
    pub id: String,
    /// What sort it is.
    pub kind: CriterionKind,
    /// Its words, or its command.
    pub text: String,
    /// The command that checks it, if one does.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub command: Option<Script>,
}

/// Where a criterion comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CriterionKind {
    /// A verify command that counts.
    Command,
    /// A verify in words.
    Prose,
    /// A verify command that cannot fail or never exits.
    Toothless,
    /// The plan's `done`.
    Done,
    /// The project check.
    ProjectCheck,
}

impl Criterion {
    /// The project check, which is a criterion of every task.
    pub fn project_check(command: Script) -> Self {
        let (kind, text) = (CriterionKind::ProjectCheck, command.to_string());
        Self { id: "project".to_owned(), kind, text, command: Some(command) }
    }

    /// Whether it is a verify that no command checks.
    pub fn is_unrunnable_verify(&self) -> bool {
        self.command.is_none() && self.kind != CriterionKind::Done
    }
}

impl Plan {
    /// Its verifies, and then each `done`. Each item of a list in prose is one criterion.
    pub fn criteria(&self) -> Vec<Criterion> {
        let verifies = self.verifies().flat_map(|verify| match verify {
            Verify::Command { script, .. } if script.flaw().is_none() => {
                vec![(CriterionKind::Command, script.to_string())]
            }
            Verify::Command { script, .. } => vec![(CriterionKind::Toothless, script.to_string())],
            Verify::Prose { text, .. } => items(CriterionKind::Prose, text),
        });
        let done = self.steps.iter().flat_map(|step| items(CriterionKind::Done, &step.done));
        let criterion = |(number, (kind, text)): (u32, (_, String))| {
            let confirmed = self.confirmed.iter().find(|(words, _)| *words == text);
            let command = match kind {
                CriterionKind::Command => Some(Script::new(&text)),
                _ => confirmed.map(|(_, command)| command.clone()),
            };
            Criterion { id: format!("C{number}"), kind, text, command }
        };
        (1..).zip(distinct(verifies.chain(done))).map(criterion).collect()
    }
}

/// The outermost items of a list, each on one line and after the words that lead up to the list.
/// Text with no list is one item.
fn items(kind: CriterionKind, text: &str) -> Vec<(CriterionKind, String)> {
    let starts = regex!(r"(?m)^(?:[-*+]|[0-9]+[.)])[ \t]+(?:\[[ xX]\][ \t]+)?");
    let fences = crate::markdown::fences(text);
    let starts =
        starts.find_iter(text).filter(|it| !crate::markdown::in_fence(&fences, it.start()));
    let (mut parts, mut from) = (Vec::new(), 0);
    for start in starts {
        parts.push(&text[from..start.start()]);
        from = start.end();
    }
    parts.push(&text[from..]);
    let mut parts = parts.iter().map(|part| one_line(part));
    let (lead, rest) = (parts.next().unwrap_or_default(), parts.collect::<Vec<_>>());
    let all: Vec<String> = match lead.ends_with(':') && !rest.is_empty() {
        true => rest.iter().map(|item| format!("{lead} {item}")).collect(),
        false => [lead].into_iter().chain(rest).collect(),
    };
    all.into_iter().filter(|item| !item.is_empty()).map(|item| (kind, item)).collect()
}
