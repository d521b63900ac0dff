//! `forge run` and `forge resolve`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use forge_channels::Notifier;
use forge_core::Diagnostic;
use forge_core::text::{abridge, list};
use forge_exec::{Deadline, Error, Finished, Goal, Options, Project, Request, Run, Update};
use forge_journal::{Outcome, Status};
use jiff::Timestamp;
use serde::Serialize;

use super::{Context, bundle, doctor, planning, status};
use crate::args::{Limits, RunArgs};
use crate::console::{Console, plain};
use crate::exit::{Exit, Failed, Result};
use crate::interrupt::Interrupt;
use crate::{reporter, settings};

/// How long notifications are waited for.
const LAST_WORD: Duration = Duration::from_secs(10);

#[derive(Serialize)]
pub(super) struct Ended<'a> {
    #[serde(flatten)]
    status: &'a Status,
    errors: &'a [Diagnostic],
    /// The escalations and the report.
    files: &'a [PathBuf],
    /// The resume package of an unfinished headless run.
    bundle: Option<&'a Path>,
}

pub(crate) fn run(context: &Context, args: &RunArgs) -> Result<Exit> {
    start(context, args).inspect_err(|failed| {
        if args.is_unattended() && !args.dry_run && failed.exit == Exit::Error {
            let _ = tell_of_refusal(context, failed);
        }
    })
}

/// Nobody watches a headless run, and one that does not start leaves no record.
fn tell_of_refusal(context: &Context, failed: &Failed) -> Result<()> {
    let project = context.project()?;
    let webhooks = settings::for_channels(project.root())?.webhooks;
    let (notifier, mut warnings) = Notifier::start(&webhooks, &project.name(), project.redactor());
    failed
        .diagnostics
        .iter()
        .filter(|it| it.is_error())
        .take(1)
        .for_each(|it| notifier.hear_refusal(it));
    warnings.extend(notifier.finish(LAST_WORD));
    context.console.diagnostics(&warnings);
    Ok(())
}

fn start(context: &Context, args: &RunArgs) -> Result<Exit> {
    let (mut project, interrupt) = (context.project()?, Interrupt::watch()?);
    let mut options = settings::options(project.root(), &args.limits)?;
    options.headless = args.is_unattended();
    context
        .consult(&mut project, &options.remote, args.from_remote, &interrupt)
        .map_err(|failed| Failed { exit: interrupt.exit().unwrap_or(failed.exit), ..failed })?;
    let mut request = Request::default();
    request.phase = args.positional_phase.clone().or_else(|| args.phase.clone());
    if let Some(file) = &args.from_bundle {
        let (phase, warnings) =
            project.open_bundle(&context.folder.join(file), request.phase.as_ref())?;
        context.console.diagnostics(&warnings);
        request.phase = Some(phase);
    }
    for id in &args.redo {
        request.redo.push(project.task_id(id, request.phase.as_ref())?);
    }
    if args.dry_run {
        return doctor::dry_run(context, &project, &options, &request);
    }
    if args.goal.is_some()
        || request.redo.is_empty() && project.unplanned(request.phase.as_ref()).is_some()
    {
        // Planning is part of the run's time.
        options.deadline = Deadline::At(options.deadline.moment(Timestamp::now()));
        let mut goal = Goal::default();
        (goal.text, goal.phase, goal.will_run) = (args.goal.clone(), request.phase, true);
        let planned = project.plan(goal, context.sitting(options.clone(), &interrupt));
        let planning = planned.map_err(|error| Failed {
            exit: interrupt.exit().unwrap_or(Exit::Error),
            ..error.into()
        })?;
        project = context.project()?;
        let text = planning::render(&project, &planning);
        if planning.tasks.is_empty() {
            let status = project.status(Some(&planning.phase))?;
            let ended = Ended { status: &status, errors: &[], files: &[], bundle: None };
            return context.console.result(&ended, || text).map(|()| Exit::NeedsPerson);
        }
        context.console.note(format!("{text}\n"));
        request.phase = Some(planning.phase);
    }
    let (finished, exit) = execute(context.console, project, options, request, &interrupt)?;
    show(context.console, &finished)?;
    if args.strict && exit == Exit::Success && !finished.status.is_all_verified() {
        context.console.note("--strict: not every task landed, verified");
        return Ok(Exit::NeedsPerson);
    }
    Ok(exit)
}

pub(crate) fn resolve(context: &Context, id: &str, allow_unverified: bool) -> Result<Exit> {
    let (mut project, interrupt) = (context.project()?, Interrupt::watch()?);
    let options =
        settings::options(project.root(), &Limits { allow_unverified, ..Limits::default() })?;
    context.consult(&mut project, &options.remote, false, &interrupt)?;
    let id = project.task_id(id, None)?;
    let mut request = Request::default();
    request.resolve = Some(id.clone());
    let (finished, exit) = execute(context.console, project, options, request, &interrupt)?;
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
    mut options: Options,
    request: Request,
    interrupt: &Interrupt,
) -> Result<(Finished, Exit)> {
    options.pulse = reporter::pulse(console).unwrap_or(options.pulse);
    let webhooks = settings::for_channels(project.root())?.webhooks;
    let (name, redactor) = (project.name(), project.redactor());
    let mut run = Run::prepare(project, options.clone(), request, interrupt.cancel.clone())?;
    let (notifier, warnings) = Notifier::start(&webhooks, &name, redactor);
    console.diagnostics(&warnings);
    console.diagnostics(&run.preflight().warnings);
    if run.preflight().finished {
        console.note(format!("Phase {} has nothing left to run.", run.preflight().phase));
    } else {
        console.note(doctor::briefing(run.preflight(), &options));
        match run.check_base() {
            Ok((base, warnings)) => {
                console.note(doctor::base_line(&base));
                console.diagnostics(&warnings);
            }
            // The run records why it stops.
            Err(Error::Interrupted) => {}
            Err(error) => return Err(error.into()),
        }
        console.note("");
    }
    let mut reporter = reporter::choose(console);
    let listener = &notifier;
    let finished = run.execute(move |update, state| {
        if let Update::Record(record) = &update {
            listener.hear(record, state);
        }
        reporter.show(update, state)
    });
    // Whoever sends a signal will not wait long.
    let patience = if interrupt.exit().is_some() { Duration::from_secs(1) } else { LAST_WORD };
    console.diagnostics(&notifier.finish(patience));
    let finished = finished?;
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
    let bundle = finished.bundle.iter().map(|file| format!("\n{}", bundle::advice(file)));
    format!("\n{}{files}{}", status::render(&finished.status), bundle.collect::<String>())
}

impl<'a> Ended<'a> {
    pub(super) fn of(finished: &'a Finished) -> Self {
        let Finished { status, errors, files, bundle, .. } = finished;
        Self { status, errors, files, bundle: bundle.as_deref() }
    }
}
