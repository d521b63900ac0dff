//! Commands for verifies in prose, which run only once a person has confirmed them.

use forge_agent::Role;
use forge_core::{Criterion, Diagnostic, Phase, PhaseId, Script, Suggestion, Suggestions, TaskId};
use forge_journal::views::write_atomically;

use super::{Sitting, Studio};
use crate::answers::planning::Suggested;
use crate::answers::{faultless, once_each};
use crate::marks::Marks;
use crate::{Project, Result, Seat, prompt};

/// So many criteria go to one agent.
const BATCH: usize = 40;

impl Project {
    /// Has an agent suggest a command for each verify that has none, suggested or not. Returns those
    /// for which it knows none. A task that is done is passed over, unless all are.
    #[doc(hidden)]
    pub fn suggest_checks(
        mut self,
        id: &PhaseId,
        sitting: Sitting,
    ) -> Result<Vec<(TaskId, Criterion)>> {
        let recorder = self.lock()?;
        let phase = self.phase(id)?.clone();
        let mut file = Suggestions::read(self.root(), phase.folder())?;
        let state = self.current_state(&phase, &Marks::read(&self)?);
        let open = phase.tasks().filter(|plan| {
            state.is_finished() || !state.stage(&plan.id).is_some_and(|it| it.is_done())
        });
        let mut wanted: Vec<_> = open
            .flat_map(|plan| plan.criteria().into_iter().map(|it| (plan.id.clone(), it)))
            .collect();
        wanted.retain(|(task, it)| {
            it.is_unrunnable_verify()
                && !phase.unconfirmed().any(|old| (&old.plan, &old.criterion) == (task, &it.text))
        });
        if wanted.is_empty() {
            return Ok(wanted);
        }
        let (mut studio, mut left) =
            (Studio::open(self, recorder, Some(id.clone()), Seat::Plan, sitting)?, Vec::new());
        for batch in wanted.chunks(BATCH) {
            let names: Vec<String> =
                batch.iter().map(|(task, it)| format!("{task}/{}", it.id)).collect();
            let commands = studio.answer(
                Seat::Plan,
                Role::Checks,
                |site, worktree| Ok(prompt::planning::checks(site, worktree, &phase, batch)),
                |_, answer, _| commands(answer, &names),
            )?;
            for ((task, criterion), command) in batch.iter().cloned().zip(commands) {
                file.checks.retain(|old| (&old.plan, &old.criterion) != (&task, &criterion.text));
                match command {
                    Some(command) => {
                        file.checks.push(Suggestion::new(task, criterion.text, command))
                    }
                    None => left.push((task, criterion)),
                }
            }
            studio.project.save(&phase, &file)?;
        }
        Ok(left)
    }

    /// Confirms just these suggestions, as they were shown.
    #[doc(hidden)]
    pub fn confirm_checks(&self, id: &PhaseId, shown: &[Suggestion]) -> Result<()> {
        if self.owner().has_started_this_process() {
            return Err(Diagnostic::error("an agent or a check cannot confirm a check")
                .hint("a person runs this")
                .into());
        }
        let phase = self.phase(id)?;
        let mut file = Suggestions::read(self.root(), phase.folder())?;
        file.checks.iter_mut().filter(|it| shown.contains(it)).for_each(|it| it.confirmed = true);
        self.save(phase, &file)
    }

    fn save(&self, phase: &Phase, file: &Suggestions) -> Result<()> {
        Ok(write_atomically(&self.root().join(Suggestions::file(phase.folder())), &file.render())?)
    }
}

/// In the order of `names`.
fn commands(
    Suggested { checks }: Suggested,
    names: &[String],
) -> Result<Vec<Option<Script>>, String> {
    once_each(
        &Vec::from_iter(names.iter().map(String::as_str)),
        checks.iter().map(|it| it.id.as_str()),
    )?;
    let of = |name: &String| {
        checks
            .iter()
            .find(|it| it.id == *name)?
            .command
            .as_deref()
            .map(str::trim)
            .filter(|it| !it.is_empty())
    };
    let commands: Vec<_> = names.iter().map(|name| of(name).map(Script::new)).collect();
    let flawed = names
        .iter()
        .zip(&commands)
        .filter_map(|(name, it)| Some(format!("the command for {name} {}", it.as_ref()?.flaw()?)));
    faultless(flawed).map(|()| commands)
}
