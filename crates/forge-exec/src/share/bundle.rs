//! A resume package as a file, in git's bundle format.

use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use forge_core::{Diagnostic, PhaseId};
use forge_git::Repo;
use forge_journal::{History, Store};

use super::Arrival;
use super::package::{Package, Trees};
use crate::{Error, Project, Result};

/// The bundle's one ref is this, followed by the phase.
const PIN: &str = "bundle/";

impl Project {
    /// Writes the resume package of a phase, by default the one last run, and returns that phase.
    ///
    /// It leaves out the history that the remotes have, which a fresh clone brings along.
    pub fn bundle(&self, phase: Option<&PhaseId>, file: &Path) -> Result<PhaseId> {
        let phase = self.phase_with_run(phase, "pack")?;
        if header(file).is_some_and(|lines| {
            lines.first().is_some_and(|first| !first.ends_with(b" git bundle"))
        }) {
            let fault = Diagnostic::error(format!("{} exists, and is no bundle", file.display()));
            return Err(fault.hint("name another file").into());
        }
        write_bundle(&self.repo, &self.store, &phase, file).map(|()| phase)
    }

    /// Picks up the run in a resume package, and returns its phase with any warnings. It outranks
    /// whatever else this clone has done with that phase, unless this clone has all of its records.
    ///
    /// A package of another phase than the one `expected` is refused.
    pub fn open_bundle(
        &mut self,
        file: &Path,
        expected: Option<&PhaseId>,
    ) -> Result<(PhaseId, Vec<Diagnostic>)> {
        let source = file.display().to_string();
        let refuse = |why: &str, hint: &str| {
            Diagnostic::error(format!("cannot resume from {source}: {why}")).hint(hint)
        };
        let make = "give the file that `forge bundle` or an unfinished headless run wrote";
        let refs = self.repo.read_bundle(file).map_err(|error| match error.to_string() {
            why if why.contains("prerequisite") => {
                refuse(&why, "this clone lacks history that the run built on; `git fetch --unshallow` or `git fetch` brings it")
            }
            why => refuse(&why, make),
        })?;
        let found = refs.iter().find(|(name, _)| name.starts_with(&format!("refs/forge/{PIN}")));
        let (_, commit) =
            found.ok_or_else(|| refuse("it is a git bundle, and not Forge's", make))?;
        let package = Package::read(&self.repo, commit, &source)?;
        let (phase, branch) = (package.phase().clone(), package.tip().cloned());
        if let Some(expected) = expected.filter(|expected| **expected != phase) {
            let fault = Diagnostic::error(format!("{source} holds phase {phase}, not {expected}"));
            return Err(fault.hint("leave out the phase, or give that phase's bundle").into());
        }
        self.phase(&phase)?;
        let mut notes = Vec::new();
        self.welcome(Arrival { package, source, branch, is_demanded: true }, &mut notes)?;
        Ok((phase, notes))
    }
}

pub(crate) fn write_bundle(repo: &Repo, store: &Store, phase: &PhaseId, file: &Path) -> Result<()> {
    let package = Package::pack(repo, History::read(store, phase)?, None, Trees::All)?;
    let remote = repo.refs_below("refs/remotes/")?.into_iter();
    let mut known: Vec<_> =
        remote.filter(|(name, _)| !name.contains("/forge/")).map(|(_, commit)| commit).collect();
    // With no remote, a fresh clone is one of this repository.
    if known.is_empty() {
        known.extend(package.history.state().origin.clone());
    }
    repo.pin(&format!("{PIN}{phase}"), &package.commit)?;
    // Git's own `.lock` beside the file would outlast a kill, and refuse every later bundle.
    let draft = store.folder().join(format!("draft-{}.bundle", std::process::id()));
    repo.write_bundle(&draft, &format!("refs/forge/{PIN}{phase}"), &known)?;
    let moved = std::fs::rename(&draft, file).or_else(|_| std::fs::copy(&draft, file).map(drop));
    let _ = std::fs::remove_file(&draft);
    moved.map_err(Error::file(file))
}

/// Removes the package that an unfinished run left, if it is of this phase.
pub(crate) fn remove_bundle(store: &Store, phase: &PhaseId) {
    let reference = format!(" refs/forge/{PIN}{phase}");
    if header(&store.bundle())
        .into_iter()
        .flatten()
        .any(|line| line.ends_with(reference.as_bytes()))
    {
        let _ = std::fs::remove_file(store.bundle());
    }
}

/// The lines that open a file, up to the first empty one after any text.
fn header(file: &Path) -> Option<Vec<Vec<u8>>> {
    let lines = BufReader::new(std::fs::File::open(file).ok()?.take(1 << 20)).split(b'\n');
    Some(
        lines
            .map_while(Result::ok)
            .skip_while(Vec::is_empty)
            .take_while(|line| !line.is_empty())
            .collect(),
    )
}
