//! The workers. Each takes an order, acts on the world, and answers with events.

mod account;
mod attempt;
mod branch;
mod capture;
mod consultation;
mod delivery;
pub(crate) mod desk;
mod ending;
mod findings;
mod hooks;
mod inspection;
mod landing;
mod quarantine;
mod receipt;
pub(crate) mod rework;
mod split;
mod takeaways;
mod test_gates;
mod trial;
mod wave_gates;

use forge_agent::Cancel;
use forge_core::{ObjectId, Usage};
use forge_journal::{Event, RunEvent, RunLock, TaskEvent};

pub(crate) use account::RECORD_FILE;
pub(crate) use attempt::{Attempts, LocalAttempts};
pub(crate) use branch::{move_branch, restore_branch};
pub(crate) use capture::capture;
pub(crate) use consultation::recover_consultation;
pub(crate) use delivery::render_summary;
pub(crate) use ending::recover_attempt;
pub(crate) use split::recover_split;

use crate::order::{Answer, Order};
use crate::site::Site;
use crate::{Result, disk};

pub(crate) struct Crew<'a> {
    pub site: &'a Site,
    pub lock: &'a RunLock,
    pub attempts: &'a dyn Attempts,
}

/// What joins an order's worker to the run while it is at work.
#[derive(Clone, Copy)]
pub(crate) struct Tether<'a> {
    pub cancel: &'a Cancel,
    /// Hears what the agent has spent: as it starts, as that grows, and when it ends.
    pub on_usage: &'a dyn Fn(Usage),
    /// Hears, before a tree's checks start, what the tip will be if they pass.
    pub on_stacked: &'a dyn Fn(&ObjectId),
}

impl Crew<'_> {
    pub(crate) fn carry_out(&self, order: &Order, tether: Tether) -> Result<Answer> {
        let events = match order {
            Order::Attempt(order) => {
                return Ok(self.attempts.attempt(order, tether)?.into_answer(&order.plan.id));
            }
            Order::Split(order) => return split::split(self.site, order, tether),
            Order::Consult(order) => return consultation::consult(self.site, order, tether),
            Order::Trial(order) => trial::run(self.site, order),
            Order::Check(order) => landing::check(self.site, order, tether),
            Order::Move(pending) => branch::move_branch(self.site, pending),
            Order::Inspect(staying_put) => branch::inspect(self.site, staying_put),
            Order::Gates(order) => wave_gates::run(self.site, order),
            Order::Summarize(order) => delivery::summarize(self.site, order),
            Order::Deliver(order) => delivery::deliver(self.site, self.lock, order),
        }?;
        // On a full disk anything may fail, and that says nothing of a task.
        let full = events.iter().find_map(|event| match event {
            Event::Task(_, TaskEvent::Failed { failure, .. })
            | Event::Run(RunEvent::WaveGatesFailed { failure, .. }) => {
                disk::fullness(self.site, &failure.output)
            }
            _ => None,
        });
        full.map_or(Ok(events.into()), |fault| Err(fault.into()))
    }
}
