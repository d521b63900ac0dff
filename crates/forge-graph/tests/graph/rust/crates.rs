//! Targets and dependencies.

use forge_core::FileChange;
use forge_graph::Snapshot;

use crate::sample::{graph, imports, references};

#[test]
fn each_target_is_the_root_of_a_crate() {
    let graph = graph(
        r#"
        --- Cargo.toml
        [package]
        name = "my-shop"
        edition = "2021"
        [lib]
        path = "code/top.rs"
        [[bin]]
        name = "odd"
        path = "tools/odd.rs"
        --- code/top.rs
        pub fn open() {}
        --- tools/odd.rs
        mod part;
        fn own() {}
        --- tools/part.rs
        fn f() { crate::own(); my_shop::open() }
        --- src/bin/multi/main.rs
        mod part;
        fn own() {}
        --- src/bin/multi/part.rs
        fn f() { crate::own(); crate::open() }
        --- examples/demo.rs
        use my_shop::open;
        --- tests/it.rs
        use my_shop::open;
        --- build.rs
        fn main() { my_shop::open() }
    "#,
    );
    assert_eq!(references(&graph, "tools/part.rs#f"), ["code/top.rs#open", "tools/odd.rs#own"]);
    assert_eq!(references(&graph, "src/bin/multi/part.rs#f"), ["src/bin/multi/main.rs#own"]);
    assert_eq!(imports(&graph, "examples/demo.rs"), ["code/top.rs"]);
    assert_eq!(imports(&graph, "tests/it.rs"), ["code/top.rs"]);
    assert_eq!(imports(&graph, "build.rs"), [""; 0]);
}

#[test]
fn dependencies_are_found_by_path_workspace_rename_and_patch() {
    let graph = graph(
        r#"
        --- Cargo.toml
        [workspace.dependencies]
        shared-one = { path = "shared" }
        [patch.crates-io]
        patched = { path = "patched" }
        --- app/Cargo.toml
        package = { name = "app", edition.workspace = true }
        [dependencies]
        shared-one.workspace = true
        alias = { package = "long", path = "../long" }
        patched = "1"
        [target.'cfg(unix)'.dev-dependencies]
        kit = { path = "../kit" }
        --- app/src/lib.rs
        extern crate alias as again;
        mod inner { fn f() { again::f() } }
        fn f() { core_lib::f(); alias::f(); ::patched::f(); kit::f(); }
        #[test] fn t() { kit::f() }
        --- shared/Cargo.toml
        package.name = "shared-one"
        lib.name = "core_lib"
        --- shared/src/lib.rs
        pub fn f() {}
        --- long/Cargo.toml
        package.name = "long"
        --- long/src/lib.rs
        pub fn f() {}
        --- patched/Cargo.toml
        package.name = "patched"
        --- patched/src/lib.rs
        pub fn f() {}
        --- kit/Cargo.toml
        package.name = "kit"
        --- kit/src/lib.rs
        pub fn f() {}
    "#,
    );
    assert_eq!(
        references(&graph, "app/src/lib.rs#f"),
        ["long/src/lib.rs#f", "patched/src/lib.rs#f", "shared/src/lib.rs#f"]
    );
    assert_eq!(references(&graph, "app/src/lib.rs#inner.f"), ["long/src/lib.rs#f"]);
    assert_eq!(references(&graph, "app/src/lib.rs#t"), ["kit/src/lib.rs#f"]);
}

#[test]
fn an_external_crate_never_binds_to_a_local_one_of_its_name() {
    let graph = graph(
        r#"
        --- app/Cargo.toml
        package = { name = "app", edition = "2021" }
        dependencies = { log = "0.4", md-5 = "1" }
        --- app/src/lib.rs
        mod log;
        mod std;
        mod user;
        fn f() { ::log::info() }
        --- app/src/log.rs
        pub fn info() {}
        --- app/src/std.rs
        pub mod io {}
        --- app/src/user.rs
        use std::io;
        use io::Read;
        fn f() { log::info(); md5::sum(); u8::MAX; }
        --- log/Cargo.toml
        package.name = "log"
        --- log/src/lib.rs
        pub fn info() {}
    "#,
    );
    assert_eq!(imports(&graph, "app/src/user.rs"), ["rust:log", "rust:md5", "rust:std"]);
    assert_eq!(references(&graph, "app/src/user.rs#f"), [""; 0]);
    assert_eq!(references(&graph, "app/src/lib.rs#f"), [""; 0]);
}

#[test]
fn the_edition_of_2015_imports_from_the_root() {
    let graph = graph(
        r#"
        --- Cargo.toml
        package.name = "old"
        --- src/lib.rs
        mod a;
        mod b;
        fn top() {}
        --- src/a.rs
        pub fn f() {}
        pub fn g() {}
        --- src/b.rs
        use a::f;
        fn run() { f(); ::a::g(); top() }
    "#,
    );
    assert_eq!(references(&graph, "src/b.rs#run"), ["src/a.rs#f", "src/a.rs#g"]);
}

#[test]
fn a_folder_without_a_manifest_has_crates_too() {
    let graph = graph(
        "
        --- a.rs
        use serde::Serialize;
        fn f() { crate::top() }
        --- tool.rs
        mod a;
        fn top() {}
        --- serde.rs
    ",
    );
    assert_eq!(imports(&graph, "a.rs"), ["tool.rs", "rust:serde"]);
    assert_eq!(references(&graph, "a.rs#f"), ["tool.rs#top"]);
}

#[test]
fn byte_order_marks_and_carriage_returns_are_read() {
    let files = [
        ("Cargo.toml", "\u{feff}[package] # ours\r\n\tname = \"shop\"\r\n"),
        ("src/lib.rs", "\u{feff}pub fn open() {}\r\n"),
        ("src/main.rs", "\u{feff}fn main() {\r\n\tassert!(shop::open(), // why\r\n);\r\n}\r\n"),
    ];
    let mut snapshot = Snapshot::default();
    snapshot
        .apply(&files.map(|(path, text)| FileChange::new(path, None, Some(text.into()))))
        .unwrap();
    let graph = snapshot.graph().unwrap();
    assert_eq!(graph.problems(), []);
    assert_eq!(references(&graph, "src/main.rs#main"), ["src/lib.rs#open"]);
}

#[test]
fn what_a_test_adds_to_a_type_is_no_part_of_it() {
    let graph = graph(
        r#"
        --- Cargo.toml
        [package]
        name = "shop"
        edition = "2021"
        --- src/lib.rs
        pub struct Cart;
        #[test]
        fn inner() { Cart.probe(); }
        --- tests/a.rs
        trait Probe { fn probe(&self); }
        impl Probe for shop::Cart { fn probe(&self) {} }
        #[test]
        fn outer() { shop::Cart.probe(); }
    "#,
    );
    let crossing = |edge: &forge_graph::Edge| {
        edge.from().path() == Some("src/lib.rs") && edge.to().path() == Some("tests/a.rs")
    };
    assert_eq!(format!("{:?}", graph.edges().find(crossing)), "None");
    assert!(references(&graph, "tests/a.rs#outer").contains(&"tests/a.rs#Cart.probe".into()));
}
