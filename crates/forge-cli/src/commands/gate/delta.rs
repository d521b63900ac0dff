//! `forge gate delta`.

use std::path::Path;

use forge_gates::Document;
use forge_gates::delta::{Delta, Review};
use forge_repair::breaker::{self, Round, Trip};
use serde::Serialize;

use super::Verdict;
use crate::commands::Context;
use crate::commands::input;
use crate::exit::{Exit, Result};

#[derive(Serialize)]
struct Compared<'a> {
    #[serde(flatten)]
    delta: &'a Delta,
    breaker: Option<&'static str>,
}

pub(super) fn judge(context: &Context, previous: &Path, current: &Path) -> Result<Verdict> {
    let read = |file| input::parsed(context, file, Document::Review, Review::parse);
    let (before, now) = (read(previous)?, read(current)?);
    let (delta, trip) = (now.since(&before), breaker::check(&round(&before), &round(&now)));
    let (code, why) = match trip {
        Some(Trip::SameFinding(_)) => {
            (Some("same_finding"), "; a blocking or important one has stood for two rounds")
        }
        Some(_) => (Some("same_error"), "; the build fails as it did before"),
        None if now.build_error.is_some() => (None, "; the build fails"),
        None => (None, ""),
    };
    let (new, persisting, resolved) =
        (delta.new.len(), delta.persisting.len(), delta.resolved.len());
    let summary = format!("{new} new, {persisting} persisting, {resolved} resolved{why}");
    let details = Compared { delta: &delta, breaker: code };
    let verdict = Verdict::with("delta", now.passes(), summary, delta.findings(), &details);
    Ok(Verdict {
        exit: if code.is_some() { Exit::Gate } else { Exit::Finding },
        fails: |it| it.rule != "resolved",
        ..verdict
    })
}

fn round(review: &Review) -> Round {
    Round::reviewed(review.grave().map(str::to_owned))
        .with_output(review.build_error.as_deref().unwrap_or_default())
}
