//! `CHECKS.json`: commands that an agent has suggested for a phase's verifies in prose.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::text::headline;
use crate::{Diagnostic, Plan, Script, TaskId};

const FILE: &str = "CHECKS.json";
const MOST_BYTES: u64 = 4 << 20;

/// The suggested commands of one phase.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Suggestions {
    schema_version: u32,
    /// In the plans' order.
    pub checks: Vec<Suggestion>,
}

/// A command for one criterion.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Suggestion {
    /// The task.
    pub plan: TaskId,
    /// The criterion's words. The command lapses when the plan no longer has them.
    pub criterion: String,
    /// The command.
    pub command: Script,
    /// Whether a person has agreed to it. Until then it never runs.
    #[serde(default)]
    pub confirmed: bool,
}

impl Default for Suggestions {
    fn default() -> Self {
        Self { schema_version: 1, checks: Vec::new() }
    }
}

impl Suggestions {
    /// Their file, for a phase with this folder.
    pub fn file(folder: &Path) -> PathBuf {
        folder.join(FILE)
    }

    /// Those in `folder` of the checkout at `root`. Without the file there are none.
    pub fn read(root: &Path, folder: &Path) -> Result<Self, Diagnostic> {
        let file = Self::file(folder);
        let refuse = |why: String, line: usize| {
            let fault = Diagnostic::error(format!("cannot read the suggested checks: {why}"));
            fault
                .at(&file, line.max(1))
                .hint("correct the file, or remove it and run `forge plan suggest-checks`")
        };
        let Some(text) = crate::file::text(root, &file, MOST_BYTES)? else {
            return Ok(Self::default());
        };
        match serde_json::from_str::<Self>(&text) {
            Ok(read) if read.schema_version == 1 => Ok(read),
            Ok(_) => Err(refuse("its schema_version is not 1".to_owned(), 1)),
            Err(error) => Err(refuse(error.to_string(), error.line())),
        }
    }

    /// The text of their file.
    pub fn render(&self) -> String {
        serde_json::to_string_pretty(self).unwrap_or_default() + "\n"
    }

    /// Gives a plan the confirmed commands that are for it, or for the task that it is a half of.
    pub(crate) fn lend(&self, plan: &mut Plan) {
        let usable = self.checks.iter().filter(|it| it.confirmed && it.command.flaw().is_none());
        let own =
            usable.filter(|it| it.fits(plan)).map(|it| (it.criterion.clone(), it.command.clone()));
        plan.confirmed = own.collect();
    }
}

impl Suggestion {
    /// One that nobody has confirmed.
    pub fn new(plan: TaskId, criterion: String, command: Script) -> Self {
        Self { plan, criterion, command, confirmed: false }
    }

    /// Whether it is for a criterion that `plan` has.
    pub fn fits(&self, plan: &Plan) -> bool {
        (self.plan == plan.id || plan.decomposed_from.as_ref() == Some(&self.plan))
            && plan.criteria().iter().any(|it| it.text == self.criterion)
    }

    /// Why it is not used, if it is confirmed and is not.
    pub(crate) fn fault(&self, plan: Option<&Plan>, folder: &Path) -> Option<Diagnostic> {
        let why = match self.command.flaw() {
            _ if !self.confirmed => return None,
            _ if !plan.is_some_and(|plan| self.fits(plan)) => {
                "is for words that the plan no longer has".to_owned()
            }
            flaw => flaw?.to_string(),
        };
        let command = headline(self.command.as_str(), 80);
        let fault = Diagnostic::warning(format!(
            "a confirmed check of {} {why}, so it does not run: {command}",
            self.plan
        ));
        Some(
            fault
                .at(Suggestions::file(folder), 1)
                .hint("correct it, or run `forge plan suggest-checks` again"),
        )
    }
}
