//! The workers. Each takes an order, acts on the world, and answers with events.

mod attempt;
mod branch;
mod capture;
mod delivery;
mod desk;
mod hooks;
mod landing;
mod split;
mod wave_gates;

use forge_journal::RunLock;

pub(crate) use attempt::{Attempts, LocalAttempts};
pub(crate) use branch::move_branch;
pub(crate) use capture::{capture, capture_attempt};

use crate::Result;
use crate::order::{Answer, Order};
use crate::site::Site;

pub(crate) struct Crew<'a> {
    pub site: &'a Site,
    pub lock: &'a RunLock,
    pub attempts: &'a dyn Attempts,
}

impl Crew<'_> {
    pub(crate) fn carry_out(&self, order: &Order) -> Result<Answer> {
        let events = match order {
            Order::Attempt(order) => return Ok(self.attempts.attempt(order)?.into_answer(order)),
            Order::Split(order) => return split::split(self.site, order),
            Order::Check(order) => landing::check(self.site, order),
            Order::Move(pending) => branch::move_branch(self.site, pending),
            Order::Inspect(staying_put) => branch::inspect(self.site, staying_put),
            Order::Gates(order) => wave_gates::run(self.site, order),
            Order::Summarize(order) => delivery::summarize(self.site, order),
            Order::Deliver(order) => delivery::deliver(self.site, self.lock, order),
        };
        events.map(Answer::from)
    }
}
