//! A person's answer to a decision that waits for one.

use forge_core::doubt::Decided;
use forge_core::text::list;
use forge_core::{Diagnostic, PhaseId, TaskId};
use forge_journal::Reply;
use serde::Serialize;

use crate::{Options, Project, Result, Ruled};

/// A decision that holds up work.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Question {
    /// The phase.
    pub phase: PhaseId,
    /// The task that waits, or `None` if the planner does.
    pub task: Option<TaskId>,
    /// The decision.
    #[serde(flatten)]
    pub decision: Decided,
}

impl Project {
    /// The open questions of all phases.
    pub fn questions(&self) -> Vec<Question> {
        let of_phases = self.ledger.phases().flat_map(|state| {
            let open = state.open_questions();
            open.map(|(task, it)| Question {
                phase: state.id.clone(),
                task: task.cloned(),
                decision: it.clone(),
            })
        });
        // A planner's question lapses once someone has written the plans.
        of_phases
            .filter(|it| it.task.is_some() || self.catalog.require(&it.phase).is_err())
            .collect()
    }

    /// The open question with this id, or the only one of the task with this id.
    pub fn question(&self, id: &str) -> Result<Question> {
        let (open, task) = (self.questions(), id.parse::<TaskId>().ok());
        let is_meant = |it: &&Question| {
            it.decision.id.eq_ignore_ascii_case(id) || task.is_some() && it.task == task
        };
        let meant: Vec<&Question> = open.iter().filter(is_meant).collect();
        let message = match meant[..] {
            [only] => return Ok(only.clone()),
            [] => format!("no question `{id}` is open"),
            _ => format!("{id} has several open questions"),
        };
        let hint = match open.is_empty() {
            true => {
                "nothing waits for an answer; `forge steer` gives guidance at any time".to_owned()
            }
            false => format!(
                "name one of {}; `forge answer` lists them",
                list(open.iter().map(|it| &it.decision.id))
            ),
        };
        Err(Diagnostic::error(message).hint(hint).into())
    }

    /// Answers a question. A secret in the answer is masked, so it does not reach the agent.
    pub fn answer(self, question: &Question, answer: &str, options: Options) -> Result<Ruled> {
        if answer.trim().is_empty() {
            return Err(Diagnostic::error("the answer is empty")
                .hint("say what the agent is to do")
                .into());
        }
        let (by, masked) =
            (self.approver(&options)?, self.redactor().redact(answer.trim()).into_owned());
        let warning = (masked != answer.trim()).then(|| {
            let warning =
                Diagnostic::warning("a secret in the answer was masked, and no agent will see it");
            warning.hint("put it in an environment variable, and name that with `forge steer`")
        });
        Reply::new(question.decision.id.clone(), by.clone(), masked).send(&self.store)?;
        let mut ruled = self.take_mail(&question.phase, by, options, |_| Ok(()))?;
        ruled.errors.extend(warning);
        Ok(ruled)
    }
}
