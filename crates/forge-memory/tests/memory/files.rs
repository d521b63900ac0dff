//! The two stored formats: as version 1 wrote them, as people save them, and mangled.

use std::fs::File;

use forge_memory::{Error, Origin, Query, Slug, Source, Stale, Status};

use crate::{Folder, bodies, day, draft};

const LOG: &str = include_str!("../samples/v1/memory.jsonl");
const ENTRY: &str = include_str!("../samples/v1/entry.md");
const SCHEMA: &str = "create table orders;\n";

fn holding(log: impl AsRef<[u8]>, entry: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("log.jsonl", log);
    folder.write(".forge/memory/entry.md", entry);
    folder.write("db/schema.sql", SCHEMA);
    folder
}

fn wide(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn the_samples_of_version_1_open_whole() {
    let folder = holding(LOG, ENTRY);
    let all = folder.on(3).search(&Query::new(""));
    assert_eq!((all.status, &all.errors), (Status::Ok, &Vec::new()));
    let [shared, fix, said, own] = &all.entries[..] else { unreachable!("{all:?}") };

    assert_eq!(shared.body, "Migrations are one-way: never edit one that has shipped.");
    assert_eq!((shared.source, shared.kind.as_str()), (Source::Repo, "pitfall"));
    assert_eq!((shared.created, shared.feedback.useful), (Some(day(3)), 1));
    assert_eq!((fix.origin, &fix.kind, fix.feedback.dead_end), (Origin::Retry, &Slug::FIX, 1));
    assert_eq!((said.origin, said.task.as_deref()), (Origin::Agent, Some("3-05")));
    assert_eq!((said.feedback.corrected, said.dropped), (1, true));
    assert_eq!((own.origin, &*own.body), (Origin::Person, "The café's tests need \"REDIS_URL\"."));
    assert_eq!(folder.memory().search(&Query::new("checkout")).entries[0].id, said.id);

    assert_eq!([shared.stale, said.stale], [None; 2]);
    folder.write("db/schema.sql", "other");
    let stale = [shared, said].map(|it| folder.memory().show(it.id.as_str()).unwrap().stale);
    assert_eq!(stale, [Some(Stale::FileChanged); 2]);
}

#[test]
fn files_that_windows_saved_give_the_same_entries() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let [clean, windows] = [holding(LOG, ENTRY), holding(saved(LOG), wide(&saved(ENTRY)))]
        .map(|folder| folder.memory().search(&Query::new("")));
    assert_eq!((windows.entries, windows.errors), (clean.entries, Vec::new()));

    let folder = holding("", "---\nfiles: [db\\schema.sql]\n---\nMind the schema.");
    assert_eq!(folder.memory().show("entry").unwrap().stale, None);
}

#[test]
fn a_file_that_cannot_be_taken_is_named_with_the_cause() {
    let folder = holding(wide(&format!("\u{feff}{LOG}")), "a".repeat((16 << 10) + 1));
    folder.write(".forge/memory/fits.md", "a".repeat(16 << 10));
    folder.write(".forge/memory/note.md.txt", "From Notepad.");
    let faults = folder.memory().faults();
    let causes =
        ["it is over 16 KiB", "its name does not end in `.md`", "it is UTF-16, and not UTF-8"];
    assert_eq!(faults.len(), causes.len(), "{faults:?}");
    assert!(faults.iter().zip(causes).all(|(it, why)| it.message.ends_with(why)), "{faults:?}");
    assert!(matches!(folder.memory().add(draft("More.")), Err(Error::File { .. })));

    File::create(folder.0.path().join("log.jsonl")).unwrap().set_len((256 << 20) + 1).unwrap();
    let found = folder.memory().search(&Query::new(""));
    assert_eq!((found.status, bodies(&found).len()), (Status::Partial, 1));
    assert!(found.errors[2].message.ends_with("over 256 MiB"), "{:?}", found.errors);
}

#[test]
fn no_mangled_file_makes_a_reader_panic() {
    let mut rng = fastrand::Rng::with_seed(3);
    let deep = format!("\"x\":{}", "[".repeat(10_000));
    let pieces =
        ["", "\"", "{", "}", ",", "\n", "---", "@", "\\", "é", "\0", "-", "9", "../", &deep];
    let mut mangled = |text: &str| {
        let mut bytes = text.as_bytes().to_vec();
        for _ in 0..rng.usize(1..5) {
            let start = rng.usize(..=bytes.len());
            let end = bytes.len().min(start + rng.usize(..4));
            bytes.splice(start..end, pieces[rng.usize(..pieces.len())].bytes());
        }
        bytes
    };
    let folder = holding("", "");
    for _ in 0..300 {
        folder.write("log.jsonl", mangled(LOG));
        folder.write(".forge/memory/entry.md", mangled(ENTRY));
        folder.memory().notes(&Query::new("tests of migrations"), 500);
        folder.memory().timeline(None, 20).unwrap();
    }
}
