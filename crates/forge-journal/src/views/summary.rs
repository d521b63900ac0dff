//! A task's summary file: Forge's own record of it, and the reading of anyone's.

use forge_core::markdown::{code, fenced};
use forge_core::text::{count, list};
use forge_core::{FrontMatter, Gate, Reach, Strength};

use super::{bullets, review, section};
use crate::{Task, TaskView};

const AUTHOR: &str = "forge";

/// The summary of a task that Forge saw done. `changed` lists the files of its commit.
///
/// A summary that someone else had written in its place is kept, as `earlier`.
pub fn render(task: &Task, changed: &[String], earlier: Option<&str>) -> String {
    let view = TaskView::of(task, false);
    let commit = view.commit.map(|commit| format!("commit: {commit}\n")).unwrap_or_default();
    let words =
        task.lineage().iter().filter(|it| !task.fixed_by_person && !it.words.is_empty()).map(
            |it| match it.rework {
                Some(round) => format!("In round {round} of rework: {}", it.words),
                None => it.words.clone(),
            },
        );
    let words = words.collect::<Vec<_>>().join("\n\n");
    let quoted = |text: &str| if text.trim().is_empty() { String::new() } else { fenced(text) };
    let findings = task
        .evidence()
        .into_iter()
        .flat_map(|evidence| &evidence.gates)
        .filter(|gate| gate.gate != Gate::Review)
        .flat_map(|gate| &gate.findings);
    let title = "An earlier summary";
    let earlier = match earlier {
        Some(text) if FrontMatter::parse(text).value("written_by") == Some(AUTHOR) => {
            forge_core::markdown::section(text, title).map(|kept| format!("\n{kept}\n"))
        }
        other => other.map(|text| section(title, &quoted(text))),
    };
    [
        format!("---\nschema_version: 1\nwritten_by: {AUTHOR}\ntask: \"{}\"\nstatus: {}\n{commit}attempts: {}\n---\n\n", view.id, view.status, view.attempts),
        format!("# {}: {}\n\nOutcome: {} ({}).\n", view.id, view.name, view.status, view.detail),
        section("Evidence", &evidence(task)),
        section("Receipt", &review::receipt(task)),
        section("Review findings", &bullets(review::findings(task, false))),
        section("Follow-ups", &bullets(review::findings(task, true))),
        section("Decisions", &bullets(task.decisions.iter().map(|it| code(&it.to_string())))),
        section("What the gates found", &bullets(findings.map(|finding| code(&finding.to_string())))),
        section("Files changed", &bullets(changed.iter().map(|path| code(path)))),
        section("Reach", &task.evidence().and_then(|it| it.reach.as_ref()).map(reach).unwrap_or_default()),
        section("What the agent said", &quoted(&words)),
        earlier.unwrap_or_default(),
    ]
    .concat()
}

/// Whether a summary counts its task as done: it does unless its status says otherwise.
pub fn says_done(text: &str) -> bool {
    let front = FrontMatter::parse(text);
    let lower = text.to_lowercase();
    let stated = lower.lines().filter_map(|line| {
        let (label, value) = line.split_once([':', '—'])?;
        let label = label.trim_matches(|c: char| !c.is_alphanumeric());
        matches!(label, "status" | "self-check" | "outcome" | "result").then_some(value)
    });
    let under_heading = forge_core::markdown::section(&lower, "status")
        .and_then(|body| body.lines().skip(1).find(|l| !l.trim().is_empty()));
    // Forge's own summary quotes the agent, whose words must not overrule it.
    let values: Vec<&str> = match front.value("written_by") {
        Some(AUTHOR) => front.value("status").into_iter().collect(),
        _ => stated.chain(under_heading).collect(),
    };
    let is_unfinished = |value: &&str| {
        let first = value.split(|c: char| !c.is_alphanumeric()).find(|word| !word.is_empty());
        first.is_some_and(|word| {
            ["fail", "partial", "paused", "blocked", "incomplete"]
                .iter()
                .any(|bad| word.starts_with(bad))
        })
    };
    !text.trim().is_empty() && !values.iter().any(is_unfinished)
}

/// What was and was not checked, as a list.
pub(super) fn evidence(task: &Task) -> String {
    let Some(evidence) = task.evidence() else { return String::new() };
    let checks = evidence.checks.iter().map(|check| match &check.known_failures {
        None => format!("Passed, {}: {}", check.origin, code(&check.command)),
        Some(_) => format!(
            "Weaker evidence, {}: {} fails, but in no way that it did not before",
            check.origin,
            code(&check.command)
        ),
    });
    let none = (evidence.strength() == Strength::Unverified)
        .then(|| "Unverified: no check ran on this change.".to_owned());
    let obsolete = task.obsolete.iter().map(|(command, by)| {
        format!(
            "Obsolete: {} no longer passes since {by}, which depends on this task",
            code(command.as_str())
        )
    });
    let not_checked = evidence.not_checked.iter().map(|what| format!("Not checked: {what}"));
    let gates = (!evidence.gates.is_empty()).then(|| {
        format!(
            "Gates: {}",
            evidence.gates.iter().map(ToString::to_string).collect::<Vec<_>>().join("; ")
        )
    });
    bullets(none.into_iter().chain(checks).chain(obsolete).chain(not_checked).chain(gates))
}

fn reach(reach: &Reach) -> String {
    let extent = match reach {
        Reach::Known(extent) => extent,
        Reach::Unknown(why) => {
            return format!("Not known, as there is no code graph: {}", code(why));
        }
    };
    let some = |paths: &[String], all: usize| {
        let rest = (all > paths.len()).then(|| format!("and {} more", all - paths.len()));
        list(paths.iter().map(|path| code(path)).chain(rest))
    };
    let dependents = match extent.files {
        0 => "No other file depends on the change.".to_owned(),
        all => format!(
            "It reaches {}, {} directly: {}",
            count(all, "other file"),
            extent.direct,
            some(&extent.nearest, all)
        ),
    };
    let tests = match extent.tests {
        0 => "No test reaches it.".to_owned(),
        all => format!("Tests that reach it: {}", some(&extent.nearest_tests, all)),
    };
    let unread = (extent.unread > 0).then(|| {
        format!("The graph cannot tell what depends on {}.", count(extent.unread, "changed file"))
    });
    let symbols =
        format!("By the code graph, the change touches {}.", count(extent.symbols, "symbol"));
    bullets([symbols, dependents, tests].into_iter().chain(unread))
}

#[cfg(test)]
mod tests {
    use super::says_done;

    #[test]
    fn a_summary_is_done_unless_its_status_says_otherwise() {
        for (text, done) in [
            ("# Summary\nFixed the test that failed.\nResult: 12 passed, 0 failed", true),
            ("---\nstatus: complete\n---\n## Self-Check: PASSED", true),
            ("---\nwritten_by: forge\nstatus: landed\n---\n```\nStatus: failed\n```", true),
            ("---\nstatus: \"Partial\"\n---\n", false),
            ("**Status:** ❌ Failed", false),
            ("## Status\n\nPaused at a checkpoint", false),
            ("## Self-Check: FAILED", false),
            ("\n", false),
        ] {
            assert_eq!(says_done(text), done, "{text}");
        }
    }
}
