//! `forge run` and `forge resolve`.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use forge_agent::Cancel;
use forge_core::Diagnostic;
use forge_core::text::{abridge, list};
use forge_exec::{Finished, Options, Project, Request, Run};
use forge_journal::{Outcome, Status};
use serde::Serialize;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use signal_hook::iterator::Signals;

use super::{Context, doctor, status};
use crate::args::{Limits, RunArgs};
use crate::console::{Console, plain};
use crate::exit::{Exit, Failed, Result};
use crate::progress::Progress;
use crate::settings;

#[derive(Serialize)]
pub(super) struct Ended<'a> {
    #[serde(flatten)]
    status: &'a Status,
    errors: &'a [Diagnostic],
    /// The escalations and the report.
    files: &'a [PathBuf],
}

pub(crate) fn run(context: &Context, args: &RunArgs) -> Result<Exit> {
    let project = context.project()?;
    let options = settings::options(project.root(), &args.limits)?;
    let mut request = Request::default();
    request.phase = args.positional_phase.clone().or_else(|| args.phase.clone());
    for id in &args.redo {
        request.redo.push(project.task_id(id, request.phase.as_ref())?);
    }
    if args.dry_run {
        return doctor::dry_run(context, &project, &options, &request);
    }
    let (finished, exit) = execute(context.console, project, options, request)?;
    show(context.console, &finished)?;
    if args.strict && exit == Exit::Success && !finished.status.is_all_verified() {
        context.console.note("--strict: not every task landed, verified");
        return Ok(Exit::NeedsPerson);
    }
    Ok(exit)
}

pub(crate) fn resolve(context: &Context, id: &str, allow_unverified: bool) -> Result<Exit> {
    let project = context.project()?;
    let options =
        settings::options(project.root(), &Limits { allow_unverified, ..Limits::default() })?;
    let id = project.task_id(id, None)?;
    let mut request = Request::default();
    request.resolve = Some(id.clone());
    let (finished, exit) = execute(context.console, project, options, request)?;
    show(context.console, &finished)?;
    let Some(failure) = &finished.rejected_fix else { return Ok(exit) };
    let fault =
        Diagnostic::error(format!("{id} is not resolved: {}", abridge(&failure.in_full(), 4000)));
    let hint = format!(
        "fix it in the tree that `forge take {id}` opens, or commit a fix, then resolve it again"
    );
    context.console.diagnostics(&[fault.hint(hint)]);
    Ok(Exit::Error)
}

/// Goes through pre-flight and runs, showing progress.
pub(super) fn execute(
    console: Console,
    project: Project,
    options: Options,
    request: Request,
) -> Result<(Finished, Exit)> {
    let interrupt = Interrupt::watch()?;
    let mut run = Run::prepare(project, options.clone(), request, interrupt.cancel.clone())?;
    console.diagnostics(&run.preflight().warnings);
    if run.preflight().finished {
        console.note(format!("Phase {} has nothing left to run.", run.preflight().phase));
    } else {
        console.note(doctor::briefing(run.preflight(), &options));
        let (base, warnings) = run.check_base().map_err(|error| interrupt.explain(error))?;
        console.note(doctor::base_line(&base));
        console.diagnostics(&warnings);
        console.note("");
    }
    let progress = Progress::new(console);
    let finished = run.execute(|record, state| progress.show(record, state))?;
    console.diagnostics(&finished.errors);
    let exit = interrupt
        .exit()
        .filter(|_| finished.outcome == Outcome::Paused)
        .unwrap_or(finished.outcome.into());
    Ok((finished, exit))
}

fn show(console: Console, finished: &Finished) -> Result<()> {
    console.result(&Ended::of(finished), || summary(finished))
}

pub(super) fn summary(finished: &Finished) -> String {
    let files = plain(list(finished.files.iter().map(|file| file.display())));
    let files = if files.is_empty() { files } else { format!("\nWritten: {files}") };
    format!("\n{}{files}", status::render(&finished.status))
}

impl<'a> Ended<'a> {
    pub(super) fn of(finished: &'a Finished) -> Self {
        Self { status: &finished.status, errors: &finished.errors, files: &finished.files }
    }
}

/// Cancels the run on the first signal, and remembers which it was.
pub(super) struct Interrupt {
    pub cancel: Cancel,
    signal: Arc<OnceLock<i32>>,
}

impl Interrupt {
    pub(super) fn watch() -> Result<Self> {
        let mut signals =
            Signals::new([SIGINT, SIGTERM].into_iter().chain(hangup_unless_ignored()))
                .map_err(|error| Diagnostic::error(format!("cannot watch for signals: {error}")))?;
        let interrupt = Self { cancel: Cancel::default(), signal: Arc::default() };
        let (cancel, first) = (interrupt.cancel.clone(), Arc::clone(&interrupt.signal));
        std::thread::spawn(move || {
            for signal in &mut signals {
                first.get_or_init(|| signal);
                cancel.cancel();
            }
        });
        Ok(interrupt)
    }

    pub(super) fn explain(&self, error: forge_exec::Error) -> Failed {
        Failed { diagnostics: error.diagnostics(), exit: self.exit().unwrap_or(Exit::Error) }
    }

    fn exit(&self) -> Option<Exit> {
        self.signal.get().map(|signal| if *signal == SIGINT { Exit::CtrlC } else { Exit::Success })
    }
}

/// A closing terminal stops the run, but under `nohup` nothing is a terminal and it must not.
fn hangup_unless_ignored() -> Option<i32> {
    std::io::IsTerminal::is_terminal(&std::io::stderr()).then_some(SIGHUP)
}
