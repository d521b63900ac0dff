//! Runs on a remote: the run branch `forge/<phase>`, and its package as `forge/journal/<phase>`.

use std::collections::BTreeMap;
use std::process::Command;
use std::time::Duration;

use forge_agent::{Cancel, Owner, Supervision};
use forge_core::text::abridge;
use forge_core::{Diagnostic, ObjectId, PhaseId};
use forge_git::Repo;
use forge_journal::RunLock;

use super::Arrival;
use super::package::Package;
use crate::{Error, Project, Remote, Result};

const THEIRS: &str = "refs/heads/forge/";
/// Forge's copy of them. Unlike remote-tracking refs, it is Forge's to unlock after a kill.
pub(super) const COPY: &str = "refs/forge/remote/";
pub(super) const JOURNALS: &str = "journal/";
pub(super) const TIMEOUT: Duration = Duration::from_mins(2);
const DEEPENING_TIMEOUT: Duration = Duration::from_mins(20);

/// The remote's branches below `forge/`.
pub(super) type Listing = BTreeMap<String, ObjectId>;

impl Project {
    /// Looks for runs that other clones have pushed, and from then on answers as if they had been
    /// here. Returns what a person should know of that. The journal takes them in with the run lock.
    ///
    /// The remote is asked only if it is pushed to, if it was seen to have a run, or if this clone is
    /// too shallow to tell and has no journal. With `demand`, its runs outrank this clone's.
    pub fn consult(
        &mut self,
        remote: &Remote,
        demand: bool,
        cancel: &Cancel,
    ) -> Result<Vec<Diagnostic>> {
        let Some((listing, mut notes)) = self.list(remote, demand, cancel)? else {
            return Ok(Vec::new());
        };
        for (name, commit) in &listing {
            let Some(suffix) = name.strip_prefix(JOURNALS) else { continue };
            let source = format!("{}/forge/{name}", remote.name);
            let package = match Package::read(&self.repo, commit, &source) {
                Ok(package) if self.catalog.phase(package.phase()).is_some() => package,
                Ok(_) => continue,
                Err(error) => {
                    notes.push(Diagnostic::warning(error.to_string()));
                    continue;
                }
            };
            let (state, branch) = (package.history.state().clone(), listing.get(suffix).cloned());
            let arrival = Arrival { package, source: source.clone(), branch, is_demanded: demand };
            self.elsewhere.shared.push(state.id.clone());
            if self.welcome(arrival, &mut notes)? && state.outcome.is_none() {
                let when = state.timeline.updated_at.unwrap_or_default();
                let note = Diagnostic::warning(format!(
                    "phase {} was running when {source} was pushed, at {when:.0}",
                    state.id
                ));
                notes.push(note.hint("if it still is, `forge run --push` here takes it over, and the other run stops at its next push"));
            }
        }
        Ok(notes)
    }

    /// Whether [`consult`](Self::consult) found a run of `phase` on the remote.
    #[doc(hidden)]
    pub fn is_shared(&self, phase: &PhaseId) -> bool {
        self.elsewhere.shared.contains(phase)
    }

    /// What keeps a run of `phase` from being pushed, or should be known before it goes on alone.
    pub(crate) fn obstacles_to_sharing(&self, phase: &PhaseId, remote: &Remote) -> Vec<Diagnostic> {
        let name = &remote.name;
        let conflict = self.elsewhere.conflicts.contains(phase).then(|| {
            let message = format!("phase {phase} has gone one way here and another on {name}");
            let fault = if remote.push { Diagnostic::error(message) } else { Diagnostic::warning(message) };
            fault.hint(format!(
                "`forge run {phase} --from-remote` sets this clone's run aside; to keep it instead, \
                 delete the branches forge/{phase} and forge/journal/{phase} on {name}"
            ))
        });
        conflict
            .into_iter()
            .chain(self.elsewhere.unreachable.clone().filter(|_| remote.push))
            .collect()
    }

    fn list(
        &mut self,
        remote: &Remote,
        demand: bool,
        cancel: &Cancel,
    ) -> Result<Option<(Listing, Vec<Diagnostic>)>> {
        let (repo, name) = (&self.repo, &remote.name);
        if RunLock::holder(&self.store).is_some() {
            return Ok(None);
        }
        if !repo.remotes()?.contains(name) {
            let fault = Diagnostic::error(format!("this repository has no remote named {name}"))
                .hint("add it with `git remote add`, or set `remote` under [run] in forge.toml");
            self.elsewhere.unreachable = Some(fault.clone());
            return if demand { Err(fault.into()) } else { Ok(None) };
        }
        let mut known =
            Listing::from_iter(repo.refs_below(&format!("refs/remotes/{name}/forge/"))?);
        if known.is_empty() {
            known.extend(repo.refs_below(COPY)?);
        }
        let was_seen = known.keys().any(|name| name.starts_with(JOURNALS));
        if !(remote.push
            || demand
            || was_seen
            || self.ledger.latest().is_none() && !repo.mirrors(name)?)
        {
            return Ok(None);
        }
        repo.remove_stale_pin_locks("remote")?;
        match fetch(repo, name, &self.owner(), cancel) {
            Ok(listing) => Ok(Some((listing, Vec::new()))),
            Err(_) if cancel.is_cancelled() => Err(Error::Interrupted),
            Err(fault) if demand => Err(fault.into()),
            Err(fault) => {
                let note = Diagnostic::warning(format!(
                    "{}\nits runs are taken as they were last seen",
                    fault.message
                ));
                self.elsewhere.unreachable = Some(fault);
                Ok(Some((known, Vec::from_iter(was_seen.then_some(note)))))
            }
        }
    }
}

/// In a shallow clone, a run's work could not be told from the user's, so one that meets a run is deepened.
pub(super) fn fetch(
    repo: &Repo,
    remote: &str,
    owner: &Owner,
    cancel: &Cancel,
) -> Result<Listing, Diagnostic> {
    let fetch =
        |deepen, timeout| run(repo.fetch(remote, THEIRS, COPY, deepen), timeout, owner, cancel);
    let has_runs =
        || repo.refs_below(&format!("{COPY}{JOURNALS}")).is_ok_and(|runs| !runs.is_empty());
    let fetched = fetch(false, TIMEOUT).and_then(|()| {
        if repo.is_shallow() && has_runs() { fetch(true, DEEPENING_TIMEOUT) } else { Ok(()) }
    });
    let listed = fetched.and_then(|()| repo.refs_below(COPY).map_err(|error| error.to_string()));
    listed.map(Listing::from_iter).map_err(|why| {
        Diagnostic::error(format!("cannot fetch from {remote}: {why}"))
            .hint("make sure that `git fetch` works without a prompt")
    })
}

pub(super) fn run(
    git: Command,
    timeout: Duration,
    owner: &Owner,
    cancel: &Cancel,
) -> Result<(), String> {
    let ran =
        Supervision::new(timeout, owner, cancel).run(git).map_err(|error| error.to_string())?;
    let why = || format!("git {}\n{}", ran.exit, abridge(&ran.output, 1000)).trim_end().to_owned();
    if ran.exit.is_success() { Ok(()) } else { Err(why()) }
}
