//! Bundles and remotes.
//!
//! A network can stall for ever, so fetching and pushing are given back as commands for the caller
//! to run under a time limit.

use std::path::Path;
use std::process::Command;

use forge_core::ObjectId;

use crate::{Branch, Repo, Result};

/// One branch of a push.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Update {
    /// The branch on the remote.
    pub branch: Branch,
    /// Where it is to be.
    pub to: ObjectId,
    /// The one commit that it may be moved away from other than by a fast-forward.
    pub replaces: Option<ObjectId>,
}

impl Update {
    /// A fast-forward of `branch`.
    pub fn new(branch: Branch, to: ObjectId) -> Self {
        Self { branch, to, replaces: None }
    }
}

impl Repo {
    /// The names of the remotes.
    pub fn remotes(&self) -> Result<Vec<String>> {
        Ok(self.git().arg("remote").text()?.lines().map(str::to_owned).collect())
    }

    /// The address of `remote` as the settings have it, which may hold a password.
    pub fn remote_url(&self, remote: &str) -> Result<Option<String>> {
        let url = self.git().args(["config", "--get", &format!("remote.{remote}.url")]).ask()?;
        Ok(url.map(|url| String::from_utf8_lossy(&url).trim().to_owned()))
    }

    /// Whether this clone was made with all the branches of `remote`, and all their history.
    pub fn mirrors(&self, remote: &str) -> Result<bool> {
        let key = format!("remote.{remote}.fetch");
        let refspecs = self.git().args(["config", "--get-all", &key]).ask()?.unwrap_or_default();
        Ok(String::from_utf8_lossy(&refspecs).contains("refs/heads/*:") && !self.is_shallow())
    }

    /// Whether the clone's history is cut off.
    pub fn is_shallow(&self) -> bool {
        self.common_dir().join("shallow").exists()
    }

    /// The command that makes the refs below `into` the same as the remote's below `from`. With
    /// `deepen`, a shallow clone gets all its history too.
    pub fn fetch(&self, remote: &str, from: &str, into: &str, deepen: bool) -> Command {
        let only = ["--no-tags", "--no-recurse-submodules", "--no-write-fetch-head", "--refmap="];
        let git =
            self.git().config("fetch.pruneTags", "false").args(["fetch", "--quiet", "--prune"]);
        git.args(only)
            .args(deepen.then_some("--unshallow"))
            .args(["--", remote, &format!("+{from}*:{into}*")])
            .unattended()
    }

    /// The command that makes all of these updates or none. It runs no hook.
    pub fn push(&self, remote: &str, updates: &[Update]) -> Command {
        let leases = updates.iter().filter_map(|Update { branch, replaces, .. }| {
            Some(format!("--force-with-lease={}:{}", branch.reference(), replaces.as_ref()?))
        });
        let refspecs = updates.iter().map(|u| format!("{}:{}", u.to, u.branch.reference()));
        let git = self.git().config(&format!("remote.{remote}.mirror"), "false");
        git.config("advice.pushUpdateRejected", "false")
            .args(["push", "--quiet", "--atomic", "--no-follow-tags", "--recurse-submodules=no"])
            .args(leases)
            .args(["--", remote])
            .args(refspecs)
            .unattended()
    }

    /// Writes a bundle of `reference`, without the history of `known`.
    pub fn write_bundle(&self, file: &Path, reference: &str, known: &[ObjectId]) -> Result<()> {
        let known = known.iter().map(|commit| format!("^{commit}\n"));
        let revisions: String = known.chain([format!("{reference}\n")]).collect();
        self.git()
            .args(["bundle", "create", "--quiet"])
            .arg(file)
            .arg("--stdin")
            .input(revisions)
            .run()
    }

    /// Takes in the objects of a bundle, and returns its refs. No ref is changed.
    pub fn read_bundle(&self, file: &Path) -> Result<Vec<(String, ObjectId)>> {
        Ok(crate::refs::listed(&self.git().args(["bundle", "unbundle"]).arg(file).text()?))
    }
}
