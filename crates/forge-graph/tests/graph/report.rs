//! Hubs, cycles, clusters, and what has changed.

use crate::sample::graph;

#[test]
fn a_type_only_import_makes_no_cycle_and_a_deferred_one_says_so() {
    let report = graph(
        "--- a.py
        import b
        --- b.py
        import c
        --- c.py
        import a
        --- lazy.py
        import lazy_too
        --- lazy_too.py
        def f(): import lazy
        --- typed.py
        import typed_too
        --- typed_too.py
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            import typed",
    )
    .report();
    let cycles: Vec<_> =
        report.cycles.iter().map(|it| (it.example.join(" "), it.at_load)).collect();
    assert_eq!(cycles, [("a.py b.py c.py".into(), true), ("lazy.py lazy_too.py".into(), false)]);
    assert!(report.questions.iter().any(|it| it.contains("a.py -> b.py -> c.py -> a.py")));
}

const TWO_TRIANGLES: &str = "
    --- left/a.py
    def base(): pass
    --- left/b.py
    from left.a import base
    --- left/c.py
    from left.a import base
    import left.b
    --- right/x.py
    import left.c
    --- right/y.py
    import right.x
    --- right/z.py
    import right.x, right.y
    --- tests/test_all.py
    import right.x, left.b
";

#[test]
fn cohesion_is_the_share_of_edges_that_stay_inside() {
    let report = graph(TWO_TRIANGLES).report();
    let clusters: Vec<_> =
        report.clusters.iter().map(|it| (&*it.name, it.files.len(), it.cohesion)).collect();
    assert_eq!(clusters, [("left/", 3, 0.75), ("right/", 3, 0.75)]);
    let hubs: Vec<_> = report.hubs.iter().map(|it| (&*it.id, it.dependents, it.tests)).collect();
    assert_eq!(hubs, [("left/a.py#base", 2, 0), ("left/a.py", 2, 0), ("right/x.py", 2, 1)]);
    assert!(
        report.questions.iter().any(|it| it.contains("left/a.py#base") && it.contains("no test"))
    );
}

#[test]
fn a_difference_lists_what_came_and_went() {
    let (old, new) =
        (graph(TWO_TRIANGLES), graph(&TWO_TRIANGLES.replace("def base(): pass", "import left.b")));
    let difference = new.since(&old);
    assert_eq!(format!("{:?}", difference.removed_nodes), "[left/a.py#base]");
    assert_eq!(format!("{:?}", difference.added_edges), "[left/a.py imports left/b.py]");
    assert_eq!((difference.added_nodes.len(), difference.removed_edges.len()), (0, 2));

    let drift = new.report().since(&old.report());
    assert_eq!((drift.cycles.len(), &drift.cycles[0].before), (1, &None));
    assert!(drift.hubs.iter().any(|it| it.name == "left/a.py#base" && it.after.is_none()));
    let same = old.report().since(&old.report());
    assert!(same.counts.is_empty() && same.hubs.is_empty() && same.clusters.is_empty());
}
