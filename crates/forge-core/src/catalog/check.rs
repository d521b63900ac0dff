//! Faults that only show when plans are seen together, and verifies that prove nothing.

use super::{Catalog, Phase};
use crate::text::{headline, list};
use crate::{DagError, Diagnostic, Flaw, PhaseId, Plan, TaskId, Verify, dag};

pub(super) fn faults(catalog: &Catalog, only: Option<&PhaseId>) -> Vec<Diagnostic> {
    let wanted = |phase: &PhaseId| only.is_none_or(|only| only == phase);
    let mut faults = catalog.faults.clone();
    for phase in catalog.phases().filter(|phase| wanted(&phase.id)) {
        faults.extend(phase.faults.iter().cloned());
        let suggestions = phase.suggestions.checks.iter();
        faults.extend(
            suggestions.filter_map(|it| {
                it.fault(catalog.plan(&it.plan).map(AsRef::as_ref), &phase.folder)
            }),
        );
        for plan in phase.tasks() {
            faults.extend(unknown_dependencies(catalog, plan));
            faults.extend(weak_checks(plan));
        }
    }
    let nodes: Vec<_> =
        catalog.phases().flat_map(Phase::tasks).map(|plan| catalog.node(plan)).collect();
    let cycles =
        dag::cycles(&nodes).into_iter().filter(|cycle| cycle.iter().any(|id| wanted(id.phase())));
    faults.extend(cycles.filter_map(|ids| cycle(catalog, ids)));
    faults.sort_by(|a, b| a.location.cmp(&b.location));
    faults
}

fn unknown_dependencies<'a>(
    catalog: &'a Catalog,
    plan: &'a Plan,
) -> impl Iterator<Item = Diagnostic> + 'a {
    plan.dependencies.iter().filter(|d| catalog.plan(&d.id).is_none()).map(move |dependency| {
        let phase = dependency.id.phase();
        let numbers: Vec<&str> =
            catalog.phase(phase).into_iter().flat_map(Phase::plans).map(|p| p.id.plan()).collect();
        let hint = match numbers[..] {
            [] => format!("there are no plans for phase {phase}"),
            [only] => format!("phase {phase} has only plan {only}"),
            [first, _, _, .., last] => format!("phase {phase} has plans {first} to {last}"),
            _ => format!("phase {phase} has plans {}", list(&numbers)),
        };
        Diagnostic::error(format!(
            "plan {} depends on {}, which does not exist",
            plan.id, dependency.id
        ))
        .at(&plan.location.file, dependency.line.unwrap_or(plan.location.line))
        .hint(hint)
    })
}

fn cycle(catalog: &Catalog, ids: Vec<TaskId>) -> Option<Diagnostic> {
    let plan = catalog.plan(ids.first()?)?;
    let line = plan.dependencies.iter().find(|d| Some(&d.id) == ids.get(1)).and_then(|d| d.line);
    let fault = Diagnostic::error(DagError::Cycle(ids).to_string())
        .hint("each of these depends on the next; remove one of the dependencies");
    Some(fault.at(&plan.location.file, line.unwrap_or(plan.location.line)))
}

fn weak_checks(plan: &Plan) -> impl Iterator<Item = Diagnostic> {
    let flawed = plan.verifies().filter_map(move |verify| {
        let Verify::Command { script, line } = verify else { return None };
        let is_replaced = plan.confirmed.iter().any(|(words, _)| words == script.as_str());
        let flaw = script.flaw().filter(|_| !is_replaced)?;
        let hint = match flaw {
            Flaw::CannotFail => {
                "let the command exit non-zero on failure; drop any `|| echo` or `|| true`"
            }
            Flaw::NeverExits => {
                "start the server in the background and test it, or use a command that ends"
            }
        };
        let command = headline(&script.as_str().lines().collect::<Vec<_>>().join("; "), 80);
        let message =
            format!("a verify of plan {} {flaw}, so it is no evidence: {command}", plan.id);
        Some(Diagnostic::warning(message).at(&plan.location.file, *line).hint(hint))
    });
    let checkpoints = plan.steps.iter().filter(|step| step.checkpoint).map(move |step| {
        Diagnostic::warning(format!("plan {} has a checkpoint, which needs a person", plan.id))
            .at(&plan.location.file, step.line)
            .hint("a run carries out the rest of the plan, and then waits for `forge approve`")
    });
    let planning = plan.files.iter().find(|file| file.is_planning()).map(|file| {
        Diagnostic::warning(format!(
            "plan {} lists {file}, but changes under .planning/ never land",
            plan.id
        ))
        .at(&plan.location.file, plan.location.line)
        .hint("have the task write to another folder")
    });
    let elsewhere = plan.verifies().filter_map(move |verify| {
        let Verify::Command { script, line } = verify else { return None };
        let mapped = plan.author_roots.map_text(script.as_str(), "WORKTREE".as_ref());
        let path = regex!(r#"(?:^|[\s"'=])(/(?:Users|home)/[^\s"';&|)]+)"#).captures(&mapped)?[1]
            .to_owned();
        let fault = Diagnostic::warning(format!(
            "a verify of plan {} names {path}, which is not in the worktree",
            plan.id
        ));
        Some(
            fault
                .at(&plan.location.file, *line)
                .hint("if that is in the project, write it from the repository's root"),
        )
    });
    flawed.chain(checkpoints).chain(planning).chain(elsewhere)
}
