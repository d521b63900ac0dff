//! Pre-flight on its own: `forge doctor`, `forge run --dry-run`, and the lines that open a run.

use forge_channels::Webhook;
use forge_core::text::{count, duration, headline, list};
use forge_core::{Budget, PhaseId, Script};
use forge_exec::{BaseCheck, Deadline, Options, Preflight, Project, Request, Run, Schedule, Seat};
use forge_journal::clock;
use jiff::Timestamp;
use serde::Serialize;

use super::Context;
use crate::args::Limits;
use crate::console::{BOLD, DIM, GREEN, paint, plain};
use crate::exit::{Exit, Result};
use crate::interrupt::Interrupt;
use crate::settings;

#[derive(Serialize)]
struct Ready<'a> {
    ok: bool,
    #[serde(flatten)]
    preflight: &'a Preflight,
    limits: LimitsInForce,
    /// Absent from a dry run, which starts no command.
    #[serde(skip_serializing_if = "Option::is_none")]
    base_check: Option<&'a BaseCheck>,
}

#[derive(Serialize)]
struct LimitsInForce {
    jobs: usize,
    schedule: Schedule,
    retry_budget: u32,
    keep_going: bool,
    task_timeout_seconds: f64,
    verify_timeout_seconds: f64,
    silence_timeout_seconds: f64,
    /// When a run that started now would be out of time.
    timeout_at: Timestamp,
    run_budget: Budget,
    task_budget: Budget,
    push: bool,
}

pub(crate) fn doctor(context: &Context, phase: Option<PhaseId>, limits: &Limits) -> Result<Exit> {
    let mut project = context.project()?;
    let options = settings::options(project.root(), limits)?;
    let webhooks = settings::for_channels(project.root())?.webhooks;
    let exposures =
        Vec::from_iter(webhooks.iter().filter_map(|it| it.exposure(&project.redactor())));
    let mut request = Request::default();
    request.phase = phase;
    let interrupt = Interrupt::watch()?;
    context.consult(&mut project, &options.remote, false, &interrupt)?;
    let mut run = Run::prepare(project, options.clone(), request, interrupt.cancel.clone())?;
    let mut preflight = run.preflight().clone();
    let (base, warnings) = run.check_base().map_err(|error| interrupt.explain(error))?;
    preflight.warnings.extend(warnings);
    preflight.warnings.extend(webhooks.iter().filter_map(Webhook::fault).chain(exposures));
    context.console.diagnostics(&preflight.warnings);
    context.console.result(&ready(&preflight, &options, Some(&base)), || {
        let verdict = if preflight.finished {
            "Nothing is left to run."
        } else {
            "Ready: `forge run` starts it."
        };
        format!(
            "{}\n{}\n\n{}",
            briefing(&preflight, &options),
            base_line(&base),
            paint(GREEN, verdict)
        )
    })?;
    Ok(Exit::Success)
}

pub(super) fn dry_run(
    context: &Context,
    project: &Project,
    options: &Options,
    request: &Request,
) -> Result<Exit> {
    let preflight = project.preflight(options, request)?;
    context.console.diagnostics(&preflight.warnings);
    context.console.result(&ready(&preflight, options, None), || {
        let mut text = briefing(&preflight, options) + "\n";
        for (number, wave) in (1..).zip(&preflight.waves) {
            text += &format!("\n{}\n", paint(BOLD, format!("Wave {number}")));
            for plan in wave.iter().filter_map(|id| project.catalog().plan(id)) {
                let note = if preflight.oversized.contains(&plan.id) {
                    " (too large: split first, if it can be)"
                } else {
                    ""
                };
                text += &format!("  {}  {}{note}\n", plan.id, plain(&plan.name));
            }
        }
        text + "\nDry run: nothing was run or changed. `forge doctor` also tries the project check."
    })?;
    Ok(Exit::Success)
}

/// What is about to run, and the limits in force.
pub(super) fn briefing(preflight: &Preflight, options: &Options) -> String {
    let tasks = count(preflight.waves.iter().map(Vec::len).sum(), "task");
    let work = match preflight.waves.len() {
        0 => "no task is left to do".to_owned(),
        waves => format!("{tasks} to do, in {}", count(waves, "wave")),
    };
    let named = |seat| {
        options.agent_for(seat).map(|agent| {
            let program = Some(agent.command.join(" ")).filter(|command| !command.is_empty());
            list([Some(agent.kind.to_string()), program, agent.model.clone()].into_iter().flatten())
        })
    };
    let (author, sandbox) = (
        named(Seat::Implement),
        match (preflight.finished, preflight.sandboxed) {
            (true, _) => "",
            (_, true) => ", sandboxed",
            _ => ", not sandboxed",
        },
    );
    let agent =
        author.as_ref().map_or_else(|| "none".to_owned(), |author| format!("{author}{sandbox}"));
    let others = options
        .seats()
        .filter_map(|seat| Some((seat, named(seat).filter(|it| Some(it) != author.as_ref())?)));
    let time = [
        match options.deadline {
            Deadline::After(length) => format!("{} for the run", duration(length)),
            other => format!("until {}", clock(other.moment(Timestamp::now()))),
        },
        format!("{} for each attempt", duration(options.task_timeout)),
        format!("{} for each check", duration(options.verify_timeout)),
    ];
    let budgets = [(options.run_budget, "the phase"), (options.task_budget, "each task")];
    let budgets = budgets.iter().filter(|(budget, _)| budget.is_set());
    let budgets = list(budgets.map(|(budget, scope)| format!("{budget} for {scope}")));
    let limits = [
        Some(count(options.jobs.get(), "job")),
        Some(format!("{} at once", count(options.check_jobs(), "check"))),
        Some(format!("retry budget {}", options.retry_budget)),
        (options.schedule == Schedule::Waves).then(|| "wave by wave".to_owned()),
        options.keep_going.then(|| "going on after an escalation".to_owned()),
    ];
    let mut lines = vec![
        paint(BOLD, format!("Phase {}: {work}", preflight.phase)),
        row("agent", &agent),
        row("commits as", &preflight.identity),
        row("limits", &list(limits.into_iter().flatten())),
        row("time", &list(time)),
        row("budget", if budgets.is_empty() { "none" } else { &budgets }),
    ];
    lines.splice(2..2, others.map(|(seat, agent)| row(&seat.to_string(), &agent)));
    lines.extend(options.remote.push.then(|| row("pushes to", &options.remote.name)));
    lines.extend(
        preflight
            .likely_to_wait
            .iter()
            .map(|wait| row("may wait", &format!("{}, for approval: {}", wait.id, wait.reason))),
    );
    let steering = preflight.steering.iter().filter(|steer| !steer.cancelled);
    lines.extend(steering.map(|steer| row("steering", &headline(&steer.to_string(), 200))));
    lines.extend(options.setup.as_ref().map(|setup| row("setup", setup.as_str())));
    lines.push(row(
        "check",
        options.check.as_ref().map_or("none; only each task's own verify", Script::as_str),
    ));
    lines.join("\n")
}

pub(super) fn base_line(base: &BaseCheck) -> String {
    row(
        "on your HEAD",
        &if *base == BaseCheck::Absent {
            "nothing to run".to_owned()
        } else {
            format!("the check {base}")
        },
    )
}

fn row(label: &str, value: &str) -> String {
    format!("  {}  {}", paint(DIM, format!("{label:12}")), plain(value))
}

fn ready<'a>(
    preflight: &'a Preflight,
    options: &Options,
    base_check: Option<&'a BaseCheck>,
) -> Ready<'a> {
    let limits = LimitsInForce {
        jobs: options.jobs.get(),
        schedule: options.schedule,
        retry_budget: options.retry_budget,
        keep_going: options.keep_going,
        task_timeout_seconds: options.task_timeout.as_secs_f64(),
        verify_timeout_seconds: options.verify_timeout.as_secs_f64(),
        silence_timeout_seconds: options.silence_timeout.as_secs_f64(),
        timeout_at: options.deadline.moment(Timestamp::now()),
        run_budget: options.run_budget,
        task_budget: options.task_budget,
        push: options.remote.push,
    };
    Ready { ok: true, preflight, limits, base_check }
}
