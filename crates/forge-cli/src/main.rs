//! The `forge` command: arguments in, rendering out.

mod args;
mod commands;
mod console;
mod exit;
mod progress;
mod settings;

use std::process::ExitCode;

use clap::Parser;

use crate::args::{Cli, Command, PlanCommand, RepairCommand};
use crate::commands::Context;
use crate::console::Console;
use crate::exit::{Exit, Result};

fn main() -> ExitCode {
    let cli = Cli::parse();
    let console = Console::new(cli.json);
    let exit =
        Context::new(cli.directory, console).and_then(|context| dispatch(&context, cli.command));
    exit.unwrap_or_else(|failed| {
        console.refusal(&failed.diagnostics);
        failed.exit
    })
    .into()
}

fn dispatch(context: &Context, command: Command) -> Result<Exit> {
    match command {
        Command::Run(args) => commands::run::run(context, &args),
        Command::Status { phase } => commands::status::status(context, phase.as_ref()),
        Command::Log(args) => commands::log::log(context, &args),
        Command::Plan(PlanCommand::Show(args)) => commands::plan::show(context, &args),
        Command::Plan(PlanCommand::Check { phase }) => {
            commands::plan::check(context, phase.as_ref())
        }
        Command::Take { id } => commands::intervene::take(context, &id),
        Command::Resolve { id, allow_unverified } => {
            commands::run::resolve(context, &id, allow_unverified)
        }
        Command::Skip { id, why } => commands::intervene::skip(context, &id, why.as_deref()),
        Command::Init => commands::init::init(context),
        Command::Doctor { phase, limits } => commands::doctor::doctor(context, phase, &limits),
        Command::Clean { force } => commands::clean::clean(context, force),
        Command::Repair(RepairCommand::Decide { file }) => {
            commands::repair::decide(context, file.as_deref())
        }
        Command::Demo { folder } => commands::demo::demo(context, folder.as_deref()),
    }
}
