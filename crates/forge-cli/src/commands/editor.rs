//! `forge install`, `hook`, `workflow` and `suggest`.

use std::env;
use std::path::Path;

use forge_core::Diagnostic;
use forge_core::text::{count, shell_quote};
use forge_exec::Home;
use forge_mcp::{Client, Edit, Effect, Workplace};
use serde_json::json;

use super::{Context, input};
use crate::args::editor::{InstallArgs, WorkflowCommand};
use crate::console::{self, BOLD, DIM, GREEN, RED, paint, plain};
use crate::exit::{Exit, Result};
use crate::settings;

pub(crate) fn install(context: &Context, args: &InstallArgs) -> Result<Exit> {
    let (workplace, console) = (Workplace::find(&context.folder), context.console);
    let installation = match args.remove {
        true => workplace.uninstall(args.client)?,
        false => workplace.install(args.client, &args.command)?,
    };
    if !args.dry_run {
        installation.apply()?;
    }
    console.diagnostics(&Vec::from_iter(other_program(args)));
    let result =
        json!({"client": args.client, "dry_run": args.dry_run, "files": installation.files});
    console.result(&result, || {
        let files: String =
            installation.files.iter().map(|it| described(it, args.dry_run)).collect();
        let last = match () {
            () if args.dry_run => "Nothing was changed.".to_owned(),
            () if args.remove => return files,
            () => format!("Next: {}. Then ask for Forge by name.", args.client.next_step()),
        };
        format!("{files}\n{last}")
    })?;
    Ok(Exit::Success)
}

/// An error exits 1, which lets the call through. To some clients, 2 would deny it.
pub(crate) fn hook(context: &Context, client: Client) -> Result<Exit> {
    let answer = client.hook(&input::text(context, Path::new("-"))?, &context.folder)?;
    answer.map_or(Ok(()), |answer| context.console.print_line(&answer.to_string()))?;
    Ok(Exit::Success)
}

pub(crate) fn workflow(context: &Context, command: &WorkflowCommand) -> Result<Exit> {
    let workplace = Workplace::find(&context.folder);
    let redactor = || Home::of(&context.folder).redactor();
    let standing = match command {
        WorkflowCommand::Check => return check(context, &workplace),
        WorkflowCommand::Status => workplace.standing(&redactor())?,
        WorkflowCommand::Stop => workplace.stop(&redactor())?,
    };
    context.console.result(&standing, || plain(&standing))?;
    Ok(Exit::Success)
}

pub(crate) fn suggest(context: &Context, request: &str) -> Result<Exit> {
    let workplace = Workplace::find(&context.folder);
    let suggestion = workplace.suggest(request, &settings::for_suggestions(workplace.root())?)?;
    if context.console.is_json() || !suggestion.matches.is_empty() {
        context.console.result(&suggestion, || plain(&suggestion))?;
    }
    Ok(Exit::Success)
}

fn check(context: &Context, workplace: &Workplace) -> Result<Exit> {
    let catalog = workplace.catalog();
    let (workflows, faults) = (catalog.list(), catalog.faults());
    let errors = faults.iter().filter(|fault| fault.is_error()).count();
    let result = json!({"ok": errors == 0, "workflows": workflows, "faults": faults});
    context.console.result(&result, || {
        let width = workflows.iter().map(|it| it.id.len()).max().unwrap_or(0);
        let rows = workflows.iter().map(|it| {
            let source = it
                .file
                .as_ref()
                .map_or_else(|| "built in".to_owned(), |file| file.display().to_string());
            let note = paint(DIM, format!("({}, {source})", count(it.steps, "step")));
            format!("{}  {} {note}\n", paint(BOLD, format!("{:width$}", it.id)), plain(&it.name))
        });
        let listed = faults.iter().map(|fault| format!("\n{}\n", console::render(fault)));
        let tally =
            format!("{}, {}", count(errors, "error"), count(faults.len() - errors, "warning"));
        format!(
            "{}\n{}: {tally}",
            rows.chain(listed).collect::<String>(),
            count(workflows.len(), "workflow")
        )
    })?;
    Ok(if errors == 0 { Exit::Success } else { Exit::Error })
}

fn described(edit: &Edit, is_dry: bool) -> String {
    let word = match edit.effect {
        Effect::Created => "create",
        Effect::Updated => "update",
        Effect::Removed => "remove",
        Effect::Kept => return format!("kept       {}, which is your own\n", edit.path.display()),
        _ => return format!("unchanged  {}\n", edit.path.display()),
    };
    if !is_dry {
        return format!("{:9}  {}\n", format!("{word}d"), edit.path.display());
    }
    let redactor = forge_redact::Redactor::default();
    let [before, after] =
        [&edit.before, &edit.after].map(|it| redactor.redact(it.as_deref().unwrap_or_default()));
    let diff = similar::TextDiff::from_lines(&*before, &*after);
    let lines = diff.iter_all_changes().filter_map(|line| {
        let style = match line.tag() {
            similar::ChangeTag::Insert => GREEN,
            similar::ChangeTag::Delete => RED,
            similar::ChangeTag::Equal => return None,
        };
        Some(format!("  {}\n", paint(style, format!("{} {}", line.tag(), line.value().trim_end()))))
    });
    format!(
        "{}\n{}",
        paint(BOLD, format!("would {word} {}", edit.path.display())),
        lines.collect::<String>()
    )
}

/// Other tools install a `forge` too.
fn other_program(args: &InstallArgs) -> Option<Diagnostic> {
    let own = env::current_exe().and_then(|it| it.canonicalize()).ok().filter(|_| !args.remove)?;
    let path = env::var_os("PATH").unwrap_or_default();
    let found =
        env::split_paths(&path).map(|folder| folder.join(&args.command)).find(|it| it.is_file());
    let message = match found.and_then(|it| it.canonicalize().ok()) {
        Some(found) if found == own => return None,
        Some(found) => format!("`{}` is {}, and not this program", args.command, found.display()),
        None => format!("`{}` is not on PATH, so {} cannot start it", args.command, args.client),
    };
    let own = shell_quote(&own.to_string_lossy());
    Some(
        Diagnostic::warning(message)
            .hint(format!("put this one first on PATH, or install again with --command {own}")),
    )
}
