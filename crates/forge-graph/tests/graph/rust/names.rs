//! Paths, imports and scopes.

use super::used;
use crate::sample::{graph, imports, references};

#[test]
fn use_trees_are_followed_through_renames_globs_and_re_exports() {
    let graph = graph(
        "
        --- lib.rs
        mod a;
        mod user;
        pub use a::{b::*, one as uno};
        --- a.rs
        pub mod b { pub fn two() {} pub enum Kind { Big, Small } }
        pub fn one() {}
        pub fn three() {}
        pub fn four() {}
        --- user.rs
        use crate::{uno, two, a::{self as first}, Kind::*};
        fn f() { uno(); two(); first::three(); Big; }
        mod deep { fn g() { super::super::a::four(); uno(); self::h() } fn h() {} }
    ",
    );
    assert_eq!(imports(&graph, "user.rs"), ["a.rs", "lib.rs"]);
    assert_eq!(used(&graph, "user.rs#f"), ["b.two", "b.Kind.Big", "one", "three"]);
    assert_eq!(used(&graph, "user.rs#deep.g"), ["four", "deep", "deep.h"]);
}

#[test]
fn a_glob_takes_private_names_only_from_above() {
    let graph = graph(
        "
        --- lib.rs
        mod a;
        mod b;
        mod user;
        use b::other;
        fn private() {}
        --- a.rs
        use crate::b::third;
        fn same() {}
        pub fn hidden() {}
        --- b.rs
        pub fn same() {}
        pub fn other() {}
        pub fn third() {}
        --- user.rs
        use super::*;
        use crate::{a::*, b::same};
        fn hidden() {}
        fn f() { same(); other(); private(); third(); hidden() }
    ",
    );
    assert_eq!(
        references(&graph, "user.rs#f"),
        ["b.rs#same", "b.rs#other", "lib.rs#private", "user.rs#hidden"]
    );
}

#[test]
fn a_module_a_function_and_a_macro_may_share_a_name() {
    let graph = graph(
        "
        --- lib.rs
        mod fs;
        use fs::read;
        macro_rules! read { () => {} }
        fn toml() {}
        fn calls() { read() }
        fn enters() { read::inner(); toml::parse() }
        fn expands() { read!() }
        --- fs/mod.rs
        pub mod read;
        pub use self::read::read;
        --- fs/read.rs
        pub fn read() {}
        pub fn inner() {}
    ",
    );
    assert_eq!(references(&graph, "lib.rs#calls"), ["fs/read.rs#read"]);
    assert_eq!(references(&graph, "lib.rs#enters"), ["fs/read.rs#inner"]);
    assert_eq!(references(&graph, "lib.rs#expands"), ["lib.rs#read"]);
}

#[test]
fn locals_and_type_parameters_hide_items_while_they_last() {
    let graph = graph(
        "
        --- lib.rs
        struct T;
        fn a() {} fn b() {} fn c() {} fn d() {} fn e() {}
        mod io { pub fn open() {} }
        fn hides<T>(a: T, io: u8) {
            let (b, _) = a;
            b(|c| c());
            match a { Some(d) if d() => d, _ => for e in a { e() } }
            io::open();
        }
        fn ends() {
            let a = a();
            { let b = 1; }
            if let Some(c) = b() {} else { c() }
            let Some(d) = a else { d() };
            a.map(e);
        }
    ",
    );
    assert_eq!(used(&graph, "lib.rs#hides"), ["io", "io.open"]);
    assert_eq!(used(&graph, "lib.rs#ends"), ["a", "b", "c", "d", "e"]);
}

#[test]
fn patterns_and_literals_name_variants_fields_and_constants() {
    let graph = graph(
        "
        --- lib.rs
        const MOST: u8 = 1;
        struct Ink; impl Ink { fn dry(&self) {} fn mix(&self) {} }
        enum Pen { Off, Wet(u8, Ink), Full { ink: Ink } }
        fn f(pen: Pen) {
            match pen { Pen::Wet(MOST, it) => it.dry(), Pen::Full { ink } => ink.mix(), _ => {} }
        }
        fn g(ink: u8) { Pen::Full { ink }; }
    ",
    );
    assert_eq!(
        used(&graph, "lib.rs#f"),
        [
            "MOST",
            "Ink.dry",
            "Ink.mix",
            "Pen",
            "Pen.Wet",
            "Pen.Wet.0",
            "Pen.Wet.1",
            "Pen.Full",
            "Pen.Full.ink"
        ]
    );
    assert_eq!(used(&graph, "lib.rs#g"), ["Pen", "Pen.Full", "Pen.Full.ink"]);
}

#[test]
fn attributes_name_code() {
    let graph = graph(
        r#"
        --- lib.rs
        fn zero() {} fn parse() {} fn long() {}
        struct Args {
            #[serde(default = "zero", rename = "long")]
            #[arg(long, value_parser = parse)]
            count: u8,
        }
    "#,
    );
    assert_eq!(used(&graph, "lib.rs#Args.count"), ["zero", "parse"]);
}

#[test]
fn a_bare_name_in_an_impl_block_is_never_a_member() {
    let graph = graph(
        "
        --- lib.rs
        fn total() {}
        struct Cart;
        impl Cart { fn total(&self) {} fn show(&self) { total() } }
    ",
    );
    assert_eq!(used(&graph, "lib.rs#Cart.show"), ["total"]);
}
