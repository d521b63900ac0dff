//! `forge gate delta`.

use std::path::Path;

use forge_core::Finding;
use forge_core::review::Gravity;
use forge_gates::delta::{Delta, Entry, Review};
use forge_repair::breaker::{self, Round, Trip};
use serde::Serialize;

use super::{Verdict, input};
use crate::commands::Context;
use crate::exit::{Exit, Result};

#[derive(Serialize)]
struct Compared<'a> {
    #[serde(flatten)]
    delta: &'a Delta,
    breaker: Option<&'static str>,
}

pub(super) fn judge(context: &Context, previous: &Path, current: &Path) -> Result<Verdict> {
    let (before, now) = (
        input::parsed(context, previous, Review::parse)?,
        input::parsed(context, current, Review::parse)?,
    );
    let (delta, trip) = (now.since(&before), breaker::check(&round(&before), &round(&now)));
    let (code, why) = match trip {
        Some(Trip::SameFinding(_)) => {
            (Some("same_finding"), "; a blocking or important one has stood for two rounds")
        }
        Some(_) => (Some("same_error"), "; the build fails as it did before"),
        None if now.build_error.is_some() => (None, "; the build fails"),
        None => (None, ""),
    };
    let lists =
        [("new", &delta.new), ("persisting", &delta.persisting), ("resolved", &delta.resolved)];
    let findings = lists.iter().flat_map(|(rule, list)| {
        list.iter().map(|it| {
            let finding = Finding::new(rule, format!("{}: {}", it.severity, it.issue));
            it.file.iter().fold(finding, |finding, file| finding.at(file, it.line))
        })
    });
    let summary =
        forge_core::text::list(lists.map(|(name, list)| format!("{} {name}", list.len()))) + why;
    let ok = !now.findings.iter().any(is_grave) && now.build_error.is_none();
    let verdict = Verdict::with(
        "delta",
        ok,
        summary,
        findings.collect(),
        &Compared { delta: &delta, breaker: code },
    );
    Ok(Verdict {
        exit: if code.is_some() { Exit::Gate } else { Exit::Finding },
        fails: |it| it.rule != "resolved",
        ..verdict
    })
}

fn round(review: &Review) -> Round {
    let grave = review.findings.iter().filter(|it| is_grave(it)).map(|it| it.fingerprint.clone());
    Round::reviewed(grave).with_output(review.build_error.as_deref().unwrap_or_default())
}

fn is_grave(entry: &Entry) -> bool {
    entry.severity != Gravity::Suggestion
}
