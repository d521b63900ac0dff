//! The repository's commit hooks, taken from the user's checkout and run like a check.

use std::path::Path;

use forge_core::text::abridge;
use forge_core::{Diagnostic, Failure, FailureKind, ObjectId, Plan};
use forge_git::Change;

use super::capture::work_in;
use crate::bench::{Bench, Log, write_inside};
use crate::error::{Tried, verdict};
use crate::marks::TASK_TRAILER;
use crate::site::Site;
use crate::{Error, Result};

const MESSAGE_FILE: &str = "COMMIT_EDITMSG";

pub(super) struct Hooks<'a, 'b> {
    pub site: &'a Site,
    pub bench: &'a mut Bench<'b>,
    pub plan: &'a Plan,
    pub log: &'a Log,
}

impl Hooks<'_, '_> {
    /// Runs `pre-commit` with `tree` staged on `parent`, and returns the tree to commit.
    ///
    /// A hook may rewrite the tree once. If it fails as it does so, as formatters do, it must then
    /// pass on its own result.
    pub(super) fn pre_commit(&mut self, parent: &ObjectId, tree: &ObjectId) -> Tried<ObjectId> {
        let site = self.site;
        site.results.hooks.with(&[site.repo.tree_of(parent)?.as_str(), tree.as_str()], |known| {
            let passed = known.take().map_or_else(|| self.settle(parent, tree), Ok)?;
            Ok(known.insert(passed).clone())
        })
    }

    fn settle(&mut self, parent: &ObjectId, tree: &ObjectId) -> Tried<ObjectId> {
        let (rewritten, passed) = self.run_pre_commit(parent, tree)?;
        match passed {
            Err(_) if rewritten != *tree => {}
            other => return Ok(other.map(|()| rewritten)?),
        }
        let (again, passed) = self.run_pre_commit(parent, &rewritten)?;
        passed?;
        if again != rewritten {
            return Err(Failure::new(
                FailureKind::CommitHook,
                "the pre-commit hook rewrites the files each time it runs",
            )
            .into());
        }
        Ok(rewritten)
    }

    /// The commit message, as the message hooks leave it. Their refusal is no fault of the agent's.
    pub(super) fn message(&mut self, parent: &ObjectId, tree: &ObjectId) -> Tried<String> {
        let (plan, trailer) = (self.plan, format!("{TASK_TRAILER}: {}", self.plan.id));
        let mut letters = plan.name.chars();
        let name_lower: String =
            letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect();
        let subject = self.site.options.commit_subject.replace("{id}", &plan.id.to_string());
        let subject = subject
            .split("{name}")
            .map(|part| part.replace("{name_lower}", &name_lower))
            .collect::<Vec<_>>()
            .join(&plan.name);
        let subject = self.site.redactor.redact(&subject);
        let mut message = format!("{subject}\n\n{trailer}\n");

        for (name, source) in [("prepare-commit-msg", Some("message")), ("commit-msg", None)] {
            let Some(mut hook) = self.bench.worktree.hook(&self.site.hooks, name) else { continue };
            self.bench.furnish(parent, tree, self.log)?;
            let (git_dir, as_seen) = self.bench.git_dir()?;
            let file = git_dir.join(MESSAGE_FILE);
            write_inside(&git_dir, Path::new(MESSAGE_FILE), message.as_bytes())?;
            hook.arg(as_seen.join(MESSAGE_FILE)).args(source);
            let ran = self.bench.run(hook, &format!("the {name} hook"), self.log)?;
            if !ran.exit.is_success() {
                let fault = Diagnostic::error(
                    format!(
                        "the {name} hook refused the message `{subject}`\n{}",
                        abridge(&ran.output, 2000)
                    )
                    .trim_end(),
                );
                return Err(fault.hint("set `subject` under [commit] in forge.toml to a form that the hook accepts; the agent's work is kept").into());
            }
            message = String::from_utf8_lossy(&std::fs::read(&file).map_err(Error::file(&file))?)
                .trim()
                .to_owned()
                + "\n";
        }
        // Git reads trailers from the last paragraph only.
        let last_paragraph = message.rsplit_once("\n\n").map_or("", |(_, last)| last);
        if !last_paragraph.lines().any(|line| line == trailer) {
            message = format!(
                "{}\n\n{trailer}\n",
                message.replace(&format!("{trailer}\n"), "").trim_end()
            );
        }
        Ok(message)
    }

    fn run_pre_commit(
        &mut self,
        parent: &ObjectId,
        tree: &ObjectId,
    ) -> Tried<(ObjectId, Result<(), Failure>)> {
        let Some(hook) = self.bench.worktree.hook(&self.site.hooks, "pre-commit") else {
            return Ok((tree.clone(), Ok(())));
        };
        self.bench.furnish(parent, tree, self.log)?;
        let ran = self.bench.run(hook, "the pre-commit hook", self.log)?;
        // What the hook staged counts, and its edits to tracked files; its other leavings do not.
        let staged = self.bench.worktree.staged_paths()?;
        let is_rewrite = |change: &Change| change.is_tracked() || staged.contains(&change.path);
        let rewrites: Vec<Change> =
            work_in(self.bench, self.plan)?.into_iter().filter(is_rewrite).collect();
        Ok((
            self.bench.worktree.record(&rewrites)?,
            ran.require_success(FailureKind::CommitHook, "the pre-commit hook"),
        ))
    }
}

/// Runs `post-commit` on a commit that has landed. As with git, its outcome changes nothing.
pub(super) fn post_commit(site: &Site, commit: &ObjectId, log: &Log) -> Result<()> {
    if !site.hooks.join("post-commit").is_file() {
        return Ok(());
    }
    let mut bench = Bench::open(site, &crate::bench::Slot::Check, commit)?;
    if verdict(bench.furnish(commit, commit, log))?.is_ok()
        && let Some(hook) = bench.worktree.hook(&site.hooks, "post-commit")
    {
        bench.run(hook, "the post-commit hook", log)?;
    }
    Ok(())
}
