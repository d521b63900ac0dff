//! The stored graph of a real folder.

use std::fs;
use std::path::Path;

use forge_graph::{Index, SIZE_LIMIT, Unmatched};
use tempfile::{TempDir, tempdir};

use crate::sample::{files, imports, problems};

pub(crate) fn write(root: &Path, path: &str, content: impl AsRef<[u8]>) {
    fs::create_dir_all(root.join(path).parent().unwrap()).unwrap();
    fs::write(root.join(path), content).unwrap();
}

pub(crate) fn folder(text: &str) -> (TempDir, Index) {
    let root = tempdir().unwrap();
    files(text).iter().for_each(|(path, text)| write(root.path(), path, text));
    let index = Index::new(root.path(), root.path().join("store"));
    (root, index)
}

#[test]
fn only_what_changed_is_parsed_even_if_its_size_and_time_are_the_same() {
    let (root, index) = folder("--- a.py\nimport b\n--- b.py\n--- c.py");
    assert_eq!(index.build().unwrap().parsed, 3);
    assert!(index.build().unwrap().was_fresh);

    let file = root.path().join("a.py");
    let modified = file.metadata().unwrap().modified().unwrap();
    fs::write(&file, "import c\n").unwrap();
    fs::File::options().write(true).open(&file).unwrap().set_modified(modified).unwrap();
    let build = index.build().unwrap();
    assert_eq!((build.parsed, imports(&build.graph, "a.py")), (1, vec!["c.py".to_owned()]));
}

#[test]
fn after_any_edits_a_rebuild_stores_the_same_bytes_as_a_full_one() {
    const NAMES: [&str; 7] = ["a", "b", "p/__init__", "p/a", "p/c", "tests/test_a", "src/q/d"];
    for seed in 0..4 {
        let mut random = fastrand::Rng::with_seed(seed);
        let ((root, index), other) = (folder(""), tempdir().unwrap());
        for _ in 0..25 {
            let path = format!("{}.py", random.choice(NAMES).unwrap());
            let mut line = || {
                let (module, n) =
                    (random.choice(["a", "b", "p", "p.a", ".c", "q.d"]).unwrap(), random.u8(..3));
                match random.u8(..6) {
                    0 => format!("from {module} import *\n"),
                    1 => format!("from {module} import C{n}, f{n}\n"),
                    2 => format!("class C{n}(C{}):\n  def m{n}(self): f{n}()\n", random.u8(..3)),
                    3 | 4 => format!("def f{n}(x): return C{n}().m0(), x.m{n}()\n"),
                    _ => "def broken(\n".repeat(usize::from(n == 0)),
                }
            };
            let text: String = (0..5).map(|_| line()).collect();
            if random.u8(..5) > 0 || fs::remove_file(root.path().join(&path)).is_err() {
                write(root.path(), &path, text);
            }
            let (kept, full) =
                (index.build().unwrap(), Index::new(root.path(), other.path()).rebuild().unwrap());
            assert!(kept.parsed <= 1 && kept.graph == full.graph, "seed {seed}");
            let stored = |store: &Path| fs::read(store.join("graph.bin")).unwrap();
            assert_eq!(stored(index.store()), stored(other.path()), "seed {seed}");
        }
    }
}

#[test]
fn a_damaged_store_is_made_anew() {
    let (_root, index) = folder("--- a.py\nimport b\n--- b.py\ndef f(): pass");
    let good = index.build().unwrap().graph;
    let mut random = fastrand::Rng::with_seed(1);
    for round in 0..20 {
        for name in ["graph.bin", "readings.bin", "stamps.bin"] {
            let mut bytes = fs::read(index.store().join(name)).unwrap();
            let at = random.usize(..bytes.len());
            if round % 2 == 0 {
                bytes[at] ^= 1
            } else {
                bytes.truncate(at)
            }
            fs::write(index.store().join(name), bytes).unwrap();
        }
        let build = index.build().unwrap();
        assert!(!build.was_fresh && build.graph == good);
    }
}

#[test]
fn a_store_of_another_version_or_build_is_made_anew() {
    let (_root, index) = folder("--- a.py\nimport b\n--- b.py\ndef f(): pass");
    let good = index.build().unwrap().graph;
    for start in ["forge-graph 2 ", "forge-graph 1 another"] {
        for name in ["graph.bin", "readings.bin", "stamps.bin"] {
            let mut bytes = fs::read(index.store().join(name)).unwrap();
            bytes[..start.len()].copy_from_slice(start.as_bytes());
            fs::write(index.store().join(name), bytes).unwrap();
        }
        let build = index.build().unwrap();
        assert!(build.parsed == 2 && build.graph == good && build.unsaved.is_none());
        assert!(index.build().unwrap().was_fresh);
    }
}

#[test]
fn a_name_is_first_a_path_from_where_it_was_typed() {
    let (root, _) =
        folder("--- a.py\ndef shop(): pass\n--- shop/a.py\n--- shop/b.py\n--- notes.md");
    let index = Index::new(root.path().join("shop/.."), root.path().join("store"));
    let graph = index.build().unwrap().graph;
    let select = |from: &str, name| {
        index.select(&graph, &root.path().join(from), name).map(|nodes| format!("{nodes:?}"))
    };
    assert_eq!(select("shop", "a.py").unwrap(), "[shop/a.py]");
    assert_eq!(select("", "shop").unwrap(), "[a.py#shop]");
    assert_eq!(select("", "shop/").unwrap(), "[shop/a.py, shop/b.py]");
    assert!(matches!(select("", "notes.md"), Err(Unmatched::LeftOut { .. })));
}

#[test]
fn a_store_that_cannot_be_written_still_gives_the_graph() {
    let (_root, index) = folder("--- a.py\nimport b\n--- b.py\n--- store");
    let build = index.build().unwrap();
    assert!(build.unsaved.is_some());
    assert_eq!(imports(&build.graph, "a.py"), ["b.py"]);
}

#[test]
fn builds_at_once_share_a_store() {
    let (_root, index) = folder("--- a.py\nimport b\n--- b.py");
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert!(index.rebuild().unwrap().unsaved.is_none()));
        }
    });
    assert!(index.build().unwrap().was_fresh);
}

#[test]
fn only_what_git_ignores_is_skipped_in_silence() {
    let (root, index) = folder(
        "
        --- .gitignore
        build/
        --- build/made.py
        --- .hidden/tool.py
        --- vendor/lib.py
        --- node_modules/x/y.py
        --- notes.txt
        --- broken.py
        import large
        def f(:",
    );
    write(root.path(), "large.py", "#".repeat(SIZE_LIMIT as usize + 1));
    write(root.path(), "binary.py", b"x\0\0\0\0\x01".repeat(50));
    write(root.path(), "deep.py", format!("x = {}1{}", "[".repeat(20_000), "]".repeat(20_000)));
    std::os::unix::fs::symlink(".", root.path().join("loop")).unwrap();
    let graph = index.build().unwrap().graph;

    assert_eq!(
        problems(&graph),
        [
            "binary.py is not text",
            "broken.py does not parse at line 2",
            "deep.py is nested too deeply",
            "large.py is over 2 MiB",
            "loop is a symbolic link",
            "node_modules holds installed packages",
        ]
    );
    assert_eq!(imports(&graph, "broken.py"), ["large.py"]);
    let has = |path| graph.node(path).is_some();
    assert!(has(".hidden/tool.py") && has("vendor/lib.py") && !has("build/made.py"));
    assert_eq!(graph.summary().unread["txt"], 1);
}
