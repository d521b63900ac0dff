//! `forge mcp`. Each tool answers with the JSON of the command that does the same.

use std::path::PathBuf;

use forge_core::{Diagnostic, PhaseId};
use forge_exec::Home;
use forge_mcp::query::{self, GateName};
use forge_mcp::{Host, Query, Terms, Workplace};
use forge_redact::Redactor;
use serde_json::Value;

use super::{Context, gate, graph, memory, plan, status, steer};
use crate::args::SteerArgs;
use crate::args::gate::{ChangeArgs, GateArgs, GateCommand, GateFormat, ScopeArgs, SecretsArgs};
use crate::args::graph::{GraphArgs, GraphCommand, ImpactArgs};
use crate::args::memory::{AddArgs, MemoryCommand, Outcome, QueryArgs};
use crate::args::plan::{PlanFormat, ShowArgs};
use crate::console::Console;
use crate::exit::{Exit, Result};
use crate::interrupt::Interrupt;
use crate::settings;

const DEFAULT_DEPTH: u32 = 3;
const MOST_ENTRIES: usize = 20;

/// The folder that they work in.
struct Commands(PathBuf);

pub(crate) fn mcp(context: &Context) -> Result<Exit> {
    let (workplace, interrupt) = (Workplace::find(&context.folder), Interrupt::watch()?);
    let commands = Commands(workplace.root().to_owned());
    forge_mcp::serve(workplace, commands, &interrupt.cancel)?;
    Ok(Exit::Success)
}

impl Host for Commands {
    fn answer(&self, query: Query) -> Result<Value, Vec<Diagnostic>> {
        Console::capture(|console| carry_out(&Context { folder: self.0.clone(), console }, query))
            .map_err(|failed| failed.diagnostics)
    }

    fn redactor(&self) -> Redactor {
        Home::of(&self.0).redactor()
    }

    fn terms(&self) -> Result<Terms, Diagnostic> {
        let options = settings::from_file(&self.0)?;
        let mut terms = Terms::new(options.verify_timeout);
        terms.project_check = options.check;
        Ok(terms)
    }
}

fn carry_out(context: &Context, query: Query) -> Result<Exit> {
    let graph = |command| graph::graph(context, &GraphArgs { all: true, command });
    match query {
        Query::Find(it) => {
            let kind = it.kind.as_deref().map(crate::args::graph::kind).transpose();
            graph(GraphCommand::Find { text: it.text, kind: kind.map_err(unfit)? })
        }
        Query::Impact(it) => {
            if it.change.is_some() && !it.names.is_empty() {
                return Err(unfit("give `names` or `change`, and not both").into());
            }
            let ChangeArgs { staged, range, .. } = change(it.change);
            let (names, depth) = (it.names, it.depth.or(Some(DEFAULT_DEPTH)));
            graph(GraphCommand::Impact(ImpactArgs {
                names,
                staged,
                range,
                depth,
                confirm: false,
                tests: false,
            }))
        }
        Query::Implements(it) => graph(GraphCommand::Implements { name: it.name }),
        Query::Path(it) => {
            graph(GraphCommand::Path { from: it.from, to: it.to, undirected: it.undirected })
        }
        Query::Report(_) => graph(GraphCommand::Report { diff: None }),
        Query::Gate(it) => {
            gate::gate(context, &GateArgs { format: GateFormat::Json, gate: gate_command(it)? })
        }
        Query::PlanShow(it) => {
            plan::show(context, &ShowArgs { phase: phase(it)?, format: PlanFormat::Json })
        }
        Query::PlanCheck(it) => plan::check(context, phase(it)?.as_ref()),
        Query::Status(it) => status::status(context, phase(it)?.as_ref()),
        Query::Steer(it) => steer::steer(
            context,
            &SteerArgs { text: it.text, task: it.task, phase: None, cancel: it.cancel.map(Some) },
        ),
        Query::MemorySearch(it) => {
            let args = QueryArgs { query: vec![it.query], kind: None, limit: MOST_ENTRIES };
            memory::memory(context, &MemoryCommand::Search(args))
        }
        Query::MemoryAdd(it) => {
            let kind = "learning".parse().map_err(unfit)?;
            let args = AddArgs {
                text: vec![it.text],
                kind,
                files: it.files,
                repo: false,
                force: false,
                by_agent: true,
            };
            memory::memory(context, &MemoryCommand::Add(args))
        }
        Query::MemoryFeedback(it) => {
            let outcome = match it.outcome {
                query::Outcome::Useful => Outcome::Useful,
                query::Outcome::DeadEnd => Outcome::DeadEnd,
                query::Outcome::Corrected => Outcome::Corrected,
            };
            memory::memory(context, &MemoryCommand::Feedback { id: it.id, outcome })
        }
        _ => Err(unfit("this Forge has no such tool").into()),
    }
}

fn gate_command(gate: query::Gate) -> Result<GateCommand, Diagnostic> {
    let change = change(gate.change);
    // Standard input, which `-` names, is the protocol's.
    let file = gate
        .file
        .map(|file| PathBuf::from(".").join(file))
        .ok_or_else(|| unfit("this gate needs a `file`"));
    Ok(match gate.gate {
        GateName::Secrets => {
            GateCommand::Secrets(SecretsArgs { change, paths: Vec::new(), config: None })
        }
        GateName::Tamper => GateCommand::Tamper(change),
        GateName::Tier => GateCommand::Tier { change, fail_at: 3 },
        GateName::Debt => GateCommand::Debt(change),
        GateName::Scope => {
            GateCommand::Scope(ScopeArgs { check: Some(file?), change, ..ScopeArgs::default() })
        }
        GateName::Retention => GateCommand::Retention { change, policy: file? },
        GateName::Tests => GateCommand::Tests { files: vec![file?] },
        GateName::Scanner => GateCommand::Scanner { file: file?, baseline: None },
        _ => return Err(unfit("this Forge has no such gate")),
    })
}

fn change(given: Option<String>) -> ChangeArgs {
    match given.as_deref() {
        None | Some("" | "uncommitted") => {
            ChangeArgs { uncommitted: true, ..ChangeArgs::default() }
        }
        Some("staged") => ChangeArgs { staged: true, ..ChangeArgs::default() },
        Some(_) => ChangeArgs { range: given, ..ChangeArgs::default() },
    }
}

fn phase(given: query::Phase) -> Result<Option<PhaseId>, Diagnostic> {
    given.phase.filter(|it| !it.is_empty()).map(|it| it.parse()).transpose().map_err(unfit)
}

fn unfit(why: impl ToString) -> Diagnostic {
    Diagnostic::error(why.to_string()).hint("see the tool's schema")
}
