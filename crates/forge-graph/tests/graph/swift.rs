//! Swift's modules and names.

use crate::sample::{graph, implements, imports, references, snapshot, symbols};

#[test]
fn a_target_sees_its_own_files_and_what_its_imports_make_public() {
    let graph = graph(
        r#"
        --- Package.swift
        let package = Package(name: "Shop", targets: [
            .target(name: "App", dependencies: [.target(name: "my-cart")]), // the program
            .target(name: "my-cart", path: "./lib/cart/", exclude: ["Old.swift"]),
            .target(name: "Tax"),
            .testTarget(name: "Checks", path: "checks"),
        ])
        --- Sources/App/Run.swift
        import my_cart
        func run() { near(); open(); inner(); secret(); rate(); old(); double(); my_cart.shut() }
        --- Sources/App/Deep/Near.swift
        func near() {}
        private func secret() {}
        --- lib/cart/Cart.swift
        public func open() {}
        public func shut() {}
        func inner() {}
        --- lib/cart/Old.swift
        public func old() {}
        --- Sources/Tax/Tax.swift
        public func rate() {}
        --- checks/Testable.swift
        @testable import my_cart
        func double() { inner() }
        --- checks/Plain.swift
        import func my_cart.open
        func plain() { inner(); open(); shut() }
    "#,
    );
    assert_eq!(imports(&graph, "Sources/App/Run.swift"), ["lib/cart/Cart.swift"]);
    assert_eq!(
        references(&graph, "Sources/App/Run.swift#run"),
        [
            "Sources/App/Deep/Near.swift#near",
            "lib/cart/Cart.swift#open",
            "lib/cart/Cart.swift#shut"
        ]
    );
    assert_eq!(references(&graph, "checks/Testable.swift#double"), ["lib/cart/Cart.swift#inner"]);
    assert_eq!(references(&graph, "checks/Plain.swift#plain"), ["lib/cart/Cart.swift#open"]);
    assert!(graph.node("checks/Plain.swift").unwrap().is_test_only());
}

#[test]
fn only_a_package_that_is_depended_on_by_path_is_imported_and_never_for_the_sdk() {
    let graph = graph(
        r#"
        --- app/Package.swift
        let package = Package(
            dependencies: [.package(path: "../kit"), .package(url: "https://example.com/log", from: "1.0.0")],
            targets: [.executableTarget(name: "App")])
        --- app/Sources/main.swift
        import Foundation
        import UIKit.UIView
        import Kit
        import Log
        func run() { Date(); base(); log() }
        --- kit/Package.swift
        let package = Package(targets: ["Kit", "Base", "Foundation"].map { .target(name: $0) })
        --- kit/Sources/Kit/Kit.swift
        @_exported import Base
        --- kit/Sources/Base/Base.swift
        public func base() {}
        --- kit/Sources/Foundation/Date.swift
        public struct Date {}
        --- tool/Package.swift
        let package = Package(targets: [.target(name: "Tool")])
        --- tool/Sources/Tool/Tool.swift
        import Kit
    "#,
    );
    assert_eq!(
        imports(&graph, "app/Sources/main.swift"),
        ["swift:Foundation", "swift:Log", "swift:UIKit"]
    );
    assert_eq!(
        references(&graph, "app/Sources/main.swift#run"),
        ["kit/Sources/Base/Base.swift#base"]
    );
    assert_eq!(imports(&graph, "tool/Sources/Tool/Tool.swift"), ["swift:Kit"]);
}

#[test]
fn pods_and_xcode_projects_make_modules() {
    let graph = graph(
        r#"
        --- pod/Net.podspec
        Pod::Spec.new do |s|
          s.name = 'Net-Kit' # it's the module
          s.source_files = 'ios/**/*.{h,swift}',
            "extra/*.swift"
          s.exclude_files = ['ios/Old']
          s.test_spec 'Unit' do |t|
            t.source_files = 'ios/Specs/*.swift'
          end
        end
        --- pod/ios/Get.swift
        public func get() { extra(); old(); stub() }
        --- pod/extra/Extra.swift
        func extra() {}
        --- pod/ios/Old/Old.swift
        func old() {}
        --- pod/ios/Specs/Stub.swift
        func stub() {}
        --- app/My.xcodeproj/project.pbxproj
        A = { isa = PBXNativeTarget; buildPhases = (); name = "My App"; };
        --- app/Main/Run.swift
        import Net_Kit
        import Shared
        func run() { get(); shared(); fake() }
        --- app/Shared/Shared.swift
        func shared() {}
        --- app/MyTests/Fake.swift
        @testable import My_App
        func fake() { run() }
    "#,
    );
    assert_eq!(references(&graph, "pod/ios/Get.swift#get"), ["pod/extra/Extra.swift#extra"]);
    assert_eq!(imports(&graph, "app/Main/Run.swift"), ["pod/ios/Get.swift", "swift:Shared"]);
    assert_eq!(
        references(&graph, "app/Main/Run.swift#run"),
        ["app/Shared/Shared.swift#shared", "pod/ios/Get.swift#get"]
    );
    assert_eq!(references(&graph, "app/MyTests/Fake.swift#fake"), ["app/Main/Run.swift#run"]);
}

#[test]
fn declarations_become_symbols() {
    let graph = graph(
        "
        --- a.swift
        @MainActor
        actor Bank {
            let a = 1, b = 2
            var total: Int { let local = a; return local }
            init() {}
            subscript(i: Int) -> Int { i }
        }
        enum Coin { case heads, tails(Int) }
        protocol Safe { associatedtype Key
            func `open`() }
        typealias Vault = Bank
        extension Bank { struct Note {} }
        extension String { var coin: Coin { .heads } }
        let (x, y) = (1, 2)
    ",
    );
    assert_eq!(
        symbols(&graph, "a.swift"),
        [
            "class Bank 1-7",
            "field Bank.a 3-3",
            "field Bank.b 3-3",
            "field Bank.total 4-4",
            "constructor Bank.init 5-5",
            "method Bank.subscript 6-6",
            "enum Coin 8-8",
            "variant Coin.heads 8-8",
            "variant Coin.tails 8-8",
            "protocol Safe 9-10",
            "alias Safe.Key 9-9",
            "method Safe.open 10-10",
            "alias Vault 11-11",
            "struct Bank.Note 12-12",
            "extension String 13-13",
            "field String.coin 13-13",
            "constant x 14-14",
            "constant y 14-14",
        ]
    );
}

#[test]
fn declared_types_lead_to_members() {
    let graph = graph(
        "
        --- types.swift
        class Page { func draw() {} }
        class Other { func draw() {} }
        struct Site { var home: Page?; var pages: [Page] }
        func load() throws -> Site {}
        --- use.swift
        func unwrapped(s: Site) { if let p = s.home { p.draw() } }
        func guarded() { guard let s = try? load() else { return }; s.home?.draw() }
        func looped(s: Site) { for p in s.pages { p.draw() } }
        func picked(s: Site) { s.pages.first?.draw() }
        func indexed(s: Site) { _ = 1 + s.pages[0].draw() }
        func mapped(s: Site) { s.pages.forEach { $0.draw() } }
        func cast(a: Any) { switch a { case let p as Page: p.draw()
            default: break } }
        func generic<T: Page>(p: T) { p.draw() }
        func made() { Page().draw() }
    ",
    );
    for user in
        ["unwrapped", "guarded", "looped", "picked", "indexed", "mapped", "cast", "generic", "made"]
    {
        let mut found = references(&graph, &format!("use.swift#{user}"));
        found.retain(|it| it.contains("draw"));
        assert_eq!(found, ["types.swift#Page.draw"], "{user}");
    }
}

#[test]
fn locals_and_labels_are_not_references() {
    let graph = graph(
        "
        --- a.swift
        struct T {}
        var a = 0, b = 0, c = 0, error = 0
        func hides<T>(x a: T) {
            f(b: a, (c: 1, b: 2)) { b in b }
            for (b, c) in a { b + c }
            if case let .some(b) = a { b }
            do {} catch { error }
        }
        func ends() {
            if let a = f() { a } else { b }
            if let c { c }
        }
    ",
    );
    assert_eq!(references(&graph, "a.swift#hides"), [""; 0]);
    assert_eq!(references(&graph, "a.swift#ends"), ["a.swift#b", "a.swift#c"]);
}

#[test]
fn extensions_add_members_and_conformances() {
    let graph = graph(
        "
        --- a.swift
        extension Shop.Cart: Priced { func price(in c: Int) { tax(); hidden() }; func price(at d: Int) {} }
        --- b.swift
        protocol Priced { func price(in c: Int) }
        extension Priced { func tax() {} }
        enum Shop {}
        extension Shop { class Cart {} }
        private extension Shop.Cart { func hidden() {} }
        class Big: Shop.Cart { override func price(at d: Int) { super.price(at: d) } }
    ",
    );
    assert_eq!(implements(&graph, "b.swift#Shop.Cart"), ["b.swift#Priced"]);
    assert_eq!(implements(&graph, "a.swift#Shop.Cart.price"), ["b.swift#Priced.price"]);
    assert_eq!(implements(&graph, "a.swift#Shop.Cart.price~2"), [""; 0]);
    assert_eq!(references(&graph, "a.swift#Shop.Cart.price"), ["b.swift#Priced.tax"]);
    assert_eq!(references(&graph, "b.swift#Big.price"), ["a.swift#Shop.Cart.price~2"]);
}

#[test]
fn what_is_added_to_a_foreign_type_is_found() {
    let graph = graph(
        "
        --- a.swift
        extension String { func slug() {} }
        extension URL { func slug() {} }
        extension UIView { func pin() {} }
        --- b.swift
        extension String { func title() { slug() } }
        func typed(url: URL, text: String) { url.slug() }
        class Card: UIView { func show() { pin() } }
    ",
    );
    assert_eq!(references(&graph, "b.swift#String.title"), ["a.swift#String.slug"]);
    assert_eq!(references(&graph, "b.swift#typed"), ["a.swift#URL.slug"]);
    assert_eq!(references(&graph, "b.swift#Card.show"), ["a.swift#UIView.pin?"]);
}

#[test]
fn a_case_without_its_type_is_resolved_where_the_type_is_told() {
    let graph = graph(
        "
        --- a.swift
        enum Light { case red }
        enum Wine { case red }
        let red = 0
        func returned() -> Wine { return .red }
        func compared(w: Wine) { if w == .red {} }
        func switched(w: Wine) { switch w { case .red: break } }
        func declared(w: Wine = .red) {}
        func passed() { f(.red) }
    ",
    );
    for user in ["returned", "compared", "switched", "declared"] {
        assert_eq!(
            references(&graph, &format!("a.swift#{user}")),
            ["a.swift#Wine", "a.swift#Wine.red"]
        );
    }
    assert_eq!(references(&graph, "a.swift#passed"), ["a.swift#Light.red?", "a.swift#Wine.red?"]);
}

#[test]
fn a_file_that_holds_tests_is_hidden_from_production() {
    let graph = graph(
        "
        --- Main.swift
        class Probe { func testLine() { one(); two() } }
        --- One.swift
        import XCTest
        func one() {}
        class Checks: XCTestCase { func testIt() { one() } }
        --- Two.swift
        import Testing
        func two() {}
        @Test(.serialized) func works() {}
    ",
    );
    assert_eq!(references(&graph, "Main.swift#Probe.testLine"), [""; 0]);
    assert_eq!(references(&graph, "One.swift#Checks.testIt"), ["One.swift#one"]);
    assert!(!graph.node("Main.swift").unwrap().is_test_only());
}

#[test]
fn what_does_not_parse_is_named_and_still_read() {
    let graph = snapshot("--- a.swift\nfunc good() {}\nfunc bad( {").graph().unwrap();
    assert_eq!(graph.problems().len(), 1);
    assert!(graph.node("a.swift#good").is_some());
}

#[test]
fn labels_choose_among_overloads_and_a_type_is_never_a_function() {
    let graph = graph(
        "
        --- a.swift
        func View() {}
        func move(by n: Int) {}
        class Base { func move(to n: Int, fast: Bool = false) {} }
        class Car: Base {
            func move(from n: Int) {}
            func inherited() { move(to: 1) }
            func global() { move(by: 1) }
            func foreign(v: View) { self.move(past: 1) }
        }
    ",
    );
    assert_eq!(references(&graph, "a.swift#Car.inherited"), ["a.swift#Base.move"]);
    assert_eq!(references(&graph, "a.swift#Car.global"), ["a.swift#move"]);
    assert_eq!(references(&graph, "a.swift#Car.foreign"), [""; 0]);
}

#[test]
fn syntax_that_the_grammar_lacks_costs_a_type_nothing() {
    let graph = graph(
        "
        --- a.swift
        protocol P {
            associatedtype A: Hashable, Sendable
        }
        class Box {
            func take(_ value: sending Box) -> sending Box {
                nonisolated(unsafe) let copy = value
                switch consume copy {
                #if os(iOS) // größer
                case 1: copy.last()
                #endif
                default: break
                }
            }
            func last() {}
        }
    ",
    );
    assert_eq!(references(&graph, "a.swift#Box.take"), ["a.swift#Box", "a.swift#Box.last"]);
}

#[test]
fn a_call_needs_every_required_argument_and_an_operator_may_be_the_language_s_own() {
    let graph = graph(
        r#"
        --- a.swift
        func emit(event: String, payload: Int) {}
        func emit(event: String, retries: Int = 0) {}
        struct Tag {}
        func != (a: Tag, b: Tag) -> Bool { false }
        func send(count: Int) { if count != 0 { emit(event: "a") } }
    "#,
    );
    assert_eq!(references(&graph, "a.swift#send"), ["a.swift#emit~2", "a.swift#!=?"]);
}
