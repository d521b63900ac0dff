//! Something that guides an agent.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Field, Flaw, Id};

/// One skill, rule, command, guideline or persona. As text it is `kind:id`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Artefact {
    /// Which of those.
    pub kind: Kind,
    /// Its name.
    pub id: Id,
}

/// The kinds of [`Artefact`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Kind {
    /// Know-how for one sort of task.
    Skills,
    /// What always holds.
    Rules,
    /// Prompts that are called by name.
    Commands,
    /// Conventions.
    Guidelines,
    /// Roles.
    Personas,
}

impl Kind {
    const ALL: [Self; 5] =
        [Self::Skills, Self::Rules, Self::Commands, Self::Guidelines, Self::Personas];

    fn name(self) -> &'static str {
        match self {
            Self::Skills => "skills",
            Self::Rules => "rules",
            Self::Commands => "commands",
            Self::Guidelines => "guidelines",
            Self::Personas => "personas",
        }
    }
}

impl FromStr for Kind {
    type Err = Flaw;

    fn from_str(text: &str) -> Result<Self, Flaw> {
        Self::ALL.into_iter().find(|kind| kind.name() == text).ok_or(Flaw::Kind)
    }
}

impl FromStr for Artefact {
    type Err = Flaw;

    fn from_str(text: &str) -> Result<Self, Flaw> {
        let (kind, id) = text.split_once(':').ok_or(Flaw::Kind)?;
        let kind = kind.parse()?;
        Ok(Self { kind, id: id.parse().map_err(|why| Flaw::Id(Field::Artefact(kind), why))? })
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl fmt::Display for Artefact {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}:{}", self.kind, self.id)
    }
}
