//! One attempt: a fresh agent in a clean worktree, and the tree that it leaves.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use forge_agent::Role;
use forge_core::Finding;
use forge_journal::{Candidate, TaskEvent};

use super::account::Account;
use super::capture::{SCRATCH_DIR, capture_attempt};
use super::desk::Desk;
use super::ending::{ACCOUNT_LOGS, Attempted, conclude, summary_paths};
use super::{Tether, delivery, quarantine, rework};
use crate::bench::{Occupant, clear, write_inside};
use crate::deciding::Settled;
use crate::order::AttemptOrder;
use crate::site::Site;
use crate::{Error, Result, prompt};

/// Runs an attempt from a commit, and gives back a tree and a result.
pub(crate) trait Attempts: Sync {
    fn attempt(&self, order: &AttemptOrder, tether: Tether) -> Result<Attempted>;
}

/// Attempts in worktrees on this machine.
pub(crate) struct LocalAttempts<'a>(pub &'a Site);

impl Attempts for LocalAttempts<'_> {
    fn attempt(&self, order: &AttemptOrder, tether: Tether) -> Result<Attempted> {
        let (site, plan) = (self.0, &order.plan);
        let logs = site.store.attempt_logs(&plan.id, order.number);
        let mut desk =
            Desk::prepare(site, order.seat, &order.base, logs.clone(), &order.terms, tether)?;
        let (task, decisions) = (plan.id.to_string(), order.decisions.clone());
        Settled { task, mode: site.options.mode, decisions }.leave_in(&logs)?;
        let (mut role, mut scope) = (Role::Implement, Vec::new());
        if let Some(round) = &order.rework {
            let (tree, said) = rework::outset(site, round)?;
            desk.lay_out(&tree)?;
            (role, scope) = (Role::Rework, said);
        }
        let worktree = desk.bench.path().to_owned();
        summary_paths(plan).iter().try_for_each(|path| clear(&worktree, path))?;

        let mut summaries = Vec::new();
        for dependency in &order.dependencies {
            summaries.push((dependency, delivery::summary_for_prompt(site, dependency)?));
        }
        let patches = prompt::Patches {
            failed: offer(site, &worktree, order.failed_tree.as_ref(), "failed-attempt.patch")?,
            unfinished: offer(site, &worktree, order.unfinished.as_ref(), "unfinished.patch")?,
        };
        let prompt = prompt::implement(site, order, &worktree, &summaries, &patches)?;
        let occupant = Occupant {
            task: plan.id.clone(),
            attempt: order.number,
            base: order.base.clone(),
            seat: order.seat,
            scope,
        };
        desk.bench.occupy(occupant.clone())?;
        // By the file system's clock, which lags behind the real one.
        let started = born(&desk.bench.worktree.notes_file());
        let report = desk.ask(Some(&plan.id), order.number, role, &prompt)?;
        let captured = capture_attempt(site, &mut desk.bench, plan, &order.base, order.number)?;
        if let Some((_, found)) = &captured.leak {
            quarantine::drop_refs(site, &desk.refs, &order.base, found)?;
        }
        let changed = captured.changed.clone();
        let is_new = |path: &Path| born(&worktree.join(path)) >= started;
        let mut attempted =
            conclude(site, &mut desk.bench, plan, &occupant, &report, captured, is_new)?;
        if attempted.owes_account {
            ask_for_account(&mut attempted, site, order, &mut desk, &changed, &occupant.scope)?;
        }
        Ok(attempted)
    }
}

fn born(path: &Path) -> Option<SystemTime> {
    path.symlink_metadata().and_then(|found| found.created().or_else(|_| found.modified())).ok()
}

/// The tree is pinned by now, so whatever else this agent changes is dropped.
fn ask_for_account(
    attempted: &mut Attempted,
    site: &Site,
    order: &AttemptOrder,
    desk: &mut Desk,
    changed: &[PathBuf],
    earlier: &[Finding],
) -> Result<()> {
    let TaskEvent::AttemptFinished { usage, candidate, words, .. } = &mut attempted.event else {
        return Ok(());
    };
    let (plan, worktree) = (&order.plan, desk.bench.path().to_owned());
    let account = Account::of(site, plan, changed, &worktree, earlier);
    let prompt =
        prompt::account(plan, &worktree, &account.unexplained(), account.fault.as_deref(), words);
    desk.pass_on(site.store.attempt_logs(&plan.id, order.number).join(ACCOUNT_LOGS), *usage);
    match desk.ask(Some(&plan.id), order.number, Role::Scope, &prompt) {
        Ok(report) => usage.add(&report.usage),
        Err(Error::Interrupted) => {}
        Err(error) => return Err(error),
    }
    let second = Account::of(site, plan, changed, &worktree, earlier);
    if second.unexplained().len() < account.unexplained().len() {
        candidate.scope = second.findings;
    }
    attempted.owes_account = false;
    attempted.save(site, &plan.id, order.number)
}

/// Puts an earlier attempt's diff where every agent CLI may read it.
fn offer(
    site: &Site,
    worktree: &Path,
    tree: Option<&Candidate>,
    name: &str,
) -> Result<Option<PathBuf>> {
    // The run may have come through a remote that refused this tree.
    let Some(tree) = tree.filter(|tree| site.repo.has(&tree.commit)) else { return Ok(None) };
    let patch = site.repo.patch(&tree.base, &tree.commit)?;
    let path = Path::new(SCRATCH_DIR).join(name);
    if !patch.is_empty() {
        // The tree has passed the secret scan, and a mask in its patch would be applied with the rest.
        write_inside(worktree, &path, &patch)?;
    }
    Ok((!patch.is_empty()).then(|| worktree.join(path)))
}
