//! `forge review`.

use forge_core::Usage;
use forge_core::review::{Concern, Fate, Verdict};
use forge_core::text::count;
use forge_exec::{RangeReview, ReviewRequest};
use forge_gates::delta;
use serde::Serialize;

use super::change::{self, Range};
use super::{Context, input};
use crate::args::{Limits, ReviewArgs};
use crate::console::{GREEN, RED, paint, plain};
use crate::exit::{Exit, Failed, Result};
use crate::interrupt::Interrupt;
use crate::settings;

/// `forge gate delta` reads `findings`, and `forge gate scope --rejected` reads `rejected`.
#[derive(Serialize)]
struct Reviewed<'a> {
    ok: bool,
    criteria: Vec<Judged<'a>>,
    findings: &'a [Concern],
    accepted: Vec<&'a Concern>,
    rejected: Vec<&'a Concern>,
    deferred: Vec<&'a Concern>,
    usage: Usage,
}

#[derive(Serialize)]
struct Judged<'a> {
    id: &'a str,
    text: &'a str,
    verdict: Verdict,
    evidence: &'a str,
}

pub(crate) fn review(context: &Context, args: &ReviewArgs) -> Result<Exit> {
    let unjudged = |failed: Failed| Failed {
        exit: if failed.exit == Exit::CtrlC { failed.exit } else { Exit::CannotJudge },
        ..failed
    };
    let review = ask(context, args).map_err(unjudged)?;
    let RangeReview { criteria, findings, usage, .. } = &review;
    let with = |fate| findings.iter().filter(|it| it.fate == fate).collect::<Vec<_>>();
    let criteria = criteria.iter().map(|(it, said)| Judged {
        id: &it.id,
        text: &it.text,
        verdict: said.verdict,
        evidence: &said.evidence,
    });
    let (accepted, rejected, deferred) =
        (with(Fate::Accepted), with(Fate::Rejected), with(Fate::Deferred));
    let ok = review.has_passed();
    let reviewed = Reviewed {
        ok,
        criteria: criteria.collect(),
        findings,
        accepted,
        rejected,
        deferred,
        usage: *usage,
    };
    context.console.result(&reviewed, || render(&reviewed))?;
    Ok(if ok { Exit::Success } else { Exit::Finding })
}

fn ask(context: &Context, args: &ReviewArgs) -> Result<RangeReview> {
    let (project, range) =
        (context.project()?, Range::parse(&change::repo(&context.folder)?, &args.range)?);
    let mut request = ReviewRequest::new(range.base, range.tip);
    request.plan = args.plan.as_ref().map(|id| project.task_id(id, None)).transpose()?;
    if let Some(file) = &args.previous {
        request.previous =
            input::parsed(context, file, forge_gates::Document::Review, delta::Review::parse)?;
    }
    let interrupt = Interrupt::watch()?;
    let sitting =
        context.sitting(settings::options(project.root(), &Limits::default())?, &interrupt);
    project.review(&request, sitting).map_err(|error| interrupt.explain(error))
}

fn render(Reviewed { ok, criteria, findings, accepted, usage, .. }: &Reviewed) -> String {
    let criteria = criteria
        .iter()
        .map(|it| format!("{:12}  {} {}\n{:14}{}\n", it.verdict, it.id, it.text, "", it.evidence));
    let findings =
        findings.iter().map(|it| format!("{:12}  {it}\n{:14}{}\n", it.fate, "", it.reason));
    let word = if *ok { paint(GREEN, "passed") } else { paint(RED, "failed") };
    format!(
        "{}review {word}: {} accepted; {usage}",
        plain(criteria.chain(findings).collect::<String>()),
        count(accepted.len(), "finding")
    )
}
