//! Summaries and split plans, and the fast-forward that hands everything to the user.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use forge_core::{AuthorRoots, Plan, text};
use forge_git::{Author, Branch, Repo};
use forge_journal::views::{summary, write_atomically};
use forge_journal::{Event, RunEvent, RunLock, Stage, Task};

use super::landing::FILES_NAMED;
use crate::Result;
use crate::marks::PHASE_TRAILER;
use crate::order::{DeliveryOrder, Summarized};
use crate::site::{Site, uncommitted_planning};

/// Commits the owed files on the tip, where the phase's folder is tracked.
pub(super) fn summarize(site: &Site, order: &DeliveryOrder) -> Result<Vec<Event>> {
    let repo = &site.repo;
    let tracked: HashSet<_> = repo.files(&order.tip)?.into_iter().map(|(path, _)| path).collect();
    if !tracked.iter().any(|path| path.starts_with(&order.folder)) {
        return Ok(Vec::new());
    }
    let committed = |path: &Path| {
        let bytes = tracked.contains(path).then(|| repo.read(&order.tip, path)).transpose()?;
        Ok(bytes.flatten().and_then(|bytes| text::decode(&bytes).ok()))
    };
    let mut files = owed_files(site, order, committed)?;
    // A file that the checkout has its own version of would block the fast-forward.
    let mut local = uncommitted_planning(repo)?;
    local.extend(
        repo.ignored_among(&files.iter().map(|(path, _)| path.clone()).collect::<Vec<_>>())?,
    );
    files.retain(|(path, _)| !local.contains(path));
    if files.is_empty() {
        return Ok(Vec::new());
    }
    let message =
        format!("docs({0}): record the summaries of phase {0}\n\n{PHASE_TRAILER}: {0}", site.phase);
    let commit = repo.commit(
        &repo.with_files(Some(&order.tip), &files)?,
        &[&order.tip],
        &message,
        Author::User,
    )?;
    Ok(vec![Event::Run(RunEvent::SummariesCommitted { commit })])
}

pub(super) fn deliver(site: &Site, lock: &RunLock, order: &DeliveryOrder) -> Result<Vec<Event>> {
    let target = order.target.as_ref().map(Branch::new);
    if let Err(refusal) =
        site.repo.fast_forward(target.as_ref(), &order.tip, lock.for_delivery()?)?
    {
        return Ok(vec![Event::Run(RunEvent::DeliveryRefused { reason: refusal.to_string() })]);
    }
    for (path, text) in owed_files(site, order, |path| Ok(in_checkout(site, path)))? {
        write_atomically(&site.repo.root().join(path), &text)?;
    }
    let summarized = order
        .owed
        .iter()
        .filter(|it| it.task.as_ref().is_some_and(|task| task.evidence().is_some()));
    let summaries = summarized
        .filter_map(|it| Some((it.id.clone(), text::sha256(in_checkout(site, &it.path)?))));
    Ok(vec![Event::Run(RunEvent::Delivered {
        commit: order.tip.clone(),
        summaries: summaries.collect(),
    })])
}

/// What a dependent task is told of this one.
pub(super) fn summary_for_prompt(site: &Site, summarized: &Summarized) -> Result<Option<String>> {
    match summarized.task.as_ref().filter(|task| task.evidence().is_some()) {
        Some(task) => render_summary(&site.repo, task, None).map(Some),
        None => Ok(in_checkout(site, &summarized.path)),
    }
}

/// The files that are missing or out of date, given how to read those that exist.
fn owed_files(
    site: &Site,
    order: &DeliveryOrder,
    read: impl Fn(&Path) -> Result<Option<String>>,
) -> Result<Vec<(PathBuf, String)>> {
    let mut files = Vec::new();
    for (path, task) in order.owed.iter().filter_map(|owed| Some((&owed.path, owed.task.as_ref()?)))
    {
        if task.stage == Stage::Decomposed {
            for half in &task.split {
                // A person's edits to a half stay; the half of an earlier split gives way.
                let origin = |text: &str| {
                    Plan::parse(&half.path, text, &AuthorRoots::default()).0.pop()?.split_of
                };
                let is_there = read(&half.path)?.is_some_and(|text| {
                    origin(&text).is_none_or(|hash| Some(hash) == origin(&half.text))
                });
                files.extend((!is_there).then(|| (half.path.clone(), half.text.clone())));
            }
        } else if task.evidence().is_some() {
            let earlier = read(path)?;
            let text = render_summary(&site.repo, task, earlier.as_deref())?;
            files.extend((earlier.as_ref() != Some(&text)).then(|| (path.clone(), text)));
        }
    }
    Ok(files)
}

pub(crate) fn render_summary(repo: &Repo, task: &Task, earlier: Option<&str>) -> Result<String> {
    let is_own_commit =
        |_: &_| task.candidate.as_ref().is_some_and(|candidate| candidate.base != candidate.commit);
    let changed = match task.commit().filter(is_own_commit) {
        Some(_) if (1..FILES_NAMED).contains(&task.files.len()) => task.files.clone(),
        Some(commit) => {
            repo.files_changed_by(commit)?.iter().map(|it| it.to_string_lossy().into()).collect()
        }
        None => Vec::new(),
    };
    Ok(summary::render(task, &changed, earlier))
}

fn in_checkout(site: &Site, path: &Path) -> Option<String> {
    let bytes = std::fs::read(site.repo.root().join(path)).ok()?;
    Some(text::decode(&bytes).unwrap_or_else(|_| String::from_utf8_lossy(&bytes).into_owned()))
}
