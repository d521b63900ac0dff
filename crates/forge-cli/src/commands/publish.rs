//! `forge publish`.

use forge_channels::{GitHub, Jira, Publication, Report, Terms};
use forge_core::Diagnostic;
use forge_core::text::headline;
use forge_exec::Project;
use forge_journal::PhaseState;
use serde::Serialize;
use serde_json::json;

use super::{Context, input};
use crate::args::publish::{Channel, PublishArgs};
use crate::console::{GREEN, RED, paint, plain};
use crate::exit::{Exit, Failed, Result};
use crate::settings;

#[derive(Serialize)]
struct Posted {
    channel: Channel,
    ok: bool,
    #[serde(flatten)]
    publication: Option<Publication>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<Diagnostic>,
}

pub(crate) fn publish(context: &Context, args: &PublishArgs) -> Result<Exit> {
    let mut all = [Channel::Pr, Channel::Jira].into_iter();
    let is_meant = |it: &Channel| args.target(*it).is_some() || args.ready && *it == Channel::Pr;
    if let Some(left_out) = all.find(|it| is_meant(it) && !args.channels().contains(it)) {
        let fault = Diagnostic::error(format!(
            "a flag is for the channel `{left_out}`, which is not among those to post to"
        ));
        return Err(Failed {
            exit: Exit::Usage,
            ..fault.hint(format!("add {left_out} to --channels, or leave the flag out")).into()
        });
    }
    let (project, console) = (context.shared_project()?, context.console);
    let (state, live) = project.state(args.phase.as_ref())?;
    if !state.started && !state.tasks.values().any(|task| task.stage.is_done()) {
        let fault = Diagnostic::error(format!(
            "phase {} has not been run, so there is nothing to publish",
            state.id
        ));
        return Err(fault.hint(format!("`forge run {}` starts it", state.id)).into());
    }
    let message = match &args.message_file {
        Some(file) => input::text(context, file)?,
        None => args.message.clone().unwrap_or_default(),
    };
    let report = Report::of(&state, live, &message, &project.redactor())?;
    let settings = settings::for_channels(project.root())?;
    let remote_url =
        project.repo().remote_url(&settings::from_file(project.root())?.remote.name)?;
    let yours = project.repo().current_branch()?.map(|it| it.to_string());
    let runs = state.branch.iter().flat_map(|it| it.target.iter().chain([&it.name]).cloned());
    let mut branches = Vec::from_iter(yours.into_iter().chain(runs));
    branches.dedup();
    let confirm = |question: &str| args.yes || console.confirms(question) == Some(true);

    let post = |channel| {
        let mut terms = Terms::new(&branches);
        (terms.append, terms.ready, terms.dry_run) = (args.append, args.ready, args.dry_run);
        (terms.target, terms.confirm) = (args.target(channel), &confirm);
        let outcome = match channel {
            Channel::Pr => {
                GitHub::new(settings.github.clone(), remote_url.as_deref()).publish(&report, terms)
            }
            Channel::Jira => {
                Jira::new(settings.jira.clone(), &project.name()).publish(&report, terms)
            }
        };
        let (mut publication, error) = match outcome {
            Ok(publication) => (Some(publication), None),
            Err(error) => (None, Some(error)),
        };
        let error = error.or_else(|| publication.as_mut()?.error.take());
        let warning = publication.as_ref().and_then(|it| lag(&project, &state, it));
        console.diagnostics(&Vec::from_iter(warning.into_iter().chain(error.clone())));
        Posted { channel, ok: error.is_none(), publication, error }
    };
    let posted = Vec::from_iter(args.channels().into_iter().map(post));
    let ok = posted.iter().all(|it| it.ok);
    let result = json!({"ok": ok, "dry_run": args.dry_run, "phase": state.id, "channels": posted, "markdown": report.markdown()});
    console.result(&result, || {
        let shown = if args.dry_run { plain(report.markdown()) + "\n" } else { String::new() };
        posted.iter().fold(shown, |text, it| text + &it.line(args.dry_run) + "\n")
    })?;
    Ok(if ok { Exit::Success } else { Exit::Error })
}

/// A reader would take the report for a description of what is in the pull request.
fn lag(project: &Project, state: &PhaseState, publication: &Publication) -> Option<Diagnostic> {
    let (repo, head) = (project.repo(), publication.head.as_ref()?);
    let last = state.tasks.get(state.last_completed.as_ref()?)?.commit()?;
    (repo.has(head) && !repo.is_ancestor(last, head).ok()?).then(|| {
        let fault = format!("the pull request lacks {}, which the report describes", last.short());
        Diagnostic::warning(fault).hint("push your branch")
    })
}

impl Posted {
    fn line(&self, dry_run: bool) -> String {
        let done = self.publication.iter().map(|Publication { effect, target, url, .. }| {
            let effect = if dry_run { format!("would be {effect}") } else { effect.to_string() };
            let url = url.as_ref().map(|url| format!(", {url}")).unwrap_or_default();
            format!("{}: {}", paint(GREEN, effect), plain(format!("{target}{url}")))
        });
        let failed = self
            .error
            .iter()
            .map(|it| format!("{}: {}", paint(RED, "failed"), plain(headline(&it.message, 300))));
        format!("{}: {}", self.channel, Vec::from_iter(done.chain(failed)).join("; "))
    }
}
