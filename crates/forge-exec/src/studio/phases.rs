//! Finds a number and a description for a new phase, and writes its plans.

use std::path::{Path, PathBuf};

use forge_core::import::Import;
use forge_core::markdown::code;
use forge_core::text::decode;
use forge_core::{Diagnostic, Draft, Format, PHASES_DIR, PhaseId, TaskId, UNFINISHED_MARKER};
use forge_journal::views::write_atomically;
use serde::Serialize;

use crate::marks::trailers;
use crate::{Error, Project, Result};

const ROADMAP: &str = ".planning/ROADMAP.md";

/// What an import wrote.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Importing {
    /// The new phase.
    pub phase: PhaseId,
    /// Its folder.
    pub folder: PathBuf,
    /// Its tasks.
    pub tasks: Vec<TaskId>,
    /// Those that the list has as done. Each has a summary that says so.
    pub done: Vec<TaskId>,
    /// What was left out or changed.
    pub warnings: Vec<Diagnostic>,
}

impl Project {
    /// Makes a phase, by default the next, of spec-kit's `tasks.md` or Taskmaster's `tasks.json`.
    #[doc(hidden)]
    pub fn import(
        &self,
        text: &str,
        phase: Option<PhaseId>,
        tag: Option<&str>,
    ) -> Result<Importing> {
        let is_named = phase.is_some();
        let phase = phase.map_or_else(|| self.next_phase(), Ok)?;
        let (folder, import) = (self.vacant_folder(&phase)?, Import::read(text, &phase, tag)?);
        let names = || import.tasks.iter().map(|task| &task.draft.name);
        let mut others = self.catalog.phases().filter(|_| !is_named);
        if let Some(other) = others.find(|it| it.plans().map(|plan| &plan.name).eq(names())) {
            let fault = Diagnostic::error(format!("phase {} has these tasks already", other.id()));
            return Err(fault.hint(format!("pass --phase {phase} to import them again")).into());
        }
        let done = import.tasks.iter().filter(|task| task.done);
        let summaries = done.clone().map(|task| {
            let text = format!("---\nstatus: complete\n---\n\n{} was done when it was imported. Forge has not checked it.\n", code(&task.original));
            (folder.join(Format::Forge.summary_name(&task.id)), text)
        });
        let plans = import.tasks.iter().map(|task| plan_file(&folder, &task.id, &task.draft));
        self.write_phase(&folder, &plans.chain(summaries).collect::<Vec<_>>())?;
        let (tasks, done) = (
            import.tasks.iter().map(|it| it.id.clone()).collect(),
            done.map(|it| it.id.clone()).collect(),
        );
        Ok(Importing { phase, folder, tasks, done, warnings: import.warnings })
    }

    /// The phase that a run would take, if that has a description and no plans. One that only the
    /// roadmap describes must be named.
    #[doc(hidden)]
    pub fn unplanned(&self, named: Option<&PhaseId>) -> Option<PhaseId> {
        let id = named.cloned().or_else(|| self.first_unfinished().ok())?;
        (!self.has_plans(&id) && self.description(&id).is_some()).then_some(id)
    }

    /// The file in its folder that says what a phase is for, or else its section of the roadmap.
    pub(super) fn description(&self, id: &PhaseId) -> Option<String> {
        let own = self.catalog.phase(id).and_then(|phase| self.text_of(phase.description()?));
        let section =
            || self.roadmap().into_iter().find(|(phase, _)| phase == id).map(|(_, text)| text);
        own.or_else(section).filter(|text| !text.trim().is_empty())
    }

    /// After every phase that is known. An old commit's trailer would pass for a new task's.
    pub(super) fn next_phase(&self) -> Result<PhaseId> {
        let head = self.repo.head()?;
        let landed = head.map(|head| trailers(self, &head, None)).transpose()?.unwrap_or_default();
        let planned = self
            .catalog
            .phases()
            .filter(|it| self.has_plans(it.id()) || it.description().is_some());
        let known = planned
            .map(|it| it.id())
            .chain(self.ledger.phases().map(|it| &it.id))
            .chain(landed.keys().map(TaskId::phase));
        let foreseen = self.roadmap().into_iter().map(|(phase, _)| phase);
        Ok(PhaseId::after(known.cloned().chain(foreseen).max().as_ref()))
    }

    pub(super) fn has_plans(&self, id: &PhaseId) -> bool {
        self.catalog.require(id).is_ok()
    }

    /// The folder of a phase that has no plans.
    pub(super) fn vacant_folder(&self, id: &PhaseId) -> Result<PathBuf> {
        if self.has_plans(id) {
            let hint = "leave out --phase to start a new one; Forge never rewrites a plan";
            return Err(Diagnostic::error(format!("phase {id} has plans already"))
                .hint(hint)
                .into());
        }
        Ok(self.catalog.phase(id).map_or_else(
            || Path::new(PHASES_DIR).join(id.to_string()),
            |it| it.folder().to_owned(),
        ))
    }

    /// While the marker is there, some of the files cannot be taken for them all.
    pub(super) fn write_phase(&self, folder: &Path, files: &[(PathBuf, String)]) -> Result<()> {
        if let Some((path, _)) =
            files.iter().find(|(path, _)| self.root().join(path).symlink_metadata().is_ok())
        {
            return Err(Diagnostic::error(format!("{} is in the way", path.display()))
                .hint("move it, or choose another --phase")
                .into());
        }
        let marker = self.root().join(folder).join(UNFINISHED_MARKER);
        write_atomically(
            &marker,
            &files.iter().map(|(path, _)| format!("{}\n", path.display())).collect::<String>(),
        )?;
        files
            .iter()
            .try_for_each(|(path, text)| write_atomically(&self.root().join(path), text))?;
        std::fs::remove_file(&marker).map_err(Error::file(&marker))
    }

    pub(super) fn text_of(&self, path: &Path) -> Option<String> {
        let path = Some(self.root().join(path)).filter(|path| path.is_file())?;
        decode(&std::fs::read(path).ok()?).ok()
    }

    /// Each section under a heading such as `### Phase 3: Search`.
    fn roadmap(&self) -> Vec<(PhaseId, String)> {
        let text = self.text_of(Path::new(ROADMAP)).unwrap_or_default();
        let sections = text.lines().filter(|line| line.starts_with('#')).filter_map(|line| {
            let title = line.trim_start_matches('#').trim();
            let mut words = title
                .split([' ', ':', '*'])
                .skip_while(|word| !word.contains(char::is_alphanumeric));
            words.next().filter(|word| word.eq_ignore_ascii_case("phase"))?;
            Some((
                words.next()?.parse().ok()?,
                forge_core::markdown::section(&text, title)?.to_owned(),
            ))
        });
        sections.collect()
    }
}

pub(super) fn plan_file(folder: &Path, id: &TaskId, draft: &Draft) -> (PathBuf, String) {
    (folder.join(Format::Forge.plan_name(id)), draft.render())
}
