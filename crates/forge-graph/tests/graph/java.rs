//! Java's imports and names.

use forge_graph::Kind;

use crate::sample::{graph, implements, imports, references, snapshot, symbols};

#[test]
fn a_package_is_what_a_file_declares() {
    let graph = graph(
        "
        --- App.java
        package shop;
        import shop.model.Cart;
        import shop.model.Cart.Line;
        import shop.tax.*;
        import static shop.tax.Rates.LOW;
        import static shop.text.Words.*;
        class App {
            void single(Cart cart, Line line) {}
            void wildcard(Tax tax, Hidden hidden) {}
            int statics() { return LOW + count(); }
            void beside(Till till) {}
            void qualified(shop.model.Cart.Line line) { shop.text.Words.count(); }
        }
        --- elsewhere/Cart.java
        package shop.model;
        public class Cart { public static class Line {} }
        --- Hidden.java
        package shop.tax;
        class Hidden {}
        --- Rates.java
        package shop.tax;
        public interface Rates { int LOW = 1; }
        --- Tax.java
        package shop.tax;
        public class Tax {}
        --- far/Till.java
        package shop;
        class Till {}
        --- shop/Till.java
        package other;
        class Till {}
        --- Words.java
        package shop.text;
        public class Words { public static int count() { return 0; } }
    ",
    );
    let of = |name| references(&graph, &format!("App.java#App.{name}"));
    let cart = ["elsewhere/Cart.java#Cart", "elsewhere/Cart.java#Cart.Line"];
    assert_eq!(
        imports(&graph, "App.java"),
        ["Rates.java", "Tax.java", "Words.java", "elsewhere/Cart.java"]
    );
    assert_eq!(of("single"), cart);
    assert_eq!(of("wildcard"), ["Tax.java#Tax"]);
    assert_eq!(of("statics"), ["Rates.java#Rates.LOW", "Words.java#Words.count"]);
    assert_eq!(of("beside"), ["far/Till.java#Till"]);
    assert_eq!(of("qualified"), ["Words.java#Words", "Words.java#Words.count", cart[0], cart[1]]);
}

#[test]
fn a_library_never_binds_to_a_local_class() {
    let graph = graph(
        "
        --- App.java
        package shop;
        import java.util.List;
        import java.util.*;
        import org.lib.Clock;
        import org.*;
        class App { void run(List a, Map b, Clock c, String d, java.util.List e) { c.tick(); } }
        --- Clock.java
        package shop;
        public class Clock { public void tick() {} }
        --- String.java
        package org.mine;
        public class String {}
        --- emulation/List.java
        package java.util;
        public class List { Map map; }
        --- emulation/Map.java
        package java.util;
        public class Map {}
    ",
    );
    assert_eq!(imports(&graph, "App.java"), ["jvm:java.util", "jvm:org", "jvm:org.lib"]);
    assert_eq!(references(&graph, "App.java#App.run"), [""; 0]);
    assert_eq!(references(&graph, "emulation/List.java#List.map"), ["emulation/Map.java#Map"]);
}

#[test]
fn of_several_copies_the_one_beside_the_user_is_taken() {
    let graph = graph(
        "
        --- android/core/src/Bag.java
        package a; public class Bag {}
        --- android/tools/src/Use.java
        package b; import a.Bag; class Use {}
        --- core/src/Bag.java
        package a; public class Bag {}
        --- tools/src/Use.java
        package b; import a.Bag; class Use {}
    ",
    );
    assert_eq!(imports(&graph, "android/tools/src/Use.java"), ["android/core/src/Bag.java"]);
    assert_eq!(imports(&graph, "tools/src/Use.java"), ["core/src/Bag.java"]);
}

#[test]
fn symbols_span_their_annotations() {
    let graph = graph(
        "
        --- A.java
        \u{feff}@Deprecated
        class A {
            int x, y;
            A() {}
            @Override
            void f() { new Runnable() { public void run() {} }; }
            void f(int n) {}
            enum E { ONE { void g() {} }, TWO; void g() {} }
            record R(int left) { R {} }
            @interface N { int value() default 1; }
        }
    ",
    );
    assert_eq!(
        symbols(&graph, "A.java"),
        [
            "class A 1-11",
            "field A.x 3-3",
            "field A.y 3-3",
            "constructor A.<init> 4-4",
            "method A.f 5-6",
            "class A.f.<Runnable> 6-6",
            "method A.f.<Runnable>.run 6-6",
            "method A.f~2 7-7",
            "enum A.E 8-8",
            "variant A.E.ONE 8-8",
            "class A.E.ONE.<E> 8-8",
            "method A.E.ONE.<E>.g 8-8",
            "variant A.E.TWO 8-8",
            "method A.E.g 8-8",
            "struct A.R 9-9",
            "field A.R.left 9-9",
            "constructor A.R.<init> 9-9",
            "interface A.N 10-10",
            "method A.N.value 10-10",
        ]
    );
    assert_eq!(references(&graph, "A.java#A.f"), ["A.java#A.f.<Runnable>"]);
    assert_eq!(references(&graph, "A.java#A.f.<Runnable>"), ["A.java#A.f.<Runnable>.run"]);
    assert_eq!(implements(&graph, "A.java#A.E.ONE.<E>.g"), ["A.java#A.E.g"]);
}

#[test]
fn declared_types_lead_to_members() {
    let graph = graph(
        "
        --- A.java
        class Cart { Cart(int n) {} void pay() {} }
        record Order(Cart cart) {}
        enum Mode { FAST, SLOW }
        class A {
            Cart held;
            Cart make() { return null; }
            void field() { this.held.pay(); }
            void result() { var it = make(); it.pay(); }
            <T extends Cart> void bound(T it) { it.pay(); }
            void cast(Object it) { ((Cart) it).pay(); }
            void pattern(Object it) { if (it instanceof Cart held) held.pay(); }
            void handle() { Consumer<?> it = Cart::pay; }
            void component(Order it) { it.cart().pay(); }
            void lambda(List<?> all) { all.forEach(it -> it.pay()); }
            void label(Mode it) { switch (it) { case FAST: break; } }
            void create() { new Cart(1); }
        }
    ",
    );
    let of =
        |name| references(&graph, &format!("A.java#A.{name}")).join(" ").replace("A.java#", "");
    assert_eq!(of("field"), "Cart.pay A.held");
    assert_eq!(of("result"), "Cart.pay A.make");
    for name in ["bound", "cast", "pattern", "handle"] {
        assert_eq!(of(name), "Cart Cart.pay", "{name}");
    }
    assert_eq!(of("component"), "Cart.pay Order Order.cart");
    assert_eq!(of("lambda"), "Cart.pay?");
    assert_eq!(of("label"), "Mode Mode.FAST");
    assert_eq!(of("create"), "Cart Cart.<init>");
}

#[test]
fn variables_hide_fields_and_never_methods() {
    let graph = graph(
        "
        --- A.java
        class T {}
        class A {
            int size;
            int size() { return size; }
            <T> int hidden(int size, T t) { return size; }
            int call(int size) { return size(); }
            int ended() { for (int size = 0;;) {} return size; }
            class Inner { int size; int outer() { return size(); } }
            void captured(int n) { new Object() { int get() { return n; } int n; }; }
        }
    ",
    );
    let of = |name| references(&graph, &format!("A.java#A.{name}"));
    assert_eq!(of("size~2"), ["A.java#A.size"]);
    assert_eq!(of("hidden"), [""; 0]);
    assert_eq!(of("call"), ["A.java#A.size~2"]);
    assert_eq!(of("ended"), ["A.java#A.size"]);
    assert_eq!(of("Inner.outer"), ["A.java#A.size~2"]);
    assert_eq!(of("captured.<Object>.get"), ["A.java#A.captured.<Object>.n"]);
}

#[test]
fn overloads_are_told_apart() {
    let graph = graph(
        "
        --- A.java
        class Base<T> {
            void put(int a) {} void put(String a) {} void put(int a, int b) {}
            void take(T t) {} void log(String... all) {}
            static void make() {}
            int id;
            static class Part { void fit() {} }
        }
        class Middle extends Base<Long> { void put(long a) {} void take(Long t) {} }
        class A extends Middle {
            void put(String a) {}
            static void make() {}
            int id;
            class Piece extends Part { void fit() {} }
            void inherited() { put(1, 2); log(); }
            void doubtful(Base<?> it) { it.put(id); }
        }
    ",
    );
    assert_eq!(implements(&graph, "A.java#A.put"), ["A.java#Base.put~2"]);
    assert_eq!(implements(&graph, "A.java#Middle.take"), ["A.java#Base.take"]);
    assert_eq!(implements(&graph, "A.java#A.Piece.fit"), ["A.java#Base.Part.fit"]);
    for id in ["A.java#Middle.put", "A.java#A.make", "A.java#A.id"] {
        assert_eq!(implements(&graph, id), [""; 0], "{id}");
    }
    assert_eq!(references(&graph, "A.java#A.inherited"), ["A.java#Base.put~3", "A.java#Base.log"]);
    assert_eq!(
        references(&graph, "A.java#A.doubtful"),
        ["A.java#Base", "A.java#Base.put?", "A.java#Base.put~2?", "A.java#A.id"]
    );
}

#[test]
fn a_private_member_is_not_inherited() {
    let graph = graph(
        "
        --- Base.java
        class Base { private void log() {} }
        --- A.java
        class A { void log() {} class Inner extends Base { void run() { log(); } } }
    ",
    );
    assert_eq!(references(&graph, "A.java#A.Inner.run"), ["A.java#A.log"]);
}

#[test]
fn production_code_never_sees_what_only_tests_declare() {
    let graph = graph(
        "
        --- src/main/java/a/App.java
        package a; import b.Fake; import b.*;
        class App { void run(Clock clock, Fake fake, a.test.Probe probe) {} }
        --- src/main/java/a/test/Probe.java
        package a.test; public class Probe {}
        --- src/androidTest/java/b/Fake.java
        package b; public class Fake {}
        --- src/test/java/a/Clock.java
        package a; class Clock { App app; }
        --- src/integrationTest/java/a/AppIT.java
        package a;
        class AppIT { @org.junit.Test void runs() {} void prepare() {} }
        --- old/test/a/OldCase.java
        package a;
        public class OldCase extends TestCase { public void testIt() {} public void testWith(int n) {} }
        --- flat/Checks.java
        class Checks { @Test void holds() {} }
    ",
    );
    let app = "src/main/java/a/App.java";
    assert_eq!(imports(&graph, app), ["jvm:b"]);
    assert_eq!(
        references(&graph, &format!("{app}#App.run")),
        ["src/main/java/a/test/Probe.java#Probe"]
    );
    assert_eq!(references(&graph, "src/test/java/a/Clock.java#Clock.app"), [format!("{app}#App")]);
    let production = graph.nodes().filter(|it| it.kind() == Kind::File && !it.is_test_only());
    assert_eq!(production.map(|it| it.name()).collect::<Vec<_>>(), ["App.java", "Probe.java"]);
}

#[test]
fn a_broken_file_is_named_and_still_read() {
    let graph = snapshot("--- A.java\nclass A {\n void f() { int = ; }\n void g() { f(); }\n}")
        .graph()
        .unwrap();
    assert_eq!(graph.problems().len(), 1);
    assert_eq!(references(&graph, "A.java#A.g"), ["A.java#A.f"]);
}

#[test]
fn a_method_overrides_along_every_line_of_descent() {
    let graph = graph(
        "
        --- A.java
        interface Sized { int size(); void remove(Object it); }
        class Counter { public int size() { return 0; } }
        abstract class Base extends Counter implements Sized, java.util.List<Long> {}
        class A extends Base { public int size() { return 1; } @Override public Long remove(int at) {} }
    ",
    );
    assert_eq!(implements(&graph, "A.java#A.size"), ["A.java#Sized.size", "A.java#Counter.size"]);
    assert_eq!(implements(&graph, "A.java#A.remove"), [""; 0]);
}

#[test]
fn an_inherited_overload_and_a_foreign_supertype_s_member_leave_a_call_in_doubt() {
    let graph = graph(
        r#"
        --- A.java
        class A {
            void f(int a) {}
            String getName() { return ""; }
            class In extends Thread { void go() { getName(); } }
        }
        class B extends A { void f(String a) {} void go() { f(1); } }
    "#,
    );
    assert_eq!(references(&graph, "A.java#B.go"), ["A.java#A.f?", "A.java#B.f?"]);
    assert_eq!(references(&graph, "A.java#A.In.go"), ["A.java#A.getName?"]);
}
