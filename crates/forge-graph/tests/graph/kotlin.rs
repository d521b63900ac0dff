//! Kotlin's imports and names.

use forge_core::FileChange;
use forge_graph::{Fault, Graph, Snapshot};

use crate::sample::{graph, implements, imports, references, snapshot, symbols};

/// What a symbol of `A.kt` refers to, without the names of files.
#[track_caller]
fn uses(graph: &Graph, name: &str) -> String {
    let all = references(graph, &format!("A.kt#{name}"));
    all.iter().map(|id| id.split_once('#').unwrap().1).collect::<Vec<_>>().join(" ")
}

#[test]
fn imports_find_declarations_wherever_their_files_are() {
    let graph = graph(
        "
        --- A.kt
        package shop
        import shop.model.Cart as Basket
        import shop.model.Cart.Companion.empty
        import shop.model.total
        import shop.tax.*
        import kotlin.text.Regex
        import org.lib.Till
        fun single(cart: Basket) { total(); empty() }
        fun wildcard() = RATE + secret
        fun beside() = open() + scripted()
        fun qualified() = shop.model.total()
        fun foreign(a: Regex, b: Till, c: List<Int>) {}
        --- Model.kt
        package shop.model
        class Cart { companion object { fun empty() = Cart() } }
        class List
        fun total() = 1
        --- Tax.kt
        package shop.tax
        const val RATE = 1
        private val secret = 2
        --- far/Till.kt
        package shop
        class Till
        fun open() = 1
        --- setup.kts
        package shop
        fun scripted() = 1
        scripted() + open()
        --- stubs/Regex.kt
        package kotlin.text
        class Regex
    ",
    );
    assert_eq!(imports(&graph, "A.kt"), ["Model.kt", "Tax.kt", "jvm:kotlin.text", "jvm:org.lib"]);
    assert_eq!(uses(&graph, "single"), "Cart Cart.Companion.empty total");
    assert_eq!(uses(&graph, "wildcard"), "RATE");
    assert_eq!(uses(&graph, "beside"), "open");
    assert_eq!(uses(&graph, "qualified"), "total");
    assert_eq!(uses(&graph, "foreign"), "");
    assert_eq!(references(&graph, "setup.kts"), ["far/Till.kt#open", "setup.kts#scripted"]);
}

#[test]
fn symbols_span_their_annotations_in_every_spelling() {
    let graph = graph(
        r#"
        --- A.kt
        @Target(CLASS)
        @Retention(SOURCE)
        annotation class Marker
        @Suppress("x")
        fun Screen(dynamic: Int, open: Int) = dynamic.plus(open)
        @Module(parts = [])
        class Box<T,> // A comment.
        @Inject
        internal constructor(val size: Int, seed: Int) : Shape by shape {
            constructor() : this(1, 2)
            fun `Has a name`() {}
            companion object Maker { const val MOST = 1 }
        }
        @Marker enum class Mode { FAST { override fun go() {} }; open fun go() {} }
        object Registry { val all = object : Shape { } }
        typealias Boxes = List<Box<Int>>
        val shape = "${"}"} /* class"
        interface Shape
    "#,
    );
    assert_eq!(
        symbols(&graph, "A.kt"),
        [
            "interface Marker 1-3",
            "composable Screen 4-5",
            "class Box 6-13",
            "constructor Box.<init> 8-9",
            "field Box.size 9-9",
            "constructor Box.<init>~2 10-10",
            "method Box.Has a name 11-11",
            "class Box.Maker 12-12",
            "field Box.Maker.MOST 12-12",
            "enum Mode 14-14",
            "variant Mode.FAST 14-14",
            "class Mode.FAST.<Mode> 14-14",
            "method Mode.FAST.<Mode>.go 14-14",
            "method Mode.go 14-14",
            "class Registry 15-15",
            "field Registry.all 15-15",
            "class Registry.all.<Shape> 15-15",
            "alias Boxes 16-16",
            "variable shape 17-17",
            "interface Shape 18-18",
        ]
    );
    assert_eq!(implements(&graph, "A.kt#Box"), ["A.kt#Shape"]);
    assert_eq!(uses(&graph, "Box"), "Box.<init> Box.<init>~2 shape");
    assert_eq!(uses(&graph, "Box.<init>~2"), "Box.<init>");
    assert_eq!(implements(&graph, "A.kt#Mode.FAST.<Mode>.go"), ["A.kt#Mode.go"]);
}

#[test]
fn annotations_in_any_place_leave_declarations_whole() {
    let graph = graph(
        "
        --- A.kt
        @A(1)
        @B
        internal val first = 1
        @A(1)
        @B
        open class Second {
            var size: Int
                get() = 1
                @A(1) set(value) { @A(1) for (it in 1..value) third() }
        }
        fun third() {}
    ",
    );
    assert_eq!(
        symbols(&graph, "A.kt"),
        [
            "variable first 1-3",
            "class Second 4-10",
            "field Second.size 7-9",
            "function third 11-11"
        ]
    );
    assert_eq!(uses(&graph, "Second.size"), "third");
}

#[test]
fn declared_and_inferred_types_lead_to_members() {
    let graph = graph(
        r#"
        --- A.kt
        class Cart { var sum = 0; fun pay(tip: Int = 0) = true; companion object { fun of() = Cart() } }
        class Bill { var sum = 0; fun pay() = true }
        typealias Basket = Cart
        val shared by lazy { Cart() }
        class Till(val cart: Cart?) { fun held() = !cart!!.pay() }
        fun inferred() { val cart = Cart.of(); cart.pay(1) }
        fun aliased(cart: Basket) = cart.pay()
        fun delegated() = shared.pay()
        fun passed(cart: Cart?) = cart?.let { it.pay() }
        fun applied(cart: Cart) = with(cart) { pay() }
        fun checked(any: Any) = when (any) { is Cart -> any.pay(); else -> false }
        fun guarded(any: Any) { if (any !is Cart) return; any.pay() }
        fun handle() = Cart::pay
        fun unknown(all: List<Any>) = all.map { it.pay() }
        fun template(cart: Cart) = "$shared and ${cart.sum}"
    "#,
    );
    assert_eq!(uses(&graph, "Till.held"), "Cart.pay Till.cart");
    assert_eq!(uses(&graph, "inferred"), "Cart Cart.pay Cart.Companion.of");
    assert_eq!(uses(&graph, "aliased"), "Cart.pay Basket");
    assert_eq!(uses(&graph, "delegated"), "Cart.pay shared");
    for name in ["passed", "applied", "checked", "guarded", "handle"] {
        assert_eq!(uses(&graph, name), "Cart Cart.pay", "{name}");
    }
    assert_eq!(uses(&graph, "unknown"), "Cart.pay? Bill.pay?");
    assert_eq!(uses(&graph, "template"), "Cart Cart.sum shared");
}

#[test]
fn extensions_and_receivers_put_members_in_scope() {
    let graph = graph(
        "
        --- A.kt
        open class Shape { fun area() = 1 }
        class Square : Shape()
        class Builder { fun route(path: String) {} }
        fun Shape.double() = area() + this.area()
        fun Builder.double() = 2
        val String.size get() = length
        infix fun Shape.beside(other: Shape) = this
        fun <T> build(block: Builder.() -> Unit) = block()
        fun known(square: Square) = square.double()
        fun foreign() = \"text\".size
        fun unrelated() = \"text\".double()
        fun infixed(a: Square) = a beside a
        fun built() = build<Shape> { route(\"/\") }
    ",
    );
    assert_eq!(uses(&graph, "double"), "Shape Shape.area");
    assert_eq!(uses(&graph, "known"), "Square double");
    assert_eq!(uses(&graph, "foreign"), "size?");
    assert_eq!(uses(&graph, "unrelated"), "");
    assert_eq!(uses(&graph, "infixed"), "Square beside");
    assert_eq!(uses(&graph, "built"), "Shape Builder.route? build");
}

#[test]
fn locals_hide_outer_names() {
    let graph = graph(
        "
        --- A.kt
        val size = 1
        fun run() = 1
        class T
        fun <T> parameter(size: T, run: () -> Int) = run() + size
        fun called(run: Int) = run()
        fun looped(all: List<Int>) { for ((size, _) in all) print(size); all.map { size -> size } }
        fun named() = print(size = 2)
        class Box(size: Int) { val half = size / 2; fun outer() = size }
    ",
    );
    for name in ["parameter", "looped", "named", "Box.half"] {
        assert_eq!(uses(&graph, name), "", "{name}");
    }
    assert_eq!(uses(&graph, "called"), "run");
    assert_eq!(uses(&graph, "Box.outer"), "size");
}

#[test]
fn only_an_override_implements() {
    let graph = graph(
        "
        --- A.kt
        interface Base<T> { val id: Int; fun put(a: Int); fun put(a: String); fun take(t: T) }
        class Box(override val id: Int) : Base<Long> {
            override fun put(a: String) {}
            override fun take(t: Long) {}
            fun put(a: Long) {}
        }
    ",
    );
    assert_eq!(implements(&graph, "A.kt#Box.id"), ["A.kt#Base.id"]);
    assert_eq!(implements(&graph, "A.kt#Box.put"), ["A.kt#Base.put~2"]);
    assert_eq!(implements(&graph, "A.kt#Box.take"), ["A.kt#Base.take"]);
    assert_eq!(implements(&graph, "A.kt#Box.put~2"), [""; 0]);
}

#[test]
fn production_code_never_sees_what_only_tests_declare() {
    let graph = graph(
        "
        --- A.kt
        fun run(clock: Clock) = fake() + clock.tick()
        --- src/commonTest/kotlin/Clock.kt
        class Clock { fun tick() = run(this) }
        --- flat/Checks.kt
        fun fake() = 1
        class Checks { @Test fun holds() {} }
    ",
    );
    assert_eq!(uses(&graph, "run"), "");
    assert_eq!(references(&graph, "src/commonTest/kotlin/Clock.kt#Clock.tick"), ["A.kt#run"]);
}

#[cfg(feature = "java")]
#[test]
fn java_and_kotlin_use_one_another() {
    let graph = graph(
        r#"
        --- A.kt
        package a
        import b.View
        object Store { var title = ""; fun load() {} }
        class Maker { companion object { fun make() {} } }
        fun top() {}
        fun read() = View(1).parent.isShown
        fun write(view: View) { view.parent = view }
        class Button : View(1) { override fun draw(times: Int) {} }
        --- Named.kt
        @file:JvmName("Texts")
        package a
        fun trim() {}
        --- View.java
        package b;
        import a.*;
        import a.Texts;
        public class View {
            private View parent;
            public View(int id) { Store.INSTANCE.getTitle(); Maker.Companion.make(); AKt.top(); Texts.trim(); }
            public View getParent() { return null; }
            public void setParent(View parent) {}
            public boolean isShown() { return true; }
            public void draw(long times) {}
            public void draw(int times) {}
        }
    "#,
    );
    assert_eq!(uses(&graph, "read"), "View View.<init> View.getParent View.isShown");
    assert_eq!(uses(&graph, "write"), "View View.getParent View.setParent");
    assert_eq!(implements(&graph, "A.kt#Button.draw"), ["View.java#View.draw~2"]);
    assert_eq!(imports(&graph, "View.java"), ["A.kt", "Named.kt"]);
    assert_eq!(
        references(&graph, "View.java#View.<init>"),
        [
            "A.kt#Store",
            "A.kt#Store.title",
            "A.kt#Maker",
            "A.kt#Maker.Companion",
            "A.kt#Maker.Companion.make",
            "A.kt#top",
            "Named.kt#trim"
        ]
    );
}

#[test]
fn a_broken_file_is_named_and_still_read() {
    let graph =
        snapshot("--- A.kt\nfun f() {}\nfun g() { f() }\nfun h() { val = ) }").graph().unwrap();
    assert_eq!(graph.problems().len(), 1);
    assert_eq!(uses(&graph, "g"), "f");
}

#[test]
fn no_beginning_of_a_file_is_too_much_for_the_reader() {
    let text = "@A(\"é\\\"${'}'}\") class `é`<T,> /* é /* */ */ constructor() : B by c { val d = [] + \"\"\"$é\"\"\"\n@E(1) val f: Int\n@G get() = 1 }";
    for (end, _) in text.char_indices() {
        let mut snapshot = Snapshot::default();
        snapshot.apply(&[FileChange::new("A.kt", None, Some(text[..end].into()))]).unwrap();
        let graph = snapshot.graph().unwrap();
        assert!(graph.problems().iter().all(|it| it.fault != Fault::Internal), "{end}");
    }
}
