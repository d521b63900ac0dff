//! What feedback makes of an entry.

use std::fmt;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Origin, Source};

const HALF_LIFE_SECONDS: f64 = 30.0 * 24.0 * 3600.0;

/// How an entry served.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Outcome {
    /// It helped.
    Useful,
    /// It led nowhere.
    DeadEnd,
    /// It is wrong.
    Corrected,
}

/// The sum of an entry's outcomes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Feedback {
    /// How often it was useful.
    pub useful: u32,
    /// How often it was a dead end.
    pub dead_end: u32,
    /// How often it was corrected.
    pub corrected: u32,
    /// From the second `useful` on, each counts 1 when new and half as much every 30 days.
    pub strength: f64,
}

impl Feedback {
    pub(crate) fn of(outcomes: &[(Timestamp, Outcome)], now: Timestamp) -> Self {
        let mut feedback = Self::default();
        for (when, outcome) in outcomes {
            match outcome {
                Outcome::Useful => {
                    let age = (now.as_second() - when.as_second()).max(0) as f64;
                    feedback.useful += 1;
                    feedback.strength += 0.5_f64.powf(age / HALF_LIFE_SECONDS);
                }
                Outcome::DeadEnd => feedback.dead_end += 1,
                Outcome::Corrected => feedback.corrected += 1,
            }
        }
        Self {
            strength: if feedback.useful < 2 { 0.0 } else { rounded(feedback.strength) },
            ..feedback
        }
    }

    pub(crate) fn drops(&self) -> bool {
        self.corrected > 0 || self.dead_end >= 2 && self.dead_end > self.useful
    }

    /// Strength closes part of the gap to 1.
    pub(crate) fn confidence(&self, source: Source, origin: Origin, is_stale: bool) -> f64 {
        let base = match (source, origin) {
            _ if self.drops() => return 0.0,
            (Source::Repo, _) => 0.9,
            (_, Origin::Person) => 0.7,
            (_, Origin::Retry) => 0.4,
            _ => 0.5,
        };
        let raised = base + (1.0 - base) * self.strength / (self.strength + 2.0);
        rounded(if is_stale { raised * 0.75 } else { raised })
    }
}

fn rounded(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Useful => "useful",
            Self::DeadEnd => "dead_end",
            Self::Corrected => "corrected",
        })
    }
}
