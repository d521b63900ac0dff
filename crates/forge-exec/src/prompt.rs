//! The prompts. Each is made for one task, and holds nothing of any other task's conversation.

mod library;
pub(crate) mod planning;
pub(crate) mod review;

use std::path::{Path, PathBuf};

use forge_agent::Role;
use forge_core::doubt::Decided;
use forge_core::markdown::{self, fenced};
use forge_core::text::{abridge, decode, list};
use forge_core::{Failure, ObjectId, PLANNING_DIR, Plan, Reference};

use forge_journal::Guidance;

pub(crate) use library::{Library, Part};

use crate::order::{AttemptOrder, SplitOrder, Summarized};
use crate::site::Site;
use crate::work::RECORD_FILE;
use crate::{Result, answer_schema};

/// How much of one context file is quoted. The agent can read the rest.
const QUOTE_LIMIT: usize = 64 << 10;

const RECORD_SHAPE: &str =
    r#"{"files": [{"path": "...", "reason": "..."}], "notDone": [{"what": "...", "why": "..."}]}"#;

const DOUBTS: &str = "what you were unsure of. Do not ask: make the reversible choice, record it as the `default`, \
    and go on. Stop, and give a reason code, only if the work takes a real fact about the business \
    (REAL_BUSINESS_FACT_REQUIRED), a credential or personal data (SENSITIVE_VALUE_REQUIRED), someone's leave \
    (EXTERNAL_AUTHORITY_REQUIRED), a choice that cannot be undone (IRREVERSIBLE_DECISION_REQUIRED), a regulated claim \
    (REGULATED_CLAIM_REQUIRED) or destroying something (DESTRUCTIVE_ACTION_REQUIRED); a person then answers. If a skill \
    or another workflow wants an approval for anything else, go on too, and record it with \"source\": \"EXTERNAL_WORKFLOW_POLICY\".";

const STEERING: &str = "[STEERING GUIDANCE — DO NOT IGNORE]";

/// The files in the worktree that hold what earlier attempts wrote.
pub(crate) struct Patches {
    pub failed: Option<PathBuf>,
    pub unfinished: Option<PathBuf>,
}

pub(crate) fn implement(
    site: &Site,
    order: &AttemptOrder,
    worktree: &Path,
    summaries: &[(&Summarized, Option<String>)],
    patches: &Patches,
) -> Result<String> {
    let plan = &order.plan;
    let mut prompt = format!(
        "# Task {}: {}\n\n\
         You are working alone on this one task, in the git worktree {}. Nobody can answer a question while you work.\n\n\
         - Make the change in the files and leave it there. Forge commits it: do not commit, branch, stash or push.\n\
         - Stay inside this worktree and keep to the plan's files where you can, since other tasks run beside yours.\n\
         - Forge checks the result itself, in a clean checkout that has none of the files git ignores. Changes under .planning/ are dropped.\n\
         - Give a reason for each file that you change outside the plan's, and note what you leave undone, in {RECORD_FILE}: {RECORD_SHAPE}\n\
         - Write no credential into any file, and do not delete, skip or weaken a test unless the plan asks for it. Mark a deliberate shortcut with a comment `shortcut: <its limit>, <when to replace it>`.\n\
         - End with a few sentences on what you did and what a task that builds on it should know.\n",
        plan.id,
        plan.name,
        worktree.display(),
    );
    let guidance = site.library.guidance(plan);
    guidance.iter().for_each(|part| add(&mut prompt, &part.title, part.text));
    for reference in plan
        .context
        .iter()
        .filter(|r| !summaries.iter().any(|(s, _)| s.path == Path::new(r.path.as_str())))
    {
        add(&mut prompt, &format!("Context: {reference}"), &quote(site, &order.base, reference)?);
    }
    for (dependency, summary) in summaries {
        let summary = summary.as_deref().map_or_else(
            || "It is done, and left no summary.".to_owned(),
            |text| fenced(&abridge(text, QUOTE_LIMIT)),
        );
        add(
            &mut prompt,
            &format!("Summary of {}, which this task builds on", dependency.id),
            &summary,
        );
    }
    if let Some(map) = site.atlas.map(plan, &order.base) {
        let text = "From the code graph, with the most used first and each symbol's line. It may miss a use.";
        add(
            &mut prompt,
            "The plan's files, and what depends on them",
            &format!("{text}\n\n{}", fenced(&map)),
        );
    }
    add(
        &mut prompt,
        "Notes from earlier work",
        &site.learner.notes(plan, order.failure.as_ref(), worktree),
    );
    add(&mut prompt, "The plan", &steered(plan, &order.terms.guidance));
    add(&mut prompt, "What has been decided", &decided(&order.decisions));

    if plan.steps.iter().any(|step| step.checkpoint) {
        let text = "Do not stop at one: a person is shown it with your finished change. Where it asks for a \
            decision that the plan or a later section does not make, take the likeliest option and say which.";
        add(&mut prompt, "Checkpoints", text);
    }

    let own = plan.commands().into_iter().chain(order.must_pass.iter().map(|duty| &duty.script));
    let checks: Vec<String> =
        own.chain(site.options.check_that_counts()).map(|script| fenced(script.as_str())).collect();
    add(&mut prompt, "What Forge will run", &checks.join("\n\n"));
    if let Some(rework) = &order.rework {
        add(&mut prompt, "Your job: rework after a review", &review::rework(site, rework)?);
        add(
            &mut prompt,
            "The last round failed",
            &order.failure.as_ref().map(described).unwrap_or_default(),
        );
    } else if let Some(failure) = &order.failure {
        let patch = patches.failed.as_ref().map_or_else(String::new, |path| {
            format!("\n\nIts diff is in {}; use what is good in it.", path.display())
        });
        add(
            &mut prompt,
            "The last attempt failed",
            &format!(
                "{}\n\nThe worktree has been reset, and holds none of that attempt.{patch}",
                described(failure)
            ),
        );
    }
    if let Some(patch) = &patches.unfinished {
        let text = format!(
            "It stopped through no fault of its own, and the worktree holds none of it. \
             What it had written is in {}; `git apply` brings back what is good in it.",
            patch.display()
        );
        add(&mut prompt, "An earlier attempt was cut off", &text);
    }
    add(&mut prompt, "What to pass on", &takeaways(site, &guidance, order.rework.is_some()));
    Ok(plan.author_roots.map_text(&prompt, worktree))
}

/// Asks for decisions, and for what memory and telemetry take, as far as they are on.
fn takeaways(site: &Site, guidance: &[Part], is_rework: bool) -> String {
    let decisions = (
        r#""decisions": [{"question": "...", "default": "...", "reason_codes": []}]"#,
        format!("`decisions`: {DOUBTS}"),
    );
    let needed = is_rework.then(|| {
        let text = "`needed`: each rejected finding whose lines you had to edit, with the accepted one that needs it.";
        (r#""needed": {"F2": "F1"}"#, text.to_owned())
    });
    let given = list(guidance.iter().filter_map(|part| part.artefact.as_ref()));
    let learnings = site.learner.is_listening().then(|| {
        let text = "`learnings`: up to three facts about this repository that cost you time and would save \
            another task that time, a sentence each, with the files that each depends on. Most tasks have none. \
            Leave out what the code or the plan says plainly.";
        (r#""learnings": [{"text": "...", "files": ["..."]}]"#, text.to_owned())
    });
    let applied = site.meter.as_ref().map(|_| {
        let given = if given.is_empty() { "none" } else { &given };
        let text = format!(
            "`applied`: the guidance that changed what you did, as `kind:name`. Given above: {given}. \
             Name any other of the project's skills, rules or commands that you used, too."
        );
        (r#""applied": ["..."]"#, text)
    });
    let (keys, texts): (Vec<_>, Vec<_>) =
        [decisions].into_iter().chain(needed).chain(learnings).chain(applied).unzip();
    let shape = fenced(&format!("{{{}}}", keys.join(", ")));
    format!(
        "If you have any of this, end your last message with it as JSON:\n\n{shape}\n\n- {}",
        texts.join("\n- ")
    )
}

/// The one chance to complete the record of reasons.
pub(crate) fn account(
    plan: &Plan,
    worktree: &Path,
    files: &[&str],
    fault: Option<&str>,
    words: &str,
) -> String {
    let mut prompt = format!(
        "# Explain the files of task {}: {}\n\n\
         This task has just been carried out in the git worktree {}, where `git status` and `git diff` show its change. \
         It changed files that its plan does not list. Add a true reason for each to {RECORD_FILE}, keeping what is there, \
         and leave out any file for which there is none. Change nothing else: every other edit is dropped.\n\n{}\n",
        plan.id,
        plan.name,
        worktree.display(),
        fenced(RECORD_SHAPE),
    );
    add(&mut prompt, "The files", &fenced(&abridge(&files.join("\n"), QUOTE_LIMIT)));
    add(&mut prompt, "What is wrong with the record", fault.unwrap_or_default());
    add(&mut prompt, "The plan", &fenced(&plan.text));
    add(
        &mut prompt,
        "What its agent said",
        &Some(words).filter(|words| !words.is_empty()).map(fenced).unwrap_or_default(),
    );
    plan.author_roots.map_text(&prompt, worktree)
}

pub(crate) fn split(
    site: &Site,
    order: &SplitOrder,
    worktree: &Path,
    checked_anyway: bool,
) -> String {
    let plan: &Plan = &order.plan;
    let verify = match site.options.check_that_counts() {
        Some(check) => {
            format!("It may be left out, since the project check (`{check}`) runs in any case.")
        }
        None if checked_anyway => "It may be left out.".to_owned(),
        None => "It is required.".to_owned(),
    };
    let files = if plan.files.is_empty() {
        String::new()
    } else {
        format!(" Between them they list exactly these files: {}.", list(&plan.files))
    };
    let mut prompt = format!(
        "# Split task {}: {}\n\n\
         This task is to be split in two, because {}. Do not carry it out and do not change any file. You may read the project, in {}.\n\n\
         Propose two halves that together do all of it. The first must leave the project working without the second.{files} \
         The first half's `verify` is a shell command that fails until that half is done. {verify} The second half keeps the plan's own verify.\n",
        plan.id,
        plan.name,
        order.decision.reason,
        worktree.display(),
    );
    add(&mut prompt, "The plan", &steered(plan, &order.terms.guidance));
    add(&mut prompt, "How it failed", &order.failure.as_ref().map(described).unwrap_or_default());
    ask_for_answer(&mut prompt, Role::Split, order.fault.as_deref());
    plan.author_roots.map_text(&prompt, worktree)
}

/// The plan's text, with the guidance at the end of its action or, if it has several, after them all.
fn steered(plan: &Plan, guidance: &[Guidance]) -> String {
    if guidance.is_empty() {
        return plan.text.clone();
    }
    let items: String = guidance
        .iter()
        .map(|item| format!("- {}\n", item.instruction.replace('\n', "\n  ")))
        .collect();
    let block = format!(
        "\n\n{STEERING}\nThe person who runs this added the following. It outranks the plan, and a later \
         item outranks an earlier one. It changes none of the checks, which must still pass.\n{items}"
    );
    let mut ends = plan.text.match_indices("</action>").map(|(at, _)| at);
    let at = ends.next().filter(|_| ends.next().is_none()).unwrap_or(plan.text.len());
    format!("{}{block}{}", plan.text[..at].trim_end(), &plan.text[at..])
}

/// Ends a prompt with the role's schema, and with what was wrong with the last try.
pub(crate) fn ask_for_answer(prompt: &mut String, role: Role, fault: Option<&str>) {
    let schema = fenced(&answer_schema(role).unwrap_or_default().to_string());
    add(
        prompt,
        "Your answer",
        &format!("End your last message with one JSON object that fits this schema.\n\n{schema}"),
    );
    add(prompt, "An earlier answer could not be used", &fault.map(fenced).unwrap_or_default());
}

fn decided(decisions: &[Decided]) -> String {
    let lines: String =
        decisions.iter().filter(|it| !it.waits()).map(|it| format!("- {it}\n")).collect();
    if lines.is_empty() {
        lines
    } else {
        format!(
            "An answer is a person's, and outranks the plan. Do not ask again.\n\n{}",
            fenced(&lines)
        )
    }
}

fn add(prompt: &mut String, title: &str, body: &str) {
    if !body.trim().is_empty() {
        prompt.push_str(&format!("\n## {title}\n\n{}\n", body.trim()));
    }
}

fn described(failure: &Failure) -> String {
    let output = if failure.output.is_empty() { String::new() } else { fenced(&failure.output) };
    format!("{failure}\n\n{output}").trim_end().to_owned()
}

/// A context file as the task's base has it. Ignored files, such as `.env`, are never quoted.
fn quote(site: &Site, base: &ObjectId, reference: &Reference) -> Result<String> {
    let path = Path::new(reference.path.as_str());
    if reference.path.is_glob() || site.repo.root().join(path).is_dir() {
        return Ok("Read these files as you need them.".to_owned());
    }
    let from_checkout = || site.library.read(path);
    let text = match site.repo.read(base, path)? {
        _ if path.starts_with(PLANNING_DIR) => from_checkout(),
        Some(bytes) => decode(&bytes).ok(),
        None if site.repo.untracked(path)?.is_empty()
            || !site.repo.ignored_among(&[path.to_owned()])?.is_empty() =>
        {
            None
        }
        None => from_checkout(),
    };
    let Some(text) = text else { return Ok("The repository has no such text file.".to_owned()) };
    Ok(
        match reference
            .section
            .as_deref()
            .map_or(Some(&*text), |anchor| markdown::section(&text, anchor))
        {
            Some(part) => fenced(&abridge(part, QUOTE_LIMIT)),
            None => "The file has no heading of that name; read it as you need to.".to_owned(),
        },
    )
}
