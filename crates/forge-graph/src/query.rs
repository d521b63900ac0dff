//! The questions that a graph answers.

mod chain;
mod change;
mod impact;
mod implementers;
mod map;
mod select;
mod spread;

pub use chain::{Chain, Direction};
pub use impact::{Dependent, Impact, ImpactOptions, Test, Unlisted, Unplaced};
pub use implementers::Implementer;
pub use select::Unmatched;
