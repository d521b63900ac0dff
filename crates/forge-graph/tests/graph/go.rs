//! Go's imports and names.

use forge_graph::Graph;

use crate::sample::{graph, implements, imports, problems, references, snapshot, symbols};

fn unresolved(graph: &Graph) -> Vec<&str> {
    graph.unresolved().iter().map(|it| &*it.specifier).collect()
}

#[test]
fn an_import_names_a_folder_of_the_module_and_binds_its_declared_name() {
    let graph = graph(
        r#"
        --- go.mod
        module "example.com/shop" // the shop
        --- main.go
        package main
        import (
            "example.com/shop/go-cart"
            t `example.com/shop/tax`
            . "example.com/shop/money"
            _ "example.com/shop/driver"
            "example.com/shop/gone"
        )
        func main() { basket.New(); t.Rate(); Round(); hidden(); driver.Open() }
        --- go-cart/a.go
        package basket
        func New() {}
        --- go-cart/b.go
        package basket
        --- go-cart/a_test.go
        package basket
        --- go-cart/gen.go
        //go:build ignore
        package basket
        --- tax/tax.go
        package tax
        func Rate() {}
        --- money/money.go
        package money
        func Round() {}
        func hidden() {}
        --- driver/driver.go
        package driver
        func Open() {}
    "#,
    );
    assert_eq!(
        imports(&graph, "main.go"),
        ["driver/driver.go", "go-cart/a.go", "go-cart/b.go", "money/money.go", "tax/tax.go"]
    );
    assert_eq!(
        references(&graph, "main.go#main"),
        ["go-cart/a.go#New", "money/money.go#Round", "tax/tax.go#Rate"]
    );
    assert_eq!(unresolved(&graph), ["example.com/shop/gone"]);
}

#[test]
fn the_standard_library_and_other_modules_never_bind_to_a_folder() {
    let graph = graph(
        r#"
        --- go.mod
        module database
        require database/nested v1.0.0
        --- main.go
        package main
        import ("errors"; "database/sql"; "database/models"; "database/nested"; "other.org/x/models")
        func main() { errors.New(); sql.Open(); nested.Run() }
        --- errors/errors.go
        package errors
        func New() {}
        --- sql/sql.go
        package sql
        func Open() {}
        --- models/models.go
        package models
        --- nested/go.mod
        module database/nested
        --- nested/nested.go
        package nested
        func Run() {}
    "#,
    );
    assert_eq!(
        imports(&graph, "main.go"),
        [
            "models/models.go",
            "go:database/nested",
            "go:database/sql",
            "go:errors",
            "go:other.org/x/models"
        ]
    );
    assert_eq!(references(&graph, "main.go#main"), [""; 0]);
}

#[test]
fn replacements_workspaces_and_vendor_folders_provide_packages() {
    let graph = graph(
        "
        --- go.work
        \u{feff}use (\r
        \t./app\r
        \t./lib // shared\r
        )\r
        --- app/go.mod
        module a.org/app
        replace (
            b.org/fork v1.0.0 => ../fork
            b.org/away => ../../away
        )
        --- app/app.go
        package app
        import (\"a.org/lib\"; \"b.org/fork/sub\"; \"b.org/away\"; \"a.org/alone\")
        --- lib/go.mod
        module a.org/lib
        --- lib/lib.go
        package lib
        --- fork/go.mod
        module b.org/fork
        --- fork/sub/sub.go
        package sub
        --- alone/go.mod
        module a.org/alone
        --- alone/alone.go
        package alone
        import (\"a.org/lib\"; \"c.org/dep\")
        --- alone/vendor/c.org/dep/go.mod
        module c.org/dep
        --- alone/vendor/c.org/dep/dep.go
        package dep
        import \"c.org/deeper\"
        --- alone/vendor/c.org/deeper/deeper.go
        package deeper
        --- old/src/x.org/one/one.go
        package one
        import (\"x.org/two\"; \"./sub\")
        --- old/src/x.org/one/sub/sub.go
        package sub
        --- old/src/x.org/two/two.go
        package two
    ",
    );
    assert_eq!(
        imports(&graph, "app/app.go"),
        ["fork/sub/sub.go", "lib/lib.go", "go:a.org/alone", "go:b.org/away"]
    );
    assert_eq!(
        imports(&graph, "alone/alone.go"),
        ["alone/vendor/c.org/dep/dep.go", "go:a.org/lib"]
    );
    assert_eq!(
        imports(&graph, "alone/vendor/c.org/dep/dep.go"),
        ["alone/vendor/c.org/deeper/deeper.go"]
    );
    assert_eq!(
        imports(&graph, "old/src/x.org/one/one.go"),
        ["old/src/x.org/one/sub/sub.go", "old/src/x.org/two/two.go"]
    );
}

#[test]
fn tests_see_their_own_folders_test_files_and_production_sees_none() {
    let graph = graph(
        r#"
        --- go.mod
        module m
        --- a/a.go
        package a
        func run() { Exposed() }
        --- a/export_test.go
        package a
        func Exposed() { run() }
        --- a/a_test.go
        package a_test
        import "m/a"
        func TestIt() { a.Exposed(); run() }
        --- b/b_test.go
        package b
        import "m/a"
        func TestIt() { a.Exposed() }
        --- a/testdata/c.go
        package a
        func Exposed() {}
    "#,
    );
    assert_eq!(references(&graph, "a/a.go#run"), [""; 0]);
    assert_eq!(references(&graph, "a/export_test.go#Exposed"), ["a/a.go#run"]);
    assert_eq!(references(&graph, "a/a_test.go#TestIt"), ["a/export_test.go#Exposed"]);
    assert_eq!(references(&graph, "b/b_test.go#TestIt"), [""; 0]);
    assert!(graph.node("a/testdata/c.go").unwrap().is_test_only());
}

#[test]
fn files_of_builds_that_exclude_each_other_do_not_meet() {
    let graph = graph(
        "
        --- all.go
        package p
        func all() { open() }
        --- open_windows.go
        package p
        func open() {}
        --- open_fast.go
        //go:build unix && (fast || !cgo)
        package p
        func open() {}
        --- open_slow.go
        // +build !windows,!fast,cgo
        package p
        func open() {}
        --- use_linux_arm64.go
        package p
        func linux() { open() }
        --- use.go
        //go:build !(windows || !fast)
        package p
        func fast() { open() }
    ",
    );
    assert_eq!(references(&graph, "all.go#all").len(), 3);
    assert_eq!(
        references(&graph, "use_linux_arm64.go#linux"),
        ["open_fast.go#open", "open_slow.go#open"]
    );
    assert_eq!(references(&graph, "use.go#fast"), ["open_fast.go#open"]);
}

#[test]
fn declarations_become_symbols() {
    let graph = graph(
        "
        --- a.go
        package p
        type (
            ID = int
            Box[T any] struct {
                a, b T
                *Base
            }
        )
        type Sizer interface { Size() int }
        const (
            One Kind = iota
            Two
        )
        var x, _ = 1, 2
        func (b *Box[T]) Size() int {
            return 0
        }
    ",
    );
    assert_eq!(
        symbols(&graph, "a.go"),
        [
            "alias ID 3-3",
            "struct Box 4-7",
            "field Box.a 5-5",
            "field Box.b 5-5",
            "field Box.Base 6-6",
            "interface Sizer 9-9",
            "method Sizer.Size 9-9",
            "constant One 11-11",
            "constant Two 12-12",
            "variable x 14-14",
            "method Box.Size 15-17",
        ]
    );
}

#[test]
fn declared_types_lead_to_methods() {
    let graph = graph(
        "
        --- types.go
        package p
        type Page struct { Title string }
        type Pages []*Page
        type Draft Page
        type Site struct { byName map[string]Pages; feed chan Page }
        func load() (*Site, error)
        func first[T any](all []T) T
        --- methods.go
        package p
        func (p *Page) Render() {}
        func (p Pages) Render() {}
        --- use.go
        package p
        func ranged() { s, _ := load(); for _, p := range s.byName[``] { p.Render() } }
        func indexed(s Site) { s.byName[``][1:].Render() }
        func received(s Site) { select { case p := <-s.feed: p.Render() } }
        func switched(v any) { switch v := v.(type) { case *Page: v.Render() } }
        func asserted(v any) { if p, ok := v.(Pages); ok { p.Render() } }
        func closure() { get := func() *Page { return nil }; get().Render() }
        func made() { new(Page).Render() }
        func table() { for _, row := range []struct{ page Page }{{page: Page{}}} { row.page.Render() } }
        func defined(d Draft) { _ = d.Title }
        func generic() { first[int](nil).Render() }
    ",
    );
    let (one, all) = ("methods.go#Page.Render", "methods.go#Pages.Render");
    for (user, method) in [
        ("ranged", one),
        ("indexed", all),
        ("received", one),
        ("switched", one),
        ("asserted", all),
        ("closure", one),
        ("made", one),
        ("table", one),
    ] {
        let mut found = references(&graph, &format!("use.go#{user}"));
        found.retain(|it| it.starts_with("methods.go"));
        assert_eq!(found, [method], "{user}");
    }
    assert_eq!(references(&graph, "use.go#defined"), ["types.go#Page.Title", "types.go#Draft"]);
    assert_eq!(
        references(&graph, "use.go#generic"),
        ["methods.go#Page.Render?", "methods.go#Pages.Render?", "types.go#first"]
    );
}

#[test]
fn a_literals_key_is_a_field_of_a_struct_and_a_value_of_a_map() {
    let graph = graph(
        "
        --- a.go
        package p
        const Name = 1
        type Row struct { Name int }
        type Rows []Row
        type Table map[int]int
        func fields() { _ = Rows{{Name: 1}} }
        func keys() { _ = Table{Name: 1} }
        func hidden(Name int) { _ = map[int]int{Name: 1} }
    ",
    );
    assert_eq!(references(&graph, "a.go#fields"), ["a.go#Row.Name", "a.go#Rows"]);
    assert_eq!(references(&graph, "a.go#keys"), ["a.go#Name", "a.go#Table"]);
    assert_eq!(references(&graph, "a.go#hidden"), [""; 0]);
}

#[test]
fn locals_hide_outer_names_only_within_their_scope() {
    let graph = graph(
        "
        --- a.go
        package p
        type T int
        var a, b, c, d int
        func hides[T any](a T, f func(d int)) (b int) { for c := range a { _ = c + b }; return }
        func ends() { if a := 1; a > 0 { b := a; _ = b }; _ = b; c := c; func(d int) { _ = d }(c) }
    ",
    );
    assert_eq!(references(&graph, "a.go#hides"), [""; 0]);
    assert_eq!(references(&graph, "a.go#ends"), ["a.go#b", "a.go#c"]);
}

#[test]
fn a_bare_name_in_a_method_is_never_a_member() {
    let graph = graph(
        "
        --- a.go
        package p
        func load() {}
        type Site struct{ load int }
        func (s *Site) Site() { load() }
    ",
    );
    assert_eq!(references(&graph, "a.go#Site.Site"), ["a.go#load", "a.go#Site"]);
}

#[test]
fn the_shallowest_embedded_member_is_promoted() {
    let graph = graph(
        "
        --- a.go
        package p
        type Deep struct{}
        func (Deep) Go() {}
        type Left struct{ Deep }
        type Right struct{}
        func (*Right) Go() {}
        type Both struct { Left; *Right }
        func promoted(b Both) { b.Go() }
        func named(b Both) { b.Left.Go() }
    ",
    );
    assert_eq!(references(&graph, "a.go#promoted"), ["a.go#Right.Go", "a.go#Both"]);
    assert_eq!(references(&graph, "a.go#named"), ["a.go#Deep.Go", "a.go#Both", "a.go#Both.Left"]);
    assert_eq!(implements(&graph, "a.go#Both"), ["a.go#Left", "a.go#Right"]);
}

#[test]
fn a_type_implements_the_interfaces_whose_signatures_it_has() {
    let graph = graph(
        r#"
        --- go.mod
        module m
        --- api/api.go
        package api
        type Key string
        type Getter interface { Get(a, b Key) (value any) }
        type Store interface { Getter; Put(...byte) }
        type Sealed interface { sealed() }
        --- disk/disk.go
        package disk
        import "m/api"
        type Disk struct{}
        func (Disk) Get(x api.Key, y api.Key) interface{} { return nil }
        func (Disk) Put(data ...uint8) {}
        func (Disk) sealed() {}
        type Other struct{}
        func (Other) Get(x api.Key) any { return nil }
    "#,
    );
    assert_eq!(implements(&graph, "api/api.go#Store"), ["api/api.go#Getter"]);
    assert_eq!(
        implements(&graph, "disk/disk.go#Disk"),
        ["api/api.go#Getter?", "api/api.go#Store?"]
    );
    assert_eq!(implements(&graph, "disk/disk.go#Disk.Get"), ["api/api.go#Getter.Get?"]);
    assert_eq!(implements(&graph, "disk/disk.go#Other"), [""; 0]);
}

#[test]
fn what_does_not_parse_is_named_and_still_read() {
    let text = "
        --- a.go
        package p
        func good() {}
        func bad( {
        --- go.mod
        module m
        require (
    ";
    let graph = snapshot(text).graph().unwrap();
    assert_eq!(
        problems(&graph),
        ["a.go does not parse at line 3", "go.mod does not parse at line 2"]
    );
    assert!(graph.node("a.go#good").is_some());
}

#[test]
fn what_hides_an_embedded_member_implements_only_an_interface_s_method_of_its_signature() {
    let graph = graph(
        r#"
        --- a.go
        package a
        type Base struct{}
        func (Base) Run() {}
        type Page interface { Name() string; Size() int; Len() int }
        type Outer struct { Base; Page; Name string }
        func (Outer) Run() {}
        func (Outer) Size(unit string) int { return 0 }
        func (Outer) Len() int { return 0 }
    "#,
    );
    for hiding in ["Run", "Name", "Size"] {
        assert_eq!(implements(&graph, &format!("a.go#Outer.{hiding}")), [""; 0]);
    }
    assert_eq!(implements(&graph, "a.go#Outer.Len"), ["a.go#Page.Len"]);
}

#[test]
fn init_reaches_its_package_s_tests_and_a_counted_constant_those_after_it() {
    let graph = graph(
        r#"
        --- a.go
        package a
        const (
            First = iota
            Second
        )
        func init() {}
        --- a_test.go
        package a
        func TestA(t *testing.T) {}
    "#,
    );
    let impact =
        graph.impact(&graph.select("init").unwrap(), forge_graph::ImpactOptions::default());
    assert_eq!(impact.tests[0].path, "a_test.go");
    assert_eq!(references(&graph, "a.go#Second"), ["a.go#First"]);
}
