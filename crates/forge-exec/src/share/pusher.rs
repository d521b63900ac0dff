//! Pushes a run's branch and its package.

use std::time::Duration;

use forge_agent::Cancel;
use forge_core::{Diagnostic, ObjectId, PhaseId};
use forge_git::{Branch, Update};
use forge_journal::{History, Standing};

use super::package::{Package, Trees};
use super::remote::{COPY, JOURNALS, Listing, TIMEOUT, fetch, run};
use crate::site::Site;
use crate::{Error, Options, Project, Result};

/// What a run that was signalled can spare.
const HASTE: Duration = Duration::from_secs(2);

/// Why a push did not arrive.
pub(crate) enum Setback {
    /// The next may.
    Passing(Diagnostic),
    /// Another clone has the run now.
    Overtaken(Diagnostic),
}

/// Pushes one phase, and remembers what it has sent.
pub(crate) struct Pusher {
    /// The newest package that was made or found. Each is pushed on top of the last.
    last: Option<Package>,
    /// Where the run branch is on the remote, as far as is known.
    there: Option<ObjectId>,
    /// The tips that Forge put there, or may have. Only from those is the branch moved by force.
    ours: Vec<ObjectId>,
    trees: Trees,
}

impl Project {
    /// Pushes the run of a phase, by default the one last run, as this clone has it. Returns that
    /// phase with any warnings.
    #[doc(hidden)]
    pub fn share(
        mut self,
        phase: Option<&PhaseId>,
        options: Options,
    ) -> Result<(PhaseId, Vec<Diagnostic>)> {
        let phase = self.phase_with_run(phase, "push")?;
        let _recorder = self.lock()?;
        let faults = self.push(&phase, options)?;
        if faults.iter().any(Diagnostic::is_error) {
            Err(Error::Refused(faults))
        } else {
            Ok((phase, faults))
        }
    }

    /// Returns what went wrong. The caller holds the run lock.
    pub(crate) fn push(&self, phase: &PhaseId, options: Options) -> Result<Vec<Diagnostic>> {
        let obstacles = self.obstacles_to_sharing(phase, &options.remote);
        if !obstacles.is_empty() {
            return Ok(obstacles);
        }
        let site = Site::new(self, options, phase.clone(), None, Cancel::default())?;
        Ok(Pusher::new(&site)?.push_last(&site))
    }
}

impl Pusher {
    /// Starts from the remote as it was last fetched.
    pub(crate) fn new(site: &Site) -> Result<Self> {
        let listing = Listing::from_iter(site.repo.refs_below(COPY)?);
        let (branch, last) = (names(site).0, package_in(&listing, site)?);
        let ours = last.iter().filter_map(Package::tip).cloned().collect();
        Ok(Self { last, there: listing.get(&branch).cloned(), ours, trees: Trees::All })
    }

    pub(crate) fn push(&mut self, site: &Site, cancel: &Cancel) -> Result<(), Setback> {
        let Err(fault) = self.send(site, TIMEOUT, cancel) else { return Ok(()) };
        // Whether it arrived after all, and whose fault it is, only the remote can say.
        let Ok(listing) = fetch(&site.repo, &site.options.remote.name, &site.owner, cancel) else {
            return Err(Setback::Passing(fault));
        };
        let (branch, journal) = names(site);
        if let Some((found, last)) = listing.get(&journal).zip(self.last.as_ref())
            && !site.repo.is_ancestor(found, &last.commit).unwrap_or(true)
        {
            // The last push of a killed run may arrive after the next run has looked.
            let is_ours =
                |late: &Package| last.history.standing(&late.history) == Standing::Current;
            let Some(late) = package_in(&listing, site).ok().flatten().filter(is_ours) else {
                let fault = Diagnostic::error(format!(
                    "another clone has pushed phase {} since this run did",
                    site.phase
                ));
                return Err(Setback::Overtaken(
                    fault.hint("let that one finish; `forge status` here then shows what it did"),
                ));
            };
            self.ours.extend(late.tip().cloned());
            (self.last, self.there) = (Some(late), listing.get(&branch).cloned());
            return self.send(site, TIMEOUT, cancel).map_err(Setback::Passing);
        }
        let there = listing.get(&branch).cloned();
        let has_moved = std::mem::replace(&mut self.there, there) != self.there;
        if has_moved && self.send(site, TIMEOUT, cancel).is_ok() {
            return Ok(());
        }
        // A failed attempt may hold what the remote refuses, such as a huge file.
        let (Trees::All, Ok(accepted)) = (self.trees, package_in(&listing, site)) else {
            return Err(Setback::Passing(fault));
        };
        (self.last, self.trees) = (accepted, Trees::Passing);
        self.send(site, TIMEOUT, cancel)
            .inspect_err(|_| self.trees = Trees::All)
            .map_err(Setback::Passing)
    }

    /// The push with which a run ends. Returns what a person must know of it.
    pub(crate) fn push_last(&mut self, site: &Site) -> Vec<Diagnostic> {
        let (remote, branch) = (&site.options.remote.name, &site.branch);
        if site.cancel.is_cancelled() {
            let missed = self.send(site, HASTE, &Cancel::default()).err().map(|fault| {
                Diagnostic::warning(fault.message).hint(format!(
                    "{remote} has the run as it was last pushed; `forge push` sends the rest"
                ))
            });
            return Vec::from_iter(missed);
        }
        if let Err(Setback::Passing(fault) | Setback::Overtaken(fault)) =
            self.push(site, &site.cancel)
        {
            return vec![fault];
        }
        let tip = self.last.as_ref().and_then(Package::tip);
        let foreign = tip.is_some_and(|tip| self.there.as_ref() != Some(tip)).then(|| {
            Diagnostic::warning(format!("{remote}/{branch} holds commits that are not Forge's, and was left as it is"))
                .hint(format!("the run can be picked up all the same; merge them into {branch}, or delete it on {remote}"))
        });
        let lean = matches!(self.trees, Trees::Passing).then(|| {
            Diagnostic::warning(format!(
                "{remote} took the run only without the trees of failed attempts"
            ))
            .hint("they are in this clone, and in what `forge bundle` writes")
        });
        foreign.into_iter().chain(lean).collect()
    }

    fn send(&mut self, site: &Site, timeout: Duration, cancel: &Cancel) -> Result<(), Diagnostic> {
        let remote = &site.options.remote.name;
        let failed = |why: String| {
            Diagnostic::error(format!("cannot push to {remote}: {why}"))
                .hint("make sure that `git push` works without a prompt; `forge push` then sends all that is missing")
        };
        let updates = self.updates(site).map_err(|error| failed(error.to_string()))?;
        if !updates.is_empty() {
            run(site.repo.push(remote, &updates), timeout, &site.owner, cancel).map_err(failed)?;
        }
        if let Some(moved) = updates.into_iter().find(|update| update.branch == site.branch) {
            self.there = Some(moved.to);
        }
        Ok(())
    }

    fn updates(&mut self, site: &Site) -> Result<Vec<Update>> {
        let history = History::read(&site.store, &site.phase)?;
        let Some(tip) = history.state().branch.as_ref().map(|branch| branch.tip.clone()) else {
            return Ok(Vec::new());
        };
        let package =
            match self.last.take_if(|last| last.history.standing(&history) == Standing::Current) {
                Some(current) => current,
                None => Package::pack(&site.repo, history, self.last.as_ref(), self.trees)?,
            };
        let journal = Branch::new(format!("forge/{}", names(site).1));
        let mut updates = vec![Update::new(journal, package.commit.clone())];
        self.last = Some(package);
        let replaces = self.there.clone().filter(|there| self.ours.contains(there));
        if replaces.is_some()
            || self.there.as_ref().map_or(Ok(true), |there| site.repo.is_ancestor(there, &tip))?
        {
            self.ours.push(tip.clone());
            let mut update = Update::new(site.branch.clone(), tip);
            update.replaces = replaces;
            updates.push(update);
        }
        Ok(updates)
    }
}

/// The names of the run branch and of its package, below `forge/`.
fn names(site: &Site) -> (String, String) {
    let branch = site.branch.to_string();
    let suffix = branch.strip_prefix("forge/").unwrap_or(&branch);
    (suffix.to_owned(), format!("{JOURNALS}{suffix}"))
}

fn package_in(listing: &Listing, site: &Site) -> Result<Option<Package>> {
    let journal = names(site).1;
    let read = |commit| Package::read(&site.repo, commit, &format!("forge/{journal}"));
    listing.get(&journal).map(read).transpose()
}
