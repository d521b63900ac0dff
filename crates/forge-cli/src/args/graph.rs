//! The command line of `forge graph`.

use std::path::PathBuf;

use clap::{Args, Subcommand, ValueEnum};

#[derive(Args)]
#[command(after_help = "A NAME is a path, path:line, a symbol such as Model.save, or an id. \
    One that is ambiguous or unknown exits 3.\nEvery command brings the graph up to date first.")]
pub(crate) struct GraphArgs {
    /// List everything, and not only the first of each list
    #[arg(long, global = true)]
    pub all: bool,
    #[command(subcommand)]
    pub command: GraphCommand,
}

#[derive(Subcommand)]
pub(crate) enum GraphCommand {
    /// Bring the graph up to date, and name the files that it could not read
    Build {
        /// Parse every file anew
        #[arg(long)]
        full: bool,
    },
    /// Show what depends on a symbol, a file or a change, and the tests to run
    Impact(ImpactArgs),
    /// List the symbols, files and modules whose name holds a text
    Find {
        /// Part of a name, in any case
        text: String,
        /// Only of this kind, as in class or function
        #[arg(long, value_parser = kind)]
        kind: Option<forge_graph::Kind>,
    },
    /// List what extends or implements a type, or overrides a method, however indirectly
    Implements {
        /// The type or the method
        name: String,
    },
    /// Show the shortest chain by which one thing depends on another
    Path {
        /// A NAME
        from: String,
        /// A NAME
        to: String,
        /// Follow edges both ways
        #[arg(long)]
        undirected: bool,
    },
    /// Show hubs, import cycles, clusters, and questions to ask before a change
    Report {
        /// List what has changed since a revision, or since a file from `export` or `report --json`
        #[arg(long, value_name = "OLDER")]
        diff: Option<String>,
    },
    /// Match the imports of several repositories to one another's exports
    #[command(subcommand)]
    Links(LinksCommand),
    /// Print the graph for another tool
    Export {
        /// How to print it
        #[arg(long, default_value = "json", conflicts_with = "json")]
        format: ExportFormat,
        /// Only files, modules and imports
        #[arg(long)]
        files: bool,
        /// Only what is in this file or folder (repeatable)
        #[arg(long, value_name = "PATH")]
        under: Vec<String>,
    },
}

#[derive(Args)]
pub(crate) struct ImpactArgs {
    /// Symbols, files or folders [default: the change that is not yet committed]
    #[arg(value_name = "NAME")]
    pub names: Vec<String>,
    /// Of what is staged
    #[arg(long, conflicts_with = "names")]
    pub staged: bool,
    /// Of what B has done since it parted from A
    #[arg(long, value_name = "A...B", conflicts_with_all = ["staged", "names"])]
    pub range: Option<String>,
    /// The greatest distance to follow
    #[arg(long, value_name = "N")]
    pub depth: Option<u32>,
    /// Check matches by name with pyright or typescript-language-server, if on PATH
    #[arg(long)]
    pub confirm: bool,
    /// Print only the paths of the tests to run, one on each line
    #[arg(long, conflicts_with = "json")]
    pub tests: bool,
}

#[derive(Subcommand)]
pub(crate) enum LinksCommand {
    /// Find the links, and remember the projects
    Build {
        /// Their folders, each perhaps as NAME=FOLDER
        #[arg(long, value_name = "A,B", value_delimiter = ',', required = true)]
        projects: Vec<PathBuf>,
    },
    /// List the files of the other projects that import one
    Affected {
        /// Its name or its folder
        #[arg(long, value_name = "B")]
        project: PathBuf,
    },
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum ExportFormat {
    Json,
    Dot,
    Mermaid,
}

pub(crate) fn kind(text: &str) -> Result<forge_graph::Kind, serde::de::value::Error> {
    serde::Deserialize::deserialize(serde::de::value::StrDeserializer::new(text))
}
