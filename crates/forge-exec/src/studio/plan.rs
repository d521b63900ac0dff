//! From a goal to plans that pass their check.

use std::path::{Path, PathBuf};

use forge_agent::Role;
use forge_core::doubt::Decided;
use forge_core::text::headline;
use forge_core::{
    AuthorRoots, Diagnostic, Draft, PathPattern, PhaseId, Plan, Reference, TaskId, Usage, Verify,
};
use forge_journal::RunEvent;
use forge_journal::views::write_atomically;
use serde::Serialize;

use super::phases::plan_file;
use super::{Sitting, Studio};
use crate::answers::faultless;
use crate::answers::planning::{Planned, PlannedTask};
use crate::{Error, Project, Result, Seat, approval, preflight, prompt, reconcile};

const GOAL_FILE: &str = "GOAL.md";
const MOST_ROUNDS: usize = 3;
/// Above this, the planner must say what it left open.
const AMBIGUOUS: f64 = 3.5;

/// What to plan.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Goal {
    /// The goal. Without one, the phase's description is.
    pub text: Option<String>,
    /// The phase. By default, the one that has this goal already, or else a new one.
    pub phase: Option<PhaseId>,
    /// Whether a run is to follow, so that what would stop that run stops the planner first.
    pub will_run: bool,
}

/// What came of a goal.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Planning {
    /// The phase.
    pub phase: PhaseId,
    /// Its folder.
    pub folder: PathBuf,
    /// How ambiguous the planner found the goal, from 1 to 5, if it was asked just now.
    pub ambiguity: Option<f64>,
    /// What it was unsure of.
    pub decisions: Vec<Decided>,
    /// The phase's tasks. There are none while a decision waits for an answer.
    pub tasks: Vec<TaskId>,
    /// What planning has just cost.
    pub usage: Usage,
}

/// An answer of the right form.
struct Outline {
    ambiguity: f64,
    decisions: Vec<Decided>,
    tasks: Vec<PlannedTask>,
}

impl Project {
    /// Has an agent write the plans for a goal, unless they are there or a question about it is open.
    #[doc(hidden)]
    pub fn plan(mut self, goal: Goal, sitting: Sitting) -> Result<Planning> {
        let mut recorder = self.lock()?;
        let text =
            goal.text.as_ref().map(|text| format!("{}\n", self.redactor().redact(text.trim())));
        let phase = self.phase_for(&goal, text.as_deref())?;
        let replies = approval::mail(&self.store, &self.recorded_state(&phase), &sitting.options);
        recorder.record(&phase, replies, |_, _| ())?;
        let mut state = recorder.state(&phase).cloned();
        let closed = state.as_mut().map(|state| reconcile::for_mode(state, sitting.options.mode));
        recorder.record(&phase, closed.unwrap_or_default(), |_, _| ())?;
        let decisions = recorder.state(&phase).map(|it| it.decisions.clone()).unwrap_or_default();
        let mut planning = Planning {
            folder: PathBuf::new(),
            ambiguity: None,
            decisions,
            tasks: Vec::new(),
            usage: Usage::default(),
            phase,
        };
        if let Ok(planned) = self.catalog.require(&planning.phase)
            && text.is_some()
            && self.text_of(&planned.folder().join(GOAL_FILE)) == text
        {
            let tasks = planned.tasks().map(|plan| plan.id.clone()).collect();
            return Ok(Planning { folder: planned.folder().to_owned(), tasks, ..planning });
        }
        planning.folder = self.vacant_folder(&planning.phase)?;
        let description = self.describe(&planning, text)?;
        if planning.decisions.iter().any(Decided::waits) {
            return Ok(planning);
        }
        let mut faults = Vec::new();
        if goal.will_run {
            preflight::git(&self, &mut faults)?;
            faults.extend(preflight::checkout(&self)?.into_iter().filter(Diagnostic::is_error));
            faults.extend(preflight::agent(&sitting.options, self.root()));
        }
        if !faults.is_empty() {
            return Err(Error::Refused(faults));
        }
        let mut studio =
            Studio::open(self, recorder, Some(planning.phase.clone()), Seat::Plan, sitting)?;
        if goal.text.is_some() {
            write_atomically(
                &studio.project.root().join(&planning.folder).join(GOAL_FILE),
                &description,
            )?;
        }
        studio.plan(&description, planning)
    }

    fn phase_for(&self, goal: &Goal, text: Option<&str>) -> Result<PhaseId> {
        let has_it = |folder: &Path| {
            text.is_some() && self.text_of(&folder.join(GOAL_FILE)).as_deref() == text
        };
        let known = || {
            self.catalog.phases().filter(|it| has_it(it.folder())).last().map(|it| it.id().clone())
        };
        match goal.phase.clone().or_else(known) {
            Some(phase) => Ok(phase),
            None if text.is_some() => self.next_phase(),
            None => self.unplanned(None).ok_or_else(|| {
                no_goal("there is no goal, and no phase that waits to be planned".to_owned())
            }),
        }
    }

    /// A goal never takes the place of another.
    fn describe(&self, planning: &Planning, text: Option<String>) -> Result<String> {
        let (phase, file) = (&planning.phase, planning.folder.join(GOAL_FILE));
        match text {
            None => self
                .description(phase)
                .ok_or_else(|| no_goal(format!("phase {phase} has no description"))),
            Some(text) if text.trim().is_empty() => Err(no_goal("the goal is empty".to_owned())),
            Some(text) if self.text_of(&file).is_none_or(|old| old == text) => Ok(text),
            Some(_) => {
                let fault = Diagnostic::error(format!(
                    "phase {phase} has another goal, in {}",
                    file.display()
                ));
                Err(fault.hint("edit that file and give no goal, or leave out --phase").into())
            }
        }
    }
}

impl Studio<'_> {
    fn plan(&mut self, goal: &str, mut planning: Planning) -> Result<Planning> {
        let (mut rejected, mut faults) = (Vec::new(), String::new());
        for _ in 0..MOST_ROUNDS {
            let (commit, known) = (self.commit.clone(), &planning.decisions);
            let Outline { ambiguity, decisions, tasks } = self.answer(
                Seat::Plan,
                Role::Plan,
                |site, worktree| {
                    prompt::planning::plan(
                        site,
                        &commit,
                        worktree,
                        goal,
                        known,
                        (&rejected, &faults),
                    )
                },
                |studio, answer, _| studio.outline(answer, known),
            )?;
            let ids: Vec<TaskId> =
                (1..).take(tasks.len()).map(|number| planning.phase.task(number)).collect();
            let (files, problems) = self.drafted(&planning.folder, &ids, tasks);
            if let Err(found) = faultless(problems) {
                (self.tell)(&format!("Its plans do not pass their check:\n{found}"));
                (rejected, faults) = (files, found);
                continue;
            }
            // In this order, a kill cannot leave plans whose assumptions nobody knows.
            self.record(RunEvent::Planned { ambiguity, decisions, tasks: ids.clone() })?;
            self.project.write_phase(&planning.folder, &files)?;
            planning.decisions = self
                .recorder
                .state(&planning.phase)
                .map(|it| it.decisions.clone())
                .unwrap_or_default();
            return Ok(Planning {
                ambiguity: Some(ambiguity),
                tasks: ids,
                usage: self.usage,
                ..planning
            });
        }
        let fault = Diagnostic::error(format!(
            "{MOST_ROUNDS} sets of plans failed their check, so none was written. The last:\n{faults}"
        ));
        let (logs, phase) = (self.logs(Role::Plan), &planning.phase);
        Err(fault.hint(format!("{} has that answer; make the goal in {} plainer, and run `forge plan new --phase {phase}`", logs.display(), planning.folder.display())).into())
    }

    fn outline(&self, answer: Planned, known: &[Decided]) -> Result<Outline, String> {
        let Planned { ambiguity, decisions, mut tasks } = answer;
        let decide = |doubt: forge_core::doubt::Doubt| {
            doubt.decide(&self.site.phase.to_string(), self.site.options.mode)
        };
        let mut decisions: Vec<Decided> = decisions.into_iter().map(decide).collect();
        if ambiguity > AMBIGUOUS && decisions.is_empty() && known.is_empty() {
            return Err(format!(
                "above an ambiguity of {AMBIGUOUS}, `decisions` must list what is open"
            ));
        }
        decisions.retain(|new| !known.iter().any(|old| old.id == new.id && old.answer.is_some()));
        let bare = decisions.iter().filter(|it| !it.waits() && it.doubt.default.is_none());
        faultless(
            bare.map(|it| format!("this needs a default, or a reason code: {}", it.doubt.question)),
        )?;
        match decisions.iter().any(Decided::waits) {
            true => tasks.clear(),
            false if tasks.is_empty() => {
                return Err("there is no task, and no open question with a reason code".to_owned());
            }
            false => {}
        }
        Ok(Outline { ambiguity, decisions, tasks })
    }

    /// The plan files, and all that `forge plan check` would say of them, its warnings included.
    fn drafted(
        &self,
        folder: &Path,
        ids: &[TaskId],
        tasks: Vec<PlannedTask>,
    ) -> (Vec<(PathBuf, String)>, Vec<String>) {
        let (mut catalog, mut files, mut faults) =
            (self.project.catalog.clone(), Vec::new(), Vec::new());
        for (id, task) in ids.iter().zip(tasks) {
            let mut paths = |texts: &[String]| -> Vec<PathPattern> {
                let parse = |text: &String| {
                    text.parse().map_err(|error| faults.push(format!("plan {id}: {error}"))).ok()
                };
                texts.iter().filter_map(parse).collect()
            };
            let mut draft = Draft::new(headline(&task.name, 72), task.action);
            draft.dependencies =
                task.dependencies.iter().map(|number| id.phase().task(*number)).collect();
            draft.files = paths(&task.files);
            draft.context = paths(&task.context)
                .into_iter()
                .map(|path| Reference { path, section: None })
                .collect();
            (draft.verify, draft.done) = (Verify::classify(&task.verify, 1), task.done);
            let (path, text) = plan_file(folder, id, &draft);
            let (plans, found) = Plan::parse(&path, &text, &AuthorRoots::default());
            faults.extend(found.iter().map(described));
            for plan in plans {
                if !plan.verifies().any(|verify| matches!(verify, Verify::Command { .. })) {
                    faults.push(format!("the verify of plan {id} does not read as a shell command; put one that is meant in a ```sh fence"));
                }
                if text.contains(&*self.site.pool.folder().to_string_lossy()) {
                    faults.push(format!("plan {id} names the planner's own worktree; write paths from the top of the repository"));
                }
                catalog.insert(plan);
            }
            files.push((path, text));
        }
        let is_theirs = |fault: &&Diagnostic| {
            fault.location.as_ref().is_some_and(|at| files.iter().any(|(path, _)| *path == at.file))
        };
        faults
            .extend(catalog.check(Some(&self.site.phase)).iter().filter(is_theirs).map(described));
        (files, faults)
    }
}

fn described(fault: &Diagnostic) -> String {
    fault.hint.iter().fold(fault.message.clone(), |text, hint| format!("{text} ({hint})"))
}

fn no_goal(message: String) -> Error {
    Diagnostic::error(message)
        .hint("say what is to be done: `forge plan new \"GOAL\"`, or --from FILE")
        .into()
}
