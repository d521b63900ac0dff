//! What the agents that work on plans are told.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use forge_core::doubt::Decided;
use forge_core::markdown::fenced;
use forge_core::text::{abridge, count};
use forge_core::{Criterion, ObjectId, PLANNING_DIR, Phase, Plan, TaskId};

use super::review::lines;
use super::{DOUBTS, QUOTE_LIMIT, add, decided};
use crate::Result;
use crate::site::Site;

/// With more files than this, folders are listed.
const MOST_LISTED: usize = 200;
/// Of all the plans of a phase together. The agent can read the rest.
const PLANS_LIMIT: usize = 160 << 10;

const COMMANDS: &str = "runs in bash from the top of a clean checkout, ends by itself, and exits non-zero unless the work \
    is right. It starts no server that it does not stop, hides no failure behind `|| true`, and uses only tools that \
    the project has. A test of behaviour is better than a search for a name.";

pub(crate) fn plan(
    site: &Site,
    commit: &ObjectId,
    worktree: &Path,
    goal: &str,
    decisions: &[Decided],
    (rejected, faults): (&[(PathBuf, String)], &str),
) -> Result<String> {
    let job = format!(
        "Break the goal into as few tasks as will do. Each is carried out by a fresh agent that sees only its own task, and \
         lands as one commit that leaves the project working.\n\n\
         - Tasks run at the same time unless one depends on another or they list the same file.\n\
         - A task writes its own tests, and lists them among its files. No task writes under {PLANNING_DIR}/.\n\
         - Its `verify` {COMMANDS}\n\
         - Put into each action the names, formats and choices that other tasks rely on.\n\
         - Rate the goal's ambiguity first. `decisions` holds {DOUBTS}"
    );
    let mut prompt = opening(site, &format!("Plan phase {}", site.phase), &job, worktree);
    add(&mut prompt, "The goal", &fenced(&abridge(goal, QUOTE_LIMIT)));
    add(&mut prompt, "What has been decided", &decided(decisions));
    add(&mut prompt, "The repository's files", &listing(site, commit)?);
    add_map(&mut prompt, site, commit);
    let failed = lines(rejected.iter().map(|(path, text)| format!("{}:\n{text}", path.display())));
    if !failed.is_empty() {
        let text = format!(
            "{failed}\n\nAnswer again in full, with these put right:\n\n{}",
            fenced(faults)
        );
        add(&mut prompt, "Earlier plans failed their check", &text);
    }
    Ok(prompt)
}

pub(crate) fn critique(
    site: &Site,
    commit: &ObjectId,
    worktree: &Path,
    phase: &Phase,
    goal: Option<&str>,
) -> String {
    let job = "Find what would go wrong if these plans were carried out as they stand. Look through each lens in turn:\n\n\
        - `scope`: they do more than the goal asks, or less.\n\
        - `feasibility`: they rely on something that is not so.\n\
        - `security`: they open a hole.\n\
        - `cheaper_alternative`: something simpler, or something that is there already, would do.\n\
        - `untested_input`: name an input that no verify or test exercises.\n\
        - `open_decision`: they leave the implementer a choice that matters.\n\n\
        Back each objection with words quoted exactly from a plan's file or another. Forge looks for them, and discards an \
        objection whose words it does not find. A lens may show nothing.";
    let mut prompt =
        opening(site, &format!("Critique the plans of phase {}", phase.id()), job, worktree);
    add(
        &mut prompt,
        "The goal",
        &goal.map(|goal| fenced(&abridge(goal, QUOTE_LIMIT))).unwrap_or_default(),
    );
    add_map(&mut prompt, site, commit);
    add_plans(&mut prompt, site, phase.tasks().map(AsRef::as_ref));
    prompt
}

pub(crate) fn checks(
    site: &Site,
    worktree: &Path,
    phase: &Phase,
    wanted: &[(TaskId, Criterion)],
) -> String {
    let job = format!(
        "These plans say in words how their work is to be checked. For each criterion, write a command that {COMMANDS} \
         It runs once the plan has been carried out, so it may use the files that the plan creates and no other new one. \
         Give null where no command can tell, as for how something looks."
    );
    let mut prompt =
        opening(site, &format!("Suggest checks for phase {}", phase.id()), &job, worktree);
    let plans = phase.tasks().filter(|plan| wanted.iter().any(|(task, _)| *task == plan.id));
    add_plans(&mut prompt, site, plans.map(AsRef::as_ref));
    add(
        &mut prompt,
        "The criteria",
        &lines(wanted.iter().map(|(task, it)| format!("{task}/{}: {}", it.id, it.text))),
    );
    prompt
}

fn opening(site: &Site, title: &str, job: &str, worktree: &Path) -> String {
    let mut prompt = format!(
        "# {title}\n\n{job}\n\nThe git worktree {} is a copy of the project. Read what you need; whatever you edit is thrown \
         away. Nobody can answer a question while you work.\n",
        worktree.display()
    );
    site.library.standing().for_each(|part| add(&mut prompt, &part.title, part.text));
    add(
        &mut prompt,
        "The project check, which every task must pass as well",
        &lines(site.options.check_that_counts()),
    );
    prompt
}

fn add_map(prompt: &mut String, site: &Site, commit: &ObjectId) {
    add(
        prompt,
        "The code graph's map: what is used most, and by what",
        &lines(site.atlas.overview(commit)),
    );
}

/// As their files have them, so that they can be quoted.
fn add_plans<'p>(prompt: &mut String, site: &Site, plans: impl Iterator<Item = &'p Plan>) {
    let plans: Vec<&Plan> = plans.collect();
    for plan in &plans {
        let own =
            plans.iter().filter(|other| other.location.file == plan.location.file).count() == 1;
        let text = site
            .library
            .read(&plan.location.file)
            .filter(|_| own)
            .unwrap_or_else(|| plan.text.clone());
        let title = format!("Plan {}, in {}", plan.id, plan.location.file.display());
        add(prompt, &title, &fenced(&abridge(&text, PLANS_LIMIT / plans.len())));
    }
}

fn listing(site: &Site, commit: &ObjectId) -> Result<String> {
    let mut files = site.repo.files(commit)?;
    files.retain(|(path, _)| !path.starts_with(PLANNING_DIR));
    if files.len() <= MOST_LISTED {
        return Ok(lines(files.iter().map(|(path, _)| path.display())));
    }
    let mut tops = BTreeMap::<PathBuf, usize>::new();
    for (path, _) in &files {
        let folders = path.components().count() - 1;
        *tops.entry(path.components().take(folders.clamp(1, 2)).collect()).or_default() += 1;
    }
    let listed =
        tops.iter().map(|(path, files)| format!("{} ({})", path.display(), count(*files, "file")));
    Ok(lines(listed.take(MOST_LISTED)))
}
