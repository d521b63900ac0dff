//! Which agent and model plays which role.

use std::collections::BTreeMap;
use std::fmt;

use forge_agent::Agent;
use forge_core::ModelTier;
use forge_journal::{Judge, Worker};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Options, ReviewWhen};

/// Roles by tier, and tiers by agent. A tier that has no agent is played by [`Options::agent`].
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Cast {
    /// The agent of each tier.
    pub tiers: BTreeMap<ModelTier, Agent>,
    /// The roles that are not in their usual tier.
    pub roles: BTreeMap<Seat, ModelTier>,
}

/// A role that can be given a tier.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Seat {
    /// A task's first attempt.
    #[default]
    Implement,
    /// Its attempts after a failure.
    Retry,
    /// Its rounds of rework.
    Rework,
    /// Proposing a split.
    Split,
    /// Writing plans, and suggesting checks.
    Plan,
    /// Objecting to plans.
    Critique,
    /// Reviewing a change, and writing tests for its findings.
    Review,
    /// Sorting findings, and ruling on them.
    Triage,
}

impl Seat {
    pub(crate) fn of(judge: Judge) -> Self {
        if matches!(judge, Judge::Triage | Judge::Ruling) { Self::Triage } else { Self::Review }
    }

    /// Whether its agent must not come upon what the author of a change has left lying about.
    pub(crate) fn judges(self) -> bool {
        matches!(self, Self::Plan | Self::Critique | Self::Review | Self::Triage)
    }

    fn usual_tier(self) -> ModelTier {
        match self {
            Self::Implement | Self::Rework | Self::Split | Self::Triage => ModelTier::Balanced,
            Self::Retry | Self::Plan | Self::Critique | Self::Review => ModelTier::Capable,
        }
    }
}

impl Options {
    /// Who plays a role. With neither its tier nor [`agent`](Self::agent) set, the balanced tier does.
    #[doc(hidden)]
    pub fn agent_for(&self, seat: Seat) -> Option<&Agent> {
        self.tier_of(seat).map_or(self.agent.as_ref(), |tier| self.cast.tiers.get(&tier))
    }

    /// The roles that a run may fill.
    #[doc(hidden)]
    pub fn seats(&self) -> impl Iterator<Item = Seat> {
        let reviews = self.review.when != ReviewWhen::Never;
        let of_review =
            [Seat::Review, Seat::Triage, Seat::Rework].into_iter().filter(move |_| reviews);
        [Seat::Implement, Seat::Retry, Seat::Split].into_iter().chain(of_review)
    }

    /// Where settings name the agent of a role.
    pub(crate) fn section_of(&self, seat: Seat) -> String {
        self.tier_of(seat).map_or_else(|| "agent".to_owned(), |tier| format!("tiers.{tier}"))
    }

    fn tier_of(&self, seat: Seat) -> Option<ModelTier> {
        let tier = self.cast.roles.get(&seat).copied().unwrap_or(seat.usual_tier());
        let fallback = self.agent.is_none().then_some(ModelTier::Balanced);
        [tier].into_iter().chain(fallback).find(|tier| self.cast.tiers.contains_key(tier))
    }

    pub(crate) fn worker(&self, seat: Seat) -> Worker {
        let named = |agent: &Agent| Worker::new(agent.kind.to_string(), agent.model.clone());
        self.agent_for(seat).map(named).unwrap_or_default()
    }

    pub(crate) fn agents_mut(&mut self) -> impl Iterator<Item = &mut Agent> {
        self.agent.iter_mut().chain(self.cast.tiers.values_mut())
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
