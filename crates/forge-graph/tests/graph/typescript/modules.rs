//! Which file a specifier names.

use forge_graph::{EdgeKind, Fault, Graph, Timing};

use crate::sample::{graph, imports, references, snapshot};

fn unresolved(graph: &Graph) -> Vec<&str> {
    graph.unresolved().iter().map(|it| &*it.specifier).collect()
}

#[test]
fn a_relative_import_is_completed_as_the_compiler_does() {
    let graph = graph(
        r#"
        --- src/main.ts
        import "./a.js";
        import "./b";
        import "./c";
        import "./d.mjs";
        import "./e.jsx";
        import "../shared/f?raw";
        import "./gone";
        --- src/a.ts
        --- src/a.js
        --- src/b.tsx
        --- src/b/index.ts
        --- src/c/index.ts
        --- src/d.mts
        --- src/e.tsx
        --- shared/f.js
    "#,
    );
    assert_eq!(
        imports(&graph, "src/main.ts"),
        ["shared/f.js", "src/a.ts", "src/b.tsx", "src/c/index.ts", "src/d.mts", "src/e.tsx"]
    );
    assert_eq!(unresolved(&graph), ["./gone"]);
}

#[test]
fn a_built_in_or_installed_module_never_binds_to_a_file_of_its_name() {
    let graph = graph(
        r#"
        --- package.json
        { "dependencies": { "react": "^19" } }
        --- tsconfig.json
        { "compilerOptions": { "baseUrl": "." } }
        --- main.ts
        import { join } from "path";
        import "node:fs/promises";
        import "react";
        import "@scope/kit/deep";
        import "own";
        export const run = () => join();
        --- path.ts
        export function join() {}
        --- react.ts
        --- own.ts
    "#,
    );
    assert_eq!(
        imports(&graph, "main.ts"),
        ["own.ts", "js:@scope/kit", "js:node:fs", "js:node:path", "js:react"]
    );
    assert_eq!(references(&graph, "main.ts#run"), [""; 0]);
}

#[test]
fn paths_are_inherited_and_the_longest_pattern_wins() {
    let graph = graph(
        r#"
        --- config/base.json
        {
          // Shared by all.
          "compilerOptions": { "paths": {
            "@/*": ["../nowhere/*", "../app/src/*"],
            "@/ui/*": ["../ui/*"],
            "env": ["${configDir}/env.ts"],
          } },
        }
        --- app/tsconfig.json
        { "extends": "../config/base" }
        --- app/src/main.ts
        import "@/store";
        import "@/ui/button";
        import "env";
        import "@/gone";
        --- app/src/store.ts
        --- app/src/ui/button.ts
        --- app/env.ts
        --- ui/button.ts
    "#,
    );
    assert_eq!(
        imports(&graph, "app/src/main.ts"),
        ["app/env.ts", "app/src/store.ts", "ui/button.ts"]
    );
    assert_eq!(unresolved(&graph), ["@/gone"]);
}

#[test]
fn a_file_is_built_with_the_referenced_project_that_includes_it() {
    let graph = graph(
        r#"
        --- tsconfig.json
        { "files": [], "references": [{ "path": "./tsconfig.app.json" }, { "path": "./tsconfig.node.json" }] }
        --- tsconfig.app.json
        { "include": ["src"], "compilerOptions": { "paths": { "lib": ["./src/lib.ts"] } } }
        --- tsconfig.node.json
        { "include": ["tools"], "compilerOptions": { "paths": { "lib": ["./tools/lib.ts"] } } }
        --- src/a.ts
        import "lib";
        --- src/lib.ts
        --- tools/a.ts
        import "lib";
        --- tools/lib.ts
    "#,
    );
    assert_eq!(imports(&graph, "src/a.ts"), ["src/lib.ts"]);
    assert_eq!(imports(&graph, "tools/a.ts"), ["tools/lib.ts"]);
}

#[test]
fn a_workspace_member_offers_its_exports_and_leads_to_their_sources() {
    let graph = graph(
        r##"
        --- package.json
        { "workspaces": ["packages/*"] }
        --- packages/app/package.json
        { "name": "app", "imports": { "#own/*": "./src/*.ts" }, "dependencies": { "@shop/kit": "*" } }
        --- packages/app/src/main.ts
        import "@shop/kit";
        import "@shop/kit/tax";
        import "@shop/kit/internal/secret";
        import "#own/page";
        import "stray";
        --- packages/app/src/page.ts
        --- packages/kit/package.json
        { "name": "@shop/kit", "exports": {
            ".": { "types": "./dist/index.d.ts", "default": "./dist/index.js" },
            "./*": "./src/parts/*.ts",
            "./internal/*": null
        } }
        --- packages/kit/tsconfig.json
        { "compilerOptions": { "rootDir": "src", "outDir": "dist" } }
        --- packages/kit/src/index.ts
        --- packages/kit/src/parts/tax.ts
        --- packages/kit/src/parts/internal/secret.ts
        --- examples/stray/package.json
        { "name": "stray" }
        --- examples/stray/index.js
    "##,
    );
    assert_eq!(
        imports(&graph, "packages/app/src/main.ts"),
        [
            "packages/app/src/page.ts",
            "packages/kit/src/index.ts",
            "packages/kit/src/parts/tax.ts",
            "js:stray"
        ]
    );
    assert_eq!(unresolved(&graph), ["@shop/kit/internal/secret"]);
}

#[test]
fn a_pnpm_member_is_passed_over_when_another_major_version_is_asked_for() {
    let graph = graph(
        r#"
        --- pnpm-workspace.yaml
        packages:
          - 'libs/*' # all of them
        --- libs/kit/package.json
        { "name": "kit", "version": "2.1.0", "main": "lib.js" }
        --- libs/kit/lib.js
        --- libs/bundled/package.json
        { "name": "bundled", "main": "./dist/index.cjs" }
        --- libs/bundled/src/index.ts
        --- libs/new/package.json
        { "dependencies": { "kit": "workspace:^" } }
        --- libs/new/a.js
        require("kit");
        require("bundled");
        --- libs/old/package.json
        { "dependencies": { "kit": "^1.4.0" } }
        --- libs/old/a.js
        require("kit");
    "#,
    );
    assert_eq!(imports(&graph, "libs/new/a.js"), ["libs/bundled/src/index.ts", "libs/kit/lib.js"]);
    assert_eq!(imports(&graph, "libs/old/a.js"), ["js:kit"]);
}

#[test]
fn in_react_native_an_import_leads_to_each_platform_that_may_load_it() {
    let graph = graph(
        r#"
        --- package.json
        { "dependencies": { "react-native": "*" } }
        --- app.js
        import "./view";
        --- app.ios.js
        import "./view";
        --- view.android.js
        --- view.ios.js
    "#,
    );
    assert_eq!(imports(&graph, "app.js"), ["view.android.js", "view.ios.js"]);
    assert_eq!(imports(&graph, "app.ios.js"), ["view.ios.js"]);
}

#[test]
fn an_import_says_when_it_takes_effect() {
    let graph = graph(
        r#"
        --- main.ts
        import type { A } from "./a";
        import { type B } from "./b";
        import { type C, c } from "./c";
        import { D } from "./d";
        export const later = () => import("./e");
        --- a.ts
        export class A {}
        --- b.ts
        export class B {}
        --- c.ts
        export class C {}
        export const c = 1;
        --- d.ts
        export interface D {}
        --- e.ts
    "#,
    );
    let edges = graph.node("main.ts").unwrap().outgoing();
    let timings = edges.filter(|it| it.kind() == EdgeKind::Imports).map(|it| it.timing().unwrap());
    assert_eq!(
        timings.collect::<Vec<_>>(),
        [Timing::TypeOnly, Timing::TypeOnly, Timing::Load, Timing::TypeOnly, Timing::Deferred]
    );
}

#[test]
fn a_manifest_that_does_not_parse_is_named_and_other_json_is_not() {
    let graph = snapshot(
        r#"
        --- tsconfig.json
        { "compilerOptions": {
        --- data.json
        { broken
        --- a.ts
        import "./b";
        --- b.ts
    "#,
    )
    .graph()
    .unwrap();
    let problems: Vec<_> = graph.problems().iter().map(|it| &*it.path).collect();
    assert_eq!(problems, ["tsconfig.json"]);
    assert_eq!(imports(&graph, "a.ts"), ["b.ts"]);
}

#[test]
fn a_file_with_an_error_keeps_its_imports_and_its_sound_statements() {
    let graph = snapshot(
        r#"
        --- a.ts
        import { help } from "./b";
        export function broken( { help();
        export function sound() { help(); }
        --- b.ts
        export function help() {}
    "#,
    )
    .graph()
    .unwrap();
    assert!(matches!(graph.problems(), [it] if matches!(it.fault, Fault::Syntax { .. })));
    assert_eq!(imports(&graph, "a.ts"), ["b.ts"]);
    assert_eq!(references(&graph, "a.ts#sound"), ["b.ts#help"]);
    assert_eq!(references(&graph, "a.ts#broken"), ["b.ts#help"]);
}

#[test]
fn a_file_that_nests_without_end_is_named_and_does_not_end_the_build() {
    for opening in ["(", "!", "a => ", "<a>", "a.let="] {
        let text = format!("--- a.tsx\nconst a = {}1;", opening.repeat(100_000));
        let graph = snapshot(&text).graph().unwrap();
        assert!(matches!(graph.problems(), [it] if it.fault == Fault::TooDeep), "{opening}");
    }
    let graph = snapshot(&format!("--- a.ts\nx = {}1", "f<(a=".repeat(16))).graph().unwrap();
    assert_eq!(graph.problems()[0].fault, Fault::TooDeep);
}

#[test]
fn a_flow_file_is_named_as_one_and_keeps_its_imports() {
    let graph = snapshot(
        r#"
        --- a.js
        // @flow
        import typeof B from "./b";
        export function f(b: ?B): {| +ok: boolean |} {}
        --- b.js
        export default class B {}
    "#,
    )
    .graph()
    .unwrap();
    assert!(matches!(graph.problems(), [it] if it.fault == Fault::Flow));
    assert_eq!(references(&graph, "a.js#f"), ["b.js#B"]);
}
