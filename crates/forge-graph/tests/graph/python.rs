//! Python's imports and names.

use forge_graph::Timing;

use crate::sample::{graph, implements, imports, references, symbols};

#[test]
fn relative_imports_submodules_and_source_roots_resolve() {
    let graph = graph(
        "
        --- src/shop/__init__.py
        from .cart import Cart
        --- src/shop/cart.py
        class Cart: pass
        --- src/shop/api/__init__.py
        --- src/shop/api/views.py
        from .. import cart, Cart
        from . import missing_name
        from .gone import x
        import shop.api.forms
        def show(): return shop.api.forms.Form(), cart.Cart
        --- src/shop/api/forms.py
        class Form: pass
        --- tests/test_cart.py
        from shop import Cart
        def test_it(): Cart()
    ",
    );
    assert_eq!(
        imports(&graph, "src/shop/api/views.py"),
        [
            "src/shop/__init__.py",
            "src/shop/api/__init__.py",
            "src/shop/api/forms.py",
            "src/shop/cart.py"
        ]
    );
    assert_eq!(
        references(&graph, "src/shop/api/views.py#show"),
        ["src/shop/api/forms.py#Form", "src/shop/cart.py#Cart"]
    );
    assert_eq!(imports(&graph, "tests/test_cart.py"), ["src/shop/__init__.py"]);
    assert_eq!(references(&graph, "tests/test_cart.py#test_it"), ["src/shop/cart.py#Cart"]);
    assert_eq!(
        graph.unresolved().iter().map(|it| (it.line, &*it.specifier)).collect::<Vec<_>>(),
        [(3, ".gone")]
    );
}

#[test]
fn standard_and_external_imports_never_bind_to_a_local_file() {
    let graph = graph(
        "
        --- requirements.txt
        Requests>=2
        --- run.py
        import json, requests, helper
        def go(): json.dumps(1), requests.fetch()
        --- json.py
        def dumps(x): pass
        --- requests.py
        def fetch(): pass
        --- helper.py
        --- app/__init__.py
        --- app/yaml.py
        --- app/main.py
        import yaml, redis
        --- redis/notes.py
        --- tools/celery.py
        import celery
    ",
    );
    assert_eq!(imports(&graph, "run.py"), ["helper.py", "python:json", "python:requests"]);
    assert_eq!(references(&graph, "run.py#go"), [""; 0]);
    assert_eq!(imports(&graph, "app/main.py"), ["python:redis", "python:yaml"]);
    assert_eq!(imports(&graph, "tools/celery.py"), ["python:celery"]);
}

#[test]
fn production_code_gains_no_edge_to_a_test() {
    let graph = graph(
        "
        --- app/__init__.py
        --- app/main.py
        import fakes
        from .tests import CHECKS
        def go(store): store.rewind(); setup()
        --- app/tests.py
        CHECKS = []
        --- tests/fakes.py
        class Store:
            def rewind(self): pass
        def setup(): pass
        --- tests/unit/test_main.py
        import fakes
        def test_go(store): store.rewind()
    ",
    );
    assert_eq!(imports(&graph, "app/main.py"), ["app/tests.py", "python:fakes"]);
    assert!(!graph.node("app/tests.py").unwrap().is_test_only());
    assert_eq!(references(&graph, "app/main.py#go"), [""; 0]);
    assert_eq!(
        references(&graph, "tests/unit/test_main.py#test_go"),
        ["tests/fakes.py#Store.rewind?"]
    );
}

#[test]
fn members_resolve_through_self_bases_and_declared_types() {
    let graph = graph(
        "
        --- m.py
        import os
        class Store:
            def save(self): pass
        def open_store() -> 'Store | None': pass
        class Base:
            def run(self): pass
        class Job(Base):
            LIMIT = 3
            def __init__(self, store: Store):
                self.store = store
            @staticmethod
            def other(job): job.run()
            def run(self):
                super().run()
                self.store.save()
        def by_result(): open_store().save()
        def by_name(thing): thing.save(); thing.append(1)
        def hidden(Store): return [Job for Job in Store], os.path.save()
    ",
    );
    assert_eq!(
        symbols(&graph, "m.py")[5..11],
        [
            "class Job 7-15",
            "field Job.LIMIT 8-8",
            "constructor Job.__init__ 9-10",
            "field Job.store 10-10",
            "method Job.other 11-12",
            "method Job.run 13-15"
        ]
    );
    assert_eq!(
        references(&graph, "m.py#Job.run"),
        ["m.py#Store.save", "m.py#Base.run", "m.py#Job.store"]
    );
    assert_eq!(references(&graph, "m.py#Job.other"), ["m.py#Base.run?"]);
    assert_eq!(references(&graph, "m.py#Job"), ["m.py#Job.__init__"]);
    assert_eq!(implements(&graph, "m.py#Job"), ["m.py#Base"]);
    assert_eq!(implements(&graph, "m.py#Job.run"), ["m.py#Base.run"]);
    assert_eq!(references(&graph, "m.py#by_result"), ["m.py#Store.save", "m.py#open_store"]);
    assert_eq!(references(&graph, "m.py#by_name"), ["m.py#Store.save?"]);
    assert_eq!(references(&graph, "m.py#hidden"), [""; 0]);
}

#[test]
fn imports_say_when_they_take_effect() {
    let graph = graph(
        "
        --- m.py
        import typing
        if typing.TYPE_CHECKING:
            import a
        else:
            import b
        def late():
            import c
            importlib.import_module('d')
    ",
    );
    let timings: Vec<_> =
        graph.node("m.py").unwrap().outgoing().filter_map(|edge| edge.timing()).collect();
    assert_eq!(
        timings,
        [Timing::TypeOnly, Timing::Load, Timing::Deferred, Timing::Deferred, Timing::Load]
    );
}

#[test]
fn wildcards_that_form_a_loop_and_fixtures_are_followed() {
    let graph = graph(
        "
        --- p/__init__.py
        from .a import *
        --- p/a.py
        from p import *
        from .b import *
        --- p/b.py
        def deep(): pass
        --- tests/conftest.py
        from p import deep
        @pytest.fixture
        def db(): deep()
        --- tests/x/test_a.py
        def test_a(db, tmp_path): pass
    ",
    );
    assert_eq!(references(&graph, "tests/conftest.py#db"), ["p/b.py#deep"]);
    assert_eq!(references(&graph, "tests/x/test_a.py#test_a"), ["tests/conftest.py#db"]);
}
