//! Prints the tests that depend on a symbol or a file: `cargo run --example impact -- FOLDER NAME`.

#![allow(clippy::print_stdout, reason = "it is a program")]

use forge_graph::{ImpactOptions, Index};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [folder, name] = &args[..] else { return Err("give a folder and a name".into()) };

    // A store that is kept makes the next build incremental.
    let store = tempfile::tempdir()?;
    let graph = Index::new(folder, store.path()).build()?.graph;
    let impact = graph.impact(&graph.select(name)?, ImpactOptions::default());
    for test in impact.tests {
        println!("{} at distance {}", test.path, test.distance);
    }
    Ok(())
}
