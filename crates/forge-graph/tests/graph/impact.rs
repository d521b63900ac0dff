//! What a symbol, a file and a change reach, and the map for a prompt.

use forge_core::FileChange;
use forge_graph::{Basis, Graph, Impact, ImpactOptions};

use crate::sample::{files, graph, snapshot};

const SHOP: &str = "
    --- shop/__init__.py
    from shop.tax import rate
    --- shop/tax.py
    import math

    def rate():
        return 20

    def unrelated():
        return math.pi

    print('loaded')
    --- shop/old_tax.py
    def rate():
        return 15
    --- shop/cart.py
    from shop import rate

    class Cart:
        limit = 10

        def total(self):
            return rate()

        def empty(self):
            pass

    class GiftCart(Cart):
        def total(self):
            return 0
    --- shop/checkout.py
    from shop.cart import Cart

    def pay(cart: Cart):
        return cart.total()

    def guess(thing):
        return thing.total()
    --- tests/test_pay.py
    from shop.checkout import pay

    def test_pay():
        pay(None)
    --- tests/test_other.py
    from shop.tax import unrelated

    def test_other():
        unrelated()
";

fn of(graph: &Graph, name: &str) -> Impact {
    graph.impact(&graph.select(name).unwrap(), ImpactOptions::default())
}

/// The impact of replacing a text in one file of the shop.
fn of_edit(path: &str, old: &str, new: &str) -> Impact {
    let before = files(SHOP).into_iter().find(|(it, _)| it == path).unwrap().1;
    assert!(before.contains(old));
    let after = before.replace(old, new);
    of_change(FileChange::new(path, Some(before.into()), Some(after.into())))
}

fn of_change(file: FileChange) -> Impact {
    let (mut snapshot, change) = (snapshot(SHOP), [file]);
    let before = snapshot.graph().unwrap();
    snapshot.apply(&change).unwrap();
    snapshot.graph().unwrap().impact_of_change(&before, &change, ImpactOptions::default())
}

fn dependents(impact: &Impact) -> Vec<String> {
    let mark = |basis| if basis == Basis::Name { "?" } else { "" };
    let all = impact.dependents.iter();
    all.map(|it| format!("{} {}{}", it.distance, it.place.id, mark(it.basis))).collect()
}

fn changed(impact: &Impact) -> Vec<&str> {
    impact.changed.iter().map(|place| &*place.id).collect()
}

fn tests(impact: &Impact) -> Vec<&str> {
    impact.tests.iter().map(|test| &*test.path).collect()
}

#[test]
fn a_symbol_reaches_its_users_by_distance_and_no_one_else_who_imports_its_file() {
    let impact = of(&graph(SHOP), "shop.tax.rate");
    assert_eq!(
        dependents(&impact),
        [
            "1 shop/__init__.py",
            "1 shop/cart.py",
            "1 shop/cart.py#Cart.total",
            "2 shop/cart.py#GiftCart.total",
            "2 shop/checkout.py#pay",
            "2 shop/checkout.py#guess?",
            "3 tests/test_pay.py",
            "3 tests/test_pay.py#test_pay",
        ]
    );
    assert_eq!(tests(&impact), ["tests/test_pay.py"]);
}

#[test]
fn a_file_reaches_all_who_import_it() {
    let impact = of(&graph(SHOP), "shop/tax.py");
    assert_eq!(tests(&impact), ["tests/test_other.py", "tests/test_pay.py"]);
}

#[test]
fn an_override_reaches_the_callers_of_what_it_overrides() {
    let found = dependents(&of(&graph(SHOP), "GiftCart.total"));
    assert_eq!(found[..2], ["1 shop/checkout.py#pay", "1 shop/checkout.py#guess?"]);
}

#[test]
fn a_method_that_only_a_framework_calls_reaches_the_users_of_its_type() {
    let graph = graph(
        "--- views.py
        from framework import View
        class Home(View):
            def dispatch(self): pass
        --- test_views.py
        from views import Home
        def test_home(): Home()",
    );
    assert_eq!(tests(&of(&graph, "dispatch")), ["test_views.py"]);
}

#[test]
fn a_depth_says_when_it_has_left_something_out() {
    let graph = graph(SHOP);
    for (depth, is_cut) in [(1, true), (3, false)] {
        let mut options = ImpactOptions::default();
        options.depth = Some(depth);
        let impact = graph.impact(&graph.select("tax.rate").unwrap(), options);
        assert_eq!(impact.dependents.last().unwrap().distance, depth);
        assert_eq!(impact.truncated, is_cut);
    }
}

#[test]
fn dependents_that_are_only_counted_still_lead_to_tests() {
    let (graph, mut options) = (graph(SHOP), ImpactOptions::default());
    options.listed = Some(1);
    let impact = graph.impact(&graph.select("tax.rate").unwrap(), options);
    let far = impact.unlisted.as_ref().unwrap();
    assert_eq!((impact.dependents.len(), far.dependents, far.files, far.distance), (3, 5, 3, 3));
    assert_eq!(tests(&impact), ["tests/test_pay.py"]);
}

#[test]
fn changed_lines_lead_to_the_symbols_that_hold_them() {
    for (path, old, new, expected) in [
        ("shop/tax.py", "20", "21", &["shop/tax.py#rate"][..]),
        ("shop/tax.py", "'loaded'", "'ready'", &["shop/tax.py"]),
        ("shop/tax.py", "import math", "import cmath as math", &["shop/tax.py"]),
        (
            "shop/tax.py",
            "math\n\ndef rate():",
            "math\nimport os\n\ndef rate(os):",
            &["shop/tax.py#rate"],
        ),
        ("shop/tax.py", "def unrelated", "# A note.\n\ndef unrelated", &[]),
        ("shop/tax.py", "\n", "\r\n", &[]),
        ("shop/cart.py", "10", "11", &["shop/cart.py#Cart", "shop/cart.py#Cart.limit"]),
        ("shop/cart.py", "pass\n", "pass\n\n    def new(self): ...\n", &["shop/cart.py#Cart.new"]),
    ] {
        assert_eq!(changed(&of_edit(path, old, new)), expected, "{new}");
    }
}

#[test]
fn what_is_removed_reaches_those_who_used_it() {
    let impact = of_edit("shop/checkout.py", "def pay", "def settle");
    assert_eq!(impact.removed[0].id, "shop/checkout.py#pay");
    assert_eq!(tests(&impact), ["tests/test_pay.py"]);

    let text = files(SHOP).into_iter().find(|(path, _)| path == "shop/cart.py").unwrap().1;
    let impact = of_change(FileChange::new("shop/cart.py", Some(text.into()), None));
    assert!(dependents(&impact).contains(&"1 shop/checkout.py#pay".to_owned()));
    assert_eq!(tests(&impact), ["tests/test_pay.py"]);
}

#[test]
fn a_changed_re_export_reaches_those_whose_name_now_means_something_else() {
    let impact = of_edit(
        "shop/__init__.py",
        "shop.tax import rate",
        "shop.old_tax import rate\ndef new(): pass",
    );
    assert_eq!(changed(&impact), ["shop/__init__.py#new"]);
    assert!(dependents(&impact).contains(&"1 shop/cart.py#Cart.total".to_owned()));
}

#[test]
fn what_the_graph_cannot_tell_is_said() {
    let impact = of_change(FileChange::new("page.html", None, Some("<p>".into())));
    assert_eq!(impact.unread, ["page.html"]);
    assert_eq!(of_edit("shop/tax.py", "return 20", "return (").unread, ["shop/tax.py"]);

    let graph = graph("--- a.py\nclass A:\n  def get(self): pass\n--- b.py\ndef f(x): x.get()");
    let impact = of(&graph, "A.get");
    assert_eq!((&*impact.unplaced[0].name, impact.unplaced[0].files), ("get", 1));
}

#[test]
fn a_map_keeps_to_its_tokens_and_keeps_the_most_used() {
    let graph = graph(SHOP);
    assert_eq!(
        graph.map(|path| path == "shop/tax.py", 1_000),
        "shop/tax.py\n  declares: function rate:3, function unrelated:6\n  \
         used by: shop/__init__.py (rate), shop/cart.py (rate)\n  tested by: tests/test_other.py\n"
    );
    for tokens in 0..300 {
        assert!(graph.map(|_| true, tokens).len() <= tokens * 3);
    }
    let short = graph.map(|_| true, 70);
    assert!(short.starts_with("shop/tax.py\n") && short.ends_with(" more files\n"), "{short}");
}

#[test]
fn a_function_that_has_its_module_s_name_is_reached_through_its_package() {
    let graph = graph(
        "--- pkg/__init__.py
        from .render import render
        --- pkg/render.py
        def render(): pass
        --- test_a.py
        from pkg import render
        def test_a(): render()",
    );
    assert!(dependents(&of(&graph, "render.py#render")).contains(&"1 test_a.py#test_a".into()));
}

#[test]
fn what_runs_without_being_named_reaches_the_tests_that_it_runs_for() {
    let graph = graph(
        "--- app/__init__.py
        def boot(): pass
        boot()
        --- app/page.py
        def hidden(): pass
        def stored(): pass
        def marked(): pass
        def passed_around(): pass
        --- test_page.py
        import app.page
        def test_page(): pass
        --- test_whole.py
        from app import page
        def test_whole(): check(page)
        --- tests/conftest.py
        from app.page import hidden, stored, marked
        @pytest.fixture(autouse=True)
        def always(): hidden()
        @pytest.fixture(name='db')
        def make_db(): stored()
        @pytest.fixture
        def clock(): marked()
        --- tests/deep/test_db.py
        def test_db(db): pass
        --- tests/test_clock.py
        @pytest.mark.usefixtures('clock')
        def test_clock(): pass",
    );
    let (db, clock, whole) = ("tests/deep/test_db.py", "tests/test_clock.py", "test_whole.py");
    for (name, expected) in [
        ("boot", &["test_page.py", whole, db, clock][..]),
        ("hidden", &[whole, db, clock]),
        ("stored", &[whole, db]),
        ("marked", &[whole, clock]),
        ("passed_around", &[whole]),
    ] {
        let impact = of(&graph, name);
        let mut found = tests(&impact);
        found.sort_unstable();
        assert_eq!(found, expected, "{name}");
    }
}

#[test]
fn an_import_for_its_side_effect_counts_whatever_else_changes() {
    let impact =
        of_edit("shop/tax.py", "math\n\ndef rate():", "math\nimport shop.old_tax\n\ndef rate(a):");
    assert_eq!(changed(&impact), ["shop/tax.py", "shop/tax.py#rate"]);
}
