//! Objections to a phase's plans, each with evidence that Forge has found for itself.

use std::path::{Path, PathBuf};

use forge_agent::Role;
use forge_core::markdown::{code, escaped};
use forge_core::text::{decode, headline, one_line};
use forge_core::{PathPattern, PhaseId, TaskId, Usage};
use forge_journal::views::write_atomically;
use serde::Serialize;

use super::{Sitting, Studio};
use crate::answers::faultless;
use crate::answers::planning::{Critiqued, Lens, Objected, Quote};
use crate::{Project, Result, Seat, prompt};

const FILE: &str = "CRITIQUE.md";
/// Fewer letters than this would be found in any file.
const SHORTEST_QUOTE: usize = 4;

/// What an agent has against the plans of a phase.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Critique {
    /// The phase.
    pub phase: PhaseId,
    /// Those whose evidence is there.
    pub objections: Vec<Objection>,
    /// For each of the others, what was not found.
    pub discarded: Vec<String>,
    /// Where this is written.
    pub file: PathBuf,
    /// What it cost.
    pub usage: Usage,
}

/// One thing against the plans.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Objection {
    /// `OBJ-01` and so on.
    pub id: String,
    /// What sort it is.
    pub lens: Lens,
    /// The task that it is about, unless it is about them all.
    pub plan: Option<TaskId>,
    /// What is wrong.
    pub claim: String,
    /// What shows it.
    pub evidence: Vec<Quote>,
}

impl Project {
    /// Has an agent object to the plans of a phase, and writes that beside them.
    #[doc(hidden)]
    pub fn critique(mut self, id: &PhaseId, sitting: Sitting) -> Result<Critique> {
        let recorder = self.lock()?;
        let phase = self.phase(id)?.clone();
        let goal = self.text_of(&phase.folder().join("GOAL.md")).or_else(|| self.description(id));
        let mut studio = Studio::open(self, recorder, Some(id.clone()), Seat::Critique, sitting)?;
        let commit = studio.commit.clone();
        let (objections, discarded) = studio.answer(
            Seat::Critique,
            Role::Critique,
            |site, worktree| {
                Ok(prompt::planning::critique(site, &commit, worktree, &phase, goal.as_deref()))
            },
            Studio::objections,
        )?;
        let critique = Critique {
            phase: id.clone(),
            objections,
            discarded,
            file: phase.folder().join(FILE),
            usage: studio.usage,
        };
        write_atomically(&studio.project.root().join(&critique.file), &critique.render())?;
        Ok(critique)
    }
}

impl Studio<'_> {
    /// On the last try, one objection that cannot be backed does not cost the others.
    fn objections(
        &self,
        answer: Critiqued,
        is_last: bool,
    ) -> Result<(Vec<Objection>, Vec<String>), String> {
        let (mut objections, mut discarded) = (Vec::new(), Vec::new());
        for Objected { lens, plan, claim, evidence } in answer.objections {
            let id = plan.and_then(|text| TaskId::parse_in(&text, &self.site.phase).ok());
            let plan = id.and_then(|id| Some(self.project.catalog.plan(&id)?.id.clone()));
            let claim = one_line(&claim);
            match evidence.into_iter().map(|quote| self.locate(quote)).collect() {
                Ok(evidence) => objections.push(Objection {
                    id: format!("OBJ-{:02}", objections.len() + 1),
                    lens,
                    plan,
                    claim,
                    evidence,
                }),
                Err(why) => discarded.push(format!("{why}, for: {}", headline(&claim, 120))),
            }
        }
        faultless(discarded.iter().filter(|_| !is_last).cloned()).map(|()| (objections, discarded))
    }

    /// In the commit that the agent saw, whatever it did to its copy. Layout does not matter.
    fn locate(&self, Quote { file, quote, .. }: Quote) -> Result<Quote, String> {
        let path = file.parse::<PathPattern>().map_err(|error| error.to_string())?;
        let text = match path.is_planning() {
            true => self.site.library.read(Path::new(path.as_str())),
            false => self
                .site
                .repo
                .read(&self.commit, Path::new(path.as_str()))
                .ok()
                .flatten()
                .and_then(|it| decode(&it).ok()),
        };
        let text = text.ok_or_else(|| format!("there is no text file {file}"))?;
        let (mut ink, mut starts) = (String::new(), Vec::new());
        for line in text.lines() {
            starts.push(ink.len());
            ink.extend(line.split_whitespace());
        }
        let wanted: String = quote.split_whitespace().collect();
        let at = ink.find(&wanted).filter(|_| wanted.chars().count() >= SHORTEST_QUOTE);
        let at = at.ok_or_else(|| {
            format!(
                "{file} does not hold {}, or that is too short to show anything",
                code(&headline(&quote, 80))
            )
        })?;
        Ok(Quote {
            file: path.to_string(),
            quote,
            line: starts.partition_point(|start| *start <= at),
        })
    }
}

impl Critique {
    /// It, as Markdown.
    pub fn render(&self) -> String {
        let mut text = format!("# Critique of phase {}\n", self.phase);
        for Objection { id, lens, plan, claim, evidence } in &self.objections {
            let plan = plan.as_ref().map(|plan| format!(", in {plan}")).unwrap_or_default();
            text += &format!("\n## {id}: {lens}{plan}\n\n{}\n\n", escaped(claim));
            for Quote { file, quote, line } in evidence {
                text += &format!(
                    "- {}: {}\n",
                    code(&format!("{file}:{line}")),
                    code(&headline(&quote.replace('\n', " "), 300))
                );
            }
        }
        if self.objections.is_empty() {
            text += "\nThere is no objection with evidence.\n";
        }
        if !self.discarded.is_empty() {
            text += "\n## Discarded for want of evidence\n\n";
            text.extend(self.discarded.iter().map(|why| format!("- {}\n", code(why))));
        }
        text
    }
}
