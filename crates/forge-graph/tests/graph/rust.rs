//! Rust's crates, modules, names and macros.

mod crates;
mod macros;
mod names;
mod types;

use forge_graph::{EdgeKind, Graph, Timing};

use crate::sample::{graph, imports, references, snapshot, symbols};

/// What a node refers to, without the paths of the files.
#[track_caller]
fn used(graph: &Graph, id: &str) -> Vec<String> {
    let all = references(graph, id).into_iter();
    all.map(|it| it.split_once('#').unwrap().1.to_owned()).collect()
}

fn timings(graph: &Graph, file: &str) -> Vec<Timing> {
    let edges = graph.node(file).unwrap().outgoing();
    edges.filter(|it| it.kind() == EdgeKind::Imports).filter_map(|it| it.timing()).collect()
}

fn test_only(graph: &Graph) -> Vec<&str> {
    graph.nodes().filter(|it| it.is_test_only()).map(|it| it.id()).collect()
}

#[test]
fn items_are_symbols_whose_spans_take_in_their_attributes() {
    let graph = graph(
        "
        --- lib.rs
        #[derive(Debug)]
        pub struct Pair(pub u8, u8);
        enum Shape { Dot, Box { side: u8 } }
        trait Draw { type Ink; fn draw(&self); }
        impl Pair {
            const ZERO: u8 = 0;
            #[inline]
            fn r#type() {}
        }
        impl Draw for String { fn draw(&self) {} }
        mod inner { static COUNT: u8 = 0; }
        macro_rules! nothing { () => {} }
        extern \"C\" { fn abs(x: i32) -> i32; }
    ",
    );
    assert_eq!(
        symbols(&graph, "lib.rs"),
        [
            "struct Pair 1-2",
            "field Pair.0 2-2",
            "field Pair.1 2-2",
            "enum Shape 3-3",
            "variant Shape.Dot 3-3",
            "variant Shape.Box 3-3",
            "field Shape.Box.side 3-3",
            "trait Draw 4-4",
            "alias Draw.Ink 4-4",
            "method Draw.draw 4-4",
            "constant Pair.ZERO 6-6",
            "method Pair.type 7-8",
            "extension String 10-10",
            "method String.draw 10-10",
            "namespace inner 11-11",
            "variable inner.COUNT 11-11",
            "macro nothing 12-12",
            "function abs 13-13"
        ]
    );
}

#[test]
fn mod_items_find_their_files() {
    let graph = graph(
        r#"
        --- src/lib.rs
        mod a;
        mod b;
        mod inline { mod deep; #[path = "odd.rs"] mod named; }
        #[path = "../other/far.rs"]
        mod far;
        #[cfg_attr(unix, path = "unix.rs")]
        mod sys;
        mod gone;
        --- src/a.rs
        mod child;
        #[path = "beside.rs"]
        mod beside;
        const TEXT: &str = include_str!("note.txt");
        --- src/note.txt
        --- src/a/child.rs
        --- src/child.rs
        --- src/beside.rs
        --- src/b/mod.rs
        mod child;
        --- src/b/child.rs
        --- src/inline/deep.rs
        --- src/inline/odd.rs
        --- src/unix.rs
        --- other/far.rs
        mod near;
        --- other/near.rs
    "#,
    );
    assert_eq!(
        imports(&graph, "src/lib.rs"),
        [
            "other/far.rs",
            "src/a.rs",
            "src/b/mod.rs",
            "src/inline/deep.rs",
            "src/inline/odd.rs",
            "src/unix.rs"
        ]
    );
    assert_eq!(timings(&graph, "src/lib.rs"), [Timing::Declaration; 6]);
    assert_eq!(imports(&graph, "src/a.rs"), ["src/a/child.rs", "src/beside.rs", "src/note.txt"]);
    assert_eq!(imports(&graph, "src/b/mod.rs"), ["src/b/child.rs"]);
    assert_eq!(imports(&graph, "other/far.rs"), ["other/near.rs"]);
    let unresolved: Vec<_> =
        graph.unresolved().iter().map(|it| (it.line, &*it.specifier)).collect();
    assert_eq!(unresolved, [(8, "gone")]);
}

#[test]
fn modules_that_declare_each_other_end() {
    let graph = graph(
        r#"
        --- a.rs
        #[path = "b.rs"] mod b;
        pub use b::*;
        fn f() { missing(); super::super::g() }
        --- b.rs
        #[path = "a.rs"] mod a;
        pub use a::*;
    "#,
    );
    assert_eq!(imports(&graph, "a.rs"), ["b.rs"]);
    assert_eq!(used(&graph, "a.rs#f"), [""; 0]);
}

#[test]
fn only_what_needs_cfg_test_is_for_tests() {
    let graph = graph(
        r#"
        --- Cargo.toml
        package = { name = "shop", edition = "2021" }
        --- src/lib.rs
        #[cfg(test)] mod checks;
        mod marked;
        mod tests;
        #[cfg(any(test, feature = "x"))] fn either() {}
        #[cfg(not(test))] fn real() {}
        #[cfg(all(unix, test))] fn both() {}
        #[cfg(not(any(not(test), unix)))] fn twice() {}
        #[cfg_attr(test, derive(Debug))] struct Plain;
        #[tokio::test(flavor = "x")] async fn runs() {}
        --- src/checks.rs
        mod deep;
        --- src/checks/deep.rs
        --- src/marked.rs
        #![cfg(test)]
        --- src/tests.rs
        --- tests/it.rs
        mod support;
        --- tests/support/mod.rs
        --- benches/speed.rs
        --- examples/demo.rs
    "#,
    );
    assert_eq!(
        test_only(&graph),
        [
            "benches/speed.rs",
            "src/checks.rs",
            "src/checks/deep.rs",
            "src/lib.rs#both",
            "src/lib.rs#twice",
            "src/lib.rs#runs",
            "src/marked.rs",
            "tests/it.rs",
            "tests/support/mod.rs"
        ]
    );
    assert_eq!(timings(&graph, "src/lib.rs"), [Timing::Test, Timing::Declaration]);
}

#[test]
fn production_code_never_reaches_a_double() {
    let graph = graph(
        "
        --- lib.rs
        #[cfg(test)] mod mock;
        mod real;
        #[cfg(test)] use mock::now;
        #[cfg(not(test))] use real::now;
        fn run<T>(any: T) { now(); any.pretend(); }
        #[cfg(test)]
        mod tests { use super::*; #[test] fn it() { run(1) } }
        --- mock.rs
        pub fn now() {}
        pub struct Fake;
        impl Fake { pub fn pretend(&self) {} }
        --- real.rs
        pub fn now() {}
    ",
    );
    assert_eq!(references(&graph, "lib.rs#run"), ["real.rs#now"]);
    assert_eq!(used(&graph, "lib.rs#tests.it"), ["run"]);
}

#[test]
fn what_does_not_parse_is_named_and_the_rest_is_read() {
    let text = "
        --- Cargo.toml
        [package
        --- src/lib.rs
        fn first() {}
        fn broken( {
        }
        fn last() { first() }
    ";
    let graph = snapshot(text).graph().unwrap();
    let paths: Vec<_> = graph.problems().iter().map(|it| &*it.path).collect();
    assert_eq!(paths, ["Cargo.toml", "src/lib.rs"]);
    assert!(graph.node("src/lib.rs#first").is_some());
}
