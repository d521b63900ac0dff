//! One module for each command.

pub(crate) mod answer;
pub(crate) mod approve;
pub(crate) mod audit;
pub(crate) mod bundle;
mod change;
pub(crate) mod checks;
pub(crate) mod clean;
pub(crate) mod complete;
pub(crate) mod decide;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod editor;
pub(crate) mod gate;
pub(crate) mod graph;
pub(crate) mod init;
mod input;
pub(crate) mod intervene;
pub(crate) mod log;
pub(crate) mod mcp;
pub(crate) mod memory;
pub(crate) mod next;
pub(crate) mod pause;
pub(crate) mod plan;
pub(crate) mod planning;
pub(crate) mod publish;
pub(crate) mod push;
pub(crate) mod reference;
pub(crate) mod repair;
pub(crate) mod report;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod stats;
pub(crate) mod status;
pub(crate) mod steer;
pub(crate) mod telemetry;
pub(crate) mod ui;

use std::path::PathBuf;

use forge_core::{Diagnostic, PhaseId};
use forge_exec::{Options, Project, Remote, Sitting};

use crate::args::Limits;
use crate::console::{Console, Format, plain};
use crate::exit::Result;
use crate::interrupt::Interrupt;
use crate::settings;

/// What every command is given.
pub(crate) struct Context {
    /// The folder to work in, as an absolute path without links.
    pub folder: PathBuf,
    pub console: Console,
}

impl Context {
    pub(crate) fn new(folder: Option<PathBuf>, console: Console) -> Result<Self> {
        let given = folder.unwrap_or_else(|| ".".into());
        let folder = given
            .canonicalize()
            .and_then(|folder| folder.read_dir().map(|_| folder))
            .map_err(|error| {
                Diagnostic::error(format!("cannot work in {}: {error}", given.display()))
                    .hint("give -C a folder that exists")
            })?;
        Ok(Self { folder, console })
    }

    fn project(&self) -> Result<Project> {
        Ok(Project::open(&self.folder)?)
    }

    /// The project with the runs that other clones have pushed. A fault in the settings is for
    /// the commands that need them to report.
    fn shared_project(&self) -> Result<Project> {
        self.shared_project_under(&Limits::default())
    }

    fn shared_project_under(&self, limits: &Limits) -> Result<Project> {
        self.shared(self.project()?, limits)
    }

    fn shared(&self, mut project: Project, limits: &Limits) -> Result<Project> {
        // A server has no terminal at which git could ask for a password.
        if self.console.format == Format::Captured {
            return Ok(project);
        }
        let options = settings::options(project.root(), limits);
        let remote = options.map(|options| options.remote).unwrap_or_default();
        self.consult(&mut project, &remote, false, &Interrupt::watch()?).map(|()| project)
    }

    /// For an agent outside a run.
    fn sitting(&self, options: Options, interrupt: &Interrupt) -> Sitting<'static> {
        let (mut sitting, console) = (Sitting::new(options), self.console);
        sitting.cancel = interrupt.cancel.clone();
        sitting.tell = Box::new(move |text| console.note(plain(text)));
        sitting
    }

    /// Warns that a change to a phase does not reach the clones that share its run.
    fn warn_if_shared(&self, project: &Project, phase: &PhaseId, remedy: &str) {
        if project.is_shared(phase) {
            let warning = Diagnostic::warning(format!(
                "phase {phase} is also run elsewhere, and this is in this clone only"
            ));
            self.console.diagnostics(&[warning.hint(remedy)]);
        }
    }

    fn consult(
        &self,
        project: &mut Project,
        remote: &Remote,
        demand: bool,
        interrupt: &Interrupt,
    ) -> Result<()> {
        let notes = project.consult(remote, demand, &interrupt.cancel);
        self.console.diagnostics(&notes.map_err(|error| interrupt.explain(error))?);
        Ok(())
    }
}
