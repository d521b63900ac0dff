//! Builds the graph of a small project, and prints what a change to one function would reach.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use forge_graph::{ImpactOptions, Index};

const FILES: [(&str, &str); 4] = [
    ("tax.py", "def rate(): return 0.2"),
    (
        "cart.py",
        "import tax\ndef total(net): return net * (1 + tax.rate())\ndef empty(): return []",
    ),
    ("test_total.py", "import cart\ndef test_total(): assert cart.total(10) == 12"),
    ("test_empty.py", "import cart\ndef test_empty(): assert not cart.empty()"),
];

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let project = tempfile::tempdir()?;
    for (path, text) in FILES {
        std::fs::write(project.path().join(path), text)?;
    }

    // With the same store, the next build would parse only the files that have changed.
    let graph = Index::new(project.path(), project.path().join(".graph")).build()?.graph;
    let impact = graph.impact(&graph.select("rate")?, ImpactOptions::default());
    for it in &impact.dependents {
        println!("distance {}: {} {} {}", it.distance, it.place.id, it.edge, it.via);
    }

    let [test] = &impact.tests[..] else { return Err("one file of tests should reach it".into()) };
    println!("run first: {}", test.path);
    Ok(())
}
