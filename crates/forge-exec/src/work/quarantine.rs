//! Keeps a tree that holds a secret for the user, and out of every ref.

use forge_core::{Finding, ObjectId};
use forge_gates::secrets;
use forge_journal::Taken;

use crate::Result;
use crate::bench::{Bench, Occupant};
use crate::site::Site;

/// Hands the worktree to the user, as `forge take` would. Doing so twice does no harm.
pub(super) fn set_apart(
    site: &Site,
    bench: &mut Bench,
    occupant: &Occupant,
    tree: ObjectId,
) -> Result<Taken> {
    let Occupant { task, attempt, base, .. } = occupant;
    bench.hand_over(&format!("secret-{task}-{attempt}"))?;
    let head = site.repo.head()?.unwrap_or_else(|| base.clone());
    Ok(Taken::new(bench.path().to_owned(), base.clone(), tree, Vec::new(), head))
}

/// Without a sandbox an agent can make branches and tags. One that has appeared during the attempt,
/// and adds the very secret that the attempt did, is taken to be the agent's and is deleted.
pub(super) fn drop_refs(
    site: &Site,
    before: &[(String, ObjectId)],
    base: &ObjectId,
    found: &[Finding],
) -> Result<()> {
    let is_same =
        |new: &Finding| found.iter().any(|old| (&old.file, &old.rule) == (&new.file, &new.rule));
    let checked_out = site.repo.current_branch()?.map(|branch| branch.reference());
    for (name, object) in site.repo.branches_and_tags()? {
        if before.iter().any(|(old, _)| *old == name) || checked_out.as_ref() == Some(&name) {
            continue;
        }
        let mut holds_it = false;
        site.repo.each_commit(base, &object, |_, change| {
            holds_it |= secrets::judge(&site.rules, change, None).iter().any(is_same)
        })?;
        if holds_it {
            site.repo.delete_ref(&name, &object)?;
        }
    }
    Ok(())
}
