//! What a name stands for.

use crate::sample::{graph, implements, references, symbols};

#[test]
fn declarations_have_their_kinds_and_spans() {
    let graph = graph(
        r#"
        --- a.ts
        export interface Shape { area(): number }
        export type Id = string;
        export enum Tone { Warm }
        @sealed
        export class Box {
          size = 1;
          constructor(private depth: number) {}
          grow() {}
        }
        export const make = () => {
          return 1;
        };
        export namespace Util { export const limit = 3; }
    "#,
    );
    assert_eq!(
        symbols(&graph, "a.ts"),
        [
            "interface Shape 1-1",
            "method Shape.area 1-1",
            "alias Id 2-2",
            "enum Tone 3-3",
            "variant Tone.Warm 3-3",
            "class Box 4-9",
            "field Box.size 6-6",
            "constructor Box.constructor 7-7",
            "field Box.depth 7-7",
            "method Box.grow 8-8",
            "function make 10-12",
            "namespace Util 13-13",
            "constant Util.limit 13-13",
        ]
    );
}

#[test]
fn a_name_is_followed_through_every_form_of_re_export() {
    let graph = graph(
        r#"
        --- main.ts
        import main, { one, second, group, hidden } from "./index";
        export function run() { main(); one(); second(); group.three(); hidden(); }
        --- index.ts
        export * from "./one";
        export * from "./index";
        export { two as second, default } from "./two";
        export * as group from "./three";
        --- one.ts
        export function one() {}
        function hidden() {}
        --- two.ts
        function two() {}
        export { two };
        export default function start() {}
        --- three.ts
        export function three() {}
    "#,
    );
    assert_eq!(
        references(&graph, "main.ts#run"),
        ["one.ts#one", "three.ts#three", "two.ts#two", "two.ts#start"]
    );
}

#[test]
fn a_type_and_a_value_of_one_name_are_told_apart_and_a_local_hides_a_name() {
    let graph = graph(
        r#"
        --- main.ts
        import { Order, total } from "./order";
        export function typed(order: Order) {}
        export function valued() { return Order; }
        export function hiding<Order>(order: Order, total: number) { return total; }
        --- order.ts
        export interface Order {}
        export const Order = 1;
        export const total = 1;
    "#,
    );
    let kinds = |id| {
        let edges = graph.node(id).unwrap().outgoing();
        edges.map(|edge| edge.to().kind().to_string()).collect::<Vec<_>>()
    };
    assert_eq!(kinds("main.ts#typed"), ["interface"]);
    assert_eq!(kinds("main.ts#valued"), ["constant"]);
    assert_eq!(kinds("main.ts#hiding"), [""; 0]);
}

#[test]
fn a_member_is_resolved_by_a_stated_type_and_otherwise_matched_by_name() {
    let graph = graph(
        r#"
        --- store.ts
        export interface Store { persist(): void }
        export class Base { close() {} }
        export class Disk extends Base implements Store {
          persist() { this.close(); }
        }
        export async function open(): Promise<Disk> { return new Disk(); }
        --- main.ts
        import { open, type Store } from "./store";
        export function stated(store: Store) { store.persist(); }
        export async function awaited() { (await open()).persist(); }
        export function unknown(thing) { thing.persist(); thing.close(); }
    "#,
    );
    assert_eq!(implements(&graph, "store.ts#Disk"), ["store.ts#Store", "store.ts#Base"]);
    assert_eq!(implements(&graph, "store.ts#Disk.persist"), ["store.ts#Store.persist"]);
    assert_eq!(references(&graph, "store.ts#Disk.persist"), ["store.ts#Base.close"]);
    assert_eq!(references(&graph, "main.ts#stated"), ["store.ts#Store", "store.ts#Store.persist"]);
    assert!(references(&graph, "main.ts#awaited").contains(&"store.ts#Disk.persist".into()));
    assert_eq!(references(&graph, "main.ts#unknown"), ["store.ts#Store.persist?"]);
}

#[test]
fn commonjs_exports_are_followed_from_either_kind_of_module() {
    let graph = graph(
        r#"
        --- main.js
        const { add } = require("./sums");
        const Queue = require("./queue");
        function run() { add(); new Queue().drain(); require("./late").start(); }
        --- modern.mjs
        import sums from "./sums.js";
        export function run() { sums.add(); }
        --- sums.js
        function add() {}
        module.exports = { add };
        --- queue.js
        class Queue { drain() {} }
        module.exports = Queue;
        --- late.js
        exports.start = function () {};
    "#,
    );
    assert_eq!(
        references(&graph, "main.js#run"),
        ["late.js#start", "queue.js#Queue", "queue.js#Queue.drain", "sums.js#add"]
    );
    assert_eq!(references(&graph, "modern.mjs#run"), ["sums.js#add"]);
}

#[test]
fn jsx_names_components_and_not_tags() {
    let graph = graph(
        r#"
        --- page.tsx
        import * as ui from "./ui";
        import { Card, div } from "./ui";
        export const Page = () => <div><Card /><ui.Row></ui.Row></div>;
        --- ui.tsx
        export function Card() {}
        export function Row() {}
        export function div() {}
    "#,
    );
    assert_eq!(references(&graph, "page.tsx#Page"), ["ui.tsx#Card", "ui.tsx#Row"]);
}

#[test]
fn production_code_gains_no_edge_to_what_only_a_test_declares() {
    let graph = graph(
        r#"
        --- main.ts
        export function run(thing, a: Shared, b: Fixture) { thing.pretend(); }
        --- types.d.ts
        interface Shared {}
        --- main.test.ts
        export class Fake { pretend() {} }
        declare global { interface Fixture {} }
    "#,
    );
    assert_eq!(references(&graph, "main.ts#run"), ["types.d.ts#Shared"]);
}

#[test]
fn a_promise_s_own_members_are_not_its_value_s() {
    let graph = graph(
        r#"
        --- a.ts
        class Job { catch() {} }
        function run(job: Promise<Job>) { job.catch(); }
    "#,
    );
    assert_eq!(references(&graph, "a.ts#run"), ["a.ts#Job"]);
}
