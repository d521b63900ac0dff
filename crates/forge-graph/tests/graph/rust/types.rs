//! Methods, traits and the types of values.

use super::used;
use crate::sample::{graph, implements, references};

#[test]
fn impl_blocks_add_to_their_type_from_any_file() {
    let graph = graph(
        "
        --- lib.rs
        mod more;
        #[derive(Default)]
        pub struct Cart { len: u8 }
        fn field(cart: &mut Cart) { cart.len; }
        fn method() { Cart::default().len(); }
        fn value() { [].map(Cart::len); }
        --- more.rs
        impl crate::Cart {
            pub fn new() -> Self { Self { len: 0 } }
            pub fn len(&self) { Self::new().empty() }
            fn empty(self: Box<Self>) { self.len(); }
        }
    ",
    );
    assert_eq!(references(&graph, "lib.rs#field"), ["lib.rs#Cart", "lib.rs#Cart.len"]);
    assert_eq!(references(&graph, "lib.rs#method"), ["lib.rs#Cart", "more.rs#Cart.len"]);
    assert_eq!(references(&graph, "lib.rs#value"), ["lib.rs#Cart", "more.rs#Cart.len"]);
    assert_eq!(used(&graph, "more.rs#Cart.new"), ["Cart", "Cart.len"]);
    assert_eq!(used(&graph, "more.rs#Cart.len"), ["Cart", "Cart.new", "Cart.empty"]);
    assert_eq!(used(&graph, "more.rs#Cart.empty"), ["Cart", "Cart.len"]);
}

#[test]
fn a_method_implements_only_the_trait_of_its_block() {
    let graph = graph(
        "
        --- lib.rs
        trait Base {}
        trait Draw: Base + Send { fn draw(&self); }
        struct Dot;
        impl Dot { fn draw(&self) {} }
        impl Draw for std::sync::Arc<Dot> { fn draw(&self) {} }
        impl !Base for Dot {}
        impl Drop for Dot { fn drop(&mut self) {} }
        impl<T: Draw> Draw for Vec<T> { fn draw(&self) { self[0].draw() } }
    ",
    );
    assert_eq!(implements(&graph, "lib.rs#Draw"), ["lib.rs#Base"]);
    assert_eq!(implements(&graph, "lib.rs#Dot"), ["lib.rs#Draw"]);
    assert_eq!(implements(&graph, "lib.rs#Dot.draw"), [""; 0]);
    assert_eq!(implements(&graph, "lib.rs#Dot.draw~2"), ["lib.rs#Draw.draw"]);
    assert_eq!(used(&graph, "lib.rs#Dot"), ["Dot.drop"]);
    assert_eq!(implements(&graph, "lib.rs#Vec"), ["lib.rs#Draw"]);
    assert_eq!(used(&graph, "lib.rs#Vec.draw"), ["Draw", "Draw.draw"]);
}

#[test]
fn a_type_parameter_has_the_methods_of_its_bounds() {
    let graph = graph(
        "
        --- lib.rs
        trait A { fn a(&self); fn make(); }
        trait B { fn b(&self); }
        fn both<T: Clone + A>(it: T) where T: B { it.b(); T::make() }
        fn erased(a: &(dyn A + Send), b: impl B) { a.a(); b.b() }
        fn qualified() { <u8 as A>::make() }
    ",
    );
    assert_eq!(used(&graph, "lib.rs#both"), ["A", "A.make", "B", "B.b"]);
    assert_eq!(used(&graph, "lib.rs#erased"), ["A", "A.a", "B", "B.b"]);
    assert_eq!(used(&graph, "lib.rs#qualified"), ["A", "A.make"]);
}

#[test]
fn a_blanket_trait_lends_its_methods_where_it_is_in_scope() {
    let graph = graph(
        "
        --- lib.rs
        mod ext; mod with; mod without;
        #[derive(Debug)] pub struct File;
        --- ext.rs
        pub trait ReadExt { fn read(&self) {} }
        impl<T> ReadExt for T {}
        --- with.rs
        use crate::ext::ReadExt as _;
        fn f(file: crate::File) { file.read() }
        fn g() { std::fs::read() }
        --- without.rs
        fn f(file: crate::File) { file.read() }
    ",
    );
    assert_eq!(used(&graph, "with.rs#f"), ["ReadExt.read?", "File"]);
    assert_eq!(used(&graph, "with.rs#g"), [""; 0]);
    assert_eq!(used(&graph, "without.rs#f"), ["File"]);
}

#[test]
fn types_are_carried_through_pointers_options_and_collections() {
    let resolves = |signature: &str, body: &str| {
        let graph = graph(&format!(
            "
            --- lib.rs
            struct Job; impl Job {{ fn take(&self) {{}} }}
            type Shared = Arc<Mutex<Job>>;
            struct Guard; impl Deref for Guard {{ type Target = Job; }}
            impl Index<u8> for Guard {{ type Output = Job; }}
            struct Padded<T>(T); impl<T> Deref for Padded<T> {{ type Target = T; }}
            async fn load() -> io::Result<Job> {{}}
            fn f(it: {signature}) {{ {body} }}"
        ));
        used(&graph, "lib.rs#f").contains(&"Job.take".to_owned())
    };
    for (signature, body) in [
        ("Pin<Box<Job>>", "it.as_mut().take()"),
        ("Shared", "it.clone().lock().unwrap().take()"),
        ("Guard", "it.take()"),
        ("Padded<Job>", "it.take()"),
        ("&[Job]", "let all: Vec<_> = it.iter().collect(); all[0].take()"),
        ("Option<Job>", "if let Some(job) = it.as_ref() { job.take() }"),
        ("&[Job]", "for job in it.iter().rev() { job.take() }"),
        ("Vec<Job>", "it.iter().map(|job| job.take())"),
        ("HashMap<u8, Job>", "it.get(0)?.take()"),
        ("()", "load().await?.take()"),
        ("()", "Arc::new(Job).take()"),
        ("(u8, Job)", "let (_, job) = it; job.take()"),
        ("BTreeMap<u8, Job>", "for (_, job) in &it { job.take() }"),
        ("Guard", "it[0].take()"),
        ("()", "let job = match load().await { Err(_) => return, Ok(job) => job }; job.take()"),
        ("()", "vec![Job][0].take()"),
    ] {
        assert!(resolves(signature, body), "{signature}: {body}");
    }
    for (signature, body) in [
        ("Option<Job>", "it.take()"),
        ("Vec<Job>", "it.iter().take(1)"),
        ("HashMap<Job, u8>", "it[0].take()"),
        ("()", "load().take()"),
        ("(u8, Job)", "it.0.take()"),
    ] {
        assert!(!resolves(signature, body), "{signature}: {body}");
    }
}

#[test]
fn a_match_by_name_stays_within_what_the_crate_can_see() {
    let graph = graph(
        r#"
        --- a/Cargo.toml
        package.name = "a"
        dependencies.b.path = "../b"
        --- a/src/lib.rs
        fn f() { let it = |x| (x.open(), x.inner(), x.stranger(), x.len()); }
        --- b/Cargo.toml
        package.name = "b"
        --- b/src/lib.rs
        pub struct B;
        impl B { pub fn open(&self) {} pub(crate) fn inner(&self) {} pub fn len(&self) {} }
        --- c/Cargo.toml
        package.name = "c"
        --- c/src/lib.rs
        pub struct C;
        impl C { pub fn stranger(&self) {} }
    "#,
    );
    assert_eq!(used(&graph, "a/src/lib.rs#f"), ["B.open?"]);
}

#[test]
fn a_type_s_own_method_comes_before_a_trait_s() {
    let graph = graph(
        r#"
        --- lib.rs
        struct Cart;
        trait Priced { fn total(&self); }
        impl Priced for Cart { fn total(&self) {} }
        impl Cart { fn total(&self) {} }
        fn run(cart: Cart) { cart.total(); }
    "#,
    );
    assert_eq!(used(&graph, "lib.rs#run"), ["Cart", "Cart.total~2"]);
}
