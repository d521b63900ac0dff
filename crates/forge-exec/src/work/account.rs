//! Holds an attempt's files against its plan, and against the agent's own account of the rest.

use std::path::{Path, PathBuf};

use forge_core::text::headline;
use forge_core::{Finding, Plan};
use forge_gates::scope::Record;
use forge_redact::Redactor;

use crate::manifest::{is_lockfile, names_dependencies};
use crate::site::Site;

/// Where an agent explains itself.
pub(crate) const RECORD_FILE: &str = ".pipeline/scope-check.json";
/// The rule of a changed file that nothing explains.
pub(crate) const UNJUSTIFIED: &str = "unjustified";
pub(super) const JUSTIFIED: &str = "justified";
const NOT_DONE: &str = "not-done";
const RECORD_LIMIT: u64 = 1 << 20;

pub(super) struct Account {
    /// Each file outside the plan, with or without its reason, and what was left undone.
    pub findings: Vec<Finding>,
    /// Why the record could not be read.
    pub fault: Option<String>,
}

impl Account {
    /// What was said in `earlier` rounds stands, unless the record says otherwise.
    pub(super) fn of(
        site: &Site,
        plan: &Plan,
        changed: &[PathBuf],
        worktree: &Path,
        earlier: &[Finding],
    ) -> Self {
        let (record, fault) = read(worktree, &site.redactor)
            .map_or_else(|why| (Record::default(), Some(why)), |record| (record, None));
        // Nobody lists a lockfile, which follows from its manifest.
        let has_manifest = changed.iter().any(|path| names_dependencies(path) && plan.lists(path));
        let is_planned = |path: &Path| {
            plan.files.is_empty() || plan.lists(path) || has_manifest && is_lockfile(path)
        };
        let outside = changed.iter().filter(|path| !is_planned(path)).map(|path| {
            let file = path.to_string_lossy();
            match record.reason_for(&file) {
                Some(reason) => {
                    Finding::new(JUSTIFIED, format!("outside the plan: {}", headline(reason, 300)))
                }
                None => earlier
                    .iter()
                    .find(|it| it.file.as_deref() == Some(&file))
                    .cloned()
                    .unwrap_or_else(|| {
                        Finding::new(UNJUSTIFIED, "outside the plan, with no reason given")
                    }),
            }
            .at(file, None)
        });
        let undone = record.not_done.iter().map(|item| {
            Finding::new(
                NOT_DONE,
                format!(
                    "left undone: {} ({})",
                    headline(&item.what, 200),
                    headline(&item.why, 200)
                ),
            )
        });
        let still_undone =
            earlier.iter().filter(|it| it.rule == NOT_DONE && record.not_done.is_empty());
        Self { findings: outside.chain(undone).chain(still_undone.cloned()).collect(), fault }
    }

    pub(super) fn unexplained(&self) -> Vec<&str> {
        self.findings
            .iter()
            .filter(|finding| finding.rule == UNJUSTIFIED)
            .filter_map(|finding| finding.file.as_deref())
            .collect()
    }
}

fn read(worktree: &Path, redactor: &Redactor) -> Result<Record, String> {
    let text = forge_agent::read_written(&worktree.join(RECORD_FILE), RECORD_LIMIT)
        .map_err(|error| format!("{RECORD_FILE}: {error}"))?;
    let Some(text) = text else { return Ok(Record::default()) };
    Record::parse(&redactor.redact(&text)).map_err(|error| error.to_string())
}
