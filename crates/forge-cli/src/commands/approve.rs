//! `forge approve` and `forge reject`.

use forge_core::Diagnostic;
use forge_core::text::{list, visible};
use forge_exec::{Options, Project, Proposal, Ruled};
use serde::Serialize;

use super::Context;
use crate::args::Limits;
use crate::console::{BOLD, Console, GREEN, RED, paint, plain};
use crate::exit::{Exit, Result};
use crate::settings;

#[derive(Serialize)]
struct Answered<'a> {
    approved: bool,
    #[serde(flatten)]
    proposal: &'a Proposal,
    #[serde(flatten)]
    ruled: Option<Ruled>,
}

pub(crate) fn approve(context: &Context, id: &str, yes: bool, push: bool) -> Result<Exit> {
    let (project, options, proposal) = open(context, id, push)?;
    let console = context.console;
    if console.is_json() {
        console.note(render(&proposal))
    } else {
        console.print(&render(&proposal))?
    }
    if !yes && !confirms(console, &proposal)? {
        let text = || {
            format!("{0} still waits. `forge reject {0} --why TEXT` sends it back.", proposal.id)
        };
        console.result(&Answered { approved: false, proposal: &proposal, ruled: None }, text)?;
        return Ok(Exit::NeedsPerson);
    }
    rule(context, project, options, &proposal, None)
}

pub(crate) fn reject(context: &Context, id: &str, why: &str, push: bool) -> Result<Exit> {
    if why.trim().is_empty() {
        return Err(Diagnostic::error("--why is empty")
            .hint("say what the next attempt should do differently")
            .into());
    }
    let (project, options, proposal) = open(context, id, push)?;
    rule(context, project, options, &proposal, Some(why.to_owned()))
}

fn open(context: &Context, id: &str, push: bool) -> Result<(Project, Options, Proposal)> {
    let limits = Limits { push, ..Limits::default() };
    let project = context.shared_project_under(&limits)?;
    let options = settings::options(project.root(), &limits)?;
    project.approver(&options)?;
    let proposal = project.proposal(&project.task_id(id, None)?)?;
    Ok((project, options, proposal))
}

fn rule(
    context: &Context,
    project: Project,
    options: Options,
    proposal: &Proposal,
    rejection: Option<String>,
) -> Result<Exit> {
    let (id, approved) = (&proposal.id, rejection.is_none());
    if !options.remote.push {
        context.warn_if_shared(&project, id.phase(), "`forge push` sends it");
    }
    let ruled = project.rule(proposal, rejection, options)?;
    context.console.diagnostics(&ruled.errors);
    let exit =
        if ruled.errors.iter().any(Diagnostic::is_error) { Exit::Error } else { Exit::Success };
    let who = if ruled.is_live {
        "The active run".to_owned()
    } else {
        format!("`forge run {}`", id.phase())
    };
    let text = match approved {
        true => format!(
            "\n{id} is approved by {}. {who} checks it again on the tip and lands it.",
            ruled.by
        ),
        false => format!(
            "{id} is sent back. {who} gives it to an agent with your reason, and uses no retry."
        ),
    };
    context.console.result(&Answered { approved, proposal, ruled: Some(ruled) }, || plain(text))?;
    Ok(exit)
}

fn confirms(console: Console, Proposal { id, .. }: &Proposal) -> Result<bool> {
    console.confirms(&format!("\nApprove this change of {id}?")).ok_or_else(|| {
        let fault =
            Diagnostic::error(format!("{id} is not approved: there is no terminal to ask at"));
        fault.hint("read the diff, then pass --yes").into()
    })
}

/// The reasons come last, where they are still in sight after a long diff.
fn render(Proposal { id, name, hold, diff, .. }: &Proposal) -> String {
    let lines = diff.split('\n').map(|line| match (line.as_bytes().first(), visible(line)) {
        (Some(b'+'), line) => paint(GREEN, line),
        (Some(b'-'), line) => paint(RED, line),
        (Some(b'd'), line) => paint(BOLD, line),
        (_, line) => line,
    });
    let diff = if diff.is_empty() {
        "It changes no file.\n".to_owned()
    } else {
        lines.collect::<Vec<_>>().join("\n")
    };
    let reasons: String =
        hold.reasons.iter().map(|reason| format!("  {}\n", plain(reason))).collect();
    let passed = list(hold.evidence.checks.iter().map(|check| format!("`{}`", check.command)));
    let remarks: String = hold
        .evidence
        .gates
        .iter()
        .flat_map(|gate| &gate.findings)
        .map(|finding| format!("Also: {}\n", plain(finding)))
        .collect();
    let title = paint(BOLD, format!("{id} ({name}) waits because:"));
    format!(
        "{diff}\n{title}\n{reasons}{remarks}Evidence: {}. {}",
        hold.evidence.strength(),
        plain(passed)
    )
}
