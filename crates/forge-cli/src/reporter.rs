//! Shows a run as it goes. Every reporter reads the same updates.

mod json;
mod lines;
mod live;
mod running;

use std::time::Duration;

use forge_exec::Update;
use forge_journal::PhaseState;

use self::json::JsonLines;
use self::lines::Lines;
use self::live::Live;
use crate::console::{Console, Format};

/// Dropping a reporter leaves the terminal ready for the result.
pub(crate) trait Reporter {
    fn show(&mut self, update: Update, state: &PhaseState);
}

/// How often the reporter wants an update when nothing happens, if it shows a clock.
pub(crate) fn pulse(console: Console) -> Option<Duration> {
    let is_live = !matches!(console.format, Format::Headless) && Live::is_possible();
    is_live.then_some(Duration::from_secs(1))
}

pub(crate) fn choose(console: Console) -> Box<dyn Reporter> {
    let lines = Lines::new(console);
    match console.format {
        Format::Headless => Box::new(JsonLines::new(console, lines)),
        _ if Live::is_possible() => Box::new(Live::new(lines)),
        _ => Box::new(lines),
    }
}
