//! The `forge` command: arguments in, rendering out.

mod args;
mod commands;
mod console;
mod exit;
mod interrupt;
mod reporter;
mod settings;
mod units;

use std::borrow::Cow;
use std::process::ExitCode;

use clap::FromArgMatches;
use forge_core::Diagnostic;
use forge_redact::Redactor;

use crate::args::gate::GateFormat;
use crate::args::plan::PlanCommand;
use crate::args::{AuditCommand, Cli, Command, RepairCommand};
use crate::commands::Context;
use crate::console::{Console, Format};
use crate::exit::{Exit, Failed, Result};

/// A query of the code graph spends a third of its time in the system's allocator.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let cli =
        match args::help::command().try_get_matches().and_then(|it| Cli::from_arg_matches(&it)) {
            Ok(cli) => cli,
            Err(error) => return misused(&error).into(),
        };
    let console = Console { format: format(&cli) };
    let is_gate = matches!(cli.command, Command::Gate(_));
    let unfit = |failed: Failed| Failed {
        exit: if is_gate { Exit::CannotJudge } else { failed.exit },
        ..failed
    };
    let exit = Context::new(cli.directory, console)
        .map_err(unfit)
        .and_then(|context| dispatch(&context, cli.command));
    exit.unwrap_or_else(|failed| {
        console.refusal(&failed.diagnostics);
        failed.exit
    })
    .into()
}

/// Clap's errors repeat what they refuse.
fn misused(error: &clap::Error) -> Exit {
    let (console, words) = (Console { format: Format::Text }, Vec::from_iter(std::env::args_os()));
    if !error.use_stderr() {
        let _ = error.print();
        return Exit::Success;
    }
    if words.windows(2).any(|pair| pair == ["telemetry", "record"]) {
        let fault =
            Diagnostic::error("an argument lacks its value, or has one that it does not take");
        console.refusal(&[fault.hint("see `forge telemetry record --help`")]);
        return Exit::Error;
    }
    match Redactor::default().redact(&error.render().to_string()) {
        Cow::Borrowed(_) => drop(error.print()),
        Cow::Owned(masked) => console.note(masked.trim_end()),
    }
    Exit::Usage
}

fn format(cli: &Cli) -> Format {
    match &cli.command {
        Command::Run(args) if args.dry_run && !args.headless && !cli.json => Format::Text,
        Command::Run(args) if args.headless || args.is_unattended() && !cli.json => {
            Format::Headless
        }
        Command::Run(_) if cli.json => Format::JsonLine,
        Command::Gate(args) if args.format == GateFormat::Json => Format::Json,
        _ if cli.json => Format::Json,
        _ => Format::Text,
    }
}

fn dispatch(context: &Context, command: Command) -> Result<Exit> {
    match command {
        Command::Run(args) => commands::run::run(context, &args),
        Command::Status { phase } => commands::status::status(context, phase.as_ref()),
        Command::Ui { phase, port } => commands::ui::ui(context, phase.as_ref(), port),
        Command::Report { phase, html, output } => {
            commands::report::report(context, phase.as_ref(), html, output.as_deref())
        }
        Command::Publish(args) => commands::publish::publish(context, &args),
        Command::Log(args) => commands::log::log(context, &args),
        Command::Plan(PlanCommand::Show(args)) => commands::plan::show(context, &args),
        Command::Plan(PlanCommand::Check { phase }) => {
            commands::plan::check(context, phase.as_ref())
        }
        Command::Plan(PlanCommand::New(args)) => commands::planning::new(context, &args),
        Command::Plan(PlanCommand::Critique { phase }) => {
            commands::planning::critique(context, phase)
        }
        Command::Plan(PlanCommand::Import { file, phase, tag }) => {
            commands::planning::import(context, &file, phase, tag.as_deref())
        }
        Command::Plan(PlanCommand::SuggestChecks { phase }) => {
            commands::checks::suggest(context, phase)
        }
        Command::Plan(PlanCommand::ConfirmChecks { phase, yes }) => {
            commands::checks::confirm(context, phase, yes)
        }
        Command::Answer { id, text, push } => {
            commands::answer::answer(context, id.as_deref(), text.as_deref(), push)
        }
        Command::Decide(args) => commands::decide::decide(context, args),
        Command::Review(args) => commands::review::review(context, &args),
        Command::Complete { phase, strict } => {
            commands::complete::complete(context, phase.as_ref(), strict)
        }
        Command::Next => commands::next::next(context),
        Command::Schema { name } => commands::reference::schema(context, &name),
        Command::Completions { shell } => commands::reference::completions(context, shell),
        Command::Man { folder } => commands::reference::man(context, &folder),
        Command::Approve { id, yes, push } => commands::approve::approve(context, &id, yes, push),
        Command::Reject { id, why, push } => commands::approve::reject(context, &id, &why, push),
        Command::Take { id } => commands::intervene::take(context, &id),
        Command::Resolve { id, allow_unverified } => {
            commands::run::resolve(context, &id, allow_unverified)
        }
        Command::Skip { id, why } => commands::intervene::skip(context, &id, why.as_deref()),
        Command::Gate(args) => commands::gate::gate(context, &args),
        Command::Graph(args) => commands::graph::graph(context, &args),
        Command::Memory(command) => commands::memory::memory(context, &command),
        Command::Telemetry(command) => commands::telemetry::telemetry(context, &command),
        Command::Stats { since } => commands::stats::stats(context, since),
        Command::Install(args) => commands::editor::install(context, &args),
        Command::Mcp => commands::mcp::mcp(context),
        Command::Hook { client } => commands::editor::hook(context, client),
        Command::Workflow(command) => commands::editor::workflow(context, &command),
        Command::Suggest { text } => commands::editor::suggest(context, &text),
        Command::Init => commands::init::init(context),
        Command::Doctor { phase, limits } => commands::doctor::doctor(context, phase, &limits),
        Command::Steer(args) => commands::steer::steer(context, &args),
        Command::Push { phase } => commands::push::push(context, phase.as_ref()),
        Command::Pause { finish } => commands::pause::pause(context, finish),
        Command::Bundle { file, phase } => {
            commands::bundle::bundle(context, file.as_deref(), phase.as_ref())
        }
        Command::Audit(AuditCommand::Verify) => commands::audit::verify(context),
        Command::Audit(AuditCommand::Rebuild) => commands::audit::rebuild(context),
        Command::Clean { logs: Some(age), .. } => commands::clean::logs(context, age),
        Command::Clean { logs: None, force } => commands::clean::clean(context, force),
        Command::Repair(RepairCommand::Decide { file }) => {
            commands::repair::decide(context, file.as_deref())
        }
        Command::Demo { folder } => commands::demo::demo(context, folder.as_deref()),
    }
}
