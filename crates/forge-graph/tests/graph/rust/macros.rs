//! Macros, and the code in their arguments.

use forge_core::FileChange;
use forge_graph::{Fault, ImpactOptions};

use super::{test_only, used};
use crate::sample::{graph, implements, imports, references, snapshot, symbols};

#[test]
fn items_inside_macros_are_read_at_their_own_lines() {
    let graph = graph(
        "
        --- lib.rs
        cfg_rt! {
            mod task;
            cfg_net! {
                pub use task::spawn;
                fn run() { spawn() }
            }
        }
        thread_local!(static DEPTH: u8 = 0);
        cfg_if! { if #[cfg(test)] { mod fake; } else { fn real() {} } }
        bitflags! { pub struct Mode: u8 { const READ = 1; } }
        --- task.rs
        pub fn spawn() {}
        --- fake.rs
    ",
    );
    assert_eq!(
        symbols(&graph, "lib.rs"),
        ["function run 5-5", "variable DEPTH 8-8", "function real 9-9", "struct Mode 10-10"]
    );
    assert_eq!(imports(&graph, "lib.rs"), ["fake.rs", "task.rs"]);
    assert_eq!(references(&graph, "lib.rs#run"), ["task.rs#spawn"]);
    assert_eq!(test_only(&graph), ["fake.rs"]);
}

#[test]
fn names_in_arguments_are_references() {
    let graph = graph(
        r#"
        --- lib.rs
        const MOST: u8 = 1;
        enum Kind { Big(u8) }
        struct Job; impl Job { fn run(&self) {} }
        fn a() {} fn b() {} fn c() {} fn key() {}
        fn parsed(job: Job) {
            assert_eq!(a(), vec![b(); 2], "{key:>MOST$}", key = job.run());
        }
        fn matched() { matches!(a(), Kind::Big(key) if key > b()); }
        fn own_grammar(job: Job) {
            select! { key = job.run() => { let b = 1; b(); } _ = a() => c(), }
        }
        fn quoted() { quote! { fn inner() { a() } } }
    "#,
    );
    assert_eq!(used(&graph, "lib.rs#parsed"), ["MOST", "Job", "Job.run", "a", "b"]);
    assert_eq!(used(&graph, "lib.rs#matched"), ["Kind", "Kind.Big", "Kind.Big.0", "a", "b"]);
    assert_eq!(used(&graph, "lib.rs#own_grammar"), ["Job", "Job.run", "a", "c"]);
    assert_eq!(used(&graph, "lib.rs#quoted"), [""; 0]);
}

#[test]
fn a_macro_is_seen_below_its_module_and_where_attributes_take_it() {
    let graph = graph(
        r#"
        --- Cargo.toml
        package = { name = "shop", edition = "2021" }
        --- src/lib.rs
        #[macro_use] mod shared;
        mod closed;
        macro_rules! above { () => {} }
        mod user;
        pub fn work() {}
        --- src/shared.rs
        macro_rules! lifted { () => {} }
        --- src/closed.rs
        macro_rules! kept { () => {} }
        macro_rules! passed { () => {} }
        pub(crate) use passed;
        #[macro_export]
        macro_rules! exported { ($it:expr) => { $crate::work($it) } }
        --- src/user.rs
        fn f() { above!(); lifted!(); kept!(); crate::closed::passed!(); crate::exported!(); }
        --- tests/by_path.rs
        use shop::exported;
        fn f() { exported!(); lifted!() }
        --- tests/by_attribute.rs
        #[macro_use] extern crate shop;
        fn f() { exported!() }
    "#,
    );
    assert_eq!(used(&graph, "src/user.rs#f"), ["passed", "exported", "above", "lifted"]);
    assert_eq!(used(&graph, "src/closed.rs#exported"), ["work"]);
    assert_eq!(used(&graph, "tests/by_path.rs#f"), ["exported"]);
    assert_eq!(used(&graph, "tests/by_attribute.rs#f"), ["exported"]);
}

#[test]
fn derives_and_attributes_lead_to_their_procedural_macros() {
    let graph = graph(
        r#"
        --- app/Cargo.toml
        package = { name = "app", edition = "2021" }
        dependencies.derive.path = "../derive"
        --- app/src/lib.rs
        use derive::Show;
        trait Show {}
        #[derive(Clone, Show)]
        struct Cart;
        #[derive::traced]
        fn run() {}
        --- derive/Cargo.toml
        package.name = "derive"
        --- derive/src/lib.rs
        #[proc_macro_derive(Show, attributes(show))]
        pub fn derive_show() {}
        #[proc_macro_attribute]
        pub fn traced() {}
    "#,
    );
    assert_eq!(used(&graph, "app/src/lib.rs#Cart"), ["derive_show"]);
    assert_eq!(implements(&graph, "app/src/lib.rs#Cart"), ["app/src/lib.rs#Show"]);
    assert_eq!(used(&graph, "app/src/lib.rs#run"), ["traced"]);
}

#[test]
fn macros_nested_without_end_are_a_named_fault() {
    let text = format!(
        "--- lib.rs\nfn a() {{}}\nfn f() {{ {}a(){} }}",
        "m!(".repeat(500),
        ")".repeat(500)
    );
    let graph = snapshot(&text).graph().unwrap();
    assert_eq!(graph.problems()[0].fault, Fault::TooDeep);
    assert_eq!(used(&graph, "lib.rs#f"), ["a"]);
}

#[test]
fn a_use_in_a_macro_is_an_import_on_its_own_line_and_on_no_other() {
    let old = "#![no_std]\nfn f() -> u8 { 1 }\nwith_io! {\n    use core::fmt;\n}\n";
    let changed = |from: &str, to: &str| {
        let new = old.replace('1', "2").replace(from, to);
        let change = [FileChange::new("lib.rs", Some(old.into()), Some(new.into()))];
        let mut files = snapshot(&format!("--- lib.rs\n{old}"));
        let before = files.graph().unwrap();
        files.apply(&change).unwrap();
        let after = files.graph().unwrap();
        let impact = after.impact_of_change(&before, &change, ImpactOptions::default());
        impact.changed.into_iter().map(|place| place.id).collect::<Vec<_>>()
    };
    assert_eq!(changed("no_std", "no_main"), ["lib.rs", "lib.rs#f"]);
    assert_eq!(changed("fmt", "mem"), ["lib.rs#f"]);
}
