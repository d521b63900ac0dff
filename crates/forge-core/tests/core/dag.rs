use forge_core::{Dag, DagError, Node};
use proptest::prelude::*;

use crate::{id, seeded, strings};

fn node(task: &str, dependencies: &[&str], writes: &[&str], reads: &[&str]) -> Node {
    let paths = |paths: &[&str]| paths.iter().map(|path| path.parse().unwrap()).collect();
    let dependencies = dependencies.iter().map(|other| id(other)).collect();
    let mut node = Node::new(id(task));
    (node.dependencies, node.writes, node.reads) = (dependencies, paths(writes), paths(reads));
    node
}

fn waves(nodes: Vec<Node>) -> Vec<String> {
    Dag::new(nodes).unwrap().waves().iter().map(|wave| strings(wave).join(" ")).collect()
}

#[test]
fn a_diamond_has_waves_a_critical_path_and_dependents() {
    let nodes = vec![
        node("1-1", &[], &[], &[]),
        node("1-2", &["1-1"], &[], &[]),
        node("1-3", &[], &[], &[]),
        node("1-4", &["1-2", "1-3"], &[], &[]),
    ];
    let dag = Dag::new(nodes.clone()).unwrap();
    assert_eq!(waves(nodes), ["1-1 1-3", "1-2", "1-4"]);
    assert_eq!(strings(dag.critical_path()), ["1-1", "1-2", "1-4"]);
    assert_eq!(strings(dag.dependents(&id("1-1"))), ["1-2", "1-4"]);
    assert_eq!((dag.remaining_path(&id("1-1")), dag.remaining_path(&id("1-3"))), (3, 2));
}

#[test]
fn readers_share_a_file_and_writers_do_not() {
    let nodes = vec![
        node("1-1", &[], &[], &["a.rs"]),
        node("1-2", &[], &[], &["a.rs"]),
        node("1-3", &[], &["*.rs"], &[]),
        node("1-4", &[], &[], &["a.rs"]),
    ];
    assert_eq!(waves(nodes), ["1-1 1-2", "1-3", "1-4"]);
}

#[test]
fn a_shared_file_goes_by_dependency_then_declared_wave_then_id() {
    let in_wave = |wave, mut node: Node| {
        node.declared_wave = Some(wave);
        node
    };
    let nodes = vec![
        in_wave(1, node("1-1", &["1-2"], &["a"], &[])),
        in_wave(2, node("1-2", &[], &["a"], &[])),
        in_wave(1, node("1-3", &[], &["a"], &[])),
        in_wave(1, node("1-4", &[], &["a"], &[])),
    ];
    assert_eq!(waves(nodes), ["1-3", "1-4", "1-2", "1-1"]);
}

#[test]
fn a_cycle_is_named_without_the_tasks_that_only_wait_for_it() {
    let nodes = vec![
        node("1-1", &["1-2"], &[], &[]),
        node("1-2", &["1-3"], &[], &[]),
        node("1-3", &["1-2"], &[], &[]),
    ];
    assert_eq!(
        Dag::new(nodes).unwrap_err(),
        DagError::Cycle(["1-2", "1-3", "1-2"].map(id).to_vec())
    );
}

const PATHS: &[&str] = &[
    "a.rs",
    "src",
    "src/",
    "src/a.rs",
    "src/ab.rs",
    "src/*.rs",
    "src/x/b.ts",
    "**/*.ts",
    "src-x/a.rs",
    "s*/x/",
];

fn nodes() -> impl Strategy<Value = Vec<(Node, bool)>> {
    let paths = || prop::collection::vec(prop::sample::select(PATHS), 0..3);
    prop::collection::vec((any::<u16>(), paths(), paths(), any::<bool>()), 1..12).prop_map(
        |specs| {
            let count = specs.len();
            let specs =
                specs.into_iter().enumerate().map(|(i, (mask, writes, reads, unfinished))| {
                    let mut node = node(&format!("1-{i}"), &[], &writes, &reads);
                    let later = (i + 1..count).filter(|j| mask >> j & 3 == 3);
                    node.dependencies = later.map(|j| id(&format!("1-{j}"))).collect();
                    (node, unfinished)
                });
            specs.collect()
        },
    )
}

fn waits(dag: &Dag, from: &Node, to: &Node, through: &dyn Fn(&Node) -> bool) -> bool {
    dag.waits_for(&from.id)
        .any(|ahead| ahead.id == to.id || through(ahead) && waits(dag, ahead, to, through))
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn unfinished_tasks_that_clash_are_always_ordered(specs in nodes()) {
        let mut dag = Dag::new(specs.iter().map(|(node, _)| node.clone()).collect()).unwrap();
        let is_open = |task: &forge_core::TaskId| specs.iter().any(|(node, open)| node.id == *task && *open);
        dag.narrow(is_open);
        for (i, later) in dag.nodes().iter().enumerate() {
            prop_assert!(later.dependencies.iter().all(|d| dag.wave_of(d) < dag.wave_of(&later.id)));
            for earlier in dag.nodes()[..i].iter().filter(|earlier| earlier.clashes_with(later).is_some()) {
                prop_assert!(dag.wave_of(&earlier.id) < dag.wave_of(&later.id));
                if is_open(&earlier.id) && is_open(&later.id) {
                    prop_assert!(waits(&dag, later, earlier, &|node| is_open(&node.id)));
                }
            }
        }
    }
}
