//! What the server asks of the program that runs it.

use std::time::Duration;

use forge_core::{Diagnostic, Script};
use forge_redact::Redactor;
use serde_json::Value;

/// Answers the tools that are not about workflows.
pub trait Host: Send + Sync + 'static {
    /// The answer as a JSON object. The server masks it and cuts it into pages.
    fn answer(&self, query: Query) -> Result<Value, Vec<Diagnostic>>;

    /// What masks secrets.
    fn redactor(&self) -> Redactor;

    /// The settings that bear on a workflow's checks, as they are now.
    fn terms(&self) -> Result<Terms, Diagnostic>;
}

/// The settings that bear on a workflow's checks.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Terms {
    /// The project check.
    pub project_check: Option<Script>,
    /// How long a check may take.
    pub timeout: Duration,
}

impl Terms {
    /// With no project check.
    pub fn new(timeout: Duration) -> Self {
        Self { project_check: None, timeout }
    }
}

/// One call of a tool.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Query {
    /// `graph_find`.
    Find(query::Find),
    /// `graph_impact`.
    Impact(query::Impact),
    /// `graph_implements`.
    Implements(query::Implements),
    /// `graph_path`.
    Path(query::Path),
    /// `graph_report`.
    Report(query::Nothing),
    /// `run_gate`.
    Gate(query::Gate),
    /// `plan_show`.
    PlanShow(query::Phase),
    /// `plan_check`.
    PlanCheck(query::Phase),
    /// `status`.
    Status(query::Phase),
    /// `steer`.
    Steer(query::Steer),
    /// `memory_search`.
    MemorySearch(query::MemorySearch),
    /// `memory_add`.
    MemoryAdd(query::MemoryAdd),
    /// `memory_feedback`.
    MemoryFeedback(query::MemoryFeedback),
}

/// The arguments of each [`Query`]. The comments on their fields are what an agent reads.
pub mod query {
    use std::path::PathBuf;

    use schemars::JsonSchema;
    use serde::Deserialize;

    macro_rules! arguments {
        ($($item:item)*) => {$(
            #[derive(Clone, Debug, Deserialize, JsonSchema)]
            #[serde(deny_unknown_fields, rename_all = "snake_case")]
            #[non_exhaustive]
            $item
        )*};
    }

    arguments! {
        /// No arguments.
        pub struct Nothing {}

        /// A search for names.
        pub struct Find {
            /// Part of a name, in any case.
            pub text: String,
            /// Only of this kind, such as `class`, `function` or `file`.
            pub kind: Option<String>,
        }

        /// What is asked about. With nothing, it is the change that is not committed.
        pub struct Impact {
            /// Paths, `path:line`, or symbols such as `Model.save`.
            #[serde(default)]
            pub names: Vec<String>,
            /// A change instead: `staged`, or a range such as `main...HEAD`.
            pub change: Option<String>,
            /// The greatest distance to follow. The default is 3.
            pub depth: Option<u32>,
        }

        /// A type or a method.
        pub struct Implements {
            /// Its name.
            pub name: String,
        }

        /// The two ends of a chain.
        pub struct Path {
            /// A path or a symbol.
            pub from: String,
            /// A path or a symbol.
            pub to: String,
            /// Whether to follow edges both ways.
            #[serde(default)]
            pub undirected: bool,
        }

        /// A gate, and what it is to judge.
        pub struct Gate {
            /// `secrets`: credentials added. `tamper`: tests deleted, skipped or weakened. `tier`: how
            /// risky it is. `debt`: marked shortcuts. `scope`: whether `file` has a reason for each
            /// changed file. `retention`: whether `file` covers new personal data. `tests`: the JUnit
            /// report in `file`. `scanner`: the SARIF report in `file`.
            pub gate: GateName,
            /// `staged`, or a range such as `main...HEAD`. The default is all that is not committed.
            pub change: Option<String>,
            /// The file that the gate needs.
            pub file: Option<PathBuf>,
        }

        #[allow(missing_docs, reason = "`Gate::gate` says what each is, and so a schema stays an enum")]
        pub enum GateName { Secrets, Tamper, Tier, Debt, Scope, Retention, Tests, Scanner }

        /// A phase.
        #[derive(Default)]
        pub struct Phase {
            /// Its number, as text. The default is the one in hand.
            pub phase: Option<String>,
        }

        /// Guidance. With no argument, what is in force is listed.
        pub struct Steer {
            /// What the run's agents are to do.
            pub text: Option<String>,
            /// Only for this task, as in `3-05`.
            pub task: Option<String>,
            /// The id of guidance to withdraw.
            pub cancel: Option<String>,
        }

        /// A search of what has been learned.
        pub struct MemorySearch {
            /// Words to look for. With none, the newest entries are given.
            #[serde(default)]
            pub query: String,
        }

        /// Something learned.
        pub struct MemoryAdd {
            /// One fact, in 600 characters at most.
            pub text: String,
            /// The files whose change makes it stale.
            #[serde(default)]
            pub files: Vec<PathBuf>,
        }

        /// How an entry served.
        pub struct MemoryFeedback {
            /// The entry.
            pub id: String,
            /// What came of using it.
            pub outcome: Outcome,
        }
    }

    /// What came of using an entry.
    #[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
    #[serde(rename_all = "snake_case")]
    #[allow(missing_docs, reason = "the names say it, and so a schema stays an enum")]
    pub enum Outcome {
        Useful,
        DeadEnd,
        Corrected,
    }

    impl Gate {
        pub(crate) fn secrets() -> Self {
            Self { gate: GateName::Secrets, change: None, file: None }
        }
    }
}
