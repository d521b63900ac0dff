//! The arguments of `forge memory`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};
use forge_memory::Slug;

#[derive(Subcommand)]
pub(crate) enum MemoryCommand {
    /// Remember something, unless it nearly repeats an entry
    Add(AddArgs),
    /// List the entries that match, or the newest
    Search(QueryArgs),
    /// Show one entry in full
    Show {
        /// Its id, or the start of that
        id: String,
    },
    /// List what was added and how it was rated, oldest first
    Timeline {
        /// Only for this entry
        id: Option<String>,
        /// How many of the latest to list
        #[arg(long, value_name = "N", default_value_t = 20)]
        limit: usize,
    },
    /// Say how an entry served
    Feedback {
        /// Its id, or the start of that
        id: String,
        /// `corrected`, or `dead_end` twice and more often than `useful`, keeps it out of prompts
        #[arg(long)]
        outcome: Outcome,
    },
    /// Erase an entry and its feedback
    Forget {
        /// Its id, or the start of that
        id: String,
    },
    /// Print the entries in force that match, with the backend's, as JSON for a program
    Retrieve(QueryArgs),
    /// Print, as JSON, whether memory can be read and the backend works
    Health,
}

#[derive(Args)]
pub(crate) struct AddArgs {
    /// What was learned, in 600 characters at most
    #[arg(required = true)]
    pub text: Vec<String>,
    /// A word to group it by
    #[arg(long = "type", value_name = "TYPE", default_value = "learning")]
    pub kind: Slug,
    /// A file whose change makes it stale (repeatable)
    #[arg(long = "file", value_name = "PATH")]
    pub files: Vec<PathBuf>,
    /// Write it to .forge/memory/, to be committed and shared
    #[arg(long)]
    pub repo: bool,
    /// Add it though it nearly repeats an entry, or renew the entry that has this very text
    #[arg(long)]
    pub force: bool,
    /// Whether an agent says it, through the MCP server.
    #[arg(skip)]
    pub by_agent: bool,
}

#[derive(Args)]
pub(crate) struct QueryArgs {
    /// Words to look for
    pub query: Vec<String>,
    /// Only entries of this type
    #[arg(long = "type", value_name = "TYPE")]
    pub kind: Option<Slug>,
    /// The most entries
    #[arg(long, value_name = "N", default_value_t = 10)]
    pub limit: usize,
}

#[derive(Clone, Copy, ValueEnum)]
#[value(rename_all = "snake_case")]
pub(crate) enum Outcome {
    Useful,
    #[value(alias = "dead-end")]
    DeadEnd,
    Corrected,
}
