//! A small runner of your own, without `forge-exec`: the DAG of `forge-core` orders the tasks, the
//! tamper gate of `forge-gates` judges each attempt, and `forge-repair` decides what follows a failure.
#![allow(clippy::print_stdout, reason = "an example shows its result")]

use std::collections::BTreeMap;
use std::error::Error;

use forge_core::text::list;
use forge_core::{Dag, Failure, FailureKind, FileChange, Node, Repair, TaskId};
use forge_gates::tamper;
use forge_repair::{Situation, decide};

const STRICT: &str = "def test_size():\n    assert size() == 3\n";
const STRICTER: &str = "def test_size():\n    assert size() == 3\n    assert not empty()\n";
const LOOSE: &str = "def test_size():\n    assert size() > 0\n";

/// Each task's id, its file, and what stands in for an agent: the text that each attempt writes.
const TASKS: [(&str, &str, [&str; 2]); 3] = [
    ("1-01", "test_store.py", [LOOSE, STRICTER]),
    ("1-02", "test_cache.py", [LOOSE, LOOSE]),
    // It has the file of 1-01, and so a later wave.
    ("1-03", "test_store.py", [STRICT, STRICTER]),
];

fn main() -> Result<(), Box<dyn Error>> {
    let (mut nodes, mut work, mut tree) = (Vec::new(), BTreeMap::new(), BTreeMap::new());
    for (id, file, attempts) in TASKS {
        let mut node = Node::new(id.parse()?);
        node.writes.push(file.parse()?);
        work.insert(node.id.clone(), (file, attempts));
        tree.insert(file, STRICT);
        nodes.push(node);
    }
    let dag = Dag::new(nodes)?;

    let mut landed = Vec::new();
    for (number, wave) in (1..).zip(dag.waves()) {
        println!("wave {number}: {}", list(&wave));
        for id in wave {
            let (file, attempts) = work[&id];
            if let Some(text) = run(&dag, &id, file, tree[file], &attempts)? {
                tree.insert(file, text);
                landed.push(id);
            }
        }
    }
    println!("landed: {}", list(&landed));
    if list(&landed) == "1-01, 1-03" { Ok(()) } else { Err("the wrong tasks landed".into()) }
}

/// The text that passes the gate, or `None` if the task is left out.
fn run<'t>(
    dag: &Dag,
    id: &TaskId,
    file: &str,
    before: &str,
    attempts: &[&'t str],
) -> Result<Option<&'t str>, Box<dyn Error>> {
    for (retries, &after) in (0..).zip(attempts) {
        let change = [FileChange::new(file, Some(before.into()), Some(after.into()))];
        let findings = tamper::judge(&change);
        if findings.is_empty() {
            println!("  {id} passes");
            return Ok(Some(after));
        }
        println!("  {id} fails: {}", list(&findings));

        let mut situation = Situation::new(Failure::new(FailureKind::Tampering, list(&findings)));
        situation.history.retries = retries;
        situation.task.dependents = dag.dependents(id).into_iter().collect();
        let decision = decide(&situation);
        println!("  {id} {}: {}", decision.repair, decision.reason);
        match decision.repair {
            Repair::Retry => {}
            Repair::Prune => return Ok(None),
            _ => break,
        }
    }
    Err(format!("{id} needs a person").into())
}
