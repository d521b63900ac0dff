//! Tests of `forge-core` through its public API.
#![cfg(test)]

mod catalog;
mod dag;
mod import;
mod plans;
mod verify;

use std::path::Path;

use forge_core::{AuthorRoots, Plan, TaskId};
use proptest::test_runner::{Config, RngSeed};

fn id(text: &str) -> TaskId {
    text.parse().unwrap()
}

fn strings<T: ToString>(items: impl IntoIterator<Item = T>) -> Vec<String> {
    items.into_iter().map(|item| item.to_string()).collect()
}

/// Reads a file that must hold one plan and no fault.
fn plan(name: &str, text: &str) -> Plan {
    let path = Path::new(".planning/phases/3").join(name);
    let (mut plans, faults) = Plan::parse(&path, text, &AuthorRoots::default());
    assert_eq!((plans.len(), faults), (1, vec![]));
    plans.remove(0)
}

fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}
