//! `forge ui`.

use std::net::SocketAddrV4;
use std::path::PathBuf;

use forge_core::{Diagnostic, ObjectId, PhaseId};
use forge_exec::{CodeGraph, Options, Project};
use forge_git::Repo;
use forge_graph::Graph;
use forge_journal::PhaseState;
use forge_panel::{Change, Host, Panel, Server};
use serde_json::json;

use super::Context;
use crate::args::Limits;
use crate::exit::{Exit, Failed, Result};
use crate::settings;

/// Reads the project anew for each request, as a command would.
struct Checkout {
    root: PathBuf,
    repo: Repo,
}

pub(crate) fn ui(context: &Context, phase: Option<&PhaseId>, port: Option<u16>) -> Result<Exit> {
    // From here on, no other process of this user can read this one's memory, where the token is.
    #[cfg(target_os = "linux")]
    rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable)
        .map_err(|error| {
            Diagnostic::error(format!("cannot hide the token from other processes: {error}"))
        })?;
    let project = context.project()?;
    project.state(phase)?;
    settings::from_file(project.root())?;
    let server = Server::bind(panel(&project), port.unwrap_or(0))?;
    let url = server.url(phase);
    match context.console.is_json() {
        true => context.console.print_line(&json!({"url": url}).to_string())?,
        false => context.console.print(&url)?,
    }
    context.console.note("Open that address, and keep it to yourself: whoever has it can approve. Ctrl-C stops the page, not the run.");
    drop(project);
    match server.run()? {}
}

pub(super) fn panel(project: &Project) -> Panel {
    let host = Checkout { root: project.root().to_owned(), repo: project.repo().clone() };
    Panel::new(project.root(), project.store().clone(), project.redactor(), host)
}

impl Checkout {
    fn with<T>(&self, work: impl FnOnce(Project) -> Result<T>) -> Result<T, Diagnostic> {
        Project::open(&self.root).map_err(Failed::from).and_then(work).map_err(Failed::first)
    }

    fn options(&self) -> Result<Options> {
        Ok(settings::options(&self.root, &Limits::default())?)
    }
}

impl Host for Checkout {
    fn state(&self, phase: Option<&PhaseId>) -> Result<Option<PhaseState>, Diagnostic> {
        let state =
            Project::open_for_status(&self.root, phase).and_then(|project| project.state(phase));
        state.map(|(state, _)| Some(state)).map_err(Failed::first)
    }

    fn diff(&self, from: &ObjectId, to: &ObjectId) -> Result<String, Diagnostic> {
        self.repo.patch_to_read(from, to, &[]).map_err(Failed::first)
    }

    fn graph(&self, commit: Option<&ObjectId>) -> Result<Graph, Diagnostic> {
        let code = CodeGraph::of(&self.repo);
        let graph = || -> Result<Graph, forge_exec::Error> {
            // The commit of a run in another clone may not be here.
            Ok(match commit.filter(|it| self.repo.has(it)) {
                Some(commit) => code.at(commit)?.graph()?,
                None => code.index().snapshot()?.graph()?,
            })
        };
        graph().map_err(Failed::first)
    }

    fn admit(&self, change: &Change, client: SocketAddrV4) -> Result<String, Diagnostic> {
        self.with(|project| {
            if project.is_agents(client) {
                let fault = Diagnostic::error("an agent or a check cannot change a run");
                return Err(fault.hint("a person does this, from outside the run").into());
            }
            if let Change::Ruling { task, .. } = change {
                project.proposal(task)?;
            }
            Ok(match change {
                Change::Steer { .. } | Change::Pause { .. } => {
                    self.repo.identity()?.unwrap_or("unknown".to_owned())
                }
                _ => project.approver(&self.options()?)?,
            })
        })
    }

    fn carry_out(&self, change: &Change) -> Result<Vec<Diagnostic>, Diagnostic> {
        self.with(|project| {
            let (phase, ruled) = match change {
                Change::Ruling { task, hold, rejection } => {
                    let mut proposal = project.proposal(task)?;
                    // A ruling names the commit that it is for, and counts for no other.
                    proposal.hold = (**hold).clone();
                    (
                        task.phase().clone(),
                        project.rule(&proposal, rejection.clone(), self.options()?)?,
                    )
                }
                Change::Answer { question, text } => {
                    let question = project.question(question)?;
                    (question.phase.clone(), project.answer(&question, text, self.options()?)?)
                }
                Change::Steer { phase, task, text } => {
                    return Ok(project
                        .steer(text, task.is_none().then_some(phase), task.as_ref())?
                        .warnings);
                }
                Change::Pause { pause, .. } => {
                    return Ok(pause.send(project.store()).map(|_| Vec::new())?);
                }
                _ => return Err(Diagnostic::error("this version of Forge cannot do that").into()),
            };
            let idle = Diagnostic::warning("no run is active")
                .hint(format!("`forge run {phase}` carries on"));
            Ok(ruled.errors.into_iter().chain((!ruled.is_live).then_some(idle)).collect())
        })
    }
}
