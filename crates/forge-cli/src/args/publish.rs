//! The arguments of `forge publish`.

use std::fmt;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use forge_core::PhaseId;
use serde::Serialize;

#[derive(Args)]
#[command(after_help = "Exits 1 if any channel failed. The last lines give the result of each.")]
pub(crate) struct PublishArgs {
    /// The phase [default: the one last run]
    pub phase: Option<PhaseId>,
    /// Where to post [default: those that --pr and --jira name, or else pr]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    pub channels: Vec<Channel>,
    /// The pull request: its number, branch or URL [default: that of your branch, or the run's]
    #[arg(long, value_name = "TARGET")]
    pub pr: Option<String>,
    /// The issue: its key, number or URL [default: the key in your branch's name]
    #[arg(long, value_name = "TARGET")]
    pub jira: Option<String>,
    /// Your own words, to lead the report
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// The same from a file, or with - from standard input
    #[arg(long, value_name = "FILE", conflicts_with = "message")]
    pub message_file: Option<PathBuf>,
    /// Keep what was published before, and add to it
    #[arg(long)]
    pub append: bool,
    /// Mark the pull request as ready for review
    #[arg(long)]
    pub ready: bool,
    /// Show the report and where it would go, and write nothing
    #[arg(long)]
    pub dry_run: bool,
    /// Update a merged or closed pull request without asking
    #[arg(short, long)]
    pub yes: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Channel {
    /// The description of a GitHub pull request
    Pr,
    /// A comment on a Jira issue
    Jira,
}

impl PublishArgs {
    pub(crate) fn target(&self, channel: Channel) -> Option<&str> {
        match channel {
            Channel::Pr => self.pr.as_deref(),
            Channel::Jira => self.jira.as_deref(),
        }
    }

    pub(crate) fn channels(&self) -> Vec<Channel> {
        let is_asked = |it: &Channel| match &self.channels[..] {
            [] => self.target(*it).is_some() || *it == Channel::Pr && self.jira.is_none(),
            listed => listed.contains(it),
        };
        [Channel::Pr, Channel::Jira].into_iter().filter(is_asked).collect()
    }
}

impl fmt::Display for Channel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Pr { "pr" } else { "jira" })
    }
}
