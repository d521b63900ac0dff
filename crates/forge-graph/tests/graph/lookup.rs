//! Names, implementers, chains, exports, and links between repositories.

use forge_graph::{Direction, Graph, Unmatched, links};

use crate::sample::{graph, snapshot};

const ZOO: &str = "
    --- zoo/animals.py
    import os
    class Animal:
        def speak(self): pass
    class Dog(Animal):
        def speak(self): pass
    class Puppy(Dog): pass
    class Escape(Exception): pass
    class Stampede(Escape): pass
    --- zoo/keeper.py
    from zoo.animals import Puppy
    def feed():
        class Dog: pass
        return Puppy()
    --- zoo/office.py
    from zoo.keeper import feed
    def schedule():
        feed()
    --- zoo/shop.py
    import os
    def feed(): pass
";

fn selected<'g>(graph: &'g Graph, name: &str) -> Vec<&'g str> {
    graph.select(name).unwrap().into_iter().map(|node| node.id()).collect()
}

#[test]
fn a_name_can_be_given_in_many_ways() {
    let graph = graph(ZOO);
    for name in
        ["zoo/keeper.py#feed", "keeper.py#feed", "keeper.feed", "zoo::keeper::feed", "keeper.py:4"]
    {
        assert_eq!(selected(&graph, name), ["zoo/keeper.py#feed"], "{name}");
    }
    for name in ["./zoo/shop.py", "shop.py", "zoo.shop", "zoo/shop.py:1"] {
        assert_eq!(selected(&graph, name), ["zoo/shop.py"], "{name}");
    }
    assert_eq!(selected(&graph, "os"), ["python:os"]);
    assert_eq!(selected(&graph, "Dog"), ["zoo/animals.py#Dog"]);
}

#[test]
fn an_ambiguous_name_gives_its_candidates_and_an_unknown_one_the_nearest() {
    let graph = graph(ZOO);
    let Err(Unmatched::Ambiguous { candidates, .. }) = graph.select("feed") else { panic!() };
    assert_eq!(candidates, ["zoo/keeper.py#feed", "zoo/shop.py#feed"]);
    for (name, best) in
        [("Pupy", "Puppy"), ("Dog.speek", "Dog.speak"), ("zoo/ofice.py", "zoo/office.py")]
    {
        let Err(Unmatched::Unknown { nearest, .. }) = graph.select(name) else { panic!("{name}") };
        assert_eq!(nearest[0], best);
    }
    for name in ["", ".", "#", ":", "::", "é:1", "/"] {
        assert!(matches!(graph.select(name), Err(Unmatched::Unknown { .. })), "{name}");
    }
}

#[test]
fn find_puts_the_closest_match_first() {
    let graph = graph(
        "--- a.py\ndef unload(): pass\ndef loader(): pass\nclass Load: pass\ndef load(): pass",
    );
    let names: Vec<_> = graph.find("load").unwrap().into_iter().map(|node| node.name()).collect();
    assert_eq!(names, ["load", "Load", "loader", "unload"]);
}

#[test]
fn implementers_are_transitive_and_may_be_of_a_type_from_outside() {
    let graph = graph(ZOO);
    let below = |name| {
        let all = graph.implementers(name).unwrap().into_iter();
        all.map(|it| format!("{} {}", it.distance, it.place.name)).collect::<Vec<_>>()
    };
    assert_eq!(below("Animal"), ["1 Dog", "2 Puppy"]);
    assert_eq!(below("Animal.speak"), ["1 speak"]);
    assert_eq!(below("Exception"), ["1 Escape", "2 Stampede"]);
    assert!(below("Puppy").is_empty());
    assert!(matches!(graph.implementers("Animl"), Err(Unmatched::Unknown { .. })));
}

#[test]
fn a_path_is_the_shortest_and_never_goes_through_a_module() {
    let graph = graph(ZOO);
    let path = |from, to, direction| {
        let chain =
            graph.path(&graph.select(from).unwrap(), &graph.select(to).unwrap(), direction)?;
        assert_eq!(chain.edges.len() + 1, chain.nodes.len());
        Some(chain.nodes.iter().map(|node| node.name()).collect::<Vec<_>>().join(" "))
    };
    let forward = |from, to| path(from, to, Direction::Forward);
    assert_eq!(forward("schedule", "Animal").unwrap(), "schedule feed Puppy Dog Animal");
    assert_eq!(forward("office.py", "os").unwrap(), "office.py keeper.py animals.py os");
    assert_eq!(forward("shop.feed", "os").unwrap(), "feed shop.py os");
    assert_eq!(forward("Animal", "schedule"), None);
    assert!(path("Animal", "schedule", Direction::Either).is_some());
    assert_eq!(path("shop.py", "animals.py", Direction::Either), None);
}

#[test]
fn an_export_reads_back_and_keeps_names_as_text() {
    let whole = graph(ZOO);
    let json = serde_json::to_string(&whole.export(|_| true)).unwrap();
    let read = Graph::from_json(&json).unwrap();
    assert_eq!(serde_json::to_string(&read.export(|_| true)).unwrap(), json);
    assert_eq!(read.report().hubs, whole.report().hubs);
    assert!(Graph::from_json(&json.replacen("zoo/animals.py", "other.py", 1)).is_err());

    let hostile = graph("--- a\"]; <b>\\.py\nimport os");
    let export = hostile.export(|_| true);
    assert!(export.dot().contains(r#""a\"]; <b>\\.py" -> "python:os" [label=imports];"#));
    assert_eq!(
        export.mermaid(),
        "flowchart LR\n  n0[\"a#34;#93;#59; #60;b#62;#92;.py\"]\n  n1[[\"os\"]]\n  n0 -->|imports| n1\n"
    );
}

#[test]
fn links_join_an_import_to_another_projects_export_and_never_to_a_test_or_the_standard_library() {
    let app = snapshot("--- main.py\nimport json, requests\nfrom kit import tool\nimport conftest");
    let kit = snapshot(
        "--- src/kit/__init__.py
        from kit.inner import tool
        --- src/kit/inner.py
        def tool(): pass
        --- json.py
        --- conftest.py",
    );
    let found = links(&[("app", &app), ("kit", &kit)]).unwrap();
    let found: Vec<_> =
        found.iter().map(|it| (&*it.path, it.line, &*it.to, it.ambiguous)).collect();
    assert_eq!(found, [("main.py", 2, "src/kit/inner.py#tool", false)]);

    let twice = links(&[("app", &app), ("kit", &kit), ("fork", &kit)]).unwrap();
    assert_eq!(twice.iter().filter(|link| link.ambiguous).count(), 2);
}
