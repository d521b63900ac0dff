//! The files that outlive a build. Those in `samples/` were written by release 0.1 from `SHOP`, and
//! every later one must open them as they are.

use std::fs;
use std::path::Path;

use forge_graph::{Baseline, Error, Index, Projects};
use tempfile::tempdir;

use crate::index::{folder, write};
use crate::sample::graph;

const EXPORT: &str = include_str!("../samples/export-1.json");
const REPORT: &str = include_str!("../samples/report-1.json");
const PROJECTS: &str = include_str!("../samples/projects-1.json");

const SHOP: &str = "
    --- shop/cart.py
    from shop.tax import Rate
    class Reduced(Rate):
        def of(self): pass
    --- shop/gift.py
    from shop.tax import Rate
    --- shop/tax.py
    import os, shop.cart
    class Rate:
        def of(self): pass
    --- test_tax.py
    import shop.tax
    def test_rate(rate): rate.of()
";

fn baseline(content: impl AsRef<[u8]>) -> Result<Baseline, Error> {
    let root = tempdir().unwrap();
    write(root.path(), "older.json", content);
    Baseline::read(&root.path().join("older.json"))
}

fn projects(content: impl AsRef<[u8]>) -> Result<Option<Projects>, Error> {
    let (_root, index) = folder("");
    write(index.store(), "projects.json", content);
    Projects::load(&index)
}

#[test]
fn the_samples_open() {
    let now = graph(&format!("{SHOP}--- shop/new.py"));
    let (export, report) = (baseline(EXPORT).unwrap(), baseline(REPORT).unwrap());
    let difference = now.since(export.graph.as_ref().unwrap());
    assert_eq!(format!("{:?}", difference.added_nodes), "[shop/new.py]");
    assert!(difference.added_edges.is_empty() && difference.removed_edges.is_empty());
    assert!(report.graph.is_none());
    for Baseline { report, .. } in [export, report] {
        assert_eq!((report.hubs.len(), report.cycles.len(), report.clusters.len()), (2, 1, 1));
        let drift = now.report().since(&report);
        assert!(drift.hubs.is_empty() && drift.cycles.is_empty() && drift.clusters.is_empty());
        assert_eq!((drift.counts.len(), &*drift.counts[0].name), (1, "files"));
    }

    let projects = projects(PROJECTS).unwrap().unwrap();
    assert_eq!(projects.folders().len(), 2);
    assert_eq!(projects.folders()["kit"], Path::new("/tmp/linked/shop"));
}

#[test]
fn a_file_that_windows_saved_opens_too() {
    let text = format!("\u{feff}{}", REPORT.replace('\n', "\r\n"));
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        assert_eq!(baseline(bytes).unwrap().report, baseline(REPORT).unwrap().report);
    }
}

#[test]
fn another_version_is_named_whatever_else_has_changed() {
    for content in [r#"{"hubs": 0, "schema_version": 2}"#, r#"{"nodes": 0, "schema_version": 2}"#] {
        for error in [baseline(content).unwrap_err(), projects(content).unwrap_err()] {
            assert!(error.to_string().contains("format version 2"), "{error}");
        }
    }
}

#[test]
fn a_file_that_is_too_large_or_too_deep_is_refused() {
    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len((512 << 20) + 1).unwrap();
    assert!(Baseline::read(file.path()).unwrap_err().to_string().contains("over 512 MiB"));
    assert!(projects(" ".repeat(2 << 20)).unwrap_err().to_string().contains("over 1 MiB"));
    assert!(baseline(format!(r#"{{"hubs": {}"#, "[".repeat(100_000))).is_err());
}

#[test]
fn no_damage_makes_a_reader_or_a_comparison_panic() {
    let (now, mut random) = (graph(SHOP), fastrand::Rng::with_seed(1));
    for sample in [EXPORT, REPORT, PROJECTS] {
        let lines: Vec<&str> = sample.lines().collect();
        for _ in 0..200 {
            // A line in place of another with the same key is still JSON, and gets further.
            let (mut damaged, at) = (lines.clone(), random.usize(..lines.len()));
            let is_like = |line: &&&str| line.split(':').next() == lines[at].split(':').next();
            let likes: Vec<_> = lines.iter().filter(is_like).collect();
            damaged[at] = if random.u8(..4) == 0 { "" } else { random.choice(likes).unwrap() };
            let _ = projects(damaged.concat());
            if let Ok(older) = baseline(damaged.concat()) {
                now.report().since(&older.report);
                older.graph.inspect(|older| drop(now.since(older)));
            }
        }
    }
}

#[test]
fn projects_are_remembered_and_linked_as_their_files_are_now() {
    let (root, here) = folder("--- app/main.py\nimport tax\n--- shop/tax.py");
    let (app, shop) = (root.path().join("app"), root.path().join("shop"));
    assert_eq!(Projects::load(&here).unwrap(), None);

    let mut projects = Projects::default();
    projects.add(Some(""), &app).unwrap();
    assert!(matches!(projects.add(Some("app"), &shop), Err(Error::SameProject { .. })));
    assert!(matches!(projects.add(None, &app.join("main.py")), Err(Error::NoProject { .. })));
    projects.add(Some("kit"), &shop).unwrap();
    projects.save(&here).unwrap();

    let projects = Projects::load(&here).unwrap().unwrap();
    assert_eq!(projects.select(&app, Path::new("../shop")), Some("kit"));
    let links = || projects.links(|folder| Index::new(folder, folder.join("store")));
    let link = links().unwrap().remove(0);
    assert_eq!((&*link.project, &*link.to_project, &*link.to), ("app", "kit", "tax.py"));
    fs::remove_dir_all(shop).unwrap();
    assert!(matches!(links(), Err(Error::NoProject { .. })));
}
