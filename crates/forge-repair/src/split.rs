//! Splits one plan into two halves, from an agent's proposal or by a fixed rule.
//!
//! Either way the first half takes the dependencies, and the second depends on the first and keeps
//! the whole original verify. A split can therefore reorder work, but never lower the bar.

use std::path::PathBuf;

use forge_core::text::{headline, list};
use forge_core::{Draft, PathPattern, Plan, Reference, Step, TaskId, Verify};
use serde::Deserialize;

use crate::area;

/// The two halves that an agent proposes.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Proposal {
    /// The half that runs first.
    pub first: Part,
    /// The half that builds on it.
    pub second: Part,
}

impl Proposal {
    /// Those two, in order.
    pub fn new(first: Part, second: Part) -> Self {
        Self { first, second }
    }
}

/// One proposed half.
#[derive(Clone, Debug, Deserialize)]
#[non_exhaustive]
pub struct Part {
    /// A name of one line.
    pub name: String,
    /// What to do.
    pub action: String,
    /// What it writes.
    #[serde(default)]
    pub files: Vec<PathPattern>,
    /// A command that checks this half alone. The second half's is ignored.
    #[serde(default)]
    pub verify: Option<String>,
}

impl Part {
    /// A half with that work.
    pub fn new(
        name: String,
        action: String,
        files: Vec<PathPattern>,
        verify: Option<String>,
    ) -> Self {
        Self { name, action, files, verify }
    }
}

/// A half, as the plan file to write.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Half {
    /// Its id.
    pub id: TaskId,
    /// Its file, from the repository's root.
    pub path: PathBuf,
    /// The file's text.
    pub text: String,
}

/// Why a split is not valid.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Invalid {
    /// There is nothing to put in a second half.
    #[error("the task has one step and fewer than two files")]
    Indivisible,
    /// A half says nothing.
    #[error("a half has no name or no action")]
    Empty,
    /// A half claims a file that the task did not own.
    #[error("{0} is not a file of the task")]
    ForeignFile(PathPattern),
    /// A file of the task is in neither half.
    #[error("{0} is in neither half")]
    DroppedFile(PathPattern),
    /// The first half's verify is prose, cannot fail or never exits.
    #[error("the first half's verify is not a command that can fail")]
    ToothlessVerify,
    /// Nothing could check the first half.
    #[error("the first half would have neither a verify of its own nor a project check")]
    Unchecked,
}

/// Validates an agent's proposal. `checked_anyway` says that a half needs no verify of its own,
/// as when there is a project check.
pub fn from_proposal(
    plan: &Plan,
    proposal: &Proposal,
    checked_anyway: bool,
) -> Result<[Half; 2], Invalid> {
    let parts = [&proposal.first, &proposal.second];
    if parts.iter().any(|part| part.name.trim().is_empty() || part.action.trim().is_empty()) {
        return Err(Invalid::Empty);
    }
    let proposed = || parts.iter().flat_map(|part| &part.files);
    let is_owned = |file: &PathPattern| {
        plan.files.is_empty()
            || plan
                .files
                .iter()
                .any(|own| own == file || !file.is_glob() && own.covers(file.as_str()))
    };
    if let Some(file) = proposed().find(|file| !is_owned(file)) {
        return Err(Invalid::ForeignFile(file.clone()));
    }
    if let Some(file) = plan.files.iter().find(|own| !proposed().any(|file| file.overlaps(own))) {
        return Err(Invalid::DroppedFile(file.clone()));
    }
    let verify = Verify::classify(proposal.first.verify.as_deref().unwrap_or_default(), 1);
    if verify.iter().any(|verify| verify.evidence().is_none()) {
        return Err(Invalid::ToothlessVerify);
    }
    let [mut first, mut second] =
        parts.map(|part| draft(headline(&part.name, 72), part.action.clone(), part.files.clone()));
    // The agent's words may leave something out, and the second half answers for the whole.
    second.action += &format!(
        "\n\nOnce this half is done, all of the original task must hold:\n\n{}",
        actions(&plan.steps)
    );
    first.verify = verify;
    link(plan, first, second, checked_anyway)
}

/// Splits between the plan's inner tasks, else between its areas, else between its files.
pub fn deterministic(plan: &Plan, checked_anyway: bool) -> Result<[Half; 2], Invalid> {
    let working = plan.steps.iter().filter(|step| !step.checkpoint).count();
    let [first, second] =
        if working >= 2 { by_steps(plan, checked_anyway) } else { by_files(plan)? };
    link(plan, first, second, checked_anyway)
}

fn by_steps(plan: &Plan, checked_anyway: bool) -> [Draft; 2] {
    let has_work = |steps: &[Step]| steps.iter().any(|step| !step.checkpoint);
    let is_checked =
        |steps: &[Step]| steps.iter().flat_map(|s| &s.verify).any(|v| v.evidence().is_some());
    let cuts = (1..plan.steps.len())
        .filter(|&cut| has_work(&plan.steps[..cut]) && has_work(&plan.steps[cut..]));
    let best = cuts.min_by_key(|&cut| {
        (!checked_anyway && !is_checked(&plan.steps[..cut]), (2 * cut).abs_diff(plan.steps.len()))
    });
    let (first, second) = plan.steps.split_at(best.unwrap_or(1));
    let mut drafts = [first, second].map(|steps| {
        // A step that lists no files may write any of the plan's.
        let unknown = steps.iter().any(|step| step.files.is_empty() && !step.checkpoint);
        let files = plan
            .files
            .iter()
            .filter(|file| unknown || steps.iter().any(|s| s.files.contains(file)));
        let mut half = draft(String::new(), actions(steps), files.cloned().collect());
        half.verify = steps.iter().flat_map(|step| step.verify.clone()).collect();
        half
    });
    let unclaimed = |file: &&PathPattern| !drafts.iter().any(|draft| draft.files.contains(file));
    let unclaimed: Vec<_> = plan.files.iter().filter(unclaimed).cloned().collect();
    drafts[1].files.extend(unclaimed);
    drafts
}

fn by_files(plan: &Plan) -> Result<[Draft; 2], Invalid> {
    let mut groups: Vec<Vec<PathPattern>> =
        area::group(&plan.files).into_iter().map(|area| area.files).collect();
    if groups.len() < 2 {
        groups = plan.files.iter().map(|file| vec![file.clone()]).collect();
    }
    if groups.len() < 2 {
        return Err(Invalid::Indivisible);
    }
    let (first, second) = groups.split_at(groups.len().div_ceil(2));
    Ok([first.concat(), second.concat()].map(|files| {
        let action = format!(
            "Do only the part of the following that belongs in {}.\n\n{}",
            list(&files),
            actions(&plan.steps)
        );
        draft(String::new(), action, files)
    }))
}

fn draft(name: String, action: String, files: Vec<PathPattern>) -> Draft {
    let mut draft = Draft::new(name, action);
    draft.files = files;
    draft
}

fn actions(steps: &[Step]) -> String {
    let describe = |step: &Step| {
        let title = if steps.len() > 1 { step.name.as_str() } else { "" };
        let done =
            if step.done.is_empty() { String::new() } else { format!("Done when: {}", step.done) };
        format!("{title}\n\n{}\n\n{done}", step.action).trim().to_owned()
    };
    steps.iter().map(describe).collect::<Vec<_>>().join("\n\n")
}

fn link(
    plan: &Plan,
    mut first: Draft,
    mut second: Draft,
    checked_anyway: bool,
) -> Result<[Half; 2], Invalid> {
    if !checked_anyway && !first.verify.iter().any(|verify| verify.evidence().is_some()) {
        return Err(Invalid::Unchecked);
    }
    let [a, b] = plan.id.halves();
    let context = [context(plan, &first, &second), context(plan, &second, &first)];
    first.dependencies = plan.dependencies.iter().map(|d| d.id.clone()).collect();
    (second.dependencies, second.verify) = (vec![a.clone()], plan.verifies().cloned().collect());
    let notes = [
        format!("This is the first half of {}; {b} does the rest.", plan.id),
        format!("This is the second half of {}; {a} has landed.", plan.id),
    ];
    Ok([(0, a, first), (1, b, second)].map(|(index, id, mut draft)| {
        let action = format!(
            "{}\n\n{}",
            format!("{} {}", notes[index], plan.objective).trim_end(),
            draft.action
        );
        if draft.name.is_empty() {
            draft.name = format!("{} ({} of 2)", headline(&plan.name, 62), index + 1);
        }
        (draft.decomposed_from, draft.split_of) = (Some(plan.id.clone()), Some(plan.fingerprint()));
        (draft.persona, draft.declared_wave) = (plan.persona.clone(), plan.declared_wave);
        (draft.context, draft.action) = (context[index].clone(), action);
        Half {
            path: plan.location.file.with_file_name(plan.format.plan_name(&id)),
            text: draft.render(),
            id,
        }
    }))
}

/// The plan's context, less the files that only the other half works on.
fn context(plan: &Plan, ours: &Draft, theirs: &Draft) -> Vec<Reference> {
    let needed = |r: &&Reference| ours.files.contains(&r.path) || !theirs.files.contains(&r.path);
    plan.context.iter().filter(needed).cloned().collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use forge_core::AuthorRoots;
    use serde_json::json;

    use super::*;

    const WIDE: &str = "<task><action>Build it.</action><dependencies>02</dependencies>\
        <files>api/a.rs, ui/b.ts</files><verify>make api ui && test -f x</verify></task>";

    fn read(path: &Path, text: &str) -> Plan {
        let (mut plans, faults) = Plan::parse(path, text, &AuthorRoots::default());
        assert_eq!(faults, []);
        plans.remove(0)
    }

    fn whole(text: &str) -> Plan {
        read(Path::new("3/PLAN-3-05.md"), text)
    }

    /// Each half's id, origin, dependencies, files and commands.
    fn outline(halves: [Half; 2]) -> [String; 2] {
        halves.map(|half| {
            let plan = read(&half.path, &half.text);
            let dependencies = list(plan.dependencies.iter().map(|d| &d.id));
            format!(
                "{} of {} after {dependencies}: {} | {}",
                plan.id,
                list(&plan.decomposed_from),
                list(&plan.files),
                list(plan.commands())
            )
        })
    }

    #[test]
    fn files_are_split_by_area_and_the_second_half_keeps_the_verify() {
        assert_eq!(
            outline(deterministic(&whole(WIDE), true).unwrap()),
            [
                "3-05a of 3-05 after 3-02: api/a.rs | ",
                "3-05b of 3-05 after 3-05a: ui/b.ts | make api ui && test -f x"
            ]
        );
        assert_eq!(deterministic(&whole(WIDE), false).unwrap_err(), Invalid::Unchecked);
    }

    #[test]
    fn steps_are_cut_where_the_first_half_has_a_verify() {
        let step = |file: &str, verify: &str| {
            format!("<task><action>x</action><files>{file}</files><verify>{verify}</verify></task>")
        };
        let plan = whole(
            &[step("a", ""), step("b", ""), step("c", "test -f c"), step("d", "test -f d")]
                .concat(),
        );
        assert_eq!(
            outline(deterministic(&plan, false).unwrap()),
            [
                "3-05a of 3-05 after : a, b, c | test -f c",
                "3-05b of 3-05 after 3-05a: d | test -f c, test -f d"
            ]
        );
    }

    #[test]
    fn a_proposal_cannot_widen_the_task_or_weaken_its_checks() {
        let judge = |files: &[&str], verify: Option<&str>| {
            let proposal = json!({
                "first": {"name": "API", "action": "a", "files": files, "verify": verify},
                "second": {"name": "UI", "action": "b", "files": ["ui/b.ts"], "verify": "true"},
            });
            from_proposal(&whole(WIDE), &serde_json::from_value(proposal).unwrap(), false)
                .map(outline)
        };
        let [first, second] = judge(&["api/a.rs"], Some("make api")).unwrap();
        assert!(first.ends_with("| make api") && second.ends_with("| make api ui && test -f x"));
        assert!(matches!(
            judge(&["api/a.rs", "ci.yml"], Some("make api")),
            Err(Invalid::ForeignFile(_))
        ));
        assert!(matches!(judge(&[], Some("make api")), Err(Invalid::DroppedFile(_))));
        assert_eq!(judge(&["api/a.rs"], Some("make api || true")), Err(Invalid::ToothlessVerify));
        assert_eq!(judge(&["api/a.rs"], Some("The API works")), Err(Invalid::ToothlessVerify));
        assert_eq!(judge(&["api/a.rs"], None), Err(Invalid::Unchecked));
    }
}
