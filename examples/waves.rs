//! Reads plans from text and prints their waves, using `forge-core` alone.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use std::path::Path;

use forge_core::text::list;
use forge_core::{AuthorRoots, Catalog, Plan};

const PLANS: [(&str, &str); 3] = [
    ("PLAN-1-01.md", "<task><action>Add the store</action><files>src/store.rs</files></task>"),
    ("PLAN-1-02.md", "<task><action>Write the guide</action><files>docs/</files></task>"),
    ("PLAN-1-03.md", "<task><action>Add search</action><context>src/store.rs</context></task>"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let read = |(name, text)| Plan::parse(Path::new(name), text, &AuthorRoots::default()).0;
    let dag = Catalog::from_plans(PLANS.into_iter().flat_map(read)).dag(&"1".parse()?)?;
    for (number, wave) in (1..).zip(dag.waves()) {
        println!("wave {number}: {}", list(wave));
    }
    Ok(())
}
