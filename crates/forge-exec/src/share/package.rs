//! A resume package: one commit that holds a phase's records and keeps alive all that they name.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use forge_core::{Diagnostic, ObjectId, PhaseId, TaskId};
use forge_git::{Author, Repo};
use forge_journal::{History, Stage};
use serde::{Deserialize, Serialize};

use crate::{Error, Result};

const JOURNAL: &str = "journal.jsonl";
const MANIFEST: &str = "refs.json";
const VERSION: u32 = 1;

#[derive(Debug)]
pub(super) struct Package {
    pub commit: ObjectId,
    pub history: History,
    manifest: Manifest,
}

#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    schema_version: u32,
    phase: PhaseId,
    /// The phase's refs below `refs/forge/`.
    pins: BTreeMap<String, ObjectId>,
}

/// Which of a phase's pinned trees a package holds.
#[derive(Clone, Copy)]
pub(super) enum Trees {
    All,
    /// Only those that have landed or may yet.
    Passing,
}

impl Package {
    /// Packs `history`, on top of an earlier package so that pushing it is a fast-forward.
    pub(super) fn pack(
        repo: &Repo,
        history: History,
        earlier: Option<&Self>,
        trees: Trees,
    ) -> Result<Self> {
        let phase = history.state().id.clone();
        let passing = history.state().tasks.values().filter(|task| {
            task.stage.is_done()
                || task.review.is_open()
                || matches!(task.stage, Stage::Queued | Stage::Waiting(_) | Stage::Landing { .. })
        });
        let passing: BTreeSet<&ObjectId> =
            passing.filter_map(|task| Some(&task.candidate.as_ref()?.commit)).collect();
        let pins = repo.refs_below("refs/forge/")?.into_iter().filter(|(name, commit)| {
            is_of(name, &phase)
                && (matches!(trees, Trees::All)
                    || passing.contains(commit)
                    || name.ends_with("/waiting")
                    || name.contains("/reviewed-"))
        });
        let manifest = Manifest { schema_version: VERSION, pins: pins.collect(), phase };
        let unwritable = |error: serde_json::Error| Error::file(JOURNAL)(error.into());
        let files = [
            (JOURNAL.into(), history.encode().map_err(unwritable)?),
            (MANIFEST.into(), serde_json::to_string_pretty(&manifest).map_err(unwritable)? + "\n"),
        ];
        let state = history.state();
        let pending = state.pending_move().map(|pending| pending.to);
        let kept: BTreeSet<&ObjectId> =
            earlier.iter().flat_map(|earlier| earlier.manifest.pins.values()).collect();
        let new = manifest.pins.values().filter(|commit| !kept.contains(commit));
        let new: BTreeSet<&ObjectId> =
            new.chain(state.branch.iter().map(|branch| &branch.tip)).chain(&pending).collect();
        let parents: Vec<&ObjectId> =
            earlier.map(|earlier| &earlier.commit).into_iter().chain(new).collect();
        let message = format!("The records of phase {}", state.id);
        let commit =
            repo.commit(&repo.with_files(None, &files)?, &parents, &message, Author::Forge)?;
        Ok(Self { commit, history, manifest })
    }

    /// `name` says where the commit is from.
    pub(super) fn read(repo: &Repo, commit: &ObjectId, name: &str) -> Result<Self> {
        let refuse = |why: String| {
            let fault = Diagnostic::error(format!(
                "{name} is no resume package that this Forge reads: {why}"
            ));
            Error::from(fault.hint(
                "use the Forge that wrote it, or make it anew in the clone where the run was",
            ))
        };
        let read = |file| {
            repo.read(commit, Path::new(file))?.ok_or_else(|| refuse(format!("it has no {file}")))
        };
        let manifest: Manifest =
            serde_json::from_slice(&read(MANIFEST)?).map_err(|error| refuse(error.to_string()))?;
        if manifest.schema_version != VERSION {
            return Err(refuse(format!("its format is version {}", manifest.schema_version)));
        }
        if let Some(pin) = manifest.pins.keys().find(|name| !is_of(name, &manifest.phase)) {
            return Err(refuse(format!("the ref {pin} is not of its phase")));
        }
        let history = History::decode(&read(JOURNAL)?, &manifest.phase, Path::new(JOURNAL));
        Ok(Self {
            commit: commit.clone(),
            history: history.map_err(|error| refuse(error.to_string()))?,
            manifest,
        })
    }

    pub(super) fn phase(&self) -> &PhaseId {
        &self.manifest.phase
    }

    /// Where the run branch belongs.
    pub(super) fn tip(&self) -> Option<&ObjectId> {
        self.history.state().branch.as_ref().map(|branch| &branch.tip)
    }

    /// A tree of this clone's that has the same name is kept among the strays.
    pub(super) fn restore_pins(&self, repo: &Repo) -> Result<()> {
        let ours: BTreeMap<String, ObjectId> =
            repo.refs_below("refs/forge/")?.into_iter().collect();
        for (name, commit) in
            self.manifest.pins.iter().filter(|(name, commit)| ours.get(*name) != Some(commit))
        {
            if let Some(old) = ours.get(name) {
                repo.pin(&format!("strays/{}", old.short()), old)?;
            }
            repo.pin(name, commit)?;
        }
        Ok(())
    }
}

fn is_of(pin: &str, phase: &PhaseId) -> bool {
    let task = pin.split_once('/').and_then(|(task, _)| task.parse::<TaskId>().ok());
    task.is_some_and(|task| task.phase() == phase)
}
