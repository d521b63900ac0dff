//! Brings back the views that were deleted or damaged.

use std::path::PathBuf;

use forge_core::text::{count, list};
use forge_journal::views::{Rebuilt, write_atomically};
use forge_journal::{Event, RunEvent};

use crate::marks::Marks;
use crate::recorder::Recorder;
use crate::{Project, Result, work};

impl Project {
    /// Rebuilds from the journal each file under `.planning/` that is missing or damaged, and
    /// returns their paths. A run does this by itself.
    #[doc(hidden)]
    pub fn rebuild_views(mut self) -> Result<Vec<PathBuf>> {
        let mut recorder = self.lock()?;
        let rebuilt = self.rebuild(&recorder)?;
        if let Some(phase) = self.ledger.latest() {
            recorder.record(phase, notices(&rebuilt), |_, _| ())?;
        }
        Ok(rebuilt.files)
    }

    pub(crate) fn rebuild(&self, recorder: &Recorder) -> Result<Rebuilt> {
        let mut rebuilt = recorder.rebuild()?;
        for recorded in self.ledger.phases() {
            let lost = recorded
                .tasks
                .values()
                .filter(|task| task.evidence().is_some() && !task.owes_files);
            let lost = lost
                .filter_map(|task| Some((task, self.catalog.plan(&task.info.id)?.summary_path())));
            let lost: Vec<_> = lost.filter(|(_, path)| !self.root().join(path).exists()).collect();
            let Some(phase) = self.catalog.phase(&recorded.id).filter(|_| !lost.is_empty()) else {
                continue;
            };
            // Where the folder is tracked, summaries are git's to restore.
            if self
                .repo
                .files(&self.head()?)?
                .iter()
                .any(|(path, _)| path.starts_with(phase.folder()))
            {
                continue;
            }
            let current = self.current_state(phase, &Marks::read(self)?);
            for (task, path) in lost {
                if current.stage(&task.info.id) == Some(&task.stage) {
                    write_atomically(
                        &self.root().join(&path),
                        &work::render_summary(&self.repo, task, None)?,
                    )?;
                    rebuilt.files.push(path);
                }
            }
        }
        Ok(rebuilt)
    }
}

/// Damage to the audit log must not vanish without a trace.
pub(crate) fn notices(Rebuilt { files, lost_records, .. }: &Rebuilt) -> Vec<Event> {
    let rebuilt = (!files.is_empty()).then(|| {
        let files = list(files.iter().map(|path| path.display()));
        format!("missing, damaged or out of date, and rebuilt from the journal: {files}")
    });
    let lost = (*lost_records > 0).then(|| {
        format!(
            "the journal lacks {} that the audit log has; `forge audit verify` says where",
            count(*lost_records, "record")
        )
    });
    rebuilt
        .into_iter()
        .chain(lost)
        .map(|message| Event::Run(RunEvent::Notice { message }))
        .collect()
}
